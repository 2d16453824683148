"""`rea-env view`: project a manifest, state or coverage view from a capture's Evidence."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rea_env.cli import output
from rea_env.cli.options import output_options, selection_options
from rea_env.jsonvalue import Json
from rea_env.report.wording import counted

if TYPE_CHECKING:
    from rea_env.manifest.options import ManifestOptions

_KINDS = ("environment-manifest", "environment-state", "environment-coverage")


def _read_view_file(argument: str) -> tuple[str, ManifestOptions, dict[str, Json]]:
    from rea_env import files
    from rea_env.capture.evidence import invalid, is_evidence
    from rea_env.views.request import parse_view_file

    if argument.lstrip().startswith("{"):
        folder = Path()
        document = files.parse_json(argument.encode(errors="replace"), what="view", path="given inline")
    else:
        folder = Path(argument).parent
        document = files.read_json(argument, what="view", limit=files.EVIDENCE_BYTES)
    if is_evidence(document) or (type(document) is dict and "log" in document):
        remedy = "Wrap it in a view file, or add --kind environment-manifest to apply every rule."
        raise invalid(["view"], f"{argument:.200} is a capture or Evidence, not a view file", remedy)
    kind, options, source = parse_view_file(document)
    if isinstance(source, str):
        # A relative path is tried beside the view file, then from the working directory.
        beside = folder / source
        source = files.inspect_capture(beside if os.path.isfile(beside) else source)
    return kind, options, source


def _project(kind: str, options: ManifestOptions, evidence: dict[str, Json]) -> dict[str, Json]:
    from rea_env.views import envelope, manifest, state

    projection = manifest.derive(evidence, options)
    for warning in projection.capture.warnings + projection.manifest.warnings:
        output.warn(warning)
    if kind == envelope.STATE:
        return state.derive_state(projection.capture, projection.manifest).evidence
    if kind == envelope.COVERAGE:
        from rea_env.report.coverage import coverage_evidence

        return coverage_evidence(projection.capture, projection.manifest)
    return projection.evidence


def _show_manifest(result: dict[str, Json]) -> None:
    rows = [
        (tool["name"], f"{tool['method']} {tool['path_template']}", len(tool["record_ordinals"]))
        for tool in result["tools"]
    ]
    output.table(
        ["Tool", "Route", "Records"], rows, title=f"{counted(len(rows), 'tool')} on {result['origin']}"
    )
    if reasons := Counter(exclusion["reason"] for exclusion in result["excluded"]):
        output.say()
        output.say("Routes left out: " + ", ".join(f"{count} {reason}" for reason, count in reasons.items()))


def _show_state(result: dict[str, Json]) -> None:
    counts = Counter(entity["type"] for entity in result["entities"])
    rows = [
        (each["collection_template"], each["id_field"], counts[each["collection_template"]])
        for each in result["types"]
    ]
    documents = counted(len(result["documents"]), "document")
    title = f"{counted(len(rows), 'type')} and {documents} on {result['origin']}"
    output.table(["Type", "Identity", "Entities"], rows, title=title)


def _show(view: dict[str, Json]) -> None:
    result = view["normalized_result"]
    (_show_manifest if result["kind"] == "environment-manifest" else _show_state)(result)
    output.say()
    output.say(f"Evidence {view['evidence_id']}")
    output.say("To keep it, redirect this command's output to a file.")
    if result["kind"] == "environment-manifest":
        output.next_step("rea-env", "serve", "manifest.json", "--evidence", "capture.json")


@click.command("view")
@click.argument("path", metavar="FILE")
@click.option(
    "--kind", type=click.Choice(_KINDS), help="FILE is a capture: project this view, with every rule."
)
@selection_options
@output_options
def command(
    path: str,
    kind: str | None,
    origin: str | tuple[str, ...] | None,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
) -> None:
    """Project the view that a view file describes: a capture's tools, its state or its coverage."""
    from rea_env import files
    from rea_env.manifest.options import ALL_RULES

    with output.progress("Reading the capture"):
        kind, options, evidence = (
            (kind, ALL_RULES, files.inspect_capture(path)) if kind else _read_view_file(path)
        )
    options = replace(
        options,
        origin=origin or options.origin,
        include=options.include + include,
        exclude=options.exclude + exclude,
    )
    view = _project(kind, options, evidence)
    # `rea-env report` is the coverage for people.
    output.emit(view, None if kind == "environment-coverage" else lambda: _show(view))
