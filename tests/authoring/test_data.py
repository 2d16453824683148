"""`rea-env data`."""

import json

import rea_env
from tests.authoring.lending import EMMA, KIM, RECORDING, lending
from tests.folders import write_folder
from tests.runtime.entries import entry


def test_rows_from_the_answers_are_the_state_before_the_first_write(here, command):
    (lending(here) / "data" / "books.json").unlink()
    status, text = command("data", ".")
    assert (status, "in 1 row: shelf" in text) == (0, True)
    guessed = {"id": 3, "title": "Ivanhoe", "state": "lost", "shelf": "", "_unseen": ["shelf"]}
    assert json.loads((here / "data" / "books.json").read_text()) == [EMMA, KIM, guessed]
    assert command("check", ".")[0] == 0
    assert "approximate: shelf" in command("send", ".", "GET", "/books/3")[1]


def test_learned_rows_change_no_answer(here, command):
    def answers():
        episode = rea_env.load(here).episode()
        return [episode.request("GET", target).body for target in ("/books", "/books/2", "/books/3")]

    write_folder(here)
    before = answers()
    assert command("data", ".", "--json")[1]["files"]
    assert answers() == before


def test_a_draft_follows_new_recordings_and_an_edit_is_kept(here, command):
    def outcome():
        return command("data", ".", "books", "--json")[1]["files"][0]["outcome"]

    write_folder(here, recording=RECORDING[:2])
    file = here / "data" / "books.json"
    assert [outcome(), outcome()] == ["written", "unchanged"]
    write_folder(here, recording=RECORDING[:3])
    assert outcome() == "written"
    assert '"B"' in file.read_text()
    file.write_text(edited := file.read_text().replace("Emma", "Persuasion"))
    assert outcome() == "kept"
    assert file.read_text() == edited


def test_a_table_that_is_not_declared_comes_with_its_declaration(here, command):
    cards = [entry(f"GET /boards/{n}/cards", [{"id": 1, "text": f"on {n}"}]) for n in (1, 2)]
    write_folder(here, "app = App(learned=False)", recording=cards)
    assert 'app.table("cards", key=["_in","id"])' in command("data", ".")[1]
    write_folder(here, 'app = App(learned=False)\napp.table("cards", key=["_in","id"])', recording=cards)
    assert len(rea_env.load(here).episode().state()["rea_state"]["entities"]) == 2


def test_bad_input_names_its_cause(here, command):
    assert "rea-env init" in command("data", str(rea_env.EXAMPLE))[1]
    assert "'pets'" in command("data", str(lending(here)), "pets")[1]


def test_a_row_that_a_write_to_another_touched_is_not_taken_for_starting_data(here, command):
    def at(second, *call, **more):
        return entry(*call, **more) | {"startedDateTime": f"2026-05-01T10:00:0{second}Z", "time": 900}

    recording = [
        at(0, "GET /assets", [{"id": 1, "name": "Saw"}, {"id": 2, "name": "Drill"}]),
        at(1, "POST /hires", {"id": 7, "asset": 1}, sent={"asset": 1}, status=201),
        at(2, "GET /assets/1", {"id": 1, "name": "Saw", "updated": "2026-05-01T10:00:01.5Z"}),
    ]
    write_folder(here, "app = App(learned=False)", recording=recording)
    command("data", ".")
    assert json.loads((here / "data" / "assets.json").read_text())[0]["_unseen"] == ["updated"]
