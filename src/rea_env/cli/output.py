"""What commands print: tables for a terminal, one JSON document for a program."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import simplejson

from rea_env.errors import UnwritableOutput
from rea_env.jsonvalue import Json, dumps
from rea_env.progress import LISTENER

_BAR_WIDTH = 10
# Control characters, direction overrides and lone surrogates: captured text must not steer a terminal.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass
class _Settings:
    json_requested: bool = False
    stdout_reserved: bool = False
    text_preferred: bool = False


_settings = _Settings()


def start(*, json_requested: bool) -> None:
    """Begin one run of the command line."""
    _settings.json_requested = json_requested
    _settings.stdout_reserved = _settings.text_preferred = False


def reserve_stdout() -> None:
    """Keep error documents off standard output, which carries a protocol."""
    _settings.stdout_reserved = True


def prefer_text() -> None:
    """Print text into a pipe too, unless JSON was asked for."""
    _settings.text_preferred = True


def json_mode() -> bool:
    return _settings.json_requested or not (_settings.text_preferred or sys.stdout.isatty())


def printable(text: object) -> str:
    """One line that a terminal shows and does not obey."""
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", str(text))


def print_json(document: Json) -> None:
    """Indented on a terminal, compact otherwise, and UTF-8 whatever the locale."""
    if sys.stdout.isatty():
        lines = simplejson.dumps(document, ensure_ascii=False, indent=2).split("\n")
        text = "\n".join(map(printable, lines))
    else:
        text = dumps(document)
    rest = memoryview(text.encode("utf-8", "backslashreplace") + b"\n")
    try:
        sys.stdout.flush()
        # Under PYTHONUNBUFFERED a write may take only a part, and says nothing of the rest.
        while rest:
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        discard_stdout()
        raise UnwritableOutput(
            f"Standard output cannot be written, so it is incomplete: {error.strerror}",
            "Redirect it to a file on a disk with free space.",
        ) from error


def discard_stdout() -> None:
    """After a write has failed. The interpreter flushes once more as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def emit(document: Json, show: Callable[[], object] | None = None) -> None:
    """Print a command's result: `document` for a program, or whatever `show` prints for a person."""
    if show is None or json_mode():
        print_json(document)
    else:
        show()


def say(text: object = "") -> None:
    print(printable(text))


def paragraph(text: object, lead: str = "", *, bold: bool = False) -> None:
    """Text wrapped to the terminal, hanging under the end of `lead`."""
    import shutil
    import textwrap

    width = min(max(shutil.get_terminal_size().columns, 40), 120)
    wrapper = textwrap.TextWrapper(
        width, lead, " " * len(lead), break_long_words=False, break_on_hyphens=False
    )
    lines = wrapper.fill(printable(text))
    print(f"\x1b[1m{lines}\x1b[0m" if bold and not os.environ.get("NO_COLOR") else lines)


def warn(text: object) -> None:
    print(f"warning: {printable(text)}", file=sys.stderr)


def next_step(*words: object) -> None:
    """Suggest the command to run next, quoted for a shell."""
    say()
    say("Next: " + shlex.join(map(str, words)))


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], *, title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    heading = Text(printable(title), style="bold") if title else None
    grid = Table(title=heading, title_justify="left", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        grid.add_column(Text(printable(column)), overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    Console().print(grid)


@contextmanager
def progress(activity: str) -> Iterator[None]:
    """Say on a terminal what is taking time and how far it has come, and clear the line afterwards."""
    if not sys.stderr.isatty():
        yield
        return
    shown = ""

    def show(stage: str, done: int, total: int) -> None:
        nonlocal shown
        line = f"{activity}: {stage}" if stage else f"{activity}..."
        if total:
            line += f" [{'#' * (_BAR_WIDTH * done // total):{_BAR_WIDTH}}] {done / total:.0%} of {total:,}"
        if line != shown:
            shown = line
            print(f"\x1b[2K{printable(line)}", end="\r", file=sys.stderr, flush=True)

    show("", 0, 0)
    token = LISTENER.set(show)
    try:
        yield
    finally:
        LISTENER.reset(token)
        print("\x1b[2K", end="", file=sys.stderr, flush=True)


def report_failure(line: object, document: Json) -> None:
    print(f"error: {printable(line)}", file=sys.stderr)
    if json_mode() and not _settings.stdout_reserved:
        with suppress(UnwritableOutput):
            print_json(document)
