"""HARs that are each odd in one way that users have reported, from the file to the answer."""

import json
import re
from pathlib import Path

import pytest

import rea_env
from rea_env.errors import ReaError

QUIRKS = Path(__file__).parent / "quirks"
CASES = {case["file"]: case for case in json.loads((QUIRKS / "index.json").read_text("utf-8"))}
REFUSED = {
    "no-response-bodies.har": "No response bodies were saved",
    "not-a-har.har": "not a HAR: it is not JSON",
}
SERVED = [name for name in CASES if name not in REFUSED]


def calls(name):
    return (CASES[name]["expect"], *CASES[name].get("also", ()))


def send(environment, call):
    body = {key: call[key] for key in ("json", "form") if key in call}
    return environment.episode().request(*call["call"].split(), **body)


# Replay has no timeline, so it cannot put entries in order.
@pytest.mark.parametrize("name", [name for name in SERVED if name != "out-of-order.har"])
def test_replay_gives_each_call_its_right_answer(name):
    environment = rea_env.load(QUIRKS / name, replay_only=True)
    for call in calls(name):
        answer = send(environment, call)
        if "body" in call:
            assert (answer.status, answer.body) == (call["status"], call["body"]), call
        else:
            assert answer["replay"]["body_recorded"] is False, call


@pytest.mark.parametrize("name", SERVED)
def test_the_state_gives_each_recorded_call_its_right_answer(name):
    environment = rea_env.load(QUIRKS / name)
    for call in calls(name):
        if "body" in call:
            answer = send(environment, call)
            assert (answer.status, answer.body) == (call["status"], call["body"]), call


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(name):
    with pytest.raises(ReaError, match=REFUSED[name]):
        rea_env.load(QUIRKS / name, require_state=False)


@pytest.mark.parametrize("item", ["9", "10"])
def test_a_lone_surrogate_is_answered_in_utf8(item):
    answer = rea_env.load(QUIRKS / "lone-surrogates.har").episode().call("get_items_by_id", {"id": item})
    assert answer.status == 200
    assert json.loads(answer.encode(True).decode())["body"]["name"].startswith("cut ")


@pytest.mark.parametrize("name", ["non-http-urls.har", "cors-preflight.har"])
def test_only_the_api_route_becomes_a_tool(name):
    environment = rea_env.load(QUIRKS / name)
    assert (environment.name, [tool["name"] for tool in environment.tools]) == (
        "app-example-com",
        ["get_items_by_id"],
    )


def test_odd_query_keys_give_portable_argument_names():
    names = [
        name
        for tool in rea_env.load(QUIRKS / "query-keys.har").tools
        for name in tool["inputSchema"]["properties"]
    ]
    assert len(names) > 3
    assert all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name) for name in names)
