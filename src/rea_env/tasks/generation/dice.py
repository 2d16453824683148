"""Choices that follow from a seed alone, on every machine and in every Python."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import TypeVar

_T = TypeVar("_T")


class Unfit(Exception):
    """The choices made so far lead to no good task."""


def require(condition: object) -> None:
    if not condition:
        raise Unfit


def number_of(text: str) -> int:
    """64 bits that follow from a text."""
    return int.from_bytes(hashlib.sha256(text.encode(errors="backslashreplace")).digest()[:8], "big")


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
        require(listed)
        return listed[self.below(len(listed))]

    def shuffled(self, options: Iterable[_T]) -> list[_T]:
        return sorted(options, key=lambda _: self.below(2**32))
