"""How the learner chooses: alternatives are ranked by one cost, and verified until one makes no mistake.

`DELETE /posts/{id}` may delete the post, or do so only with `?force=true`. The first reading takes fewer
steps, so it is tried first. It gets a recorded call wrong, so the second is tried, and wins.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")
U = TypeVar("U")


class Cost(NamedTuple):
    """What speaks against an alternative. Costs are compared part by part, in this order."""

    #: How many recorded calls or fields it gets wrong. Only verifying it tells.
    mistakes: float = 0
    #: For each usual sign of the right alternative, weightiest first, how far this one falls short of it.
    shortfalls: tuple[int, ...] = ()
    #: How much must be said to state it.
    steps: int = 0


class Alternative(NamedTuple, Generic[T]):
    value: T
    cost: Cost

    def with_mistakes(self, mistakes: float) -> Alternative[T]:
        return Alternative(self.value, self.cost._replace(mistakes=mistakes))


def ranked(alternatives: Iterable[Alternative[T]]) -> tuple[Alternative[T], ...]:
    """Cheapest first. Of two that cost the same, the one that was found first."""
    return tuple(sorted(alternatives, key=lambda each: each.cost))


def choose(
    cheapest_first: Iterable[Alternative[T]], verify: Callable[[Alternative[T]], Alternative[U]]
) -> tuple[Alternative[U], ...]:
    """The alternatives that had to be tried, with their mistakes. The winner comes first."""
    tried = []
    for alternative in map(verify, cheapest_first):
        tried.append(alternative)
        if not alternative.cost.mistakes:
            break
    return ranked(tried)
