"""The one condition tree that every filter syntax is read into."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, Literal, TypeAlias, TypeVar

from rea_env.frozen import frozen
from rea_env.jsonvalue import Json
from rea_env.model.query import Fixed, Key, Steps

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


#: A call's condition is read into terms, and then each term is given its meaning.
Leaf = TypeVar("Leaf", Term, Fixed)
Other = TypeVar("Other", Term, Fixed)


@frozen
class Group(Generic[Leaf]):
    #: `not` negates the conjunction of the parts.
    logic: Logic
    parts: tuple[Leaf | Group[Leaf], ...]


Condition: TypeAlias = Term | Group[Term]
Test: TypeAlias = Fixed | Group[Fixed]

#: What no row meets, and what every row does.
NEVER = Group[Term]("or", ())
ALWAYS = Group[Fixed]("and", ())


def group(logic: Logic, parts: Iterable[Condition | None]) -> Condition | None:
    kept = tuple(part for part in parts if part is not None)
    if not kept:
        return None
    return kept[0] if len(kept) == 1 and logic != "not" else Group(logic, kept)


def terms_of(condition: Leaf | Group[Leaf] | None) -> Iterator[Leaf]:
    if isinstance(condition, Group):
        for part in condition.parts:
            yield from terms_of(part)
    elif condition is not None:
        yield condition


def conjuncts(test: Test) -> list[Test]:
    """The parts that must all hold."""
    if isinstance(test, Group) and test.logic == "and":
        return [each for part in test.parts for each in conjuncts(part)]
    return [test]


def mapped(
    condition: Leaf | Group[Leaf], change: Callable[[Leaf], Other | Group[Other]]
) -> Other | Group[Other]:
    """The same tree with other leaves."""
    if isinstance(condition, Group):
        return Group(condition.logic, tuple([mapped(part, change) for part in condition.parts]))
    return change(condition)
