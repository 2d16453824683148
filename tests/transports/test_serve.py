import json
import os
import signal
import socket

import httpx
import pytest

from tests.protocol.wire import EMPTY_STATE, TASK_FILE, add_file, library, rpc, tool
from tests.transports.servers import Command

REPLAY = ("--example", "--replay-only")


def request(method, url, **options):
    return httpx.request(method, url, verify=False, trust_env=False, timeout=30, **options)


def test_the_log_line_the_settings_and_the_stopped_document(state_host, authority):
    uri = state_host.offer("/empty", json.dumps(EMPTY_STATE).encode()).replace("states.test", "127.0.0.1")
    with (
        authority.cert_pem.tempfile() as certificates,
        Command(
            "--example", "--max-episodes", 0, ENVIRONMENT_NAME="shelf", SSL_CERT_FILE=certificates
        ) as server,
    ):
        (line,) = server.listening()
        assert (line["msg"], line["level"]) == ("MCP transport listening", 30)
        assert request("GET", server.url + "/.well-known/agent-env.json").json()["name"] == "shelf"
        assert request("POST", server.url + "/episodes").status_code == 429
        assert request("POST", server.url + "/agentenv", json=add_file(uri=uri)).json()["result"] == {}
        assert server.stop(signal.SIGINT) == {
            "status": "stopped",
            "url": server.mcp_url,
            "environment": "shelf",
            "tools": len(library().tools),
            "evidence_id": library().world.evidence_id,
            "manifest_evidence_id": library().manifest_evidence_id,
            "state": library().world.state_status,
        }
        assert server.returncode == 130


def test_the_token_and_allowed_hosts():
    with Command(*REPLAY, REA_CONTROL_TOKEN="t", MCP_ALLOWED_HOSTS="a.example, b.example") as server:
        server.listening()
        assert request("POST", server.url + "/episodes").status_code == 401
        hosts = ("b.example", "c.example")
        assert [request("GET", server.url + "/ready", headers={"host": h}).status_code for h in hosts] == [
            200,
            403,
        ]
        assert server.stop()["state"] == {"served": False, "reason": "replay-only"}
        assert server.returncode == 143


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_while_the_input_is_read(tmp_path, number, status):
    os.mkfifo(tmp_path / "session.har")
    # Opening a pipe returns once the server has opened its other end.
    with Command(tmp_path / "session.har") as server, open(tmp_path / "session.har", "wb"):
        assert (server.stop(number)["code"], server.returncode) == ("cancelled", status)


def failure(*arguments, **settings):
    with Command(*arguments, **settings) as server:
        stdout, stderr = server.communicate(timeout=60)
    assert server.returncode == 1 and len(stderr.splitlines()) == 1
    return json.loads(stdout)["code"] if stdout else None, stderr


def test_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, message = failure(*REPLAY, MCP_PORT=str(taken.getsockname()[1]))
    assert code == "resource_constraint" and "already in use" in message


@pytest.mark.parametrize(
    "setting",
    [("ENVIRONMENT_NAME", " "), ("MCP_PORT", "http"), ("REA_LOG_LEVEL", "loud"), ("REA_CONTROL_TOKEN", "")],
)
def test_a_bad_setting_is_named(setting):
    code, message = failure(*REPLAY, **dict([setting]))
    assert code == "configuration_invalid" and setting[0] in message


def test_tasks_beyond_loopback_need_the_token():
    code, message = failure("--example", "--tasks", "tasks.jsonl", MCP_HOST="0.0.0.0")
    assert code == "configuration_invalid" and "REA_CONTROL_TOKEN" in message


def test_tasks_make_answers_plain(tmp_path):
    (tmp_path / "tasks.jsonl").write_text(TASK_FILE)
    with Command("--example", "--tasks", tmp_path / "tasks.jsonl") as server:
        server.listening()
        opened = request("POST", server.url + "/episodes", json={"task": "redate"}).json()
        call = tool("patch_books_by_id", id="1", body={"year": 2000})
        result = request("POST", opened["mcp_url"], json=call).json()["result"]
        assert set(result["structuredContent"]) == {"status", "body"}
        assert request("POST", f"{server.url}/episodes/{opened['id']}/grade").json()["reward"] == 1


def test_stdio_carries_only_mcp():
    messages = [rpc("initialize", {}), tool("get_books_by_id", 2, id="1")]
    with Command(*REPLAY, "--stdio", REA_LOG_LEVEL="silent") as server:
        stdout, stderr = server.communicate("\n".join(map(json.dumps, messages)), timeout=60)
    assert [json.loads(line)["id"] for line in stdout.splitlines()] == [1, 2]
    assert (server.returncode, stderr) == (0, "")
    assert failure("absent.har", "--stdio")[0] is None


def test_a_quiet_log_still_names_the_port_and_responses_are_dated():
    with Command(*REPLAY, REA_LOG_LEVEL="error") as server:
        server.listening()
        assert request("GET", server.url + "/ready").headers["date"].endswith(" GMT")


def test_an_interrupt_while_the_command_line_is_imported(tmp_path):
    (tmp_path / "click.py").write_text("raise KeyboardInterrupt")
    with Command(*REPLAY, PYTHONPATH=str(tmp_path)) as server:
        assert (server.communicate(timeout=60), server.returncode) == (("", ""), 130)
