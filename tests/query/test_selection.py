from rea_env.learn.query import learn_selection
from tests.query.shelf import BOOKS, LINKS, Application, Ask, only, project

BOOK = BOOKS[0]


def learned(name, value, shown, default=BOOK):
    return learn_selection([({"query": {name: value}}, default, shown, LINKS)])


def test_dotted_names_open_a_reference():
    query = learned("fields", "title,price", only("title price")(BOOK))
    assert query.selects == {("query", "fields")}
    assert project(query, {"query": {"fields": "*,author_id.name"}}, BOOK, LINKS) == {
        **BOOK,
        "author_id": {"name": "Maren Holt"},
    }
    assert project(query, {}, BOOK, LINKS) is BOOK


def test_a_selection_by_any_name():
    query = learned("spalten", "year", only("id year")(BOOK))
    assert project(query, {"query": {"spalten": "price"}}, BOOK, LINKS) == {"id": 1, "price": 12.5}


def test_a_selection_inside_a_wrapper():
    default = {"id": 1, "type": "book", "attributes": BOOK}
    query = learned("fields[book]", "year", {**default, "attributes": {"year": 1998}}, default)
    shown = project(query, {"query": {"fields[book]": "price"}}, default, LINKS)
    assert shown == {**default, "attributes": {"price": 12.5}}


def test_fields_to_leave_out():
    query = learned("omit", "tags", {name: value for name, value in BOOK.items() if name != "tags"})
    assert BOOK.keys() - project(query, {"query": {"omit": "year,price"}}, BOOK, LINKS).keys() == {
        "year",
        "price",
    }


def test_naming_a_field_is_not_selecting_it():
    assert learned("include", "tags", BOOK).selects == frozenset()
    query = Application().learn(
        Ask(""), Ask("sort=title", by="title"), Ask("fields=title", show=only("id title"))
    )
    assert query.selects == {("query", "fields")}
