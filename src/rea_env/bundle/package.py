"""The rea-env package that a bundle installs: the running one, or a wheel or sdist that the user gives."""

from __future__ import annotations

import email
import io
import re
import tarfile
import zipfile
import zlib
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from rea_env import files
from rea_env.bundle.constraints import constraints_file
from rea_env.bundle.wheel import repack
from rea_env.capture.evidence import invalid
from rea_env.errors import ConfigurationInvalid, InvalidRequest
from rea_env.limits import MIB

DISTRIBUTION = "rea-env"

_PACKAGE_BYTES = 256 * MIB
_METADATA_BYTES = MIB
_WHEEL_SUFFIX = "-py3-none-any.whl"
_SDIST_SUFFIX = ".tar.gz"


@dataclass(frozen=True, slots=True)
class Package:
    version: str
    file_name: str
    data: bytes
    constraints: str
    #: The user's file, or None when the running installation was repacked.
    given: Path | None = None


def installed_package() -> Package:
    try:
        distribution = metadata.distribution(DISTRIBUTION)
    except metadata.PackageNotFoundError:
        raise ConfigurationInvalid(
            "rea-env is running without being installed, so it cannot be repacked into the bundle",
            "Install it with pip, or give a wheel of it with --package-tarball.",
        ) from None
    return Package(
        version=distribution.version,
        file_name=f"rea_env-{distribution.version}{_WHEEL_SUFFIX}",
        data=repack(distribution),
        constraints=constraints_file(distribution.requires or ()),
    )


def given_package(path: Path) -> Package:
    """The copy is named from its own metadata, since pip refuses a wheel that was renamed."""
    data = files.read_bytes(path, what="package", limit=_PACKAGE_BYTES)
    is_wheel = data.startswith(b"PK")
    try:
        found = _wheel_metadata(data) if is_wheel else _sdist_metadata(data)
    # zipfile raises RuntimeError for an encrypted member and for an unknown compression.
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise _refused(path, "is not a whole wheel or sdist") from error
    fields = email.message_from_string((found or b"").decode(errors="replace"))
    if "name" not in fields:
        raise _refused(path, "is an archive with no Python package metadata")
    if canonicalize_name(fields["name"]) != DISTRIBUTION:
        raise _refused(path, f"holds the package {fields['name'][:80]!a}, not {DISTRIBUTION}")
    try:
        version = str(Version(fields.get("version", "")))
    except InvalidVersion:
        raise _refused(path, "has no valid version") from None
    return Package(
        version=version,
        file_name=f"rea_env-{version}{_WHEEL_SUFFIX if is_wheel else _SDIST_SUFFIX}",
        data=data,
        constraints=constraints_file(fields.get_all("Requires-Dist", ())),
        given=path,
    )


def _wheel_metadata(data: bytes) -> bytes | None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"[^/]+\.dist-info/METADATA", name):
                with archive.open(name) as member:
                    return member.read(_METADATA_BYTES)
    return None


def _sdist_metadata(data: bytes) -> bytes | None:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:gz") as archive:
        # Listing every member first is what finds a file that was cut short.
        for entry in archive.getmembers():
            if re.fullmatch(r"[^/]+/PKG-INFO", entry.name) and entry.isfile():
                member = archive.extractfile(entry)
                return member.read(_METADATA_BYTES) if member else None
    return None


def _refused(path: Path, problem: str) -> InvalidRequest:
    remedy = "Give a wheel or sdist of rea-env (`pip wheel --no-deps .` builds one), or no --package-tarball."
    return invalid(["package_tarball"], f"The package file {path} {problem}", remedy, "invalid_format")
