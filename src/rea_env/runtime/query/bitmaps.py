"""Sets of places in a list as the bits of an integer, which Python intersects and counts 30 at a time.

The places 0, 2 and 3 are `0b1101`.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress, count

#: Up to so many places are handled one by one, which is then quicker than a pass over all the bits.
_FEW = 8
_FEW_TO_READ = 64
_AS_BYTES = bytes.maketrans(b"01", b"\0\1")


def bitmap_of(places: Sequence[int], size: int) -> int:
    """Every place is below `size`. One may come twice."""
    if len(places) <= _FEW:
        return sum(1 << place for place in set(places))
    octets = bytearray(size // 8 + 1)
    for place in places:
        octets[place >> 3] |= 1 << (place & 7)
    return int.from_bytes(octets, "little")


def count_below(bitmap: int, place: int) -> int:
    return (bitmap & (1 << place) - 1).bit_count()


def places_in(bitmap: int, skip: int, take: int) -> list[int]:
    """`take` places, rising, after the lowest `skip`. The bitmap must hold that many."""
    if take <= 0:
        return []
    first = _nth(bitmap, skip)
    bitmap >>= first
    bitmap &= (2 << _nth(bitmap, take - 1)) - 1
    if take > _FEW_TO_READ:
        return list(compress(count(first), f"{bitmap:b}"[::-1].encode().translate(_AS_BYTES)))
    falling = []
    while bitmap:
        highest = bitmap.bit_length() - 1
        falling.append(first + highest)
        bitmap ^= 1 << highest
    return falling[::-1]


def _nth(bitmap: int, rank: int) -> int:
    """The place that has `rank` others below it. The search widens from the low end, where most pages are."""
    place, width = 0, 1024
    while (length := bitmap.bit_length()) > 1:
        width = min(width, length // 2)
        low = bitmap & (1 << width) - 1
        below = low.bit_count() if low else 0
        if rank < below:
            bitmap = low
        else:
            bitmap, place, rank, width = bitmap >> width, place + width, rank - below, 8 * width
    return place
