"""Whether the application holds the data from which the recordings start, at first and after each reset."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from rea_env.capture.exchange import Exchange
from rea_env.check import target_of
from rea_env.explore.changes import changed_places
from rea_env.explore.health import Failing, Stopped
from rea_env.explore.route import Route, accepted
from rea_env.explore.session import Session
from rea_env.explore.things import is_scalar
from rea_env.jsonvalue import Path, dig, leaves, pointer, text_of
from rea_env.lexicon import last_name, says
from rea_env.manifest.tools import Sent
from rea_env.scrub.shapes import last_placeholder

#: How many reads show that the data is as it was.
_WITNESSES = 8
_MOST_BREAKDOWNS = 8
_COUNTS = frozenset({"count", "total", "pages"})


class _Difference(NamedTuple):
    route: Route
    before: Exchange
    now: Exchange
    places: list[Path]

    def __str__(self) -> str:
        return f"{self.now.method} {target_of(self.now)} differs at {pointer(self.places[0]) or '/'}"

    def shows(self, written: set[tuple[str, str]]) -> bool:
        """Whether there are other rows now, or a field holds one of these values."""
        before, now = (
            {row.id for row in self.route.things(one, nested=False)} for one in (self.before, self.now)
        )
        # Rows beyond a list's first page show only in its count.
        envelope = (place for place in self.places if int not in map(type, place))
        counted = len(before) > 1 and any(says(last_name(place), _COUNTS) for place in envelope)
        held = ((last_name(place), dig(self.now.response_json, place)) for place in self.places)
        return (
            before != now
            or counted
            or any(is_scalar(one) and (name, text_of(one)) in written for name, one in held)
        )


@contextmanager
def visiting(session: Session) -> Iterator[None]:
    """Begin with the starting data, if there is a way to, and leave it behind."""
    instance = session.instance
    # Some calls are kept back, to see that the last reset worked.
    closing = min(2 * _WITNESSES * instance.resettable / instance.budget, 0.25)
    with instance.step("Compare the data with the recordings", 1 - closing):
        with instance.step(""):
            _begin(session)
        yield
    with instance.step("Restore the data"):
        instance.settle()
        restart(session)


@contextmanager
def surviving(session: Session) -> Iterator[None]:
    """A value that was accepted can break every later read. If a reset cures that, the work goes on."""
    try:
        yield
    except Failing:
        last = next(filter(session.guard.may_change, reversed(session.instance.timeline)), None)
        breakdowns = session.guard.breakdowns
        if last is None or not session.instance.resettable or breakdowns.total() >= _MOST_BREAKDOWNS:
            raise
        breakdowns[session.routes.route_of(last)] += 1
        restart(session)
        session.warnings.append(
            f"The application failed after {last.method} {last.path}, until it was reset."
        )


def restart(session: Session) -> None:
    """Return to the starting data, if there is a way to, and see that it is back."""
    if not (session.written and session.instance.resettable):
        session.recording = True
        return
    starting = session.starting_answers
    witnesses = [
        before
        for key, before in starting.items()
        if changed_places(before.response_json, session.answers.get(key, before).response_json)
    ]
    if not witnesses:
        # No write was read back, so a list above one of them has to tell.
        paths = [one.path for one in session.instance.timeline if session.guard.may_change(one)]
        plain = (one for one in starting.values() if one.query is None)
        witnesses = [one for one in plain if any(path.startswith(one.path) for path in paths)][:2]
    # Once the command has proved itself, two reads will do. They take turns.
    session.random.shuffle(witnesses)
    witnesses = witnesses[: None if session.instance.resets < _WITNESSES else 2]
    session.reset()
    with session.instance.beyond_shares():
        difference = next(_differences(session, witnesses), None)
    if difference is not None:
        session.written, session.recording = True, False
        raise Stopped(
            f"The reset command did not restore the data: {difference}",
            "Make it restore everything, and wait until the application answers again.",
        )


def _begin(session: Session) -> None:
    instance = session.instance
    if instance.resettable:
        instance.reset()
    if session.guard.writes:
        _ask_who(session)
    writes = [(route, one) for route, _, one in session.routes.recorded if session.wrote(route, one)]
    latest = max(writes, key=lambda write: write[1].started or 0.0)[1].timeline if writes else None
    nouns = {route.noun for route, _ in writes}
    paths = [one.path for _, one in writes if one.timeline == latest]

    def nearness(read: tuple[Route, Exchange]) -> tuple[bool, bool, bool]:
        route, exchange = read
        return route.noun in nouns, any(path.startswith(exchange.path) for path in paths), not exchange.query

    opening = sorted(session.opening_reads(), key=nearness, reverse=True)
    differences = list(_differences(session, [exchange for _, exchange in opening]))
    written = {
        (last_name(place), text_of(value))
        for _, one in writes
        for place, value in (*leaves(one.request_body), *leaves(one.response_json))
        if is_scalar(value)
    }
    # Anything else, such as a total that a newer release works out differently, is for `check` to report.
    leftover = next((one for one in differences if one.route.noun in nouns and one.shows(written)), None)
    if leftover is None:
        session.warnings += [
            f"The application does not answer as recorded: {one}." for one in differences[:1]
        ]
    elif instance.resettable:
        instance.timeline.clear()
        raise Stopped(
            f"After the reset command, the data is not that from which the recordings start: {leftover}",
            "Make it restore the data as it was before the first recording.",
        )
    else:
        session.continued = [one for _, _, one in session.routes.recorded if one.timeline == latest]


def _ask_who(session: Session) -> None:
    """The guard needs to know who is signed in."""
    for route in session.usable(changing=False):
        for sent in [example.sent for example in route.examples] or [route.sketch] * (
            None not in route.shape
        ):
            if session.guard.people.says_who(route, route.request(sent).path):
                session.call(route, sent)
                break


def _differences(session: Session, reads: list[Exchange]) -> Iterator[_Difference]:
    """Where the application now answers otherwise, and does so twice alike."""
    chosen: dict[Route, tuple[Sent, Exchange]] = {}
    for read in reads:
        found = session.routes.match(read) if read.response_bytes and len(chosen) < _WITNESSES else None
        if found and not session.guard.may_change(read) and not session.guard.refusal(read):
            chosen.setdefault(found[0], (found[1], read))
    for route, (sent, before) in chosen.items():
        request = route.request(sent, before)
        now = session.send(request)
        if not accepted(now) and now.status != 404:
            continue
        # A recording holds placeholders where the application shows credentials.
        places = changed_places(before.response_json, now.response_json)
        if places := [one for one in places if not last_placeholder(str(dig(before.response_json, one)))]:
            unsteady = changed_places(now.response_json, session.send(request).response_json)
            if steady := [place for place in places if place not in unsteady]:
                yield _Difference(route, before, now, steady)
