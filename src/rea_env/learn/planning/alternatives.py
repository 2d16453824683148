"""Choosing each write's plan: its readings are verified in order, until one makes no mistake."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from rea_env.learn.faults import Faults
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.records import Kind
from rea_env.learn.planning.chain import Chain
from rea_env.learn.planning.draft import Draft
from rea_env.learn.planning.guards import Guards
from rea_env.learn.planning.rules import Rules
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Reading, Subject, readings_of
from rea_env.learn.planning.verify_writes import verdict_on
from rea_env.learn.planning.write_pool import WritePool
from rea_env.learn.planning.writes import draft_write
from rea_env.model.plans import Plan, Withheld


class _Tried(NamedTuple):
    reading: Reading
    verdict: Plan | Withheld

    @property
    def cost(self) -> float:
        """The fields that the plan got wrong, and the calls that it says nothing of."""
        if isinstance(self.verdict, Withheld):
            return math.inf
        return len(self.verdict.approximate) + sum(
            len(each.calls) - len(each.by_call()) for each in self.reading
        )

    @property
    def objection(self) -> str:
        verdict, summary = self.verdict, "; or ".join(subject.summary for subject in self.reading)
        if isinstance(verdict, Withheld):
            return f"that it {summary}: {verdict.reason} (records {', '.join(map(str, verdict.ordinals))})"
        return f"that it {summary}: it gets wrong {', '.join(verdict.approximate) or 'what some calls name'}"


def _cheapest(tried: list[_Tried]) -> Plan | Withheld:
    best = min(tried, key=lambda each: each.cost)
    if isinstance(best.verdict, Withheld):
        return best.verdict
    return replace(best.verdict, rejected=tuple(each.objection for each in tried if each is not best))


class WriteAlternatives:
    def __init__(
        self, stage: Stage, passed: Mapping[str, list[Call]], reads: Mapping[str, Draft], faults: Faults
    ) -> None:
        self._faults, rules = faults, Rules(stage)
        self._untried: dict[str, Iterator[Reading]] = {
            name: readings_of(stage, calls, reads) for name, calls in passed.items() if calls[0].writes
        }
        #: The reading that is being tried for each tool.
        self._readings = self._next_readings(self._untried)
        by_kind: dict[Kind, list[Subject]] = {}
        for subject in (subject for reading in self._readings.values() for subject in reading):
            by_kind.setdefault(subject.kind, []).append(subject)
        self._pools: dict[Kind, WritePool] = {}
        self._novelties: list[bool] = []
        for kind, subjects in by_kind.items():
            with faults.contained(*(subject.tool.name for subject in subjects)):
                self._pools[kind] = WritePool(stage, rules, kind, subjects)
                self._novelties += self._pools[kind].novelties()
        #: The draft of each tool's first reading.
        self.drafts = self._drafted()

    def _next_readings(self, tools: Iterable[str]) -> dict[str, Reading]:
        readings = {}
        for name in tools:
            with self._faults.contained(name):
                if reading := next(self._untried[name], None):
                    readings[name] = reading
        return readings

    def _drafted(self) -> dict[str, Draft]:
        drafts = {}
        for name, reading in self._readings.items():
            with self._faults.contained(name):
                drafts[name] = draft_write(self._pools[reading[0].kind], reading, self._novelties)
        return drafts

    def verdicts(
        self, stage: Stage, guards: Guards, calls: Mapping[str, list[Call]]
    ) -> dict[str, Plan | Withheld]:
        """`guards` has learned from the first drafts. A tool with no reading at all gets no verdict."""
        tried: dict[str, list[_Tried]] = {}
        drafts = self.drafts
        while drafts:
            for name, verdict in self._verified(stage, guards, drafts).items():
                tried.setdefault(name, []).append(_Tried(self._readings[name], verdict))
            faulty = [name for name in drafts if name in tried and tried[name][-1].cost]
            self._readings = {
                n: r for n, r in self._next_readings(faulty).items() if r[0].kind in self._pools
            }
            drafts = self._drafted()
            for name, draft in drafts.items():
                with self._faults.contained(name):
                    guards.learn(draft, calls[name])
        return {name: _cheapest(each) for name, each in tried.items()}

    def _verified(
        self, stage: Stage, guards: Guards, drafts: Mapping[str, Draft]
    ) -> dict[str, Plan | Withheld]:
        plans, verdicts = {}, {}
        for name in drafts:
            with self._faults.contained(name):
                if name not in self._faults.by_tool:
                    plans[name] = guards.added_to(drafts[name])
        acts = {
            call: own
            for name in plans
            for each in self._readings[name]
            for call, own in each.by_call().items()
        }
        mistakes = Chain(stage, plans, acts, self._faults).run()
        for name, plan in plans.items():
            with self._faults.contained(name):
                if name not in self._faults.by_tool:
                    verdicts[name] = verdict_on(stage, plan, self._readings[name], mistakes)
        return verdicts
