"""Repacks the running rea-env as a wheel, offline.

The code comes from where Python imports it and the metadata from the installation's record, so a wheel,
a git and an editable install of the same sources give the same bytes.
"""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import os
import zipfile
from collections.abc import Iterator, Mapping
from importlib.metadata import Distribution
from importlib.util import find_spec
from pathlib import Path

from rea_env.errors import ConfigurationInvalid

IMPORT_PACKAGES = ("rea_env", "rea_env_conformance", "rea_env_transports")

_WHEEL = b"Wheel-Version: 1.0\nGenerator: rea-env\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_LEFTOVER_PREFIXES = (".", "#", "__pycache__")
_LEFTOVER_SUFFIXES = (".pyc", ".orig", ".rej", ".bak", "~")
_REGULAR_FILE = 0o100644
_UNIX = 3


def repack(distribution: Distribution) -> bytes:
    info = f"rea_env-{distribution.version}.dist-info"
    try:
        members = dict(sorted(member for package in IMPORT_PACKAGES for member in _package_files(package)))
    except OSError as error:
        raise _damaged(f"{error.filename} cannot be read ({error.strerror})") from error
    members |= {f"{info}/{name}": data for name, data in _metadata_files(distribution)}
    members[f"{info}/RECORD"] = _record(members, f"{info}/RECORD")
    return _archive(members)


def _package_files(package: str) -> Iterator[tuple[str, bytes]]:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise _damaged(f"its package {package} is missing")
    root = Path(spec.origin).parent
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = filter(_is_source, subfolders)
        for name in filter(_is_source, names):
            path = Path(folder, name)
            yield path.relative_to(root.parent).as_posix(), path.read_bytes()


def _is_source(name: str) -> bool:
    """An editable install is a working tree, with whatever editors and Python left in it."""
    return not name.startswith(_LEFTOVER_PREFIXES) and not name.endswith(_LEFTOVER_SUFFIXES)


def _metadata_files(distribution: Distribution) -> Iterator[tuple[str, bytes]]:
    licences = [f"licenses/{name}" for name in distribution.metadata.get_all("License-File", [])]
    for name in ("METADATA", "entry_points.txt", *licences):
        text = distribution.read_text(name)
        if text is None:
            raise _damaged(f"its metadata file {name} is missing")
        yield name, text.encode()
    yield "WHEEL", _WHEEL


def _record(members: Mapping[str, bytes], own_name: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, data in members.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(data)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()


def _archive(members: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    # Stored, because two builds of zlib may compress the same input differently.
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_STORED) as archive:
        for name, data in members.items():
            entry = zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
            entry.create_system = _UNIX
            entry.external_attr = _REGULAR_FILE << 16
            archive.writestr(entry, data)
    return buffer.getvalue()


def _damaged(cause: str) -> ConfigurationInvalid:
    return ConfigurationInvalid(
        f"The installed rea-env cannot be repacked: {cause}",
        "Install rea-env again, or give a wheel of it with --package-tarball.",
    )
