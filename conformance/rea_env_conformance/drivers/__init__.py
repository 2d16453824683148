"""Drivers: each puts a server at the far end of a wire, in its own way."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Protocol, runtime_checkable

from rea_env.protocol.loads import LoadFailure
from rea_env_conformance.case import Case
from rea_env_conformance.client import Wire


class Server(Protocol):
    @property
    def url(self) -> str:
        """The URL beneath which its routes are."""

    def connect(self) -> Wire: ...

    def wait(self, seconds: float) -> None: ...


@runtime_checkable
class OwnServer(Server, Protocol):
    """A server that the driver started. Its downloads go to the driver, and never to a network."""

    @property
    def values(self) -> Mapping[str, str]:
        """What the case's templates may name."""

    def settle(self) -> None:
        """Let it finish all that it can do with what it has been sent."""

    def downloading(self) -> bool: ...

    def finish_download(self, outcome: bytes | LoadFailure) -> None: ...

    def stop(self) -> None: ...


class Driver(Protocol):
    @property
    def offers(self) -> frozenset[str]:
        """The needs that the driver meets, whatever the server is."""

    def serving(self, case: Case) -> AbstractContextManager[Server]:
        """A server for one case."""
