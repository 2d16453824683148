import pytest

import rea_env
from rea_env.errors import InvalidRequest, NotFound, NotLearned
from rea_env.tasks.generation.generator import generate
from rea_env.tasks.proving import Prover
from rea_env.tasks.reading import read_task
from tests.folders import load_folder
from tests.tasks.lending import lending
from tests.tasks.playing import sample

LEND = ("POST", "/books/3/loans", {"member": "Bo"})
LENT = {"created": "loans", "fields": {"book": 3, "member": "Bo"}}
RETURN = ("POST", "/loans/1/return", None)
RETURNED = {"updated": "loans", "id": 1, "fields": {}, "filled": ["returned"]}
RENAMED = {"updated": "loans", "id": 1, "fields": {"member": "Bo"}}


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    return rea_env.load(lending(tmp_path_factory.mktemp("lending")), answers="plain")


def put(**members):
    return ("PUT", "/loans/1", {"member": "Ada", "days": 14} | members)


def graded(env, checks, *requests, **members):
    episode = env.episode(sample("price", version=2, checks=checks, **members))
    for method, target, body in requests:
        assert episode.request(method, target, json=body).status < 400
    return episode.grade()


@pytest.mark.parametrize(
    ("check", "requests"),
    [
        (LENT, [LEND]),
        (LENT, [(*LEND[:2], {"member": "Bo", "days": 14, "notify": False})]),
        (LENT, [put(days=3), put(), LEND, put()]),
        (RETURNED, [RETURN]),
        (RENAMED, [put(member="Bo")]),
        ({"updated": "/books", "id": 2, "fields": {"price": 11}}, [("PATCH", "/books/2", {"price": 11})]),
    ],
)
def test_what_the_asked_change_brings_does_not_count(env, check, requests, caplog):
    assert graded(env, [check], *requests)["reward"] == 1
    assert not caplog.records


@pytest.mark.parametrize(
    ("check", "requests", "reason"),
    [
        (LENT, [(*LEND[:2], {"member": "Bo", "days": 99})], "loans 2 was given another days"),
        (LENT, [(*LEND[:2], {"member": "Bo", "notify": True})], "letters 1 was created"),
        (LENT, [LEND, ("POST", "/books/4/loans", {"member": "Bo"})], "loans 3 was created"),
        (LENT, [LEND, RETURN], "loans 1 was given another returned"),
        (LENT, [LEND, ("PATCH", "/books/3", {"price": 1})], "/books 3 was given another price"),
        (LENT, [LEND, ("DELETE", "/reviews/1", None)], "/reviews 1 was deleted"),
        (RENAMED, [put(member="Bo", days=3)], "loans 1 was given another days"),
        (RENAMED, [("PUT", "/loans/1", {"member": "Bo"})], "loans 1 was given another days"),
        ({"deleted": "loans", "id": 1}, [LEND, ("DELETE", "/loans", None)], None),
    ],
)
def test_damage_still_counts(env, check, requests, reason):
    setup = [] if reason else [{"method": LEND[0], "target": LEND[1], "json": LEND[2]}]
    grade = graded(env, [check], *requests[len(setup) :], setup=setup)
    assert grade["checks"][0]["passed"] and grade["checks"][1]["reason"] == (reason or "loans 2 was deleted")


def test_undone_damage_counts_on_request(env):
    assert graded(env, [LENT, {"untouched": True}], LEND)["reward"] == 1
    assert graded(env, [LENT, {"untouched": True}], put(days=3), put(), LEND)["reward"] == 0


def test_a_guess_or_a_crash_makes_a_rollout_untrainable(env):
    task = sample("price", checks=[{"updated": "/books", "id": 2, "fields": {"pages": 11}}])
    grade = graded(env, task["checks"], ("PATCH", "/books/2", {"pages": 11}))
    assert (grade["reward"], grade["trainable"]) == (1, False)
    solution = [{"method": "PATCH", "target": "/books/2", "json": {"pages": 11}}]
    row = task | {"version": 2, "solution": solution}
    assert "rests on a guess" in Prover(env.world).prove(read_task(row)).failures[0]
    episode = env.episode(task)
    assert episode.fork().grade()["trainable"]
    with pytest.raises(NotLearned):
        episode.request("POST", "/loans/9/return")
    assert not episode.grade()["trainable"]


def test_a_proof_tries_another_entity_without_a_plan(env):
    solution = [{"method": "POST", "target": LEND[1], "json": LEND[2]}]
    loose = {"created": "loans", "fields": {"member": "Bo"}}
    proofs = [
        Prover(env.world).prove(read_task(sample("price", checks=[c], solution=solution)))
        for c in (LENT, loose)
    ]
    assert proofs[0].failures == []
    assert proofs[1].failures[0].startswith("acting on the wrong entity scores 1 (POST /books/2/loans")


def test_a_task_acts_as_its_user(env):
    task = sample("price", version=2, user="bo")
    episode = env.episode(task)
    for _ in range(2):
        assert episode.request(*LEND[:2], json=LEND[2]).body["by"] == "bo"
        episode.reset()
    with pytest.raises(InvalidRequest, match="acts as bo"):
        env.episode(task, user="ada")
    with pytest.raises(NotFound, match="no user"):
        env.episode(task | {"user": "cy"})


def test_no_task_needs_what_the_settings_trim(tmp_path):
    trimming = load_folder(tmp_path, settings='trim = ["pri*", "genre"]', answers="plain")
    shapes = " ".join(task.shape for task in generate(trimming.world, 20, 1))
    assert "books" in shapes and "price" not in shapes and "genre" not in shapes


def test_built_in_forms_use_a_handler_that_replaced_a_plan(tmp_path):
    books = rea_env.load(lending(tmp_path), include=["get_books", "patch_books_by_id"], answers="plain")
    assert any("edit_book" in task.shape for task in generate(books.world, 4, 1))
