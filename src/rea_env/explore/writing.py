"""Experiments with writes. Each accepted one is read back, so that a recording shows what it did."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from decimal import Decimal

from rea_env.capture.exchange import Exchange
from rea_env.explore import mistakes, values
from rea_env.explore.addresses import Address
from rea_env.explore.changes import changed_places
from rea_env.explore.inputs import choices_in
from rea_env.explore.reading import Reader
from rea_env.explore.routes import Route, accepted, key_of
from rea_env.explore.session import Session
from rea_env.explore.states import States
from rea_env.explore.surroundings import Read, Surroundings
from rea_env.explore.things import is_scalar
from rea_env.jsonvalue import Json, Path, leaves, put, same
from rea_env.lexicon import is_id, last_name
from rea_env.manifest.tools import Sent

_ORDER = ("create", "update", "action", "read", "delete")
#: After this many writes of a route, only the reads that one of them changed are repeated.
_SWEEPS = 2
_SWEPT = 16
_GUESSED_MEMBERS = 16
_BOLDNESS = (1.0, 1.0, 1.0, 0.5, 0.5, 0.0)


class Writer:
    def __init__(self, session: Session, reader: Reader) -> None:
        self._session = session
        self._reader = reader
        self._states = States(session)
        self._sweeps: Counter[Route] = Counter()
        self._affects: set[tuple[Route, Route]] = set()
        #: Each way in which a route has answered, or changed another's answer.
        self.outcomes: set[object] = set()

    @property
    def routes(self) -> list[Route]:
        """What makes rows comes before what uses them up."""
        return sorted(self._session.usable(changing=True), key=lambda route: _ORDER.index(route.kind))

    def each_route(self, experiment: Callable[[Route], object]) -> None:
        routes = self.routes
        for done, route in enumerate(routes):
            with self._session.instance.step("", min(1, 2 / (len(routes) - done))):
                experiment(route)

    def write(self, route: Route, address: Address, sent: Sent, *, sweep: bool = False) -> Exchange:
        session = self._session
        around = Surroundings(session, route, address)
        # A write that is not read back would only confuse.
        session.instance.need(_SWEPT // 2)
        exchange = session.call(route, sent)
        refusal = () if accepted(exchange) else tuple(place for place, _ in leaves(exchange.response_json))
        self.outcomes.add((route, exchange.status, refusal))
        if not accepted(exchange):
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

    def attempt(self, route: Route, build: Callable[[Address, float], Sent] | None = None) -> Exchange | None:
        """Draw calls, ever closer to the recorded one, until one is accepted."""
        for boldness in _BOLDNESS:
            if (address := self._states.likely(route)) is None:
                break
            sent = build(address, boldness) if build else self._session.draw(route, address).call(boldness)
            if accepted(exchange := self._write_noting(route, address, sent)):
                return exchange
        return None

    def _write_noting(self, route: Route, address: Address, sent: Sent, *, sweep: bool = False) -> Exchange:
        states = self._states.of(address)
        exchange = self.write(route, address, sent, sweep=sweep)
        self._states.note(route, states, accepted(exchange))
        return exchange

    def find_members(self, route: Route) -> None:
        """Send each member that a sibling route takes or the rows have, and keep those that take effect."""
        operation = route.tool.operation
        if route.kind in ("create", "update") and not (operation and operation.kind == "graphql"):
            for place, example in list(self._candidates(route).items())[
                : _GUESSED_MEMBERS + len(route.hints)
            ]:
                self._find_member(route, place, example)

    def _find_member(self, route: Route, place: Path, example: Json) -> None:
        session = self._session
        for _ in range(4):
            if (address := self._states.likely(route)) is None:
                return
            draw = session.draw(route, address)
            value = (
                not example
                if route.kind == "create" and type(example) is bool
                else draw.value(place, example)
            )
            alone = route.kind == "update" and route.tool.method != "PUT"
            sent = put(draw.bare() if alone else draw.call(0.5), place, value)
            exchange = (
                session.call(route, sent) if session.instance.resettable else self.write(route, address, sent)
            )
            if accepted(exchange):
                if self._holds(route, address, exchange, place, value):
                    route.members[place] = [value]
                    return
                # A new row may have the value anyway.
                if route.kind == "update" or not choices_in(
                    session.things.values(route.noun, last_name(place))
                ):
                    return
                example = value

    def _candidates(self, route: Route) -> dict[Path, Json]:
        session = self._session
        bodies = [place for place in route.members if place[0] == "body"]
        within = min((place[:-1] for place in bodies), key=len, default=("body",))
        found = {place: hinted[0] for place, hinted in route.hints.items() if place[0] == "body" and hinted}
        for other in self.routes:
            if other.noun == route.noun and other.kind in ("create", "update"):
                siblings = {(*within, place[-1]): known[0] for place, known in other.members.items()}
                found |= {place: one for place, one in siblings.items() if place not in found}
        # A description of the API names every member, so there is no need to guess.
        for thing in () if route.hints else session.things.of(route.noun):
            for name, value in thing.fields.items():
                generated = (
                    is_id(name)
                    or "://" in str(value)
                    or (values.day_of(value) and name.endswith(("_at", "At")))
                )
                if (
                    is_scalar(value)
                    and not (generated or values.is_generated(value))
                    and found.get((*within, name), "") == ""
                ):
                    found[*within, name] = value
        unsent = {
            place: "Some text" if one == "" else one
            for place, one in found.items()
            if place not in route.members
        }
        return dict(
            sorted(unsent.items(), key=lambda pair: type(pair[1]) is bool and pair[0] not in route.hints)
        )

    def _holds(self, route: Route, address: Address, exchange: Exchange, place: Path, value: Json) -> bool:
        """Whether the row now shows the value, or the row that the value names, and would not have anyway."""
        session, name = self._session, last_name(place)
        rows = route.things(exchange, nested=False)
        if not rows or name not in rows[0].fields:
            reads = Surroundings(session, route, address).near(exchange)[:1]
            rows = [
                row
                for one, at in reads
                for row in one.things(session.call(one, at.into(one.plainest)), nested=False)
            ]
        if len(rows) != 1:
            return False
        shown = [leaf for _, leaf in leaves(rows[0].fields.get(name))]
        if route.kind == "create":
            usual = [
                row.fields.get(name)
                for one in route.examples
                for row in route.things(one.exchange, nested=False)
            ]
        else:
            usual = [address.thing.fields.get(name)] if address.thing else []
        is_new = not any(same(one, rows[0].fields.get(name)) for one in usual)
        return is_new and all(any(same(leaf, one) for one in shown) for _, leaf in leaves(value))

    def repeat(self, route: Route) -> None:
        """The route with other values; an update with each member alone, a create with few and with all."""
        session = self._session
        members = {place: known[0] for place, known in route.members.items() if place[0] == "body"}

        def sending(places: list[Path], alone: bool) -> Callable[[Address, float], Sent]:
            def build(address: Address, boldness: float) -> Sent:
                draw = session.draw(route, address)
                sent = draw.bare() if alone and boldness == 1 else draw.call(min(boldness, 0.99))
                return mistakes.made(sent, {one: draw.value(one, members[one]) for one in places})

            return lambda address, boldness: session.draw(route, address).addressed(build(address, boldness))

        self.attempt(route, sending([], alone=False))
        if route.kind == "update":
            for place in members:
                self.attempt(route, sending([place], alone=True))
        elif len(members) > len(list(route.inputs(route.plainest))):
            self.attempt(route, sending(list(members), alone=False))
        for _ in range(2):
            self.attempt(route)

    def try_states(self, route: Route) -> None:
        """The route on a row in each state. Deleting one shows what becomes of those that refer to it."""
        for _ in range(12):
            if (address := self._states.untried(route)) is None:
                return
            sent = self._session.draw(route, address).call(0.99)
            self._write_noting(route, address, sent, sweep=route.kind != "update")

    def has_untried_states(self) -> bool:
        return any(self._states.untried(route) for route in self.routes)

    def err(self, route: Route) -> None:
        if (address := self._states.likely(route)) is not None:
            for mistake in list(mistakes.common_mistakes(self._session, route, address)):
                self._err(route, address, mistake)

    def err_in_values(self, route: Route) -> None:
        if (address := self._states.likely(route)) is not None:
            for mistake in list(mistakes.wrong_members(route, address)):
                exchange = self._err(route, address, mistake)
                if accepted(exchange) and route.kind == "action":
                    address = self._states.likely(route) or address

    def _err(self, route: Route, address: Address, mistake: mistakes.Mistake) -> Exchange:
        draw = self._session.draw(route, address)
        alone = route.kind == "update" and all(place[0] == "body" for place in mistake)
        return self.write(route, address, mistakes.made(draw.bare() if alone else draw.call(0.99), mistake))

    def narrow(self, route: Route) -> None:
        """Halve the gap between an accepted number and a refused one. An update leaves no litter."""
        numbers = {place: known[0] for place, known in route.members.items() if values.number_of(known[0])}
        for place, example in numbers.items() if route.kind == "update" else ():
            address = self._states.likely(route)
            if address is None or self._session.addresses.reference(route, place, example):
                continue
            low, high = int(values.number_of(example) or 0), 99_999
            guess = high
            while low < high - 1 or guess == high:
                sent = {place: values.spelled_like(example, Decimal(guess))}
                if accepted(self._err(route, address, sent)):
                    low = guess
                else:
                    high = guess
                # Limits are mostly small, so the search begins at the low end.
                guess = min(2 * low + 1, (low + high) // 2)
                if guess <= low:
                    break

    def wander(self) -> None:
        """Each write once more, on any row and with any values."""
        session = self._session
        for route in session.random.sample(self.routes, len(self.routes)):
            if (address := self._states.likely(route)) is not None:
                self._write_noting(route, address, session.draw(route, address).call(), sweep=True)
