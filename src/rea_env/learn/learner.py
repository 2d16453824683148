"""The learner's steps, in order."""

from __future__ import annotations

from dataclasses import replace

from rea_env.capture.exchange import Capture
from rea_env.jsonvalue import ABSENT, dumps_bytes
from rea_env.learn.faults import Faults
from rea_env.learn.observe.calls import Call, by_tool, sampled
from rea_env.learn.observe.records import Location
from rea_env.learn.observe.timeline import timeline
from rea_env.learn.planning.alternatives import choose_writes, draft_writes
from rea_env.learn.planning.cascades import with_cascades
from rea_env.learn.planning.draft import Draft
from rea_env.learn.planning.guards import guarded
from rea_env.learn.planning.lists import list_plans
from rea_env.learn.planning.reads import document_plan, item_plan
from rea_env.learn.planning.refusals.lending import Lender
from rea_env.learn.planning.refusals.verdicts import find_refusals
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.staging import settled_stage
from rea_env.learn.planning.verify_reads import verify_read
from rea_env.learn.planning.verify_writes import doubts_of_unplanned, survivals
from rea_env.learn.planning.writes import supplied_links
from rea_env.limits import LIMITS
from rea_env.manifest.semantics import only_asks
from rea_env.manifest.tools import Manifest, Tool
from rea_env.model.expressions import Rows, walk
from rea_env.model.model import Model
from rea_env.model.plans import Plan, Withheld
from rea_env.model.types import EntityType
from rea_env.progress import counted, report


def learn(capture: Capture, manifest: Manifest, faults: Faults | None = None) -> Model:
    """The model of a capture. `faults` collects what went wrong inside the learner, by tool."""
    faults = faults or Faults()
    calls, timed = timeline(capture, manifest)
    every = {name: sampled(group) for name, group in by_tool(calls).items()}
    passed = by_tool([call for group in every.values() for call in group if not call.failed])
    report("finding entities")
    stage = settled_stage(calls)
    report("drafting plans")
    reads = _read_drafts(stage, passed, faults)
    writes = draft_writes(stage, passed, reads, faults)
    drafts = reads | dict(writes.drafts)
    stage = with_cascades(stage, supplied_links(writes.drafts))
    findings = faults.each(
        counted("learning refusals", list(drafts)),
        lambda name: find_refusals(stage, drafts[name], every[name]),
    )
    lender = Lender(verdict for found in findings.values() for verdict in found.verdicts)
    unverified = faults.each(findings, lambda name: guarded(findings[name], lender))
    verdicts = choose_writes(stage, writes, unverified, lender, every, faults) | faults.each(
        counted("verifying tools", list(reads)),
        lambda name: verify_read(stage, unverified[name], every[name]),
    )
    plans, withheld = {}, {}
    for tool in manifest.tools:
        name, accepted = tool.name, passed.get(tool.name, [])
        verdict = verdicts.get(name) or _without_plan(stage, tool, accepted, faults.by_tool.get(name))
        if isinstance(verdict, Plan):
            plans[name] = replace(verdict, seed=_seed(tool))
        else:
            withheld[name] = replace(
                verdict, doubts=doubts_of_unplanned(stage, accepted) if verdict.writes else ()
            )
    return _model(stage, plans, withheld, timed)


def _read_drafts(stage: Stage, passed: dict[str, list[Call]], faults: Faults) -> dict[str, Draft]:
    drafts = list_plans(stage, passed, faults)
    lists = [draft.plan for draft in drafts.values()]
    for name, location in stage.history.locations.items():
        if name in drafts or location.role == "list" or location.answers_a_write:
            continue
        if not _reason_to_replay(stage, location, passed[name]):
            with faults.contained(name):
                draft = (
                    item_plan(stage, location, lists)
                    if location.role == "item"
                    else document_plan(stage, location)
                )
                drafts |= {name: draft} if draft else {}
    return drafts


def _reason_to_replay(stage: Stage, location: Location, calls: list[Call]) -> str | None:
    """Why a document is no better in the state: it is too large, or one of several that never change."""
    if location.role != "document":
        return None
    if len(dumps_bytes(location.calls[0].body)) > LIMITS.answer_body_bytes:
        return "rendered-oversize"
    document = stage.types[location.kind.name]
    other = next((call for call in calls if call.line != location.calls[0].line), None)
    if other is None or document.derived or document.init_before_ordinal is not None:
        return None
    if other.path_values != location.calls[0].path_values:
        return "path-varies"
    return "query-body" if "body" in other.sent else "query-varies"


def _seed(tool: Tool) -> str:
    return " ".join([tool.method, tool.path_template, *([tool.operation.name] if tool.operation else [])])


def _without_plan(stage: Stage, tool: Tool, calls: list[Call], fault: Exception | None) -> Withheld:
    ordinals = tuple(call.ordinal for call in calls)
    asks = calls[0].asks if calls else only_asks(tool)
    if fault:
        return Withheld("learner-fault", not asks, None, ordinals, fault=fault)
    if asks:
        location = stage.history.locations.get(tool.name)
        reason = _reason_to_replay(stage, location, calls) if location else None
        is_readable = location or any(call.exchange.response_json is not ABSENT for call in calls)
        return Withheld(reason or ("no-identity" if is_readable else "body-unusable"), False, None, ordinals)
    if not calls:
        return Withheld("no-call", True)
    if reads := survivals(stage, calls):
        return Withheld("contradicted", True, None, tuple(read.ordinal for read in reads))
    changed = any(stage.changes(call) or call in stage.history.born for call in calls)
    return Withheld("unexplained-change" if changed else "no-observation", True, None, ordinals)


def _types_in(plan: Plan) -> set[str]:
    parts: list[object] = [
        plan.address,
        plan.view and plan.view.entities,
        *(guard.when for guard in plan.guards),
    ]
    parts += [(effect.target, *(each.value for each in effect.assignments)) for effect in plan.effects]
    return {node.type for node in walk(tuple(parts)) if isinstance(node, Rows)} | {
        e.type for e in plan.effects
    }


def _needed_by(entity_type: EntityType) -> set[str]:
    computed = walk(tuple(derived.value for derived in entity_type.derived.values()))
    return {link.target for link in entity_type.links.values()} | {
        n.type for n in computed if isinstance(n, Rows)
    }


def _model(stage: Stage, plans: dict[str, Plan], withheld: dict[str, Withheld], timed: bool) -> Model:
    """The model, without the types that no plan needs."""
    used = {name for plan in plans.values() for name in (plan.type, *_types_in(plan))}
    while (
        missing := {name for each in map(stage.types.__getitem__, used) for name in _needed_by(each)} - used
    ):
        used |= missing
    types = {name: each for name, each in stage.types.items() if name in used}
    rows = {name: stage.model.rows[name] for name in types}
    citations = {}
    for serial in (serial for table in rows.values() for serial in table):
        instance = stage.instances[serial]
        touched = types[instance.kind.name].init_before_ordinal
        seen = list(dict.fromkeys(sighting.call for sighting in instance.sightings))
        limit = next(
            (call.index for call in stage.history.lifetimes.writes if call.ordinal == touched),
            len(stage.history.calls),
        )
        citations[serial] = tuple(
            sorted(call.ordinal for call in [c for c in seen if c.index < limit] or seen[:1])
        )
    guessed = {
        serial: tuple(slots) for serial, slots in stage.guessed.items() if slots and serial in citations
    }
    order = "recorded-start-time" if timed else "record-order"
    return Model(types, plans, withheld, rows, citations, stage.model.clock_start, guessed, order)
