"""What was worked out from a base state's lists, kept for all its episodes within one budget.

Callers choose the fields and the orders, and so what is built. The budget grows only with the state, and keys
count against it too, since a caller may have made a field's name up.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

from rea_env.limits import KIB, MIB

#: Less than half of what the smallest loaded entity counts for against `--max-state-bytes`.
_BYTES_A_ROW = 384
_SPARE = 16 * KIB
#: The state that a server starts from is one for all episodes, and so can have more.
SERVERS_SPARE = 4 * MIB
_BYTES_AN_ENTRY = 512


class Sized(Protocol):
    #: About how many bytes it takes, apart from the state's own values.
    @property
    def size(self) -> int: ...


T = TypeVar("T", bound=Sized)


class Shared:
    def __init__(self, rows: int, spare: int = _SPARE) -> None:
        self._budget = self._room = spare + _BYTES_A_ROW * rows
        self._kept: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    def get(self, key: Hashable) -> Any:
        entry = self._kept.pop(key, None)
        if entry is None:
            return None
        self._kept[key] = entry
        return entry[0]

    def put(self, key: Hashable, value: object, size: int) -> None:
        """Keep a value of about `size` bytes, and drop those that were used longest ago."""
        size += _BYTES_AN_ENTRY + len(ascii(key))
        if size > self._budget:
            return
        self._room -= size - self._kept.pop(key, (None, 0))[1]
        self._kept[key] = value, size
        while self._room < 0 and self._kept:
            self._room += self._kept.popitem(last=False)[1][1]

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        known: T | None = self.get(key)
        if known is None:
            known = work()
            self.put(key, known, known.size)
        return known
