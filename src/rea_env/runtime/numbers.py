"""Numbers that a client would alter by reading them as doubles."""

from __future__ import annotations

import re
from decimal import Decimal

from rea_env.jsonvalue import Json

_FIRST_UNSAFE_INTEGER = 2**53
# From here on ECMAScript writes an exponent, so no reader takes the number for an exact integer.
_FIRST_EXPONENT_SPELLING = 10**21

# With this, any long number is a run of zeros, and any exponent is `0E+`.
_AS_DIGITS = bytes.maketrans(b"123456789.-e", b"0000000000+E")
_LOOK_BACK = 32
_STRING_OR_NUMBER = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"|(-?\d[\d.eE+-]*+)', re.S)


def is_unsafe(value: Json) -> bool:
    """Whether `value` is a number that `data/add` refuses."""
    if type(value) is Decimal:
        return True
    if type(value) not in (int, float) or abs(value) < _FIRST_UNSAFE_INTEGER:
        return False
    return abs(value) < _FIRST_EXPONENT_SPELLING or _differs_as_double(repr(value))


def may_hold_unsafe(serialized: bytes) -> bool:
    """A quick test of JSON that `dumps_bytes` wrote. It errs only towards True."""
    digits = serialized.translate(_AS_DIGITS)
    for mark in (b"0000000000000000", b"0E+"):
        at = digits.find(mark)
        while at >= 0:
            # Ids and digests hold such marks too, but only a number follows punctuation.
            if digits[max(at - _LOOK_BACK, 0) : at].rstrip(b"0+")[-1:] in (b":", b",", b"[", b""):
                return True
            at = digits.find(mark, at + len(mark))
    return False


def loses_precision(serialized: bytes) -> bool:
    """Whether JSON that `dumps_bytes` wrote holds a large integer, or a number that no double holds."""
    return may_hold_unsafe(serialized) and any(
        _is_lossy(literal.decode()) for literal in _STRING_OR_NUMBER.findall(serialized) if literal
    )


def _is_lossy(literal: str) -> bool:
    if literal.lstrip("-").isdigit():
        return abs(int(literal)) >= _FIRST_UNSAFE_INTEGER
    return _differs_as_double(literal)


def _differs_as_double(literal: str) -> bool:
    return Decimal(repr(float(literal))) != Decimal(literal)
