"""What `show`, `data`, `send` and `check` share. They print text into a pipe too, for coding agents."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any, TypeVar

import click

from rea_env.cli import options, output
from rea_env.jsonvalue import Json

if TYPE_CHECKING:
    from rea_env.api import Environment

_Function = TypeVar("_Function", bound=Callable[..., Any])


def text_options(function: _Function) -> _Function:
    """`--json`, without which the output is text, also in a pipe."""
    option = click.option(
        "--json",
        is_flag=True,
        expose_value=False,
        is_eager=True,
        callback=lambda *_: output.prefer_text(),
        help="Print one JSON document.",
    )
    return option(function)


def timeout_option(function: _Function) -> _Function:
    option = click.option(
        "--timeout",
        type=click.FloatRange(0, 3600, min_open=True),
        default=5,
        metavar="SECONDS",
        help="When a call counts as never ending. Default: 5.",
    )
    return option(function)


def load(source: str, *, require_state: bool = True) -> Environment:
    # What a folder's code prints is no part of the result.
    with redirect_stdout(sys.stderr):
        return options.load_environment(source, require_state=require_state)


def emit(document: Callable[[], Json], lines: Iterable[str]) -> None:
    if output.json_mode():
        output.print_json(document())
    else:
        for line in lines:
            output.say(line)
