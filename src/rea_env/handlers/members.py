"""Taking a body's members by short rules, so that a handler holds no validation code of its own."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rea_env.handlers.parameters import KINDS, Annotation
from rea_env.handlers.table import Table
from rea_env.handlers.values import copied
from rea_env.jsonvalue import ABSENT, Json, kind_of, same


class Invalid(Exception):
    """Raised by a function among the rules of `Call.take`, to tell `App.invalid` what is wrong with a value.

    raise Invalid("Ensure this field has no more than 80 characters.")
    """

    def __init__(self, problem: Json) -> None:
        self.problem = problem


def taken(body: Json, rules: Mapping[str, Any], *, partial: bool) -> tuple[dict[str, Json], dict[str, Json]]:
    """The members that the rules name, and what is wrong with the others. `Call.take` gives the rules."""
    values: dict[str, Json] = {}
    problems: dict[str, Json] = {}
    for name, rule in rules.items():
        value = body.get(name, ABSENT)
        if value is ABSENT and partial:
            continue
        try:
            values[name] = _default(rule) if value is ABSENT else _accepted(value, rule)
        except Invalid as wrong:
            problems[name] = wrong.problem
    return values, problems


def _default(rule: Any) -> Json:
    if callable(rule) or isinstance(rule, Table | set):
        raise Invalid("missing")
    return copied(rule[0] if isinstance(rule, tuple) else rule)


def _accepted(value: Json, rule: Any) -> Json:
    if isinstance(rule, tuple | set) and any(same(value, choice) for choice in rule):
        return value
    if isinstance(rule, tuple):
        # `(None, table)` and `("0.0", money)` are a default with the rule for other values.
        if len(rule) == 2 and (callable(rule[1]) or isinstance(rule[1], Table)):
            return value if value == "" == rule[0] else _accepted(value, rule[1])
        raise Invalid("choice")
    if isinstance(rule, set):
        raise Invalid("choice")
    if rule is None:
        return value
    if value is None:
        raise Invalid("null")
    if isinstance(rule, Table):
        if kind_of(value) not in ("string", "number"):
            raise Invalid("type")
        if value not in rule:
            raise Invalid("dangling")
        return rule._key_of(rule[value])
    if callable(rule) and rule not in (str, int, float, bool, list, dict):
        try:
            return rule(value)
        except (ValueError, TypeError, ArithmeticError, AttributeError):
            raise Invalid("type") from None
    kind = rule if isinstance(rule, type) else type(rule)
    if kind is float and kind_of(value) == "number":
        return float(value)
    if kind in (int, float, bool) and type(value) is str:
        return _accepted(value, Annotation(KINDS[kind]).read)
    if type(value) is not kind:
        raise Invalid("type")
    if rule is str and not str(value).strip():
        raise Invalid("blank")
    return value
