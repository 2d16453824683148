"""`rea-env check`: the verdict on an environment folder."""

from __future__ import annotations

import click

from rea_env.cli import authoring, output
from rea_env.cli.live import Flags, live_options


@click.command("check")
@click.argument("source", metavar="DIR")
@click.argument("tools", metavar="[TOOL]...", nargs=-1)
@live_options
@authoring.timeout_option
@authoring.text_options
def command(source: str, tools: tuple[str, ...], live: Flags, timeout: float) -> None:
    """Replay every recording against a folder or a capture, try its code, and say what to mend first.

    Exits 1 when there is a fault. With TOOL, a tool's name or any part of a name or route, it tells every
    wrong call of those tools, and no others.

    With --live it sends fresh sequences to the copy and to the running application instead, mostly of the
    TOOLs if any are named, and records the shortest for each kind of difference. The default budget is 1500.
    """
    from rea_env.authoring.checking.verdict import check

    is_live = live.asked()
    environment = authoring.load(source)
    if is_live:
        from rea_env.cli.live_check import check_live

        check_live(environment, tools, live, timeout)
        return
    with output.progress("Checking"):
        verdict = check(environment, tools, seconds=timeout)
    authoring.emit(verdict.document, verdict.lines(whole=bool(tools)))
    if not verdict.passed:
        raise click.exceptions.Exit(1)
