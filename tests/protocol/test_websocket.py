import json

import pytest
from wsproto import events

from rea_env.limits import LIMITS
from tests.protocol.wire import BOOK, Client, WebSocketClient, encode, notification, rpc, serve, tool

UPGRADE = {
    "upgrade": "websocket",
    "connection": "upgrade",
    "sec-websocket-version": "13",
    "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
PING = json.dumps(rpc("ping"))


def frame(first_byte, payload):
    return bytes([first_byte, 0x80 | len(payload), 0, 0, 0, 0]) + payload


def close_code(received):
    (closing,) = received
    return closing.code


def test_mcp_is_the_same_as_over_http(client):
    socket = WebSocketClient(client.service, "/mcp", ["other", "mcp"])
    assert socket.handshake.subprotocol == "mcp"
    for message in (rpc("initialize", {}), rpc("tools/list"), [tool("get_books"), rpc("x")], {}):
        assert socket.ask(message) == client.post("/mcp", message).json
    assert socket.ask(notification("notifications/initialized")) is None
    assert socket.ask("{")["error"]["code"] == -32700


def test_the_stateless_era_needs_no_headers():
    keys = ("io.modelcontextprotocol/protocolVersion", "io.modelcontextprotocol/clientCapabilities")
    meta = dict(zip(keys, ("2026-07-28", {}), strict=True))
    reply = WebSocketClient(serve(), "/mcp").ask(rpc("server/discover", {"_meta": meta}))
    assert reply["result"]["supportedVersions"] == ["2026-07-28"]


def test_an_episodes_socket_ends_with_the_episode(client):
    urls = client.post("/episodes").json
    socket = WebSocketClient(client.service, urls["mcp_url"])
    socket.ask(tool("post_books", body=BOOK))
    assert client.get(f"/episodes/{urls['id']}/diff").json["created"]
    client.request("DELETE", f"/episodes/{urls['id']}")
    assert "no such episode" in socket.ask(rpc("ping"))["error"]["message"]
    assert socket.connection.closing


@pytest.mark.parametrize(
    ("method", "target", "change", "status"),
    [
        ("GET", "/health", {}, 404),
        ("GET", "/episodes/unknown/mcp", {}, 404),
        ("GET", "/mcp", {"origin": "http://other.example"}, 403),
        ("GET", "/mcp", {"sec-websocket-version": "8"}, 426),
        ("GET", "/mcp", {"sec-websocket-key": None}, 400),
        ("GET", "/mcp", {"sec-websocket-key": "c2hvcnQ="}, 400),
        ("GET", "/mcp", {"sec-websocket-protocol": "é"}, 400),
        ("POST", "/mcp", {}, 400),
        ("GET", "/ws", {"upgrade": None}, 426),
    ],
)
def test_refused_upgrades(client, method, target, change, status):
    assert client.request(method, target, headers=UPGRADE | change).status == status


def test_http_1_0_cannot_upgrade(client):
    request = encode("GET", "/ws", headers=UPGRADE).replace(b"HTTP/1.1", b"HTTP/1.0")
    assert client.feed(request).startswith(b"HTTP/1.1 426 ")


STREAMS = {
    "at the limit": (frame(0x81, PING.ljust(100).encode()) + frame(0x88, b"\x03\xe8"), 1000),
    "fragments": (
        frame(0x01, b" ") + frame(0x89, b"p") + frame(0x80, PING.encode()) + frame(0x88, b""),
        1000,
    ),
    "past the limit": (frame(0x01, b" " * 60) + frame(0x80, b" " * 41 + b"\xff"), 1009),
    "binary": (frame(0x82, b"{}"), 1003),
    "not UTF-8": (frame(0x81, b"  \xff"), 1007),
    "unmasked": (b"\x81\x01x", 1002),
    "pong": (frame(0x8A, b"") + frame(0x83, b""), 1002),
}


@pytest.mark.parametrize("name", STREAMS)
def test_frames_get_the_same_output_however_they_are_cut(name):
    frames, code = STREAMS[name]
    data = encode("GET", "/mcp", headers=UPGRADE) + frames
    outputs = set()
    for size in (1, 5, len(data)):
        client = Client(serve(message_bytes=100))
        outputs.add(b"".join(client.feed(data[at : at + size]) for at in range(0, len(data), size)))
        assert client.connection.closing and client.service.buffered_bytes == 0
    (output,) = outputs
    closing = WebSocketClient(serve(), "/mcp").events(output.partition(b"\r\n\r\n")[2])[-1]
    assert closing.code == code or (name, closing.code) == ("fragments", 1005)


def test_a_large_reply_is_sent_in_frames_that_split_no_character():
    socket = WebSocketClient(serve(write_bytes=7), "/mcp")
    assert socket.ask(rpc("ping", id="é€" * 20))["id"] == "é€" * 20


def test_pings_keep_a_connection_open_and_silence_closes_it():
    socket = WebSocketClient(serve(), "/mcp")
    for _ in range(2):
        assert socket.wait(LIMITS.websocket_idle_seconds - 1) == b""
        assert socket.send(events.Ping(b"p")) == [events.Pong(b"p")]
    assert close_code(socket.events(socket.wait(LIMITS.websocket_idle_seconds))) == 1001


def test_neither_fragments_nor_pings_move_a_messages_deadline():
    socket = WebSocketClient(serve(), "/mcp")
    socket.send(events.TextMessage(" ", message_finished=False))
    socket.wait(LIMITS.body_seconds - 1)
    socket.send(events.TextMessage(" ", message_finished=False))
    socket.send(events.Ping())
    assert close_code(socket.events(socket.wait(1))) == 1008


def test_full_buffers_close_a_large_message():
    socket = WebSocketClient(serve(buffered_bytes=100, assured_bytes=50), "/mcp")
    assert socket.ask(PING.ljust(100))["result"] == {}
    assert close_code(socket.send(events.TextMessage(PING.ljust(101)))) == 1013
