"""One served world: everything that its connections share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from rea_env.errors import ReaError, UnsupportedTarget
from rea_env.limits import LIMITS, Limits
from rea_env.protocol.access import Access
from rea_env.protocol.assignments import Start, Tasks
from rea_env.protocol.episodes import Episodes, Hosted
from rea_env.protocol.mcp import McpServer
from rea_env.protocol.messages import Request
from rea_env.protocol.refusals import Fault, Unavailable, head_too_large, too_many_connections
from rea_env.runtime.episode import Episode
from rea_env.runtime.world import World

if TYPE_CHECKING:
    from rea_env.protocol.front import Front
    from rea_env.tasks.format import Task


class Service:
    """`new_id` makes unguessable names for episodes. The shared state acts as `user`.

    `starts` are tasks without checks, one of which the shared state may begin. They hold nothing to guard.

    `on_fault` is told of each exception that is our own mistake, and the caller gets an internal error.
    Without it the exception propagates, which is what a test or a fuzzer wants.
    """

    def __init__(
        self,
        world: World,
        *,
        new_id: Callable[[], str],
        access: Access | None = None,
        limits: Limits = LIMITS,
        tasks: Mapping[str, Task] | None = None,
        starts: Mapping[str, Task] | None = None,
        user: str | None = None,
        front: Front | None = None,
        on_fault: Callable[[Exception], None] | None = None,
    ) -> None:
        self.world = world
        self.access = access or Access()
        self.limits = limits
        #: Set when workers hold the episodes, and this service only the shared state and its forks.
        self.front = front
        self.episodes = Episodes(Episode(world, user), limits, new_id)
        self._user = user
        self._mcp = McpServer(world, limits, self.fault)
        self.stopped = False
        #: The Date of responses, which a transport with a calendar keeps current. Empty for none.
        self.date = b""
        #: The size of all bodies and messages that are partly received or partly sent.
        self.buffered_bytes = 0
        self._connections = 0
        self._on_fault = on_fault
        self.tasks = Tasks(tasks or {})
        self.starts = Tasks(starts or {})
        if tasks:
            self._check_tasks(world, tasks)

    def replace_world(self, world: World, tasks: Mapping[str, Task]) -> None:
        """Serve another from now on, and start the shared state anew. Open episodes keep their own."""
        if tasks:
            self._check_tasks(world, tasks)
        self.episodes.restart(self.episodes.default, Start(user=self._user), world)
        self.world, self.tasks, self._mcp = world, Tasks(tasks), McpServer(world, self.limits, self.fault)

    def mcp(self, hosted: Hosted) -> McpServer:
        world = hosted.episode.world
        return self._mcp if world is self.world else McpServer(world, self.limits, self.fault)

    def _check_tasks(self, world: World, tasks: Mapping[str, Task]) -> None:
        """Fail now, and not in the middle of training."""
        self.access.require_trust()
        if world.mode != "state":
            raise UnsupportedTarget("Tasks need the state, and this environment replays.", "Serve its state.")
        for task in tasks.values():
            Start(task).open(world)

    def connect(self) -> None:
        """Count a connection until `disconnect`, or refuse it."""
        if self._connections >= self.limits.connections:
            raise too_many_connections(self.limits.connections)
        self._connections += 1

    def disconnect(self) -> None:
        self._connections -= 1

    def screen(self, request: Request) -> None:
        """Refuse what no route may be asked."""
        if request.head_bytes > self.limits.head_bytes:
            raise head_too_large(self.limits.head_bytes)
        self.access.check_site(request)

    def check_running(self) -> None:
        if self.stopped:
            raise Unavailable("The server is stopping.", "Send the request to a running server.")

    def can_buffer(self, held: int, more: int) -> bool:
        """Whether a body of which `held` bytes are buffered may grow by `more`."""
        limits = self.limits
        return held + more <= limits.assured_bytes or self.buffered_bytes + more <= limits.buffered_bytes

    def response_budget(self) -> int:
        """The bytes of replies that a response may carry: fewer while slow readers fill the buffers."""
        limits = self.limits
        free = limits.buffered_bytes - self.buffered_bytes
        if free >= limits.response_bytes:
            return limits.response_bytes
        # Any one tool's answer and the whole catalog fit in twice the catalog's reservation.
        return min(limits.response_bytes, max(free, 2 * limits.catalog_bytes))

    def fault(self, error: Exception) -> ReaError:
        if self._on_fault is None:
            raise error
        self._on_fault(error)
        return Fault("The server failed to answer.", "This is a fault in rea-env: report it, with the log.")

    def stop(self) -> None:
        """Cancel every pending call, and refuse what comes later."""
        self.stopped = True
        for hosted in self.episodes:
            hosted.cancel_queue()
