import json

import pytest

from rea_env.runtime.episode import Episode
from tests.protocol.wire import BOOK, Client, Player, library, notification, rpc, serve, tool


def test_each_connection_has_its_own_episode_until_it_resets():
    service = serve()
    first, second = Player(service), Player(service)
    assert first.say("reset") == {"observation": {"metadata": {}}, "reward": None, "done": False}
    step = first.call("post_books", body=BOOK)
    result = step["observation"]["result"]
    assert json.loads(result["content"][0]["text"]) == result["structured_content"] == result["data"]
    assert (step["observation"]["error"], result["is_error"], step["done"]) == (None, False, False)
    assert first.books()[:-1] == second.books() == Client(service).get("/app/books").json
    state = first.say("state")
    assert state["step_count"] == 2
    assert Client(service).get(f"/episodes/{state['episode_id']}/diff").json["created"]
    first.say("reset", episode_id="mine")
    assert first.say("state") == {"episode_id": "mine", "step_count": 0}
    assert first.books() == second.books() and len(service.episodes) == 2


def test_the_episode_ends_with_the_connection():
    service = serve(episodes=1)
    first, second, third = (Player(service) for _ in range(3))
    first.say("reset")
    assert second.say("reset")["code"] == "CAPACITY_REACHED"
    assert first.ask({"type": "close"}) is None and first.connection.closing
    assert second.books()
    second.connection.receive_eof()
    second.drain()
    assert third.books()


def test_tools_are_listed_in_openenvs_spelling():
    listed = Player(serve()).say("step", type="list_tools")["observation"]["tools"]
    assert [(each["name"], each["input_schema"]) for each in listed] == [
        (each["name"], each["inputSchema"]) for each in library().tools
    ]


@pytest.mark.parametrize(
    ("name", "error_type"),
    [("no_such_tool", "tool_not_found"), ("end_turn", "tool_not_found"), ("get_books_by_id", "invalid_args")],
)
def test_tool_errors(name, error_type):
    observation = Player(serve()).call(name)["observation"]
    assert set(observation["error"]) == {"error_type", "message"}
    assert (observation["error"]["error_type"], observation["result"]["is_error"]) == (error_type, True)


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ("{", "INVALID_JSON"),
        ([], "VALIDATION_ERROR"),
        ({"type": "dance"}, "UNKNOWN_TYPE"),
        ({"type": "reset", "data": []}, "VALIDATION_ERROR"),
        ({"type": "step", "data": {"type": "call_tool"}}, "VALIDATION_ERROR"),
        ({"type": "step", "data": {"tool_name": "get_books", "arguments": 1}}, "VALIDATION_ERROR"),
    ],
)
def test_a_bad_message_costs_only_itself(message, code):
    player = Player(serve())
    reply = player.ask(message)
    assert (reply["type"], reply["data"]["code"]) == ("error", code)
    assert player.books()


def test_mcp_reaches_the_same_episode():
    player = Player(serve())
    player.say("mcp", **tool("post_books", body=BOOK))
    assert player.books()[-1]["title"] == BOOK["title"]
    assert player.say("mcp", **rpc("ping"))["result"] == {}
    assert player.say("mcp", **notification("x")) is None
    assert player.ask({"type": "mcp", "data": []})["data"]["error"]["code"] == -32600


def test_an_episode_that_the_controller_closed_is_never_a_fresh_state():
    player = Player(serve())
    player.say("reset")
    Client(player.service).request("DELETE", "/episodes/" + player.say("state")["episode_id"])
    assert player.call("get_books")["code"] == "SESSION_ERROR"
    player.say("reset")
    assert player.books()


def test_our_own_fault_is_reported(monkeypatch):
    monkeypatch.setattr(Episode, "call", lambda *_: 1 / 0)
    faults = []
    assert Player(serve(on_fault=faults.append)).call("get_books")["code"] == "EXECUTION_ERROR"
    assert faults
