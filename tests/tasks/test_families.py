import json

import pytest

import rea_env
from rea_env.cli import main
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
