"""`rea-env send`: a few calls to a fresh episode, without a server."""

from __future__ import annotations

import sys

import click

from rea_env.cli import authoring


def _headers(
    context: click.Context, parameter: click.Parameter, lines: tuple[str, ...]
) -> list[tuple[str, str]]:
    parts = [line.partition(":") for line in lines]
    if not all(name.strip() and colon for name, colon, _ in parts):
        raise click.BadParameter("write it as 'Name: value'.")
    return [(name.strip().lower(), value.strip()) for name, _, value in parts]


@click.command("send")
@click.argument("source", metavar="DIR")
@click.argument("words", metavar="METHOD TARGET [BODY] [METHOD TARGET [BODY]]...", nargs=-1, required=True)
@click.option("--user", metavar="NAME", help="Act as this user of the folder.")
@click.option(
    "--header",
    "headers",
    metavar="'NAME: VALUE'",
    multiple=True,
    callback=_headers,
    help="Send it with each call.",
)
@authoring.timeout_option
@authoring.text_options
def command(
    source: str, words: tuple[str, ...], user: str | None, headers: list[tuple[str, str]], timeout: float
) -> None:
    """Send calls, in order, to one fresh episode of a folder or a capture, and show what they changed.

    BODY is JSON or name=value&name=value. Exits 1 when the copy cannot answer a call.

    \b
    rea-env send . POST /books '{"title": "Emma"}' GET '/books?title=Emma'
    """
    from rea_env.authoring.checking.watch import printing_to
    from rea_env.authoring.sending import read_requests, send

    environment = authoring.load(source, require_state=False)
    requests = read_requests(words, environment.world.origin, headers)
    with printing_to(sys.stderr):
        session = send(environment, requests, user, timeout)
    authoring.emit(session.document, session.lines())
    if not session.answered:
        raise click.exceptions.Exit(1)
