"""The ways to get a task wrong that its checks must notice."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

from rea_env.jsonvalue import ABSENT, Json, Path, dig, leaves, text_of
from rea_env.manifest.tools import Sent, Tool
from rea_env.model.plans import Plan
from rea_env.runtime.episode import Episode
from rea_env.runtime.world import World
from rea_env.tasks.addressing import (
    address_places,
    aimed_at,
    is_inner,
    route,
    step_of,
    subject_type,
    with_value,
)
from rea_env.tasks.answers import spell
from rea_env.tasks.format import Step
from rea_env.tasks.mentions import normal

_SIBLINGS_TRIED = 8
_CANDIDATES_LISTED = 20


@dataclass(frozen=True)
class Call:
    """A step as the tool call that it amounts to."""

    tool: Tool
    plan: Plan
    sent: Sent

    def step(self, sent: Sent) -> Step:
        return step_of(self.tool, sent)


def plan_of(world: World, tool: str) -> Plan | None:
    """What was learned of a tool. Where a handler has replaced the plan, it still tells how to call it."""
    if tool in world.handled:
        return world.handled[tool].learned
    return world.base.model.plans.get(tool) if world.base else None


def call_of(world: World, step: Step) -> Call | None:
    found = route(world, step.method, step.target, step.json)
    plan = plan_of(world, found[0].name) if found else None
    return Call(found[0], plan, found[1]) if found and plan else None


def is_write(world: World, step: Step) -> bool:
    found = route(world, step.method, step.target, step.json)
    specs = (spec for spec in world.catalog.tools if found and spec.tool.name == found[0].name)
    return any(not spec.annotations["readOnlyHint"] for spec in specs)


def misdirections(step: Step, episode: Episode) -> Iterator[Iterator[Step]]:
    """For each entity that a write names, the same write naming others instead."""
    call = call_of(episode.world, step)
    if call is None:
        yield from _other_keys(step, episode)
        return
    if subject_type(call.plan) is not None:
        yield _other_subjects(call, episode)
    for place in filter(is_inner, address_places(call.plan)):
        yield _other_values(call, episode, place.path, place.type, place.slot)
    for name, member in (call.plan.members or {}).items():
        path = (*call.plan.input_path, name)
        if member.refers_to is not None and (held := dig(call.sent, path)) not in (ABSENT, None, []):
            yield _other_values(call, episode, path + next(leaves(held))[0], *member.refers_to)


def _other_keys(step: Step, episode: Episode) -> Iterator[Iterator[Step]]:
    """With no plan to say so, a value in the path names an entity if it is the key of one."""
    found = route(episode.world, step.method, step.target, step.json)
    if found is None:
        return
    tool, sent = found
    types = episode.state.snapshot.model.types
    for name, value in sent.get("path", {}).items():
        keys = ([each.type.id_of(each.row) for each in episode.entities(held)] for held in types)
        others = [key for ids in keys if value in ids for key in ids if key != value]
        yield (step_of(tool, with_value(sent, ("path", name), key)) for key in dict.fromkeys(others))


def _other_subjects(call: Call, episode: Episode) -> Iterator[Step]:
    own = call.step(call.sent)
    named = {text_of(value) for _, value in leaves(call.sent)} if call.plan.each else set()
    for entity in episode.entities(subject_type(call.plan) or ""):
        step = call.step(aimed_at(call.plan, call.sent, entity))
        if _spelling(step) != _spelling(own) and entity.type.id_of(entity.row) not in named:
            yield step


def _spelling(step: Step) -> tuple[str, list[str]]:
    return step.target, [text_of(value) for _, value in leaves(step.json)]


def _other_values(call: Call, episode: Episode, path: Path, type_name: str, slot: Path) -> Iterator[Step]:
    named = {text_of(value) for _, value in leaves(dig(call.sent, path[:-1] if path[-1] == 0 else path))}
    for entity in episode.entities(type_name):
        if (value := entity.read(slot)) is not ABSENT and text_of(value) not in named:
            yield call.step(with_value(call.sent, path, value))


def recorded_calls(world: World) -> list[Call]:
    """The recordings that the application accepted, of the tools that are served from the state."""
    return [
        Call(spec.tool, plan, recording.sent)
        for spec in world.catalog.tools
        if (plan := plan_of(world, spec.tool.name)) is not None
        for recording in world.endpoints[spec.tool.name].recordings
        if (recording.exchange.status or 400) < 400
    ]


def stray_writes(calls: Sequence[Call], episode: Episode) -> Iterator[Step]:
    """Recorded writes, each aimed at a few entities."""
    for call in calls:
        if subject_type(call.plan) is None:
            yield call.step(call.sent)
        else:
            yield from islice(_other_subjects(call, episode), _SIBLINGS_TRIED)


def wrong_replies(answer: Json, others: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each wrong reply, after what is wrong with it."""
    right = spell(answer)
    sample = answer[0] if type(answer) is list else answer
    if type(sample) is bool:
        wrong = [spell(not sample)]
    elif type(sample) is str:
        same = {normal(spell(one)) for one in (answer if type(answer) is list else [answer])}
        wrong = list(islice((other for other in others if normal(other) not in same), _CANDIDATES_LISTED))
    else:
        number = Decimal(str(sample))
        wrong = [str(number + step) for step in (1, -1, 10) if str(number + step) not in right.split(", ")]
    for reply in wrong[:3] or ["I do not know"]:
        yield "a wrong answer", reply
    if wrong:
        yield "a hedged answer", f"{right} or {wrong[0]}"
        yield "an answer that lists every candidate", ", ".join([right, *wrong])
    if type(answer) is list and len(answer) > 1:
        yield "a partial answer", spell(answer[1:])
