"""Replaying recorded writes through their plans. A plan that later reads contradict is withheld."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from rea_env.errors import ReaError
from rea_env.jsonvalue import Path, dig
from rea_env.learn.observe.calls import Call, deletes
from rea_env.learn.observe.sightings import same_value
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act, Subject
from rea_env.learn.planning.verify_reads import MOST_APPROXIMATE
from rea_env.learn.values import is_moment, is_scalar
from rea_env.model.expressions import generates
from rea_env.model.plans import Plan, Withheld
from rea_env.model.types import DOCUMENT, slot_name
from rea_env.runtime.plans.run import run_plan
from rea_env.runtime.store import key_text

# A plan survives its contradictions only with more than this many confirming calls for each.
_CONFIRMATIONS_PER_CONTRADICTION = 3
# How many later reads are cited as evidence for one write.
_CITED_READS = 2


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
        reads = [read.ordinal for act in acts for read in _later_reads(stage, act)][:_CITED_READS]
        if wrong is None or len(wrong) > MOST_APPROXIMATE:
            contradicting += reads or [call.ordinal]
        else:
            approximate.update(dict.fromkeys(wrong))
            if reads:
                confirming += [call.ordinal, *reads]
    if contradicting and len(confirming) <= _CONFIRMATIONS_PER_CONTRADICTION * len(contradicting):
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
        for slot in _ignored_members(stage, act):
            if stage.shows_effect(act.thing, slot, act.call):
                refuting += _later_reads(stage, act)[:1]
    return refuting


def _ignored_members(stage: Stage, act: Act) -> Iterator[Path]:
    """The fields that an update gave new values for, when it changed nothing but timestamps."""
    sent, row = act.case.variables["input"], act.case.variables["this"].row
    if type(sent) is not dict or not all(is_moment(change.new) for change in stage.changes(act.call)):
        return
    holder: Path = (DOCUMENT,) if act.thing.kind.is_document else ()
    for name, value in sent.items():
        held = dig(row, (*holder, name))
        comparable = is_scalar(value) and is_scalar(held) and not is_moment(value)
        if comparable and key_text(value).lower() != key_text(held).lower():
            yield (*holder, name)


def survivals(stage: Stage, calls: list[Call]) -> list[Call]:
    """The reads that still show an entity after a call that deletes by its route."""
    route = stage.history.routes.own_route(calls[0].tool) if calls and deletes(calls[0].tool) else None
    if not route:
        return []
    reads: list[Call] = []
    for call in calls:
        if thing := route.thing(call):
            showing = (sighting.call for sighting in thing.sightings)
            reads += islice((read for read in showing if read.index > call.index and read.asks), 1)
    return reads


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
    if len(acts) > 1 and acts[0].how == "create":
        # Nothing pairs the rows of a bulk create with the recorded ones.
        return []
    unrepeatable = {*stage.types[kind.name].derived, *stage.types[kind.name].volatile}
    if not pins:
        assignments = (assignment for effect in plan.effects for assignment in effect.assignments)
        unrepeatable |= {assignment.slot for assignment in assignments if generates(assignment.value)}
    wrong: list[str] = []
    for act in acts:
        row = store.get(kind.name, first_new if act.how == "create" else act.thing.serial)
        if (row is None) != (act.how == "delete"):
            return None
        if row is None:
            continue
        real = act.case.variables["this"].row
        wrong += [
            slot_name(slot)
            for slot in kind.slots
            if slot not in unrepeatable
            and not same_value(kind, slot, dig(row, slot), dig(real, slot))
            and stage.shows_effect(act.thing, slot, call)
        ]
    return [name for name in wrong if name not in outcome.approximate]
