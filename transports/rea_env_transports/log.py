"""The server's log: one JSON object a line on standard error, with pino's levels."""

from __future__ import annotations

import math
import sys
import time
import traceback
from contextlib import suppress

import simplejson

from rea_env.errors import ConfigurationInvalid

LEVELS = {"trace": 10, "debug": 20, "info": 30, "warn": 40, "error": 50, "fatal": 60, "silent": math.inf}


class Log:
    def __init__(self, level: str = "info") -> None:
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
        if self.shows(level):
            _print(level, message, members)

    def announce(self, message: str, /, **members: object) -> None:
        """Say where the server listens. Nothing else names a free port, so only `silent` hides it."""
        if self.shows("fatal"):
            _print("info", message, members)

    def fault(self, error: Exception) -> None:
        detail = {"stack": "".join(traceback.format_exception(error))} if self.shows("debug") else {}
        self.write("error", f"A request failed with {type(error).__name__}: {error}", **detail)


def _print(level: str, message: str, members: dict[str, object]) -> None:
    head = {"level": LEVELS[level], "time": time.time_ns() // 10**6, "application": "rea", "mode": "cli"}
    line = simplejson.dumps({**head, **members, "msg": message}, separators=(",", ":"))
    # A supervisor that stops reading the log must not stop the server.
    with suppress(OSError):
        print(line, file=sys.stderr, flush=True)
