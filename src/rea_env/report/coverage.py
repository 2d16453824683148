"""How each tool of an environment answers, why, and what to record next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Literal, cast

from rea_env.api import Environment, from_capture
from rea_env.capture.exchange import Capture, Exchange
from rea_env.jsonvalue import Json, Path
from rea_env.lexicon import plural
from rea_env.manifest.semantics import only_asks
from rea_env.manifest.tools import Manifest, Tool
from rea_env.model.model import Model
from rea_env.model.plans import Plan
from rea_env.model.types import VIEWS, EntityType, slot_name
from rea_env.report.gaps import KINDS, Gap, PlanGaps
from rea_env.report.reasons import why_and_remedy
from rea_env.report.wording import one, records, series
from rea_env.views.envelope import COVERAGE, seal_view

if TYPE_CHECKING:
    from rea_env.handlers.endpoint import HandledEndpoint

ANSWERS = ("state", "replay", "withheld")

_LIMITATIONS = (
    "Coverage is judged against the capture alone; only probe recordings measure fidelity.",
    "A route that the capture never called is not listed.",
)


@dataclass(frozen=True, slots=True)
class ToolCoverage:
    name: str
    method: str
    path_template: str
    operation: str | None
    writes: bool
    answers: Literal["state", "replay", "withheld"]
    #: None for a tool that answers from the state.
    reason: str | None
    why: str
    type: str | None
    record_ordinals: list[int]
    gaps: list[Gap]


@dataclass(frozen=True, slots=True)
class Relation:
    field: str
    target: str
    many: bool
    embedded: bool
    #: The entities live under their target, as a nested route shows.
    owns: bool


@dataclass(frozen=True, slots=True)
class TypeCoverage:
    name: str
    noun: str
    id_field: str
    entities: int
    fields: list[str]
    computed_fields: list[str]
    relations: list[Relation]
    #: The kinds of plan that serve it, such as `list` and `create`.
    served: list[str]


@dataclass(frozen=True, slots=True)
class Step:
    """One thing to record, with the tools that it would improve."""

    kind: str
    record_next: str
    tools: list[str]
    #: Whether it concerns what the user opened or changed.
    central: bool = False


@dataclass(frozen=True, slots=True)
class Coverage:
    name: str
    origin: str
    #: The number of tools for each of ANSWERS.
    summary: dict[str, int]
    tools: list[ToolCoverage]
    types: list[TypeCoverage]
    advice: list[Step]
    #: The number of routes that are no tool, by reason.
    excluded: dict[str, int]
    warnings: list[str]

    def document(self) -> dict[str, Json]:
        document = asdict(self)
        for step in document["advice"]:
            del step["central"]
        return document


def assess(environment: Environment) -> Coverage:
    manifest, model = environment.manifest, environment.model
    exchanges = {exchange.ordinal: exchange for exchange in environment.capture.exchanges}
    world = environment.world
    learned = [tool for tool in manifest.tools if tool.name in world.endpoints or tool.name in world.withheld]
    tools = [_tool(environment, tool, exchanges) for tool in learned if tool.name not in world.handled]
    tools += [_handled(name, cast("HandledEndpoint", endpoint)) for name, endpoint in world.handled.items()]
    types = list(_types(model, tools)) if model else []
    return Coverage(
        environment.name,
        manifest.origin,
        {answers: sum(tool.answers == answers for tool in tools) for answers in ANSWERS},
        tools,
        types,
        _steps(tools, types) + (list(_unwritten(types, tools)) if not manifest.deselected else []),
        dict(Counter(exclusion.reason for exclusion in manifest.excluded)),
        list(environment.warnings),
    )


def coverage_evidence(capture: Capture, manifest: Manifest) -> dict[str, Json]:
    """The `environment-coverage` view."""
    members = assess(from_capture(capture, manifest, require_state=False)).document()
    return seal_view(
        COVERAGE, capture, manifest, members, examined=len(manifest.tools), limitations=_LIMITATIONS
    )


def _handled(name: str, endpoint: HandledEndpoint) -> ToolCoverage:
    """Its gaps are for `check` to tell."""
    tool = endpoint.tool
    return ToolCoverage(
        name=name,
        method=tool.method,
        path_template=tool.path_template,
        operation=tool.operation.name if tool.operation else None,
        writes=endpoint.writes,
        answers="state",
        reason=None,
        why="A handler answers it.",
        type=endpoint.learned.type if endpoint.learned else None,
        record_ordinals=list(tool.record_ordinals),
        gaps=[],
    )


def _tool(environment: Environment, tool: Tool, exchanges: Mapping[int, Exchange]) -> ToolCoverage:
    model, world = environment.model, environment.world
    replayed = ToolCoverage(
        name=tool.name,
        method=tool.method,
        path_template=tool.path_template,
        operation=tool.operation.name if tool.operation else None,
        writes=not only_asks(tool),
        answers="replay",
        reason="no-state",
        why="No state was derived.",
        type=None,
        record_ordinals=list(tool.record_ordinals),
        gaps=[],
    )
    if model is None:
        if (error := world.unavailable) is None:
            return replayed
        why = f"{error.message}."
        return replace(replayed, why=why, gaps=[Gap("no-state", why, str(error))])
    if plan := model.plans.get(tool.name):
        why, gaps = _support(model, tool, plan), PlanGaps(model, tool, plan).find()
        return replace(
            replayed, writes=plan.writes, answers="state", reason=None, why=why, type=plan.type, gaps=gaps
        )
    withheld = world.withheld[tool.name]
    known = model.types.get(withheld.type or "")
    own = [exchanges[ordinal] for ordinal in tool.record_ordinals]
    why, remedy = why_and_remedy(tool, withheld, known.noun if known else "entity", own)
    gaps = [Gap("withheld" if withheld.writes else "replayed", why, remedy)]
    return replace(
        replayed,
        writes=withheld.writes,
        answers="withheld" if withheld.writes else "replay",
        reason=withheld.reason,
        why=why,
        type=withheld.type,
        gaps=gaps,
    )


def _support(model: Model, tool: Tool, plan: Plan) -> str:
    noun = model.types[plan.type].noun
    things = plural(noun) if plan.each is not None or plan.kind == "list" else one(noun)
    action = {
        "item": f"Reads {things}",
        "list": f"{'Counts' if plan.view and plan.view.counts_only else 'Lists'} {things}",
        "document": "Reads a document",
        "document-write": "Changes a document",
    }.get(plan.kind, f"{plan.kind.capitalize()}s {things}")
    if not plan.writes:
        return f"{action}; reproduces {records(plan.evidence)}."
    return f"{action}; confirmed by {records(set(plan.evidence) - set(tool.record_ordinals))}."


def _types(model: Model, tools: list[ToolCoverage]) -> Iterator[TypeCoverage]:
    plans = [model.plans[tool.name] for tool in tools if tool.name in model.plans]
    for each in model.types.values():
        if each.document is None:
            yield TypeCoverage(
                each.name,
                each.noun,
                each.id_field,
                len(model.rows[each.name]),
                _own_names(each.fields),
                _own_names(each.derived),
                _relations(each),
                list(dict.fromkeys(plan.kind for plan in plans if plan.type == each.name)),
            )


def _own_names(slots: Iterable[Path]) -> list[str]:
    """Without the values that only one tool, or one embedded copy, shows."""
    return [slot_name(slot) for slot in slots if slot[:1] != (VIEWS,)]


def _relations(holder: EntityType) -> list[Relation]:
    home = holder.home.link if holder.home else None
    return [
        Relation(slot_name(slot), link.target, link.many, link.embedded, slot == home)
        for slot, link in holder.links.items()
    ]


def _steps(tools: list[ToolCoverage], types: list[TypeCoverage]) -> list[Step]:
    central = _central(tools, types)
    steps: dict[str, Step] = {}
    for tool in sorted(tools, key=lambda tool: tool.name not in central):
        for gap in tool.gaps:
            step = Step(gap.kind, gap.record_next, [], tool.name in central)
            steps.setdefault(gap.record_next, step).tools.append(tool.name)
    return sorted(
        steps.values(), key=lambda step: (not step.central, KINDS.index(step.kind), -len(step.tools))
    )


def _central(tools: list[ToolCoverage], types: list[TypeCoverage]) -> set[str]:
    """The tools about what the user opened or changed, and about what refers to that.

    A web interface also calls for notifications, presets and tracking on its own, and no task needs those.
    """
    paths = {tool.name: f"{tool.path_template.partition('/{')[0].rstrip('/')}/" for tool in tools}
    read = {paths[tool.name] for tool in tools if not tool.writes}
    chosen = {paths[tool.name] for tool in tools if tool.writes or "{" in tool.path_template} & read
    own = {tool.type for tool in tools if paths[tool.name] in chosen or (tool.writes and tool.type)} - {None}
    linked = {each.name for each in types if any(one.target in own for one in each.relations)}
    linked |= {one.target for each in types if each.name in own for one in each.relations}
    return {tool.name for tool in tools if paths[tool.name] in chosen or tool.type in own | linked}


def _unwritten(types: list[TypeCoverage], tools: list[ToolCoverage]) -> Iterator[Step]:
    written = {tool.type for tool in tools if tool.writes}
    if nouns := [plural(each.noun) for each in types if each.name not in written]:
        advice = f"If agents should change {series(nouns, 'or')}, record such writes and a read after each."
        yield Step("no-writes", advice, [])
