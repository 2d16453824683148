"""`Listing`, as handlers declare it, in the dialects of real applications."""

from urllib.parse import urlsplit

import pytest

from rea_env.handlers.listing import Listing
from tests.query.shelf import AUTHORS, BOOKS, Ask

URL = "http://shop.test/books/"
DJANGO = Listing(
    filters={
        "status": "status in",
        "author": "author_id",
        "search": "title|summary words",
        "year_from": "year >=",
        "unrated": "rating null",
        "without": "tags not in",
        "cheap": lambda book, value: (book["price"] < 10) == (value == "yes"),
    },
    sort="ordering",
    order="-id",
    page="page",
    size="page_size",
    default_size=5,
    max_size=8,
    links="django",
    choices={"status": ["draft", "published", "archived"], "ordering": ["title", "price", "status"]},
    ignore=["format"],
)


def listed(listing, query, rows=BOOKS):
    return listing.apply(rows, Ask(query).sent["query"], f"{URL}?{query}")


def ids(listing, query):
    return [book["id"] for book in listed(listing, query).rows]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", [12, 11, 10, 9, 8]),
        ("status=draft,archived", [11, 9, 6, 4, 2]),
        ("status=draft&status=archived&author=3", [9, 6]),
        ("search=HARBOUR river", [5]),
        ("year_from=2019&ordering=price", [6, 2, 10]),
        ("unrated=true&format=json", [11, 6, 2]),
        ("without=sea,crime,plants", [12, 6, 2]),
        ("cheap=yes&status=", [9, 5, 3]),
        ("ordering=status&page_size=3", [9, 4, 11]),
        ("page_size=50&page=2", [4, 3, 2, 1]),
        ("page=last", [2, 1]),
        ("page=last&page_size=4", [4, 3, 2, 1]),
    ],
)
def test_filters_sorts_and_pages(query, expected):
    assert ids(DJANGO, query) == expected
    assert not listed(DJANGO, query).doubts


def test_a_page_knows_its_envelope():
    page = listed(DJANGO, "status=published&page_size=2&page=2")
    assert (page.total, page.pages, page.number, page.size, page.offset) == (7, 4, 2, 2, 2)
    assert page.next_url == f"{URL}?page=3&page_size=2&status=published"
    assert page.previous_url == page.first_url == f"{URL}?page_size=2&status=published"
    assert page.last_url == f"{URL}?page=4&page_size=2&status=published"
    assert [book["id"] for book in page.matches] == [12, 10, 8, 7, 5, 3, 1]
    assert listed(DJANGO, "author=9").next_url is None


@pytest.mark.parametrize(
    "query", ["status=lost", "author=me", "ordering=year", "page=0", "page=x", "page_size=-4"]
)
def test_an_invalid_value_is_named_and_has_no_effect(query):
    name, value = query.split("=")
    assert listed(DJANGO, query).invalid == {name: value}
    assert ids(DJANGO, query) == ids(DJANGO, "")


def test_a_page_past_the_last_is_invalid_and_empty():
    page = listed(DJANGO, "page=4")
    assert (page.invalid, page.rows) == ({"page": "4"}, [])


def test_an_unknown_parameter_is_a_doubt():
    page = listed(DJANGO, "colour=red")
    assert (page.unknown, page.doubts, page.total) == (("colour",), ("the meaning of colour",), 12)


def test_a_filter_language_with_a_direction_apart_and_selected_fields():
    tracker = Listing(
        where="query",
        names={"Subject": "title"},
        sort="orderby",
        direction="order",
        select="fields",
        always=["id"],
        defaults={"fields": "id"},
        page="page",
        size="per_page",
    )
    query = "query=Subject LIKE 'harbour' OR year > 2020&orderby=Subject&order=DESC&per_page=2"
    assert listed(tracker, query).rows == [{"id": 1}, {"id": 6}]
    assert listed(tracker, "per_page=1&fields=year").rows == [{"id": 1, "year": 1998}]
    assert listed(tracker, "per_page=1&fields=year").next_url == f"{URL}?per_page=1&fields=year&page=2"
    assert ids(tracker, 'query={"price": {"$gt": 22}}') == ids(tracker, "query[price][gt]=22") == [8, 10]
    assert listed(tracker, "query=colour = 'red'&order=sideways").invalid.keys() == {"query", "order"}


