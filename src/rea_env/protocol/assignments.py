"""Tasks as the server hands them out. The grader is imported on first use: most servers never grade."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING, NamedTuple

from rea_env.errors import InvalidRequest, UnsupportedTarget
from rea_env.jsonvalue import Json, dumps
from rea_env.runtime.episode import Episode
from rea_env.runtime.faults import Faults, read_faults
from rea_env.runtime.world import World

if TYPE_CHECKING:
    from rea_env.tasks.format import Task
    from rea_env.tasks.running import Brief


class Assignment(NamedTuple):
    """A task that has begun in an episode."""

    task: Task
    brief: Brief

    @classmethod
    def begin(cls, task: Task, episode: Episode) -> Assignment:
        from rea_env.tasks.running import begin

        return cls(task, begin(task, episode))

    def grade(self, episode: Episode, answer: Json) -> dict[str, Json]:
        from rea_env.tasks.grading import grade

        return grade(self.brief.checks, episode, _as_text(answer))


class Start(NamedTuple):
    """How a controller wants an episode to start."""

    task: Task | None = None
    user: str | None = None
    #: In place of the task's own.
    faults: dict[str, Json] | None = None

    def open(self, world: World) -> tuple[Episode, Assignment | None, Faults | None]:
        episode, task = Episode(world, self.user), self.task
        if task is None:
            return episode, None, read_faults(self.faults or {})
        faults = read_faults(task.faults if self.faults is None else self.faults, task.id)
        assignment = Assignment.begin(task, episode)
        if self.user not in (None, episode.user):
            raise InvalidRequest("The task acts as another user.", "Leave out user.")
        return episode, assignment, faults


def grade_checks(checks: Json, episode: Episode, answer: Json) -> dict[str, Json]:
    """Grade checks that a verifier sent, on a state whose data plane the agent may have reached."""
    from rea_env.tasks.grading import grade
    from rea_env.tasks.reading import read_checks

    if episode.world.mode != "state":
        raise UnsupportedTarget("This environment replays, so it has no state to grade.", "Serve its state.")
    return grade(read_checks(checks), episode, _as_text(answer), untampered=True)


def _as_text(answer: Json) -> str | None:
    # Asked how many, a model sends the number as often as its text.
    return answer if answer is None or type(answer) is str else dumps(answer)


class Tasks:
    """The tasks on offer, in the order of their file."""

    def __init__(self, by_id: Mapping[str, Task]) -> None:
        self._by_id = by_id
        self._ordered = list(by_id.values())
        self._turns = cycle(self._ordered)

    def __len__(self) -> int:
        return len(self._ordered)

    def find(self, task_id: str) -> Task:
        from rea_env.tasks.running import find_task

        return find_task(self._by_id, task_id)

    def pick(self, task_id: str | None, seed: int | None) -> Task | None:
        """The named task, else the seed's, else the next in turn; None when there are none."""
        if task_id is not None:
            return self.find(task_id)
        if seed is not None and self._ordered:
            return self._ordered[seed % len(self._ordered)]
        return next(self._turns, None)
