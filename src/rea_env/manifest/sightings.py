"""Where the text of a path segment shows in the capture's bodies."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from rea_env.capture.exchange import Exchange
from rea_env.capture.fields import header
from rea_env.jsonvalue import Json
from rea_env.lexicon import split_words
from rea_env.manifest.likeness import WRAPPERS
from rea_env.manifest.segments import has_digit, noun_of, split_path
from rea_env.manifest.semantics import asks

_IDENTITY_WORDS = frozenset(
    {"id", "ids", "uid", "uuid", "guid", "gid", "sid", "pk", "key", "slug", "name", "code", "identifier"}
    | {"login", "username", "handle", "nickname", "email", "sku", "isbn", "symbol", "alias", "ref", "token"}
    | {"path", "hostname", "filename", "shortname", "number", "version"}
)
#: A member so named says what an entity is, and so repeats the name of its route.
_KIND_WORDS = frozenset(
    {"type", "typename", "kind", "object", "class", "collection", "entity", "resource", "model", "table"}
    | {"action", "method", "operation", "rel", "endpoint", "route", "controller"}
)
#: Members that may hold a whole address, such as `shelves/7/books/dune`.
_ADDRESSES = frozenset({"name", "id", "@id", "uri", "url", "href", "self", "resource_uri"})


class Sighting(NamedTuple):
    ordinal: int
    #: The member that holds the text. Empty in a list of strings, a key of a map or an address.
    field: str
    #: What the holder may be an instance of, by the member that it is in and the path that answered it.
    nouns: frozenset[str]
    #: Whether the holder is the one thing that the answer is about.
    sole: bool = False
    #: The member that the holder is embedded in, as `owner` is in a repository.
    within: str = ""

    @property
    def label(self) -> str:
        return f"{self.within}_{self.field}" if self.within else self.field

    @property
    def identifies(self) -> bool:
        return not self.field or _names_identity(self.field) or noun_of(self.field) in self.nouns


class Shown:
    """The sightings of one text, indexed, since a common word is asked about at every fork."""

    def __init__(self, sightings: Iterable[Sighting]) -> None:
        self._by_ordinal: dict[int, list[Sighting]] = defaultdict(list)
        self._by_noun: dict[str, list[Sighting]] = defaultdict(list)
        self.labels: set[str] = set()
        self.identifies = False
        for sighting in sightings:
            self._by_ordinal[sighting.ordinal].append(sighting)
            self.labels.add(sighting.label)
            if sighting.identifies:
                self.identifies = True
                for noun in sighting.nouns:
                    self._by_noun[noun].append(sighting)

    def within(self, exchanges: Iterable[Exchange]) -> Iterator[Sighting]:
        for exchange in exchanges:
            yield from self._by_ordinal.get(exchange.ordinal, ())

    def as_identity_of(self, nouns: Iterable[str]) -> Iterator[Sighting]:
        """Where the text identifies a thing that one of `nouns` names."""
        for noun in nouns:
            yield from self._by_noun.get(noun, ())


@lru_cache(maxsize=4096)
def _names_identity(field: str) -> bool:
    return not _IDENTITY_WORDS.isdisjoint(split_words(field)[-1:])


@lru_cache(maxsize=4096)
def _names_kind(field: str) -> bool:
    return not _KIND_WORDS.isdisjoint(split_words(field))


def _is_map(holder: dict[str, Json]) -> bool:
    """Whether an object's keys are data: its members are all objects with the same names."""
    first = next(iter(holder.values()))
    return len(holder) > 1 and all(
        type(item) is dict and item.keys() == first.keys() for item in holder.values()
    )


