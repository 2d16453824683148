"""Environment folders, written in a line or two."""

import json
import shutil
import textwrap

import rea_env

HEAD = "from rea_env import App, Listing, Refuse, Reply\n"


def write_folder(path, code="app = App()", *, recording=rea_env.EXAMPLE, settings="", **data):
    """`recording` is a file, a list of HAR entries, or None. Each further keyword is a data file."""
    (path / "recordings").mkdir(parents=True, exist_ok=True)
    (path / "data").mkdir(exist_ok=True)
    if isinstance(recording, list):
        (path / "recordings" / "session.har").write_text(json.dumps({"log": {"entries": recording}}))
    elif recording is not None:
        shutil.copy(recording, path / "recordings")
    (path / "rea-env.toml").write_text("version = 1\n" + textwrap.dedent(settings))
    (path / "app.py").write_text(HEAD + textwrap.dedent(code).strip("\n") + "\n")
    for name, rows in data.items():
        (path / "data" / f"{name}.json").write_text(json.dumps(rows, indent=1))
    return path


def load_folder(path, code="app = App()", **contents):
    flags = {name: contents.pop(name) for name in ("answers", "strict", "state") if name in contents}
    return rea_env.load(write_folder(path, code, **contents), **flags)


def from_nothing(path, code, **contents):
    """An environment with no recording, in which only `code` answers."""
    return load_folder(path, "app = App(learned=False)\n" + textwrap.dedent(code), recording=None, **contents)
