"""The canonical form of RFC 8785, from which Evidence ids and view digests are made."""

from __future__ import annotations

import hashlib
import math
from decimal import Decimal

import simplejson

from rea_env.jsonvalue.codec import JsonError
from rea_env.jsonvalue.values import Json

_LARGEST_EXACT_INTEGER = 2**53
# simplejson escapes strings exactly as the RFC does, so only member order and numbers need preparing.
_encoder = simplejson.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False)


def _ecmascript(number: float) -> str:
    """Both languages print the shortest digits that read back; they differ in where the point goes."""
    if not math.isfinite(number):
        raise JsonError("a number is too large for a double")
    if number == 0:
        return "0"
    digits = Decimal(repr(number)).normalize()
    return format(digits, "f" if 1e-6 <= abs(number) < 1e21 else "e")


def _utf16(name: str) -> bytes:
    return name.encode("utf-16-be", "surrogatepass")


def _prepared(value: Json) -> Json:
    kind = type(value)
    if kind is dict:
        names = sorted(value) if "".join(value).isascii() else sorted(value, key=_utf16)
        return {name: item if type(item := value[name]) is str else _prepared(item) for name in names}
    if kind is list or kind is tuple:
        return [item if type(item) is str else _prepared(item) for item in value]
    if kind is float and 1e-4 <= abs(value) < _LARGEST_EXACT_INTEGER:
        return int(value) if value.is_integer() else value
    if kind is float or kind is Decimal or (kind is int and abs(value) > _LARGEST_EXACT_INTEGER):
        return simplejson.RawJSON(_ecmascript(float(Decimal(value))))
    return value


def canonical(value: Json) -> bytes:
    """The canonical UTF-8 of a value. Every number is read as a double; lone surrogates are escaped."""
    return _encoder.encode(_prepared(value)).encode("utf-8", "backslashreplace")


def digest(value: Json) -> str:
    """The SHA-256 of the canonical form, in hexadecimal."""
    return hashlib.sha256(canonical(value)).hexdigest()
