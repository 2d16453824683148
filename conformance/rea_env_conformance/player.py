"""Plays steps against one server."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from rea_env.errors import ReaError
from rea_env.jsonvalue import Json, dumps
from rea_env.protocol.loads import LoadFailure
from rea_env_conformance.case import Step
from rea_env_conformance.client import Client, Reply, compose
from rea_env_conformance.drivers import OwnServer, Server
from rea_env_conformance.expectations import check_reply
from rea_env_conformance.patterns import Mismatch, shown
from rea_env_conformance.templates import fill

HANDSHAKE = Step(
    mcp="initialize",
    params='{"protocolVersion": "2025-11-25", "capabilities": {},'
    ' "clientInfo": {"name": "rea-env-conformance", "version": "1"}}',
)

_INITIALIZED = Step(http="POST /mcp", body='{"jsonrpc": "2.0", "method": "notifications/initialized"}')
_STATELESS_VERSION = "2026-07-28"
_STATELESS_META = (
    f'"_meta": {{"io.modelcontextprotocol/protocolVersion": "{_STATELESS_VERSION}",'
    ' "io.modelcontextprotocol/clientCapabilities": {}}'
)
_UPGRADE = {
    "connection": "Upgrade",
    "upgrade": "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": base64.b64encode(bytes(range(16))).decode(),
}


@dataclass
class Facts:
    """What is known of a server before any case runs."""

    #: The needs that it meets.
    offers: set[str] = field(default_factory=set)
    #: Where its card puts `/mcp` and `/agentenv`.
    routes: dict[str, str] = field(default_factory=dict)
    #: What templates may name.
    values: dict[str, Json] = field(default_factory=dict)
    #: Sent with every request.
    headers: dict[str, str] = field(default_factory=dict)


class Player:
    """One case's connections, MCP session and saved values. Close it to end them."""

    def __init__(self, server: Server, facts: Facts) -> None:
        self._server = server
        self._facts = facts
        self._base = urlsplit(server.url)
        self._values = {"host": self._base.netloc, "base": server.url, "prefix": self._base.path}
        self._values |= facts.values
        if isinstance(server, OwnServer):
            self._values |= server.values
        self._clients: dict[str, Client] = {}
        self._labelled: dict[str, bytes] = {}
        self._session: dict[str, str] | None = None

    def play(self, step: Step) -> Reply:
        """Take the step, and raise a Mismatch unless all comes of it that should."""
        if step.on is None and (step.http or step.rpc or step.mcp or step.call or step.raw or step.upgrade):
            with closing(self._server.connect()) as wire:
                return self._play(step, Client(wire))
        if step.on is not None and step.on not in self._clients:
            self._clients[step.on] = Client(self._server.connect())
        return self._play(step, self._clients.get(step.on or ""))

    def try_to_play(self, step: Step) -> Reply:
        """Take a step on which no verdict rests. Where it goes wrong, the reply is empty."""
        try:
            return self.play(step)
        except Mismatch:
            return Reply()

    def close(self) -> None:
        for client in self._clients.values():
            client.wire.close()
        if self._session:
            self.try_to_play(Step(http="DELETE /mcp"))

    @property
    def _own(self) -> OwnServer:
        assert isinstance(self._server, OwnServer), "the case must need own-server"
        return self._server

    def _play(self, step: Step, client: Client | None) -> Reply:
        reply = self._act(step)
        if client is not None and self._send(step, client) and not step.later:
            reply = client.read()
        if reply is not None:
            self._values |= check_reply(step, reply, self._values)
            if step.label and self._labelled.setdefault(step.label, reply.body) != reply.body:
                raise Mismatch(f"expected the same bytes as before, got {shown(reply.body)}")
        if (reply is None or step.then or step.downloading is not None) and isinstance(
            self._server, OwnServer
        ):
            self._server.settle()
        if step.downloading is not None and self._own.downloading() != step.downloading:
            raise Mismatch("expected a download" if step.downloading else "expected no download")
        if client is not None and step.then is not None:
            (client.expect_closed if step.then == "closed" else client.expect_quiet)()
        return reply or Reply()

    def _act(self, step: Step) -> Reply | None:
        """Do what needs no connection."""
        if step.wait is not None:
            self._server.wait(step.wait)
        elif step.do == "stop":
            self._own.stop()
        elif step.do == "list-with-sdk":
            return self._list_with_sdk()
        elif step.deliver is not None or step.fail is not None:
            if not self._own.downloading():
                raise Mismatch("expected a download")
            content = self._fill(step.deliver or "", step.size).encode()
            self._own.finish_download(LoadFailure(step.fail, "it failed") if step.fail else content)
        return None

    def _list_with_sdk(self) -> Reply:
        from rea_env_transports.client import talk

        try:
            tools = talk(self._base._replace(path=self._path("/mcp")).geturl(), lambda mcp: mcp.tools())
        except ReaError as error:
            raise Mismatch(error.message) from error
        return Reply(dumps(tools).encode())

    def _send(self, step: Step, client: Client) -> bool:
        """Do what needs a connection, and tell whether a reply is due."""
        if step.do in ("leave", "half-close"):
            (client.wire.close if step.do == "leave" else client.wire.half_close)()
            return False
        if step.raw is not None:
            client.wire.send(self._fill(step.raw, step.size).encode("latin-1"))
        elif step.message is not None:
            client.send_message(self._fill(step.message, step.size), step.pieces)
        elif step.http or step.upgrade or step.rpc or step.mcp or step.call:
            client.method, target, headers, body = self._request(step)
            client.wire.send(compose(client.method, target, headers, body, step.pieces))
        else:
            return step.do == "read"
        return True

    def _request(self, step: Step) -> tuple[str, str, dict[str, str], bytes]:
        headers = {"host": self._base.netloc, "accept": "application/json, text/event-stream"}
        line, body = step.http or f"GET {step.upgrade}", step.body
        if step.rpc or step.mcp or step.call:
            line, body = f"POST {step.at}{'/agentenv' if step.rpc else '/mcp'}", _envelope(step)
        method, _, target = self._fill(line).partition(" ")
        if body:
            headers["content-type"] = "application/json"
        if step.upgrade:
            headers |= _UPGRADE
        elif step.stateless:
            headers |= {
                "mcp-protocol-version": _STATELESS_VERSION,
                "mcp-method": "tools/call" if step.call else step.mcp or "",
                "mcp-name": self._fill(step.call or ""),
            }
        elif target == "/mcp" and step.mcp != "initialize":
            headers |= self._session_headers()
        headers |= self._facts.headers | {name: self._fill(value) for name, value in step.headers.items()}
        return method, self._path(target), headers, self._fill(body, step.size).encode()

    def _session_headers(self) -> Mapping[str, str]:
        if self._session is None:
            self._session = {}
            if "sessionless" not in self._facts.offers:
                self._session = {"mcp-session-id": self.play(HANDSHAKE).headers.get("mcp-session-id", "")}
                self.play(_INITIALIZED)
        return self._session

    def _path(self, target: str) -> str:
        """The target beneath the server's URL. Of a whole URL only the path counts: we ask no other host."""
        if not target.startswith("/"):
            return "/" + target.split("/", 3)[-1]
        return self._facts.routes.get(target, self._base.path + target)

    def _fill(self, template: str, size: int | None = None) -> str:
        return fill(template, self._values, size)


def _envelope(step: Step) -> str:
    method, params = step.rpc or step.mcp, step.params
    if step.call is not None:
        method, params = "tools/call", f'{{"name": "{step.call}", "arguments": {step.arguments}}}'
    if step.stateless:
        params = f"{{{_STATELESS_META}, {params[1:]}" if params else f"{{{_STATELESS_META}}}"
    members = f'"method": "{method}"' + (f', "params": {params}' if params else "")
    messages = [f'{{"jsonrpc": "2.0", "id": {n + 1}, {members}}}' for n in range(step.copies or 1)]
    return f"[{','.join(messages)}]" if step.copies else messages[0]
