import base64
import json

import pytest

from rea_env.protocol.mcp import HANDSHAKE_VERSIONS
from rea_env.runtime.episode import Episode
from tests.protocol.wire import Client, library, notification, rpc, serve, tool

VERSION = "io.modelcontextprotocol/protocolVersion"
META = {VERSION: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
READ = {"name": "get_books_by_id", "arguments": {"id": "1"}}


def stateless(client, method, params=None, /, meta=META, **headers):
    params = params or {}
    mirrored = {"protocol_version": meta.get(VERSION), "method": method, "name": params.get("name")} | headers
    sent = {f"mcp-{name.replace('_', '-')}": value for name, value in mirrored.items()}
    return client.post("/mcp", rpc(method, params | {"_meta": meta}), sent)


@pytest.mark.parametrize(
    ("asked", "given"),
    [
        *zip(HANDSHAKE_VERSIONS, HANDSHAKE_VERSIONS, strict=True),
        ("2026-07-28", "2025-11-25"),
        ([], "2025-11-25"),
    ],
)
def test_the_handshake(client, asked, given):
    reply = client.post("/mcp", rpc("initialize", {"protocolVersion": asked}, id=0))
    assert (reply.result["protocolVersion"], reply.result["capabilities"]) == (given, {"tools": {}})
    assert reply.result["serverInfo"]["name"] == library().name
    assert "untrusted" in reply.result["instructions"].lower()
    assert "mcp-session-id" not in reply.headers


def test_tools_are_the_same_in_both_eras_and_on_the_card(client):
    tools = client.post("/mcp", rpc("tools/list")).result["tools"]
    assert stateless(client, "tools/list").result["tools"] == tools
    on_card = client.get("/.well-known/agent-env.json").json["capabilities"]["tools"]
    assert on_card == [{k: v for k, v in each.items() if k != "annotations"} for each in tools]


def test_an_answer_is_text_and_structure_and_marked_untrusted(client):
    for result in (
        client.post("/mcp", rpc("tools/call", READ)).result,
        stateless(client, "tools/call", READ).result,
    ):
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        assert result["structuredContent"]["body"]["id"] == 1
        assert result["_meta"]["provenance"]["untrusted_content"] is True


def test_a_refusal_is_a_tool_error(client):
    result = client.post("/mcp", tool("get_books_by_id", idd="1")).result
    assert result["isError"] and result["_meta"]["provenance"]["untrusted_content"]
    assert json.loads(result["content"][0]["text"])["code"] == "invalid_request"


def test_arguments_may_be_omitted(client):
    assert client.post("/mcp", rpc("tools/call", {"name": "get_books"})).result["structuredContent"]["body"]


@pytest.mark.parametrize(
    "message",
    [
        rpc("tools/call"),
        rpc("tools/call", []),
        rpc("tools/call", {"name": "no_such_tool"}),
        rpc("tools/call", {"name": "get_books", "arguments": []}),
        rpc("tools/list", {"cursor": "2"}),
    ],
)
def test_invalid_params(client, message):
    assert client.post("/mcp", message).fault == (200, -32602)


def test_what_only_mcp_refuses_or_accepts(client):
    assert client.post("/mcp", rpc("ping", id=None)).fault == (400, -32600)
    assert client.post("/mcp", [rpc("initialize", {})]).fault == (400, -32600)
    assert client.post("/mcp", rpc("server/discover")).fault == (200, -32601)
    assert client.post("/mcp", {"jsonrpc": "2.0", "id": 4, "result": {}}).status == 202
    assert client.post("/mcp", rpc("ping"), {"mcp-protocol-version": "1999-01-01"}).status == 400
    assert client.post("/mcp", rpc("ping"), {"mcp-protocol-version": "2025-06-18"}).result == {}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"accept": "text/event-stream, Application/JSON;q=0.9"}, 200),
        ({"accept": "*/*", "content-type": "application/json; charset=utf-8"}, 200),
        ({"accept": "text/event-stream"}, 406),
        ({"content-type": "text/plain"}, 415),
        ({"content-type": None}, 415),
    ],
)
def test_media_types(client, headers, status):
    assert client.post("/mcp", rpc("ping"), headers).status == status


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_there_is_no_stream_and_no_session(client, method):
    reply = client.request(method, "/mcp")
    assert (reply.status, reply.headers["allow"]) == (405, "POST")


@pytest.mark.parametrize(
    ("method", "params"), [("server/discover", {}), ("tools/list", {}), ("tools/call", READ)]
)
def test_stateless_results(client, method, params):
    result = stateless(client, method, params).result
    assert result["resultType"] == "complete"
    assert result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == library().name
    assert ({"ttlMs", "cacheScope"} <= set(result)) == (method != "tools/call")


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"meta": {VERSION: "2026-07-28"}, "method": None}, (400, -32602)),
        ({"protocol_version": None}, (400, -32020)),
        ({"protocol_version": "2025-11-25"}, (400, -32020)),
        ({"name": None}, (400, -32020)),
        ({"name": "get_books"}, (400, -32020)),
        ({"name": "=?base64?*?="}, (400, -32020)),
        ({"name": "get_books_by_id\r\nmcp-name: get_books_by_id"}, (400, -32020)),
        ({"meta": META | {VERSION: "2030-01-01"}, "name": None}, (400, -32020)),
        ({"meta": META | {VERSION: "2030-01-01"}}, (400, -32022)),
    ],
)
def test_stateless_faults_in_order(client, change, fault):
    reply = stateless(client, "tools/call", READ, **change)
    assert (reply.fault, reply.json["id"]) == (fault, 1)


def test_other_stateless_rules(client):
    version = {"mcp-protocol-version": "2026-07-28"}
    wrapped = f"=?base64?{base64.b64encode(b'get_books_by_id').decode()}?="
    assert stateless(client, "tools/call", READ, name=wrapped).status == 200
    assert stateless(client, "tools/call", {"name": "no_such_tool"}).fault == (200, -32602)
    assert {stateless(client, method).fault for method in ("initialize", "ping")} == {(404, -32601)}
    assert client.post("/mcp", rpc("tools/list", {"_meta": META}), version).fault == (400, -32020)
    assert client.post("/mcp", [rpc("tools/list")], version).fault == (400, -32600)
    assert client.post("/mcp", notification("notifications/cancelled"), version).status == 202


def test_our_own_fault_costs_one_call(monkeypatch):
    for name in ("call", "request", "reset"):
        monkeypatch.setattr(Episode, name, lambda *_: 1 / 0)
    faults = []
    client = Client(serve(on_fault=faults.append))
    assert client.post("/mcp", tool("get_books")).fault == (200, -32603)
    assert client.post("/agentenv", rpc("data/reset")).fault == (500, -32603)
    assert client.get("/app/books").json["code"] == "internal_error"
    assert len(faults) == 3 and client.state()
    with pytest.raises(ZeroDivisionError):
        Client(serve()).get("/app/books")


@pytest.mark.parametrize(("version", "status"), [("2025-11-25", 202), ("2026-07-28", 202), ("bogus", 400)])
def test_a_notification_is_held_to_its_version(client, version, status):
    headers = {"mcp-protocol-version": version}
    assert client.post("/mcp", notification("notifications/initialized"), headers).status == status
