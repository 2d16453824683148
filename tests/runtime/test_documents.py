import json
from decimal import Decimal
from pathlib import Path

import pytest

import rea_env
from rea_env.errors import ResourceConstraint
from rea_env.jsonvalue import ABSENT, dumps_bytes, loads, parse_pointer, put
from rea_env.limits import LIMITS
from rea_env.model.model import LEARNER
from rea_env.runtime.documents import InvalidState, parse_state
from rea_env.runtime.episode import Episode
from tests.recordings import APPLICATIONS, session
from tests.runtime.entries import entry

SAMPLE = Path(__file__).parents[1] / "formats" / "rea-state-v1" / "library.json"
SECRET = "s3cret"


def saved(episode):
    return b"".join(episode.state_parts())


def edited(document, *edits):
    """`edits` are pairs of a pointer beneath /rea_state and a value."""
    for where, value in edits:
        document = put(document, parse_pointer(f"/rea_state{where}", document), value)
    return document


def position(document, collection, identity):
    keys = [(entity["collection"], entity["id"]) for entity in document["rea_state"]["entities"]]
    return f"/entities/{keys.index((collection, identity))}"


def loaded(environment, document):
    episode = Episode(environment.world)
    episode.load_state(document)
    return episode


def read(episode, target):
    return episode.request("GET", target).body


@pytest.fixture
def document(forum):
    return forum.episode().state()


def test_the_document_has_the_specified_shape(forum, document):
    state = document["rea_state"]
    assert list(state) == ["version", "state_evidence_id", "origin", "types", "entities", "documents"]
    assert state["state_evidence_id"] == forum.world.state_status["evidence_id"]
    assert state["origin"] == {"capture_sha256": forum.capture.sha256, "learner": LEARNER}
    topic = state["entities"][0]
    assert topic.pop("record_ordinals")
    assert topic == {
        "type": "/api/topics",
        "collection": "/api/topics",
        "id": "11",
        "fields": {"id": 11, "title": "Welcome", "author": {"id": 2, "name": "Bruno"}, "comment_count": 3},
        "view_fields": [],
    }
    settings = {"theme": "light", "motto": "Be kind"}
    assert {"tool": "get_settings", "path": "/api/settings", "value": settings, "record_ordinal": 3} in state[
        "documents"
    ]


@pytest.mark.parametrize("application", APPLICATIONS)
def test_get_add_get_gives_the_same_bytes_before_and_after_the_recorded_writes(application):
    environment = rea_env.load(session(application))
    episode = Episode(environment.world)
    states = [saved(episode)]
    for exchange in environment.capture.exchanges:
        target = exchange.path + (f"?{exchange.query}" if exchange.query else "")
        body = b"" if exchange.request_body is ABSENT else dumps_bytes(exchange.request_body)
        try:
            episode.request(exchange.method, target, "application/json", body)
        except rea_env.ReaError:
            continue
    states.append(saved(episode))
    assert states[0] != states[1]
    assert [saved(loaded(environment, loads(state))) for state in states] == states


@pytest.mark.parametrize(
    ("where", "value", "reported"),
    [
        ("", [], ""),
        (f"/{SECRET}", 1, ""),
        ("/version", 2, "/version"),
        ("/version", True, "/version"),
        ("/version", ABSENT, "/version"),
        ("/state_evidence_id", SECRET, "/state_evidence_id"),
        ("/origin", SECRET, "/origin"),
        ("/origin/capture_sha256", SECRET, "/origin/capture_sha256"),
        ("/origin/learner", LEARNER + 1, "/origin/learner"),
        (f"/types/0/{SECRET}", 1, "/types"),
        ("/entities", ABSENT, "/entities"),
        ("/documents", {}, "/documents"),
        ("/entities/1", SECRET, "/entities/1"),
        (f"/entities/1/{SECRET}", 1, "/entities/1"),
        ("/entities/1/type", SECRET, "/entities/1/type"),
        ("/entities/1/collection", f"/api/topics/{SECRET}", "/entities/1/collection"),
        ("/entities/4/collection", "/api/topics/1/2/comments", "/entities/4/collection"),
        ("/entities/1/id", 12, "/entities/1/id"),
        ("/entities/1/id", SECRET, "/entities/1/id"),
        ("/entities/1/fields/id", ABSENT, "/entities/1/fields"),
        (f"/entities/1/fields/{SECRET}", [2**53], "/entities/1/fields"),
        (f"/entities/1/fields/{SECRET}", 1e20, "/entities/1/fields"),
        (f"/entities/1/fields/{SECRET}", 10**21 + 1, "/entities/1/fields"),
        (f"/entities/1/fields/{SECRET}", Decimal("1e400"), "/entities/1/fields"),
        (f"/entities/1/fields/{SECRET}", {"__proto__": 1}, "/entities/1/fields"),
        ("/entities/1/fields/\0owner", 1, "/entities/1/fields"),
        ("/entities/1/view_fields", [{"tool": "get_users", "fields": {}}], "/entities/1/view_fields/0/tool"),
        (
            "/entities/1/view_fields",
            [{"tool": "get_topics", "fields": {}}] * 2,
            "/entities/1/view_fields/1/tool",
        ),
        (
            "/entities/1/view_fields",
            [{"tool": "get_topics", "fields": {"id": 1}}],
            "/entities/1/view_fields/0/fields",
        ),
        ("/entities/1/record_ordinals", [0], "/entities/1/record_ordinals"),
        ("/documents/0/tool", "get_topics", "/documents/0/tool"),
        ("/documents/0/path", SECRET, "/documents/0/path"),
        ("/documents/0/value", ABSENT, "/documents/0/value"),
        ("/documents/0/value", {SECRET: 2**53}, "/documents/0/value"),
        ("/documents/0/record_ordinal", 99, "/documents/0/record_ordinal"),
    ],
)
def test_an_invalid_document_is_located_not_quoted_and_not_loaded(forum, document, where, value, reported):
    episode = Episode(forum.world)
    episode.request("DELETE", "/api/topics/14")
    before = saved(episode)
    with pytest.raises(InvalidState) as refusal:
        episode.load_state(edited(document, (where, value)))
    assert refusal.value.path == f"/rea_state{reported}"
    assert refusal.value.path in refusal.value.message
    assert SECRET not in json.dumps(refusal.value.document())
    assert saved(episode) == before


