"""Checks everything that a bundle depends on, predicts what it will serve, and writes it."""

from __future__ import annotations

import shlex
from pathlib import Path

from rea_env import api, files
from rea_env.bundle.contents import Contents, Prediction
from rea_env.bundle.layout import SMOKE_TASK, lay_out
from rea_env.bundle.names import check_environment_name
from rea_env.bundle.output import write_folder
from rea_env.bundle.package import Package
from rea_env.bundle.prompt_tasks import prompt_tasks
from rea_env.bundle.readme import FRAMEWORK
from rea_env.bundle.source import Source, credential_warnings
from rea_env.errors import ReaError, UnsupportedTarget
from rea_env.jsonvalue import Json
from rea_env.runtime.world import World


def export(
    source: Source,
    directory: Path,
    package: Package,
    *,
    name: str | None = None,
    task_file: Path | None = None,
    require_state: bool = False,
) -> dict[str, Json]:
    """Returns the report. Nothing is written until every check has passed."""
    tasks = {} if task_file is None else files.read_tasks(task_file)
    environment = api.from_evidence(
        source.capture.document,
        source.manifest.document,
        name=name,
        answers="plain" if tasks else "full",
        require_state=require_state or bool(tasks),
    )
    world = environment.world
    check_environment_name(world.name)
    contents = Contents(
        name=world.name,
        source=source,
        recording_sha256=environment.capture.sha256,
        package=package,
        prediction=_predict(world),
        tasks=prompt_tasks(tasks, world, scrubbed=bool(source.replaced)) if tasks else (),
    )
    warnings = [*source.warnings, *world.warnings, *credential_warnings(source)]
    if world.unavailable is not None:
        warnings.append(f"The bundle serves replay ({world.unavailable.code}): {world.unavailable}")
    laid_out = lay_out(contents)
    write_folder(directory, laid_out)
    return {
        "status": "exported",
        "directory": str(directory.absolute()),
        "name": contents.name,
        "tool_count": contents.prediction.tool_count,
        "evidence_id": world.evidence_id,
        "manifest_evidence_id": environment.manifest_evidence_id,
        "state": contents.prediction.state,
        "package_source": _package_source(contents),
        "files": [{"path": path, "bytes": len(data)} for path, data in sorted(laid_out.items())],
        "task_count": len(contents.tasks),
        "scrubbed": None if source.replaced is None else [finding.location for finding in source.replaced],
        "warnings": warnings,
        "run": _commands(contents, directory),
    }


def _predict(world: World) -> Prediction:
    if not world.catalog.tools:
        raise UnsupportedTarget(
            "The bundle would serve no tool, and the framework refuses such an environment",
            "Record reads as well as writes, or loosen --include and --exclude.",
        )
    for spec in world.catalog.tools:
        if spec.tool.method == "GET" and not spec.tool.params:
            try:
                status = world.open().call(spec.name, {}).status
            except ReaError:
                continue
            return Prediction(len(world.catalog), world.state_status, spec.name, status)
    return Prediction(len(world.catalog), world.state_status, None, None)


def _package_source(contents: Contents) -> dict[str, Json]:
    package = contents.package
    if package.given is None:
        return {"kind": "installed", "version": package.version, "path": contents.package_path}
    return {"kind": "tarball", "version": package.version, "path": str(package.given.absolute())}


def _commands(contents: Contents, directory: Path) -> dict[str, Json]:
    # With "./", pip and the framework read it as a path, whatever it starts with.
    folder = str(directory) if directory.is_absolute() or not directory.parts else f"./{directory}"
    install = ["pip", "install", FRAMEWORK]
    run = ["agent-env", "run", folder, *(["--task", SMOKE_TASK] if contents.tasks else [])]
    return {
        "with_docker": [shlex.join(install), shlex.join(run)],
        "without_docker": [
            shlex.join([*install, f"{folder}/{contents.package_path}"]),
            shlex.join([*run, "--sandbox", "process"]),
        ],
    }
