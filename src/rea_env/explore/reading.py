"""Reading all the data."""

from __future__ import annotations

from itertools import count

from rea_env.capture.exchange import Exchange
from rea_env.explore import values
from rea_env.explore.addresses import Address
from rea_env.explore.changes import changed_places
from rea_env.explore.parameters import next_page
from rea_env.explore.routes import Route, accepted, key_of
from rea_env.explore.safety import culprits
from rea_env.explore.session import Session
from rea_env.explore.things import Thing
from rea_env.jsonvalue import Json, Path, put
from rea_env.manifest.tools import Sent


class Reader:
    def __init__(self, session: Session) -> None:
        self._session = session
        #: The values of a list's parameters with which it shows rows that it otherwise hides.
        self.widening: dict[Route, list[tuple[Path, Json]]] = {}
        self._watched: set[Route] = set()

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
                    for sent in (plain, *(put(plain, *wider) for wider in self.widening.get(route, ()))):
                        more |= self.pages(route, sent, 4 << turn)
                    if not route.examples and accepted(first := self.read(route, plain)):
                        route.note(plain, first)
                    if not self._harmless(route, address, plain):
                        break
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
            following = next_page(route, sent, exchange, len(ids))
            if following is None:
                return False
            sent = following
        return True

    def _harmless(self, route: Route, address: Address, sent: Sent) -> bool:
        """Read a row's list again after the row's first call, in case opening a row changes it."""
        session = self._session
        if route in self._watched or address.thing is None:
            return True
        self._watched.add(route)
        for before in session.answers.values():
            found = session.routes.match(before)
            if found and found[0] is not route and _shows(found[0], before, address.thing):
                after = session.call(*found)
                if any(culprits(before, [(route, self.read(route, sent))], after)):
                    again = session.call(*found)
                    if not changed_places(after.response_json, again.response_json):
                        session.guard.changing.add(route)
                        # A reset will bring back the earlier answer.
                        session.answers[key_of(before)] = before
                        session.warnings.append(
                            f"{route} changed the row that it read, so it counts as a write."
                        )
                break
        return route not in session.guard.changing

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


def _shows(route: Route, exchange: Exchange, thing: Thing) -> bool:
    return route.noun == thing.noun and any(
        one.id == thing.id for one in route.things(exchange, nested=False)
    )
