"""Choices that follow from a seed alone, on every machine and in every Python."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

_T = TypeVar("_T")
_PATIENCE = 12


class Unfit(Exception):
    """The choices made so far lead to no good task."""


class Unwanted(Unfit):
    """The task is sound, but the file has no place for it."""


def require(condition: object, why: str = "") -> None:
    if not condition:
        raise Unfit(why)


def number_of(text: str) -> int:
    """64 bits that follow from a text."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="backslashreplace")).digest()[:8], "big")


class Odds:
    """Which choices have never fitted, so that the time goes to those that do."""

    def __init__(self) -> None:
        self._tries: Counter[object] = Counter()
        self._fitting: set[object] = set()

    def attempt(self, choice: object, act: Callable[[_T], None], subject: _T) -> None:
        self._tries[choice] += 1
        act(subject)
        self._fitting.add(choice)

    def is_hopeless(self, choice: object) -> bool:
        return self._tries[choice] >= _PATIENCE and choice not in self._fitting


class Dice:
    def __init__(self, seed: object) -> None:
        self._seed = seed
        self._throws = 0

    def below(self, bound: int) -> int:
        self._throws += 1
        return number_of(f"{self._seed}/{self._throws}") % bound

    def chance(self, percent: int) -> bool:
        return self.below(100) < percent

    def pick(self, options: Iterable[_T]) -> _T:
        listed = list(options)
        require(listed, "there is nothing to pick from")
        return listed[self.below(len(listed))]

    def sample(self, options: Sequence[_T], count: int) -> Iterator[_T]:
        """Up to `count` of the options, without the cost of shuffling them all."""
        if len(options) <= count:
            return iter(self.shuffled(options))
        return (options[self.below(len(options))] for _ in range(count))

    def shuffled(self, options: Iterable[_T]) -> list[_T]:
        return sorted(options, key=lambda _: self.below(2**32))
