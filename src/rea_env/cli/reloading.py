"""`serve --reload`: noticing edits, and serving what loads."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from pathlib import Path

import anyio

from rea_env.api import Environment
from rea_env.errors import ReaError
from rea_env.protocol.service import Service
from rea_env_transports.log import Log

_POLL_SECONDS = 0.2


class Reloader:
    """Make it before the first load, so that no edit falls between the two."""

    def __init__(self, given: Iterable[str], load: Callable[[], Environment], log: Log) -> None:
        self._given = list(map(Path, given))
        self._load = load
        self._log = log
        self._seen = self._look()

    def _look(self) -> dict[Path, tuple[int, int]]:
        seen = {}
        for path in (file for given in self._given for file in _files_in(given)):
            # An editor may be replacing it just now.
            if status := _status(path):
                seen[path] = status.st_mtime_ns, status.st_size
        return seen

    def catch_up(self, service: Service) -> None:
        self._serve(service, self._load_edited())

    async def keep_up(self, service: Service) -> None:
        while True:
            await anyio.sleep(_POLL_SECONDS)
            self._serve(service, await anyio.to_thread.run_sync(self._load_edited, abandon_on_cancel=True))

    def _load_edited(self) -> Environment | Exception | None:
        earlier, self._seen = self._seen, self._look()
        try:
            return None if self._seen == earlier else self._load()
        except Exception as error:
            return error

    def _serve(self, service: Service, loaded: Environment | Exception | None) -> None:
        if isinstance(loaded, Environment):
            try:
                service.replace_world(loaded.world, loaded.tasks)
            except ReaError as error:
                loaded = error
            else:
                self._log.write("info", "Reloaded", fingerprint=loaded.fingerprint)
        if isinstance(loaded, Exception):
            details = loaded.details if isinstance(loaded, ReaError) else {}
            place = {name: details[name] for name in ("file", "line") if name in details}
            self._log.write("error", f"The last good version is still served. {loaded}", **place)


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except OSError:
        return None


def _files_in(path: Path) -> Iterable[Path]:
    """A file, or those of a folder that it may be served from."""
    if not path.is_dir():
        return [path]
    packages = (marker.parent.rglob("*.py") for marker in path.glob("*/__init__.py"))
    patterns = ("*.toml", "*.py", "*/*.py", "data/**/[!.]*", "recordings/**/[!.]*")
    return {file for found in (*map(path.glob, patterns), *packages) for file in found}
