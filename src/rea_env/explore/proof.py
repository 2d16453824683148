"""Holds the copy against the live application, on sequences that no recording shows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from rea_env import check
from rea_env.capture.exchange import Exchange
from rea_env.check import ComparedCall, Reply
from rea_env.errors import InvalidRequest
from rea_env.explore.copy import Copy, Judged
from rea_env.explore.instance import Barred, Instance
from rea_env.explore.reading import Reader
from rea_env.explore.rehearsal import rehearse
from rea_env.explore.route import Route
from rea_env.explore.session import Session
from rea_env.explore.shrinking import shrink
from rea_env.explore.starting import restart, surviving, visiting
from rea_env.explore.walk import Walker

STEPS = (
    "Send fresh sequences to both sides",
    "Shorten each kind of difference",
    "Try each rule of the copy, on both sides of its limits",
)
_LENGTH = 36
#: The shares of the calls that are left which measure, and which test the copy's rules. The rest shortens.
_MEASURING, _TESTING = 0.4, 0.8
#: Every so many sequences only read.
_READING_EVERY = 4


def kind_of(call: ComparedCall) -> tuple[object, ...] | None:
    """What two differences share when one mend will probably cure both."""
    if call.exact:
        return None
    first = call.differences[0]
    if first.pointer == "/status":
        return call.tool, first.expected, first.actual
    return call.tool, re.sub(r"/\d+\b", "/*", first.pointer)


@dataclass
class Proof:
    """Filled as the work goes on, so that it holds what was gathered if the work is cut short."""

    sequences: list[list[Judged]] = field(default_factory=list)
    #: The sequences that were aimed at the copy's rules. They are no sample, so no figure counts them.
    aimed: list[list[Judged]] = field(default_factory=list)
    #: For each kind of difference, the shortest sequence found. Its last call is the first that differs.
    findings: dict[object, list[Judged]] = field(default_factory=dict)
    #: Kinds of difference for which the budget left no call.
    unshortened: int = 0


def require_reset(instance: Instance) -> None:
    if instance.guard.writes and not instance.resettable:
        raise InvalidRequest(
            "Each sequence of writes must start from the same data",
            "Give --reset too, or leave out --writes.",
        )


def prove(session: Session, copy: Copy, proof: Proof, focus: Sequence[Route] = ()) -> None:
    instance = session.instance
    require_reset(instance)
    with visiting(session):
        walker = Walker(session, focus)
        if not session.guard.writes:
            _find_changing_reads(session)
        tried: set[object] = set()
        _measure(session, copy, proof, walker, _MEASURING)
        _shorten_all(session, copy, proof, tried)
        if session.guard.writes:
            _test_rules(session, copy, proof, focus)
            _shorten_all(session, copy, proof, tried)
        # What is left of the budget measures again.
        while _measure(session, copy, proof, walker, _TESTING):
            _shorten_all(session, copy, proof, tried)


def _test_rules(session: Session, copy: Copy, proof: Proof, focus: Sequence[Route]) -> None:
    instance = session.instance
    routes = [route for route in session.usable(changing=True) if route in focus or not focus]
    with instance.step(STEPS[2], _TESTING):
        for sequence in rehearse(session, copy, routes, instance.left):
            instance.need(1)
            proof.aimed.append(_judged(session, copy, partial(send_again, session, copy, sequence)))


def _shorten_all(session: Session, copy: Copy, proof: Proof, tried: set[object]) -> None:
    suspects = _suspects(session, [*proof.sequences, *proof.aimed])
    suspects = {kind: sequence for kind, sequence in suspects.items() if kind not in tried}
    proof.unshortened = len(suspects)
    with session.instance.step(STEPS[1]):
        for kind, sequence in suspects.items():
            session.instance.need(1)
            tried.add(kind)
            proof.unshortened -= 1
            if kind not in proof.findings:
                _shorten(session, copy, proof, kind, sequence)


def _find_changing_reads(session: Session) -> None:
    reader = Reader(session)
    with session.instance.step("", 0.2):
        for route in session.usable(changing=False):
            for address in session.places(route):
                reader.is_harmless(route, address)


def _measure(session: Session, copy: Copy, proof: Proof, walker: Walker, share: float) -> bool:
    """Says whether it added a sequence."""
    instance, before = session.instance, len(proof.sequences)
    with instance.step(STEPS[0], share):
        idle = 0
        while idle < _READING_EVERY and instance.left >= min(_LENGTH, instance.budget // 4) > 0:
            writing = len(proof.sequences) % _READING_EVERY != 1 or idle > 0
            judged = _judged(session, copy, partial(walker.walk, _LENGTH, writing=writing))
            proof.sequences += [judged] * bool(judged)
            idle = 0 if judged else idle + 1
    return len(proof.sequences) > before


def _judged(session: Session, copy: Copy, send: Callable[[], object]) -> list[Judged]:
    """The calls that `send` makes from the starting data, as far as the budget goes."""
    restart(session)
    timeline = session.instance.timeline
    start = len(timeline)
    with surviving(session), session.instance.step(""):
        send()
    session.instance.settle()
    return copy.judge(timeline[start:], session.continued)


def _suspects(session: Session, sequences: list[list[Judged]]) -> dict[object, list[Judged]]:
    """The best start for each kind. Those that follow another come last, as its likely consequences."""
    found: dict[object, tuple[tuple[int, int], list[Judged]]] = {}
    counts: Counter[object] = Counter()
    for sequence in sequences:
        earlier, has_written = 0, False
        for at, (exchange, call) in enumerate(sequence):
            has_written |= session.guard.may_change(exchange)
            if (kind := kind_of(call)) is not None:
                counts[kind] += 1
                if kind not in found or (earlier, at) < found[kind][0]:
                    found[kind] = (earlier, at), sequence[: at + 1]
                earlier += has_written
    order = sorted(found, key=lambda kind: (min(found[kind][0][0], 3), -counts[kind]))
    return {kind: found[kind][1] for kind in order}


def _shorten(session: Session, copy: Copy, proof: Proof, kind: object, sequence: list[Judged]) -> None:
    def again(candidate: list[Judged]) -> list[Judged] | None:
        judged = copy.judge(send_again(session, copy, [one for one, _ in candidate]), session.continued)
        return judged if len(judged) == len(candidate) and kind_of(judged[-1][1]) == kind else None

    best = sequence
    try:
        for shorter in shrink(
            sequence, lambda one: session.guard.may_change(one[0]) and one[0].succeeded, again
        ):
            best = shorter
    finally:
        # What remains before the last call is needed for it. If one of those differs too, that is the cause.
        cause = next(at for at, (_, call) in enumerate(best) if not call.exact)
        kind = kind_of(best[cause][1])
        if kind not in proof.findings or cause + 1 < len(proof.findings[kind]):
            proof.findings[kind] = best[: cause + 1]


def send_again(session: Session, copy: Copy, exchanges: Sequence[Exchange]) -> list[Exchange]:
    """Send calls from the starting data, each with the ids that the application generates this time."""
    restart(session)
    start = len(session.instance.timeline)

    def respond(request: Exchange) -> Reply:
        return check.reply_of(session.send(request))

    try:
        check.replay(copy.calls_of(exchanges), copy.history, respond)
    except Barred:
        # Without the call that made a user, a change to that user may be one to our own.
        return []
    return session.instance.timeline[start:]
