"""`rea-env report`: what was learned from a capture, and what to record next."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from rea_env.cli import options, output
from rea_env.errors import InvalidRequest
from rea_env.report.wording import counted, series, shortened

if TYPE_CHECKING:
    from rea_env.report.coverage import Coverage, ToolCoverage
    from rea_env.report.explain.tools import Explanation
    from rea_env.report.live import Latest

_ANSWERS = {"state": "answers from the state", "replay": "replays its recordings", "withheld": "is withheld"}
_REQUEST_WIDTH = 200


@click.command("report")
@options.source_options
@click.option("--explain", "tool", metavar="TOOL", help="Print one tool's plan in words, with its records.")
@click.option("--html", "page", metavar="FILE", help="Also write the report as one self-contained page.")
@options.output_options
def command(source: options.Source | None, tool: str | None, page: str | None, **settings: Any) -> None:
    """Show how each tool answers, why, and what to record next. SOURCE is a folder, or recordings."""
    from rea_env.files import check_writable, write_atomically
    from rea_env.report.coverage import assess
    from rea_env.report.explain.tools import Explainer
    from rea_env.report.live import latest

    sources = [source] if isinstance(source, str) else list(source or ())
    if page is not None:
        _protect(page, [*sources, settings["evidence"]])
        check_writable(page)
    environment = options.load_environment(source, require_state=False, **settings)
    coverage, live = assess(environment), latest(environment.folder)
    explainer = Explainer(environment, coverage)
    explanation = None if tool is None else explainer.explain(tool)
    if page is not None:
        from rea_env.report.page.document import render_page

        explanations = [explainer.explain(each.name) for each in coverage.tools]
        write_atomically(page, render_page(coverage, explanations, live))
    for warning in coverage.warnings:
        output.warn(warning)
    if explanation is not None:
        output.emit(asdict(explanation), lambda: _show_explanation(explanation))
    else:
        document = coverage.document() | ({"live": live.document()} if live else {})
        output.emit(document, lambda: _show(coverage, live, page, _source_words(sources, **settings)))


def _protect(page: str, inputs: list[str | None]) -> None:
    for path in filter(None, inputs):
        if os.path.exists(page) and os.path.exists(path) and os.path.samefile(page, path):
            raise InvalidRequest(f"--html would overwrite {path}", "Name another file, such as report.html.")


def _source_words(
    sources: list[str], evidence: str | None, origin: str | tuple[str, ...] | None, **_: Any
) -> list[str]:
    origins = (("--origin", one) for one in ([origin] if isinstance(origin, str) else origin or ()))
    flags = [word for pair in (("--evidence", evidence), *origins) if pair[1] for word in pair]
    return [*(sources or ["--example"]), *map(str, flags)]


def _show(coverage: Coverage, live: Latest | None, page: str | None, source: list[str]) -> None:
    summary = coverage.summary
    if page is None:
        for tool in sorted(coverage.tools, key=lambda tool: list(_ANSWERS).index(tool.answers)):
            _show_tool(tool)
        output.say()
    output.say(
        f"{counted(len(coverage.tools), 'tool')} on {coverage.origin}: {summary['state']} from the state, "
        f"{summary['replay']} replayed, {summary['withheld']} withheld."
    )
    if coverage.excluded:
        output.say(f"Routes left out: {series(f'{n} {reason}' for reason, n in coverage.excluded.items())}.")
    if live is not None:
        output.paragraph(live.sentence())
    if page is not None:
        output.say(f"Wrote {page}. It quotes the recording, so share it as carefully.")
        return
    _show_advice(coverage)
    weakest = max(coverage.tools, key=lambda tool: (bool(tool.reason and tool.gaps), len(tool.gaps)))
    if coverage.advice:
        output.say()
        output.paragraph("If the application is running, `rea-env explore` can record these for you.")
    output.next_step("rea-env", "report", *source, "--explain", weakest.name)


def _show_tool(tool: ToolCoverage) -> None:
    output.paragraph(tool.name, f"{tool.answers:<10}", bold=True)
    # One cause for all the tools is given once, in the advice.
    if tool.reason != "no-state":
        output.paragraph(f"{tool.why} [{tool.reason}]" if tool.reason else tool.why, " " * 10)
        for gap in tool.gaps:
            output.paragraph(gap.record_next, " " * 10 + "- ")


def _show_advice(coverage: Coverage) -> None:
    from rea_env.report.advice import foremost

    if coverage.advice:
        output.say()
        output.paragraph("Record next", bold=True)
    for number, step in enumerate(foremost(coverage.advice), 1):
        reach = f" ({len(step.tools)} tools)" if len(step.tools) > 1 else ""
        output.paragraph(step.record_next + reach, f"{number:>3}. ")


def _show_explanation(explanation: Explanation) -> None:
    tool = explanation.tool
    output.paragraph(f"{tool.name} {_ANSWERS[tool.answers]}", bold=True)
    output.say(f"{tool.method} {tool.path_template} {tool.operation or ''}".rstrip())
    output.paragraph(tool.why)
    sections = [(section.title, section.lines) for section in explanation.plan]
    sections += [("Gaps", [gap.problem for gap in tool.gaps if gap.problem != tool.why])]
    sections += [("Record next", [gap.record_next for gap in tool.gaps])]
    for title, lines in sections:
        if lines:
            output.say()
            output.paragraph(title, bold=True)
        for line in lines:
            output.paragraph(line.strip(), "    - " if line.startswith(" ") else "  - ")
    output.say()
    rows = [
        (record.ordinal, record.role, record.status or "-", shortened(record.request, _REQUEST_WIDTH))
        for record in explanation.records
    ]
    output.table(["Record", "Role", "Status", "Request"], rows)
