"""A write's plan in the vocabulary of the `environment-state` view.

Plans say more than that vocabulary can, so this is a summary: `rea-env report --explain` gives all of one.
"""

from __future__ import annotations

from rea_env.jsonvalue import ABSENT, Json, pointer
from rea_env.manifest.tools import Tool
from rea_env.model import expressions as e
from rea_env.model.model import Model
from rea_env.model.plans import Assignment, Plan, Withheld
from rea_env.model.types import EntityType, slot_name

_INAPPLICABLE = dict.fromkeys(
    ("exemplar_ordinal", "observation", "response", "body", "rules", "collection", "insert", "merge")
)


def write_result(model: Model, tool: Tool, plan: Plan | Withheld) -> dict[str, Json]:
    subject = model.types.get(plan.type or "")
    target = subject.document.tool if subject and subject.document else plan.type
    common = {"tool": tool.name, **_INAPPLICABLE, "target": target}
    if isinstance(plan, Withheld):
        return common | {
            "effect": _intended_effect(tool, plan, subject),
            "served": False,
            "reason": plan.reason,
            "checked_record_ordinals": [],
            "contradicted_by": sorted(plan.ordinals) if plan.reason == "contradicted" else [],
        }
    subject = model.types[plan.type]
    return common | {
        "effect": plan.kind.removesuffix("-write"),
        "served": True,
        "reason": None,
        "exemplar_ordinal": plan.reply.ordinal,
        "observation": _observation(model, tool, plan),
        "response": _response(plan, subject),
        "body": _body(plan, subject),
        "rules": _rules(plan, subject),
        "insert": _insert(model, plan) if plan.kind == "create" else None,
        "merge": _merge(plan) if subject.document else None,
        "checked_record_ordinals": sorted(plan.evidence),
        "contradicted_by": [],
    }


def _intended_effect(tool: Tool, plan: Withheld, subject: EntityType | None) -> str:
    """What the route of a withheld write asks for."""
    if plan.type is None:
        return "none"
    if subject and subject.document:
        return "document"
    if tool.method == "DELETE":
        return "delete"
    return "create" if tool.method == "POST" and tool.path_template == plan.type else "update"


def _observation(model: Model, tool: Tool, plan: Plan) -> Json:
    """Where the capture first shows what was written: in the write's own answer, or in a later read."""
    if plan.kind == "delete":
        return None
    if plan.view:
        return {"ordinal": plan.reply.ordinal, "pointer": pointer(plan.view.path)}
    for ordinal in sorted(set(plan.evidence).difference(tool.record_ordinals)):
        for read in model.plans.values():
            if not read.writes and ordinal in read.evidence:
                return {"ordinal": ordinal, "pointer": pointer(read.view.path if read.view else ())}
    return None


def _response(plan: Plan, subject: EntityType) -> Json:
    shown = e.reads(plan.reply.body, "this")
    if plan.view or (subject.document and shown):
        shape, place = "entity", pointer(plan.view.path if plan.view else ())
    elif any(path in subject.key for path in shown):
        members = plan.reply.body.members if isinstance(plan.reply.body, e.Object) else ()
        holders = [name for name, value in members if set(e.reads(value, "this")) & set(subject.key)]
        shape, place = "identity", pointer(holders[:1])
    else:
        shape, place = "empty" if plan.reply.body == e.NOTHING else "recorded", None
    return {"ordinal": plan.reply.ordinal, "shape": shape, "pointer": place}


def _body(plan: Plan, subject: EntityType) -> Json:
    members = plan.members or {}
    return {
        "accepted": list(members),
        "fixed": [
            {"member": place[-1], "sent": values[0]}
            for place, values in plan.fixed.items()
            if place[:-1] == plan.input_path and len(values) == 1 and values[0] is not ABSENT
        ],
        "required": [name for name, member in members.items() if member.required],
        "identity": next(
            (name for name, each in members.items() if set(each.slots) & set(subject.key)), None
        ),
        "kinds": [{"member": name, "kind": kind} for name, each in members.items() for kind in each.kinds],
    }


def _rules(plan: Plan, subject: EntityType) -> list[Json]:
    rules = {
        slot_name(assignment.slot): _rule(assignment, subject)
        for effect in plan.effects
        if effect.type == plan.type and not subject.document
        for assignment in effect.assignments
        if not str(assignment.slot[0]).startswith("\0") and assignment.value != e.NOTHING
    }
    return [{"field": name, **rule} for name, rule in rules.items()]


def _rule(assignment: Assignment, subject: EntityType) -> dict[str, Json]:
    value, is_key = assignment.value, assignment.slot in subject.key
    if isinstance(value, e.Choice) and isinstance(value.on, e.Apply) and value.on.function == "absent":
        # Of a member that was never sent, the capture shows only the default.
        value = value.cases[0][1] if e.guesses(value.otherwise) else value.otherwise
    for node in e.walk(value):
        if isinstance(node, e.Clock):
            return {"rule": "clock", "format": _clock_format(node)}
        if isinstance(node, e.Sequence):
            if is_key:
                return {"rule": "identity", "generator": "sequence"}
            return {"rule": "sequence", "scope": "collection" if node.where else "type"}
        if isinstance(node, e.Token):
            is_uuid = [len(group) for group in node.pattern.split("-")] == [8, 4, 4, 4, 12]
            generator = "uuid" if is_uuid else "token"
            return {"rule": "identity", "generator": generator} if is_key else {"rule": "unique"}
    sources = e.reads(value, "this") + e.reads(value, "old")
    function = value.function if isinstance(value, e.Apply) else None
    if function == "slug" and (paths := sources + e.reads(value, "input")):
        return {"rule": "slug", "from": slot_name(paths[0])}
    if function == "add" and sources == [assignment.slot]:
        return {"rule": "increment"}
    if isinstance(value, e.Const) and value.value is not ABSENT:
        return {"rule": "constant", "value": value.value}
    return {"rule": "echo" if e.reads(value, "input") and not sources else "derived"}


def _clock_format(clock: e.Clock) -> Json:
    written = clock.format
    if written.kind.startswith("epoch"):
        return {"kind": "epoch", "unit": {0: "s", 3: "ms", 6: "us"}.get(written.fraction, "ns")}
    return {
        "kind": written.kind,
        "separator": written.separator,
        "fraction": written.fraction,
        "zone": written.zone,
    }


def _insert(model: Model, plan: Plan) -> Json:
    """Where the type's first list shows a new entity."""
    lists = (read for read in model.plans.values() if read.kind == "list" and read.type == plan.type)
    order = next((read.view.query.order for read in lists if read.view), None)
    if order is None or not order.default:
        return {"rule": "first" if model.types[plan.type].newest_first else "last"}
    key = order.default[0]
    if key.field is None or key.field == order.age:
        return {"rule": "first" if key.descending else "last"}
    direction = "descending" if key.descending else "ascending"
    return {"rule": "sorted", "field": slot_name(key.field), "direction": direction}


def _merge(plan: Plan) -> str:
    """A write replaces its document when it also sets what the call does not send."""
    replaces = any(
        effect.replaces or any(each.value == e.NOTHING for each in effect.assignments)
        for effect in plan.effects
    )
    return "replace" if replaces else "merge"
