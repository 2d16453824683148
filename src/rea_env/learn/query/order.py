"""Learns what each sort name sorts by, and how ties, nulls and letters fall."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from rea_env.errors import NotLearned, ReaError
from rea_env.learn.query.calls import ListCall
from rea_env.learn.query.default_order import (
    age_field,
    default_order,
    is_convincing,
    is_sorted,
    misfits,
    rival_keys,
)
from rea_env.learn.query.pairs import MAX_PAIRS, WRONG, outcomes_of, pairs_of, ranks_of, sortable
from rea_env.learn.query.survey import Survey
from rea_env.lexicon.queries import NAMING, SORT_SYNONYMS
from rea_env.model.query import Order, Query, SortKey
from rea_env.runtime.query.operators import bare
from rea_env.runtime.query.ordering import Asked, asked_sort, sort_keys, spelling_of

_MAX_CALLS = 24


def _implied(query: Query) -> dict[str, SortKey]:
    """What names that are not simply a field's would sort by."""
    implied = {
        name: SortKey(query.names[known[0]], descending)
        for name, (fields, descending) in SORT_SYNONYMS.items()
        if name not in query.names and (known := [each for each in fields if each in query.names])
    }
    # An embedded entity sorts as the recorded ones did: by its id, say, and not its name.
    by = [key.field[-1] for key in query.order.named.values() if key and key.field and len(key.field) > 1]
    for field in (
        field for last in by[:1] for field in query.fields if field[1:] == (last,) and last in NAMING
    ):
        implied[bare(field[0])] = SortKey(field, query.order.descending)
    return implied


def _suggested_key(name: str, query: Query) -> SortKey | None:
    field = query.names.get(bare(name))
    return query.order.implied.get(bare(name)) or (SortKey(field, query.order.descending) if field else None)


def _named_key(
    name: str, uses: list[tuple[ListCall, bool | None]], query: Query, survey: Survey
) -> SortKey | None:
    guess = _suggested_key(name, query)
    costs = {field: far for field, far in survey.named(name).items() if not survey.fans_out(field)}
    if guess and guess.field:
        costs.setdefault(guess.field, 1.0)
    named = list(costs)
    for cost, field in sortable(survey):
        costs.setdefault(field, 3 + cost / 2)
    directed = [
        (call.table, call.listed[::-1] if down else call.listed) for call, down in uses if down is not None
    ]
    undirected = [(call.table, call.listed) for call, down in uses if down is None]
    told, untold = pairs_of(directed, survey), pairs_of(undirected, survey)
    pairs = len(told) + len(untold)
    best: tuple[float, SortKey | None] = (4 + pairs if named else min(1.5 * pairs, 4 + pairs), None)
    for field, cost in sorted(costs.items(), key=lambda each: each[1]):
        if cost >= best[0]:
            break
        rising = outcomes_of(field, cost, told, survey)[0]
        for outcome in outcomes_of(field, cost, untold, survey):
            wrong = len(rising.wrong) + len(outcome.wrong)
            tied = pairs - wrong - len(rising.right) - len(outcome.right)
            surprise = 0.4 * (outcome.key.descending != bool(guess and guess.descending))
            total = cost + surprise + WRONG * wrong + (0.05 if field in named else 1) * tied
            best = min(best, (total, outcome.key), key=lambda each: each[0])
    unsorted = named and (best[1] is None or best[1].field not in named) and survey.is_enumeration(named[0])
    ranks = ranks_of(named[0], directed + undirected) if unsorted else ()
    return SortKey(named[0], ranks=ranks) if ranks else best[1]


