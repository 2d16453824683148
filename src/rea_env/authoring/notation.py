"""Values and entries in few characters, for people and for coding agents."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import PurePath

from rea_env.capture.exchange import Capture, Exchange
from rea_env.capture.timelines import JoinedCapture, entry_of
from rea_env.check import target_of
from rea_env.check.places import is_serial
from rea_env.jsonvalue import ABSENT, Json, dumps

_PLAIN_NAME = re.compile(r"[\w$@.-]+", re.ASCII)


class Reference(str):
    """A row's name in place of the row, such as `books#3`. It is written without quotes."""


def brief(value: Json, longest: int | None = None) -> str:
    """JSON without the quotes around plain member names. Strings are cut at `longest` characters."""
    if value is ABSENT:
        return "nothing"
    if isinstance(value, Reference):
        return value
    if isinstance(value, dict):
        return "{" + ",".join(f"{member(name)}:{brief(one, longest)}" for name, one in value.items()) + "}"
    if isinstance(value, list):
        return "[" + _list(value, longest) + "]"
    if isinstance(value, str) and longest is not None and len(value) > longest:
        return dumps(value[:longest]) + "…"
    return dumps(value)


def _list(items: list[Json], longest: int | None) -> str:
    """Rows of one table read `books#3,#7..#9`."""
    names = [item.partition("#") for item in items if isinstance(item, Reference)]
    if len(names) < len(items) or len({table for table, _, _ in names}) != 1:
        return ",".join(brief(item, longest) for item in items)
    runs: list[list[str]] = []
    for _, _, key in names:
        if runs and is_serial(key) and is_serial(runs[-1][-1]) and _goes_on(runs[-1], int(key)):
            runs[-1].append(key)
        else:
            runs.append([key])
    return names[0][0] + ",".join(f"#{r[0]}..#{r[-1]}" if r[2:] else "#" + ",#".join(r) for r in runs)


def _goes_on(run: list[str], number: int) -> bool:
    return abs(number - int(run[-1])) == 1 and abs(number - int(run[0])) == len(run)


def member(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else dumps(name)


def cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def excerpts(expected: Json, actual: Json, width: int) -> list[str]:
    """Both values, cut to the part where they start to differ."""
    texts = [brief(expected), brief(actual)]
    shared = next((at for at, (one, other) in enumerate(zip_longest(*texts)) if one != other), 0)
    start = shared - width // 3 if shared >= width - 8 else 0
    end = start + width
    return [("…" if start else "") + text[start:end] + ("…" if text[end:] else "") for text in texts]


def some(names: Iterable[str], most: int) -> str:
    """`a, b and 3 more`."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + "s" * (number != 1)


def entry_label(capture: Capture, exchange: Exchange) -> str:
    """`#12`, or `session#12` among several recordings. The number is the entry's index in its HAR."""
    name, index = entry_of(capture, exchange.ordinal if exchange.batch is None else exchange.batch)
    stem = re.sub(r"\.har\b.*", "", PurePath(name).name) if isinstance(capture, JoinedCapture) else ""
    return f"{stem}#{index}"


def request_line(exchange: Exchange, longest: int | None = None) -> str:
    """`POST /books {title:"Emma"} as user-2`."""
    body = "" if exchange.request_body is ABSENT else " " + brief(exchange.request_body, longest)
    user = f" as {exchange.user}" if exchange.user else ""
    return f"{exchange.method} {target_of(exchange)}{body}{user}"
