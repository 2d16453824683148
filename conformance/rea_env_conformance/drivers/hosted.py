"""Our transports on a loopback port, run by an event loop in another thread."""

from __future__ import annotations

import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeAlias

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal

from rea_env.protocol.loads import Download, Load, LoadFailure, Outcome
from rea_env.protocol.service import Service
from rea_env_conformance.case import Case
from rea_env_conformance.drivers import stage
from rea_env_conformance.drivers.remote import RemoteServer
from rea_env_transports import asgi, sockets
from rea_env_transports.loads import Loader

#: Serves on a listening socket until the event is set.
Host: TypeAlias = Callable[[Service, Loader, socket.socket, anyio.Event], Awaitable[None]]

# On loopback, what was sent has arrived. Each turn of the loop polls the sockets and runs each ready task.
_SETTLING_TURNS = 40


@dataclass(eq=False)
class _HeldDownload:
    finished: anyio.Event = field(default_factory=anyio.Event)
    outcome: bytes | LoadFailure = b""


@dataclass(frozen=True)
class _HoldingLoader(Loader):
    """Reads files, and holds each download until the case says how it ends."""

    held: list[_HeldDownload] = field(default_factory=list)

    async def perform(self, load: Load) -> Outcome:
        if not isinstance(load, Download):
            return await super().perform(load)
        download = _HeldDownload()
        self.held.append(download)
        try:
            await download.finished.wait()
        finally:
            self.held.remove(download)
        return download.outcome


async def _turn_the_loop() -> None:
    for _ in range(_SETTLING_TURNS):
        await anyio.lowlevel.checkpoint()


class HostedServer(RemoteServer):
    def __init__(self, url: str, staged: stage.Stage, loader: _HoldingLoader, portal: BlockingPortal) -> None:
        super().__init__(url)
        self.values = staged.values
        self._service = staged.service
        self._held = loader.held
        self._portal = portal

    def settle(self) -> None:
        self._portal.call(_turn_the_loop)

    def downloading(self) -> bool:
        return bool(self._held)

    def finish_download(self, outcome: bytes | LoadFailure) -> None:
        self._held[0].outcome = outcome
        self._portal.call(self._held[0].finished.set)

    def stop(self) -> None:
        self._portal.call(self._service.stop)


@dataclass(frozen=True)
class HostedDriver:
    host: Host
    offers: frozenset[str]

    @contextmanager
    def serving(self, case: Case) -> Iterator[HostedServer]:
        loader = _HoldingLoader()
        with (
            stage.staged(case) as staged,
            sockets.Address("127.0.0.1", 0).listen() as listening,
            start_blocking_portal() as portal,
        ):
            url = sockets.Address(*listening.getsockname()).url
            server = HostedServer(url, staged, loader, portal)
            done = portal.call(anyio.Event)
            serving = portal.start_task_soon(self.host, staged.service, loader, listening, done)
            try:
                yield server
            finally:
                server.settle()
                portal.call(done.set)
                serving.result()


async def _host_sockets(
    service: Service, loader: Loader, listening: socket.socket, done: anyio.Event
) -> None:
    await sockets.SocketServer(service, loader).serve(listening, done.wait)


async def _host_asgi(service: Service, loader: Loader, listening: socket.socket, done: anyio.Event) -> None:
    import uvicorn

    config = uvicorn.Config(asgi.Application(service, loader), log_config=None, access_log=False)
    server = uvicorn.Server(config)
    config.load()
    server.lifespan = config.lifespan_class(config)
    # uvicorn's own loop and shutdown each sleep for a tenth of a second, which is longer than most cases.
    await server.startup([listening])
    await done.wait()
    for listener in server.servers:
        listener.close()
    await server.lifespan.shutdown()


#: The h11-over-anyio transport, as `rea-env serve` runs it.
SOCKET = HostedDriver(_host_sockets, stage.OFFERS | {"url", "framing"})
#: The ASGI application, under uvicorn.
ASGI = HostedDriver(_host_asgi, stage.OFFERS | {"url"})
