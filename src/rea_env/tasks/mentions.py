"""The values that a text mentions: numbers, names, dates and truths, each only where it stands whole."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from rea_env.jsonvalue import Json
from rea_env.tasks.notation import is_date, with_english_numbers, with_iso_dates

Value: TypeAlias = str | Decimal | bool

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_SMALL.split())}
_WORDS |= {word: 20 + 10 * n for n, word in enumerate(_TENS.split())}

# A value is whole when no letter or digit continues it, directly or across a mark as in `v1.3` or `a-3`.
_OPENS, _CLOSES = r"(?<!\w)(?<!\w[-.@/:+'])", r"(?!\w)(?![-.@/:+]\w)"
_OPENING, _CLOSING = re.compile(_OPENS), re.compile(_CLOSES)
_UNITS = (
    "h|hrs?|mins?|ms|s|secs?|[mk]?g|[mck]m|[kmgt]i?b|px|pts?|pcs|in|ft|yd|mi|lbs?|oz|m?l|k?wh?|eur|usd|gbp"
)
_NUMBER = re.compile(
    rf"(?:{_OPENS}|(?<=[a-z]:))(?<!\.)"
    r"(?:-?(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d{1,3})?"
    rf"|(?:{_TENS.replace(' ', '|')})[- ](?:{'|'.join(_SMALL.split()[1:10])})|{'|'.join(_WORDS)}|none|no)"
    rf"(?=(?:(?<=\d)(?:{_UNITS}))?{_CLOSES})(?! (?:hundred|thousand|million|billion|dozen|problem)\b)"
)
_TRUTH = re.compile(r"\b(?:yes|true|no|false)\b")
_DATE = re.compile(rf"{_OPENS}\d{{4}}-\d\d-\d\d(?:t[\d:.]+z)?{_CLOSES}")
_MARKS = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "−": "-", "–": "-", "*": "", "`": ""})
_UNDERLINED = re.compile(r"(?<!\w)(__?)([^\W_](?:[^_]{0,200}[^\s_])?)\1(?!\w)")
_ESCAPED = re.compile(r"\\(?=[_*#$%.\[\]()-])")
_PLAIN = re.compile(r"[A-Za-z0-9.,:@#()-]+(?: [A-Za-z0-9.,:@#()-]+)*")
_COLOUR = re.compile(r"#[0-9a-f]{6}")
# Elsewhere "one" and "no" are as often "the one that" and "no idea" as they are numbers.
_BEFORE_A_COUNT = re.compile(r"(?:^|:|\b(?:is|are|was|were|has|only|just|exactly|found)|'s)[ \"']*$")
# How far before a value the words that qualify it may start.
_REACH = 32


class Mention(NamedTuple):
    start: int
    end: int
    value: Value


def normal(text: str) -> str:
    """Without the differences of case, spacing, quotation marks and Markdown emphasis."""
    if _PLAIN.fullmatch(text):
        return text.lower()
    plain = _ESCAPED.sub("", unicodedata.normalize("NFKC", text)).translate(_MARKS)
    return " ".join(_UNDERLINED.sub(r"\2", plain).casefold().split())


@lru_cache(maxsize=16384)
def phrase(text: str) -> str:
    """A reply may leave out the mark that ends a text, or that opens a colour."""
    said = normal(text)
    if is_date(said):
        return with_iso_dates(said, times=True)
    return said[1:] if _COLOUR.fullmatch(said) else said.rstrip(".!?") or said


def value_of(answer: Json) -> Value:
    if type(answer) is bool:
        return answer
    return phrase(answer) if type(answer) is str else Decimal(str(answer))


def lead(text: str, position: int) -> str:
    return text[max(position - _REACH, 0) : position]


class Finder:
    """Finds the values of the same sorts as those expected. Of texts, it knows only `phrases`."""

    def __init__(self, expected: set[Value], phrases: set[str]) -> None:
        self._phrases = phrases
        self._sorts = set(map(type, expected))
        self._dates = [value for value in expected if type(value) is str and _DATE.fullmatch(value)]
        # Where several numbers are asked for, `3,5` is two of them.
        self._is_one_number = self._sorts == {Decimal} and len(expected) == 1

    def read(self, text: str) -> tuple[str, list[Mention]]:
        """The text as it was searched, and the mentions in it."""
        text = normal(text)
        if self._dates:
            text = with_iso_dates(text, times=any("t" in date for date in self._dates))
        if self._is_one_number:
            text = with_english_numbers(text)
        mentions: list[Mention] = []
        # A name may hold another candidate or a number, so the longest reading of each place wins.
        for mention in sorted(self._find(text), key=lambda each: (each.start, -each.end)):
            if not mentions or mention.start >= mentions[-1].end:
                mentions.append(mention)
        return text, mentions

    def _find(self, text: str) -> Iterator[Mention]:
        for known in self._phrases:
            start = text.find(known) if known else -1
            while start >= 0:
                if _OPENING.match(text, start) and _CLOSING.match(text, start + len(known)):
                    yield Mention(start, start + len(known), known)
                start = text.find(known, start + 1)
        if bool in self._sorts:
            yield from (
                Mention(*match.span(), match[0] in ("yes", "true")) for match in _TRUTH.finditer(text)
            )
        if Decimal in self._sorts:
            yield from _numbers(text)
        if self._dates:
            yield from (Mention(*match.span(), match[0]) for match in _DATE.finditer(text))


def _numbers(text: str) -> Iterator[Mention]:
    for match in _NUMBER.finditer(text):
        if match[0] in ("one", "no") and not _BEFORE_A_COUNT.search(lead(text, match.start())):
            continue
        words = re.findall("[a-z]{2,}", match[0])
        value = sum(_WORDS.get(word, 0) for word in words) if words else match[0].replace(",", "")
        yield Mention(*match.span(), Decimal(value))
