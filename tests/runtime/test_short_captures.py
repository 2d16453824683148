"""What the specification promises of answers, on captures of a few lines."""

import json

import pytest

from rea_env import api
from rea_env.errors import NotLearned, ReaError, UnsupportedTarget
from rea_env.runtime.episode import Episode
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


USERS = [{"id": n, "login": login} for n, login in enumerate(["ann", "bo", "cy"], 1)]


@pytest.fixture
def barely_read():
    return Played(
        line("GET /users", USERS),
        line("GET /users/1", USERS[0] | {"name": "Ann Lee"}),
        line("GET /users/2", USERS[1] | {"name": "Bo Ek"}),
        line("PATCH /users/1", status=204, sent={"name": "Ann Li"}),
        line("GET /users/1", USERS[0] | {"name": "Ann Li"}),
    )


def test_a_field_that_no_record_showed_is_not_invented(barely_read):
    assert barely_read.episode.state()["rea_state"]["entities"][2]["fields"] == USERS[2]
    with pytest.raises(NotLearned, match='No record shows "name" of this user'):
        barely_read("GET /users/3")
    assert barely_read("GET /users") == USERS
    barely_read("PATCH /users/3", {"name": "Cy Oh"})
    assert barely_read("GET /users/3") == USERS[2] | {"name": "Cy Oh"}


def test_loading_tells_a_field_that_was_never_seen_from_one_that_was_left_out(barely_read):
    document = barely_read.episode.state()
    del document["rea_state"]["entities"][0]["fields"]["name"]
    episode = Episode(barely_read.environment.world)
    episode.load_state(document)
    with pytest.raises(UnsupportedTarget, match='lacks "name"'):
        episode.request("GET", "/users/1")
    with pytest.raises(NotLearned, match="No record shows"):
        episode.request("GET", "/users/3")


def test_answers_that_vary_with_the_query_and_hold_no_entity_are_replayed():
    app = Played(line("GET /stats?range=day", {"hits": 3}), line("GET /stats?range=week", {"hits": 30}))
    assert app.answer("GET /stats?range=day")["state"] == {"source": "recording", "reason": "query-varies"}


@pytest.mark.parametrize("held", [{"theme": "dark", "zone": "utc"}, {"theme": "dark"}])
def test_put_replaces_a_document(held):
    sent = {"theme": "light", "lang": "en"}
    app = Played(
        line("GET /prefs", held), line("PUT /prefs", {"ok": True}, sent=sent), line("GET /prefs", sent)
    )
    for document in (held | sent, {"lang": "de"}):
        app("PUT /prefs", document)
        assert app("GET /prefs") == document


@pytest.mark.parametrize(("reads", "reason"), [(0, "unconfirmed"), (1, "contradicted")])
def test_a_document_write_that_did_not_show_says_why_it_is_withheld(reads, reason):
    read = line("GET /prefs", {"theme": "dark"})
    app = Played(read, line("PUT /prefs", {"ok": True}, sent={"theme": "light"}), *[read] * reads)
    assert app.withheld() == {"put_prefs": reason}


def test_a_page_past_what_the_capture_listed_is_marked():
    app = Played(
        line("GET /users?limit=2", USERS[:2]),
        line("GET /users/9", {"id": 9, "login": "zed"}),
        line("DELETE /users/9", status=204),
        line("GET /users/9", {"error": "gone"}, 404),
    )
    assert "approximate" not in app.answer("GET /users?limit=2")["state"]
    assert "approximate" in app.answer("GET /users?limit=3")["state"]
    app("DELETE /users/1")
    assert "approximate" in app.answer("GET /users?limit=2")["state"]


def test_a_list_that_shows_the_newest_first_does_so_without_a_field_to_sort_by():
    held = [{"id": "k3j4h5g6f7d8", "name": "pear"}, {"id": "a9s8d7f6g5h4", "name": "apple"}]
    held.append({"id": "z1x2c3v4b5n6", "name": "quince"})
    new = {"id": "m7n8b9v0c1x2", "name": "melon"}
    app = Played(
        line("GET /items", held),
        line("POST /items", new, 201, {"name": "melon"}),
        line("GET /items", [new, *held]),
    )
    for name in ("kiwi", "fig"):
        app("POST /items", {"name": name})
    expected = ["fig", "kiwi", "pear", "apple", "quince"]
    assert [item["name"] for item in app("GET /items")] == expected
    document = app.episode.state()
    assert [entity["fields"]["name"] for entity in document["rea_state"]["entities"]] == expected
    loaded = Episode(app.environment.world)
    loaded.load_state(document)
    assert loaded.request("GET", "/items").body == app("GET /items")
    assert json.loads(b"".join(loaded.state_parts())) == document


@pytest.mark.parametrize(("mode", "marks"), [("fast", None), ("slow", ["mode"])])
def test_a_member_with_no_known_effect_is_marked_unless_it_is_as_recorded(mode, marks):
    new = {"id": 4, "login": "dee"}
    app = Played(
        line("GET /users", USERS),
        line("POST /users", new, 201, {"login": "dee", "mode": "fast"}),
        line("GET /users", [*USERS, new]),
    )
    assert app.answer("POST /users", {"login": "eve", "mode": mode})["state"].get("approximate") == marks
