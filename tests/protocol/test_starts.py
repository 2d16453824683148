"""How an episode starts: as whom, with which faults, and at which task."""

import json
from copy import copy

import pytest

from rea_env.tasks.reading import read_tasks
from tests.protocol.wire import BOOK, TASK_ROWS, Client, Player, library, rpc, serve, tool

MIXED = {"seed": 7, "rate_limit": 0.2, "unavailable": 0.2, "lost_reply": 0.3}


def tasks(**members):
    rows = (json.dumps({"version": 2, **row, **members}) for row in TASK_ROWS)
    return read_tasks("\n".join(rows).encode(), "tasks")


def staffed(**settings):
    world = copy(library().world)
    world.users = ("ann", "bob")
    return serve(world, **settings)


def name(scope):
    return scope.rpartition("/")[2]


def user_of(client, scope):
    return client.service.episodes.find(name(scope), 0).episode.user


def test_an_episode_acts_as_its_user_and_forks_keep_it():
    client = Client(staffed(user="bob"))
    bobs = client.open(user="bob")
    client.post(f"{bobs}/agentenv", rpc("data/reset"))
    scopes = ["default", client.open(), bobs, client.open(**{"from": name(bobs)})]
    assert [user_of(client, scope) for scope in scopes] == ["bob", "ann", "bob", "bob"]
    assert client.post("/episodes", {"from": name(bobs), "user": "ann"}).status == 400
    assert "ann" in client.post("/episodes", {"user": "eve"}).json["remediation"]["action"]


def test_openenv_resets_as_a_user():
    player = Player(staffed())
    player.say("reset", user="bob")
    assert user_of(player, player.say("state")["episode_id"]) == "bob"
    assert player.say("reset", user="eve")["code"] == "VALIDATION_ERROR"


def test_a_task_is_not_played_as_another_user():
    client = Client(staffed(tasks=tasks(user="bob")))
    assert user_of(client, client.open(task="pages")) == "bob"
    assert client.post("/episodes", {"task": "pages", "user": "ann"}).status == 400


def statuses(client, scope, count=40):
    return [client.post(f"{scope}/app/books", BOOK).status for _ in range(count)]


def test_faults_repeat_for_a_seed_after_a_reset_and_in_a_fork(client):
    scope = client.open(faults=MIXED)
    first = statuses(client, scope)
    assert set(first) == {201, 429, 503}
    client.post(f"{scope}/agentenv", rpc("data/reset"))
    assert statuses(client, scope, 10) + statuses(client, client.open(**{"from": name(scope)}), 30) == first
    assert statuses(client, client.open(faults=MIXED | {"seed": 8})) != first
    assert set(statuses(client, client.open())) == {201}


def test_the_trace_tells_which_writes_landed(client):
    scope = client.open(faults=MIXED)
    seen = statuses(client, scope)
    trace = client.get(f"{scope}/trace").json
    assert [entry["status"] for entry in trace] == seen
    assert {entry.get("fault") for entry in trace} == {None, *MIXED} - {"seed"}
    landed = [entry for entry in trace if entry.get("fault") in (None, "lost_reply")]
    assert len(client.get(f"{scope}/diff").json["created"]) == len(landed)


def test_a_rate_limit_says_when_to_retry_and_a_read_loses_no_reply(client):
    scope = client.open(faults={"rate_limit": 1})
    assert client.get(f"{scope}/app/books").headers["retry-after"] == "1"
    answer = client.post(f"{scope}/mcp", tool("get_books")).result["structuredContent"]
    assert answer["status"] == 429 and "1 second" in answer["body"]["message"]
    assert client.get(client.open(faults={"lost_reply": 1}) + "/app/books").status == 200


@pytest.mark.parametrize(
    "faults", [{"slow": 1}, {"seed": 0.5}, {"unavailable": 2}, {"unavailable": 0.6, "rate_limit": 0.6}, []]
)
def test_bad_faults_are_refused(client, faults):
    assert client.post("/episodes", {"faults": faults}).status == 400


def test_a_tasks_faults_spare_its_setup_and_its_grade():
    client = Client(serve(tasks=tasks(faults={"lost_reply": 1})))
    opened = client.post("/episodes", {"task": "discard"}).json
    scope = f"/episodes/{opened['id']}"
    assert client.request("DELETE", f"{scope}/app/books/{opened['prompt'].split()[-1][:-1]}").status == 503
    assert client.post(f"{scope}/grade").json["reward"] == 1
    assert statuses(client, client.open(task="discard", faults={}), 1) == [201]


def test_the_shared_state_begins_one_task_once():
    client = Client(staffed(starts=tasks(user="bob")))
    card = client.get("/.well-known/agent-env.json").json
    route = card["capabilities"]["extensions"][-1]["params"]["endpoint"]
    assert client.post(route, {"task": "absent"}).status == 404
    assert client.post(route, {"task": "discard"}).json == {"ok": True}
    client.request("DELETE", "/app/books/1")
    assert [client.post(route, {"task": task}).status for task in ("discard", "pages")] == [200, 409]
    assert (client.get("/app/books/1").status, user_of(client, "default")) == (404, "bob")


@pytest.mark.parametrize("offered", [{}, tasks()])
def test_open_episodes_keep_their_world_when_another_is_served(client, offered):
    earlier = client.open()
    client.request("DELETE", "/app/books/1")
    client.service.replace_world(library(include=("*books*",)).world, offered)
    counts = [
        len(client.post(f"{s}/mcp", rpc("tools/list")).result["tools"]) for s in (earlier, "", client.open())
    ]
    assert counts[0] > counts[1] == counts[2]
    assert client.get("/app/books/1").status == 200
