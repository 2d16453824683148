"""One spelling for the dates, times, numbers and colours that people write in several."""

from __future__ import annotations

import re
from datetime import UTC, datetime, time

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    rf"(?<![\w./-])(?:\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?/\d\d?/\d{{4}}|(?P<day_first>\d\d?[.-]\d\d?[.-]\d{{4}})"
    rf"|(?:{_MONTH} {_DAY}|{_DAY}\.? (?:of )?{_MONTH}),? \d{{4}})"
)
_ZONE = r"(?: ?(?:z|utc|gmt)\b| ?[-+]\d\d:?\d\d)?"
_DAYS = re.compile(rf"{_DATE}(?:t00:00(?::00(?:\.0+)?)?(?:z|\+00:?00)?)?\b")
_MOMENTS = re.compile(rf"{_DATE}(?:(?:t|,? (?:at )?)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?{_ZONE})?\b")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:?\d\d)?)?", re.I)
# English reads `1,380` and `1.380` in its own way, so only what it cannot read is left to the others.
_FOREIGN_NUMBERS = {
    "de": r"\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,}|\d+,\d\d?",
    "fr": r"\d{1,3}(?: \d{3})+,\d\d?",
}
_COLOUR = re.compile(r"#?([0-9a-f]{6})", re.I)


def is_date(text: str) -> bool:
    return bool(_ISO.fullmatch(text))


def with_iso_dates(text: str, *, times: bool) -> str:
    """Lowercase text with each date as `2026-10-21`, or with its time as `2026-10-21t14:30:00z`.

    Slashes put the month first where that can be, and dots the day. A time without a zone is in UTC.
    """
    from dateutil import parser

    def respell(match: re.Match[str]) -> str:
        try:
            moment = parser.parse(match[0].upper(), dayfirst=bool(match["day_first"]))
            moment = moment.astimezone(UTC) if moment.tzinfo else moment
        except (ValueError, OverflowError):
            return match[0]
        spelled = moment.replace(tzinfo=None).isoformat("t")
        return spelled[:10] if moment.time() == time() else f"{spelled}z"

    return (_MOMENTS if times else _DAYS).sub(respell, text)


def with_english_numbers(text: str) -> str:
    """`1.380,50` as `1380.50`."""

    def respell(match: re.Match[str]) -> str:
        from babel.numbers import parse_decimal

        return str(parse_decimal(match[0].replace(" ", ""), locale=match.lastgroup))

    spellings = "|".join(f"(?P<{locale}>{pattern})" for locale, pattern in reversed(_FOREIGN_NUMBERS.items()))
    return re.sub(rf"(?<![\w.,])(?:{spellings})(?![.,]?\d)", respell, text)


def is_respelling(one: str, other: str) -> bool:
    """Whether two texts are one moment, or one colour."""
    colours = [_COLOUR.fullmatch(text) for text in (one, other)]
    # A word such as "Facade" is no colour.
    if colours[0] and colours[1] and not any(text.istitle() and text.isalpha() for text in (one, other)):
        return colours[0][1].lower() == colours[1][1].lower()
    if not (is_date(one) and is_date(other)):
        return False
    try:
        moments = [datetime.fromisoformat(text.upper()) for text in (one, other)]
    except ValueError:
        return False
    return len({each if each.tzinfo else each.replace(tzinfo=UTC) for each in moments}) == 1
