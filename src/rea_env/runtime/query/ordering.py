"""Reads a sort in any common spelling, as the keys to order by."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from rea_env.errors import NotLearned
from rea_env.jsonvalue import Json, text_of
from rea_env.model.query import Order, Query, Role, SortKey, Ties
from rea_env.runtime.query.bounds import check_terms
from rea_env.runtime.query.comparing import number_of, truth_of
from rea_env.runtime.query.meanings import field_named
from rea_env.runtime.query.operators import FIELD_MEMBERS, bare
from rea_env.runtime.query.table import Table

#: A name, and whether it is descending; None when the call does not say.
Asked: TypeAlias = tuple[str, bool | None]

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
_DIRECTION_SIGN = re.compile(r"(?:^|(?<=,))-|(?:[^\w,]|_)?(?:asc|desc)(?:ending)?(?![a-z])[^\w,]?", re.I)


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


def spelling_of(controls: Mapping[Role, Json]) -> set[str]:
    """The parameters and the signs by which a call sorts: `{"sort", ":desc"}` of `sort=a:ASC`."""
    sort = controls.get("sort")
    texts = [each for each in (sort if type(sort) is list else [sort]) if type(each) is str]
    signs = {sign.lower().replace("asc", "desc") for text in texts for sign in _DIRECTION_SIGN.findall(text)}
    return signs | {" ".join(sorted(SORTING.intersection(controls)))}


def _key_named(name: str, query: Query, table: Table) -> SortKey:
    order = query.order
    key = order.named.get(name, order.implied.get(bare(name)))
    if key is None and name not in order.named and (field := field_named(name, query, table)):
        key = SortKey(field, order.descending)
    if key is None:
        raise NotLearned(
            f"The capture does not show how to sort by {name[:80]!r}",
            "Sort by a field of the listed entities, or record a call that sorts by it.",
        )
    return key


def _reversed(keys: Sequence[SortKey]) -> tuple[SortKey, ...]:
    return tuple(
        SortKey(key.field, not key.descending, key.ranks, key.among) for key in (*keys, SortKey(None))
    )


def _tie_keys(order: Order, ties: Ties, descending: bool) -> tuple[SortKey, ...]:
    if ties == "identity":
        return (SortKey(order.identity),)
    if ties in ("default", "default_along"):
        return _reversed(order.default) if ties == "default_along" and descending else order.default
    oldest = (SortKey(order.age),) if order.age else ()
    return _reversed(oldest) if ties == "newest" or (ties == "along" and descending) else oldest


def asked_keys(query: Query, controls: Mapping[Role, Json], table: Table) -> tuple[SortKey, ...]:
    """The keys that a call names."""
    asked = asked_sort(controls) if "sort" in controls else []
    check_terms(len(asked), len(table))
    keys = ((_key_named(name, query, table), descending) for name, descending in asked)
    return tuple(
        key if descending is None else replace(key, descending=descending) for key, descending in keys
    )


def directed(keys: tuple[SortKey, ...], controls: Mapping[Role, Json]) -> tuple[SortKey, ...]:
    """A default order, turned round if the call sends a direction and no name."""
    if SORTING.isdisjoint(controls):
        return keys
    if (directions := directions_of(controls)) and directions[0] != bool(keys and keys[0].descending):
        keys = _reversed(keys)
    return _reversed(keys) if truth_of(controls.get("reverse")) else keys


def whole_order(
    asked: tuple[SortKey, ...], order: Order, controls: Mapping[Role, Json], ties: Ties | None = None
) -> tuple[SortKey, ...]:
    """All the keys of a call, tie-breaks included. Rows that still tie stay in state order."""
    if not asked:
        return directed(order.default, controls)
    keys = asked + _tie_keys(order, ties or order.ties[0], asked[0].descending)
    return _reversed(keys) if truth_of(controls.get("reverse")) else keys


def sort_keys(query: Query, controls: Mapping[Role, Json], table: Table) -> tuple[SortKey, ...]:
    return whole_order(asked_keys(query, controls, table), query.order, controls)
