"""Pins a package's dependencies, direct and indirect, at the versions installed here."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from importlib import metadata

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

#: Where the image differs from a machine that exports. Its Python has the same version as ours.
_IMAGE = {
    "os_name": "posix",
    "sys_platform": "linux",
    "platform_system": "Linux",
    "implementation_name": "cpython",
    "platform_python_implementation": "CPython",
}


def constraints_file(
    requirements: Iterable[str],
    find: Callable[[str], metadata.Distribution] = metadata.distribution,
) -> str:
    """A pip constraints file. What is absent here, or installed at an unsuitable version, is left to pip."""
    pins: dict[str, str] = {}
    unpinned: set[str] = set()
    visited: set[tuple[str, str]] = set()
    pending = _applicable(requirements, extra="")
    while pending:
        requirement = pending.pop()
        name = canonicalize_name(requirement.name)
        try:
            installed = find(name)
            version = Version(installed.version)
        except (metadata.PackageNotFoundError, InvalidVersion):
            unpinned.add(name)
            continue
        if not requirement.specifier.contains(version, prereleases=True):
            unpinned.add(name)
            continue
        # A local label such as "+deb12" marks a build that no index has.
        pins[name] = version.public
        for extra in ("", *requirement.extras):
            if (name, extra) not in visited:
                visited.add((name, extra))
                pending += _applicable(installed.requires or (), extra=extra)
    lines = [
        "# The versions that this bundle was exported with.",
        *(f"{name}=={pins[name]}" for name in sorted(pins.keys() - unpinned)),
        *(f"# {name} is not pinned: no suitable version was installed." for name in sorted(unpinned)),
    ]
    return "\n".join(lines) + "\n"


def _applicable(requirements: Iterable[str], *, extra: str) -> list[Requirement]:
    found = []
    for text in requirements:
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            continue
        if requirement.marker is None or requirement.marker.evaluate({**_IMAGE, "extra": extra}):
            found.append(requirement)
    return found
