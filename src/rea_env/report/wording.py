"""Small pieces of English that every part of the report needs."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby

from rea_env.jsonvalue import ABSENT, Json, dumps
from rea_env.lexicon import plural
from rea_env.manifest.tools import Tool

_NAMES_SHOWN = 6
_VALUE_WIDTH = 60


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def literal(value: Json) -> str:
    return "nothing" if value is ABSENT else shortened(dumps(value), _VALUE_WIDTH)


def series(names: Iterable[str], conjunction: str = "and", most: int = _NAMES_SHOWN) -> str:
    """`a, b and c`, without repeats. Beyond `most`, the rest are counted."""
    words = list(dict.fromkeys(names))
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun if number == 1 else plural(noun)}"


def one(noun: str) -> str:
    return (
        f"an {noun}"
        if noun.startswith(tuple("aeiou")) and not noun.startswith(("us", "uni"))
        else f"a {noun}"
    )


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def records(ordinals: Iterable[int]) -> str:
    """`records 3, 5–9 and 12`."""
    ordered = sorted(set(ordinals))
    spans: list[str] = []
    for _, pairs in groupby(enumerate(ordered), key=lambda pair: pair[1] - pair[0]):
        run = [str(ordinal) for _, ordinal in pairs]
        spans += [f"{run[0]}–{run[-1]}"] if len(run) > 2 else run
    return f"record{'s' * (len(ordered) != 1)} {series(spans, most=4)}" if ordered else "no record"


def request_of(tool: Tool) -> str:
    """How a person finds a tool's calls in a browser's network panel."""
    line = f"{tool.method} {tool.path_template}"
    return f"{line} ({tool.operation.name})" if tool.operation else line
