"""What a search is asked: cases to fit, and where it may look."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from typing import Any, Literal, TypeAlias

from rea_env.errors import ReaError
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, Path, same
from rea_env.learn.observe.calls import Call
from rea_env.learn.values import is_scalar, texts_in
from rea_env.model.expressions import Apply, Expr, Read, generates
from rea_env.runtime.plans.context import Context, Entity, Variables


@frozen
class Case:
    """One observation: in this state, with these variables, the value was that."""

    context: Context
    variables: Variables
    value: Any = ABSENT
    call: Call | None = None
    #: What was worked out about the variables; shared by cases that differ only in their value.
    memo: dict[Any, Any] = field(default_factory=dict)

    def wanting(self, value: Any) -> Case:
        return Case(self.context, self.variables, value, self.call, self.memo)

    def binding(self, value: Any, /, **variables: Any) -> Case:
        # What was read from the other variables still holds.
        kept = {
            root: found
            for root, found in self.memo.items()
            if type(root) is Read and root.variable not in variables
        }
        return Case(self.context, {**self.variables, **variables}, value, self.call, kept)

    def evaluate(self, expression: Expr) -> Any:
        try:
            return self.context.evaluate(expression, self.variables)
        except ReaError:
            return ABSENT


@frozen
class Search:
    #: The field or member being explained.
    name: str
    #: Where values may come from, best first.
    roots: tuple[Expr, ...]
    #: `field` explains what a write stores, `answer` what a call says, `rule` what holds for all entities.
    purpose: Literal["field", "answer", "rule"]
    #: The only fields of `this` that may be read. None allows all.
    readable: frozenset[Path] | None = None
    #: The type and the field that will hold the value, which respell it.
    holder: tuple[str, Path] | None = None
    #: The field's value before the write.
    previous: Expr | None = None
    #: Values that the field has in other entities.
    peers: Sequence[Json] = ()
    #: The share of cases that must fit, among those in which the expression has a value.
    quorum: float = 1.0
    #: Whether an unexplained part of an object or a list may stay as it was recorded.
    may_guess: bool = False
    may_branch: bool = True
    #: Inside a field's value: the type, and the path through the field to the member being explained.
    within: tuple[str, Path] | None = None
    #: Members that count the application's writes, with what they count from.
    tickets: Mapping[str, int] = field(default_factory=dict)

    def inside(self, name: str | int, *roots: Expr) -> Search:
        """The search for one member of the value."""
        inner = name if type(name) is str else self.name
        outer = self.within or self.holder
        within = outer and (outer[0], (*outer[1], name) if type(name) is str else outer[1])
        roots = tuple(dict.fromkeys(roots + self.roots))
        return replace(self, name=inner, roots=roots, holder=None, previous=None, peers=(), within=within)


Explain: TypeAlias = Callable[[Sequence[Case], Search], Expr | None]
#: A proposer yields only expressions that it has checked against the cases.
Proposer: TypeAlias = Callable[[Sequence[Case], Search, Explain], Iterator[Expr]]


def fits(expression: Expr, cases: Sequence[Case], search: Search) -> bool:
    agreed = missed = 0
    allowed = len(cases) * (1 - search.quorum)
    for case in cases:
        value = case.evaluate(expression)
        if agrees(value, case, search):
            agreed += 1
        elif search.purpose != "rule" or value is not ABSENT:
            missed += 1
            if missed > allowed:
                return False
    if missed:
        # Always giving the usual value would also fit most cases.
        values = [case.value for case in cases]
        if 3 * missed > len(values) - max(map(values.count, values)):
            return False
    return agreed >= min(2, len(cases)) and agreed >= search.quorum * (agreed + missed)


def agrees(value: Any, case: Case, search: Search) -> bool:
    if same(value, case.value):
        return True
    if search.holder is None or not (value is None or type(value) is list):
        return False
    entity_type, slot = case.context.model.types[search.holder[0]], search.holder[1]
    if value is None or not value:
        return slot in entity_type.blanks and same(entity_type.blanks[slot], case.value)
    if slot not in entity_type.orders or type(case.value) is not list or len(value) != len(case.value):
        return False
    return all(element in case.value for element in value)


def is_constant(cases: Sequence[Case]) -> bool:
    return all(same(case.value, cases[0].value) for case in cases)


def is_word(value: Any) -> bool:
    """Whether a value could be one of a status's few choices: `true`, `null` or `in_review`."""
    return (
        value is None or type(value) is bool or (type(value) is str and re.sub("[-_]", "", value).isalpha())
    )


def is_pieced(value: Expr) -> bool:
    """Whether a rule puts text together. One example does not show which of its pieces are fixed."""
    return isinstance(value, Apply) and value.function == "concat" and not generates(value)


def holds_entities(value: Any) -> bool:
    return type(value) is Entity or (type(value) is list and any(type(item) is Entity for item in value))


def contents(value: Any) -> set[str]:
    """The texts in a value, or in an entity's own scalar fields."""
    if type(value) is Entity:
        return {text for member in value.row.values() if is_scalar(member) for text in texts_in(member)}
    return texts_in(value)
