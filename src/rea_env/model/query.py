"""What a list's parameters mean, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from rea_env.jsonvalue import Json, Path

#: For each field that holds another entity's id, a list of ids or an embedded copy: from the field's
#: value to that entity's whole row (a list of rows for a list), or ABSENT.
Links: TypeAlias = Mapping[Path, Callable[[Json], Json]]


@dataclass(frozen=True, slots=True)
class Parameter:
    """One parameter in words, for tool schemas and reports."""

    place: Path
    role: str
    json_type: str
    sortable: tuple[str, ...] = ()
    values: tuple[Json, ...] = ()


@dataclass(frozen=True, slots=True)
class Query:
    inert: frozenset[Path] = frozenset()
    selects: frozenset[Path] = frozenset()
    envelope_paths: frozenset[Path] = frozenset()
    touches_elements: bool = False
    #: The recorded calls that the query does not reproduce.
    unexplained: tuple[int, ...] = ()

    def parameters(self) -> tuple[Parameter, ...]:
        return ()
