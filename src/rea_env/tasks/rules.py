"""What an assignment in a plan reads and draws. A grade asks this many times of the same few."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache

from rea_env.jsonvalue import Path
from rea_env.model.expressions import Read, Sequence, Ticket, Token, generates, reads, walk
from rea_env.model.plans import Assignment


@dataclass(frozen=True, eq=False)
class Traits:
    rule: Assignment

    # By identity, since comparing expressions takes as long as walking them.
    def __hash__(self) -> int:
        return id(self.rule)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Traits) and other.rule is self.rule

    @cached_property
    def reads(self) -> dict[str, list[Path]]:
        return {variable: reads(self.rule.value, variable) for variable in ("old", "this", "input")}

    @cached_property
    def reads_the_call(self) -> bool:
        variables = (node.variable for node in walk(self.rule.value) if isinstance(node, Read))
        return any(variable in ("input", "sent", "item") for variable in variables)

    @cached_property
    def generates(self) -> bool:
        return generates(self.rule.value)

    @cached_property
    def draws(self) -> bool:
        """Whether it generates something other than the time."""
        return any(isinstance(node, Sequence | Ticket | Token) for node in walk(self.rule.value))


_known = lru_cache(maxsize=4096)(lambda traits: traits)


def traits_of(rule: Assignment) -> Traits:
    traits: Traits = _known(Traits(rule))
    return traits
