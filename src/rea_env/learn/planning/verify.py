"""Replaying the capture through each plan. What a plan does not reproduce is marked, replayed or withheld."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rea_env.errors import ReaError
from rea_env.jsonvalue import ABSENT, Json, Path, dig, same
from rea_env.learn import names
from rea_env.learn.observe.calls import Call, deletes
from rea_env.learn.observe.sightings import same_value
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act, Subject
from rea_env.learn.values import is_moment, is_scalar
from rea_env.model.expressions import generates, guesses
from rea_env.model.plans import Plan, Withheld
from rea_env.model.types import slot_name
from rea_env.runtime.plans.admission import call_text
from rea_env.runtime.plans.run import run_plan
from rea_env.runtime.store import key_text

# With more fields than this unexplained, a plan is not an approximation but a mistake.
_MOST_APPROXIMATE = 8


def verify_read(stage: Stage, plan: Plan, calls: list[Call]) -> Plan | Withheld:
    approximate: dict[str, None] = dict.fromkeys(map(slot_name, stage.types[plan.type].volatile))
    #: Whether each request's first recording, made before its type was written to, is reproduced.
    initial: dict[str, bool] = {}
    sound: dict[str, bool] = {}
    agreeing: list[int] = []
    differing: list[int] = []
    for call in calls:
        fields = _misread(stage, plan, call)
        (differing if fields is None else agreeing).append(call.ordinal)
        approximate.update(dict.fromkeys(fields or ()))
        if not call.failed:
            line = call_text(plan, call.sent)
            sound[line] = sound.get(line, False) or fields is not None
            if not stage.before(call).store.changed.get(plan.type):
                initial.setdefault(line, fields == [])
                sound[line] = sound[line] and initial[line]
            elif fields is None and initial.get(line, True) and plan.kind == "list":
                approximate["members after a write"] = None
    if not any(sound.values()) or 2 * sum(sound.values()) < len(sound):
        return Withheld(
            "list-differs" if plan.kind == "list" else "fields-differ", False, plan.type, tuple(differing)
        )
    unreproduced = frozenset(line for line, reproduced in initial.items() if not reproduced)
    fixed = {**plan.fixed, **_always_misread(calls, set(differing))}
    return replace(
        plan, fixed=fixed, unreproduced=unreproduced, approximate=tuple(approximate), evidence=tuple(agreeing)
    )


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
    wrong = set() if call.failed or view is None else set(_differences(outcome.body, call.body, ()))
    if view and not view.counts_only and (generates(plan.reply.body) or guesses(plan.reply.body)):
        wrong = {
            path for path in wrong if path[: len(view.path)] == view.path or path in view.query.envelope_paths
        }
    fields = {names.last_name(path) or "body" for path in wrong}
    fields -= {names.last_name(slot) for each in stage.types.values() for slot in each.volatile}
    identities = {names.last_name(path) for path in stage.types[plan.type].key}
    other_entities = view and view.many and (view.path in wrong or (view.counts_only and wrong))
    return (
        None if other_entities or fields & identities or len(fields) > _MOST_APPROXIMATE else sorted(fields)
    )


def verify_write(stage: Stage, plan: Plan, subject: Subject) -> Plan | Withheld:
    """Each call runs on the state that it met, and must leave the state that later reads showed."""
    if refuting := _refuting_reads(stage, subject):
        return Withheld("contradicted", True, plan.type, tuple(read.ordinal for read in refuting))
    approximate: dict[str, None] = {}
    confirming: list[int] = []
    contradicting: list[int] = []
    for call in dict.fromkeys(act.call for act in subject.acts):
        acts = [act for act in subject.acts if act.call is call]
        wrong = _unreproduced(stage, plan, call, acts)
        reads = [read.ordinal for act in acts for read in _later_reads(stage, act)][:2]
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


def _refuting_reads(stage: Stage, subject: Subject) -> list[Call]:
    """The reads that show a write not to have done what it was asked, whatever it answered."""
    unseen = [act.thing.missed for act in subject.does("create") if act.thing.missed and not act.thing.died]
    # A list may leave a new entity out for reasons of its own, as long as other creates do show.
    refuting = [read for read in unseen if read.failed or len(unseen) == len(subject.acts)]
    for act in subject.does("update"):
        sent, row = act.case.variables["input"], act.case.variables["this"].row
        own = [change for change in stage.changes(act.call) if not is_moment(change.new)]
        for name, value in sent.items() if type(sent) is dict and not own else ():
            held = row.get(name, ABSENT)
            ignored = (
                is_scalar(value) and is_scalar(held) and key_text(value).lower() != key_text(held).lower()
            )
            if ignored and not is_moment(value) and stage.shows_effect(act.thing, (name,), act.call):
                refuting += _later_reads(stage, act)[:1]
    return refuting


def survivals(stage: Stage, calls: list[Call]) -> list[Call]:
    """The reads that still show an entity after a call that deletes by its route."""
    route = stage.history.routes.own_route(calls[0].tool) if calls and deletes(calls[0].tool) else None
    named = [(call, thing) for call in calls if route and (thing := route.thing(call))]
    later = (
        (s.call for s in thing.sightings if s.call.index > call.index and s.call.asks)
        for call, thing in named
    )
    return [read for reads in later if (read := next(reads, None))]


def _later_reads(stage: Stage, act: Act) -> list[Call]:
    if act.how == "delete":
        return [act.thing.missed] if act.thing.missed else []
    later = {at for positions, _ in act.thing.seen.values() for at in positions if at > act.call.index}
    return [call for at in sorted(later) if (call := stage.history.calls[at]).asks]


def _unreproduced(stage: Stage, plan: Plan, call: Call, acts: list[Act]) -> list[str] | None:
    """The fields that the plan leaves otherwise than the capture did. None when it does something else."""
    kind, before = acts[0].thing.kind, stage.before(call).store
    store = before.fork()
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
