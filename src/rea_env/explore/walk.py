"""Random call sequences, as an agent at work sends them: it looks, changes something, and looks again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from rea_env.explore import mistakes, values
from rea_env.explore.addresses import Address
from rea_env.explore.parameters import Columns
from rea_env.explore.route import Route, accepted, key_of
from rea_env.explore.session import Session
from rea_env.explore.spellings import role_of
from rea_env.explore.states import States
from rea_env.explore.surroundings import Surroundings
from rea_env.explore.things import Thing
from rea_env.jsonvalue import put
from rea_env.manifest.tools import Sent

#: The shares of steps that write, that stay with the row last written, and that make a mistake.
_WRITING, _STAYING, _ERRING = 0.9, 0.45, 0.05


class Walker:
    def __init__(self, session: Session, favoured: Sequence[Route] = ()) -> None:
        self._favoured = favoured
        self._tried: Counter[Route] = Counter()
        self._session = session
        self._states = States(session)
        #: The reads of the starting data that a recording shows, or that have been drawn.
        self._seen = {key_of(exchange) for _, exchange in session.opening_reads()}
        self._focus: list[Thing] = []
        session.recall()

    def walk(self, length: int, *, writing: bool) -> None:
        """Send about `length` calls. A read that a recording shows on the same data is not among them."""
        session, random = self._session, self._session.random
        reads, writes = session.usable(changing=False), session.usable(changing=True) * writing
        if self._favoured:
            reads, writes = (
                [*routes, *len(routes) * [one for one in routes if one in self._favoured]]
                for routes in (reads, writes)
            )
        end = session.instance.calls + length
        self._focus = []
        for _ in range(10 * length):
            if session.instance.calls >= end:
                return
            if writes and (not reads or random.random() < _WRITING):
                self._write(writes)
            elif reads and (places := session.places(route := random.choice(reads))):
                self._read(route, random.choice(places), varied=0.9)

    def _read(self, route: Route, address: Address, *, varied: float) -> None:
        session, random = self._session, self._session.random
        sent = address.into(route.plainest)
        if address.values and random.random() < _ERRING:
            place, value = list(address.values.items())[-1]
            sent = put(sent, place, values.missing_like(value, random))
        elif random.random() < varied:
            sent = self._with_parameters(route, address, sent)
        key = key_of(route.request(sent))
        if session.written or key not in self._seen:
            if not session.written:
                self._seen.add(key)
            session.call(route, sent)

    def _with_parameters(self, route: Route, address: Address, sent: Sent) -> Sent:
        session, random = self._session, self._session.random
        places = [one for one in route.members if one not in address.values and role_of(one) != "cursor"]
        columns = Columns(session.things.near(route.noun, route.path_of(sent)), random)
        chosen = random.sample(places, min(len(places), random.choice((1, 1, 2))))
        if "page" in map(role_of, chosen):
            chosen += [place for place in places if role_of(place) == "size"]
        if "direction" in map(role_of, chosen):
            chosen += [place for place in places if role_of(place) == "sort"]
        for place in chosen:
            known = route.members[place]
            others = session.other_values(route, place, random.choice(known), columns)
            if role_of(place) in ("size", "offset"):
                others = [type(known[0])(random.randint(2, 9))]
            fresh = others and role_of(place) not in ("sort", "page") and random.random() < 0.7
            sent = put(sent, place, random.choice(others if fresh else known))
        return sent

    def _write(self, routes: list[Route]) -> None:
        session, random = self._session, self._session.random
        chosen = self._on_focus(routes) if random.random() < _STAYING else None
        route, address = chosen or (route := self._rarely_tried(routes), self._states.likely(route))
        if address is None:
            return
        self._tried[route] += route not in self._favoured
        sent = session.draw(route, address).call()
        if random.random() < _ERRING and (wrong := list(mistakes.common_mistakes(session, route, address))):
            sent = mistakes.made(sent, random.choice(wrong))
        around, states = Surroundings(session, route, address), self._states.of(address)
        exchange = session.call(route, sent)
        self._states.note(route, states, accepted(exchange))
        if not accepted(exchange):
            return
        if route.kind == "delete" and address.thing:
            session.things.forget(address.thing)
        near = around.near(exchange)
        # The row itself, a row that is related to it, and a list.
        others = [*near[1:], *around.far()]
        rows = [read for read in others if read.address.thing]
        lists = [read for read in others if not read.address.thing]
        reads = [*near[:1], *(random.choice(some) for some in (rows, lists) if some)]
        for read in reads:
            self._read(*read, varied=0.5)
        self._focus = [read.address.thing for read in reads if read.address.thing]

    def _rarely_tried(self, routes: list[Route]) -> Route:
        """Staying with a row never creates one, so this makes up for it."""
        return self._session.random.choices(routes, [1 / (1 + self._tried[one]) ** 2 for one in routes])[0]

    def _on_focus(self, routes: list[Route]) -> tuple[Route, Address] | None:
        """A write on a row that was just read back, so that sequences reach a row's later states."""
        focus = {(thing.noun, thing.id) for thing in self._focus}
        options = [
            (route, address)
            for route in routes
            for address in self._session.places(route)
            if any((thing.noun, thing.id) in focus for thing in address.things[-1:])
        ]
        weights = [
            self._states.promise(*one) ** 2 * (0.3 if one[0].kind == "delete" else 1) for one in options
        ]
        return self._session.random.choices(options, weights)[0] if options else None
