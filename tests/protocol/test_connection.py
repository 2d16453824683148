import pytest

from rea_env.limits import LIMITS
from rea_env.protocol.exchange import Exchange
from rea_env.protocol.messages import Request, pieces
from tests.protocol.wire import BOOK, Client, decode, encode, rpc, serve

PING = encode("POST", "/mcp", rpc("ping"))
HEALTH = encode("GET", "/health")
CHUNKED = {"content-length": None, "transfer-encoding": "chunked"}


def chunks(*parts):
    return b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in (*parts, b""))


def head_of(size):
    return encode("GET", "/health", headers={"pad": "x" * (size - len(HEALTH) - len("pad: \r\n"))})


def padded_ping(size):
    return b'{"jsonrpc":"2.0","id":1,"method":"ping"}'.ljust(size)


STREAMS = {
    "pipelined": (PING + HEALTH + PING, [200, 200, 200]),
    "head at the limit": (PING + head_of(512) + PING, [200, 200, 200]),
    "head past the limit": (PING + head_of(513) + PING, [200, 431]),
    "body at the limit": (encode("POST", "/mcp", padded_ping(2000)) + PING, [200, 200]),
    "body past the limit": (encode("POST", "/mcp", padded_ping(2001)) + PING, [413]),
    "chunks at the limit": (encode("POST", "/mcp", chunks(padded_ping(1999), b" "), CHUNKED), [200]),
    "chunks past the limit": (encode("POST", "/mcp", chunks(padded_ping(2000), b" "), CHUNKED) + PING, [413]),
    "endless chunk line": (encode("POST", "/mcp", b"1\r\nx\r\n1;" + b"x" * 2000 + b"\r\n", CHUNKED), [431]),
    "bad chunk": (encode("POST", "/mcp", b"1\r\nxyz\r\n", CHUNKED), [400]),
    "two framings": (encode("POST", "/mcp", chunks(b"{}"), {"transfer-encoding": "chunked"}), [400]),
    "expectation": (encode("POST", "/mcp", rpc("ping"), {"expect": "100-continue"}) + PING, [100, 200, 200]),
    "refused expectation": (encode("POST", "/mcp", padded_ping(2001), {"expect": "100-continue"}), [413]),
    "close": (encode("GET", "/health", headers={"connection": "close"}) + PING, [200]),
    "HTTP/1.0": (b"GET /health HTTP/1.0\r\n\r\n" + PING, [200]),
    "absolute target": (encode("GET", "http://localhost/health"), [200]),
    "another upgrade": (encode("GET", "/health", headers={"upgrade": "h2c"}) + PING, [200, 200]),
    "unknown route": (encode("POST", "/nowhere", {}) + PING, [404, 200]),
    "empty lines": (b"\r\n" + PING + b"\r\n\n" + HEALTH + b"\r\n", [200, 200]),
    "target as typed": (encode("GET", "/app/books?q=jardín") + PING, [200, 200]),
    "escaped past the limit": (encode("GET", "/health?" + "é" * 100), [431]),
    "TLS": (b"\x16\x03\x01\x02\x00", [400]),
}


@pytest.mark.parametrize("name", STREAMS)
def test_output_is_the_same_however_the_input_is_cut(name):
    data, statuses = STREAMS[name]
    outputs = set()
    for size in (1, 7, 511, len(data)):
        service = serve(head_bytes=512, request_body_bytes=2000)
        client = Client(service)
        output = b"".join(client.feed(data[at : at + size]) for at in range(0, len(data), size))
        client.connection.receive_eof()
        outputs.add(output + client.drain())
        assert client.connection.closed
        assert service.buffered_bytes == 0
    (output,) = outputs
    assert [reply.status for reply in decode(output)] == statuses


def test_a_length_of_thousands_of_digits_is_refused(client):
    assert client.post("/mcp", b"", {"content-length": "9" * 5000}).status in (400, 413)
    assert client.connection.closing


@pytest.mark.parametrize("route", ["/mcp", "/agentenv"])
def test_a_large_body_is_refused_before_it_is_sent(client, route):
    reply = client.post(route, b"", {"content-length": LIMITS.request_body_bytes + 1})
    assert (reply.fault, reply.json["id"], reply.headers["connection"]) == ((413, -32000), None, "close")


def test_after_a_refusal_input_is_dropped_for_a_moment(client):
    client.feed(b"nonsense\r\n\r\n")
    assert client.feed(PING * 5000) == b""
    assert client.connection.wants_data and not client.connection.closed
    client.wait(LIMITS.linger_seconds)
    assert client.connection.closed


