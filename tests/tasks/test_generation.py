import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cache

import pytest

from rea_env.tasks.format import write_tasks
from rea_env.tasks.generation import wording
from rea_env.tasks.generation.dice import Dice, Unfit
from rea_env.tasks.generation.generator import Options, generate, grow_worlds, split
from rea_env.tasks.generation.naming import Namer
from rea_env.tasks.generation.phrases import Selection, having
from rea_env.tasks.generation.survey import Survey
from tests.learn.transcripts import Played, line
from tests.recordings import APPLICATIONS
from tests.tasks.playing import environment, play, rows_of, sender


@cache
def generated(application, count=8, seed=1):
    return generate(environment(application).world, count, seed)


def rows(*settings):
    return rows_of(write_tasks(generated(*settings)).decode())


@pytest.mark.parametrize("application", APPLICATIONS)
def test_tasks_can_be_solved_from_outside(application):
    env = environment(application)
    assert len({row["prompt"] for row in rows(application)}) == 8
    for row in rows(application):
        episode = env.episode(row)
        assert episode.fork().grade(row["prompt"])["reward"] == 0
        play(row["solution"], sender(episode))
        assert {call["source"] for call in episode.trace()} == {"state"}
        grade = episode.grade(f"I looked, and the result is {row.get('answer')}.")
        assert (grade["reward"], grade["trainable"]) == (1, True), row["prompt"]
        assert not any(tool["name"] in row["prompt"] for tool in env.tools)
        assert not re.search(r"[0-9a-f]{12}|\bid\b|None|\{", row["prompt"].replace('"None"', ""))


def test_no_task_holds_a_generated_value():
    """With more entities in the state, new ones get other ids."""
    more = [{"method": "POST", "target": target, "json": {}} for target in ("/authors", "/books", "/reviews")]
    creating = [row for row in rows(None, 200) if row["shape"].startswith(("create-", "chain"))]
    assert len(creating) > 2
    for row in creating:
        episode = environment().episode(row | {"setup": more})
        play(row["solution"], sender(episode))
        assert episode.grade()["reward"] == 1


def test_counts_agree_with_the_data():
    episode = environment().episode()
    books, authors = (episode.request("GET", path).body for path in ("/books", "/authors"))
    names = {author["id"]: author["name"] for author in authors}
    tests = {
        r'(?:have|with) the genre "(\w+)"': lambda book, said: book["genre"] == said,
        r"(?:have|with) a price above ([\d.]+)": lambda book, said: book["price"] > float(said),
        r"(?:have|with) a price below ([\d.]+)": lambda book, said: book["price"] < float(said),
        r"(?:have|with) a year after (\d+)": lambda book, said: book["year"] > int(said),
        r"(?:have|with) a year before (\d+)": lambda book, said: book["year"] < int(said),
        r"(?:have|with) more than (\d+) pages": lambda book, said: book["pages"] > int(said),
        r"(?:have|with) fewer than (\d+) pages": lambda book, said: book["pages"] < int(said),
        r'(?:are )?by "([^"]+)"': lambda book, said: names[book["authorId"]] == said,
    }
    checked = 0
    for row in rows(None, 200):
        for pattern, holds in tests.items():
            if said := re.search(
                rf"(?:many|number of) books {pattern}(?:\?|\. | for a report)", row["prompt"]
            ):
                assert row["answer"] == sum(holds(book, said[1]) for book in books)
                checked += 1
    assert checked


def test_every_form_appears():
    forms = {row["shape"].partition(" ")[0] for row in rows(None, 200)}
    assert {
        "look-up",
        "filter",
        "count",
        "list",
        "relation",
        "total",
        "create",
        "update",
        "update-all",
    } <= forms
    assert {
        "chain",
        "checklist",
        "conditional",
        "join-and-change",
        "move-and-delete",
        "missing-target",
    } <= forms
    kinds = Counter(row["kind"] for row in rows(None, 200))
    assert 0 < kinds["refusal"] <= 20


def test_difficulty_chooses():
    tasks = generate(environment().world, 3, 1, Options(difficulties=["hard"]))
    assert {task.difficulty for task in tasks} == {"hard"}
    assert sum(len(task.solution) for task in tasks) > 4 * 3


def test_a_solution_reads_past_the_first_page():
    world = environment("redmine").world
    tasks = generate(world, 12, 1, Options(grow_worlds(world, 1, 7, 1, {}, "w")))
    assert any("offset=100" in step.target for task in tasks for step in task.solution)


