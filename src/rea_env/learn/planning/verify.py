"""Replaying the capture through each plan. What a plan does not reproduce is marked, replayed or withheld."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rea_env.errors import ReaError
from rea_env.jsonvalue import ABSENT, Json, Path, dig, same
from rea_env.learn import names
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.sightings import same_value
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act, Subject
from rea_env.model.expressions import generates
from rea_env.model.plans import Plan, Withheld
from rea_env.model.types import slot_name
from rea_env.runtime.plans.admission import call_text
from rea_env.runtime.plans.run import run_plan

# With more fields than this unexplained, a plan is not an approximation but a mistake.
_MOST_APPROXIMATE = 8


def verify_read(stage: Stage, plan: Plan, calls: list[Call]) -> Plan | Withheld:
    entity_type = stage.types[plan.type]
    identities = {names.last_name(path) for path in entity_type.key}
    volatile = {names.last_name(slot) for each in stage.types.values() for slot in each.volatile}
    approximate: dict[str, None] = dict.fromkeys(map(slot_name, entity_type.volatile))
    initial: dict[str, bool] = {}
    agreeing, differing = [], []
    for call in calls:
        store = stage.before(call).store
        try:
            outcome = run_plan(
                stage.model, plan, call.sent, store.fork() if plan.effects else store, serialized=False
            )
        except ReaError:
            wrong = None
        else:
            wrong = (
                None
                if outcome.reply.status != call.exchange.status
                else set(_differences(outcome.body, call.body, ()))
            )
            if wrong is not None and (call.failed or generates(plan.reply.body)):
                wrong = {
                    path
                    for path in wrong
                    if plan.view and not call.failed and path[: len(plan.view.path)] == plan.view.path
                }
        fields = {names.last_name(path) for path in wrong or ()} - volatile
        membership = plan.view is not None and plan.view.many and plan.view.path in (wrong or ())
        sound = (
            wrong is not None
            and not membership
            and not fields & identities
            and len(fields) <= _MOST_APPROXIMATE
        )
        (agreeing if sound else differing).append(call)
        untouched = not store.changed.get(plan.type)
        if sound:
            approximate.update(dict.fromkeys(sorted(field or "body" for field in fields)))
        if untouched and call_text(plan, call.sent) not in initial:
            initial[call_text(plan, call.sent)] = sound and not fields
    lines = [
        {call_text(plan, call.sent) for call in group if not call.failed} for group in (agreeing, differing)
    ]
    if len(lines[0] - lines[1]) + len(lines[0] & lines[1]) < len(lines[1] - lines[0]) or not lines[0]:
        reason = "list-differs" if plan.kind == "list" else "fields-differ"
        return Withheld(reason, False, plan.type, tuple(call.ordinal for call in differing))
    late = [call for call in differing if initial.get(call_text(plan, call.sent), True) and not call.failed]
    if late and plan.kind == "list":
        approximate["members after a write"] = None
    return replace(
        plan,
        unreproduced=frozenset(line for line in lines[1] if not initial.get(line, True)),
        approximate=tuple(approximate),
        evidence=tuple(call.ordinal for call in agreeing),
    )


def verify_write(stage: Stage, plan: Plan, subject: Subject) -> Plan | Withheld:
    """Each call runs on the state that it met, and must leave the state that later reads showed."""
    approximate: dict[str, None] = {}
    confirming: list[int] = []
    contradicting: list[int] = []
    for call in dict.fromkeys(act.call for act in subject.acts):
        acts = [act for act in subject.acts if act.call is call]
        wrong = _unreproduced(stage, plan, call, acts)
        reads = [read.ordinal for act in acts for read in _later_reads(act)][:2]
        if wrong is None or len(wrong) > _MOST_APPROXIMATE:
            contradicting += reads or [call.ordinal]
        else:
            approximate.update(dict.fromkeys(wrong))
            confirming += [call.ordinal, *reads] if reads else []
    if contradicting and len(confirming) <= 3 * len(contradicting):
        return Withheld("contradicted", True, plan.type, tuple(contradicting))
    if not confirming:
        return Withheld("unconfirmed", True, plan.type, tuple(call.ordinal for call in subject.calls))
    if contradicting:
        approximate["effect"] = None
    return replace(plan, approximate=tuple(approximate), evidence=tuple(dict.fromkeys(confirming)))


def _later_reads(act: Act) -> Iterator[Call]:
    if act.how == "delete":
        yield from filter(None, [act.thing.missed])
        return
    yield from (s.call for s in act.thing.sightings if s.call.index > act.call.index and s.call.asks)


def _unreproduced(stage: Stage, plan: Plan, call: Call, acts: list[Act]) -> list[str] | None:
    """The fields that the plan leaves otherwise than the capture did. None when it does something else."""
    kind, before = acts[0].thing.kind, stage.before(call).store
    store = before.fork(indexes=True)
    store.next_serial = first_new = min(
        (act.thing.serial for act in acts if act.how == "create"), default=store.next_serial
    )
    recorded = acts[-1].case.variables["this"].row
    pins = {kind.name: {slot: dig(recorded, slot) for slot in kind.slots}} if len(acts) == 1 else {}
    try:
        outcome = run_plan(stage.model, plan, call.sent, store, pins=pins, serialized=False)
    except ReaError:
        return None
    if outcome.view != plan.kind:
        return None
    wrong: list[str] = []
    entity_type = stage.types[kind.name]
    for act in acts if len(acts) == 1 or acts[0].how != "create" else ():
        row = store.get(kind.name, first_new if act.how == "create" else act.thing.serial)
        if (row is None) != (act.how == "delete"):
            return None
        for slot in kind.slots if row is not None else ():
            ours, real = dig(row, slot), dig(act.case.variables["this"].row, slot)
            steady = slot not in entity_type.derived and slot not in entity_type.volatile
            unpinned = not pins and any(
                a.slot == slot and generates(a.value) for e in plan.effects for a in e.assignments
            )
            if (
                steady
                and not unpinned
                and not same_value(kind, slot, ours, real)
                and stage.shows_effect(act.thing, slot, call)
            ):
                wrong.append(slot_name(slot))
    return [name for name in wrong if name not in outcome.approximate]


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
