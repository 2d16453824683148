import json

import pytest

from rea_env.errors import NotLearned
from tests.folders import from_nothing, load_folder
from tests.runtime.forum import capture

# The body is Python, so that each test shows its handler beside what it expects.
RUN = """
@app.post("/run")
def run(call):
    names = {"call": call, "table": call.table, "Listing": Listing}
    exec(call.json["code"], names)
    return names.get("result")
"""
FORUM = json.loads(capture())["log"]["entries"]


def run(episode, code):
    return episode.request("POST", "/run", json={"code": code})


def crash(episode, code):
    with pytest.raises(NotLearned) as error:
        run(episode, code)
    assert not any(episode.diff().values())
    return str(error.value.__cause__)


@pytest.fixture(scope="module")
def forum(tmp_path_factory):
    return load_folder(tmp_path_factory.mktemp("forum"), "app = App()" + RUN, recording=FORUM)


@pytest.fixture(scope="module")
def depot(tmp_path_factory):
    return from_nothing(
        tmp_path_factory.mktemp("depot"),
        'app.table("slots", key=("shelf", "n"))\napp.table("hires")' + RUN,
        slots=[{"shelf": "a", "n": 1, "tags": ["x", "y"]}, {"shelf": "b", "n": 1, "tags": []}],
        hires=[{"id": 1, "total": 5, "by": {"id": 7}}, {"id": 2, "total": 0, "_unseen": ["total", "note"]}],
    )


def test_counters_and_copies_follow_a_handlers_changes(forum):
    episode = forum.episode()
    code = """
topic = table("topics")[12]
comments = table("/api/topics/12/comments")
comments.add({"id": comments.next_id(), "text": "New"})
table("/api/users")[1]["name"] = "Ada L."
result = topic
"""
    topic = run(episode, code).body
    assert (topic["comment_count"], topic["author"]["name"]) == (2, "Ada L.")
    assert episode.request("GET", "/api/topics/12").body == topic
    assert [one["text"] for one in episode.request("GET", "/api/topics/12/comments").body] == [
        "Agreed",
        "New",
    ]
    assert [one["collection"] for one in episode.diff()["updated"]] == ["/api/users"]


def test_a_counter_goes_on_from_the_value_that_a_handler_gave_it(forum):
    episode = forum.episode()
    run(episode, 'table("topics")[11]["comment_count"] = 40')
    episode.request("POST", "/api/topics/11/comments", json={"text": "a"})
    assert episode.request("GET", "/api/topics/11").body["comment_count"] == 41


def test_where_looks_through_copies_and_counters(forum):
    code = """
topics = table("topics")
table("users")[1]["name"] = "Z"
found = topics.where({"author.id": 1}), topics.where({"author.name": "Z"}), topics.where(comment_count=3)
result = [[row["id"] for row in rows] for rows in found]
"""
    assert run(forum.episode(), code).body == [[12, 14], [12, 14], [11]]


def test_a_type_under_others_is_written_by_collection(forum):
    episode = forum.episode()
    assert run(episode, 'result = [len(table("comments")), list(table("/api/topics/13/comments"))]').body == [
        6,
        [105, 106],
    ]
    assert run(episode, 'result = len(table("/api/topics/99/comments"))').body == 0
    for name in ("comments", "/api/topics/99/comments"):
        assert "name one existing collection" in crash(episode, f'table("{name}").add({{"id": 1}})')


def test_a_stored_field_is_no_longer_computed(tmp_path):
    code = 'app = App()\napp.table("/api/topics", stored=["comment_count"])' + RUN
    episode = load_folder(tmp_path, code, recording=FORUM).episode()
    episode.request("POST", "/api/topics/11/comments", json={"text": "a"})
    assert episode.request("GET", "/api/topics/11").body["comment_count"] == 3
    assert len(episode.request("GET", "/api/topics/11/comments").body) == 4


