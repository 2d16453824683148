"""The pure functions that `Apply` can name. Given values that do not suit it, each one gives ABSENT."""

from __future__ import annotations

import base64
import html
import re
import unicodedata
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any, TypeVar
from urllib.parse import quote

from rea_env.jsonvalue import ABSENT, Json, JsonError, Path, dumps, kind_of, loads, text_of
from rea_env.model.clocks import ClockFormat, read_clock
from rea_env.runtime.store import key_text

FUNCTIONS: dict[str, Callable[..., Json]] = {}
#: How `--explain` says each: a template for the arguments, or without braces the text between them.
#: A test has a second one, for when it does not hold.
WORDING: dict[str, tuple[str, ...]] = {}

_Body = TypeVar("_Body", bound=Callable[..., Json])
_LEADING_NUMBER = re.compile(r"\d{1,18}")
_LARGEST_FACTOR = 1e100
SCALARS = ("string", "number", "boolean")


def function(*wording: str) -> Callable[[_Body], _Body]:
    """Let `Apply` name a function. `wording` is its entry in WORDING."""

    def register(body: _Body) -> _Body:
        name = body.__name__.rstrip("_")
        FUNCTIONS[name], WORDING[name] = body, wording
        return body

    return register


def _on_text(name: str, wording: str, change: Callable[[str], Json]) -> None:
    FUNCTIONS[name] = lambda value: change(value) if type(value) is str else None if value is None else ABSENT
    WORDING[name] = (wording,)


def at(value: Any, path: Path) -> Any:
    """Like `dig`, but an entity on the way reads its own fields."""
    for position, step in enumerate(path):
        if type(value) is dict:
            value = value.get(step, ABSENT)
        elif type(value) is list:
            value = value[step] if type(step) is int and -len(value) <= step < len(value) else ABSENT
        else:
            return value.read(path[position:]) if hasattr(value, "serial") else ABSENT
    return value


def is_blank(value: Json) -> bool:
    return value is ABSENT or value is None or (type(value) in (str, list, dict) and not value)


def sort_key(value: Json) -> tuple[int, Any]:
    if type(value) is str:
        return 2, value.casefold()
    return (1, value) if type(value) in (int, float, Decimal, bool) else (0, 0)


def _slug(text: str, separator: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.sub(r"[\W_]+", separator, re.sub("['’]", "", plain.casefold())).strip(separator)


def _parsed(text: str) -> Json:
    try:
        return loads(text)
    except JsonError:
        return ABSENT


_on_text("lower", "{0} in lower case", str.lower)
_on_text("upper", "{0} in upper case", str.upper)
_on_text("capitalize", "{0} capitalized", lambda text: text.replace("_", " ").capitalize())
_on_text("trim", "{0} trimmed", str.strip)
_on_text("slug", "the slug of {0}", lambda text: _slug(text, "-"))
_on_text("snake", "{0} in snake case", lambda text: _slug(text, "_"))
_on_text("unhash", "{0} without a leading #", lambda text: text.removeprefix("#"))
_on_text("quote", "{0} percent-encoded", lambda text: quote(text, safe="", errors="replace"))
_on_text("escape", "{0} escaped for HTML", html.escape)
_on_text(
    "base64", "the base64 of {0}", lambda text: base64.b64encode(text.encode("utf-8", "replace")).decode()
)
_on_text("size", "the number of bytes in {0}", lambda text: len(text.encode("utf-8", "replace")))
_on_text("parse", "{0} read as JSON", _parsed)
_on_text(
    "split", "{0} split at commas", lambda text: [part.strip() for part in text.split(",") if part.strip()]
)


@function("{0} as text")
def text(value: Json) -> Json:
    if kind_of(value) in ("object", "array"):
        return dumps(value)
    return value if value is None or value is ABSENT else text_of(value)


@function("{0} as a number")
def number(value: Json) -> Json:
    if type(value) is bool:
        return int(value)
    parsed = _parsed(value) if type(value) is str else value
    return parsed if parsed is None or kind_of(parsed) == "number" else ABSENT


@function("{0} as a decimal")
def real(value: Json) -> Json:
    parsed = number(value)
    return float(parsed) if type(parsed) is int and abs(parsed) < 2**53 else parsed


@function("{0} as text with {1} decimals")
def decimals(value: Json, digits: int) -> Json:
    parsed = number(value)
    if type(parsed) not in (int, float, Decimal) or not abs(parsed) < _LARGEST_FACTOR:
        return None if parsed is None else ABSENT
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(str(parsed)):.{digits}f}"


