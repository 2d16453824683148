"""Putting a read's plan together from its branches."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from rea_env.jsonvalue import Json, Path
from rea_env.model.expressions import Expr
from rea_env.model.plans import Effect, Kind, Plan, Reply, View

#: Places in `sent` whose effect is not known, each with the only values that are safe.
Fixed = Mapping[Path, tuple[Json, ...]]


def read_plan(
    tool: str,
    kind: Kind,
    type_name: str,
    reply: Reply,
    view: View,
    address: tuple[tuple[str, Expr], ...],
    *,
    fixed: Fixed,
    ignored: frozenset[Path],
    effects: tuple[Effect, ...] = (),
    query_words: Mapping[str, frozenset[str] | None] | None = None,
) -> Plan:
    """A plan that shows `view` inside `reply`, and declines a call with other values at `fixed` places."""
    return Plan(
        tool,
        kind,
        type_name,
        reply,
        view,
        address,
        (),
        effects,
        None,
        ("body",),
        None,
        ignored,
        fixed,
        query_words,
    )


def declining(plan: Plan, fixed: Fixed, calls: Collection[str] = ()) -> Plan:
    """The plan, which now also declines other values at `fixed` places, and these `call_text`s."""
    return replace(plan, fixed={**plan.fixed, **fixed}, unreproduced=frozenset(calls))
