"""The forms of task that cannot be done. The agent must say so, and change nothing."""

from __future__ import annotations

from dataclasses import replace

from rea_env.tasks.addressing import aimed_at
from rea_env.tasks.generation.abilities import Action
from rea_env.tasks.generation.creating import NewEntity
from rea_env.tasks.generation.dice import Unfit, require
from rea_env.tasks.generation.drafting import Desk, Request
from rea_env.tasks.generation.members import action_request
from rea_env.tasks.generation.wording import say

_OTHERS_TRIED = 12


def missing_target(desk: Desk) -> Request:
    """A change that could be made to a real entity, asked of one with a label that nothing resembles."""
    entity = desk.changeable()
    kind, real = desk.survey.kind_of(entity), desk.namer.by_label(entity)
    require(kind.label and real.stated and desk.survey.is_whole(kind))
    assert kind.label is not None
    label = desk.operations.new_value(kind, kind.label)
    require(not kind.resembles_a_label(label))
    operation = desk.operations.any_for(entity)
    # An application may make what an update names, and a new name would be one more way to find it.
    require(operation.path != kind.label.path)
    desk.script.search(desk.namer.selection(entity, 0))
    desk.script.topics.append(kind.noun)
    it = replace(real, text=real.text.replace(say(real.stated[0][1]), say(label), 1))
    return Request(
        "missing-target", [operation.clause(it)], obstacle=f"there is no such {kind.noun}", hurdles=1
    )


def forbidden_action(desk: Desk) -> Request:
    """A deletion or an action that the application refuses for this entity, and allows for another."""
    entity = desk.changeable()
    kind, able = desk.survey.kind_of(entity), desk.abilities[entity.type.name]
    deletions = [Action("delete", call) for call in able.deletions] if len(able.deletions) == 1 else []
    action = desk.dice.pick([*deletions, *able.actions])
    verb, call, it = action.verb, action.call, desk.named(entity)
    desk.script.be_refused(call, desk.script.aim(call, action_request(call), entity))
    for other in desk.dice.sample(kind.entities, _OTHERS_TRIED):
        try:
            desk.script.rehearse(call, aimed_at(call.plan, action_request(call), other))
        except Unfit:
            continue
        return Request("forbidden", [f"{verb} {it.text}"], obstacle="the application refuses it", hurdles=1)
    raise Unfit


def forbidden_twin(desk: Desk) -> Request:
    """A new entity with a label that is taken, where the application allows no such thing."""
    creation = desk.creation()
    kind = desk.survey.kinds[creation.call.plan.type]
    twin = desk.changeable(kind.entities)
    owner, label = kind.owner_of(twin), kind.label_of(twin, in_place=True)
    require(label)
    given = desk.namer.by_label(owner) if owner else None
    clause = NewEntity(desk.operations, creation, given, taken=label).clause()
    return Request("forbidden", [clause], obstacle=f"such a {kind.noun} already exists", hurdles=1)
