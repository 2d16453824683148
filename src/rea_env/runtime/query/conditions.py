"""The one condition tree that every filter syntax is read into."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from rea_env.frozen import frozen
from rea_env.jsonvalue import Json
from rea_env.model.query import Key, Steps

Logic: TypeAlias = Literal["and", "or", "not"]


@frozen
class Term:
    """One name with its operand, as sent. What it means is looked up by its key."""

    key: Key
    operand: Json
    #: The parameter that held it.
    origin: Steps
    #: The call asks to ignore case.
    folded: bool = False


@frozen
class Group:
    #: `not` negates the conjunction of the parts.
    logic: Logic
    parts: tuple[Condition, ...]


Condition: TypeAlias = Term | Group


#: What no row meets.
NEVER = Group("or", ())


def folding(condition: Condition | None) -> Condition | None:
    if isinstance(condition, Term):
        return replace(condition, folded=True)
    return condition and Group(condition.logic, tuple(filter(None, map(folding, condition.parts))))


def group(logic: Logic, parts: Iterable[Condition | None]) -> Condition | None:
    kept = tuple(part for part in parts if part is not None)
    if not kept:
        return None
    return kept[0] if len(kept) == 1 and logic != "not" else Group(logic, kept)


def terms_of(condition: Condition | None) -> Iterator[Term]:
    if isinstance(condition, Term):
        yield condition
    elif condition is not None:
        for part in condition.parts:
            yield from terms_of(part)


def sift(
    condition: Condition, indexes: Sequence[int], meeting: Callable[[Term, Sequence[int]], Sequence[int]]
) -> Sequence[int]:
    """Those of `indexes` whose rows meet the condition. `meeting` gives them for one term."""
    if isinstance(condition, Term):
        return meeting(condition, indexes)
    if condition.logic == "or":
        kept = {index for part in condition.parts for index in sift(part, indexes, meeting)}
        return [index for index in indexes if index in kept]
    narrowed = indexes
    for part in condition.parts:
        narrowed = sift(part, narrowed, meeting)
    if condition.logic == "and":
        return narrowed
    dropped = set(narrowed)
    return [index for index in indexes if index not in dropped]


def spelled(steps: Steps) -> str:
    """Steps as a query string names them: `filter[price][lt]`."""
    names = [step for step in steps[1:] if step != ""] or list(steps[:1])
    return str(names[0]) + "".join(f"[{name}]" for name in names[1:])
