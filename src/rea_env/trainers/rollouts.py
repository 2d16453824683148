"""What the trainers share: loading for training, and playing an episode in text."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rea_env.api import Environment, Episode, load
from rea_env.errors import ConfigurationInvalid, InvalidRequest, ReaError
from rea_env.files import FilePath
from rea_env.jsonvalue import Json, dumps
from rea_env.runtime import episode as runtime
from rea_env.runtime.display import quoted
from rea_env.tasks.format import Task
from rea_env.tasks.running import StepFailed, begin, perform

_log = logging.getLogger("rea_env")


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around a trainer's imports."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ConfigurationInvalid(f"{error.name} is not installed", f"Install rea-env[{extra}].") from error


def load_for_training(source: FilePath, tasks: FilePath, settings: Mapping[str, Any]) -> Environment:
    """Strict unless the settings say otherwise: a refusal teaches less that is false than a guess does."""
    environment = load(source, tasks=tasks, **{"strict": True, **settings})
    failures = {task.id: why for task in environment.tasks.values() if (why := _failure(environment, task))}
    if failures:
        first, why = next(iter(failures.items()))
        message = f"The solutions of {len(failures)} tasks do not run, as that of {quoted(first)}: {why}"
        remedy = "Run `rea-env tasks check`. If they pass there, they need strict=False."
        if len(failures) == len(environment.tasks):
            raise InvalidRequest(message, remedy)
        _log.warning("%s. They are left out. %s", message, remedy)
        environment.tasks = {key: task for key, task in environment.tasks.items() if key not in failures}
    return environment


def _failure(environment: Environment, task: Task) -> str | None:
    """Why no rollout of a task could earn its reward, if none could."""
    episode = runtime.Episode(environment.world)
    try:
        saved = dict(begin(task, episode).saved)
        for step in task.solution:
            perform(step, episode, saved)
    except StepFailed as error:
        return error.message
    return None


def prompts(environment: Environment) -> dict[str, str]:
    """Each task's prompt by its id, with the values that its setup saves."""
    return {task_id: environment.episode(task_id).prompt or "" for task_id in environment.tasks}


def shown(environment: Environment, episode: Episode, tool: str, arguments: Mapping[str, Json]) -> str:
    """A call's answer or refusal, as the text that an MCP client would be given."""
    try:
        return episode.call(tool, arguments).encode(environment.world.plain).decode()
    except ReaError as error:
        return dumps(error.document())
