"""Values that start with an operator: PostgREST's `price=gte.5`, Redmine's `subject=~word`."""

from __future__ import annotations

import re
from contextlib import suppress

from rea_env.jsonvalue import Json, JsonError, loads
from rea_env.model.query import Steps
from rea_env.runtime.query.conditions import Term, group
from rea_env.runtime.query.dialects.reader import Parts, Reader
from rea_env.runtime.query.operators import operator_meanings

_PREFIX = re.compile(
    r"(not\.|\$not:)?(?:\$?([A-Za-z_]{2,12})(?:[.:]|(?<=^[gl][te])(?=\d))|(!~|!=|><|[<>]=?|[~!^]))(.+)", re.S
)


def _operand(operator: str, text: str) -> Json:
    """The values in `(a,"b c")`, `{a,b}` or `["a","b"]`, or else the text."""
    # In `contains:[draft]` the brackets are text.
    takes_several = operator_meanings(operator)[0].operator in ("eq", "between")
    if text[0] + text[-1] not in ("()", "{}", "[]" if takes_several else ""):
        return text
    if text[0] == "[":
        with suppress(JsonError):
            return loads(text, depth=1)
    return [quoted or word for quoted, word in re.findall(r'\s*"([^"]*)"|([^,]+)', text[1:-1])]


def split_prefix(text: Json) -> tuple[bool, str, Json] | None:
    """`(True, "in", ["a", "b"])` of `not.in.(a,b)`."""
    match = _PREFIX.fullmatch(text) if type(text) is str else None
    if not match or not operator_meanings(operator := match[2] or match[3]):
        return None
    negated = bool(match[1]) or operator.startswith("!")
    return negated, operator.removeprefix("!").removeprefix("="), _operand(operator, match[4])


def read_prefixed(reader: Reader, steps: Steps, value: Json) -> Parts:
    # After an operator, as in `{"$regex": "^a"}`, a value is only an operand.
    if steps in reader.syntax.languages or (len(steps) > 2 and operator_meanings(str(steps[-1]))):
        return None
    if type(value) is list and any(map(split_prefix, value)):
        return [reader.read(steps, each) for each in value]
    if not (prefixed := split_prefix(value)):
        return None
    negated, operator, operand = prefixed
    term = Term((*steps, operator), operand, steps)
    return [group("not", [term]) if negated else term]
