"""What the names around a value say about it. Ids that are small numbers are told apart by these alone."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from rea_env.capture.exchange import Exchange
from rea_env.jsonvalue import Json, dig, leaves
from rea_env.lexicon import singular

_NAME_PART = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
_VERSION = re.compile(r"(?:rev|revision|etag|hash|sha|key|token)$")
_CURSOR = re.compile(r"cursor|(?:page|next|continuation)token|bookmark")
_AMOUNT = re.compile(r"count|total|size|limit|offset|pages?$")
_EXPIRY = re.compile(r"expir|until|^exp$")
#: Where a body names its operation, and the members that show it to be an RPC message.
_OPERATION_MEMBERS = {"operationName": {"query", "extensions"}, "method": {"params", "jsonrpc"}}
#: Members that wrap an entity, and words of routes and operations that name none.
_NO_NOUN = frozenset(
    {"add", "api", "by", "create", "data", "delete", "edge", "filter", "get", "graphql", "id", "input"}
    | {"json", "list", "new", "node", "param", "remove", "result", "row", "search", "update", "v", "variable"}
)


@lru_cache(maxsize=4096)
def _noun_in(name: str) -> str:
    nouns = [singular(part.lower()) for part in _NAME_PART.findall(name)]
    return next((noun for noun in reversed(nouns) if noun not in _NO_NOUN), "")


@lru_cache(maxsize=4096)
def _read_member(member: str) -> tuple[str, str]:
    """`ownerId` gives `ownerid` and `owner`."""
    return "".join(_NAME_PART.findall(member)).lower(), _noun_in(re.sub(r"(?i)(?:uu)?ids?$|^pk$", "", member))


def same_noun(one: str, other: str) -> bool:
    """Whether two nouns may name one type, as `group` and `hostgroup` do."""
    return bool(one and other) and (one.endswith(other) or other.endswith(one))


@dataclass(frozen=True, slots=True)
class Place:
    """Where a value stands: under which member, and what an id there would be the id of."""

    #: In lower case, letters only.
    name: str = ""
    noun: str = ""
    #: The top of an RPC message, whose `id` numbers the call.
    envelope: bool = False

    def within(self, member: str) -> Place:
        if self.envelope and member == "id":
            return Place("call")
        name, noun = _read_member(member)
        return Place(name, noun or self.noun)

    def along(self, path: Iterable[str | int]) -> Place:
        place = self
        for step in path:
            if isinstance(step, str):
                place = place.within(step)
        return place

    @property
    def holds_id(self) -> bool:
        return self.holds_own_id or self.name.endswith(("id", "ids"))

    @property
    def holds_own_id(self) -> bool:
        """An entity's id, as opposed to a reference. An RPC answers a create with the bare id."""
        return self.name in ("id", "pk", "result", "")

    @property
    def identifies(self) -> bool:
        """Whether two entities, or two versions of one, never share the value."""
        return self.holds_id or bool(_VERSION.search(self.name))

    @property
    def holds_cursor(self) -> bool:
        return bool(_CURSOR.search(self.name))

    @property
    def holds_amount(self) -> bool:
        return bool(_AMOUNT.search(self.name))

    @property
    def holds_expiry(self) -> bool:
        return bool(_EXPIRY.search(self.name))


def after_segment(place: Place, segment: str) -> Place:
    """The place that follows one segment of a path: in `/pets/7`, 7 is the id of a pet."""
    literal = not any(map(str.isdigit, segment))
    return Place("", (literal and _noun_in(segment)) or place.noun)


def root_of(exchange: Exchange) -> Place:
    """The place of a call's whole body, and of its answer's: that of its operation, or else of its path."""
    place = Place()
    for segment in exchange.path.split("/"):
        place = after_segment(place, segment)
    for member, beside in _OPERATION_MEMBERS.items():
        operation = dig(exchange.request_body, [member])
        if isinstance(operation, str) and not beside.isdisjoint(exchange.request_body):
            return Place("", after_segment(place, operation).noun, envelope=True)
    return place


def is_serial(value: Json) -> bool:
    """Whether a value could come from a sequence, as a number or as its digits."""
    return type(value) in (int, str) and str(value).isascii() and str(value).isdigit()


def serial_ids(value: Json, root: Place) -> Iterator[tuple[str, str]]:
    """Each numeric id in a value, after the noun that it is an id of."""
    for path, leaf in leaves(value):
        if is_serial(leaf) and (place := root.along(path)).holds_id:
            yield place.noun, str(leaf)
