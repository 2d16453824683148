"""An answer is right, or it is marked: on small transcripts, one kind of doubt each."""

import pytest

from rea_env.errors import NotFound, NotLearned
from tests.learn.transcripts import Played, at, line

CARDS = [
    {"id": 11, "title": "Paint the fence", "status": "todo", "size": 30, "colour": "#aa0000"},
    {"id": 12, "title": "Mow the lawn", "status": "doing", "size": 45, "colour": "#00aa00"},
    {"id": 13, "title": "Clear the gutter", "status": "todo", "size": 60, "colour": "#0000aa"},
    {"id": 14, "title": "Oil the gate", "status": "doing", "size": 25, "colour": "#aaaa00"},
    {"id": 15, "title": "Sweep the yard", "status": "todo", "size": 35, "colour": "#00aaaa"},
    {"id": 16, "title": "Stack the logs", "status": "todo", "size": 50, "colour": "#aa00aa"},
]
SENT = {"title": "Fix the shed", "status": "todo", "size": 90, "colour": "#101010"}
NEW, RENAMED = {"id": 17, **SENT}, CARDS[0] | {"title": "Paint the gate"}
BOARD = (
    line("GET /api/cards", CARDS),
    line("GET /api/cards/11", CARDS[0]),
    line("GET /api/cards/12", CARDS[1]),
    line("GET /api/cards/99", {"error": "No such card"}, 404),
    line("POST /api/cards", NEW, 201, SENT),
    line("GET /api/cards/17", NEW),
    line("PATCH /api/cards/11", RENAMED, sent={"title": "Paint the gate"}),
    line("GET /api/cards/11", RENAMED),
)


def offered(app, tool):
    schema = next(each["inputSchema"] for each in app.environment.tools if each["name"] == tool)
    return list(schema["properties"]["body"]["properties"])


def test_a_member_that_only_another_tool_sent_is_not_offered_and_its_mark_follows_the_value():
    app = Played(*BOARD)
    assert offered(app, "patch_cards_by_id") == ["title"]
    assert app.marks("PATCH /api/cards/12", {"title": "Mow again"}) == ()
    assert app.marks("PATCH /api/cards/12", {"size": 5}) == ("size",)
    assert app.marks("GET /api/cards/12") == app.marks("GET /api/cards") == ("size",)
    assert app.marks("GET /api/cards/13") == ()


def test_a_member_that_was_seen_to_be_ignored_is_ignored():
    app = Played(
        *BOARD,
        line("PATCH /api/cards/12", CARDS[1], sent={"size": 70}),
        line("GET /api/cards/12", CARDS[1]),
    )
    assert app("PATCH /api/cards/13", {"size": 75, "title": "Gutter"}) == CARDS[2] | {"title": "Gutter"}


@pytest.mark.parametrize(
    ("sent", "mark"),
    [
        ({"title": "Mow the lawn"}, "whether title may repeat"),
        ({"title": ""}, "whether title may have this value"),
        ({"status": "someday"}, "whether status may have this value"),
        ({"size": -4}, "whether size may have this value"),
        ({"colour": "mauve"}, "whether colour may have this value"),
    ],
)
def test_a_value_unlike_any_that_was_accepted_is_marked_and_so_is_what_it_made(sent, mark):
    app = Played(*BOARD)
    assert app.marks("POST /api/cards", SENT | {"title": "Lay a path"}) == app.marks("GET /api/cards") == ()
    assert mark in app.marks("POST /api/cards", SENT | sent)
    assert app.marks("GET /api/cards/18") == ("card after a change that was not learned",)
    assert app.marks("GET /api/cards/17") == ()


