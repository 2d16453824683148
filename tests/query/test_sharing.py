import pytest

from rea_env.errors import NotLearned
from rea_env.learn.query import share_conventions
from tests.query.shelf import Application, Ask, above, doubts, equal, listed_ids, mentions


def envelope(shown):
    after = shown.page + 1 if shown.more else None
    return {
        "items": shown.items,
        "page": shown.page,
        "limit": shown.size,
        "next": after,
        "total": shown.total,
    }


SHOP = Application(envelope, ("items",), size=15)


@pytest.fixture(scope="module")
def pupil():
    teacher = SHOP.learn(
        Ask(""),
        Ask("limit=4&page=2", start=4, size=4),
        Ask("sort=status", by="status -id"),
        Ask("year_gte=2015", above("year", 2014)),
        Ask("price_gte=20", above("price", 20)),
        Ask("q=harbour", mentions("harbour")),
    )
    return share_conventions({"teacher": teacher, "pupil": SHOP.learn(Ask(""))})["pupil"]


def test_a_list_takes_its_siblings_paging_sorting_and_operators(pupil):
    SHOP.check(
        pupil,
        Ask("limit=5&page=2", start=5, size=5),
        Ask("sort=author_id", by="author_id -id"),
        Ask("rating_gte=5", equal("rating", 5)),
        Ask("q=river", mentions("river")),
    )


def test_what_is_borrowed_is_marked_and_described(pupil):
    assert doubts(pupil, "limit=2") == ("the limit, seen only on other lists",)
    assert doubts(pupil, "") == ()
    assert {("query", "limit"), ("query", "q"), ("query", "rating_gte")} <= {
        each.place for each in pupil.parameters()
    }


def test_what_no_list_showed_is_still_refused(pupil):
    with pytest.raises(NotLearned):
        listed_ids(pupil, "offset=2")
