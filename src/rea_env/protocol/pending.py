"""A request whose response waits for something outside the core."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable

from rea_env.protocol.jsonrpc import Call
from rea_env.protocol.loads import Load, Outcome
from rea_env.protocol.messages import Response


class Pending(ABC):
    """The transport that carries the request sets `wake`, performs `load` whenever there is one, and hands
    the outcome to `receive_load`, until there is a `response`. It abandons a load that is withdrawn.
    """

    def __init__(self) -> None:
        self.load: Load | None = None
        self.response: Response | None = None
        #: Called whenever `load` or `response` changes.
        self.wake: Callable[[], None] = lambda: None

    def receive_load(self, outcome: Outcome) -> None:  # noqa: B027 - not all ask for loads
        """Take the outcome of `load`. One that comes too late is dropped."""

    @abstractmethod
    def cancel(self) -> None:
        """Settle on a response now, unless there is one."""


class Queued(Pending):
    """A request in an episode's queue."""

    #: The calls that have no reply yet.
    calls: deque[Call]

    @abstractmethod
    def advance(self) -> bool:
        """Run calls until one needs a load, and tell whether all are done. Only the queue calls this."""
