"""Checking where a recording will go, before anyone spends time on making it."""

from __future__ import annotations

import os

from rea_env.errors import UnwritableOutput


def check_writable(path: str) -> None:
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path):
        problem = "it is a directory"
    elif not os.path.isdir(folder):
        problem = "its folder does not exist"
    elif not os.access(path if os.path.exists(path) else folder, os.W_OK):
        problem = "permission denied"
    else:
        return
    raise UnwritableOutput(f"{path} cannot be written: {problem}", "Name a file in a writable folder.")
