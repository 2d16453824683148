"""Whether an operand is like those that were recorded. An application may refuse another, or misread it."""

from __future__ import annotations

from rea_env.jsonvalue import Json, text_of
from rea_env.model.query import Comparison, Filter, Fixed, Order
from rea_env.runtime.query.comparing import ORDERS, instant_of, number_of, operands_of, truth_of
from rea_env.runtime.query.operators import NULL_WORDS
from rea_env.runtime.query.table import Table

#: The form of a flag that is off, and of values that come as a list.
OFF, LISTED = "off", "listed"
_SPELLED_LIKE = {"false": "true", "0": "1", "no": "yes"}


def _forms_of_one(comparison: Comparison, operand: Json) -> tuple[str, ...]:
    text = text_of(operand).lower()
    if text in NULL_WORDS:
        return (text,)
    if comparison.kind == "boolean":
        spelling = _SPELLED_LIKE.get(text, text)
        return (spelling,) if truth_of(operand) else (spelling, OFF)
    if comparison.operator not in ORDERS or comparison.kind:
        return ()
    if instant_of(operand) is None:
        return ("text" if number_of(operand) is None else "number",)
    return ("date" if len(text) == len("2024-03-05") else "time",)


def forms_of(comparison: Comparison, operand: Json) -> set[str]:
    """What sets an operand apart: `{"date"}` of a bound `2024-03-05`, `{"true", "off"}` of a flag `false`."""
    forms = {form for each in operands_of(comparison, operand) for form in _forms_of_one(comparison, each)}
    return forms | {LISTED} if type(operand) is list else forms


def is_a_stranger(known: Filter, comparison: Comparison, operand: Json, table: Table) -> bool:
    """Whether a state or a category is asked for that no recording and no row has, as by `status=opne`."""
    if not known.choices:
        return False
    new = set(map(text_of, operands_of(comparison, operand))) - known.choices
    if len(new) != 1:
        return bool(new)
    holders, _ = table.find(Fixed(Comparison(comparison.fields), new.pop()), (), (), Order())
    return not holders
