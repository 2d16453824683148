"""What must hold alike on our own sockets and through ASGI."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect as connect_websocket

from rea_env_transports.asgi import Application
from tests.protocol.wire import BOOK, EMPTY_STATE, add_file, decode, encode, rpc, serve, tool
from tests.transports.servers import connect, eventually, over_sockets, read_all, under_uvicorn

EMPTY = json.dumps(EMPTY_STATE).encode()
TRANSPORTS = {"sockets": over_sockets, "asgi": lambda *parts: under_uvicorn(Application(*parts))}


@pytest.fixture(params=TRANSPORTS)
def start(request, loader):
    with ExitStack() as stack:
        yield lambda service: stack.enter_context(TRANSPORTS[request.param](service, loader))


def client_of(url):
    return httpx.Client(base_url=url, verify=False, trust_env=False, timeout=30)


def websocket(url, **options):
    return connect_websocket(url.replace("http", "ws", 1), proxy=None, **options)


def test_calls_and_loads(start, state_host, tmp_path):
    with client_of(start(serve(write_bytes=1000))) as client:
        client.post("/mcp", json=tool("post_books", body=BOOK))
        saved = client.post("/agentenv", json=rpc("data/get")).json()["result"]["parts"][0]["data"]
        (tmp_path / "state.json").write_text(json.dumps(saved))
        assert (
            client.post("/agentenv", json=add_file(uri=state_host.offer("/empty", EMPTY))).json()["result"]
            == {}
        )
        assert client.get("/app/books").json() == []
        client.post("/agentenv", json=add_file(uri=(tmp_path / "state.json").as_uri()))
        assert client.get("/app/books").json()[-1]["title"] == BOOK["title"]
        assert client.head("/health").content == b""


def test_a_departure_ends_the_download_and_frees_the_queue(start, state_host):
    service = serve()
    url = start(service)
    with client_of(url) as client, ThreadPoolExecutor() as pool:
        with connect(url) as caller:
            caller.sendall(encode("POST", "/agentenv", add_file(uri=state_host.url + "/stall")))
            eventually(lambda: state_host.requests)
            waiting = pool.submit(
                client.post, "/agentenv", json=add_file(uri=state_host.offer("/empty", EMPTY))
            )
            eventually(lambda: len(service.episodes.default.queue) == 2)
        assert waiting.result().json()["result"] == {}
    assert state_host.abandoned.wait(30)
    eventually(lambda: service.buffered_bytes == 0)


def test_bounds_and_deadlines(start):
    url = start(serve(request_body_bytes=100, head_bytes=1000, body_seconds=0.1))
    for data, status in [
        (
            encode(
                "POST",
                "/mcp",
                b"65\r\n" + b" " * 101,
                {"content-length": None, "transfer-encoding": "chunked"},
            ),
            413,
        ),
        (encode("GET", "/health", headers={"pad": "x" * 1000}), 431),
        (encode("POST", "/mcp", b"{", {"content-length": 2}), 408),
        (encode("GET", "/health", headers={"host": "other.example"}), 403),
    ]:
        with connect(url) as connection:
            connection.sendall(data)
            assert [reply.status for reply in decode(read_all(connection))] == [status]


def test_websockets(start):
    service = serve(message_bytes=200, connections=2)
    url = start(service)
    with websocket(url + "/mcp", subprotocols=["mcp"]) as mcp, websocket(url + "/ws") as openenv:
        mcp.send(json.dumps(rpc("ping")).ljust(200))
        assert (mcp.subprotocol, json.loads(mcp.recv())["result"]) == ("mcp", {})
        openenv.send(json.dumps({"type": "reset"}))
        assert json.loads(openenv.recv())["type"] == "observation" and len(service.episodes) == 1
        with pytest.raises(InvalidStatus, match="503"), websocket(url + "/mcp"):
            pass
        mcp.send(" " * 201)
        with pytest.raises(ConnectionClosed, match="1009"):
            mcp.recv()
    eventually(lambda: len(service.episodes) == 0)


def test_a_stop_answers_pending_calls_and_waits_for_no_download(loader, state_host):
    with over_sockets(serve(), loader) as url:
        caller, idle = connect(url), connect(url)
        caller.sendall(encode("POST", "/agentenv", add_file(uri=state_host.url + "/stall")))
        eventually(lambda: state_host.requests)
    with caller, idle:
        assert decode(read_all(caller))[0].error["data"] == {"reason": "cancelled"}
        assert read_all(idle) == b""


def test_a_client_that_sends_and_never_reads_is_held_back_then_dropped():
    requests = encode("POST", "/agentenv", rpc("data/get")) * 1000
    sent = 0
    with over_sockets(serve(write_seconds=1)) as url, connect(url) as connection, suppress(ConnectionError):
        while sent < 200_000_000:
            sent += connection.send(requests)
    assert sent < 50_000_000


def test_a_refusal_reaches_a_client_that_is_still_sending():
    with over_sockets(serve()) as url, connect(url) as connection:
        connection.sendall(encode("POST", "/mcp", b" " * 20_000_000))
        assert decode(read_all(connection))[0].fault == (413, -32000)
