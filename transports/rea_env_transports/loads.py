"""Performs the file reads and downloads that `data/add` asks for."""

from __future__ import annotations

import os
import stat
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import quote

import anyio

from rea_env.protocol.access import DEFAULT_LOAD_DIR
from rea_env.protocol.loads import Computation, Download, FileLoad, Load, LoadFailure, Outcome, too_large
from rea_env.protocol.pending import Pending

if TYPE_CHECKING:
    import ssl

    from rea_env_transports.downloads import Resolver

# Between the check and the opening, the path may have become a link or a pipe.
_OPEN_FLAGS = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


async def _resolve(host: str) -> list[str]:
    return list(dict.fromkeys(address[0] for *_, address in await anyio.getaddrinfo(host, None)))


@dataclass(frozen=True)
class Loader:
    resolve: Resolver = _resolve
    #: None for the usual authorities, or those of SSL_CERT_FILE.
    tls: ssl.SSLContext | None = None
    #: A folder that stands in for /data, where no container gives us our own.
    data_dir: str | None = None
    #: Two computations at once would be no quicker, and would take the memory of both.
    _one_at_a_time: anyio.CapacityLimiter = field(default_factory=lambda: anyio.CapacityLimiter(1))

    async def settle(self, pending: Pending) -> None:
        """Perform the loads of `pending` until it has its response."""
        while pending.response is None:
            with anyio.CancelScope() as scope:
                pending.wake = scope.cancel
                if pending.load is None:
                    await anyio.sleep_forever()
                else:
                    pending.receive_load(await self.perform(pending.load))

    async def perform(self, load: Load) -> Outcome:
        if isinstance(load, Computation):
            await anyio.to_thread.run_sync(load.run, abandon_on_cancel=True, limiter=self._one_at_a_time)
            return None
        if isinstance(load, Download):
            from rea_env_transports.downloads import download

            return await download(load, self.resolve, self.tls)
        path = PurePosixPath(load.path)
        if self.data_dir is not None and path.is_relative_to(DEFAULT_LOAD_DIR):
            moved = Path(self.data_dir, path.relative_to(DEFAULT_LOAD_DIR))
            load = replace(load, path=str(moved), beneath=self.data_dir)
        else:
            from urllib.request import url2pathname

            # On Windows /C:/x is C:\x.
            load = replace(load, path=url2pathname(quote(load.path, safe="/:")))
        return await anyio.to_thread.run_sync(read_file, load, abandon_on_cancel=True)


def read_file(load: FileLoad) -> bytes | LoadFailure:
    try:
        path = Path(os.path.realpath(load.path))
        # First, so that the reply does not tell which files exist elsewhere.
        if load.beneath is not None and not path.is_relative_to(os.path.realpath(load.beneath)):
            return LoadFailure("permission", "it is not beneath the server's --load-dir")
        return _read_regular(path, load.max_bytes)
    except (FileNotFoundError, NotADirectoryError):
        return LoadFailure("not-found", "it does not exist")
    except PermissionError:
        return LoadFailure("permission", "the server may not read it")
    except (OSError, ValueError):
        return LoadFailure("read-failed", "reading it failed")


def _identity(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def _read_regular(path: Path, max_bytes: int) -> bytes | LoadFailure:
    before = path.stat()
    if not stat.S_ISREG(before.st_mode):
        return LoadFailure("not-regular-file", "it is not a regular file")
    if before.st_size > max_bytes:
        return too_large(max_bytes)
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _OPEN_FLAGS)) as file:
        data = file.read(before.st_size + 1) or b""
        after = os.fstat(file.fileno())
    if len(data) != before.st_size or _identity(after) != _identity(before):
        return LoadFailure("changed", "it changed while it was read")
    return data
