import contextlib
import gc
import json
import tracemalloc
from dataclasses import replace

import pytest

import rea_env
from rea_env.errors import InvalidRequest, NotLearned, ResourceConstraint
from rea_env.jsonvalue import loads
from rea_env.limits import LIMITS
from rea_env.runtime.episode import Episode
from rea_env.runtime.state import live, snapshot
from tests.runtime.entries import entry

NEW_TOPIC = {"body": {"title": "Music", "author_id": 1}}
NO_CHANGES = {"created": [], "updated": [], "deleted": [], "documents": []}


@pytest.fixture
def episode(forum):
    return Episode(forum.world)


def saved(episode):
    return b"".join(episode.state_parts())


def limit(monkeypatch, **limits):
    for module in (live, snapshot):
        monkeypatch.setattr(module, "LIMITS", replace(LIMITS, **limits))


TOPICS = {"type": "/api/topics", "collection": "/api/topics"}
COMMENTS = {"type": "/api/topics/{numeric}/comments", "collection": "/api/topics/13/comments"}


@pytest.mark.parametrize(
    ("tool", "arguments", "status", "marks"),
    [
        ("get_topics_by_id", {"id": 13}, 200, {"view": "item", **TOPICS, "id": "13"}),
        ("get_topics_by_id", {"id": "%313"}, 200, {"view": "item", **TOPICS, "id": "13"}),
        ("get_topics_by_id", {"id": 77}, 404, {"view": "missing", **TOPICS, "id": "77"}),
        ("get_topics", {}, 200, {"view": "list", **TOPICS, "membership": "all", "listed": 4}),
        (
            "get_topics_comments_by_id",
            {"id": 13},
            200,
            {"view": "list", **COMMENTS, "membership": "all", "listed": 2},
        ),
        ("get_settings", {}, 200, {"view": "document", "path": "/api/settings"}),
        (
            "patch_settings",
            {"body": {"theme": "a"}},
            200,
            {"view": "document-write", "path": "/api/settings"},
        ),
        ("post_topics", NEW_TOPIC, 201, {"view": "create", **TOPICS, "id": "15"}),
        (
            "patch_topics_by_id",
            {"id": 13, "body": {"title": "a"}},
            200,
            {"view": "update", **TOPICS, "id": "13"},
        ),
        (
            "delete_topics_comments_by_id_id_2",
            {"id": 13, "id_2": 105},
            200,
            {"view": "delete", **COMMENTS, "id": "105"},
        ),
    ],
)
def test_an_answer_from_the_state_names_its_subject(episode, tool, arguments, status, marks):
    answer = episode.call(tool, arguments)
    assert (answer.status, answer.source, answer["state"]) == (status, "state", {"source": "state", **marks})
    assert json.loads(answer.content) == answer["body"]


def test_a_checked_line_cites_its_own_record(episode):
    marks = episode.call("get_topics_comments_by_id", {"id": 13})["replay"]
    assert (marks["recorded_path"], marks["exact_match"]) == ("/api/topics/13/comments", True)
    assert episode.call("get_topics_by_id", {"id": 14})["replay"]["exact_match"] is False


def test_a_read_that_the_state_does_not_back_replays_and_goes_stale(episode):
    arguments = {"by": "size"}
    fresh = episode.call("get_ranking", arguments)
    assert (fresh.source, fresh.content, fresh.stale, list(fresh["state"])) == (
        "recording",
        b"\xf5\xf5",
        False,
        ["source", "reason"],
    )
    assert episode.unsupported_calls == 0
    episode.call("delete_topics_by_id", {"id": 11})
    stale = episode.call("get_ranking", arguments)
    assert stale.stale is stale["state"]["stale"] is True
    assert json.loads(stale.encode(plain=True)) == {"status": 200, "body": "9fU=", "stale": True}
    assert episode.unsupported_calls == 1


def test_an_unconfirmed_write_is_not_served(forum, episode):
    assert "post_reindex" not in forum.world.catalog
    with pytest.raises(NotLearned) as refusal:
        episode.request("POST", "/api/reindex")
    assert refusal.value.http_status == 501


@pytest.mark.parametrize(
    ("tool", "arguments", "counted"),
    [
        ("get_topics_by_id", {"id": 77}, 0),
        ("get_topics_by_id", {"number": 1}, 0),
        ("get_nothing", {}, 0),
        ("get_ranking", {"by": "date"}, 1),
        ("get_ranking", {}, 1),
        ("patch_topics_by_id", {"id": 11, "body": {"pinned": True}}, 1),
    ],
)
def test_only_our_own_gaps_count_as_unsupported(episode, tool, arguments, counted):
    with contextlib.suppress(rea_env.ReaError):
        episode.call(tool, arguments)
    assert episode.unsupported_calls == episode.fork().unsupported_calls == counted


