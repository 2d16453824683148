"""The functions that guards and choices test with."""

from __future__ import annotations

from rea_env.jsonvalue import ABSENT, Json, kind_of, same
from rea_env.model.clocks import read_clock
from rea_env.runtime.plans.functions import SCALARS, function, is_blank, listed
from rea_env.runtime.store import key_text


@function
def has_other(entities: Json, own: Json) -> bool:
    return any(entity != own for entity in listed(entities))


@function
def is_negative(value: Json) -> bool:
    return kind_of(value) == "number" and value < 0


@function
def absent(value: Json) -> bool:
    return value is ABSENT


@function
def blank(value: Json) -> bool:
    return is_blank(value.strip() if type(value) is str else value)


@function
def not_(value: Json) -> Json:
    return not value if type(value) is bool else ABSENT


@function
def all_(*conditions: Json) -> bool:
    return all(condition is True for condition in conditions)


@function
def equal(left: Json, right: Json) -> bool:
    return same(left, right) or (kind_of(left) in SCALARS and key_text(left) == key_text(right))


@function
def is_moment(value: Json) -> bool:
    return read_clock(value) is not None


@function
def kind(value: Json) -> str:
    return kind_of(value)
