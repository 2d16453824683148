"""A request that comes whole takes a shorter way than one that comes in pieces. Both must end alike."""

import pytest

from rea_env.protocol.heads import UsualHeads
from rea_env.protocol.messages import sends_body, with_length
from tests.protocol.wire import Client, add_file, encode, notification, serve, tool

DATE = "Sun, 06 Nov 1994 08:49:37 GMT"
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
    "two lengths that differ": encode("POST", "/mcp", b"{}", {"Content-Length": 0}),
    "length without a space": b"POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-length:2\r\n\r\n{}",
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
    whole.service.date = bytewise.service.date = DATE.encode()
    assert whole.feed(data) == b"".join(bytewise.feed(data[n : n + 1]) for n in range(len(data)))
    assert whole.connection.closing == bytewise.connection.closing
    assert whole.connection.deadline == bytewise.connection.deadline
    assert whole.service.buffered_bytes == bytewise.service.buffered_bytes


def test_a_remembered_head_is_held_to_each_servers_own_limit():
    assert Client(serve()).get("/health").status == 200
    assert Client(serve(head_bytes=40)).get("/health").status == 431


def test_requests_share_no_headers_and_few_heads_are_kept():
    heads = UsualHeads(1024)
    for number in [0, 0, *range(30)]:
        request, _, _ = heads.read(
            bytearray(encode("GET", "/", headers={"x": number, "content-length": None}))
        )
        assert request.headers.pop(b"x") == b"%d" % number
    assert len(heads._known) <= 8


@pytest.mark.parametrize("target", ["/health", "/.well-known/agent-env.json", "/absent"])
def test_responses_carry_the_date_that_the_transport_gave(client, target):
    client.service.date = DATE.encode()
    assert client.get(target).headers["date"] == DATE


@pytest.mark.parametrize("version", ["2.0", "0.9", "3.1"])
def test_only_http_1_is_spoken(client, version):
    answer = client.feed(f"GET /health HTTP/{version}\r\nhost: localhost\r\n\r\n".encode())
    assert answer.startswith(b"HTTP/1.1 400 ") and client.connection.closing


def test_a_205_says_that_it_is_empty():
    assert not sends_body("POST", 205)
    assert with_length(205, (), 7) == ((b"content-length", b"0"),)
