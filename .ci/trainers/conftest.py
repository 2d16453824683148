import json
import re
from pathlib import Path

import pytest

import rea_env
from tests.protocol.wire import TASK_ROWS

PAGE = (Path(__file__).parents[2] / "docs/how-to/train.md").read_text(encoding="utf-8")
REPRICE = {
    "id": "reprice",
    "kind": "change",
    "prompt": "Price The Salt Harbour at 20.",
    "checks": [{"updated": "/books", "id": 1, "fields": {"price": 20}}],
    "solution": [{"method": "PATCH", "target": "/books/1", "json": {"price": 20}}],
}
ROWS = [REPRICE, *TASK_ROWS[1:]]
APP = """
from rea_env import App

app = App()


@app.get("/broken")
def broken(call):
    \"""Crash.\"""
    raise KeyError
"""


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """The example as `my-env`, with a handler that crashes, beside `tasks.jsonl`."""
    recordings = tmp_path / "my-env" / "recordings"
    recordings.mkdir(parents=True)
    (recordings / rea_env.EXAMPLE.name).write_bytes(rea_env.EXAMPLE.read_bytes())
    (tmp_path / "my-env" / "rea-env.toml").write_text("version = 1\n")
    (tmp_path / "my-env" / "app.py").write_text(APP)
    (tmp_path / "tasks.jsonl").write_text("".join(json.dumps({"version": 1, **row}) + "\n" for row in ROWS))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def documented():
    """The first example in a language under a heading of the manual."""
    return lambda heading, language: re.search(rf"## {heading}\n.*?```{language}\n(.*?)```", PAGE, re.S)[1]


@pytest.fixture
def script():
    """For a prompt, the calls of an agent that solves two tasks, and meets the crash in the third."""

    def calls(prompt):
        if prompt.startswith("Price"):
            return [("patch_books_by_id", {"id": "1", "body": {"price": 20}})]
        return [("get_books_by_id", {"id": "1"})] if prompt.startswith("How") else [("broken", {})]

    return calls
