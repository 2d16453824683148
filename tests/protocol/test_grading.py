import json

import pytest

from rea_env.errors import ConfigurationInvalid, InvalidRequest, UnsupportedTarget
from rea_env.protocol.access import Access
from rea_env.tasks.reading import read_tasks
from tests.protocol.wire import TASK_FILE, YEAR_SET, Client, Player, add_data, library, rpc, serve, tool

TASKS = read_tasks(TASK_FILE.encode(), "tasks.jsonl")
REDATE = tool("patch_books_by_id", id="1", body={"year": 2000})


@pytest.fixture
def client():
    return Client(serve(tasks=TASKS))


def reward(client, scope, **body):
    return client.post(f"{scope}/grade", body).json["reward"]


def test_a_fork_has_its_parents_task_and_its_own_grade(client):
    idle = client.open(task="redate")
    assert reward(client, idle) == 0
    solver = client.open(**{"from": idle.rpartition("/")[2]})
    client.post(f"{solver}/mcp", REDATE)
    assert reward(client, solver) == 1


@pytest.mark.parametrize(("answer", "expected"), [("It has 312.", 1), (312, 1), ("313", 0), (None, 0)])
def test_answers(client, answer, expected):
    assert reward(client, client.open(task="pages"), answer=answer) == expected


def test_a_grade_ends_the_calls_and_is_repeated(client):
    scope = client.open(task="pages")
    first = client.post(f"{scope}/grade", {"answer": "313"}).json
    assert client.post(f"{scope}/grade", {"answer": "312"}).json == first
    assert client.post(f"{scope}/mcp", REDATE).result["isError"]
    assert client.get(f"{scope}/app/books").status == 409
    for message in (rpc("data/reset"), add_data(client.state(scope))):
        assert client.post(f"{scope}/agentenv", message).fault == (409, -32000)
    assert client.get(f"{scope}/diff").json["updated"] == []


def test_the_setup_comes_before_the_baseline_and_again_after_a_reset(client):
    opened = client.post("/episodes", {"task": "discard"}).json
    scope, book = f"/episodes/{opened['id']}", opened["prompt"].split()[-1].rstrip(".")
    for _ in range(2):
        assert client.post(f"{scope}/agentenv", rpc("data/reset")).result == {}
        assert client.get(f"{scope}/diff").json["created"] == client.get(f"{scope}/trace").json == []
        assert client.request("DELETE", f"{opened['app_url']}/books/{book}").status == 200
    assert reward(client, scope) == 1


def test_refusals(client):
    assert "redate" in client.post("/episodes", {"task": "redat"}).json["remediation"]["action"]
    assert client.post("/episodes", {"task": "redate", "from": "default"}).status == 400
    scope = client.open()
    assert client.post(f"{scope}/grade").status == client.post("/grade", {"checks": []}).status == 400
    assert client.get(f"{scope}/app/books").status == 200
    assert Client(serve(library(replay_only=True).world)).post("/grade", {"checks": [YEAR_SET]}).status == 501


def test_the_shared_state_is_graded_without_a_task_file_unless_it_was_tampered_with():
    client = Client(serve())
    client.post("/agentenv", add_data(client.state()))
    assert reward(client, "", checks=[YEAR_SET]) == 0
    client.post("/mcp", REDATE)
    assert reward(client, "", checks=[YEAR_SET]) == 1
    client.post("/agentenv", add_data(Client(serve()).state()))
    client.post("/mcp", REDATE)
    assert reward(client, "", checks=[YEAR_SET]) == 0


def test_tasks_that_cannot_be_served_fail_at_once():
    with pytest.raises(ConfigurationInvalid):
        serve(tasks=TASKS, access=Access())
    with pytest.raises(UnsupportedTarget):
        serve(library(replay_only=True).world, tasks=TASKS)
    broken = TASK_FILE.replace('"POST", "target": "/books"', '"POST", "target": "/shelves"')
    with pytest.raises(InvalidRequest, match="setup"):
        serve(tasks=read_tasks(broken.encode(), "tasks.jsonl"))


def test_openenv_picks_by_id_then_seed_then_file_order(client):
    player = Player(client.service)

    def picked(**data):
        reset = player.say("reset", **data)
        assert reset["metadata"] == reset["observation"]["metadata"]
        return reset["metadata"]["task_id"]

    assert [picked(task_id="pages", seed=0), picked(seed=5)] == ["pages", "discard"]
    assert [picked() for _ in range(4)] == ["redate", "pages", "discard", "redate"]
    state = player.say("state")
    assert player.say("reset", task_id="absent")["code"] == "VALIDATION_ERROR"
    assert player.say("state") == state


def test_end_turn_exists_only_in_openenv_and_works_once(client):
    player = Player(client.service)
    assert player.say("step", type="list_tools")["observation"]["tools"][-1]["name"] == "end_turn"
    assert player.call("end_turn")["observation"]["error"]
    assert player.say("reset", task_id="pages")["metadata"]["prompt"] == TASKS["pages"].prompt
    assert player.call("end_turn", anwser="312")["done"] is False
    ended = player.call("end_turn", answer="312")
    assert (ended["reward"], ended["done"], ended["metadata"]["grade"]["reward"]) == (1, True, 1)
    assert "reward" not in json.dumps(ended["observation"]["result"])
    for late in (player.call("end_turn", answer="312"), player.call("get_books")):
        assert (late["reward"], late["done"]) == (None, True)
        assert late["observation"]["error"]["error_type"] == "execution_error"
    assert client.post(client.open(task="pages") + "/mcp", tool("end_turn")).fault == (200, -32602)
