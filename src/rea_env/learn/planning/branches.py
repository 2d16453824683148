"""Putting a plan together from its branches."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from rea_env.jsonvalue import Json, Path
from rea_env.model.expressions import Choice, Const, Expr, Guess, Read, Ticket, apply
from rea_env.model.plans import Branch, Decline, Effect, Kind, Plan, Reply, View
from rea_env.runtime.display import quoted
from rea_env.runtime.plans.admission import carrying_places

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
    branches: tuple[Decline | Branch, ...] = (*declines(fixed), Branch(kind, reply, view, effects))
    return Plan(tool, type_name, branches, address, ignored=ignored, query_words=query_words)


def declines(fixed: Fixed) -> tuple[Decline, ...]:
    return tuple(
        Decline(
            apply("is_none_of", Read("sent", place), Const(list(values))),
            f"this call with another value for {quoted(str(place[-1]))}",
            place=place,
            safe=values,
        )
        for place, values in fixed.items()
    )


def guessed_after_a_write(value: Expr, name: str) -> Expr:
    """A value that is sure until the episode's first write."""
    return Choice(Ticket(0), (("0", value),), Guess(value, name))


def with_members_in_doubt(plan: Plan) -> Plan:
    """A list that was reproduced at first, and no longer after some write."""
    branches = (
        replace(
            each, view=replace(view, entities=guessed_after_a_write(view.entities, "members after a write"))
        )
        if isinstance(each, Branch) and (view := each.view)
        else each
        for each in plan.branches
    )
    return replace(plan, branches=tuple(branches))


def declining(plan: Plan, fixed: Fixed, calls: Collection[str] = ()) -> Plan:
    """The plan, which now also declines other values at `fixed` places, and these `call_text`s."""
    spelled = apply("canonical", Read("sent"), Const(carrying_places(plan)))
    what = "how this call's answer follows from the state"
    replayed = (Decline(apply("equal", spelled, Const(text)), what, "list-differs") for text in sorted(calls))
    return replace(plan, branches=(*plan.declines, *declines(fixed), *replayed, *plan.served))
