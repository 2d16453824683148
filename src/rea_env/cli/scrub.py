"""`rea-env scrub`."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from rea_env.cli import output
from rea_env.cli.options import output_options

if TYPE_CHECKING:
    from rea_env.scrub.scrubber import Finding

_FOUND_BY = {"shape": "its shape", "copy": "a copy of a known value"}


@click.command()
@click.argument("source", metavar="IN")
@click.argument("destination", metavar="OUT")
@click.option("--secret", "secrets", metavar="VALUE", multiple=True, help="Replace this too. Repeatable.")
@output_options
def command(source: str, destination: str, secrets: tuple[str, ...]) -> None:
    """Copy the recording IN to OUT, with placeholders for its passwords, tokens, keys and cookies.

    IN is a HAR or capture Evidence. What was replaced is listed by location, never by value.
    """
    from rea_env import files
    from rea_env.scrub.capture import scrub_file

    if os.path.exists(source) and os.path.exists(destination) and os.path.samefile(source, destination):
        raise click.UsageError("IN and OUT are the same file, and scrubbing cannot be undone: name another.")
    with output.progress("Scrubbing"):
        scrubbed = scrub_file(source, secrets)
    files.write_atomically(destination, _packed(scrubbed.data, destination))
    for warning in scrubbed.warnings:
        output.warn(warning)
    document = {
        "status": "scrubbed",
        "path": destination,
        "replaced": [asdict(finding) for finding in scrubbed.findings],
        "warnings": list(scrubbed.warnings),
    }
    output.emit(document, lambda: _show(scrubbed.findings, destination))


def _packed(data: bytes, destination: str) -> bytes:
    import gzip

    return gzip.compress(data, mtime=0) if destination.endswith(".gz") else data


def _show(findings: Sequence[Finding], destination: str) -> None:
    alike: dict[tuple[str, str], list[str]] = defaultdict(list)
    for finding in findings:
        found_by = _FOUND_BY.get(finding.kind, f"the name {finding.name}")
        alike[re.sub(r"/\d+", "/*", finding.location), found_by].append(finding.location)
    if findings:
        rows = [(locations[0], found_by, len(locations)) for (_, found_by), locations in alike.items()]
        output.table(("First location", "Found by", "Places"), rows)
        output.say()
    output.say(f"Wrote {destination}. Places scrubbed: {len(findings)}.")
    output.say("Names, addresses and other personal data are still there: read it before you share it.")
    output.next_step("rea-env", "serve", destination)
