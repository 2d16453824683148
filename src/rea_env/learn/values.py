"""What values look like: which are telling, which were generated, and in what pattern."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import TypeVar

from rea_env.jsonvalue import ABSENT, Json, leaves
from rea_env.model.clocks import read_clock
from rea_env.model.expressions import TOKEN_ALPHABETS
from rea_env.runtime.plans.functions import is_blank
from rea_env.runtime.store import key_text

T = TypeVar("T")

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_TOKEN = re.compile(r"(?:[A-Za-z]{1,8}[_-])?[\w-]{8,}={0,2}", re.A)
_SHORT_GROUP = re.compile(r"^[0-9]{2}(?=-)|(?<=-)[0-9]{2}$")
_PREFIX = re.compile(r"[A-Za-z]{1,8}_(?:[a-z]{1,8}_)?|W/|[a-z]{2,12}-")
_CLASS_CHANGE = re.compile(r"(?<=\d)[A-Za-z]|(?<=[A-Za-z])\d|(?<=[a-z])[A-Z]")
NUMBERS = frozenset({int, float, Decimal})
_SCALARS = NUMBERS | {str}
AMOUNT = re.compile(r"-?\d{1,18}\.\d{1,8}")
_CAMEL_CASE = re.compile(r"[a-z]{2,}(?:[A-Z][a-z]{2,}|By|Id|To|Of)+|(?:[A-Z][a-z]{2,}|By|Id|To|Of)+")
_DIGITS, _HEX, _UPPER_HEX, _LOWER, _UPPER, _ANY, _VARIANT = TOKEN_ALPHABETS


def is_scalar(value: Json) -> bool:
    """Whether a value is a number or some text."""
    return type(value) in _SCALARS and value != ""


@lru_cache(maxsize=16384)
def _opaque(text: str) -> bool:
    if text.endswith('"'):
        # An entity tag.
        text = text.removeprefix("W/").strip('"')
    if not _TOKEN.fullmatch(text):
        return False
    changes = len(_CLASS_CHANGE.findall(text))
    if _CAMEL_CASE.fullmatch(text):
        return False
    return bool(UUID.fullmatch(text)) or changes >= 4 or (changes >= 2 and len(text) >= 12 and text.isalnum())


def is_opaque(value: Json) -> bool:
    """Whether a value looks like a token that no person chose."""
    return type(value) is str and _opaque(value)


def is_telling(value: Json) -> bool:
    """Whether meeting a value twice is unlikely to be chance."""
    if type(value) is str:
        return len(value) >= 3 and not (value.isdigit() and len(value) < 4)
    if type(value) in (dict, list):
        return any(is_telling(leaf) for _, leaf in leaves(value) if not is_blank(leaf))
    return is_scalar(value) and (abs(value) > 20 or value != int(value))


def is_moment(value: Json) -> bool:
    return read_clock(value) is not None


def fixed_decimals(values: Sequence[Json]) -> int:
    """2 for `["4.80", "9.25", None]`. 0 unless a last zero shows that amounts are padded to one length."""
    texts = [value for value in values if value is not None and value is not ABSENT]
    if not all(type(text) is str and AMOUNT.fullmatch(text) for text in texts):
        return 0
    lengths = {len(text.partition(".")[2]) for text in texts}
    return lengths.pop() if len(lengths) == 1 and any(text.endswith("0") for text in texts) else 0


def texts_in(value: Json) -> set[str]:
    """The scalars inside a value, as text."""
    return {key_text(leaf) for _, leaf in leaves(value) if is_scalar(leaf)}


def spread(items: list[T], most: int) -> list[T]:
    """At most so many items, from all over a list and with its last."""
    if len(items) <= most:
        return items
    return [items[round(i * (len(items) - 1) / max(1, most - 1))] for i in range(most)]


def token_pattern(samples: Sequence[str]) -> str:
    """A pattern for new tokens that look like these."""
    sample = samples[0]
    if UUID.fullmatch(sample):
        digit, variant = (_HEX, _VARIANT) if sample == sample.lower() else (_UPPER_HEX, "8")
        return "-".join((digit * 8, digit * 4, sample[14] + digit * 3, variant + digit * 3, digit * 12))
    match = _PREFIX.match(sample)
    prefix = match[0] if match and all(other.startswith(match[0]) for other in samples) else ""
    if prefix.endswith("-") and len(set(samples)) == 1:
        # The first group of one token may be all letters by chance.
        prefix = ""
    used = {character for other in samples for character in other[len(prefix) :] if character.isalnum()}
    alphabet = next((name for name, letters in TOKEN_ALPHABETS.items() if used <= set(letters)), _ANY)
    body = sample[len(prefix) :]

    # A group as short as the `00` of a trace id is a version or a flag.
    flags = {at for match in _SHORT_GROUP.finditer(body) for at in range(*match.span())}

    def stays(position: int) -> bool:
        everywhere = all(other[len(prefix) + position :][:1] == body[position] for other in samples)
        return everywhere and (position in flags or not body[position].isalnum())

    return prefix + "".join(body[i] if stays(i) else alphabet for i in range(len(body)))
