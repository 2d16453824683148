"""Judging write plans by their mistakes in the chain. Each is marked, or the plan is withheld."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rea_env.jsonvalue import Path
from rea_env.learn.observe.calls import Call, deletes
from rea_env.learn.observe.records import Instance
from rea_env.learn.planning.chain import Mistakes
from rea_env.learn.planning.side_effects import way_to
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Act, Subject
from rea_env.learn.planning.unwatched import unwatched_changes
from rea_env.learn.planning.verify_reads import MOST_APPROXIMATE
from rea_env.learn.values import is_moment
from rea_env.model.expressions import THIS
from rea_env.model.plans import Doubt, Plan, Withheld
from rea_env.model.types import slot_name

# A plan survives its contradictions only with more than this many confirming calls for each.
_CONFIRMATIONS_PER_CONTRADICTION = 3
# How many later reads are cited as evidence for one write.
_CITED_READS = 2


def verdict_on(
    stage: Stage, plan: Plan, subjects: Sequence[Subject], mistakes: Mapping[Call, Mistakes]
) -> Plan | Withheld:
    """A wrong field of the answer marks every answer, and a wrong field of the state leaves a doubt."""
    if refuting := [read for subject in subjects for read in _refuting_reads(stage, subject)]:
        return Withheld("contradicted", True, plan.type, tuple(read.ordinal for read in refuting))
    approximate: list[str] = []
    doubts = [doubt for subject in subjects for doubt in unwatched_changes(stage, plan, subject)]
    confirming: list[int] = []
    contradicting: list[int] = []
    for subject in subjects:
        for call, acts in subject.by_call().items():
            made, written = mistakes[call], [act.instance for act in acts]
            own = [slot_name(slot) for instance, slot in made.state if slot and instance in written]
            reads = [read.ordinal for act in acts for read in _later_reads(stage, act)][:_CITED_READS]
            if made.fatal or len(set(own)) > MOST_APPROXIMATE:
                contradicting += reads or [call.ordinal]
                continue
            approximate += own + (made.answer if len(set(made.answer)) <= MOST_APPROXIMATE else ["body"])
            doubts += [_doubt(stage, subject, acts, instance, slot) for instance, slot in made.state]
            confirming += [call.ordinal, *reads] if reads else []
    if contradicting and len(confirming) <= _CONFIRMATIONS_PER_CONTRADICTION * len(contradicting):
        return Withheld("contradicted", True, plan.type, tuple(contradicting))
    if not confirming:
        ordinals = tuple(call.ordinal for subject in subjects for call in subject.calls)
        return Withheld("unconfirmed", True, plan.type, ordinals)
    if contradicting:
        approximate.append("effect")
        doubts.append(Doubt(plan.type, (), THIS))
    return replace(
        plan,
        approximate=tuple(dict.fromkeys(approximate)),
        doubts=tuple(dict.fromkeys(doubts)),
        evidence=tuple(dict.fromkeys(confirming)),
    )


def _doubt(stage: Stage, subject: Subject, acts: list[Act], instance: Instance, slot: Path | None) -> Doubt:
    """About the entity that lies as this one did to the call, or else about all of its type."""
    # No way leads to an entity that the plan does not make.
    is_unmade = slot is None and instance.born is acts[0].call
    return Doubt(instance.kind.name, slot, None if is_unmade else way_to(stage, subject, acts, instance))


def doubts_of_unplanned(stage: Stage, calls: list[Call]) -> tuple[Doubt, ...]:
    """What the calls of a withheld write changed, and any field of an entity that they name and may have."""
    history, doubts = stage.history, []
    for call in calls:
        doubts += [Doubt(change.instance.kind.name, change.slot) for change in stage.changes(call)]
        doubts += [
            Doubt(one.kind.name, None)
            for events in (history.born, history.died)
            for one in events.get(call, ())
        ]
        for route in history.routes.chain(call.tool)[-1:]:
            named = route.instance(call)
            is_update = history.routes.own_route(call.tool) is not None
            if is_update or not (named and _showing(stage, named, call)):
                doubts.append(Doubt(route.kind.name, ()))
    return tuple(dict.fromkeys(doubts))


def _refuting_reads(stage: Stage, subject: Subject) -> list[Call]:
    """The reads that show a write not to have done what it was asked, whatever it answered."""
    lasting = (act for act in subject.does("create") if not act.instance.died_in(act.call))
    unseen = [read for act in lasting if (read := act.instance.missed_in(act.call))]
    # A list may leave a new entity out for reasons of its own, as long as other creates do show.
    refuting = [read for read in unseen if read.failed or len(unseen) == len(subject.acts)]
    # One member may be ignored, as long as the tool does change something.
    changes = (change for call in subject.calls for change in stage.changes(call))
    if not subject.only_finds and all(is_moment(change.new) for change in changes):
        for act in subject.does("update"):
            if any(stage.shows_effect(act.instance, slot, act.call) for slot in act.ignored_fields()):
                refuting += _later_reads(stage, act)[:1]
    return refuting


def survivals(stage: Stage, calls: list[Call]) -> list[Call]:
    """The reads that still show an entity after a call that deletes by its route."""
    route = stage.history.routes.own_route(calls[0].tool) if calls and deletes(calls[0].tool) else None
    named = ((call, route.instance(call)) for call in calls) if route else ()
    return [read for call, instance in named if instance for read in _showing(stage, instance, call)[:1]]


def _later_reads(stage: Stage, act: Act) -> list[Call]:
    if act.how == "delete":
        return [read] if (read := act.instance.missed_in(act.call)) else []
    # An update's answer may only echo its call, but another tool's answer shows what was kept.
    later = _calls_that_show(stage, act.instance, act.call) if act.how == "update" else []
    return _showing(stage, act.instance, act.call) or [
        call for call in later if call.tool is not act.call.tool
    ]


def _showing(stage: Stage, instance: Instance, write: Call) -> list[Call]:
    return [call for call in _calls_that_show(stage, instance, write) if call.asks]


def _calls_that_show(stage: Stage, instance: Instance, write: Call) -> list[Call]:
    later = {position for slot in instance.seen for position, _ in instance.seen_from(slot, write)}
    return [stage.history.calls[position] for position in sorted(later)]
