"""Conversations of whole messages, which a WebSocket or standard input carries."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from rea_env.errors import NotFound, ReaError
from rea_env.protocol.episodes import DEFAULT_ID
from rea_env.protocol.messages import Request
from rea_env.protocol.openenv import OpenEnvSession
from rea_env.protocol.openenv_http import find_session, session_in
from rea_env.protocol.refusals import rpc_error
from rea_env.protocol.routes import locate
from rea_env.protocol.service import Service


class Closure(NamedTuple):
    """Why a WebSocket is closed, with its code from RFC 6455, 7.4.1."""

    code: int
    reason: str


NORMAL = Closure(1000, "")
IDLE = Closure(1001, "the connection was idle for too long")
NOT_TEXT = Closure(1003, "send JSON in text messages")
TOO_SLOW = Closure(1008, "the message did not arrive in time")
TOO_LARGE = Closure(1009, "the message is too large")
BUSY = Closure(1013, "the server's buffers are full")


class Session(Protocol):
    subprotocol: str | None
    #: Whether the conversation is over, once the last reply has been sent.
    finished: bool

    def receive_message(self, message: bytes | str, now: float) -> Sequence[bytes]:
        """The reply, in parts; none for a message that takes no reply."""

    def close(self) -> None:
        """Release what the conversation holds."""


class McpSession:
    """MCP on one episode. The episode outlives the conversation."""

    def __init__(self, service: Service, name: str = DEFAULT_ID, subprotocol: str | None = None) -> None:
        self.subprotocol = subprotocol
        self.finished = False
        self._service = service
        self._name = name

    def receive_message(self, message: bytes | str, now: float) -> Sequence[bytes]:
        service = self._service
        try:
            service.check_running()
            hosted = service.episodes.find(self._name, now, for_agent=True)
        except ReaError as error:
            self.finished = True
            return (rpc_error(error).reply(),)
        return service.mcp(hosted).respond(hosted, message, None, service.response_budget()).parts

    def close(self) -> None:
        self.finished = True


def open_session(service: Service, request: Request, now: float) -> Session:
    """The conversation that a WebSocket request asks for, or the ReaError that refuses it."""
    path, _, hosted, _ = locate(service, request, now)
    if path == "/ws":
        named = session_in(request)
        return OpenEnvSession(service, None if named is None else find_session(service, named, now))
    if path != "/mcp":
        raise NotFound("This route is not a WebSocket.", "Connect to /mcp for MCP, or to /ws for OpenEnv.")
    offered = map(bytes.strip, request.headers.get(b"sec-websocket-protocol", b"").split(b","))
    return McpSession(service, hosted.id, "mcp" if b"mcp" in offered else None)
