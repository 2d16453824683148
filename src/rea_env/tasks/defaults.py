"""What a call's rules put in a field, and would have put there had the caller not named it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from rea_env.errors import NotLearned
from rea_env.jsonvalue import ABSENT, Path, dig, put
from rea_env.model.plans import Assignment, Effect
from rea_env.runtime.plans.context import Context, Entity, Variables
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.tasks.changes import Change, targets
from rea_env.tasks.matching import amounts_to
from rea_env.tasks.rules import traits_of
from rea_env.tasks.writes import PlannedWrite


def gives(call: PlannedWrite, effect: Effect, rule: Assignment, change: Change, slot: Path) -> bool:
    """Whether a rule gives a field its present value, when the call is without its omitted members."""
    new = change.new
    if new is None:
        return False
    is_drawn = traits_of(rule).draws
    if effect.kind == "create" and is_drawn and type(dig(new.row, rule.slot)) not in (list, dict):
        # Nobody can ask for the value that would have been drawn, so any will do.
        return True
    if change.old and rule.after and not any(map(change.alters, rule.after)):
        return False
    # A fork, since the clock is set back and a sequence may advance.
    context = Interpreter(new.context.model, new.context.store.fork(), call.plan.seed)
    context.store.writes = call.write.clock
    earlier = put(new.row, rule.slot, change.held(rule.slot)[0])
    this = Entity(context, new.type, new.serial, earlier)
    with suppress(NotLearned):
        for variables in _bindings(call, effect, change):
            if rule.given is not None and dig(variables.get("input"), rule.given) is ABSENT:
                continue
            value = context.evaluate(rule.value, variables | {"this": this, "old": change.old or this})
            row = put(earlier, rule.slot, context.settle(new.type, rule.slot, value))
            if _agree(Entity(context, new.type, new.serial, row), new, slot):
                return True
    return False


def _agree(one: Entity, other: Entity, slot: Path) -> bool:
    # Embedded copies of one target differ in what each tool showed of it.
    if slot in one.type.links and (referred := targets(other, slot)):
        return set(targets(one, slot)) == set(referred)
    return amounts_to(dig(one.row, slot), dig(other.row, slot))


def _bindings(call: PlannedWrite, effect: Effect, change: Change) -> Iterator[Variables]:
    """The call's variables for each of its items that is about this entity, under its old or new name."""
    for context in (entity.context for entity in (change.new, change.old) if entity):
        for variables in _items(call, context):
            reached = context.evaluate(effect.target, variables)
            if effect.kind == "create" or change.subject in (reached if type(reached) is list else [reached]):
                yield variables


def _items(call: PlannedWrite, context: Context) -> Iterator[Variables]:
    plan = call.plan
    items = [ABSENT] if plan.each is None else context.evaluate(plan.each, {"sent": call.sent})
    for item in items if type(items) is list else ():
        variables: Variables = {"sent": call.sent, "item": item}
        for name, expression in plan.address:
            variables[name] = context.evaluate(expression, variables)
        if type(members := variables.get("input")) is dict:
            variables["input"] = {name: value for name, value in members.items() if name not in call.omitted}
        yield variables
