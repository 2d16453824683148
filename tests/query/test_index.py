"""What episodes share of a list never changes an answer, and holds no caller's text."""

import gc
import random

import pytest

import rea_env
from benchmarks import tracker
from rea_env.runtime.query import Table, select
from rea_env.runtime.query.index import BaseList, EpisodeTable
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
    "sort=rating,-title&limit=7", "id_gte=9&status=published&sort=title",
]  # fmt: skip


@pytest.mark.parametrize("size", [30, 400])
def test_an_episodes_table_lists_what_a_plain_one_does(size):
    dice = random.Random(size)

    def book(id):
        return {name: dice.choice(BOOKS)[name] for name in BOOKS[0]} | {"id": id}

    base = BaseList({2 * id: book(id) for id in range(size)}, Shared(size))
    for _ in range(25):
        changed = {}
        for index in dice.sample(range(2 * size + 9), dice.choice([0, 1, 1, 6, size // 4])):
            repriced = index in base.rows and {**base.rows[index], "price": dice.randrange(40)}
            changed[index] = dice.choice([book(index), None, *[repriced or None] * 2])
        rows = [row for _, row in sorted((base.rows | changed).items()) if row]
        for request in REQUESTS:
            table = EpisodeTable(base, changed, LINKS, {}, lambda field: True)
            ours, plain = (select(QUERY, Ask(request).sent, each) for each in (table, Table(rows, LINKS)))
            assert [table.rows[index] for index in ours.matched] == [rows[index] for index in plain.matched]
            assert (ours.total, len(ours.listed), len(table)) == (plain.total, len(plain.listed), len(rows))


def test_what_is_shared_stays_within_its_budget():
    shared = Shared(0)
    for key in range(100):
        shared.put(key, key, 1_000_000)
        shared.get(0)
    assert [key for key in range(100) if shared.get(key) is not None] == [0, 97, 98, 99]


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
