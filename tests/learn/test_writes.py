"""Ways in which applications take a write."""

import pytest

import rea_env
from rea_env.errors import NotLearned
from tests.learn.transcripts import Played, at, line

HERBS = [
    {"id": 1, "name": "Basil", "stock": 40, "tags": ["sun"]},
    {"id": 2, "name": "Chervil", "stock": 25, "tags": ["shade", "tender"]},
    {"id": 3, "name": "Dill", "stock": 33, "tags": []},
]
LIST = line("GET /api/herbs", HERBS)


def changing(number, sent, answer=None, method="PATCH", **now):
    herb = HERBS[number - 1] | now
    return (
        line(f"{method} /api/herbs/{number}", herb if answer is None else answer, sent=sent),
        line(f"GET /api/herbs/{number}", herb),
    )


def test_a_member_may_be_a_value_or_an_operator_and_the_answer_repeats_what_was_worked_out():
    app = Played(
        LIST,
        *changing(1, {"stock": 31}, {"ok": True}, stock=31),
        *changing(2, {"stock": {"op": "inc", "by": 52}}, {"ok": True, "stock": 77}, stock=77),
        *changing(3, {"stock": {"op": "inc", "by": -4}}, {"ok": True, "stock": 29}, stock=29),
    )
    assert app("PATCH /api/herbs/1", {"stock": {"op": "inc", "by": 2}}) == {"ok": True, "stock": 42}
    assert app("PATCH /api/herbs/2", {"stock": 7}) == {"ok": True}
    assert [herb["stock"] for herb in app("GET /api/herbs")] == [42, 7, 33]
    with pytest.raises(NotLearned):
        app("PATCH /api/herbs/2", {"stock": [7]})


def test_a_member_beside_a_list_says_whether_to_add_or_remove():
    app = Played(
        LIST,
        *changing(3, {"op": "add", "tags": ["tall"]}, tags=["tall"]),
        *changing(2, {"op": "remove", "tags": ["shade"]}, tags=["tender"]),
    )
    assert app("PATCH /api/herbs/1", {"op": "add", "tags": ["pot"]})["tags"] == ["sun", "pot"]
    assert app("PATCH /api/herbs/1", {"op": "remove", "tags": ["sun"]})["tags"] == ["pot"]


def test_an_answer_may_repeat_just_the_sent_members():
    app = Played(
        LIST,
        *changing(1, {"name": "Holy basil"}, {"id": 1, "set": {"name": "Holy basil"}}, name="Holy basil"),
    )
    assert app("PATCH /api/herbs/2", {"stock": 9}) == {"id": 2, "set": {"stock": 9}}


def test_a_json_patch_sets_any_field():
    app = Played(
        LIST, *changing(1, [{"op": "replace", "path": "/name", "value": "Sweet basil"}], name="Sweet basil")
    )
    steps = [
        {"op": "replace", "path": "/stock", "value": 2},
        {"op": "add", "path": "/tags/-", "value": "pot"},
    ]
    assert app("PATCH /api/herbs/2", steps) == HERBS[1] | {"stock": 2, "tags": ["shade", "tender", "pot"]}
    assert app("PATCH /api/herbs/2", [{"op": "remove", "path": "/tags/0"}])["tags"] == ["tender", "pot"]
    for step in ({"op": "test", "path": "/stock", "value": 3}, {"op": "replace", "path": "/a/b", "value": 1}):
        with pytest.raises(NotLearned):
            app("PATCH /api/herbs/2", [steps[0], step])


def test_a_deleted_entity_may_leave_the_lists_and_stay_readable():
    app = Played(
        LIST,
        line("DELETE /api/herbs/1", status=204),
        line("GET /api/herbs/1", HERBS[0]),
        line("GET /api/herbs", HERBS[1:]),
    )
    app("DELETE /api/herbs/2")
    assert (app("GET /api/herbs"), app("GET /api/herbs/2")) == ([HERBS[0], HERBS[2]], HERBS[1])


