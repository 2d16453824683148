"""Scenarios, played in a real Chromium."""

import base64
import json
import subprocess
from pathlib import Path

import pytest

from rea_env.cli.main import run
from rea_env.errors import ConfigurationInvalid, InvalidRequest
from rea_env.record.capture import capture_scenario
from tests.record.application import PASSWORD, TOKEN, spellings
from tests.record.scenarios import (
    SECRET,
    exchanges,
    literal,
    memos,
    request,
    scenario,
    statuses,
    whole_text,
)

pytestmark = pytest.mark.usefixtures("chromium")


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("APP_PASSWORD", PASSWORD)


def capture(document):
    warnings = []
    return capture_scenario(document, warnings.append), warnings


def test_every_action_is_played_and_every_answer_kept(app, tmp_path, capsys):
    (tmp_path / "scenario.json").write_text(json.dumps(memos(app.origin)))
    assert run(["capture-browser-scenario", str(tmp_path / "scenario.json"), "--format", "json"]) == 0
    printed = capsys.readouterr()
    evidence = json.loads(printed.out)

    assert printed.err == ""
    assert set(statuses(evidence)) == {"completed"}
    calls = [each for each in exchanges(evidence) if each.path.startswith("/api/")]
    assert [(each.method, each.path) for each in calls] == [
        (method, path) for method, path, *_ in app.seen if path.startswith("/api/")
    ]
    assert all(each.response_bytes is not None for each in calls)
    # The page never reads these two answers.
    assert [each.response_json for each in calls if each.status == 201] == [
        {"id": 3, "title": "Oil the gate", "priority": "high", "pinned": True},
        {"id": 4, "title": "Oil the gate", "priority": "high", "pinned": False},
    ]
    assert next(each for each in calls if each.method == "PATCH").request_body == {"title": "Memo 3"}
    assert calls[0].request_body == {"username": "admin", "password": "[REDACTED:password]"}
    # A later step reads this token from the page, and it is hidden in the earlier answer too.
    assert calls[0].response_json["token"] == "[REDACTED:page:first.X-Account]"
    assert f"Token {TOKEN}" in [headers["X-Account"] for _, _, headers, _ in app.seen]
    assert TOKEN not in whole_text(evidence)


def test_a_navigation_does_not_cut_off_the_sign_in_before_it(app, chromium):
    page = {"destination": {"url": f"{app.origin}/m/1", "query": []}, "wait_until": "load"}
    document = scenario(
        f"{app.origin}/auth",
        *memos(app.origin)["actions"][:3],
        {"step_id": "memo", "action": "goto", **page},
        browser={"mode": "launch", "executable_path": chromium.path},
    )
    last = exchanges(capture(document)[0])[-1]
    assert (last.path, last.status, last.response_json["title"]) == ("/api/memos/1", 200, "Water the ferns")


def test_no_spelling_of_a_secret_reaches_the_evidence(app):
    basic = {"source": "basic_credentials", "parts": [literal("admin"), SECRET]}
    document = scenario(
        f"{app.origin}/auth",
        request("careless", "/api/careless"),
        request("in-url", "/api/echo", query=[{"name": "p", "value": SECRET}]),
        request("basic", "/api/echo", "POST", headers=[{"name": "X-Who", "value": basic}], json=[PASSWORD]),
    )
    evidence, _ = capture(document)

    credentials = base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
    assert app.seen[-1][2]["X-Who"] == f"Basic {credentials}"
    text = whole_text(evidence)
    assert [form for form in ("tr0ub4dor", credentials, *spellings(PASSWORD)) if form in text] == []
    kept = exchanges(evidence)
    assert [each.ordinal for each in kept] == [0, 1, 3], "a URL with a secret is left unrepresented"
    assert kept[1].response_json[:4] == ["[REDACTED:password]"] * 4


