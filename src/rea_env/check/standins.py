"""The values that the environment generated in place of the application's, over one timeline."""

from __future__ import annotations

import re
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote, unquote, unquote_plus

from rea_env.capture.exchange import Exchange
from rea_env.check.history import History, Shown, Span, ran_during
from rea_env.check.places import Place, after_segment, is_serial, same_noun
from rea_env.check.words import DAY_SECONDS, Clock, read_clock, read_day, split, token_shape, words_in
from rea_env.jsonvalue import Json, kind_of

_DIGITS = re.compile(r"(\d+)", re.ASCII)
_CURSOR_IN_URL = re.compile(r"[?&](\w*(?:cursor|token|after|before|marker))=([^&\s>]{8,})", re.I)
#: Shorter text under a cursor's name is a page number, which has a right value.
_CURSOR_LENGTH = 8
#: How far the two sides' clocks may part between calls. Ours moves by writes, not by time.
_DRIFT_SECONDS = 1800


@dataclass(frozen=True, slots=True)
class _Serial:
    noun: str
    recorded: str
    ours: str


class StandIns:
    """Decides whether our value may stand for a recorded one, and from then on uses it in its place."""

    def __init__(self, history: History, span: Span | None) -> None:
        self._history = history
        self._span = span
        self._sent: set[str] = set()
        self._tokens: dict[str, str] = {}
        self._taken: set[str] = set()
        #: Clocks and cursors. Two of ours may stand for one that was recorded; requests use the latest.
        self._latest: dict[str, str] = {}
        self._serials: dict[str, tuple[_Serial, ...]] = {}
        #: The application's time and ours, when last seen side by side.
        self._now = 0.0, 0.0

    def fork(self) -> StandIns:
        twin = copy(self)
        twin._sent, twin._taken = self._sent.copy(), self._taken.copy()
        twin._tokens, twin._latest = self._tokens.copy(), self._latest.copy()
        twin._serials = self._serials.copy()
        return twin

    @cached_property
    def _old(self) -> Shown:
        return self._history.starting_data(self._span)

    # Requests

    def note_sent(self, exchange: Exchange) -> None:
        """What the caller chose itself is not generated, however random it looks."""
        sent = [unquote(exchange.path), unquote_plus(exchange.query or ""), exchange.request_body]
        self._sent.update(word.lower() for word in words_in(sent))

    def in_target(self, exchange: Exchange, root: Place) -> str:
        """A call's path and query with our values. What needs none keeps its recorded spelling."""
        place, segments = Place(), []
        for segment in exchange.path.split("/"):
            stem, dot, suffix = segment.partition(".")
            if is_serial(stem):
                segments.append(self.in_value(stem, place) + dot + suffix)
            else:
                segments.append(_respelled(segment, unquote(segment), self.in_text(unquote(segment))))
            place = after_segment(place, segment)
        if exchange.query is None:
            return "/".join(segments)
        pairs = []
        for pair in exchange.query.split("&"):
            name, equals, spelled = pair.partition("=")
            text, place = unquote_plus(spelled), root.within(unquote_plus(name))
            items = text.split(",")
            ours = ",".join(self.in_value(items, place)) if all(map(is_serial, items)) else self.in_text(text)
            pairs.append(name + equals + _respelled(spelled, text, ours))
        return "/".join(segments) + "?" + "&".join(pairs)

    def in_value(self, value: Json, place: Place) -> Json:
        """A JSON value with ours in place of the application's."""
        if isinstance(value, dict):
            return {self.in_text(key): self.in_value(one, place.within(key)) for key, one in value.items()}
        if isinstance(value, list):
            return [self.in_value(item, place) for item in value]
        if is_serial(value) and (serial := self._serial_at(str(value), place)):
            return type(value)(serial.ours)
        if isinstance(value, str):
            return self.in_text(value)
        if kind_of(value) == "number" and re.fullmatch(r"[\d.]+", ours := self._latest.get(str(value), "")):
            return int(ours) if ours.isdigit() else float(ours)
        return value

    def in_text(self, text: str) -> str:
        if text in self._latest:
            return self._latest[text]
        return "".join(self._tokens.get(piece) or self._latest.get(piece, piece) for piece in split(text))

    def _serial_at(self, recorded: str, place: Place) -> _Serial | None:
        if place.holds_amount:
            return None
        return next((one for one in self._serials.get(recorded, ()) if same_noun(one.noun, place.noun)), None)

    # Answers

    def adopt_serial(self, recorded: str, ours: str, noun: str, *, embedded: bool = False) -> None:
        """Let a number of ours stand for one that a write was given, if both are new."""
        # A copy of an old entity may be embedded under any name, such as `reviewer`.
        if embedded and self._old.has_number(recorded) and not self._old.has_type(noun):
            return
        known = [one for same in self._serials.values() for one in same if same_noun(one.noun, noun)]
        if any(one.recorded == recorded or one.ours == ours for one in known):
            return
        if not (self._old.has_id(noun, recorded) or self._old.has_id(noun, ours)):
            self._serials[recorded] = (*self._serials.get(recorded, ()), _Serial(noun, recorded, ours))

    def adopt_text(self, recorded: str, ours: str) -> None:
        """Send our text wherever a later request holds the recorded one, whole."""
        self._latest[recorded] = ours

    def adopt_cursors(self, recorded: str, ours: str) -> str:
        """Pair the cursors in two links, and return our link as it would read with the recorded ones."""
        theirs = dict(_CURSOR_IN_URL.findall(recorded))
        for name, cursor in _CURSOR_IN_URL.findall(ours):
            if name in theirs and not read_clock(unquote(theirs[name])):
                self._latest[unquote(theirs[name])] = unquote(cursor)
                ours = ours.replace(cursor, theirs[name])
        return ours

    def accepts(self, recorded: Json, ours: Json, place: Place, *, refusal: bool = False) -> bool:
        """Whether two strings, or two numbers, agree once generated values are mapped."""
        if is_serial(recorded) and place.holds_id and (serial := self._serial_at(str(recorded), place)):
            return str(ours) == serial.ours
        if not isinstance(recorded, str):
            return bool(recorded == ours) or self._accepts_word(str(recorded), str(ours), place, refusal)
        if recorded == ours and not (place.identifies or self._tokens):
            return True
        if place.holds_cursor and len(recorded) >= _CURSOR_LENGTH and ours:
            self._latest[recorded] = ours
            return True
        theirs, own = split(recorded), split(self.adopt_cursors(recorded, ours))
        if theirs[::2] != own[::2]:
            return False
        pairs = zip(theirs[1::2], own[1::2], strict=True)
        return all(self._accepts_word(one, other, place, refusal) for one, other in pairs)

    def _accepts_word(self, recorded: str, ours: str, place: Place, refusal: bool) -> bool:
        if recorded in self._tokens:
            return self._tokens[recorded] == ours
        if recorded.lower() not in self._sent or recorded in self._latest:
            if theirs := read_clock(recorded):
                return self._accepts_clock(recorded, theirs, ours, place)
            if token_shape(recorded, names_entity=place.holds_id) and recorded not in self._old.words:
                return self._accepts_token(recorded, ours, place, refusal)
            if self._same_days_ahead(recorded, ours):
                return True
        return recorded == ours or (not place.holds_amount and self._differs_by_serials(recorded, ours))

    def _accepts_clock(self, recorded: str, theirs: Clock, ours: str, place: Place) -> bool:
        own, span, history = read_clock(ours), self._span, self._history
        if own is None or theirs.layout != own.layout:
            return False
        old = recorded in self._old.words
        if recorded == ours or self._latest.get(recorded) == ours:
            accepted = True
        elif span is None:
            accepted = not old and not history.is_old_clock(ours)
        # Data seeded just before a recording shares its second with the first writes.
        elif ran_during(theirs, span, any_zone=not old):
            if accepted := not history.is_old_clock(ours):
                self._now = theirs.seconds, own.seconds
        elif old or place.holds_amount:
            accepted = False
        elif theirs.seconds < span[0]:
            # No call explains a clock from between the recordings, such as the server's start.
            accepted = history.began is not None and history.began <= theirs.seconds
        else:
            # A due date is the same time ahead on both sides.
            drift = (own.seconds - self._now[1]) - (theirs.seconds - self._now[0])
            accepted = (place.holds_expiry or abs(drift) < _DRIFT_SECONDS) and not history.is_old_clock(ours)
        if accepted:
            self._latest[recorded] = ours
        return accepted

    def _same_days_ahead(self, recorded: str, ours: str) -> bool:
        """Whether two dates are today, or equally far after it, each by its own side's clock."""
        if recorded == ours or (theirs := read_day(recorded)) is None or (own := read_day(ours)) is None:
            return False
        their_today, our_today = (seconds // DAY_SECONDS for seconds in self._now)
        return 0 <= theirs - their_today == own - our_today

    def _accepts_token(self, recorded: str, ours: str, place: Place, refusal: bool) -> bool:
        # Random text now and then looks like a word, so ours is held to the lower bar.
        if token_shape(recorded, names_entity=True) != token_shape(ours, names_entity=True):
            return False
        # The id of an error names nothing that a later call could ask for.
        if refusal:
            return True
        if (ours != recorded and self._history.was_read(ours)) or (place.identifies and ours in self._taken):
            return False
        self._tokens[recorded] = ours
        self._taken.add(ours)
        return True

    def _differs_by_serials(self, recorded: str, ours: str) -> bool:
        """As `comment-41` does from `comment-38`, once 38 stands for 41."""
        theirs, own = _DIGITS.split(recorded), _DIGITS.split(ours)
        return theirs[::2] == own[::2] and all(
            one == other or any(serial.ours == other for serial in self._serials.get(one, ()))
            for one, other in zip(theirs[1::2], own[1::2], strict=True)
        )


def _respelled(spelled: str, recorded: str, ours: str) -> str:
    return spelled if ours == recorded else quote(ours, safe=",", errors="replace")
