"""Writes that the application may refuse, or carry out otherwise, though no recording shows it."""

import pytest

from rea_env.errors import NotLearned
from tests.learn.test_marks import BOARD, CARDS, NEW, SENT
from tests.learn.transcripts import Played, at, line


def test_a_call_that_was_refused_and_later_accepted_is_served_and_marked():
    done = CARDS[1] | {"status": "done"}
    app = Played(
        *BOARD[:4],
        line("POST /api/cards/12/finish", {"error": "Not yet"}, 422),
        line("POST /api/cards/12/finish", done),
        line("GET /api/cards/12", done),
    )
    answer = app.answer("POST /api/cards/14/finish")
    assert answer.body["status"] == "done"
    assert "whether the state allows it" in answer.approximate


def test_a_status_that_stopped_one_tool_marks_another_that_never_met_it():
    started = CARDS[2] | {"status": "doing"}
    app = Played(
        *BOARD,
        line("POST /api/cards/13/start", started),
        line("GET /api/cards/13", started),
        line("POST /api/cards/12/start", {"error": "The card is already doing"}, 409),
    )
    assert app.marks("PATCH /api/cards/15", {"title": "Sweep again"}) == ()
    assert "this status" in app.marks("PATCH /api/cards/14", {"title": "Oil again"})


def test_zero_is_marked_where_every_value_was_above_it():
    assert "whether size may have this value" in Played(*BOARD).marks("POST /api/cards", SENT | {"size": 0})


def test_both_ends_of_a_stated_range_hold():
    message = {"error": "size must be greater than or equal to 5 and less than or equal to 100"}
    app = Played(*BOARD, line("POST /api/cards", message, 422, SENT | {"title": "Dig", "size": 200}))
    statuses = [app.answer("POST /api/cards", SENT | {"size": size}).status for size in (4, 5, 100, 101)]
    assert statuses == [422, 201, 201, 422]


def test_a_member_beside_the_wrapper_is_marked():
    app = Played(*BOARD[:4], line("POST /api/cards", NEW, 201, {"card": SENT}), BOARD[5])
    assert app.marks("POST /api/cards", {"card": SENT}) == ()
    assert "the other members of body" in app.marks("POST /api/cards", {"card": SENT, "notify": True})


def test_an_inner_member_that_every_create_sent_is_missed():
    def wrapped(card):
        return {
            "id": card["id"],
            "kind": "card",
            "attributes": {name: card[name] for name in ("title", "colour")},
        }

    sent = {"kind": "card", "attributes": wrapped(NEW)["attributes"]}
    app = Played(
        line("GET /api/cards", list(map(wrapped, CARDS))),
        line("POST /api/cards", wrapped(NEW), 201, sent),
        line("GET /api/cards/17", wrapped(NEW)),
    )
    assert app.marks("POST /api/cards", sent) == ()
    assert "whether title may be left out" in app.marks(
        "POST /api/cards", sent | {"attributes": {"colour": "#111111"}}
    )


@pytest.fixture
def notes():
    old = [
        {"id": 40 + n, "card_id": 11 + n, "text": f"Note {word}"} for n, word in enumerate(["on", "of", "in"])
    ]
    new = {"id": 43, "card_id": 14, "text": "Squeaks"}
    return Played(
        *BOARD[:4],
        line("GET /api/notes", old),
        line("POST /api/notes", new, 201, {"card_id": 14, "text": "Squeaks"}),
        line("GET /api/notes/43", new),
        line("DELETE /api/cards/11", {"error": "The card is in use by a note"}, 409),
        line("DELETE /api/cards/16", status=204),
        line("GET /api/cards/16", {"error": "No such card"}, 404),
    )


def test_a_reference_to_nothing_gets_the_targets_not_found_as_a_guess(notes):
    answer = notes.answer("POST /api/notes", {"card_id": 98, "text": "Lost"})
    assert (answer.status, answer.body, answer.approximate) == (404, {"error": "No such card"}, ("refusal",))


