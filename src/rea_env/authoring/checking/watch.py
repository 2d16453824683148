"""Calls of a folder's code, made under watch: for how long they take, and which lines they run."""

from __future__ import annotations

import inspect
import logging
import signal
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, redirect_stdout
from types import FrameType
from typing import Any, TextIO

from rea_env.capture.exchange import Exchange
from rea_env.check import Reply, answering
from rea_env.errors import Timeout
from rea_env.runtime.episode import Episode

#: Code may swallow the first interruption.
_AGAIN_SECONDS = 0.05


class _Interrupted(BaseException):
    """Not an `Exception`, so that a handler's `except Exception` lets it through."""


def _interrupt(*_: object) -> None:
    raise _Interrupted


def respond_within(seconds: float, episode: Episode, request: Exchange) -> Reply:
    """A call that takes longer is refused with a `Timeout`, whose cause tells where it was."""
    previous = signal.signal(signal.SIGALRM, _interrupt)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds, _AGAIN_SECONDS)
            return answering(episode)(request)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _Interrupted as interruption:
        error = Timeout(f"The call was still running after {seconds:g} s", "Look for a loop that never ends.")
        error.__cause__ = interruption
        return Reply(error.http_status, error.document(), "refused", error=error)
    finally:
        signal.signal(signal.SIGALRM, previous)


@contextmanager
def tracing(files: Collection[str], ran: set[tuple[str, int]]) -> Iterator[None]:
    """Add to `ran` each line of these files' functions that runs."""

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        if event == "line":
            ran.add((frame.f_code.co_filename, frame.f_lineno))
        code = frame.f_code
        return trace if code.co_filename in files and code.co_flags & inspect.CO_OPTIMIZED else None

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(previous)


@contextmanager
def printing_to(stream: TextIO) -> Iterator[None]:
    """Keep what handlers print out of the result. Their crashes are reported there, and so are not logged."""
    log = logging.getLogger("rea_env.handlers")
    was_disabled, log.disabled = log.disabled, True
    try:
        with redirect_stdout(stream):
            yield
    finally:
        log.disabled = was_disabled
