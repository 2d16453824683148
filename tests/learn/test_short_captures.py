"""A capture of a few calls is full of coincidences, and none of them may become a rule."""

from tests.learn.transcripts import Played, line


def test_an_entity_is_not_the_owner_that_it_embeds():
    ann, bo = {"id": 1, "login": "ann"}, {"id": 2, "login": "bo"}
    docs = [{"id": n, "name": name, "owner": ann} for n, name in enumerate("ab", 1)]
    app = Played(line("GET /api/users", [ann, bo]), line("GET /api/docs", docs))
    assert set(app.model.types) == {"/api/users", "/api/docs"}


def test_a_receipt_with_the_new_id_shows_a_create_whose_members_stay_hidden():
    users = [{"id": n, "login": login, "role": "viewer"} for n, login in enumerate("abc", 1)]
    sent = {"login": "c", "password": "s3cret", "mode": "fast"}
    app = Played(
        line("GET /api/users", users[:2]),
        line("POST /api/users", {"id": 3, "message": "User created"}, sent=sent),
        line("GET /api/users/3", users[2]),
    )
    assert app("POST /api/users", sent | {"login": "dee"})["id"] == 3
    assert app("GET /api/users/3")["login"] == "dee"


def test_a_lone_object_with_an_id_is_a_document():
    app = Played(
        line("GET /api/org", {"id": 1, "name": "Main"}),
        line("PUT /api/org", {"message": "ok"}, sent={"name": "New"}),
        line("GET /api/org", {"id": 1, "name": "New"}),
    )
    app("PUT /api/org", {"name": "Third"})
    answer = app.answer("GET /api/org")
    assert (answer["state"]["view"], answer.body) == ("document", {"id": 1, "name": "Third"})


def test_a_version_rises_whichever_way_a_flag_turns():
    notes = [{"id": n, "title": f"Note {n}", "done": False, "version": 1} for n in (1, 2, 3, 4)]
    done = notes[0] | {"done": True, "version": 2}
    app = Played(
        line("GET /api/notes", notes),
        line("PUT /api/notes/1", done, sent={"title": "Note 1", "done": True}),
        line("GET /api/notes/1", done),
    )
    versions = [app("PUT /api/notes/2", {"title": "x", "done": flag})["version"] for flag in (True, False)]
    assert versions == [2, 3]


def test_creation_times_advance_on_a_server_whose_clock_is_off():
    old = {"id": 1, "title": "Old", "createdAt": "2020-01-01T00:00:00Z"}
    new = {"id": 2, "title": "New", "createdAt": "2031-06-01T12:00:07Z"}
    app = Played(
        line("GET /api/notes", [old]),
        line("POST /api/notes", new, 201, {"title": "New"}),
        line("GET /api/notes/2", new),
    )
    first, second = (app("POST /api/notes", {"title": title})["createdAt"] for title in "xy")
    assert new["createdAt"] <= first < second < "2031-06-02"


def test_numbers_that_repeat_under_several_parents_count_within_each():
    def issue(number, title):
        return {"number": number, "title": title}

    app = Played(
        line("GET /api/projects/1/issues", [issue(1, "aaa"), issue(2, "bbb")]),
        line("GET /api/projects/2/issues", [issue(1, "zzz")]),
        line("GET /api/projects/1/issues/2", issue(2, "bbb")),
        line("POST /api/projects/1/issues", issue(3, "ccc"), 201, {"title": "ccc"}),
        line("GET /api/projects/1/issues/3", issue(3, "ccc")),
    )
    assert app("POST /api/projects/2/issues", {"title": "next"})["number"] == 2


def test_a_write_to_a_missing_entity_gives_the_type_s_own_refusal_unmarked():
    trees = [{"id": 1, "name": "Alder"}, {"id": 2, "name": "Birch"}]
    app = Played(
        line("GET /api/trees", trees),
        line("GET /api/trees/1", trees[0]),
        line("GET /api/trees/9", {"error": "not found"}, 404),
        line("DELETE /api/trees/1", status=204),
        line("GET /api/trees", trees[1:]),
    )
    answer = app.answer("DELETE /api/trees/7")
    assert (answer.status, answer.body) == (404, {"error": "not found"})
    assert "approximate" not in answer["state"]


def test_a_drifting_document_starts_as_it_was_last_seen():
    app = Played(line("GET /api/now", {"tick": 1}), line("GET /api/now", {"tick": 2}))
    assert app("GET /api/now") == {"tick": 2}


def test_a_document_keeps_what_a_patch_leaves_out_though_one_patch_was_never_read_back():
    lines = [line("GET /settings", {"name": "Elm", "days": 21})]
    held = dict(lines[0][1])
    for sent in ({"days": 28}, {"days": 22}, {"name": "Oak"}, {"name": "Ash"}, {"days": 51}):
        held = {**held, **sent}
        lines.append(line("PATCH /settings", held, sent=sent))
        lines += [line("GET /settings", held)] * (sent != {"days": 28})
    assert Played(*lines)("PATCH /settings", {"name": "Fir"}) == {"name": "Fir", "days": 21}


def test_a_cascade_that_stops_after_one_step_does_not_hide_the_next():
    authors = [{"id": n, "name": name} for n, name in enumerate(("Ida", "Jon", "Kim"), 1)]
    books = [{"id": 10 + n, "title": f"Book {n}", "authorId": n} for n in (1, 2, 3)]
    reviews = [{"id": 20 + n, "body": f"Review {n}", "bookId": 10 + n} for n in (1, 2, 3)]

    def lists(*tables):
        return [line(f"GET /{name}", rows) for name, rows in zip(("authors", "books", "reviews"), tables)]  # noqa: B905

    played = Played(
        *lists(authors, books, reviews),
        line("DELETE /authors/1", {}),
        *lists(authors[1:], books[1:], reviews),
        line("DELETE /books/12", {}),
        *lists(authors[1:], books[2:], reviews[::2]),
    )
    played("DELETE /books/13")
    assert played("GET /reviews") == reviews[:2]
