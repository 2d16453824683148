"""Values that a Python caller hands in."""

from __future__ import annotations

import simplejson

from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import ABSENT, Json, loads

_STRICT_ENCODER = simplejson.JSONEncoder(allow_nan=False, namedtuple_as_object=False)


def copy_json(value: object) -> Json:
    """A caller's value as plain JSON that shares nothing with it, within the bounds of the wire."""
    if (copy := _plain_copy(value, 3)) is not ABSENT:
        return copy
    try:
        return loads(_STRICT_ENCODER.encode(value))
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidRequest(f"The value is not JSON: {error}", "Send JSON values only.") from error


def _plain_copy(value: object, depth: int) -> Json:
    """Most calls send a few strings and ids, which need no round trip. ABSENT for any other value."""
    if type(value) is not dict or not depth:
        is_plain = value is None or type(value) is bool or (type(value) is int and value.bit_length() < 64)
        return value if is_plain else ABSENT
    copy = value.copy()
    for key, one in value.items():
        if type(one) is not str:
            one = copy[key] = _plain_copy(one, depth - 1)
        if type(key) is not str or one is ABSENT:
            return ABSENT
    return copy
