"""What no recording looked at is marked, in the write and in every answer that depends on it."""

import pytest

from rea_env.errors import NotFound, NotLearned
from tests.learn.test_marks import BOARD, CARDS, NEW, SENT
from tests.learn.transcripts import Played, line

GONE = {"error": "No such thing"}
SHELVES = [{"id": 1, "name": "Poetry"}, {"id": 2, "name": "Travel"}, {"id": 3, "name": "Spare"}]
BOOKS = [
    {"id": 21, "title": "Odes", "shelf_id": 1, "rank": 1},
    {"id": 22, "title": "Elegies", "shelf_id": 1, "rank": 2},
    {"id": 23, "title": "Sonnets", "shelf_id": 1, "rank": 3},
    {"id": 24, "title": "Patagonia", "shelf_id": 2, "rank": 1},
]
LIBRARY = (
    line("GET /api/shelves", SHELVES),
    line("GET /api/shelves/1", SHELVES[0]),
    line("GET /api/shelves/2", SHELVES[1]),
    line("GET /api/shelves/99", GONE, 404),
    line("GET /api/books", BOOKS),
    line("GET /api/books/21", BOOKS[0]),
    line("GET /api/books/24", BOOKS[3]),
)


def deleting(path):
    return line(f"DELETE {path}", status=204), line(f"GET {path}", GONE, 404)


def test_a_delete_that_may_have_been_refused_marks_its_entity_as_missing():
    app = Played(*LIBRARY, *deleting("/api/shelves/3"))
    assert app.marks("DELETE /api/shelves/3") == app.marks("GET /api/shelves/3") == ()
    assert app.marks("DELETE /api/shelves/2")
    assert app.marks("GET /api/shelves/2")


def test_a_delete_on_an_unknown_route_marks_those_that_refer_to_its_entity():
    app = Played(*LIBRARY)
    with pytest.raises(NotFound):
        app.answer("DELETE /api/shelves/2")
    assert app.marks("GET /api/books/24")
    assert app.marks("GET /api/books/21") == ()


def test_a_write_with_no_read_above_it_marks_the_type_that_it_names():
    app = Played(*LIBRARY)
    with pytest.raises(NotFound):
        app.answer("POST /rpc/books.reorder", {"id": 21})
    assert app.marks("GET /api/books/21")
    assert app.marks("GET /api/shelves/1") == ()


def test_ranks_behind_a_deleted_one_are_marked_when_only_the_last_was_ever_deleted():
    app = Played(*LIBRARY, *deleting("/api/books/23"))
    app("DELETE /api/books/22")
    assert (app.marks("GET /api/books/21"), app.marks("GET /api/books/23")) == ((), ("rank",))


def test_ranks_that_were_seen_to_stay_are_not_marked():
    app = Played(*LIBRARY, *deleting("/api/books/22"), line("GET /api/books/23", BOOKS[2]))
    app("DELETE /api/books/21")
    assert app.marks("GET /api/books/23") == ()


def test_an_id_in_a_gap_may_be_one_that_lists_hide():
    app = Played(line("GET /api/cards", [CARDS[0], CARDS[1], CARDS[3]]), *BOARD[1:4])
    assert app.marks("GET /api/cards/13") == ("cards that no list showed",)
    assert app.marks("GET /api/cards/40") == ()


def test_a_new_id_is_none_that_unseen_entities_have():
    app = Played(line("GET /api/cards?limit=2", CARDS[:2]), *BOARD[1:6])
    assert app("POST /api/cards", SENT)["id"] == NEW["id"]


def test_a_member_whose_field_nobody_read_again_is_not_taken_for_ignored():
    app = Played(*BOARD[:4], line("PATCH /api/cards/11", {"ok": True}, sent={"title": "Paint"}),
        line("GET /api/cards", [CARDS[0] | {"title": "Paint"}, *CARDS[1:]]),
        line("PATCH /api/cards/11", {"ok": True}, sent={"title": "Paint again"}),
        line("GET /api/cards/11", CARDS[0] | {"title": "Paint again"}),
        line("PATCH /api/cards/12", {"ok": True}, sent={"size": 70, "colour": "#121212"}),
    )  # fmt: skip
    app("PATCH /api/cards/13", {"size": 75, "colour": "#343434"})
    answer = app.answer("GET /api/cards/13")
    assert (answer.body["colour"], set(answer.approximate)) == ("#343434", {"size", "colour"})


def test_a_number_that_one_update_moved_unasked_is_marked():
    moved = CARDS[0] | {"title": "Paint", "size": 31}
    app = Played(
        *BOARD[:4],
        line("PATCH /api/cards/11", moved, sent={"title": "Paint"}),
        line("GET /api/cards/11", moved),
    )
    assert app.marks("PATCH /api/cards/12", {"title": "Mow"}) == ("size",)


def test_text_that_quotes_a_renamed_entity_is_marked():
    names = {shelf["id"]: shelf["name"] for shelf in SHELVES}
    books = [book | {"place": f"{names[book['shelf_id']]}, row {book['rank']}"} for book in BOOKS]
    renamed = SHELVES[2] | {"name": "Maps"}
    app = Played(
        *LIBRARY[:4],
        line("GET /api/books", books),
        line("GET /api/books/21", books[0]),
        line("GET /api/books/24", books[3]),
        line("PATCH /api/shelves/3", renamed, sent={"name": "Maps"}),
        line("GET /api/shelves/3", renamed),
    )
    app("PATCH /api/shelves/2", {"name": "Journeys"})
    assert (app.marks("GET /api/books/21"), app.marks("GET /api/books/24")) == ((), ("place",))


