"""The `rea-env` command: finds a subcommand, imports only that one, and turns failures into messages."""

from __future__ import annotations

import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import NoReturn

import click
import platformdirs

from rea_env.cli import output
from rea_env.errors import Cancelled, ReaError, ResourceConstraint

_COMMANDS = {
    "init": "Make an environment folder from recordings.",
    "show": "Show the recordings in few words.",
    "data": "Draft a folder's starting rows.",
    "send": "Send requests to the copy.",
    "check": "Hold a folder against its recordings.",
    "explore": "Question a live instance, and record its answers.",
    "serve": "Serve a folder or a recording as an agent environment.",
    "tools": "List the tools of a running server.",
    "call": "Call one tool of a running server.",
    "record": "Record an application by clicking through it.",
    "capture": "Record an application by playing a browser scenario.",
    "scrub": "Replace the credentials in a recording.",
    "report": "Show what was learned, and what to record next.",
    "compare": "Measure fidelity against other recordings.",
    "tasks": "Generate and prove tasks with rewards.",
    "export": "Write a bundle that agent-env runs.",
    "inspect": "Turn a HAR file into Evidence.",
    "view": "Project a manifest, state or coverage view from Evidence.",
    "conformance": "Check a running server against the specification.",
}
_LONG_NAMES = {
    "environment-serve": "serve",
    "inspect-web-network-capture": "inspect",
    "inspect-analysis-view": "view",
    "capture-browser-scenario": "capture",
    "environment-export": "export",
    "environment-build": "export",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = _LONG_NAMES.get(cmd_name, cmd_name)
        if name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"rea_env.cli.{name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))
        with formatter.section("Long names"):
            formatter.write_dl(list(_LONG_NAMES.items()))


@click.group(cls=_LazyGroup, invoke_without_command=True)
@click.version_option(package_name="rea-env", message="rea-env %(version)s")
@click.pass_context
def group(context: click.Context) -> None:
    """Turn one recording of a web application into a stateful copy of its API, served over MCP.

    To see one at work: rea-env serve --example
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def _fail(error: ReaError, arguments: list[str], status: int = 1) -> int:
    document = error.document()
    if arguments:
        long_names = (name for name, short in _LONG_NAMES.items() if short == arguments[0])
        document["details"] = {"operation": next(long_names, arguments[0]), **error.details}
    output.report_failure(error, {"error": "Application workflow failed", **document})
    return status


def _fail_usage(error: click.ClickException) -> int:
    context = getattr(error, "ctx", None)
    message = " ".join(error.format_message().split())
    if context is not None and type(error).__name__ == "NoArgsIsHelpError":
        message = "Missing command."
    remedy = f"See `{context.command_path if context else 'rea-env'} --help`."
    output.report_failure(f"{message} {remedy}", {"code": "VALIDATION_ERROR", "message": message})
    return 1


class _InternalError(ReaError):
    code = category = "internal_error"


def _dispatch(arguments: list[str]) -> int:
    try:
        # Not `group.main`, which has its own wording and exit statuses for each failure below.
        with group.make_context("rea-env", arguments, help_option_names=["-h", "--help"]) as context:
            group.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    except SystemExit as done:
        return done.code if isinstance(done.code, int) else int(done.code is not None)
    except click.ClickException as error:
        return _fail_usage(error)
    except ReaError as error:
        return _fail(error, arguments)
    except (KeyboardInterrupt, click.Abort):
        return _fail(Cancelled("The command was interrupted.", "Run it again to finish."), arguments, 130)
    except MemoryError:
        return _fail(
            ResourceConstraint("Memory ran out.", "Use a smaller capture, or allow more memory."), arguments
        )
    except BrokenPipeError:
        raise
    except Exception as error:
        if os.environ.get("REA_LOG_LEVEL") in ("debug", "trace"):
            raise
        remedy = "This is a fault in rea-env: report it, with the traceback that REA_LOG_LEVEL=debug shows."
        return _fail(_InternalError(f"Unexpected {type(error).__name__}: {error}", remedy), arguments)
    return 0


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    # Read before parsing, so that a usage error is reported in the format asked for.
    asked = {"--json", "--format=json"} & set(arguments) or ("--format", "json") in pairwise(arguments)
    output.start(json_requested=bool(asked))
    try:
        status = _dispatch(list(arguments))
        sys.stdout.flush()
    except BrokenPipeError:
        output.discard_stdout()
        return 141
    return status


def _open_closed_streams() -> None:
    """A supervisor may start us with none. In this order, each also gets its usual descriptor."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, errors="backslashreplace"))  # noqa: SIM115


def main() -> NoReturn:
    # Importing and learning make many objects that last. By default the collector walks them again and again.
    gc.set_threshold(50_000)
    _open_closed_streams()
    os.environ.setdefault("REA_CACHE_DIR", platformdirs.user_cache_dir("rea-env"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))
