"""The environment card, which the agentenv framework reads before it connects."""

from __future__ import annotations

from rea_env.jsonvalue import Json, dumps_bytes
from rea_env.protocol.dataplane import OPERATIONS
from rea_env.protocol.messages import Response
from rea_env.runtime.world import World

_FORMAT = "rea-state/v1"
_INTAKE = {
    "uri": "urn:agentenv:intake/v1",
    "description": "data/add replaces the whole environment state with one rea-state/v1 document; "
    "data/get returns the current state in the same format.",
    "params": {
        "add": [
            {"part": "data", "format": _FORMAT, "load": "replace"},
            {"part": "file", "format": _FORMAT, "mimeTypes": ["application/json"], "load": "replace"},
        ],
        "get": [{"part": "data", "format": _FORMAT}],
    },
}
BEGIN_URI = "urn:rea-env:begin/v1"
_OPENING = (
    b'{"name":%b,"protocolVersion":"1.0","url":%b,"preferredTransport":"JSONRPC",'
    b'"additionalInterfaces":[{"url":%b,"transport":"mcp"}],"capabilities":{"extensions":%b,"tools":'
)
_CLOSING = b',"operations":%b},"children_environments":null}'


def card(world: World, base_path: str, *, has_starts: bool) -> Response:
    stateful = world.mode == "state"
    extensions: list[Json] = [_INTAKE] if stateful else []
    if has_starts:
        extensions.append(
            {
                "uri": BEGIN_URI,
                "description": "Puts the state at the start of the named task, once.",
                "params": {"endpoint": f"{base_path}/begin", "methods": {"begin": {"method": "POST"}}},
            }
        )
    members = (world.name, f"{base_path}/agentenv", f"{base_path}/mcp", extensions or None)
    opening = _OPENING % tuple(map(dumps_bytes, members))
    closing = _CLOSING % dumps_bytes(list(OPERATIONS) if stateful else [])
    return Response(200, (opening, world.catalog.card_listing, closing))
