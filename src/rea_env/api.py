"""The Python API: load an environment from files, and run episodes of it in this process."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Self
from urllib.parse import urlencode

import simplejson

from rea_env import files
from rea_env.capture.exchange import Capture
from rea_env.errors import InvalidRequest, ReaError, UnsupportedTarget
from rea_env.files import FilePath
from rea_env.jsonvalue import ABSENT, Json, dig, dumps_bytes, loads
from rea_env.limits import LIMITS
from rea_env.manifest.build import build_manifest
from rea_env.manifest.options import ManifestOptions
from rea_env.manifest.tools import Manifest
from rea_env.model.model import Model
from rea_env.runtime import episode as runtime
from rea_env.runtime.answer import Answer
from rea_env.runtime.documents import read_state
from rea_env.runtime.state.snapshot import Derivation, Snapshot
from rea_env.runtime.world import World
from rea_env.views.manifest import derive, open_pair
from rea_env.views.state import derive_state

# What concerns tasks is imported on first use, since most servers start without any.
if TYPE_CHECKING:
    from rea_env.tasks.format import Task
    from rea_env.tasks.running import Brief

__all__ = [
    "EXAMPLE",
    "Answer",
    "Environment",
    "Episode",
    "from_capture",
    "from_evidence",
    "load",
    "read_pair",
]

#: The packaged recording of a lending library.
EXAMPLE = Path(__file__).parent / "example" / "library.har.gz"

_STRICT_ENCODER = simplejson.JSONEncoder(allow_nan=False, namedtuple_as_object=False)


class Episode:
    """One isolated copy of the environment's state. Use it from one thread at a time.

    Values are copied on the way in and out, so changing one changes no state. A refused call raises
    a `ReaError` and changes nothing; the application's own 404 or 422 is an answer like any other.
    """

    __slots__ = ("_brief", "_episode", "_grade", "_task")

    def __init__(
        self, episode: runtime.Episode, task: Task | None = None, brief: Brief | None = None
    ) -> None:
        self._episode: runtime.Episode | None = episode
        self._task = task
        self._brief = brief
        self._grade: dict[str, Json] | None = None

    def _open(self) -> runtime.Episode:
        if self._episode is None:
            raise InvalidRequest("The episode is closed", "Open another with Environment.episode().")
        return self._episode

    def _playing(self) -> runtime.Episode:
        if self._grade is not None:
            raise InvalidRequest(
                "The episode was graded, and takes no more calls", "Reset it, or open another."
            )
        return self._open()

    @property
    def prompt(self) -> str | None:
        """What the episode's task asks of an agent."""
        return None if self._brief is None else self._brief.prompt

    def call(self, tool: str, arguments: Mapping[str, Json] | None = None) -> Answer:
        """Call a tool, as an agent does over MCP."""
        if not isinstance(tool, str) or not (arguments is None or isinstance(arguments, (dict, Mapping))):
            raise InvalidRequest("call takes a tool's name and a mapping", 'Write call("tool", {"id": 3}).')
        return self._playing().call(tool, _copy_json(dict(arguments or ())))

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
            content_type, data = "application/json", dumps_bytes(_copy_json(json))
        sent = tuple((name.lower(), value) for name, value in (headers or {}).items())
        if data:
            content_type = dict(sent).get("content-type", content_type)
        return self._playing().request(method.upper(), target, content_type, data, sent)

    def fork(self) -> Episode:
        """An independent episode that goes on from here, with the same task, baseline and clock."""
        return Episode(self._open().fork(), self._task, self._brief)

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
        graded: dict[str, Json] = _copy_json(self._grade)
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
        self, task: str | Task | Mapping[str, Json] | None = None, *, user: str | None = None
    ) -> Episode:
        """A new episode, on the base state or at the start of a task: one of `tasks`, its id, or a row.

        `user` is one of those that an environment folder names.
        """
        episode = self.world.open(user)
        if task is None:
            return Episode(episode)
        from rea_env.tasks.format import Task
        from rea_env.tasks.running import begin, find_task

        if self.model is None:
            raise UnsupportedTarget("This environment replays, and tasks need a state", "Load it with one.")
        if isinstance(task, str):
            task = find_task(self.tasks, task)
        elif not isinstance(task, Task):
            from rea_env.tasks.reading import read_task

            task = read_task(_copy_json(dict(task) if isinstance(task, Mapping) else task))
        return Episode(episode, task, begin(task, episode))

    def __repr__(self) -> str:
        return f"<Environment {self.name}: {len(self.world.catalog)} tools, from {self.world.mode}>"


def load(
    source: FilePath,
    *,
    evidence: FilePath | None = None,
    origin: str | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    state: FilePath | Mapping[str, Json] | None = None,
    tasks: FilePath | None = None,
    answers: str | None = None,
    name: str | None = None,
    replay_only: bool = False,
    require_state: bool = True,
    strict: bool = False,
) -> Environment:
    """Build an environment from a capture, or from a manifest and the capture `evidence` that it cites.

    `origin`, `include` and `exclude` choose a capture's tools. `state`, a rea-state/v1 document or
    its file, replaces the base state. `tasks` is a task file. With `answers="plain"`, the default with
    tasks, agents see no provenance. When no state can be derived this raises, unless `require_state` is
    false: then the environment replays.
    """
    if tasks is not None and replay_only:
        raise InvalidRequest(
            "Tasks need a state, and replay has none", "Give --tasks or --replay-only, not both."
        )
    offered = {} if tasks is None else files.read_tasks(tasks)
    if answers is None:
        answers = "plain" if offered else "full"
    settings = _Settings(state, answers, name, replay_only, require_state or bool(offered), strict)
    with files.within_memory(source):
        options = _selection(evidence, origin, include, exclude)
        if evidence is None:
            capture, manifest, projected = derive(files.inspect_capture(source), options)
        else:
            projected = files.read_evidence(source, "manifest")
            capture, manifest = open_pair(projected, files.read_evidence(evidence))
        environment = _build(capture, manifest, projected["evidence_id"], settings)
    environment.tasks = offered
    return environment


