"""What a bundle is made from, once every input has been read and checked."""

from __future__ import annotations

from dataclasses import dataclass

from rea_env.bundle.package import Package
from rea_env.bundle.source import Source
from rea_env.jsonvalue import Json


@dataclass(frozen=True, slots=True)
class Prediction:
    """What the bundle's server will do at start-up, and what its smoke task expects."""

    tool_count: int
    #: The `state` member of the server's stopped document.
    state: dict[str, Json]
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
    #: A rea-state/v1 document, when the task does not start from the recorded state.
    start_state: bytes | None


@dataclass(frozen=True, slots=True)
class Contents:
    name: str
    source: Source
    #: Of the recording as it was made, before any scrubbing.
    recording_sha256: str
    package: Package
    prediction: Prediction
    tasks: tuple[PromptTask, ...]

    @property
    def package_path(self) -> str:
        return f"envs/{self.name}/{self.package.file_name}"
