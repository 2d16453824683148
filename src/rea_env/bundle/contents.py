"""What a bundle is made from, once every input has been read and checked."""

from __future__ import annotations

from dataclasses import dataclass

from rea_env.api import Environment
from rea_env.bundle.package import Package
from rea_env.bundle.source import Source
from rea_env.tasks.format import Task


@dataclass(frozen=True, slots=True)
class Prediction:
    """What the smoke task expects of the bundle's server."""

    tool_count: int
    #: A tool that answers without arguments, and the status of its answer (None when the capture kept none).
    tool: str | None
    status: int | None


@dataclass(frozen=True, slots=True)
class PromptTask:
    #: The stem of its file in `tasks/`.
    name: str
    prompt: str
    #: JSON text, as `POST /grade` takes it.
    checks: str
    row: Task


@dataclass(frozen=True, slots=True)
class Contents:
    source: Source
    #: As the bundle's server will load it.
    environment: Environment
    package: Package
    prediction: Prediction
    tasks: tuple[PromptTask, ...]

    @property
    def name(self) -> str:
        return self.environment.name

    @property
    def package_path(self) -> str:
        return f"envs/{self.name}/{self.package.file_name}"