def read_pair(
    source: FilePath,
    *,
    evidence: FilePath | None = None,
    origin: str | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> tuple[dict[str, Json], dict[str, Json]]:
    """The capture's Evidence and the manifest's: read from two files, or made from a capture alone."""
    options = _selection(evidence, origin, include, exclude)
    if evidence is not None:
        return files.read_evidence(evidence), files.read_evidence(source, "manifest")
    capture_evidence = files.inspect_capture(source)
    return capture_evidence, derive(capture_evidence, options).evidence


def from_evidence(
    capture_evidence: dict[str, Json],
    manifest_evidence: dict[str, Json],
    *,
    state: FilePath | Mapping[str, Json] | None = None,
    answers: str = "full",
    name: str | None = None,
    replay_only: bool = False,
    require_state: bool = True,
    strict: bool = False,
) -> Environment:
    """Like `load`, from authenticated Evidence."""
    settings = _Settings(state, answers, name, replay_only, require_state, strict)
    capture, manifest = open_pair(manifest_evidence, capture_evidence)
    return _build(capture, manifest, manifest_evidence["evidence_id"], settings)


def from_capture(
    capture: Capture, manifest: Manifest | None = None, *, require_state: bool = True
) -> Environment:
    """Like `load`, from a capture in memory. Its manifest has no Evidence id."""
    return _build(capture, manifest or build_manifest(capture), "", _Settings(require_state=require_state))


@dataclass(frozen=True)
class _Settings:
    state: FilePath | Mapping[str, Json] | None = None
    answers: str = "full"
    name: str | None = None
    replay_only: bool = False
    require_state: bool = True
    strict: bool = False

    def __post_init__(self) -> None:
        if self.answers not in ("full", "plain"):
            raise InvalidRequest(f"There are no {self.answers!r} answers", 'Choose "full" or "plain".')
        if self.replay_only and self.state is not None:
            raise InvalidRequest("Replay has no state to replace", "Give --state or --replay-only, not both.")
        if self.name is not None and not self.name.strip():
            raise InvalidRequest("The environment's name is blank", "Give a name, or leave it out.")


def _selection(
    evidence: FilePath | None, origin: str | None, include: Sequence[str], exclude: Sequence[str]
) -> ManifestOptions:
    if evidence is not None and (origin is not None or include or exclude):
        raise InvalidRequest(
            "--origin, --include and --exclude choose from a capture, and a manifest has chosen already",
            "Give the capture alone, or put them in the view that projects the manifest.",
        )
    kept, dropped = ((given,) if isinstance(given, str) else tuple(given) for given in (include, exclude))
    return ManifestOptions(origin=origin, include=kept, exclude=dropped)


def _build(
    capture: Capture, manifest: Manifest, manifest_evidence_id: str, settings: _Settings
) -> Environment:
    """Every way of loading ends here."""
    make_world = partial(
        World,
        capture,
        manifest,
        name=settings.name,
        plain=settings.answers == "plain",
        strict=settings.strict,
    )
    if settings.replay_only:
        return Environment(make_world(), capture, manifest, None, manifest_evidence_id)
    try:
        derivation = _derive(capture, manifest)
        world = make_world(_base(derivation, settings.state))
    except ReaError as error:
        if settings.require_state or settings.state is not None:
            raise
        return Environment(make_world(unavailable=error), capture, manifest, None, manifest_evidence_id)
    return Environment(world, capture, manifest, derivation.model, manifest_evidence_id)


def _derive(capture: Capture, manifest: Manifest) -> Derivation:
    try:
        model, evidence = derive_state(capture, manifest)
        return Derivation(capture, model, evidence["evidence_id"])
    except (ReaError, MemoryError):
        raise
    except Exception as fault:
        # A capture that the learner trips over can still be replayed.
        raise UnsupportedTarget(
            f"A fault in rea-env kept it from deriving this capture's state ({type(fault).__name__})",
            "Report it. Meanwhile, --replay-only serves the recordings.",
        ) from fault


def _base(derivation: Derivation, state: FilePath | Mapping[str, Json] | None) -> Snapshot:
    if state is None:
        return derivation.snapshot
    if isinstance(state, Mapping):
        document = _copy_json(dict(state))
    else:
        document = files.read_json(state, what="state", limit=LIMITS.state_bytes)
    # People save the whole reply to data/get as often as the document inside it.
    for wrapper in (("result", "parts", 0, "data"), ("parts", 0, "data")):
        document = dig(document, wrapper) or document
    return read_state(derivation, document)


def _copy_json(value: object) -> Json:
    """A caller's value as plain JSON that shares nothing with it, within the bounds of the wire."""
    if type(value) is dict:
        # Most calls send a few strings and ids, which need no round trip.
        for key, one in value.items():
            if type(key) is not str or not (type(one) is str or (type(one) is int and one.bit_length() < 64)):
                break
        else:
            return value.copy()
    try:
        return loads(_STRICT_ENCODER.encode(value))
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidRequest(f"The value is not JSON: {error}", "Send JSON values only.") from error
