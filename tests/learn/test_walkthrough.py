"""docs/ideas/walkthrough.md says what the learner does."""

import re
from pathlib import Path

import rea_env
from rea_env.report.explain.plans import explain_plan

ROOT = Path(__file__).parents[2]
BLOCKS = dict(
    re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/ideas/walkthrough.md").read_text("utf-8"), re.S)
)


def test_the_example_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(BLOCKS["python"], {})


def test_the_quoted_explanation_is_the_real_one():
    model = rea_env.load(ROOT / "docs/ideas/notes.har").model
    effects = next(each for each in explain_plan(model, model.plans["post_notes"]) if each.title == "Effects")
    quoted = [line.strip().removeprefix("- ") for line in BLOCKS["text"].splitlines()[1:]]
    assert quoted == [line.strip() for line in effects.lines]
    assert len(model.plans) == 4
