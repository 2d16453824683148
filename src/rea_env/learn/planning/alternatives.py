"""Choosing each write's plan: its readings are verified in turn, until one makes no mistake."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from rea_env.frozen import frozen
from rea_env.learn.faults import Faults
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.records import Kind
from rea_env.learn.planning.chain import Mistakes, mistakes_of
from rea_env.learn.planning.draft import Draft
from rea_env.learn.planning.guards import guarded
from rea_env.learn.planning.refusals.lending import Lender
from rea_env.learn.planning.refusals.verdicts import find_refusals
from rea_env.learn.planning.rules import Rules
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Reading, Subject, readings_of
from rea_env.learn.planning.verify_writes import verdict_on
from rea_env.learn.planning.write_pool import WritePool
from rea_env.learn.planning.writes import draft_write
from rea_env.learn.ranking import Alternative, Cost, choose
from rea_env.model.plans import Plan, Withheld

#: A reading, and what became of its plan.
_Verified = tuple[Reading, Plan | Withheld]


@frozen
class Writes:
    """The write tools, each with the draft of its cheapest reading."""

    drafts: Mapping[str, Draft]
    cheapest: Mapping[str, Reading]
    #: Each tool's other readings. They are worked out only when the one before has failed.
    others: Mapping[str, Iterator[Reading]]
    pools: Mapping[Kind, WritePool]
    #: The `novelties` of all pools.
    novelties: tuple[bool, ...]


def draft_writes(
    stage: Stage, passed: Mapping[str, list[Call]], reads: Mapping[str, Draft], faults: Faults
) -> Writes:
    others = {name: readings_of(stage, calls, reads) for name, calls in passed.items() if calls[0].writes}
    cheapest = faults.each(others, lambda name: next(others[name], None))
    by_kind: dict[Kind, list[Subject]] = {}
    for subject in (subject for reading in cheapest.values() for subject in reading):
        by_kind.setdefault(subject.kind, []).append(subject)
    rules, pools, novelties = Rules(stage), {}, tuple[bool, ...]()
    for kind, subjects in by_kind.items():
        with faults.contained(*(subject.tool.name for subject in subjects)):
            pools[kind] = WritePool(stage, rules, kind, subjects)
            novelties += tuple(pools[kind].novelties())
    drafts = faults.each(
        cheapest, lambda name: draft_write(pools[cheapest[name][0].kind], cheapest[name], novelties)
    )
    return Writes(drafts, cheapest, others, pools, novelties)


def choose_writes(
    stage: Stage,
    writes: Writes,
    plans: Mapping[str, Plan],
    lender: Lender,
    calls: Mapping[str, list[Call]],
    faults: Faults,
) -> dict[str, Plan | Withheld]:
    """`plans` holds the drafts with their guards. A tool with no reading at all gets no verdict."""
    # The cheapest readings run together, so that each meets what the others' plans have left.
    first = [(plans[name], reading) for name, reading in writes.cheapest.items() if name in plans]
    together = mistakes_of(stage, first, faults)

    def verify(alternative: Alternative[Reading]) -> Alternative[_Verified]:
        reading = alternative.value
        name, pool = reading[0].tool.name, writes.pools[reading[0].kind]
        if reading is writes.cheapest[name]:
            return _judged(stage, alternative, plans[name], together)
        draft = draft_write(pool, reading, writes.novelties)
        plan = guarded(find_refusals(stage, draft, calls[name]), lender)
        return _judged(stage, alternative, plan, mistakes_of(stage, [(plan, reading)], faults))

    def readings(name: str) -> Iterator[Reading]:
        yield writes.cheapest[name]
        yield from (reading for reading in writes.others[name] if reading[0].kind in writes.pools)

    def chosen(name: str) -> Plan | Withheld | None:
        # Each subject is a branch of the plan.
        best, *lost = choose((Alternative(each, Cost(steps=len(each))) for each in readings(name)), verify)
        _, verdict = best.value
        if name in faults.by_tool:
            return None
        rejected = tuple(_objection(*each.value) for each in lost)
        return replace(verdict, rejected=rejected) if isinstance(verdict, Plan) else verdict

    return faults.each(writes.drafts, chosen)


def _judged(
    stage: Stage, alternative: Alternative[Reading], plan: Plan, mistakes: Mapping[Call, Mistakes]
) -> Alternative[_Verified]:
    """A reading's mistakes are the fields that its plan got wrong, and the calls that it says nothing of."""
    reading = alternative.value
    verdict = verdict_on(stage, plan, reading, mistakes)
    unexplained = sum(len(subject.calls) - len(subject.by_call()) for subject in reading)
    wrong = len(verdict.approximate) + unexplained if isinstance(verdict, Plan) else math.inf
    return Alternative((reading, verdict), alternative.cost).with_mistakes(wrong)


def _objection(reading: Reading, verdict: Plan | Withheld) -> str:
    summary = "; or ".join(subject.summary for subject in reading)
    if isinstance(verdict, Withheld):
        return f"that it {summary}: {verdict.reason} (records {', '.join(map(str, verdict.ordinals))})"
    return f"that it {summary}: it gets wrong {', '.join(verdict.approximate) or 'what some calls name'}"
