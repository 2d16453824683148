"""Reading a field from rows, and finding the field that a name refers to."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from rea_env.jsonvalue import ABSENT, Json
from rea_env.model.query import Field, Links
from rea_env.runtime.query.vocabulary import vocabulary, words_of

#: A match this far from a name or nearer is taken for it without evidence.
NEAR = 2.0
#: The members by which an embedded entity is named, likeliest first.
NAMING = ("id", "slug", "name", "key", "login", "username", "uid", "code", "title", "value", "rendered")

#: Rows may come as they are stored. The link `(COMPUTED, name)` then leads to a row that has `name` right.
COMPUTED = "\0computed"

_WRAPPERS = vocabulary("attribute attr info data field property payload node doc metadata spec source")
#: The members that hold the value of a typed object, as in `{"__type": "Date", "iso": …}`.
_HELD = vocabulary("objectid oid iso date second numberlong numberdecimal")
_NOISE = vocabulary("at on date time timestamp is id utc gmt by last")
_SYNONYMS = {
    **dict.fromkeys(("creation", "create", "added", "inserted"), "created"),
    **dict.fromkeys(("update", "modified", "changed", "edited"), "updated"),
}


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


def plain_name(field: Field, links: Links) -> str | None:
    """The member that a field is, if rows hold it as it shows."""
    return field[0] if len(field) == 1 and (COMPUTED, *field) not in links else None


def reader(field: Field, links: Links) -> Callable[[Json], Sequence[Json]]:
    """From a row to the values that it has in `field`. Null is no value."""
    steps = [(name, links.get(field[:depth]) if depth else None) for depth, name in enumerate(field)]

    def read(value: Json) -> Sequence[Json]:
        for name, follow in steps:
            member = value.get(name, ABSENT) if type(value) is dict else _member(value, name)
            if member is ABSENT and follow:
                member = _member(follow(value), name)
            if member is ABSENT or member is None:
                return ()
            value = member
        return value if type(value) is list else (value,)

    show = links.get((COMPUTED, *field[:1]))
    return read if show is None else lambda row: read(show(row))


def _singular(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word.removesuffix("es") if word.endswith(("uses", "sses")) else word.removesuffix("s") or word


@lru_cache(maxsize=8192)
def stems(name: str) -> tuple[str, ...]:
    return tuple(word if word.endswith(("us", "ss", "is")) else _singular(word) for word in words_of(name))


def subject_of(field: Field) -> Field:
    """The member that a field stands for: `status` for `status.id`, but `info.name` for itself."""
    names = len(field) > 1 and field[-1] in NAMING and "".join(stems(field[-2])) not in _WRAPPERS
    return field[:-1] if names else field


def _loose(words: Sequence[str]) -> str:
    return "~" + "".join(_SYNONYMS.get(word, word) for word in words if word not in _NOISE)


def _spellings(field: Field) -> Iterator[tuple[str, float]]:
    """The names that may refer to a field, each with its distance."""
    steps = [stems(name) for name in field]
    # A link named `flow_id` leads to `flow.name`.
    steps[:-1] = [step[:-1] if len(step) > 1 and step[-1] == "id" else step for step in steps[:-1]]
    distance = 0.0
    for start, first in enumerate(steps):
        words = [word for step in steps[start:] for word in step]
        yield "".join(words), distance
        yield _loose(words), distance + 1.2
        if start < len(steps) - 1 and (last := "".join(steps[-1])) in NAMING:
            holder = words[: -len(steps[-1])]
            yield "".join(holder), distance + 0.5 + NAMING.index(last) / 20
            yield _loose(holder), distance + 1.4 + NAMING.index(last) / 20
        elif start < len(steps) - 1 and "".join(steps[-1]) in _HELD:
            yield "".join(words[: -len(steps[-1])]), distance + 0.52
        distance += 0.3 if "".join(first) in _WRAPPERS else 3


@lru_cache(maxsize=256)
def _index(fields: tuple[Field, ...]) -> dict[str, list[tuple[float, Field]]]:
    index: dict[str, list[tuple[float, Field]]] = {}
    for field in fields:
        for spelling, distance in _spellings(field):
            if spelling.strip("~"):
                index.setdefault(spelling, []).append((distance, field))
    return index


def resolve(name: str, fields: tuple[Field, ...]) -> dict[Field, float]:
    """The fields that `name` may refer to, nearest first, each with its distance."""
    index, words = _index(fields), stems(name)
    spellings = [("".join(words), 0.0), (_loose(words), 0.0)]
    if len(words) > 1 and (words[0] in _WRAPPERS or words[0] in ("filter", "where")):
        spellings += [("".join(words[1:]), 0.3), (_loose(words[1:]), 0.3)]
    matches = [
        (distance + extra + (0 if ".".join(field) == name else 0.05), field)
        for spelling, extra in spellings
        for distance, field in index.get(spelling, ())
    ]
    found: dict[Field, float] = {}
    for distance, field in sorted(matches, key=lambda match: match[0]):
        found.setdefault(field, distance)
    return found


def locate(name: str, fields: tuple[Field, ...], rows: Sequence[Json], links: Links) -> Field | None:
    """The field that a name unseen in the capture refers to, be it one that only a later write added."""
    for field, distance in resolve(name, fields).items():
        if distance <= NEAR:
            return field
    *holder, last = name.split(".")
    wanted = tuple(map(stems, holder))
    parents = dict.fromkeys(
        field[:-1] for field in fields if holder and tuple(map(stems, field[-1 - len(holder) : -1])) == wanted
    )
    for parent in [*parents, tuple(holder)]:
        if any(map(reader((*parent, last), links), rows)):
            return (*parent, last)
    return None
