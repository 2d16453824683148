"""Several recordings make one capture, and one model."""

import pytest

from rea_env import api, files
from rea_env.capture.inspection import inspect_bytes
from rea_env.capture.read import read_capture
from rea_env.capture.timelines import entry_of, joined
from rea_env.learn.observe.history import observe
from rea_env.learn.observe.timeline import timeline
from rea_env.manifest.build import build_manifest
from tests import recordings
from tests.capture.hars import entry, har
from tests.learn.transcripts import line
from tests.observe.check_more_evidence import worse_tools
from tests.observe.recorded import ask, capture, learned


def recording(name, *entries):
    return read_capture(inspect_bytes(har(*entries), name))


def test_joining_ignores_order_and_remembers_each_entry():
    a = recording("a.har", entry("GET /a", 1), {"request": {}})
    b = recording("b.har", entry("GET /b", 2))
    c = recording("c.har", {"request": {}}, entry("GET /c", 3))
    capture = joined([[a, b], [c]])
    assert capture == joined([[c], [a, b], [c]])
    assert joined([[a]]) is a
    assert {e.path: entry_of(capture, e.ordinal) for e in capture.exchanges} == {
        "/a": ("a.har", 0),
        "/b": ("b.har", 0),
        "/c": ("c.har", 1),
    }
    timeline = {e.path: e.timeline for e in capture.exchanges}
    assert timeline["/a"] == timeline["/b"] != timeline["/c"]
    assert len({e.ordinal for e in capture.exchanges} | capture.skipped) == 5


EMMA, DUNE = {"id": 1, "title": "Emma", "year": 1815}, {"id": 2, "title": "Dune", "year": 1965}
BOOKS = line("GET /books", [EMMA, DUNE])


def creating(title, year):
    sent = {"title": title, "year": year}
    book = {"id": 3, **sent}
    return [
        line("POST /books", book, 201, sent),
        line("GET /books/3", book),
        line("GET /books", [EMMA, DUNE, book]),
    ]


def retitling(book, title):
    edited, path = {**book, "title": title}, f"/books/{book['id']}"
    return [line(f"PATCH {path}", edited, sent={"title": title}), line(f"GET {path}", edited)]


def deleting(book):
    path = f"/books/{book['id']}"
    return [line(f"DELETE {path}", status=204), line(f"GET {path}", {"error": "Not found"}, 404)]


TIMELINES = [
    creating("Ulysses", 1922),
    [*creating("Beloved", 1987), *retitling(EMMA, "Emma, abridged")],
    [*retitling(DUNE, "Dune Messiah"), *deleting(EMMA)],
    [*deleting(EMMA), line("GET /books", [DUNE])],
]


@pytest.mark.parametrize("start", [[[BOOKS]], []], ids=["with the starting data read", "without"])
def test_every_timeline_starts_from_the_same_data(start):
    environment = learned(*TIMELINES, *start)
    assert environment.model.withheld == {}
    assert environment.model == learned(*start, *reversed(TIMELINES)).model
    episode = environment.episode()
    assert ask(episode, "GET /books").body == [EMMA, DUNE]
    book = {"title": "Kim", "year": 1901}
    assert ask(episode, "POST /books", json=book).body == {"id": 3, **book}
    assert ask(episode, "PATCH /books/2", json={"title": "D"}).body == {**DUNE, "title": "D"}
    assert ask(episode, "DELETE /books/1").status == 204
    assert [each["title"] for each in ask(episode, "GET /books").body] == ["D", "Kim"]


def test_what_another_user_saw_is_not_learned_and_what_they_wrote_is_not_taken_for_ours():
    secret, new = {"id": 9, "title": "Diary", "year": 2020}, {"id": 3, "title": "Kim", "year": 1901}
    lines = [
        line("GET /books", [EMMA, DUNE, secret]),
        line("POST /books", new, 201, {"title": "Kim", "year": 1901}),
        line("GET /books", [EMMA, DUNE, new]),
        *retitling(EMMA, "Emma, abridged"),
    ]
    both = capture([BOOKS, *lines], ["ann", "bob", "bob", "ann", "ann", "ann"])
    assert ask(api.from_capture(both).episode(), "GET /books").body == [EMMA, DUNE]
    (warning,) = joined([[both], [capture([BOOKS])]]).warnings
    assert "'ann' alone" in warning
    assert "2 of 7 calls" in warning


def test_probes_as_further_recordings_make_no_tool_of_a_real_application_worse():
    probes = {path.name: files.read_capture(path) for path in recordings.probes("mailpit")}
    assert worse_tools(files.read_capture(recordings.session("mailpit")), probes) == []


def test_a_change_goes_to_the_tool_that_was_seen_to_make_it():
    def shelf(moves):
        return line("GET /shelves/1", {"id": 1, "name": "Attic", "moves": moves})

    def ping(path):
        return line(f"POST {path}", {"ok": True})

    lines = [shelf(0), ping("/tidy"), shelf(1), ping("/tidy"), ping("/backup"), shelf(2)]
    calls, _ = timeline(recorded := capture(lines), build_manifest(recorded))
    assert [call.exchange.path for call in observe(calls).changes] == ["/tidy", "/tidy"]


def test_writes_between_two_reads_of_a_list_are_told_apart_in_any_timeline():
    def note(*tags):
        return line("GET /notes/1", {"id": 1, "title": "Soup", "tags": list(tags)})

    def tagging(tag):
        return line("POST /notes/1/tags", status=204, sent={"tag": tag})

    both = [note("hot"), tagging("red"), line("DELETE /notes/1/tags/hot", status=204), note("red")]
    recorded = joined([[capture(both)], [capture([*both[:1], tagging("thin"), *both[2:3], note("thin")])]])
    history = observe(timeline(recorded, build_manifest(recorded))[0])
    changes = [change.new for call in history.calls for change in history.changes.get(call, ())]
    assert sorted(changes) == [["hot", "red"], ["hot", "thin"], ["red"], ["thin"]]


def test_a_value_that_an_earlier_write_changed_is_not_taken_for_the_work_of_a_delete():
    beloved = {"id": 3, "title": "Beloved", "year": 1987}
    books = line("GET /books", [EMMA, DUNE, beloved])
    first = [books, line("DELETE /books/1", EMMA), line("GET /books", [DUNE, beloved])]
    second = [
        books,
        line("PATCH /books/2", status=204, sent={"year": 1966}),
        line("DELETE /books/2", {**DUNE, "year": 1966}),
    ]
    answer = ask(learned(first, second).episode(), "DELETE /books/3")
    assert answer.body == beloved
    assert "year" not in answer.approximate
