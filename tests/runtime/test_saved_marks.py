"""What rests on a guess stays marked when its state is saved and loaded."""

import pytest

from rea_env.errors import InvalidRequest, NotFound
from rea_env.jsonvalue import loads
from rea_env.runtime.episode import Episode
from tests.learn.test_marks import BOARD, SENT
from tests.learn.transcripts import Played

READS = [f"/api/cards{rest}" for rest in ("", "/11", "/12", "/13", "/17", "/18")]
SIZE = {"type": "/api/cards", "collection": "/api/cards", "id": "12", "guess": "/fields/size"}


@pytest.fixture(scope="module")
def world():
    return Played(*BOARD).environment.world


def send(episode, method, target, body=b""):
    return episode.request(method, target, "application/json", body)


def saved(episode, **options):
    text = b"".join(episode.state_parts(**options))
    assert options or len(text) == episode.state_bytes()
    return loads(text)


def loaded(world, document):
    episode = Episode(world)
    episode.load_state(document)
    return episode


def marks(episode):
    return {target: send(episode, "GET", target).approximate for target in READS}


@pytest.fixture
def guessing(world):
    episode = Episode(world)
    send(episode, "PATCH", "/api/cards/12", b'{"size": 5}')
    episode.call("post_cards", {"body": SENT | {"status": "someday"}})
    return episode


def test_a_loaded_state_marks_what_the_saved_one_did(world, guessing):
    assert marks(guessing)["/api/cards/12"] == ("size",)
    assert marks(guessing)["/api/cards/17"] == ("card after a change that was not learned",)
    again = loaded(world, saved(guessing))
    assert marks(again) == marks(guessing)
    assert saved(again) == saved(guessing)
    assert SIZE in saved(again)["rea_state"]["approximate"]


def test_a_loaded_mark_goes_with_its_entity(world, guessing):
    document = saved(guessing)
    state = document["rea_state"]
    state["entities"] = [each for each in state["entities"] if each["id"] not in ("12", "17")]
    assert "approximate" not in saved(loaded(world, document))["rea_state"]


def test_a_state_without_marks_loads_unmarked(world, guessing):
    document = saved(guessing, marked=False)
    assert "approximate" not in document["rea_state"]
    assert marks(loaded(world, document))["/api/cards/12"] == ()


def test_a_refused_call_leaves_the_document_as_it_was(world):
    episode = Episode(world)
    before = saved(episode)
    with pytest.raises(NotFound):
        send(episode, "POST", "/api/cards/12/archive")
    assert marks(episode)["/api/cards/12"]
    assert saved(episode) == before


@pytest.mark.parametrize(
    ("approximate", "path"),
    [
        ({}, ""),
        (["size"], "/0"),
        ([SIZE | {"guess": "size"}], "/0/guess"),
        ([SIZE | {"guess": ""}], "/0/guess"),
        ([SIZE | {"id": 12}], "/0/id"),
        ([SIZE | {"doubt": ""}], "/0"),
        ([{"type": "/api/cards", "guess": "/fields/size"}], "/0/collection"),
    ],
)
def test_a_malformed_mark_is_located(world, approximate, path):
    document = saved(Episode(world))
    document["rea_state"]["approximate"] = approximate
    with pytest.raises(InvalidRequest) as refusal:
        loaded(world, document)
    assert refusal.value.details["path"] == f"/rea_state/approximate{path}"
