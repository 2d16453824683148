"""What episodes share of a list never changes an answer, and holds no caller's text."""

import gc
import random
from itertools import product
from typing import get_args

import pytest

import rea_env
from benchmarks import tracker
from rea_env.errors import NotLearned
from rea_env.model.query import Comparison, Fixed, Operator, Order, SortKey
from rea_env.runtime.query import Table, select
from rea_env.runtime.query.bitmaps import bitmap_of, places_in
from rea_env.runtime.query.episode_table import BaseTable, EpisodeTable
from rea_env.runtime.query.shared import Shared
from tests.query.shelf import BOOKS, LINKS, Application, Ask, above, equal

QUERY = Application(by="status -year").learn(
    Ask(""),
    Ask("status=draft,archived", equal("status", "draft", "archived")),
    Ask("year_gte=2015", above("year", 2014)),
    Ask("sort=-price&limit=3&offset=2", by="-price", start=2, size=3),
    Ask("sort=title", by="title"),
)
REQUESTS = [
    "", "status=draft", "status=draft,archived&limit=5&offset=9", "status=lost", "year_gte=2010&sort=-price",
    "sort=rating,-title&limit=7", "id_gte=9&status=published&sort=title", "limit=9&offset=395",
    "year_gte=2000&year_lt=2020&sort=price&limit=4&offset=150",
]  # fmt: skip
VALUES = [
    None, True, False, 0, 1, 7, 7.5, -3, "7", "1", "", "true", "Sea", "sea", "a sea\nbed", "null", [], {},
    ["sea", 7], ["Bed", "sea"], [1, 9], "2024-03-02", "2024-03-02T10:00:00Z", "2024-03-02T11:00:00+01:00",
    1709373600, 1709373600000,
]  # fmt: skip


