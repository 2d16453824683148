"""Patterns over JSON values.

An object matches an object that has at least its members, an array matches element by element, and any
other value matches its equal. The strings and members below that start with `$` say more.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal

import simplejson

from rea_env.jsonvalue import ABSENT, Json, kind_of, same

_KINDS = ("$string", "$number", "$boolean", "$array", "$object")
_SHOWN_CHARACTERS = 120


class Mismatch(Exception):
    """The server did not do as the case expects."""


def parse(text: str | bytes) -> Json:
    """Read JSON without the server's own reader, so that the two cannot share a mistake."""
    try:
        return simplejson.loads(text, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise Mismatch(f"expected JSON, got {shown(text)}") from error


def shown(value: Json) -> str:
    if value is ABSENT or value == b"":
        return "nothing"
    if isinstance(value, bytes):
        text = value[: 4 * _SHOWN_CHARACTERS + 1].decode(errors="replace")
    else:
        text = simplejson.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…"


def check(pattern: Json, value: Json, where: str = "") -> None:
    """Raise a Mismatch that names the first place where `value` departs from `pattern`."""
    if isinstance(pattern, dict):
        matched = _check_members(pattern, value, where)
    elif isinstance(pattern, list):
        matched = isinstance(value, list) and len(value) == len(pattern)
        for index, element in enumerate(pattern if matched else ()):
            check(element, value[index], f"{where}/{index}")
    elif value is ABSENT:
        matched = pattern == "$absent"
    elif pattern in _KINDS:
        matched = kind_of(value) == pattern[1:]
    else:
        matched = pattern == "$any" or (pattern != "$absent" and same(pattern, value))
    if not matched:
        raise Mismatch(f"{where or 'the reply'}: expected {shown(pattern)}, got {shown(value)}")


def matches(pattern: Json, value: Json) -> bool:
    try:
        check(pattern, value)
    except Mismatch:
        return False
    return True


def _check_members(pattern: dict[str, Json], value: Json, where: str) -> bool:
    for name, operand in pattern.items():
        if name == "$each" and isinstance(value, list):
            check([operand] * len(value), value, where)
        elif name == "$json" and isinstance(value, str):
            check(operand, parse(value), where)
        elif name in _TESTS:
            if not _TESTS[name](operand, value):
                return False
        elif isinstance(value, dict) and name not in ("$each", "$json"):
            check(operand, value.get(name, ABSENT), f"{where}/{name}")
        else:
            return False
    return bool(pattern) or isinstance(value, dict)


def _distinct(member: str, value: Json) -> bool:
    if not isinstance(value, list) or not all(isinstance(element, dict) for element in value):
        return False
    return len({simplejson.dumps(element.get(member)) for element in value}) == len(value)


_TESTS: dict[str, Callable[[Json, Json], bool]] = {
    "$exactly": lambda operand, value: value is not ABSENT and same(operand, value),
    "$not": lambda operand, value: not matches(operand, value),
    "$either": lambda operand, value: any(matches(choice, value) for choice in operand),
    "$matches": lambda operand, value: isinstance(value, str) and re.search(operand, value) is not None,
    "$length": lambda operand, value: isinstance(value, str | list) and len(value) == operand,
    "$some": lambda operand, value: isinstance(value, list) and any(matches(operand, one) for one in value),
    "$distinct": _distinct,
}
