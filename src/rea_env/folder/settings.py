"""`rea-env.toml`."""

from __future__ import annotations

import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rea_env import files
from rea_env.capture.text import decode_text
from rea_env.errors import ConfigurationInvalid
from rea_env.folder.problems import problem_at
from rea_env.jsonvalue import ABSENT, dig, typed
from rea_env.jsonvalue import Path as Steps
from rea_env.limits import MIB
from rea_env.runtime.offers import ToolWording

SETTINGS = "rea-env.toml"
#: The newest folder version that this release opens.
VERSION = 1


@dataclass(frozen=True)
class User:
    #: What the recordings call this user, if not by this name.
    recorded: str = ""


@dataclass(frozen=True)
class RecordingSettings:
    #: The recording whose data this one starts from.
    continues: str = ""
    #: Who made its calls, where its credentials do not say.
    user: str = ""


@dataclass(frozen=True)
class Check:
    #: Patterns of the members that `check` does not judge.
    ignore: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Live:
    """How to reach a live instance. Only a flag allows writes."""

    url: str = ""
    auth: str = ""
    reset: str = ""
    openapi: str = ""
    rate: float = 0
    budget: int = 0


@dataclass(frozen=True)
class Settings:
    version: int
    name: str = ""
    origins: list[str] = field(default_factory=list)
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    strict: bool = False
    #: Patterns of the members that every tool's answers leave out.
    trim: list[str] = field(default_factory=list)
    #: An episode acts as the first unless it is told otherwise.
    users: dict[str, User] = field(default_factory=dict)
    tools: dict[str, ToolWording] = field(default_factory=dict)
    recordings: dict[str, RecordingSettings] = field(default_factory=dict)
    check: Check = Check()
    live: Live = Live()


class SettingsFile:
    """The settings with their text, so that a later fault in one can be given its line."""

    def __init__(self, path: Path) -> None:
        self.path = path
        text = decode_text(files.read_bytes(path, what="settings", limit=MIB))
        self._lines = re.split(r"\r\n?|\n", text)
        self.document = document = self._parse()
        version = document.get("version")
        if type(version) is int and version > VERSION:
            raise self.problem(
                ("version",), f"is {version}, and this release opens up to {VERSION}", "Upgrade rea-env."
            )
        if version != VERSION:
            raise self.problem(
                ("version",), f"must be {VERSION}", f"Start the file with `version = {VERSION}`."
            )
        try:
            self.settings = _converter().structure(document, Settings)
        except typed.MISFITS as error:
            first = typed.first_problem(error)
            raise self.problem(first.path, first.text.replace("member", "setting")) from error

    def _parse(self) -> dict[str, Any]:
        try:
            return tomllib.loads("\n".join(self._lines))
        except tomllib.TOMLDecodeError as error:
            cause, _, place = str(error).partition(" (at ")
            line = int(found[1]) if (found := re.match(r"line (\d+)", place)) else len(self._lines)
            raise problem_at(self.path, line, f"not valid TOML: {cause}", "Correct that line.") from error

    def problem(self, steps: Steps, text: str, remedy: str = "Correct or remove it.") -> ConfigurationInvalid:
        return problem_at(self.path, self._line_of(steps), f"{'.'.join(map(str, steps))} {text}", remedy)

    def _line_of(self, steps: Steps) -> int:
        """tomllib keeps no positions, so this is the first line after which the file holds the setting."""
        for count in range(1, len(self._lines) + 1):
            with suppress(tomllib.TOMLDecodeError):
                if dig(tomllib.loads("\n".join(self._lines[:count])), steps) is not ABSENT:
                    return count
        return 1


def _converter() -> Any:
    from cattrs.cols import mapping_structure_factory

    converter = typed.strict_converter()
    converter.register_structure_hook(float, lambda value, _: typed.expect(value, "number"))

    def table_of(shape: Any) -> Any:
        structure: Any = mapping_structure_factory(shape, converter)
        return lambda value, _: structure(typed.expect(value, "object"), shape)

    converter.register_structure_hook_factory(
        lambda shape: getattr(shape, "__origin__", None) is dict, table_of
    )
    return converter
