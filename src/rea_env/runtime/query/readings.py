"""The ways in which a key can be read as a scope, a field's name and an operator."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rea_env.frozen import frozen
from rea_env.model.query import Key, Steps
from rea_env.runtime.query.operators import operator_meanings

PLAIN = "{field}"
INFIX = "{field} {operator} "

_JOINT = re.compile(r"__|[_.:-]|(?<=[a-z])(?=[A-Z])|(?<=\w)(?=[<>!~]$)")
_MAX_NAME = 200


@frozen
class Reading:
    scope: Steps
    name: str
    operator: str
    style: str


def is_everyday(scope: Steps, style: str) -> bool:
    """Whether names are bare, as in `?status=`, which most applications allow for a few fields only."""
    return style == PLAIN and len(scope) == 1


def _decoration(operator: str) -> str:
    """`$gte` and `$in` are of one style, `_gte` of another."""
    return re.sub(r"[A-Za-z](?:.*[A-Za-z])?", "{operator}", operator)


def _endings(steps: Steps) -> Iterator[tuple[Steps, str, str]]:
    """The steps that name the field, the operator and the style."""
    *parents, last = steps
    yield steps, "", PLAIN
    if type(last) is not str or len(last) > _MAX_NAME:
        return
    if len(parents) > 1 and operator_meanings(last):
        yield tuple(parents), last, f"{PLAIN}[{_decoration(last)}]"
    for joint in _JOINT.finditer(last):
        before, after = last[: joint.start()], last[joint.end() :]
        if before and after and operator_meanings(after):
            # In `price>=5` the `=` was taken for the parameter's own.
            operator = after + "=" if after in "<>!" else after
            yield (*parents, before), operator, f"{PLAIN}{joint[0]}{{operator}}"
        if before and after and operator_meanings(before):
            yield (*parents, after), before, f"{{operator}}{joint[0]}{PLAIN}"


def readings(key: Key) -> tuple[Reading, ...]:
    """Every reading of a key, those that take more of it for the field's name first."""
    steps, operator = key[:-1], str(key[-1])
    return tuple(
        Reading(named[:depth], ".".join(map(str, named[depth:])), spelling, style)
        for named, spelling, style in ([(steps, operator, INFIX)] if operator else _endings(steps))
        for depth in range(1, len(named))
    )