@pytest.mark.parametrize(
    ("request_line", "sent", "error"),
    [
        ("PATCH /api/cards/12", {"owner": "ada"}, NotLearned),
        ("POST /api/cards/12/archive", {}, NotFound),
        ("DELETE /api/cards/12", {}, NotFound),
    ],
)
def test_a_write_that_we_refuse_leaves_its_entity_in_doubt_until_a_reset(request_line, sent, error):
    app = Played(*BOARD)
    with pytest.raises(error):
        app(request_line, sent)
    assert app("GET /api/cards/12") == CARDS[1]
    assert app.marks("GET /api/cards/12") == ("card after a change that was not learned",)
    assert app.episode.fork().request("GET", "/api/cards").approximate
    assert app.marks("GET /api/cards/13") == ()
    app.episode.reset()
    assert app.marks("GET /api/cards") == ()


def test_a_write_that_adds_to_a_log_leaves_the_log_in_doubt():
    log = [{"id": 1, "text": "Board opened", "at": at(-90)}, {"id": 2, "text": "Board named", "at": at(-80)}]
    app = Played(
        line("GET /api/log", log),
        *BOARD,
        line("GET /api/log", [*log, {"id": 3, "text": "Something was edited", "at": at(7)}]),
    )
    app("POST /api/cards", SENT)
    assert app.marks("GET /api/log") == ()
    assert app.marks("PATCH /api/cards/12", {"title": "Mow again"}) == ()
    assert app.marks("GET /api/log") == ("log after a change that was not learned",)


def test_two_rules_that_fit_mark_only_the_calls_on_which_they_differ():
    tags = [{"id": n, "name": name, "slug": name} for n, name in enumerate(["soup", "bread", "cake"], 1)]
    pie = {"id": 4, "name": "pie", "slug": "pie"}
    app = Played(
        line("GET /api/tags", tags),
        line("POST /api/tags", pie, 201, {"name": "pie"}),
        line("GET /api/tags", [*tags, pie]),
    )
    assert app.marks("POST /api/tags", {"name": "stew"}) == ()
    answer = app.answer("POST /api/tags", {"name": "One Pot"})
    assert (answer.body["slug"], answer.approximate) == ("one-pot", ("slug",))
    assert app.marks("GET /api/tags") == ("slug",)


def test_a_guessed_answer_speaks_of_the_entity_of_the_call():
    def touched(number, words):
        notes = [f"/cards/{number}/{word}" for word in words.split()]
        card = CARDS[number - 11] | {"size": number + 100}
        return (
            line(f"PATCH /api/cards/{number}", {"see": notes}, sent={"size": card["size"]}),
            line(f"GET /api/cards/{number}", card),
        )

    app = Played(*BOARD[:3], *touched(11, "a b c d e"), *touched(12, "f g h i j k"))
    answer = app.answer("PATCH /api/cards/15", {"size": 1})
    assert (answer.body["see"][0], answer.approximate) == ("/cards/15/a", ("see",))


@pytest.mark.parametrize("mode", [{"strict": True}, {"answers": "plain"}])
def test_another_requests_recording_is_refused_where_it_would_pass_for_the_answer(mode):
    lines = [line(f"GET /api/weather?city={city}", [n, n + 1]) for n, city in enumerate(["oslo", "rome"])]
    assert Played(*BOARD, *lines).answer("GET /api/weather?city=lima").source == "recording"
    app = Played(*BOARD, *lines, **mode)
    assert app.answer("GET /api/weather?city=rome").body == [1, 2]
    with pytest.raises(NotLearned):
        app.answer("GET /api/weather?city=lima")


def test_strict_acts_on_no_unrecorded_member_and_borrows_no_refusal():
    app = Played(
        *BOARD, line("POST /api/cards", {"error": "title is required"}, 422, {"size": 3}), strict=True
    )
    assert app("PATCH /api/cards/12", {"title": "Mow again"})["title"] == "Mow again"
    assert app.answer("POST /api/cards", {"size": 3}).status == 422
    for request_line, sent in (("PATCH /api/cards/12", {"size": 5}), ("POST /api/cards", {"title": "Dig"})):
        with pytest.raises(NotLearned):
            app(request_line, sent)
    assert app("GET /api/cards/12")["size"] == 45
