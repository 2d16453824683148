"""Ways in which a path names an entity, other than `/things/7`."""

from tests.learn.transcripts import Played, line

GONE = {"error": "not found"}


def room(site, name, title):
    uid = f"{len(title):04}{name.encode().hex():0<12}ab"
    return {"name": f"sites/{site}/rooms/{name}", "uid": uid, "title": title, "floor": len(name)}


def test_a_resource_name_holds_every_value_of_the_path():
    sites = [
        {"name": f"sites/{n}", "uid": f"9f3{n.encode().hex()}77", "town": n.title()}
        for n in ("leeds", "ghent")
    ]
    leeds = [room("leeds", "dock", "Loading dock"), room("leeds", "attic", "Old attic")]
    ghent = [room("ghent", "dock", "Canal side"), room("ghent", "cellar", "Wine cellar")]
    renamed = leeds[0] | {"title": "North dock"}
    app = Played(
        line("GET /v1/sites", sites),
        *(line(f"GET /v1/{each['name']}", each) for each in (*sites, leeds[0], leeds[1], ghent[1])),
        line("GET /v1/sites/leeds/rooms", leeds),
        line("GET /v1/sites/ghent/rooms", ghent),
        line("GET /v1/sites/leeds/rooms/roof", GONE, 404),
        line("PATCH /v1/sites/leeds/rooms/dock", renamed, sent={"title": "North dock"}),
        line("GET /v1/sites/leeds/rooms/dock", renamed),
    )
    app("PATCH /v1/sites/ghent/rooms/dock", {"title": "Quay"})
    assert app("GET /v1/sites/ghent/rooms") == [ghent[0] | {"title": "Quay"}, ghent[1]]
    assert app("GET /v1/sites/leeds/rooms/dock") == leeds[0]
    assert app.answer("GET /v1/sites/ghent/rooms/attic").status == 404


def test_a_verb_may_stand_between_the_noun_and_the_id():
    flats = [
        {"id": n, "street": f"{word} Lane", "rent": 700 + n}
        for n, word in enumerate(["Ash", "Elm", "Yew"], 1)
    ]
    raised, done = flats[0] | {"rent": 990}, {"affected": 1}
    app = Played(
        line("GET /api/flat/list", flats),
        line("GET /api/flat/view/1", flats[0]),
        line("POST /api/flat/update/1", done, sent={"rent": 990}),
        line("POST /api/flat/delete/2", done),
        line("GET /api/flat/list", [raised, flats[2]]),
    )
    assert [each.noun for each in app.model.types.values()] == ["flat"]
    app("POST /api/flat/delete/1")
    app("POST /api/flat/update/3", {"street": "Oak Lane"})
    assert app("GET /api/flat/list") == [flats[1], flats[2] | {"street": "Oak Lane"}]


def test_an_answer_that_only_repeats_its_parents_id_is_a_part_of_that_parent():
    apps = [{"id": n, "name": name} for n, name in enumerate(["Shop", "Driver", "Kiosk"], 1)]
    keys = [{"id": 20 + n, "app_id": at, "text": f"Line {n}"} for n, at in enumerate([1, 1, 1, 2, 2, 3])]
    app = Played(
        line("GET /api/apps", apps),
        line("GET /api/apps/1", apps[0]),
        line("GET /api/keys", keys),
        line("GET /api/apps/1/stats", {"app_id": 1, "keys": 3}),
        line("GET /api/apps/2/stats", {"app_id": 2, "keys": 2}),
        line("DELETE /api/keys/20", status=204),
        line("GET /api/keys", keys[1:]),
    )
    app("DELETE /api/keys/23")
    assert app("GET /api/apps/2/stats") == {"app_id": 2, "keys": 1}
