"""Experiments with writes. Each accepted one is read back, so that a recording shows what it did."""

from __future__ import annotations

from collections import Counter
from functools import partial

from rea_env.capture.exchange import Exchange
from rea_env.explore import mistakes, values
from rea_env.explore.addresses import Address
from rea_env.explore.changes import changed_places
from rea_env.explore.edges import edges, scale_of
from rea_env.explore.offers import offered
from rea_env.explore.reading import Reader
from rea_env.explore.route import Route, accepted, key_of
from rea_env.explore.session import Session
from rea_env.explore.states import States
from rea_env.explore.surroundings import Read, Surroundings, references
from rea_env.jsonvalue import Json, Path, leaves, put
from rea_env.lexicon import last_name, says
from rea_env.manifest.tools import Sent

_ORDER = ("create", "update", "action", "read", "delete")
#: After this many writes of a route, only the reads that one of them changed are repeated.
_SWEEPS = 2
_SWEPT = 16
_LEFT = frozenset({"balance", "outstanding", "remaining", "due", "available", "stock"})
_BOLDNESS = (1.0, 1.0, 1.0, 0.75, 0.5, 0.0)


class Writer:
    def __init__(self, session: Session, reader: Reader) -> None:
        self._session = session
        self._reader = reader
        self.states = States(session)
        self._sweeps: Counter[Route] = Counter()
        self._affects: set[tuple[Route, Route]] = set()
        #: Each way in which a route has answered, or changed another's answer.
        self.outcomes: set[object] = set()

    @property
    def routes(self) -> list[Route]:
        """What makes rows comes before what uses them up, and children are deleted before their parents."""
        children = {(row.noun, noun) for row in self._session.things for noun, _ in references(row.fields)}

        def height(noun: str, above: set[str]) -> int:
            below = [child for child, parent in children if parent == noun and child not in {noun, *above}]
            return max((1 + height(child, {noun, *above}) for child in below if len(above) < 3), default=0)

        def turn(route: Route) -> tuple[int, int]:
            return _ORDER.index(route.kind), height(route.noun, set()) if route.kind == "delete" else 0

        return sorted(self._session.usable(changing=True), key=turn)

    def write(self, route: Route, address: Address, sent: Sent, *, sweep: bool = False) -> Exchange:
        session = self._session
        around = Surroundings(session, route, address)
        # A write that is not read back would only confuse.
        session.instance.need(_SWEPT // 2)
        exchange = session.call(route, sent)
        refusal = () if accepted(exchange) else tuple(place for place, _ in leaves(exchange.response_json))
        self.outcomes.add((route, exchange.status, refusal))
        if not accepted(exchange):
            if (
                exchange.status == 404
                and address.thing
                and route.kind == "delete"
                and sent == address.into(sent)
            ):
                # It went with its parent.
                session.things.forget(address.thing)
            return exchange
        if not route.examples:
            route.note(sent, exchange)
        self._sweeps[route] += 1
        sweep |= self._sweeps[route] <= _SWEEPS
        if route.kind == "delete" and address.thing:
            session.things.forget(address.thing)
        near = around.near(exchange)
        for read in near:
            self._read_back(route, read, widely=len(near) == 1)
        for read in around.far()[: _SWEPT if sweep else None]:
            if sweep or (route, read.route) in self._affects:
                self._read_back(route, read)
        return exchange

    def _read_back(self, route: Route, read: Read, *, widely: bool = False) -> None:
        plain = read.address.into(read.route.plainest)
        widening = self._reader.widening.get(read.route, []) if widely else []
        for sent in (plain, *(put(plain, *wider) for wider in widening[:1])):
            before = self._session.answers.get(key_of(read.route.request(sent)))
            after = self._session.call(read.route, sent)
            if before is None or (places := changed_places(before.response_json, after.response_json)):
                self._affects.add((route, read.route))
                if before and self._session.addresses.names_a_row(read.route):
                    self.outcomes |= {(route, read.route, last_name(place)) for place in places}

    def attempt(self, route: Route, members: dict[Path, Json] | None = None) -> None:
        """Draw calls, ever closer to the recorded one, until one is accepted.

        Without `members` any are sent. With them, those are, and no more besides than the route needs.
        """
        for boldness in _BOLDNESS:
            if (address := self.states.likely(route)) is None:
                return
            draw = self._session.draw(route, address)
            if members is None:
                sent = draw.call(boldness)
            else:
                alone = route.kind == "update" and bool(members) and boldness == 1
                drawn = {place: draw.value(place, example) for place, example in members.items()}
                sent = draw.addressed(mistakes.made(draw.bare() if alone else draw.plain(boldness), drawn))
            if accepted(self._write_noting(route, address, sent)):
                return

    def _write_noting(self, route: Route, address: Address, sent: Sent, *, sweep: bool = False) -> Exchange:
        states = self.states.of(address)
        exchange = self.write(route, address, sent, sweep=sweep)
        self.states.note(route, states, accepted(exchange))
        return exchange

    def repeat(self, route: Route) -> None:
        """The route with other values; an update with each member alone, a create with few and with all."""
        members = {place: known[0] for place, known in route.members.items() if place[0] == "body"}
        if route.kind == "delete":
            self._delete_parents(route)
        self.attempt(route, {})
        if route.kind == "update":
            for place, example in members.items():
                self.attempt(route, {place: example})
        elif len(members) > len(list(route.inputs(route.plainest))):
            self.attempt(route, members)
        for _ in range(2):
            self.attempt(route)
        if route.kind != "update":
            self._settle(route, members)

    def _settle(self, route: Route, members: dict[Path, Json]) -> None:
        """An amount equal to what a row has left, since paying or taking all of it changes its state."""
        for place, example in members.items():
            for address in self._session.places(route) if values.number_of(example) else ():
                fields = self._session.things.latest(address.thing).fields if address.thing else {}
                left = (values.number_of(one) for name, one in fields.items() if says(name, _LEFT))
                if (amount := next(filter(None, left), None)) and amount > 0:
                    self._err(route, address, {place: values.spelled_like(example, amount)})
                    break

    def _delete_parents(self, route: Route) -> None:
        """A row that nothing refers to, and the two that most do, to show what becomes of the others."""
        session = self._session
        referrers = Counter(pair for row in session.things for pair in references(row.fields))
        places = sorted(session.places(route), key=lambda one: referrers[one.row or ("", "")])
        for address in [*places[:1], *places[1:][-2:]] if places and places[-1].row in referrers else ():
            self._write_noting(route, address, session.draw(route, address).plain(), sweep=True)

    def try_states(self, route: Route) -> None:
        """The route on a row in each state, and naming one in each."""
        for place, key in self.states.untried_references(route):
            if (address := self.states.likely(route)) is not None:
                self._err(route, address, {place: key})
        for _ in range(12):
            if (address := self.states.untried(route)) is None:
                return
            sent = self._session.draw(route, address).plain()
            self._write_noting(route, address, sent, sweep=route.kind != "update")

    def has_untried_states(self) -> bool:
        return any(self.states.untried(route) for route in self.routes)

    def err(self, route: Route) -> None:
        if (address := self.states.likely(route)) is not None:
            for mistake in list(mistakes.common_mistakes(self._session, route, address)):
                self._err(route, address, mistake)

    def err_in_values(self, route: Route) -> None:
        if (address := self.states.likely(route)) is not None:
            for mistake in list(mistakes.wrong_members(route, address)):
                exchange = self._err(route, address, mistake)
                if (
                    len(mistake) == 1
                    and (words := offered(exchange))
                    and values.WRONG_WORD in mistake.values()
                ):
                    self._try_words(route, next(iter(mistake)), words)
                if accepted(exchange) and len(mistake) > 1:
                    # It validates nothing.
                    return
                if accepted(exchange) and route.kind == "action":
                    address = self.states.likely(route) or address

    def _try_words(self, route: Route, place: Path, words: list[str]) -> None:
        """The values that a refusal has named, and that no row has shown."""
        known = [*route.members[place], *self._session.things.values(route.noun, last_name(place))]
        for word in [word for word in words if word not in known][:4]:
            if (address := self.states.likely(route)) and accepted(self._err(route, address, {place: word})):
                route.members[place].append(word)

    def _err(self, route: Route, address: Address, mistake: mistakes.Mistake) -> Exchange:
        draw = self._session.draw(route, address)
        alone = route.kind == "update" and all(place[0] == "body" for place in mistake)
        return self.write(route, address, mistakes.made(draw.bare() if alone else draw.plain(0.5), mistake))

    def narrow(self, route: Route) -> None:
        """Find the limits of an update's numbers. An update leaves no litter."""
        for place, known in list(route.members.items()) if route.kind == "update" else ():
            address, scale = self.states.likely(route), scale_of(known[0])
            is_amount = values.number_of(known[0]) and not self._session.addresses.reference(
                route, place, known[0]
            )
            if address is not None and scale is not None and is_amount:
                list(edges(scale, partial(self._accepts, route, address, place)))

    def _accepts(self, route: Route, address: Address, place: Path, value: Json) -> bool:
        return accepted(self._err(route, address, {place: value}))

    def wander(self, route: Route) -> None:
        """The route once more, on any row and with any values."""
        if (address := self.states.likely(route)) is not None:
            self._write_noting(route, address, self._session.draw(route, address).call(), sweep=True)
