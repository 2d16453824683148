"""Everything learned from one capture."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from rea_env.jsonvalue import Path
from rea_env.model.plans import Plan, Withheld
from rea_env.model.types import EntityType, Link, Row

#: Rises whenever a release derives another model from the same capture.
LEARNER = 2


@dataclass(frozen=True)
class Model:
    types: Mapping[str, EntityType]
    plans: Mapping[str, Plan]
    withheld: Mapping[str, Withheld]
    #: The initial rows of each type by rising serial number. No two rows share a number.
    rows: Mapping[str, Mapping[int, Row]]
    #: The records that showed each initial row.
    citations: Mapping[int, tuple[int, ...]]
    #: The episode's time before its first write, in seconds since the epoch.
    clock_start: int
    #: Fields of initial rows that no record showed, and whose values are therefore guesses.
    guessed: Mapping[int, tuple[Path, ...]] = field(default_factory=dict)
    timeline: str = "recorded-start-time"
    #: Loaded rows that lack these recorded fields, or hold view values that no plan reads.
    irregular: Mapping[int, tuple[str, ...]] = field(default_factory=dict)

    @cached_property
    def links_to(self) -> Mapping[str, list[tuple[EntityType, Link]]]:
        """For a type's name, the stored references to it, each with the type that holds it."""
        found: dict[str, list[tuple[EntityType, Link]]] = {}
        for holder in self.types.values():
            for link in holder.links.values():
                if link.slot not in holder.derived:
                    found.setdefault(link.target, []).append((holder, link))
        return found
