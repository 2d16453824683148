"""The functions that guards and choices test with, and those with which a refusal quotes its call."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal

from rea_env.jsonvalue import ABSENT, Json, Path, dumps, kind_of, same, text_of
from rea_env.model.clocks import read_clock
from rea_env.runtime.plans.functions import SCALARS, boolean, function, is_blank, listed, number
from rea_env.runtime.store import key_text


def _like(pattern: str) -> Callable[[Json], object]:
    # Few captures need any of these, so none is compiled at start-up.
    return lambda value: re.fullmatch(pattern, text_of(value), re.S)


_DATE = _like(r"\d{4}-\d\d-\d\d(?:[T ].*)?")
#: The forms that a value may have to have, narrowest first. Each errs on the side of accepting.
FORMS: dict[str, Callable[[Json], object]] = {
    "date": lambda value: read_clock(value) or _DATE(value),
    "UUID": _like(r"[0-9a-fA-F]{8}(?:-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}"),
    "number": lambda value: kind_of(number(value)) == "number",
    "whole number": _like(r"-?\d+"),
    "hexadecimal id": _like(r"[0-9a-fA-F]{16,}"),
    "colour": _like(r"#?(?:[0-9a-fA-F]{3,4}){1,2}"),
    "email address": _like(r"[^@\s]+@[^@\s]+"),
    "URL": _like(r"[A-Za-z][A-Za-z0-9+.-]*://\S+"),
    "IP address": _like(r"(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-fA-F]{0,4}:[0-9a-fA-F:.]+)(?:/\d+)?"),
    "absolute domain name": _like(r"\S+\."),
    "word": _like(r"[\w.-]+"),
}
#: What validators call the kinds of JSON value.
TYPE_NAMES = {
    dialect: dict(zip(("string", "number", "boolean", "array", "object"), words.split(), strict=True))
    for dialect, words in {
        "json": "string number boolean array object",
        "classes": "String Number Boolean Array Object",
        "python": "str int bool list dict",
        "schema": "string integer boolean array object",
        "ruby": "String Integer Boolean Array Hash",
    }.items()
}
_FIELD_NAME = re.compile(r"[\w@$.:-]+")
_WORD = re.compile(r"[^\W\d]\w*")


@function("one of {0} is not {1} itself", "{0} include no other than {1}")
def has_other(entities: Json, own: Json) -> bool:
    found = listed(entities)
    return found.count(own) < len(found)


@function("{0} does not exist", "{0} exists")
def absent(value: Json) -> bool:
    return value is ABSENT


@function("{0} is missing or blank", "{0} has a value")
def blank(value: Json) -> bool:
    return not value.strip() if type(value) is str else is_blank(value)


@function("not {0}")
def not_(value: Json) -> Json:
    return not value if type(value) is bool else ABSENT


@function(" and ", " or ")
def all_(*conditions: Json) -> bool:
    return all(condition is True for condition in conditions)


@function("{0} or {1}", "neither {0} nor {1}")
def either(one: Json, other: Json) -> bool:
    return one is True or other is True


@function("{0} is {1}", "{0} is not {1}")
def equal(left: Json, right: Json) -> bool:
    if type(left) is type(right) and type(left) in (str, int):
        return bool(left == right)
    return same(left, right) or (kind_of(left) in SCALARS and key_text(left) == key_text(right))


@function("the JSON type of {0}")
def kind(value: Json) -> str:
    return kind_of(value)


@function("{0} include {1}", "{0} do not include {1}")
def includes(entities: Json, wanted: Json) -> bool:
    return any(entity == wanted for entity in listed(entities))


@function("{0} is one of {1}", "{0} is none of {1}")
def is_one_of(value: Json, options: list[Json]) -> bool:
    return (type(value) is str and value in options) or any(equal(value, option) for option in options)


@function("the type of {0} is one of {1}", "the type of {0} is none of {1}")
def is_kind(value: Json, kinds: list[str]) -> bool:
    return kind_of(value) in kinds


@function("{0} can be read as one of {1}", "{0} can be read as none of {1}")
def passes_for(value: Json, kinds: list[str]) -> bool:
    """Whether a lenient application could read a value as one of some kinds. An object may be an operator."""
    if kind_of(value) in (*kinds, "object"):
        return True
    readings = {"number": number(value), "boolean": boolean(value), "string": value, "array": value}
    return kind_of(value) in SCALARS and any(readings.get(each, ABSENT) is not ABSENT for each in kinds)


@function("{0} has the form {1}", "{0} does not have the form {1}")
def has_form(value: Json, form: str) -> bool:
    return kind_of(value) in SCALARS and bool(FORMS[form](value))


@function("the length of {0}")
def length(value: Json) -> Json:
    return len(value) if type(value) in (str, list) else ABSENT


def _magnitude(value: Json) -> Json:
    """A number or a date as a number, and anything else as None."""
    if type(value) is str:
        value = clock[0] if (clock := read_clock(value)) else number(value)
    return value if type(value) in (int, float, Decimal) else None


@function("{0} is beyond {1}", "{0} is not beyond {1}")
def exceeds(value: Json, limit: Json) -> bool:
    """Whether one number is larger, or one date later, than another."""
    if type(value) is type(limit) is int:
        return value > limit
    one = _magnitude(value)
    return one is not None and (other := _magnitude(limit)) is not None and one > other


@function("{0} is at least {1}", "{0} is less than {1}")
def reaches(value: Json, limit: Json) -> bool:
    one, other = _magnitude(value), _magnitude(limit)
    return one is not None and other is not None and one >= other


@function("the name in {0} that no field has")
def stranger(value: Json, known: list[str] | None) -> Json:
    """An object's first name, or a text's first word, that is not `known` or else could be no field's."""
    found = (
        value
        if type(value) is dict
        else [w for text in listed(value) if type(text) is str for w in _WORD.findall(text)]
    )
    strange = (
        name for name in found if (not _FIELD_NAME.fullmatch(name) if known is None else name not in known)
    )
    return next(strange, ABSENT)


