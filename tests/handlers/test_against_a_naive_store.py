"""Random handlers, in interleaved episodes and forks, against dicts that are deep-copied for every call."""

import copy
import inspect
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rea_env import Refuse
from rea_env.errors import NotLearned
from tests.folders import load_folder

ROWS = [{"id": n, "group": n % 2, "tags": ["a"], "meta": {"seen": [n], "flag": 1}} for n in (1, 2, 3)]


def run(table, where, steps):
    """What a handler does. It holds rows across steps, as real ones do."""
    held, seen = [], []
    for step, key, value in steps:
        row = table.get(key)
        if step == "refuse":
            raise Refuse(409, seen)
        if step == "crash":
            raise RuntimeError
        if step == "put":
            table[key] = {"id": key, "group": value, "tags": [], "meta": {}}
        elif step == "where":
            seen.append([one["id"] for one in where(group=value)])
        elif step == "keys":
            seen.append([len(table), *table])
        elif step == "later" and held:
            held[0].setdefault("meta", {})["late"] = value
        elif row is not None:
            held.append(row)
            if step == "delete":
                del table[key]
            elif step == "set":
                row["group"] = value
            elif step == "append":
                row["tags"].append(value)
            elif step == "nest":
                row.setdefault("meta", {}).setdefault("seen", []).insert(0, {"deep": [value]})
            elif step == "flag":
                row.setdefault("meta", {})["flag"] = [True, 1, 1.0][value]
            elif step == "drop":
                row.pop("meta", None)
            elif step == "share" and 1 in table:
                table[1]["tags"] = list(row["tags"])
    return [seen, list(table.values())]


HANDLER = """
app = App()
app.table("things")

@app.post("/run/{name}")
def run_steps(call, name):
    table = call.table(name)
    return run(table, table.where, call.json)
"""

STEPS = ["put", "where", "keys", "later", "delete", "set", "append", "nest", "flag", "drop", "share"]
step = st.tuples(st.sampled_from([*STEPS * 3, "refuse", "crash"]), st.integers(1, 5), st.integers(0, 2))
move = st.tuples(
    st.sampled_from(["call"] * 5 + ["fork", "reset"]), st.integers(0, 9), st.lists(step, max_size=8)
)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    code = inspect.getsource(run) + HANDLER
    return load_folder(tmp_path_factory.mktemp("naive"), code, things=ROWS, authors=ROWS)


def naive_call(rows, steps):
    """The status, the body and the rows afterwards."""
    after = copy.deepcopy(rows)

    def where(group):
        return [row for row in after.values() if row["group"] == group]

    try:
        return 200, run(after, where, steps), after
    except Refuse as refusal:
        return 409, refusal.body, rows
    except RuntimeError:
        return None, None, rows


@pytest.mark.parametrize(("name", "collection"), [("things", "things"), ("authors", "/authors")])
@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(moves=st.lists(move, min_size=3, max_size=12))
def test_episodes_agree_with_deep_copies(environment, name, collection, moves):
    start = {row["id"]: row for row in ROWS}
    pairs = [[environment.episode(), start], [environment.episode(), start]]
    for kind, index, steps in moves:
        pair = episode, rows = pairs[index % len(pairs)]
        if kind == "fork":
            pairs.append([episode.fork(), rows])
        elif kind == "reset":
            episode.reset()
            pair[1] = start
        else:
            status, body, pair[1] = naive_call(rows, steps)
            try:
                answer = episode.request("POST", f"/run/{name}", json=steps)
                # As text, which tells true from 1.
                assert (answer.status, json.dumps(answer.body)) == (status, json.dumps(body))
            except NotLearned:
                assert status is None
    for episode, rows in pairs:
        entities = episode.state()["rea_state"]["entities"]
        stored = [one["fields"] for one in entities if one["type"] == collection]
        assert json.dumps(stored, sort_keys=True) == json.dumps(list(rows.values()), sort_keys=True)
