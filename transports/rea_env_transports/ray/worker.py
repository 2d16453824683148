"""One worker: the socket server, on the event loop of a Ray actor."""

from __future__ import annotations

import gc
import socket
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

import anyio
import ray

from rea_env.errors import ResourceConstraint
from rea_env.limits import Limits
from rea_env.protocol.access import Access
from rea_env.protocol.control import open_for_front
from rea_env.protocol.front import names_for
from rea_env.protocol.messages import Response
from rea_env.protocol.service import Service
from rea_env_transports.loads import Loader
from rea_env_transports.log import Log
from rea_env_transports.ray.recipe import Recipe
from rea_env_transports.sockets import Address, SocketServer, connection_limit, new_id


@dataclass(frozen=True)
class Settings:
    """What the front was started with."""

    address: Address
    access: Access
    limits: Limits
    data_dir: str | None
    log: Log


class Worker:
    """Ray makes it anew after a death, so the front calls `listen` and then `serve`, again and again."""

    def __init__(self, number: int, settings: Settings) -> None:
        self._number = number
        self._settings = settings
        self._scratch = TemporaryDirectory(prefix="rea-env-worker-")
        settings.log.capture()

    async def listen(self, recipe: Recipe, port: int) -> Address:
        """Take `port` if it is free, so that a dead worker's URLs answer 404 and do not go silent."""
        settings = self._settings
        host = settings.address.host if settings.address.loopback else ray.util.get_node_ip_address()
        access = replace(settings.access, hosts=settings.access.hosts | {host})
        self._service = Service(
            recipe.world(Path(self._scratch.name)),
            new_id=names_for(self._number, new_id),
            access=access,
            limits=replace(settings.limits, connections=connection_limit()),
            tasks=recipe.tasks,
            on_fault=settings.log.fault,
        )
        gc.freeze()
        self._listening = _listen(host, port)
        address = Address(host, self._listening.getsockname()[1])
        self._base_url = access.public_url or address.url
        return address

    async def serve(self) -> None:
        server = SocketServer(self._service, Loader(data_dir=self._settings.data_dir))
        await server.serve(self._listening, anyio.sleep_forever)

    async def open_episode(self, body: bytes) -> Response:
        return open_for_front(self._service, body, self._base_url, monotonic())


def _listen(host: str, port: int) -> socket.socket:
    try:
        return Address(host, port).listen()
    except ResourceConstraint:
        return Address(host, 0).listen()
