"""An episode, as Python callers use it."""

from __future__ import annotations

from collections.abc import Mapping
from types import TracebackType
from typing import TYPE_CHECKING, Self
from urllib.parse import urlencode

from rea_env.api.values import copy_json
from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import ABSENT, Json, dumps_bytes, loads
from rea_env.runtime import episode as runtime
from rea_env.runtime.answer import Answer
from rea_env.runtime.faults import Faults, Unreliable

# What concerns tasks is imported on first use, since most servers start without any.
if TYPE_CHECKING:
    from rea_env.tasks.format import Task
    from rea_env.tasks.running import Brief


class Episode:
    """One isolated copy of the environment's state. Use it from one thread at a time.

    Values are copied on the way in and out, so changing one changes no state. A refused call raises
    a `ReaError` and changes nothing; the application's own 404 or 422 is an answer like any other.
    """

    __slots__ = ("_brief", "_episode", "_faults", "_grade", "_task")

    def __init__(
        self,
        episode: runtime.Episode,
        task: Task | None = None,
        brief: Brief | None = None,
        faults: Faults | None = None,
    ) -> None:
        self._faults = faults
        self._episode: runtime.Episode | None = episode
        self._task = task
        self._brief = brief
        self._grade: dict[str, Json] | None = None

    def _open(self) -> runtime.Episode:
        if self._episode is None:
            raise InvalidRequest("The episode is closed", "Open another with Environment.episode().")
        return self._episode

    def _playing(self) -> runtime.Episode | Unreliable:
        if self._grade is not None:
            raise InvalidRequest(
                "The episode was graded, and takes no more calls", "Reset it, or open another."
            )
        return self._open() if self._faults is None else Unreliable(self._open(), self._faults)

    @property
    def prompt(self) -> str | None:
        """What the episode's task asks of an agent."""
        return None if self._brief is None else self._brief.prompt

    def call(self, tool: str, arguments: Mapping[str, Json] | None = None) -> Answer:
        """Call a tool, as an agent does over MCP."""
        if not isinstance(tool, str) or not (arguments is None or isinstance(arguments, (dict, Mapping))):
            raise InvalidRequest("call takes a tool's name and a mapping", 'Write call("tool", {"id": 3}).')
        return self._playing().call(tool, copy_json(dict(arguments or ())))

    def request(
        self,
        method: str,
        target: str,
        *,
        json: Json = ABSENT,
        form: Mapping[str, Json] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Answer:
        """Send a request in the application's own API. `target` is a path, with any query."""
        if not (isinstance(method, str) and isinstance(target, str) and target.startswith("/")):
            raise InvalidRequest(
                "request takes a method and a path", 'Write request("GET", "/books?year=1").'
            )
        if form is not None and json is not ABSENT:
            raise InvalidRequest("A request has one body", "Give json or form, not both.")
        content_type, data = None, b""
        if form is not None:
            content_type, data = "application/x-www-form-urlencoded", urlencode(form, doseq=True).encode()
        elif json is not ABSENT and json is not None:
            content_type, data = "application/json", dumps_bytes(copy_json(json))
        sent = tuple((name.lower(), value) for name, value in (headers or {}).items())
        if data:
            content_type = dict(sent).get("content-type", content_type)
        return self._playing().request(method.upper(), target, content_type, data, sent)

    def fork(self) -> Episode:
        """An independent episode that goes on from here, with the same task, baseline and clock."""
        return Episode(self._open().fork(), self._task, self._brief, self._faults)

    def reset(self) -> None:
        """Return to the environment's base state, or to the task's start, with an empty trace."""
        self._open().reset()
        self._grade = None
        if self._task is not None:
            from rea_env.tasks.running import begin

            self._brief = begin(self._task, self._open())

    def grade(self, answer: str | float | None = None) -> dict[str, Json]:
        """The task's `reward`, its `checks` and the count of `unsupported_calls`, given the agent's reply.

        It ends the episode's calls, and a second grade repeats the first.
        """
        episode = self._open()
        if self._brief is None:
            raise InvalidRequest("The episode has no task", "Open one with Environment.episode(task=...).")
        if self._grade is None:
            from rea_env.tasks.grading import grade

            self._grade = grade(self._brief.checks, episode, None if answer is None else str(answer))
        graded: dict[str, Json] = copy_json(self._grade)
        return graded

    def diff(self) -> dict[str, Json]:
        """What was `created`, `updated` and `deleted` since the baseline, and the changed `documents`."""
        return self._open().diff()

    def trace(self) -> list[dict[str, Json]]:
        """The calls made, each with its status and source."""
        return self._open().trace()

    def state(self) -> dict[str, Json]:
        """The current state as a rea-state/v1 document, which `load(state=...)` accepts."""
        document: dict[str, Json] = loads(b"".join(self._open().state_parts()))
        return document

    def close(self) -> None:
        """Free the episode's state. Its forks go on."""
        self._episode = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()
