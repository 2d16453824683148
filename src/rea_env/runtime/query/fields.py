"""Reading a field from rows."""

from __future__ import annotations

from collections.abc import Callable

from rea_env.jsonvalue import ABSENT, Json
from rea_env.model.query import Field, Links


def pair_name(element: dict[str, Json]) -> Json:
    """The name in a `{key, value}` object, or None for any other object."""
    return element.get("key", element.get("name")) if "value" in element else None


def _member(value: Json, name: str) -> Json:
    if type(value) is dict:
        return value.get(name, ABSENT)
    if type(value) is not list:
        return ABSENT
    found: list[Json] = []
    for element in value:
        if type(element) is dict:
            member = element["value"] if pair_name(element) == name else element.get(name)
            if member is not None:
                found += member if type(member) is list else [member]
    return found or ABSENT


def reader(field: Field, links: Links) -> Callable[[Json], list[Json]]:
    """From a row to the values that it has in `field`. Null is no value."""
    steps = [(name, links.get(field[:depth]) if depth else None) for depth, name in enumerate(field)]

    def read(value: Json) -> list[Json]:
        for name, follow in steps:
            member = value.get(name, ABSENT) if type(value) is dict else _member(value, name)
            if member is ABSENT and follow:
                member = _member(follow(value), name)
            if member is ABSENT or member is None:
                return []
            value = member
        return value if type(value) is list else [value]

    return read
