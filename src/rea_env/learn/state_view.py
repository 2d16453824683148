"""A model as the members of the `environment-state` view."""

from __future__ import annotations

import math
from decimal import Decimal

from rea_env.jsonvalue import Json, dumps_bytes, pointer
from rea_env.learn.write_view import write_result
from rea_env.manifest.tools import Manifest
from rea_env.model.clocks import ClockFormat
from rea_env.model.model import Model
from rea_env.model.plans import Plan, Withheld
from rea_env.model.types import DOCUMENT
from rea_env.runtime.numbers import may_hold_unsafe
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.plans.rows import describe
from rea_env.runtime.state.snapshot import type_entry
from rea_env.runtime.store import Base, Store

_UTC = ClockFormat("iso", "T", 3, "Z")


def state_result(model: Model, manifest: Manifest) -> dict[str, Json]:
    context = Interpreter(model, Store(Base(model.rows)))
    types = sorted(model.types.values(), key=lambda each: each.name)
    entities, documents = [], []
    for each in types:
        for serial in context.serials(each.name, (), []):
            shown = describe(context.entity(each.name, serial))
            if each.document:
                place = {"tool": each.document.tool, "path": each.document.path}
                documents.append(
                    {**place, "value": shown.fields.get(DOCUMENT), "record_ordinal": each.document.ordinal}
                )
                continue
            entities.append(
                {
                    "type": each.name,
                    "collection": shown.collection,
                    "id": shown.id,
                    "fields": shown.fields,
                    "view_fields": [
                        {"tool": tool, "fields": fields} for tool, fields in shown.view_fields.items()
                    ],
                    "record_ordinals": list(model.citations[serial]),
                }
            )
    verdicts: list[tuple[str, Plan | Withheld]] = sorted(
        [*model.plans.items(), *model.withheld.items()], key=lambda pair: pair[0]
    )
    tools = {tool.name: tool for tool in manifest.tools}
    writes = [write_result(model, tools[name], verdict) for name, verdict in verdicts if verdict.writes]
    if may_hold_unsafe(dumps_bytes([entities, documents, writes])):
        entities, documents, writes = _within_doubles([entities, documents, writes])
    return {
        "timeline": model.timeline,
        "write_clock": _UTC.write(model.clock_start),
        "types": [type_entry(each) for each in types if not each.document],
        "entities": sorted(entities, key=lambda entity: (entity["type"], entity["collection"])),
        "documents": documents,
        "views": [_view(model, tool, verdict) for tool, verdict in verdicts if not verdict.writes],
        "writes": writes,
    }


def _within_doubles(value: Json) -> Json:
    """Evidence is hashed with every number as a double, so one beyond their range stands as its text."""
    if type(value) is dict:
        return {name: _within_doubles(member) for name, member in value.items()}
    if type(value) is list:
        return list(map(_within_doubles, value))
    return str(value) if type(value) is Decimal and math.isinf(value) else value


def _view(model: Model, tool: str, plan: Plan | Withheld) -> dict[str, Json]:
    if isinstance(plan, Withheld):
        return {"tool": tool, "shape": "recorded", "reason": plan.reason}
    view = {"tool": tool, "shape": plan.kind, "checked_record_ordinals": sorted(plan.evidence)}
    if plan.kind == "document" or plan.view is None:
        return view
    fields = {
        str(slot[0]): field
        for slot, field in model.types[plan.type].fields.items()
        if str(slot[0])[:1] != "\0"
    }
    view |= {
        "type": plan.type,
        "pointer": pointer(plan.view.path),
        "fields": list(fields),
        "required_fields": [name for name, field in fields.items() if "absent" not in field.kinds],
    }
    if plan.kind == "item":
        return view | {"envelope_ordinal": plan.reply.ordinal}
    return view | {"membership": "all", "counters": sorted(map(pointer, plan.view.query.envelope_paths))}
