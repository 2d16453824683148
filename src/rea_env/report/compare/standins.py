"""The values that the environment generated in place of the application's, over one run of a probe."""

from __future__ import annotations

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote, unquote_plus

from rea_env.capture.exchange import Exchange
from rea_env.jsonvalue import Json, kind_of
from rea_env.report.compare.history import Age, History, age_of
from rea_env.report.compare.places import Place, after_segment, is_serial, same_noun
from rea_env.report.compare.words import read_clock, split, token_shape, words_in

_DIGITS = re.compile(r"(\d+)", re.ASCII)
_CURSOR_IN_URL = re.compile(r"[?&](\w*(?:cursor|token|after|before|marker))=([^&\s>]{8,})", re.I)
#: Shorter text under a cursor's name is a page number, which has a right value.
_CURSOR_LENGTH = 8


@dataclass(frozen=True, slots=True)
class _Serial:
    noun: str
    recorded: str
    ours: str


class StandIns:
    """Decides whether our value may stand for a recorded one, and from then on uses it in its place."""

    def __init__(self, history: History, span: tuple[float, float] | None) -> None:
        self._history = history
        self._span = span
        self._sent: set[str] = set()
        self._tokens: dict[str, str] = {}
        self._taken: set[str] = set()
        #: Clocks and cursors. Two of ours may stand for one that was recorded; requests use the latest.
        self._latest: dict[str, str] = {}
        self._serials: dict[str, list[_Serial]] = {}

    # Requests

    def note_sent(self, exchange: Exchange) -> None:
        """What the probe chose itself is not generated, however random it looks."""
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
                segments.append(_respelled(segment, unquote(segment), self._in_text(unquote(segment))))
            place = after_segment(place, segment)
        if exchange.query is None:
            return "/".join(segments)
        pairs = []
        for pair in exchange.query.split("&"):
            name, equals, spelled = pair.partition("=")
            text, place = unquote_plus(spelled), root.within(unquote_plus(name))
            items = text.split(",")
            ours = (
                ",".join(self.in_value(items, place)) if all(map(is_serial, items)) else self._in_text(text)
            )
            pairs.append(name + equals + _respelled(spelled, text, ours))
        return "/".join(segments) + "?" + "&".join(pairs)

    def in_value(self, value: Json, place: Place) -> Json:
        """A JSON value with ours in place of the application's."""
        if isinstance(value, dict):
            return {self._in_text(key): self.in_value(one, place.within(key)) for key, one in value.items()}
        if isinstance(value, list):
            return [self.in_value(item, place) for item in value]
        if is_serial(value) and (serial := self._serial_at(str(value), place)):
            return type(value)(serial.ours)
        if isinstance(value, str):
            return self._in_text(value)
        if kind_of(value) == "number" and re.fullmatch(r"[\d.]+", ours := self._latest.get(str(value), "")):
            return int(ours) if ours.isdigit() else float(ours)
        return value

    def _in_text(self, text: str) -> str:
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
        if embedded and recorded in self._history.ids and not self._history.has_type(noun):
            return
        known = [one for same in self._serials.values() for one in same if same_noun(one.noun, noun)]
        if any(one.recorded == recorded or one.ours == ours for one in known):
            return
        if not (self._history.has_id(noun, recorded) or self._history.has_id(noun, ours)):
            self._serials.setdefault(recorded, []).append(_Serial(noun, recorded, ours))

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
        chosen = recorded.lower() in self._sent and recorded not in self._latest
        if not chosen and recorded not in self._history.words:
            if read_clock(recorded):
                return self._accepts_clock(recorded, ours, place)
            if token_shape(recorded, names_entity=place.holds_id):
                return self._accepts_token(recorded, ours, place, refusal)
        return recorded == ours or (not place.holds_amount and self._differs_by_serials(recorded, ours))

    def _accepts_clock(self, recorded: str, ours: str, place: Place) -> bool:
        theirs, own = read_clock(recorded), read_clock(ours)
        if theirs is None or own is None or theirs.layout != own.layout:
            return False
        age = age_of(theirs, self._history, self._span, expiry=place.holds_expiry)
        if recorded != ours and (age is Age.FIXED or (age is Age.FRESH and ours in self._history.clocks)):
            return False
        self._latest[recorded] = ours
        return True

    def _accepts_token(self, recorded: str, ours: str, place: Place, refusal: bool) -> bool:
        # Random text now and then looks like a word, so ours is held to the lower bar.
        if token_shape(recorded, names_entity=True) != token_shape(ours, names_entity=True):
            return False
        # The id of an error names nothing that a later call could ask for.
        if refusal:
            return True
        if ours in self._history.words or (place.identifies and ours in self._taken):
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