def test_a_reference_may_be_sent_as_an_id_or_a_name():
    def order(number, herb):
        return {
            "id": number,
            "note": f"Order {number}",
            "herb": {"id": herb, "name": HERBS[herb - 1]["name"]},
        }

    app = Played(
        LIST,
        line("GET /api/orders", [order(1, 1)]),
        line("POST /api/orders", order(2, 3), 201, {"note": "Order 2", "herb": "3"}),
        line("POST /api/orders", order(3, 2), 201, {"note": "Order 3", "herb": "Chervil"}),
        line("GET /api/orders", [order(1, 1), order(2, 3), order(3, 2)]),
    )
    made = [app("POST /api/orders", {"note": "New", "herb": herb})["herb"]["id"] for herb in ("Basil", "2")]
    assert made == [1, 2]
    with pytest.raises(NotLearned):
        app("POST /api/orders", {"note": "New", "herb": "Rue"})


def test_a_post_updates_the_entity_that_has_its_natural_key():
    def alarm(number, room, cause, repeats=0):
        return {"id": number, "room": room, "cause": cause, "repeats": repeats}

    held = [alarm(1, "hall", "smoke"), alarm(2, "hall", "heat"), alarm(3, "loft", "heat")]
    app = Played(
        line("GET /api/alarms", held),
        line("POST /api/alarms", alarm(4, "shed", "damp"), 201, {"room": "shed", "cause": "damp"}),
        line("POST /api/alarms", alarm(2, "hall", "heat", 1), 201, {"room": "hall", "cause": "heat"}),
        line("POST /api/alarms", alarm(2, "hall", "heat", 2), 201, {"room": "hall", "cause": "heat"}),
        line("GET /api/alarms", [held[0], alarm(2, "hall", "heat", 2), held[2], alarm(4, "shed", "damp")]),
    )
    assert app("POST /api/alarms", {"room": "loft", "cause": "heat"}) == alarm(3, "loft", "heat", 1)
    assert app("POST /api/alarms", {"room": "loft", "cause": "smoke"}) == alarm(4, "loft", "smoke")


def test_an_action_on_a_parent_changes_all_that_lies_under_it():
    feeds = [{"id": number, "title": title} for number, title in enumerate(["Bees", "Boats", "Bread"], 1)]

    def entries(feed, status="unread"):
        return [
            {"id": 10 * feed + n, "feed_id": feed, "title": f"Entry {feed}.{n}", "status": status}
            for n in (1, 2)
        ]

    app = Played(
        line("GET /api/feeds", feeds),
        line("GET /api/feeds/9", {"error": "no such feed"}, 404),
        line("GET /api/feeds/1", feeds[0]),
        *(line(f"GET /api/feeds/{feed}/entries", entries(feed)) for feed in (1, 2)),
        line("GET /api/feeds/3/entries", []),
        line("PUT /api/feeds/1/mark-read", status=204),
        line("GET /api/feeds/1/entries", entries(1, "read")),
    )
    assert [app.answer(f"PUT /api/feeds/{feed}/mark-read").status for feed in (2, 3, 8)] == [204, 204, 404]
    assert app("GET /api/feeds/2/entries") == entries(2, "read")
    assert app("GET /api/feeds/1/entries") == entries(1)


def test_a_list_of_names_creates_one_entity_for_each():
    new = [
        {"id": number, "name": name, "stock": 0, "tags": []}
        for number, name in ((4, "Fennel"), (5, "Lovage"))
    ]
    app = Played(
        LIST,
        line("POST /api/herbs", new, 201, {"names": ["Fennel", "Lovage"]}),
        line("GET /api/herbs", HERBS + new),
    )
    made = app("POST /api/herbs", {"names": ["Rue", "Sage", "Mint"]})
    assert [(herb["id"], herb["name"]) for herb in made] == [(4, "Rue"), (5, "Sage"), (6, "Mint")]


def test_what_is_created_inside_an_entity_gets_new_ids():
    def order(number, *lines):
        return {
            "id": number,
            "buyer": f"Buyer {number}",
            "lines": [{"id": n, "item": item} for n, item in lines],
        }

    held, new = (
        [order(1, (1, "Basil"), (2, "Dill")), order(2, (3, "Rue"))],
        order(3, (4, "Sage"), (5, "Mint")),
    )
    app = Played(
        line("GET /api/orders", held),
        line(
            "POST /api/orders", new, 201, {"buyer": "Buyer 3", "lines": [{"item": "Sage"}, {"item": "Mint"}]}
        ),
        line("GET /api/orders/3", new),
    )
    sent = {"buyer": "Buyer 9", "lines": [{"item": "Bay"}, {"item": "Caraway"}]}
    assert [[each["id"] for each in app("POST /api/orders", sent)["lines"]] for _ in "ab"] == [[4, 5], [6, 7]]


