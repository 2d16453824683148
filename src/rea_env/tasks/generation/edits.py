"""The forms of task that make one change."""

from __future__ import annotations

from dataclasses import replace

from rea_env.tasks.addressing import aimed_at
from rea_env.tasks.changes import changes_of
from rea_env.tasks.consequences import Consequences
from rea_env.tasks.generation.creating import NewEntity
from rea_env.tasks.generation.dice import Unfit, require
from rea_env.tasks.generation.drafting import Desk, Request, paths_of
from rea_env.tasks.generation.kinds import Attribute
from rea_env.tasks.generation.members import action_request
from rea_env.tasks.generation.phrases import Reference
from rea_env.tasks.running import StepFailed, perform


def change(desk: Desk) -> Request:
    return _change(desk, desk.named(desk.changeable()))


def find_and_change(desk: Desk) -> Request:
    it = desk.named(desk.changeable(), 100)
    require(it.is_indirect)
    return _change(desk, it)


def change_look_alike(desk: Desk) -> Request:
    kind = desk.kind(lambda kind: desk.can_change(kind) and kind.look_alikes)
    twins = [each for each in kind.look_alikes if kind.namesakes(each)]
    it = desk.named(desk.changeable(twins if twins and desk.dice.chance(60) else kind.look_alikes))
    require(any(kind.label and path == kind.label.path for path, _ in it.stated))
    return replace(_change(desk, it), form="look-alike", hurdles=1)


def _change(desk: Desk, it: Reference) -> Request:
    operation = desk.operations.any_for(it.entity)
    if not it.is_indirect:
        return Request(operation.form, [desk.do(operation, it)])
    require(it.among is None or operation.path not in paths_of(it.among))
    form, clause = f"find-and-{operation.form}", desk.do(operation, it)
    if clause.endswith(it.text):
        return Request(form, [clause])
    # In the middle of a clause, a description would run into what follows it.
    verb = desk.dice.pick(("look up", "track down", "pull up", "open"))
    return Request(form, [f"{verb} {it.text}, and {operation.clause(desk.pronoun(it))}"])


def undo(desk: Desk) -> Request:
    """An action that only has an effect after another, which the setup takes."""
    entity, episode = desk.changeable(), desk.script.episode
    first, second = (desk.dice.pick(desk.abilities[entity.type.name].actions) for _ in range(2))
    call = first.call
    require(first is not second and call.plan.kind == second.call.plan.kind == "update")
    setup = call.step(aimed_at(call.plan, action_request(call), entity))
    try:
        perform(setup, episode, {})
    except StepFailed:
        raise Unfit from None
    changes = changes_of(episode)
    require(any(map(Consequences(episode, changes).is_chosen, changes)))
    episode.take_baseline()
    it = desk.named(entity)
    # A description is of the entity as it was before the setup.
    require(not it.is_indirect)
    return Request("action", [desk.do(desk.operations.act(second), it)], setup=[setup])


def match_another(desk: Desk) -> Request:
    it = desk.named(desk.changeable())
    kind = desk.survey.kind_of(it.entity)
    fields = (setter.field for setter in desk.abilities[kind.type.name].setters)
    attribute = desk.dice.pick(
        each for each in fields if isinstance(each, Attribute) and (each.repeats or each.sort != "text")
    )
    source = desk.namer.by_label(desk.dice.pick(kind.entities))
    require(not it.is_indirect and not (it.mentions and source.mentions))
    return Request("copy-value", [desk.do(desk.operations.copy(attribute, source), it)])


def create(desk: Desk) -> Request:
    return Request("create", [NewEntity(desk.operations, desk.creation()).clause()])


def change_if(desk: Desk) -> Request:
    """One change or another, as a fact about the entity decides."""
    it = desk.named(desk.changeable())
    kind = desk.survey.kind_of(it.entity)
    require(not it.is_indirect)
    model = it.entity if desk.dice.chance(50) else desk.dice.pick(kind.under(kind.owner_of(it.entity)))
    condition = desk.namer.condition_on(model)
    holds = it.entity.serial in condition.members
    # Where the field is empty, neither branch is plainly the one.
    require(holds or kind.has(it.entity, condition.path))
    taken, other = (desk.operations.any_for(it.entity) for _ in range(2))
    branches = [each.clause(desk.pronoun(it)) for each in ((taken, other) if holds else (other, taken))]
    require(branches[0] != branches[1] and (taken.topic, taken.form) != (other.topic, other.form))
    if condition.related:
        desk.script.know(condition.related[0])
    desk.script.show(it.entity, condition.path)
    desk.do(taken, it)
    clause = f"check whether {it.text} {condition.predicate[0]}. If so, {branches[0]}. If not, {branches[1]}"
    return Request("conditional", [clause], hurdles=1)
