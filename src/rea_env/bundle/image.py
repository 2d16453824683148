"""The build context of a server's image. It holds no prompt, check, answer or solution."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rea_env.bundle.contents import Contents, PromptTask
from rea_env.bundle.dockerfile import write_dockerfile
from rea_env.bundle.source import EVIDENCE, FOLDER, MANIFEST
from rea_env.tasks.format import VERSION, Deleted, Task, write_tasks

_STARTS = "starts"


def needs_start(task: PromptTask) -> bool:
    return bool(task.row.setup or task.row.world or task.row.user or task.row.faults)


def build_context(contents: Contents, begun: Sequence[PromptTask]) -> dict[str, bytes]:
    """Its server can begin any one of the tasks `begun`."""
    package, served = contents.package, {**contents.source.files, **_starts(begun)}
    arguments = [*_source_arguments(contents), *_flags(contents)]
    if begun:
        arguments += ["--starts", f"/env/{_STARTS}/tasks.jsonl"]
    dockerfile = write_dockerfile(package.file_name, served, arguments, contents.source.requirements)
    return {
        "Dockerfile": dockerfile.encode(),
        **served,
        "constraints.txt": package.constraints.encode(),
        package.file_name: package.data,
    }


def _source_arguments(contents: Contents) -> list[str]:
    if (chosen := contents.source.selection) is None:
        return [f"/env/{MANIFEST}", "--evidence", f"/env/{EVIDENCE}"]
    origins = [chosen.origin] if isinstance(chosen.origin, str) else chosen.origin or ()
    flags = {"origin": origins, "include": chosen.include, "exclude": chosen.exclude}
    return [f"/env/{FOLDER}", *(f"--{flag}={value}" for flag, values in flags.items() for value in values)]


def _flags(contents: Contents) -> list[str]:
    flags = ["--require-state", "--answers", "plain"] if contents.tasks else []
    return [*flags, "--strict"] if contents.environment.world.strict else flags


def _starts(tasks: Sequence[PromptTask]) -> dict[str, bytes]:
    """A task file that says only how each task starts, beside its worlds."""
    worlds = {task.row.start.name: task.row.start.document for task in tasks if task.row.start}
    # A row must have a prompt and a check, so each has one that tells nothing.
    blank = Task(version=VERSION, id="", kind="change", prompt="-", checks=[Deleted("-", "-")], solution=[])
    rows = [
        replace(blank, id=row.id, world=row.world, user=row.user, faults=row.faults, setup=row.setup)
        for row in (task.row for task in tasks)
    ]
    listed = {"tasks.jsonl": write_tasks(rows), **worlds} if rows else {}
    return {f"{_STARTS}/{name}": data for name, data in listed.items()}
