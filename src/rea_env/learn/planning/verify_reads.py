"""Replaying recorded reads through their plans. What a plan gets wrong is marked, replayed or withheld."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus

from rea_env import lexicon
from rea_env.errors import ReaError
from rea_env.jsonvalue import ABSENT, Json, Path, same
from rea_env.learn.observe.calls import Call
from rea_env.learn.planning.branches import declining, with_members_in_doubt
from rea_env.learn.planning.stage import Stage
from rea_env.model.expressions import generates, guesses
from rea_env.model.plans import Plan, Withheld
from rea_env.model.types import slot_name
from rea_env.runtime.plans.admission import call_text
from rea_env.runtime.plans.run import run_plan

# With more fields than this unexplained, a plan is not an approximation but a mistake.
MOST_APPROXIMATE = 8


def verify_read(stage: Stage, plan: Plan, calls: list[Call]) -> Plan | Withheld:
    approximate: dict[str, None] = dict.fromkeys(map(slot_name, stage.types[plan.type].volatile))
    #: Whether each request's first recording, made before its type was written to, is reproduced.
    initial: dict[str, bool] = {}
    #: Whether the plan gives the recorded answer to each request, apart from approximate fields.
    sound: dict[str, bool] = {}
    agreeing: list[int] = []
    differing: list[int] = []
    drifts = False
    for call in calls:
        fields = _misread(stage, plan, call)
        (differing if fields is None else agreeing).append(call.ordinal)
        approximate.update(dict.fromkeys(fields or ()))
        if call.failed and not _finds_too_early(stage, plan, call):
            continue
        line = call_text(plan, call.sent)
        sound[line] = sound.get(line, False) or fields is not None
        if not stage.before(call).store.changed.get(plan.type):
            initial.setdefault(line, fields == [])
            sound[line] = sound[line] and initial[line]
        elif fields is None and initial.get(line, True) and plan.kind == "list":
            drifts = True
    sound_lines = [line for line, is_sound in sound.items() if is_sound]
    if not sound_lines or len(sound_lines) < len(sound) / 2:
        return Withheld(
            "list-differs" if plan.kind == "list" else "fields-differ", False, plan.type, tuple(differing)
        )
    unreproduced = frozenset(line for line, reproduced in initial.items() if not reproduced)
    plan = declining(plan, _always_misread(calls, set(differing)), unreproduced)
    plan = with_members_in_doubt(plan) if drifts else plan
    return replace(plan, approximate=tuple(approximate), evidence=tuple(agreeing))


def _finds_too_early(stage: Stage, plan: Plan, call: Call) -> bool:
    """Whether the plan starts with an entity that the application did not have before the first write."""
    if call.epoch or call.exchange.status != HTTPStatus.NOT_FOUND or plan.kind != "item":
        return False
    with suppress(ReaError):
        return run_plan(stage.model, plan, call.sent, stage.before(call).store.fork()).view == "item"
    return False


def _always_misread(calls: list[Call], differing: set[int]) -> dict[Path, tuple[Json, ...]]:
    """The parameters with which no recording is reproduced. Other values of them would fare no better."""
    outcomes: dict[str, set[bool]] = {}
    for call in (call for call in calls if not call.failed):
        for name in call.sent.get("query", ()):
            outcomes.setdefault(name, set()).add(call.ordinal in differing and not call.epoch)
    return {("query", name): (ABSENT,) for name, wrong in outcomes.items() if wrong == {True}}


def _misread(stage: Stage, plan: Plan, call: Call) -> list[str] | None:
    """The fields that a plan shows otherwise than a record. None when it gives another answer."""
    store, view = stage.before(call).store, plan.view
    try:
        outcome = run_plan(
            stage.model, plan, call.sent, store.fork() if plan.effects else store, serialized=False
        )
    except ReaError:
        return None
    if outcome.reply.status != call.exchange.status or call.failed != (outcome.view != plan.kind):
        return None
    if call.failed or view is None:
        return []
    wrong = set(_differences(outcome.body, call.body, ()))
    if view.many and (view.path in wrong or (view.counts_only and wrong)):
        # The list has another length.
        return None
    if not view.counts_only and (generates(plan.reply.body) or guesses(plan.reply.body)):
        # An envelope with a request id or a timing in it never repeats.
        wrong = {
            path for path in wrong if path[: len(view.path)] == view.path or path in view.query.envelope_paths
        }
    fields = {lexicon.last_name(path) or "body" for path in wrong}
    fields -= {lexicon.last_name(slot) for each in stage.types.values() for slot in each.volatile}
    identities = {lexicon.last_name(path) for path in stage.types[plan.type].key}
    if fields & identities or len(fields) > MOST_APPROXIMATE:
        return None
    return sorted(fields)


def _differences(ours: Json, real: Json, path: Path) -> Iterator[Path]:
    if ours == real and (type(ours) in (dict, list) or same(ours, real)):
        return
    if type(ours) is dict and type(real) is dict:
        for name in ours.keys() | real.keys():
            yield from _differences(ours.get(name, ABSENT), real.get(name, ABSENT), (*path, name))
    elif type(ours) is list and type(real) is list and len(ours) == len(real):
        for index, pair in enumerate(zip(ours, real, strict=True)):
            yield from _differences(*pair, (*path, index))
    else:
        yield path
