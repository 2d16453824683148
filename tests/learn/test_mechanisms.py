"""The learner's mechanisms, each on a transcript that shows only it."""

import pytest

from rea_env.errors import NotLearned
from rea_env.learn import learner
from tests.learn.transcripts import Played, line

TREES = [{"id": n, "name": name} for n, name in enumerate(["Alder", "Birch", "Cedar"], 1)]
ELM = {"id": 4, "name": "Elm"}
LIST = line("GET /api/trees", TREES)
CREATE = line("POST /api/trees", ELM, 201, {"name": "Elm"})


def test_a_write_that_no_read_confirms_is_withheld():
    assert Played(LIST, CREATE).withheld() == {"post_trees": "unconfirmed"}


def test_a_write_that_leaves_no_trace_is_withheld():
    app = Played(LIST, line("POST /api/trees/1/water", {"ok": True}), LIST)
    assert app.withheld() == {"post_trees_water_by_id": "no-observation"}


@pytest.mark.parametrize(
    ("write", "tool"),
    [
        (CREATE, "post_trees"),
        (line("DELETE /api/trees/1", status=204), "delete_trees_by_id"),
        (line("PATCH /api/trees/1", {"id": 1, "name": "Ash"}, sent={"name": "Ash"}), "patch_trees_by_id"),
    ],
)
def test_a_write_that_a_later_read_contradicts_is_withheld(write, tool):
    app = Played(LIST, line("GET /api/trees/1", TREES[0]), write, line("GET /api/trees/1", TREES[0]), LIST)
    assert app.withheld() == {tool: "contradicted"}
    assert app("GET /api/trees") == TREES


def test_an_entity_first_seen_after_an_unrelated_write_was_there_from_the_start():
    app = Played(
        line("GET /api/trees/1", TREES[0]),
        CREATE,
        line("GET /api/trees/4", ELM),
        line("GET /api/trees/2", TREES[1]),
    )
    assert app("GET /api/trees/2") == TREES[1]
    with pytest.raises(NotLearned):
        app("GET /api/trees/4")


def test_an_id_that_is_given_again_names_another_entity():
    oak = {"id": 3, "name": "Oak tree"}
    app = Played(
        LIST,
        line("DELETE /api/trees/3", status=204),
        line("GET /api/trees", TREES[:2]),
        line("POST /api/trees", oak, 201, {"name": "Oak tree"}),
        line("GET /api/trees", [*TREES[:2], oak]),
    )
    assert app.withheld() == {}
    assert app("GET /api/trees") == TREES


def test_a_member_that_was_never_sent_is_refused_and_changes_nothing():
    app = Played(LIST, CREATE, line("GET /api/trees/4", ELM))
    with pytest.raises(NotLearned, match="colour"):
        app("POST /api/trees", {"name": "Fir", "colour": "green"})
    assert app("GET /api/trees") == TREES


def test_a_field_that_nothing_explains_is_marked_approximate():
    def tree(number, name, weight):
        return {"id": number, "name": name, "weight": weight}

    app = Played(
        line("GET /api/trees", [tree(1, "Alder", 350), tree(2, "Birch", 807), tree(3, "Cedar", 612)]),
        line("POST /api/trees", tree(4, "Elm", 290), 201, {"name": "Elm"}),
        line("GET /api/trees/4", tree(4, "Elm", 290)),
    )
    assert app.answer("POST /api/trees", {"name": "Fir"}).approximate == ("weight",)
    assert app.answer("GET /api/trees/4").approximate == ("weight",)
    assert app.answer("GET /api/trees/1").approximate == ()


def test_a_field_that_only_item_reads_show_is_marked_for_an_entity_that_was_only_listed():
    notes = {1: "Likes water", 3: ""}
    app = Played(
        LIST, *(line(f"GET /api/trees/{n}", TREES[n - 1] | {"note": note}) for n, note in notes.items())
    )
    assert app.answer("GET /api/trees/1").approximate == ()
    assert app.answer("GET /api/trees/2").approximate == ("note",)
    assert app("GET /api/trees/2")["note"] == ""


