"""What the application may hold otherwise than the state does, after a write that was not fully learned.

Say that `POST /orders/7/ship` is refused as not learned. The application would have shipped the order, so
the store keeps a doubt about order 7, and every later answer that shows the order is marked approximate.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from rea_env.errors import ReaError
from rea_env.jsonvalue import Json, Path
from rea_env.model.expressions import THIS, Expr
from rea_env.model.plans import Doubt, Plan
from rea_env.model.types import slot_name
from rea_env.runtime.plans.context import Context, Entity, Lookup, Variables
from rea_env.runtime.plans.render import Shown
from rea_env.runtime.store import key_text, values_at

# Beyond this many, a doubt about one entity is kept for its whole type, so that they take bounded room.
_MOST_KEPT = 64


class Kept(NamedTuple):
    """A `Doubt` as the store keeps it."""

    type: str
    #: None for any entity of the type.
    serial: int | None
    slot: Path | None


def keep(context: Context, doubts: Iterable[Doubt], variables: Variables) -> None:
    store = context.store
    # The model leaves out the types that no plan shows.
    for doubt in (each for each in doubts if each.type in context.model.types):
        serials: list[int | None] = [None]
        if doubt.target is not None and len(store.doubts) < _MOST_KEPT:
            named = context.evaluate(doubt.target, variables)
            serials = [entity.serial for entity in entities_in(named)]
        kept = (Kept(doubt.type, serial, doubt.slot) for serial in serials)
        store.doubts = tuple(dict.fromkeys((*store.doubts, *kept)))


def settle(context: Context, settled: Kept) -> None:
    """Drop the doubt about a field that a write has now set."""
    context.store.doubts = tuple(doubt for doubt in context.store.doubts if doubt != settled)


def if_accepted(plan: Plan) -> list[Doubt]:
    """What a call that we refuse would have written, had the application taken it."""
    doubts = [
        Doubt(each.type, None)
        if each.kind == "create"
        else Doubt(each.type, None if each.kind == "delete" else (), THIS)
        for branch in plan.served
        for each in branch.effects[:1]
    ]
    return [*doubts, *plan.doubts]


def keep_refused(context: Context, plan: Plan, sent: Json, doubts: Iterable[Doubt]) -> None:
    """Keep doubts about the entities that a call names, as far as `plan` can find them."""
    variables: Variables = {"sent": sent}
    try:
        items = [None] if plan.each is None else context.evaluate(plan.each, variables)
        for variables["item"] in items if type(items) is list else ():
            for name, expression in plan.address:
                variables[name] = context.evaluate(expression, variables)
            keep(context, doubts, variables)
    except ReaError:
        # It names an entity that exists and that the state lacks, so only the type is known.
        keep(context, (replace(doubt, target=None) for doubt in doubts), {})


def mark(context: Context, concerns: Callable[[Kept], object]) -> None:
    """Mark the answer for each of the store's doubts that concerns it."""
    for doubt in filter(concerns, context.store.doubts):
        noun = context.model.types[doubt.type].noun
        name = slot_name(doubt.slot) if doubt.slot else f"{noun} after a change that was not learned"
        context.approximate[name] = None


def mark_tested(context: Context, condition: Expr, variables: Variables) -> None:
    """For what a condition rests on: the entities that the call names, and those that it looks up."""
    lookups: list[Lookup] = []
    context.lookups = lookups
    try:
        context.evaluate(condition, variables)
    finally:
        context.lookups = None
    tested, named = [(), *context.reads(condition, "this")], serials_in(variables)
    mark(context, lambda doubt: doubt.slot in tested and doubt.serial in named)
    for type_name, index, bucket in lookups:
        found = context.store.find(type_name, index, bucket)
        held = {Kept(type_name, serial, slot) for serial in found for slot in (None, (), *index)}
        mark(context, held.__contains__)


def mark_shown(entity: Entity, shown: Shown, shows: Callable[[Path], bool]) -> None:
    """For an entity in an answer, with the others that it copies or counts."""
    context = entity.context

    def concerns(doubt: Kept) -> bool:
        if doubt.type == entity.type.name and doubt.serial in (None, entity.serial):
            return doubt.serial is not None if doubt.slot is None else not doubt.slot or shows(doubt.slot)
        if any(_may_count(context, doubt, lookup) for lookup in shown.lookups):
            return True
        if doubt.slot and f'"{doubt.slot[-1]}":' not in shown.text.encoded_json:
            return False
        key = context.model.types[doubt.type].key
        return any(
            doubt.serial in context.store.find(type_name, index, bucket)
            if doubt.serial is not None
            # An entity that the state lacks changes a count, and no copy of another.
            else (doubt.slot is None) != (index == key)
            for type_name, index, bucket in shown.lookups
            if type_name == doubt.type
        )

    mark(context, concerns)


def _may_count(context: Context, doubt: Kept, lookup: Lookup) -> bool:
    """Whether the doubted field decides if its entity is found, as `done` does in a count of done tasks."""
    type_name, index, bucket = lookup
    if type_name != doubt.type or doubt.slot not in index:
        return False
    if doubt.serial is None:
        return True
    row = context.store.get(type_name, doubt.serial)
    others = ((path, text) for path, text in zip(index, bucket, strict=True) if path != doubt.slot)
    return row is not None and all(text in map(key_text, values_at(row, path)) for path, text in others)


def serials_in(variables: Variables) -> list[int]:
    return [entity.serial for entity in entities_in(list(variables.values()))]


def entities_in(value: object) -> list[Entity]:
    """The entities that a value is or lists."""
    return [each for each in (value if type(value) is list else [value]) if type(each) is Entity]
