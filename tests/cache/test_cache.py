import json
import os
import pickle
import sys
from decimal import Decimal

import pytest

import rea_env
from rea_env.cache import codec, store
from rea_env.cli import output
from rea_env.jsonvalue import ABSENT
from rea_env.progress import counted
from tests import recordings


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("REA_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("source", [rea_env.EXAMPLE, recordings.session("gitea")], ids=["example", "gitea"])
def test_a_model_comes_back_as_it_was(source):
    model = rea_env.load(source).model
    assert codec.decode(codec.encode(model)) == model


def test_a_second_load_builds_and_learns_nothing(folder, monkeypatch):
    first = rea_env.load(rea_env.EXAMPLE)
    with monkeypatch.context() as without:
        without.delattr("rea_env.api.loading.build_manifest")
        without.delattr("rea_env.api.loading.derive_state")
        second = rea_env.load(rea_env.EXAMPLE)
    assert (second.manifest, second.manifest.conventions) == (first.manifest, first.manifest.conventions)
    assert (second.fingerprint, second.manifest_evidence_id) == (
        first.fingerprint,
        first.manifest_evidence_id,
    )
    assert len(rea_env.load(rea_env.EXAMPLE, include="get_books").tools) == 1


def test_values_keep_their_types():
    value = [(1, [1.0, True]), {(): 2**70, 3: ABSENT}, {"\0": "\ud800"}, frozenset("a"), Decimal("1.10")]
    assert repr(codec.decode(codec.encode(value))) == repr(value)


@pytest.mark.parametrize("name", ["os.system", "rea_env.model.plans.field", "rea_env.limits.Limits"])
def test_nothing_but_the_models_classes_is_made(name):
    with pytest.raises(TypeError, match="no part of a model"):
        codec.decode(json.dumps({"\0": [name, "true"]}).encode())


def test_it_is_kept_by_content_and_release(folder, monkeypatch):
    assert [store.remembered(key, lambda n=n: n) for n, key in enumerate("aba")] == [0, 1, 0]
    monkeypatch.setattr(store, "_release", lambda: b"next")
    assert store.remembered("a", lambda: 3) == 3
    assert {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o600}


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[:-1], lambda data: data[:-2] + b"9]", pickle.dumps]
)
def test_a_damaged_file_is_replaced(folder, damage):
    store.remembered("a", lambda: [1])
    [path] = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [store.remembered("a", lambda n=n: n) for n in (2, 3)] == [2, 2]


def test_a_cache_that_cannot_be_written_is_passed_over(folder):
    assert type(store.remembered("a", ValueError)) is ValueError
    folder.touch()
    assert [store.remembered("a", lambda n=n: n) for n in (1, 2)] == [1, 2]


def test_the_oldest_files_make_room(folder, monkeypatch):
    monkeypatch.setattr(store, "_MOST_BYTES", 100)
    store.remembered("a", lambda: 1)
    os.utime(next(folder.iterdir()), (0, 0))
    store.remembered("b", lambda: 2)
    assert [store.remembered(key, lambda: 3) for key in "ba"] == [2, 3]


def test_a_terminal_is_shown_how_far_the_work_has_come(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with output.progress("Learning"):
        assert list(counted("tools", "ab")) == ["a", "b"]
    assert "Learning: tools [#####     ] 50% of 2" in capsys.readouterr().err
