"""A task, as one row of a task file holds it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from typing import Any, Literal, TypeAlias

from rea_env.jsonvalue import ABSENT, Json, dumps_bytes

VERSION = 1


@dataclass(frozen=True)
class Step:
    """One request in the application's own API."""

    method: str
    target: str
    json: Json = ABSENT
    #: For each name, a pointer into the answer's body.
    save: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Created:
    #: The collection.
    created: str
    fields: dict[str, Json] = field(default_factory=dict)
    #: Dotted names of fields that may hold anything.
    ignore: list[str] = field(default_factory=list)
    #: For each name, a pointer into the new entity. Later checks may use it.
    save: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Updated:
    updated: str
    id: Json
    fields: dict[str, Json]
    ignore: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Deleted:
    deleted: str
    id: Json


@dataclass(frozen=True)
class Rewritten:
    #: The document's path.
    document: str
    value: Json
    ignore: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Answered:
    answer: Json
    #: A reply may repeat the values that its question holds.
    question: str = ""
    #: Wrong answers, besides those that the state suggests.
    others: list[str] = field(default_factory=list)


StateCheck: TypeAlias = Created | Updated | Deleted | Rewritten
Check: TypeAlias = StateCheck | Answered

#: Each kind of check, by the member that marks it.
CHECK_KINDS: dict[str, type[Check]] = {
    fields(kind)[0].name: kind for kind in (Created, Updated, Deleted, Rewritten, Answered)
}


@dataclass(frozen=True, kw_only=True)
class Task:
    version: int
    id: str
    kind: Literal["question", "change"]
    shape: str = ""
    prompt: str
    answer: Json = ABSENT
    checks: list[Check]
    setup: list[Step] = field(default_factory=list)
    solution: list[Step]


def as_json(value: Any) -> Json:
    """A task or any part of it as a file spells it, without the members that hold their defaults."""
    if type(value) is list:
        return [as_json(item) for item in value]
    if not is_dataclass(value):
        return value
    members = {}
    for member in fields(value):
        default = member.default if member.default_factory is MISSING else member.default_factory()
        if (held := getattr(value, member.name)) != default:
            members[member.name] = as_json(held)
    return members


def write_tasks(tasks: Iterable[Task]) -> bytes:
    return b"".join(dumps_bytes(as_json(task)) + b"\n" for task in tasks)
