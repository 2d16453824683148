"""What `--ray` refuses before Ray starts. `check_ray.py` has the rest."""

import importlib.util

import pytest

from rea_env.cli.main import run


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--workers", "2"], "--workers needs --ray"),
        (["--ray", "--stdio"], "--ray needs HTTP"),
        (["--ray"], "Install rea-env[ray]"),
    ],
)
def test_the_error_names_the_remedy(flags, said, capsys, monkeypatch):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "ray" else find_spec(name))
    assert run(["serve", "--example", *flags]) == 1
    assert said in capsys.readouterr().err


def test_a_file_after_the_flag_is_the_recording(monkeypatch):
    given = {}
    monkeypatch.setattr("rea_env.cli.serving.serve", lambda **flags: given.update(flags))
    assert run(["serve", "--ray", __file__]) == 0
    assert (given["source"], given["ray"]) == (__file__, "local")
