"""Checks everything that a bundle depends on, predicts what it will serve, and writes it."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rea_env import api, files
from rea_env.bundle.contents import Contents, Prediction
from rea_env.bundle.harbor import lay_out_for_harbor
from rea_env.bundle.layout import SMOKE_TASK, lay_out
from rea_env.bundle.names import check_environment_name
from rea_env.bundle.output import write_folder
from rea_env.bundle.package import Package
from rea_env.bundle.prompt_tasks import prompt_tasks, prove_all, with_scrubbed_worlds
from rea_env.bundle.readme import FRAMEWORK
from rea_env.bundle.source import EVIDENCE, FOLDER, MANIFEST, Source, credential_warnings
from rea_env.errors import ReaError, UnsupportedTarget
from rea_env.jsonvalue import Json
from rea_env.runtime.episode import Episode
from rea_env.runtime.world import World


def export(
    source: Source,
    directory: Path,
    package: Package,
    *,
    name: str | None = None,
    task_file: Path | None = None,
    require_state: bool = False,
    strict: bool = False,
    harbor: bool = False,
) -> dict[str, Json]:
    """Returns the report. Nothing is written until every check has passed."""
    tasks = {} if task_file is None else files.read_tasks(task_file)
    if source.replaced is not None:
        tasks = with_scrubbed_worlds(tasks)
    settings = {"answers": "plain" if tasks else "full", "require_state": require_state or bool(tasks)}
    with _loaded(source, name=name, strict=strict, **settings) as environment:
        world = environment.world
        check_environment_name(world.name)
        doubts = prove_all(tasks, world, scrubbed=bool(source.replaced)) if tasks else []
        contents = Contents(source, environment, package, _predict(world), prompt_tasks(tasks, world))
        laid_out = lay_out_for_harbor(contents) if harbor else lay_out(contents)
    warnings = [*source.warnings, *world.warnings, *credential_warnings(source), *doubts]
    if world.unavailable is not None:
        warnings.append(f"The bundle serves replay ({world.unavailable.code}): {world.unavailable}")
    write_folder(directory, laid_out)
    # With "./", pip and the frameworks read it as a path, whatever it starts with.
    folder = str(directory) if directory.is_absolute() or not directory.parts else f"./{directory}"
    return {
        "status": "exported",
        "directory": str(directory.absolute()),
        "name": contents.name,
        "tool_count": contents.prediction.tool_count,
        "evidence_id": world.evidence_id,
        "manifest_evidence_id": environment.manifest_evidence_id,
        "state": world.state_status,
        "package_source": _package_source(contents, laid_out),
        "files": [{"path": path, "bytes": len(data)} for path, data in sorted(laid_out.items())],
        "task_count": len(contents.tasks),
        "scrubbed": None if source.replaced is None else list(source.replaced),
        "warnings": warnings,
        "run": _harbor_commands(folder) if harbor else _commands(contents, folder),
    }


@contextmanager
def _loaded(source: Source, **settings: Any) -> Iterator[api.Environment]:
    """Read back as the bundle's server will read it, so that the prediction rests on the shipped bytes."""
    if (chosen := source.selection) is None:
        capture = files.parse_evidence(source.files[EVIDENCE], "evidence", EVIDENCE)
        manifest = files.parse_evidence(source.files[MANIFEST], "manifest", MANIFEST)
        yield api.from_evidence(capture, manifest, **settings)
        return
    with TemporaryDirectory() as scratch:
        write_folder(Path(scratch), source.files)
        selection: dict[str, Any] = {
            "origin": chosen.origin,
            "include": chosen.include,
            "exclude": chosen.exclude,
        }
        yield api.load(Path(scratch, FOLDER), **selection, **settings)


def _predict(world: World) -> Prediction:
    if not world.catalog.tools:
        raise UnsupportedTarget(
            "The bundle would serve no tool, and the framework refuses such an environment",
            "Record reads as well as writes, or loosen --include and --exclude.",
        )
    for spec in world.catalog.tools:
        if spec.tool.method == "GET" and not spec.tool.params:
            try:
                status = Episode(world).call(spec.name, {}).status
            except ReaError:
                continue
            return Prediction(len(world.catalog), spec.name, status)
    return Prediction(len(world.catalog), None, None)


def _package_source(contents: Contents, paths: Iterable[str]) -> dict[str, Json]:
    package = contents.package
    if package.given is None:
        path = next(path for path in paths if path.endswith(package.file_name))
        return {"kind": "installed", "version": package.version, "path": path}
    return {"kind": "tarball", "version": package.version, "path": str(package.given.absolute())}


def _harbor_commands(folder: str) -> dict[str, Json]:
    return {
        "with_docker": [
            "pip install harbor",
            shlex.join(["harbor", "run", "--path", folder, "--agent", "oracle"]),
        ]
    }


def _commands(contents: Contents, folder: str) -> dict[str, Json]:
    install = ["pip", "install", FRAMEWORK]
    run = ["agent-env", "run", folder, *(["--task", SMOKE_TASK] if contents.tasks else [])]
    return {
        "with_docker": [shlex.join(install), shlex.join(run)],
        "without_docker": [
            shlex.join([*install, f"{folder}/{contents.package_path}"]),
            shlex.join([*run, "--sandbox", "process"]),
        ],
    }
