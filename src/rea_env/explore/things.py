"""The rows that answers have shown, found by their looks alone.

The learner's types would be better, but a thin recording is the very case in which it has none.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, Path, dig, text_of
from rea_env.lexicon import last_name, noun_of, split_words
from rea_env.manifest.segments import looks_generated

#: The members by which a row may be addressed, the likeliest first.
KEYS = ("id", "_id", "uuid", "pk", "key", "slug", "number", "login", "username", "code", "sku", "name")
_COMMON_KEYS = frozenset(KEYS) - {"sku"}
#: Members that only wrap what a route is about.
_ENVELOPE = re.compile(
    r"_?(data|results?|items?|rows|records|entries|list|content|values?|objects|hits|docs?|edges|nodes?"
    r"|attributes|relationships|fields|info|body|payload|response|embedded|source)",
    re.I,
)
_OWN_KEY = re.compile(r"(.+?)(id|_no|_?number|_?code|_?key|_ref)")
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Z])[A-Z\d][A-Z\d/_-]{2,30}")
_LINK = re.compile(r"(?:https?:/)?(?:/[^/?#\s]+)*?/([^/?#\s]+)/([\w-]+)/?(?:\{\?[\w,]+\})?")
_OWN_LINKS = (("_links", "self", "href"), ("links", "self"), ("@id",), ("href",), ("url",), ("resource_uri",))


@frozen
class Thing:
    noun: str
    #: The path of the collection that it was seen in.
    home: str
    #: The member that tells it from others of its kind.
    key: str
    fields: dict[str, Json]

    @property
    def id(self) -> str:
        return text_of(self.fields[self.key])

    @property
    def keys(self) -> set[str]:
        """The values by which a request may name it."""
        return {
            text_of(value)
            for name, value in self.fields.items()
            if (is_key(name) or name == self.key) and is_scalar(value)
        }


def is_scalar(value: Json) -> bool:
    return value is not None and value is not ABSENT and type(value) not in (dict, list)


def subject_of(place: Path) -> str:
    """The name that says what a value is: `charity_id` for `charity.data.id`, and else the last."""
    names = [step for step in place[1:] if type(step) is str]
    if len(names) < 2 or names[-1] != "id":
        return last_name(place)
    holder = next((name for name in reversed(names[:-1]) if not _ENVELOPE.fullmatch(name)), None)
    return f"{holder}_id" if holder else "id"


def is_key(name: str) -> bool:
    return name.lower() in KEYS or split_words(name)[-1:] in (["id"], ["uuid"])


def linked(value: Json) -> tuple[str, str] | None:
    """The noun and id of the row that a link such as `https://host/api/books/7` leads to."""
    match = _LINK.fullmatch(value) if type(value) is str else None
    return (noun_of(match[1]), match[2]) if match and looks_generated(match[2]) else None


def _fields(row: dict[str, Json]) -> dict[str, Json]:
    """A row's members, with those of a wrapper such as JSON:API's `attributes` among them."""
    wrapped = [
        member
        for name, member in row.items()
        if type(member) is dict and _ENVELOPE.fullmatch(name) and not any(map(member.get, KEYS[:3]))
    ]
    fields = {name: one for holder in (*wrapped, row) for name, one in holder.items()}
    if not any(name.lower() in KEYS[:3] for name in fields):
        # A row without an id may have one in its link to itself.
        for link in filter(None, (linked(dig(row, place)) for place in _OWN_LINKS)):
            fields["id"] = link[1]
    return fields


def _key_of(fields: dict[str, Json], noun: str) -> str | None:
    """A row without an id is known by a member such as `order_no`, or by the code with which it begins."""
    scalars = {name.lower(): name for name, one in fields.items() if is_scalar(one)}
    if any(map(_ENVELOPE.fullmatch, fields)) and not _is_code(fields.get("code")):
        # An envelope's code says how the call went.
        scalars.pop("code", None)
    own = [name for name in scalars if (match := _OWN_KEY.fullmatch(name)) and noun_of(match[1]) == noun]
    first = [name.lower() for name, one in islice(fields.items(), 1) if _is_code(one) and not is_key(name)]
    own.sort(key=lambda name: not name.endswith("id"))
    return next(
        (scalars[name] for name in (*KEYS[:3], *own, *KEYS[3:-1], *first, "name") if name in scalars), None
    )


def _is_code(value: Json) -> bool:
    return type(value) is str and bool(_CODE.fullmatch(value))


def things_in(value: Json, noun: str, home: str, *, nested: bool = True) -> Iterator[Thing]:
    """The rows in an answer about `noun`, and with `nested` those inside them."""
    if type(value) is list:
        for item in value:
            yield from things_in(item, noun, home, nested=nested)
    elif type(value) is dict:
        fields = _fields(value)
        if (key := _key_of(fields, noun)) is not None:
            yield Thing(noun, home, key, fields)
            if not nested:
                return
        for name, member in (value if key is None else fields).items():
            if type(member) not in (dict, list) or (
                key and type(member) is dict and _ENVELOPE.fullmatch(name)
            ):
                continue
            if key is not None:
                yield from things_in(member, noun_of(name), f"{home}/{fields[key]}/{name}")
            elif nested or name != "included":
                inner = noun if _ENVELOPE.fullmatch(name) or noun_of(name) in noun else noun_of(name)
                yield from things_in(member, inner, home, nested=nested)


class Things:
    """The latest that is known of each row."""

    def __init__(self) -> None:
        self._by_noun: dict[str, dict[tuple[str, str], Thing]] = {}

    def copy(self) -> Things:
        twin = Things()
        twin._by_noun = {noun: dict(things) for noun, things in self._by_noun.items()}
        return twin

    def __iter__(self) -> Iterator[Thing]:
        return (thing for things in self._by_noun.values() for thing in things.values())

    def __len__(self) -> int:
        return sum(map(len, self._by_noun.values()))

    def add(self, thing: Thing) -> None:
        things = self._by_noun.setdefault(thing.noun, {})
        earlier = things.get((thing.home, thing.id))
        fields = thing.fields if earlier is None else {**earlier.fields, **thing.fields}
        things[thing.home, thing.id] = Thing(thing.noun, thing.home, thing.key, fields)

    def forget(self, gone: Thing) -> None:
        things = self._by_noun.get(gone.noun, {})
        for place in [place for place in things if place[1] == gone.id]:
            del things[place]

    def latest(self, thing: Thing) -> Thing:
        return self._by_noun.get(thing.noun, {}).get((thing.home, thing.id), thing)

    def of(self, noun: str) -> list[Thing]:
        return list(self._by_noun.get(noun, {}).values())

    def keyed_by(self, member: str) -> str | None:
        """The noun of the rows whose own kind of key this is, as `sku` is that of parts."""
        firsts = (next(iter(things.values())) for things in self._by_noun.values() if things)
        return next((one.noun for one in firsts if one.key == member and member not in _COMMON_KEYS), None)

    def near(self, noun: str, path: str) -> list[Thing]:
        """The rows under the longest start of `path` that has any: a repository's labels, for its issue."""
        things = self.of(noun)
        while path:
            if found := [thing for thing in things if f"{thing.home}/".startswith(f"{path}/")]:
                # A row that is embedded in others is also listed on its own, and more fully.
                depth = min(thing.home.count("/") for thing in found)
                return [thing for thing in found if thing.home.count("/") == depth]
            path = path.rpartition("/")[0]
        return things

    def values(self, noun: str, name: str) -> list[Json]:
        """What the rows of `noun` hold in a field, with repeats."""
        return [thing.fields[name] for thing in self.of(noun) if is_scalar(thing.fields.get(name))]
