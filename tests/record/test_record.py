"""`rea-env record`, with the test acting as the person through the browser's debugging port."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import urlopen

import pytest
from websockets.sync.client import connect

from rea_env import files
from rea_env.cli.main import run
from tests.record.application import PASSWORD, SESSION

COMMAND = [sys.executable, "-c", "from rea_env.cli.main import main; main()", "record"]
SIGN_IN = f"""
    document.querySelector("[name=username]").value = "admin";
    document.querySelector("[type=password]").value = {json.dumps(PASSWORD)};
    document.querySelector("button").click(); true"""
ADD = """document.querySelector("#memo-2") && !document.querySelector("button").click()"""


@contextmanager
def recording(url, out, *flags):
    """The command, in a process group of its own as a shell would start it."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [*COMMAND, url, "--out", out, "--headless", *flags], **pipes, process_group=0
    ) as process:
        try:
            assert process.stderr.readline().startswith("Recording.")
            yield process
        finally:
            process.terminate()


def send(tab, method, **params):
    tab.send(json.dumps({"id": 1, "method": method, "params": params}))
    return json.loads(tab.recv(timeout=30)).get("result", {})


def until(tab, expression):
    for _ in range(600):
        if send(tab, "Runtime.evaluate", expression=expression).get("result", {}).get("value") is True:
            return
        time.sleep(0.05)
    raise AssertionError(f"never true: {expression}")


@pytest.mark.parametrize("ending", ["window closed", "ctrl-c"])
def test_the_session_is_saved_however_it_ends(app, chromium, tmp_path, ending):
    out = tmp_path / "session.har"
    with recording(f"{app.origin}/auth", out) as process:
        target = chromium.tab(app.origin)
        with connect(target["webSocketDebuggerUrl"]) as tab:
            for expression in ("!!document.forms[0].onsubmit", SIGN_IN, ADD, "!!window['memo-3']"):
                until(tab, expression)
        if ending == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
        else:
            urlopen(f"{chromium.endpoint}/json/close/{target['id']}").close()
        printed, errors = process.communicate(timeout=60)

    assert (process.returncode, errors) == (0, "")
    document = json.loads(printed)
    assert (document["status"], document["requests"]) == ("recorded", len(app.seen))
    assert document["tools"] >= 1
    assert document["advice"]
    assert out.stat().st_mode & 0o777 == 0o600
    calls = [each for each in files.read_capture(out).exchanges if each.path.startswith("/api/")]
    assert [(each.method, each.status, len(each.response_json)) for each in calls] == [
        ("POST", 200, 2),
        ("GET", 200, 2),
        ("POST", 201, 4),
        ("GET", 200, 3),
    ]


@pytest.mark.parametrize(
    ("url", "out", "cause"),
    [
        ("http://127.0.0.1:1", "earlier.har", "exists"),
        ("http://127.0.0.1:1", "absent/session.har", "cannot be written"),
        ("http://127.0.0.1:1", ".", "Is a directory"),
        ("file:///tmp", "session.har", "http or https"),
    ],
)
def test_mistakes_are_refused_before_a_browser_opens(tmp_path, capsys, url, out, cause):
    (tmp_path / "earlier.har").write_text("an hour of clicking")
    assert run(["record", url, "--out", str(tmp_path / out)]) == 1
    assert cause in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["an hour of clicking"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_remedy_is_a_scenario(chromium, nobody, tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    assert run(["record", nobody, "--out", str(tmp_path / "session.har")]) == 1
    assert "no display" in capsys.readouterr().err


def test_it_goes_on_to_explore_with_the_browsers_sign_in(app, chromium, tmp_path):
    with recording(f"{app.origin}/auth", tmp_path / "memos.har", "--live", "--rate", "999") as process:
        with connect(chromium.tab(app.origin)["webSocketDebuggerUrl"]) as tab:
            for expression in ("!!document.forms[0].onsubmit", SIGN_IN, "!!window['memo-2']"):
                until(tab, expression)
            send(tab, "Page.navigate", url=f"{app.origin}/m/1")
            until(tab, "performance.getEntriesByType('resource').some((one) => one.name.endsWith('memos/1'))")
        os.killpg(process.pid, signal.SIGINT)
        assert json.loads(process.communicate(timeout=60)[0])["status"] == "explored"
    explored = (tmp_path / "memos" / "recordings" / "explore-1.har").read_text()
    statuses = {
        one["request"]["url"]: one["response"]["status"] for one in json.loads(explored)["log"]["entries"]
    }
    assert statuses[f"{app.origin}/api/memos/2"] == 200
    assert SESSION not in explored
