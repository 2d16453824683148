"""`rea-env export`: write an environment as a bundle that agent-env runs."""

from __future__ import annotations

from pathlib import Path

import click

from rea_env.cli import options, output, signals
from rea_env.errors import Cancelled
from rea_env.jsonvalue import Json

_FILES_SHOWN = 12


@click.command()
@click.argument("source")
@click.argument("directory", metavar="DIR")
@click.option("--evidence", metavar="FILE", help="The capture Evidence, when SOURCE is a manifest.")
@options.selection_options
@click.option("--name", metavar="NAME", help="The environment's name, in kebab-case. Default: its host.")
@click.option("--tasks", metavar="FILE", help="Prove these tasks again, and add them to the bundle.")
@click.option("--keep-secrets", is_flag=True, help="Do not scrub a capture's credentials.")
@click.option("--require-state", is_flag=True, help="Fail, rather than export replay, without a state.")
@click.option(
    "--package-tarball", metavar="FILE", help="A wheel or sdist of rea-env to install, instead of this one."
)
@options.output_options
def command(
    source: str,
    directory: str,
    evidence: str | None,
    origin: str | None,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    name: str | None,
    tasks: str | None,
    keep_secrets: bool,
    require_state: bool,
    package_tarball: str | None,
) -> None:
    """Write a bundle that agent-env runs into DIR, which must be absent or empty.

    SOURCE is a HAR file or capture Evidence, which is scrubbed first; or a manifest with --evidence,
    and then both files are copied unchanged.
    """
    if not directory:
        raise click.UsageError("DIR is empty.")
    if evidence is not None and (origin is not None or include or exclude):
        raise click.UsageError("--origin, --include and --exclude go with a capture, not with a manifest.")
    stopped = Cancelled("A signal stopped the export.", "Run the command again to finish it.")
    with signals.cancelling(stopped), output.progress("Exporting"):
        from rea_env.bundle import names, package
        from rea_env.bundle.export import export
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
        report = export(
            read_capture(Path(source), selection, keep_secrets=keep_secrets)
            if evidence is None
            else read_pair(Path(source), Path(evidence)),
            Path(directory),
            installs,
            name=name,
            task_file=None if tasks is None else Path(tasks),
            require_state=require_state,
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
        output.say()
        output.say(title)
        for line in report["run"][way]:
            output.say(f"  {line}")
