"""The neighbouring values of an input between which a call's outcome turns."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from rea_env.explore import values
from rea_env.jsonvalue import Json, text_of

_LARGEST = 99_999
_DAYS = (-400, -45, -14, -4, 0, 4, 14, 45, 400)


class Scale(NamedTuple):
    """The values of an input, numbered so that neighbours differ by one: by a cent, a day or a letter."""

    #: Where to look first, in rising order.
    marks: Sequence[int]
    value: Callable[[int], Json]
    is_length: bool = False


def scale_of(example: Json) -> Scale | None:
    if day := values.day_of(example):
        return Scale(_DAYS, partial(values.on_day, example, day))
    if (number := values.number_of(example)) is not None and not values.is_generated(example):
        decimals = len(text_of(example).partition(".")[2])
        own = int(number.scaleb(decimals))
        marks = sorted({-1, 0, 1, own, 10 * own, _LARGEST * 10**decimals})
        return Scale(marks, lambda step: values.spelled_like(example, Decimal(step).scaleb(-decimals)))
    if type(example) is str and " " in example and len(example) < 300:
        return Scale((len(example), 300), lambda length: example.ljust(length, "x"), is_length=True)
    return None


def edges(scale: Scale, outcome: Callable[[Json], object]) -> Iterator[tuple[Json, Json]]:
    """Halves each gap between two marks with different outcomes, which also finds what lies in between."""
    outcome_at = cache(lambda step: outcome(scale.value(step)))

    def between(low: int, high: int) -> Iterator[tuple[Json, Json]]:
        if outcome_at(low) == outcome_at(high):
            return
        if high - low == 1:
            yield scale.value(low), scale.value(high)
            return
        middle = (low + high) // 2
        yield from between(low, middle)
        yield from between(middle, high)

    for low, high in pairwise(scale.marks):
        yield from between(low, high)
