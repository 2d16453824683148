"""Recorded list calls, in the form in which the proposers study them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import compress
from typing import Any, TypeVar

from rea_env.errors import NotLearned, ReaError
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, Path, dig, dumps
from rea_env.manifest.tools import Sent
from rea_env.model.query import Collation, Field, Fixed, Key, Links, Nulls, Query, SortKey, Syntax
from rea_env.runtime.query.comparing import compile_comparison, number_of
from rea_env.runtime.query.conditions import terms_of
from rea_env.runtime.query.dialects import RISON
from rea_env.runtime.query.listing import run
from rea_env.runtime.query.paging import Page
from rea_env.runtime.query.request import Request, nodes, read_request, unfold
from rea_env.runtime.query.table import Rank, Table

T = TypeVar("T")

#: More calls than these add time and no knowledge.
_CALLS_ALIKE = 8
_MAX_ENVELOPE_DEPTH = 6


@frozen
class Example:
    """One recorded call of a list, with the state in which it was made."""

    ordinal: int
    sent: Sent
    #: Every entity in scope, in state order.
    rows: Sequence[Json]
    links: Links
    #: The indexes that the answer showed, in order. None for a route that only counts.
    listed: Sequence[int] | None
    body: Json
    list_path: Path = ()
    #: Where each element of the list holds its entity.
    entity_path: Path = ()
    headers: Sequence[tuple[str, str]] = ()
    #: When it was made, in seconds since the epoch.
    time: float | None = None


class Rows(Table):
    """One state's rows, remembering what was read from them: many hypotheses ask the same."""

    def __init__(self, rows: Sequence[Json], links: Links) -> None:
        super().__init__(rows, links)
        self.everything = frozenset(self.indexes)
        self._known: dict[object, Any] = {}

    def column(self, name: Field) -> list[Sequence[Json]]:
        return self._once(name, lambda: list(self.cells(name)))

    def ranker(self, key: SortKey, collation: Collation, nulls: Nulls) -> Callable[[int], Rank]:
        return self._once((key, collation, nulls), lambda: cache(Table.ranker(self, key, collation, nulls)))

    def matching(self, fixed: Fixed) -> frozenset[int]:
        return self._once((fixed.comparison, repr(fixed.operand)), lambda: self._matching(fixed))

    def _matching(self, fixed: Fixed) -> frozenset[int]:
        cells, *others = map(self.column, fixed.comparison.fields)
        if others:
            cells = [[value for cell in row for value in cell] for row in zip(cells, *others, strict=True)]
        try:
            return frozenset(
                compress(self.indexes, map(compile_comparison(fixed.comparison, fixed.operand), cells))
            )
        except NotLearned:
            return frozenset()

    def _once(self, key: object, work: Callable[[], T]) -> T:
        if (known := self._known.get(key)) is None:
            known = self._known[key] = work()
        return known


@dataclass(frozen=True, slots=True, eq=False)
class ListCall:
    """A recorded call of a list. However it is taken apart, it is the same call."""

    example: Example
    table: Rows
    tree: dict[str, Json]
    listed: Sequence[int]
    #: The scalars around the list, by their paths.
    envelope: dict[Path, Json]
    #: The answer of a route that only counts.
    count: int | None = None
    count_path: Path | None = None
    #: As `read_with` took it apart.
    request: Request = field(default=Request({}, {}, None))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ListCall) and other.example is self.example

    def __hash__(self) -> int:
        return id(self.example)

    @property
    def counts(self) -> bool:
        return self.example.listed is None

    def elements(self) -> list[Json]:
        elements = dig(self.example.body, self.example.list_path)
        return elements if type(elements) is list and not self.counts else []

    def replay(self, query: Query) -> Page | None:
        try:
            return run(query, self.request, self.table)
        except ReaError:
            return None

    def has_key(self, key: Key) -> bool:
        return any(term.key == key for term in terms_of(self.request.condition))

    def has_the_rows_of(self, page: Page) -> bool:
        """Whether the page shows what the answer did, in whichever order."""
        return self.agrees(page) if self.counts else set(page.listed) == set(self.listed)

    def agrees(self, page: Page | None) -> bool:
        if page is None:
            return False
        return self.count in (None, page.total) if self.counts else list(page.listed) == list(self.listed)