@function("{0} as true or false")
def boolean(value: Json) -> Json:
    spellings = {"true": True, "1": True, "false": False, "0": False, "null": None}
    return ABSENT if value is ABSENT else spellings.get(text_of(value).lower(), ABSENT)


@function(" + ")
def concat(*parts: Json) -> Json:
    return "".join(map(text_of, parts)) if all(kind_of(part) in SCALARS for part in parts) else ABSENT


@function("what {0} holds between {1} and {2}")
def between(value: Json, before: str, after: str) -> Json:
    return value.removeprefix(before).removesuffix(after) if type(value) is str else ABSENT


@function("the part of {0} before its last {1}")
def before_last(value: Json, separator: str) -> Json:
    return value.rpartition(separator)[0] if type(value) is str else ABSENT


@function("the part of {0} after its last {1}")
def after_last(value: Json, separator: str) -> Json:
    return value.rpartition(separator)[2] if type(value) is str else ABSENT


@function(" / ")
def path_of(*values: Json) -> str:
    return "/".join(quote(text_of(value), safe=":@=", errors="replace") for value in values)


@function("{0} in the application's time format")
def reformat(value: Json, spelling: ClockFormat) -> Json:
    """A moment in another spelling."""
    clock = read_clock(value)
    try:
        return spelling.write(clock[0]) if clock else None if value is None else ABSENT
    except OverflowError:
        return ABSENT


@function(" plus ")
def add(*terms: Json) -> Json:
    if not all(type(term) in (int, float) for term in terms):
        return ABSENT
    return round(sum(terms), 9)


@function(" times ")
def product(one: Json, other: Json) -> Json:
    if type(one) not in (int, float) or type(other) not in (int, float):
        return ABSENT
    # JSON has no infinity, and an integer may be too large to meet a fraction.
    return round(one * other, 9) if max(abs(one), abs(other)) < _LARGEST_FACTOR else ABSENT


@function("{1} seconds after {0}")
def later(moment: Json, seconds: Json) -> Json:
    clock = read_clock(moment)
    try:
        return clock[1].write(clock[0] + seconds) if clock and type(seconds) in (int, float) else ABSENT
    except OverflowError:
        return ABSENT


@function("minus {0}")
def negative(value: Json) -> Json:
    return -value if type(value) in (int, float) else ABSENT


@function("the sum of {0}")
def sum_(terms: Json) -> Json:
    return add(*(term for term in terms if type(term) in (int, float))) if type(terms) is list else ABSENT


@function("the number that starts {0}")
def leading_number(value: Json) -> Json:
    match = _LEADING_NUMBER.match(value) if type(value) is str else None
    return int(match[0]) if match else ABSENT


@function("the size of {0}")
def count(items: Json) -> Json:
    return len(items) if type(items) is list else 0 if is_blank(items) else ABSENT


@function("the first of {0}")
def head(items: Json) -> Json:
    return items[0] if type(items) is list and items else None


@function("the first of {0}")
def only(items: Json) -> Json:
    return items[0] if type(items) is list and items else ABSENT


@function("{0}")
def listed(value: Json) -> list[Json]:
    return value if type(value) is list else [] if value is None or value is ABSENT else [value]


@function("{0} padded to {1} digits")
def padded(value: int, width: int) -> str:
    return str(value).zfill(width)


@function("the last of {0}")
def tail(items: Json) -> Json:
    """The last element, as a list of at most one."""
    return items[-1:] if type(items) is list else ABSENT


@function("{0} reversed")
def reverse(items: Json) -> Json:
    return items[::-1] if type(items) is list else items


