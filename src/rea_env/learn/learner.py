"""The learner's steps, in order."""

from __future__ import annotations

from dataclasses import replace

from rea_env.capture.exchange import Capture
from rea_env.jsonvalue import dumps_bytes
from rea_env.learn.faults import Faults
from rea_env.learn.flags import rejoined, set_apart, suspected_flags
from rea_env.learn.observe.calls import Call, by_tool, sampled, timeline
from rea_env.learn.observe.history import observe
from rea_env.learn.observe.records import Kind, Site
from rea_env.learn.planning.cascades import settle_cascades
from rea_env.learn.planning.derived import derive
from rea_env.learn.planning.draft import Draft
from rea_env.learn.planning.filling import derive_views, fill_unseen
from rea_env.learn.planning.guards import Guards
from rea_env.learn.planning.lists import list_plans
from rea_env.learn.planning.reads import document_plan, item_plan
from rea_env.learn.planning.rules import Rules
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.subjects import Subject, subject_of
from rea_env.learn.planning.verify_reads import verify_read
from rea_env.learn.planning.verify_writes import survivals, verify_write
from rea_env.learn.planning.writes import KindWriter, supplied_links
from rea_env.limits import LIMITS
from rea_env.manifest.semantics import only_asks
from rea_env.manifest.tools import Manifest, Tool
from rea_env.model.expressions import Rows, walk
from rea_env.model.model import Model
from rea_env.model.plans import Plan, Withheld
from rea_env.model.types import EntityType


def learn(capture: Capture, manifest: Manifest, faults: Faults | None = None) -> Model:
    """The model of a capture. `faults` collects what went wrong inside the learner, by tool."""
    faults = faults or Faults()
    calls, timed = timeline(capture, manifest)
    model = _learn(calls, manifest, timed, faults)
    if flags := suspected_flags(model, calls):
        other = rejoined(_learn(set_apart(calls, flags), manifest, timed, Faults()), flags)
        if other.plans.keys() > model.plans.keys():
            return other
    return model


def _learn(calls: list[Call], manifest: Manifest, timed: bool, faults: Faults) -> Model:
    every = {name: sampled(group) for name, group in by_tool(calls).items()}
    passed = by_tool([call for group in every.values() for call in group if not call.failed])
    stage = _settled_stage(calls)
    drafts = _read_drafts(stage, passed, faults)
    subjects = _subjects(stage, passed, drafts, faults)
    writes = _write_drafts(stage, subjects, faults)
    settle_cascades(stage, supplied_links(writes))
    drafts |= writes
    guards = Guards(stage)
    for name, draft in drafts.items():
        with faults.contained(name):
            guards.learn(draft, every[name])
    verdicts: dict[str, Plan | Withheld] = {}
    for name, tool in {each.name: each for each in (*manifest.tools, *(call.tool for call in calls))}.items():
        with faults.contained(name):
            if name in drafts and name not in faults.by_tool:
                plan = replace(guards.added_to(drafts[name]), seed=_seed(tool))
                verdicts[name] = (
                    verify_write(stage, plan, subjects[name])
                    if plan.writes
                    else verify_read(stage, plan, every[name])
                )
        if name not in verdicts:
            verdicts[name] = _without_plan(stage, tool, passed.get(name, []), faults.by_tool.get(name))
    plans = {name: verdict for name, verdict in verdicts.items() if isinstance(verdict, Plan)}
    withheld = {name: verdict for name, verdict in verdicts.items() if isinstance(verdict, Withheld)}
    return _model(stage, plans, withheld, timed)


def _settled_stage(calls: list[Call]) -> Stage:
    stage = Stage(observe(calls))
    settle_cascades(stage)
    derive(stage)
    stage.replay()
    fill_unseen(stage)
    derive_views(stage)
    return stage


def _read_drafts(stage: Stage, passed: dict[str, list[Call]], faults: Faults) -> dict[str, Draft]:
    drafts = list_plans(stage, passed, faults)
    lists = [draft.plan for draft in drafts.values()]
    for name, site in stage.history.sites.items():
        if name in drafts or site.role == "list" or site.answers_a_write:
            continue
        if not _reason_to_replay(stage, site, passed[name]):
            with faults.contained(name):
                draft = item_plan(stage, site, lists) if site.role == "item" else document_plan(stage, site)
                drafts |= {name: draft} if draft else {}
    return drafts


def _reason_to_replay(stage: Stage, site: Site, calls: list[Call]) -> str | None:
    """Why a document is no better in the state: it is too large, or one of several that never change."""
    if site.role != "document":
        return None
    if len(dumps_bytes(site.calls[0].body)) > LIMITS.answer_body_bytes:
        return "rendered-oversize"
    document = stage.types[site.known_kind.name]
    other = next((call for call in calls if call.line != site.calls[0].line), None)
    if other is None or document.derived or document.init_before_ordinal is not None:
        return None
    if other.path_values != site.calls[0].path_values:
        return "path-varies"
    return "query-body" if "body" in other.sent else "query-varies"


def _subjects(
    stage: Stage, passed: dict[str, list[Call]], reads: dict[str, Draft], faults: Faults
) -> dict[str, Subject]:
    subjects = {}
    for name, calls in passed.items():
        with faults.contained(name):
            if calls[0].writes and (subject := subject_of(stage, calls, reads)):
                subjects[name] = subject
    return subjects


def _write_drafts(stage: Stage, subjects: dict[str, Subject], faults: Faults) -> dict[str, Draft]:
    by_kind: dict[Kind, list[str]] = {}
    for name, subject in subjects.items():
        by_kind.setdefault(subject.kind, []).append(name)
    rules, writers, novelties = Rules(stage), [], []
    for kind, tools in by_kind.items():
        with faults.contained(*tools):
            writer = KindWriter(stage, rules, kind, [subjects[name] for name in tools])
            novelties += writer.novelties()
            writers.append(writer)
    drafts = {}
    for writer in writers:
        # One odd member may be an optional field; several show an application that has no schema.
        writer.schemaless = len(novelties) > 1 and writer.stores_only_what_is_sent()
        writer.lenient = False in novelties
        for subject in writer.subjects:
            with faults.contained(name := subject.calls[0].tool.name):
                drafts[name] = writer.plan(subject)
    return drafts


def _seed(tool: Tool) -> str:
    return " ".join([tool.method, tool.path_template, *([tool.operation.name] if tool.operation else [])])


def _without_plan(stage: Stage, tool: Tool, calls: list[Call], fault: Exception | None) -> Withheld:
    ordinals = tuple(call.ordinal for call in calls)
    asks = calls[0].asks if calls else only_asks(tool)
    if fault:
        return Withheld("learner-fault", not asks, None, ordinals, fault)
    if asks:
        site = stage.history.sites.get(tool.name)
        reason = "body-unusable" if site is None else _reason_to_replay(stage, site, calls) or "no-identity"
        return Withheld(reason, False, None, ordinals)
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
        thing = stage.things[serial]
        touched = types[thing.kind.name].init_before_ordinal
        seen = list(dict.fromkeys(sighting.call for sighting in thing.sightings))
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
