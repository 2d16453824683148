"""Reads a sort in any common spelling, and puts rows in that order."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeAlias

from rea_env.errors import NotLearned
from rea_env.jsonvalue import Json, text_of
from rea_env.model.query import Collation, Links, Nulls, Order, Query, Role, SortKey
from rea_env.runtime.query.comparing import NUMBERS, instant_of, number_of, truth_of, unaccented
from rea_env.runtime.query.fields import NAMING, locate, reader
from rea_env.runtime.query.vocabulary import FIELD_MEMBERS, bare

#: A name, and whether it is descending; None when the call does not say.
Asked: TypeAlias = tuple[str, bool | None]
Rank: TypeAlias = tuple[Any, ...]

SORTING: frozenset[Role] = frozenset(("sort", "descending", "ascending", "reverse"))
DIRECTIONS = {"asc": False, "ascending": False, "ascend": False, "1": False}
DIRECTIONS |= {"desc": True, "descending": True, "descend": True, "-1": True}
#: These could be fields, so they are directions only in a parameter of their own.
LONE_DIRECTIONS = {**DIRECTIONS, "a": False, "up": False, "d": True, "down": True}
_DIRECTION_SUFFIX = re.compile(
    r"(.+?)(?:[._-]((?i:asc|desc|reversed?))|(Asc|Desc))(?:[._]nulls_?(?:first|last))?"
)
_NULLS = re.compile(r"\snulls\s+(?:first|last)", re.I)
_SEPARATORS = re.compile(r"[\s,;:|()]+")
#: Sort names that are not fields: what they sort by, and whether descending.
_SYNONYMS: dict[str, tuple[tuple[str, ...], bool]] = {
    **dict.fromkeys(("newest", "latest", "recent", "new"), (("created", "id"), True)),
    **dict.fromkeys(("oldest", "earliest", "old"), (("created", "id"), False)),
    **dict.fromkeys(("alpha", "alphabetical", "alphabetically", "name", "title"), (("name", "title"), False)),
}


def _tokens(value: Json, holder: str = "") -> Iterator[str]:
    if type(value) is list:
        for each in value:
            yield from _tokens(each, holder)
    elif type(value) is not dict:
        yield from filter(None, _SEPARATORS.split(_NULLS.sub("", text_of(value))))
    elif field := next((name for name in value if _names_a_field(name, value[name])), None):
        yield value[field]
        for name, member in value.items():
            if type(member) is bool:
                yield "desc" if member != bare(name).startswith("asc") else "asc"
            elif text_of(member).lower() in DIRECTIONS:
                yield text_of(member)
    else:
        for name, member in value.items():
            if type(member) is dict:
                yield from _tokens(member, f"{holder}{name}.")
            else:
                yield holder[:-1] if holder and bare(name) in ("order", "sort") else f"{holder}{name}"
                yield from _tokens(member)


def _names_a_field(name: str, value: Json) -> bool:
    return bare(name) in (*FIELD_MEMBERS, "id") and type(value) is str and value.lower() not in DIRECTIONS


def parse_sort(value: Json) -> list[Asked]:
    """Reads `-a,b`, `a desc`, `a.desc`, `a,desc`, `A_DESC`, `desc(a)`, `{a: -1}`, `{field, dir}`."""
    asked: list[Asked] = []
    pending = None
    for token in filter(None, _tokens(value)):
        direction = DIRECTIONS.get(token.lower())
        if direction is None:
            if token[0] in "+-":
                token, pending = token[1:], token[0] == "-"
            elif suffixed := _DIRECTION_SUFFIX.fullmatch(token):
                token, pending = suffixed[1], (suffixed[2] or suffixed[3]).lower() != "asc"
            elif token.lower().startswith(("asc_", "desc_")):
                token, pending = token.partition("_")[2], token[0] in "dD"
            asked.append((re.sub("[`\"']", "", token).replace("/", "."), pending))
            pending = None
        elif asked and asked[-1][1] is None:
            asked[-1] = (asked[-1][0], direction)
        else:
            pending = direction
    return asked


def directions_of(controls: Mapping[Role, Json]) -> list[bool]:
    """The directions sent apart from the names, true for descending."""
    role: Role = "ascending" if "ascending" in controls else "descending"
    found = []
    for token in _tokens(controls.get(role, [])):
        flag = truth_of(token)
        direction = LONE_DIRECTIONS.get(token.lower()) if flag is None else flag == (role == "descending")
        if direction is None:
            raise NotLearned("The direction is not one that the capture shows", "Use a recorded direction.")
        found.append(direction)
    return found


def asked_sort(controls: Mapping[Role, Json]) -> list[Asked]:
    sent = controls.get("sort", [])
    # A number is the application's code for an order.
    asked: list[Asked] = parse_sort(sent) if number_of(sent) is None else [(text_of(sent), None)]
    for index, direction in enumerate(directions_of(controls)[: len(asked)]):
        asked[index] = (asked[index][0], direction)
    return asked


def guess_key(name: str, query: Query, rows: Sequence[Json], links: Links) -> SortKey | None:
    if field := locate(name, query.fields, rows, links):
        # An embedded entity sorts as the recorded ones did: by its id, say, and not its name.
        seen = [key.field for key in query.order.named.values() if key and key.field and len(key.field) > 1]
        alike = [
            (*field[:-1], each[-1]) for each in seen if field[-1] in NAMING and bare(name) == bare(field[0])
        ]
        field = next((each for each in alike if each in query.fields), field)
        return SortKey(field, query.order.descending)
    names, descending = _SYNONYMS.get(bare(name), ((), False))
    field = next(filter(None, (locate(each, query.fields, rows, links) for each in names)), None)
    return SortKey(field, descending) if field else None


def _reversed(keys: Sequence[SortKey]) -> tuple[SortKey, ...]:
    return tuple(replace(key, descending=not key.descending) for key in (*keys, SortKey(None)))


def _tie_keys(order: Order, descending: bool) -> tuple[SortKey, ...]:
    ties = order.ties[0]
    if ties == "identity":
        return (SortKey(order.identity),)
    if ties in ("default", "default_along"):
        return _reversed(order.default) if ties == "default_along" and descending else order.default
    oldest = (SortKey(order.age),) if order.age else ()
    return _reversed(oldest) if ties == "newest" or (ties == "along" and descending) else oldest


def sort_keys(
    query: Query, controls: Mapping[Role, Json], rows: Sequence[Json], links: Links
) -> tuple[SortKey, ...]:
    """The whole order of a call, tie-breaks included. Rows that still tie stay in state order."""
    order = query.order
    if SORTING.isdisjoint(controls):
        return order.default
    keys: tuple[SortKey, ...] = ()
    for name, descending in asked_sort(controls):
        key = order.named[name] if name in order.named else guess_key(name, query, rows, links)
        if key is None:
            raise NotLearned(
                f"The capture does not show how to sort by {name[:80]!r}",
                "Sort by a field of the listed entities, or record a call that sorts by it.",
            )
        keys += (key if descending is None else replace(key, descending=descending),)
    if keys:
        keys += _tie_keys(order, keys[0].descending)
    else:
        keys = order.default
        if (directions := directions_of(controls)) and directions[0] != bool(keys and keys[0].descending):
            keys = _reversed(keys)
    return _reversed(keys) if truth_of(controls.get("reverse")) else keys


@lru_cache(maxsize=65536)
def _text_rank(text: str, collation: Collation) -> Rank:
    if (number := number_of(text)) is not None or (number := instant_of(text)) is not None:
        return (1, number)
    if collation == "binary":
        return (2, text)
    plain = text.lower() if collation == "folded" else unaccented(text)
    return (2, "".join(filter(str.isalnum, plain)) if collation == "letters" else plain)


def ranker(key: SortKey, links: Links, collation: Collation, nulls: Nulls) -> Callable[[Json], Rank]:
    """From a row to what it sorts by, ascending. Any two ranks compare."""
    read = reader(key.field or (), links)
    high = nulls == "high" or nulls == ("first" if key.descending else "last")
    missing = (3,) if high else (0,)
    ranks = {value: (1, rank) for rank, value in enumerate(key.ranks)}

    def rank(row: Json) -> Rank:
        for value in read(row):
            if type(value) is str:
                return ranks.get(value) or _text_rank(value, collation)
            if type(value) is bool or type(value) in NUMBERS:
                return (1, value)
        return missing

    if key.among is None:
        return rank
    group, value = reader(key.among[0], links), key.among[1]
    return lambda row: rank(row) if value in group(row) else missing


def arrange(
    indexes: Sequence[int], rows: Sequence[Json], links: Links, keys: Sequence[SortKey], order: Order
) -> Sequence[int]:
    if not keys:
        return indexes
    arranged = list(indexes)
    for key in reversed(keys):
        if key.field is None:
            arranged.sort(reverse=key.descending)
        else:
            rank = ranker(key, links, order.collations[0], order.nulls[0])
            ranks = {index: rank(rows[index]) for index in arranged}
            arranged.sort(key=ranks.__getitem__, reverse=key.descending)
    return arranged
