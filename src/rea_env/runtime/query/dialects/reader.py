"""What a dialect's rule is given, and what it gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TypeAlias

from rea_env.jsonvalue import Json
from rea_env.model.query import Role, Steps, Syntax
from rea_env.runtime.query.conditions import Condition

MAX_DEPTH = 32

#: The conditions that a value states, all of which must hold. None when the value is not in this dialect.
Parts: TypeAlias = list[Condition | None] | None


class Reader(ABC):
    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self.controls: dict[Role, Json] = {}

    @abstractmethod
    def read(self, steps: Steps, value: Json) -> Condition | None:
        """The condition in the value at `steps`, by whichever dialect takes it."""

    def read_others(self, steps: Steps, value: dict[str, Json], *taken: str | None) -> Condition | None:
        """The condition in the members of an object that a rule has not taken."""
        return self.read(steps, {name: member for name, member in value.items() if name not in taken})
