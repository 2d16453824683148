"""The ways applications spell a moment: reading one back, and writing another the same way."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Literal

from rea_env.frozen import frozen
from rea_env.jsonvalue import Json

_ISO = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:([T ])(\d\d:\d\d)(:\d\d)?(\.\d+)?( ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))?)?"
)
_MAIL = re.compile(r"[A-Z][a-z]{2}, (\d\d?) ([A-Z][a-z]{2}) (\d{4}) (\d\d:\d\d:\d\d)( (?:GMT|UTC|[+-]\d{4}))")
_EPOCH_TEXT = re.compile(r"\d{10}(?:\d{3})?")
_OFFSET = re.compile(r"([+-])(\d\d):?(\d\d)?")
# Spelled out because strftime follows the locale.
_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# A number counts as a moment between 2001 and 2096.
_EARLIEST, _LATEST = 10**9, 4 * 10**9


@frozen
class ClockFormat:
    kind: Literal["date", "minute", "iso", "mail", "epoch", "epoch-float", "epoch-text"]
    separator: str = ""
    #: Digits after the second; for epochs, the unit as a power of ten.
    fraction: int = 0
    zone: str = ""

    @property
    def resolution(self) -> int:
        """The seconds within which two moments may be spelled alike."""
        return {"date": 86400, "minute": 60}.get(self.kind, 1)

    def write(self, seconds: float) -> Json:
        if self.kind == "epoch-float":
            return float(seconds * 10**self.fraction)
        if self.kind in ("epoch", "epoch-text"):
            count = int(seconds * 10**self.fraction)
            return count if self.kind == "epoch" else str(count)
        moment = _EPOCH + timedelta(seconds=seconds + _offset(self.zone))
        day, time = moment.date().isoformat(), f"{moment:%H:%M:%S}"
        if self.kind == "date":
            return day
        if self.kind == "mail":
            month = _MONTHS[moment.month - 1]
            return f"{_DAYS[moment.weekday()]}, {moment.day:02} {month} {moment.year} {time}{self.zone}"
        if self.kind == "minute":
            return f"{day}{self.separator}{time[:5]}{self.zone}"
        digits = f"{moment.microsecond:06}".ljust(self.fraction, "0")[: self.fraction]
        return f"{day}{self.separator}{time}{'.' if digits else ''}{digits}{self.zone}"


def _offset(zone: str) -> int:
    match = _OFFSET.search(zone)
    return int(f"{match[1]}1") * (int(match[2]) * 3600 + int(match[3] or 0) * 60) if match else 0


def read_clock(value: Json) -> tuple[float, ClockFormat] | None:
    """The seconds since the epoch that a value spells, and how it spells them."""
    if type(value) is str:
        return _read_text(value) if 10 <= len(value) <= 40 else None
    if type(value) in (int, float) and value >= _EARLIEST:
        for unit in (0, 3, 6, 9):
            if _EARLIEST * 10**unit <= value < _LATEST * 10**unit:
                kind: Literal["epoch", "epoch-float"] = "epoch" if type(value) is int else "epoch-float"
                return value / 10**unit, ClockFormat(kind, fraction=unit)
    return None


@lru_cache(maxsize=8192)
def _read_text(text: str) -> tuple[float, ClockFormat] | None:
    if match := _ISO.fullmatch(text):
        day, separator, minute, second, fraction, zone = (part or "" for part in match.groups())
        time = f"{minute or '00:00'}{second}{fraction[:7]}"
        kind: Literal["iso", "minute", "date"] = "iso" if second else "minute" if minute else "date"
        spelling = ClockFormat(kind, separator, max(len(fraction) - 1, 0), zone)
    elif (match := _MAIL.fullmatch(text)) and match[2] in _MONTHS:
        day, time = f"{match[3]}-{_MONTHS.index(match[2]) + 1:02}-{int(match[1]):02}", match[4]
        spelling = ClockFormat("mail", zone=match[5])
    elif _EPOCH_TEXT.fullmatch(text) and (number := read_clock(int(text))):
        return number[0], ClockFormat("epoch-text", fraction=number[1].fraction)
    else:
        return None
    try:
        moment = datetime.fromisoformat(f"{day}T{time}+00:00")
    except ValueError:
        return None
    return (moment - _EPOCH).total_seconds() - _offset(spelling.zone), spelling