def test_storage_environment_and_saved_values_reach_the_application(app):
    def stored(name, value):
        return [{"origin": app.origin, "entries": [{"name": name, "value": literal(value)}]}]

    saves = [
        {"name": "n", "json_pointer": "/sent/n"},
        {"name": "key", "json_pointer": "/sent/key", "secret": True},
    ]
    headers = [
        {"name": "X-Cookie", "value": {"source": "cookie", "name": "flavour"}},
        {"name": "X-Saved", "value": {"source": "saved", "name": "key"}},
    ]
    document = scenario(
        f"{app.origin}/storage",
        request("save", "/api/echo", "POST", json={"n": 7, "key": "k3y/of-the-day"}, save=saves),
        request("use", "/api/echo", "POST", headers=headers, json=["{saved:n}", "n={saved:n}"]),
        request("redirect", "/api/moved", expected_status=[302]),
        storage={
            "cookies": [{"name": "flavour", "value": literal("oat"), "destination": {"url": app.origin}}],
            "local_storage": stored("theme", "dark"),
            "session_storage": stored("tab", "two"),
        },
        environment={"locale": "fr-FR", "viewport": {"width": 800}},
    )
    evidence, warnings = capture(document)

    assert warnings == []
    assert [path for _, path, *_ in app.seen] == [
        "/storage",
        "/api/echo?local=dark&session=two&flavour=oat&locale=fr-FR&width=800",
        "/api/echo",
        "/api/echo",
        "/api/moved",
    ]
    _, _, sent_headers, sent = app.seen[3]
    assert (sent_headers["X-Cookie"], sent_headers["X-Saved"], sent) == ("oat", "k3y/of-the-day", [7, "n=7"])
    assert "of-the-day" not in whole_text(evidence)


def test_limits_and_a_failed_step_give_partial_evidence_and_say_so(app):
    document = scenario(
        f"{app.origin}/live",
        request("large", "/api/large"),
        request("one-too-many", "/api/echo"),
        {
            "step_id": "absent",
            "action": "click",
            "locator": {"kind": "test_id", "value": "x"},
            "timeout_ms": 200,
        },
        request("never", "/api/echo"),
    )
    document["capture"]["limits"] = {"max_network_body_bytes": 1000, "max_network_transactions": 3}
    evidence, warnings = capture(document)

    assert statuses(evidence) == ["completed"] * 3 + ["failed", "cancelled"]
    assert [(each.path, each.status, each.response_bytes) for each in exchanges(evidence)[1:]] == [
        ("/api/events", 200, None),
        ("/api/large", 200, None),
    ]
    assert evidence["normalized_result"]["events"]["items"][-1]["kind"] == "request-unfinished"
    assert (
        "Step absent failed: it timed out after 200 ms, waiting for the element with test id x" in warnings[0]
    )
    assert "max_network_transactions" in warnings[1]
    assert "max_network_body_bytes" in warnings[2]


def test_the_manuals_scenario_works_as_written(app):
    manual = (Path(__file__).parents[2] / "docs/reference/scenarios.md").read_text("utf-8")
    text = manual.partition("```json")[2].partition("```")[0].replace("http://127.0.0.1:5230", app.origin)
    evidence, warnings = capture(json.loads(text))
    assert (warnings, exchanges(evidence)[-1].response_json) == ([], {"id": 3, "title": "Oil the gate"})


def test_an_upload_keeps_its_form_and_its_unread_answer(app):
    upload = exchanges(capture(scenario(f"{app.origin}/upload"))[0])[1]
    assert (upload.request_body, upload.response_json) == ({"file": "notes.txt"}, {"sent": None})


def test_a_confirmation_is_accepted(app):
    click = {"step_id": "go", "action": "click", "locator": {"kind": "css", "selector": "button"}}
    assert exchanges(capture(scenario(f"{app.origin}/sure", click))[0])[-1].query == "sure"


def test_connecting_records_one_tab_and_leaves_the_browser_running(app, chromium, tmp_path):
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path}"]
    with subprocess.Popen([chromium.path, *flags, "about:blank"], stderr=subprocess.DEVNULL) as browser:
        try:
            connect = {
                "mode": "connect",
                "cdp_endpoint": chromium.endpoint,
                "target_id": chromium.tab("about:")["id"],
            }
            evidence, _ = capture(scenario(f"{app.origin}/auth", browser=connect))
            assert [each.path for each in exchanges(evidence)] == ["/auth", "/api/echo"]
            assert chromium.tab(app.origin)["id"] == connect["target_id"]
        finally:
            browser.terminate()


def test_an_application_that_is_not_running_is_an_error(nobody):
    with pytest.raises(InvalidRequest, match="could not be opened: net::ERR_CONNECTION_REFUSED"):
        capture(scenario(nobody))


@pytest.mark.parametrize(
    ("path", "cause"), [("/no/such/browser", "There is no browser at"), ("true", "did not start")]
)
def test_a_wrong_executable_is_named(nobody, path, cause):
    with pytest.raises(ConfigurationInvalid, match=cause):
        capture(scenario(nobody, browser={"mode": "launch", "executable_path": path}))
