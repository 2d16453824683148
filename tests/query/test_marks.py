"""An answer is marked exactly when something that the recordings leave open could change it."""

from dataclasses import replace

import pytest

from rea_env.errors import NotLearned
from rea_env.learn.query import learn_query, share_conventions
from rea_env.runtime.query import Table, select
from tests.query.shelf import (
    BOOKS,
    LINKS,
    Application,
    Ask,
    above,
    below,
    both,
    doubts,
    equal,
    listed_ids,
    mentions,
)

PLAIN = Application()
LIVE, ARCHIVED = equal("status", "draft", "published"), equal("status", "archived")
UNSEEN = ("entities that the capture never showed",)


def changed(id, **fields):
    return [{**book, **fields} if book["id"] == id else book for book in BOOKS]


def test_a_bound_that_no_row_lay_on():
    query = PLAIN.learn(Ask(""), Ask("cheaper=10", below("price", 10)))
    assert doubts(query, "cheaper=13") == ()
    assert doubts(query, "cheaper=14") == ("the meaning of cheaper",)


def test_a_name_that_may_be_matched_in_part():
    query = PLAIN.learn(Ask(""), Ask("title=Dust Road", equal("id", 12)))
    assert doubts(query, "title=Bell Tower") == ()
    assert doubts(query, "title=Bell Tower", changed(1, title="Bell Tower II")) == ("the meaning of title",)


def test_a_field_that_another_fits_as_well():
    rows = [{**book, "editor_id": book["author_id"]} for book in BOOKS]
    query = PLAIN.learn(
        Ask("", rows=rows),
        Ask("who=2", equal("author_id", 2), rows=rows),
        Ask("who=3", equal("author_id", 3), rows=rows),
    )
    assert doubts(query, "who=1", rows) == ()
    assert doubts(query, "who=1", [{**rows[0], "editor_id": 2}, *rows[1:]]) == ("the meaning of who",)


def test_a_default_order_by_creation_or_by_change():
    rows = [{**book, "updated_at": book["created_at"]} for book in BOOKS]
    query = Application(by="-id").learn(Ask("", rows=rows))
    assert doubts(query, "", rows) == ()
    assert doubts(query, "", [{**rows[0], "updated_at": "2025-01-01T00:00:00Z"}, *rows[1:]]) == ("the order",)


def test_ties_and_letters_that_no_sort_met():
    query = PLAIN.learn(Ask(""), Ask("sort=year", by="year"), Ask("sort=-price", by="-price"))
    assert doubts(query, "sort=-year") == doubts(query, "sort=id") == ()
    assert doubts(query, "sort=year", changed(2, year=1998)) == ("the order",)
    assert doubts(query, "sort=title", changed(2, title="copper sky")) == ("the order",)


def test_a_sort_by_another_name_or_in_another_spelling():
    query = PLAIN.learn(Ask(""), Ask("sort=-year", by="-year"))
    assert doubts(query, "sort=price") == ("the sort by price",)
    assert doubts(query, "sort=year:desc") == ("how a sort's direction is spelled",)


def test_a_default_filter_that_a_new_state_would_test():
    rows = [book for book in BOOKS if book["status"] != "draft"]
    query = PLAIN.learn(Ask("", equal("status", "published"), rows=rows), Ask("status=all", rows=rows))
    assert doubts(query, "", rows) == ()
    assert doubts(query, "") == ("which entities are hidden by default",)


def test_a_state_that_may_hide_a_row():
    query = PLAIN.learn(Ask(""), Ask("status=draft", equal("status", "draft")))
    assert doubts(query, "", changed(1, status="in review")) == ()
    assert doubts(query, "", changed(1, status="deleted")) == ("whether status hides an entity",)
    assert doubts(query, "status=deleted", changed(1, status="deleted")) == ()


def test_what_lies_outside_the_recorded_filters():
    rows = [book for book in BOOKS if book["author_id"] != 3]
    query = PLAIN.learn(
        Ask("author_id=1", equal("author_id", 1), rows=rows),
        Ask("author_id=2", equal("author_id", 2), rows=rows),
        Ask("author_id=1&q=harbour", both(equal("author_id", 1), mentions("harbour")), rows=rows),
    )
    assert doubts(query, "author_id=2&q=zinc", rows) == ()
    assert doubts(query, "author_id=3", rows) == doubts(query, "q=zinc", rows) == UNSEEN


