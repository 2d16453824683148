"""From files to an environment."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rea_env import files
from rea_env.api.environment import Environment
from rea_env.api.values import copy_json
from rea_env.cache.store import remembered
from rea_env.capture.exchange import Capture
from rea_env.capture.timelines import joined
from rea_env.conventions.dialect import Conventions
from rea_env.errors import ConfigurationInvalid, InvalidRequest, ReaError, UnsupportedTarget
from rea_env.files import FilePath
from rea_env.jsonvalue import Json, dig
from rea_env.limits import LIMITS
from rea_env.manifest.build import build_manifest, conventions_of
from rea_env.manifest.options import ManifestOptions
from rea_env.manifest.tools import Manifest
from rea_env.model.model import Model
from rea_env.runtime.documents import read_state
from rea_env.runtime.offers import WordingError
from rea_env.runtime.state.snapshot import Derivation, Snapshot
from rea_env.runtime.world import World
from rea_env.views.manifest import derive, manifest_evidence, open_pair
from rea_env.views.state import derive_state

# What concerns folders is imported on first use, since most servers start without any.
if TYPE_CHECKING:
    from rea_env.folder.folder import Folder

_log = logging.getLogger("rea_env")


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
    has_evidence = evidence is not None
    if (is_folder and has_evidence) or ((is_folder or has_evidence) and len(sources) > 1):
        raise InvalidRequest(
            "A folder, or a manifest with its evidence, is loaded alone",
            "Name one of them, or only recordings. Add a recording to a folder under recordings/.",
        )
    if is_folder:
        return _load_folder(Path(sources[0]), options, settings)
    if evidence is not None:
        projected = files.read_evidence(sources[0], "manifest")
        capture, manifest = open_pair(projected, files.read_evidence(evidence))
        return _build(capture, manifest, projected["evidence_id"], settings)
    capture = joined([[files.read_capture(source)] for source in sources])
    return _build(capture, *_manifest(capture, options), settings)


def _manifest(capture: Capture, options: ManifestOptions) -> tuple[Manifest, str]:
    """With its Evidence id. The conventions hold recorded sign-ins, so they stay out of the cache."""

    def build() -> tuple[Manifest, str]:
        built = build_manifest(capture, options)
        return replace(built, conventions=Conventions()), manifest_evidence(capture, built)["evidence_id"]

    manifest, evidence_id = remembered(f"manifest {capture.evidence_id} {options!r}", build)
    return replace(manifest, conventions=conventions_of(capture, options)), evidence_id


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
        document = copy_json(dict(state))
    else:
        document = files.read_json(state, what="state", limit=LIMITS.state_bytes)
    # People save the whole reply to data/get as often as the document inside it.
    for wrapper in (("result", "parts", 0, "data"), ("parts", 0, "data")):
        document = dig(document, wrapper) or document
    return read_state(derivation, document)