def test_a_copy_and_a_counter_follow_the_entities_that_they_show():
    def grove(number, title, count):
        return {"id": number, "title": title, "tree_count": count}

    def tree(number, name, home, title):
        return {"id": number, "name": name, "grove": {"id": home, "title": title}}

    app = Played(
        line("GET /api/groves", [grove(1, "North", 2), grove(2, "South", 1)]),
        line(
            "GET /api/trees",
            [tree(1, "Alder", 1, "North"), tree(2, "Birch", 1, "North"), tree(3, "Cedar", 2, "South")],
        ),
        line("PATCH /api/groves/2", grove(2, "Lower", 1), sent={"title": "Lower"}),
        line("GET /api/groves/2", grove(2, "Lower", 1)),
        line("POST /api/trees", tree(4, "Elm", 2, "Lower"), 201, {"name": "Elm", "grove_id": 2}),
        line("GET /api/trees/4", tree(4, "Elm", 2, "Lower")),
    )
    app("POST /api/trees", {"name": "Fir", "grove_id": 1})
    assert app("PATCH /api/groves/1", {"title": "Upper"}) == grove(1, "Upper", 3)
    assert app("GET /api/trees/4") == tree(4, "Fir", 1, "Upper")
    with pytest.raises(NotLearned):
        app("POST /api/trees", {"name": "Yew", "grove_id": 9})


def test_collections_under_an_unrecorded_parent_stay_apart():
    app = Played(
        line("GET /api/groves/1/trees", TREES[:2]),
        line("GET /api/groves/2/trees", TREES[2:]),
        line("POST /api/groves/2/trees", ELM, 201, {"name": "Elm"}),
        line("GET /api/groves/2/trees", [TREES[2], ELM]),
    )
    assert app.answer("GET /api/groves/7/trees").source == "recording"
    made = app("POST /api/groves/7/trees", {"name": "Fir"})
    assert (app("GET /api/groves/7/trees"), app("GET /api/groves/1/trees")) == ([made], TREES[:2])
    collections = [entity["collection"] for entity in app.episode.state()["rea_state"]["entities"]]
    assert collections == [f"/api/groves/{n}/trees" for n in (1, 1, 2, 7)]


def test_an_entry_of_a_list_is_set_by_its_key():
    def tree(*tags):
        return {"id": 1, "name": "Alder", "tags": [{"key": key, "value": value} for key, value in tags]}

    app = Played(
        line("GET /api/trees/1", tree(("soil", "wet"))),
        line("POST /api/trees/1/tag", {}, sent={"key": "light", "value": "full"}),
        line("GET /api/trees/1", tree(("soil", "wet"), ("light", "full"))),
    )
    app("POST /api/trees/1/tag", {"key": "soil", "value": "dry"})
    assert app("GET /api/trees/1") == tree(("soil", "dry"))


def test_a_post_that_lists_entities_is_a_read():
    app = Played(
        line("POST /api/trees/table", {"rows": TREES}, sent={"size": 10}),
        CREATE,
        line("GET /api/trees/4", ELM),
    )
    made = app("POST /api/trees", {"name": "Fir"})
    assert app("POST /api/trees/table", {"size": 10}) == {"rows": [*TREES, made]}


def test_a_field_that_changes_by_itself_is_volatile():
    app = Played(*(line("GET /api/trees/1", TREES[0] | {"views": views}) for views in (7, 19)))
    assert app.model.types["/api/trees"].volatile == (("views",),)
    assert app.answer("GET /api/trees/1").approximate == ("views",)


def test_a_fault_in_planning_one_tool_withholds_only_that_tool(monkeypatch):
    monkeypatch.setattr(learner, "item_plan", lambda *_: 1 / 0)
    app = Played(LIST, line("GET /api/trees/1", TREES[0]))
    assert app.withheld() == {"get_trees_by_id": "learner-fault"}
    assert app("GET /api/trees") == TREES


def test_a_create_under_a_taken_key_may_answer_with_the_entity_and_leave_it_alone():
    rooms = [{"id": name, "title": f"The {name}"} for name in ("attic", "cellar", "porch")]
    new = {"id": "study", "title": "Books"}
    app = Played(
        line("GET /api/rooms", rooms),
        line("POST /api/rooms", new, 201, new),
        line("GET /api/rooms/study", new),
        line("POST /api/rooms", rooms[0], 200, {"id": "attic", "title": "Again"}),
        line("GET /api/rooms/attic", rooms[0]),
    )
    found = app.answer("POST /api/rooms", {"id": "porch", "title": "Veranda"})
    assert (found.status, found.body, app("GET /api/rooms/porch")) == (200, rooms[2], rooms[2])
    assert app.answer("POST /api/rooms", {"id": "hall", "title": "Coats"}).status == 201