@pytest.mark.parametrize(("member", "reported"), [("entities", "id"), ("documents", "tool")])
def test_a_repeat_is_refused(forum, document, member, reported):
    listed = document["rea_state"][member]
    with pytest.raises(InvalidState) as refusal:
        loaded(forum, edited(document, (f"/{member}", [listed[0], listed[0]])))
    assert refusal.value.path == f"/rea_state/{member}/1/{reported}"


@pytest.mark.parametrize("number", [2**53 - 1, 1e21, 10**21, 0.1])
def test_numbers_that_a_double_holds_are_loaded(forum, document, number):
    assert (
        read(loaded(forum, edited(document, ("/entities/0/fields/title", number))), "/api/topics/11")["title"]
        == number
    )


def test_large_numbers_load_when_the_capture_holds_some(load):
    environment = load(
        entry(f"GET /api/pets/{2**60 + 1}", {"id": 2**60 + 1}),
        entry(f"GET /api/pets/{2**60}", {"id": 2**60}),
    )
    episode = loaded(environment, environment.episode().state())
    assert episode.call("get_pets_by_id", {"id": 2**60 + 1})["body"] == f'{{"id":{2**60 + 1}}}'


def test_the_smallest_document_replaces_everything(forum):
    users = [
        {"type": "/api/users", "collection": "/api/users", "id": n, "fields": {"id": int(n), "name": "Zed"}}
        for n in "97"
    ]
    episode = loaded(forum, {"rea_state": {"version": 1, "entities": users, "documents": []}})
    assert [user["id"] for user in read(episode, "/api/users")] == [9, 7]
    assert read(episode, "/api/topics") == []
    with pytest.raises(rea_env.ReaError):
        episode.call("get_settings", {})


def test_only_values_as_recorded_cite_records(forum, document):
    changed = edited(
        document,
        ("/entities/0/fields/title", "Edited"),
        ("/entities/1/record_ordinals", ABSENT),
        ("/documents/0/value/theme", "Edited"),
    )
    state = loads(saved(loaded(forum, changed)))["rea_state"]
    assert state["entities"][0]["record_ordinals"] == []
    assert state["entities"][1] == document["rea_state"]["entities"][1]
    assert "record_ordinal" not in state["documents"][0]


def test_an_entitys_own_row_is_the_truth_for_its_copies(forum, document):
    bruno = position(document, "/api/users", "2")
    renamed = loaded(forum, edited(document, (f"{bruno}/fields/name", "Bo")))
    assert read(renamed, "/api/topics/11")["author"]["name"] == "Bo"
    absent = loaded(forum, edited(document, (bruno, ABSENT)))
    assert read(absent, "/api/topics/11")["author"]["name"] == "Bruno"


def test_an_edited_counter_goes_on_counting(forum, document):
    episode = loaded(forum, edited(document, ("/entities/0/fields/comment_count", 40)))
    episode.call("post_topics_comments_by_id", {"id": 11, "body": {"text": "More"}})
    assert read(episode, "/api/topics/11")["comment_count"] == 41