def test_each_parents_list_is_known_as_far_as_it_was_seen():
    def example(shelf, request, where):
        seen = PLAIN.example(Ask(request, where))
        return replace(seen, sent={**seen.sent, "path": {"shelf": shelf}})

    def marks(shelf, request):
        return select(query, {**Ask(request).sent, "path": {"shelf": shelf}}, Table(BOOKS, LINKS)).approximate

    examples = [example("a", "", LIVE), example("a", "status=archived", ARCHIVED), example("b", "", LIVE)]
    query = learn_query(examples, identity=("id",), ignored=frozenset(), scope=(("path", "shelf"),))
    assert marks("a", "status=archived") == marks("b", "") == marks("b", "status=draft") == ()
    assert marks("b", "status=archived") == UNSEEN


def test_a_lent_parameter_is_accepted_and_marked_but_not_offered():
    teacher = PLAIN.learn(Ask(""), Ask("q=harbour", mentions("harbour")), Ask("limit=2", size=2))
    pupil = share_conventions({"teacher": teacher, "pupil": PLAIN.learn(Ask(""))})["pupil"]
    assert {each.place[1]: each.recorded for each in pupil.parameters()} == {"q": False, "limit": False}
    assert doubts(pupil, "q=zinc") == ("the meaning of q",)


@pytest.mark.parametrize(
    "body",
    [{"where": {"year": {"$gt": 2020}}}, {"where": {"$or": [{"price": {"$gt": 25}}]}}, {"sort": "price"}],
)
def test_strict_refuses_what_no_recording_shows(body):
    query = PLAIN.learn(
        Ask({}), Ask({"where": {"price": {"$gt": 15}}, "sort": "year"}, above("price", 15), "year")
    )
    table = Table(BOOKS, LINKS)
    assert select(query, {"body": {"where": {"price": {"$gt": 25}}}}, table, strict=True).listed == [7]
    assert select(query, {"body": body}, table).approximate
    with pytest.raises(NotLearned, match="does not show"):
        select(query, {"body": body}, table, strict=True)


@pytest.mark.parametrize("name", ["reach", "range", "is", "mode", "not"])
def test_a_field_may_be_called_like_a_dialects_word(name):
    rows = [{"id": book["id"], name: book["year"]} for book in BOOKS]
    asks = [Ask(f"{name}[lte]={year}", below(name, year + 1), rows=rows) for year in (2003, 2015)]
    query = PLAIN.learn(Ask("", rows=rows), *asks)
    assert listed_ids(query, f"{name}[lte]=1998", rows) == [1, 9]


def test_order_by_is_a_sort_only_in_a_filter_language():
    rows = [{**book, "sql": f"select a order by {'price' if book['id'] < 3 else 'year'}"} for book in BOOKS]
    query = PLAIN.learn(Ask("", rows=rows), Ask("sql=select a order by year", above("id", 2), rows=rows))
    assert listed_ids(query, "sql=select a order by price", rows) == [1, 2]


def test_rows_that_only_a_filter_listed_may_be_hidden_by_default():
    rows = [book for book in BOOKS if book["status"] != "archived"]
    query = PLAIN.learn(Ask("", rows=rows), Ask("status=archived&author_id=1", equal("id", 4)))
    assert doubts(query, "", rows) == ()
    assert doubts(query, "") == ("which entities are hidden by default",)
    assert doubts(query, "status=archived") == UNSEEN


def test_a_reference_into_a_tree_may_take_in_what_lies_beneath():
    shelves = {1: {"id": 1}, 2: {"id": 2}, 3: {"id": 3, "parent": {"id": 2}}}
    rows = [{"id": book["id"], "shelf": shelves[book["author_id"]]} for book in BOOKS]
    asks = [Ask(f"shelf_id={id}", lambda row, id=id: row["shelf"]["id"] == id, rows=rows) for id in (1, 3)]
    query = PLAIN.learn(Ask("", rows=rows), *asks)
    assert doubts(query, "shelf_id=1", rows) == ()
    assert doubts(query, "shelf_id=2", rows) == ("the meaning of shelf_id",)


