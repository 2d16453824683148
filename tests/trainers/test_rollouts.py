import logging

import pytest

import rea_env
from rea_env.errors import ConfigurationInvalid, InvalidRequest
from rea_env.trainers.rollouts import load_for_training, needing
from tests.bundle.library_tasks import CHANGE, QUESTION, write_tasks


def test_a_task_that_only_a_guess_solves_is_left_out(tmp_path, caplog, monkeypatch):
    # A server that ran in this process has taken the logger for its own.
    monkeypatch.setattr(logging.getLogger("rea_env"), "propagate", True)
    tasks = write_tasks(tmp_path / "tasks.jsonl", [CHANGE, QUESTION])
    assert list(load_for_training(rea_env.EXAMPLE, tasks, {}).tasks) == [QUESTION["id"]]
    assert "strict=False" in caplog.text
    assert len(load_for_training(rea_env.EXAMPLE, tasks, {"strict": False}).tasks) == 2
    with pytest.raises(InvalidRequest, match="strict=False"):
        load_for_training(rea_env.EXAMPLE, write_tasks(tasks, [CHANGE]), {})


def test_a_missing_trainer_names_its_extra():
    with pytest.raises(ConfigurationInvalid, match=r"rea-env\[trl\]"), needing("trl"):
        __import__("no_such_trainer")
