"""Reading all the data."""

from __future__ import annotations

from itertools import chain, count

from rea_env.capture.exchange import Exchange
from rea_env.explore import values
from rea_env.explore.addresses import Address
from rea_env.explore.changes import changed_places
from rea_env.explore.effects import culprits
from rea_env.explore.paging import next_pages
from rea_env.explore.route import Route, accepted, key_of
from rea_env.explore.session import Session
from rea_env.explore.things import Thing
from rea_env.jsonvalue import Json, Path, put
from rea_env.manifest.tools import Sent


class Reader:
    def __init__(self, session: Session) -> None:
        self._session = session
        #: The values of a list's parameters with which it shows rows that it otherwise hides.
        self.widening: dict[Route, list[tuple[Path, Json]]] = {}
        self._watched: dict[Route, set[tuple[str, Json]]] = {}

    def read(self, route: Route, sent: Sent) -> Exchange:
        """The answer to a read, which is sent unless it has been."""
        known = self._session.answers.get(key_of(route.request(sent)))
        return known or self._session.call(route, sent)

    def crawl(self) -> None:
        """Every list to its end and every item. The routes take turns, so that a short budget reaches all."""
        session = self._session
        for turn in count():
            before, more = session.instance.calls, False
            for route in sorted(session.usable(changing=False), key=_turn):
                places = session.places(route)
                more |= len(places) > 4 << turn
                for address in places[: 4 << turn]:
                    plain = address.into(route.plainest)
                    if not self.is_harmless(route, address):
                        break
                    for sent in (plain, *(put(plain, *wider) for wider in self.widening.get(route, ()))):
                        more |= self.pages(route, sent, 4 << turn)
                    if not route.examples and accepted(first := self.read(route, plain)):
                        route.note(plain, first)
            if session.instance.calls == before and not more:
                return

    def pages(self, route: Route, sent: Sent, most: int) -> bool:
        """Read a list's first pages, and say whether it has more."""
        seen: set[str] = set()
        longest = 0
        for _ in range(most):
            exchange = self.read(route, sent)
            ids = ids_in(route, exchange)
            if ids <= seen or len(ids) < longest or not route.shape or route.shape[-1] is None:
                return False
            seen, longest = seen | ids, len(ids)
            following = self._next_page(route, sent, seen)
            if following is None:
                return False
            sent = following
        return True

    def _next_page(self, route: Route, sent: Sent, seen: set[str]) -> Sent | None:
        """Where the cursor's name has to be guessed, the one that shows more rows."""
        options = next_pages(route, sent, self.read(route, sent))
        for option in options * (len(options) > 1):
            if ids_in(route, exchange := self.read(route, option)) - seen:
                route.note(option, exchange)
                return option
            self._session.discard(exchange)
        return options[0] if len(options) == 1 else None

    def is_harmless(self, route: Route, address: Address) -> bool:
        """Read a row's list before and after the row, in case opening a row changes it.

        A row that has been opened may not change again, so this is done for each value of each flag.
        """
        session, thing = self._session, address.thing
        if thing is None or route in session.guard.changing:
            return route not in session.guard.changing
        flags = {(name, one) for name, one in thing.fields.items() if one is None or type(one) is bool}
        if route in self._watched and (session.guard.writes or flags <= self._watched[route]):
            return True
        self._watched[route] = self._watched.get(route, set()) | flags
        if (listing := self._list_with(thing, route)) is None:
            return True
        before = self.read(*listing)
        opened = self.read(route, address.into(route.plainest))
        after = session.call(*listing)
        changed = culprits(before, [(route, opened)], after)
        # A list that differs every time proves nothing.
        if changed and not changed_places(after.response_json, session.call(*listing).response_json):
            session.guard.changing.add(route)
            # A reset will bring back the earlier answer.
            session.answers[key_of(before)] = before
            call = f"{opened.method} {opened.path}"
            session.warnings.append(f"{call} changed the row that it read, so {route} counts as a write.")
        return route not in session.guard.changing

    def _list_with(self, thing: Thing, other_than: Route) -> tuple[Route, Sent] | None:
        session = self._session
        for exchange in chain(session.answers.values(), (one for _, one in session.opening_reads())):
            found = session.routes.match(exchange)
            lists = found and found[0] is not other_than and found[0].noun == thing.noun
            if found and lists and thing.id in ids_in(found[0], exchange):
                return found
        return None

    def ask_for_missing(self) -> None:
        session = self._session
        for route in session.usable(changing=False):
            for address in session.places(route)[: bool(route.examples)]:
                for place, value in address.values.items():
                    missing = values.missing_like(value, session.random)
                    self.read(route, put(address.into(route.plainest), place, missing))


def _turn(route: Route) -> tuple[bool, int]:
    """Recorded routes before described ones, and lists before what lies under their rows."""
    return route.sample is None, len(route.tool.params)


def ids_in(route: Route, exchange: Exchange) -> set[str]:
    return {thing.id for thing in route.things(exchange, nested=False)} if accepted(exchange) else set()
