"""Loaded entities of a shape that the capture never showed."""

import pytest

import rea_env
from rea_env.api import EXAMPLE
from rea_env.errors import UnsupportedTarget
from rea_env.runtime.episode import Episode
from rea_env_conformance import specimen


def test_a_partial_entity_is_refused_until_a_write_completes_it():
    episode = Episode(specimen.environment(False, "full").world)
    note = {"type": "/api/notes", "collection": "/api/notes", "id": "9", "fields": {"id": 9, "pinned": True}}
    episode.load_state({"rea_state": {"version": 1, "entities": [note], "documents": []}})
    with pytest.raises(UnsupportedTarget, match='lacks "title"'):
        episode.call("get_notes", {})
    episode.call("patch_notes_by_id", {"id": "9", "body": {"title": "Late"}})
    assert episode.call("get_notes", {}).body["items"] == [{"id": 9, "pinned": True, "title": "Late"}]


def test_a_field_that_a_served_write_may_leave_out_is_not_required():
    episode = rea_env.load(EXAMPLE).episode()
    sparse = episode.request("PUT", "/books/1", json={"title": "Sparse"}).body
    assert sparse.keys() < episode.request("GET", "/books/2").body.keys()
    assert rea_env.load(EXAMPLE, state=episode.state()).episode().request("GET", "/books/1").body == sparse