def test_a_pipelined_request_waits_until_the_response_before_it_is_taken(client):
    before = Client(client.service).state()
    client.connection.receive_data(PING + encode("POST", "/app/books", BOOK))
    client.connection.data_to_send(0)
    assert Client(client.service).state() == before
    assert client.reply().status == 201


def test_head_has_the_length_and_no_body():
    for service in (serve(), serve(assured_bytes=1)):
        client = Client(service)
        whole, head = client.get("/health"), client.request("HEAD", "/health")
        assert (head.headers, head.body) == (whole.headers, b"")
        assert client.get("/health") == whole


def test_an_idle_connection_is_closed_in_silence(client):
    client.feed(PING)
    client.wait(LIMITS.keep_alive_seconds - 1)
    assert not client.connection.closed
    assert client.wait(1) == b""
    assert client.connection.closed


@pytest.mark.parametrize(("sent", "seconds"), [(10, LIMITS.head_seconds), (-10, LIMITS.body_seconds)])
def test_a_trickle_does_not_move_the_deadline(client, sent, seconds):
    client.feed(PING[:sent])
    assert client.wait(seconds - 1) + client.feed(PING[sent : sent + 1]) == b""
    assert decode(client.wait(1))[0].fault == (408, -32000)
    assert client.connection.closing


def test_a_reader_that_stalls_is_dropped_and_its_response_freed():
    client = Client(serve(write_bytes=1000))
    client.connection.receive_data(encode("POST", "/agentenv", rpc("data/get")))
    assert len(client.connection.data_to_send(0)) == 1000
    client.connection.time_out(LIMITS.write_seconds - 1)
    assert len(client.connection.data_to_send(LIMITS.write_seconds - 1)) == 1000
    assert client.service.buffered_bytes > 2000 and client.connection.busy
    client.wait(2 * LIMITS.write_seconds)
    assert client.connection.closed and client.service.buffered_bytes == 0


def test_connections_past_the_limit_are_refused_until_one_closes():
    service = serve(connections=2)
    first, second, third = (Client(service) for _ in range(3))
    assert third.reply() is None
    refusal = third.get("/health")
    assert decode(Client(service).wait(LIMITS.linger_seconds)) == [refusal]
    assert (refusal.fault, refusal.headers["retry-after"]) == ((503, -32000), "1")
    assert second.get("/health").status == 200
    for _ in range(2):
        third.connection.close()
        first.connection.close()
    assert [Client(service).get("/health").status for _ in range(2)] == [200, 503]


def test_full_buffers_refuse_large_bodies_and_admit_small_ones():
    service = serve(buffered_bytes=3000, assured_bytes=100)
    hoarder = Client(service)
    hoarder.feed(encode("POST", "/mcp", padded_ping(3000), {"content-length": 3001}))
    assert Client(service).post("/mcp", padded_ping(101)).fault == (503, -32000)
    assert Client(service).post("/mcp", padded_ping(100)).status == 200
    hoarder.connection.close()
    assert Client(service).post("/mcp", padded_ping(101)).status == 200


def test_a_head_that_another_parser_read_has_the_same_bound():
    def refusal(size):
        return Exchange(serve(), Request("GET", "/health", {}, head_bytes=size), 0).response

    assert refusal(LIMITS.head_bytes) is None
    assert refusal(LIMITS.head_bytes + 1).status == 431


@pytest.mark.parametrize("size", [1, 3, 4, 100])
def test_pieces_hold_the_same_bytes(size):
    cut = list(pieces([b"", b"abcde", b"f", b"", b"ghijkl"], size))
    assert b"".join(cut) == b"abcdefghijkl"
    assert {len(piece) for piece in cut[:-1]} <= {size} and cut[-1]


def test_a_target_as_typed_means_its_escaped_form_and_the_body_is_untouched():
    client = Client(serve())
    (found,) = decode(client.feed(encode("GET", "/app/books?q=jardín")))
    assert [book["title"] for book in found.json] == ["El jardín de cobre"]
    body = '{"title": "Río"}'.encode()
    (created,) = decode(client.feed(encode("POST", "/app/books", chunks(body), CHUNKED)))
    assert created.json["title"] == "Río"


def test_an_empty_line_after_a_body_starts_no_request():
    client = Client(serve())
    client.feed(PING + b"\r\n")
    assert client.connection.deadline == LIMITS.keep_alive_seconds


def test_pipelined_requests_give_other_connections_a_turn(client):
    client.connection.receive_data(encode("GET", "/health") * 2)
    turns = [client.connection.has_more_work for _ in iter(lambda: client.connection.data_to_send(0), b"")]
    assert turns == [True, False]
