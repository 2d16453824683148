"""Generated values. They depend only on the episode's own history, so equal calls give equal bytes."""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Iterable

from rea_env.jsonvalue import Json, dig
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
    name, base = (sequence.type, sequence.slot, index, bucket), store.base
    written = store.delta(sequence.type, index, bucket)
    number: int | None = store.sequences.get(name)
    if number is None:
        held = base.index(sequence.type, index).get(bucket)
        if held and name not in base.memo:
            base.memo[name] = max(_numbers(sequence, map(base.rows[sequence.type].get, held)))
        number = max(_numbers(sequence, (store.get(sequence.type, serial) for serial in written)))
        number = max(number, base.memo.get(name, number), sequence.taken or number)
    elif written:
        # Only the newest row can hold a number that a caller chose since the sequence last gave one.
        newest = store.next_serial - 1
        row = store.get(sequence.type, newest if newest in written else max(written))
        if dig(row, sequence.slot) != number:
            number = max(number, *_numbers(sequence, [row]))
    store.advance(name, number + 1)
    return number + 1


def _numbers(sequence: Sequence, rows: Iterable[Json]) -> list[int]:
    """Those that the rows hold, or else the one before the sequence's first."""
    found = (number_in(value, sequence.encoded) for row in rows for value in values_at(row, sequence.slot))
    return [number for number in found if number is not None] or [sequence.start - 1]
