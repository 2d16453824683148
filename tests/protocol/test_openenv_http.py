import pytest

from rea_env.protocol.access import Access
from rea_env.tasks.reading import read_tasks
from tests.protocol.wire import BOOK, TASK_FILE, Client, WebSocketClient, library, rpc, serve, tool


def ask(client, method, session, **params):
    return client.post("/mcp", rpc(method, {"session_id": session, **params}))


def create(client):
    return client.post("/mcp", rpc("openenv/session/create", {})).result["session_id"]


def test_the_documents_that_the_validator_reads(client):
    assert client.get("/metadata").json["name"] == library().name
    assert client.get("/schema").json.keys() == {"action", "observation", "state"}
    assert client.get("/openapi.json").json["paths"]["/episodes"].keys() == {"post"}
    assert client.post("/mcp", {}, {"accept": "*/*"}).fault == (200, -32600)


def test_a_session_is_an_episode_until_it_is_closed(client):
    session = create(client)
    assert "inputSchema" in ask(client, "tools/list", session).result["tools"][0]
    book = ask(client, "tools/call", session, name="post_books", arguments={"body": BOOK}).result["data"]
    assert client.get(f"/app/books/{book['body']['id']}").status == 404
    assert ask(client, "openenv/session/close", session).result["closed"]
    assert "no such episode" in ask(client, "tools/list", session).error["message"]
    assert len(client.service.episodes) == 0


@pytest.mark.parametrize("strict", [True, False])
def test_an_attached_socket_resets_the_session_to_a_task(strict):
    client = Client(serve(library(strict=strict).world, tasks=read_tasks(TASK_FILE.encode(), "tasks")))
    session = create(client)
    socket = WebSocketClient(client.service, f"/ws?session_id={session}")
    for has_met_a_gap, reward in [(False, 1), (True, None if strict else 1)]:
        socket.ask({"type": "reset", "data": {"task_id": "pages"}})
        client.service.episodes.find(session, 0).episode.unsupported_calls += has_met_a_gap
        ended = ask(client, "tools/call", session, name="end_turn", arguments={"answer": "312"})
        assert ended.result["data"] == {"reward": reward}
    socket.connection.close()
    assert len(client.service.episodes) == 1


def test_what_a_session_refuses(client):
    session = create(client)
    assert ask(client, "ping", session).fault == (200, -32601)
    assert ask(client, "tools/call", session, name=7).fault == (200, -32602)
    assert [ask(client, "tools/list", name).fault for name in ("default", 7)] == [(200, -32601)] * 2


def test_only_a_controller_has_sessions_and_the_word_alone_is_no_dialect():
    client = Client(serve(access=Access(control_token="t")))
    assert client.post("/mcp", rpc("openenv/session/create")).status == 401
    assert "structuredContent" in client.post("/mcp", tool("get_books", q="session")).result
    assert client.post("/mcp", b"session").fault == (400, -32700)
