"""An environment as an ASGI application. It enters the core below h11, and shares every limit."""

from __future__ import annotations

import logging
import os
import secrets
from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import quote, unquote

import anyio

from rea_env.errors import ReaError
from rea_env.limits import LIMITS
from rea_env.protocol import sessions
from rea_env.protocol.access import DEFAULT_LOAD_DIR, LOOPBACK_NAMES, Access
from rea_env.protocol.exchange import Exchange
from rea_env.protocol.messages import Request, Response, join_headers, pieces, sends_body, with_length
from rea_env.protocol.pending import Pending
from rea_env.protocol.refusals import refuse
from rea_env.protocol.service import Service
from rea_env_transports.loads import Loader

if TYPE_CHECKING:
    from rea_env.api import Environment

__all__ = ["Application", "create_app"]

Message: TypeAlias = MutableMapping[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Message]]
Send: TypeAlias = Callable[[Message], Awaitable[None]]

_URL_CHARACTERS = "/:@!$&'()*+,;="


def create_app(
    environment: Environment,
    *,
    loopback: bool = False,
    allowed_hosts: Iterable[str] = LOOPBACK_NAMES,
    control_token: str | None = None,
    load_dir: str | os.PathLike[str] = DEFAULT_LOAD_DIR,
    public_url: str | None = None,
    allow_origins: Iterable[str] = (),
    local_links: bool = False,
    user: str | None = None,
    max_episodes: int = LIMITS.episodes,
    max_state_bytes: int = LIMITS.total_state_bytes,
) -> Application:
    """Serve `environment` from any ASGI server, alone or mounted under a prefix, with any tasks it has.

    An application cannot see its bind, so the defaults are the closed ones. Pass `loopback=True` if only
    this machine can connect, and `allowed_hosts=["*"]` to accept any Host. `control_token` defaults to
    REA_CONTROL_TOKEN. The shared state acts as `user`, one of those that an environment folder names.
    """
    access = Access.configure(
        loopback=loopback,
        allowed_hosts=allowed_hosts.split(",") if isinstance(allowed_hosts, str) else allowed_hosts,
        control_token=os.environ.get("REA_CONTROL_TOKEN") if control_token is None else control_token,
        load_dir=os.fspath(load_dir),
        public_url=public_url,
        app_origins=[allow_origins] if isinstance(allow_origins, str) else allow_origins,
        local_links=local_links,
    )
    service = Service(
        environment.world,
        new_id=lambda: secrets.token_hex(16),
        access=access,
        limits=replace(LIMITS, episodes=max_episodes, total_state_bytes=max_state_bytes),
        tasks=environment.tasks,
        user=user,
        on_fault=lambda error: logging.getLogger("rea_env").error("A request failed", exc_info=error),
    )
    return Application(service)


def _request_of(scope: Message) -> Request:
    prefix = scope.get("root_path", "").rstrip("/")
    raw_path = scope.get("raw_path") or quote(scope["path"], safe=_URL_CHARACTERS).encode()
    segments = raw_path.partition(b"?")[0].decode("latin-1").split("/")
    mounted = prefix.count("/") + 1
    if unquote("/".join(segments[:mounted])) == prefix:
        del segments[1:mounted]
    query = scope.get("query_string", b"").decode("latin-1")
    target = ("/".join(segments) or "/") + (f"?{query}" if query else "")
    method = scope.get("method", "GET")
    fields = list(scope["headers"])
    return Request(
        method,
        target,
        join_headers(fields),
        quote(prefix, safe=_URL_CHARACTERS),
        "https" if scope.get("scheme") in ("https", "wss") else "http",
        # As HTTP/1.1 would spell the head.
        len(f"{method} {target} HTTP/1.1\r\n\r\n")
        + sum(len(name) + len(value) + 4 for name, value in fields),
    )


