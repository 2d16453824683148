"""How far long work has come. The work reports it, and whoever listens shows it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextvars import ContextVar
from typing import TypeVar

_T = TypeVar("_T")

#: Is told the stage, how many of its items are done, and how many it has.
LISTENER: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("listener", default=None)


def report(stage: str, done: int = 0, total: int = 0) -> None:
    if (listener := LISTENER.get()) is not None:
        listener(stage, done, total)


def counted(stage: str, items: Collection[_T]) -> Iterator[_T]:
    for done, item in enumerate(items):
        report(stage, done, len(items))
        yield item