def test_a_new_entity_has_an_empty_object_where_others_have_members():
    held = [herb | {"options": {"locked": True} if herb["id"] < 3 else {}} for herb in HERBS]
    new = {"id": 4, "name": "Rue", "stock": 0, "tags": [], "options": {}}
    app = Played(
        line("GET /api/herbs", held),
        line("POST /api/herbs", new, 201, {"name": "Rue"}),
        line("GET /api/herbs/4", new),
    )
    assert app("POST /api/herbs", {"name": "Rue"}) == new


def test_an_entity_is_known_by_the_id_that_outlasts_its_versions():
    def page(number, document, title):
        return {"id": number, "documentId": document, "title": title}

    first, second = page(2, "k3j4h5g6f7d8", "Welcome"), page(4, "a9s8d7f6g5h4", "About us")
    app = Played(
        line("GET /api/pages", [first, second]),
        line("GET /api/pages/k3j4h5g6f7d8", first),
        line("PUT /api/pages/k3j4h5g6f7d8", first | {"id": 5, "title": "Hello"}, sent={"title": "Hello"}),
        line("GET /api/pages/k3j4h5g6f7d8", first | {"id": 5, "title": "Hello"}),
    )
    assert app("PUT /api/pages/a9s8d7f6g5h4", {"title": "Us"}) == second | {"id": 5, "title": "Us"}


def test_a_revision_that_no_record_showed_is_made_up_and_marked_so_that_writes_can_use_it():
    tags = ['"3eec1ccd243a51f349f4e54b2f1fea68"', '"b31762d669826e33700ce715ed8b9222"']
    app = Played(
        LIST,
        line("GET /api/herbs/1", HERBS[0] | {"etag": tags[0]}),
        *changing(1, {"stock": 5, "etag": tags[0]}, stock=5, etag=tags[1]),
        line("PATCH /api/herbs/1", {"error": "stale"}, 412, {"stock": 6, "etag": tags[0]}),
    )
    read = app.answer("GET /api/herbs/2")
    assert read.approximate == ("etag",)
    sent = {"stock": 1, "etag": read.body["etag"]}
    assert [app.answer("PATCH /api/herbs/2", sent).status for _ in "ab"] == [200, 412]


def test_two_edits_between_two_reads_of_a_list_each_get_their_own_element():
    teams = [{"id": number, "name": name} for number, name in ((71, "Diggers"), (72, "Weeders"))]
    people = [{"id": 100 + n, "login": login} for n, login in enumerate(["ada", "bob", "cyd"])]
    app = Played(
        line("GET /api/users", people),
        line("GET /api/teams", teams),
        line("GET /api/teams/71/users", people[:2]),
        line("GET /api/teams/72/users", people[1:]),
        line("PUT /api/teams/71/users/102", status=204),
        line("DELETE /api/teams/71/users/100", status=204),
        line("GET /api/teams/71/users", people[1:]),
        line("GET /api/users", people),
    )
    app("DELETE /api/teams/72/users/101")
    app("PUT /api/teams/72/users/100")
    assert sorted(user["login"] for user in app("GET /api/teams/72/users")) == ["ada", "cyd"]


def test_a_member_that_the_application_sometimes_corrects_is_stored_and_marked():
    def slot(number, starts):
        return {"id": number, "title": f"Slot {number}", "starts": starts}

    future = "2031-05-01T00:00:00Z"
    app = Played(
        line("GET /api/slots", [slot(1, at(-9))]),
        line("POST /api/slots", slot(2, at(1)), 201, {"title": "Slot 2", "starts": "2020-01-01T00:00:00Z"}),
        line("POST /api/slots", slot(3, future), 201, {"title": "Slot 3", "starts": future}),
        line("GET /api/slots", [slot(1, at(-9)), slot(2, at(1)), slot(3, future)]),
    )
    made = app.answer("POST /api/slots", {"title": "Later", "starts": "2032-01-01T00:00:00Z"})
    assert (made.body["starts"], made.approximate) == ("2032-01-01T00:00:00Z", ("starts",))


