import json
import pickle
import shutil
from collections import Counter
from functools import cache

import pytest

import rea_env
from rea_env.cli import main
from rea_env.errors import InvalidRequest
from rea_env.tasks.generation.generator import grow_worlds
from rea_env.tasks.proving import Prover
from rea_env.tasks.reading import read_task
from tests.tasks.playing import SAMPLE, environment, play, rows_of, sample, sender

FROZEN = SAMPLE.with_name("library-2.jsonl")


@cache
def grown(application=None, scale=8, seed=1, pools=()):
    [world] = grow_worlds(environment(application).world, 1, scale, seed, dict(pools), "w")
    return world


def entities(world, type_name):
    held = json.loads(world.document)["rea_state"]["entities"]
    return [each["fields"] for each in held if each["type"].endswith(type_name)]


def test_a_world_is_larger_and_its_references_hold():
    books, authors = entities(grown(), "/books"), entities(grown(), "/authors")
    assert (len(books), len(authors)) == (18 * 8, 8 * 8)
    assert {book["authorId"] for book in books} <= {author["id"] for author in authors}
    assert {type(book["pages"]) for book in books if "pages" in book} == {int}
    assert len({book["genre"] for book in books if "genre" in book}) < 12
    titles = [book["title"] for book in books]
    assert sum(any(one != other and other.startswith(one) for other in titles) for one in titles) >= 5


def test_counters_and_closed_twins():
    world = grown("gitea", 10)
    issues = entities(world, "/issues")
    for repo in entities(world, "/repos/mira"):
        own = [issue for issue in issues if issue["repository"]["name"] == repo["name"]]
        assert sorted(issue["number"] for issue in own) == list(range(1, len(own) + 1))
        assert repo["open_issues_count"] == sum(issue["state"] == "open" for issue in own)
    titles = Counter((issue["repository"]["name"], issue["title"]) for issue in issues)
    twins = [issue for issue in issues if titles[issue["repository"]["name"], issue["title"]] > 1]
    assert "closed" in {issue["state"] for issue in twins}


def test_codes_stay_distinct_and_look_alikes_are_not_stacked():
    world = grown("depot", 4)
    numbers = [customer["account_no"] for customer in entities(world, "/customers")]
    assert len(set(numbers)) == len(numbers) == 40
    assert all(book["title"].count("(") < 2 for book in entities(grown(), "/books"))


def test_the_seed_decides_and_pools_come_first():
    assert (
        grow_worlds(environment().world, 1, 8, 1, {}, "w")[0].document
        == grown().document
        != grown(seed=2).document
    )
    world = grown(scale=3, pools=(("author.country", ("Atlantis",)), ("genre", ("opera",))))
    assert {author.get("country") for author in entities(world, "/authors")[8:]} <= {"Atlantis", None}
    assert "opera" in {book.get("genre") for book in entities(world, "/books")}


def test_a_world_lies_beside_its_file_and_is_loaded_once(tmp_path):
    out = tmp_path / "a" / "t.jsonl"
    out.parent.mkdir()
    flags = ["--count", "12", "--worlds", "2", "--scale", "3", "--out", str(out), "--count-undone"]
    assert main.run(["tasks", "generate", "--example", *flags]) == 0
    moved = shutil.move(out.parent, tmp_path / "b") / "t.jsonl"
    rows, env = rows_of(moved.read_text()), rea_env.load(rea_env.EXAMPLE, tasks=moved)
    snapshots = set()
    for row in rows:
        assert row["checks"][-1] == {"untouched": True}
        episode = env.episode(row)
        play(row["solution"], sender(episode))
        assert episode.grade(row.get("answer"))["reward"] == 1
        episode.reset()
        assert len(episode.request("GET", "/books").body) == 18 * 3
        snapshots.add(env.tasks[row["id"]].start.snapshot(env.world))
    assert len(snapshots) == 2
    assert Prover(env.world).prove(pickle.loads(pickle.dumps(env.tasks[rows[0]["id"]]))).failures == []
    with pytest.raises(InvalidRequest, match="which is not loaded"):
        environment().episode(rows[0])
    shutil.rmtree(moved.with_name("t.worlds"))
    with pytest.raises(InvalidRequest, match=r"world file .* does not exist"):
        rea_env.load(rea_env.EXAMPLE, tasks=moved)


def test_a_doubt_about_a_page_is_none_about_the_grade():
    episode = environment().episode(read_task(sample("price")).starting_in(grown()))
    assert episode.request("GET", "/books").approximate
    assert episode.grade()["trainable"]


@pytest.mark.parametrize("name", ["../secret.json", "/etc/passwd", "a/../../b", ".env", "C:\\x"])
def test_a_row_names_no_file_elsewhere(name):
    with pytest.raises(InvalidRequest, match="/world must be"):
        environment().episode(sample("price", world=name))


def test_the_frozen_file_of_version_2():
    env = rea_env.load(rea_env.EXAMPLE, tasks=FROZEN)
    assert {task.kind for task in env.tasks.values()} == {"question", "change", "refusal"}
    assert [Prover(env.world).prove(task).failures for task in env.tasks.values()] == [[]] * len(env.tasks)
