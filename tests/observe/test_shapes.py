"""Ordinary shapes of routes, lists and references, each on the same few shelves and books."""

import pytest

from rea_env.jsonvalue import ABSENT
from tests.learn.transcripts import Played, line

SHELVES = [{"id": number, "name": name} for number, name in enumerate(["Poetry", "Travel", "Cookery"], 1)]
TITLES = {1: "Night Rain", 2: "By Canal", 3: "Odes", 4: "Soups", 5: "Alps"}
PLACES = {1: 1, 2: 2, 3: 1, 4: 3, 5: 2}
BOOKS = [{"id": number, "title": TITLES[number], "shelf_id": PLACES[number]} for number in TITLES]


def on(shelf, books=BOOKS):
    return [book for book in books if PLACES.get(book["id"]) == shelf]


def test_a_nested_list_keeps_its_parent_under_an_owner_that_nobody_read():
    app = Played(
        line("GET /orgs/7/shelves", SHELVES),
        line("GET /orgs/7/books", BOOKS),
        *(line(f"GET /orgs/7/shelves/{shelf}/books", on(shelf)) for shelf in (1, 2)),
    )
    assert app("GET /orgs/7/shelves/3/books") == on(3)


def test_books_that_do_not_show_their_shelf_join_the_one_that_they_were_made_under():
    books = [{"id": number, "title": title} for number, title in TITLES.items()]
    new = {"id": 6, "title": "Fjords"}
    app = Played(
        line("GET /shelves", SHELVES),
        line("GET /books", books),
        line("GET /shelves/1/books", on(1, books)),
        line("POST /shelves/2/books", new, 201, {"title": "Fjords"}),
        line("GET /shelves/2/books", [*on(2, books), new]),
    )
    assert app("GET /shelves/2/books") == on(2, books)
    made = app("POST /shelves/1/books", {"title": "Haiku"})
    assert app("GET /shelves/1/books") == [*on(1, books), made]
    assert app.marks("GET /shelves/3/books")


def test_the_value_after_a_list_s_name_may_be_its_parent():
    app = Played(
        line("GET /get_shelves", SHELVES),
        line("GET /get_books", BOOKS),
        *(line(f"GET /get_books/{shelf}", on(shelf)) for shelf in (1, 2)),
    )
    assert app("GET /get_books/3") == on(3)


@pytest.mark.parametrize("many", [False, True])
def test_a_list_shows_the_id_where_an_item_read_shows_a_copy(many):
    def book(number, shelf):
        return {"id": number, "title": TITLES[number], "shelf": [shelf] if many else shelf}

    listed = [book(number, PLACES[number]) for number in TITLES]
    app = Played(
        line("GET /shelves", SHELVES),
        line("GET /books", listed),
        *(line(f"GET /books/{number}", book(number, SHELVES[number - 1])) for number in (1, 2)),
    )
    assert app("GET /books") == listed
    assert app("GET /books/4") == book(4, SHELVES[2])
    assert not app.marks("GET /books/4")


def test_a_list_and_an_item_read_spell_their_expansions_differently():
    plain = [{"id": number, "title": TITLES[number], "shelf": PLACES[number]} for number in TITLES]
    full = [each | {"shelf": SHELVES[each["shelf"] - 1]} for each in plain]
    app = Played(
        line("GET /shelves", SHELVES),
        line("GET /books", plain),
        line("GET /books?expand=data.shelf", full),
        line("GET /books/1", plain[0]),
        line("GET /books/2?expand=shelf", full[1]),
    )
    assert [app("GET /books/2"), app("GET /books/4?expand=shelf")] == [plain[1], full[3]]


@pytest.mark.parametrize(("nothing", "status"), [(ABSENT, 204), ({}, 200)])
def test_an_empty_answer_to_an_item_read_says_that_it_is_missing(nothing, status):
    app = Played(
        line("GET /books", BOOKS[:4]), line("GET /books/1", BOOKS[0]), line("GET /books/9", nothing, status)
    )
    missing = app.answer("GET /books/77")
    assert (missing.status, missing.body or None, missing.approximate) == (status, None, ())
    assert app("GET /books/3") == BOOKS[2]


def test_a_collection_with_its_own_address_as_id_is_a_list():
    books = [{"@id": f"/books/{each['id']}", **each} for each in BOOKS]
    app = Played(
        line("GET /books", {"@id": "/books", "member": books, "totalItems": 5}),
        line("GET /books/1", books[0]),
        line("DELETE /books/1", status=204),
        line("GET /books", {"@id": "/books", "member": books[1:], "totalItems": 4}),
    )
    app("DELETE /books/5")
    assert app("GET /books") == {"@id": "/books", "member": books[:4], "totalItems": 4}


def test_a_list_of_ids_and_links_lists_what_its_items_show():
    stubs = [{"id": number, "link": f"/books/{number}"} for number in TITLES]
    app = Played(
        line("GET /books", stubs),
        line("GET /books/1", BOOKS[0]),
        line("DELETE /books/1", status=204),
        line("GET /books", stubs[1:]),
    )
    app("DELETE /books/5")
    assert app("GET /books") == stubs[:4]


def test_a_lookup_by_another_member_does_not_take_the_place_of_the_address():
    shelves = [
        {"name": each["name"], "_links": {"self": {"href": f"/shelves/{each['id']}"}}} for each in SHELVES
    ]
    app = Played(
        line("GET /shelves", shelves),
        line("GET /shelves/1", shelves[0]),
        line("GET /shelves/search/byName?name=Travel", shelves[1]),
    )
    assert app("GET /shelves/3") == app("GET /shelves/search/byName?name=Cookery") == shelves[2]


