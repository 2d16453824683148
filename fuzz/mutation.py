"""Mutations that keep JSON well formed. Changing bytes alone rarely gets past a parser."""

from __future__ import annotations

import re
from decimal import Decimal
from random import Random

from rea_env.jsonvalue import ABSENT, Json, JsonError, Path, dig, dumps, dumps_bytes, loads, put

_ODD_VALUES: list[Json] = [
    *(None, True, False, [], {}, [[]], [None], [{}], {"id": 1}, {"__proto__": 1}, {"": ""}),
    *(0, 1, -1, 2, 1.0, -0.0, 0.5, 304, 404, 2**53, 10**40, 1e308, Decimal("1e400"), Decimal("1e-400")),
    *(
        "",
        " ",
        "-",
        "1",
        "01",
        "null",
        "%",
        "%2F",
        "/",
        "..",
        "a/b",
        "{}",
        "{id}",
        "\0",
        "\r\n",
        "\ud800",
        "é😀",
    ),
    *("²", "İ", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59Z", "http://[", "base64", "x" * 70),
]
_JSON_START = re.compile(rb"[\[{]")


def _paths(value: Json, path: Path = ()) -> list[Path]:
    steps = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [path, *(deeper for step in steps for deeper in _paths(value[step], (*path, step)))]


def _mutate_value(document: Json, donor: Json, random: Random) -> Json:
    path = random.choice(_paths(document))
    old = dig(document, path)
    donated = random.choice(_paths(donor))
    new = random.choice([random.choice(_ODD_VALUES), dig(donor, donated)])
    choices = [new, new, new, [old], dumps(old), *([ABSENT] if path else [])]
    if isinstance(old, list):
        choices += [[*old, new], [*old, *old[:1]], old[::-1]]
    elif isinstance(old, dict):
        choices += [{**old, str(donated[-1]) if donated else "": new}] * 3
    elif isinstance(old, str):
        at = random.randrange(len(old) + 1)
        choices += [old[:at] + (new if isinstance(new, str) else dumps(new)) + old[at:], old[:at]] * 2
    return put(document, path, random.choice(choices))


def _split(line: bytes) -> tuple[bytes, Json]:
    """The text before a line's JSON, and that JSON or ABSENT."""
    start = _JSON_START.search(line)
    try:
        return (line[: start.start()], loads(line[start.start() :])) if start else (line, ABSENT)
    except JsonError:
        return line, ABSENT


def mutate(data: bytes, random: Random) -> bytes | None:
    """Move a line, or change the JSON that ends one. None where the chosen line has no JSON."""
    lines = data.split(b"\n")
    index, other = random.randrange(len(lines)), random.choice(lines)
    if len(lines) > 1 and random.random() < 0.2:
        lines[index : index + random.randrange(2)] = random.choice([[], [other]])
        return b"\n".join(lines)
    before, document = _split(lines[index])
    if document is ABSENT:
        return None
    lines[index] = before + dumps_bytes(_mutate_value(document, _split(other)[1] or document, random))
    return b"\n".join(lines)
