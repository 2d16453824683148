import json

import pytest

from rea_env.cli import main, output
from tests.tasks.lending import lending
from tests.tasks.playing import SAMPLE, rows_of, sample


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        status = main.run(["tasks", *map(str, arguments)])
        return status, *capsys.readouterr()

    return run_command


def test_generate_split_and_check(run, tmp_path):
    status, printed, _ = run("generate", "--example", "--count", 30, "--split", "--seed", 4)
    assert status == 0
    training, held_out = (
        rows_of((tmp_path / n).read_text("utf-8")) for n in ("tasks.jsonl", "tasks.eval.jsonl")
    )
    assert len(training + held_out) == json.loads(printed)["tasks"] == 30
    assert {row["shape"] for row in training}.isdisjoint(row["shape"] for row in held_out)
    status, printed, _ = run("check", "--example", "tasks.jsonl")
    assert (status, json.loads(printed)["proven"]) == (0, len(training))


def test_check_names_the_task_that_fails(run, tmp_path):
    (tmp_path / "t").write_text("\n".join(map(json.dumps, [sample("loans"), sample("price", solution=[])])))
    status, printed, error = run("check", "--example", "t")
    assert (status, [each["id"] for each in json.loads(printed)["failed"]]) == (1, ["price"])
    assert error.count("\n") == 1 and "price: the solution scores 0" in error


def test_a_row_of_version_1_may_rest_on_a_guess(run, tmp_path, capsys):
    row = sample(
        "price",
        checks=[{"updated": "/books", "id": 2, "fields": {"pages": 11}}],
        solution=[{"method": "PATCH", "target": "/books/2", "json": {"pages": 11}}],
    )
    (tmp_path / "t").write_text(json.dumps(row))
    folder = lending(tmp_path / "lending")
    status, _, error = run("check", folder, "t")
    assert status == 0 and "rest on a guess" in error
    assert main.run(["export", str(folder), "out", "--tasks", "t"]) == 0
    assert "rest on a guess" in capsys.readouterr().err
    (tmp_path / "t").write_text(json.dumps(row | {"version": 2}))
    assert run("check", folder, "t")[0] == 1


def test_a_misspelled_pool_is_named(run, tmp_path):
    (tmp_path / "pools.json").write_text(
        '{"book.titel": ["Dune"], "book.title": ["Emma"], "country": ["Peru"]}'
    )
    status, _, error = run("generate", "--example", "--count", 1, "--pools", "pools.json")
    assert (status, error.count("warning"), "titel" in error) == (0, 1, True)


def test_on_a_terminal(run, monkeypatch):
    monkeypatch.setattr(output, "json_mode", lambda: False)
    assert (
        "Next: rea-env serve --example --tasks tasks.jsonl" in run("generate", "--example", "--count", 3)[1]
    )
    assert "Proven: 6 of 6." in run("check", "--example", SAMPLE)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "--example"], "Name a recording and a task file"),
        (["check", "--example", "absent.jsonl"], "absent.jsonl"),
        (["generate", "--example", "--count", 0], "--count"),
        (["generate", "--example", "--out", "."], "names the folder"),
        (["generate", "absent.har", "--out", "absent/t.jsonl"], "cannot be written"),
        (["generate", "--split", "kept.har"], "kept.har is not"),
        (["generate", "--example", "--split", "2"], "between 0 and 1"),
        (["generate", "--example", "--pools", "kept.har"], "pools file"),
        (["generate", "--example", "--family", "x"], "no task family"),
        (["generate", "kept.har", "--out", "kept.har"], "would replace an input"),
        (["generate", "--example", "--count", 1, "--split"], "without a task"),
        (["generate", "--example", "--include", "get_profile"], "No task could be made"),
    ],
)
def test_refusals_write_nothing(run, tmp_path, arguments, message):
    (tmp_path / "kept.har").write_text("kept")
    status, _, error = run(*arguments)
    assert status == 1 and message in error
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]