def test_data_replaces_a_learned_types_rows(tmp_path):
    users = [{"id": 1, "name": "Ada"}, {"id": 2, "name": "Bea"}, {"id": 8, "name": "?", "_unseen": ["name"]}]
    comments = [
        {"id": 101, "text": "Kept"},
        {"id": 500, "text": "New", "_collection": "/api/topics/14/comments"},
    ]
    episode = load_folder(tmp_path, recording=FORUM, users=users, comments=comments).episode()
    topic = episode.request("GET", "/api/topics/11").body
    assert (topic["author"]["name"], topic["comment_count"]) == ("Bea", 3)
    assert episode.request("GET", "/api/topics/14/comments").body == [{"id": 500, "text": "New"}]
    assert episode.request("GET", "/api/users/8").approximate == ("name",)
    assert episode.request("GET", "/api/users/2").approximate == ()


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ('list(table("slots"))', [["a", 1], ["b", 1]]),
        ('table("slots")["a", "1"]["tags"]', ["x", "y"]),
        ('[row["shelf"] for row in table("slots").where(tags="y")]', ["a"]),
        ('len(table("slots").where(shelf=["a", "b"], n="1"))', 2),
        ('table("slots").next_id("n", shelf="a"), table("slots").next_id("n", shelf="c")', [2, 1]),
        ('table("hires").get("1") is table("hires")[1.0]', True),
        ('table("hires").next_id(after=40), table("hires").next_id(after=40)', [41, 42]),
        ('(t := table("slots"))["a", 1].update(n=True), len(t.where(n=True))', [None, 1]),
        ('type(table("hires")[1]) is dict', True),
        ('table("hires").pop(1)["id"], table("hires").next_id(), table("hires").next_id()', [1, 3, 4]),
        ('table("hires").setdefault(9, {"total": 1}), 9 in table("hires")', [{"total": 1, "id": 9}, True]),
        ('table("hires")[1].update(id=5), 1 in table("hires"), table("hires")[5]["total"]', [None, False, 5]),
    ],
)
def test_a_table_is_a_mapping(depot, code, result):
    assert run(depot.episode(), f"result = {code}").body == result


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ('table("hires").add({"id": "1"})', "has a row with the key '1' already"),
        ('table("hires")[1]["id"] = 2', "has a row with the key '2' already"),
        ('table("hires").add({"total": 1})', "needs text or a number as its key id"),
        ('table("hires").add({})', "needs text or a number as its key id"),
        ('table("hires")[7] = {"id": 8}', "is not the key 7"),
        ('table("hires")[1]["by"]["at"] = call.now', "/by/at is a datetime, which is not JSON"),
        ('table("hires")[1]["total"] = 6; result = {"at": call.now}', "/at is a datetime, which is not JSON"),
        ('result = float("inf")', "is inf, which is not JSON"),
        ('table("slots")[1]', "a key of slots is (shelf, n)"),
        ('table("hire")', "did you mean 'hires'"),
    ],
)
def test_a_mistake_is_a_crash_that_says_what_was_wrong(depot, code, cause):
    assert cause in crash(depot.episode(), code)


@pytest.mark.parametrize(
    ("code", "marks"),
    [
        ('table("hires")[1]', ()),
        ('table("hires")[2]', ("note", "total")),
        ('{"rows": [{**row, "more": 1} for row in table("hires").values()]}', ("note", "total")),
        ('[{"id": row["id"]} for row in table("hires").values()]', ()),
        ('[{k: v for k, v in row.items() if k != "total"} for row in table("hires").values()]', ()),
        ('sum(row["total"] for row in table("hires").values())', ("total",)),
        (
            'call.list([{**table("hires")[2]}], Listing(filters=["total"]), {"total": 5}).total',
            ("total",),
        ),
        ('table("hires")[2].update(by=1) or {"id": 2, "total": 0, "by": "another table"}', ()),
        ('table("hires")[2] and {"id": 2, "total": 0, "name": "Ada", "town": "Ely", "age": 3}', ()),
        ('call.guess("the wording")', ("the wording",)),
        (
            'call.list(table("hires"), Listing(filters={"q": lambda r, v: r["total"]}), {"q": 1}).total',
            ("total",),
        ),
        (
            'call.list(table("hires"), Listing(sort="s", names={"Sum": "total"}), {"s": "Sum"}).total',
            ("total",),
        ),
        ('call.list(table("hires"), Listing(filters={"subtotal": "id"}), {"subtotal": 1}).total', ()),
        ('sum(row["total"] for row in call.list(table("hires"), Listing(), {}).matches)', ("total",)),
        ('table("hires")[2].update(total=1, note="n") or table("hires")[2]', ()),
        ('table("hires")[2].__ior__({"total": 1})', ("note",)),
    ],
)
def test_an_answer_that_rests_on_an_unseen_field_is_marked(depot, code, marks):
    answer = run(depot.episode(), f"result = {code}")
    assert answer.approximate == marks
    assert answer["state"].get("approximate", []) == list(marks)


