"""Any server, given its URL."""

from __future__ import annotations

import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from rea_env_conformance.case import Case

# For a whole reply, so that a stream which trickles for ever ends too.
_PATIENCE_SECONDS = 30
_RECEIVE_BYTES = 1024 * 1024


class SocketWire:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        secure = parts.scheme == "https"
        address = (parts.hostname, parts.port or (443 if secure else 80))
        self._socket = socket.create_connection(address, _PATIENCE_SECONDS)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if secure:
            self._socket = ssl.create_default_context().wrap_socket(self._socket, server_hostname=address[0])
        self._due = time.monotonic() + _PATIENCE_SECONDS

    def send(self, data: bytes) -> None:
        self._socket.settimeout(_PATIENCE_SECONDS)
        with suppress(OSError):
            self._socket.sendall(data)
        self._due = time.monotonic() + _PATIENCE_SECONDS

    def receive(self, *, wait: bool = True) -> bytes | None:
        self._socket.settimeout(max(0, self._due - time.monotonic()) if wait else 0)
        try:
            return self._socket.recv(_RECEIVE_BYTES)
        except (TimeoutError, BlockingIOError, ssl.SSLWantReadError):
            return None
        except OSError:
            return b""

    def half_close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self._socket.close()


@dataclass
class RemoteServer:
    url: str

    def connect(self) -> SocketWire:
        return SocketWire(self.url)

    def wait(self, seconds: float) -> None:
        time.sleep(seconds)


@dataclass(frozen=True)
class RemoteDriver:
    url: str
    offers = frozenset({"url", "framing"})

    @contextmanager
    def serving(self, case: Case) -> Iterator[RemoteServer]:
        yield RemoteServer(self.url)
