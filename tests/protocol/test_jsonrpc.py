import json

import pytest

from tests.protocol.wire import Client, notification, rpc, serve

ROUTES = {"/mcp": "ping", "/agentenv": "data/reset"}
INVALID_STATUS = {"/mcp": 400, "/agentenv": 200}
pytestmark = pytest.mark.parametrize("route", ROUTES)


def with_id(route, literal):
    return b'{"jsonrpc":"2.0","id":%b,"method":"%b"}' % (literal, ROUTES[route].encode())


@pytest.mark.parametrize("body", [b"", b"{", b"\xff", b"NaN", b"[" * 100_000, b"1" * 257])
def test_a_body_that_is_not_json(client, route, body):
    reply = client.post(route, body)
    assert (reply.fault, reply.json["id"]) == ((400, -32700), None)


@pytest.mark.parametrize("literal", [b"0", b"-9007199254740991", b"9007199254740991", b"1.5", b'"\\ud800"'])
def test_ids_are_echoed(client, route, literal):
    assert (
        client.post(route, with_id(route, literal)).body == b'{"jsonrpc":"2.0","id":%b,"result":{}}' % literal
    )


@pytest.mark.parametrize(
    "literal", [b"9007199254740992", b"1e20", b"1e400", b"0.10000000000000000001", b"true", b"[]", b"{}"]
)
def test_unsafe_ids_are_never_echoed(client, route, literal):
    reply = client.post(route, with_id(route, literal))
    assert (reply.fault, reply.json["id"]) == ((INVALID_STATUS[route], -32600), None)


@pytest.mark.parametrize(
    ("message", "echoed"),
    [
        (7, None),
        ({}, None),
        ([], None),
        ({"id": 3, "method": "ping"}, 3),
        ({"jsonrpc": "2.0", "id": 3}, 3),
        ({"jsonrpc": "2.0", "method": 1}, None),
        ({"jsonrpc": "2.0", "id": 3, "method": "ping", "params": None}, 3),
    ],
)
def test_invalid_requests(client, route, message, echoed):
    reply = client.post(route, message)
    assert (reply.fault, reply.json["id"]) == ((INVALID_STATUS[route], -32600), echoed)


def test_notifications_get_no_body(client, route):
    for body in (notification("unknown"), [notification(ROUTES[route])] * 2):
        reply = client.post(route, body)
        assert (reply.status, reply.body) == (202, b"")


def test_a_batch_gets_one_reply_a_request(client, route):
    reply = client.post(route, [rpc(ROUTES[route], id="a"), notification("x"), 5, rpc("unknown", id="b")])
    summary = [(each["id"], each.get("error", {}).get("code")) for each in reply.json]
    assert (reply.status, summary) == (200, [("a", None), (None, -32600), ("b", -32601)])
    assert reply.json[2]["error"]["message"] == "method not found: unknown"


def test_the_batch_limit(client, route):
    assert len(client.post(route, [rpc(ROUTES[route])] * 100).json) == 100
    assert client.post(route, [rpc(ROUTES[route])] * 101).fault == (INVALID_STATUS[route], -32600)


READS = {"/mcp": "tools/list", "/agentenv": "data/get"}


def test_a_lone_reply_at_the_budget_and_past_it(client, route):
    size = len(client.post(route, rpc(READS[route])).body)
    assert "result" in Client(serve(response_bytes=size)).post(route, rpc(READS[route])).json
    error = Client(serve(response_bytes=size - 1)).post(route, rpc(READS[route])).error
    assert (error["code"], error["data"]) == (-32000, {"max_response_bytes": size - 1, "reply_bytes": size})


@pytest.mark.parametrize("slack", range(0, 2000, 100))
def test_a_batch_stays_within_the_budget_and_answers_every_request(client, route, slack):
    budget = 2 * len(client.post(route, rpc(READS[route])).body) + slack
    batch = [*(rpc(READS[route], id=n) for n in range(4)), rpc(ROUTES[route], id="x" * 200)]
    reply = Client(serve(response_bytes=budget)).post(route, batch)
    assert len(reply.body) <= budget
    assert ["result" in each for each in reply.json] in ([1, 0, 0, 0, 1], [1, 1, 0, 0, 1])
    assert slack < 1500 or "result" in reply.json[1]


def test_the_budget_shrinks_while_the_buffers_are_full(route):
    service = serve(buffered_bytes=1000, catalog_bytes=100)
    body = json.dumps(rpc(READS[route])).encode()
    assert Client(service).post(route, body).error["data"]["max_response_bytes"] == 1000 - len(body)
