"""Each proposer, on the smallest cases that call for it, and on chance agreements that must not."""

import pytest

from rea_env.jsonvalue import ABSENT
from rea_env.learn.explain.cases import Case, Search
from rea_env.learn.explain.search import explain
from rea_env.model.expressions import Const, Guess, Read, walk
from rea_env.model.model import Model
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.store import Base, Store

CONTEXT = Interpreter(Model({}, {}, {}, {}, {}, 1772355600), Store(Base({})))


def learned(name, *examples, previous=False, **options):
    """The function that a search finds for (input, value) or (input, old value, value) examples."""
    cases = [
        Case(CONTEXT, {"input": sent, "old": old[0] if old else ABSENT}, value)
        for sent, *old, value in examples
    ]
    search = Search(name, (Read("input"),), "field", previous=Read("old") if previous else None, **options)
    expression = explain(cases, search)
    if expression is None:
        return None

    def function(sent, old=ABSENT):
        return CONTEXT.evaluate(expression, {"input": sent, "old": old})

    function.expression = expression
    return function


@pytest.mark.parametrize(
    ("name", "examples", "sent", "expected"),
    [
        ("title", [({"subject": "First light"}, "First light")], {"subject": "Dusk"}, "Dusk"),
        ("slug", [({"name": "Île de Ré"}, "ile-de-re")], {"name": "Tom's Café"}, "toms-cafe"),
        ("color", [({"color": "#00aabb"}, "00aabb")], {"color": "#123456"}, "123456"),
        ("price", [({"price": "12"}, 12)], {"price": "7"}, 7),
        ("open", [({"open": "1"}, True), ({"open": "0"}, False)], {"open": "0"}, False),
        (
            "due",
            [({"due": "2027-05-01"}, "2027-05-01T00:00:00Z")],
            {"due": "2028-01-31"},
            "2028-01-31T00:00:00Z",
        ),
        ("note", [({"note": "Call back"}, "Call back"), ({}, "")], {}, ""),
        ("html", [({"text": "Hello there"}, "<p>Hello there</p>")], {"text": "Bye"}, "<p>Bye</p>"),
        (
            "file",
            [({"url": "s3://b/one.txt"}, "one"), ({"url": "s3://b/two.txt"}, "two")],
            {"url": "s3://b/x.txt"},
            "x",
        ),
        (
            "to",
            [({"to": [{"Email": "a@x.io"}]}, [{"Address": "a@x.io"}])],
            {"to": [{"Email": "b@x.io"}] * 2},
            [{"Address": "b@x.io"}] * 2,
        ),
        (
            "meta",
            [({"meta": {"a": "left"}}, {"seen": {}, "a": "left"})],
            {"meta": {"b": 2}},
            {"seen": {}, "b": 2},
        ),
    ],
)
def test_a_value_follows_what_was_sent(name, examples, sent, expected):
    assert learned(name, *examples)(sent) == expected


def test_a_clock_keeps_its_recorded_format():
    assert learned("stamp", ({}, "2026-01-02 03:04:05.678+02:00"))({}) == "2026-03-01 11:00:00.000+02:00"


def test_a_token_is_new_each_time_and_looks_like_the_recorded_ones():
    make = learned("id", ({}, "5f2c9a1e-7b3d-4c8e-9a0f-1b2c3d4e5f60"))
    first, second = make({}), make({})
    assert first != second
    assert [len(part) for part in first.split("-")] == [8, 4, 4, 4, 12] and first[14] == "4"


def test_an_id_that_other_entities_hold_too_is_no_token():
    workspace = "5f2c9a1e-7b3d-4c8e-9a0f-1b2c3d4e5f60"
    assert learned("workspace", ({}, workspace), peers=[workspace]).expression == Const(workspace)


def test_a_revision_counts_up_before_its_token():
    renew = learned(
        "rev", ({"rev": "1-4bc4a1f0ba14"}, "2-9d3e77c1aa02"), ({"rev": "3-0a1b2c3d4e5f"}, "4-77c19d3eaa02")
    )
    assert renew({"rev": "9-ffffffffffff"}).startswith("10-")


def test_a_number_moves_by_the_amount_sent():
    take = learned("stock", ({"by": 3}, 10, 7), ({"by": 5}, 30, 25), previous=True)
    assert take({"by": 1}, 4) == 3


def test_a_member_of_an_object_is_set_by_its_name():
    put = learned(
        "labels", ({"key": "tier", "value": "gold"}, {"a": "b"}, {"a": "b", "tier": "gold"}), previous=True
    )
    assert put({"key": "zone", "value": "east"}, {"x": "y"}) == {"x": "y", "zone": "east"}


def test_a_word_that_names_the_field_chooses_whether_it_is_set():
    examples = [
        ({"field": "OUTPUT", "value": "Yes!"}, "old", "Yes!"),
        ({"field": "INPUT", "value": "Why?"}, "old", "old"),
    ]
    patch = learned("output", *examples, previous=True)
    assert patch({"field": "OUTPUT", "value": "No"}, "old") == "No"
    assert patch({"field": "INPUT", "value": "No"}, "old") == "old"


def test_a_flag_that_agrees_by_chance_is_a_constant():
    assert learned("archived", ({"private": False}, False), ({"private": False}, False)).expression == Const(
        False
    )


def test_what_nothing_explains_is_refused_or_marked():
    examples = [({"text": "a"}, 290), ({"text": "b"}, 403)]
    assert learned("size", *examples) is None
    assert any(
        isinstance(node, Guess) for node in walk(learned("size", *examples, may_guess=True).expression)
    )
