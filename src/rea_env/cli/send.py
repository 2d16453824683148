"""`rea-env send`: a few calls to a fresh episode, without a server."""

from __future__ import annotations

import sys
from http import HTTPMethod
from itertools import pairwise

import click

from rea_env.cli import authoring
from rea_env.cli.live import Flags, live_options


class _MethodAfterLive(click.Command):
    """In `--live GET /books` the parser would take the method for the optional URL."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled = [
            "--live=" if word == "--live" and following.upper() in HTTPMethod.__members__ else word
            for word, following in pairwise([*args, ""])
        ]
        return super().parse_args(ctx, spelled)


@click.command("send", cls=_MethodAfterLive)
@click.argument("source", metavar="DIR")
@click.argument("words", metavar="METHOD TARGET [BODY] [METHOD TARGET [BODY]]...", nargs=-1, required=True)
@live_options
@authoring.timeout_option
@authoring.text_options
def command(source: str, words: tuple[str, ...], live: Flags, timeout: float) -> None:
    """Send calls, in order, to one fresh episode of a folder or a capture, and show what they changed.

    BODY is JSON or name=value&name=value. Exits 1 when the copy cannot answer a call.
    With --live the calls go to the running application too, and are recorded; a difference exits 1.

    \b
    rea-env send . POST /books '{"title": "Emma"}' GET '/books?title=Emma'
    """
    from rea_env.authoring.checking.watch import printing_to
    from rea_env.authoring.sending import read_requests, send

    is_live = live.asked(headers=live.headers, user=live.user)
    environment = authoring.load(source, require_state=False)
    if is_live:
        from rea_env.cli.live_send import send_live

        send_live(environment, words, live, timeout)
        return
    requests = read_requests(words, environment.world.origin, live.headers)
    with printing_to(sys.stderr):
        session = send(environment, requests, live.user, timeout)
    authoring.emit(session.document, session.lines())
    if not session.answered:
        raise click.exceptions.Exit(1)
