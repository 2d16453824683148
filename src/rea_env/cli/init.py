"""`rea-env init`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from rea_env.cli import options, output


@click.command()
@click.argument("paths", nargs=-1, metavar="RECORDING... DIR")
@click.option("--example", is_flag=True, help="Use the packaged recording of a lending library.")
@options.selection_options
@click.option("--secret", "secrets", metavar="VALUE", multiple=True, help="Scrub this too. Repeatable.")
@options.output_options
def command(paths: tuple[str, ...], example: bool, secrets: tuple[str, ...], **selection: Any) -> None:
    """Make the environment folder DIR from recordings that each start from the same data.

    They are copied without their credentials and assets. DIR must be empty, or not exist yet.
    """
    from rea_env.api import EXAMPLE
    from rea_env.api.loading import selection_of
    from rea_env.bundle.output import check_writable, write_folder
    from rea_env.scaffold.contents import new_folder

    given = [str(EXAMPLE), *paths] if example else list(paths)
    if len(given) < 2 or given[-1].lower().endswith(".har"):
        raise click.UsageError("Name the recordings and then the new folder, as in: init session.har my-env.")
    *sources, directory = given
    check_writable(Path(directory))
    with output.progress("Scrubbing the recordings"):
        made = new_folder(sources, selection_of(**selection), secrets)
    write_folder(Path(directory), made.contents)
    for warning in made.warnings:
        output.warn(warning)
    document = {
        "status": "created",
        "path": directory,
        "origin": made.manifest.origin,
        "files": sorted(made.contents),
        "users": list(made.users),
        "scrubbed": made.scrubbed,
        "warnings": list(made.warnings),
    }

    def show() -> None:
        output.say(f"Made {directory}: {len(made.manifest.tools)} routes of {made.manifest.origin}.")
        output.say(f"Places scrubbed: {made.scrubbed}. Names and other personal data are still there.")
        if made.users:
            output.say(f"The recordings show {len(made.users)} users. Name them in rea-env.toml.")
        output.say('Edit app.py, or tell a coding agent in that folder to "follow AGENTS.md".')
        output.next_step("rea-env", "check", directory)

    output.emit(document, show)
