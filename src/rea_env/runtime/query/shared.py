"""What was worked out from a base state's lists, kept for all its episodes within one budget.

No caller's text is kept: keys are fields, or digests of a fixed size, and values hold the state's own data.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from rea_env.limits import MIB

T = TypeVar("T")

_LEAST_BYTES = 4 * MIB
_BYTES_A_ROW = 128
_BYTES_AN_ENTRY = 512


class Shared:
    def __init__(self, rows: int) -> None:
        self._room = _LEAST_BYTES + _BYTES_A_ROW * rows
        self._kept: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    def get(self, key: Hashable) -> Any:
        entry = self._kept.pop(key, None)
        if entry is None:
            return None
        self._kept[key] = entry
        return entry[0]

    def put(self, key: Hashable, value: T, size: int) -> T:
        """Keep a value of about `size` bytes, and drop those that were used longest ago."""
        self._room -= size + _BYTES_AN_ENTRY - self._kept.pop(key, (None, 0))[1]
        self._kept[key] = value, size + _BYTES_AN_ENTRY
        while self._room < 0 and self._kept:
            self._room += self._kept.popitem(last=False)[1][1]
        return value

    def once(self, key: Hashable, size: int, work: Callable[[], T]) -> T:
        known: T | None = self.get(key)
        return self.put(key, work(), size) if known is None else known
