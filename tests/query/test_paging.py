import base64
from dataclasses import replace

import pytest

from rea_env.errors import NotLearned
from rea_env.learn.query import learn_query
from tests.query.shelf import BOOKS, Application, Ask, above, doubts, equal, listed_ids

PLAIN = Application()
DRAFT = equal("status", "draft")


def test_a_default_size_that_nothing_announces():
    application = Application(size=10)
    query = application.learn(Ask(""), Ask("limit=20", size=20))
    assert query.default_filter == ()
    application.check(query, Ask("", rows=BOOKS[::-1]))


def test_a_largest_size():
    application = Application(lambda shown: {"limit": shown.size, "items": shown.items}, ("items",), size=5)
    query = application.learn(Ask(""), Ask("limit=3", size=3), Ask("limit=500", size=10))
    application.check(query, Ask("limit=11", size=10))


def test_a_start_and_an_end():
    query = PLAIN.learn(Ask(""), Ask("_start=2&_end=5", start=2, size=3), Ask("_start=0&_end=4", size=4))
    assert listed_ids(query, "_start=10&_end=20") == [11, 12]


def test_first_may_be_an_offset_and_count_from_one():
    query = PLAIN.learn(Ask(""), Ask("first=5&max=3", start=4, size=3), Ask("first=1&max=2", size=2))
    assert listed_ids(query, "first=2&max=1") == [2]


def test_a_field_named_like_a_control_is_a_filter():
    rows = [{**book, "size": book["author_id"] * 10} for book in BOOKS]
    query = PLAIN.learn(Ask("", rows=rows), Ask("size=20", equal("size", 20), rows=rows))
    assert listed_ids(query, "size=10", rows) == [1, 4, 7, 10]


@pytest.mark.parametrize("request_", ["limit=x", "limit=0", "limit=2&page=0", "limit=2&page=1.5", "page=2"])
def test_values_whose_treatment_was_not_seen_are_refused(request_):
    query = PLAIN.learn(Ask(""), Ask("limit=4&page=2", start=4, size=4))
    with pytest.raises(NotLearned):
        listed_ids(query, request_)


def tokens(write):
    def envelope(shown):
        return {"items": shown.items, **({"next_page_token": write(shown.stop)} if shown.more else {})}

    application = Application(envelope, ("items",))
    return application, application.learn(
        Ask(""), Ask("page_size=2", size=2), Ask(f"page_size=3&page_token={write(2)}", start=2, size=3)
    )


def test_a_cursor_that_holds_a_position_is_reproduced():
    def write(position):
        return base64.urlsafe_b64encode(b'{"offset": %d}' % position).decode()

    application, query = tokens(write)
    application.check(query, Ask(f"page_size=2&page_token={write(7)}", start=7, size=2), Ask("page_size=12"))


def test_opaque_cursors_lead_through_the_whole_list():
    application, query = tokens({2: "kQzXw-rTplmN", 5: "hYvBn_aSdfgJ"}.get)
    seen, token = [], ""
    while token is not None:
        body, _ = application.answer(query, Ask(f"page_size=2&page_token={token}"))
        seen += body["items"]
        token = body.get("next_page_token")
    assert seen == BOOKS
    with pytest.raises(NotLearned, match="cursor"):
        listed_ids(query, "page_token=made-up")


def test_totals_count_the_entities_that_were_never_shown():
    application = Application(lambda shown: {"total": shown.total, "items": shown.items}, ("items",))
    example = replace(application.example(Ask("limit=5", size=5)), rows=BOOKS[:5])
    query = learn_query([example], identity=("id",), ignored=frozenset())
    assert application.answer(query, Ask("limit=2", rows=BOOKS[:4]))[0]["total"] == 11
    assert doubts(query, "limit=2", BOOKS[:5]) == ()
    assert doubts(query, "limit=6", BOOKS[:5]) == ("entities that the capture never showed",)


def test_a_position_is_read_from_a_cursor_with_a_nonce():
    def write(position):
        return base64.b64encode(b'{"offset":%d,"nonce":"n%dx"}' % (position, position * 7919)).decode()

    _, query = tokens(write)
    assert listed_ids(query, f"page_size=2&page_token={write(9)}") == [10, 11]


def test_what_the_capture_leaves_open_about_pages_is_marked():
    query = PLAIN.learn(Ask(""), Ask("limit=4&page=2", start=4, size=4))
    assert doubts(query, "limit=4&page=3") == doubts(query, "", [*BOOKS, {**BOOKS[-1], "id": 13}]) == ()
    assert doubts(query, "limit=4&page=4") == ("whether a page past the last is refused",)
    more = [{**BOOKS[-1], "id": id} for id in range(13, 25)]
    assert doubts(query, "", BOOKS + more) == ("how many are listed when no size is sent",)


def test_a_filter_whose_values_happen_to_be_the_lengths_of_its_answers():
    query = PLAIN.learn(Ask(""), Ask("stars=1", equal("rating", 1)), Ask("stars=2", equal("rating", 2)))
    assert listed_ids(query, "stars=5") == [3, 10]


@pytest.mark.parametrize("name", ["after_id", "after_book_id"])
def test_an_id_that_the_total_follows_is_a_filter(name):
    application = Application(lambda shown: {"total": shown.total, "books": shown.items}, ("books",))
    query = application.learn(Ask(""), Ask("limit=2", size=2), Ask(f"{name}=8", above("id", 8)))
    application.check(query, Ask(f"{name}=3&limit=2", above("id", 3), size=2))


def test_a_size_of_0_beside_a_count_is_no_filter():
    def envelope(shown):
        counted = {"count": shown.total} if "count" in shown.ask.request else {}
        return {"books": shown.items, **counted}

    application = Application(envelope, ("books",))
    query = application.learn(
        Ask(""),
        Ask("count=1&limit=0", start=12),
        Ask("status=draft&count=1&limit=2", equal("status", "draft"), size=2),
    )
    application.check(query, Ask("status=archived&count=1&limit=0", equal("status", "archived"), start=12))


def test_a_cursor_outlasts_a_filter_that_drops_its_row():
    query = Application().learn(
        Ask(""), Ask("limit=3&marker=3", start=3, size=3), Ask("status=draft", equal("status", "draft"))
    )
    assert listed_ids(query, "status=draft&marker=4") == [6, 11]