def test_defaults_stand_for_what_is_not_sent():
    blog = Listing(
        filters=["status"], sort="orderby", direction="order", order="-year",
        defaults={"status": "draft", "order": "desc"},
    )  # fmt: skip
    assert ids(blog, "") == [6, 2, 11]
    assert ids(blog, "order=asc") == [11, 2, 6]
    assert ids(blog, "status=archived&orderby=id") == [9, 4]


def test_values_may_start_with_an_operator():
    runs = Listing(filters=["title"], dialects=["prefix"], sort="sort_by")
    assert ids(runs, "title=contains:harbour&sort_by=desc:year") == [4, 1]
    assert ids(runs, "title=Dust Road") == [12]


def test_cursors_lead_through_a_table():
    records, table = Listing(size="_limit", cursor="_token"), {book["id"]: book for book in BOOKS}
    pages = [listed(records, "_limit=5", table)]
    while pages[-1].next_url:
        assert pages[-1].next_url.endswith(pages[-1].next_cursor)
        pages.append(listed(records, urlsplit(pages[-1].next_url).query, table))
    assert [book for page in pages for book in page.rows] == BOOKS
    assert listed(records, "_token=nonsense").invalid == {"_token": "nonsense"}


def test_a_cursor_keeps_its_place_when_a_row_is_added_before_it():
    records = Listing(size="_limit", cursor="_token", order="-id")
    cursor = listed(records, "_limit=2").next_cursor
    assert [row["id"] for row in listed(records, f"_limit=2&_token={cursor}", [*BOOKS, {"id": 13}]).rows] == [
        10,
        9,
    ]


def test_a_star_stands_for_any_field_of_the_rows():
    records = Listing(filters={"min_*": "* >=", "*_like": "* contains", "*": "*"}, size="_limit")
    assert ids(records, "min_year=2019&status=draft&_limit=9") == [2, 6]
    assert ids(records, "title_like=harbour") == [1, 4]
    assert listed(records, "min_colour=1&colour=2").unknown == ("min_colour", "colour")
    assert records.parameters == ("_limit",)


def test_it_names_its_parameters():
    assert DJANGO.parameters[-5:] == ("cheap", "ordering", "page_size", "page", "format")


@pytest.mark.parametrize("wrong", [{"filters": {"a": "a roughly"}}, {"defaults": {"a": 1}}])
def test_a_wrong_declaration_fails_at_once(wrong):
    with pytest.raises(ValueError, match="'a"):
        Listing(**wrong)


def test_a_named_dialect_is_switched_on():
    query = "jql=year > 2018 ORDER BY price DESC"
    assert ids(Listing(where="jql", dialects=["order_by"]), query) == [10, 2, 6]
    assert listed(Listing(where="jql"), query).invalid.keys() == {"jql"}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("query=STATUS = 'Draft' AND writer != 'lise varda'&orderby=TITLE", [2, 11]),
        ("query=rating IS NULL&orderby=writer desc", [6, 2, 11]),
        ("query=rating IS NOT NULL AND Title NOT LIKE 'e'", [4, 7, 10, 12]),
        ("status=ARCHIVED", [4, 9]),
    ],
)
def test_an_application_that_ignores_case_and_names_what_rows_refer_to(query, expected):
    writer = {"Writer": lambda book: AUTHORS[book["author_id"]]["name"]}
    tracker = Listing(filters=["status"], where="query", sort="orderby", collation="folded", names=writer)
    assert ids(tracker, query) == expected


def test_a_list_of_one_value_is_that_value():
    page = DJANGO.apply(BOOKS, {"page": ["2"], "page_size": ["3"]})
    assert (page.invalid, page.offset) == ({}, 3)


def test_a_condition_on_a_whole_object_is_invalid_until_a_name_says_which_member():
    rows, query = [{"queue": {"name": "Sales"}}], {"q": "queue = 'Sales'"}
    assert Listing(where="q").apply(rows, query).invalid.keys() == {"q"}
    assert Listing(where="q", names={"queue": "queue.name"}).apply(rows, query).rows == rows
