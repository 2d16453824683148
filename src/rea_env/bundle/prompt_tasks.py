"""Proves tasks on what a bundle will serve, and keeps of each only what the framework needs."""

from __future__ import annotations

from collections.abc import Mapping

from rea_env.bundle.contents import PromptTask
from rea_env.bundle.layout import SMOKE_TASK
from rea_env.bundle.names import task_names
from rea_env.bundle.scrubbing import scrub_data
from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import dumps
from rea_env.progress import counted
from rea_env.protocol.assignments import Start
from rea_env.runtime.display import quoted
from rea_env.runtime.world import World
from rea_env.tasks.format import Task, as_json
from rea_env.tasks.proving import Prover, warnings_of
from rea_env.tasks.worlds import StartingWorld


def prove_all(tasks: Mapping[str, Task], world: World, *, scrubbed: bool) -> list[str]:
    """Returns the warnings. One failure refuses them all, as leaving tasks out would change the set."""
    prover = Prover(world)
    proofs = {task.id: prover.prove(task) for task in counted("proving", tasks.values())}
    if unproven := {name: proof.failures for name, proof in proofs.items() if proof.failures}:
        raise _refusal(unproven, len(tasks), scrubbed=scrubbed, strict=world.strict)
    return warnings_of(proofs)


def prompt_tasks(tasks: Mapping[str, Task], world: World) -> tuple[PromptTask, ...]:
    names = task_names(tasks, reserved=[SMOKE_TASK])
    return tuple(_shipped(name, task, world) for name, task in zip(names, tasks.values(), strict=True))


def _shipped(name: str, task: Task, world: World) -> PromptTask:
    _, assignment, _ = Start(task).open(world)
    assert assignment is not None
    return PromptTask(name, assignment.brief.prompt, dumps(as_json(assignment.brief.checks)), task)


def with_scrubbed_worlds(tasks: Mapping[str, Task]) -> dict[str, Task]:
    """A world was grown from the recordings as they were, credentials included."""
    starts = {task.start.name: task.start for task in tasks.values() if task.start}
    clean = {name: StartingWorld(name, scrub_data(start.document, name)[0]) for name, start in starts.items()}
    return {
        key: task.starting_in(clean[task.start.name]) if task.start else task for key, task in tasks.items()
    }


def _refusal(
    unproven: Mapping[str, list[str]], total: int, *, scrubbed: bool, strict: bool
) -> InvalidRequest:
    first, failures = next(iter(unproven.items()))
    remedy = "Run `rea-env tasks check` and mend or remove them."
    if strict:
        remedy += " With --no-strict, a solution may rest on what no recording shows."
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