@pytest.mark.parametrize(
    ("code", "marks"),
    [
        ("row", ("text.raw",)),
        ('{**row, "text": {**row["text"]}}', ("text.raw",)),
        ('len(row["text"]["raw"])', ("text.raw",)),
        ('{**row, "text": {"html": row["text"]["html"]}}', ()),
        ('call.list([row], Listing(filters={"h": "text.html"}), {"h": "p"}).total', ()),
        ('call.list([{**row, "title": {"raw": "t"}}], Listing(order="title.raw"), {}).total', ()),
        ('call.list([row], Listing(order="text.raw"), {}).total', ("text.raw",)),
    ],
)
def test_only_the_unseen_part_of_a_field_is_doubted(tmp_path, code, marks):
    rows = [{"id": 1, "text": {"html": "p", "raw": "?"}, "_unseen": ["text.raw"]}]
    episode = from_nothing(tmp_path, 'app.table("posts")' + RUN, posts=rows).episode()
    answer = run(episode, f'row = table("posts")[1]; result = {code}')
    assert (bool(answer.body), answer.approximate) == (True, marks)


@pytest.mark.parametrize(
    ("code", "marks"),
    [
        ('{**row, "id": f"P-{row[\'id\']}", "author": None}', ("words",)),
        ('{name: value for name, value in row.items() if name != "id"}', ("author", "words")),
        ('{"id": "P-2", "title": "Frost", "year": 1999, "words": 0}', ()),
        ('{"by": {**row}["author"]}', ("author",)),
        ('{"by": "Ada"}', ()),
    ],
)
def test_an_unseen_field_is_marked_in_a_dict_without_its_rows_key(tmp_path, code, marks):
    rows = [
        {"id": 1, "title": "Thaw", "year": 1999, "words": 0, "author": "Ada", "_unseen": ["words", "author"]}
    ]
    episode = from_nothing(tmp_path, 'app.table("posts")' + RUN, posts=rows).episode()
    assert run(episode, f'row = table("posts")[1]; result = {code}').approximate == marks


def test_a_dict_is_not_taken_for_another_tables_row_that_it_happens_to_resemble(tmp_path):
    bills = [{"id": 1, "discount": 5, "notes": "", "_unseen": ["notes"]}]
    people = [{"id": 1, "name": "Ada", "discount": 5, "notes": ""}]
    code = 'app.table("bills")\napp.table("people")' + RUN
    episode = from_nothing(tmp_path, code, bills=bills, people=people).episode()
    answer = run(episode, 'result = {**table("people")[1], "bills": len(table("bills").values())}')
    assert (answer.body["bills"], answer.approximate) == (1, ())


def test_a_handler_names_the_unseen_fields_of_a_row_that_it_writes(depot):
    episode = depot.episode()
    added = run(episode, 'result = table("hires").add({"id": 3, "total": 1, "_unseen": ["total"]})')
    assert (added.body, added.approximate) == ({"id": 3, "total": 1}, ("total",))
    assert run(episode, 'result = table("hires")[3]').approximate == ("total",)
    assert run(episode, 'result = table("hires")[3]["id"]').approximate == ()


def test_a_guess_follows_what_it_wrote_until_that_is_written_again(depot):
    episode = depot.episode()
    run(episode, 'table("hires")[1]["total"] += table("hires")[2]["total"] + 1')
    assert run(episode, 'result = table("hires")[1]').approximate == ("total",)
    run(episode, 'table("hires")[1]["total"] = 9; table("hires")[2].update(total=3, note="n")')
    assert run(episode, 'result = table("hires").values()').approximate == ()


def test_what_was_written_before_an_unseen_field_was_read_stays_sure(depot):
    episode = depot.episode()
    assert run(episode, 'table("hires")[1]["total"] = 6; result = table("hires")[2]["total"]').approximate
    assert run(episode, 'result = table("hires")[1]').approximate == ()


def test_a_row_kept_past_its_call_changes_nothing(tmp_path):
    code = 'app.table("a", rows=[{"id": 1, "list": []}])\nkept = []\n@app.get("/a")\ndef a(call):\n'
    code += (
        '    for row in kept: row["list"].append(1)\n    kept.append(call.table("a")[1])\n    return kept[-1]'
    )
    episode = from_nothing(tmp_path, code).episode()
    assert [episode.call("a").body["list"] for _ in range(3)] == [[], [], []]
