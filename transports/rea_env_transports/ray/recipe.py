"""All that a world is made from, so that no node needs the user's files."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rea_env.api import Environment, from_capture, load
from rea_env.capture.exchange import Capture
from rea_env.errors import ConfigurationInvalid
from rea_env.manifest.tools import Manifest
from rea_env.runtime.documents import parse_state, read_state
from rea_env.runtime.episode import Episode
from rea_env.runtime.world import World

if TYPE_CHECKING:
    from rea_env.tasks.format import Task


@dataclass(frozen=True)
class Recipe:
    #: A folder's files by their paths within it, or else what was read from recordings.
    source: dict[str, bytes] | tuple[Capture, Manifest]
    #: The `origin`, `include` and `exclude` that a folder is loaded with.
    selection: Mapping[str, Any]
    #: The document of a base state that is not the derived one.
    state: bytes | None
    name: str
    plain: bool
    strict: bool
    fingerprint: str
    tasks: Mapping[str, Task] | None

    @classmethod
    def of(cls, environment: Environment, selection: Mapping[str, Any]) -> Recipe:
        world, folder = environment.world, environment.folder
        assert world.base is not None, "workers serve only from the state"
        derived = world.base is world.base.derivation.snapshot
        return cls(
            (environment.capture, environment.manifest)
            if folder is None
            else {file.as_posix(): (folder.path / file).read_bytes() for file in folder.files},
            selection,
            None if derived else b"".join(Episode(world).state_parts()),
            world.name,
            world.plain,
            world.strict,
            world.fingerprint,
            dict(environment.tasks) or None,
        )

    def world(self, scratch: Path) -> World:
        """A folder is written into `scratch`, where its tracebacks find their lines."""
        state = None if self.state is None else parse_state(self.state)
        if isinstance(self.source, dict):
            for name, data in self.source.items():
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                (scratch / name).write_bytes(data)
            settings = {"answers": "plain" if self.plain else "full", **self.selection}
            world = load(scratch, state=state, name=self.name, strict=self.strict, **settings).world
        else:
            base = from_capture(*self.source).world.base
            assert base is not None
            base = base if state is None else read_state(base.derivation, state)
            world = World(*self.source, base, name=self.name, plain=self.plain, strict=self.strict)
        if world.fingerprint != self.fingerprint:
            raise ConfigurationInvalid(
                "A worker derived another environment than the front did.",
                "Install the same version of rea-env on every node.",
            )
        return world
