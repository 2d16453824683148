"""The h11-over-anyio transport: one task a connection, and one coarse clock for all deadlines.

It reads and writes the sockets itself, since anyio's stream of an accepted socket reads ahead without bound.
"""

from __future__ import annotations

import errno
import importlib.util
import os
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic, time
from typing import NamedTuple, TypeVar
from wsgiref.handlers import format_date_time

import anyio
from anyio.abc import TaskGroup
from anyio.lowlevel import checkpoint

from rea_env.errors import ResourceConstraint
from rea_env.limits import LIMITS
from rea_env.protocol.access import is_loopback
from rea_env.protocol.connection import Connection
from rea_env.protocol.pending import Pending
from rea_env.protocol.service import Service
from rea_env_transports.loads import Loader

_T = TypeVar("_T")

_TICK_SECONDS = 0.25
_STOP_GRACE_SECONDS = 0.5
_BACKLOG = 4096
_READ_BYTES = 64 * 1024
# Descriptors left for loads, the event loop and connections that are being refused.
_SPARE_FILES = 64
# Errors of one accept, after which the listener is as good as before.
_PASSING = {
    errno.EMFILE,
    errno.ENFILE,
    errno.ENOBUFS,
    errno.ENOMEM,
    errno.ECONNABORTED,
    errno.ECONNRESET,
    errno.ENOTCONN,
    errno.EPROTO,
}


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def resolve(cls, host: str, port: int) -> Address:
        """The address that a bind to `host` takes. IPv4 comes first, as more clients reach it."""
        try:
            found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        except (OSError, ValueError) as error:
            remedy = "Give --host or MCP_HOST an address of this machine, such as 127.0.0.1."
            raise ResourceConstraint(f"The host {host!r} could not be resolved.", remedy) from error
        return cls(str(min(found, key=lambda entry: entry[0] != socket.AF_INET)[4][0]), port)

    @property
    def loopback(self) -> bool:
        return is_loopback(self.host)

    @property
    def url(self) -> str:
        return f"http://[{self.host}]:{self.port}" if ":" in self.host else f"http://{self.host}:{self.port}"

    def listen(self) -> socket.socket:
        everywhere = self.host == "::"
        if everywhere and not socket.has_dualstack_ipv6():
            return self._replace(host="0.0.0.0").listen()
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            return socket.create_server(
                tuple(self), family=family, backlog=_BACKLOG, dualstack_ipv6=everywhere
            )
        except OSError as error:
            raise ResourceConstraint(
                f"Cannot listen on {self.host} port {self.port}: {os.strerror(error.errno or 0).lower()}.",
                "Choose another --host or --port; port 0 takes a free one.",
            ) from error


def new_id() -> str:
    """An episode's name, which cannot be guessed."""
    return os.urandom(16).hex()


def connection_limit() -> int:
    """As many connections as the limit allows and the system gives descriptors for."""
    if sys.platform == "win32":
        return LIMITS.connections
    import resource

    wanted = 2 * LIMITS.connections
    allowed, most = (
        wanted if n == resource.RLIM_INFINITY else n for n in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    if allowed < min(wanted, most):
        with suppress(OSError, ValueError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(wanted, most), resource.getrlimit(resource.RLIMIT_NOFILE)[1])
            )
            allowed = min(wanted, most)
    return max(1, min(LIMITS.connections, allowed - _SPARE_FILES))


def run(main: Callable[[], Awaitable[_T]]) -> _T:
    """Run `main` on the fastest event loop that is installed."""
    return anyio.run(main, backend_options={"use_uvloop": importlib.util.find_spec("uvloop") is not None})


class SocketServer:
    def __init__(self, service: Service, loader: Loader | None = None) -> None:
        self._service = service
        self._loader = loader or Loader()
        self._scopes: dict[Connection, anyio.CancelScope] = {}
        self._failure: OSError | None = None

    async def serve(self, listening: socket.socket, until: Callable[[], Awaitable[object]]) -> None:
        """Serve on a listening socket until `until` returns, then close it and every connection."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._keep_time)
            tasks.start_soon(self._accept, listening, tasks)
            await until()
            self._service.stop()
            with anyio.move_on_after(_STOP_GRACE_SECONDS):
                while any(connection.busy for connection in self._scopes):
                    await anyio.sleep(0.01)
            tasks.cancel_scope.cancel()
        if self._failure is not None:
            raise ResourceConstraint(f"The listener failed: {self._failure}.", "Start the server again.")

    async def _accept(self, listening: socket.socket, tasks: TaskGroup) -> None:
        with listening:
            listening.setblocking(False)
            while True:
                try:
                    tasks.start_soon(self._converse, listening.accept()[0])
                    await checkpoint()
                except BlockingIOError:
                    await anyio.wait_readable(listening)
                except OSError as error:
                    if error.errno not in _PASSING:
                        self._failure = error
                        tasks.cancel_scope.cancel()
                    await anyio.sleep(0.05)

    async def _keep_time(self) -> None:
        """A timer for each request would cost more than most requests do."""
        while True:
            self._service.date = format_date_time(time()).encode()
            now = monotonic()
            self._service.episodes.expire(now)
            for connection, scope in self._scopes.items():
                if connection.deadline <= now:
                    connection.time_out(now)
                    scope.cancel()
            await anyio.sleep(_TICK_SECONDS)

    async def _converse(self, peer: socket.socket) -> None:
        connection = Connection(self._service, monotonic())
        try:
            peer.setblocking(False)
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while not connection.closed:
                with anyio.CancelScope() as self._scopes[connection]:
                    await self._move_bytes(peer, connection)
        except OSError:
            pass
        except Exception as error:
            self._service.fault(error)
        finally:
            self._scopes.pop(connection, None)
            connection.close()
            peer.close()

    async def _move_bytes(self, peer: socket.socket, connection: Connection) -> None:
        while True:
            while data := connection.data_to_send(monotonic()):
                await _send(peer, data)
                if connection.has_more_work:
                    await checkpoint()
            if connection.closing:
                if connection.closed:
                    return
                peer.shutdown(socket.SHUT_WR)
            if (pending := connection.pending) is not None:
                await self._await_response(peer, connection, pending)
            else:
                await _receive(peer, connection)

    async def _await_response(self, peer: socket.socket, connection: Connection, pending: Pending) -> None:
        async def notice_departure() -> None:
            while connection.wants_data:
                if not await _receive(peer, connection):
                    tasks.cancel_scope.cancel()

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(notice_departure)
            await self._loader.settle(pending)
            tasks.cancel_scope.cancel()


async def _send(peer: socket.socket, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[peer.send(rest) :]
        except BlockingIOError:
            await anyio.wait_writable(peer)


async def _receive(peer: socket.socket, connection: Connection) -> bool:
    """Hand the connection what has come, and tell whether more may follow."""
    # On a busy server the next request has come by the time that the others have had their turn.
    await checkpoint()
    data = None
    while data is None:
        try:
            data = peer.recv(_READ_BYTES)
        except BlockingIOError:
            await anyio.wait_readable(peer)
        except OSError:
            data = b""
    if data:
        connection.receive_data(data)
    else:
        connection.receive_eof()
    return data != b""
