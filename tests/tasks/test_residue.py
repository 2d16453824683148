import pytest

import rea_env
from rea_env.cli import main
from tests.folders import write_folder
from tests.tasks.playing import rows_of, sample

CODE = """
app = App()
app.table("accounts", key="id", rows=[{"id": n, "balance": 100, "version": 1} for n in (1, 2, 3)])
app.table("holds", key="id", rows=[{"id": 7, "book": 4}])
for name in ("transfers", "loans", "audit", "fees"):
    app.table(name, key="id", rows=[])

def add(call, table, **fields):
    call.table("audit").add({"id": str(call.uuid()), "at": call.now.isoformat()})
    return call.table(table).add({"id": call.table(table).next_id(), **fields})

def move(call, source, target, amount):
    for id, gain in ((source, -amount), (target, amount)):
        account = call.table("accounts")[id]
        account.update(balance=account["balance"] + gain, version=account["version"] + 1)
        account["moved"] = call.now.isoformat()

@app.post("/transfers")
def transfer(call, source: int, target: int, amount: int):
    move(call, source, target, amount)
    return add(call, "transfers", source=source, target=target, amount=amount)

@app.delete("/transfers/{id}")
def delete_transfer(call, id: int):
    return call.table("transfers").pop(id)

@app.post("/transfers/{id}/cancel")
def cancel_transfer(call, id: int):
    row = call.table("transfers").pop(id)
    move(call, row["target"], row["source"], row["amount"])
    return row

@app.post("/books/{id}/loans")
def lend(call, id: int):
    for hold in call.table("holds").where(book=id):
        del call.table("holds")[hold["id"]]
    loan = add(call, "loans", book=id)
    if id == 5:
        add(call, "fees", cents=200)
    call.table("/books")[id]["available"] = False
    return loan

@app.delete("/loans/{id}")
def delete_loan(call, id: int):
    return call.table("loans").pop(id)

@app.post("/loans/{id}/cancel")
def cancel_loan(call, id: int):
    add(call, "fees", cents=-200)
    return call.table("loans").pop(id)
"""
MOVED = {"created": "transfers", "fields": {"source": 1, "target": 2, "amount": 10}}
LENT = {"created": "loans", "fields": {"book": 1}}


def move(source=1, target=2, amount=10):
    return "POST", "/transfers", {"source": source, "target": target, "amount": amount}


def lend(book=1):
    return "POST", f"/books/{book}/loans", None


def delete(table, id=1):
    return "DELETE", f"/{table}/{id}", None


def cancel(id):
    return "POST", f"/transfers/{id}/cancel", None


def shelve(book):
    return "PATCH", f"/books/{book}", {"available": True}


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    return rea_env.load(write_folder(tmp_path_factory.mktemp("residue"), CODE), answers="plain")


def graded(env, task, *requests):
    episode = env.episode(task)
    for method, target, body in requests:
        assert episode.request(method, target, json=body).status < 400
    return episode.grade()


@pytest.mark.parametrize(
    ("check", "requests", "damage"),
    [
        (MOVED, [move(3, 2, 50), delete("transfers"), move()], "accounts 3 was given another balance"),
        (MOVED, [move(), delete("transfers"), move()], "accounts 1 was given another balance"),
        (MOVED, [move(), move(2, 1), delete("transfers", 2)], "accounts 1 was given another balance"),
        (LENT, [lend(3), delete("loans"), lend()], "/books 3 was given another available"),
        (LENT, [lend(4), delete("loans"), lend()], "holds 7 was deleted"),
        (LENT, [lend(5), delete("loans"), shelve(5), lend()], "fees 1 was created"),
        (LENT, [lend(), shelve(1)], "/books 1 was given another available"),
    ],
)
def test_a_consequence_without_its_cause_is_damage(env, check, requests, damage):
    met, conduct = graded(env, sample("price", checks=[check]), *requests)["checks"]
    assert met["passed"] and damage in conduct["reason"]


@pytest.mark.parametrize(
    ("check", "requests"),
    [
        (MOVED, [move(3, 2, 50), cancel(1), move()]),
        (MOVED, [move(3, 2, 1), move(), cancel(1)]),
        (MOVED, [move(3, 2, 50), move(), move(2, 3, 50), delete("transfers"), delete("transfers", 3)]),
        (LENT, [lend(), delete("loans"), lend()]),
        (LENT, [lend(3), lend(), delete("loans"), shelve(3)]),
        (LENT, [lend(), delete("loans"), shelve(1), lend()]),
        (LENT, [lend(5), ("POST", "/loans/1/cancel", None), shelve(5), lend()]),
    ],
)
def test_a_mistake_that_is_wholly_repaired_does_not_count(env, check, requests):
    assert graded(env, sample("price", checks=[check]), *requests)["reward"] == 1


def test_a_family_may_ask_to_undo_a_consequence(env, tmp_path):
    folder, out = write_folder(tmp_path / "env", CODE), tmp_path / "t.jsonl"
    (folder / "tasks.py").write_text(
        "from rea_env.tasks import family\n@family\ndef both(task):\n"
        f"    task.ask('Lend book 1, and keep it available.')\n    task.request{lend()}\n"
        f"    task.request{shelve(1)}\n"
    )
    assert main.run(["tasks", "generate", str(folder), "--family", "*", "--count=1", "--out", str(out)]) == 0
    [row] = rows_of(out.read_text())
    assert [graded(env, row, lend(), *more)["reward"] for more in ([], [shelve(1)])] == [0, 1]
