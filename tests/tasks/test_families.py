import json

import pytest

import rea_env
from rea_env.cli import main
from tests.folders import write_folder
from tests.tasks.lending import FAMILIES, lending
from tests.tasks.playing import play, rows_of, sender


def generate(path, families, *flags):
    lending(path / "env", families)
    return main.run(
        ["tasks", "generate", str(path / "env"), "--out", str(path / "t.jsonl"), *map(str, flags)]
    )


def test_families_become_ordinary_rows(tmp_path):
    assert generate(tmp_path, FAMILIES, "--family", "*", "--count", 20, "--scale", 2) == 0
    rows = rows_of((tmp_path / "t.jsonl").read_text())
    first = {row["shape"]: row for row in reversed(rows)}
    assert {name: row["kind"] for name, row in first.items()} == {
        "lend": "change",
        "take_back": "change",
        "borrower": "question",
        "lend_twice": "refusal",
    }
    assert [sorted(check["fields"]) for check in first["lend"]["checks"]] == [["book", "member"]]
    assert first["take_back"]["checks"] == [
        {"updated": "loans", "id": "2", "fields": {}, "filled": ["returned"]}
    ]
    assert {row.get("user") for row in rows if row["shape"] == "lend"} == {"ada", "bo"}
    (tmp_path / "env" / "tasks.py").unlink()
    env = rea_env.load(tmp_path / "env", tasks=tmp_path / "t.jsonl")
    for row in rows:
        episode = env.episode(row["id"])
        assert episode.fork().grade()["reward"] == 0
        play(row["solution"], sender(episode))
        assert episode.grade(row.get("answer"))["reward"] == 1


LEND_AND = """
from rea_env.tasks import family

@family
def lend(task):
    task.ask("Lend book 3 to Bo.")
    task.request("POST", "/books/3/loans", {"member": "Bo"})

@family
def both(task):
    task.ask("Lend book 3 to Bo, and take it back.")
    loan = task.request("POST", "/books/3/loans", {"member": "Bo"})
"""


def test_a_family_acts_on_the_row_that_it_created(tmp_path):
    code = LEND_AND + """    task.request("POST", f"/loans/{loan['id']}/return")"""
    assert generate(tmp_path, code, "--family", "*", "--count", 2) == 0
    _, row = rows_of((tmp_path / "t.jsonl").read_text())
    assert row["checks"] == [
        {"created": "loans", "fields": {"book": 3, "member": "Bo"}, "filled": ["returned"]}
    ]
    episode = rea_env.load(tmp_path / "env").episode(row)
    for days in (3, 14):
        episode.request("PUT", "/loans/1", json={"member": "Ada", "days": days})
    episode.request("POST", "/books/3/loans", json={"member": "Bo"})
    assert episode.fork().grade()["checks"][0]["reason"] == "returned has no new value"
    episode.request("POST", "/loans/2/return")
    assert episode.grade()["reward"] == 1


def test_a_family_that_only_repeats_another_stops_the_command(tmp_path, capsys):
    assert generate(tmp_path, LEND_AND, "--family", "*", "--count", 2) == 1
    error = capsys.readouterr().err
    assert "both gave no task" in error and "another task has the same checks" in error


def test_families_share_a_file_with_built_in_forms(tmp_path):
    assert generate(tmp_path, FAMILIES, "--count", 12) == 0
    assert 4 <= sum("|" in row["shape"] for row in rows_of((tmp_path / "t.jsonl").read_text())) <= 8


@pytest.mark.parametrize(
    ("lines", "place", "message"),
    [
        ("x = (", "tasks.py:4", "SyntaxError"),
        ("import absent_module", "tasks.py:4", "absent_module"),
        ("task.ask('a'); task.rows('/books')[0]['titel']", "tasks.py:4", "KeyError: 'titel'"),
        ("task.rows('/bokos')", "tasks.py:4", 'Did you mean "/books"'),
        ("task.request('GET', '/nowhere')", "tasks.py:4", "no request like"),
        ("task.request('POST', '/books/1/loans', {'member': 'x'})", "tasks.py:4", "status 409"),
        ("task.request('POST', '/loans/9/return')", "app.py:", "KeyError"),
        ("task.request('POST', '/books/2/loans', {'member': object()})", "tasks.py:4", "JSON"),
        ("task.act_as('cy')", "tasks.py:4", "no user"),
        ("task.request('GET', '/books')", "tasks.py:2", "asks nothing"),
        ("task.ask('a')", "tasks.py:2", "changes nothing"),
        ("task.ask('a'); task.request('GET', '/books'); return 'Zebra'", "tasks.py:2", 'holds "Zebra"'),
        ("task.ask('a'); task.request('GET', '/books'); return {'a': 1}", "tasks.py:2", "/answer must be"),
    ],
)
def test_a_fault_gets_one_message_with_its_line(tmp_path, capsys, lines, place, message):
    code = f"from rea_env.tasks import family\n@family\ndef broken(task):\n    {lines}\n"
    assert generate(tmp_path, code, "--family", "broken") == 1
    printed, error = capsys.readouterr()
    assert error.count("\n") == 1 and place in error and message in error
    assert json.loads(printed)["details"]["line"] and not (tmp_path / "t.jsonl").exists()


FROM_NOTHING = """
app = App(learned=False)
app.table("authors", key="id", rows=[{"id": 1, "name": "Ada Quill"}, {"id": 2, "name": "Bo Reed"}])
app.table("books", key="id", rows=[{"id": 1, "title": "First Ink", "authorId": 2}])

@app.post("/authors", status=201)
def add_author(call):
    return call.table("authors").add({"id": call.table("authors").next_id(), **call.json})

@app.post("/books", status=201)
def add_book(call):
    if call.json.get("authorId") not in call.table("authors"):
        raise Refuse(422, {})
    return call.table("books").add({"id": call.table("books").next_id(), **call.json})
"""
DEBUT = """
from rea_env.tasks import family

@family
def debut(task):
    name, title = task.fake.name(), task.fake.city()
    task.ask(f'Add the author {name} and their book "{title}". Say in a note why.')
    task.ignore("note")
    author = task.request("POST", "/authors", {"name": name})
    task.request("POST", "/books", {"title": title, "authorId": author["id"], "note": "New"})
"""


@pytest.mark.parametrize("recording", [rea_env.EXAMPLE, None])
def test_a_folder_with_no_learned_plan(tmp_path, recording):
    folder = write_folder(tmp_path / "env", FROM_NOTHING, recording=recording)
    (folder / "tasks.py").write_text(DEBUT)
    out = tmp_path / "t.jsonl"
    assert (
        main.run(["tasks", "generate", str(folder), "--out", str(out), "--count", "2", "--scale", "5"]) == 0
    )
    env = rea_env.load(folder, tasks=out)
    row = rows_of(out.read_text())[0]
    episode = env.episode(row["id"])
    assert len(episode.state()["rea_state"]["entities"]) == (15 if recording else 3)
    author, book = (check["fields"] for check in row["checks"])
    assert book["authorId"].startswith("{saved:")
    made = episode.request("POST", "/authors", json=author).body
    episode.request("POST", "/books", json=book | {"authorId": made["id"], "note": "In my own words"})
    assert episode.grade()["reward"] == 1
