"""Any line, sent to /agentenv, to /mcp or on standard input, gets JSON-RPC replies with documented codes.

A reply's id is one that was sent, a refused call changes nothing, and the state always loads back.
"""

from __future__ import annotations

from collections.abc import Iterable

from fuzz.serving import ask, assert_state_loads_back, cut, new_service, shared_state
from rea_env.jsonvalue import Json, dig, same
from rea_env.protocol.stdio import StdioConnection
from rea_env_conformance import patterns

_CODES = [-32700, -32600, -32601, -32602, -32000, -32020, -32022]
_REPLY = {
    "jsonrpc": "2.0",
    "id": {"$either": ["$string", "$number", None]},
    "$either": [
        {"result": "$object", "error": "$absent"},
        {"result": "$absent", "error": {"code": {"$either": _CODES}, "message": "$string"}},
    ],
}


def _messages(text: bytes) -> list[Json]:
    document = patterns.parse(text)
    return document if isinstance(document, list) else [document]


def _refused(reply: Json) -> bool:
    return "error" in reply or dig(reply, ("result", "isError")) is True


def _over_stdio(chunks: Iterable[bytes]) -> bytes:
    connection, sent = StdioConnection(new_service()), bytearray()
    for chunk in (*chunks, None):
        if chunk is None:
            connection.receive_eof()
        else:
            connection.receive_data(chunk)
        while data := connection.data_to_send(0):
            sent += data
    assert connection.closed
    return bytes(sent)


def check(data: bytes) -> None:
    service = new_service()
    start = shared_state(service)
    for line in data.split(b"\n")[:8]:
        for route in ("/agentenv", "/mcp"):
            before = shared_state(service)
            response = ask(service, "POST", route, line)
            assert (response.status == 202) == (response.body == b"")
            replies = _messages(response.body) if response.body else []
            patterns.check({"$each": _REPLY}, replies)
            for reply in replies:
                if reply["id"] is not None:
                    assert any(same(reply["id"], dig(one, ("id",))) for one in _messages(line)), "a new id"
            if response.body.startswith(b"{") and _refused(replies[0]):
                assert shared_state(service) == before, "a refused call changed the state"
    if shared_state(service) != start:
        assert_state_loads_back(service)
    sent = _over_stdio([data])
    assert _over_stdio(cut(data)) == sent, "the output depends on the chunking"
    for line in sent.split(b"\n")[:-1]:
        patterns.check({"$each": _REPLY}, _messages(line))
