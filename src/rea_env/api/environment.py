"""A loaded environment, which opens episodes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rea_env.api.episode import Episode
from rea_env.api.values import copy_json
from rea_env.capture.exchange import Capture
from rea_env.errors import InvalidRequest, UnsupportedTarget
from rea_env.jsonvalue import Json, loads
from rea_env.manifest.tools import Manifest
from rea_env.model.model import Model
from rea_env.runtime import episode as runtime
from rea_env.runtime.faults import read_faults
from rea_env.runtime.world import World

# What concerns folders and tasks is imported on first use, since most servers start without any.
if TYPE_CHECKING:
    from rea_env.folder.folder import Folder
    from rea_env.tasks.format import Task


class Environment:
    """What was learned from one capture. It never changes, and any number of episodes share it."""

    def __init__(
        self,
        world: World,
        capture: Capture,
        manifest: Manifest,
        model: Model | None,
        manifest_evidence_id: str,
    ) -> None:
        self.world = world
        self.capture = capture
        self.manifest = manifest
        self.model = model
        self.manifest_evidence_id = manifest_evidence_id
        #: The tasks of the file given to `load`, by id, in file order.
        self.tasks: Mapping[str, Task] = {}
        #: The environment folder that it was loaded from, if any.
        self.folder: Folder | None = None

    @property
    def name(self) -> str:
        return self.world.name

    @property
    def fingerprint(self) -> str:
        """Tool names and answers are fixed for one fingerprint."""
        return self.world.fingerprint

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.world.warnings

    @property
    def tools(self) -> list[dict[str, Json]]:
        """Each tool's `name`, `description`, `inputSchema` and `annotations`, as MCP lists them."""
        tools: list[dict[str, Json]] = loads(self.world.catalog.listing)
        return tools

    def episode(
        self,
        task: str | Task | Mapping[str, Json] | None = None,
        *,
        user: str | None = None,
        faults: Mapping[str, float] | None = None,
    ) -> Episode:
        """A new episode, on the base state or at the start of a task: one of `tasks`, its id, or a row.

        `user` is one of those that an environment folder names. `faults` has a `seed`, and the chances of
        `rate_limit`, `unavailable` and `lost_reply` on each call; it replaces the task's.
        """
        episode = runtime.Episode(self.world, user)
        if task is None:
            return Episode(episode, faults=None if faults is None else read_faults(copy_json(dict(faults))))
        from rea_env.tasks.format import Task
        from rea_env.tasks.running import begin, find_task

        if self.model is None:
            raise UnsupportedTarget("This environment replays, and tasks need a state", "Load it with one.")
        if isinstance(task, str):
            task = find_task(self.tasks, task)
        elif not isinstance(task, Task):
            from rea_env.tasks.reading import read_task

            task = read_task(copy_json(dict(task) if isinstance(task, Mapping) else task))
        if task.world and task.start is None:
            # A row from a trainer's data set, whose world came with the task file.
            starts = (each.start for each in self.tasks.values() if each.start and each.world == task.world)
            task = task.starting_in(start) if (start := next(starts, None)) else task
        if user is not None and task.user not in ("", user):
            raise InvalidRequest(f"The task acts as {task.user}, not as {user}", "Leave the user out.")
        asked = task.faults if faults is None else copy_json(dict(faults))
        return Episode(episode, task, begin(task, episode), read_faults(asked, task.id))

    def __repr__(self) -> str:
        return f"<Environment {self.name}: {len(self.world.catalog)} tools, from {self.world.mode}>"
