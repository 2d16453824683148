import json
from itertools import permutations

import pytest

from rea_env.errors import InvalidRequest
from rea_env.tasks.format import write_tasks
from rea_env.tasks.matching import holds, pair_off
from rea_env.tasks.proving import Prover
from rea_env.tasks.reading import read_checks, read_tasks
from rea_env.tasks.saved import fill, fill_text
from tests.tasks.playing import SAMPLE, environment, sample


def test_the_frozen_sample_opens_whole_and_is_proven():
    tasks = read_tasks(SAMPLE.read_bytes(), "sample")
    assert write_tasks(tasks.values()) == SAMPLE.read_bytes()
    prover = Prover(environment().world)
    assert [prover.prove(task).failures for task in tasks.values()] == [[]] * 6


def test_files_as_editors_save_them():
    text = SAMPLE.read_text().replace("\n", "\r\n\r\n").replace("Let loans", "Let\u2028loans")
    for encoding in ("utf-8-sig", "utf-16"):
        assert len(read_tasks(text.encode(encoding), "f")) == 6
    assert len(read_tasks(SAMPLE.read_bytes().replace(b"\n", b"\r"), "f")) == 6


def test_tasks_that_went_through_doubles_are_proven():
    rows = [json.loads(line, parse_int=float) for line in SAMPLE.read_text().splitlines()]
    tasks = read_tasks("\n".join(map(json.dumps, rows)).encode(), "f")
    prover = Prover(environment().world)
    assert [prover.prove(task).failures for task in tasks.values()] == [[]] * 6
    assert holds("7", 7.0)
    assert holds("7.0", 7.0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 3}, "later format"),
        ({"version": True}, "/version must be of type number"),
        ({"version": None}, "/version must be 1 or 2"),
        ({"id": " "}, "/id is blank"),
        ({"id": 3}, "/id must be of type string"),
        ({"kind": "update"}, "/kind must be one of: question, change"),
        ({"kind": "question"}, "/answer is missing"),
        ({"answer": {}}, "/answer must be a number"),
        ({"promt": "x"}, "did you mean prompt"),
        ({"prompt": "{saved:book}"}, '/prompt uses "book"'),
        ({"checks": []}, "doing nothing would pass"),
        ({"checks": "x"}, "/checks must be of type array"),
        ({"checks": [{"changed": "/books"}]}, "/checks/0 must have exactly one"),
        ({"checks": [{"deleted": "/books"}]}, "/checks/0/id is missing"),
        ({"checks": [{"deleted": "/books", "id": None}]}, "/checks/0/id must be a string or a number"),
        ({"checks": [{"deleted": "/books", "id": "{saved:book}"}]}, '/checks/0 uses "book"'),
        ({"checks": [{"updated": "/books", "id": 1, "fields": {}}]}, "/checks/0/fields must name a field"),
        ({"solution": [{"method": "GET", "target": "books"}]}, "/solution/0/target must be a path"),
        ({"solution": [{"method": "", "target": "/"}]}, "/solution/0/method"),
        ({"solution": [{"method": "GET", "target": "/", "save": {"a": "id"}}]}, "JSON pointer"),
        (
            {"solution": [{"method": "GET", "target": "/", "save": {"a": 1}}]},
            "/save/a must be of type string",
        ),
        ({"solution": [{"method": "GET", "target": "/", "save": {"a b": "/id"}}]}, "must be named with"),
        (
            {"solution": [{"method": "GET", "target": "/{saved:a}", "save": {"a": "/id"}}]},
            "nothing before it",
        ),
    ],
)
def test_a_bad_row_is_located(changes, message):
    data = f"{json.dumps(sample('loans'))}\n{json.dumps(sample('price', **changes))}".encode()
    with pytest.raises(InvalidRequest, match=r"^Line 2 of the task file f") as raised:
        read_tasks(data, "f")
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\n", "holds no task"),
        (b"{", "not JSON"),
        (b"// mine\n{}", "has a comment at column 1"),
        (b"```json\n{}\n```", "Markdown code fence"),
        (b'{"version": 1,}', "trailing comma"),
        (b"[\n{}\n]", "one JSON document"),
        (b'{\n"version": 1\n}', "one JSON document"),
        (b"[]", "of type object"),
        (SAMPLE.read_bytes() * 2, "repeats"),
    ],
)
def test_a_bad_file(data, message):
    with pytest.raises(InvalidRequest, match=message):
        read_tasks(data, "f")


@pytest.mark.parametrize("checks", [[], None, {}, [{"answer": None}], [{"deleted": "/a", "id": "{saved:x}"}]])
def test_checks_that_cannot_stand_alone(checks):
    with pytest.raises(InvalidRequest):
        read_checks(checks)


def test_a_saved_value_keeps_its_type_only_when_alone():
    saved = {"n": 7, "name": "a/b {saved:n}"}
    assert fill({"id": "{saved:n}", "see": ["#{saved:n}", "{saved:name}"]}, saved) == {
        "id": 7,
        "see": ["#7", "a/b {saved:n}"],
    }
    assert fill_text("/x/{saved:name}", {"name": "a/b&c"}, in_url=True) == "/x/a%2Fb%26c"


def test_pairing_does_not_depend_on_order():
    for fits in permutations([[0, 1, 2], [0, 1], [0]]):
        assert sorted(pair_off(fits).values()) == [0, 1, 2]
    assert len(pair_off([[0], [0], [0, 1]])) == 2
