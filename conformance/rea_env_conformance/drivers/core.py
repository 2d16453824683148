"""The bare protocol core: no socket, no event loop, and a clock that the driver moves."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rea_env.protocol.connection import Connection
from rea_env.protocol.loads import Computation, Download, FileLoad, LoadFailure
from rea_env.protocol.pending import Pending
from rea_env_conformance.case import Case
from rea_env_conformance.drivers import stage
from rea_env_transports.loads import read_file

# A long text is cut finely only at its ends, where the framing is.
_FINE_BYTES = 1024
_COARSE_BYTES = 4099
# What the kernel would hold for a client that does not read.
_UNREAD_BYTES = 1024 * 1024


def _chunks(data: bytes, size: int) -> Iterator[bytes]:
    start = 0
    while start < len(data):
        middle = _FINE_BYTES <= start < len(data) - _FINE_BYTES - _COARSE_BYTES
        end = start + (_COARSE_BYTES if middle else size)
        yield data[start:end]
        start = end


class _CoreWire:
    def __init__(self, server: CoreServer, connection: Connection) -> None:
        self.connection = connection
        self._server = server
        self._unread: deque[bytes] = deque()

    def work(self) -> bool:
        """Do what a transport would, and tell whether there was anything to do."""
        connection = self.connection
        pending = connection.pending
        if pending is not None and isinstance(pending.load, FileLoad):
            pending.receive_load(read_file(pending.load))
            return True
        if pending is not None and isinstance(pending.load, Computation):
            pending.load.run()
            pending.receive_load(None)
            return True
        if connection.closed or sum(map(len, self._unread)) >= _UNREAD_BYTES:
            return False
        if data := connection.data_to_send(self._server.now):
            self._unread.append(data)
        elif connection.closed:
            connection.close()
        return bool(data) or connection.pending is not pending

    def send(self, data: bytes) -> None:
        for chunk in _chunks(data, self._server.chunk_bytes) if self._server.chunk_bytes else [data]:
            self.connection.receive_data(chunk)
            self._server.settle()

    def receive(self, *, wait: bool = True) -> bytes | None:
        self._server.settle()
        connection = self.connection
        if wait and not self._unread and not connection.closing and connection.deadline < math.inf:
            self._server.wait(connection.deadline - self._server.now)
        if self._unread:
            return self._unread.popleft()
        return b"" if connection.closing else None

    def half_close(self) -> None:
        self.connection.receive_eof()
        self._server.settle()

    def close(self) -> None:
        self.connection.close()
        self._server.settle()


class CoreServer:
    url = "http://127.0.0.1"

    def __init__(self, staged: stage.Stage, chunk_bytes: int | None) -> None:
        self.values = staged.values
        self.chunk_bytes = chunk_bytes
        self.now = 0.0
        self._service = staged.service
        self._wires: list[_CoreWire] = []

    def connect(self) -> _CoreWire:
        self._wires = [wire for wire in self._wires if not wire.connection.closed]
        self._wires.append(_CoreWire(self, Connection(self._service, self.now)))
        return self._wires[-1]

    def wait(self, seconds: float) -> None:
        self.settle()
        self.now += seconds
        self._service.episodes.expire(self.now)
        for wire in self._wires:
            wire.connection.time_out(self.now)
        self.settle()

    def settle(self) -> None:
        while any(wire.work() for wire in self._wires):
            pass

    def _downloads(self) -> list[Pending]:
        waiting = (wire.connection.pending for wire in self._wires)
        return [pending for pending in waiting if pending and isinstance(pending.load, Download)]

    def downloading(self) -> bool:
        return bool(self._downloads())

    def finish_download(self, outcome: bytes | LoadFailure) -> None:
        self._downloads()[0].receive_load(outcome)

    def stop(self) -> None:
        self._service.stop()


@dataclass(frozen=True)
class CoreDriver:
    #: Feed the core this many bytes at a time. With None, whatever a step sends arrives whole.
    chunk_bytes: int | None = None
    offers = stage.OFFERS | {"framing", "clock"}

    @contextmanager
    def serving(self, case: Case) -> Iterator[CoreServer]:
        with stage.staged(case) as staged:
            yield CoreServer(staged, self.chunk_bytes)
