"""`rea-env check`: the verdict on an environment folder."""

from __future__ import annotations

import click

from rea_env.cli import authoring, output


@click.command("check")
@click.argument("source", metavar="DIR")
@click.argument("tools", metavar="[TOOL]...", nargs=-1)
@authoring.timeout_option
@authoring.text_options
def command(source: str, tools: tuple[str, ...], timeout: float) -> None:
    """Replay every recording against a folder or a capture, try its code, and say what to mend first.

    Exits 1 when there is a fault. With TOOL, a tool's name or any part of a name or route, it tells every
    wrong call of those tools, and no others.
    """
    from rea_env.authoring.checking.verdict import check

    environment = authoring.load(source)
    with output.progress("Checking"):
        verdict = check(environment, tools, seconds=timeout)
    authoring.emit(verdict.document, verdict.lines(whole=bool(tools)))
    if not verdict.passed:
        raise click.exceptions.Exit(1)
