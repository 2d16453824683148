"""Everything that the report can say about one tool."""

from __future__ import annotations

from dataclasses import dataclass
from difflib import get_close_matches

from rea_env.api import Environment
from rea_env.errors import NotFound
from rea_env.report.coverage import Coverage, ToolCoverage
from rea_env.report.explain.plans import Section, explain_plan
from rea_env.report.wording import literal


@dataclass(frozen=True, slots=True)
class Record:
    ordinal: int
    request: str
    status: int | None
    #: What the record is to the tool.
    role: str


@dataclass(frozen=True, slots=True)
class Explanation:
    tool: ToolCoverage
    #: Empty for a tool that has no plan.
    plan: list[Section]
    records: list[Record]


class Explainer:
    def __init__(self, environment: Environment, coverage: Coverage) -> None:
        self._model = environment.model
        handled = environment.world.handled
        plans = environment.model.plans if environment.model else {}
        self._plans = {name: plan for name, plan in plans.items() if name not in handled}
        self._withheld = environment.world.withheld
        self._exchanges = {exchange.ordinal: exchange for exchange in environment.capture.exchanges}
        self._tools = {tool.name: tool for tool in coverage.tools}

    def explain(self, name: str) -> Explanation:
        tool = self._tools.get(name)
        if tool is None:
            near = get_close_matches(name, self._tools, n=1)
            remedy = f"Did you mean {near[0]}?" if near else "Run the report without --explain to list them."
            raise NotFound(f"The capture has no tool named {literal(name)}", remedy)
        plan = self._plans.get(name)
        sections = explain_plan(self._model, plan) if self._model and plan else []
        records = [self._record(ordinal, role) for ordinal, role in sorted(self._roles(tool).items())]
        return Explanation(tool, sections, records)

    def _roles(self, tool: ToolCoverage) -> dict[int, str]:
        own = tool.record_ordinals
        plan = self._plans.get(tool.name)
        if plan is None:
            cited = self._withheld[tool.name].ordinals if tool.name in self._withheld else ()
            role = "replayed" if tool.answers == "replay" else "recorded"
            return dict.fromkeys(cited, "disagrees") | dict.fromkeys(own, role)
        roles = dict.fromkeys(own, "not confirmed" if plan.writes else "not reproduced")
        roles |= {ordinal: "refused" for ordinal in own if not self._exchanges[ordinal].succeeded}
        roles |= {ordinal: "reproduced" if ordinal in own else "confirms" for ordinal in plan.evidence}
        return roles | {guard.reply.ordinal: "shows a refusal" for guard in plan.guards if guard.reply}

    def _record(self, ordinal: int, role: str) -> Record:
        exchange = self._exchanges[ordinal]
        target = f"{exchange.path}?{exchange.query}" if exchange.query else exchange.path
        return Record(ordinal, f"{exchange.method} {target}", exchange.status, role)
