"""Verification must notice a plan that was broken on purpose."""

from dataclasses import replace

import pytest

import rea_env
from rea_env.learn.planning import alternatives
from rea_env.model.expressions import Const
from rea_env.model.plans import Branch
from tests.learn.test_marks import BOARD, CARDS
from tests.learn.transcripts import Played, line
from tests.recordings import session


def mutate(monkeypatch, change):
    """Change every branch of every write's draft. Gives the tools whose plan is no longer the same."""
    draft_write, mutated = alternatives.draft_write, set()

    def drafted(*arguments):
        draft = draft_write(*arguments)
        branches = tuple(change(each) if isinstance(each, Branch) else each for each in draft.plan.branches)
        if branches != draft.plan.branches:
            mutated.add(draft.plan.tool)
        return replace(draft, plan=replace(draft.plan, branches=branches))

    monkeypatch.setattr(alternatives, "draft_write", drafted)
    return mutated


def answering(status):
    def change(branch):
        reply = replace(branch.reply, status=status or branch.reply.status, body=Const({"wrong": 1}))
        return replace(branch, reply=reply, view=None)

    return change


@pytest.mark.parametrize("application", ["redmine", "phoenix"])
def test_no_write_is_served_with_a_wrong_status(application, monkeypatch):
    mutated = mutate(monkeypatch, answering(418))
    model = rea_env.load(session(application)).model
    assert {model.withheld[tool].reason for tool in mutated} == {"contradicted"}


@pytest.mark.parametrize("application", ["mlflow", "json-server"])
def test_no_write_is_sure_of_a_wrong_body(application, monkeypatch):
    mutated = mutate(monkeypatch, answering(None))
    model = rea_env.load(session(application)).model
    assert mutated
    assert all(model.plans[tool].approximate for tool in mutated)


def test_a_write_without_its_side_effects_leaves_them_in_doubt(monkeypatch):
    sound = rea_env.load(session("gitea")).model.plans
    mutated = mutate(monkeypatch, lambda branch: replace(branch, effects=branch.effects[:1]))
    plans = rea_env.load(session("gitea")).model.plans
    assert mutated
    for tool in mutated:
        lost = {(effect.type, each.slot) for effect in sound[tool].effects[1:] for each in effect.assignments}
        assert lost <= {(doubt.type, doubt.slot) for doubt in plans[tool].doubts}


def test_the_next_reading_is_tried_when_the_first_is_wrong():
    trashed = CARDS[1] | {"status": "trash"}
    app = Played(
        *BOARD[:4],
        line("DELETE /api/cards/12", trashed),
        line("GET /api/cards/12", trashed),
        line("DELETE /api/cards/11?force=true", {"deleted": True}),
        line("GET /api/cards/11", {"error": "No such card"}, 404),
    )
    assert app("DELETE /api/cards/14")["status"] == app("GET /api/cards/14")["status"] == "trash"
    assert app("DELETE /api/cards/13?force=true") == {"deleted": True}
    assert app.answer("GET /api/cards/13").status == 404
    assert "the card named by id" in app.model.plans["delete_cards_by_id"].rejected[0]


def test_a_fault_withholds_its_tool_and_is_logged_with_its_traceback(monkeypatch, caplog):
    mutate(monkeypatch, lambda branch: 1 / 0 if branch.kind == "update" else branch)
    assert Played(*BOARD).withheld() == {"patch_cards_by_id": "learner-fault"}
    assert "patch_cards_by_id" in caplog.text
    assert "Traceback" in caplog.text
    assert "ZeroDivisionError" in caplog.text


def test_another_tools_answer_confirms_an_update():
    owned = CARDS[0] | {"colour": "#123456"}
    painting = line("POST /api/cards/11/paint", owned, sent={"colour": "#123456"})
    assert Played(*BOARD[:4], painting).withheld() == {"post_cards_paint_by_id": "unconfirmed"}
    app = Played(*BOARD[:4], painting, line("POST /api/cards/11/start", owned | {"status": "doing"}))
    assert app("POST /api/cards/13/paint", {"colour": "#654321"}) == CARDS[2] | {"colour": "#654321"}


def test_an_entity_that_was_missing_before_any_write_is_not_there_at_the_start():
    app = Played(
        line("GET /api/pets/9", {"error": "No such pet"}, 404),
        line("POST /api/orders", {"id": 70, "quantity": 2}, sent={"quantity": 2}),
        line("GET /api/pets/9", {"id": 9, "name": "Rex", "status": "available"}),
        require_state=False,
    )
    assert app.answer("GET /api/pets/9").status == 404