@function("{0} sorted by {1}")
def sort(items: Json, by: Path) -> Json:
    return sorted(items, key=lambda item: sort_key(at(item, by))) if type(items) is list else items


@function("the distinct values of {0}")
def distinct(items: Json) -> Json:
    """The different values in a list and in the lists that it holds."""
    nested = (item if type(item) is list else [item] for item in listed(items))
    return list({key_text(value): value for part in nested for value in part if not is_blank(value)}.values())


@function("{0} together with {1}")
def merge(items: Json, additions: Json, by: Path | None) -> Json:
    """A list with more elements, each of which replaces one that has the same value at `by`."""
    merged = list(listed(items))
    for addition in listed(additions):
        keys = [] if by is None else [at(item, by) for item in merged]
        if by is not None and at(addition, by) in keys:
            merged[keys.index(at(addition, by))] = addition
        else:
            merged.append(addition)
    return merged


@function("{0} without {1}")
def without(items: Json, values: Json, by: Path) -> Json:
    unwanted = {key_text(value) for value in listed(values)}
    return [item for item in listed(items) if key_text(at(item, by)) not in unwanted]


@function("{0} updated with {1}")
def overlay(members: Json, changes: Json) -> Json:
    """An object with another's members set on it."""
    if type(changes) is not dict:
        return changes
    return {**members, **changes} if type(members) is dict else changes


@function("{0} updated with {1}, less the members that are null there")
def merge_patched(members: Json, changes: Json) -> Json:
    """RFC 7386."""
    if type(changes) is not dict:
        return changes
    held = members if type(members) is dict else {}
    merged = held | {name: merge_patched(held.get(name), change) for name, change in changes.items()}
    return {name: value for name, value in merged.items() if changes.get(name, ABSENT) is not None}


@function("{0}, nested under {1}")
def nest(members: Json, name: str, outside: tuple[str, ...]) -> Json:
    """An object with all but some of its members moved into one."""
    if type(members) is not dict:
        return members
    inner = {key: value for key, value in members.items() if key not in outside}
    return {key: members[key] for key in outside if key in members} | {name: inner}


@function("the members of {0} that are also in {1}")
def pick(members: Json, wanted: Json) -> Json:
    """Those of an object's members that another object has too."""
    if type(members) is not dict or type(wanted) is not dict:
        return ABSENT
    return {name: members[name] for name in wanted if name in members}


@function("the members of {0} that {1} names, or all without it")
def masked(members: Json, mask: Json) -> Json:
    """One that the mask names and that is not sent is cleared."""
    if mask is ABSENT or type(members) is not dict:
        return members
    names = ",".join(map(text_of, listed(mask))).split(",")
    return {name: members.get(name) for name in names}


@function("{0}, less {1}")
def omit(members: Json, names: tuple[str, ...]) -> Json:
    return {name: members[name] for name in members if name not in names} if type(members) is dict else ABSENT


@function("the objects in {0}")
def objects_in(members: Json) -> Json:
    return (
        {n: value for n, value in members.items() if type(value) is dict} if type(members) is dict else ABSENT
    )


@function("the names in {0}")
def member_names(members: Json) -> str:
    return ",".join(sorted(members)) if type(members) is dict else ""


@function("{{{0}: {1}}}")
def entry(name: Json, value: Json) -> Json:
    return ABSENT if type(name) is not str or value is ABSENT else {name: value}


@function("{0} without the member {1}")
def drop(members: Json, name: Json) -> Json:
    return {key: value for key, value in members.items() if key != name} if type(members) is dict else members


@function("{0} ({1} if blank)")
def or_(value: Json, blank: Json) -> Json:
    """A value, or another spelling of nothing."""
    return value if value or not is_blank(value) else blank


@function("{0} mentions {1}", "{0} does not mention {1}")
def mentions(value: Json, word: str) -> bool:
    """Whether a parameter such as `include=a,b` lists a word. Any value mentions the empty one."""
    words = {each for part in listed(value) for each in re.split(r"[,\s]+", text_of(part))}
    return bool(words) and (not word or word in words or "*" in words)
