import os
import subprocess
import sys

import pytest

from rea_env import files
from rea_env.bundle import output
from rea_env.errors import UnwritableOutput


def test_a_rerun_removes_what_a_killed_write_left(tmp_path):
    script = "import os, rea_env.files as f; os.fsync = os._exit; f.write_atomically('out', b'')"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path)
    assert len(os.listdir(tmp_path)) == 1
    files.write_atomically(tmp_path / "out", b"whole")
    assert os.listdir(tmp_path) == ["out"]


def test_two_writers_of_one_file_both_finish(tmp_path, monkeypatch):
    def overtake(_):
        monkeypatch.undo()
        files.write_atomically(tmp_path / "out", b"quick")

    monkeypatch.setattr(os, "fsync", overtake)
    files.write_atomically(tmp_path / "out", b"slow")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("out", b"slow")]


@pytest.mark.parametrize("name", ["absent/out", "."])
def test_a_path_is_checked_before_the_work(tmp_path, name):
    with pytest.raises(UnwritableOutput):
        files.check_writable(tmp_path / name)
    files.check_writable(tmp_path / "out")
    output.check_writable(tmp_path / "new" / "bundle")
    assert os.listdir(tmp_path) == []
