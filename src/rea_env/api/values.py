"""Values that a Python caller hands in."""

from __future__ import annotations

import simplejson

from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import Json, loads

_STRICT_ENCODER = simplejson.JSONEncoder(allow_nan=False, namedtuple_as_object=False)


def copy_json(value: object) -> Json:
    """A caller's value as plain JSON that shares nothing with it, within the bounds of the wire."""
    if type(value) is dict:
        # Most calls send a few strings and ids, which need no round trip.
        for key, one in value.items():
            if type(key) is not str or not (type(one) is str or (type(one) is int and one.bit_length() < 64)):
                break
        else:
            return value.copy()
    try:
        return loads(_STRICT_ENCODER.encode(value))
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidRequest(f"The value is not JSON: {error}", "Send JSON values only.") from error
