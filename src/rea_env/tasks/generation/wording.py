"""English for the application's names and values."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rea_env.jsonvalue import Json, Path, kind_of, text_of
from rea_env.lexicon import is_plural, singular, words
from rea_env.lexicon.vocabulary import PEOPLE, PERSONS, STRUCTURAL, UNSAID, word_set

_LONGEST_TEXT = 80
# Ids, moments, addresses, markup, and whatever would break out of quotation marks.
_UNSAYABLE = re.compile(
    r'[0-9a-fA-F]{12}|\d\d:\d\d|:/|rgba?\(|^[\[{/]|["<>{}\\]|\*\*|^\s|\s$|\s\s|(?=\w*\d)(?=\w*[a-zA-Z])\w{16}'
)
_CODES = re.compile(r".*(?:status|state|type|priority|severity|rank|level|order|mode|version|flags?)")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MOMENT = re.compile(rf"{_DAY.pattern}[T ]\d\d:\d\d[\d:.+Z-]*")
_LINK = re.compile(r"https?://[\w.-]+(?:/[\w./-]*)?")
_PROSE = re.compile(
    r"(?:.* )?(?:descriptions?|body|notes?|text|content|comments?|summary|excerpt|bio|reason|remarks?|letter)"
)
#: Fields that may only name the type of what holds them.
TYPE_FIELDS = word_set("type kind class classname object typename")
# Nobody says these before the name of a field inside them.
_HOLDERS = UNSAID | STRUCTURAL | word_set("body metadata resources")
_UNITS = {unit: unit for unit in word_set("kg grams cm mm km ms seconds minutes cents bytes")}
_UNITS |= {"sec": "seconds", "secs": "seconds", "mins": "minutes"}
_BOUNDS = {"min": "minimum", "max": "maximum"}
_VOWEL = re.compile(r'"?(?:[aeio]|u(?!s[ae]|ni|r)|hour)')
_PREPOSITIONS = {"to", "by", "on", "at", "from", "of", "in", "for", "per", "who", "when", "where"}
_ADJECTIVE = re.compile(
    r"(?:\w+(?:ed|able|ible|ive)|read|done|open|public|private|hidden|sticky|empty|unread)"
)
#: How people say that an entity has such a relation.
RELATING = {"assignee": "assigned to", "author": "by", "creator": "created by", "owner": "owned by"}
RELATING |= {"label": "labelled", "tag": "tagged", "teacher": "taught by", "requestor": "requested by"}
_IDIOMS = {"assigned to": "assignee", "created by": "creator", "due on": "due date", "mail": "email"}
_IDIOMS |= {"firstname": "first name", "lastname": "last name", "sku": "SKU"}
_IDIOMS |= {"from name": "sender name", "from address": "sender address", "realname": "real name"}
_IDIOMS |= {"assignedto": "assignee", "time estimated": "estimated time", "status state": "state"}
_IN_FULL = {"param": "parameter", "params": "parameters", "qty": "quantity"}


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


def is_moment(value: Json) -> bool:
    return type(value) is str and bool(_MOMENT.fullmatch(value))


def is_link(value: Json) -> bool:
    return type(value) is str and bool(_LINK.fullmatch(value))


def is_prose(name: str) -> bool:
    return bool(_PROSE.fullmatch(name))


def names_an_entity(name: str) -> bool:
    """Whether a number in such a field is an id, also where nothing was learned about whose."""
    return name in PEOPLE | PERSONS | {"parent"}


def say(value: Json) -> str:
    if type(value) is list:
        return series([say(item) for item in value])
    if type(value) is float and value.is_integer():
        return str(int(value))
    return f'"{value}"' if type(value) is str and not (is_day(value) or is_moment(value)) else text_of(value)


def series(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def said_steps(path: Path) -> list[str]:
    *outer, last = [step for step in path if type(step) is str] or [""]
    said = [step for step in outer if step not in _HOLDERS]
    return said if said and last in UNSAID else [*said, last]


def field_words(path: Path, noun: str = "") -> list[str]:
    """The words of a field's name, without wrappers and without the noun of its own entity."""
    found = [_IN_FULL.get(word, word) for step in said_steps(path) for word in words(step)]
    if found and found[-1] in ("no", "nr", "num"):
        found[-1] = "number"
    own = noun.split()
    return found[len(own) :] if found[: len(own)] == own and found != own else found


def field_name(found: Sequence[str], sort: str = "") -> str:
    """A field's name as a noun: one can say "the" before it."""
    name, what = " ".join(found), {"day": "date", "moment": "time"}.get(sort)
    if name in _IDIOMS:
        return _IDIOMS[name]
    if found[-1] in _PREPOSITIONS or found[0] in _PREPOSITIONS:
        return f'"{name}" {what or "field"}'
    if what and name in ("due", "start", "end"):
        return f"{name} {what}"
    if len(found) > 1 and found[-1] in _UNITS and found[-2] not in _PREPOSITIONS:
        return f"{' '.join(found[:-1])} in {_UNITS[found[-1]]}"
    if len(found) > 1 and found[-1] in _BOUNDS:
        return " ".join([_BOUNDS[found[-1]], *found[:-1]])
    if len(found) == 1 and re.fullmatch(r"born|available|\w{2,}[^e]ed", name):
        return f'"{name}" {what or "value"}'
    return name


def entry_name(path: Path) -> str | None:
    """A member of an object with a plural name: `parameters.days` is the "days" parameter."""
    outer = field_words(path[:1]) if len(path) == 2 and path[0] not in _HOLDERS else []
    return f'"{path[1]}" {singular(" ".join(outer))}' if outer and reads_as_plural(outer[-1]) else None


def reads_as_plural(name: str) -> bool:
    head = name.partition(" until ")[0]
    return not re.search(' per | in |"', name) and is_plural(head.rpartition(" ")[2])


def amount(name: str, relation: str, number: Json) -> str:
    """As in `a price above 12` and, for a "duration in minutes", `a duration of 40 minutes`."""
    measure, _, unit = name.rpartition(" in ")
    if unit in _UNITS.values() and measure:
        return f"{indefinite(measure)} {relation} {say(number)} {unit}"
    return f"{indefinite(name)} {relation} {say(number)}"


def counted(number: Json, plural: str) -> str:
    return f"{say(number)} {singular(plural) if number == 1 else plural}"


def adjective_of(found: Sequence[str]) -> str | None:
    """What an entity is when this flag is set, if the flag's name says."""
    rest = found[1:] if found[0] == "is" else found
    return rest[0] if len(rest) == 1 and _ADJECTIVE.fullmatch(rest[0]) else None


def indefinite(noun: str) -> str:
    return f"{'an' if _VOWEL.match(noun) else 'a'} {noun}"


def is_person(noun: str) -> bool:
    return noun.rpartition(" ")[2] in PERSONS


def sentence(text: str) -> str:
    return text[0].upper() + text[1:] + ("" if text.endswith(("?", ".")) else ".")
