"""Our MCP messages, held against the wire types of the official SDK for each revision."""

import json

import pytest

from fuzz.serving import Played, converse
from rea_env_conformance.case import Settings
from rea_env_conformance.client import Client, compose
from rea_env_conformance.drivers.stage import make_service

mcp_types = pytest.importorskip("mcp_types", reason="the types come with mcp 2.x")
methods = pytest.importorskip("mcp_types.methods")

STATELESS = "2026-07-28"
VERSIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", STATELESS]
SERVERS = {"state": (False, "full"), "plain": (False, "plain"), "replay": (True, "full")}
CALLS = [
    ("get_notes", {}),
    ("get_notes_by_id", {"id": "77"}),
    ("post_notes", {"body": {"title": "é\ud83d\ude00", "pinned": True}}),
    ("delete_notes_by_id", {"id": "1"}),
    ("get_notes", {"misspelled": "1"}),
    *(("get_samples_by_id", {"id": str(id)}) for id in (4, 8, 10, 12, 15)),
]


def reply(service, version, method, params):
    headers = {"host": "localhost", "content-type": "application/json", "mcp-protocol-version": version}
    if version == STATELESS:
        prefix = "io.modelcontextprotocol/"
        params = params | {"_meta": {f"{prefix}protocolVersion": version, f"{prefix}clientCapabilities": {}}}
        headers |= {"mcp-method": method, "mcp-name": params.get("name", "")}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    response = Client(Played(converse(service, [compose("POST", "/mcp", headers, body)]))).read()
    return mcp_types.jsonrpc_message_adapter.validate_json(response.body)


@pytest.mark.parametrize("server", SERVERS)
@pytest.mark.parametrize("version", VERSIONS)
def test_every_result_is_valid(version, server):
    replay_only, answers = SERVERS[server]
    service = make_service(Settings(answers=answers), replay_only=replay_only)
    handshake = [("initialize", {"protocolVersion": version}), ("ping", {})]
    requests = [("server/discover", {})] if version == STATELESS else handshake
    requests += [("tools/list", {}), *(("tools/call", {"name": n, "arguments": a}) for n, a in CALLS)]
    for method, params in requests:
        message = reply(service, version, method, params)
        assert isinstance(message, mcp_types.JSONRPCResponse)
        methods.validate_server_result(method, version, message.result)


@pytest.mark.parametrize("version", [*VERSIONS, "1999-01-01"])
@pytest.mark.parametrize(("method", "params"), [("absent", {}), ("tools/call", {"name": "absent"})])
def test_every_error_is_valid(version, method, params):
    assert isinstance(reply(make_service(Settings()), version, method, params), mcp_types.JSONRPCError)
