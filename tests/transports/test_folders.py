"""`serve` and ASGI on an environment folder."""

import json

import pytest
from starlette.testclient import TestClient

import rea_env
from rea_env_transports.asgi import create_app
from tests.folders import write_folder
from tests.protocol.wire import tool
from tests.transports.servers import Command
from tests.transports.test_serve import failure, request

USERS = "[users.ann]\n[users.bob]\n"
CODE = """
import os
print("loading")
app = App(learned=False)

@app.get("/me")
def me(call):
    print("called")
    return {"user": call.user, "edit": 1}

@app.get("/noisy")
def noisy(call):
    return {"status": os.system("echo noise; cat")}

@app.get("/broken")
def broken(call):
    return {}["private_name"]
"""


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "env", CODE, recording=None, settings=USERS)


def edit(folder, old, new):
    (folder / "next").write_text((folder / "app.py").read_text().replace(old, new))
    (folder / "next").replace(folder / "app.py")


def next_entry(server, start):
    while not (entry := json.loads(server.stderr.readline()))["msg"].startswith(start):
        pass
    return entry


def test_users_and_crashes(folder):
    with Command(folder, "--user", "bob") as server:
        server.listening()
        anns = request("POST", f"{server.url}/episodes", json={"user": "ann"}).json()
        claims = {"authorization": "Bearer bob", "cookie": "user=bob", "rea-user": "bob", "x-user": "bob"}
        assert request("GET", f"{anns['app_url']}/me?user=bob", headers=claims).json()["user"] == "ann"
        assert request("GET", f"{server.url}/app/me").json()["user"] == "bob"
        crashed = request("POST", server.mcp_url, json=tool("broken"))
        assert crashed.json()["result"]["isError"]
        assert not any(code in crashed.text for code in ("private_name", "KeyError", "app.py"))
        assert 'return {}["private_name"]' in next_entry(server, "broken")["stack"]
        assert server.stop()["status"] == "stopped"


def test_an_unknown_user_is_refused_before_anything_listens(folder):
    edit(folder, 'print("loading")', "")
    assert "ann" in failure(folder, "--user", "eve")[1]


def test_reload_serves_edits_and_outlives_a_broken_one(folder):
    with Command(folder, "--reload") as server:
        server.listening()
        earlier = request("POST", f"{server.url}/episodes").json()["app_url"]
        edit(folder, '"edit": 1', '"edit": 2 +')
        reported = next_entry(server, "The last good")
        assert (reported["file"], reported["line"]) == (str(folder / "app.py"), 9)
        assert request("GET", f"{server.url}/app/me").json()["edit"] == 1
        edit(folder, "2 +", "2")
        next_entry(server, "Reloaded")
        assert [request("GET", f"{url}/me").json()["edit"] for url in (f"{server.url}/app", earlier)] == [
            2,
            1,
        ]


def test_nothing_that_a_handler_does_reaches_stdio(folder):
    def ask(name):
        print(json.dumps(tool(name)), file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())["result"]["structuredContent"]["body"]

    with Command(folder, "--stdio", "--reload") as server:
        assert [ask("me"), ask("noisy")] == [{"user": "ann", "edit": 1}, {"status": 0}]
        edit(folder, '"edit": 1', '"edit": 22')
        assert ask("me")["edit"] == 22
        stdout, stderr = server.communicate(timeout=60)
    assert stdout == "" and {"loading", "called", "noise"} <= set(stderr.split())


def test_asgi(folder, monkeypatch):
    monkeypatch.delenv("REA_CONTROL_TOKEN", raising=False)
    with TestClient(create_app(rea_env.load(folder), user="bob"), "http://localhost") as client:
        assert client.get("/app/me").json()["user"] == "bob"
