"""The flags of a live instance, which several commands share."""

from __future__ import annotations

import ipaddress
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import wraps
from typing import Any
from urllib.parse import urlsplit

import click

from rea_env.cli import output
from rea_env.errors import InvalidRequest
from rea_env.explore.header_lines import header_of

RATE = 10.0

Headers = tuple[tuple[str, str], ...]


def _headers(context: click.Context, parameter: click.Parameter, lines: tuple[str, ...]) -> Headers:
    headers = [header_of(line) for line in lines]
    if None in headers:
        raise click.BadParameter("write it as 'Name: value', on one line.")
    return tuple(filter(None, headers))


def _rate(context: click.Context, parameter: click.Parameter, rate: float | None) -> float | None:
    if rate is not None and not 0 < rate < math.inf:
        raise click.BadParameter("it must be a number above 0.")
    return rate


_OPTIONS = (
    click.option(
        "--live",
        "url",
        metavar="[URL]",
        is_flag=False,
        flag_value="",
        help="The running application, the only origin contacted. Default: [live] url in the settings.",
    ),
    click.option(
        "--header",
        "headers",
        metavar="'NAME: VALUE'",
        multiple=True,
        callback=_headers,
        help="Sent with each call.",
    ),
    click.option("--auth", metavar="COMMAND", help="Prints header lines. Runs again after a reset or a 401."),
    click.option(
        "--user", metavar="NAME", help="Act as this user of the folder, whose credentials these are."
    ),
    click.option("--writes", is_flag=True, help="The instance is disposable: send writes too."),
    click.option(
        "--confirm-host", metavar="HOST", help="The host's name again, for --writes beyond loopback."
    ),
    click.option("--reset", metavar="COMMAND", help="Restores the starting data. Needs --writes."),
    click.option("--openapi", metavar="FILE_OR_PATH", help="A description of the API, for things to try."),
    click.option("--budget", metavar="N", type=click.IntRange(1), help="The most calls to send."),
    click.option(
        "--rate", metavar="N", type=float, callback=_rate, help=f"The most calls a second. Default: {RATE:g}."
    ),
    click.option("--seed", metavar="S", type=click.IntRange(0, 2**32), help="For the same calls again."),
    click.option("--dry-run", is_flag=True, help="Print the plan, and contact nothing."),
)


@dataclass(frozen=True)
class Flags:
    #: Empty for `--live` alone, and None without it.
    url: str | None = None
    headers: Headers = ()
    auth: str | None = None
    user: str | None = None
    writes: bool = False
    confirm_host: str | None = None
    reset: str | None = None
    openapi: str | None = None
    budget: int | None = None
    rate: float | None = None
    seed: int | None = None
    dry_run: bool = False

    def __post_init__(self) -> None:
        if self.reset and not self.writes:
            raise click.UsageError("--reset changes the application's data, so it needs --writes.")

    def asked(self, **offline: Any) -> bool:
        """Whether a command that also works `offline`, with those of the flags, is to go live."""
        if self.url is None and self != Flags(**offline):
            raise click.UsageError("These flags concern a running application: give --live too.")
        return self.url is not None


def live_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the flags, which the command receives as one argument, `live`."""

    @wraps(function)
    def command(**given: Any) -> Any:
        return function(live=Flags(**{one.name: given.pop(one.name) for one in fields(Flags)}), **given)

    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def origin_of(url: str) -> str:
    from rea_env.capture.urls import split_url

    parts = split_url(url if "://" in url else f"http://{url}")
    if parts is None or "@" in url:
        raise InvalidRequest(
            "The live URL must be an http or https address without a password, such as http://127.0.0.1:3000",
            "Correct it, and give credentials with --header or --auth.",
        )
    return parts.origin


def _is_loopback(host: str) -> bool:
    """By its spelling alone: what another name resolves to can change between two calls."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def confirm_host(url: str, flags: Flags) -> Flags:
    """Writes beyond loopback need the host's name a second time."""
    host = urlsplit(url).hostname or ""
    if not flags.writes or flags.dry_run or _is_loopback(host):
        return flags
    typed = flags.confirm_host
    if typed is None and sys.stdin.isatty():
        question = f"--writes will create, change and delete data on {host}. To go on, type that name"
        typed = click.prompt(output.printable(question), err=True)
    if (typed or "").strip().lower() != host:
        raise InvalidRequest(
            f"--writes would change data on {host}, which is not this machine",
            "If that instance is disposable, give its name again with --confirm-host.",
        )
    return replace(flags, confirm_host=host)
