"""Ending a command on SIGINT or SIGTERM, by unwinding it so that it cleans up."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from rea_env.cli import output
from rea_env.errors import Cancelled


class Signalled(BaseException):
    """Not an Exception, so that no handler between the signal and the command swallows it."""

    def __init__(self, number: int) -> None:
        self.number = number


@contextmanager
def cancelling(error: Cancelled) -> Iterator[None]:
    """On a signal, report `error` and exit with the signal's status."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        raise Signalled(number)

    previous = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    except Signalled as signalled:
        output.report_failure(error, {"error": "Application workflow failed", **error.document()})
        raise SystemExit(128 + signalled.number) from None
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