def test_rivals_that_are_too_many_to_try_are_taken_to_differ():
    query = PLAIN.learn(Ask(""), Ask("q=copper", mentions("copper")))
    assert doubts(query, "q=zinc") == ()
    assert doubts(query, "q=" + "zinc " * 90) == ("the meaning of q",)


@pytest.mark.parametrize(
    ("recorded", "where", "alike", "unlike"),
    [
        ("status=draft", equal("status", "draft"), "status=archived", "status=opne"),
        ("status=draft", equal("status", "draft"), "status=archived", "status=Draft"),
        ("status=draft", equal("status", "draft"), "status=archived", "status=draft&status=archived"),
        ("featured=true", equal("featured", True), "featured=false", "featured=1"),
        ("rated=true", above("rating", 0), "rated=true", "rated=false"),
        ("author_id=2", equal("author_id", 2), "author_id=3", "author_id=null"),
        ("since=2024-03-09", above("id", 4), "since=2024-03-15", "since=yesterday"),
        ("since=2024-03-09", above("id", 4), "since=2024-03-15", "since=2024-03-15T08:00:00Z"),
    ],
)
def test_an_operand_unlike_the_recorded_ones(recorded, where, alike, unlike):
    query = PLAIN.learn(Ask(""), Ask(recorded, where))
    assert doubts(query, alike) == ()
    assert doubts(query, unlike) == (f"the meaning of {unlike.partition('=')[0]}",)


def test_a_state_that_a_write_brought_in_can_be_asked_for():
    query = PLAIN.learn(Ask(""), Ask("status=draft", equal("status", "draft")))
    assert doubts(query, "status=lent", changed(1, status="lent")) == ()


def test_several_tags_of_which_any_or_all_may_be_meant():
    rows = [{**book, "tags": ["old", "rare"]} if book["id"] < 3 else book for book in BOOKS]
    query = PLAIN.learn(Ask("", rows=rows), Ask("tags=old,rare", below("id", 3), rows=rows))
    assert doubts(query, "tags=sea,crime", rows) == ("the meaning of tags",)


def test_a_search_that_may_look_in_a_linked_name():
    query = PLAIN.learn(Ask(""), Ask("q=harbour", mentions("harbour")))
    assert (doubts(query, "q=zinc"), doubts(query, "q=okoro")) == ((), ("the meaning of q",))


def test_a_size_that_the_application_may_not_allow():
    query = PLAIN.learn(Ask(""), Ask("limit=2", size=2))
    assert doubts(query, "limit=100") == ()
    assert doubts(query, "limit=500") == doubts(query, "limit=-1") == ("how many one page may list",)
    query = PLAIN.learn(Ask("limit=-1"), Ask("limit=2", size=2), Ask("limit=500"))
    assert doubts(query, "limit=500") == doubts(query, "limit=-1") == ()


def test_a_sort_by_a_state_or_without_its_direction():
    query = PLAIN.learn(Ask(""), Ask("sort=year&dir=asc", by="year"), Ask("sort=price&dir=desc", by="-price"))
    assert doubts(query, "sort=id&dir=desc") == ()
    assert "the sort by status" in doubts(query, "sort=status&dir=asc")
    assert doubts(query, "sort=year") == doubts(query, "dir=desc") == ("how a sort's direction is spelled",)


def test_a_tie_in_the_default_order_where_none_was_recorded():
    query = Application(by="-year").learn(Ask(""))
    assert doubts(query, "", changed(2, year=1990)) == ()
    assert doubts(query, "", changed(2, year=1998)) == ("the order",)


def test_a_search_that_may_match_only_the_starts_of_words():
    query = PLAIN.learn(Ask(""), Ask("q=harb", mentions("harb")))
    assert (doubts(query, "q=ferr"), doubts(query, "q=erries")) == ((), ("the meaning of q",))


def test_a_search_of_a_long_list_is_marked_where_its_rivals_are_not_tried():
    query = PLAIN.learn(Ask(""), Ask("q=copper", mentions("copper")))
    rows = [{**BOOKS[0], "id": id} for id in range(5001)]
    assert (doubts(query, "q=zinc", rows[:5000]), doubts(query, "q=zinc", rows)) == (
        (),
        ("the meaning of q",),
    )
