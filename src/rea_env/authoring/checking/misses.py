"""A wrong answer, read in terms of the rows that the recording shows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from rea_env.authoring.chronicle import Entry, Row
from rea_env.authoring.notation import brief, cut, excerpts, member, some
from rea_env.authoring.sightings import Sighting
from rea_env.check import ComparedCall, Difference
from rea_env.jsonvalue import ABSENT, Json, Path, dig, parse_pointer, text_of

_WIDTH = 150
_KEYS_SHOWN = 8


@dataclass(frozen=True)
class Miss:
    """One way in which an answer is wrong."""

    #: Where, without indexes: the same fault in each item of a list has one place.
    place: str
    text: str
    #: The rows that it concerns, and which member of them. No member means that the rows are there or not.
    rows: tuple[Row, ...] = ()
    member: str | None = None
    #: Whether it is about which rows a list holds, for which each parameter has its own rule.
    of_list: bool = False
    #: Whether one side lacks the member, which is a matter of how the row is shown.
    of_shape: bool = False


def misses_of(entry: Entry, compared: ComparedCall, expected: Json) -> list[Miss]:
    """`expected` is the recorded answer with the copy's generated values."""
    ours = compared.reply.body
    if not compared.same_status:
        sides = (entry.call.exchange.status, entry.answer), (compared.reply.status, ours)
        recorded, got = (f"{status} {cut(brief(body), 2 * _WIDTH)}" for status, body in sides)
        lacking = entry.named[-1:] if compared.reply.status == 404 and entry.call.exchange.succeeded else []
        return [Miss("status", f"recorded {recorded}, got {got}", tuple(lacking))]
    misses: list[Miss] = []
    reordered: set[Path] = set()
    for difference in compared.differences:
        part, _, pointer = difference.pointer[1:].partition("/")
        path = parse_pointer(pointer and f"/{pointer}", expected if part == "body" else {})
        if part != "body":
            misses.append(Miss(difference.pointer, f"header {pointer}: {_sides(difference)}"))
        elif not any(path[:length] in reordered for length in range(len(path))):
            # One missing item moves all the others, which says nothing about their members.
            for place, miss in _wrong_lists(entry, path, expected, ours):
                reordered.add(place)
                misses.append(miss)
                break
            else:
                misses.append(_wrong_value(entry, path, difference))
    return misses


def _sides(difference: Difference) -> str:
    recorded, got = excerpts(difference.expected, difference.actual, _WIDTH)
    return f"recorded {recorded}, got {got}"


def _dotted(path: Path, *, indexes: bool = True) -> str:
    steps = (f".{member(step)}" if isinstance(step, str) else f"[{step if indexes else ''}]" for step in path)
    return "".join(steps).removeprefix(".") or "body"


def _wrong_value(entry: Entry, path: Path, difference: Difference) -> Miss:
    place, text = _dotted(path, indexes=False), f"{_dotted(path)}: {_sides(difference)}"
    absent = isinstance(path[-1] if path else 0, str) and ABSENT in (difference.expected, difference.actual)
    # Embedded rows come first, so this is the innermost.
    for sighting, row in entry.sightings:
        if path[: len(sighting.path)] == sighting.path != path:
            named = text if sighting.is_item else f"{text} ({row.name})"
            return Miss(place, named, (row,), str(path[len(sighting.path)]), of_shape=absent)
    return Miss(place, text)


def _wrong_lists(entry: Entry, path: Path, expected: Json, ours: Json) -> Iterator[tuple[Path, Miss]]:
    """The lists of rows along a path that hold other rows than recorded, or in another order."""
    for length, step in enumerate(path):
        place = path[:length]
        items: list[tuple[Sighting, Row]] = [pair for pair in entry.sightings if pair[0].path[:-1] == place]
        if not isinstance(step, int) or not items or not isinstance(got := dig(ours, place), list):
            continue
        key = items[0][0].key_member
        wanted = {text_of(dig(expected, (*one.path, key))): row for one, row in items}
        keys = [text_of(value) for item in got if (value := dig(item, [key])) is not ABSENT]
        if keys == list(wanted) or len(keys) < len(got):
            continue
        lacking = tuple(row for one, row in wanted.items() if one not in keys)
        extra = [one for one in keys if one not in wanted]
        parts = [f"lacks {some((row.name for row in lacking), _KEYS_SHOWN)}"] * bool(lacking)
        parts += [f"should not hold {member(key)} {some(extra, _KEYS_SHOWN)}"] * bool(extra)
        text = " and ".join(parts) or _order(list(wanted), keys)
        yield place, Miss(_dotted(place, indexes=False), f"{_dotted(place)}: {text}", lacking, of_list=True)


def _order(wanted: list[str], keys: list[str]) -> str:
    start = next((at for at, pair in enumerate(zip(wanted, keys, strict=False)) if pair[0] != pair[1]), 0)
    recorded, got = (some((one[:12] for one in side[start:]), _KEYS_SHOWN) for side in (wanted, keys))
    return f"the order{f' from item {start}' * bool(start)} is recorded as {recorded}; got {got}"