def _envelope(value: Json, path: Path, list_path: Path | None) -> Iterator[tuple[Path, Json]]:
    if path == list_path or len(path) > _MAX_ENVELOPE_DEPTH:
        return
    if type(value) is dict:
        for name, member in value.items():
            yield from _envelope(member, (*path, name), list_path)
    elif type(value) is list and len(value) == 1 and type(value[0]) is dict:
        yield from _envelope(value[0], (*path, 0), list_path)
    elif value is not ABSENT:
        yield path, value


def _count(envelope: dict[Path, Json], list_path: Path) -> tuple[Path, int] | None:
    """The number in an answer that only counts, and its place."""

    def unlikelihood(path: Path) -> tuple[bool, bool, int, bool]:
        named = any(word in str(path).lower() for word in ("count", "total"))
        own_name = str(path[-1:]).lower()
        rank = 0 if "total" in own_name else 1 if "count" in own_name else 2
        return path[: len(list_path)] != list_path, not named, rank, path[-1:] == ("id",)

    counts = {path: number for path, value in envelope.items() if type(number := number_of(value)) is int}
    path = min(counts, key=unlikelihood, default=None)
    if path is None:
        return None
    # One of several numbers by name, as in `{open: 3, closed: 2}`, is not the total.
    siblings = sum(each[:-1] == path[:-1] and each[-1:] != ("id",) for each in counts)
    return None if (siblings > 1 or len(counts) > 3) and unlikelihood(path)[2] == 2 else (path, counts[path])


def _sample(calls: list[tuple[Example, dict[str, Json]]]) -> list[tuple[Example, dict[str, Json]]]:
    """Of the calls that send the same parameters, a few: unlike ones, and the first and last of the rest."""
    groups: dict[object, dict[tuple[str, object], int]] = {}
    for position, (example, tree) in enumerate(calls):
        places = tuple(steps for steps, _ in nodes(tree))
        outcome = (len(example.rows), example.listed is None or tuple(example.listed))
        groups.setdefault(places, {})[dumps(tree), outcome] = position
    kept: set[int] = set()
    for alike in groups.values():
        unlike = list({sent: position for (sent, _), position in reversed(alike.items())}.values())
        positions = list(alike.values())
        kept.update(unlike[-4 * _CALLS_ALIKE :], positions[: _CALLS_ALIKE // 2], positions[-_CALLS_ALIKE:])
    return [calls[position] for position in sorted(kept)]


def calls_of(examples: Sequence[Example], ignored: frozenset[Path]) -> list[ListCall]:
    tables: dict[object, Rows] = {}
    calls = []
    for example, tree in _sample([(example, unfold(example.sent, ignored, [RISON])) for example in examples]):
        state = (id(example.links) if example.links else None, *map(id, example.rows))
        table = tables.get(state) or tables.setdefault(state, Rows(example.rows, example.links))
        counts = example.listed is None
        envelope = dict(_envelope(example.body, (), None if counts else example.list_path))
        count_path, count = (counts and _count(envelope, example.list_path)) or (None, None)
        calls.append(ListCall(example, table, tree, example.listed or (), envelope, count, count_path))
    return calls


def read_with(calls: Sequence[ListCall], syntax: Syntax) -> list[ListCall]:
    """The calls that `syntax` can read, each taken apart by it."""
    readable = []
    for call in calls:
        with suppress(NotLearned):
            readable.append(replace(call, request=read_request(syntax, call.tree)))
    return readable


def agreeing(calls: Sequence[ListCall], query: Query) -> int:
    """How many of the calls the query reproduces."""
    return sum(call.agrees(call.replay(query)) for call in calls)
