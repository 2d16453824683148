import json
import subprocess
import sys
from pathlib import Path

import pytest

import rea_env
from rea_env import api
from rea_env.errors import InvalidRequest, ResourceConstraint, UnsupportedTarget
from rea_env.limits import Limits
from rea_env.runtime import catalog

BOOK = {
    "title": "Emma",
    "authorId": 1,
    "genre": "novel",
    "year": 1815,
    "pages": 474,
    "price": 9,
    "available": True,
    "tags": ["classic"],
}


def life_of_a_book(episode):
    created = episode.call("post_books", {"body": BOOK})
    book = {"id": created.body["id"]}
    steps = [
        ("get_books", {}),
        ("patch_books_by_id", book | {"body": {"price": 12}}),
        ("delete_books_by_id", book),
        ("get_books_by_id", book),
    ]
    return [created, *(episode.call(*step) for step in steps)]


def test_the_life_of_a_book_repeats_after_a_reset(library):
    with library.episode() as episode:
        created, listed, updated, _, gone = first = life_of_a_book(episode)
        assert created.body in listed.body
        assert (updated.body, gone.status) == (created.body | {"price": 12}, 404)
        episode.reset()
        assert [answer.encode() for answer in life_of_a_book(episode)] == [
            answer.encode() for answer in first
        ]
    with pytest.raises(InvalidRequest, match="closed"):
        episode.diff()


def test_a_request_is_the_same_call(library):
    by_request = library.episode().request("post", "/books", json=BOOK)
    assert by_request.encode() == library.episode().call("post_books", {"body": BOOK}).encode()


def test_no_value_handed_in_or_out_is_part_of_the_state(library):
    episode = library.episode()
    body = BOOK | {"tags": ["classic"]}
    answer = episode.call("post_books", {"body": body})
    before = json.dumps([episode.state(), episode.diff(), episode.trace(), library.tools])
    for tags in (
        body["tags"],
        answer.body["tags"],
        episode.call("get_books_by_id", {"id": 1}).body["tags"],
        episode.diff()["created"][0]["fields"]["tags"],
        episode.trace()[0]["arguments"]["body"]["tags"],
        episode.state()["rea_state"]["entities"],
        library.tools,
    ):
        tags.append("changed")
    assert json.dumps([episode.state(), episode.diff(), episode.trace()[:1], library.tools]) == before
    assert "changed" not in episode.call("get_books_by_id", {"id": 1}).body["tags"]


@pytest.mark.parametrize("value", [{1}, float("nan"), object(), 10**300])
def test_a_value_that_is_not_json_is_refused(library, value):
    with pytest.raises(InvalidRequest, match="not JSON"):
        library.episode().call("patch_books_by_id", {"id": 1, "body": {"price": value}})


def test_one_step_and_three_give_the_same_environment(library, tmp_path):
    for name, evidence in zip(("capture", "manifest"), api.read_pair(rea_env.EXAMPLE), strict=True):
        (tmp_path / name).write_text(json.dumps(evidence))
    stepwise = rea_env.load(tmp_path / "manifest", evidence=tmp_path / "capture")
    assert (stepwise.fingerprint, stepwise.manifest_evidence_id) == (
        library.fingerprint,
        library.manifest_evidence_id,
    )
    assert life_of_a_book(stepwise.episode()) == life_of_a_book(library.episode())


def test_the_fingerprint_tells_environments_apart(forum, forum_file):
    variants = [{"answers": "plain"}, {"replay_only": True}, {"exclude": "get_users"}]
    prints = {forum.fingerprint, *(rea_env.load(forum_file, **variant).fingerprint for variant in variants)}
    assert len(prints) == 4
    assert rea_env.load(forum_file, name="other").fingerprint == forum.fingerprint


@pytest.mark.parametrize(
    "settings",
    [
        {"answers": "short"},
        {"name": " "},
        {"replay_only": True, "state": {}},
        {"evidence": "a", "include": ["b"]},
    ],
)
def test_settings_that_make_no_sense_are_refused(forum_file, settings):
    with pytest.raises(InvalidRequest):
        rea_env.load(forum_file, **settings)


def test_a_fault_in_learning_leaves_replay_unless_the_state_is_required(forum_file, monkeypatch):
    monkeypatch.setattr(api.loading, "derive_state", lambda capture, manifest: 1 / 0)
    with pytest.raises(UnsupportedTarget, match="--replay-only"):
        rea_env.load(forum_file)
    world = rea_env.load(forum_file, require_state=False).world
    assert world.state_status | {"message": ""} == {
        "served": False,
        "reason": "unavailable",
        "code": "unsupported_target",
        "message": "",
    }
    assert world.catalog.listing == rea_env.load(forum_file, replay_only=True).world.catalog.listing


def test_learned_detail_is_shed_before_the_state_is_given_up(library, monkeypatch):
    def within(budget, **settings):
        monkeypatch.setattr(catalog, "LIMITS", Limits(catalog_bytes=budget))
        return rea_env.load(rea_env.EXAMPLE, **settings)

    with pytest.raises(ResourceConstraint) as refusal:
        within(0)
    least = refusal.value.details["reserved_bytes"]
    lean = within(least)
    assert (lean.world.mode, len(lean.tools)) == ("state", len(library.tools))
    assert "schemas leave out" in lean.warnings[-1]
    assert len(lean.world.catalog.listing) < len(library.world.catalog.listing)
    cut = within(least * 3 // 4)
    assert 0 < len(cut.tools) < len(library.tools)
    assert "/app serves them all" in cut.warnings[-1]
    assert cut.episode().request("PUT", "/reviews/999", json={}).source == "state"


def test_schemas_tell_what_was_learned(library):
    tools = {tool["name"]: tool for tool in library.tools}
    members = tools["post_books"]["inputSchema"]["properties"]["body"]["properties"]
    assert "author" in members["authorId"]["description"]
    assert '"fantasy"' in members["genre"]["description"]
    assert members["tags"]["items"] == {"type": "string"}
    assert '"year"' in tools["get_books"]["inputSchema"]["properties"]["sort"]["description"]
    assert "creates a new book in the state" in tools["post_books"]["description"]


def test_the_package_and_the_command_line_start_light():
    code = "import sys, rea_env.cli.main; print(*sys.modules); rea_env.load; print(*sys.modules)"
    at_first, with_api = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert "rea_env.api" not in at_first.split()
    assert not {"mcp", "rich", "httpx", "anyio", "graphql"} & set(with_api.split())
    assert all(getattr(rea_env, name) for name in rea_env.__all__)


def test_the_documented_example_runs_as_written():
    page = (Path(__file__).parents[2] / "docs/reference/python.md").read_text("utf-8")
    example = page.partition("```python\n")[2].partition("```")[0]
    assert "assert" in example
    exec(example, {})


def test_the_errors_are_reached_through_the_package_alone():
    code = "import rea_env; assert issubclass(rea_env.errors.NotFound, rea_env.ReaError)"
    subprocess.run([sys.executable, "-c", code], check=True)