def test_an_action_in_the_same_second_as_the_write_before_may_have_set_the_stamp():
    cards = [card | {"hidden": False, "updated_at": at(-50 - card["id"])} for card in CARDS]
    renamed = cards[0] | {"title": "Paint the gate", "updated_at": at(3)}
    app = Played(
        line("GET /api/cards", cards),
        line("GET /api/cards/11", cards[0]),
        line("PATCH /api/cards/11", renamed, sent={"title": "Paint the gate"}),
        line("POST /api/cards/11/hide", renamed | {"hidden": True}),
        line("GET /api/cards/11", renamed | {"hidden": True}),
    )
    answer = app.answer("POST /api/cards/12/hide")
    assert answer.body["updated_at"] > at(0)
    assert answer.approximate == ("updated_at",)


def test_a_wrapper_that_holds_no_object_is_not_taken_for_a_missing_member():
    app = Played(
        *BOARD[:4],
        line("POST /api/cards", NEW, 201, {"card": SENT}),
        BOARD[5],
        line("POST /api/cards", {"error": 'card: "a title" is no mapping'}, 400, {"card": "a title"}),
    )
    assert app.answer("POST /api/cards", {"card": "soon"}).body == {"error": 'card: "soon" is no mapping'}
    with pytest.raises(NotLearned):
        app("POST /api/cards", {"card": {"status": "todo", "size": 90, "colour": "#101010"}})


def test_an_action_on_an_entity_that_is_done_with_gets_the_refusal_that_another_got():
    done, cancelled = CARDS[1] | {"status": "done"}, CARDS[3] | {"status": "cancelled"}
    app = Played(
        *BOARD[:4],
        line("POST /api/cards/12/finish", done),
        line("GET /api/cards/12", done),
        line("POST /api/cards/14/cancel", cancelled),
        line("GET /api/cards/14", cancelled),
        line("POST /api/cards/14/finish", {"error": "Card 14 is not in progress"}, 409),
    )
    assert app.marks("POST /api/cards/12/finish") == app.marks("POST /api/cards/14/cancel") == ()
    recorded, lent = app.answer("POST /api/cards/14/finish"), app.answer("POST /api/cards/12/cancel")
    assert (recorded.status, recorded.approximate) == (409, ())
    assert (lent.status, lent.body, lent.approximate) == (
        409,
        {"error": "Card 12 is not in progress"},
        ("refusal",),
    )


@pytest.mark.parametrize(
    ("message", "marks"),
    [
        ("The list is closed", ()),
        ("The list is not open", ()),
        ("This list can no longer change", ("refusal",)),
    ],
)
def test_a_write_is_refused_for_the_status_of_an_entity_that_it_refers_to(message, marks):
    lists = [{"id": 31 + at, "name": f"Week {at}", "status": ("open", "closed")[at % 2]} for at in range(4)]
    items = [{"id": 51 + at, "text": f"Buy {at}", "list_id": 31 + at} for at in range(4)]
    new = {"id": 55, "text": "Buy tea", "list_id": 31}
    app = Played(
        line("GET /api/lists", lists),
        line("GET /api/items", items),
        line("POST /api/items", new, 201, {"text": "Buy tea", "list_id": 31}),
        line("GET /api/items", [*items, new]),
        line("POST /api/items", {"error": message}, 400, {"text": "Buy jam", "list_id": 32}),
    )
    refused = app.answer("POST /api/items", {"text": "Buy figs", "list_id": 34})
    assert (refused.status, refused.approximate) == (400, marks)
    assert app.marks("POST /api/items", {"text": "Buy figs", "list_id": 33}) == ()


def test_a_negative_amount_in_text_is_marked():
    cards = [card | {"price": f"{card['size']}.50"} for card in CARDS]
    sent = SENT | {"price": "12.25"}
    app = Played(
        line("GET /api/cards", cards),
        line("POST /api/cards", NEW | sent, 201, sent),
        line("GET /api/cards/17", NEW | sent),
    )
    assert app.marks("POST /api/cards", sent) == ()
    assert "whether price may have this value" in app.marks("POST /api/cards", sent | {"price": "-3.00"})


def test_a_code_that_another_entity_has_is_marked():
    cards = [card | {"serial": f"E-{card['id']}00"} for card in CARDS]
    sent = SENT | {"serial": "W-9001"}
    app = Played(
        line("GET /api/cards", cards),
        line("POST /api/cards", NEW | sent, 201, sent),
        line("GET /api/cards/17", NEW | sent),
    )
    assert app.marks("POST /api/cards", sent) == ()
    assert "whether serial may repeat" in app.marks("POST /api/cards", sent | {"serial": "E-1100"})
