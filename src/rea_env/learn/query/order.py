"""Learns the default order, what each sort name sorts by, and how ties, nulls and letters fall.

The evidence is pairs of neighbours in answers, which holds whatever the filter and the page were.
An order costs its description, plus each pair that it gets wrong or leaves to chance; the cheapest wins.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Any, TypeAlias

from rea_env.errors import NotLearned
from rea_env.jsonvalue import dig, text_of
from rea_env.learn.query.calls import Call, Table
from rea_env.learn.query.survey import Survey
from rea_env.model.query import Collation, Field, Nulls, Order, Query, SortKey
from rea_env.runtime.query.fields import NAMING, reader, stems
from rea_env.runtime.query.ordering import (
    SORTING,
    Asked,
    arrange,
    asked_sort,
    directions_of,
    guess_key,
    ranker,
    sort_keys,
)
from rea_env.runtime.query.vocabulary import vocabulary

Listing: TypeAlias = tuple[Table, Sequence[int]]
Pair: TypeAlias = tuple[Table, int, int]

_WRONG = 7.0
_FURTHER_KEY = 1.0
_MAX_KEYS = 4
_BEAM = 6
_MAX_PAIRS = 160
_UNLIKELY = 6.0
#: A list this long is rarely in a likely order by chance.
_CONVINCING = 5
_MAX_CALLS = 24
_NAME_COSTS = [
    (vocabulary("created creation added inserted"), 1.0),
    (vocabulary("position order sort rank weight index sequence number pinned"), 1.5),
    (vocabulary("name title"), 2.0),
    (vocabulary("updated update modified"), 2.8),
    (vocabulary("status state priority key slug login username label email"), 3.0),
]


@dataclass(frozen=True, slots=True)
class _Outcome:
    """How one key orders the pairs, as sets of their indexes."""

    key: SortKey
    cost: float
    right: frozenset[int]
    wrong: frozenset[int]


def _pairs(listings: Iterable[Listing], survey: Survey) -> list[Pair]:
    seen: dict[tuple[str, str], list[Any]] = {}
    pairs = []
    for table, listed in listings:
        # Neighbours alone would let a field that rises in two runs pass with a single fault.
        distant = zip(listed, listed[len(listed) // 2 :] if len(listed) > 3 else (), strict=False)
        for first, second in (*pairwise(listed), *distant):
            rows = (table.rows[first], table.rows[second])
            versions = seen.setdefault(
                (text_of(dig(rows[0], survey.identity)), text_of(dig(rows[1], survey.identity))), []
            )
            if rows not in versions:
                versions.append(rows)
                pairs.append((table, first, second))
    return pairs if len(pairs) <= _MAX_PAIRS else pairs[: _MAX_PAIRS // 2] + pairs[-_MAX_PAIRS // 2 :]


def _outcomes(field: Field, cost: float, pairs: Sequence[Pair], survey: Survey) -> list[_Outcome]:
    """The field ascending and descending, each under the collation and place of nulls that suit it best."""
    collations: Sequence[Collation] = Order().collations if survey.kind(field) == "text" else ("binary",)
    best: dict[bool, _Outcome] = {}
    nulls: Nulls
    for nulls in ("low", "high"):
        has_nulls = False
        for collation in collations:
            rankers = {
                table: ranker(SortKey(field), table.links, collation, nulls)
                for table in {p[0] for p in pairs}
            }
            ranks = [(rankers[table](table.rows[a]), rankers[table](table.rows[b])) for table, a, b in pairs]
            has_nulls = any(len(a) == 1 or len(b) == 1 for a, b in ranks)
            rising = frozenset(index for index, (a, b) in enumerate(ranks) if a < b)
            falling = frozenset(index for index, (a, b) in enumerate(ranks) if a > b)
            for descending, right, wrong in ((False, rising, falling), (True, falling, rising)):
                if descending not in best or len(wrong) < len(best[descending].wrong):
                    best[descending] = _Outcome(SortKey(field, descending), cost, right, wrong)
            # No collation mends an order that is wrong as often as right.
            if not rising or not falling or min(len(rising), len(falling)) > 2 + len(pairs) // 3:
                break
        if not has_nulls:
            break
    return list(best.values())


def _field_cost(field: Field, survey: Survey) -> float:
    kind = survey.kind(field)
    if field == survey.identity:
        return 0.5 if kind == "number" else 2.2
    words = stems(field[-1])
    cost = next((cost for names, cost in _NAME_COSTS if not names.isdisjoint(words)), _UNLIKELY)
    if words == ("id",):
        cost = 0.7 if kind == "number" else 2.2
    if kind == "clock":
        cost = min(cost, 2.5) if cost != 2.8 else cost
    elif kind == "text" and not survey.is_enumeration(field):
        cost = min(cost, 4.0)
    return cost + (3 if survey.is_foreign(field) else 0.1 * (len(field) - 1))


def sortable(survey: Survey) -> list[tuple[float, Field]]:
    """The fields by which a list could be ordered, likeliest first, each with its cost."""
    fields = [
        field
        for field, values in survey.values.items()
        if field and len(set(values)) > 0 and not survey.fans_out(field)
        if not survey.is_foreign(field) or (len(field) == 2 and field[-1] in (*NAMING, "position"))
    ]
    return sorted(((_field_cost(field, survey), field) for field in fields), key=lambda each: each[0])


def _age(calls: Sequence[Call], survey: Survey) -> Field | None:
    """A field that rises as entities are created: a numeric id, or else a creation clock."""
    for cost, field in sortable(survey):
        if cost <= 1.3 and survey.kind(field) in ("number", "clock"):
            return field
    clocks = [
        field
        for _, field in sortable(survey)
        if survey.kind(field) == "clock" and not survey.is_foreign(field)
    ]
    filled = [field for field in clocks if all(all(call.table.column(field)) for call in calls[-1:])]
    return filled[0] if filled else None


@dataclass(frozen=True, slots=True)
class _Partial:
    """Some leading keys, what they have cost, and the pairs that they leave tied."""

    keys: tuple[SortKey, ...]
    spent: float
    faults: int
    tied: frozenset[int]

    def then(self, outcome: _Outcome) -> _Partial:
        faults = len(outcome.wrong & self.tied)
        spent = self.spent + _FURTHER_KEY * bool(self.keys) + outcome.cost + _WRONG * faults
        tied = self.tied - outcome.right - outcome.wrong
        return _Partial((*self.keys, outcome.key), spent, self.faults + faults, tied)


def _default_keys(pairs: Sequence[Pair], bits: float, survey: Survey, rising: bool) -> tuple[SortKey, ...]:
    """`bits` is what it costs to leave one pair to the state's order."""
    against_state = frozenset(index for index, (_, first, second) in enumerate(pairs) if first > second)

    def price(partial: _Partial) -> float:
        if partial.faults and not against_state:
            return math.inf
        return partial.spent + bits * len(partial.tied) + _WRONG * len(partial.tied & against_state)

    best = start = _Partial((), 0, 0, frozenset(range(len(pairs))))
    outcomes: list[_Outcome] = []
    for cost, field in sortable(survey):
        if cost >= price(best):
            break
        found = [
            each for each in _outcomes(field, cost, pairs, survey) if not (rising and each.key.descending)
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


def is_sorted(call: Call) -> bool:
    return not SORTING.isdisjoint(call.request.controls)


def _keys_of(listings: Sequence[Listing], survey: Survey, rising: bool = False) -> tuple[SortKey, ...]:
    pairs = _pairs(listings, survey)
    if not pairs:
        return ()
    # An order of n rows that no key explains takes log2(n!) bits to state.
    rows = min(max(len(listed) for _, listed in listings), len(pairs) + 1)
    return _default_keys(pairs, max(math.lgamma(rows + 1) / math.log(2) / len(pairs), 0.5), survey, rising)


def fit_keys(calls: Sequence[Call], survey: Survey, *, rising: bool = False) -> tuple[SortKey, ...]:
    """The keys that best explain the order of these answers, if any do better than the state's order."""
    return _keys_of([(call.table, call.listed) for call in calls], survey, rising)


def _default_order(calls: Sequence[Call], survey: Survey, age: Field | None) -> tuple[SortKey, ...]:
    def fit(keys: Sequence[SortKey], chosen: Sequence[Call]) -> bool:
        return sum(not _is_ordered(call, keys, Order()) for call in chosen) <= len(chosen) // 8

    keys = fit_keys(calls, survey)
    # A condition may bring an order of its own, so where orders conflict the calls without one decide.
    if not fit(keys, calls) and (plain := [call for call in calls if call.request.condition is None]):
        calls, keys = plain, fit_keys(plain, survey)
    stable = all(list(call.listed) == sorted(call.listed) for call in calls)
    if calls and stable and not keys and all(len(call.listed) < _CONVINCING for call in calls):
        # Short answers that follow the state's order share whatever explains that.
        keys = _keys_of([(calls[0].table, range(len(calls[0].table.rows)))], survey)
    if (
        age
        and len(keys) == 1
        and keys[0].field == survey.identity != age
        and not survey.is_wordy(survey.identity)
    ):
        # Ids that rise with time, as ours need not.
        by_age = (SortKey(age, keys[0].descending),)
        keys = (
            by_age
            if len(set(survey.values[age])) > 2 and all(_is_ordered(c, by_age, Order()) for c in calls)
            else keys
        )
    return () if stable and keys == (SortKey(age),) else keys


def _rivals(calls: Sequence[Call], survey: Survey) -> tuple[SortKey, ...]:
    if any(len(call.listed) >= _CONVINCING for call in calls):
        return ()
    pairs = _pairs([(call.table, call.listed) for call in calls], survey)
    likely = [field for cost, field in sortable(survey) if cost < _UNLIKELY]
    return tuple(
        each.key for field in likely for each in _outcomes(field, 0, pairs, survey) if not each.wrong
    )


def _is_ordered(call: Call, keys: Sequence[SortKey], order: Order) -> bool:
    return list(arrange(sorted(call.listed), call.table.rows, call.table.links, keys, order)) == list(
        call.listed
    )


def _enumeration(field: Field, listings: list[Listing]) -> tuple[str, ...]:
    """The order of a field's values, if every answer keeps equal ones together and they agree."""
    ranks: list[str] = []
    for table, listed in sorted(listings, key=lambda listing: -len(listing[1])):
        read = reader(field, table.links)
        runs = [value for value, _ in groupby(value for index in listed for value in read(table.rows[index]))]
        ranks = ranks or runs
        if len(set(runs)) < len(runs) or [value for value in ranks if value in runs] != runs:
            return ()
    return tuple(ranks) if all(type(value) is str for value in ranks) else ()


def _named_key(
    name: str, uses: list[tuple[Call, bool | None]], query: Query, survey: Survey
) -> SortKey | None:
    table = uses[0][0].table
    guess = guess_key(name, query, table.rows, table.links)
    costs = {field: far for field, far in survey.named(name).items() if not survey.fans_out(field)}
    if guess and guess.field:
        costs.setdefault(guess.field, 1.0)
    named = list(costs)
    for cost, field in sortable(survey):
        costs.setdefault(field, 3 + cost / 2)
    directed = [
        (call.table, call.listed[::-1] if down else call.listed) for call, down in uses if down is not None
    ]
    bare = [(call.table, call.listed) for call, down in uses if down is None]
    told, untold = _pairs(directed, survey), _pairs(bare, survey)
    pairs = len(told) + len(untold)
    best: tuple[float, SortKey | None] = (4 + pairs if named else min(1.5 * pairs, 4 + pairs), None)
    for field, cost in sorted(costs.items(), key=lambda each: each[1]):
        if cost >= best[0]:
            break
        rising = _outcomes(field, cost, told, survey)[0]
        for outcome in _outcomes(field, cost, untold, survey):
            wrong = len(rising.wrong) + len(outcome.wrong)
            tied = pairs - wrong - len(rising.right) - len(outcome.right)
            surprise = 0.4 * (outcome.key.descending != bool(guess and guess.descending))
            total = cost + surprise + _WRONG * wrong + (0.05 if field in named else 1) * tied
            best = min(best, (total, outcome.key), key=lambda each: each[0])
    unsorted = named and (best[1] is None or best[1].field not in named) and survey.is_enumeration(named[0])
    ranks = _enumeration(named[0], directed + bare) if unsorted else ()
    return SortKey(named[0], ranks=ranks) if ranks else best[1]


def _named_keys(calls: Sequence[Call], query: Query, survey: Survey) -> Order:
    uses: dict[str, list[tuple[Call, bool | None]]] = {}
    for call in calls:
        for name, descending in _asked(call)[:1]:
            uses.setdefault(name, []).append((call, descending))
    named = {name: _named_key(name, used, query, survey) for name, used in uses.items()}
    # Only a name that is a field's own tells the direction of the others; `newest` has its own.
    bare = {
        name
        for name, used in uses.items()
        if any(down is None and len(call.listed) > 1 for call, down in used)
    }
    shown = [
        key.descending
        for name, key in named.items()
        if key and name in bare and key.field in survey.named(name)
    ]
    descending = bool(shown) and all(shown)
    for name, key in named.items():
        if key and name not in bare and key.field in survey.named(name):
            named[name] = replace(key, descending=descending)
    return replace(query.order, named=named, descending=descending)


def _asked(call: Call) -> list[Asked]:
    try:
        directions_of(call.request.controls)
        return asked_sort(call.request.controls)
    except NotLearned:
        return []


def ordering_of(call: Call, query: Query) -> Sequence[int] | None:
    """All rows in the order that the call asked for, if that is known."""
    table = call.table
    try:
        keys = sort_keys(query, call.request.controls, table.rows, table.links)
    except NotLearned:
        return None
    return arrange(range(len(table.rows)), table.rows, table.links, keys, query.order)


def _misplaced(calls: Sequence[Call], query: Query) -> int:
    """How many neighbours in the answers the query would put the other way round."""
    wrong = 0
    for call in calls:
        table = call.table
        try:
            keys = sort_keys(query, call.request.controls, table.rows, table.links)
        except NotLearned:
            continue
        listed = call.listed[:_MAX_PAIRS]
        places = {
            index: place
            for place, index in enumerate(arrange(sorted(listed), table.rows, table.links, keys, query.order))
        }
        wrong += sum(places[first] > places[second] for first, second in pairwise(listed))
    return wrong


def _refined(calls: Sequence[Call], query: Query) -> Order:
    """Keep, of the collations, places of nulls and tie-breaks, those that fit best."""
    order = query.order
    sorting = [call for call in calls if order.default or is_sorted(call)]
    sorting = sorted(sorting, key=lambda call: (not is_sorted(call), -len(call.listed)))[:_MAX_CALLS]
    for aspect in ("collations", "nulls", "ties"):
        options = getattr(order, aspect)
        variants: list[dict[str, Any]] = [{aspect: (option,)} for option in options]
        wrong = [_misplaced(sorting, replace(query, order=replace(order, **each))) for each in variants]
        fitting: dict[str, Any] = {
            aspect: tuple(option for option, count in zip(options, wrong, strict=True) if count == min(wrong))
        }
        order = replace(order, **fitting)
    return order


def learn_order(calls: Sequence[Call], query: Query, survey: Survey) -> Order:
    calls = [call for call in calls if not call.counts]
    age, unsorted = _age(calls, survey), [call for call in calls if not is_sorted(call)]
    default, rivals = _default_order(unsorted, survey, age), _rivals(unsorted, survey)
    query = replace(query, order=Order(default, identity=survey.identity or None, age=age, rivals=rivals))
    query = replace(query, order=_named_keys(calls, query, survey))
    return _refined(calls, query)
