"""`rea-env compare`, from files to what it prints."""

import json
import sys

import pytest

from rea_env import files
from rea_env.check.words import read_clock
from rea_env.cli.main import run
from rea_env.report.compare import compare_captures
from tests import recordings as corpus
from tests.folders import write_folder
from tests.runtime.entries import entry

REX = {"id": 1, "name": "Rex", "link": "http://app.test/pets/1"}
TOM = {"id": 2, "name": "Tom", "link": "http://app.test/pets/2"}
SESSION = [
    entry("GET /pets", [REX, TOM]),
    entry("GET /pets/1", REX),
    entry("GET /pets/2", TOM),
    entry("GET /toys", [{"id": 1}]),
]
RIGHT = [entry("GET /pets/2", TOM), entry("GET /pets", [REX, TOM])]
HALF_RIGHT = [entry("GET /pets/2", TOM), entry("GET /pets/1", REX | {"name": "Max\x1b[2J"})]


@pytest.fixture(autouse=True)
def recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("session.har", SESSION)
    save("right.har", RIGHT)
    save("half.har", HALF_RIGHT)


def save(name, entries, origin="http://app.test"):
    with open(name, "w") as file:
        file.write(json.dumps({"log": {"entries": entries}}).replace("http://app.test", origin))


@pytest.fixture
def compare(capsys):
    def command(line):
        status = run(["compare", "session.har", *line.split()])
        printed = capsys.readouterr()
        return status, json.loads(printed.out), printed.err

    return command


def test_each_difference_is_reported(compare):
    status, report, _ = compare("--probe right.har half.har")
    assert (status, report["calls"], report["exact"], report["status"]) == (0, 4, 0.75, 1)
    right, half = report["probes"]
    assert (right["probe"], right["misses"]) == ("right.har", [])
    (miss,) = half["misses"]
    assert (miss["ordinal"], miss["method"], miss["target"]) == (1, "GET", "/pets/1")
    assert miss["differences"] == [{"pointer": "/body/name", "expected": "Max\x1b[2J", "actual": "Rex"}]
    assert compare("--probe=right.har --probe half.har")[1] == report


@pytest.mark.parametrize(
    ("floor", "status"), [("0.5", 0), ("50", 0), ("1%", 0), ("0.51", 1), ("51%", 1), ("1", 1)]
)
def test_min_exact_decides_the_exit_status(compare, floor, status):
    got, report, errors = compare(f"--probe half.har --min-exact {floor}")
    assert (got, report["passed"], report["exact"]) == (status, not status, 0.5)
    assert ("below --min-exact" in errors) == bool(status)


def test_an_ignored_member_is_not_judged(compare):
    assert compare("--probe half.har --ignore name")[1]["exact"] == 1


def test_a_probe_may_come_from_another_host(compare):
    save("staging.har", RIGHT, origin="https://staging.test:8443")
    assert compare("--probe staging.har")[1]["exact"] == 1


def test_an_unknown_route_is_a_miss_and_an_asset_is_not(compare):
    tracker = entry("GET /pets/1", {})
    tracker["request"]["url"] = "http://tracker.test/pets/1"
    asset = entry("GET /app.css", text="a {}", media="text/css")
    save("browser.har", [*RIGHT, asset, tracker, entry("GET /pets", status=304), entry("GET /vets", [])])
    (probe,) = compare("--probe browser.har")[1]["probes"]
    (miss,) = probe["misses"]
    assert (probe["calls"], probe["skipped"], miss["source"], miss["tool"]) == (3, 3, "refused", None)
    assert "/vets" in miss["refusal"]


def test_a_tool_that_was_left_out_is_skipped(compare):
    save("toys.har", [*RIGHT, entry("GET /toys", [])])
    assert compare("--probe toys.har")[1]["exact"] < 1
    assert compare("--probe toys.har --exclude *toys*")[1]["exact"] == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "--probe"),
        ("--probe absent.har", "absent.har"),
        ("--probe other.har", "other.har calls none"),
        ("--probe right.har --min-exact most", "such as 0.8"),
        ("--probe right.har --min-exact nan", "such as 0.8"),
        ("--probe right.har --min-exact 101", "such as 0.8"),
    ],
)
def test_bad_input_names_its_cause(compare, line, cause):
    save("other.har", [entry("GET /invoices", [])])
    status, _, errors = compare(line)
    assert status == 1
    assert cause in errors.splitlines()[-1]


def test_a_terminal_is_shown_differences_and_a_table(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run(["compare", "session.har", "--probe", "right.har", "half.har"]) == 0
    shown = capsys.readouterr().out
    assert '/body/name: expected "Max\\u001b[2J", got "Rex"' in shown
    assert "75.0%" in shown


def test_two_captures_are_enough():
    comparison = compare_captures(files.read_capture("session.har"), files.read_capture("half.har"))
    assert (comparison.score.calls, comparison.score.exact) == (2, 0.5)


def test_a_recording_after_the_probes_is_not_guessed(capsys):
    assert run(["compare", "--probe", "right.har", "session.har"]) == 1
    assert "before --probe" in capsys.readouterr().err


def test_a_folder_is_compared_with_its_handlers_and_its_ignored_members(tmp_path, capsys):
    code = """
        app = App()
        @app.get("/pets/{id}")
        def get_pet(call, id: int):
            return {**call.table("/pets")[id], "name": "Max", "took": 1}
    """
    write_folder(tmp_path / "env", code, recording=SESSION, settings='[check]\nignore = ["took"]')
    save("max.har", [entry("GET /pets/1", REX | {"name": "Max", "took": 7}), entry("GET /pets/2", TOM)])
    assert run(["compare", "env", "--probe", "max.har"]) == 0
    (miss,) = json.loads(capsys.readouterr().out)["probes"][0]["misses"]
    assert (miss["tool"], miss["target"]) == ("get_pet", "/pets/2")


def test_a_recording_that_was_learned_from_shows_no_clock_as_different():
    capture = files.read_capture(corpus.session("prefect"))
    misses = compare_captures(capture, capture).probes[0].misses
    clocks = [one for miss in misses for one in miss.differences if read_clock(str(one.expected))]
    assert [one for one in clocks if read_clock(str(one.actual))] == []


def test_a_streamed_list_is_compared_by_its_rows(compare):
    lines = "".join(json.dumps(pet) + "\n" for pet in (REX, TOM))
    save("session.har", [entry("GET /pets", text=lines, media="application/x-ndjson"), *SESSION[1:]])
    assert compare("--probe session.har")[1]["exact"] == 1
