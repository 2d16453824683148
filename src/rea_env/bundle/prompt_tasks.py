"""Proves tasks on what a bundle will serve, and keeps of each only what the framework needs."""

from __future__ import annotations

from collections.abc import Mapping

from rea_env.bundle.contents import PromptTask
from rea_env.bundle.layout import SMOKE_TASK
from rea_env.bundle.names import task_names
from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import dumps
from rea_env.progress import counted
from rea_env.runtime.display import quoted
from rea_env.runtime.documents import parse_state
from rea_env.runtime.episode import Episode
from rea_env.runtime.world import World
from rea_env.tasks.format import Task, as_json
from rea_env.tasks.proving import Prover
from rea_env.tasks.running import begin


def prompt_tasks(tasks: Mapping[str, Task], world: World, *, scrubbed: bool) -> tuple[PromptTask, ...]:
    """All or none: leaving out the tasks that fail would change a set without anyone deciding to."""
    prover = Prover(world, rebase=_as_loaded)
    unproven = {
        task.id: failures
        for task in counted("proving", tasks.values())
        if (failures := prover.prove(task).failures)
    }
    if unproven:
        raise _refusal(unproven, len(tasks), scrubbed=scrubbed)
    names = task_names(tasks, reserved=[SMOKE_TASK])
    return tuple(_shipped(name, task, world) for name, task in zip(names, tasks.values(), strict=True))


def _as_loaded(after_setup: Episode) -> Episode:
    """The framework loads the state that a setup left, and loading restarts the clock and the sequences."""
    episode = after_setup.world.open()
    episode.load_state(parse_state(b"".join(after_setup.state_parts())))
    return episode


def _shipped(name: str, task: Task, world: World) -> PromptTask:
    episode = world.open()
    brief = begin(task, episode)
    start_state = b"".join(episode.state_parts()) if task.setup else None
    return PromptTask(name, brief.prompt, dumps(as_json(brief.checks)), start_state)


def _refusal(unproven: Mapping[str, list[str]], total: int, *, scrubbed: bool) -> InvalidRequest:
    first, failures = next(iter(unproven.items()))
    remedy = "Run `rea-env tasks check` and mend or remove them."
    if scrubbed:
        remedy += (
            " If they pass there, they rest on a scrubbed value: make them from `rea-env scrub`'s output."
        )
    return InvalidRequest(
        f"{len(unproven)} of {total} tasks are not proven on the exported capture. "
        f"The first is {quoted(first)}: {failures[0]}",
        remedy,
        {"unproven": [{"id": task_id, "failures": failures} for task_id, failures in unproven.items()]},
    )
