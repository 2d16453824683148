"""The suite can fail: each kind of expectation catches a server that does otherwise."""

from dataclasses import replace

import pytest

from rea_env.jsonvalue import ABSENT
from rea_env.limits import LIMITS
from rea_env_conformance.case import all_cases, read_cases
from rea_env_conformance.client import Reply
from rea_env_conformance.drivers.core import CoreDriver
from rea_env_conformance.patterns import matches
from rea_env_conformance.runner import Runner
from rea_env_conformance.templates import fill

RUNNER = Runner(CoreDriver())
HEAD = '[[case]]\nid = "wrong"\nrule = ""\nlevel = "must"\nsource = "rea-env"\n'
# For each limit that a service takes, the cases that lie at its default and one past it.
BOUNDARIES = {
    "request_body_bytes": "jsonrpc/body/",
    "batch_messages": "jsonrpc/batch/",
    "state_bytes": "loads/size/at-limit",
    "head_bytes": "http/head/",
    "message_bytes": "websocket/size/",
    "head_seconds": "http/deadline/head",
    "body_seconds": "http/deadline/body",
    "write_seconds": "http/deadline/reader",
    "keep_alive_seconds": "http/deadline/idle",
    "websocket_idle_seconds": "websocket/deadline/idle",
    "episode_idle_seconds": "episodes/expiry/an-hour",
    "longest_episode_idle_seconds": ("episodes/expiry/a-week", "episodes/bad-request/over-a-week"),
}


@pytest.mark.parametrize(
    ("steps", "detail"),
    [
        ('{ http = "GET /absent", status = 200 }', "expected status 200, got 404"),
        ('{ rpc = "absent" }', '/error: expected "$absent"'),
        ('{ call = "get_tags_by_id" }', "/result/isError"),
        ('{ call = "get_tags", refusal = \'"$string"\' }', "/result/isError: expected true"),
        ('{ call = "get_tags", answer = \'{"body": [{}, {"id": 9}]}\' }', "/body/1/id: expected 9, got 8"),
        ('{ call = "get_tags", hides = "green" }', 'shows "green"'),
        ('{ call = "get_tags", max_bytes = 10 }', "at most 10 bytes"),
        ('{ call = "get_tags", save = { a = "/absent" } }', "/absent: expected a value"),
        ('{ call = "get_tags", then = "quiet", on = "a", later = true }', "expected nothing yet"),
        ('{ http = "GET /health", reply_headers = \'{"a": "b"}\' }', "headers/a"),
        ('{ http = "GET /health", text = \'""\' }', 'expected ""'),
        (
            '{ http = "GET /health", label = "a" }, { http = "GET /ready", label = "a" }',
            "step 2: expected the same",
        ),
        ('{ http = "GET /health", downloading = true }', "expected a download"),
        ('{ on = "a", upgrade = "/mcp" }, { on = "a", message = "1", close_code = 1009 }', "close code 1009"),
        ('{ on = "a", upgrade = "/mcp", then = "closed" }', "expected the connection to close"),
        ('{ on = "a", do = "read" }', "closed the connection without a response"),
        ('{ call = "delete_notes_by_id", arguments = \'{"id": "1"}\' }', "the state afterwards"),
    ],
)
def test_a_wrong_expectation_fails(steps, detail):
    [case] = read_cases("test", f"{HEAD}keeps_state = true\nsteps = [{steps}]")
    result = RUNNER.run(case)
    assert result.outcome == "failed"
    assert detail in result.detail


@pytest.mark.parametrize(
    ("limit", "shift"),
    # The runtime bounds a state too, so raising that limit on a service changes nothing.
    [(limit, shift) for limit in BOUNDARIES for shift in (-1, 1) if (limit, shift) != ("state_bytes", 1)],
)
def test_a_limit_that_is_off_by_one_is_noticed(limit, shift):
    shifted = {limit: getattr(LIMITS, limit) + shift}
    cases = [case for case in all_cases() if case.id.startswith(BOUNDARIES[limit])]
    moved = [
        replace(case, server=replace(case.server, limits=case.server.limits | shifted)) for case in cases
    ]
    assert any(RUNNER.run(case).outcome == "failed" for case in moved)


@pytest.mark.parametrize(
    ("pattern", "right", "wrong"),
    [
        (1, 1.0, True),
        (None, None, ABSENT),
        ({}, {"a": 1}, []),
        ([1], [1], [1, 1]),
        ("$absent", ABSENT, None),
        ("$any", None, ABSENT),
        ("$string", "", 1),
        ("$number", 0, False),
        ({"$exactly": {}}, {}, {"a": 1}),
        ({"$not": 1}, 2, 1),
        ({"$either": [1, 2]}, 2, 3),
        ({"$matches": "^a"}, "ab", "ba"),
        ({"$length": 1}, [0], []),
        ({"$some": 1}, [0, 1], [0]),
        ({"$each": 1}, [1, 1], [1, 0]),
        ({"$each": 1}, [], {}),
        ({"$distinct": "a"}, [{"a": 1}, {"a": 2}], [{"a": 1}, {"a": 1}]),
        ({"$json": [1]}, "[1]", "[1"),
    ],
)
def test_patterns(pattern, right, wrong):
    assert matches(pattern, right)
    assert not matches(pattern, wrong)


def test_templates():
    assert fill('"<<a>>" <<b>> <<2*ab>>', {"a": '"<<b>>', "b": [1]}) == '"\\"<<b>>" [1] abab'
    assert fill("é<<pad>>.", {}, 5) == "éxx."
    assert fill("é", {}, 3) == "é "


def test_the_message_of_an_event_stream_is_its_last_event():
    stream = b"data: 1\r\n\r\nevent: message\r\ndata: [1,\r\ndata: 2]\r\n\r\n"
    assert Reply(stream, 200, {"content-type": "text/event-stream"}).message == b" [1,\n 2]"
