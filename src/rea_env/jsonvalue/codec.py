"""JSON text in and out, with exact numbers and bounded depth."""

from __future__ import annotations

import json.encoder
import re
from decimal import Decimal, InvalidOperation
from itertools import accumulate

import simplejson

from rea_env.jsonvalue.values import Json
from rea_env.limits import LIMITS

_NOT_BRACKET = re.compile(r"[^\[\]{}]+")
_DEPTH_STEP = {"[": 1, "{": 1, "]": -1, "}": -1}
# No other thread runs during one operation on a text, so a long one is taken in slices.
_SLICE = 2**18


class JsonError(ValueError):
    """Text that is not JSON, or is past a bound. The message never quotes the text."""


def _too_long() -> JsonError:
    return JsonError(f"a number is longer than {LIMITS.number_characters} characters")


def _parse_int(literal: str) -> int:
    if len(literal) > LIMITS.number_characters:
        raise _too_long()
    return int(literal)


def _parse_float(literal: str) -> float | Decimal:
    if len(literal) > LIMITS.number_characters:
        raise _too_long()
    number = float(literal)
    if repr(number) == literal:
        return number
    try:
        exact = Decimal(literal)
    except InvalidOperation as error:
        raise JsonError("a number's exponent is out of range") from error
    return number if Decimal(repr(number)) == exact else exact


_decoder = simplejson.JSONDecoder(parse_float=_parse_float, parse_int=_parse_int)
_encoder = simplejson.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), check_circular=False, namedtuple_as_object=False
)

# Both libraries build an encoder for each value, which takes longer than encoding an entity. This one is
# built once. It raises TypeError for a Decimal or RawJSON, which are then simplejson's.
_encode_plain = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, json.JSONEncoder().default, json.encoder.encode_basestring, None, ":", ",", False, False, False
)


def _too_deep(text: str, depth: int) -> bool:
    if text.count("[") + text.count("{") <= depth:
        return False
    unescaped = text.replace("\\\\", "").replace('\\"', "") if "\\" in text else text
    level = quotes = 0
    for start in range(0, len(unescaped), _SLICE):
        parts = unescaped[start : start + _SLICE].split('"')
        brackets = _NOT_BRACKET.sub("", "".join(parts[quotes % 2 :: 2]))
        levels = list(accumulate(map(_DEPTH_STEP.__getitem__, brackets), initial=level))
        if max(levels) > depth:
            return True
        level, quotes = levels[-1], quotes + len(parts) - 1
    return False


def loads(data: str | bytes | bytearray, *, depth: int = LIMITS.json_depth) -> Json:
    """Parse JSON text, given as a string or as UTF-8. A number that no float holds becomes a Decimal."""
    try:
        text = data if isinstance(data, str) else data.decode()
        if _too_deep(text, depth):
            raise JsonError(f"it is nested deeper than {depth} levels")
        return _decoder.decode(text)
    except UnicodeDecodeError as error:
        raise JsonError(f"byte {error.start} is not UTF-8") from error
    except simplejson.JSONDecodeError as error:
        ended = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        problem = "it ends early" if ended else "it has a syntax error"
        raise JsonError(f"{problem} at line {error.lineno}, column {error.colno}") from error


def loads_from(text: str, start: int) -> tuple[Json, int]:
    """The value that begins at `start`, and where it ends. Only the stack bounds its depth."""
    try:
        return _decoder.raw_decode(text, start)
    except simplejson.JSONDecodeError as error:
        raise JsonError("it ends early, or has a syntax error") from error


def dumps(value: Json) -> str:
    """Compact JSON text. It may hold lone surrogates; `dumps_bytes` escapes them."""
    try:
        return "".join(_encode_plain(value, 0))
    except TypeError:
        return _encoder.encode(value)


def dumps_bytes(value: Json) -> bytes:
    """Compact JSON as valid UTF-8."""
    return dumps(value).encode("utf-8", "backslashreplace")