def test_a_diff_holds_stored_changes_only(episode):
    created = episode.call("post_topics_comments_by_id", {"id": 12, "body": {"text": "New"}}).body
    episode.call("patch_users_by_id", {"id": 1, "body": {"name": "Ida"}})
    episode.call("delete_topics_by_id", {"id": 14})
    episode.call("patch_settings", {"body": {"theme": "blue"}})
    before = {"theme": "light", "motto": "Be kind"}
    assert episode.diff() == {
        "created": [{"collection": "/api/topics/12/comments", "id": "107", "fields": created}],
        "updated": [
            {"collection": "/api/users", "id": "1", "changes": {"name": {"before": "Ada", "after": "Ida"}}}
        ],
        "deleted": [{"collection": "/api/topics", "id": "14"}],
        "documents": [
            {
                "tool": "get_settings",
                "path": "/api/settings",
                "before": before,
                "after": before | {"theme": "blue"},
            }
        ],
    }


def test_changes_that_were_undone_are_no_changes(episode):
    episode.call("post_topics", NEW_TOPIC)
    episode.call("delete_topics_by_id", {"id": 15})
    for name in ("Ida", "Ada"):
        episode.call("patch_users_by_id", {"id": 1, "body": {"name": name}})
    assert episode.diff() == NO_CHANGES


def test_a_fork_keeps_the_baseline(episode):
    episode.call("post_topics", NEW_TOPIC)
    episode.take_baseline()
    assert (episode.diff(), episode.trace()) == (NO_CHANGES, [])
    fork = episode.fork()
    fork.call("delete_topics_by_id", {"id": 15})
    assert fork.diff() == NO_CHANGES | {"deleted": [{"collection": "/api/topics", "id": "15"}]}
    assert episode.diff() == NO_CHANGES


def test_a_trace_holds_every_call_with_its_outcome(episode):
    episode.call("get_topics_by_id", {"id": 77})
    with pytest.raises(NotLearned):
        episode.request("POST", "/api/reindex", "application/json", b"[1]")
    assert episode.trace() == [
        {
            "index": 0,
            "tool": "get_topics_by_id",
            "arguments": {"id": 77},
            "status": 404,
            "source": "state",
            "unsupported": False,
        },
        {
            "index": 1,
            "tool": "post_reindex",
            "request": {"method": "POST", "target": "/api/reindex", "body": [1]},
            "status": 501,
            "source": "refused",
            "unsupported": True,
        },
    ]


