"""`rea-env tasks`: generate tasks, and prove those of a file."""

from __future__ import annotations

from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rea_env.cli import output
from rea_env.cli.live import Flags, live_options
from rea_env.cli.options import Source, load_environment, output_options, source_options, source_path
from rea_env.errors import InvalidRequest, UnsupportedTarget
from rea_env.jsonvalue import Json
from rea_env.progress import counted

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from rea_env.api import Environment
    from rea_env.tasks.format import Task

_SAMPLES = 5
_SCALE = 10
_WISHES = ("worlds", "scale", "pools", "difficulty", "family", "count_undone")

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
@click.option("--worlds", metavar="K", type=click.IntRange(1), help="Spread the tasks over K grown worlds.")
@click.option(
    "--scale",
    metavar="N",
    type=click.IntRange(1),
    help="A world has about N times the entities. Default: 10.",
)
@click.option("--pools", metavar="FILE", help="Your own values by field. Default: a folder's pools.json.")
@click.option(
    "--difficulty",
    type=click.Choice(["easy", "medium", "hard"]),
    multiple=True,
    help="Make only such tasks. Repeatable.",
)
@click.option(
    "--family", metavar="PATTERN", multiple=True, help="Use only these families of a folder's tasks.py."
)
@click.option("--count-undone", is_flag=True, help="Let damage count even when the agent undoes it.")
@click.option(
    "--split",
    metavar="[SHARE]",
    is_flag=False,
    flag_value="0.2",
    help="Hold out this share of the shapes (0.2 if not given), in NAME.eval.jsonl beside the file.",
)
@output_options
def generate(source: Source | None, count: int, seed: int, out: str, **settings: Any) -> None:
    """Write proven tasks for SOURCE, a recording or an environment folder."""
    from rea_env import files
    from rea_env.tasks.format import write_tasks
    from rea_env.tasks.generation import generator

    source, split = _share_and_source(source, settings.pop("split"))
    wishes = {name: settings.pop(name) for name in _WISHES}
    paths = _output_paths(out, split)
    worlds_folder = (
        paths[0].with_name(f"{paths[0].stem}.worlds") if wishes["worlds"] or wishes["scale"] else None
    )
    _check_outputs(
        paths,
        worlds_folder,
        [
            *_paths(source_path(source, settings["example"])),
            settings["evidence"],
            settings["state"],
            wishes["pools"],
        ],
    )
    # Plain and strict, as trainers serve it: a value counts as known only if that catalog shows it.
    environment = load_environment(source, answers="plain", strict=True, **settings)
    with output.progress("Making tasks"):
        tasks = _generate(environment, count, seed, worlds_folder, split or 0, **wishes)
    if not tasks:
        raise UnsupportedTarget(
            "No task could be made: the state holds too few entities that an agent can list and name",
            "Leave out --difficulty, or add --scale."
            if wishes["difficulty"]
            else "`rea-env report` tells what to record, and a folder's tasks.py can state tasks.",
        )
    parts = [tasks] if split is None else generator.split(tasks, split)
    if not all(parts):
        raise InvalidRequest(
            f"--split {split} leaves one file without a task", "Raise --count, or change the share."
        )
    tasks = [task for part in parts for task in part]
    # The worlds come first, so that no task file ever names one that is missing.
    worlds = {task.start.name: task.start.document for task in tasks if task.start}
    for name, document in worlds.items():
        (paths[0].parent / name).parent.mkdir(exist_ok=True)
        files.write_atomically(paths[0].parent / name, document)
    for path, part in zip(paths, parts, strict=True):
        files.write_atomically(path, write_tasks(part))
    if len(tasks) < count:
        output.warn(
            f"There are only {len(tasks)} of {count} tasks. Raise --scale and --worlds, or record more."
        )
    written = [{"path": str(path), **_figures(part)} for path, part in zip(paths, parts, strict=True)]

    def show() -> None:
        output.table(
            ["Kind", "Difficulty", "Prompt"],
            [(task.kind, task.difficulty, " ".join(task.prompt.split())) for task in tasks[:_SAMPLES]],
        )
        output.say()
        columns = ["path", "tasks", "questions", "changes", "refusals", "hard", "shapes", "worlds"]
        output.table(
            ["File", *map(str.title, columns[1:])], [[one[name] for name in columns] for one in written]
        )
        output.next_step("rea-env", "serve", *_source_words(source, settings), "--tasks", out)

    output.emit(
        {"status": "generated", "requested": count, "seed": seed, **_figures(tasks), "files": written}, show
    )


