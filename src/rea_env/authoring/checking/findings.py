"""One thing for the author to do, or to know."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from rea_env.jsonvalue import Json

Kind = Literal[
    "outside-state", "nondeterminism", "endless", "crash", "difference", "unanswered", "replayed",
    "odd-crash", "unproven", "guessed", "ignored", "unjudged", "warning",
]  # fmt: skip


@dataclass
class Finding:
    kind: Kind
    #: What is wrong, in one line.
    title: str
    #: `FILE:LINE`, where there is code or data to look at.
    place: str | None = None
    tool: str | None = None
    details: list[str] = field(default_factory=list)
    remedy: str | None = None
    #: The recorded calls that show it, and those that are wrong only in its wake.
    entries: list[str] = field(default_factory=list)
    consequences: list[str] = field(default_factory=list)

    @property
    def heading(self) -> str:
        return f"{self.place}: {self.title}" if self.place else self.title

    def lines(self) -> Iterator[str]:
        yield from self.details
        if self.remedy:
            yield self.remedy

    def document(self) -> dict[str, Json]:
        return {name: value for name, value in vars(self).items() if value}
