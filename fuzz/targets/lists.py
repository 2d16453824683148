"""A call of a list is answered or refused quickly, whichever token its parameter repeats.

An input is four lines: a parameter's name, and the start, the repeated token and the end of its value.
The token is repeated as often as the limit on terms allows, and as often as that on characters does.
"""

from __future__ import annotations

import time
from contextlib import suppress

from rea_env.errors import NotLearned, ResourceConstraint
from rea_env.limits import LIMITS
from rea_env.model.query import Comparison, Convention, Filter, Query, Syntax
from rea_env.runtime.query import Table, projections, select
from rea_env.runtime.query.dialects import DIALECTS, RISON
from rea_env.runtime.query.readings import INFIX

#: Linear work on the longest value takes a tenth of this, and quadratic work several times more.
_SECONDS = 0.5
_OPERATORS = ("eq", "between", "words", "whole_words", "like", "regex", "gt")
_SEARCH = Comparison((("a",),), "words")
_ROWS = [{"id": n, "a": "a b " * n, "b": {"a": n}} for n in range(20)]
_QUERY = Query(
    Syntax(
        {
            ("query", "sort"): "sort",
            ("query", "fields"): "select",
            ("query", "limit"): "limit",
            ("query", "cursor"): "cursor",
        },
        {("query", "filter"): "or"},
        frozenset({RISON, *DIALECTS}),
    ),
    {
        **{("query", name, ""): Filter(Comparison((("a",),), name, separator=",")) for name in _OPERATORS},
        ("query", "filter", ""): Filter(_SEARCH, rivals=(_SEARCH,) * 4),
    },
    conventions=(Convention(("query", "filter"), INFIX), Convention(("query",), "{field}_{operator}")),
    names={"a": ("a",), "id": ("id",)},
)


def check(data: bytes) -> None:
    name, start, token, end, *_ = [*data.decode(errors="replace").split("\n"), "", "", ""]
    room = LIMITS.query_characters - len(name + start + end) - 8
    for repeats in (LIMITS.query_terms - 2, room // max(len(token), 1)):
        _check_call({"query": {name: start + token * repeats + end}})


def _check_call(sent: dict[str, dict[str, str]]) -> None:
    started = time.process_time()
    with suppress(NotLearned, ResourceConstraint):
        page = select(_QUERY, sent, Table(_ROWS, {}))
        for project in projections(_QUERY, sent):
            for index in page.listed:
                project(_ROWS[index], {})
    assert time.process_time() - started < _SECONDS