def _generate(
    environment: Environment,
    count: int,
    seed: int,
    worlds_folder: Path | None,
    held_out: float,
    *,
    worlds: int | None,
    scale: int | None,
    pools: str | None,
    difficulty: Sequence[str],
    family: Sequence[str],
    count_undone: bool,
) -> list[Task]:
    from rea_env.cli.task_inputs import Families, read_pools, unknown_pools
    from rea_env.tasks.generation import generator

    folder = environment.folder.path if environment.folder else None
    families = Families(folder, family)
    own = pools or (folder / "pools.json" if folder and (folder / "pools.json").exists() else None)
    values = read_pools(own) if own else {}
    for name in unknown_pools(values, environment.world):
        output.warn(f"No entity has a field like the pool {name!r}, so it is not used.")
    with _without_crash_reports(), families.running():
        starts = []
        if worlds_folder is not None:
            starts = generator.grow_worlds(
                environment.world, worlds or 1, scale or _SCALE, seed, values, worlds_folder.name
            )
        options = generator.Options(
            starts, values, families.chosen, not family, difficulty, count_undone, held_out, families.note
        )
        return generator.generate(environment.world, count, seed, options)


@contextmanager
def _without_crash_reports() -> Iterator[None]:
    """Handlers are sent many odd calls here. Those that they crash on are for `rea-env check` to tell."""
    import logging

    logger = logging.getLogger("rea_env.handlers")
    logger.disabled = True
    try:
        yield
    finally:
        logger.disabled = False


def _share_and_source(source: Source | None, split: str | None) -> tuple[Source | None, float | None]:
    if split is None:
        return source, None
    try:
        share = float(split)
    except ValueError:
        if not Path(split).exists():
            raise click.BadParameter(
                f"{split!r} is neither a share nor a recording.", param_hint="--split"
            ) from None
        # In `--split session.har` the parser takes the recording for the optional share.
        return ((split, *_paths(source)) if source else split), 0.2
    if not 0 < share < 1:
        raise click.BadParameter(f"{split} is not between 0 and 1.", param_hint="--split")
    return source, share


def _paths(source: Source | None) -> tuple[str, ...]:
    return (source,) if isinstance(source, str) else source or ()


def _output_paths(out: str, split: float | None) -> list[Path]:
    path = Path(out)
    if not path.name or path.is_dir():
        raise InvalidRequest(f"--out names the folder {path}", "Name a file, such as tasks.jsonl.")
    return [path] if split is None else [path, path.with_name(f"{path.stem}.eval{path.suffix}")]


@command.command("check")
@source_options
@_state_option
@live_options
@output_options
def check(source: Source | None, live: Flags, **settings: Any) -> None:
    """Prove each task of a task file, which is named after SOURCE.

    The solution must score 1, and each way to get the task wrong 0. Exits 1 if any task fails.
    With --live, each solution runs on the real application instead, and must do there what it does here.
    """
    from rea_env.tasks.proving import Prover, warnings_of

    if len(_paths(source)) < 2 - settings["example"]:
        raise click.UsageError("Name a recording and a task file, such as session.har tasks.jsonl.")
    *sources, task_file = _paths(source)
    source = tuple(sources) if len(sources) > 1 else next(iter(sources), None)
    environment = load_environment(source, tasks=task_file, **settings)
    if live.asked():
        from rea_env.cli.live_tasks import check_tasks_live

        check_tasks_live(environment, live)
        return
    prover = Prover(environment.world)
    with output.progress("Proving"), _without_crash_reports():
        proofs = {task.id: prover.prove(task) for task in counted("tasks", environment.tasks.values())}
    failed = [{"id": name, "failures": proof.failures} for name, proof in proofs.items() if proof.failures]
    trials = Counter(trial for proof in proofs.values() for trial in proof.trials)
    proven = len(proofs) - len(failed)
    for warning in warnings_of(proofs):
        output.warn(warning)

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


def _check_outputs(outputs: Sequence[Path], worlds: Path | None, inputs: Sequence[str | None]) -> None:
    from rea_env import files

    if worlds is not None and (worlds.name.startswith(".") or set(worlds.name) & set(":\\")):
        raise InvalidRequest(f"A row cannot name worlds in {worlds.name}", "Give --out a plainer name.")
    if worlds is not None and worlds.exists():
        files.check_writable(worlds / "world.json")
    for path in outputs:
        files.check_writable(path)
        if path.suffix == ".py" or path.name == "rea-env.toml":
            raise InvalidRequest(
                f"--out names {path}, which is no task file", "Name one such as tasks.jsonl."
            )
        if path.exists() and any(name and Path(name).exists() and path.samefile(name) for name in inputs):
            raise InvalidRequest(f"Writing {path} would replace an input", "Give another --out.")


def _figures(tasks: Sequence[Task]) -> dict[str, Json]:
    kinds = Counter(task.kind for task in tasks)
    return {
        "tasks": len(tasks),
        **{f"{kind}s": kinds[kind] for kind in ("question", "change", "refusal")},
        "hard": sum(task.difficulty == "hard" for task in tasks),
        "shapes": len({task.shape for task in tasks}),
        "worlds": len({task.world for task in tasks if task.world}),
    }


def _source_words(source: Source | None, settings: dict[str, Any]) -> list[str]:
    """The arguments that load the same environment again."""
    words = [*_paths(source)] or ["--example"]
    for flag in ("evidence", "origin", "include", "exclude", "state"):
        values = settings[flag] if isinstance(settings[flag], tuple) else [settings[flag]]
        words += [word for value in values if value is not None for word in (f"--{flag}", value)]
    return words
