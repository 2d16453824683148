"""The states that rows are in, and in which of them each write has been accepted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TypeAlias

from rea_env.explore.addresses import Address
from rea_env.explore.inputs import choices_in, naming
from rea_env.explore.route import Route
from rea_env.explore.session import Session
from rea_env.explore.surroundings import references
from rea_env.explore.things import is_scalar
from rea_env.jsonvalue import Json, Path, text_of
from rea_env.lexicon import says
from rea_env.manifest.tools import Sent

#: A noun, one of its fields and a value of that.
State: TypeAlias = tuple[str, str, str]

_STATUS = frozenset({"state", "status", "stage", "phase"})
_FIELDS = 3


class States:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._fields: dict[str, list[str]] = {}
        self._choices: dict[str, list[str]] = {}
        self._tried: Counter[tuple[Route, State]] = Counter()
        self._named: set[tuple[Route, Path, State]] = set()
        self._accepted: Counter[tuple[Route, State]] = Counter()

    def of(self, address: Address) -> list[State]:
        rows = map(self._session.things.latest, address.things[-2:])
        return [
            (row.noun, name, text_of(row.fields[name]))
            for row in rows
            for name in self._fields_of(row.noun)
            if name in row.fields
        ]

    def around(self, address: Address, sent: Sent) -> frozenset[State]:
        """The states and kinds of the rows that a call names, or that it or those refer to."""
        things = self._session.things
        rows = list(map(things.latest, address.things))
        named = {
            pair for one in (sent.get("body"), *(row.fields for row in rows)) for pair in references(one)
        }
        rows += [row for noun, key in named for row in things.of(noun) if row.id == key]
        return frozenset(
            (row.noun, name, text_of(row.fields[name]))
            for row in rows
            for name in self._choices_of(row.noun)
            if name in row.fields
        )

    def _choices_of(self, noun: str) -> list[str]:
        """The fields that hold a flag or one of a few words."""
        if noun not in self._choices:
            things = self._session.things
            names = dict.fromkeys(name for thing in things.of(noun) for name in thing.fields)
            held = {name: choices_in(things.values(noun, name)) for name in names}
            self._choices[noun] = [name for name in names if held[name] and int not in map(type, held[name])]
        return self._choices[noun]

    def _fields_of(self, noun: str) -> list[str]:
        """A status, and flags in which the rows differ."""
        if noun not in self._fields:
            things = self._session.things
            names = dict.fromkeys(name for thing in things.of(noun) for name in thing.fields)
            held = {name: things.values(noun, name) for name in names}
            statuses = [name for name in names if says(name, _STATUS) and choices_in(held[name])]
            flags = [name for name in names if sorted(set(map(repr, held[name]))) == ["False", "True"]]
            self._fields[noun] = [*statuses, *flags][:_FIELDS]
        return self._fields[noun]

    def note(self, route: Route, states: list[State], accepted: bool) -> None:
        for state in states:
            self._tried[route, state] += 1
            self._accepted[route, state] += accepted

    def untried(self, route: Route) -> Address | None:
        """A row in a state in which the route has not been called."""
        places = self._session.places(route)
        self._session.random.shuffle(places)
        return next((one for one in places if any(not self._tried[route, at] for at in self.of(one))), None)

    def untried_references(self, route: Route) -> Iterator[tuple[Path, Json]]:
        """For each member that names a row, a row in each state that it has not named before."""
        session = self._session
        for place, known in route.members.items():
            is_free = (
                place[0] == "body" and is_scalar(known[0]) and place not in session.addresses.keys(route)
            )
            source = session.addresses.reference(route, place, known[0]) if is_free else None
            for row in session.things.of(source.noun) if source else ():
                states = {(route, place, state) for state in self.of(Address({}, (row,)))}
                if source and source.member in row.fields and not states <= self._named:
                    self._named |= states
                    yield place, naming(known[0], row.fields[source.member])

    def promise(self, route: Route, address: Address) -> float:
        """How likely the route is to be accepted on a row, from 0 to 1."""
        shares = [
            (self._accepted[route, at] + 0.1) / (self._tried[route, at] + 0.2) for at in self.of(address)
        ]
        return min(shares, default=0.5)

    def likely(self, route: Route) -> Address | None:
        """A row on which the route will probably be accepted."""
        places = self._session.places(route)
        weights = [self.promise(route, address) ** 2 for address in places]
        return self._session.random.choices(places, weights)[0] if places else None
