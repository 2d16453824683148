"""What one or two recorded calls gave is taken for a constant only when no plainer rule gives it."""

from tests.learn.test_marks import BOARD, CARDS
from tests.learn.transcripts import Played, line


def cards(**more):
    return [card | more for card in CARDS]


def test_a_count_in_the_answer_is_that_of_the_sent_ids():
    app = Played(
        *BOARD[:4],
        line("POST /api/cards/bulk-delete", {"deleted": 2}, sent={"ids": [15, 16]}),
        line("GET /api/cards", CARDS[:4]),
    )
    assert app("POST /api/cards/bulk-delete", {"ids": [11, 12, 13]}) == {"deleted": 3}


def test_an_action_that_set_a_flag_and_then_cleared_it_toggles():
    rows = cards(starred=False)
    on = rows[0] | {"starred": True}
    calls = [
        (line("POST /api/cards/11/star", each), line("GET /api/cards/11", each)) for each in (on, rows[0])
    ]
    app = Played(line("GET /api/cards", rows), *calls[0], *calls[1])
    assert [app("POST /api/cards/12/star")["starred"] for _ in range(3)] == [True, False, True]


def test_a_number_with_a_plural_name_that_went_from_none_to_one_counts():
    rows = cards(visits=0)
    seen = rows[0] | {"visits": 1}
    app = Played(
        line("GET /api/cards", rows), line("POST /api/cards/11/visit", seen), line("GET /api/cards/11", seen)
    )
    assert [app("POST /api/cards/12/visit")["visits"] for _ in range(2)] == [1, 2]


def test_a_null_in_a_sent_map_removes_its_member_and_leaves_the_others():
    maps = [{"tier": "gold", "zone": "north"}, {"team": "edge"}, {}, {"app": "web"}, {"os": "bsd"}, {}]
    rows = [card | {"labels": labels} for card, labels in zip(CARDS, maps, strict=True)]
    patched = rows[0] | {"labels": {"zone": "north", "owner": "mira"}}
    app = Played(
        line("GET /api/cards", rows),
        line("PATCH /api/cards/11", patched, sent={"labels": {"tier": None, "owner": "mira"}}),
        line("GET /api/cards/11", patched),
    )
    assert app("PATCH /api/cards/12", {"labels": {"env": "test"}})["labels"] == {
        "team": "edge",
        "env": "test",
    }
    assert app("PATCH /api/cards/12", {"labels": {"team": None}})["labels"] == {"env": "test"}
