"""How two answers to one request differ, time aside."""

from __future__ import annotations

import re

from rea_env.jsonvalue import ABSENT, Json, Path, leaves, same

_TIME = re.compile(r"\d\d:\d\d:\d\d")
#: From here on a number may be a time, in seconds or finer.
_EPOCH = 1e9


def _is_time(value: Json) -> bool:
    return bool(_TIME.search(value)) if type(value) is str else type(value) in (int, float) and value > _EPOCH


def timeless(value: Json) -> dict[Path, Json]:
    """A value's leaves, with one mark for every time."""
    return {place: "time" if _is_time(leaf) else leaf for place, leaf in leaves(value)}


def _as_sets(value: Json) -> Json:
    """With lists of texts sorted. An application may show a set in another order after each restart."""
    if type(value) is dict:
        return {name: _as_sets(member) for name, member in value.items()}
    if type(value) is not list:
        return value
    return sorted(value) if all(type(each) is str for each in value) else list(map(_as_sets, value))


def changed_places(before: Json, after: Json) -> list[Path]:
    if before == after or _as_sets(before) == _as_sets(after):
        return []
    earlier, later = timeless(before), timeless(after)
    return [one for one in {**earlier, **later} if not same(earlier.get(one, ABSENT), later.get(one, ABSENT))]
