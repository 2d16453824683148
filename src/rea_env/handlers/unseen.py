"""Fields that no recording showed: noticing that a handler reads one, or that its answer shows one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Self

from rea_env.handlers.values import copied
from rea_env.jsonvalue import ABSENT, Json, Path
from rea_env.model.types import EntityType, Row
from rea_env.runtime.store import key_text

#: Names the fields of a row whose values are guesses.
UNSEEN = "_unseen"


class Doubted(dict[str, Any]):
    """A row, or an object within one, that has such fields. Reading one makes the call a guess."""

    __slots__ = ("guess", "unseen")

    def __init__(self, members: Row, unseen: dict[str, str], guess: Callable[[str], None]) -> None:
        """`unseen` gives each such member the name under which it is marked, such as `content.raw`."""
        super().__init__(members)
        self.unseen, self.guess = unseen, guess

    def __getitem__(self, name: str) -> Any:
        if name in self.unseen:
            self.guess(self.unseen[name])
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None) -> Any:
        if name in self.unseen:
            self.guess(self.unseen[name])
        return super().get(name, default)

    def __setitem__(self, name: str, value: Any) -> None:
        self.unseen.pop(name, None)
        super().__setitem__(name, value)

    def update(self, *given: Any, **more: Any) -> None:
        for name, value in dict(*given, **more).items():
            self[name] = value

    def __ior__(self, given: Any) -> Self:  # type: ignore[misc,override]
        self.update(given)
        return self

    def __deepcopy__(self, memo: object) -> Doubted:
        return Doubted(copied(dict(self)), dict(self.unseen), self.guess)

    def __copy__(self) -> Doubted:
        return Doubted(self, dict(self.unseen), self.guess)


def doubted(row: Row, names: Iterable[str], guess: Callable[[str], None], above: str = "") -> Doubted:
    """A row in which each of the dotted `names` is watched, as deep as objects lead to it."""
    unseen: dict[str, str] = {}
    deeper: dict[str, list[str]] = {}
    for name in names:
        top, _, rest = (name, "", "") if name in row else name.partition(".")
        if rest and type(row.get(top)) is dict:
            deeper.setdefault(top, []).append(rest)
        else:
            unseen[top] = above + top
    within = {top: doubted(row[top], rest, guess, f"{above}{top}.") for top, rest in deeper.items()}
    return Doubted(row | within, unseen, guess)


def slots_of(names: Iterable[str], row: Row) -> tuple[Path, ...]:
    """`text.raw` is a nested field, unless the row has a member of that whole name."""
    return tuple((name,) if name in row else tuple(name.split(".")) for name in names)


def undoubted(value: Any) -> Any:
    """The same in exact dicts, for code that reads without meaning to use what it reads."""
    return {name: undoubted(one) for name, one in value.items()} if isinstance(value, dict) else value


def shown_in(body: Json, rows: Sequence[tuple[EntityType, Row]]) -> Iterator[str]:
    """The unseen fields that a body shows. `rows` are all that the call has read."""
    originals = _Originals(rows)
    # Each call has its own copy of a row, so the very same text or list can only have come from there.
    own = {
        id(value): mark
        for _, row in rows
        if type(row) is Doubted
        for part in objects_in(row)
        if type(part) is Doubted
        for name, mark in part.unseen.items()
        if type(value := dict.get(part, name)) in (list, dict) or (type(value) is str and len(value) > 1)
    }
    for shown in objects_in(body):
        if type(shown) is Doubted:
            yield from sorted(shown.unseen.values())
            continue
        for row in originals.with_key_of(shown) or originals.with_values_of(shown):
            if type(row) is Doubted:
                yield from _copied_from(row, shown)
        yield from (own[id(value)] for value in shown.values() if id(value) in own)


class _Originals:
    """Finds the rows from which a handler may have built a dict."""

    def __init__(self, rows: Sequence[tuple[EntityType, Row]]) -> None:
        self._doubted = [row for _, row in rows if type(row) is Doubted]
        self._by_key: dict[tuple[str, str], list[Row]] = {}
        for entity_type, row in rows:
            name = str(entity_type.key[-1][0]) if entity_type.key else ""
            self._by_key.setdefault((name, key_text(dict.get(row, name))), []).append(row)
        self._keys = {name for name, _ in self._by_key}

    def with_key_of(self, shown: Row) -> list[Row]:
        """Rows of several tables may have its key. It is built from those that it repeats most."""
        found: dict[int, list[Row]] = {}
        for key in self._keys:
            for row in self._by_key.get((key, key_text(shown.get(key))), ()):
                agreed = self._agreement(row, shown)
                alike = agreed or 2 * len(shown.keys() - row.keys()) <= len(shown)
                if alike and 2 * sum(agreed) >= len(agreed):
                    repeated = sum(shown.get(name, ABSENT) == value for name, value in row.items())
                    found.setdefault(repeated, []).append(row)
        return found[max(found)] if found else []

    def with_values_of(self, shown: Row) -> Sequence[Row]:
        """For a dict that leaves the key out or spells it anew: the first row that it repeats in all else."""
        holders = (self._by_value.get(member) for member in shown.items() if type(member[1]) in (str, int))
        for row in min(filter(None, holders), key=len, default=()):
            if len(agreed := self._agreement(row, shown)) >= 2 and all(agreed):
                return [row]
        return []

    @cached_property
    def _by_value(self) -> dict[tuple[str, object], list[Doubted]]:
        rows: dict[tuple[str, object], list[Doubted]] = {}
        for row in self._doubted:
            for name, value in row.items():
                if type(value) in (str, int) and name not in self._keys and name not in row.unseen:
                    rows.setdefault((name, value), []).append(row)
        return rows

    def _agreement(self, row: Row, shown: Row) -> list[bool]:
        """For each known field that both have, the key aside, whether they hold the same."""
        shared = shown.keys() & row.keys() - self._keys - set(row.unseen if type(row) is Doubted else ())
        return [shown[name] == row[name] for name in shared if type(row[name]) is not Doubted]


def _copied_from(row: Doubted, shown: Row) -> Iterator[str]:
    whole = shown.keys() >= row.keys()
    for name, mark in sorted(row.unseen.items()):
        held = dict.get(row, name, ABSENT)
        if shown.get(name, ABSENT) == held and (whole or held is not ABSENT):
            yield mark
    for name, inner in row.items():
        if type(inner) is Doubted and type(shown.get(name)) is dict:
            yield from _copied_from(inner, shown[name])


def objects_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for one in value if isinstance(value, list | tuple) else ():
        if isinstance(one, dict | list | tuple):
            yield from objects_in(one)
