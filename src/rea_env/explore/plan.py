"""The steps of an exploration, in order, each with its share of the calls that are left."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from rea_env.explore.members import MemberFinder
from rea_env.explore.openapi import look_for_description
from rea_env.explore.reading import Reader
from rea_env.explore.route import Route
from rea_env.explore.session import Session
from rea_env.explore.starting import restart, surviving, visiting
from rea_env.explore.varying import Varier
from rea_env.explore.writing import Writer

_ROUNDS = 4
_VARYING = "Vary each parameter alone, and try the usual ones"


class Step(NamedTuple):
    name: str
    share: float
    run: Callable[[], object]


def steps_of(session: Session) -> list[Step]:
    reader = Reader(session)
    writer, varier = Writer(session, reader), Varier(session, reader)

    def crawl() -> None:
        reader.crawl()
        reader.ask_for_missing()

    def each_write(experiment: Callable[[Route], object]) -> None:
        session.each(writer.routes, surviving(session)(experiment))

    def find_members() -> None:
        session.stop_recording()
        each_write(MemberFinder(session, writer).find)

    def afresh(*experiments: Callable[[Route], object]) -> Callable[[], None]:
        def run() -> None:
            restart(session)
            for experiment in experiments:
                each_write(experiment)

        return run

    def try_states() -> None:
        for turn in range(_ROUNDS):
            restart(session)
            if turn and not writer.has_untried_states():
                return
            each_write(writer.try_states)

    def vary_the_rest() -> None:
        if _VARYING in session.instance.cut_short:
            restart(session)
            session.instance.cut_short.remove(_VARYING)
            varier.vary()

    def wander() -> None:
        restart(session)
        known = -1
        while known < (known := len(writer.outcomes)):
            each_write(writer.wander)

    writes = session.guard.writes and bool(writer.routes)
    steps = [
        Step("Read every list to its end, every item, and a missing one", 0.3 if writes else 0.6, crawl),
        Step("Look for an OpenAPI document", 0.2, lambda: look_for_description(session)),
        Step(_VARYING, 0.3 if writes else 0.7, varier.vary),
        Step("Read what the lists had hidden", 0.2 if writes else 1.0, reader.crawl),
    ]
    return steps + writes * [
        Step("Find the members that each write takes", 0.15, find_members),
        Step("Repeat each write with other values, and read it back", 0.4, afresh(writer.repeat)),
        Step("Try each write in each state, and delete what others refer to", 0.45, try_states),
        Step("Leave out, duplicate and misdirect members", 0.35, afresh(writer.err)),
        Step("Send wrong values, and narrow limits", 0.6, afresh(writer.err_in_values, writer.narrow)),
        Step("Vary the parameters for which the calls had run out", 0.6, vary_the_rest),
        Step("Write at random while the answers still show something new", 1.0, wander),
    ]


def explore(session: Session) -> None:
    """Run every step. What was gathered is in `session.timelines`, also when this raises."""
    with visiting(session):
        for step in steps_of(session):
            with session.instance.step(step.name, step.share):
                step.run()
