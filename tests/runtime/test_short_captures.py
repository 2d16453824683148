"""What the specification promises of answers, on captures of a few lines."""

import json

import pytest

from rea_env import api
from rea_env.errors import NotLearned, ReaError
from tests.capture.hars import entry
from tests.learn.transcripts import Played, line

REX = {"id": 1, "name": "Rex", "kind": "dog"}
TOM = {"id": 2, "name": "Tom", "kind": "cat"}
BOB = {"id": 3, "name": "Bob", "kind": "dog"}


@pytest.fixture
def pets():
    return Played(
        line("GET /pets", [REX, TOM]),
        line("GET /pets?page=1", [REX, TOM]),
        line("GET /pets?kind=cat", [TOM]),
        line("GET /pets/1", REX),
        line("POST /pets", BOB, 201, {"kind": "dog", "name": "Bob"}),
        line("GET /pets", [REX, TOM, BOB]),
    )


def test_a_new_entity_orders_its_members_as_the_recorded_ones_do(pets):
    pets("POST /pets", {"kind": "cat", "name": "Kit"})
    assert [list(pet) for pet in pets("GET /pets")] == [list(REX)] * 3


@pytest.mark.parametrize(("query", "membership"), [("", "all"), ("?page=1", "all"), ("?kind=dog", "query")])
def test_only_a_filter_narrows_the_membership(pets, query, membership):
    assert pets.answer(f"GET /pets{query}")["state"]["membership"] == membership


@pytest.mark.parametrize("body", [[], {}, {"name": 5, "kind": "cat"}, {"name": "a", "kind": "cat", "age": 1}])
def test_each_refusal_of_a_body_names_the_accepted_members(pets, body):
    with pytest.raises(ReaError) as refusal:
        pets("POST /pets", body)
    assert '"name"' in str(refusal.value)
    assert '"kind"' in str(refusal.value)


def test_an_absent_entity_without_a_recorded_404_is_said_to_be_absent(pets):
    with pytest.raises(NotLearned, match="The state does not hold"):
        pets("GET /pets/9")


def test_an_omitted_document_is_said_to_be_absent(tmp_path):
    recording = tmp_path / "session.har"
    recording.write_text(json.dumps({"log": {"entries": [entry("GET /settings", {"theme": "dark"})]}}))
    empty = {"rea_state": {"version": 1, "entities": [], "documents": []}}
    episode = api.load(recording, state=empty).episode()
    with pytest.raises(NotLearned, match="holds no document for get_settings"):
        episode.call("get_settings")
