"""English for the application's names and values."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rea_env import lexicon
from rea_env.jsonvalue import Json, Path, kind_of, text_of
from rea_env.lexicon import words
from rea_env.lexicon.vocabulary import PERSONS, UNSAID

_LONGEST_TEXT = 80
# Ids, moments, addresses, markup, and whatever would break out of quotation marks.
_UNSAYABLE = re.compile(
    r'[0-9a-fA-F]{12}|\d\d:\d\d|:/|rgba?\(|^[\[{/]|["<>{}\\]|\*\*|^\s|\s$|\s\s|(?=\w*\d)(?=\w*[a-zA-Z])\w{16}'
)
_CODES = re.compile(r".*(?:status|state|type|priority|severity|rank|level|order|mode|version|flags?)")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_VOWEL = re.compile(r'"?(?:[aeio]|u(?!s[ae]|ni|r)|hour)')
_PREPOSITIONS = {"to", "by", "on", "at", "from", "of", "in", "for", "per", "who", "when", "where"}
_ADJECTIVE = re.compile(
    r"(?:\w+(?:ed|able|ible|ive)|read|done|open|public|private|hidden|sticky|empty|unread)"
)
#: How people say that an entity has such a relation.
RELATING = {"assignee": "assigned to", "author": "by", "creator": "created by", "owner": "owned by"}
RELATING |= {"label": "labelled", "tag": "tagged", "teacher": "taught by", "requestor": "requested by"}
_IDIOMS = {"assigned to": "assignee", "created by": "creator", "due on": "due date", "mail": "email"}
_IDIOMS |= {"firstname": "first name", "lastname": "last name", "sku": "SKU", "param": "parameter"}
_IDIOMS |= {"from name": "sender name", "from address": "sender address", "realname": "real name"}
_IDIOMS |= {"assignedto": "assignee", "time estimated": "estimated time", "status state": "state"}


def is_sayable(value: Json) -> bool:
    """Whether a person would write this value in a request."""
    if type(value) is str:
        return 0 < len(value) <= _LONGEST_TEXT and value.isprintable() and not _UNSAYABLE.search(value)
    # Larger numbers are moments or ids.
    return kind_of(value) == "boolean" or (kind_of(value) == "number" and abs(value) < 10**9)


def is_code(name: str) -> bool:
    """Whether a field's values stand for states, so that only known ones will do and "highest" is unclear."""
    return bool(_CODES.fullmatch(name))


def is_day(value: Json) -> bool:
    return type(value) is str and bool(_DAY.fullmatch(value))


def say(value: Json) -> str:
    if type(value) is list:
        return series([say(item) for item in value])
    if type(value) is float and value.is_integer():
        return str(int(value))
    return f'"{value}"' if type(value) is str and not is_day(value) else text_of(value)


def series(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def field_words(path: Path, noun: str = "") -> list[str]:
    """The words of a field's name, without wrappers and without the noun of its own entity."""
    steps = [step for step in path if type(step) is str]
    found = [word for step in [s for s in steps if s not in UNSAID] or steps[-1:] for word in words(step)]
    own = noun.split()
    return found[len(own) :] if found[: len(own)] == own and found != own else found


def field_name(found: Sequence[str], *, day: bool = False) -> str:
    """A field's name as a noun: one can say "the" before it."""
    name = " ".join(found)
    if name in _IDIOMS:
        return _IDIOMS[name]
    if found[-1] in _PREPOSITIONS or found[0] in _PREPOSITIONS:
        return f'"{name}" {"date" if day else "field"}'
    if day and name in ("due", "start", "end"):
        return f"{name} date"
    if len(found) == 1 and re.fullmatch(r"born|\w{2,}[^e]ed", name):
        return f'"{name}" {"date" if day else "value"}'
    return name


def entry_name(path: Path) -> str | None:
    """A member of an object with a plural name: `parameters.days` is the "days" parameter."""
    outer = words(str(path[0])) if len(path) == 2 and path[0] not in UNSAID else []
    return f'"{path[1]}" {singular(" ".join(outer))}' if outer and reads_as_plural(outer[-1]) else None


def reads_as_plural(name: str) -> bool:
    return " per " not in name and '"' not in name and lexicon.is_plural(name.rpartition(" ")[2])


def counted(number: Json, plural: str) -> str:
    return f"{say(number)} {singular(plural) if number == 1 else plural}"


def adjective_of(found: Sequence[str]) -> str | None:
    """What an entity is when this flag is set, if the flag's name says."""
    rest = found[1:] if found[0] == "is" else found
    return rest[0] if len(rest) == 1 and _ADJECTIVE.fullmatch(rest[0]) else None


def singular(name: str) -> str:
    *first, last = lexicon.singular(name).split()
    return " ".join([*first, _IDIOMS.get(last, last)])


def indefinite(noun: str) -> str:
    return f"{'an' if _VOWEL.match(noun) else 'a'} {noun}"


def is_person(noun: str) -> bool:
    return noun.rpartition(" ")[2] in PERSONS


def sentence(text: str) -> str:
    return text[0].upper() + text[1:] + ("" if text.endswith(("?", ".")) else ".")
