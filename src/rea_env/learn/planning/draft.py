"""A plan before its guards are learned."""

from __future__ import annotations

from collections.abc import Sequence

from rea_env.frozen import frozen
from rea_env.jsonvalue import Path
from rea_env.learn.observe.records import Kind
from rea_env.learn.planning.addresses import Address
from rea_env.model.expressions import Expr
from rea_env.model.plans import Plan


@frozen
class Setter:
    """How one member of a write's input sets one field."""

    member: Path
    slot: Path
    value: Expr
    #: The lookup of the entity or entities that the member names, if it does.
    lookup: Expr | None = None
    #: No call sent the member: it is taken from the field's name.
    presumed: bool = False
    #: Only calls of the type's other tools sent the member.
    lent: bool = False

    @property
    def keeps_name(self) -> bool:
        """Whether the member is spelled exactly like its field."""
        return self.member[-1] == self.slot[-1]


@frozen
class Draft:
    plan: Plan
    #: What the guards are made from.
    address: Address
    kind: Kind
    setters: Sequence[Setter] = ()
    #: The members that every create sent, and whose fields have no known default.
    required: tuple[Path, ...] = ()
