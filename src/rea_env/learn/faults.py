"""Keeping a fault in the learner to the tools that it concerns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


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

    def each(self, tools: Iterable[str], step: Callable[[str], T | None]) -> dict[str, T]:
        """What a step gives for each tool, but for those that it gives nothing for or that have a fault."""
        results = {}
        for tool in (tool for tool in tools if tool not in self.by_tool):
            with self.contained(tool):
                if (result := step(tool)) is not None:
                    results[tool] = result
        return results