class Sightings:
    """One pass over every body, noting only the texts that some path holds."""

    def __init__(self, texts: Iterable[str], exchanges: Iterable[Exchange], *, json_links: bool) -> None:
        self._link_suffix = ".json" if json_links else ""
        self._wanted = {spelling for text in texts for spelling in self._spellings(text)}
        self._found: dict[str, dict[Sighting, None]] = defaultdict(dict)
        self._shown: dict[str, Shown] = {}
        self._own_identities: set[str] = set()
        self._ordinal = 0
        self._last = ""
        self._subjects: frozenset[str] = frozenset()
        self._envelopes: set[str] = set()
        for exchange in exchanges:
            if exchange.succeeded:
                self._read(exchange)

    @staticmethod
    def _spellings(text: str) -> Iterable[str]:
        decoded = unquote(text)
        return dict.fromkeys(
            [decoded, text, unquote(text.replace("+", " ")), decoded.upper(), decoded.lower()]
        )

    def of(self, text: str) -> Shown:
        if text not in self._shown:
            found = (self._found.get(spelling, ()) for spelling in self._spellings(text))
            self._shown[text] = Shown(chain.from_iterable(found))
        return self._shown[text]

    def is_own_identity(self, segment: str) -> bool:
        """Whether some path ends in the segment, and is answered with the thing that it identifies."""
        return unquote(segment) in self._own_identities

    def _read(self, exchange: Exchange) -> None:
        self._ordinal = exchange.ordinal
        *_, parent, last = "", "", *split_path(exchange.path.rstrip("/"))
        self._last = unquote(last)
        self._envelopes = {noun_of(parent), noun_of(last)}
        # `/flows/filter` and `/flows/7` are about flows, but `/admin/menu` is not about admins.
        after_noun = asks(last) or last == "all" or not last[:1].isalpha() or has_digit(last)
        self._subjects = frozenset(self._envelopes if after_noun else {noun_of(last)})
        self._visit(exchange.response_json, "", main=True, sole=True, listed=False)
        self._visit(exchange.request_body, "", main=True, sole=False, listed=False)
        if exchange.status == 201 and (location := header(exchange.response_headers, "location")):
            self._note_address(location)

    def _note(self, text: str, field: str, within: str, main: bool, sole: bool = False) -> None:
        nouns = self._subjects | {noun_of(within)} if main else frozenset({noun_of(within)})
        self._found[text][Sighting(self._ordinal, field, nouns - {""}, sole, "" if main else within)] = None
        if sole and text == self._last and _names_identity(field):
            self._own_identities.add(text)

    def _note_address(self, address: str) -> None:
        *_, parent, last = "", "", *address.rstrip("/").removesuffix(self._link_suffix).rsplit("/", 2)
        if last in self._wanted:
            self._note(last, "", parent, main=False)

    def _visit(self, value: Json, within: str, *, main: bool, sole: bool, listed: bool) -> None:
        """`main` holds for what the request is about, as opposed to the entities embedded in it."""
        if type(value) is list:
            for item in value:
                if type(item) is not str:
                    self._visit(item, within, main=main, sole=sole and len(value) == 1, listed=True)
                elif item in self._wanted:
                    self._note(item, "", within, main and not listed)
        elif type(value) is dict:
            self._visit_object(value, within, main, sole, listed)

    def _visit_object(
        self, holder: dict[str, Json], within: str, main: bool, sole: bool, listed: bool
    ) -> None:
        wanted, is_map = self._wanted, None
        for name, member in holder.items():
            kind = type(member)
            if kind is str:
                if member in wanted:
                    if not _names_kind(name):
                        self._note(member, name, within, main, sole and main)
                # An answer links to itself and to its actions too, so only the links of listed things count.
                elif main and name in _ADDRESSES and "/" in member:
                    is_link = "rel" in holder or "link" in within or not (listed or name in ("id", "name"))
                    if not is_link:
                        self._note_address(member)
            elif (kind is dict or kind is list) and member:
                if kind is dict and main and name in wanted:
                    is_map = _is_map(holder) if is_map is None else is_map
                    if is_map:
                        self._note(name, "", within, main)
                wraps = name in WRAPPERS or name == "metadata"
                envelope = not listed and (
                    kind is list or len(holder) == 1 or noun_of(name) in self._envelopes
                )
                inner = within if wraps else name
                self._visit(member, inner, main=main and (wraps or envelope), sole=sole, listed=listed)
