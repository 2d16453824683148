"""The calls that an episode received, kept small and bounded."""

from __future__ import annotations

import pickle
from typing import Literal

from rea_env.jsonvalue import Json
from rea_env.limits import LIMITS

# What Python spends on a bytes object and its place in a list.
_ENTRY_OVERHEAD = 48


class Trace:
    """Entries are pickled: it is the quickest way to freeze a value and learn its size."""

    __slots__ = ("_entries", "calls", "size")

    def __init__(self) -> None:
        self._entries: list[bytes] = []
        #: Dropped entries count too.
        self.calls = 0
        self.size = 0

    def copy(self) -> Trace:
        twin = Trace()
        twin._entries, twin.calls, twin.size = self._entries.copy(), self.calls, self.size
        return twin

    def add(
        self,
        tool: str | None,
        face: Literal["arguments", "request"],
        sent: Json,
        status: int | None,
        source: str,
        unsupported: bool,
    ) -> None:
        entry = pickle.dumps((tool, face, sent, status, source, unsupported))
        if len(entry) > LIMITS.traced_call_bytes:
            entry = pickle.dumps((tool, face, None, status, source, unsupported))
        self._entries.append(entry)
        self.calls += 1
        self.size += len(entry) + _ENTRY_OVERHEAD
        if self.size > LIMITS.trace_bytes:
            self._drop_oldest()

    def mark_fault(self, kind: str, status: int) -> None:
        """Note that the last call was answered with an injected fault."""
        tool, face, sent, _, _, unsupported = pickle.loads(last := self._entries[-1])
        self._entries[-1] = pickle.dumps((tool, face, sent, status, "fault", unsupported, kind))
        self.size += len(self._entries[-1]) - len(last)

    def _drop_oldest(self) -> None:
        """A quarter at a time, so that a long episode does not shift the list on every call."""
        dropped = 0
        while self.size > LIMITS.trace_bytes * 3 // 4:
            self.size -= len(self._entries[dropped]) + _ENTRY_OVERHEAD
            dropped += 1
        del self._entries[:dropped]

    def entries(self) -> list[dict[str, Json]]:
        entries = []
        for index, entry in enumerate(self._entries, self.calls - len(self._entries)):
            tool, face, sent, status, source, unsupported, *fault = pickle.loads(entry)
            outcome = {"status": status, "source": source, "unsupported": unsupported}
            if fault:
                outcome["fault"] = fault[0]
            entries.append({"index": index, "tool": tool, face: sent, **outcome})
        return entries
