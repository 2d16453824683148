"""What only seems to be one type, one envelope or one field's source."""

from tests.learn.transcripts import Played, at, line

STAMP = {"author": "Odo Quill", "editor": "Odo Quill", "age": "3 months ago"}
CHARTS = [{"id": n, "caption": caption, **STAMP} for n, caption in enumerate(["Loaves", "Cakes", "Buns"], 1)]
BOARDS = [{"id": n, "heading": heading, **STAMP} for n, heading in enumerate(["Sales", "Rounds", "Waste"], 1)]


def test_types_that_share_their_bookkeeping_stay_apart():
    app = Played(
        line("GET /api/charts", CHARTS),
        line("GET /api/boards", BOARDS),
        line("GET /api/charts/1", CHARTS[0]),
        line("GET /api/boards/1", BOARDS[0]),
        line("DELETE /api/charts/2", {"ok": True}),
        line("GET /api/charts", [CHARTS[0], CHARTS[2]]),
    )
    app("DELETE /api/charts/3")
    assert (app("GET /api/charts"), app("GET /api/boards")) == (CHARTS[:2], BOARDS)


def test_an_envelope_may_repeat_ids_and_label_its_columns():
    labels = {"id": "Id", "caption": "Caption", "author": "Author", "editor": "Editor", "age": "Age"}

    def one(chart):
        return {"id": chart["id"], "labels": labels, "result": chart}

    def page(charts):
        return {"ids": [chart["id"] for chart in charts], "result": charts}

    app = Played(
        line("GET /api/charts", page(CHARTS)),
        line("GET /api/charts/1", one(CHARTS[0])),
        line("GET /api/charts/2", one(CHARTS[1])),
        line("DELETE /api/charts/2", {"ok": True}),
        line("GET /api/charts", page([CHARTS[0], CHARTS[2]])),
    )
    assert app("GET /api/charts/3") == one(CHARTS[2])
    app("DELETE /api/charts/1")
    assert app("GET /api/charts") == page(CHARTS[1:])


def test_a_member_does_not_set_a_field_that_it_equalled_by_chance():
    def voucher(number, value):
        return {"id": number, "code": f"CODE{number}", "value": value, "spent": "0.00"}

    app = Played(
        line("GET /api/vouchers", [voucher(1, "5.00"), voucher(2, "7.50"), voucher(3, "9.00")]),
        line("POST /api/vouchers", voucher(4, "0.00"), 201, {"code": "CODE4", "value": "0.00"}),
        line("POST /api/vouchers", voucher(5, None), 201, {"code": "CODE5"}),
        line("GET /api/vouchers/4", voucher(4, "0.00")),
    )
    assert app("POST /api/vouchers", {"code": "CODE4", "value": "20.00"}) == voucher(4, "20.00")


def test_a_collection_may_be_called_items_under_a_parent():
    items = [{"id": n, "title": title} for n, title in enumerate(["Day pass", "Parking", "Poster"], 1)]
    quota = {"id": 1, "label": "Main field", "items": [1, 2]}
    app = Played(
        line("GET /api/events/7/items", items),
        line("GET /api/events/7/quotas", [quota]),
        line("DELETE /api/events/7/items/3", {"ok": True}),
        line("GET /api/events/7/items", items[:2]),
    )
    app("DELETE /api/events/7/items/2")
    assert app("GET /api/events/7/quotas") == [quota | {"items": [1]}]


def test_a_collection_may_be_called_query():
    saved = [{"id": n, "name": name} for n, name in enumerate(["web-any", "db-main", "db-read"], 1)]
    app = Played(
        line("GET /api/query", saved[:2]),
        line("POST /api/query", {"id": 3}, 200, {"name": "db-read"}),
        line("GET /api/query", saved),
        line("DELETE /api/query/1", {"ok": True}),
        line("GET /api/query", saved[1:]),
    )
    assert app("POST /api/query", {"name": "mail-any"}) == {"id": 3}
    assert app("GET /api/query")[-1] == {"id": 3, "name": "mail-any"}


def test_fields_that_a_selection_did_not_tick_are_not_gone():
    def venue(number):
        return {"id": number, "name": ["Corn Hall", "Old Chapel"][number - 1]}

    def show(number, at):
        return {
            "id": number,
            "title": f"Show {number}",
            "price": 5 * number,
            "open": True,
            "venue": venue(at),
        }

    shows = [show(1, 1), show(2, 2), show(3, 1)]
    app = Played(
        line("GET /api/venues", [venue(1), venue(2)]),
        line("GET /api/shows", shows),
        line("GET /api/shows?depth=0", [each | {"venue": each["venue"]["id"]} for each in shows]),
        line("GET /api/shows?select[title]=true", [{"id": n, "title": f"Show {n}"} for n in (1, 2, 3)]),
        line("GET /api/shows", shows),
        line("PATCH /api/shows/1", show(1, 2), sent={"venue": 2}),
        line("GET /api/shows/1", show(1, 2)),
    )
    assert app("PATCH /api/shows/2", {"venue": 1}) == show(2, 1)


def test_a_write_that_answers_with_the_parent_does_not_make_it_one_with_its_children():
    def pet(number, owner):
        return {"id": number, "name": ["Pepper", "Moss", "Juno"][number - 1], "made": 1, "owner": owner}

    def owner(number, *pets):
        name = ["Imke", "Bruno"][number - 1]
        return {"id": number, "name": name, "made": 1, "pets": [pet(each, number) for each in pets]}

    app = Played(
        line("GET /owners", [owner(1, 1, 2), owner(2, 3)]),
        line("GET /pets", [pet(1, 1), pet(2, 1), pet(3, 2)]),
        line("GET /owners/1/pets", [pet(1, 1), pet(2, 1)]),
        line("PUT /owners/2/pets/2", owner(2, 2, 3)),
        line("GET /owners/2/pets", [pet(2, 2), pet(3, 2)]),
    )
    assert app("GET /owners/2/pets") == [pet(3, 2)]
    assert app("GET /owners") == [owner(1, 1, 2), owner(2, 3)]


def test_a_list_and_an_item_are_one_type_although_they_spell_the_id_differently():
    names = {3: "Buildings", 4: "Computers", 5: "Library"}
    listed = [{"id": str(n), "name": name, "about": f"All {name}"} for n, name in names.items()]
    app = Played(line("GET /api/queues/all", listed), line("GET /api/queue/3", listed[0] | {"id": 3}))
    assert app("GET /api/queue/5") == listed[2] | {"id": 5}


def test_one_answer_without_its_envelope_does_not_spoil_a_list():
    def page(rows):
        return {"ok": True, "rows": rows}

    app = Played(
        line("GET /api/charts", page(CHARTS)),
        line("GET /api/charts?caption=Cakes", page(CHARTS[1:2])),
        line("GET /api/charts?caption=Loaves", page(CHARTS[:1])),
        line("GET /api/charts?shape=array", CHARTS),
    )
    assert app("GET /api/charts?caption=Buns") == page(CHARTS[2:])
    assert app.answer("GET /api/charts?shape=array").body == CHARTS


def test_a_log_is_not_what_it_is_about_though_their_numbers_run_alike():
    charts = [chart | {"width": 40 + chart["id"], "made": at(-chart["id"])} for chart in CHARTS]
    events = [
        {"id": each["id"], "chart_id": each["id"], "caption": each["caption"], "made": each["made"]}
        for each in charts
    ]
    app = Played(
        line("GET /api/charts", charts), line("GET /api/events", events), line("GET /api/charts/1", charts[0])
    )
    assert set(app.model.types) == {"/api/charts", "/api/events"}
