"""What `init` writes: settings, scrubbed recordings, an `app.py` with no handlers, and `AGENTS.md`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import resources
from pathlib import Path

import tomli_w

from rea_env import files
from rea_env.capture.container import open_capture
from rea_env.capture.evidence import is_evidence
from rea_env.capture.exchange import Capture
from rea_env.capture.inspection import as_har
from rea_env.capture.read import read_capture
from rea_env.capture.timelines import entry_of, joined
from rea_env.capture.users import users_of
from rea_env.folder.folder import APP
from rea_env.folder.recordings import RECORDINGS
from rea_env.folder.settings import SETTINGS, VERSION
from rea_env.jsonvalue import Json, dig, dumps_bytes, loads, put
from rea_env.manifest.build import build_manifest
from rea_env.manifest.naming import distinct
from rea_env.manifest.options import ManifestOptions
from rea_env.manifest.origins import is_page_or_asset
from rea_env.manifest.tools import Manifest
from rea_env.scrub.capture import scrub_file

# A HAR may nest a request's call stack deeper than other JSON.
_HAR_DEPTH = 2000


@dataclass(frozen=True)
class NewFolder:
    contents: dict[str, bytes]
    manifest: Manifest
    users: tuple[str, ...]
    #: How many places held a credential.
    scrubbed: int
    warnings: tuple[str, ...]


def new_folder(sources: Sequence[str], options: ManifestOptions, secrets: Sequence[str]) -> NewFolder:
    stems = distinct(
        re.sub(r"[^\w-]+", "-", Path(one).name.partition(".")[0].lower()) or "session" for one in sources
    )
    scrubbed = {
        f"{stem}.har": scrub_file(source, secrets) for stem, source in zip(stems, sources, strict=True)
    }
    captures = {name: read_capture(replace(one, name=name).evidence()) for name, one in scrubbed.items()}
    capture = joined([[one] for one in captures.values()])
    manifest = build_manifest(capture, options)
    assets = _assets(capture, manifest)
    callers = dict(zip(scrubbed, _callers(sources), strict=True))
    contents = {}
    for name, one in scrubbed.items():
        document = loads(one.data, depth=_HAR_DEPTH)
        if is_evidence(document):
            contents[f"{RECORDINGS}/{name.removesuffix('.har')}.json"] = one.data
            callers[name] = [exchange.user for exchange in captures[name].exchanges]
            continue
        entries = document["log"]["entries"]
        for index, user in enumerate(callers[name]):
            entry = _without_body(entries[index]) if (name, index) in assets else entries[index]
            entries[index] = put(entry, ("_user",), user) if user else entry
        contents[f"{RECORDINGS}/{name}"] = dumps_bytes(document)
    users = tuple(
        user
        for user, _ in Counter(filter(None, (u for each in callers.values() for u in each))).most_common()
    )
    contents |= {APP: _template("app.py.txt"), "AGENTS.md": _template("AGENTS.md")}
    # Last, since it is what makes a directory a folder.
    contents[SETTINGS] = _settings(manifest, options, users)
    warnings = (*(text for one in scrubbed.values() for text in one.warnings), *manifest.warnings)
    return NewFolder(contents, manifest, users, sum(len(one.findings) for one in scrubbed.values()), warnings)


def _callers(sources: Sequence[str]) -> list[list[str | None]]:
    """Who made each call. Only the credentials tell, so this reads the files as they are before scrubbing."""
    entries = []
    for source in sources:
        data = files.read_bytes(source, what="capture")
        document, _ = open_capture(data, Path(source).name, files.attachments_beside(source))
        entries.append([] if is_evidence(document) else as_har(document, source)["log"]["entries"])
    users = iter(users_of([entry for each in entries for entry in each]))
    return [[next(users) for _ in each] for each in entries]


def _assets(capture: Capture, manifest: Manifest) -> set[tuple[str, int]]:
    """The pages, scripts, images and fonts that no tool answers with, by recording and entry."""
    cited = {ordinal for tool in manifest.unfiltered().tools for ordinal in tool.record_ordinals}
    return {
        entry_of(capture, one.ordinal)
        for one in capture.exchanges
        if one.method == "GET" and one.ordinal not in cited and is_page_or_asset(one)
    }


def _without_body(entry: Json) -> Json:
    content = dig(entry, ("response", "content"))
    if type(content) is not dict:
        return entry
    return put(
        entry, ("response", "content"), {n: v for n, v in content.items() if n not in ("text", "encoding")}
    )


def _settings(manifest: Manifest, options: ManifestOptions, users: Sequence[str]) -> bytes:
    origins = options.origin if isinstance(options.origin, tuple) else (manifest.origin,)
    chosen = {"origins": origins, "include": options.include, "exclude": options.exclude}
    text = tomli_w.dumps(
        {"version": VERSION, **{name: list(values) for name, values in chosen.items() if values}}
    )
    if users:
        text += "\n# An episode acts as the first. `recorded` ties a name of yours to the recordings.\n"
        text += tomli_w.dumps({"users": {user: {"recorded": user} for user in users}})
    return text.encode(errors="backslashreplace") + b"\n" + _template("settings.toml")


def _template(name: str) -> bytes:
    return resources.files(__package__).joinpath(name).read_bytes()
