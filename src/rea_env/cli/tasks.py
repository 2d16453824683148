"""`rea-env tasks`: generate tasks, and prove those of a file."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rea_env.cli import output
from rea_env.cli.options import load_environment, output_options, source_options, source_path
from rea_env.errors import InvalidRequest, UnsupportedTarget
from rea_env.jsonvalue import Json

if TYPE_CHECKING:
    from collections.abc import Sequence

    from rea_env.tasks.format import Task

_SAMPLES = 5

_state_option = click.option("--state", metavar="FILE", help="Start from this rea-state/v1 document.")


@click.group("tasks")
def command() -> None:
    """Generate tasks with rewards, and prove them."""


@command.command("generate")
@source_options
@_state_option
@click.option("--count", type=click.IntRange(1), default=200, show_default=True, help="How many tasks.")
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed gives the same file.")
@click.option("--out", metavar="FILE", default="tasks.jsonl", show_default=True, help="The file to write.")
@click.option(
    "--split",
    metavar="[SHARE]",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    is_flag=False,
    flag_value=0.2,
    help="Hold out this share of the shapes (0.2 if not given), in NAME.eval.jsonl beside the file.",
)
@output_options
def generate(
    source: str | None, count: int, seed: int, out: str, split: float | None, **settings: Any
) -> None:
    """Write proven tasks for the recording SOURCE."""
    from rea_env import files
    from rea_env.tasks.format import write_tasks
    from rea_env.tasks.generation import generator

    paths = [Path(out)]
    if not paths[0].name or paths[0].is_dir():
        raise InvalidRequest(f"--out names the folder {paths[0]}", "Name a file, such as tasks.jsonl.")
    if split is not None:
        paths.append(paths[0].with_name(f"{paths[0].stem}.eval{paths[0].suffix}"))
    _refuse_overwriting(
        paths, [source_path(source, settings["example"]), settings["evidence"], settings["state"]]
    )
    # Plain, as agents will see it: a value counts as known only if that catalog shows it.
    world = load_environment(source, answers="plain", **settings).world
    with output.progress("Generating and proving tasks"):
        tasks = generator.generate(world, count, seed)
    if not tasks:
        raise UnsupportedTarget(
            "No task could be made: the state holds too few entities that an agent can list and name",
            "`rea-env report` tells what to record.",
        )
    parts = [tasks] if split is None else generator.split(tasks, split)
    if not all(parts):
        raise InvalidRequest(
            f"--split {split} leaves one file without a task", "Raise --count, or change the share."
        )
    for path, part in zip(paths, parts, strict=True):
        files.write_atomically(path, write_tasks(part))
    if len(tasks) < count:
        output.warn(
            f"This recording gives only {len(tasks)} of {count} tasks. Record more entities and writes."
        )
    written = [{"path": str(path), **_figures(part)} for path, part in zip(paths, parts, strict=True)]

    def show() -> None:
        output.table(["Kind", "Prompt"], [(task.kind, task.prompt) for task in tasks[:_SAMPLES]])
        output.say()
        columns = ["path", "tasks", "questions", "changes", "shapes"]
        output.table(
            ["File", *map(str.title, columns[1:])], [[one[name] for name in columns] for one in written]
        )
        output.next_step("rea-env", "serve", *_source_words(source, settings), "--tasks", out)

    output.emit(
        {"status": "generated", "requested": count, "seed": seed, **_figures(tasks), "files": written}, show
    )


@command.command("check")
@source_options
@click.argument("task_file", metavar="TASKS", required=False)
@_state_option
@output_options
def check(source: str | None, task_file: str | None, **settings: Any) -> None:
    """Prove each task of the file TASKS on the recording SOURCE.

    The solution must score 1, and each way to get the task wrong 0. Exits 1 if any task fails.
    """
    from rea_env.tasks.proving import Prover

    if task_file is None and settings["example"]:
        source, task_file = None, source
    if task_file is None:
        raise click.UsageError("Name a recording and a task file, such as session.har tasks.jsonl.")
    environment = load_environment(source, tasks=task_file, **settings)
    prover = Prover(environment.world)
    with output.progress("Proving tasks"):
        proofs = {task.id: prover.prove(task) for task in environment.tasks.values()}
    failed = [{"id": name, "failures": proof.failures} for name, proof in proofs.items() if proof.failures]
    trials = Counter(trial for proof in proofs.values() for trial in proof.trials)
    proven = len(proofs) - len(failed)

    def show() -> None:
        output.table(["Trial", "Tasks tried"], trials.items())
        output.say()
        if failed:
            output.table(
                ["Task", "Failure"], [(one["id"], text) for one in failed for text in one["failures"]]
            )
            output.say()
        output.say(f"Proven: {proven} of {len(proofs)}.")
        if not failed:
            output.next_step("rea-env", "serve", *_source_words(source, settings), "--tasks", task_file)

    summary = {"status": "failed" if failed else "proven", "tasks": len(proofs), "proven": proven}
    output.emit(summary | {"trials": dict(trials), "failed": failed}, show)
    if failed:
        first = f"{failed[0]['id']}: {failed[0]['failures'][0]}"
        line = f"{len(failed)} of {len(proofs)} tasks are not proven, first {first}. Correct or remove them."
        click.echo(f"error: {output.printable(line)}", err=True)
        raise SystemExit(1)


def _refuse_overwriting(outputs: Sequence[Path], inputs: Sequence[str | None]) -> None:
    for path in outputs:
        if path.exists() and any(name and Path(name).exists() and path.samefile(name) for name in inputs):
            raise InvalidRequest(f"Writing {path} would replace an input", "Give another --out.")


def _figures(tasks: Sequence[Task]) -> dict[str, Json]:
    changes = sum(task.kind == "change" for task in tasks)
    shapes = len({task.shape for task in tasks})
    return {"tasks": len(tasks), "questions": len(tasks) - changes, "changes": changes, "shapes": shapes}


def _source_words(source: str | None, settings: dict[str, Any]) -> list[str]:
    """The arguments that load the same environment again."""
    words = ["--example" if source is None else source]
    for flag in ("evidence", "origin", "include", "exclude", "state"):
        values = settings[flag] if isinstance(settings[flag], tuple) else [settings[flag]]
        words += [word for value in values if value is not None for word in (f"--{flag}", value)]
    return words
