"""`rea-env data`: draft a folder's starting data."""

from __future__ import annotations

import click

from rea_env.cli import authoring


@click.command("data")
@click.argument("source", metavar="DIR")
@click.argument("tables", metavar="[TABLE]...", nargs=-1)
@authoring.text_options
def command(source: str, tables: tuple[str, ...]) -> None:
    """Draft DIR/data: each table's rows before the first write, and which fields were never seen.

    A learned table gets its learned rows. One that app.py declares under a name that `show` prints, and
    every one under App(learned=False), gets rows straight from the recorded answers. An edited file is kept.
    """
    from rea_env.authoring.drafts import write_drafts

    drafts = write_drafts(authoring.load(source), tables)
    lines = [line for draft in drafts for line in draft.lines()] or ["The recordings show no rows."]
    authoring.emit(lambda: {"files": [draft.document() for draft in drafts]}, lines)