def test_a_trace_is_bounded(episode):
    for size in [LIMITS.traced_call_bytes // 2] * 40 + [LIMITS.traced_call_bytes]:
        episode.call("get_topics_by_id", {"id": "9" * size})
    trace = episode.trace()
    assert 0 < episode.size <= LIMITS.trace_bytes
    assert trace[0]["index"] > 0
    assert (trace[-1]["index"], trace[-1]["arguments"]) == (40, None)


def test_size_follows_the_overlay(episode):
    assert episode.size == 0
    sizes = []
    for length in (100_000, 100_000, 1):
        episode.call("patch_topics_by_id", {"id": 11, "body": {"title": "x" * length}})
        sizes.append((episode.size - episode.state.ledger.size) // 100_000)
    episode.reset()
    assert (sizes, episode.size) == ([1, 1, 0], 0)


def test_a_reset_or_load_after_a_call_is_remembered(episode):
    episode.load_state(loads(saved(episode)))
    episode.call("get_topics", {})
    assert not episode.tampered
    episode.reset()
    episode.reset()
    assert episode.tampered


def test_an_answer_past_the_limit_is_refused_and_its_write_undone(episode):
    def rename(length):
        return episode.call("patch_users_by_id", {"id": 3, "body": {"name": "x" * length}})

    room = LIMITS.answer_body_bytes - len(rename(1).content) + 1
    assert len(rename(room).content) == LIMITS.answer_body_bytes
    before = saved(episode)
    with pytest.raises(ResourceConstraint):
        rename(room + 1)
    with pytest.raises(ResourceConstraint):
        episode.call("get_users", {})
    assert saved(episode) == before


@pytest.mark.parametrize(
    ("tool", "identity", "member", "copies"),
    [("patch_topics_by_id", 14, "title", 1), ("patch_users_by_id", 1, "name", 3)],
)
def test_growth_stops_exactly_where_the_state_would_not_load_again(
    episode, monkeypatch, tool, identity, member, copies
):
    def write(length):
        episode.call(tool, {"id": identity, "body": {member: "x" * length}})

    # Already longer than any that was recorded, so that the mark of that is part of the document.
    write(1001)
    most = episode.state_bytes() + 4000 * copies
    limit(monkeypatch, state_bytes=most)
    before = saved(episode)
    with pytest.raises(ResourceConstraint):
        write(5002)
    assert saved(episode) == before
    write(5001)
    assert len(saved(episode)) == most
    episode.load_state(loads(saved(episode)))


def test_creates_add_a_bounded_history_of_collections(episode, monkeypatch):
    def comment_on_a_new_topic():
        topic = episode.call("post_topics", NEW_TOPIC).body["id"]
        episode.call("post_topics_comments_by_id", {"id": topic, "body": {"text": "a"}})
        episode.call("delete_topics_by_id", {"id": topic})

    spelling = "/api/topics/15/comments"
    limit(monkeypatch, collection_history_bytes=2 * (len(spelling) + 64 + len(spelling + "id") + 64))
    for _ in range(2):
        comment_on_a_new_topic()
    with pytest.raises(ResourceConstraint, match="history"):
        comment_on_a_new_topic()
    assert episode.call("get_topics_comments_by_id", {"id": 17}).body == []
    assert episode.call("post_topics_comments_by_id", {"id": 11, "body": {"text": "a"}}).body["id"] == 109
    episode.reset()
    comment_on_a_new_topic()


@pytest.mark.parametrize(
    "tags",
    [[2**53], [{"__proto__": 1}], json.loads("[" * 120 + "]" * 120)],
    ids=["number", "member", "depth"],
)
def test_a_write_that_would_not_load_again_is_refused(library, tags):
    episode = library.episode()
    with pytest.raises(InvalidRequest, match="would not load again"):
        episode.call("patch_books_by_id", {"id": 1, "body": {"tags": tags}})
    assert episode.diff() == NO_CHANGES


def test_an_unconfirmed_write_repeats_its_recording_for_the_same_request_only(load):
    reads = [entry(f"GET /api/pets/{n}", {"id": n, "name": name}) for n, name in enumerate(["Rex", "Tom"], 7)]
    create = entry("POST /api/pets", {"id": 9, "name": "Ivy"}, sent={"name": "Ivy"}, status=201)
    environment = load(*reads, create)
    episode = environment.episode()
    answer = episode.request("POST", "/api/pets", json={"name": "Ivy"})
    assert (answer.status, answer["state"]) == (201, {"source": "recording", "reason": "unconfirmed"})
    assert (episode.diff(), episode.trace()[0]["unsupported"]) == (NO_CHANGES, True)
    assert "post_pets" not in environment.world.catalog
    with pytest.raises(NotLearned):
        episode.request("POST", "/api/pets", json={"name": "Oak"})


def test_a_query_post_that_falls_back_says_so(load):
    pets = [{"id": 1, "kind": "cat"}, {"id": 2, "kind": "dog"}, {"id": 3, "kind": "cat"}]
    searches = [
        entry("POST /api/pets/search", pets, sent={}),
        entry("POST /api/pets/search", pets[1:2], sent={"kind": "dog"}),
    ]
    answer = load(*searches).episode().call("post_pets_search", {"body": {"near": {"km": 3}}})
    assert answer["state"] == {"source": "recording", "reason": "query-body"}


@pytest.mark.parametrize("element", [{}, [], {"a": 1}, 1000.5, "ab"])
def test_size_covers_the_memory_of_many_small_values(element):
    episode = Episode(rea_env.load(rea_env.EXAMPLE).world)
    body = json.dumps({"id": 1, "body": {"notes": [element] * 1000}})
    episode.call("patch_books_by_id", {"id": 1, "body": {"price": 1}})
    tracemalloc.start()
    try:
        for _ in range(5):
            episode.call("patch_books_by_id", loads(body))
        gc.collect()
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held / 2 < episode.size < 5 * held


def test_the_ledger_drops_only_repeats(episode):
    episode.call("patch_topics_by_id", {"id": 12, "body": {"title": "once"}})
    for number in range(100):
        episode.call("patch_topics_by_id", {"id": 11, "body": {"title": str(number) * 20_000}})
    ledger = episode.state.ledger
    assert 0 < ledger.size <= LIMITS.trace_bytes
    titles = [write.call[0]["body"]["title"][:4] for write in ledger.writes]
    assert (titles[:2], titles[-1]) == (["once", "0000"], "9999")


def test_a_list_too_long_for_a_tool_is_served_on_app(load):
    pets = [{"id": n, "kind": ("cat", "dog")[n % 2], "story": f"{n} " + "x" * 9000} for n in range(1, 41)]
    lists = [
        entry(f"GET /api/pets?kind={kind}", [p for p in pets if p["kind"] == kind]) for kind in ("cat", "dog")
    ]
    environment = load(entry("GET /api/pets", pets), *lists)
    episode = environment.episode()
    assert episode.request("GET", "/api/pets").body == pets
    with pytest.raises(ResourceConstraint, match='Narrow the call with "kind"'):
        episode.call("get_pets")
    assert [call["unsupported"] for call in episode.trace()] == [False, True]
    assert "/app serves it" in environment.warnings[-1]
