"""`Folder`: an environment folder, read."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from math import ceil
from pathlib import Path

from rea_env.capture.exchange import Capture
from rea_env.capture.users import main_user
from rea_env.errors import ConfigurationInvalid, UnsupportedTarget
from rea_env.folder.code import run_file
from rea_env.folder.problems import problem_at
from rea_env.folder.recordings import RECORDINGS, read_recordings, recordings_in
from rea_env.folder.settings import SETTINGS, SettingsFile
from rea_env.folder.tables import with_tables
from rea_env.handlers.app import App, handlers_of, tables_of
from rea_env.handlers.mount import Mount
from rea_env.manifest.build import build_manifest
from rea_env.manifest.naming import environment_name
from rea_env.manifest.options import ManifestOptions
from rea_env.manifest.semantics import only_asks
from rea_env.manifest.tools import Manifest
from rea_env.model.model import Model
from rea_env.model.plans import Withheld
from rea_env.runtime.offers import Offer, ToolWording
from rea_env.runtime.state.snapshot import Derivation
from rea_env.runtime.world import Mounted, World

APP, DATA = "app.py", "data"
# The clock of a folder whose recordings have no times: the start of 2025.
_DEFAULT_CLOCK = 1_735_689_600


class Folder:
    """Reading one runs its `app.py`."""

    def __init__(self, path: Path) -> None:
        if not (path / SETTINGS).exists():
            raise ConfigurationInvalid(
                f"{path} is a directory, but no environment folder: it has no {SETTINGS}",
                "Name a recording, or make a folder with `rea-env init RECORDING DIR`.",
            )
        self.path = path
        self.settings_file = SettingsFile(path / SETTINGS)
        self.settings = self.settings_file.settings
        self.app, self._code = _read_app(path / APP)
        #: The data files by stem.
        self.data = {file.stem: file for file in sorted((path / DATA).glob("[!.]*.[jJ][sS][oO][nN]"))}
        #: The recordings' files by name.
        self.recordings = recordings_in(path)
        self.capture = read_recordings(self.recordings, self.settings_file)
        self.warnings: list[str] = []
        self.users: Sequence[str] = tuple(self.settings.users)
        self.wording: Mapping[str, ToolWording] = self.settings.tools
        self.trim: Sequence[str] = self.settings.trim
        self.learned_user = (main_user(self.capture.exchanges) or self.users[0]) if self.users else None
        texts = (file.read_bytes() for file in (path / SETTINGS, *self._code))
        self.digest = hashlib.sha256(b"\0".join(texts)).hexdigest()

    @property
    def files(self) -> list[Path]:
        """All that it is served from, relative to `path`. The `tasks.py` beside `app.py` is not."""
        code = [file.relative_to(self.path.absolute()) for file in self._code]
        # Code may read other files in data/, and a recording may keep its bodies beside it.
        beneath = (file for name in (DATA, RECORDINGS) for file in (self.path / name).rglob("*"))
        others = (file.relative_to(self.path) for file in beneath if file.is_file())
        return [Path(SETTINGS), *code, *sorted(file for file in others if "/." not in file.as_posix())]

    @property
    def has_code(self) -> bool:
        return bool(handlers_of(self.app)) or not self.app.learned

    def manifest(self, given: ManifestOptions) -> Manifest:
        """The recordings' tools. Flags add to the settings' patterns, and replace their origins."""
        settings = self.settings
        origins = tuple(settings.origins)
        options = ManifestOptions(
            origin=given.origin or (origins[0] if len(origins) == 1 else origins or None),
            include=(*settings.include, *given.include),
            exclude=(*settings.exclude, *given.exclude),
        )
        try:
            return build_manifest(self.capture, options)
        except UnsupportedTarget:
            if not self.has_code:
                raise
        # Handlers can serve what the learner finds nothing in.
        origin = next(iter([*origins, *(one.origin for one in self.capture.exchanges)]), "http://localhost")
        return Manifest(environment_name(origin), origin, options.template_rules, (), (), options)

    def unlearned(self, capture: Capture, manifest: Manifest) -> Derivation:
        """The state of a folder in which only handlers answer."""
        withheld = {tool.name: Withheld("no-handler", writes=True) for tool in manifest.unfiltered().tools}
        writes = {
            n for tool in manifest.unfiltered().tools if not only_asks(tool) for n in tool.record_ordinals
        }
        timed = [(one.ordinal in writes, one.started) for one in capture.exchanges if one.started]
        first_write = min((started for is_write, started in timed if is_write), default=None)
        clock = first_write or max((started for _, started in timed), default=_DEFAULT_CLOCK)
        return Derivation(capture, Model({}, {}, withheld, {}, {}, ceil(clock)), capture.evidence_id)

    def with_tables(self, capture: Capture, learned: Derivation) -> Derivation:
        derivation, warnings = with_tables(capture, learned, tables_of(self.app), self.data)
        self.warnings += warnings
        return derivation

    def mount(self, world: World, capture: Capture, manifest: Manifest, offers: Sequence[Offer]) -> Mounted:
        return Mount(self.app, world, manifest).build(capture, offers)


def _read_app(path: Path) -> tuple[App, tuple[Path, ...]]:
    if not path.exists():
        return App(), ()
    code = run_file(path)
    app = getattr(code.module, "app", None)
    if not isinstance(app, App):
        raise problem_at(path, 1, "defines no app", "Write `from rea_env import App` and `app = App()`.")
    if any(file.name == "tasks.py" for file in code.files):
        raise problem_at(
            path, 1, "imports tasks.py, which agents must never be shipped", "Move what it needs elsewhere."
        )
    return app, code.files
