"""Names that are safe as a folder on any system, as an agentenv id, and unquoted in TOML or a shell."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rea_env.capture.evidence import invalid

#: Leaves room for a prefix, a number and a suffix within the 255 bytes of a file name.
MAX_NAME_CHARACTERS = 128

_KEBAB_CASE = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9]")


def check_environment_name(name: str) -> None:
    if len(name) > MAX_NAME_CHARACTERS:
        problem = f"has {len(name)} characters, more than {MAX_NAME_CHARACTERS}"
    elif not _KEBAB_CASE.fullmatch(name):
        problem = f"{name!a} is not kebab-case"
    elif _WINDOWS_DEVICE.fullmatch(name):
        problem = f"{name!a} is a Windows device name"
    else:
        return
    remedy = "Give --name lower-case letters and digits joined by single hyphens, such as my-app."
    raise invalid(["name"], f"The environment name {problem}", remedy)


def task_names(task_ids: Iterable[str], *, reserved: Iterable[str]) -> list[str]:
    """A distinct file name for each task: its id where that is portable, else the nearest name."""
    taken = set(reserved)
    names = []
    for task_id in task_ids:
        # The framework reserves a double underscore in the names of artifacts.
        words = re.findall(r"[A-Za-z0-9]+(?:_[A-Za-z0-9]+)*", task_id[:MAX_NAME_CHARACTERS])
        name = stem = "-".join(words) or "task"
        number = 1
        while name.lower() in taken or _WINDOWS_DEVICE.fullmatch(name.lower()):
            number += 1
            name = f"{stem}-{number}"
        taken.add(name.lower())
        names.append(name)
    return names
