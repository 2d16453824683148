"""Values that a Python caller hands in."""

from __future__ import annotations

from typing import Any

import simplejson

from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import ABSENT, Json, loads

_STRICT_ENCODER = simplejson.JSONEncoder(allow_nan=False, namedtuple_as_object=False)
_PLAIN_DEPTH = 8
_PLAIN_MAGNITUDE = 2**63


def copy_json(value: object) -> Json:
    """A caller's value as plain JSON that shares nothing with it, within the bounds of the wire."""
    if (copy := _plain_copy(value, _PLAIN_DEPTH)) is not ABSENT:
        return copy
    try:
        return loads(_STRICT_ENCODER.encode(value))
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidRequest(f"The value is not JSON: {error}", "Send JSON values only.") from error


def _plain_copy(value: Any, depth: int) -> Json:
    """Most calls send strings and small numbers, which need no round trip. ABSENT for any other value."""
    kind = type(value)
    if kind is dict and depth:
        copy = value.copy()
        for key, one in value.items():
            if type(one) is not str:
                one = copy[key] = _plain_copy(one, depth - 1)
            if type(key) is not str or one is ABSENT:
                return ABSENT
        return copy
    if kind is int or kind is float:
        return value if abs(value) < _PLAIN_MAGNITUDE else ABSENT
    if kind is list and depth:
        copy = [_plain_copy(one, depth - 1) for one in value]
        return ABSENT if ABSENT in copy else copy
    return value if kind is str or kind is bool or value is None else ABSENT
