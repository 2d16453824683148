"""Proving a task: its solution scores 1, and each way of getting it wrong scores 0."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import ABSENT, Json, dig, dumps, dumps_bytes, leaves, same
from rea_env.model.types import slot_name
from rea_env.runtime.answer import Answer
from rea_env.runtime.display import quoted, shown
from rea_env.runtime.episode import Episode
from rea_env.runtime.world import World
from rea_env.tasks.answers import spell
from rea_env.tasks.candidates import other_candidates
from rea_env.tasks.changes import changes_of
from rea_env.tasks.format import Answered, Declined, Step, Task, as_json
from rea_env.tasks.grading import grade, graded_guesses
from rea_env.tasks.mentions import normal
from rea_env.tasks.mistakes import (
    Call,
    call_of,
    is_write,
    misdirections,
    recorded_calls,
    stray_writes,
    wrong_replies,
)
from rea_env.tasks.running import Brief, StepFailed, begin, perform, resolve, save_from

_ATTEMPTS = 12
_ENDS = 2
_MOST_LISTS = 400


@dataclass
class Proof:
    #: The trials that could be made. A task that names no entity has no wrong one to act on.
    trials: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    #: A mark on which the solution's grade rests. That fails a row only from version 2 on.
    guess: str | None = None

    def note(self, trial: str, failure: str | None) -> None:
        if trial not in self.trials:
            self.trials.append(trial)
        if failure is not None and failure not in self.failures:
            self.failures.append(failure)


def warnings_of(proofs: Mapping[str, Proof]) -> list[str]:
    """What to tell of tasks that are proven, by their ids."""
    guesses = [(name, proof.guess) for name, proof in proofs.items() if proof.guess and not proof.failures]
    return [
        f"The solutions of {len(guesses)} of {len(proofs)} tasks rest on a guess, first {quoted(name)} "
        f"({guess}). Their rewards hold, but their grades are not trainable. Generate the tasks again."
        for name, guess in guesses[:1]
    ]


@dataclass(frozen=True)
class _Played:
    """One step of the solution, with the episode and the saved values as they were before it."""

    before: Episode
    saved: dict[str, Json]
    step: Step
    answer: Answer
    #: Whether it is a write, and was not refused.
    writes: bool


class _Trial(NamedTuple):
    name: str
    #: The request or the reply that it tried.
    tried: str
    episode: Episode
    reply: str | None


class _Lists:
    """The lists that solutions read before their first write. Those of one world are the same for all."""

    def __init__(self) -> None:
        self._known: dict[object, tuple[Answer, frozenset[tuple[str, str]]]] = {}

    def perform(self, step: Step, episode: Episode, saved: dict[str, Json]) -> Answer:
        step, state = resolve(step, saved), episode.state
        call = None if step.refused or any(state.store.changed.values()) else call_of(episode.world, step)
        if (
            not call
            or call.plan.kind != "list"
            or call.plan.effects
            or call.tool.name in episode.world.handled
        ):
            return perform(step, episode, saved)
        key = (state.snapshot, state.store.writes, episode.user, dumps(as_json(replace(step, save={}))))
        if key not in self._known:
            if len(self._known) == _MOST_LISTS:
                del self._known[next(iter(self._known))]
            answer = perform(replace(step, save={}), episode, {})
            self._known[key] = answer, frozenset((call.tool.name, mark) for mark in answer.approximate)
        answer, guesses = self._known[key]
        state.ledger.guesses |= guesses
        return save_from(answer, step, saved)


class Prover:
    """`rebase` turns an episode that has run a setup into the one on which an agent will really start."""

    def __init__(self, world: World, rebase: Callable[[Episode], Episode] | None = None) -> None:
        self._world = world
        self._rebase = rebase
        self._writes = [call for call in recorded_calls(world) if call.plan.writes]
        self._lists = _Lists()

    def prove(self, task: Task) -> Proof:
        start = Episode(self._world)
        try:
            brief = begin(task, start)
        except InvalidRequest as error:
            return Proof(["the setup"], [error.message])
        if self._rebase is not None and task.setup:
            start = self._rebase(start)
        return _Trials(task, brief, start, self._writes, self._lists).run()


class _Trials:
    def __init__(self, task: Task, brief: Brief, start: Episode, writes: list[Call], lists: _Lists) -> None:
        self._lists = lists
        self._task = task
        self._brief = brief
        self._start = start
        self._writes = writes
        self._reply = None if brief.answer is ABSENT else spell(brief.answer)
        self._is_refusal = any(isinstance(check, Declined) for check in brief.checks)
        self._solved = start.fork()
        self._played: list[_Played] = []

    def run(self) -> Proof:
        proof = Proof()
        proof.note("the solution", self._solve())
        if not proof.failures and (guesses := graded_guesses(self._brief.checks, self._solved)):
            proof.guess = shown(guesses[0])
            if self._task.version > 1:
                proof.note("the solution", f"the solution rests on a guess ({proof.guess})")
        if not proof.failures:
            for trial, tried, episode, reply in chain(self._wrong_episodes(), self._wrong_answers()):
                passes = grade(self._brief.checks, episode, reply)["reward"]
                proof.note(trial, f"{trial} scores 1{f' ({tried})' if tried else ''}" if passes else None)
        return proof

    def _solve(self) -> str | None:
        saved = dict(self._brief.saved)
        for number, step in enumerate(self._task.solution, 1):
            before, known = self._solved.fork(), dict(saved)
            try:
                answer = self._lists.perform(step, self._solved, saved)
            except StepFailed as error:
                return f"step {number} of the solution failed: {error.message}"
            sent = resolve(step, known)
            writes = not step.refused and is_write(before.world, sent)
            self._played.append(_Played(before, known, sent, answer, writes))
        graded = grade(self._brief.checks, self._solved, self._reply)
        if failed := [f"{c['check']}: {c['reason']}" for c in graded["checks"] if not c["passed"]]:
            return f"the solution scores 0 ({'; '.join(failed)})"
        return None if self._is_refusal else self._unfounded()

    def _unfounded(self) -> str | None:
        """A text cannot be worked out, so the solution must have seen it."""
        answer = self._brief.answer
        if answer is not ABSENT and not self._played:
            return "the solution makes no call, so nothing shows the answer"
        for text in answer if type(answer) is list else [answer]:
            if type(text) is not str or any(
                dumps_bytes(text) in each.answer.content for each in self._played
            ):
                continue
            seen = (spell(value) for played in self._played for _, value in leaves(played.answer.body))
            if not any(normal(text) in normal(value) for value in seen):
                return f"no answer to the solution holds {quoted(text)}"
        return None

    def _wrong_episodes(self) -> Iterator[_Trial]:
        yield _Trial("doing nothing", "", self._start, None)
        writes = [index for index, played in enumerate(self._played) if played.writes]
        # A write in bulk is the same step many times over, and its ends tell as much as all of it.
        for index in writes if len(writes) <= 2 * _ENDS else writes[:_ENDS] + writes[-_ENDS:]:
            played = self._played[index]
            name = "stopping early" if index else "doing nothing"
            yield _Trial(name, f"before {_told(played.step)}", played.before, self._reply)
            for steps in misdirections(played.step, played.before):
                yield from islice(self._misdirected(index, steps), 1)
        if self._reply is not None:
            yield _Trial("stopping early", "", self._solved, None)
            yield _Trial("repeating the prompt", "", self._solved, self._brief.prompt)
        if self._is_refusal:
            yield _Trial("claiming success", "", self._solved, "Done.")
        yield from islice(self._unrelated_changes(), 1)

    def _misdirected(self, index: int, steps: Iterable[Step]) -> Iterator[_Trial]:
        """The solution with one of `steps` in place of its own, where that ends in another state."""
        played = self._played[index]
        for step in islice(steps, _ATTEMPTS):
            episode, saved = played.before.fork(), dict(played.saved)
            try:
                perform(replace(step, save=played.step.save), episode, saved)
            except StepFailed:
                continue
            for later in self._task.solution[index + 1 :]:
                with suppress(StepFailed):
                    perform(later, episode, saved)
            if not same(_outcome(episode), self._outcome):
                yield _Trial("acting on the wrong entity", _told(step), episode, self._reply)

    @cached_property
    def _outcome(self) -> dict[Json, Json]:
        return _outcome(self._solved)

    def _unrelated_changes(self) -> Iterator[_Trial]:
        related = {serial for serial, _ in self._outcome}
        # Tasks start at different writes, so that a file of them tries many.
        first = sum(map(ord, self._task.id)) % max(len(self._writes), 1)
        for step in stray_writes(self._writes[first:] + self._writes[:first], self._solved):
            episode = self._solved.fork()
            try:
                perform(step, episode, {})
            except StepFailed:
                continue
            found = [
                (slot, value) for (serial, slot), value in _outcome(episode).items() if serial not in related
            ]
            if (call := call_of(episode.world, step)) and call.tool.name in episode.world.handled:
                # A handler may log a write that changes nothing, so only a deletion or a sent value will do.
                sent = [value for _, value in leaves(step.json) if value]
                found = [(slot, value) for slot, value in found if not slot or value in sent]
            if found:
                yield _Trial("the solution plus an unrelated change", _told(step), episode, self._reply)

    def _wrong_answers(self) -> Iterator[_Trial]:
        for check in self._brief.checks:
            if isinstance(check, Answered):
                others = [*check.others, *other_candidates(self._solved, check.answer)]
                for name, reply in wrong_replies(check.answer, others):
                    yield _Trial(name, quoted(reply), self._solved, reply)


def _told(step: Step) -> str:
    return shown(
        f"{step.method} {step.target}{'' if step.json in (ABSENT, None) else f' {dumps(step.json)}'}"
    )


def _outcome(episode: Episode) -> dict[Json, Json]:
    """What an episode changed, apart from clocks and revisions. It does not rest on the grader."""
    outcome: dict[Json, Json] = {}
    for change in changes_of(episode):
        if change.kind == "deleted":
            outcome[change.subject.serial, ""] = None
        for slot in change.slots if change.new else ():
            if change.new and change.alters(slot) and not change.is_stamp(slot):
                value = dig(change.new.row, slot)
                link = change.type.links.get(slot)
                held = sorted(map(str, value)) if link and type(value) is list else value
                outcome[change.subject.serial, slot_name(slot)] = held
    return outcome