class Application:
    def __init__(self, service: Service, loader: Loader | None = None) -> None:
        self._service = service
        self._limits = service.limits
        self._loader = loader or Loader()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._live(receive, send)
        request = _request_of(scope)
        websocket = scope["type"] == "websocket"
        if websocket:
            request.headers[b"sec-websocket-protocol"] = ",".join(scope.get("subprotocols", ())).encode()
            await receive()
        try:
            self._service.connect()
            try:
                return await (self._converse if websocket else self._exchange)(request, receive, send)
            finally:
                self._service.disconnect()
        except ReaError as error:
            response = refuse(request.target, error)
        if not websocket:
            return await self._respond(request, response, send)
        if "websocket.http.response" in (scope.get("extensions") or ()):
            return await self._respond(request, response, send, kind="websocket.http")
        await self._send_in_time(send, {"type": "websocket.close", "code": 1008})
        return None

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        # A test client starts and stops one application many times.
        self._service.stopped = False
        await send({"type": "lifespan.startup.complete"})
        await receive()
        self._service.stop()
        await send({"type": "lifespan.shutdown.complete"})

    async def _exchange(self, request: Request, receive: Receive, send: Send) -> None:
        exchange = Exchange(self._service, request, monotonic())
        try:
            more_body = True
            with anyio.move_on_after(self._limits.body_seconds) as waiting:
                while more_body and exchange.response is None:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        return
                    exchange.receive_body(message.get("body", b""))
                    more_body = message.get("more_body", False)
            if waiting.cancelled_caught:
                exchange.time_out()
            response = exchange.response
            if response is not None:
                response = response._replace(headers=(*response.headers, (b"connection", b"close")))
            else:
                response = await self._answer(exchange, receive)
            exchange.hold(response.size)
            await self._respond(request, response, send)
        finally:
            exchange.close()

    async def _answer(self, exchange: Exchange, receive: Receive) -> Response:
        async def notice_departure(pending: Pending) -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            pending.cancel()

        exchange.receive_end(monotonic())
        if exchange.pending is not None:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(notice_departure, exchange.pending)
                await self._loader.settle(exchange.pending)
                tasks.cancel_scope.cancel()
            exchange.resume()
        assert exchange.response is not None
        return exchange.response

    async def _respond(self, request: Request, response: Response, send: Send, kind: str = "http") -> None:
        status, parts, headers = response
        headers = with_length(status, headers, response.size)
        start = {"type": f"{kind}.response.start", "status": status, "headers": list(headers)}
        if not await self._send_in_time(send, start):
            return
        body = pieces(parts if sends_body(request.method, status) else (), self._limits.write_bytes)
        following: bytes | None = next(body, b"")
        while following is not None:
            piece, following = following, next(body, None)
            message = {"type": f"{kind}.response.body", "body": piece, "more_body": following is not None}
            if not await self._send_in_time(send, message):
                return

    async def _send_in_time(self, send: Send, message: Message) -> bool:
        with anyio.move_on_after(self._limits.write_seconds):
            try:
                await send(message)
            except OSError:  # ASGI's word for a peer that has left
                return False
            return True
        return False

    async def _converse(self, request: Request, receive: Receive, send: Send) -> None:
        self._service.screen(request)
        session = sessions.open_session(self._service, request, monotonic())
        try:
            if not await self._send_in_time(
                send, {"type": "websocket.accept", "subprotocol": session.subprotocol}
            ):
                return
            closure = await self._relay(session, receive, send)
        finally:
            session.close()
        if closure is not None:
            await self._send_in_time(send, {"type": "websocket.close", **closure._asdict()})

    async def _relay(
        self, session: sessions.Session, receive: Receive, send: Send
    ) -> sessions.Closure | None:
        """Answer messages until we have a reason to close, or the peer has left."""
        while not session.finished:
            with anyio.move_on_after(self._limits.websocket_idle_seconds) as waiting:
                message = await receive()
            if waiting.cancelled_caught:
                return sessions.IDLE
            if message["type"] == "websocket.disconnect":
                return None
            if message.get("text") is None:
                return sessions.NOT_TEXT
            data = message["text"].encode()
            if len(data) > self._limits.message_bytes:
                return sessions.TOO_LARGE
            reply = b"".join(session.receive_message(data, monotonic())).decode()
            if reply and not await self._send_in_time(send, {"type": "websocket.send", "text": reply}):
                return None
        return sessions.NORMAL
