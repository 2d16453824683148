import base64
import json

import pytest

from rea_env.limits import LIMITS
from tests.runtime.entries import entry, graphql

CUT = LIMITS.answer_body_bytes
OTHER = entry("GET /api/other", {"ok": True})


def chosen(environment, tool, **arguments):
    marks = environment.episode().call(tool, arguments)["replay"]
    return marks["record_ordinal"], marks["exact_match"]


def test_an_answer_says_where_it_came_from(replay):
    environment = replay(entry("GET /api/users/3", {"id": 3}), entry("GET /api/users/2", {"id": 2}))
    assert environment.episode().call("get_users_by_id", {"id": "2"}) == {
        "status": 200,
        "content_type": "application/json",
        "body": {"id": 2},
        "replay": {
            "record_ordinal": 1,
            "evidence_id": environment.capture.evidence_id,
            "exact_match": True,
            "recorded_path": "/api/users/2",
            "recorded_query": None,
            "recorded_line_truncated": False,
            "content_type_truncated": False,
            "body_recorded": True,
            "body_encoding": "utf-8",
            "truncated": False,
        },
    }


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"id": "1"}, (0, True)),
        ({"id": "2"}, (1, True)),
        ({"id": "2", "a": "y"}, (2, True)),
        ({"id": "2", "a": "z"}, (1, False)),
        ({"id": "9", "a": "y", "b": "c d"}, (2, False)),
        ({"id": "9"}, (0, False)),
        ({"id": "2", "a": ["x", "y"]}, (3, True)),
    ],
)
def test_the_record_with_most_matches_wins_and_ties_keep_order(replay, arguments, expected):
    targets = ["1?a=x", "2?a=x", "2?a=y&b=c+d", "2?a=x&a=y"]
    environment = replay(*(entry(f"GET /api/users/{target}", {}) for target in targets))
    assert chosen(environment, "get_users_by_id", **arguments) == expected


def test_a_path_value_as_written_outranks_a_decoded_one(replay):
    environment = replay(entry("GET /api/uid/a%2520b", [0]), entry("GET /api/uid/a%20b", [1]))
    [tool] = environment.tools
    assert chosen(environment, tool["name"], uid="a%20b") == (1, True)
    assert chosen(environment, tool["name"], uid="a b") == (1, True)
    assert chosen(environment, tool["name"], uid="a%2520b") == (0, True)
    assert environment.episode().request("GET", "/api/uid/a%2520b").body == [0]


def test_a_lost_answer_loses_a_tie(replay):
    environment = replay(entry("GET /api/users/1"), entry("GET /api/users/1", {"id": 1}))
    assert chosen(environment, "get_users_by_id", id=1) == (1, True)


def test_a_lost_body_is_not_a_recorded_null(replay):
    episode = replay(entry("GET /api/lost"), entry("GET /api/null", text="null"), OTHER).episode()
    answers = [episode.call(tool) for tool in ("get_lost", "get_null")]
    assert [(a["body"], a["replay"]["body_recorded"]) for a in answers] == [(None, False), (None, True)]


def test_a_write_changes_nothing_and_its_body_selects_nothing(replay):
    entries = [entry("POST /api/users", {"id": n}, sent={"n": n}, status=201) for n in (1, 2)]
    episode = replay(*entries).episode()
    assert [episode.call("post_users", {"body": {"n": 2}}).body for _ in range(2)] == [{"id": 1}] * 2
    assert not any(episode.diff().values())


def test_variables_select_among_the_records_of_an_operation(replay):
    document = "query Pet($id: ID!) { pet(id: $id) { id } }"
    environment = replay(*(graphql(document, {"id": n}, {"pet": {"id": n}}) for n in "12"))
    [tool] = environment.tools
    assert chosen(environment, tool["name"], id=2) == (1, True)
    assert chosen(environment, tool["name"], id=3) == (0, False)


