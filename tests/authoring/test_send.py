"""`rea-env send`."""

import pytest

import rea_env
from tests.authoring.lending import lending, line_of
from tests.folders import write_folder


def test_calls_share_one_episode_and_end_with_what_changed(here, command):
    status, text = command(
        "send", str(lending(here)), "post", "/books/2/loans", '{"member": "bo"}', "GET", "/books/2"
    )
    assert status == 0
    lines = text.splitlines()
    assert lines.pop(4).startswith('+ loans 1 {id:1,book:2,member:"bo"')
    assert lines[2:] == [
        "GET /books/2 -> 200",
        '  {"id":2,"title":"Kim","state":"out","shelf":"B"}',
        '~ books 2 state "in"→"out"',
    ]


def test_a_nested_change_is_shown_by_its_path(here, command):
    code = """
        app = App(learned=False)
        app.table("bills", rows=[{"id": 7, "terms": {"days": 30, "currency": "EUR"}}])
        @app.post("/extend")
        def extend(call):
            call.table("bills")[7]["terms"]["days"] = 60
    """
    _, text = command("send", str(write_folder(here, code)), "POST", "/extend")
    assert text.splitlines()[-1] == "~ bills 7 terms.days 30→60"


def test_a_mark_is_traced_to_its_line_and_row(here, command):
    code = """
        app = App(learned=False)
        app.table("bills", rows=[{"id": 7, "days": 30, "_unseen": ["days"]}])
        @app.get("/due")
        def due(call):
            call.guess("weekends count")
            return call.table("bills")[7]["days"] + 1
    """
    write_folder(here, code, recording=None)
    assert command("send", ".", "GET", "/due")[1].splitlines()[1:] == [
        f"  {line_of('weekends')} guesses: weekends count",
        f"  {line_of('+ 1')} reads days of bills 7, which is a guess",
        "  31",
    ]


def test_a_call_has_its_user_headers_and_form(here, command):
    code = """
        app = App(learned=False)
        @app.post("/echo")
        def echo(call):
            return [call.user, call.headers["X-Tag"], call.json]
    """
    write_folder(here, code, recording=None, settings="[users.ada]\n[users.bo]")
    _, sent = command("send", ".", "POST", "/echo", "a=1", "--user", "bo", "--header", "x-tag: t", "--json")
    assert sent["calls"][0]["body"] == ["bo", "t", {"a": "1"}]


def test_a_crash_is_shown_with_its_line(here, command):
    lending(here, ('call.json.get("member")', 'call.json["member"]'))
    status, text = command("send", ".", "POST", "/books/2/loans")
    assert status == 1
    assert f"{line_of('loans.add')}: the handler raises KeyError: 'member'" in text


def test_the_applications_refusal_is_an_answer_and_the_copys_is_not(command):
    assert command("send", str(rea_env.EXAMPLE), "GET", "/books/9999")[0] == 0
    assert command("send", str(rea_env.EXAMPLE), "GET", "/nowhere")[0] == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["GET"], "not a method and a path"),
        (["/books", "GET"], "not a method and a path"),
        (["POST", "/books", "{title"], "is no JSON"),
        (["GET", "/books", "--user", "eve"], "no user"),
        (["GET", "/books", "--header", "plain"], "Name: value"),
    ],
)
def test_bad_input_names_its_cause(here, command, words, cause):
    status, message = command("send", str(lending(here)), *words)
    assert (status, cause in message) == (1, True)


def test_a_helpers_guess_names_the_handler_too(here, command):
    code = """
        app = App(learned=False)
        def doubt(call): call.guess("from memory")
        @app.get("/due")
        def due(call):
            return [doubt(call), 31]
    """
    write_folder(here, code, recording=None)
    traced = command("send", ".", "GET", "/due")[1].splitlines()[1]
    assert traced == f"  {line_of('memory')} from {line_of('31')} guesses: from memory"
