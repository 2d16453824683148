import pytest

from rea_env.tasks import proving
from rea_env.tasks.reading import read_task
from tests.tasks.playing import environment, sample


def prove(row):
    return proving.Prover(environment().world).prove(read_task(row))


def step(method, target, body=None, **more):
    return {"method": method, "target": target, "json": body, **more}


def test_every_trial_is_made():
    wrong_entity, unrelated = "acting on the wrong entity", "the solution plus an unrelated change"
    assert prove(sample("debut")).trials == [
        "the solution",
        "doing nothing",
        "stopping early",
        wrong_entity,
        unrelated,
    ]
    assert {"a wrong answer", "an answer that lists every candidate"} <= set(prove(sample("author")).trials)


REVIEW = step("POST", "/reviews", {"bookId": 1, "body": "Good"})
PRICE = step("PATCH", "/books/2", {"price": 11})


@pytest.mark.parametrize(
    ("row", "failure"),
    [
        (sample("price", solution=[]), "the solution scores 0 (updated /books 2"),
        (sample("price", solution=[PRICE, REVIEW]), "the solution scores 0 (nothing else changed"),
        (sample("price", solution=[step("PATCH", "/books/99", {})]), "status 404"),
        (sample("price", solution=[step("GET", "/nowhere")]), "was refused"),
        (sample("price", solution=[step("GET", "/books", save={"a": "/99/id"})]), "has no /99/id"),
        (sample("price", setup=[PRICE]), "the solution scores 0"),
        (sample("price", setup=[step("DELETE", "/books/99")]), "Step 1 of the setup"),
        (sample("price", solution=[PRICE, PRICE]), "stopping early scores 1"),
        (
            sample(
                "price", checks=[{"created": "/reviews", "ignore": ["bookId", "body"]}], solution=[REVIEW]
            ),
            "acting on the wrong entity scores 1",
        ),
        (sample("mysteries", answer=5), "the solution scores 0 (answer"),
        (sample("mysteries", prompt="There are 4 mysteries. How many?"), "repeating the prompt scores 1"),
        (sample("mysteries", solution=[]), "makes no call"),
        (sample("author", answer="Homer", checks=[]), 'holds "Homer"'),
    ],
)
def test_a_flawed_task_is_not_proven(row, failure):
    assert failure in prove(row).failures[0]


def test_a_mistake_may_leave_a_later_step_without_its_value():
    solution = [
        step("PATCH", "/books/2", {"price": 11}),
        step("GET", "/books?q=winter", save={"book": "/0/id"}),
        step("PATCH", "/reviews/1", {"bookId": "{saved:book}"}),
    ]
    checks = [*sample("price")["checks"], {"updated": "/reviews", "id": 1, "fields": {"bookId": 2}}]
    assert prove(sample("price", solution=solution, checks=checks)).failures == []


def test_a_lenient_grader_would_be_found_out(monkeypatch):
    monkeypatch.setattr(proving, "grade", lambda *_: {"reward": 1, "checks": []})
    for task_id in ("debut", "author"):
        proof = prove(sample(task_id))
        assert {failure.partition(" scores 1")[0] for failure in proof.failures} == set(proof.trials[1:])
    assert (
        'acting on the wrong entity scores 1 (PATCH /books/1 {"price":11})' in prove(sample("price")).failures
    )
