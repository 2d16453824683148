"""The Python API: load an environment from files, and run episodes of it in this process."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Self
from urllib.parse import urlencode

import simplejson

from rea_env import files
from rea_env.cache.store import remembered
from rea_env.capture.exchange import Capture
from rea_env.capture.timelines import joined
from rea_env.errors import ConfigurationInvalid, InvalidRequest, ReaError, UnsupportedTarget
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
from rea_env.runtime.faults import Faults, Unreliable, read_faults
from rea_env.runtime.offers import WordingError
from rea_env.runtime.state.snapshot import Derivation, Snapshot
from rea_env.runtime.world import World
from rea_env.views.manifest import derive, manifest_evidence, open_pair
from rea_env.views.state import derive_state

# What concerns folders and tasks is imported on first use, since most servers start without any.
if TYPE_CHECKING:
    from rea_env.folder.folder import Folder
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

_log = logging.getLogger("rea_env")
_STRICT_ENCODER = simplejson.JSONEncoder(allow_nan=False, namedtuple_as_object=False)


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
        episode = self.world.open(user)
        if task is None:
            return Episode(episode, faults=None if faults is None else read_faults(_copy_json(dict(faults))))
        from rea_env.tasks.format import Task
        from rea_env.tasks.running import begin, find_task

        if self.model is None:
            raise UnsupportedTarget("This environment replays, and tasks need a state", "Load it with one.")
        if isinstance(task, str):
            task = find_task(self.tasks, task)
        elif not isinstance(task, Task):
            from rea_env.tasks.reading import read_task

            task = read_task(_copy_json(dict(task) if isinstance(task, Mapping) else task))
        if task.world and task.start is None:
            # A row from a trainer's data set, whose world came with the task file.
            starts = (each.start for each in self.tasks.values() if each.start and each.world == task.world)
            task = task.starting_in(start) if (start := next(starts, None)) else task
        if user is not None and task.user not in ("", user):
            raise InvalidRequest(f"The task acts as {task.user}, not as {user}", "Leave the user out.")
        asked = task.faults if faults is None else _copy_json(dict(faults))
        return Episode(episode, task, begin(task, episode), read_faults(asked, task.id))

    def __repr__(self) -> str:
        return f"<Environment {self.name}: {len(self.world.catalog)} tools, from {self.world.mode}>"


def load(
    source: FilePath | Sequence[FilePath],
    *,
    evidence: FilePath | None = None,
    origin: str | Sequence[str] | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    state: FilePath | Mapping[str, Json] | None = None,
    tasks: FilePath | None = None,
    answers: str | None = None,
    name: str | None = None,
    replay_only: bool = False,
    require_state: bool = True,
    strict: bool = False,
    count_undone: bool = False,
) -> Environment:
    """Build an environment from a folder, a capture, several, or a manifest and the `evidence` that it cites.

    A folder's Python is run. Several captures each start from the same data.

    `origin`, `include` and `exclude` choose a capture's tools. `state`, a rea-state/v1 document or
    its file, replaces the base state. `tasks` is a task file. With `answers="plain"`, the default with
    tasks, agents see no provenance. When no state can be derived this raises, unless `require_state` is
    false: then the environment replays. A `strict` one refuses what no recording shows. With
    `count_undone`, damage counts in every task of the file even when the agent undoes it.
    """
    if tasks is not None and replay_only:
        raise InvalidRequest(
            "Tasks need a state, and replay has none", "Give --tasks or --replay-only, not both."
        )
    offered = {} if tasks is None else files.read_tasks(tasks)
    if count_undone:
        offered = {name: task.counting_undone() for name, task in offered.items()}
    if answers is None:
        answers = "plain" if offered else "full"
    settings = _Settings(state, answers, name, replay_only, require_state or bool(offered), strict)
    sources = [source] if isinstance(source, str | os.PathLike) else list(source)
    if not sources:
        raise InvalidRequest("There is nothing to load", "Name a recording, or an environment folder.")
    with files.within_memory(sources[0]):
        environment = _load(sources, evidence, selection_of(origin, include, exclude, evidence), settings)
    environment.tasks = offered
    return environment


def _load(
    sources: list[FilePath], evidence: FilePath | None, options: ManifestOptions, settings: _Settings
) -> Environment:
    is_folder = any(map(os.path.isdir, sources))
    if (is_folder or evidence is not None) and len(sources) + (is_folder and evidence is not None) > 1:
        raise InvalidRequest(
            "A folder, or a manifest with its evidence, is loaded alone",
            "Name one of them, or only recordings. Add a recording to a folder under recordings/.",
        )
    if is_folder:
        return _load_folder(Path(sources[0]), options, settings)
    if evidence is not None:
        projected = files.read_evidence(sources[0], "manifest")
        capture, manifest = open_pair(projected, files.read_evidence(evidence))
    else:
        capture = joined([[files.read_capture(source)] for source in sources])
        manifest = build_manifest(capture, options)
        projected = manifest_evidence(capture, manifest)
    return _build(capture, manifest, projected["evidence_id"], settings)


def _load_folder(path: Path, options: ManifestOptions, settings: _Settings) -> Environment:
    from rea_env.folder.folder import Folder

    folder = Folder(path)
    if settings.replay_only and folder.has_code:
        raise InvalidRequest("Replay runs no handlers", "Leave out --replay-only, or name a recording.")
    settings = replace(
        settings,
        name=settings.name or folder.settings.name or None,
        strict=settings.strict or folder.settings.strict,
    )
    manifest = folder.manifest(options)
    try:
        projected = manifest_evidence(folder.capture, manifest)
        environment = _build(folder.capture, manifest, projected["evidence_id"], settings, folder)
    except WordingError as error:
        raise folder.settings_file.problem(("tools", *error.path), str(error)) from error
    environment.folder = folder
    return environment


def read_pair(
    source: FilePath,
    *,
    evidence: FilePath | None = None,
    origin: str | Sequence[str] | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> tuple[dict[str, Json], dict[str, Json]]:
    """The capture's Evidence and the manifest's: read from two files, or made from a capture alone."""
    options = selection_of(origin, include, exclude, evidence)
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


def selection_of(
    origin: str | Sequence[str] | None,
    include: Sequence[str],
    exclude: Sequence[str],
    evidence: FilePath | None = None,
) -> ManifestOptions:
    if evidence is not None and (origin is not None or include or exclude):
        raise InvalidRequest(
            "--origin, --include and --exclude choose from a capture, and a manifest has chosen already",
            "Give the capture alone, or put them in the view that projects the manifest.",
        )
    origins = origin if origin is None or isinstance(origin, str) else tuple(origin)
    kept, dropped = ((given,) if isinstance(given, str) else tuple(given) for given in (include, exclude))
    return ManifestOptions(origin=origins, include=kept, exclude=dropped)


def _build(
    capture: Capture,
    manifest: Manifest,
    manifest_evidence_id: str,
    settings: _Settings,
    folder: Folder | None = None,
) -> Environment:
    """Every way of loading ends here."""
    capture = manifest.conventions.plain(capture)
    plain = settings.answers == "plain"
    make_world = partial(World, capture, manifest, name=settings.name, plain=plain, strict=settings.strict)
    if settings.replay_only:
        return Environment(make_world(), capture, manifest, None, manifest_evidence_id)
    try:
        derivation = (
            _derive(capture, manifest, manifest_evidence_id)
            if folder is None
            else _derive_folder(capture, manifest, manifest_evidence_id, folder)
        )
        world = make_world(_base(derivation, settings.state), tailoring=folder)
    except ReaError as error:
        is_at_fault = folder is not None and (folder.has_code or isinstance(error, ConfigurationInvalid))
        if settings.require_state or settings.state is not None or is_at_fault:
            raise
        return Environment(make_world(unavailable=error), capture, manifest, None, manifest_evidence_id)
    return Environment(world, capture, manifest, derivation.model, manifest_evidence_id)


def _derive_folder(capture: Capture, manifest: Manifest, key: str, folder: Folder) -> Derivation:
    # The settings say who made each call, which the Evidence does not.
    key += repr([exchange.user for exchange in capture.exchanges])
    if folder.app.learned and manifest.tools:
        try:
            return folder.with_tables(capture, _derive(capture, manifest, key))
        except UnsupportedTarget as error:
            if not folder.has_code:
                raise
            folder.warnings.append(f"Nothing was learned, so only handlers answer: {error.message}")
    return folder.with_tables(capture, folder.unlearned(capture, manifest))


def _derive(capture: Capture, manifest: Manifest, key: str) -> Derivation:
    """`key` differs whenever the capture or the manifest does. Without one, nothing is cached."""

    def learn() -> tuple[Model, str]:
        model, evidence = derive_state(capture, manifest)
        return model, evidence["evidence_id"]

    try:
        model, evidence_id = remembered(key, learn) if key else learn()
        for tool, why in model.withheld.items():
            if why.fault:
                _log.error("The learner failed on %s, which is withheld", tool, exc_info=why.fault)
        return Derivation(capture, model, evidence_id)
    except (ReaError, MemoryError):
        raise
    except Exception as fault:
        _log.error("The learner failed", exc_info=fault)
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
