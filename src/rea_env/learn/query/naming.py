"""Finds the field that a name refers to: `author` may be `author_id.name`, and `created` `created_at`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from rea_env.lexicon import singular
from rea_env.lexicon.queries import FIELD_HOLDERS, FILLERS, NAMING, TIME_SYNONYMS, TYPED_VALUES
from rea_env.model.query import Field
from rea_env.runtime.query.operators import bare

_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")


@lru_cache(maxsize=8192)
def words_of(name: str) -> tuple[str, ...]:
    """The lower-case words of a name in any casing and any alphabet."""
    return tuple(word.lower() for word in _WORD.findall(name))


#: A match this far from a name or nearer is taken for it without evidence.
NEAR = 2.0


@lru_cache(maxsize=8192)
def stems(name: str) -> tuple[str, ...]:
    return tuple(map(singular, words_of(name)))


def subject_of(field: Field) -> Field:
    """The member that a field stands for: `status` for `status.id`, but `info.name` for itself."""
    names = len(field) > 1 and field[-1] in NAMING and "".join(stems(field[-2])) not in FIELD_HOLDERS
    return field[:-1] if names else field


def _loose(words: Sequence[str]) -> str:
    return "~" + "".join(TIME_SYNONYMS.get(word, word) for word in words if word not in FILLERS)


def _spellings(field: Field, split: Callable[[str], tuple[str, ...]] = stems) -> Iterator[tuple[str, float]]:
    """The names that may refer to a field, each with its distance."""
    steps = [split(name) for name in field]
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
        elif start < len(steps) - 1 and "".join(steps[-1]) in TYPED_VALUES:
            yield "".join(words[: -len(steps[-1])]), distance + 0.52
        distance += 0.3 if singular("".join(first)) in FIELD_HOLDERS else 3


@lru_cache(maxsize=256)
def _index(fields: tuple[Field, ...]) -> dict[str, list[tuple[float, Field]]]:
    index: dict[str, list[tuple[float, Field]]] = {}
    for field in fields:
        for spelling, distance in _spellings(field):
            if spelling.strip("~"):
                index.setdefault(spelling, []).append((distance, field))
    return index


def _leads(word: str) -> bool:
    """Whether a name may start with this word before it names its field, as `filter.price` does."""
    return singular(word) in (*FIELD_HOLDERS, "filter", "where")


def resolve(name: str, fields: tuple[Field, ...]) -> dict[Field, float]:
    """The fields that `name` may refer to, nearest first, each with its distance."""
    index, words = _index(fields), stems(name)
    spellings = [("".join(words), 0.0), (_loose(words), 0.0)]
    if len(words) > 1 and _leads(words[0]):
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


def name_table(fields: tuple[Field, ...], recorded: Sequence[str] = ()) -> dict[str, Field]:
    """`Query.names`: each field under every name that is near enough to be taken for it.

    Where a recorded name starts with a word such as `attributes`, the others may start with it too.
    """
    found = [
        (distance, spelling.lstrip("~"), field)
        for field in fields
        for split in (words_of, stems)
        for spelling, distance in _spellings(field, split)
        if distance <= NEAR
    ]
    names: dict[str, Field] = {}
    for _, spelling, field in sorted(found, key=lambda each: each[0]):
        names.setdefault(spelling, field)
    firsts = {words[0] for name in recorded if (words := words_of(name))[1:] and _leads(words[0])}
    prefixed = {first + name: field for first in sorted(firsts) for name, field in names.items()}
    holders = {
        bare("".join(each[start:-1])) + ".": each[:-1]
        for each in fields[::-1]
        for start in range(len(each) - 1)
    }
    return {name: field for name, field in (prefixed | holders | names).items() if name}
