"""`rea-env show`: the recordings in few tokens."""

from __future__ import annotations

import click

from rea_env.cli import authoring
from rea_env.jsonvalue import dumps


@click.command("show")
@click.argument("source", metavar="DIR")
@click.argument("tools", metavar="[TOOL]...", nargs=-1)
@click.option("--routes", is_flag=True, help="Only list the routes, one a line.")
@click.option("--entry", metavar="N", help="Print one recorded call as it is: 12, or session#12.")
@click.option(
    "--fields",
    metavar="A,B",
    help="Print the distinct combinations of these: members of rows, sent.NAME, before.NAME, @status, @user.",
)
@click.option("--all", "whole", is_flag=True, help="Cut no long text, table or list of calls.")
@authoring.text_options
def command(
    source: str, tools: tuple[str, ...], routes: bool, entry: str | None, fields: str | None, whole: bool
) -> None:
    """Show what a folder or a capture recorded: each row once, the calls by route, writes as diffs, and
    every refusal.

    TOOL is a tool's name, or any part of a name or route.
    """
    from rea_env.authoring.combinations import Combinations
    from rea_env.authoring.digest import Digest, whole_entry
    from rea_env.authoring.recordings import Recordings

    if routes + (entry is not None) + (fields is not None) > 1:
        raise click.UsageError("Give one of --routes, --entry and --fields.")
    recordings = Recordings(authoring.load(source, require_state=False))
    chosen = recordings.choose(tools)
    if entry is not None:
        found = whole_entry(recordings, entry)
        authoring.emit(lambda: found, (f"{name}: {dumps(value)}" for name, value in found.items()))
    elif fields is not None:
        combinations = Combinations(recordings, chosen, [field.strip() for field in fields.split(",")])
        authoring.emit(combinations.document, combinations.lines())
    else:
        digest = Digest(recordings, chosen, whole=whole)
        authoring.emit(digest.document, digest.index() if routes else digest.lines())
