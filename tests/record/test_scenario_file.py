"""What is decided before a browser starts."""

import json
import sys

import pytest

from rea_env.cli.main import run
from rea_env.errors import ConfigurationInvalid, InvalidRequest
from rea_env.jsonvalue import ABSENT, leaves, parse_pointer, put
from rea_env.record.capture import capture_scenario
from rea_env.record.scenario_file import parse_scenario, scenario_document
from tests.record.scenarios import memos, request, scenario

MEMOS = memos("http://127.0.0.1:5230")


def test_defaults_are_filled_and_the_filled_form_reads_back():
    parsed, warnings = parse_scenario(MEMOS)
    filled = scenario_document(parsed)
    assert warnings == []
    assert filled["environment"]["viewport"] == {"width": 1280, "height": 720, "device_scale_factor": 1}
    assert filled["capture"]["limits"]["max_network_body_bytes"] == 65536
    assert (filled["command_timeout_ms"], filled["capture"]["at_end"]) == (20000, ["url"])
    assert parse_scenario(filled)[0] == parsed


def test_a_null_body_differs_from_none():
    actions = request("null", "/x", "POST", json=None), request("none", "/x", "POST")
    parsed, _ = parse_scenario(scenario("http://127.0.0.1", *actions))
    assert [action.json for action in parsed.actions] == [None, ABSENT]


@pytest.mark.parametrize(
    ("where", "value", "message"),
    [
        ("/start_url", ABSENT, "/start_url is missing"),
        ("/start_url", "http://127.0.0.1", "/start_url must be of type object, not string"),
        ("/start_url/url", "http://me:pw@127.0.0.1/", "without a user or password"),
        ("/start_url/url", "file:///tmp", "must be an http or https URL"),
        ("/actions", [], "at least one action"),
        ("/actions", "click", "/actions must be of type array"),
        ("/actions/0/action", "type", "/actions/0/action must be one of: goto, click, fill"),
        ("/actions/0/locater", {}, "/actions/0/locater is not a known member (did you mean locator?)"),
        ("/actions/0/locator/selector", ABSENT, "/actions/0/locator/selector is missing"),
        ("/actions/0/timeout_ms", "5", "must be of type number"),
        ("/actions/0/timeout_ms", 0, "must be a whole number from 1"),
        ("/actions/1/step_id", "user", "/actions/1/step_id repeats /actions/0/step_id"),
        ("/actions/1/value/secret_id", "other", "names no secret"),
        ("/actions/4/path", "//elsewhere/x", "a path that starts with one '/'"),
        ("/actions/4/path", "/api/{saved:memo}", "uses memo, which no earlier step saves"),
        ("/actions/4/json", {}, "cannot be sent with GET"),
        ("/browser/headless", "false", "must be of type boolean"),
        (
            "/browser",
            {"mode": "connect", "cdp_endpoint": "http://a.invalid", "target_id": "1"},
            "this machine",
        ),
    ],
)
def test_a_mistake_is_located(where, value, message):
    with pytest.raises(InvalidRequest) as refusal:
        parse_scenario(put(MEMOS, parse_pointer(where, MEMOS), value))
    assert message in refusal.value.message
    assert refusal.value.details["issues"][0]["path"][0] == where.split("/")[1]


def test_a_value_of_the_wrong_type_is_refused_wherever_it_stands():
    paths = {path[:length] for path, _ in leaves(MEMOS) for length in range(len(path) + 1)}
    for path in sorted((path for path in paths if "json" not in path), key=str):
        for wrong in (-1.5, [[]], {"?": 1}):
            with pytest.raises(InvalidRequest):
                parse_scenario(put(MEMOS, path, wrong))


def test_what_has_no_effect_is_named():
    selection = {"at_end": ["screenshot", "url"], "after_each_step": ["dom"], "events": ["console"]}
    _, warnings = parse_scenario({**MEMOS, "capture": selection, "allowed_origins": []})
    for named in ("allowed_origins", "screenshot", "dom", "console", "response_body"):
        assert named in " ".join(warnings)


def test_an_unset_secret_fails_before_launch(monkeypatch, capsys):
    monkeypatch.delenv("APP_PASSWORD", raising=False)
    assert run(["capture", json.dumps(MEMOS)]) == 1
    printed = capsys.readouterr()
    assert json.loads(printed.out)["details"]["settings"] == [{"setting": "APP_PASSWORD"}]
    assert "APP_PASSWORD is not set" in printed.err


def test_without_playwright_the_error_names_the_extra(monkeypatch):
    monkeypatch.setenv("APP_PASSWORD", "")
    monkeypatch.setitem(sys.modules, "playwright", None)
    with pytest.raises(ConfigurationInvalid, match=r"rea-env\[browser\]"):
        capture_scenario(MEMOS, print)
