"""The reads that can show what a write did."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rea_env.capture.exchange import Exchange
from rea_env.explore.addresses import Address, referred_noun
from rea_env.explore.route import Route
from rea_env.explore.session import Session
from rea_env.explore.things import Thing, linked
from rea_env.jsonvalue import Json, leaves, text_of
from rea_env.lexicon import is_id

_NEIGHBOURS = 3
_WRAPPERS = ("data", "relationships", "variables", "input", "params")


class Read(NamedTuple):
    route: Route
    address: Address


class Surroundings:
    """Made before the write, since a deleted row has no address afterwards."""

    def __init__(self, session: Session, route: Route, address: Address) -> None:
        self._session = session
        self._route = route
        self._address = address
        self._reads = [one for one in session.usable(changing=False) if one.examples]
        self._rows = [session.things.latest(thing) for thing in address.things[-1:]]
        self._known = {row.id for row in session.things.of(route.noun)}
        self._named: list[tuple[str, str]] = []
        self._items = [read for row in self._rows for read in self._items_of(row.noun, row.id)]

    def near(self, exchange: Exchange) -> list[Read]:
        """The row that was written or made, and its list."""
        route = self._route
        made = route.things(exchange, nested=False)[:1] if route.kind == "create" else []
        self._rows += made
        self._named = list(references(exchange.request_body))
        items = [read for row in made for read in self._items_of(row.noun, row.id)]
        lists = [read for read in self._lists() if read.route.noun == route.noun]
        return [*items, *self._items, *lists]

    def far(self) -> list[Read]:
        """Its parents, the rows that it refers to or that refer to it, and all that needs no id."""
        parents = [read for row in self._address.things[:-1] for read in self._items_of(row.noun, row.id)]
        rows = [*self._rows, *map(self._session.things.latest, self._rows)]
        related = [*(pair for row in rows for pair in references(row.fields)), *self._named]
        if self._route.kind == "create" and len(self._rows) == len(self._address.things[-1:]):
            # The answer did not show the new row, but its list may have by now.
            related[:0] = [(row.noun, row.id) for row in self.appeared()[:1]]
        if self._route.kind in ("delete", "update"):
            referrers = (
                (other.noun, other.id)
                for other in self._session.things
                if any((row.noun, row.id) in references(other.fields) for row in self._rows)
            )
            related += list(dict.fromkeys(referrers))[:_NEIGHBOURS]
        neighbours = [
            read for noun, key in list(dict.fromkeys(related))[:8] for read in self._items_of(noun, key)
        ]
        return [
            *parents,
            *neighbours,
            *(read for read in self._lists() if read.route.noun != self._route.noun),
        ]

    def appeared(self) -> list[Thing]:
        return [row for row in self._session.things.of(self._route.noun) if row.id not in self._known]

    def _items_of(self, noun: str, key: str) -> list[Read]:
        session = self._session
        routes = [one for one in self._reads if one.noun == noun and session.addresses.names_a_row(one)]
        reads = (Read(route, address) for route in routes for address in session.places(route))
        return [read for read in reads if read.address.thing and read.address.thing.id == key][:1]

    def _lists(self) -> Iterator[Read]:
        """The lists and documents whose path parameters the write has too."""
        addresses, shape = self._session.addresses, self._route.shape
        for route in self._reads:
            depth = max(route.depths.values(), default=-1) + 1
            if route.shape[:depth] == shape[:depth] and not addresses.names_a_row(route):
                places = [("path", one.name) for one in route.tool.params]
                yield Read(route, Address({place: self._address.values[place] for place in places}))


def references(fields: Json) -> Iterator[tuple[str, str]]:
    """The noun and id of each row that a row may refer to, by `asset: 4` or `label: {"id": 4}`."""
    for place, value in leaves(fields):
        names = [step for step in place if type(step) is str and step not in _WRAPPERS]
        if link := linked(value):
            yield link
        elif names and len(names) <= 2 and type(value) in (int, str):
            name = names[0] if is_id(names[-1]) else names[-1]
            if not is_id(name) and (type(value) is int or name != names[-1] or name.lower().endswith("id")):
                yield referred_noun(name), text_of(value)
