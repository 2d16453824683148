"""What a list's parameters suggest about others that no call sent. Each such meaning is served in doubt."""

from __future__ import annotations

import re
from dataclasses import replace

from rea_env.learn.query.comparisons import name_beside
from rea_env.learn.query.describing import filter_role
from rea_env.learn.query.survey import Survey
from rea_env.model.query import Filter, Operator, Parameter, Query
from rea_env.runtime.query.conditions import spelled
from rea_env.runtime.query.vocabulary import words_of

_PAIRS = [
    ("after", "before"), ("min", "max"), ("minimum", "maximum"), ("from", "to"), ("since", "until"),
    ("start", "end"), ("newer", "older"), ("above", "below"),
]  # fmt: skip
_OTHER_WORD = dict(_PAIRS) | {high: low for low, high in _PAIRS}
_OTHER_BOUND: dict[Operator, Operator] = {"gt": "lt", "lt": "gt", "gte": "lte", "lte": "gte"}


def with_names(query: Query, survey: Survey) -> Query:
    """Where one reference is asked for by id or by name, the list's other references are taken to be."""
    equalities = {
        key: (meaning, comparison)
        for key, meaning in query.filters.items()
        if (comparison := meaning.comparison) and comparison.operator == "eq"
    }
    if not any(each.fields[-1] in name_beside(each.fields[0], survey) for _, each in equalities.values()):
        return query
    filters = dict(query.filters)
    for key, (meaning, comparison) in equalities.items():
        if len(comparison.fields) == 1 and (names := name_beside(comparison.fields[0], survey)):
            filters[key] = replace(meaning, comparison=replace(comparison, guessed=(names[0],), kind=""))
    return replace(query, filters=filters)


def _mirrored(name: str) -> str | None:
    """`created_before` for `created_after`, and `maxPrice` for `minPrice`."""
    words = [word for word in words_of(name) if word in _OTHER_WORD]
    if len(words) != 1:
        return None
    word, other = words[0], _OTHER_WORD[words[0]]
    if word.title() in name:
        return name.replace(word.title(), other.title())
    return re.sub(rf"(?<![a-zA-Z]){word}(?![a-z])", other, name)


def with_other_bounds(query: Query) -> Query:
    """A lower bound that was recorded implies the upper one, and the other way round."""
    filters, described = dict(query.filters), {each.place: each for each in query.described}
    for key, meaning in query.filters.items():
        comparison, name = meaning.comparison, _mirrored(str(key[-2]))
        if not (comparison and name and comparison.operator in _OTHER_BOUND) or key[-1] or meaning.doubtful:
            continue
        steps = (*key[:-2], name)
        if (*steps, "") not in filters and steps not in query.syntax.controls:
            other = replace(comparison, operator=_OTHER_BOUND[comparison.operator])
            filters[*steps, ""] = bound = Filter(other, meaning.lifts, doubtful=True)
            if steps[0] == "query" and (model := described.get(("query", spelled(key[:-1])))):
                place = ("query", spelled(steps))
                described[place] = Parameter(place, filter_role(bound), model.json_type)
    return replace(query, filters=filters, described=tuple(described.values()))
