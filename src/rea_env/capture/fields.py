"""Lenient readers for the small members that HAR entries and browser events share."""

from __future__ import annotations

import math
import re
from datetime import UTC, datetime
from typing import TypeAlias

from rea_env.capture.redaction import is_credential_header
from rea_env.jsonvalue import Json, kind_of

Headers: TypeAlias = tuple[tuple[str, str], ...]

_METHOD = re.compile(r"[A-Za-z][A-Za-z_-]*")
_SHOWN_ORDINALS = 5


class Notes:
    """Warnings about single records, gathered by cause so that a large capture gives few."""

    def __init__(self) -> None:
        self._ordinals: dict[str, list[int]] = {}

    def add(self, ordinal: int, cause: str) -> None:
        self._ordinals.setdefault(cause, []).append(ordinal)

    def warnings(self) -> tuple[str, ...]:
        return tuple(f"{_records(ordinals)}: {cause}" for cause, ordinals in self._ordinals.items())


def _records(ordinals: list[int]) -> str:
    shown = ", ".join(map(str, ordinals[:_SHOWN_ORDINALS]))
    rest = len(ordinals) - _SHOWN_ORDINALS
    return f"{'Entry' if len(ordinals) == 1 else 'Entries'} {shown}" + (
        f" and {rest} more" if rest > 0 else ""
    )


def string_at(holder: Json, name: str) -> str | None:
    member = holder.get(name) if type(holder) is dict else None
    return member if type(member) is str else None


def number_of(value: Json) -> float | None:
    """A finite number, also when it was written as text."""
    if kind_of(value) not in ("number", "string"):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def method_of(holder: Json) -> str | None:
    method = (string_at(holder, "method") or "").strip()
    return method.upper() if _METHOD.fullmatch(method) else None


def status_of(value: Json) -> int | None:
    """Producers write 0 or -1 for a request that failed."""
    number = number_of(value)
    return int(number) if number is not None and 100 <= number < 600 else None


def never_has_body(method: str, status: int | None) -> bool:
    return status is not None and (method == "HEAD" or status in (204, 205, 304))


def headers_of(listed: Json) -> Headers:
    """Lower-case names with text values, without pseudo-headers and credentials."""
    if type(listed) is dict:
        listed = [{"name": name, "value": value} for name, value in listed.items()]
    headers = []
    for item in listed if type(listed) is list else ():
        name = string_at(item, "name")
        if name and name[0] != ":" and not is_credential_header(name):
            value = item.get("value")
            if type(value) is str:
                headers.append((name.lower(), value))
            else:
                parts = value if type(value) is list else [value]
                headers += [(name.lower(), str(p)) for p in parts if kind_of(p) in ("string", "number")]
    return tuple(headers)


def header(headers: Headers, wanted: str) -> str | None:
    return next((value for name, value in headers if name == wanted), None)


def _moment(value: Json) -> float | None:
    if (number := number_of(value)) is not None:
        # Seconds since the epoch stay below 1e11 until the year 5138.
        return number / 1000 if number > 1e11 else number
    try:
        moment = datetime.fromisoformat(value.strip())
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (AttributeError, ValueError, OverflowError):
        return None


def times_of(start: Json, elapsed_ms: Json) -> tuple[float | None, float | None]:
    """When a request started and ended, in seconds since the epoch."""
    started = _moment(start)
    if started is None:
        return None, None
    return started, started + max(number_of(elapsed_ms) or 0, 0) / 1000
