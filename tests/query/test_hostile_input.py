"""Whatever a caller sends, a query lists rows or refuses with NotLearned."""

from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rea_env.errors import NotLearned, ResourceConstraint
from rea_env.learn.query import Example, learn_query, share_conventions
from rea_env.limits import LIMITS
from rea_env.runtime.query import Table, decorate, select
from rea_env.runtime.query.bounds import check_size, check_terms
from rea_env.runtime.query.request import unfold
from tests.query.shelf import BOOKS, LINKS, Application, Ask, above, equal, listed_ids, only, project

SHOP = Application(lambda shown: {"total": shown.total, "items": shown.items}, ("items",))
QUERY = SHOP.learn(
    Ask(""),
    Ask("filter=price > 15 and status = 'draft'", equal("id", 2, 6)),
    Ask("year=gt.2014", above("year", 2014)),
    Ask("sort=price&order=desc&limit=2&offset=1", by="-price", start=1, size=2),
    Ask("fields=title", show=only("title")),
    Ask({"where": {"price": {"$gt": 15}}, "page": 1}, above("price", 15)),
)
PIECES = [
    *"()[]{},:;'\"-+!*%\\. |²\ud800", "title", "price", "tags", "created_at", "author_id.name",
    " and ", " or ", "not ", " in ", " between ", "like", "gt.", "in.(", "=", ">=", "~",
    "/any(", "tolower(", " pr", " is not null", "\\Q", "null", "desc", "1", "0", "9" * 400, "2024-03-05",
]  # fmt: skip
NAMES = st.sampled_from([
    "filter", "year", "sort", "order", "limit", "offset", "page", "fields", "where", "price", "title",
    "rating", "tags", "$gt", "$in", "$or", "$not", "$regex", "$between", "$like", "$exists",
    "", "field", "value", "operator",
    "query", "bool", "term", "must", "range", "some", "none", "mode", "$date",
    "__type", "iso", "$options", "filter_by", "filter_value", "year[gt]", "year[0]", "sort[]", "or",
])  # fmt: skip
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
VALUES = st.recursive(
    TEXTS | NAMES | st.sampled_from([None, True, 0, -3, 2.5, 10**400, Decimal("1e999")]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=6,
)
SENT = st.fixed_dictionaries(
    {},
    optional={
        "query": st.dictionaries(NAMES, TEXTS | st.lists(TEXTS, min_size=2, max_size=3), max_size=2),
        "body": VALUES | st.fixed_dictionaries({"where": VALUES}),
    },
)


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(SENT)
def test_any_call_is_answered_or_refused(sent):
    with suppress(NotLearned):
        page = select(QUERY, sent, Table(BOOKS, LINKS))
        items = [project(QUERY, sent, BOOKS[index], LINKS) for index in page.listed]
        assert set(page.listed) <= set(page.matched) <= set(range(len(BOOKS)))
        assert decorate(QUERY, page, sent, {"items": items})[0]["total"] == len(page.matched)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.dictionaries(NAMES, VALUES, max_size=4), max_size=4),
    st.lists(
        st.tuples(SENT, st.lists(st.integers(0, 3), unique=True), VALUES),
        max_size=4,
        unique_by=lambda call: repr(unfold(call[0])),
    ),
)
def test_any_recording_gives_a_query_that_knows_its_failures(rows, calls):
    examples = [
        Example(
            ordinal,
            sent,
            rows,
            {},
            [i for i in listed if i < len(rows)],
            {"items": [], "next": more, "total": more},
            ("items",),
        )
        for ordinal, (sent, listed, more) in enumerate(calls)
    ]
    query = learn_query(examples, identity=("year",), ignored=frozenset())
    share_conventions({"one": query, "other": QUERY})
    for example in examples:
        if example.ordinal not in query.unexplained:
            assert list(select(query, example.sent, Table(rows, {})).listed) == example.listed


@pytest.mark.parametrize("text", ["(" * 5000, "not " * 2000 + "price > 1", "price > 'open", "price >"])
def test_a_filter_that_cannot_be_read_is_refused(text):
    with pytest.raises(NotLearned, match="cannot be read"):
        listed_ids(QUERY, f"filter={text}")


def test_deeply_nested_clauses_are_refused():
    clause = {"term": {"price": 1}}
    for _ in range(500):
        clause = {"bool": {"must": clause}}
    with pytest.raises(NotLearned, match="nested deeper"):
        listed_ids(QUERY, {"query": clause})


def test_a_regular_expression_that_could_run_for_ever_is_refused():
    with pytest.raises(NotLearned, match="regular expression"):
        listed_ids(QUERY, {"where": {"title": {"$regex": "(a+)+$"}}})


@pytest.mark.parametrize(
    ("request_", "limit"),
    [
        ("filter=" + "a " * 50_000, "max_query_characters"),
        ("sort=" + "a." * 45_000, "max_query_characters"),
        ({"where": {"id": {"$in": [1] * 20_000}}}, "max_query_characters"),
        ("filter=" + "id=1 " * (LIMITS.query_terms + 1), "max_query_terms"),
        ("sort=" + "id," * (LIMITS.query_terms + 1), "max_query_terms"),
        ({"where": {"title": {"$regex": "a|" * LIMITS.query_terms}}}, "max_query_terms"),
    ],
    ids=range(6),
)
def test_a_call_that_is_too_much_work_is_refused(request_, limit):
    with pytest.raises(ResourceConstraint) as refusal:
        listed_ids(QUERY, request_)
    assert limit in refusal.value.details


def test_a_call_at_the_limits_is_answered():
    assert listed_ids(QUERY, "filter=" + "id=1 " * LIMITS.query_terms) == [1]
    check_size({"query": {"q": "x" * (LIMITS.query_characters - 2)}})
    with pytest.raises(ResourceConstraint):
        check_size({"query": {"q": "x" * (LIMITS.query_characters - 1)}})


def test_a_long_list_takes_fewer_terms():
    check_terms(20, LIMITS.query_comparisons // 20)
    with pytest.raises(ResourceConstraint, match="takes 20"):
        check_terms(21, LIMITS.query_comparisons // 20)