def test_a_reference_written_as_an_id_and_a_name_is_learned():
    books = [each | {"shelf_id": list(SHELVES[each["shelf_id"] - 1].values())} for each in BOOKS]
    app = Played(
        line("GET /shelves", SHELVES),
        *(line(f"GET /shelves/{shelf}/books", on(shelf, books)) for shelf in (1, 2)),
    )
    assert app("GET /shelves/2/books") == on(2, books)


def test_an_id_whose_copy_nobody_saw_is_marked():
    listed = [{"id": number, "title": TITLES[number], "shelf": PLACES[number]} for number in TITLES]
    app = Played(
        line("GET /shelves?limit=2", SHELVES[:2]),
        line("GET /books", listed),
        *(
            line(f"GET /books/{number}", listed[number - 1] | {"shelf": SHELVES[number - 1]})
            for number in (1, 2)
        ),
    )
    assert [app.marks("GET /books/3"), app.marks("GET /books/4")] == [(), ("shelf",)]


def test_a_type_may_be_listed_under_its_own_kind_and_another():
    rooms = [{"id": 8, "name": "Hall", "parent_id": None}, {"id": 9, "name": "Nook", "parent_id": 8}]
    shelves = [each | {"room_id": 8} for each in SHELVES]
    app = Played(
        line("GET /orgs/7/rooms", rooms),
        line("GET /orgs/7/rooms/8/children", rooms[1:]),
        line("GET /orgs/7/rooms/8/shelves", shelves),
        line("GET /orgs/7/rooms/8/shelves/1", shelves[0]),
    )
    assert app("GET /orgs/7/rooms/8/shelves/2") == shelves[1]


@pytest.mark.parametrize(
    ("route", "noun"), [("book/page", "book"), ("book/simple-list", "book"), ("page", "page")]
)
def test_a_word_for_the_way_of_listing_is_not_the_noun(route, noun):
    assert [each.noun for each in Played(line(f"GET /api/{route}", BOOKS)).model.types.values()] == [noun]


@pytest.mark.parametrize("route", ["/books", "/shelves/{}/books"])
def test_entities_that_only_their_parent_shows_take_writes_of_their_own(route):
    books = [{"id": number, "title": title} for number, title in TITLES.items()]
    shelves = [shelf | {"books": on(shelf["id"], books)} for shelf in SHELVES]
    new, renamed = {"id": 6, "title": "Fjords"}, {"id": 4, "title": "Stews"}
    app = Played(
        line("GET /shelves", shelves),
        line("POST /shelves/2/books", new, 201, {"title": "Fjords"}),
        line(f"PATCH {route.format(3)}/4", renamed, sent={"title": "Stews"}),
        line(f"DELETE {route.format(1)}/1", status=204),
        line(
            "GET /shelves",
            [
                shelves[0] | {"books": [books[2]]},
                shelves[1] | {"books": [*on(2, books), new]},
                shelves[2] | {"books": [renamed]},
            ],
        ),
    )
    assert app(f"PATCH {route.format(2)}/5", {"title": "Andes"}) == {"id": 5, "title": "Andes"}
    app(f"DELETE {route.format(2)}/2")
    assert app("GET /shelves")[1]["books"] == [{"id": 5, "title": "Andes"}]


def test_a_deleted_entity_waits_in_a_bin_until_it_is_restored():
    missing = {"error": "No such book"}
    app = Played(
        line("GET /books", BOOKS),
        line("GET /books/2", BOOKS[1]),
        line("DELETE /books/1", status=204),
        line("GET /books/trash", BOOKS[:1]),
        line("GET /books/1", missing, 404),
        line("GET /books", BOOKS[1:]),
        line("POST /books/1/restore", BOOKS[0]),
        line("GET /books", BOOKS),
        line("GET /books/trash", []),
    )
    app("DELETE /books/5")
    assert [app(f"GET /books{end}") for end in ("", "/trash", "/5")] == [BOOKS[:4], BOOKS[4:], missing]
    app("POST /books/5/restore")
    assert [app("GET /books"), app("GET /books/trash")] == [BOOKS, []]


def test_a_nested_route_may_name_its_parent_by_another_field():
    app = Played(
        line("GET /shelves", SHELVES),
        line("GET /shelves/1", SHELVES[0]),
        line("GET /books", BOOKS),
        *(line(f"GET /shelves/{each['name']}/books", on(each["id"])) for each in SHELVES[:2]),
    )
    assert app("GET /shelves/Cookery/books") == on(3)


def test_a_search_over_several_types_is_a_list_of_none_of_them():
    hits = [{"type": "book", "id": each["id"], "title": each["title"]} for each in BOOKS]
    app = Played(
        line("GET /shelves", SHELVES),
        line("GET /books", BOOKS),
        line("GET /search?q=o", [*hits, {"type": "shelf", "id": 1, "title": "Poetry"}]),
    )
    assert app.model.types["/books"].key == (("id",),)
    assert app("GET /books") == BOOKS


def test_a_list_of_bare_keys_follows_writes():
    app = Played(
        line("GET /shelves", {"ids": [1, 2, 3]}),
        line("GET /shelves/1", SHELVES[0]),
        line("GET /books", {"ids": list(TITLES)}),
        line("GET /books/1", BOOKS[0]),
        line("DELETE /books/1", status=204),
        line("GET /books", {"ids": [2, 3, 4, 5]}),
    )
    app("DELETE /books/3")
    assert [app("GET /books"), app("GET /shelves")] == [{"ids": [1, 2, 4, 5]}, {"ids": [1, 2, 3]}]
