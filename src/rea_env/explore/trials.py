"""Writes that are tried on the copy alone, where a call costs nothing and a fork takes it back."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

from rea_env.capture.exchange import Exchange
from rea_env.explore import values
from rea_env.explore.addresses import Address
from rea_env.explore.copy import Copy
from rea_env.explore.route import Route, accepted
from rea_env.explore.session import Session
from rea_env.explore.states import States
from rea_env.explore.surroundings import Surroundings
from rea_env.explore.things import Things
from rea_env.jsonvalue import Json, Path, leaves, put, text_of
from rea_env.runtime.episode import Episode

_PARTICULARS = re.compile(r"\S*\d\S*")
_READS = 3


class Stage(NamedTuple):
    """The copy after some writes."""

    episode: Episode
    things: Things
    #: The calls that led here, with the copy's answers. Each accepted write is followed by its reads.
    calls: tuple[tuple[Route, Exchange], ...] = ()
    #: The noun and id of each row that the last write changed.
    changed: frozenset[tuple[str, str]] = frozenset()


class Trial(NamedTuple):
    """A few writes, of which the last is the one under test."""

    stage: Stage
    address: Address
    writes: tuple[tuple[Route, Exchange], ...]
    #: How it turned out, without ids and amounts: its status, and the words of a refusal or what was written.
    signs: frozenset[object]
    #: The states of the row that it names, and of the rows that it or that row refers to.
    states: frozenset[object] = frozenset()
    surroundings: frozenset[object] = frozenset()

    @property
    def route(self) -> Route:
        return self.writes[-1][0]

    @property
    def last(self) -> Exchange:
        return self.writes[-1][1]


class Trials:
    def __init__(self, live: Session, copy: Copy) -> None:
        # It only draws calls, and takes in the copy's answers.
        self.session = Session(live.routes, live.instance, live.random.getrandbits(32), live.user)
        self.session.recall()
        self.start = Stage(copy.open(), self.session.things)
        #: How many writes the copy has answered.
        self.count = 0
        self._copy = copy
        self._states = States(self.session)

    def drawn(self, after: Trial | None, stage: Stage, route: Route, most: int) -> Iterator[Trial]:
        """Calls of the route on any rows, or on those that the trial before has changed."""
        session = self.session
        session.things = stage.things
        places = [one for one in session.places(route) if after is None or one.row in stage.changed]
        session.random.shuffle(places)
        for address in islice(cycle(places), most if route.members else min(most, len(places))):
            sent = session.draw(route, address).call()
            if not session.guard.refusal(request := route.request(sent)):
                exchange, signs = self._write(stage.episode.fork(), request)
                writes = (*(after.writes if after else ()), (route, exchange))
                states = frozenset(self._states.of(address)), self._states.around(address, sent)
                if exchange.status is not None:
                    yield Trial(stage, address, writes, signs, *states)

    def varied(self, trial: Trial, at: int, place: Path, value: Json) -> Trial | None:
        """The trial with another value in one write's body. None if an earlier write then fails."""
        episode, writes = self.start.episode.fork(), list(trial.writes)
        for index, (route, write) in enumerate(trial.writes):
            body = put(write.request_body, place, value) if index == at else write.request_body
            exchange, signs = self._write(episode, replace(write, request_body=body))
            writes[index] = route, exchange
            if exchange.status is None or (index + 1 < len(writes) and not accepted(exchange)):
                return None
        return trial._replace(writes=tuple(writes), signs=signs)

    def played(self, trial: Trial, on: Stage) -> Stage | None:
        """The stage after the trial and the reads that show it. None if it turns out otherwise there."""
        session, episode = self.session, on.episode.fork()
        calls = [(route, self._write(episode, write)[0]) for route, write in trial.writes[:-1]]
        before = episode.fork()
        exchange, signs = self._write(episode, trial.last)
        if signs != trial.signs or not all(accepted(write) for _, write in calls):
            return None
        calls.append((trial.route, exchange))
        session.things = trial.stage.things.copy()
        changed = {trial.address.row} if accepted(exchange) else set()
        if accepted(exchange):
            around = Surroundings(session, trial.route, trial.address)
            session.take_in(trial.route, exchange)
            near = around.near(exchange)
            shown = [self._read(episode, *read) for read in near[:1]]
            for read in around.far():
                if read.address.row and read.address.row not in changed and len(shown) < _READS:
                    answers = [self._read(one, *read) for one in (before, episode)]
                    if answers[0][1].response_json != answers[1][1].response_json:
                        shown.append(answers[1])
                        changed.add(read.address.row)
            changed |= {read.address.row for read in near[:1]}
            calls += [call for call in shown if call[1].status is not None]
        return Stage(episode, session.things, (*on.calls, *calls), frozenset(filter(None, changed)))

    def _read(self, episode: Episode, route: Route, address: Address) -> tuple[Route, Exchange]:
        exchange = self._copy.answer(episode, route.request(address.into(route.plainest)))
        self.session.take_in(route, exchange)
        return route, exchange

    def _write(self, episode: Episode, write: Exchange) -> tuple[Exchange, frozenset[object]]:
        self.count += 1
        episode.take_baseline()
        exchange = self._copy.answer(episode, write)
        if accepted(exchange):
            sent = {one for _, one in leaves(write.request_body) if type(one) is str}
            return exchange, frozenset([exchange.status, *_written(episode.diff(), sent)])
        words = (
            (place, _PARTICULARS.sub("#", text_of(one))) for place, one in leaves(exchange.response_json)
        )
        return exchange, frozenset([exchange.status, *words])


def _written(diff: Json, sent: set[str]) -> Iterator[object]:
    """Each field that was written, with its sign, its flag, or a word that the application chose."""
    rows = [("created", row, row["fields"]) for row in diff["created"]]
    rows += [("deleted", row, None) for row in diff["deleted"]]
    rows += [
        ("updated", row, {name: change["after"] for name, change in row["changes"].items()})
        for row in diff["updated"]
    ]
    for how, row, fields in rows:
        for place, value in leaves(fields):
            is_chosen = type(value) is str and value.replace("_", "").isalpha() and value not in sent
            kind = value if is_chosen or type(value) is bool else None
            if (number := values.number_of(value)) is not None:
                kind = number.compare(0)
            names = tuple(step for step in place if type(step) is str)
            yield how, _PARTICULARS.sub("#", row["collection"]), names, kind
