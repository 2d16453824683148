"""JSON values on their way between the store, whose rows never change, and a handler, which changes them."""

from __future__ import annotations

import marshal
from collections.abc import Mapping
from copy import deepcopy
from decimal import Decimal
from typing import Any

from rea_env.jsonvalue import Json, Path, pointer

_SCALARS = frozenset({str, int, bool, type(None)})
# The last version of marshal that writes a value the same way whatever parts of it are shared.
_UNSHARED = 2


def spelling(value: Any) -> bytes | None:
    """Bytes that are equal only for the same JSON. None for a Decimal, which marshal does not know."""
    try:
        return marshal.dumps(value, _UNSHARED)
    except ValueError:
        return None


def copied(value: Json, spelled: bytes | None = None) -> Json:
    """A deep copy of a JSON value. `spelled` is its `spelling`, if that is at hand."""
    spelled = spelled or spelling(value)
    return deepcopy(value) if spelled is None else marshal.loads(spelled)


def unchanged(copy: Any, original: Json, spelled: bytes | None = None) -> bool:
    """Whether a copy still spells the same JSON. Equality does not tell, since `True == 1 == 1.0`."""
    if (now := spelling(copy)) is None:
        return bool(copy == original) and repr(copy) == repr(original)
    return now == (spelled or spelling(original))


def as_json(value: Any, path: Path = ()) -> Json:
    """A copy of what a handler wrote, in plain types. What is not JSON is a TypeError with its place."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, Mapping):
        if strange := [name for name in value if type(name) is not str or name.startswith("\0")]:
            raise TypeError(f"the member name {strange[0]!r} at {pointer(path) or '/'} is not text")
        return {
            name: one if type(one) in _SCALARS else as_json(one, (*path, name)) for name, one in value.items()
        }
    if isinstance(value, list | tuple):
        return [as_json(one, (*path, index)) for index, one in enumerate(value)]
    if isinstance(value, float | Decimal) and Decimal(value).is_finite():
        return value
    # An enum's member is its text or number.
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int(value)
    what = value if isinstance(value, float | Decimal) else f"a {type(value).__name__}"
    raise TypeError(f"{pointer(path) or 'the value'} is {what}, which is not JSON")
