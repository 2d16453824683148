"""One visit to an application: what has been seen of its data, and the timelines that are worth keeping."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from random import Random

from rea_env.capture.exchange import Exchange
from rea_env.check import target_of
from rea_env.explore.addresses import Address, Addresses, referred_noun
from rea_env.explore.changes import changed_places
from rea_env.explore.inputs import Draw
from rea_env.explore.instance import Instance, Stopped
from rea_env.explore.parameters import Columns, role_of
from rea_env.explore.people import is_about_the_caller
from rea_env.explore.routes import Route, Routes, accepted, key_of
from rea_env.explore.things import KEYS, Things
from rea_env.jsonvalue import Json, Path, dig, pointer, text_of
from rea_env.lexicon import last_name
from rea_env.manifest.tools import Sent
from rea_env.scrub.shapes import last_placeholder

#: How many reads show that the data is as it was.
_WITNESSES = 8


class Session:
    def __init__(self, routes: Routes, instance: Instance, seed: int, user: str | None = None) -> None:
        self._user = user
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
        self.warnings: list[str] = []
        self._starting_things = Things()
        self._starting_answers: dict[str, Exchange] = {}
        self._kept: list[list[Exchange]] = []
        self._keeping = True
        self._unrestored = False

    @property
    def timelines(self) -> list[list[Exchange]]:
        """What to record. Each starts from the same data."""
        current = self.instance.timeline if self._keeping and not self._unrestored else []
        # After the last reset come only the reads that verify it.
        verifies = bool(self._kept) and not self.written
        timelines = (*self._kept, [] if verifies else list(filter(self._is_real, current)))
        return [timeline for timeline in timelines if timeline]

    def _is_real(self, exchange: Exchange) -> bool:
        """A route that only a description names is not recorded until the application has accepted a call."""
        found = self.routes.match(exchange)
        return found is None or found[0].sample is not None or bool(found[0].examples)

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
            self.take_in(route, exchange)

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
        route = found[0] if (found := self.routes.match(request)) else None
        changes = self.guard.may_change(request)
        if changes and not self.written:
            self._starting_things, self._starting_answers = self.things.copy(), dict(self.answers)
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

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """Calls that are not recorded, where a reset can take them back."""
        self.restart()
        if self.instance.resettable:
            self._kept = self.timelines
            self.instance.timeline, self._keeping = [], False
        yield

    def restart(self) -> None:
        """Return to the starting data, if there is a way to, and see that it is back."""
        if not (self.written and self.instance.resettable):
            return
        changed = [
            before
            for key, before in self._starting_answers.items()
            if (now := self.answers.get(key, before)) is not before
            and changed_places(before.response_json, now.response_json)
        ]
        if not changed:
            # No write was read back, so a list above one of them has to tell.
            paths = [one.path for one in self.instance.timeline if self.guard.may_change(one)]
            above = (one for one in self._starting_answers.values() if one.query is None)
            changed = [one for one in above if any(path.startswith(one.path) for path in paths)][:2]
        self.instance.settle()
        self._kept, self._unrestored = self.timelines, True
        self.instance.reset()
        self.things, self.answers = self._starting_things.copy(), dict(self._starting_answers)
        self.written, self._keeping = False, True
        if difference := self._difference(self._one_per_route(changed)):
            raise Stopped(
                f"The reset command did not restore the data: {difference[1]}",
                "Make it restore everything, and wait until the application answers again.",
            )
        self._unrestored = False

    @contextmanager
    def visit(self) -> Iterator[None]:
        """Begin with the starting data, if there is a way to, and leave it behind."""
        instance = self.instance
        # Some calls are kept back, to see that the last reset worked.
        closing = min(2 * _WITNESSES * instance.resettable / instance.budget, 0.25)
        with instance.step("Compare the data with the recordings", 1 - closing):
            self._begin()
            yield
        with instance.step("Restore the data"):
            instance.settle()
            self.restart()

    def _begin(self) -> None:
        """Find out whether the application holds the data from which the recordings start."""
        if self.instance.resettable:
            self.instance.reset()
        self._ask_who_is_signed_in()
        writes = [(route, one) for route, _, one in self.routes.recorded if self._wrote(route, one)]
        latest = max(writes, key=lambda write: write[1].started or 0.0)[1].timeline if writes else None
        nouns = {route.noun for route, _ in writes}
        paths = [one.path for _, one in writes if one.timeline == latest]

        def nearness(read: tuple[Route, Exchange]) -> tuple[bool, bool, bool]:
            route, exchange = read
            touched = any(path.startswith(exchange.path) for path in paths)
            return route.noun in nouns, touched, exchange.query is None

        opening = sorted(self.opening_reads(), key=nearness, reverse=True)
        difference = self._difference(self._one_per_route([exchange for _, exchange in opening]))
        if difference is None:
            return
        route, where = difference
        if route.noun not in nouns:
            self.warnings.append(f"The application's data is not quite as recorded: {where}.")
        elif self.instance.resettable:
            self._unrestored = True
            raise Stopped(
                f"After the reset command, the data is not that from which the recordings start: {where}",
                "Make it restore the data as it was before the first recording.",
            )
        else:
            self.continued = [one for _, _, one in self.routes.recorded if one.timeline == latest]

    def _ask_who_is_signed_in(self) -> None:
        for route in self.usable(changing=False) if self.guard.writes else ():
            if not route.tool.params and is_about_the_caller(route.ending[-1:]):
                self.call(route, route.plainest)

    def _wrote(self, route: Route, exchange: Exchange) -> bool:
        return self.guard.changes(route) and exchange.succeeded

    def opening_reads(self) -> list[tuple[Route, Exchange]]:
        """The recorded reads that came before their timeline's first write."""
        written: set[int] = set()
        reads = []
        for route, _, exchange in self.routes.recorded:
            if self._wrote(route, exchange):
                written.add(exchange.timeline)
            elif exchange.timeline not in written and accepted(exchange) and not self.guard.bars(route):
                reads += [(route, exchange)] * (exchange.user == self._user)
        return reads

    def _one_per_route(self, reads: list[Exchange]) -> list[tuple[Route, Sent, Exchange]]:
        chosen: dict[Route, tuple[Route, Sent, Exchange]] = {}
        for exchange in reads:
            if (found := self.routes.match(exchange)) and not self.guard.changes(found[0]):
                chosen.setdefault(found[0], (*found, exchange))
        return list(chosen.values())[:_WITNESSES]

    def _difference(self, reads: list[tuple[Route, Sent, Exchange]]) -> tuple[Route, str] | None:
        """The first place where the application now answers otherwise, and does so twice alike."""
        for route, sent, before in reads:
            now = self.call(route, sent)
            if not accepted(now) and now.status != 404:
                continue
            if places := _changed_data(before, now):
                unsteady = changed_places(now.response_json, self.call(route, sent).response_json)
                if steady := [place for place in places if place not in unsteady]:
                    return route, f"{now.method} {target_of(now)} differs at {pointer(steady[0]) or '/'}"
        return None


def _changed_data(before: Exchange, now: Exchange) -> list[Path]:
    """A recording holds placeholders where the application shows credentials."""
    if before.response_bytes is None:
        return []
    places = changed_places(before.response_json, now.response_json)
    return [place for place in places if not last_placeholder(str(dig(before.response_json, place)))]