def test_long_lines_are_cut_in_the_answer_and_whole_in_selection(replay):
    long = "é" * 600
    environment = replay(
        *(entry(f"GET /api/find?q={long}{n}", [n]) for n in range(2)), entry("GET /api/find?", [2])
    )
    marks = environment.episode().call("get_find", {"q": f"{long}1"})["replay"]
    assert (marks["record_ordinal"], marks["recorded_line_truncated"]) == (1, True)
    assert marks["recorded_query"] == "?q=" + "é" * 510


def test_an_explicit_empty_query_keeps_its_mark(replay):
    assert replay(entry("GET /api/find?", [])).episode().call("get_find")["replay"]["recorded_query"] == "?"


def test_a_long_content_type_is_cut_in_the_answer(replay):
    answer = replay(entry("GET /api/a", [1], media=f"application/{'x' * 2000}+json")).episode().call("get_a")
    assert len(answer["content_type"]) == LIMITS.display_bytes
    assert (answer["replay"]["content_type_truncated"], answer["body"]) == (True, [1])


@pytest.mark.parametrize(
    "number", ["9007199254740992", "-9007199254740993", "0.12345678901234567890", "1e400"]
)
def test_numbers_that_a_double_would_alter_stay_in_text(replay, number):
    text = f'{{"n": {number}}}'
    answer = replay(entry("GET /api/a", text=text)).episode().call("get_a")
    assert answer["body"] == text
    assert type(answer.body) is dict


@pytest.mark.parametrize(
    "literal", ["9007199254740991", "0.30000000000000004", '"90071992547409930E1"', "1e20"]
)
def test_other_numbers_are_parsed(replay, literal):
    answer = replay(entry("GET /api/a", text=f"[{literal}]")).episode().call("get_a")
    assert answer["body"] == [json.loads(literal)]


@pytest.mark.parametrize(("size", "truncated"), [(CUT, False), (CUT + 1, True)])
def test_a_body_is_cut_only_past_the_limit(replay, size, truncated):
    text = json.dumps(["x" * (size - 4)])
    answer = replay(entry("GET /api/a", text=text)).episode().call("get_a")
    assert answer["replay"]["truncated"] is truncated
    assert answer["body"] == (text[:CUT] if truncated else json.loads(text))
    assert answer.content == text.encode()


def test_a_cut_keeps_whole_characters(replay):
    data = ("x" * (CUT - 1) + "€").encode()
    answer = replay(entry("GET /api/a", data=data, media="text/plain"), OTHER).episode().call("get_a")
    assert (answer["body"], answer["replay"]["body_encoding"]) == ("x" * (CUT - 1), "utf-8")


@pytest.mark.parametrize(("size", "kept"), [(4, 4), (CUT, CUT), (CUT + 1, CUT - 1)])
def test_bytes_that_are_not_text_come_as_whole_base64_groups(replay, size, kept):
    recorded = entry("GET /api/a", data=b"\xf5" * size, media="image/png")
    answer = replay(recorded, OTHER).episode().call("get_a")
    assert base64.b64decode(answer["body"]) == b"\xf5" * kept
    assert (answer["replay"]["body_encoding"], answer["replay"]["truncated"]) == ("base64", size > CUT)


def test_a_leading_byte_order_mark_is_kept_in_text(replay):
    recorded = entry("GET /api/a", data="\ufeffhello".encode(), media="text/plain")
    assert replay(recorded, OTHER).episode().call("get_a")["body"] == "\ufeffhello"


@pytest.mark.parametrize("plain", [False, True])
def test_a_tool_result_carries_the_answer_as_text_and_as_structure(replay, plain):
    body = {"text": 'a"\\\n\x00é\ud800'}
    answer = replay(entry("GET /api/a", body)).episode().call("get_a")
    result = json.loads(b"{" + answer.tool_result(plain) + b"}}")
    assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
    assert result["_meta"].pop("provenance") == {"untrusted_content": True, "source": "analysis_target"}
    assert result["structuredContent"] == ({"status": 200, "body": body} if plain else answer)
    assert result["structuredContent"] | result["_meta"] == answer
