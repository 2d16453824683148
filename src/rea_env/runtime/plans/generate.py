"""Generated values. They depend only on the episode's own history, so equal calls give equal bytes."""

from __future__ import annotations

import base64
import hashlib
import re

from rea_env.jsonvalue import Json
from rea_env.model.expressions import TOKEN_ALPHABETS, Sequence, Token
from rea_env.runtime.store import Bucket, Index, Store, values_at

_LAST_NUMBER = re.compile(r"(\d{1,30})\D*$")
# The leading characters of a sortable id that tell its time, and the next, which order one write's ids.
_TIME_DIGITS, _DRAW_DIGITS = 8, 2


def token(pattern: str, seed: str) -> str:
    draws = hashlib.shake_256(seed.encode("utf-8", "replace")).digest(len(pattern))
    alphabets = (TOKEN_ALPHABETS.get(character, character) for character in pattern)
    return "".join(alphabet[draw % len(alphabet)] for alphabet, draw in zip(alphabets, draws, strict=True))


def later_token(node: Token, drawn: str, writes: int, draw: int) -> str:
    """A drawn token whose start is replaced, so that it sorts after the recorded ones and earlier writes'."""
    places = [place for place, character in enumerate(node.pattern) if character in TOKEN_ALPHABETS]
    digits = sorted(TOKEN_ALPHABETS[node.pattern[places[0]]])
    number = 0
    for place in places[:_TIME_DIGITS]:
        number = number * len(digits) + digits.index(node.after[place])
    number = (number + writes) * len(digits) ** _DRAW_DIGITS + draw
    characters = list(drawn)
    for place in reversed(places[: _TIME_DIGITS + _DRAW_DIGITS]):
        number, digit = divmod(number, len(digits))
        characters[place] = digits[digit]
    return "".join(characters)


def decoded(value: Json) -> str | None:
    """The printable text that a value holds in base64, if it does."""
    try:
        text = base64.b64decode(value, validate=True).decode("ascii")
    except (TypeError, ValueError):
        return None
    return text if text.isprintable() else None


def number_in(value: Json, encoded: bool = False) -> int | None:
    """The number that a sequence put into a value such as 7, "7", "OPS-7" or the base64 of "Pet:7"."""
    if encoded:
        value = decoded(value)
    if type(value) is str and (match := _LAST_NUMBER.search(value)):
        return int(match[1])
    return value if type(value) is int else None


def next_number(sequence: Sequence, store: Store, index: Index, bucket: Bucket) -> int:
    name = (sequence.type, sequence.slot, index, bucket)

    def largest(rows: list[Json]) -> int:
        numbers = (
            number_in(value, sequence.encoded) for row in rows for value in values_at(row, sequence.slot)
        )
        return max((number for number in numbers if number is not None), default=sequence.start - 1)

    base = store.base
    held = base.index(sequence.type, index).get(bucket)
    if held and name not in base.memo:
        base.memo[name] = largest([base.rows[sequence.type][serial] for serial in held])
    # Only the newest row can hold a number that a caller chose since the sequence last gave one.
    delta = store.delta(sequence.type, index, bucket)
    recent = [max(delta)] if delta and name in store.sequences else delta
    written = largest([store.get(sequence.type, serial) for serial in recent])
    number: int = 1 + max(base.memo.get(name, written), written, store.sequences.get(name, written))
    store.advance(name, number)
    return number
