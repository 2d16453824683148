"""What was there before a timeline ran. With one run of it, this is how its generated values are known."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median

from rea_env.capture.exchange import Exchange
from rea_env.check.places import root_of, same_noun, serial_ids
from rea_env.check.words import Clock, read_clock, words_in
from rea_env.jsonvalue import ABSENT, Json

#: Whether a recorded call may have changed the application's state.
Writes = Callable[[Exchange], bool]
#: A start and an end, in seconds since the epoch.
Span = tuple[float, float]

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


def span_of(exchanges: Sequence[Exchange]) -> Span | None:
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


def timelines_of(exchanges: Iterable[Exchange]) -> list[list[Exchange]]:
    """The exchanges that follow each other, for each start from the same data."""
    timelines: dict[int, list[Exchange]] = {}
    for exchange in exchanges:
        timelines.setdefault(exchange.timeline, []).append(exchange)
    return list(timelines.values())


@dataclass
class Shown:
    """Values that reads showed."""

    words: set[str] = field(default_factory=set)
    #: Numeric ids, each after the noun that it is an id of.
    ids: set[tuple[str, str]] = field(default_factory=set)

    def add(self, other: Shown) -> None:
        self.words |= other.words
        self.ids |= other.ids

    def has_type(self, noun: str) -> bool:
        return any(noun in nouns for nouns in self._nouns.values())

    def has_number(self, number: str) -> bool:
        return number in self._nouns

    def has_id(self, noun: str, number: str) -> bool:
        return any(same_noun(noun, other) for other in self._nouns.get(number, ()))

    @cached_property
    def _nouns(self) -> dict[str, set[str]]:
        nouns: dict[str, set[str]] = {}
        for noun, number in self.ids:
            nouns.setdefault(number, set()).add(noun)
        return nouns


@dataclass
class _Timeline:
    span: Span | None
    #: Before the first write, so certainly starting data.
    early: Shown = field(default_factory=Shown)
    #: After it, though in no write's answer: starting data read late, or a write's unseen effect.
    late: Shown = field(default_factory=Shown)
    made: Shown = field(default_factory=Shown)


class History:
    """What a capture found in the application, as opposed to what its own writes made. Read on first use."""

    def __init__(self, exchanges: Sequence[Exchange], writes: Writes) -> None:
        self._exchanges = exchanges
        self._writes = writes
        self._starting_data: dict[tuple[bool, ...], Shown] = {}

    @cached_property
    def began(self) -> float | None:
        return min((one.span[0] for one in self._timelines if one.span), default=None)

    @cached_property
    def _timelines(self) -> list[_Timeline]:
        return [self._read(exchanges) for exchanges in timelines_of(self._exchanges)]

    def _read(self, exchanges: Sequence[Exchange]) -> _Timeline:
        timeline = _Timeline(span_of(exchanges))
        shown, made = timeline.early, timeline.made
        for exchange in exchanges:
            words = words_in(exchange.response_json)
            ids = set(serial_ids(exchange.response_json, root_of(exchange)))
            if self._writes(exchange):
                shown = timeline.late
                made.add(Shown(words, ids))
            elif exchange.succeeded:
                shown.add(Shown(words - made.words, ids - made.ids))
        return timeline

    def starting_data(self, span: Span | None) -> Shown:
        """What was there before a timeline that ran during `span`.

        A value that a capture's timeline showed late is old if it comes up in another recording. When
        that timeline itself is checked, one of its writes may have made it.
        """
        own = tuple(_overlap(one.span, span) for one in self._timelines)
        if own not in self._starting_data:
            found = self._starting_data[own] = Shown()
            # Sequences give the same numbers in every timeline.
            numbered = {one for timeline in self._timelines for one in timeline.made.ids}
            for timeline, is_own in zip(self._timelines, own, strict=True):
                found.add(timeline.early)
                if not is_own:
                    found.add(Shown(timeline.late.words, timeline.late.ids - numbered))
        return self._starting_data[own]

    def was_read(self, word: str) -> bool:
        """Whether a read showed the word before any write's answer did."""
        return any(word in one.early.words or word in one.late.words for one in self._timelines)

    def is_old_clock(self, word: str) -> bool:
        """Whether the capture shows this clock as set before its own writes."""
        clock = read_clock(word)
        for one in self._timelines:
            earlier = clock and one.span and clock.seconds < one.span[0] and not ran_during(clock, one.span)
            if word in one.early.words or (earlier and (word in one.late.words or word in one.made.words)):
                return True
        return False


def _overlap(one: Span | None, other: Span | None) -> bool:
    return one == other if one is None or other is None else one[0] <= other[1] and other[0] <= one[1]


def ran_during(clock: Clock, span: Span, *, any_zone: bool = True) -> bool:
    """Whether a timeline was running at that time. A clock without a zone may tell any local time."""
    # A clock with whole seconds may have been cut down to before the call that set it.
    seconds = clock.seconds + (1 if clock.seconds.is_integer() else 0)
    offsets = _ZONE_OFFSETS if any_zone and not clock.zoned else (0,)
    return any(span[0] <= seconds - offset <= span[1] + _LEAD_SECONDS for offset in offsets)
