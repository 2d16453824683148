"""Timing in this process."""

from __future__ import annotations

import time
from collections.abc import Callable
from itertools import count
from typing import NamedTuple


class Effort(NamedTuple):
    #: How often each contender is measured.
    turns: int
    #: How long wrk runs in one turn.
    seconds: int


def microseconds(effort: Effort, *actions: Callable[[int], object], repeats: int = 100) -> list[float]:
    """What a call of each action takes in its best turn. They alternate, and never get one number twice."""
    numbers = count()

    def turn(action: Callable[[int], object]) -> float:
        started = time.process_time()
        for _ in range(repeats):
            action(next(numbers))
        return (time.process_time() - started) / repeats * 1e6

    turns = [list(map(turn, actions)) for _ in range(1 + 3 * effort.turns)]
    return [min(times) for times in zip(*turns[1:], strict=True)]
