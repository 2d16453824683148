"""Sending a task's steps to an episode."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from rea_env.errors import InvalidRequest, NotFound, ReaError
from rea_env.jsonvalue import ABSENT, Json, dumps_bytes
from rea_env.runtime.answer import Answer
from rea_env.runtime.arguments import nearest
from rea_env.runtime.display import quoted, shown
from rea_env.runtime.episode import Episode
from rea_env.tasks.format import Answered, Check, Declined, Step, Task
from rea_env.tasks.saved import fill, fill_check, fill_text, saved_value


class StepFailed(InvalidRequest):
    """A step was refused, or its answer lacks a value that it saves."""

    #: The application's answer, if it gave one.
    answer: Answer | None = None


@dataclass(frozen=True)
class Brief:
    """A task once its setup has run, with every value that the setup saved filled in."""

    prompt: str
    #: They stand alone: a question's answer is among them.
    checks: list[Check]
    answer: Json
    saved: Mapping[str, Json]


def find_task(tasks: Mapping[str, Task], task_id: str) -> Task:
    if task_id in tasks:
        return tasks[task_id]
    meant = nearest(task_id, tasks)
    remedy = f"Did you mean {quoted(meant)}?" if meant else "Use an id from the task file."
    raise NotFound(f"There is no task {quoted(task_id)}", remedy if tasks else "Give a task file first.")


def begin(task: Task, episode: Episode) -> Brief:
    """Put a fresh episode at the task's start."""
    if task.world and task.start is None:
        raise InvalidRequest(
            f"The task {quoted(task.id)} starts in the world {quoted(task.world)}, which is not loaded",
            "Load its task file, and name the task by its id.",
        )
    if task.start or task.user:
        snapshot = task.start.snapshot(episode.world) if task.start else episode.state.snapshot
        episode.start_from(snapshot, task.user or episode.user)
    saved: dict[str, Json] = {}
    for number, step in enumerate(task.setup, 1):
        try:
            perform(step, episode, saved)
        except StepFailed as error:
            message = f"Step {number} of the setup of task {quoted(task.id)} failed: {error.message}"
            raise StepFailed(message, "Run `rea-env tasks check` on the task file.") from error
    episode.take_baseline()
    prompt = fill_text(task.prompt, saved)
    checks = list(task.checks)
    if task.answer is not ABSENT and not any(isinstance(check, Answered | Declined) for check in checks):
        checks.append(Declined(True) if task.kind == "refusal" else Answered(task.answer))
    checks = [
        replace(check, question=check.question or prompt) if isinstance(check, Answered) else check
        for check in (fill_check(check, saved) for check in checks)
    ]
    return Brief(prompt, checks, fill(task.answer, saved), saved)


def resolve(step: Step, saved: Mapping[str, Json]) -> Step:
    """The step as it is sent."""
    target = fill_text(step.target, saved, in_url=True)
    return replace(step, method=step.method.upper(), target=target, json=fill(step.json, saved))


def perform(step: Step, episode: Episode, saved: dict[str, Json]) -> Answer:
    """Send a step, and add what it saves to `saved`. Only an answer from the state will do."""
    step = resolve(step, saved)
    body = () if step.json is ABSENT or step.json is None else ("application/json", dumps_bytes(step.json))
    try:
        answer = episode.request(step.method, step.target, *body)
    except ReaError as error:
        raise _failed(step, f"was refused: {error.message}") from error
    if answer.source != "state":
        raise _failed(step, "is answered from a recording, not from the state")
    # That something does not exist may be just what a question asks.
    is_refused = (answer.status or 0) >= 400 and (step.method, answer.status) != ("GET", 404)
    if answer.status != step.refused if step.refused else is_refused:
        raise _failed(step, f"is answered with status {answer.status}", answer)
    return save_from(answer, step, saved)


def save_from(answer: Answer, step: Step, saved: dict[str, Json]) -> Answer:
    for name, place in step.save.items():
        if (value := saved_value(answer.body, place)) is ABSENT:
            raise _failed(step, f"has no {shown(place)} in its answer")
        saved[name] = value
    return answer


def _failed(step: Step, problem: str, answer: Answer | None = None) -> StepFailed:
    failure = StepFailed(f"{step.method} {shown(step.target)} {problem}", "Correct the step.")
    failure.answer = answer
    return failure
