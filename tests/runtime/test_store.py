"""Forks share what they can, and lists read stored rows. Neither may show."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rea_env
from benchmarks import tracker
from rea_env.runtime.store import Base, Store

BASE = {serial: {"shelf": serial % 2} for serial in range(1, 4)}
INDEXES = [(), (("shelf",),)]
rows = st.none() | st.builds(dict, shelf=st.sampled_from([0, 1, "1", [0, 2]]))
steps = st.tuples(st.sampled_from(["put", "fork", "find"]), st.integers(0, 5), st.integers(1, 5), rows)


def check(store, held, index):
    for shelf in "012" if index else [None]:
        bucket = (shelf,) if index else ()
        shelved = [n for n in sorted(held) if held[n] and (not index or shelf in str(held[n]["shelf"]))]
        assert store.find("book", index, bucket) == shelved
        assert store.count("book", index, bucket) == len(shelved)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(steps, min_size=10, max_size=40))
def test_the_indexes_of_forks_agree_with_copies(steps):
    pairs = [(Store(Base({"book": BASE})), dict(BASE))]
    for action, pick, serial, row in steps:
        store, held = pairs[pick % len(pairs)]
        if action == "put":
            store.put("book", serial, row)
            held[serial] = row
        elif action == "fork":
            pairs.append((store.fork(), dict(held)))
        else:
            check(store, held, INDEXES[serial % 2])
    for store, held in pairs:
        for index in INDEXES:
            check(store, held, index)


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    return rea_env.load(tracker.write_capture(tmp_path_factory.mktemp("tracker")))


def codes(episode, query):
    return [project["code"] for project in episode.request("GET", f"/projects?{query}").body]


def test_a_filter_sees_counters_and_copies_as_they_show(projects):
    episode = projects.episode()
    assert codes(episode, "task_count=1") == ["alder", "ivy"]
    episode.request("POST", "/tasks", json={"title": "Plan", "project_id": 14})
    episode.request("PATCH", "/users/1", json={"name": "Zoe"})
    assert codes(episode, "task_count=1") == ["alder", "fern", "ivy"]
    assert codes(episode, "owner.name=Zoe") == ["ivy", "yew"]


def test_the_benchmarks_capture_teaches_a_unique_field_and_a_sorted_insert(projects):
    episode, sent = projects.episode(), {"code": "hazel", "stage": "open", "owner_id": 1}
    assert [episode.request("POST", "/projects", json=sent).status for _ in range(2)] == [201, 409]
    assert codes(episode, "limit=4") == ["alder", "fern", "hazel", "ivy"]