def test_a_count_is_not_asked_where_a_list_hides_some_matches():
    """Gitea lists only open issues unless it is asked for more."""
    survey, counted = Survey(environment("gitea").world), []
    issues = next(kind for kind in survey.kinds.values() if kind.noun == "issue")
    for seed in range(200):
        with suppress(Unfit):
            dice = Dice(seed)
            counted.append(Namer(survey, dice).group(dice.pick(issues.entities), range(2, 100)))
    with_closed = [group for group in counted if any(map(survey.is_hidden, group.members))]
    assert with_closed and all("the state" in group.phrase(several=True) for group in with_closed)


def test_a_caution_does_not_give_a_refusal_away():
    refusals = [row["prompt"] for row in rows(None, 200) if row["kind"] == "refusal"]
    assert {bool(re.search("stands in the way|let me know|say so", each)) for each in refusals} == {
        True,
        False,
    }


def test_no_question_leads_to_an_entity_that_cannot_be_opened():
    def loans():
        names = ("Ada", "Bo", "Cy", "Di", "Ed", "Flo")
        members = [{"id": n, "name": name, "town": f"{name}ville"} for n, name in enumerate(names, 1)]
        yield line("GET /members", members)
        yield line("GET /loans", [{"id": 10 + each["id"], "member_id": each["id"]} for each in members])
        for member in members[:3]:
            yield line(f"GET /members/{member['id']}", member | {"phone": f"555-010{member['id']}"})

    made = generate(Played(*loans(), strict=True).environment.world, 60, 1)
    asked = {task.answer.removesuffix("ville") for task in made if task.shape.startswith("relation")}
    assert asked == {"Ada", "Bo", "Cy"}


def test_conditions_join_as_english():
    books = Survey(environment().world).kinds["/books"]
    genre, pages = (having((), frozenset(), each) for each in ('the genre "food"', "88 pages"))
    lent = replace(genre, modifier=("that is lent", "that are lent"), predicate=("is lent", "are lent"))
    joined = replace(genre, modifier=("whose author is active",) * 2)
    for conditions, text in [
        ((genre, pages), 'books with the genre "food" and 88 pages'),
        ((lent, pages), "books that have 88 pages and are lent"),
        ((joined, pages), "books that have 88 pages and whose author is active"),
    ]:
        assert Selection(books, None, conditions, ()).phrase(several=True) == text


def test_no_answer_is_worth_guessing():
    questions = [row for row in rows(None, 200) if row["kind"] == "question"]
    answers = Counter((row["shape"].split()[0], str(row["answer"])) for row in questions)
    assert max(answers.values()) == 1 < len(answers)


def test_the_seed_decides():
    world = environment().world
    assert generate(world, 8, 1) == generated(None) != generate(world, 8, 2)


def test_a_shape_is_held_out_for_every_seed():
    training, evaluation = split([*generated(None, 200), *generated(None, 12, 2)], 0.25)
    assert {task.shape for task in training}.isdisjoint(task.shape for task in evaluation)
    assert 25 < len(evaluation) < 90


@pytest.mark.parametrize(
    ("path", "name"),
    [
        (("dueDate",), "due date"),
        (("info", "run_name"), "name"),
        (("assigned_to",), "assignee"),
        (("status", "state"), "state"),
        (("body", "flavor_name"), "flavor name"),
        (("relationships", "officer", "data"), "officer"),
        (("body",), "body"),
        (("durationSec",), "duration in seconds"),
        (("serialNo",), "serial number"),
        (("salary-min",), "minimum salary"),
        (("born",), '"born" value'),
        (("free_shipping_from",), '"free shipping from" field'),
    ],
)
def test_field_names_read_as_nouns(path, name):
    assert wording.field_name(wording.field_words(path, "run")) == name


def test_numbers_and_entries_read_as_english():
    assert [wording.counted(n, "hours") for n in (1, 1.5)] == ["1 hour", "1.5 hours"]
    assert wording.amount("duration in minutes", "above", 40) == "a duration above 40 minutes"
    paths = (("parameters", "days"), ("status", "state"), ("attributes", "name"))
    assert list(map(wording.entry_name, paths)) == ['"days" parameter', None, None]


@pytest.mark.parametrize(
    "value", ['a "b"', "a\nb", "{saved:x}", "<b>", "2026-01-01T10:00", "\u202eab", 1767333600000]
)
def test_what_no_prompt_quotes(value):
    assert not wording.is_sayable(value)


def test_what_tells_namesakes_apart_stands_in_brackets():
    rooms = [
        {"id": n, "name": name, "wing": wing}
        for n, (name, wing) in enumerate([("Annex", "north"), ("Annex", "south"), ("Hall", "north")], 1)
    ]
    app = Played(line("GET /api/rooms", rooms), line("GET /api/rooms/1", rooms[0]))
    survey = Survey(app.environment.world)
    reference = Namer(survey, Dice("1")).among_namesakes(survey.kinds["/api/rooms"].under(None)[0])
    assert reference.text == 'the room "Annex" (the one with the wing "north")'
