"""The evidence for an order: pairs of listed rows, which hold whatever the filter and the page were.

An order costs its description, plus each pair that it gets wrong or leaves to chance; the cheapest wins.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from typing import Any, TypeAlias

from rea_env.frozen import frozen
from rea_env.jsonvalue import dig, text_of
from rea_env.learn.query.calls import Rows
from rea_env.learn.query.naming import stems
from rea_env.learn.query.survey import Survey
from rea_env.lexicon.queries import CHANGED, NAMING, SORT_CLOCK_COSTS, SORT_NAME_COSTS
from rea_env.model.query import Collation, Field, Nulls, Order, SortKey

ListedRows: TypeAlias = tuple[Rows, Sequence[int]]
Pair: TypeAlias = tuple[Rows, int, int]

#: What one pair in the wrong order costs, and what a field with no likely name does.
WRONG = 7.0
UNLIKELY = 6.0
MAX_PAIRS = 160


@frozen
class Outcome:
    """How one key orders the pairs, as sets of their indexes."""

    key: SortKey
    cost: float
    right: frozenset[int]
    wrong: frozenset[int]


def pairs_of(listings: Iterable[ListedRows], survey: Survey) -> list[Pair]:
    seen: dict[tuple[str, ...], list[Any]] = {}
    pairs = []
    for table, listed in listings:
        # Neighbours alone would let a field that rises in two runs pass with a single fault.
        distant = zip(listed, listed[len(listed) // 2 :] if len(listed) > 3 else (), strict=False)
        for first, second in (*pairwise(listed), *distant):
            rows = (table.rows[first], table.rows[second])
            versions = seen.setdefault(tuple(text_of(dig(row, survey.identity)) for row in rows), [])
            if rows not in versions:
                versions.append(rows)
                pairs.append((table, first, second))
    return pairs if len(pairs) <= MAX_PAIRS else pairs[: MAX_PAIRS // 2] + pairs[-MAX_PAIRS // 2 :]


def outcomes_of(field: Field, cost: float, pairs: Sequence[Pair], survey: Survey) -> list[Outcome]:
    """The field ascending and descending, each under the collation and place of nulls that suit it best."""
    collations: Sequence[Collation] = Order().collations if survey.kind(field) == "text" else ("binary",)
    best: dict[bool, Outcome] = {}
    tables = {table for table, _, _ in pairs}
    nulls: Nulls
    for nulls in ("low", "high"):
        has_nulls = False
        for collation in collations:
            rankers = {table: table.ranker(SortKey(field), collation, nulls) for table in tables}
            ranks = [(rankers[table](first), rankers[table](second)) for table, first, second in pairs]
            has_nulls = any(len(a) == 1 or len(b) == 1 for a, b in ranks)
            rising = frozenset(index for index, (a, b) in enumerate(ranks) if a < b)
            falling = frozenset(index for index, (a, b) in enumerate(ranks) if a > b)
            for descending, right, wrong in ((False, rising, falling), (True, falling, rising)):
                if descending not in best or len(wrong) < len(best[descending].wrong):
                    best[descending] = Outcome(SortKey(field, descending), cost, right, wrong)
            # No collation mends an order that is wrong as often as right.
            if not rising or not falling or min(len(rising), len(falling)) > 2 + len(pairs) // 3:
                break
        if not has_nulls:
            break
    return list(best.values())


def ranks_of(field: Field, listings: Sequence[ListedRows]) -> tuple[str, ...]:
    """The order of a field's values, if every answer keeps equal ones together and they agree."""
    ranks: list[str] = []
    for table, listed in sorted(listings, key=lambda listing: -len(listing[1])):
        runs = [value for value, _ in groupby(value for cell in table.cells(field, listed) for value in cell)]
        ranks = ranks or runs
        if len(set(runs)) < len(runs) or [value for value in ranks if value in runs] != runs:
            return ()
    return tuple(ranks) if all(type(value) is str for value in ranks) else ()


def is_about_change(field: Field) -> bool:
    return not CHANGED.isdisjoint(stems(field[-1]))


def _field_cost(field: Field, survey: Survey) -> float:
    kind, words = survey.kind(field), stems(field[-1])
    if field == survey.identity or words == ("id",):
        cost = (0.5 if kind == "number" else 2.2) + 0.2 * (field != survey.identity)
    elif kind == "clock":
        cost = next((cost for names, cost in SORT_CLOCK_COSTS if not names.isdisjoint(words)), 2.5)
    else:
        unnamed = 4.0 if kind == "text" and not survey.is_enumeration(field) else UNLIKELY
        cost = next((cost for names, cost in SORT_NAME_COSTS if not names.isdisjoint(words)), unnamed)
    return cost + (3 if survey.is_foreign(field) else 0.1 * (len(field) - 1))


def sortable(survey: Survey) -> list[tuple[float, Field]]:
    """The fields by which a list could be ordered, likeliest first, each with its cost."""
    fields = [
        field
        for field, values in survey.values.items()
        if field and values and not survey.fans_out(field)
        if not survey.is_foreign(field)
        or (len(field) == 2 and (field[-1] in (*NAMING, "position") or survey.is_wordy(field)))
    ]
    return sorted(((_field_cost(field, survey), field) for field in fields), key=lambda each: each[0])
