"""`rea-env conformance`, against servers on loopback."""

import io
import json
import secrets
import socket
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from rea_env import api
from rea_env.cli.main import run
from rea_env.protocol.access import Access
from rea_env.protocol.service import Service
from rea_env_conformance.case import Settings
from rea_env_conformance.drivers.stage import make_service
from tests.transports.servers import over_sockets, under_uvicorn


@pytest.fixture
def conformance(capsys, monkeypatch):
    monkeypatch.delenv("REA_CONTROL_TOKEN", raising=False)

    def command(*arguments):
        status = run(["conformance", *map(str, arguments)])
        printed = capsys.readouterr()
        return status, json.loads(printed.out), printed.err

    return command


@contextmanager
def answering(status, body):
    """A server that gives every request the same response, and the headers that it was sent."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            heard.append(self.headers)
            self.rfile.read(int(self.headers.get("content-length", 0)))
            self.wfile.write(b"HTTP/1.0 %d X\r\n\r\n%b" % (status, body))

        do_GET = do_POST = do_DELETE = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", heard
        finally:
            server.shutdown()


def skipped_because(document):
    return {case["detail"] for case in document["cases"] if case["outcome"] == "skipped"}


def assert_clean(status, document):
    assert [case for case in document["cases"] if case["outcome"] == "failed"] == []
    assert (status, document["conforms"]) == (0, True)
    assert document["summary"]["passed"] > 0


@pytest.mark.parametrize("replay_only", [False, True], ids=["state", "replay"])
def test_the_example_keeps_every_rule_that_applies(conformance, replay_only):
    world = api.load(api.EXAMPLE, replay_only=replay_only, require_state=not replay_only).world
    service = Service(world, new_id=secrets.token_hex, access=Access(loopback=True))
    with over_sockets(service) as url:
        status, document, _ = conformance(f"{url}/mcp", "--yes")
    assert_clean(status, document)
    assert "the server does not serve the specimen capture" in skipped_because(document)


def test_without_consent_it_warns_and_changes_nothing(conformance):
    service = make_service(Settings())
    service.episodes.default.episode.call("delete_notes_by_id", {"id": "3"})
    before = service.episodes.default.episode.diff()
    with over_sockets(service) as url:
        status, document, warnings = conformance(url)
    assert_clean(status, document)
    assert "what it holds now is lost" in warnings
    assert "--yes" in warnings
    assert "it changes the server's state" in skipped_because(document)
    assert service.episodes.default.episode.diff() == before
    assert not service.episodes.default.episode.tampered


@pytest.mark.parametrize(("typed", "passed"), [("y\n", 1), ("\n", 0)])
def test_on_a_terminal_it_asks(conformance, monkeypatch, typed, passed):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with over_sockets(make_service(Settings())) as url:
        _, document, shown = conformance(url, "--only", "data/round-trip")
    assert "Run them?" in shown
    assert document["summary"]["passed"] == passed


def test_the_written_specimen_unlocks_its_cases_and_is_left_reset(conformance, tmp_path):
    from starlette.applications import Starlette
    from starlette.routing import Mount

    from rea_env_transports.asgi import create_app

    assert conformance("--specimen", tmp_path / "specimen.har")[0] == 0
    assert "exists already" in conformance("--specimen", tmp_path / "specimen.har")[2]
    mount = Mount("/envs/one", create_app(api.load(tmp_path / "specimen.har")))
    with under_uvicorn(Starlette(routes=[mount])) as url:
        topics = ["--only=card", "--only=episodes/life", "--only=episodes/isolated", "--only=state/delete"]
        status, document, warnings = conformance(f"{url}/envs/one/", "--yes", *topics)
        assert httpx.get(f"{url}/envs/one/app/api/notes/2", trust_env=False).status_code == 200
    assert_clean(status, document)
    assert document["cases"][-1]["outcome"] == "passed"
    assert "what it holds now is lost" in warnings


def test_the_control_token_goes_only_to_a_server_that_asks_for_it(conformance, monkeypatch):
    with over_sockets(make_service(Settings(control_token="s3cret"))) as url:
        assert "REA_CONTROL_TOKEN" in str(skipped_because(conformance(url, "--only", "data/get")[1]))
        monkeypatch.setenv("REA_CONTROL_TOKEN", "s3cret")
        assert_clean(*conformance(url, "--only", "data/get")[:2])
    with answering(200, b"{}") as (url, heard):
        conformance(url, "--only", "data/get")
    assert heard
    assert not any("authorization" in headers for headers in heard)


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (404, b"<html>\x1b[2J"),
        (200, b"[]"),
        (200, b"[" * 100_000),
        (200, b'{"capabilities": 1, "result": 2}'),
    ],
    ids=["html", "array", "nested", "odd-members"],
)
def test_what_is_no_environment_breaks_a_must(conformance, status, body):
    with answering(status, body) as (url, _):
        status, document, _ = conformance(url, "--only=card", "--only=mcp/t", "--only=mcp/one", "--only=data")
    assert (status, document["conforms"], document["cases"][0]["outcome"]) == (1, False, "failed")


def test_a_terminal_gets_tables_in_which_the_servers_text_is_inert(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "200")
    with answering(404, "\x9b2J[bold]".encode()) as (url, _):
        assert run(["conformance", url, "--only", "card"]) == 1
    shown = capsys.readouterr().out
    assert "expected status 200, got 404" in shown
    assert "\\u009b2J[bold]" in shown
    assert shown.endswith("breaks a must.\n")


def test_what_does_not_speak_http_is_told_apart_at_once(conformance):
    with answering(7, b"") as (url, heard):
        status, _, line = conformance(url)
    assert (status, len(heard)) == (1, 1)
    assert "not HTTP" in line


def test_mistakes_get_one_line(conformance):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"127.0.0.1:{silent.getsockname()[1]}"
        mistakes = {
            "Cannot connect": [url],
            "No case's id starts with": [url, "--only", "absent"],
            "is not an HTTP URL": [f"ftp://{url}"],
            "Give a server's URL": [],
        }
        for cause, arguments in mistakes.items():
            status, _, line = conformance(*arguments)
            assert (status, line.count("\n")) == (1, 1)
            assert cause in line
