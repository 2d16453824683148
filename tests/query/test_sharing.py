from dataclasses import replace
from urllib.parse import urlencode

import pytest

from rea_env.errors import NotLearned
from rea_env.learn.query import share_conventions
from tests.query.shelf import BOOKS, Application, Ask, above, doubts, equal, listed_ids, mentions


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
    assert doubts(pupil, "limit=2") == ("the limit, not seen on this list",)
    assert doubts(pupil, "") == ()
    assert {("query", "limit"), ("query", "q"), ("query", "rating_gte")} <= {
        each.place for each in pupil.parameters()
    }


def test_what_no_list_showed_is_still_refused(pupil):
    with pytest.raises(NotLearned):
        listed_ids(pupil, "offset=2")


def test_a_list_only_asked_for_everything_takes_its_siblings_default_filter():
    plain = Application()
    asks = [Ask("status=all"), Ask("status=draft", equal("status", "draft"))]
    teacher = plain.learn(Ask("", equal("status", "published")), *asks)
    shared = share_conventions(
        {"teacher": teacher, "pupil": plain.learn(*asks), "other": plain.learn(Ask(""), *asks)}
    )
    assert [len(listed_ids(shared[name], "")) for name in ("pupil", "other")] == [7, 12]
    assert len(listed_ids(shared["pupil"], "status=all")) == 12


def test_a_short_list_takes_its_siblings_default_order():
    newest_first = Application(by="-id")
    short = newest_first.learn(Ask("", rows=[BOOKS[4], BOOKS[1]]))
    shared = share_conventions({"long": newest_first.learn(Ask("", rows=BOOKS[::-1])), "short": short})
    assert listed_ids(shared["short"], "", [BOOKS[4], BOOKS[1], BOOKS[7]]) == [8, 5, 2]


@pytest.mark.parametrize(("fields", "lent"), [(["status"], False), (["status", "year", "price"], True)])
def test_bare_names_are_lent_only_where_they_are_a_rule(fields, lent):
    asks = [Ask(f"{name}={BOOKS[1][name]}", equal(name, BOOKS[1][name])) for name in fields]
    shared = share_conventions({"teacher": SHOP.learn(Ask(""), *asks), "pupil": SHOP.learn(Ask(""))})
    assert (("query", "rating") in {each.place for each in shared["pupil"].parameters()}) == lent


def linked(route, *, framed=False):
    """An application whose links keep commas and sort their parameters."""

    def link(shown, page):
        sent = sorted({**shown.ask.sent["query"], "page": page}.items())
        return f"http://shop.test/v1{route}?{urlencode(sent, safe=',')}"

    def envelope(shown):
        after = link(shown, shown.page + 1) if shown.more else None
        if framed:
            return {"items": shown.items, **({"next": {"href": after}} if after else {})}
        return {"items": shown.items, "next": after}

    return Application(envelope, ("items",), size=15)


def with_a_teacher(*asks, framed=False):
    teacher = linked("/books", framed=framed).learn(Ask(""), Ask("size=3&page=2", start=3, size=3), *asks)
    queries = {"/books": teacher, "/loans": linked("/loans", framed=framed).learn(Ask(""))}
    return share_conventions({route: replace(query, route=route) for route, query in queries.items()})


@pytest.mark.parametrize("framed", [False, True])
def test_a_list_that_fitted_on_one_page_takes_its_siblings_links(framed):
    pupil = with_a_teacher(Ask("size=5", size=5), framed=framed)["/loans"]
    linked("/loans", framed=framed).check(pupil, Ask(""), Ask("size=4&page=2", start=4, size=4))
    assert "next" in doubts(pupil, "size=4")


def test_a_link_with_punctuation_that_no_link_showed_is_marked():
    asks = [Ask("size=2&sort=year", by="year", size=2), Ask("sort=title,price", by="title")]
    assert doubts(with_a_teacher(*asks)["/books"], "size=2&sort=year") == ()
    assert doubts(with_a_teacher(*asks)["/books"], "size=2&sort=year,price") == (
        "how links to pages are spelled",
    )


def test_pages_count_from_zero_where_only_a_link_shows_it():
    def envelope(shown):
        sent = urlencode({**shown.ask.sent["query"], "page": shown.page - 1, "size": shown.size})
        return {"items": shown.items, "self": f"http://shop.test/books?{sent}"}

    shop = Application(envelope, ("items",), size=20)
    query = shop.learn(Ask(""), Ask("status=draft", equal("status", "draft")))
    shop.check(
        query, Ask("status=archived", equal("status", "archived")), Ask("page=1&size=4", start=4, size=4)
    )


def test_lists_of_one_type_lend_each_other_their_filters():
    teacher, pupil = SHOP.learn(Ask(""), Ask("by=2", equal("author_id", 2))), SHOP.learn(Ask(""))
    twin = share_conventions({"a": replace(teacher, type="book"), "b": replace(pupil, type="book")})["b"]
    assert (listed_ids(twin, "by=1"), doubts(twin, "by=1")) == ([1, 4, 7, 10], ("the meaning of by",))
    other = share_conventions({"a": replace(teacher, type="book"), "b": replace(pupil, type="loan")})["b"]
    with pytest.raises(NotLearned):
        listed_ids(other, "by=1")
