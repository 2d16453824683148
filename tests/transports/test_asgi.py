import anyio
import pytest
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

import rea_env
from rea_env.errors import ConfigurationInvalid
from rea_env_transports.asgi import create_app
from tests.protocol.wire import BOOK, TASK_FILE, add_file, library, rpc, tool

LOCAL = "http://localhost"


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv("REA_CONTROL_TOKEN", raising=False)


@pytest.mark.parametrize("prefix", ["/envs/library", "/app", "/a%20b"])
def test_mounted_under_a_prefix(prefix):
    mounted = Starlette(routes=[Mount(prefix.replace("%20", " "), create_app(library()))])
    with TestClient(mounted, LOCAL) as client:
        card = client.get(f"{prefix}/.well-known/agent-env.json").json()
        assert client.post(card["url"], json=rpc("data/reset")).json()["result"] == {}
        assert client.post(card["additionalInterfaces"][0]["url"], json=rpc("ping")).json()["result"] == {}
        urls = client.post(f"{prefix}/episodes").json()
        assert urls["mcp_url"].startswith(f"{LOCAL}{prefix}/episodes/")
        with client.websocket_connect(urls["mcp_url"].replace("http", "ws"), ["mcp"]) as socket:
            socket.send_json(tool("post_books", body=BOOK))
            created = socket.receive_json()["result"]["structuredContent"]["body"]
        assert client.get(f"{urls['app_url']}/books/{created['id']}").json() == created
        assert client.get(f"{urls['app_url']}/books/1%2Freviews").status_code == 404


def test_the_defaults_are_closed(tmp_path):
    (tmp_path / "state.json").write_text('{"rea_state": {"version": 1, "entities": [], "documents": []}}')
    load = add_file(uri=(tmp_path / "state.json").as_uri())

    def post(url=LOCAL, **settings):
        return TestClient(create_app(library(), **settings), url).post("/agentenv", json=load)

    assert post("http://env.example").status_code == 403
    assert post().json()["error"]["data"] == {"reason": "permission"}
    assert post(control_token="t").status_code == 401
    assert post(loopback=True).json()["result"] == {}
    assert post("http://env.example", allowed_hosts=["*"], load_dir=tmp_path).json()["result"] == {}


def test_tasks_need_the_token_and_reach_openenv(tmp_path):
    (tmp_path / "tasks.jsonl").write_text(TASK_FILE)
    environment = rea_env.load(rea_env.EXAMPLE, tasks=tmp_path / "tasks.jsonl")
    with pytest.raises(ConfigurationInvalid):
        create_app(environment)
    client = TestClient(create_app(environment, control_token="t"))
    with client.websocket_connect("ws://localhost/ws?token=t") as socket:
        socket.send_json({"type": "reset"})
        assert socket.receive_json()["data"]["metadata"]["task_id"] == "redate"


def test_an_application_can_be_started_again():
    application = create_app(library(), max_episodes=1)
    for status in (201, 429):
        with TestClient(application, LOCAL) as client:
            assert client.post("/episodes").status_code == status


@pytest.mark.parametrize("kind", ["http", "websocket"])
def test_a_peer_that_left_before_the_response_raises_nothing(kind):
    attempts = []

    async def receive():
        return {"type": "http.request"}

    async def send(message):
        attempts.append(message["type"])
        raise ConnectionResetError

    anyio.run(create_app(library()), {"type": kind, "path": "/mcp", "headers": []}, receive, send)
    assert len(attempts) == 1
