"""Captured text as catalogs and answers show it: bounded, and marked where it was cut."""

from __future__ import annotations

from collections.abc import Iterable

from rea_env.jsonvalue import dumps
from rea_env.limits import LIMITS

_CUT_MARK = "… (truncated)"


def utf8_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "surrogatepass"))


def clip(text: str, limit: int = LIMITS.display_bytes) -> str:
    """The longest run of whole characters that starts `text` and fits `limit` bytes."""
    if utf8_length(text) <= limit:
        return text
    encoded = text[: limit + 1].encode("utf-8", "surrogatepass")
    while encoded[limit] & 0xC0 == 0x80:
        limit -= 1
    return encoded[:limit].decode("utf-8", "surrogatepass")


def shown(text: str) -> str:
    """`text`, or a marked prefix of it."""
    if utf8_length(text) <= LIMITS.display_bytes:
        return text
    return clip(text, LIMITS.display_bytes - utf8_length(_CUT_MARK)) + _CUT_MARK


def quoted(name: str) -> str:
    """A name as a JSON string, so that it cannot read as more of the sentence around it."""
    prefix = clip(name)
    while (excess := utf8_length(dumps(prefix)) - LIMITS.display_bytes) > 0:
        # An escape takes up to six bytes.
        prefix = clip(prefix, utf8_length(prefix) - max(excess // 6, 1))
    return dumps(prefix) + ("" if prefix == name else _CUT_MARK)


def sample(values: Iterable[str]) -> str:
    """As many whole values as fit the display budget, then a count of the others."""
    kept, omitted, room = [], 0, LIMITS.display_bytes + len(", ")
    for value in values:
        cost = utf8_length(value) + len(", ")
        if cost <= room:
            kept.append(value)
            room -= cost
        else:
            omitted += 1
    return f"{', '.join(kept)} ({omitted} omitted)".lstrip() if omitted else ", ".join(kept)
