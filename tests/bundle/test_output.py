import errno
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from rea_env.bundle.output import write_folder
from rea_env.errors import InvalidRequest, UnwritableOutput

CONTENTS = {"envs/a/Dockerfile": b"FROM", "README.md": b"# a", "tasks/smoke.json": b"[]"}


@pytest.fixture(params=["absent", "empty"])
def directory(request, tmp_path):
    if request.param == "empty":
        (tmp_path / "out").mkdir()
    return tmp_path / "out"


def tree(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def test_files_are_private_whatever_the_umask(directory):
    earlier = os.umask(0)
    try:
        write_folder(directory, CONTENTS)
    finally:
        os.umask(earlier)
    assert tree(directory) == [
        "README.md",
        "envs",
        "envs/a",
        "envs/a/Dockerfile",
        "tasks",
        "tasks/smoke.json",
    ]
    assert {name: (directory / name).read_bytes() for name in CONTENTS} == CONTENTS
    for path in directory.rglob("*"):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)
    assert os.listdir(directory.parent) == ["out"]


def test_a_refusal_suits_every_command_that_writes_a_folder(tmp_path):
    (tmp_path / "mine").touch()
    with pytest.raises(InvalidRequest) as refusal:
        write_folder(tmp_path, CONTENTS)
    assert f"The directory {tmp_path} is not empty" in refusal.value.message


def test_the_working_directory_can_be_the_bundle(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folder(Path("."), CONTENTS)
    assert sorted(os.listdir(".")) == ["README.md", "envs", "tasks"]


def test_missing_parents_are_made_and_a_link_to_an_empty_folder_is_kept(tmp_path):
    write_folder(tmp_path / "a/b/c", CONTENTS)
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    write_folder(tmp_path / "link", CONTENTS)
    assert tree(tmp_path / "real") == tree(tmp_path / "a/b/c") != []


@pytest.mark.parametrize("target", ["full", "hidden", "file", "file/beneath", "dangling"])
def test_an_occupied_path_is_refused_unchanged(tmp_path, target):
    for name in ("full/notes.txt", "hidden/.keep", "file"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    (tmp_path / "dangling").symlink_to("nowhere")
    before = tree(tmp_path)
    with pytest.raises(InvalidRequest) as refusal:
        write_folder(tmp_path / target, CONTENTS)
    assert refusal.value.details["issues"][0]["path"] == ["directory"]
    assert tree(tmp_path) == before


def test_a_folder_that_fills_meanwhile_keeps_only_what_was_put_there(directory, monkeypatch):
    def intrude(_):
        directory.mkdir(exist_ok=True)
        (directory / "README.md").write_text("theirs")

    monkeypatch.setattr(os, "fsync", intrude)
    with pytest.raises(InvalidRequest):
        write_folder(directory, CONTENTS)
    assert tree(directory.parent) == ["out", "out/README.md"]
    assert (directory / "README.md").read_text() == "theirs"


def test_a_full_disk_leaves_nothing(directory, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = tree(directory.parent)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(UnwritableOutput, match="No space left"):
        write_folder(directory, CONTENTS)
    assert tree(directory.parent) == before


def test_an_interruption_while_entries_move_in_takes_them_back(tmp_path, monkeypatch):
    rename = Path.rename

    def interrupted(path, target):
        if target == tmp_path / "tasks":
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_folder(tmp_path, CONTENTS)
    assert tree(tmp_path) == []


def export_until_signal(capture, directory, number):
    """The command signals itself once it has written its last file, the smoke task."""
    script = f"""
import itertools, os, sys
from rea_env.cli.main import main
written = itertools.count(1)
os.fsync = lambda _: next(written) == 9 and os.kill(os.getpid(), {int(number)})
main()
"""
    return subprocess.run([sys.executable, "-c", script, "export", capture, directory], capture_output=True)


def test_a_terminated_export_cleans_up(directory, small_capture):
    before = tree(directory.parent)
    done = export_until_signal(small_capture, directory, signal.SIGTERM)
    assert done.returncode == 143
    assert b'"code":"cancelled"' in done.stdout
    assert tree(directory.parent) == before


def test_a_killed_export_leaves_only_a_hidden_folder_that_a_rerun_removes(directory, small_capture):
    existed = directory.exists()
    assert export_until_signal(small_capture, directory, signal.SIGKILL).returncode == -signal.SIGKILL
    [left] = (directory if existed else directory.parent).iterdir()
    assert left.name.startswith(".rea-env-unfinished-")
    write_folder(directory, CONTENTS)
    assert not list(directory.parent.rglob(".*"))
