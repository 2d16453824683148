import json

import pytest

import rea_env
from rea_env.errors import InvalidRequest, NotFound
from tests.folders import load_folder, write_folder
from tests.recordings import session
from tests.runtime.entries import entry

WORDING = """
trim = ["pages"]
[tools.get_books]
name = "search_books"
description = "Find books."
trim = ["t*"]
arguments.genre = { name = "kind", description = "Such as fantasy." }
arguments.limit = { hidden = true, value = 2 }
[tools.delete_books_by_id]
hidden = true
[tools.patch_books_by_id.arguments]
id = { name = "book" }
"body.price" = { hidden = true }
"""


@pytest.fixture(scope="module")
def worded(tmp_path_factory):
    return load_folder(tmp_path_factory.mktemp("worded"), settings=WORDING, answers="plain")


def test_tools_are_listed_as_the_settings_word_them(worded):
    tools = {tool["name"]: tool for tool in worded.tools}
    assert not {"get_books", "delete_books_by_id"} & tools.keys()
    assert tools["search_books"]["description"] == "Find books. GET /books"
    arguments = tools["search_books"]["inputSchema"]["properties"]
    assert arguments["kind"]["description"] == "Such as fantasy."
    assert not {"genre", "limit"} & arguments.keys()
    assert tools["patch_books_by_id"]["description"] == "Update one book. PATCH /books/{book}"
    assert "price" not in tools["patch_books_by_id"]["inputSchema"]["properties"]["body"]["properties"]


def test_earlier_names_are_accepted_and_answers_trimmed(worded):
    episode = worded.episode()
    books = episode.call("search_books", {"kind": "fantasy"}).body
    assert len(books) == 2
    assert set(books[0]) == {"id", "authorId", "genre", "year", "price", "available"}
    assert episode.call("get_books", {"genre": "fantasy"})["body"] == books
    assert {"pages", "title"} <= episode.request("GET", "/books/3").body.keys()


def test_what_is_hidden_is_refused_to_tool_calls_only(worded):
    episode = worded.episode()
    with pytest.raises(NotFound):
        episode.call("delete_books_by_id", {"id": 3})
    with pytest.raises(InvalidRequest, match='search_books has no argument "limit"'):
        episode.call("search_books", {"limit": 9})
    with pytest.raises(InvalidRequest, match='no argument "limit"'):
        episode.call("get_books", {"limit": 9})
    with pytest.raises(InvalidRequest, match='no member "price"'):
        episode.call("patch_books_by_id", {"book": 3, "body": {"price": 1}})
    with pytest.raises(InvalidRequest, match="both were sent"):
        episode.call("search_books", {"kind": "poetry", "genre": "fantasy"})
    assert episode.request("DELETE", "/books/3").status == 200


def test_an_argument_is_named_for_what_it_holds():
    gitea = rea_env.load(session("gitea"))
    [tool] = (
        t for t in gitea.manifest.tools if t.method == "GET" and t.path_template.endswith("/issues/{numeric}")
    )
    [listed] = (one for one in gitea.tools if one["name"] == tool.name)
    assert listed["inputSchema"]["required"][-1] == "number"
    path = {parameter.name: parameter.observed_values[0] for parameter in tool.params[:-1]}
    answers = [gitea.episode().call(tool.name, path | {name: 1}).body for name in ("number", "id")]
    assert answers[0]["number"] == answers[1]["number"] == 1


def test_a_recording_may_continue_another_and_belong_to_a_user(tmp_path):
    settings = '[users.a]\n[users.b]\n[recordings."2.har"]\ncontinues = "session.har"\nuser = "b"'
    write_folder(tmp_path, recording=[entry("GET /api/a", {"n": 1})], settings=settings)
    for name in ("2.har", "3.har"):
        (tmp_path / "recordings" / name).write_text(
            json.dumps({"log": {"entries": [entry(f"GET /api/{name}", {})]}})
        )
    calls = {one.path: one for one in rea_env.load(tmp_path).capture.exchanges}
    assert calls["/api/a"].timeline == calls["/api/2.har"].timeline != calls["/api/3.har"].timeline
    assert [calls[f"/api/{name}"].user for name in ("a", "2.har")] == ["a", "b"]


def test_each_load_runs_the_files_as_they_are_now(tmp_path):
    code = 'import words\napp = App(learned=False)\n@app.get("/w")\ndef word(call): return words.WORD'
    write_folder(tmp_path, code, recording=None)
    (tmp_path / "tasks.py").write_text("")
    for word in ("one", "two"):
        (tmp_path / "words.py").write_text(f"WORD = {word!r}")
        environment = rea_env.load(tmp_path)
        assert environment.episode().call("word").body == word
    assert sorted(map(str, environment.folder.files)) == ["app.py", "rea-env.toml", "words.py"]
