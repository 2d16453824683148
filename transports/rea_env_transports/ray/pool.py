"""The workers, as the front's process sees them."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from itertools import cycle

import anyio
import ray
from ray.exceptions import RayActorError, RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from rea_env.errors import ReaError, ResourceConstraint
from rea_env.protocol.front import Front, share_of
from rea_env.protocol.messages import Response
from rea_env_transports.ray.recipe import Recipe
from rea_env_transports.ray.worker import Settings, Worker
from rea_env_transports.sockets import Address

_FOR_EVER = -1
_RETRY_SECONDS = 1


class Pool:
    """Make it once Ray is joined. It returns when every worker listens."""

    def __init__(self, workers: int, recipe: Recipe, settings: Settings) -> None:
        self.front = Front(workers, self._hand_over)
        self._log = settings.log
        self._recipe = ray.put(recipe)
        alive = [node for node in ray.nodes() if node["Alive"]]
        nodes = cycle([node for node in alive if node["Resources"].get("CPU")] or alive)
        # No CPU is reserved, since a worker that waited for one would keep the server from starting.
        # Ray puts an actor that reserves nothing at all on a random node, so each reserves one byte.
        actor = ray.remote(num_cpus=0, memory=1, max_restarts=_FOR_EVER)(Worker)
        self._actors = [
            actor.options(
                scheduling_strategy=NodeAffinitySchedulingStrategy(next(nodes)["NodeID"], soft=True)
            ).remote(number, replace(settings, limits=share_of(settings.limits, number, workers)))
            for number in range(workers)
        ]
        try:
            self._addresses: list[Address] = ray.get(
                [actor.listen.remote(self._recipe, 0) for actor in self._actors]
            )
        except RayError as error:
            if isinstance(error, RayTaskError) and isinstance(error.cause, ReaError):
                raise error.cause from None
            raise ResourceConstraint(
                f"A worker failed to start: {str(error).strip().splitlines()[-1]}",
                "Install the same version of rea-env[ray] on every node, and see Ray's logs.",
            ) from error
        for number in range(workers):
            self._announce(number)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """The front may place episodes only within this."""
        async with anyio.create_task_group() as self._tasks:
            for number in range(len(self._actors)):
                self._tasks.start_soon(self._keep_serving, number)
            yield
            self._tasks.cancel_scope.cancel()

    def _announce(self, number: int) -> None:
        url = self.front.urls[number] = self._addresses[number].url
        self._log.write("info", "Worker listening", worker=number, worker_url=url)

    async def _keep_serving(self, number: int) -> None:
        actor = self._actors[number]
        while True:
            with suppress(RayError):
                await actor.serve.remote()
            self.front.urls[number] = None
            self._log.write(
                "warn", "A worker died, and its episodes with it. It will restart.", worker=number
            )
            while self.front.urls[number] is None:
                try:
                    self._addresses[number] = await actor.listen.remote(
                        self._recipe, self._addresses[number].port
                    )
                except RayError as error:
                    # Calls fail with RayActorError for as long as Ray is restarting the actor.
                    if not isinstance(error, RayActorError):
                        self._log.fault(error)
                    await anyio.sleep(_RETRY_SECONDS)
                else:
                    self._announce(number)

    def _hand_over(self, number: int, body: bytes, receive: Callable[[Response | None], None]) -> None:
        async def ask() -> None:
            response = None
            with suppress(RayError):
                response = await self._actors[number].open_episode.remote(body)
            receive(response)

        self._tasks.start_soon(ask)
