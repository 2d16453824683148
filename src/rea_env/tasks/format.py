"""A task, as one row of a task file holds it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import MISSING, dataclass, field, fields, is_dataclass, replace
from typing import Any, Literal, TypeAlias, get_args

from rea_env.jsonvalue import ABSENT, Json, dumps_bytes
from rea_env.tasks.worlds import StartingWorld

#: Version 2 added worlds, users, faults, difficulty, refusals, `filled` and `untouched`.
VERSION = 2


@dataclass(frozen=True)
class Step:
    """One request in the application's own API."""

    method: str
    target: str
    json: Json = ABSENT
    #: For each name, a pointer into the answer's body.
    save: dict[str, str] = field(default_factory=dict)
    #: The status with which the application refuses the request, when it is meant to.
    refused: int = 0


@dataclass(frozen=True)
class Created:
    #: The collection.
    created: str
    fields: dict[str, Json] = field(default_factory=dict)
    #: Dotted names of fields that may hold anything.
    ignore: list[str] = field(default_factory=list)
    #: For each name, a pointer into the new entity. Later checks may use it.
    save: dict[str, str] = field(default_factory=dict)
    #: Dotted names of fields that must hold a value, whichever.
    filled: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Updated:
    updated: str
    id: Json
    fields: dict[str, Json]
    ignore: list[str] = field(default_factory=list)
    #: Dotted names of fields that must get a new value, whichever: a time, or a drawn token.
    filled: list[str] = field(default_factory=list)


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


@dataclass(frozen=True)
class Declined:
    """The reply says that the request cannot be met."""

    declined: Literal[True]


@dataclass(frozen=True)
class Untouched:
    """A change that was not asked for counts even when it was undone."""

    untouched: Literal[True]


StateCheck: TypeAlias = Created | Updated | Deleted | Rewritten
Check: TypeAlias = StateCheck | Answered | Declined | Untouched

#: Each kind of check, by the member that marks it.
CHECK_KINDS: dict[str, type[Check]] = {fields(kind)[0].name: kind for kind in get_args(Check)}


@dataclass(frozen=True, kw_only=True)
class Task:
    version: int
    id: str
    kind: Literal["question", "change", "refusal"]
    shape: str = ""
    difficulty: Literal["", "easy", "medium", "hard"] = ""
    #: The file of its starting state, relative to the task file.
    world: str = ""
    user: str = ""
    #: The faults of its episodes. Whoever serves the task reads them; proofs are made without.
    faults: dict[str, Json] = field(default_factory=dict)
    prompt: str
    answer: Json = ABSENT
    checks: list[Check]
    setup: list[Step] = field(default_factory=list)
    solution: list[Step]
    #: What `world` names, once that is read. No row holds it.
    start: StartingWorld | None = field(default=None, init=False, compare=False, repr=False)

    def starting_in(self, start: StartingWorld) -> Task:
        task = replace(self, world=start.name)
        object.__setattr__(task, "start", start)
        return task

    def counting_undone(self) -> Task:
        """The same task, in which damage counts even when it was undone."""
        task = replace(
            self, checks=[*(each for each in self.checks if each != Untouched(True)), Untouched(True)]
        )
        return task.starting_in(self.start) if self.start else task


def as_json(value: Any) -> Json:
    """A task or any part of it as a file spells it, without the members that hold their defaults."""
    if type(value) is list:
        return [as_json(item) for item in value]
    if not is_dataclass(value):
        return value
    members = {}
    for member in fields(value):
        default = member.default if member.default_factory is MISSING else member.default_factory()
        if member.init and (held := getattr(value, member.name)) != default:
            members[member.name] = as_json(held)
    return members


def write_tasks(tasks: Iterable[Task]) -> bytes:
    return b"".join(dumps_bytes(as_json(task)) + b"\n" for task in tasks)
