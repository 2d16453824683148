"""Whether two sets of answers show the same kind of thing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from rea_env.capture.exchange import Exchange
from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, Path, kind_of

#: Members that only wrap an entity's own fields.
WRAPPERS = frozenset(
    {"data", "result", "item", "value", "node", "attributes", "fields", "properties", "values"}
    | {"doc", "document", "record", "payload", "_source"}
)
_OUTLINE_DEPTH = 3
_SAMPLES = 20
_SHARED_FRACTION = 0.6

#: The paths to an answer's leaves, down to a small depth.
Outline: TypeAlias = frozenset[Path]


def _leaf_paths(value: Json, path: Path, depth: int) -> Iterator[Path]:
    if type(value) is dict and depth:
        for name, member in value.items():
            yield from _leaf_paths(member, (*path, name), depth - 1)
    elif type(value) is list and depth:
        for item in value[:2]:
            yield from _leaf_paths(item, (*path, 0), depth if type(item) is dict else 0)
    else:
        yield path or (kind_of(value),)


def outline_of(values: Iterable[Json]) -> Outline:
    return frozenset(path for value in values for path in _leaf_paths(value, (), _OUTLINE_DEPTH))


def answers_of(exchanges: Iterable[Exchange]) -> list[Json]:
    """A sample of the successful answers."""
    return [exchange.response_json for exchange in exchanges if exchange.succeeded][:_SAMPLES]


def alike(one: Outline, other: Outline) -> bool:
    """An empty outline, as of an empty list, is like any other."""
    return len(one & other) >= _SHARED_FRACTION * min(len(one), len(other))


@frozen
class Columns:
    """The member names of the entities in one list."""

    count: int
    always: frozenset[Path]
    ever: frozenset[Path]

    def differ_from(self, other: Columns, *, suspected: bool) -> bool:
        """Optional members make one side richer, so each must have members that the other never has.

        Where the route has said that these are tables, one side's are enough.
        """
        own = (len(self.always - other.ever), len(other.always - self.ever))
        return (max(own) if suspected else min(own)) >= (1 if min(self.count, other.count) > 1 else 2)


def _lists(value: Json, path: Path = ()) -> Iterator[tuple[Path, list[Json]]]:
    if type(value) is list:
        yield path, [item for item in value[:_SAMPLES] if type(item) is dict]
    elif type(value) is dict and len(path) < 2:
        for name, member in value.items():
            yield from _lists(member, (*path, name))


def _names(entity: dict[str, Json]) -> frozenset[Path]:
    inner = (name for name in WRAPPERS & entity.keys() if type(entity[name]) is dict)
    return frozenset(
        [*((name,) for name in entity), *((name, key) for name in inner for key in entity[name])]
    )


def loses_a_column(exchanges: Iterable[Exchange]) -> bool:
    """Whether a plain list showed an entity without a member that all its entities had at first."""
    first, *later = [columns_of([body]) for body in answers_of(e for e in exchanges if not e.query)] or [{}]
    return any(
        path in first and first[path].count > 1 and not first[path].always <= columns.always
        for shown in later
        for path, columns in shown.items()
    )


def columns_of(answers: Iterable[Json]) -> dict[Path, Columns]:
    """The columns of each list of objects near the root, from the answer that shows most of them."""
    found: dict[Path, Columns] = {}
    for answer in answers:
        for path, entities in _lists(answer):
            if names := [_names(entity) for entity in entities]:
                columns = Columns(len(names), frozenset.intersection(*names), frozenset.union(*names))
                if path not in found or len(columns.ever) > len(found[path].ever):
                    found[path] = columns
    return found
