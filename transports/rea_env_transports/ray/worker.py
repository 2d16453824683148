"""One worker: the socket server, on the event loop of a Ray actor."""

from __future__ import annotations

import gc
import socket
from collections.abc import Mapping
from dataclasses import dataclass, replace
from time import monotonic
from typing import TYPE_CHECKING

import anyio
import ray

from rea_env.api import Environment, from_capture
from rea_env.capture.exchange import Capture
from rea_env.errors import ConfigurationInvalid, ResourceConstraint
from rea_env.limits import Limits
from rea_env.manifest.tools import Manifest
from rea_env.protocol.access import Access
from rea_env.protocol.control import open_for_front
from rea_env.protocol.front import names_for
from rea_env.protocol.messages import Response
from rea_env.protocol.service import Service
from rea_env.runtime.documents import parse_state, read_state
from rea_env.runtime.world import World
from rea_env_transports.loads import Loader
from rea_env_transports.log import Log
from rea_env_transports.sockets import Address, SocketServer, connection_limit, new_id

if TYPE_CHECKING:
    from rea_env.tasks.format import Task


@dataclass(frozen=True)
class Recipe:
    """All that a world is made from, so that no node needs the user's files."""

    capture: Capture
    manifest: Manifest
    #: The document of a base state that is not the derived one.
    state: bytes | None
    name: str
    plain: bool
    fingerprint: str
    tasks: Mapping[str, Task] | None

    @classmethod
    def of(cls, environment: Environment) -> Recipe:
        world = environment.world
        assert world.base is not None, "workers serve only from the state"
        derived = world.base is world.base.derivation.snapshot
        state = None if derived else b"".join(world.open().state_parts())
        tasks = dict(environment.tasks) if environment.tasks else None
        return cls(
            environment.capture,
            environment.manifest,
            state,
            world.name,
            world.plain,
            world.fingerprint,
            tasks,
        )

    def world(self) -> World:
        base = from_capture(self.capture, self.manifest).world.base
        assert base is not None
        if self.state is not None:
            base = read_state(base.derivation, parse_state(self.state))
        world = World(self.capture, self.manifest, base, name=self.name, plain=self.plain)
        if world.fingerprint != self.fingerprint:
            raise ConfigurationInvalid(
                "A worker derived another environment than the front did.",
                "Install the same version of rea-env on every node.",
            )
        return world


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

    async def listen(self, recipe: Recipe, port: int) -> Address:
        """Take `port` if it is free, so that a dead worker's URLs answer 404 and do not go silent."""
        settings = self._settings
        host = settings.address.host if settings.address.loopback else ray.util.get_node_ip_address()
        access = replace(settings.access, hosts=settings.access.hosts | {host})
        self._service = Service(
            recipe.world(),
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
