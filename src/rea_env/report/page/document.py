"""The page: a summary, the picture, what to record next, and each tool under its type."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from importlib.resources import files
from xml.etree.ElementTree import Element

from rea_env.report.advice import foremost
from rea_env.report.coverage import Coverage, Step, TypeCoverage
from rea_env.report.explain.plans import Section
from rea_env.report.explain.tools import Explanation, Record
from rea_env.report.live import Latest
from rea_env.report.page.diagram import draw
from rea_env.report.page.markup import Content, serialize, tag
from rea_env.report.wording import counted, series, shortened

# The page runs nothing and fetches nothing, whatever a capture holds.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
_LABELS = {"state": "answer from the state", "replay": "replay recordings", "withheld": "are withheld"}
_LEGEND = {"plain": "refers by id", "embedded": "embeds a copy", "owns": "lives under"}
_TOOLS_LINKED = 3
_REQUEST_WIDTH = 200


def render_page(coverage: Coverage, explanations: Sequence[Explanation], live: Latest | None = None) -> bytes:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{coverage.origin}: rea-env report"),
        tag("style", files(__package__).joinpath("page.css").read_text("utf-8")),
    )
    parts = (
        _summary(coverage),
        _live(live),
        _picture(coverage.types),
        _advice(coverage),
        _tools(coverage, explanations),
    )
    return serialize(tag("html", head, tag("body", tag("main", parts)), lang="en"))


def _summary(coverage: Coverage) -> Iterator[Element]:
    entities = sum(each.entities for each in coverage.types)
    facts = [
        counted(len(coverage.tools), "tool"),
        counted(len(coverage.types), "type"),
        counted(entities, "entity"),
    ]
    yield tag("h1", coverage.origin.partition("://")[2])
    yield tag("p", f"{series(facts)}, learned by rea-env", class_="quiet")
    shares = coverage.summary.items()
    yield tag("div", (tag("span", class_=name, style=f"flex:{n}") for name, n in shares if n), class_="bar")
    yield tag(
        "ul",
        (tag("li", tag("b", str(n), class_=name), " ", _LABELS[name]) for name, n in shares),
        class_="key",
    )
    yield from (tag("p", warning, class_="warning") for warning in coverage.warnings)


def _live(live: Latest | None) -> Content:
    if live is None:
        return None
    rows = [("Tool", "Calls", "Exact", "Sure and wrong"), *map(astuple, live.result.tools)]
    table = tag("table", (tag("tr", (tag("td", str(cell)) for cell in row)) for row in rows))
    return [
        tag("h2", "Fidelity"),
        tag("p", live.sentence(), class_="warning" * live.outdated),
        tag("details", tag("summary", "By tool"), table, class_="more"),
    ]


def _picture(types: list[TypeCoverage]) -> Content:
    if not types:
        return None
    legend = [tag("li", tag("i", class_=style), words) for style, words in _LEGEND.items()]
    legend += [
        tag("li", "ƒ computed on reading"),
        tag("li", "The number counts entities in the initial state"),
    ]
    return [
        tag("h2", "Types and relations"),
        tag("figure", draw(types)),
        tag("ul", legend, class_="key quiet"),
    ]


def _advice(coverage: Coverage) -> Iterator[Element]:
    anchors = {tool.name: f"#tool-{number}" for number, tool in enumerate(coverage.tools)}

    def item(step: Step) -> Element:
        links = [tag("a", name, href=anchors[name]) for name in step.tools[:_TOOLS_LINKED]]
        rest = len(step.tools) - len(links)
        return tag("li", step.record_next, tag("small", links, f"and {rest} more" if rest else None))

    first = foremost(coverage.advice)
    if first:
        yield tag("h2", "Record next")
        yield tag("ol", map(item, first), class_="advice")
    if rest := [step for step in coverage.advice if step not in first]:
        listed = tag("ol", map(item, rest), class_="advice", start=len(first) + 1)
        yield tag("details", tag("summary", f"{len(rest)} more"), listed, class_="more")


def _tools(coverage: Coverage, explanations: Sequence[Explanation]) -> Iterator[Element]:
    groups: dict[str | None, list[Element]] = {each.name: [] for each in coverage.types} | {None: []}
    for number, explanation in enumerate(explanations):
        groups.get(explanation.tool.type, groups[None]).append(_tool(number, explanation))
    yield tag("h2", "Tools")
    for number, each in enumerate(coverage.types):
        facts = f"{counted(each.entities, 'entity')}, identified by {each.id_field}"
        yield tag("h3", each.noun, " ", tag("small", facts), id=f"type-{number}")
        yield tag("p", ", ".join(each.fields), class_="fields")
        if groups[each.name]:
            yield tag("div", groups[each.name], class_="tools")
    if groups[None]:
        yield tag("h3", "Documents and other tools")
        yield tag("div", groups[None], class_="tools")
    if coverage.excluded:
        left_out = series(f"{count} {reason}" for reason, count in coverage.excluded.items())
        yield tag("p", f"Routes left out: {left_out}.", class_="quiet")


def _tool(number: int, explanation: Explanation) -> Element:
    tool = explanation.tool
    summary = tag(
        "summary",
        tag("span", tool.answers, class_=f"badge {tool.answers}"),
        tag("code", tag("b", tool.method), " ", tool.path_template, " ", tag("b", tool.operation)),
        tag("span", tool.why, class_="quiet"),
        tag("span", counted(len(tool.gaps), "gap") if tool.gaps else None, class_="count"),
    )
    gaps = [tag("li", gap.problem, tag("small", gap.record_next)) for gap in tool.gaps]
    rows = [
        [tag("dt", "Tool"), tag("dd", tag("code", tool.name))],
        [tag("dt", "Gaps"), tag("dd", tag("ul", gaps, class_="gaps"))] if gaps else None,
        *map(_section, explanation.plan),
        [tag("dt", "Records"), tag("dd", tag("table", map(_record, explanation.records)))],
    ]
    # A link to something inside a closed <details> opens it.
    return tag("details", summary, tag("dl", rows, id=f"tool-{number}"))


def _section(section: Section) -> Content:
    lines = (tag("li", line.strip(), class_="inner" * line.startswith(" ")) for line in section.lines)
    return [tag("dt", section.title), tag("dd", tag("ul", lines))]


def _record(record: Record) -> Element:
    request = tag("code", shortened(record.request, _REQUEST_WIDTH))
    return tag(
        "tr",
        (tag("td", cell) for cell in (str(record.ordinal), record.role, str(record.status or "-"), request)),
    )
