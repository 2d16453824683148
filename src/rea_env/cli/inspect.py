"""`rea-env inspect`: turn a HAR file into Evidence."""

from __future__ import annotations

from collections import Counter

import click

from rea_env.cli import output
from rea_env.cli.options import output_options
from rea_env.jsonvalue import Json

_SHOWN_ORIGINS = 10


def _show(path: str, evidence: dict[str, Json]) -> None:
    from rea_env.capture.read import read_capture
    from rea_env.manifest.origins import answers_json

    output.say(f"Evidence {evidence['evidence_id']}")
    if not evidence["parameters"].get("sensitive_value_count"):
        capture = read_capture(evidence)
        requests = Counter(exchange.origin for exchange in capture.exchanges)
        json_answers = Counter(exchange.origin for exchange in capture.exchanges if answers_json(exchange))
        origins = sorted(requests, key=lambda origin: (-json_answers[origin], -requests[origin]))
        output.say()
        rows = [(origin, requests[origin], json_answers[origin]) for origin in origins[:_SHOWN_ORIGINS]]
        output.table(["Origin", "Requests", "JSON answers"], rows)
        if rest := origins[_SHOWN_ORIGINS:]:
            output.say(f"and {len(rest)} more")
        for warning in capture.warnings:
            output.warn(warning)
    output.say()
    output.say("To keep the Evidence, redirect this command's output to a file.")
    output.next_step("rea-env", "serve", path)


@click.command("inspect")
@click.argument("path", metavar="CAPTURE")
@click.argument("capture_format", metavar="[har]", type=click.Choice(["har"]), default="har")
@click.option(
    "--record",
    "records",
    metavar="N",
    type=int,
    multiple=True,
    help="Keep only this entry, from 0. Repeatable.",
)
@click.option(
    "--sensitive-value",
    "sensitive_values",
    metavar="TEXT",
    multiple=True,
    help="Blank every string that holds this text. Repeatable. The result cannot be served.",
)
@output_options
def command(
    path: str, capture_format: str, records: tuple[int, ...], sensitive_values: tuple[str, ...]
) -> None:
    """Turn a HAR file into Evidence, without its credential headers and cookies."""
    from rea_env import files

    with output.progress("Reading the capture"):
        evidence = files.inspect_capture(path, records=records, sensitive_values=sensitive_values)
    output.emit(evidence, lambda: _show(path, evidence))