@function("{0} holds a name that no field has", "{0} holds only names of fields")
def has_stranger(value: Json, known: list[str] | None) -> bool:
    return stranger(value, known) is not ABSENT


@function("the name of the type of {0}")
def type_name(value: Json, dialect: str) -> Json:
    if dialect == "python" and type(value) is float:
        return "float"
    return TYPE_NAMES[dialect].get(kind_of(value), ABSENT)


@function("{0} as a message spells it")
def spelled(value: Json, notation: str) -> Json:
    """A value as a message shows it. The notations are text, json, compact, python and javascript."""
    if value is ABSENT:
        return ABSENT
    if type(value) is str and notation == "text":
        return value
    comma, colon = (",", ":") if notation in ("text", "compact") else (", ", ": ")
    if type(value) is list:
        return f"[{comma.join(spelled(each, _inner(notation)) for each in value)}]"
    if type(value) is dict:
        bare = notation == "javascript"
        members = comma.join(
            f"{name if bare else spelled(name, _inner(notation))}{colon}{spelled(each, _inner(notation))}"
            for name, each in value.items()
        )
        return f"{{ {members} }}" if bare and members else f"{{{members}}}"
    if notation == "python" and kind_of(value) != "number":
        return repr(value)
    return dumps(value)


@function("{0} is other than {1}", "{0} is one of {1}")
def is_none_of(value: Json, options: list[Json]) -> bool:
    return not any(same(value, option) for option in options)


@function("{0} is set", "{0} is not set")
def is_set(flag: Json) -> bool:
    return text_of(flag).lower() in ("true", "1", "yes")


@function("{0}")
def canonical(sent: Json, omitted: frozenset[Path]) -> str:
    """One text for all spellings of a call."""

    def ordered(value: Json, path: Path) -> Json:
        if type(value) is not dict:
            return value
        kept = (name for name in sorted(value) if (*path, name) not in omitted)
        return {name: member for name in kept if (member := ordered(value[name], (*path, name))) != {}}

    return dumps(ordered(sent, ()))


def _inner(notation: str) -> str:
    return "compact" if notation == "text" else notation
