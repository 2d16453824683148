"""Learns the order of a list that was asked for none, which decides where a created entity appears."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from rea_env.frozen import frozen
from rea_env.learn.query.calls import ListCall
from rea_env.learn.query.pairs import (
    WRONG,
    ListedRows,
    Outcome,
    Pair,
    is_about_change,
    outcomes_of,
    pairs_of,
    ranks_of,
    sortable,
)
from rea_env.learn.query.survey import Survey
from rea_env.model.query import Field, Order, SortKey
from rea_env.runtime.query.ordering import SORTING

_FURTHER_KEY = 1.0
_MAX_KEYS = 4
#: A key that costs more is not held against an order that fits.
_LIKELY = 3.0
_BEAM = 6
_MAX_GROUPINGS = 6
#: A list this long is rarely in a likely order by chance.
_CONVINCING = 5


def age_field(calls: Sequence[ListCall], survey: Survey) -> Field | None:
    """A field that rises as entities are created: a numeric id, or else the likeliest clock that all have."""
    for _, field in sortable(survey):
        counted = survey.kind(field) == "number" and field in (survey.identity, ("id",))
        clocked = survey.kind(field) == "clock" and not survey.is_foreign(field)
        if counted or (clocked and all(all(call.table.column(field)) for call in calls[-1:])):
            return field
    return None


@frozen
class _Partial:
    """Some leading keys, what they have cost, and the pairs that they leave tied."""

    keys: tuple[SortKey, ...]
    spent: float
    faults: int
    tied: frozenset[int]

    def then(self, outcome: Outcome) -> _Partial:
        faults = len(outcome.wrong & self.tied)
        spent = self.spent + _FURTHER_KEY * bool(self.keys) + outcome.cost + WRONG * faults
        tied = self.tied - outcome.right - outcome.wrong
        return _Partial((*self.keys, outcome.key), spent, self.faults + faults, tied)


def _default_keys(pairs: Sequence[Pair], bits: float, survey: Survey, rising: bool) -> tuple[SortKey, ...]:
    """`bits` is what it costs to leave one pair to the state's order."""
    against_state = frozenset(index for index, (_, first, second) in enumerate(pairs) if first > second)

    def price(partial: _Partial) -> float:
        if partial.faults and not against_state:
            return math.inf
        return partial.spent + bits * len(partial.tied) + WRONG * len(partial.tied & against_state)

    best = start = _Partial((), 0, 0, frozenset(range(len(pairs))))
    outcomes: list[Outcome] = []
    for cost, field in sortable(survey):
        if cost >= price(best):
            break
        found = [
            each for each in outcomes_of(field, cost, pairs, survey) if not (rising and each.key.descending)
        ]
        best = min(best, *map(start.then, found), key=price)
        outcomes += found
    beam = [start]
    for _ in range(_MAX_KEYS):
        longer = [
            partial.then(outcome)
            for partial in beam
            for outcome in outcomes
            if len(outcome.right & partial.tied) > 3 * len(outcome.wrong & partial.tied)
        ]
        best = min([best, *longer], key=price)
        longer = [partial for partial in longer if partial.spent < price(best)]
        # A first key that settles few pairs, like a status, may still lead to the best order.
        beam = sorted(longer, key=price)[:_BEAM] + sorted(longer, key=lambda each: each.spent)[:_BEAM]
    return best.keys


def is_sorted(call: ListCall) -> bool:
    return not SORTING.isdisjoint(call.request.controls)


def _keys_of(listings: Sequence[ListedRows], survey: Survey, rising: bool = False) -> tuple[SortKey, ...]:
    pairs = pairs_of(listings, survey)
    if not pairs:
        return ()
    # An order of n rows that no key explains takes log2(n!) bits to state.
    rows = min(max(len(listed) for _, listed in listings), len(pairs) + 1)
    return _default_keys(pairs, max(math.lgamma(rows + 1) / math.log(2) / len(pairs), 0.5), survey, rising)


def fit_keys(calls: Sequence[ListCall], survey: Survey, *, rising: bool = False) -> tuple[SortKey, ...]:
    """The keys that best explain the order of these answers, if any do better than the state's order."""
    return _keys_of([(call.table, call.listed) for call in calls], survey, rising)


