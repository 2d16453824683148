import re
from collections import Counter
from functools import cache

import pytest

from rea_env.lexicon import plural
from rea_env.tasks.format import write_tasks
from rea_env.tasks.generation import wording
from rea_env.tasks.generation.generator import generate, split
from tests.recordings import APPLICATIONS
from tests.tasks.playing import environment, play, rows_of, sender


@cache
def generated(application, count=24, seed=1):
    return generate(environment(application).world, count, seed)


def rows(*settings):
    return rows_of(write_tasks(generated(*settings)).decode())


@pytest.mark.parametrize("application", APPLICATIONS)
def test_tasks_can_be_solved_from_outside(application):
    env = environment(application)
    assert len({row["prompt"] for row in rows(application)}) == 24
    for row in rows(application):
        episode = env.episode(row)
        assert episode.fork().grade(row["prompt"])["reward"] == 0
        play(row["solution"], sender(episode))
        assert {call["source"] for call in episode.trace()} == {"state"}
        assert episode.grade(f"I looked, and the result is {row.get('answer')}.")["reward"] == 1, row[
            "prompt"
        ]
        assert not any(tool["name"] in row["prompt"] for tool in env.tools)
        assert not re.search(r"[0-9a-f]{12}|\bid\b|None|\{", row["prompt"].replace('"None"', ""))


def test_no_task_holds_a_generated_value():
    """With more entities in the state, new ones get other ids."""
    more = [{"method": "POST", "target": target, "json": {}} for target in ("/authors", "/books", "/reviews")]
    creating = [row for row in rows(None, 200) if row["shape"].startswith("create-")]
    assert len(creating) > 5
    for row in creating:
        episode = environment().episode(row | {"setup": more})
        play(row["solution"], sender(episode))
        assert episode.grade()["reward"] == 1


def test_counts_and_look_ups_agree_with_the_data():
    books = environment().episode().request("GET", "/books").body
    checked = 0
    for row in rows(None, 200):
        if genre := re.match(r'How many books have the genre "(\w+)"\?', row["prompt"]):
            assert row["answer"] == sum(book["genre"] == genre[1] for book in books)
        elif above := re.match(r"How many books have a price above ([\d.]+)\?", row["prompt"]):
            assert row["answer"] == sum(book["price"] > float(above[1]) for book in books)
        elif asked := re.match(r'What is the (\w+) of the book "([^"]+)"\?', row["prompt"]):
            assert [row["answer"]] == [book[asked[1]] for book in books if book["title"] == asked[2]]
        else:
            continue
        checked += 1
    assert checked >= 3


def test_every_form_appears():
    forms = {row["shape"].partition(" ")[0] for row in rows(None, 200)}
    assert {
        "look-up",
        "filter",
        "count",
        "relation",
        "create",
        "update",
        "find-and-update",
        "update-all",
    } <= forms
    assert {"create-and-link", "move-and-delete"} <= forms


def test_a_count_is_not_asked_where_a_list_hides_some_matches():
    closed = (
        environment("gitea")
        .episode()
        .request("GET", "/api/v1/repos/mira/tide-tables/issues?state=closed")
        .body
    )
    labels = {label["name"] for issue in closed for label in issue["labels"]}
    vague = {f'How many issues in the repository "tide-tables" have the label "{name}"?' for name in labels}
    assert vague and not any(row["prompt"].startswith(tuple(vague)) for row in rows("gitea", 60))


def test_no_answer_is_worth_guessing():
    for application in (None, "mailpit"):
        answers = Counter(str(row["answer"]) for row in rows(application, 200) if "answer" in row)
        assert max(answers.values()) <= 5 < len(answers)


def test_the_seed_decides():
    world = environment().world
    assert generate(world, 24, 1) == generated(None) != generate(world, 24, 2)


def test_a_shape_is_held_out_for_every_seed():
    training, evaluation = split([*generated(None, 200), *generated(None, 24, 2)], 0.25)
    assert {task.shape for task in training}.isdisjoint(task.shape for task in evaluation)
    assert 25 < len(evaluation) < 90


@pytest.mark.parametrize(
    ("path", "name"),
    [
        (("dueDate",), "due date"),
        (("info", "run_name"), "name"),
        (("assigned_to",), "assignee"),
        (("status", "state"), "state"),
        (("born",), '"born" value'),
        (("free_shipping_from",), '"free shipping from" field'),
    ],
)
def test_field_names_read_as_nouns(path, name):
    assert wording.field_name(wording.field_words(path, "run")) == name


def test_numbers_and_entries_read_as_english():
    assert [wording.counted(n, "hours") for n in (1, 1.5)] == ["1 hour", "1.5 hours"]
    paths = (("parameters", "days"), ("status", "state"), ("attributes", "name"))
    assert list(map(wording.entry_name, paths)) == ['"days" parameter', None, None]


@pytest.mark.parametrize("word", ["assignee", "status", "category", "address", "release", "alias"])
def test_singular_undoes_plural(word):
    assert wording.singular(plural(word)) == word


@pytest.mark.parametrize(
    "value", ['a "b"', "a\nb", "{saved:x}", "<b>", "2026-01-01T10:00", "\u202eab", 1767333600000]
)
def test_what_no_prompt_quotes(value):
    assert not wording.is_sayable(value)
