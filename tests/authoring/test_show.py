"""`rea-env show`, and the rows that it finds."""

import json

import pytest

from tests import recordings
from tests.authoring.lending import LOAN, RECORDING, lending, timed
from tests.folders import write_folder
from tests.runtime.entries import entry


@pytest.fixture
def show(here, command):
    def call(*words, entries=RECORDING):
        (here / "session.har").write_text(json.dumps({"log": {"entries": entries}}))
        status, shown = command("show", "session.har", *words)
        assert status == 0, shown
        return shown

    return call


def test_each_row_is_shown_once_and_a_write_as_what_it_changed(show):
    lines = show().splitlines()
    assert sum("Emma" in line for line in lines) == 1
    assert "#0 -> 200 {total:3,results:[books#1..#3]}" in lines
    assert "  results: books without shelf" in lines
    at = lines.index('#4 …/1/loans {member:"ada"} -> 201 loans#1')
    assert lines[at + 1 : at + 4] == [
        '  + loans#1 {id:1,book:1,member:"ada",lent:now}',
        '  ~ books#1 state "in"→"out"',
        '#7 …/1/loans {member:"bo"} -> 409 {error:"not in"}',
    ]
    assert '#3 …/9 -> 404 {error:"no such book"}' in lines
    assert "never shown for #3: shelf" in lines


def test_only_an_equal_answer_is_called_the_same(show):
    states = ["running", "finished", "finished"]
    polls = [entry(f"GET /jobs/1?n={n}", {"id": 1, "state": one}) for n, one in enumerate(states)]
    calls = [line for line in show(entries=timed(polls)).splitlines() if " -> " in line]
    assert [line.endswith("=") for line in calls] == [False, False, True]


def test_a_folder_is_shown_under_its_handlers_names(here, command):
    lending(here)
    assert "POST /books/{id}/loans  lend_book  201×1 409×1" in command("show", ".", "--routes")[1]
    shown = command("show", ".", "get_loan")[1]
    assert "GET /loans/{id}" in shown
    assert "books" not in shown.partition("##")[2]


def test_a_value_first_seen_after_a_write_is_marked(show):
    entries = [
        *RECORDING[:3],
        entry("PATCH /books/3", {}, sent={"shelf": "C"}),
        entry("GET /books/3", {"id": 3, "title": "Ivanhoe", "state": "lost", "shelf": "C"}),
    ]
    assert '"C"?' in show(entries=entries)


def test_one_key_under_two_parents_is_two_rows(show):
    entries = [
        entry(f"GET /boards/{board}/cards", [{"id": 1, "text": text}, {"id": 2, "text": text * 2}])
        for board, text in ((1, "a"), (2, "b"))
    ]
    (table,) = show("--json", entries=entries)["tables"]
    assert {name: row["text"] for name, row in table["rows"].items()} == {
        "cards#1/1": "a", "cards#1/2": "aa", "cards#2/1": "b", "cards#2/2": "bb"
    }  # fmt: skip


def test_combinations_give_a_rule_away(show):
    assert show("POST", "--fields", "before.state,@status,sent.member").splitlines() == [
        "before.state|@status|sent.member|entries",
        '"in"|201|"ada"|#4',
        '"out"|409|"bo"|#7',
    ]


def test_an_entry_is_shown_as_it_is(show):
    assert show("--entry", "#4", "--json")["answer"] == LOAN
    dated = [RECORDING[0] | {"startedDateTime": "2026-03-01T10:00:00.250+01:00"}]
    assert show("--entry", "0", "--json", entries=dated)["time"] == "2026-03-01T09:00:00.250000+00:00"


def test_long_routes_are_cut_unless_all_is_asked_for(show):
    entries = timed([entry(f"GET /notes/{n}", {"id": n, "text": f"{n}" * 200}) for n in range(1, 50)])
    assert "19 more calls" in (cut := show(entries=entries))
    assert "49" * 200 not in cut
    assert "49" * 200 in show("--all", entries=entries)


def test_captured_text_does_not_steer_a_terminal(show):
    shown = show(entries=[entry("GET /notes?q=%1B%5B2J%0Az", [{"id": "\x1b]0;\nz", "a\x9b": "\u202e"}])])
    assert not set("\x1b\x9b\u202e") & set(shown)
    assert "\nz" not in shown


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["nothing"], "'nothing'"), (["--entry", "99"], "'99'"), (["--fields", "id,colour"], "'colour'")],
)
def test_bad_input_names_its_cause(here, command, words, cause):
    status, message = command("show", str(lending(here)), *words)
    assert (status, cause in message) == (1, True)


@pytest.mark.parametrize("application", ["json-server", "phoenix"])
def test_a_real_recording_keeps_every_refusal(command, application):
    path = str(recordings.session(application))
    shown, document = command("show", path)[1], command("show", path, "--json")[1]
    calls = [call for route in document["routes"] for call in route["calls"]]
    assert calls
    assert all(f"{call['entry']} " in shown for call in calls if call["status"] >= 400)


def test_an_etag_is_shown_when_it_counts_something(here, command):
    recording = [entry(f"GET /queues/{n}", {"id": n}) for n in (1, 2)]
    for one, tag in zip(recording, ('"16"', '"9f8e7d"'), strict=True):
        one["response"]["headers"] = [{"name": "ETag", "value": tag}]
    text = command("show", str(write_folder(here, recording=recording)))[1]
    assert ("16" in text, "9f8e7d" in text) == (True, False)
