"""The shortest sequence that still shows a difference.

Hypothesis shrinks further, but takes hundreds of tries, and here each try resets a real application.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

_RECENT = 3


def shrink(
    calls: Sequence[T], writes: Callable[[T], bool], again: Callable[[list[T]], list[T] | None]
) -> Iterator[list[T]]:
    """Ever shorter sequences, so that the caller has the best so far when its budget ends.

    The last call is the one that differs. `again` runs a candidate afresh, and returns the calls as they
    went this time if the last one still differs in the same way.
    """
    *before, last = calls
    changes = list(filter(writes, before))
    # Most differences need no other call, or just one recent write.
    likely = [[], *([one] for one in reversed(changes[-_RECENT:])), *([changes] if len(changes) > 1 else [])]
    best = list(calls)
    for kept in likely:
        if len(kept) < len(before) and (shorter := again([*kept, last])):
            yield (best := shorter)
            if len(best) <= 2:
                return
            break
    size = len(best) // 2
    while size:
        at = len(best) - 1
        while at >= size and len(best) > size + 1:
            if shorter := again([*best[: at - size], *best[at:]]):
                yield (best := shorter)
            at -= size
        size //= 2
