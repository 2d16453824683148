from dataclasses import replace

import pytest

from rea_env.errors import NotLearned
from rea_env.learn.query import learn_query
from rea_env.runtime.query.ordering import parse_sort
from tests.query.shelf import BOOKS, Application, Ask, doubts, equal, listed_ids, mentions

NEW = {**BOOKS[1], "id": 13, "title": "Middle Way", "year": 2016, "created_at": "2024-04-01T00:00:00Z"}


def in_state_order(application):
    """The state holds the rows as the first whole list showed them."""
    return [BOOKS[index] for index in application.example(Ask("")).listed]


@pytest.mark.parametrize("by", ["id", "-id", "title", "-year", "status -year", "-featured title"])
def test_the_default_order_places_a_new_entity(by):
    application = Application(by=by)
    rows = in_state_order(application)
    query = application.learn(Ask("", rows=rows))
    application.check(query, Ask("", rows=[*rows, NEW]))


def test_an_order_that_no_field_explains_is_kept():
    rows = [BOOKS[index] for index in (4, 0, 9, 2, 7, 11, 1, 5, 10, 3, 8, 6)]
    query = Application().learn(Ask("", rows=rows))
    assert query.order.default == ()
    assert doubts(query, "", rows) == ()


def test_an_order_that_cannot_be_reproduced_is_in_doubt():
    rows = [{**book, "hidden": book["id"] * 5 % 13} for book in BOOKS]
    example = Application(by="hidden").example(Ask("", rows=rows))
    query = learn_query([replace(example, rows=BOOKS)], identity=("id",), ignored=frozenset())
    assert doubts(query, "") == ("the order",)


@pytest.mark.parametrize("ties", ["id", "-id"])
def test_ties_fall_as_recorded(ties):
    application = Application()
    query = application.learn(Ask(""), Ask("sort=status", by=f"status {ties}"))
    application.check(query, Ask("sort=author_id", by=f"author_id {ties}"))


def test_letters_sort_as_recorded():
    rows = [{"id": id, "title": title} for id, title in enumerate(["pear", "Émile", "Zinc", "apple", "Fig"])]
    for key, expected in (("title", [4, 2, 3, 0, 1]), ("plain", [3, 1, 4, 0, 2])):
        keyed = [{**row, "plain": row["title"].lower().replace("é", "e")} for row in rows]
        example = replace(Application().example(Ask("sort=title", by=key, rows=keyed)), rows=rows)
        query = learn_query([example], identity=("id",), ignored=frozenset())
        assert listed_ids(query, "sort=-title", rows) == expected[::-1]


def test_sort_names_that_are_not_fields():
    application = Application()
    query = application.learn(Ask(""), Ask("sort=cheapest", by="price"), Ask("sort=newest", by="-id"))
    application.check(
        query, Ask("sort=cheapest", by="price", rows=[*BOOKS, NEW]), Ask("sort=oldest", by="id")
    )
    with pytest.raises(NotLearned, match="popular"):
        listed_ids(query, "sort=popular")


@pytest.mark.parametrize(
    "sent",
    [
        "-a,+b", "a desc, b asc", "a:desc,b:asc", "a.desc.nullslast,b.asc", "desc(a),asc(b)",
        "`a` DESC NULLS LAST, b ASC", ["a,desc", "b,asc"], ["a_DESC", "b_ASC"], ["aDesc", "bAsc"],
        {"a": -1, "b": 1}, [{"a": {"order": "desc"}}, {"b": "asc"}],
        [{"field": "a", "dir": "DESC"}, {"id": "b", "desc": False}],
    ],
)  # fmt: skip
def test_spellings_of_a_sort(sent):
    assert parse_sort(sent) == [("a", True), ("b", False)]


def test_a_filter_that_brings_its_own_order():
    asks = [Ask(f"author_id={id}", equal("author_id", id), "title") for id in (1, 3)]
    query = Application().learn(Ask(""), *asks)
    assert listed_ids(query, "author_id=2") == [5, 2, 11, 8]
    assert listed_ids(query, "") == list(range(1, 13))
    assert doubts(query, "author_id=2") == ("the meaning of author_id",)
    assert doubts(query, "author_id=2", BOOKS[:4]) == ()


def test_a_search_that_lists_matches_in_titles_first():
    plain, searched = (Application().example(ask) for ask in (Ask(""), Ask("q=moon", mentions("moon"))))
    examples = [plain, replace(searched, listed=[6, 1])]
    query = learn_query(examples, identity=("id",), ignored=frozenset())
    assert listed_ids(query, "q=bell") == [9, 1]


def test_a_sort_without_a_name_asks_for_nothing():
    assert parse_sort({"": ""}) == []


@pytest.mark.parametrize(("up", "down"), [("1", "-1"), ("0", "1"), ("true", "false")])
def test_which_way_a_flag_points_is_learned(up, down):
    application = Application()
    query = application.learn(
        Ask(""), Ask(f"sort=price&way={up}", by="price"), Ask(f"sort=year&way={down}", by="-year")
    )
    application.check(
        query, Ask(f"sort=title&way={down}", by="-title"), Ask(f"sort=year&way={up}", by="year")
    )


def test_a_parameter_of_any_name_whose_values_choose_the_order():
    application = Application()
    query = application.learn(Ask(""), Ask("tab=bargains", by="price"), Ask("tab=fresh", by="-year"))
    application.check(query, Ask("tab=bargains", by="price", rows=[*BOOKS, NEW]))


def test_dates_as_http_writes_them():
    days = ["Sat, 01 Feb 2025", "Fri, 10 Jan 2025", "Tue, 31 Dec 2024"]
    rows = [{"id": id, "due": f"{day} 10:00:00 GMT"} for id, day in enumerate(days)]
    query = Application().learn(Ask("sort=id", by="id", rows=rows))
    assert listed_ids(query, "sort=due", rows) == [2, 1, 0]


def ordered_as(*states):
    """The query of a list that was seen in each of these states, given as its rows and their order."""
    examples = [
        replace(
            Application().example(Ask("", rows=rows), ordinal),
            listed=sorted(range(len(rows)), key=lambda i: key(rows[i])),
        )
        for ordinal, (rows, key) in enumerate(states)
    ]
    return learn_query(examples, identity=("id",), ignored=frozenset())


def test_groups_in_an_order_of_their_own_each_with_its_own_key():
    def key(book):
        rank = ("published", "draft", "archived").index(book["status"])
        return rank, book["title"] if rank else -book["year"]

    query = ordered_as((BOOKS, key))
    rows = [*BOOKS, {**BOOKS[0], "id": 13, "year": 2016}, {**BOOKS[1], "id": 14, "title": "Tall Ships"}]
    assert listed_ids(query, "", rows) == [book["id"] for book in sorted(rows, key=key)]


def test_an_updated_row_moves_to_the_end():
    def touched(*ids):
        return [
            {
                **book,
                "updated_at": f"2024-04-{ids.index(book['id']) + 1:02}T00:00:00Z"
                if book["id"] in ids
                else book["created_at"],
            }
            for book in BOOKS
        ]

    def key(book):
        return book["updated_at"]

    query = ordered_as((touched(), key), (touched(4), key))
    assert listed_ids(query, "", touched(4, 2))[-3:] == [12, 4, 2]


def test_sorting_by_a_value_in_a_typed_object():
    rows = [{**book, "due": {"$date": f"{book['year']}-01-01T00:00:00Z"}} for book in BOOKS]
    query = Application().learn(Ask("", rows=rows), Ask("sort=price", by="price", rows=rows))
    assert listed_ids(query, "sort=-due", rows)[:3] == [10, 6, 2]
