"""One message for a fault in a folder's file: where it is, what it is, and what to do."""

from __future__ import annotations

from pathlib import Path

from rea_env.errors import ConfigurationInvalid


def problem_at(file: Path | str, line: int | None, problem: str, remedy: str) -> ConfigurationInvalid:
    place = f"{file}:{line}" if line else str(file)
    return ConfigurationInvalid(f"{place}: {problem}", remedy, {"file": str(file), "line": line})
