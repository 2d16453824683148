"""Finds the conditions that change a list's order: a search ranks, a database follows its index."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

from rea_env.learn.query.calls import ListCall
from rea_env.learn.query.default_order import fit_keys, is_sorted
from rea_env.learn.query.survey import Survey
from rea_env.lexicon.queries import TITLES
from rea_env.model.query import Filter, Query, Ranking, SortKey
from rea_env.runtime.query.texts import TEXTUAL


def _proposals(meaning: Filter, calls: Sequence[ListCall], survey: Survey) -> Iterator[Filter]:
    comparison = meaning.comparison
    if comparison and comparison.operator in TEXTUAL:
        fields = sorted(comparison.fields, key=lambda field: TITLES.isdisjoint(map(str.lower, field)))
        yield from (replace(meaning, ranking=(ranking, tuple(fields))) for ranking in get_args(Ranking))
        return
    # An index rises, and starts with the field that was asked for.
    indexed = comparison and comparison.operator == "eq" and not survey.fans_out(comparison.fields[0])
    if comparison and indexed and (keys := fit_keys(calls, survey, rising=True)):
        yield replace(meaning, order=(SortKey(comparison.fields[0]), *keys))
    if keys := fit_keys(calls, survey):
        yield replace(meaning, order=keys)


def learn_reorderings(calls: Sequence[ListCall], query: Query, survey: Survey) -> Query:
    unsorted = [call for call in calls if not is_sorted(call) and len(call.listed) > 1]
    disordered = {
        call
        for call in unsorted
        if (page := call.replay(query)) and call.has_the_rows_of(page) and not call.agrees(page)
    }
    if all(call.request.condition is None for call in disordered):
        return query
    for key, meaning in query.filters.items():
        used = [call for call in unsorted if call.has_key(key)]
        if 3 * len(disordered.intersection(used)) < len(used) or not used:
            continue
        for proposal in _proposals(meaning, used, survey):
            # Few rows bear on such an order, so it stays in doubt.
            trial = replace(query, filters={**query.filters, key: replace(proposal, reorders=True)})
            if all(call.agrees(call.replay(trial)) for call in used):
                query, disordered = trial, disordered.difference(used)
                break
    return query