def test_an_entity_whose_owner_is_absent_keeps_its_collection(forum, document):
    state = loads(saved(loaded(forum, edited(document, ("/entities/0", ABSENT)))))
    assert position(state, "/api/topics/11/comments", "101")


def test_a_document_of_an_earlier_learner_is_matched_by_collection_and_id(forum, document):
    earlier = edited(
        document,
        ("/origin/learner", LEARNER - 1),
        ("/state_evidence_id", "ev_0"),
        ("/types", []),
        ("/entities/4/type", "/api/topics/{topic}/comments"),
        ("/entities/4/record_ordinals", [0]),
        ("/entities/4/view_fields", [{"tool": "gone", "fields": {}}]),
        ("/documents/0/tool", "renamed"),
        ("/documents/0/record_ordinal", 99),
    )
    assert loads(saved(loaded(forum, earlier))) == document
    with pytest.raises(InvalidState, match="state_evidence_id"):
        loaded(forum, edited(earlier, ("/origin/capture_sha256", "0" * 64)))


def test_only_an_earlier_learners_document_may_have_no_view_now(forum, document):
    gone = edited(document, ("/documents/0/tool", "gone"), ("/documents/0/path", "/api/gone"))
    assert loaded(forum, edited(gone, ("/origin/learner", LEARNER - 1)))
    with pytest.raises(InvalidState, match="not a document view"):
        loaded(forum, gone)


def test_a_state_saved_before_scrubbing_loads_after_it(forum_file, document, tmp_path):
    from rea_env.scrub.capture import scrub_file

    scrubbed = tmp_path / "scrubbed.har"
    scrubbed.write_bytes(scrub_file(forum_file, secrets=("Be kind",)).data)
    state = rea_env.load(scrubbed, state=document).episode().state()["rea_state"]
    assert state["state_evidence_id"] != document["rea_state"]["state_evidence_id"]
    assert state["entities"] == document["rea_state"]["entities"]


def test_a_document_is_bounded_as_it_would_be_reported(forum, document):
    # Ada wrote two topics, so her name is reported three times.
    name = f"{position(document, '/api/users', '1')}/fields/name"
    with pytest.raises(InvalidState, match="as data/get would report it"):
        loaded(forum, edited(document, (name, "x" * (LIMITS.state_bytes // 3))))


def test_a_load_needs_room(forum, document):
    episode = Episode(forum.world)
    with pytest.raises(ResourceConstraint):
        episode.load_state(document, room=episode.state_bytes() - 1)
    assert (episode.size, episode.loaded) == (0, None)
    episode.load_state(document, room=episode.state_bytes())
    assert episode.size == episode.state_bytes() == episode.loaded.document_bytes
    assert episode.fork().loaded is episode.loaded


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "ends early"),
        (b"\xff", "not UTF-8"),
        (b"[" * 129, "nested"),
        (b" " * (LIMITS.state_bytes + 1), "larger"),
    ],
    ids=["empty", "binary", "deep", "large"],
)
def test_bytes_that_are_no_document_name_the_cause(data, cause):
    with pytest.raises(InvalidState, match=cause):
        parse_state(data)


def test_parts_are_of_the_state_at_the_time_of_asking(forum):
    episode = Episode(forum.world)
    before, parts = saved(episode), episode.state_parts()
    episode.request("DELETE", "/api/topics/11")
    assert b"".join(parts) == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("as_reply", [False, True])
def test_a_state_file_replaces_the_base(forum, forum_file, document, tmp_path, encoding, as_reply):
    document = edited(document, ("/entities/0/fields/title", "Café"))
    content = {"id": 1, "result": {"parts": [{"kind": "data", "data": document}]}} if as_reply else document
    path = tmp_path / "state.json"
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False), encoding, newline="\r\n")
    environment = rea_env.load(forum_file, state=path)
    episode = environment.episode()
    episode.request("DELETE", "/api/topics/11")
    episode.reset()
    assert read(episode, "/api/topics/11")["title"] == "Café"
    assert environment.fingerprint != forum.fingerprint


def test_the_frozen_sample_loads_whole():
    """Learner 0 wrote it, before the first release."""
    sample = json.loads(SAMPLE.read_text("utf-8"))["rea_state"]
    state = rea_env.load(rea_env.EXAMPLE, state=SAMPLE).episode().state()["rea_state"]
    for member, kept in (("entities", ("collection", "id", "fields")), ("documents", ("path", "value"))):
        assert sample[member]
        assert [[one[k] for k in kept] for one in state[member]] == [
            [one[k] for k in kept] for one in sample[member]
        ]


def test_a_document_that_went_through_doubles_loads(forum, document):
    doubles = json.loads(json.dumps(document), parse_int=float)
    assert json.loads(saved(loaded(forum, doubles))) == document
