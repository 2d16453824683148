"""A write that does another thing when a flag is set, as `DELETE ?force=true` skips the trash.

Its flagged calls are learned as a tool of their own, whose plan then becomes part of the other's.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from rea_env.learn.observe.calls import Call, by_tool
from rea_env.model.model import Model
from rea_env.runtime.plans.admission import sets_flag


def suspected_flags(model: Model, calls: list[Call]) -> dict[str, str]:
    """For each write that no one plan explains, a flag that only some of its accepted calls set."""
    found = {}
    for name, group in by_tool([call for call in calls if call.writes]).items():
        for flag in group[0].tool.query_parameter_names if name in model.withheld else ():
            if len({sets_flag(call.sent, flag) for call in group}) > 1:
                found[name] = flag
    return found


def set_apart(calls: list[Call], flags: Mapping[str, str]) -> list[Call]:
    """A copy of the timeline in which the flagged calls have tools of their own."""
    tools = {call.tool.name: call.tool for call in calls}
    twins = {name: replace(tools[name], name=_twin(name, flag)) for name, flag in flags.items()}

    def is_flagged(call: Call) -> bool:
        return call.tool.name in flags and sets_flag(call.sent, flags[call.tool.name])

    return [replace(call, tool=twins[call.tool.name] if is_flagged(call) else call.tool) for call in calls]


def rejoined(model: Model, flags: Mapping[str, str]) -> Model:
    plans, withheld = dict(model.plans), dict(model.withheld)
    for name, flag in flags.items():
        withheld.pop(_twin(name, flag), None)
        if (twin := plans.pop(_twin(name, flag), None)) and name in plans:
            evidence = tuple(sorted({*plans[name].evidence, *twin.evidence}))
            plans[name] = replace(plans[name], flagged=(flag, twin), evidence=evidence)
    return replace(model, plans=plans, withheld=withheld)


def _twin(name: str, flag: str) -> str:
    return f"{name}?{flag}"