def _named_keys(calls: Sequence[ListCall], query: Query, survey: Survey) -> Order:
    uses: dict[str, list[tuple[ListCall, bool | None]]] = {}
    for call in calls:
        for name, descending in sort_of(call)[:1]:
            uses.setdefault(name, []).append((call, descending))
    named = {name: _named_key(name, used, query, survey) for name, used in uses.items()}
    # Only a name that is a field's own tells the direction of the others; `newest` has its own.
    undirected = {
        name
        for name, used in uses.items()
        if any(down is None and len(call.listed) > 1 for call, down in used)
    }
    shown = [
        key.descending
        for name, key in named.items()
        if key and name in undirected and key.field in survey.named(name)
    ]
    descending = bool(shown) and all(shown)
    for name, key in named.items():
        if key and name not in undirected and key.field in survey.named(name):
            named[name] = replace(key, descending=descending)
    query = replace(query, order=replace(query.order, named=named, descending=descending))
    query = replace(query, order=replace(query.order, implied=_implied(query)))
    further = {name: _suggested_key(name, query) for call in calls for name, _ in sort_of(call)[1:]}
    spellings = (sign for call in calls for sign in spelling_of(call.request.controls))
    further = {name: key for name, key in further.items() if key and name not in named}
    # Two names that are simply the fields' own show that fields can be named.
    plain = sum(bool(key and key.field == query.names.get(bare(name))) for name, key in named.items())
    # A priority may sort by its rank and not by its letters, and a reference by its id or by a name.
    by_fields = frozenset(
        field
        for _, field in sortable(survey)
        if plain > 1 and not (survey.is_state(field) or survey.is_foreign(field))
    )
    return replace(query.order, named=named | further, spellings=frozenset(spellings), by_fields=by_fields)


def sort_of(call: ListCall) -> list[Asked]:
    try:
        return asked_sort(call.request.controls)
    except NotLearned:
        return []


def ordering_of(call: ListCall, query: Query) -> Sequence[int] | None:
    """All rows in the order that the call asked for, if that is known."""
    table = call.table
    try:
        keys = sort_keys(query, call.request.controls, table)
    except ReaError:
        return None
    return table.arrange(table.indexes, keys, query.order)


class _Trials:
    """Counts the neighbours that an order would swap, once for all its variants that come to the same."""

    def __init__(self, calls: Sequence[ListCall], survey: Survey) -> None:
        self.calls, self.survey = calls, survey
        self._counted: dict[object, int] = {}

    def swapped(self, query: Query) -> int:
        return sum(self._swapped_in(call, query) for call in self.calls)

    def _swapped_in(self, call: ListCall, query: Query) -> int:
        table, order, listed = call.table, query.order, call.listed[:MAX_PAIRS]
        try:
            keys = sort_keys(query, call.request.controls, table)
        except ReaError:
            return 0
        fields = [key.field for key in keys if key.field is not None]
        texts = any(self.survey.kind(field) in ("text", "mixed") for field in fields)
        nulls = not all(all(table.column(field)) for field in fields)
        variant = (call, keys, texts and order.collations[0], nulls and order.nulls[0])
        if variant not in self._counted:
            arranged = table.arrange(sorted(listed), keys, order)
            places = {index: place for place, index in enumerate(arranged)}
            self._counted[variant] = sum(places[first] > places[second] for first, second in pairwise(listed))
        return self._counted[variant]


def _refined(calls: Sequence[ListCall], query: Query, survey: Survey) -> Order:
    """Keep, of the collations, places of nulls and tie-breaks, those that fit best."""
    order = query.order
    ordered = [call for call in calls if len(call.listed) > 1 and (order.default or is_sorted(call))]
    ordered.sort(key=lambda call: (not is_sorted(call), -len(call.listed)))
    trials = _Trials(ordered[:_MAX_CALLS], survey)

    def having(aspect: str, options: Iterable[str]) -> Order:
        change: dict[str, Any] = {aspect: tuple(options)}
        return replace(order, **change)

    for aspect in ("collations", "nulls", "ties") if ordered else ():
        swapped = {
            option: trials.swapped(replace(query, order=having(aspect, [option])))
            for option in getattr(order, aspect)
        }
        order = having(aspect, [option for option in swapped if swapped[option] == min(swapped.values())])
    return order


def learn_order(calls: Sequence[ListCall], query: Query, survey: Survey) -> Order:
    calls = [call for call in calls if not call.counts]
    age, unsorted = age_field(calls, survey), [call for call in calls if not is_sorted(call)]
    default = default_order(unsorted, survey, age)
    rivals = rival_keys(unsorted, default, survey)
    open_ties = bool(default) and not misfits(unsorted, (*default, SortKey(None, descending=True)))
    order = Order(default, implied=_implied(query), identity=survey.identity or None, age=age, rivals=rivals)
    query = replace(query, order=replace(order, proven=is_convincing(unsorted), open_ties=open_ties))
    query = replace(query, order=_named_keys(calls, query, survey))
    return _refined(calls, query, survey)
