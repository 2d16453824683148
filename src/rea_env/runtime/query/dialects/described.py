"""Conditions that name their field in a value: as an object, as a list, or in a parameter of its own."""

from __future__ import annotations

from collections.abc import Collection

from rea_env.jsonvalue import Json
from rea_env.model.query import Steps
from rea_env.runtime.query.conditions import Term
from rea_env.runtime.query.dialects.reader import Parts, Reader
from rea_env.runtime.query.operators import FIELD_MEMBERS, bare, operator_meanings

_OPERATOR_MEMBERS = ("operator", "op", "opr", "comparator", "comparison", "condition", "type", "matchmode")
_VALUE_MEMBERS = ("value", "values", "val")


def _member(value: dict[str, Json], names: Collection[str]) -> str | None:
    return next((name for name in value if bare(name) in names), None)


def read_described(reader: Reader, steps: Steps, value: Json) -> Parts:
    """`{field, operator, value}`, `{price: {operator, value}}` and Qdrant's `{key, range: {gte}}`."""
    if type(value) is not dict or len(steps) < 2:
        return None
    field, operand = _member(value, FIELD_MEMBERS), _member(value, _VALUE_MEMBERS)
    operator = _member(value, _OPERATOR_MEMBERS)
    if len(steps) > 2 and list(value) == ["value"] and operator_meanings(str(steps[-1])):
        return [reader.read(steps, value["value"])]
    if len(value) == 2 < len(steps) and operand and operator and operator_meanings(str(value[operator])):
        return [Term((*steps, str(value[operator])), value[operand], steps)]
    if field is None or type(value[field]) is not str:
        return None
    named = (*steps, *value[field].split("."))
    if operand is None:
        operators = {name: member for name, member in value.items() if name not in (field, operator)}
        if not operators or bare(field) == "name" or not all(operator_meanings(str(n)) for n in operators):
            return None
        bounds = operators.pop("range") if type(operators.get("range")) is dict else {}
        return [reader.read(named, operators | bounds)]
    term = Term((*named, str(value[operator]) if operator else ""), value[operand], steps)
    is_blank = value[operand] in (None, "") and operator is None
    return [None if is_blank else term, reader.read_others(steps, value, field, operand, operator)]


def read_paired(reader: Reader, steps: Steps, value: Json) -> Parts:
    """`filter_by=price&filter_value=5`, with or without `filter_op=gt`."""
    for operand in value if type(value) is dict else ():
        word = bare(operand)
        if word == "search" or (word.endswith("value") and word != "value"):
            stem = word.removesuffix("value")
            field = _member(value, [stem + ending for ending in ("by", "field", "key", "column")])
            operator = _member(value, [stem + ending for ending in ("op", "operator", "comparator")])
            if field and type(value[field]) is str and value[field].isidentifier() and value[operand]:
                key = (*steps, operand, value[field], str(value[operator]) if operator else "=")
                term = Term(key, value[operand], (*steps, operand))
                return [term, reader.read_others(steps, value, field, operand, operator)]
    return None


def read_triples(reader: Reader, steps: Steps, value: Json) -> Parts:
    """Odoo's `["price", ">", 5]`, Frappe's `["Book", "price", ">", 5]` and `{"price": [">", 5]}`."""
    if type(value) is not list or not 2 <= len(value) <= 4 or any(type(v) is not str for v in value[:-1]):
        return None
    *names, operator, operand = value
    # Two or four plain words are more likely values.
    is_telling = len(value) == 3 or not operator.isalpha() or operator == "like" or type(operand) is list
    if not (is_telling and operator_meanings(operator) and (names or len(steps) > 2)):
        return None
    return [Term((*steps, *(names[-1].split(".") if names else ()), operator), operand, steps)]
