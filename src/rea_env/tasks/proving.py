"""Proving a task: its solution scores 1, and each way of getting it wrong scores 0."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice

from rea_env.jsonvalue import ABSENT, Json, dig, leaves, same
from rea_env.model.types import slot_name
from rea_env.runtime.answer import Answer
from rea_env.runtime.display import quoted
from rea_env.runtime.episode import Episode
from rea_env.runtime.world import World
from rea_env.tasks.answers import spell
from rea_env.tasks.candidates import other_candidates
from rea_env.tasks.changes import changes_of
from rea_env.tasks.format import Answered, Step, Task
from rea_env.tasks.grading import grade
from rea_env.tasks.mentions import normal
from rea_env.tasks.mistakes import Call, call_of, misdirections, recorded_calls, stray_writes, wrong_replies
from rea_env.tasks.running import Brief, StepFailed, begin, perform, resolve

_ATTEMPTS = 12


@dataclass
class Proof:
    #: The trials that could be made. A task that names no entity has no wrong one to act on.
    trials: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def note(self, trial: str, failure: str | None) -> None:
        if trial not in self.trials:
            self.trials.append(trial)
        if failure is not None and failure not in self.failures:
            self.failures.append(failure)


@dataclass(frozen=True)
class _Played:
    """One step of the solution, with the episode and the saved values as they were before it."""

    before: Episode
    saved: dict[str, Json]
    call: Call | None
    answer: Answer

    @property
    def writes(self) -> bool:
        return self.call is not None and self.call.plan.writes


class Prover:
    """`rebase` turns an episode that has run a setup into the one on which an agent will really start."""

    def __init__(self, world: World, rebase: Callable[[Episode], Episode] | None = None) -> None:
        self._world = world
        self._rebase = rebase
        self._writes = [call for call in recorded_calls(world) if call.plan.writes]

    def prove(self, task: Task) -> Proof:
        start = self._world.open()
        try:
            brief = begin(task, start)
        except StepFailed as error:
            return Proof(["the setup"], [error.message])
        if self._rebase is not None and task.setup:
            start = self._rebase(start)
        return _Trials(task, brief, start, self._writes).run()


class _Trials:
    def __init__(self, task: Task, brief: Brief, start: Episode, writes: list[Call]) -> None:
        self._task = task
        self._brief = brief
        self._start = start
        self._writes = writes
        self._reply = None if brief.answer is ABSENT else spell(brief.answer)
        self._solved = start.fork()
        self._played: list[_Played] = []

    def run(self) -> Proof:
        proof = Proof()
        proof.note("the solution", self._solve())
        if not proof.failures:
            for trial, episode, reply in chain(self._wrong_episodes(), self._wrong_answers()):
                passes = grade(self._brief.checks, episode, reply)["reward"]
                proof.note(trial, f"{trial} scores 1" if passes else None)
        return proof

    def _solve(self) -> str | None:
        saved = dict(self._brief.saved)
        for number, step in enumerate(self._task.solution, 1):
            before, known = self._solved.fork(), dict(saved)
            try:
                answer = perform(step, self._solved, saved)
            except StepFailed as error:
                return f"step {number} of the solution failed: {error.message}"
            self._played.append(_Played(before, known, call_of(before.world, resolve(step, known)), answer))
        graded = grade(self._brief.checks, self._solved, self._reply)
        if failed := [f"{c['check']}: {c['reason']}" for c in graded["checks"] if not c["passed"]]:
            return f"the solution scores 0 ({'; '.join(failed)})"
        return self._unfounded()

    def _unfounded(self) -> str | None:
        """A text cannot be worked out, so the solution must have seen it."""
        answer = self._brief.answer
        if answer is not ABSENT and not self._played:
            return "the solution makes no call, so nothing shows the answer"
        for text in answer if type(answer) is list else [answer]:
            seen = (spell(value) for played in self._played for _, value in leaves(played.answer.body))
            if type(text) is str and not any(normal(text) in normal(value) for value in seen):
                return f"no answer to the solution holds {quoted(text)}"
        return None

    def _wrong_episodes(self) -> Iterator[tuple[str, Episode, str | None]]:
        yield "doing nothing", self._start, None
        for index, played in enumerate(self._played):
            if not played.writes or played.call is None:
                continue
            yield "stopping early" if index else "doing nothing", played.before, self._reply
            for steps in misdirections(played.call, played.before):
                if (episode := self._misdirected(index, steps)) is not None:
                    yield "acting on the wrong entity", episode, self._reply
        if self._reply is not None:
            yield "stopping early", self._solved, None
            yield "repeating the prompt", self._solved, self._brief.prompt
        if (episode := self._with_unrelated_change()) is not None:
            yield "the solution plus an unrelated change", episode, self._reply

    def _misdirected(self, index: int, steps: Iterable[Step]) -> Episode | None:
        """The solution with one of `steps` in place of its own, if any of them ends in another state."""
        played, own = self._played[index], self._task.solution[index]
        for step in islice(steps, _ATTEMPTS):
            episode, saved = played.before.fork(), dict(played.saved)
            try:
                perform(Step(step.method, step.target, step.json, own.save), episode, saved)
            except StepFailed:
                continue
            for later in self._task.solution[index + 1 :]:
                with suppress(StepFailed):
                    perform(later, episode, saved)
            if not same(_outcome(episode), _outcome(self._solved)):
                return episode
        return None

    def _with_unrelated_change(self) -> Episode | None:
        related = {serial for serial, _ in _outcome(self._solved)}
        # Tasks start at different writes, so that a file of them tries many.
        first = sum(map(ord, self._task.id)) % max(len(self._writes), 1)
        for step in stray_writes(self._writes[first:] + self._writes[:first], self._solved):
            episode = self._solved.fork()
            with suppress(StepFailed):
                perform(step, episode, {})
                if any(serial not in related for serial, _ in _outcome(episode)):
                    return episode
        return None

    def _wrong_answers(self) -> Iterator[tuple[str, Episode, str | None]]:
        for check in self._brief.checks:
            if isinstance(check, Answered):
                others = [*check.others, *other_candidates(self._solved, check.answer)]
                for trial, reply in wrong_replies(check.answer, others):
                    yield trial, self._solved, reply


def _outcome(episode: Episode) -> dict[Json, Json]:
    """What an episode changed, apart from clocks and revisions. It does not rest on the grader."""
    outcome: dict[Json, Json] = {}
    for change in changes_of(episode):
        if change.kind == "deleted":
            outcome[change.subject.serial, ""] = None
        for slot in change.slots if change.new else ():
            if change.new and slot not in change.type.volatile and change.alters(slot):
                value = dig(change.new.row, slot)
                link = change.type.links.get(slot)
                held = sorted(map(str, value)) if link and type(value) is list else value
                outcome[change.subject.serial, slot_name(slot)] = held
    return outcome