def misfits(calls: Sequence[ListCall], keys: Sequence[SortKey]) -> int:
    """How many of the answers are not in the order of `keys`."""

    def arranged(call: ListCall) -> Sequence[int]:
        return call.table.arrange(sorted(call.listed), keys, Order())

    return sum(list(arranged(call)) != list(call.listed) for call in calls)


def _by_age(
    keys: tuple[SortKey, ...], age: Field, calls: Sequence[ListCall], survey: Survey
) -> tuple[SortKey, ...]:
    """An order by ids that rise with time is one by age: the ids that we generate need not rise."""
    if [key.field for key in keys] != [survey.identity] or survey.is_wordy(survey.identity):
        return keys
    by_age = (SortKey(age, keys[0].descending),)
    return by_age if len(set(survey.values[age])) > 2 and not misfits(calls, by_age) else keys


def _grouped(calls: Sequence[ListCall], survey: Survey) -> Iterator[tuple[SortKey, ...]]:
    """Orders by a state or a priority, whose values need not be alphabetical, and then within each."""
    listings = [(call.table, call.listed) for call in calls]
    longest = max(len(listed) for _, listed in listings)
    for _, field in sortable(survey):
        ranks = ranks_of(field, listings) if survey.is_enumeration(field) else ()
        if not 1 < len(ranks) <= longest - _CONVINCING + 1:
            continue
        groups = {
            value: [
                (table, [i for i in listed if value in table.column(field)[i]]) for table, listed in listings
            ]
            for value in ranks
        }
        first = SortKey(field, ranks=ranks)
        yield first, *_keys_of([each for group in groups.values() for each in group], survey)
        own = [(value, key) for value, group in groups.items() for key in _keys_of(group, survey)]
        yield first, *(replace(key, among=(field, value)) for value, key in own)


def _mended(keys: tuple[SortKey, ...], calls: Sequence[ListCall], survey: Survey) -> tuple[SortKey, ...]:
    """Where plain keys fail, a grouped order, or the state's if that fails less."""
    wrong = misfits(calls, keys)
    if not wrong:
        return keys
    for grouped in islice(_grouped(calls, survey), _MAX_GROUPINGS):
        # Rows that were created in batches are grouped by chance, so the state's order has to fail first.
        if (count := misfits(calls, grouped)) < wrong / 2:
            keys, wrong = grouped, count
    return () if misfits(calls, ()) < wrong / 2 else keys


def default_order(calls: Sequence[ListCall], survey: Survey, age: Field | None) -> tuple[SortKey, ...]:
    keys = fit_keys(calls, survey)
    # A condition may bring an order of its own, so where orders conflict the calls without one decide.
    plain = [call for call in calls if call.request.condition is None]
    if 0 < len(plain) < len(calls) and misfits(calls, keys) > len(calls) // 8:
        calls, keys = plain, fit_keys(plain, survey)
    keys = _mended(keys, calls, survey)
    stable = not misfits(calls, ())
    if calls and stable and not keys and all(len(call.listed) < _CONVINCING for call in calls):
        # Short answers that follow the state's order share whatever explains that.
        keys = _keys_of([(calls[0].table, calls[0].table.indexes)], survey)
    keys = _by_age(keys, age, calls, survey) if age else keys
    # Where creation explains the order, another clock that merely has fewer ties must not take its place.
    timed = len(keys) == 1 and (keys[0].field == age or survey.kind(keys[0].field or ()) == "clock")
    return (
        ()
        if age and stable and timed and not keys[0].descending and not misfits(calls, [SortKey(age)])
        else keys
    )


def is_convincing(calls: Sequence[ListCall]) -> bool:
    return any(len(call.listed) >= _CONVINCING for call in calls)


def rival_keys(
    calls: Sequence[ListCall], default: tuple[SortKey, ...], survey: Survey
) -> tuple[SortKey, ...]:
    """The likely keys that order all these answers rightly, likeliest first."""
    pairs = pairs_of([(call.table, call.listed) for call in calls], survey)
    return tuple(
        each.key
        for cost, field in sortable(survey)
        if cost < _LIKELY
        for each in outcomes_of(field, cost, pairs, survey)
        if not each.wrong and 2 * len(each.right) >= len(pairs)
        # A list by the time of the last change starts with the latest.
        if each.key.descending or not is_about_change(field)
        if not misfits(calls, (each.key, *default))
    )
