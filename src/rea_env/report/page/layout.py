"""Placing boxes in columns so that references run left to right and pass between boxes, not through them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

_BOX_GAP = 26
_LANE_GAP = 12
_SWEEPS = 6
_FEWEST_COLUMNS = 4


@dataclass(eq=False, slots=True)
class Slot:
    """Room in a column: for a box, or with no height for a lane in which references cross the column."""

    column: int
    height: float = 0
    top: float = 0
    neighbours: list[Slot] = field(default_factory=list)

    @property
    def middle(self) -> float:
        return self.top + self.height / 2


@dataclass(frozen=True, slots=True)
class Layout:
    boxes: list[Slot]
    #: The lanes that each reference passes, in order.
    lanes: dict[tuple[int, int], list[Slot]]


def lay_out(heights: Sequence[float], references: Iterable[tuple[int, int]]) -> Layout:
    """References are pairs of indexes, from holder to target. In a cycle the earlier ones run rightwards."""
    pairs = [pair for pair in dict.fromkeys(references) if pair[0] != pair[1]]
    boxes = [Slot(*each) for each in zip(_columns(len(heights), pairs), heights, strict=True)]
    # References to one target share their lanes.
    shared: dict[tuple[int, int], Slot] = {}
    lanes = {}
    for holder, target in pairs:
        start, end = boxes[holder].column, boxes[target].column
        step = 1 if end > start else -1
        lanes[holder, target] = [
            shared.setdefault((target, c), Slot(c)) for c in range(start + step, end, step)
        ]
        for left, right in pairwise([boxes[holder], *lanes[holder, target], boxes[target]]):
            left.neighbours.append(right)
            right.neighbours.append(left)
    linked = [slot for slot in (*boxes, *shared.values()) if slot.neighbours]
    _arrange(linked)
    _shelve([box for box in boxes if not box.neighbours], linked)
    return Layout(boxes, lanes)


def _columns(count: int, pairs: list[tuple[int, int]]) -> list[int]:
    reaches: list[set[int]] = [set() for _ in range(count)]
    forward = []
    for holder, target in pairs:
        if holder in reaches[target]:
            holder, target = target, holder
        forward.append((holder, target))
        for index in range(count):
            if index == holder or holder in reaches[index]:
                reaches[index] |= {target} | reaches[target]
    # A holder reaches more than its target does, so this order is topological.
    forward.sort(key=lambda pair: -len(reaches[pair[0]]))
    columns = [0] * count
    for holder, target in forward:
        columns[target] = max(columns[target], columns[holder] + 1)
    for holder in dict.fromkeys(holder for holder, _ in reversed(forward)):
        columns[holder] = min(columns[target] for each, target in forward if each == holder) - 1
    return columns


def _arrange(slots: list[Slot]) -> None:
    """Move each slot towards its neighbours, sweeping right and left."""
    columns = [[s for s in slots if s.column == c] for c in sorted({slot.column for slot in slots})]
    for column in columns:
        _stack(column, dict.fromkeys(column, 0.0))
    for sweep in range(_SWEEPS):
        for column in columns[:: -1 if sweep % 2 else 1]:
            wanted = {slot: fmean(other.middle for other in slot.neighbours) for slot in column}
            column.sort(key=wanted.__getitem__)
            _stack(column, wanted)
    highest = min((slot.top for slot in slots), default=0)
    for slot in slots:
        slot.top -= highest


def _stack(column: list[Slot], wanted: dict[Slot, float]) -> None:
    column[0].top = wanted[column[0]] - column[0].height / 2
    for above, slot in pairwise(column):
        gap = _BOX_GAP if above.height or slot.height else _LANE_GAP
        slot.top = max(wanted[slot] - slot.height / 2, above.top + above.height + gap)
    drift = fmean(slot.middle - wanted[slot] for slot in column)
    for slot in column:
        slot.top -= drift


def _shelve(loose: list[Slot], linked: list[Slot]) -> None:
    """Boxes without references fill the shortest columns."""
    floors = [0.0] * max(_FEWEST_COLUMNS, 1 + max((slot.column for slot in linked), default=0))
    for slot in linked:
        floors[slot.column] = max(floors[slot.column], slot.top + slot.height + _BOX_GAP)
    for box in loose:
        box.column = floors.index(min(floors))
        box.top = floors[box.column]
        floors[box.column] += box.height + _BOX_GAP
