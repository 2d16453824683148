"""The routes that share one segment after one prefix, and what the capture says of that segment."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from rea_env.capture.exchange import Exchange
from rea_env.manifest.likeness import Outline, answers_of, outline_of
from rea_env.manifest.routes import Route, Slot
from rea_env.manifest.segments import FORMAT_RULES, Affixed, split_affixes
from rea_env.manifest.semantics import asks
from rea_env.manifest.sightings import Sightings

#: How applications refuse an id that names nothing or has the wrong form.
_BAD_ID_STATUSES = (400, 404, 410, 422)


class Continuation(NamedTuple):
    """Everything in a request line from a segment on, but that segment's value."""

    method: str
    affixes: tuple[str, str]
    #: None for each segment that is a value.
    rest: tuple[str | None, ...]


class Branch:
    def __init__(self, routes: list[Route], index: int, sightings: Sightings, *, whole: bool = False) -> None:
        self.routes = routes
        self.index = index
        self._is_identity = sightings.is_own_identity
        self.segment = routes[0].segments[index]
        # A file called `report.pdf` is not the report in another format.
        whole = whole or sightings.of(self.segment).identifies
        self.parts = Affixed("", self.segment, "") if whole else split_affixes(self.segment)
        self.affixes = (self.parts.prefix, self.parts.suffix)
        self.text = unquote(self.parts.core)
        self.shown = sightings.of(self.parts.core)
        self.exchanges = [exchange for route in routes for exchange in route.exchanges]
        slots = [route.slots[index] for route in routes if index in route.slots]
        #: What an earlier rule made of the segment.
        self.proposal: Slot | None = slots[0] if slots and not any(self.affixes) else None

    @property
    def has_format(self) -> bool:
        return self.proposal is not None and self.proposal.rule in FORMAT_RULES

    def ends(self, route: Route) -> bool:
        return not any(route.segments[self.index + 1 :])

    @cached_property
    def ending(self) -> list[Exchange]:
        """The requests for the segment itself, not for something beneath it."""
        return [exchange for route in self.routes if self.ends(route) for exchange in route.exchanges]

    @cached_property
    def succeeded(self) -> bool:
        return any(exchange.succeeded for exchange in self.exchanges)

    @property
    def only_refused(self) -> bool:
        return not self.succeeded and any(exchange.status in _BAD_ID_STATUSES for exchange in self.exchanges)

    @property
    def only_missing(self) -> bool:
        """Whether the segment was not found. In `things/get?id=7` it is the 7 that was not."""
        named_elsewhere = asks(self.text) or any(e.query or e.request_body for e in self.ending)
        return self.only_refused and not named_elsewhere and any(e.status == 404 for e in self.ending)

    @property
    def came_and_went(self) -> bool:
        """Whether the client put something here that was also, at another time, not found."""
        calls = {(exchange.method, exchange.succeeded or exchange.status) for exchange in self.ending}
        return {("PUT", True), ("GET", True), ("GET", 404)} <= calls

    @cached_property
    def own_field(self) -> str | None:
        """The identity member in which the segment's own answer repeats it."""
        return next((s.field for s in self.shown.within(self.ending) if s.sole and s.identifies), None)

    @cached_property
    def echoes(self) -> list[str]:
        """The members in which reads through the segment repeat it."""
        reads = (exchange for exchange in self.exchanges if exchange.method == "GET")
        return list(dict.fromkeys(sighting.label for sighting in self.shown.within(reads) if sighting.field))

    @cached_property
    def continuations(self) -> dict[Continuation, list[Exchange]]:
        found: dict[Continuation, list[Exchange]] = defaultdict(list)
        for route in self.routes:
            # The forks beneath are not settled yet, but two owners' repositories must compare as one route.
            rest = (None if s and self._is_identity(s) else s for s in route.shape()[self.index + 1 :])
            found[Continuation(route.method, self.affixes, tuple(rest))].extend(route.exchanges)
        return dict(found)

    @cached_property
    def outlines(self) -> dict[Continuation, Outline]:
        """What each continuation answered, where it succeeded."""
        answered = ((key, answers_of(exchanges)) for key, exchanges in self.continuations.items())
        return {key: outline_of(answers) for key, answers in answered if answers}