def test_a_time_of_last_change_that_nobody_read_after_an_update_is_marked():
    cards = [card | {"updated_at": f"2026-01-{card['id']}T08:00:00Z"} for card in CARDS]
    brief = [{"id": card["id"], "title": card["title"]} for card in cards]
    app = Played(
        line("GET /api/cards", brief),
        *(line(f"GET /api/cards/{card['id']}", card) for card in cards),
        line("PATCH /api/cards/11", {"ok": True}, sent={"title": "Paint"}),
        line("GET /api/cards", [brief[0] | {"title": "Paint"}, *brief[1:]]),
    )
    app("PATCH /api/cards/12", {"title": "Mow"})
    assert "updated_at" in app.marks("GET /api/cards/12")
    assert app.marks("GET /api/cards/13") == ()


def test_a_number_is_marked_after_a_create_that_the_application_may_have_taken():
    cards = [card | {"number": card["id"] + 100} for card in CARDS]
    new = NEW | {"number": 117}
    app = Played(
        line("GET /api/cards", cards), line("POST /api/cards", new, 201, SENT), line("GET /api/cards/17", new)
    )
    assert app.marks("POST /api/cards", SENT) == ()
    with pytest.raises(NotFound):
        app.answer("POST /rpc/cards.copy", {"id": 11})
    assert "card after a change that was not learned" in app.marks("POST /api/cards", SENT)


def test_a_name_that_a_doubtful_entity_holds_is_refused_with_a_mark():
    taken = {"error": "This name is already taken"}
    new = {"id": 4, "name": "Maps"}
    app = Played(
        *LIBRARY,
        line("POST /api/shelves", new, 201, {"name": "Maps"}),
        line("GET /api/shelves/4", new),
        line("POST /api/shelves", taken, 409, {"name": "Poetry"}),
    )
    assert app.marks("POST /api/shelves", {"name": "Travel"}) == ()
    with pytest.raises(NotFound):
        app.answer("DELETE /api/shelves/2")
    answer = app.answer("POST /api/shelves", {"name": "Travel"})
    assert (answer.status, answer.approximate) == (409, ("shelf after a change that was not learned",))
    assert app.marks("POST /api/shelves", {"name": "Poetry"}) == ()


def test_a_delete_is_marked_after_an_unlearned_write_that_may_refer_to_its_entity():
    app = Played(
        *LIBRARY,
        *deleting("/api/shelves/3"),
        line("POST /api/books", {"id": 25}, 201, {"shelf_id": 1}),
        line("GET /api/shelves", SHELVES[:2]),
        line("POST /api/books/import", {"ok": True}, sent={"file": "a"}),
        line("GET /api/books", [*BOOKS, {"id": 25, "title": "", "shelf_id": 1, "rank": 4}]),
    )
    with pytest.raises(NotLearned):
        app.answer("POST /api/books", {"shelf_id": 3, "colour": "red"})
    assert "book after a change that was not learned" in app.marks("DELETE /api/shelves/3")


def test_what_a_put_leaves_out_is_marked_until_one_was_seen_to_keep_it():
    def put(card, sent):
        path = f"/api/cards/{card['id']}"
        return line(f"PUT {path}", card | sent, sent=sent), line(f"GET {path}", card | sent)

    whole, sizeless = put(CARDS[0], SENT), {name: SENT[name] for name in SENT if name != "size"}
    assert Played(*BOARD[:4], *whole).marks("PUT /api/cards/13", SENT) == ()
    assert Played(*BOARD[:4], *whole).marks("PUT /api/cards/13", sizeless) == ("size",)
    assert Played(*BOARD[:4], *whole, *put(CARDS[1], sizeless)).marks("PUT /api/cards/13", sizeless) == ()


def test_what_a_create_moved_in_the_parent_is_marked_after_a_delete_that_nobody_watched():
    shelves = [shelf | {"latest": "Old"} for shelf in SHELVES]
    new = {"id": 25, "title": "Haiku", "shelf_id": 1, "rank": 4}
    app = Played(
        line("GET /api/shelves", shelves),
        line("GET /api/shelves/1", shelves[0]),
        *LIBRARY[3:],
        line("POST /api/books", new, 201, {"title": "Haiku", "shelf_id": 1}),
        line("GET /api/books/25", new),
        line("GET /api/shelves/1", shelves[0] | {"latest": "Haiku"}),
        *deleting("/api/books/24"),
    )
    app("DELETE /api/books/23")
    assert (app.marks("GET /api/shelves/1"), app.marks("GET /api/shelves/2")) == (("latest",), ())


def test_a_list_that_went_astray_after_a_write_is_sure_before_any():
    app = Played(*BOARD, line("GET /api/cards", [NEW]))
    assert app.marks("GET /api/cards") == ()
    app("POST /api/cards", SENT)
    assert "members after a write" in app.marks("GET /api/cards")


def test_a_count_that_one_action_set_is_not_set_so_for_all():
    cards = [card | {"vote_count": card["id"] - 10} for card in CARDS]
    app = Played(
        line("GET /api/cards", cards),
        line("GET /api/cards/11", cards[0]),
        line("POST /api/cards/11/votes", {"ok": True}, sent={"weight": "double"}),
        line("GET /api/cards/11", cards[0] | {"vote_count": 9}),
    )
    app("POST /api/cards/12/votes", {"weight": "double"})
    assert app.marks("GET /api/cards/12") == ("vote_count",)
