"""The server's log: one JSON object a line on standard error, with pino's levels."""

from __future__ import annotations

import io
import logging
import math
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import simplejson

from rea_env.errors import ConfigurationInvalid

LEVELS = {"trace": 10, "debug": 20, "info": 30, "warn": 40, "error": 50, "fatal": 60, "silent": math.inf}


class Log:
    """With `printable`, which makes a line safe for a terminal, warnings and errors are text for people."""

    def __init__(self, level: str = "info", printable: Callable[[str], str] | None = None) -> None:
        self._printable = printable
        name = level.strip().lower()
        threshold = LEVELS.get("warn" if name == "warning" else name)
        if threshold is None:
            raise ConfigurationInvalid(
                "REA_LOG_LEVEL is not a log level.",
                f"Set it to one of {', '.join(LEVELS)}.",
                {"settings": [{"setting": "REA_LOG_LEVEL"}]},
            )
        self._threshold = threshold

    def shows(self, level: str) -> bool:
        return LEVELS[level] >= self._threshold

    def write(self, level: str, message: str, /, **members: object) -> None:
        if not self.shows(level):
            return
        if self._printable is None or level == "info":
            _print(level, message, members)
        else:
            label = "warning" if level == "warn" else level
            lines = [f"{label}: {message}", *str(members.get("stack", "")).splitlines()]
            print(*map(self._printable, lines), sep="\n", file=sys.stderr, flush=True)

    def capture(self) -> None:
        """Take over what the library logs, such as a handler's crash with its traceback."""
        logger = logging.getLogger("rea_env")
        logger.handlers, logger.propagate = [_Handler(self)], False

    def as_stream(self) -> io.TextIOWrapper:
        """A stream whose lines become entries."""
        return io.TextIOWrapper(_Sink(self), "utf-8", "backslashreplace", line_buffering=True)

    def announce(self, message: str, /, **members: object) -> None:
        """Say where the server listens. Nothing else names a free port, so only `silent` hides it."""
        if self.shows("fatal"):
            _print("info", message, members)

    def fault(self, error: Exception) -> None:
        detail = {"stack": "".join(traceback.format_exception(error))} if self.shows("debug") else {}
        self.write("error", f"A request failed with {type(error).__name__}: {error}", **detail)


class _Handler(logging.Handler):
    def __init__(self, log: Log) -> None:
        super().__init__()
        self._log = log

    def emit(self, record: logging.LogRecord) -> None:
        detail = {"stack": "".join(traceback.format_exception(*record.exc_info))} if record.exc_info else {}
        self._log.write("error" if record.levelno >= logging.ERROR else "warn", record.getMessage(), **detail)


class _Sink(io.BytesIO):
    def __init__(self, log: Log) -> None:
        self._log = log

    def write(self, data: Any) -> int:
        self._log.write("info", bytes(data).decode(errors="replace").rstrip("\n"), source="stdout")
        return len(data)


def _print(level: str, message: str, members: dict[str, object]) -> None:
    head = {"level": LEVELS[level], "time": time.time_ns() // 10**6, "application": "rea", "mode": "cli"}
    line = simplejson.dumps({**head, **members, "msg": message}, separators=(",", ":"))
    # A supervisor that stops reading the log must not stop the server.
    with suppress(OSError):
        print(line, file=sys.stderr, flush=True)
