"""Whether one named value is a credential, given where it stands."""

from __future__ import annotations

import enum
import re
from dataclasses import dataclass

from rea_env.jsonvalue import Path
from rea_env.scrub.names import Meaning, meaning_of
from rea_env.scrub.shapes import is_random, is_stand_in, is_token, is_word


class Zone(enum.Enum):
    URL = enum.auto()
    #: A URL in an answer.
    LINK = enum.auto()
    HEADER = enum.auto()
    COOKIE = enum.auto()
    SENT = enum.auto()
    ANSWER = enum.auto()
    #: The rest of the file: comments, page titles, a producer's own members.
    OTHER = enum.auto()


@dataclass(slots=True)
class Place:
    zone: Zone
    #: Where in the file. A path into a body follows the path to that body.
    path: Path = ()
    #: The answer is a refusal, whose members are named after the fields that they complain of.
    refused: bool = False
    #: The route or the enclosing member is about credentials.
    suspect: bool = False

    def at(self, *steps: str | int) -> Place:
        return Place(self.zone, self.path + steps, self.refused, self.suspect)


class Verdict(enum.Enum):
    CERTAIN = enum.auto()
    #: A credential, unless the application also uses the value as an id.
    LIKELY = enum.auto()
    #: Replaced where it stands but not looked for elsewhere, like the cookie `theme=dark`.
    LOCAL = enum.auto()


_ADDRESS = re.compile(r"https?://\S*|/[a-z/_.-]*")
_SCHEMA_WORD = re.compile(r"string|text|required|optional|hidden|invalid|missing|enabled|disabled|yes|no")
_PIN = re.compile(r"[0-9]{3,10}")
_CREDENTIALS = (Meaning.PASSWORD, Meaning.SECRET, Meaning.TOKEN)


def holds_credentials(name: str) -> bool:
    """Whether an object under this name may hold a credential in a member as vague as `value`."""
    return meaning_of(name) in _CREDENTIALS


def judge(name: str, value: str, place: Place) -> Verdict | None:
    meaning = meaning_of(name)
    if place.zone is Zone.COOKIE:
        return _judge_cookie(meaning, value)
    if meaning in (Meaning.NONE, Meaning.IDENTITY, Meaning.CURSOR) or is_stand_in(value):
        return None
    in_transport = place.zone in (Zone.URL, Zone.LINK, Zone.HEADER)
    sent = in_transport or place.zone is Zone.SENT
    match meaning:
        case Meaning.PASSWORD | Meaning.SECRET:
            found = sent or not _describes_field(name, value, place)
        case Meaning.PIN:
            found = sent and bool(_PIN.fullmatch(value))
        case Meaning.TOKEN:
            brief = place.suspect and len(value) >= 4 and not is_word(value) and " " not in value
            found = place.zone is Zone.HEADER or (
                (brief or is_token(value)) and not _ADDRESS.fullmatch(value)
            )
        case Meaning.SESSION:
            return Verdict.LIKELY if (in_transport or place.suspect) and is_token(value) else None
        case Meaning.KEY if place.zone is Zone.HEADER:
            return Verdict.LIKELY if is_token(value) else None
        case _:
            # Not in a link: the application hands that out as data, and a bare `key` is part of it.
            suspect = place.suspect or (meaning is Meaning.KEY and place.zone is Zone.URL)
            return Verdict.LIKELY if suspect and is_random(value) else None
    return Verdict.CERTAIN if found else None


def _judge_cookie(meaning: Meaning, value: str) -> Verdict | None:
    if is_stand_in(value):
        return None
    if meaning in (*_CREDENTIALS, Meaning.SESSION) and is_token(value):
        return Verdict.CERTAIN
    return Verdict.LIKELY if is_random(value) else Verdict.LOCAL


def _describes_field(name: str, value: str, place: Place) -> bool:
    """Whether an answer's value is a label, a link, a type or a complaint, and not the field's content."""
    if value.lower() == name.lower() or _ADDRESS.fullmatch(value) or _SCHEMA_WORD.fullmatch(value.lower()):
        return True
    words = value.split()
    if len(words) == 1:
        return place.refused and is_word(value)
    sentence = value[0].isupper() and is_word(words[0])
    return place.refused or sentence or any(map(holds_credentials, words))
