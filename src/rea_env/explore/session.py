"""One visit to an application: what has been seen of its data, and the timelines that are worth keeping."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from random import Random

from rea_env.capture.exchange import Exchange
from rea_env.explore.addresses import Address, Addresses, referred_noun
from rea_env.explore.inputs import Draw
from rea_env.explore.instance import Instance
from rea_env.explore.parameters import Columns
from rea_env.explore.route import Route, accepted, key_of
from rea_env.explore.routes import Routes
from rea_env.explore.spellings import role_of
from rea_env.explore.things import KEYS, Things
from rea_env.jsonvalue import Json, Path, dig, text_of
from rea_env.lexicon import last_name
from rea_env.manifest.tools import Sent

_RECORDED_WEIGHT = 10


class Session:
    def __init__(self, routes: Routes, instance: Instance, seed: int, user: str | None = None) -> None:
        self.user = user
        self.routes = routes
        self.instance = instance
        self.guard = instance.guard
        self.random = Random(seed)
        self.addresses = Addresses(routes)
        self.things = Things()
        #: The latest answer to each read of this timeline.
        self.answers: dict[str, Exchange] = {}
        #: Whether a write has been sent since the data was last as it began.
        self.written = False
        #: The recorded timeline at whose end the data began, if it did not begin as the recordings do.
        self.continued: list[Exchange] = []
        #: Where the application's OpenAPI document was found, if it was looked for.
        self.description: str | None = None
        self.warnings: list[str] = []
        self._starting_things = Things()
        #: `answers`, as they were before the first write.
        self.starting_answers: dict[str, Exchange] = {}
        self._kept: list[list[Exchange]] = []
        self.recording = True

    @property
    def timelines(self) -> list[list[Exchange]]:
        """What to record. Each starts from the same data."""
        current = self.instance.timeline if self.recording else []
        # After the last reset come only the reads that verify it.
        verifies = bool(self._kept) and not self.written
        timelines = (*self._kept, [] if verifies else list(filter(self._is_real, current)))
        return [timeline for timeline in timelines if timeline]

    def _is_real(self, exchange: Exchange) -> bool:
        """A route that only a description names is not recorded until the application has accepted a call."""
        route = self.routes.route_of(exchange)
        return route is None or route.sample is not None or bool(route.examples)

    def usable(self, *, changing: bool) -> list[Route]:
        guard = self.guard
        return [one for one in self.routes if not guard.bars(one) and guard.changes(one) == changing]

    def places(self, route: Route) -> list[Address]:
        """The rows that the route can be called on now."""
        return self.addresses.of(route, self.things)

    def address_of(self, route: Route, sent: Sent) -> Address:
        """The address in a call that somebody else drew."""
        for address in self.places(route):
            if all(text_of(dig(sent, at) or "") == text_of(one) for at, one in address.values.items()):
                return address
        return Address({("path", name): value for name, value in sent["path"].items()})

    def recall(self) -> None:
        """Take the starting data from the recordings, in place of reading it all again."""
        for route, exchange in self.opening_reads():
            for thing in route.things(exchange):
                self.things.add(thing)

    def each(self, routes: list[Route], experiment: Callable[[Route], object]) -> None:
        """Give each route its turn, on a few times its fair share of the calls that are left.

        A description may add hundreds of routes, and those must not crowd out the recorded ones.
        """
        weights = [1 if route.sample is None else _RECORDED_WEIGHT for route in routes]
        for done, route in enumerate(routes):
            with self.instance.step("", min(1, 3 * weights[done] / sum(weights[done:]))):
                experiment(route)

    def draw(self, route: Route, address: Address) -> Draw:
        return Draw(route, address, self.things, self.addresses, self.random)

    def other_values(self, route: Route, place: Path, example: Json, columns: Columns) -> list[Json]:
        """Values for a read's parameter: from the rows that it lists, or those that it is named after."""
        found = columns.variants(place, example)
        if len(found) < 2 and role_of(place) is None:
            named = self.keys_of(last_name(place))
            fitting = [keys for keys in named if example is None or text_of(example) in keys]
            found = [key for keys in fitting for key in keys] or found
        return found

    def keys_of(self, name: str) -> list[list[str]]:
        """For each member that may address the rows called `name`, a few of its values."""
        rows = self.things.of(referred_noun(name))
        rows = self.random.sample(rows, min(len(rows), 6))
        return [
            keys for key in KEYS if (keys := [text_of(row.fields[key]) for row in rows if key in row.fields])
        ]

    def call(self, route: Route, sent: Sent) -> Exchange:
        """Send a call and take in its answer. One that a safety rule bars comes back without a status."""
        request = route.request(sent)
        if self.guard.refusal(request):
            return request
        if "if-match" in dict(request.request_headers):
            request = self._at_present_version(request)
        return self.send(request)

    def send(self, request: Exchange) -> Exchange:
        route = self.routes.route_of(request)
        changes = self.guard.may_change(request)
        if changes and not self.written:
            self._starting_things, self.starting_answers = self.things.copy(), dict(self.answers)
        self.written |= changes
        exchange = self.instance.send(request)
        if route is not None:
            if accepted(exchange):
                self.guard.people.note(route, exchange, live=True)
            self.take_in(route, exchange)
        return exchange

    def take_in(self, route: Route, exchange: Exchange) -> None:
        if route.kind == "read":
            self.answers[key_of(exchange)] = exchange
        if accepted(exchange) and route.kind in ("read", "create", "update"):
            for thing in route.things(exchange):
                self.things.add(thing)
                self.addresses.ever.add(thing)

    def _at_present_version(self, request: Exchange) -> Exchange:
        read = self.answers.get(key_of(Exchange(0, "GET", request.origin, request.path)))
        version = dict(read.response_headers).get("etag", "*") if read else "*"
        headers = {**dict(request.request_headers), "if-match": version}
        return replace(request, request_headers=tuple(headers.items()))

    def discard(self, read: Exchange) -> None:
        """Leave a read out of the recording, since it would only teach a parameter that does nothing."""
        timeline = self.instance.timeline
        timeline[-50:] = [one for one in timeline[-50:] if one is not read]
        self.answers.pop(key_of(read), None)

    def stop_recording(self) -> None:
        """Until the next reset, if there can be one to take the calls back."""
        if self.instance.resettable:
            self._kept = self.timelines
            self.instance.timeline, self.recording = [], False

    def reset(self) -> None:
        """Keep this timeline, and begin another from the starting data."""
        self.instance.settle()
        self.stop_recording()
        self.instance.reset()
        self.things, self.answers = self._starting_things.copy(), dict(self.starting_answers)
        self.written, self.recording = False, True

    def wrote(self, route: Route, exchange: Exchange) -> bool:
        return self.guard.changes(route) and exchange.status in range(200, 400)

    def opening_reads(self) -> list[tuple[Route, Exchange]]:
        """The recorded reads that came before their timeline's first write."""
        written: set[int] = set()
        reads = []
        for route, _, exchange in self.routes.recorded:
            if self.wrote(route, exchange):
                written.add(exchange.timeline)
            elif exchange.timeline not in written and accepted(exchange) and not self.guard.bars(route):
                reads += [(route, exchange)] * (self.user in (None, exchange.user))
        return reads
