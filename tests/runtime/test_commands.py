"""The command group, and `tools` and `call` against a real server through the installed MCP client."""

import json
import socket
import subprocess
import sys

import pytest

import rea_env.api
from rea_env.cli import main, output
from rea_env.cli.call import read_arguments
from rea_env.errors import InvalidRequest
from rea_env_transports.client import mcp_endpoint
from tests.transports.servers import Command


@pytest.fixture(scope="module")
def url():
    with Command("--example") as server:
        server.listening()
        yield server.url


@pytest.fixture
def run(capsys):
    def run_command(*arguments):
        status = main.run(arguments)
        printed = capsys.readouterr()
        return status, printed.out, printed.err

    return run_command


def test_tools_lists_the_catalog(run, url, library):
    status, printed, _ = run("tools", url)
    assert (status, json.loads(printed)) == (0, {"tools": library.tools})


def test_on_a_terminal_tools_is_a_table_and_the_next_command(run, url, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "GET /books/{numeric}" in run("tools", url)[1]
    assert f"Next: rea-env call {url} get_" in run("tools", url)[1]
    assert json.loads(run("tools", url, "--format", "json")[1])["tools"]


def test_call_writes_and_reads(run, url):
    assert run("call", url, "patch_books_by_id", "id=3", "body.title=1984", "body.price=7.5")[0] == 0
    book = json.loads(run("call", url, "get_books_by_id", "id=3")[1])["body"]
    assert (book["title"], book["price"]) == ("1984", 7.5)
    status, printed, _ = run("call", url, "get_books_by_id", "id=9999")
    assert (status, json.loads(printed)["status"]) == (0, 404)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["get_book"], "Did you mean get_books?"),
        (["get_books_by_id", "idd=3"], 'Did you mean "id"?'),
        (["get_books_by_id", "3"], "NAME=VALUE"),
        (["post_books", "body={title: 1}"], "single quotes"),
        (["get_books", "--nope"], "--nope"),
    ],
)
def test_a_failed_call_prints_one_line_and_a_document(run, url, arguments, cause):
    status, printed, line = run("call", url, *arguments)
    assert (status, line.count("\n")) == (1, 1)
    assert cause in line
    assert json.loads(printed)["code"] in ("invalid_request", "VALIDATION_ERROR")


def test_a_server_that_is_not_there_is_named(run):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        status, _, line = run("tools", f"127.0.0.1:{unused.getsockname()[1]}")
    assert status == 1
    assert "Cannot connect" in line


def test_urls_are_completed_or_refused():
    assert mcp_endpoint("localhost:1/") == "http://localhost:1/mcp"
    assert mcp_endpoint("https://a.test/e/mcp?token=1") == "https://a.test/e/mcp?token=1"
    for wrong in ("ftp://a.test", "localhost:port", "http://"):
        with pytest.raises(InvalidRequest):
            mcp_endpoint(wrong)


def test_pairs_are_typed_by_the_schema():
    schema = {"properties": {"a.b": {"type": "string"}, "n": {"type": "number"}, "body": {"type": "object"}}}
    pairs = ["a.b=007", "a.b=x=y", "n=2", 'body={"k": 1}', "body.l.m=true"]
    assert read_arguments(pairs, schema) == {
        "a.b": ["007", "x=y"],
        "n": 2,
        "body": {"k": 1, "l": {"m": True}},
    }


@pytest.mark.parametrize(
    ("raised", "status", "code"),
    [
        (KeyboardInterrupt, 130, "cancelled"),
        (MemoryError, 1, "resource_constraint"),
        (KeyError, 1, "internal_error"),
    ],
)
def test_no_failure_shows_a_traceback(run, monkeypatch, raised, status, code):
    def fail(*arguments, **settings):
        raise raised

    monkeypatch.delenv("REA_LOG_LEVEL", raising=False)
    monkeypatch.setattr(rea_env.api, "load", fail)
    result, printed, line = run("serve", "--example")
    assert (result, json.loads(printed)["code"], line.count("\n")) == (status, code, 1)
    assert json.loads(printed)["details"] == {"operation": "environment-serve"}


def test_captured_text_does_not_steer_a_terminal(capsys):
    output.table(["Name"], [["[red]a[/red]\x1b[2J\u202e"]])
    assert r"[red]a[/red]\u001b[2J\u202e" in capsys.readouterr().out


def test_what_the_sdk_logs_is_not_shown(url):
    code = f"""
import logging
from rea_env_transports.client import talk

async def complain(session):
    logging.warning("as 1.x does")
    logging.getLogger("mcp.client").error("as both do")

talk({url!r}, complain)
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""
