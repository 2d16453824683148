"""A request that comes whole takes a shorter way than one that comes in pieces. Both must end alike."""

import pytest

from tests.protocol.wire import Client, add_file, encode, notification, serve, tool

READ = tool("get_books_by_id", id="1")
REQUESTS = {
    "call": encode("POST", "/mcp", READ),
    "no body": encode("GET", "/app/books/1", headers={"content-length": None}),
    "HEAD": encode("HEAD", "/app/books/1"),
    "empty response": encode("POST", "/mcp", notification("notifications/initialized")),
    "response in parts": encode("POST", "/mcp", [READ, READ]),
    "pending": encode("POST", "/agentenv", add_file(uri="https://states.test/a")),
    "foreign host": encode("POST", "/mcp", READ, {"host": "other.test"}),
    "over the body limit": encode("POST", "/mcp", b" " * 3001),
    "over the assured bytes": encode("POST", "/mcp", b" " * 2001),
    "close": encode("POST", "/mcp", READ, {"connection": "keep-alive, Close"}),
    "repeated length": encode("POST", "/mcp", b"{}", {"content-length": "2, 2"}),
    "bad length": encode("POST", "/mcp", b"{}", {"content-length": "+2"}),
    "long head": encode("GET", "/health", headers={"x": "y" * 1024}),
    "HTTP/1.0": b"GET /health HTTP/1.0\r\n\r\n",
    "no headers": b"GET /health HTTP/1.1\r\n\r\n",
    "headers that end in line feeds": b"GET /health HTTP/1.1\r\nhost: localhost\n\n",
    "folded line": b"GET /health HTTP/1.1\r\n host: localhost\r\n\r\n",
    "bare line feeds": b"GET /health HTTP/1.1\nhost: localhost\n\n",
}


@pytest.mark.parametrize("request_", REQUESTS.values(), ids=REQUESTS)
def test_whole_and_bytewise_give_the_same_bytes(request_):
    data = request_ * 2 + encode("GET", "/ready")
    whole, bytewise = (Client(serve(request_body_bytes=3000, assured_bytes=2000)) for _ in range(2))
    assert whole.feed(data) == b"".join(bytewise.feed(data[n : n + 1]) for n in range(len(data)))
    assert whole.connection.closing == bytewise.connection.closing
    assert whole.connection.deadline == bytewise.connection.deadline
    assert whole.service.buffered_bytes == bytewise.service.buffered_bytes


def test_a_remembered_head_is_held_to_each_servers_own_limit():
    assert Client(serve()).get("/health").status == 200
    assert Client(serve(head_bytes=40)).get("/health").status == 431
