import pytest

from rea_env.errors import NotLearned
from tests.folders import from_nothing

CODE = """
app.table("sites", rows=[{"id": 1}])

def money(value):
    return f"{float(value):.2f}"

@app.post("/a")
@app.patch("/a")
def write(call):
    sites = call.table("sites")
    rules = dict(name=str, tags=[], kind=("x", "y"), site=sites, home=(None, sites), price=("0.00", money))
    return call.take(**rules)

@app.invalid
def invalid(call, problems):
    if "kind" not in problems:
        raise Refuse(400, problems)
"""
GOOD = {"name": "A", "site": 1}


@pytest.fixture(scope="module")
def episode(tmp_path_factory):
    return from_nothing(tmp_path_factory.mktemp("members"), CODE).episode()


def test_members_get_their_defaults_and_others_are_dropped(episode):
    answer = episode.request("POST", "/a", json={"name": "A", "site": "1", "price": 3, "other": 1})
    assert answer.body == {"name": "A", "tags": [], "kind": "x", "site": 1, "home": None, "price": "3.00"}
    assert answer.approximate == ("the meaning of other",)


def test_a_patch_gives_only_what_was_sent(episode):
    assert episode.call("write", {"body": {"kind": "y", "home": None}}).body == {"kind": "y", "home": None}


@pytest.mark.parametrize(
    ("body", "problems"),
    [
        ({}, {"name": "missing", "site": "missing"}),
        ({"name": " ", "site": None}, {"name": "blank", "site": "null"}),
        ({"name": 3, "site": [1]}, {"name": "type", "site": "type"}),
        (
            GOOD | {"home": 9, "price": "abc", "tags": "a"},
            {"tags": "type", "home": "dangling", "price": "type"},
        ),
    ],
)
def test_the_app_words_what_is_wrong(episode, body, problems):
    answer = episode.request("POST", "/a", json=body)
    assert (answer.status, answer.body) == (400, problems)


def test_numbers_and_flags_may_be_sent_as_text(tmp_path):
    code = '@app.post("/a")\ndef write(call): return call.changes(n=int, x=0.0, y=0.0, on=False, other=str)'
    answer = (
        from_nothing(tmp_path, code).episode().request("POST", "/a", json={"n": "4", "x": 3, "on": "true"})
    )
    assert answer.content == b'{"n":4,"x":3.0,"on":true}'


def test_what_the_app_does_not_word_is_refused_as_not_learned(episode):
    with pytest.raises(NotLearned, match='"kind" is not one of its choices'):
        episode.request("POST", "/a", json=GOOD | {"kind": "z"})


def test_a_member_that_was_dropped_leaves_the_written_row_in_doubt(tmp_path):
    code = """
    app.table("notes")
    @app.post("/notes")
    def add(call): return call.table("notes").add({"id": 1, "done": False, **call.take(text=str)})
    @app.get("/notes")
    def notes(call): return call.table("notes").values()
    """
    episode = from_nothing(tmp_path, code).episode()
    episode.request("POST", "/notes", json={"text": "a", "done": True})
    assert episode.call("notes").approximate == ("done",)


def test_a_member_that_was_dropped_from_any_object_is_marked(tmp_path):
    code = """
    @app.post("/orders")
    def order(call):
        sent = call.take({"own": 1} | call.json, lines=list)
        return [call.take(line, item=str) for line in sent["lines"]]
    """
    episode = from_nothing(tmp_path, code).episode()
    assert episode.request("POST", "/orders", json={"lines": [{"item": "a"}]}).approximate == ()
    answer = episode.request("POST", "/orders", json={"rush": True, "lines": [{"item": "a", "qty": 2}]})
    assert answer.approximate == ("the meaning of rush", "the meaning of qty")


def test_a_set_is_a_choice_without_a_default(tmp_path):
    code = CODE.replace('kind=("x", "y")', 'size={"s", "l"}')
    episode = from_nothing(tmp_path, code).episode()
    bodies = [
        episode.request("POST", "/a", json=GOOD | more).body for more in ({}, {"size": "m"}, {"size": "l"})
    ]
    assert [body["size"] for body in bodies] == ["missing", "choice", "l"]


def test_a_rule_may_word_its_own_problem(tmp_path):
    code = """
    from rea_env import Invalid
    def short(text):
        if len(text) > 3:
            raise Invalid(["At most 3 characters."])
        return text
    @app.post("/a")
    def write(call): return call.take(code=short, name=str)
    @app.invalid
    def invalid(call, problems):
        if "name" in problems:
            raise Refuse(400, problems)
    """
    episode = from_nothing(tmp_path, code).episode()
    refusal = episode.request("POST", "/a", json={"code": "long"}).body
    assert refusal == {"code": ["At most 3 characters."], "name": "missing"}
    with pytest.raises(NotLearned, match='"code" is invalid'):
        episode.request("POST", "/a", json={"code": "long", "name": "A"})
