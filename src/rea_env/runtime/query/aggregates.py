"""Summaries of one field over the matches or the page: facets, sums and extremes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from rea_env.jsonvalue import Json, text_of
from rea_env.model.query import Aggregate
from rea_env.runtime.query.comparing import NUMBERS, instant_of


def _rank(value: Json) -> tuple[int, Json]:
    if type(value) is not str:
        return 0, value
    return (1, value) if (instant := instant_of(value)) is None else (0, instant)


def _tally(aggregate: Aggregate, cells: Sequence[Sequence[Json]]) -> Json:
    if aggregate.entry is None:
        named = Counter(name for cell in cells for name in dict.fromkeys(map(text_of, cell)))
        return {**dict.fromkeys(aggregate.always, 0), **dict(sorted(named.items()))}
    counts = Counter(value for cell in cells for value in dict.fromkeys(cell))
    values = list(dict.fromkeys([*aggregate.always, *sorted(counts, key=_rank)]))
    if aggregate.by_count:
        values.sort(key=lambda value: -counts[value])
    name, count = aggregate.entry
    return [{name: value, count: counts[value]} for value in values]


def _arithmetic(aggregate: Aggregate, values: Sequence[Json]) -> Json:
    numbers = [Decimal(str(value)) for value in values if type(value) in NUMBERS and -1e300 < value < 1e300]
    if aggregate.function == "mean" and not numbers:
        return None
    result = float(sum(numbers, Decimal()) / (len(numbers) if aggregate.function == "mean" else 1))
    return int(result) if result.is_integer() else round(result, aggregate.places)


def summarize(aggregate: Aggregate, cells: Sequence[Sequence[Json]]) -> Json:
    """`cells` are the field's values, row by row. None when there is nothing to summarize."""
    cells = [[value for value in cell if type(value) not in (dict, list, type(None))] for cell in cells]
    function = aggregate.function
    if function == "tally":
        return _tally(aggregate, cells)
    values = [value for cell in cells for value in cell]
    if function == "each":
        return values
    if function == "values":
        return sorted({each for each in values if type(each) is str}, key=lambda each: (each.lower(), each))
    if function in ("sum", "mean"):
        return _arithmetic(aggregate, values)
    if function in ("first", "last"):
        return values[0 if function == "first" else -1] if values else None
    return (max if function == "max" else min)(values, key=_rank, default=None)
