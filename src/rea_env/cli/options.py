"""Arguments and flags that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import click

from rea_env.cli import output

if TYPE_CHECKING:
    from rea_env.api import Environment

#: One path, or several recordings.
Source: TypeAlias = str | tuple[str, ...]
_Source = TypeVar("_Source", bound=Source)
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _decorate(function: _Function, *decorators: Callable[[_Function], _Function]) -> _Function:
    for decorator in reversed(decorators):
        function = decorator(function)
    return function


def output_options(function: _Function) -> _Function:
    """`--json` and `--format json`, which `main` reads for the command."""
    return _decorate(
        function,
        click.option("--json", is_flag=True, expose_value=False, help="Print JSON, as into a pipe."),
        click.option("--format", type=click.Choice(["json"]), expose_value=False, help="The same as --json."),
    )


def selection_options(function: _Function) -> _Function:
    """The flags that choose tools from a capture."""
    return _decorate(
        function,
        click.option(
            "--origin",
            metavar="URL",
            multiple=True,
            callback=lambda _context, _option, given: given[0] if len(given) == 1 else given or None,
            help="The API's origin. Repeatable. Default: the one with entities and writes.",
        ),
        click.option(
            "--include", metavar="PATTERN", multiple=True, help="Keep only the tools that match. Repeatable."
        ),
        click.option(
            "--exclude", metavar="PATTERN", multiple=True, help="Leave out the tools that match. Repeatable."
        ),
    )


def _one_or_several(
    context: click.Context, parameter: click.Parameter, given: tuple[str, ...]
) -> Source | None:
    return given if len(given) > 1 else next(iter(given), None)


def source_options(function: _Function) -> _Function:
    """SOURCE, which is a folder, captures or a manifest, and the flags that go with it."""
    return _decorate(
        function,
        click.argument("source", nargs=-1, callback=_one_or_several),
        click.option("--evidence", metavar="FILE", help="The capture Evidence, when SOURCE is a manifest."),
        click.option("--example", is_flag=True, help="Use the packaged recording of a lending library."),
        selection_options,
    )


def serving_options(function: _Function) -> _Function:
    """The flags that decide how an environment answers."""
    return _decorate(
        function,
        click.option("--replay-only", is_flag=True, help="Replay the recordings and derive no state."),
        click.option("--require-state", is_flag=True, help="Fail, rather than replay, without a state."),
        click.option("--strict", is_flag=True, help="Refuse what no recording shows."),
        click.option("--state", metavar="FILE", help="Start from this rea-state/v1 document."),
        click.option(
            "--answers",
            type=click.Choice(["full", "plain"]),
            help="With plain, an agent sees only status, body and any stale mark.",
        ),
    )


def source_path(source: _Source | None, example: bool) -> _Source | str:
    """What SOURCE or `--example` names."""
    from rea_env.api import EXAMPLE

    if source is not None and example:
        raise click.UsageError("Give a file or --example, not both.")
    if source is None and not example:
        raise click.UsageError("Name a recording, such as session.har, or give --example.")
    return str(EXAMPLE) if source is None else source


def load_environment(
    source: Source | None, *, example: bool = False, answers: str | None = None, **settings: Any
) -> Environment:
    """Load what the flags above describe; `settings` are those of `rea_env.load`."""
    from rea_env.api import load

    if settings.get("replay_only") and settings.get("require_state"):
        raise click.UsageError("--replay-only derives no state, and the other flags require one.")
    path = source_path(source, example)
    with output.progress("Learning from the recording"):
        return load(path, answers=answers, **settings)
