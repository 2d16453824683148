"""What a bundle ships of an environment folder. Several recordings are shipped as a folder without code."""

from __future__ import annotations

import ast
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import tomli_w
from packaging.version import Version

from rea_env import files
from rea_env.bundle.scrubbing import refuse_credentials, scrub_data, scrub_recording, served_paths
from rea_env.bundle.source import FOLDER, Source
from rea_env.bundle.wheel import IMPORT_PACKAGES
from rea_env.capture.timelines import joined
from rea_env.folder.folder import Folder
from rea_env.folder.recordings import RECORDINGS
from rea_env.folder.settings import SETTINGS, VERSION
from rea_env.manifest.build import build_manifest
from rea_env.manifest.options import ManifestOptions
from rea_env.progress import counted
from rea_env.report.live import latest


def read_folder(path: Path, options: ManifestOptions, *, keep_secrets: bool) -> Source:
    folder = Folder(path)
    served = served_paths(folder.capture, folder.manifest(options))
    source = _recordings(folder.recordings, served, options, keep_secrets)
    shipped, replaced = dict(source.files), list(source.replaced or ())
    for file in folder.files:
        # Tasks hold their answers, wherever they lie and compiled too.
        if file.parts[0] == RECORDINGS or file.name == "tasks.py" or "__pycache__" in file.parts:
            continue
        data = files.read_bytes(path / file, what="folder")
        if file.name == SETTINGS:
            # How to reach and sign in to a live instance is of no use to a bundle, and neither are comments.
            settings = {
                name: value for name, value in folder.settings_file.document.items() if name != "live"
            }
            data = tomli_w.dumps(settings).encode()
        if not keep_secrets and path / file in folder.data.values():
            data, places = scrub_data(data, file.as_posix())
            replaced += places
        elif not keep_secrets:
            refuse_credentials(data, path / file)
        shipped[f"{FOLDER}/{file.as_posix()}"] = data
    return replace(
        source,
        files=shipped,
        replaced=None if keep_secrets else tuple(replaced),
        requirements=_requirements(shipped),
        fidelity=live.sentence() if (live := latest(folder)) else "",
    )


def read_recordings(paths: Sequence[Path], options: ManifestOptions, *, keep_secrets: bool) -> Source:
    capture = joined([[files.read_capture(path)] for path in paths])
    named = {f"{number}.har": path for number, path in enumerate(paths, 1)}
    source = _recordings(
        named, served_paths(capture, build_manifest(capture, options)), options, keep_secrets
    )
    return replace(source, files={**source.files, f"{FOLDER}/{SETTINGS}": b"version = %d\n" % VERSION})


def _recordings(
    paths: Mapping[str, Path], served: set[str], options: ManifestOptions, keep_secrets: bool
) -> Source:
    shipped, replaced, warnings = {}, list[str](), list[str]()
    for name, path in counted("scrubbing", paths.items()):
        if keep_secrets:
            data = files.read_bytes(path, what="capture")
        else:
            scrubbed = scrub_recording(path, lambda _: served)
            data = scrubbed.data
            replaced += [f"{RECORDINGS}/{name}#{finding.location}" for finding in scrubbed.findings]
            warnings += scrubbed.warnings
        shipped[f"{FOLDER}/{RECORDINGS}/{name}"] = data
    return Source(shipped, None if keep_secrets else tuple(replaced), tuple(warnings), options)


def _requirements(shipped: Mapping[str, bytes]) -> tuple[str, ...]:
    """The installed packages that the code imports, for the image to install too."""
    imported = set()
    for name, data in shipped.items():
        for node in ast.walk(ast.parse(data)) if name.endswith(".py") else ():
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                imported.add(node.module.partition(".")[0])
    imported -= {*sys.stdlib_module_names, *IMPORT_PACKAGES}
    imported -= {name.split("/")[1].removesuffix(".py") for name in shipped if name.endswith(".py")}
    providers = metadata.packages_distributions() if imported else {}
    names = {name for module in imported for name in providers.get(module, ())}
    return tuple(f"{name}=={Version(metadata.version(name)).public}" for name in sorted(names))
