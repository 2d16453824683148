"""Two indexes of one field, which give the places of the rows that meet a comparison as a bitmap."""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import pairwise, repeat
from operator import contains, or_
from sys import getsizeof

from rea_env.jsonvalue import Json
from rea_env.runtime.query.bitmaps import bitmap_of
from rea_env.runtime.query.comparing import Bound, Scale

_BLOCKS = 64
_AS_DIGITS = bytes.maketrans(b"\0\1", b"01")


class Postings:
    """The rows' keys on one scale, sorted, so that any range of keys is one slice.

    Blocks of them have their bitmaps ready, so only the rows at a slice's two ends are set one by one.
    """

    def __init__(self, cells: Sequence[Sequence[Json]], scale: Scale) -> None:
        keys, places, made = [], [], 0
        for place, cell in enumerate(cells):
            for value in cell:
                if (key := scale(value)) is not None:
                    keys.append(key)
                    places.append(place)
                    made += 0 if key is value else getsizeof(key)
        by_key = sorted(range(len(keys)), key=keys.__getitem__)
        self._keys = keys = [keys[each] for each in by_key]
        self._places = array("i", [places[each] for each in by_key])
        self._rows, self._is_one_a_row = len(cells), len(set(places)) == len(places)
        # Blocks begin and end where the key changes, so that a common key is whole blocks.
        marks = keys[:: len(keys) // _BLOCKS + 1]
        cuts = {bisect_left(keys, key) for key in marks}
        cuts |= {bisect_right(keys, key) for key, following in pairwise(marks) if key == following}
        self._cuts = sorted({*cuts, len(keys)})
        self._blocks = [self._bitmap(start, stop) for start, stop in pairwise(self._cuts)]
        self.size = made + 12 * len(keys) + sum(map(getsizeof, self._blocks))

    def equal_to(self, keys: Iterable[Json]) -> int:
        return self._among([(bisect_left(self._keys, key), bisect_right(self._keys, key)) for key in keys])

    def within(self, bounds: Iterable[Bound]) -> int:
        start, stop = 0, len(self._keys)
        for operator, key in bounds:
            at = (bisect_left if operator in ("gte", "lt") else bisect_right)(self._keys, key)
            start, stop = (max(start, at), stop) if operator in ("gt", "gte") else (start, min(stop, at))
        return self._among([(start, stop)])

    def _among(self, slices: Iterable[tuple[int, int]]) -> int:
        found, ends, cuts, places = 0, array("i"), self._cuts, self._places
        for start, stop in slices:
            first, last = bisect_left(cuts, start), bisect_right(cuts, stop) - 1
            if first >= last:
                ends += places[start:stop]
                continue
            found |= reduce(or_, self._blocks[first:last])
            found |= self._part(first - 1, start, cuts[first]) | self._part(last, cuts[last], stop)
        return found | bitmap_of(ends, self._rows) if ends else found

    def _part(self, block: int, start: int, stop: int) -> int:
        """A slice within one block. Most of a block is found by taking the rest away."""
        if start == stop:
            return 0
        low, high = self._cuts[block : block + 2]
        if self._is_one_a_row and 2 * (stop - start) > high - low:
            rest = self._places[low:start] + self._places[stop:high]
            return self._blocks[block] ^ bitmap_of(rest, self._rows)
        return self._bitmap(start, stop)

    def _bitmap(self, start: int, stop: int) -> int:
        return bitmap_of(self._places[start:stop], self._rows)


class Texts:
    """Each row's texts, written as one kind of search reads them."""

    def __init__(self, cells: Sequence[Sequence[Json]], written: Callable[[Sequence[Json]], str]) -> None:
        # The last place is the highest bit, which a numeral writes first.
        self._texts = list(map(written, reversed(cells)))
        self.size = getsizeof(self._texts) + sum(map(getsizeof, self._texts))

    def containing(self, part: str) -> int:
        found = bytes(map(contains, self._texts, repeat(part)))
        return int(found.translate(_AS_DIGITS) or b"0", 2)