def test_a_default_reference_is_the_first_under_the_chosen_parent():
    boards = [{"id": number, "name": name} for number, name in enumerate(["Garden", "Kitchen"], 1)]
    columns = [{"id": n, "title": f"Column {n}", "board_id": 1 + n // 13} for n in (11, 12, 13, 14)]

    def card(number, board, column):
        return {"id": number, "title": f"Card {number}", "board_id": board, "column_id": column}

    app = Played(
        line("GET /api/boards", boards),
        line("GET /api/columns", columns),
        line("GET /api/cards", [card(1, 1, 12), card(2, 2, 14)]),
        line("POST /api/cards", card(3, 1, 11), 201, {"title": "Card 3", "board_id": 1}),
        line("GET /api/cards/3", card(3, 1, 11)),
    )
    assert app("POST /api/cards", {"title": "Card 3", "board_id": 2}) == card(3, 2, 13)


def test_a_create_may_enter_itself_in_the_lists_of_those_that_it_names():
    def user(number, *groups):
        return {"id": 100 + number, "login": f"user{number}", "group_ids": list(groups)}

    groups = [{"id": 31, "name": "Diggers"}, {"id": 32, "name": "Weeders"}]
    app = Played(
        line("GET /api/groups", groups[:1]),
        line("GET /api/users", [user(1, 31), user(2), user(3, 31)]),
        line("POST /api/groups", groups[1], 201, {"name": "Weeders", "user_ids": [101, 102]}),
        line("GET /api/users", [user(1, 31, 32), user(2, 32), user(3, 31)]),
        line("GET /api/groups", groups),
    )
    app("POST /api/groups", {"name": "Mowers", "user_ids": [103]})
    assert app("GET /api/users") == [user(1, 31), user(2), user(3, 31, 32)]


def test_a_flag_may_turn_trashing_into_deleting():
    def post(number, status="live"):
        return {"id": number, "title": f"Walk {number}", "status": status, "links": {"self": f"/p/{number}"}}

    def gone(number):
        return {"deleted": True, "previous": {"id": number, "title": f"Walk {number}", "status": "live"}}

    app = Played(
        line("GET /api/posts", [post(number) for number in (1, 2, 3, 4)]),
        line("DELETE /api/posts/1", post(1, "trash")),
        line("GET /api/posts/1", post(1, "trash")),
        line("DELETE /api/posts/2?force=true", gone(2)),
        line("GET /api/posts/2", {"error": "No such post"}, 404),
    )
    assert app("DELETE /api/posts/3") == app("GET /api/posts/3") == post(3, "trash")
    assert app("DELETE /api/posts/4?force=true") == gone(4)
    assert app("GET /api/posts/4") == {"error": "No such post"}


def test_an_update_by_filter_changes_every_match():
    def bikes(*ready):
        kinds = ["city", "cargo", "city", "cargo", "folding"]
        return [{"id": n, "kind": kind, "ready": n in ready} for n, kind in enumerate(kinds, 1)]

    app = Played(
        line("GET /bikes", bikes()),
        line("GET /bikes?kind=eq.city", bikes()[0:3:2]),
        line("PATCH /bikes?kind=eq.cargo", None, 204, {"ready": True}),
        line("GET /bikes", bikes(2, 4)),
    )
    app("PATCH /bikes?kind=eq.city", {"ready": True})
    assert app("GET /bikes") == bikes(1, 3)


def test_the_halves_of_a_sent_address_are_stored_apart():
    def mailing(name, host):
        return {"id": f"{name}.{host}", "address": f"{name}@{host}", "name": name, "host": host}

    lists = [mailing("news", "garden.test"), mailing("tour", "choir.test"), mailing("crew", "rowing.test")]
    app = Played(
        line("GET /api/lists", lists[:2]),
        line("POST /api/lists", lists[2], 201, {"address": "crew@rowing.test"}),
        line("GET /api/lists", lists),
    )
    assert app("POST /api/lists", {"address": "books@library.test"}) == mailing("books", "library.test")


def test_a_name_built_from_another_follows_a_rename_that_was_never_recorded():
    def repo(number, name, about=""):
        return {"id": number, "name": name, "full_name": f"mira/{name}", "about": about}

    app = Played(
        line("GET /api/repos", [repo(1, "buoys"), repo(2, "docks"), repo(3, "charts")]),
        line("POST /api/repos", repo(4, "pilots"), 201, {"name": "pilots"}),
        line("PATCH /api/repos/4", repo(4, "pilots", "Log book"), sent={"about": "Log book"}),
        line("GET /api/repos/4", repo(4, "pilots", "Log book")),
    )
    assert app("PATCH /api/repos/1", {"name": "beacons"}) == repo(1, "beacons")


def test_a_text_that_most_entities_build_one_way_is_guessed_that_way():
    def page(number, slug, link=None):
        return {"id": number, "slug": slug, "link": link or f"https://blog.test/{slug}/"}

    old = [page(1, "tarn"), page(2, "moor"), page(3, "fell", "https://blog.test/?p=3"), page(4, "beck")]
    new = [page(5, "mill-race"), page(6, "scree", "https://blog.test/?p=6")]
    app = Played(
        line("GET /api/pages", old),
        *(line("POST /api/pages", each, 201, {"slug": each["slug"]}) for each in new),
        line("GET /api/pages", old + new),
    )
    assert app("POST /api/pages", {"slug": "curlew"}) == page(5, "curlew")


def test_ids_that_sort_by_age_go_on_doing_so():
    ids = ["01JG3Z8K2M7Q4V9XWT5RBN6HCD", "01JG3Z8M5PAE1S0YFK8ZD3GJ2W", "01JG3ZA0TC6X2HRM9B4VQ7NSEY"]
    notes = [{"id": each, "text": f"Note {number}"} for number, each in enumerate(ids)]
    app = Played(
        line("GET /api/notes", notes[:2]),
        line("POST /api/notes", notes[2], 201, {"text": "Note 2"}),
        line("GET /api/notes", notes),
    )
    made = [app("POST /api/notes", {"text": f"Later {number}"})["id"] for number in range(40)]
    assert sorted(ids + made) == ids + made
    assert {len(each) for each in made} == {26}


def test_an_entity_outlives_the_target_of_a_reference_that_others_lack():
    projects = [{"id": number, "title": title} for number, title in enumerate(["Aurora", "Comet", "Nova"], 1)]
    users = [{"id": 1, "name": "rigel", "project_id": 1}, {"id": 2, "name": "vega"}]
    new = {"id": 3, "name": "deneb", "project_id": 2}
    app = Played(
        line("GET /api/projects", projects),
        line("GET /api/users", users),
        line("POST /api/users", new, 201, {"name": "deneb", "project_id": 2}),
        line("DELETE /api/projects/3", {"ok": True}),
        line("GET /api/projects", projects[:2]),
        line("GET /api/users", [*users, new]),
    )
    app("DELETE /api/projects/1")
    assert [user["name"] for user in app("GET /api/users")] == ["rigel", "vega"]


def test_an_update_does_not_move_an_entity_to_a_sent_id():
    episode = rea_env.load(rea_env.EXAMPLE).episode()
    answer = episode.request("PATCH", "/books/1", json={"id": 77, "shelf": "B2"})
    assert (answer.body["id"], answer.body["shelf"], answer.approximate) == (1, "B2", ("id",))
    assert episode.request("GET", "/books/77").status == 404


def test_an_update_route_under_an_entity_takes_any_of_its_fields():
    app = Played(
        LIST,
        line("POST /api/herbs", HERBS[0] | {"id": 4, "name": "Sage"}, 201, {"name": "Sage", "stock": 40}),
        line("POST /api/herbs/1/update", {"ok": True}, sent={"name": "Holy basil"}),
        line("GET /api/herbs/1", HERBS[0] | {"name": "Holy basil"}),
    )
    app("POST /api/herbs/2/update", {"stock": 9})
    assert app("GET /api/herbs/2") == HERBS[1] | {"stock": 9}


def test_a_size_is_that_of_the_sent_text():
    def file(number, content):
        return {"id": number, "content": content, "size": len(content.encode())}

    files = [file(1, "Pond survey"), file(2, "Numbers are up"), file(3, "Nets and buckets")]
    app = Played(
        line("GET /api/files", files[:2]),
        line("POST /api/files", files[2], 201, {"content": "Nets and buckets"}),
        line("GET /api/files", files),
    )
    assert app("POST /api/files", {"content": "Jardín"})["size"] == 7


def test_an_upsert_creates_under_the_sent_key_and_makes_one_up_without_it():
    shelves = [{"id": name, "title": name.title()} for name in ("attic", "cellar", "porch")]
    loft, made = {"id": "loft", "title": "High up"}, {"id": "x7Kq2Lm9Zp4A", "title": "Nameless"}
    app = Played(
        line("GET /api/shelves", shelves),
        line("POST /api/shelves", loft, 201, loft),
        line("POST /api/shelves", made, 201, {"title": "Nameless"}),
        line("POST /api/shelves", {"id": "porch", "title": "Front"}, 200, {"id": "porch", "title": "Front"}),
        line("GET /api/shelves", [*shelves[:2], {"id": "porch", "title": "Front"}, loft, made]),
    )
    created = app.answer("POST /api/shelves", {"id": "shed", "title": "Outside"})
    assert (created.status, created.body["id"]) == (201, "shed")
    assert app.answer("POST /api/shelves", {"id": "shed", "title": "Garden"}).status == 200
    assert app("POST /api/shelves", {"title": "Spare"})["id"] not in ("shed", made["id"])


def test_an_object_that_a_put_leaves_out_goes_whole():
    bare = {"name": "Elmwood", "days": 14}
    full = {"name": "Elm Lane", "days": 21, "address": {"street": "4 Mill Lane", "city": "Elmwood"}}
    app = Played(
        line("GET /api/branch", full), line("PUT /api/branch", bare, sent=bare), line("GET /api/branch", bare)
    )
    assert (app("GET /api/branch"), app.marks("GET /api/branch")) == (full, ())
    app("PUT /api/branch", bare | {"days": 7})
    assert app("GET /api/branch") == bare | {"days": 7}


def test_a_mask_names_the_members_that_an_update_takes():
    stocked = HERBS[0] | {"stock": 7}
    app = Played(
        line("GET /api/herbs", HERBS),
        line("PATCH /api/herbs/1?updateMask=stock", stocked, sent={"stock": 7, "name": "Ignored"}),
        line("GET /api/herbs/1", stocked),
    )
    sent = {"stock": 9, "name": "Sorrel"}
    assert app("PATCH /api/herbs/2?updateMask=stock", sent) == HERBS[1] | {"stock": 9}
    assert app("PATCH /api/herbs/3?updateMask=name", sent) == HERBS[2] | {"name": "Sorrel"}


def test_text_that_one_update_set_unasked_is_not_given_to_every_entity():
    herbs = [herb | {"code": herb["name"][::-1][:2].upper()} for herb in HERBS]
    renamed = herbs[0] | {"name": "Thyme", "code": "EM"}
    app = Played(
        line("GET /api/herbs", herbs),
        line("PATCH /api/herbs/1", renamed, sent={"name": "Thyme"}),
        line("GET /api/herbs/1", renamed),
    )
    assert "code" in app.marks("PATCH /api/herbs/2", {"name": "Sorrel"})


def test_an_object_that_is_built_with_one_entitys_text_is_marked():
    herbs = [herb | {"beds": [{"place": f"By the {herb['name']} wall", "rows": 2}]} for herb in HERBS]
    wider = herbs[0] | {"beds": [herbs[0]["beds"][0] | {"rows": 17}]}
    app = Played(
        line("GET /api/herbs", herbs),
        line("PATCH /api/herbs/1", wider, sent={"beds": [{"rows": 17}]}),
        line("GET /api/herbs/1", wider),
    )
    assert "beds" in app.marks("PATCH /api/herbs/2", {"beds": [{"rows": 23}]})
