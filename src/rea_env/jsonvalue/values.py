"""JSON values as plain Python objects, and paths into them. Nothing here mutates a value."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any, Final, TypeAlias

#: None, bool, int, float, Decimal (a number that no float holds), str, list or dict.
Json: TypeAlias = Any
Path: TypeAlias = tuple[str | int, ...]


class _Absent(enum.Enum):
    ABSENT = "absent"

    def __repr__(self) -> str:
        return "ABSENT"

    def __bool__(self) -> bool:
        return False


#: No value at all, as opposed to a JSON null.
ABSENT: Final[Any] = _Absent.ABSENT

KINDS: Final[dict[type, str]] = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    Decimal: "number",
    str: "string",
    list: "array",
    dict: "object",
    _Absent: "absent",
}


def kind_of(value: Json) -> str:
    """The JSON type's name."""
    return KINDS.get(type(value), "number")


def same(left: Json, right: Json) -> bool:
    """JSON equality, in which, unlike Python's, true is not 1."""
    if left != right:
        return False
    if type(left) is dict:
        return all(same(member, right[key]) for key, member in left.items())
    if type(left) is list:
        return all(map(same, left, right))
    return (type(left) is bool) == (type(right) is bool)


def text_of(value: Json) -> str:
    """A scalar as a URL would spell it."""
    if type(value) is str:
        return value
    if value is None:
        return "null"
    if type(value) is bool:
        return "true" if value else "false"
    return str(value)


def with_integers(value: Json) -> Json:
    """`value` with 3 for each 3.0, which is how programs whose only number is the double write an id."""
    if type(value) is dict:
        return {name: with_integers(member) for name, member in value.items()}
    if type(value) is list:
        return [with_integers(item) for item in value]
    return int(value) if type(value) is float and value.is_integer() and abs(value) < 2**53 else value


def dig(value: Json, path: Iterable[str | int]) -> Json:
    """The value at `path`, or ABSENT."""
    for step in path:
        if type(value) is dict:
            value = value.get(step, ABSENT)
        elif type(value) is list and type(step) is int and -len(value) <= step < len(value):
            value = value[step]
        else:
            return ABSENT
    return value


def put(value: Json, path: Path, member: Json) -> Json:
    """A copy of `value` with `member` at `path`; ABSENT removes it. The rest is shared."""
    if not path:
        return member
    if member is ABSENT and dig(value, path) is ABSENT:
        return value
    step = path[0]
    changed = member if len(path) == 1 else put(dig(value, (step,)), path[1:], member)
    if type(step) is int:
        items = value if type(value) is list else []
        return [*items[:step], *([] if changed is ABSENT else [changed]), *items[step + 1 :]]
    members = value.copy() if type(value) is dict else {}
    if changed is ABSENT:
        del members[step]
    else:
        members[step] = changed
    return members


def leaves(value: Json, path: Path = ()) -> Iterator[tuple[Path, Json]]:
    """Each scalar and each empty container, with its path."""
    if type(value) is dict and value:
        for key, member in value.items():
            yield from leaves(member, (*path, key))
    elif type(value) is list and value:
        for index, member in enumerate(value):
            yield from leaves(member, (*path, index))
    else:
        yield path, value


def pointer(path: Iterable[str | int]) -> str:
    """The RFC 6901 spelling of a path."""
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def parse_pointer(text: str, value: Json) -> Path:
    """The path that an RFC 6901 pointer names in `value`, which tells indexes from member names."""
    path: list[str | int] = []
    for token in text.split("/")[1:]:
        name = token.replace("~1", "/").replace("~0", "~")
        path.append(int(name) if type(value) is list and name.isascii() and name.isdigit() else name)
        value = dig(value, path[-1:])
    return tuple(path)
