"""What grading needs to know of an episode's calls. Unlike the trace, it forgets nothing that is unique."""

from __future__ import annotations

import pickle
from collections.abc import Hashable
from typing import NamedTuple

from rea_env.jsonvalue import ABSENT, leaves
from rea_env.limits import LIMITS
from rea_env.manifest.tools import Sent
from rea_env.model.types import Row
from rea_env.runtime.answer import Answer, Headers
from rea_env.runtime.store import Store

# Roughly what Python spends on a write, and on a row that only the ledger still holds.
_RECORD_BYTES = 256
# An agent chooses some marks itself, by sending unknown names. Past this many they are not told apart.
_MOST_GUESSES = 1000
UNNAMED = "something"


class Touch(NamedTuple):
    type: str
    serial: int
    before: Row | None
    after: Row | None


class Write(NamedTuple):
    """A call that changed the state. It may be a read, as opening a message is."""

    tool: str
    frozen_call: bytes
    #: The body of a handler's answer. A plan says for itself what its answer shows.
    content: bytes
    #: The store's count of writes once it was done, which sets the clock.
    clock: int
    touched: tuple[Touch, ...]
    #: About the memory that keeping this takes.
    size: int

    @property
    def call(self) -> tuple[Sent, bool, Headers]:
        """What was sent, whether its path values are percent-decoded, and its headers."""
        call: tuple[Sent, bool, Headers] = pickle.loads(self.frozen_call)
        return call


class Ledger:
    __slots__ = ("_room", "guesses", "retained", "size", "touched", "writes")

    def __init__(self) -> None:
        self.writes: list[Write] = []
        #: Each tool whose answer was marked approximate, with the mark.
        self.guesses: frozenset[tuple[str, str]] = frozenset()
        self.size = 0
        self._room = LIMITS.trace_bytes
        #: The rows that the call under way has replaced, until it is noted.
        self.touched: tuple[Touch, ...] = ()
        #: The memory of what only those rows hold.
        self.retained = 0

    def copy(self) -> Ledger:
        twin = Ledger()
        twin.writes, twin.guesses = self.writes.copy(), self.guesses
        twin.size, twin._room = self.size, self._room
        return twin

    def note(
        self, tool: str, call: tuple[Sent, bool, Headers], answer: Answer, store: Store, *, handled: bool
    ) -> None:
        """Take note of a call that was answered."""
        if answer.approximate:
            marks = answer.approximate if len(self.guesses) < _MOST_GUESSES else (UNNAMED,)
            self.guesses |= {(tool, mark) for mark in marks}
        if self.touched:
            content = answer.content if handled else b""
            frozen_call = pickle.dumps(call)
            size = len(frozen_call) + len(content) + _RECORD_BYTES * (1 + len(self.touched)) + self.retained
            self.writes.append(Write(tool, frozen_call, content, store.writes, self.touched, size))
            self.touched = ()
            self.size += size
            if self.size > self._room:
                self._drop_repeats(store)

    def _drop_repeats(self, store: Store) -> None:
        """Of writes that are alike, the first and the last tell a grader all that the others would."""
        alike: dict[Hashable, list[int]] = {}
        for index, write in enumerate(self.writes):
            alike.setdefault(_likeness(write, store), []).append(index)
        kept = {index for indexes in alike.values() for index in (indexes[0], indexes[-1])}
        self.writes = [self.writes[index] for index in sorted(kept)]
        self.size = sum(write.size for write in self.writes)
        self._room = max(2 * self.size, LIMITS.trace_bytes)


def _likeness(write: Write, store: Store) -> Hashable:
    """The tool, the members that it was sent, and the fields that it changed."""
    rows = []
    for name, serial, before, after in write.touched:
        old, new = before or {}, after or {}
        fields = frozenset(n for n in old.keys() | new.keys() if old.get(n, ABSENT) != new.get(n, ABSENT))
        is_transient = serial >= store.base.next_serial and store.get(name, serial) is None
        rows.append((name, None if is_transient else serial, fields))
    return write.tool, frozenset(path for path, value in leaves(write.call[0]) if value), frozenset(rows)
