"""Writes a bundle's Dockerfile, and reads one back for running it without Docker."""

from __future__ import annotations

import json
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from rea_env.errors import InvalidRequest

#: The framework maps this port, and does not always name it in MCP_PORT.
PORT = 18765

_TEMPLATE = """\
FROM python:{python}-slim

# The framework puts the states that a task loads into /data.
RUN useradd --uid 10001 --create-home rea && install -d -o rea -g rea /data

COPY constraints.txt {package} /tmp/package/
RUN pip install --no-cache-dir --constraint /tmp/package/constraints.txt \\
        /tmp/package/{package}{requirements} \\
    && rm -r /tmp/package

# Owned by the user that reads them, because the files of a bundle are private (mode 0600).
{copies}

USER rea
ENV MCP_HOST=0.0.0.0 MCP_PORT={port}
EXPOSE {port}
CMD {command}
"""

_SERVE = ("rea-env", "environment-serve")


def write_dockerfile(
    package_file: str, served: Iterable[str], arguments: Sequence[str], requirements: Sequence[str] = ()
) -> str:
    """The image has our own version of Python: the constraints were resolved for it."""
    paths = [PurePosixPath(path) for path in served]
    copies = [f"{name} /env/{name}" for name in dict.fromkeys(p.parts[0] for p in paths if p.parent.name)]
    if loose := [path.name for path in paths if not path.parent.name]:
        copies.insert(0, f"{' '.join(loose)} /env/")
    return _TEMPLATE.format(
        python=".".join(map(str, sys.version_info[:3])),
        package=package_file,
        requirements="".join(f" {shlex.quote(pin)}" for pin in requirements),
        copies="\n".join(f"COPY --chown=rea:rea {copy}" for copy in copies),
        port=PORT,
        command=json.dumps([*_SERVE, *arguments]),
    )


@dataclass(slots=True)
class Recipe:
    """What a Dockerfile of the shape that we write does."""

    #: The file or folder of the build context at each path of the image.
    copies: dict[str, str] = field(default_factory=dict)
    scripts: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    command: list[str] = field(default_factory=list)

    def copy_files(self, context: Path, root: Path) -> None:
        """Does what COPY does, with `root` standing for the root of the image."""
        for path, name in self.copies.items():
            source, target = beneath(context, name), beneath(root, path)
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target, dirs_exist_ok=True)
            elif source.is_file():
                shutil.copyfile(source, target)
            else:
                raise _unsupported(f"copies {name!a}, which is not in its folder")

    def command_in(self, root: Path) -> list[str]:
        copied = tuple(f"{path}/" for path in self.copies)
        return [str(beneath(root, word)) if f"{word}/".startswith(copied) else word for word in self.command]


def read_dockerfile(text: str) -> Recipe:
    recipe = Recipe()
    uncommented = re.sub(r"(?m)^\s*#.*\n?", "", text)
    for line in re.sub(r"\\\r?\n", " ", uncommented).splitlines():
        keyword, _, rest = line.strip().partition(" ")
        try:
            _read_instruction(recipe, keyword.upper(), rest.strip())
        except ValueError as error:
            raise _unsupported(f"has a {keyword} line that cannot be read") from error
    if recipe.command[:1] != [_SERVE[0]]:
        raise _unsupported("does not start rea-env")
    return recipe


def _read_instruction(recipe: Recipe, keyword: str, rest: str) -> None:
    match keyword:
        case "COPY":
            *names, target = (word for word in shlex.split(rest) if not word.startswith("--"))
            for name in names:
                path = target + PurePosixPath(name).name if target.endswith("/") else target
                recipe.copies[path] = name
        case "RUN":
            recipe.scripts.append(rest)
        case "ENV":
            for word in shlex.split(rest):
                name, value = word.split("=", 1)
                recipe.variables[name] = value
        case "CMD":
            recipe.command = list(map(str, json.loads(rest))) if rest.startswith("[") else shlex.split(rest)


def beneath(root: Path, path: str) -> Path:
    """Where a path of the image or of the build context is on this machine."""
    located = (root / path.lstrip("/")).resolve()
    if not located.is_relative_to(root.resolve()):
        raise _unsupported(f"leads outside its folder with {path!a}")
    return located


def _unsupported(problem: str) -> InvalidRequest:
    return InvalidRequest(
        f"The environment's Dockerfile {problem}",
        "The process sandbox runs only environments as `rea-env export` writes them; export it again.",
    )
