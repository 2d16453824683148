"""Calls that put the copy's rules to the test, chosen from thousands of trials on the copy alone.

Random calls rarely meet a rule that holds in one state or within a few cents. So we look on the copy for each
way in which a write can turn out, and for the neighbouring values between which that turns. Where the
application's rule is another, it answers one of those calls otherwise.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from rea_env.capture.exchange import Exchange
from rea_env.explore.copy import Copy
from rea_env.explore.edges import edges, scale_of
from rea_env.explore.route import Route, accepted
from rea_env.explore.session import Session
from rea_env.explore.trials import Stage, Trial, Trials
from rea_env.jsonvalue import Json, Path, leaves
from rea_env.lexicon import last_name

#: Writes on the copy, for each call that the application may get.
_EFFORT = 25
#: How many calls of each route are drawn as a trial's first, second and third write.
_DRAWS = (32, 2, 1)
#: How many trials of one length are taken further.
_STAGES = 40
_LENGTH = 40
#: A sequence is full when so many trials have not fitted into it.
_MISFITS = 30


class _Test(NamedTuple):
    trials: Sequence[Trial]
    #: What it covers, in two ranks: a rule, and that rule in one circumstance.
    covers: tuple[set[object], set[object]]


def rehearse(live: Session, copy: Copy, routes: Sequence[Route], calls: int) -> Iterator[list[Exchange]]:
    """Sequences for the starting data with the copy's answers, the most telling first.

    `calls` is about how many the application may get. Nothing is sent to it here.
    """
    trials, effort = Trials(live, copy), _EFFORT * calls
    tests = list(map(_test_of, _search(trials, routes, effort // 2)))
    scanned: set[object] = set()
    for test in [*_covering(tests), *tests]:
        if trials.count < effort:
            tests += _edge_tests(trials, test.trials[0], scanned)
    waiting = [trial for test in _covering(tests) for trial in test.trials]
    while waiting:
        stage, waiting = _packed(trials, waiting)
        yield [exchange for _, exchange in stage.calls]


def _search(trials: Trials, routes: Sequence[Route], effort: int) -> Iterator[Trial]:
    """Each write on many rows. After one that did something new, each write on the rows that it changed."""
    stages: list[tuple[Trial | None, Stage]] = [(None, trials.start)]
    seen: set[object] = set()
    for most in _DRAWS:
        found = [
            trial
            for after, stage in stages
            for route in routes
            if trials.count < effort
            for trial in trials.drawn(after, stage, route, most)
        ]
        trials.session.random.shuffle(found)
        yield from found
        stages = []
        for trial in found:
            signs = {(trial.route, sign) for sign in trial.signs}
            is_new = accepted(trial.last) and not signs <= seen and len(stages) < _STAGES
            if is_new and (stage := trials.played(trial, trials.start)):
                seen |= signs
                stages.append((trial, stage))


def _test_of(trial: Trial) -> _Test:
    earlier = [route for route, _ in trial.writes[-2:-1]]
    rules: set[object] = {(trial.route, one) for one in (*trial.signs, *trial.states)}
    return _Test(
        [trial], (rules, {(trial.route, trial.last.status, one) for one in (*earlier, *trial.surroundings)})
    )


def _edge_tests(trials: Trials, trial: Trial, scanned: set[object]) -> Iterator[_Test]:
    """For each number, date and text that the trial sends, the values at which its last write turns."""
    circumstances = {None, *trial.states, *trial.surroundings}
    for at, route, place, example in _free_inputs(trials.session, trial):
        subject = route, last_name(place), trial.route
        scale = scale_of(example)
        if scale is None or (scale.is_length and len(trial.writes) > 1):
            continue
        cases = {
            (subject, accepted(trial.last), one) for one in ([None] if scale.is_length else circumstances)
        }
        if cases <= scanned:
            continue
        scanned |= cases
        varied = cache(partial(trials.varied, trial, at, place))
        for pair in edges(scale, partial(_signs_with, varied)):
            low, high = map(varied, pair)
            if low and high:
                refusals = [one.signs for one in (low, high) if not accepted(one.last)]
                edge = subject, accepted(low.last), *(refusals or [low.signs ^ high.signs])
                covered: set[object] = {(edge, one) for one in circumstances if not scale.is_length}
                yield _Test(sorted([low, high], key=lambda one: accepted(one.last)), ({edge}, covered))


def _signs_with(varied: Callable[[Json], Trial | None], value: Json) -> object:
    return trial.signs if (trial := varied(value)) else None


def _free_inputs(session: Session, trial: Trial) -> Iterator[tuple[int, Route, Path, Json]]:
    """The values in the trial's bodies that name no row."""
    for at, (route, write) in enumerate(trial.writes):
        for place, example in leaves(write.request_body):
            if place and not session.addresses.reference(route, ("body", *place), example):
                yield at, route, place, example


def _covering(tests: list[_Test]) -> list[_Test]:
    """Enough tests to cover all of the first rank, then more for the second. Short ones are preferred."""
    covered: set[object] = set()
    chosen = []
    for rank in (0, 1):
        for test in sorted(tests, key=lambda test: len(test.trials[0].writes)):
            if not test.covers[rank] <= covered:
                covered.update(*test.covers)
                chosen.append(test)
    return chosen


def _packed(trials: Trials, waiting: list[Trial]) -> tuple[Stage, list[Trial]]:
    """Trials that do not disturb each other, so that one reset serves them all, and the trials left over."""
    stage, changed = trials.start, set[object]()
    misfits: list[Trial] = []
    for at, trial in enumerate(waiting):
        if len(stage.calls) >= _LENGTH or len(misfits) >= _MISFITS:
            return stage, [*misfits, *waiting[at:]]
        is_apart = changed.isdisjoint([trial.address.row, *trial.stage.changed])
        if is_apart and (played := trials.played(trial, stage)):
            stage = played
            changed |= played.changed | trial.stage.changed
        elif stage.calls:
            misfits.append(trial)
    return stage, misfits
