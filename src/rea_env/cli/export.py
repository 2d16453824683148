"""`rea-env export`: write an environment as a bundle that agent-env runs."""

from __future__ import annotations

from pathlib import Path

import click

from rea_env.cli import options, output, signals
from rea_env.errors import Cancelled
from rea_env.jsonvalue import Json

_FILES_SHOWN = 12


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.argument("directory", metavar="DIR")
@click.option("--evidence", metavar="FILE", help="The capture Evidence, when SOURCE is a manifest.")
@options.selection_options
@click.option("--name", metavar="NAME", help="The environment's name, in kebab-case. Default: its host.")
@click.option("--tasks", metavar="FILE", help="Prove these tasks again, and add them to the bundle.")
@click.option("--keep-secrets", is_flag=True, help="Do not scrub credentials.")
@click.option("--require-state", is_flag=True, help="Fail, rather than export replay, without a state.")
@click.option(
    "--strict/--no-strict", default=None, help="Refuse what no recording shows. Default with --harbor."
)
@click.option("--harbor", is_flag=True, help="Write the tasks as Harbor's task folders instead.")
@click.option(
    "--package-tarball", metavar="FILE", help="A wheel or sdist of rea-env to install, instead of this one."
)
@options.output_options
def command(
    sources: tuple[str, ...],
    directory: str,
    evidence: str | None,
    origin: str | tuple[str, ...] | None,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    name: str | None,
    tasks: str | None,
    keep_secrets: bool,
    require_state: bool,
    strict: bool | None,
    harbor: bool,
    package_tarball: str | None,
) -> None:
    """Write a bundle that agent-env runs into DIR, which must be absent or empty.

    SOURCE is an environment folder or recordings, which are scrubbed first; or a manifest with --evidence,
    and then both files are copied unchanged.
    """
    if not directory:
        raise click.UsageError("DIR is empty.")
    if evidence is not None and (origin is not None or include or exclude):
        raise click.UsageError("--origin, --include and --exclude go with a capture, not with a manifest.")
    if len(sources) > 1 and (evidence is not None or any(Path(source).is_dir() for source in sources)):
        raise click.UsageError("A folder, or a manifest with its evidence, is exported alone.")
    if harbor and tasks is None:
        raise click.UsageError("--harbor needs --tasks.")
    stopped = Cancelled("A signal stopped the export.", "Run the command again to finish it.")
    with signals.cancelling(stopped), output.progress("Exporting"):
        from rea_env.bundle import names, package
        from rea_env.bundle.export import export
        from rea_env.bundle.folders import read_folder, read_recordings
        from rea_env.bundle.output import check_writable
        from rea_env.bundle.source import read_capture, read_pair
        from rea_env.manifest.options import ManifestOptions

        # What is quick to check comes before the capture, which may take minutes.
        if name is not None:
            names.check_environment_name(name)
        check_writable(Path(directory))
        installs = (
            package.installed_package()
            if package_tarball is None
            else package.given_package(Path(package_tarball))
        )
        selection = ManifestOptions(origin=origin, include=include, exclude=exclude)
        paths = list(map(Path, sources))
        if evidence is not None:
            source = read_pair(paths[0], Path(evidence))
        elif len(paths) > 1:
            source = read_recordings(paths, selection, keep_secrets=keep_secrets)
        else:
            source = (read_folder if paths[0].is_dir() else read_capture)(
                paths[0], selection, keep_secrets=keep_secrets
            )
        report = export(
            source,
            Path(directory),
            installs,
            name=name,
            task_file=None if tasks is None else Path(tasks),
            require_state=require_state,
            strict=harbor if strict is None else strict,
            harbor=harbor,
        )
    for warning in report["warnings"]:
        output.warn(warning)
    output.emit(report, lambda: _show(report))


def _show(report: dict[str, Json]) -> None:
    files = sorted(report["files"], key=lambda file: not file["path"].startswith(("README", "envs/")))
    output.table(["File", "Bytes"], [(file["path"], f"{file['bytes']:,}") for file in files[:_FILES_SHOWN]])
    if others := files[_FILES_SHOWN:]:
        output.say(f"and {len(others)} more")
    output.say()
    mode = "from the state" if report["state"]["served"] else "by replay"
    output.say(f"Exported {report['name']} to {report['directory']}.")
    output.say(f"Tools, served {mode}: {report['tool_count']}. Proven tasks: {report['task_count']}.")
    if report["scrubbed"] is not None:
        output.say(
            f"Places scrubbed of credentials: {len(report['scrubbed'])}. Personal data is still there."
        )
    for title, way in (("Run it with Docker:", "with_docker"), ("Or without Docker:", "without_docker")):
        if way in report["run"]:
            output.say()
            output.say(title)
            for line in report["run"][way]:
                output.say(f"  {line}")
