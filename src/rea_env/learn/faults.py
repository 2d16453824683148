"""Keeping a fault in the learner to the tools that it concerns."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


class Faults:
    """Captures vary without end. One tool that trips the search is withheld, and the rest are served."""

    def __init__(self) -> None:
        self.by_tool: dict[str, Exception] = {}

    @contextmanager
    def contained(self, *tools: str) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except Exception as fault:
            self.by_tool.update(dict.fromkeys(tools, fault))
