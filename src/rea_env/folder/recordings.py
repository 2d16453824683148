"""A folder's recordings, as one capture in which each call has its timeline and its user."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from rea_env import files
from rea_env.capture.exchange import Capture
from rea_env.capture.timelines import joined
from rea_env.folder.settings import RecordingSettings, SettingsFile

RECORDINGS = "recordings"
_NOTHING = Capture("ev_" + "0" * 64, "0" * 64, ())


def recordings_in(folder: Path) -> dict[str, Path]:
    """By their names in the settings, such as `session.har`."""
    root = folder / RECORDINGS
    found = {path.relative_to(root).as_posix(): path for path in sorted(root.rglob("*")) if path.is_file()}
    return {
        name: path
        for name, path in found.items()
        if "/." not in f"/{name}" and {".har", ".json", ".zip"} & set(map(str.lower, path.suffixes))
    }


def read_recordings(paths: Mapping[str, Path], file: SettingsFile) -> Capture:
    settings = file.settings
    recorded: dict[str, str] = {}
    for user, alias in ((user, about.recorded) for user, about in settings.users.items() if about.recorded):
        if recorded.setdefault(alias, user) != user:
            raise file.problem(("users", user, "recorded"), f"is also that of {recorded[alias]}")
    followers: dict[str, str] = {}
    for name, about in settings.recordings.items():
        where = ("recordings", name)
        if name not in paths:
            raise file.problem(where, f"is not a file in {RECORDINGS}/")
        if about.user and about.user not in settings.users:
            raise file.problem(
                (*where, "user"), "is not one of the users", f"Add a table [users.{about.user}]."
            )
        if about.continues and about.continues not in paths:
            raise file.problem((*where, "continues"), f"is not a file in {RECORDINGS}/")
        if about.continues and followers.setdefault(about.continues, name) != name:
            raise file.problem(
                (*where, "continues"), f"names what {followers[about.continues]} continues too"
            )
    chains = [[name] for name in paths if name not in followers.values()]
    for chain in chains:
        while chain[-1] in followers:
            chain.append(followers[chain[-1]])
    if circular := sorted(paths.keys() - {name for chain in chains for name in chain}):
        raise file.problem(("recordings", circular[0], "continues"), "goes round in a circle")
    timelines = [
        [_with_users(files.read_capture(paths[name]), name, file) for name in chain] for chain in chains
    ]
    return joined(timelines) if timelines else _NOTHING


def _with_users(capture: Capture, name: str, file: SettingsFile) -> Capture:
    """The capture with the settings' names for its users. A call that names none is the first user's."""
    users = file.settings.users
    if not users:
        return capture
    named = {about.recorded or user: user for user, about in users.items()} | {user: user for user in users}
    usual = file.settings.recordings.get(name, RecordingSettings()).user or next(iter(users))
    if strangers := {exchange.user for exchange in capture.exchanges} - {None, *named}:
        raise file.problem(
            ("users",),
            f"lacks {min(map(str, strangers))}, who made calls in {name}",
            "Add that user, or give one that name under `recorded`.",
        )
    exchanges = tuple(replace(one, user=named[one.user] if one.user else usual) for one in capture.exchanges)
    return replace(capture, exchanges=exchanges)
