"""Text cut into words, and which words look like tokens and clocks."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from rea_env.jsonvalue import Json, kind_of, leaves

_ISO_CLOCK = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?"
_MAIL_CLOCK = r"[A-Z][a-z]{2}, \d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d (?:GMT|UTC|[+-]\d{4})"
_EPOCH_CLOCK = r"[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?(?![\w-])"
_PADDED_BASE64 = r"\A[\w+/-]{10,}={1,2}\Z"
#: The `2-` of a revision and the `cus_` of an id mean something, so they are not part of the token.
_TOKEN_PREFIX = r"(?:\d+|[a-z]+)[-_](?=[A-Za-z0-9]{14,}(?![\w-]))"
_WORD = re.compile(
    f"({_ISO_CLOCK}|{_MAIL_CLOCK}|{_EPOCH_CLOCK}|{_PADDED_BASE64}|{_TOKEN_PREFIX}|[\\w-]+)", re.ASCII
)
_CLOCK = re.compile(f"(?P<iso>{_ISO_CLOCK})|(?P<mail>{_MAIL_CLOCK})|{_EPOCH_CLOCK}", re.ASCII)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_LONG_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_DIGIT_THEN_LETTER = re.compile(r"\d[A-Za-z]")
#: In camelCase a capital starts a syllable; in random text it seldom does.
_ODD_CAPITAL = re.compile(r"(?<=[a-z0-9])[A-Z](?![a-z]{2})")
_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
DAY_SECONDS = 86_400


def split(text: str) -> list[str]:
    """The text in pieces: words at the odd indexes, and what lies between them at the even ones."""
    return _WORD.split(text)


def words_in(value: Json) -> set[str]:
    """The words of every member name, string and number in a value."""
    parts: set[object] = set()
    for path, leaf in leaves(value):
        parts.update(path)
        if kind_of(leaf) in ("string", "number"):
            parts.add(str(leaf))
    return {word for part in parts for word in _WORD.findall(str(part))}


def token_shape(word: str, *, names_entity: bool) -> str | None:
    """`uuid` or `opaque` for a word that looks random. An id needs to look less so than other text."""
    if _UUID.fullmatch(word):
        return "uuid"
    if names_entity and len(word) >= 8 and word.rstrip("=").isalnum() and not word.isdigit():
        return "opaque"
    runs = _LONG_RUN.findall(word)
    if any(map(_DIGIT_THEN_LETTER.search, runs)) or (len(word) >= 9 and len(_ODD_CAPITAL.findall(word)) >= 2):
        return "opaque"
    return None


@dataclass(frozen=True, slots=True)
class Clock:
    #: Since the epoch. A clock without a zone is read as UTC.
    seconds: float
    zoned: bool
    #: How the clock is written, whatever its time. Many writers drop a fraction that is zero.
    layout: str


def read_clock(word: str) -> Clock | None:
    """The time that a word tells: in ISO 8601, as in mail and HTTP, or counted from the epoch."""
    match = _CLOCK.fullmatch(word)
    if match is None:
        return None
    whole = re.sub(r"\.\d+", "", word)
    if match.lastgroup is None:
        return Clock(float(word) / 10 ** (len(whole) - 10), True, "0" * len(whole))
    try:
        moment = datetime.fromisoformat(word) if match["iso"] else parsedate_to_datetime(word)
    except ValueError:
        return None
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return Clock(seconds, moment.tzinfo is not None, re.sub(r"\d+|[A-Z][a-z]{2}", "0", whole))


def read_day(word: str) -> float | None:
    """The days from the epoch to a date such as 2030-03-17."""
    clock = read_clock(f"{word}T00:00Z") if _DAY.fullmatch(word) else None
    return None if clock is None else clock.seconds // DAY_SECONDS
