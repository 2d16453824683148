"""`{saved:name}`: a value that an earlier step or check kept."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from rea_env.jsonvalue import Json, dig, dumps, parse_pointer, text_of
from rea_env.tasks.format import Check, Created, Deleted, Updated, as_json

LINK_END = "-"
NAME = r"[\w.-]+"
MENTION = re.compile(rf"\{{saved:({NAME})\}}")

_C = TypeVar("_C", bound=Check)
_COLLECTIONS = {Created: "created", Updated: "updated", Deleted: "deleted"}


def mention(name: str) -> str:
    return f"{{saved:{name}}}"


def saved_value(body: Json, place: str) -> Json:
    """What a step saves of an answer. A last `/-` takes the end of a link, where a body has no other id."""
    path = parse_pointer(place, body)
    link = dig(body, path[:-1]) if path[-1:] == (LINK_END,) else None
    return link_end(link) if type(link) is str else dig(body, path)


def link_end(link: str) -> str:
    return unquote(link.rstrip("/").rpartition("/")[2])


def names_in(part: object) -> Iterator[str]:
    """The saved values that any part of a task uses."""
    return (match[1] for match in MENTION.finditer(dumps(as_json(part))))


def fill_text(text: str, saved: Mapping[str, Json], *, in_url: bool = False) -> str:
    """Names that `saved` lacks stay as they are."""

    def spell(match: re.Match[str]) -> str:
        if match[1] not in saved:
            return match[0]
        value = saved[match[1]]
        spelled = dumps(value) if type(value) in (dict, list) else text_of(value)
        return quote(spelled, safe=":@=", errors="replace") if in_url else spelled

    return MENTION.sub(spell, text)


def fill(value: Json, saved: Mapping[str, Json]) -> Json:
    """A mention that is a whole string keeps the saved value's type."""
    if type(value) is dict:
        return {fill_text(name, saved): fill(member, saved) for name, member in value.items()}
    if type(value) is list:
        return [fill(item, saved) for item in value]
    if type(value) is not str:
        return value
    whole = MENTION.fullmatch(value)
    return saved.get(whole[1], value) if whole else fill_text(value, saved)


def fill_check(check: _C, saved: Mapping[str, Json]) -> _C:
    if not saved:
        return check
    filled: dict[str, Any] = {}
    for member in fields(check):
        held = getattr(check, member.name)
        if member.name == _COLLECTIONS.get(type(check)):
            filled[member.name] = fill_text(held, saved, in_url=True)
        else:
            filled[member.name] = fill_text(held, saved) if member.type == "str" else fill(held, saved)
    return replace(check, **filled)
