"""Asks a server what it is, to learn which cases apply. Nothing here changes its state."""

from __future__ import annotations

from contextlib import closing, suppress
from urllib.parse import urlsplit

from rea_env.jsonvalue import Json, dig
from rea_env.protocol.access import is_loopback
from rea_env_conformance.case import Step
from rea_env_conformance.client import Reply
from rea_env_conformance.drivers import Server
from rea_env_conformance.patterns import Mismatch, matches, parse
from rea_env_conformance.player import HANDSHAKE, Facts, Player

_OPERATIONS = ("data/reset", "data/add", "data/get")
_RECORDED_TOOL = {"description": {"$matches": "^Untrusted captured API catalog"}}
# With plain answers, which cite no Evidence, the specimen's cases would not find what they look for.
_SPECIMEN_TOOL = {"name": "get_conformance_specimen", "description": {"$matches": "evidence ev_"}}
_INTAKE = {"uri": "urn:agentenv:intake/v1", "params": {"add": {"$some": {"format": "rea-state/v1"}}}}
_READ_TOOL = {
    "name": {"$matches": r"\A[A-Za-z0-9_.-]+\Z"},
    "annotations": {"readOnlyHint": True},
    "inputSchema": {"required": {"$either": ["$absent", []]}},
}
#: The needs that a card shows to be met, each by a pattern of its capabilities.
_CAPABILITIES: dict[str, Json] = {
    "recorded": {"tools": {"$some": _RECORDED_TOOL}},
    "replay": {"tools": {"$some": _RECORDED_TOOL}, "operations": []},
    "state": {"extensions": {"$some": _INTAKE}},
    "specimen": {"tools": {"$some": _SPECIMEN_TOOL}},
}


def survey(server: Server, control_token: str | None = None) -> Facts:
    """Raises OSError if the server cannot be reached, or does not speak HTTP."""
    facts = Facts()
    base = urlsplit(server.url)
    if base.hostname == "localhost" or is_loopback(base.hostname or ""):
        facts.offers.add("loopback")
    with closing(Player(server, facts)) as player:
        try:
            card = _document(player.play(Step(http="GET /.well-known/agent-env.json")))
        except Mismatch as mismatch:
            raise ConnectionError(str(mismatch)) from mismatch
        if isinstance(card, dict):
            _read_card(card, base.path, facts)
        _survey_control(player, facts, control_token)
        _survey_mcp(player, facts)
        if matches({"fingerprint": "$string"}, _document(player.try_to_play(Step(http="GET /health")))):
            facts.offers.add("rea-env")
            if player.try_to_play(Step(http="GET /ws")).status != 307:
                facts.offers.add("episodes")
    return facts


def _document(reply: Reply) -> Json:
    with suppress(Mismatch):
        return parse(reply.message) if reply.status == 200 else None
    return None


def _elements(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def _read_card(card: dict[str, Json], prefix: str, facts: Facts) -> None:
    capabilities = card.get("capabilities")
    facts.offers.add("card")
    facts.offers.update(need for need, pattern in _CAPABILITIES.items() if matches(pattern, capabilities))
    operations = dig(capabilities, ("operations",))
    # A card that lists no operations claims all three.
    facts.offers.update(one for one in _OPERATIONS if not isinstance(operations, list) or one in operations)
    urls: dict[str, Json] = {"/agentenv": card.get("url")}
    for interface in _elements(card.get("additionalInterfaces")):
        if matches({"transport": "mcp"}, interface):
            urls["/mcp"] = interface.get("url")
    for route, path in urls.items():
        if matches({"$matches": r"\A/[!-~]*\Z"}, path):
            facts.routes[route] = path if path.startswith(f"{prefix}/") else prefix + path


def _survey_control(player: Player, facts: Facts, control_token: str | None) -> None:
    probe = Step(http="POST /agentenv", body='{"jsonrpc": "2.0", "id": 1, "method": "conformance/absent"}')
    status = player.try_to_play(probe).status
    # The token goes only to a server that asks for one.
    if status == 401 and control_token:
        facts.headers["authorization"] = f"Bearer {control_token}"
        status = player.try_to_play(probe).status
    if status != 401:
        facts.offers.add("control")


def _survey_mcp(player: Player, facts: Facts) -> None:
    session = player.try_to_play(HANDSHAKE).headers.get("mcp-session-id")
    if session is None:
        facts.offers.add("sessionless")
    tools = _elements(dig(_document(player.try_to_play(Step(mcp="tools/list"))), ("result", "tools")))
    if session is not None:
        player.try_to_play(Step(http="DELETE /mcp", headers={"mcp-session-id": session}))
    for tool in tools:
        if matches(_READ_TOOL, tool):
            facts.values["read_tool"] = tool["name"]
            if player.try_to_play(Step(call=tool["name"])).status == 200:
                facts.offers.add("read-tool")
                break
    if player.try_to_play(Step(mcp="server/discover", stateless=True)).status == 200:
        facts.offers.add("stateless")
