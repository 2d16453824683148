"""`rea-env capture`."""

from __future__ import annotations

import os
from itertools import count
from typing import TYPE_CHECKING

import click

from rea_env.cli import output
from rea_env.cli.options import output_options

if TYPE_CHECKING:
    from rea_env.jsonvalue import Json


@click.command()
@click.argument("scenario")
@click.option("--out", metavar="FILE", help="Write the Evidence here. On a terminal: a new capture.json.")
@output_options
def command(scenario: str, out: str | None) -> None:
    """Play SCENARIO in Chromium and record its network traffic as Evidence.

    SCENARIO is a JSON file, or the JSON itself.
    """
    from rea_env import files
    from rea_env.files import check_writable
    from rea_env.jsonvalue import dumps_bytes
    from rea_env.record.capture import capture_scenario

    if scenario.lstrip().startswith("{") and not os.path.exists(scenario):
        document = files.parse_json(os.fsencode(scenario), what="scenario", path="on the command line")
    else:
        document = files.read_json(scenario, what="scenario")
        if out and os.path.exists(out) and os.path.samefile(scenario, out):
            raise click.UsageError("--out names the scenario itself.")
    if out is None and not output.json_mode():
        names = (f"capture{f'-{number}' if number > 1 else ''}.json" for number in count(1))
        out = next(name for name in names if not os.path.lexists(name))
    if out is not None:
        check_writable(out)
    with output.progress("Playing the scenario"):
        evidence = capture_scenario(document, output.warn)
    if out is None:
        output.print_json(evidence)
        return
    files.write_atomically(out, dumps_bytes(evidence) + b"\n")
    output.emit(evidence, lambda: _show(evidence["normalized_result"], out))


def _show(result: Json, out: str) -> None:
    requests = [event["step_index"] for event in result["events"]["items"] if event["kind"] == "request"]
    rows = [
        (step["step_id"], step["action"], step["status"], requests.count(step["step_index"]))
        for step in result["steps"]
    ]
    output.table(("Step", "Action", "Status", "Requests"), rows)
    output.say()
    output.say(f"Wrote {out}.")
    output.next_step("rea-env", "serve", out)
