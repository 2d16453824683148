"""What was there before a probe ran. With one run of a probe, this is how its generated values are known."""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median

from rea_env.capture.exchange import Exchange
from rea_env.jsonvalue import ABSENT, Json
from rea_env.report.compare.places import root_of, same_noun, serial_ids
from rea_env.report.compare.words import Clock, read_clock, words_in

#: Whether a recorded call may have changed the application's state.
Writes = Callable[[Exchange], bool]

_ZONE_OFFSETS = range(-12 * 3600, 14 * 3600 + 1, 900)
#: How far a server's clock may run ahead without its `Date` header saying so.
_LEAD_SECONDS = 300
#: `Date` has whole seconds, so it cannot show less skew than this.
_SKEW_SECONDS = 2


def answer_of(exchange: Exchange) -> Json:
    """A recorded answer's JSON value, or else its text; ABSENT when the body was not kept."""
    if exchange.response_json is not ABSENT or exchange.response_bytes is None:
        return exchange.response_json
    return exchange.response_bytes.decode("utf-8", "replace")


def span_of(exchanges: Sequence[Exchange]) -> tuple[float, float] | None:
    """When a recording began and ended, by the server's clock. None when it does not say."""
    starts = [one.started for one in exchanges if one.started is not None]
    if not starts:
        return None
    skews = [
        clock.seconds - one.started
        for one in exchanges
        if one.started is not None and (clock := read_clock(dict(one.response_headers).get("date", "")))
    ]
    skew = median(skews) if skews else 0.0
    skew = skew - _SKEW_SECONDS if abs(skew) > _SKEW_SECONDS else 0.0
    return min(starts) + skew, max(*starts, *(one.ended or 0.0 for one in exchanges)) + skew


@dataclass
class History:
    """The data that the capture found in the application, as opposed to what its own writes made."""

    began: float | None = None
    #: The words that a read showed before any write's answer did.
    words: set[str] = field(default_factory=set)
    #: The numeric ids that a read showed first, each with the nouns that it is an id of.
    ids: dict[str, set[str]] = field(default_factory=dict)
    clocks: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, exchanges: Sequence[Exchange], writes: Writes) -> History:
        span = span_of(exchanges)
        history = cls(began=span[0] if span else None)
        made_words: set[str] = set()
        made_ids: set[tuple[str, str]] = set()
        written = False
        for exchange in exchanges:
            words = set(words_in(exchange.response_json))
            ids = set(serial_ids(exchange.response_json, root_of(exchange)))
            if writes(exchange):
                written = True
                made_words |= words
                made_ids |= ids
            elif exchange.succeeded:
                history.words |= words - made_words
                for noun, number in ids - made_ids:
                    history.ids.setdefault(number, set()).add(noun)
            for word in words:
                if (clock := read_clock(word)) and (not written or (span and clock.seconds < span[0] - 1)):
                    history.clocks.add(word)
        return history

    def has_type(self, noun: str) -> bool:
        return any(noun in nouns for nouns in self.ids.values())

    def has_id(self, noun: str, number: str) -> bool:
        return any(same_noun(noun, other) for other in self.ids.get(number, ()))


class Age(enum.Enum):
    """When the application read a clock that the capture never showed."""

    #: Before either recording, or far in the future: it is data, like any other value.
    FIXED = enum.auto()
    #: Between the recordings, such as when the server started. No call of the probe explains it.
    BETWEEN = enum.auto()
    #: While the probe ran.
    FRESH = enum.auto()


def age_of(clock: Clock, history: History, span: tuple[float, float] | None, *, expiry: bool) -> Age:
    """Place a clock against `span`, the time that the probe ran."""
    if span is None:
        return Age.FRESH
    # A clock with whole seconds may have been cut down to before the call that set it.
    seconds = clock.seconds + (1 if clock.seconds.is_integer() else 0)
    began, ended = span[0], span[1] + _LEAD_SECONDS
    if began <= seconds and (seconds <= ended or expiry):
        return Age.FRESH
    if not clock.zoned and any(began <= seconds - offset <= ended for offset in _ZONE_OFFSETS):
        return Age.FRESH
    if history.began is not None and history.began <= seconds < began:
        return Age.BETWEEN
    return Age.FIXED
