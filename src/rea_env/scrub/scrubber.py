"""Scrubbing in two passes: survey a whole capture for credentials, then replace them wherever they occur."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Generic, TypeVar
from urllib.parse import unquote_plus

from rea_env.frozen import frozen
from rea_env.jsonvalue import Path, pointer
from rea_env.scrub.judge import Place, Verdict, Zone
from rea_env.scrub.names import Meaning, meaning_of
from rea_env.scrub.shapes import is_word, last_placeholder, placeholder
from rea_env.scrub.spellings import Secret, Sweeper
from rea_env.scrub.walker import Walker

T = TypeVar("T")

#: A shorter value turns up by chance too often to be looked for away from its name.
_SHORTEST_SOUGHT = 6
#: A longer value is a document rather than a key, and its pattern would take seconds to compile.
_LONGEST_SOUGHT = 8192
#: From this length, a value that is not a plain word is replaced inside longer words too.
_SHORTEST_UNMISTAKABLE = 8
_URL_WORD = re.compile(r"[^\W_]+")


@frozen
class Finding:
    """One place that held a credential. It never holds the value."""

    #: A JSON pointer into the file, which runs on into a JSON body.
    location: str
    #: `name`, `shape`, or `copy` for a value that was found elsewhere or given by the user.
    kind: str
    #: The header, cookie, parameter or member, when a name gave the credential away.
    name: str = ""


@frozen
class Outcome(Generic[T]):
    scrubbed: T
    findings: tuple[Finding, ...]
    warnings: tuple[str, ...]


def scrub(walk: Callable[[Walker], T], given: Iterable[str] = ()) -> Outcome[T]:
    """Scrub whatever `walk` leads a walker through. `given` are more values to replace."""
    survey = _Survey()
    surveyed = walk(survey)
    secrets, stand_ins, unsought = _choose(survey, given)
    if not stand_ins:
        return Outcome(surveyed, (), ())
    replacer = _Replacer(stand_ins, Sweeper(secrets))
    scrubbed = walk(replacer)
    warnings = tuple(
        f"The credential at {replacer.location(path)} is too short, long or ordinary to look for elsewhere, "
        "so it was replaced only under its name. Give it with --secret to replace it everywhere."
        for path in unsought
    )
    return Outcome(scrubbed, tuple(replacer.findings), warnings)


@dataclass
class _Survey(Walker):
    #: The strongest verdict on each value, with a place where it stands, in the order first met.
    suspects: dict[str, tuple[Verdict, Path]] = field(default_factory=dict)
    identities: set[str] = field(default_factory=set)
    cursors: set[str] = field(default_factory=set)
    #: What links to a next page held. Those that a request then sends are cursors.
    offers: set[str] = field(default_factory=set)
    #: Credentials even if they also stand where a paging token would.
    named_plainly: set[str] = field(default_factory=set)
    vocabulary: set[str] = field(default_factory=set)
    placeholders_used: int = 0

    def credential(self, value: str, name: str, verdict: Verdict, place: Place) -> str:
        if value not in self.suspects or verdict.value < self.suspects[value][0].value:
            self.suspects[value] = verdict, place.path
        is_sent = "request" in place.path
        if value in self.offers and is_sent and place.zone is Zone.URL:
            self.cursors.add(value)
        in_header = place.zone is Zone.HEADER and (is_sent or value not in self.offers)
        in_cookie = place.zone is Zone.COOKIE and value in self.offers
        if name and (in_header or in_cookie or meaning_of(name) in (Meaning.PASSWORD, Meaning.SECRET)):
            self.named_plainly.add(value)
        return value

    def literal(self, text: str, place: Place) -> str:
        if place.zone is Zone.URL and "/" in text:
            self.vocabulary.update(_URL_WORD.findall(re.sub(r"//[^/]*@|[?#].*", "", text)))
        if "scrubbed" in text or "5c2bbed0" in text:
            self.placeholders_used = max(self.placeholders_used, last_placeholder(text))
        return text

    def member_name(self, name: str, place: Place) -> str:
        self.vocabulary.add(name)
        return name

    def identity(self, value: str) -> None:
        self.identities.add(value)

    def cursor(self, value: str) -> None:
        self.cursors.add(value)

    def offered(self, value: str) -> None:
        # A link also repeats what the client sent, which may be its credential.
        if value not in self.suspects:
            self.offers.add(value)


def _choose(survey: _Survey, given: Iterable[str]) -> tuple[list[Secret], dict[str, str], list[Path]]:
    """The values to look for everywhere; every value's placeholder; and where the others stand."""
    stand_ins: dict[str, str] = {}
    secrets, unsought = [], []
    numbers = count(survey.placeholders_used + 1)

    def stand_in(value: str) -> str:
        # Some producers list parameters still encoded, beside the URL or form that holds them.
        plain = decoded if (decoded := unquote_plus(value)) in survey.suspects else value
        if plain not in stand_ins:
            stand_ins[plain] = placeholder(plain, next(numbers))
        return stand_ins.setdefault(value, stand_ins[plain])

    given = list(given)
    for value, (verdict, path) in survey.suspects.items():
        paging = value in survey.cursors and value not in survey.named_plainly
        if paging or (verdict is Verdict.LIKELY and value in survey.identities):
            continue
        replacement = stand_in(value)
        if verdict is Verdict.LOCAL or value in given:
            continue
        weak = is_word(value) or len(value) < _SHORTEST_UNMISTAKABLE
        ordinary = is_word(value) and (value in survey.vocabulary or value in survey.identities)
        if ordinary or not _SHORTEST_SOUGHT <= len(value) <= _LONGEST_SOUGHT:
            unsought.append(path)
        else:
            secrets.append(Secret(value, replacement, whole_word=weak))
    secrets += [Secret(value, stand_in(value)) for value in given]
    return secrets, stand_ins, unsought


class _Replacer(Walker):
    def __init__(self, stand_ins: dict[str, str], sweeper: Sweeper) -> None:
        self._stand_ins, self._sweeper = stand_ins, sweeper
        self.findings: dict[Finding, None] = {}

    def location(self, path: Path) -> str:
        """A member's name may be a credential itself."""
        return pointer(self._sweeper.sweep(str(step)) for step in path)

    def _note(self, place: Place, kind: str, name: str = "") -> None:
        self.findings[Finding(self.location(place.path), kind, self._sweeper.sweep(name))] = None

    def credential(self, value: str, name: str, verdict: Verdict, place: Place) -> str:
        if value not in self._stand_ins:
            return value
        self._note(place, "name" if name else "shape", name)
        return self._stand_ins[value]

    def literal(self, text: str, place: Place) -> str:
        swept = self._sweeper.sweep(text)
        if swept != text:
            self._note(place, "copy")
        return swept

    def member_name(self, name: str, place: Place) -> str:
        return self.literal(name, place) if place.zone in (Zone.SENT, Zone.ANSWER) else name

    def conceals(self, text: str) -> bool:
        return self._sweeper.sweep(text) != text