@pytest.mark.parametrize("size", [30, 400])
def test_an_episodes_table_lists_what_a_plain_one_does(size):
    dice = random.Random(size)

    def book(id):
        return {name: dice.choice(BOOKS)[name] for name in BOOKS[0]} | {"id": id}

    base = BaseTable({2 * id: book(id) for id in range(size)}, LINKS, Shared(size))
    for _ in range(25):
        changed = {}
        for index in dice.sample(range(2 * size + 9), dice.choice([0, 1, 1, 6, size // 8, size // 2])):
            repriced = index in base.rows and {**base.rows[index], "price": dice.randrange(40)}
            changed[index] = dice.choice([book(index), None, *[repriced or None] * 2])
        rows = {index: row for index, row in sorted((base.rows | changed).items()) if row}
        indexes = list(rows)
        for request in REQUESTS:
            tables = EpisodeTable(base, changed), Table(list(rows.values()), LINKS)
            ours, plain = (select(QUERY, Ask(request).sent, each) for each in tables)
            matched = [indexes[at] for at in plain.matched]
            assert list(ours.matched) == matched
            assert list(ours.listed) == [indexes[at] for at in plain.listed]
            assert (ours.total, ours.approximate, len(tables[0])) == (
                plain.total,
                plain.approximate,
                len(rows),
            )
            for index in [*list(changed)[:3], 2, 3]:
                assert (index in ours.matched) == (index in matched)
                assert index not in matched or ours.matched.index(index) == matched.index(index)


@pytest.mark.parametrize("operator", get_args(Operator))
def test_an_index_keeps_the_rows_that_a_comparison_holds_for(operator):
    dice = random.Random(operator)
    rows = {n: {"a": dice.choice([*VALUES, n]), "b": dice.choice(VALUES)} for n in range(300)}
    base, keys = BaseTable(rows, {}, Shared(10_000)), [SortKey(("b",), True)]
    for operand, several in product([*VALUES, '"sea"', "bed sea", "2024-03", "1..60"], [False, True]):
        negated, every, whole_days, both = (dice.random() < 0.3 for _ in range(4))
        fields = (("a",), ("b",))[: 1 + both]
        comparison = Comparison(fields, operator, negated, every, whole_days=whole_days)
        test = Fixed(comparison, [operand, dice.choice(VALUES)] if several else operand)
        try:
            expected, _ = base.find(test, (), keys, Order())
        except NotLearned:
            continue
        assert list(EpisodeTable(base, {}).find(test, (), keys, Order())[0]) == expected, test


def test_any_run_of_a_bitmaps_places_can_be_read():
    dice = random.Random(1)
    for size, count in product([70, 5000, 90_000], [1, 7, 70]):
        places = sorted(dice.sample(range(size), count))
        bitmap = bitmap_of(places + places[:1], size)
        for skip, take in [(0, count), (count - 1, 1), (count // 3, count // 2), (count, 0)]:
            assert places_in(bitmap, skip, take) == places[skip : skip + take]


def test_what_is_shared_stays_within_its_budget_keys_included():
    shared = Shared(0, spare=4_100_000)
    for key in range(100):
        shared.put(key, key, 1_000_000)
        shared.get(0)
    shared.put("too large to be worth the others", True, 5_000_000)
    assert [key for key in range(100) if shared.get(key) is not None] == [0, 97, 98, 99]
    shared.put("a made-up field" * 100_000, True, 0)
    assert [key for key in range(100) if shared.get(key) is not None] == [98, 99]


def test_counters_and_copies_are_filtered_and_sorted_as_an_episode_has_them(tmp_path):
    environment = rea_env.load(
        tracker.write_capture(tmp_path, searches=True), state=tracker.state_of_size(1000)
    )
    episode = environment.episode()

    def listed(**asked):
        return [each["id"] for each in episode.call("get_projects", {"limit": 1000, **asked}).body]

    assert (listed(task_count_gte=2), listed(owner="Zora")) == ([], [])
    episode.call("post_tasks", {"body": {"title": "Plan", "project_id": 7}})
    episode.call("patch_users_by_id", {"id": 2, "body": {"name": "Zora"}})
    assert listed(task_count_gte=2) == listed(sort="-task_count")[:1] == [7]
    assert sorted(listed(owner="Zora")) == sorted(listed(owner_id=2)) == list(range(1, 896, 5))
    assert environment.episode().call("get_projects", {"task_count_gte": 2}).body == []


@pytest.mark.parametrize("entities", [100, 1000])
def test_episodes_see_their_own_writes_and_leave_no_text_behind(tmp_path, entities):
    environment = rea_env.load(tracker.write_capture(tmp_path), state=tracker.state_of_size(entities))
    asked = {"stage": "open", "limit": 2}
    before = environment.episode().call("get_projects", asked).body
    with environment.episode() as episode:
        episode.call("post_projects", {"body": {"code": "a-" + "only-mine", "stage": "open", "owner_id": 1}})
        episode.call("patch_projects_by_id", {"id": before[0]["id"], "body": {"stage": "done"}})
        assert [each["code"] for each in episode.call("get_projects", asked).body][1:] == [before[1]["code"]]
        assert episode.call("get_projects", {"stage": "-".join(["only", "mine", "too"])}).body == []
    assert environment.episode().call("get_projects", asked).body == before
    del episode
    gc.collect()
    texts = [each for holder in gc.get_objects() for each in gc.get_referents(holder) if type(each) is str]
    assert not [text for text in texts if text.startswith("only-mine-") and text.endswith("too")]


@pytest.mark.parametrize(
    ("operator", "operand", "kept"),
    [
        ("prefix", "bed", [0, 3]), ("suffix", "SEA", [0, 3]), ("contains", "dsea", []),
        ("contains", "", [0, 1, 3]),
        ("like", "bed", [0]), ("like", "%bed", [0, 1]), ("like", "%d s%", [3]), ("like", "b_d%", [0, 3]),
    ],
)  # fmt: skip
def test_a_search_keeps_a_rows_texts_apart(operator, operand, kept):
    rows = {n: {"a": value} for n, value in enumerate([["Bed", "sea"], "a sea\nbed", None, "bed sea"])}
    base, test = BaseTable(rows, {}, Shared(100)), Fixed(Comparison((("a",),), operator), operand)
    for table in (base, EpisodeTable(base, {})):
        assert list(table.find(test, (), (), Order())[0]) == kept
