"""A table's rows as text: what most rows share is said once."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rea_env.authoring.chronicle import Chronicle, Row
from rea_env.authoring.notation import brief, counted, member, some
from rea_env.authoring.sightings import Table
from rea_env.jsonvalue import ABSENT, Json, same


def flattened(value: Json, name: str = "") -> dict[str, Json]:
    """`{"a": {"b": 1}}` as `{"a.b": 1}`. Lists stay whole."""
    if not (isinstance(value, dict) and value):
        return {name: value}
    lead = name + "." if name else ""
    return {
        path: leaf for key, one in value.items() for path, leaf in flattened(one, lead + member(key)).items()
    }


def changed_members(name: str, before: Json, after: Json) -> Iterator[tuple[str, Json, Json]]:
    """What differs between two values of the member `name`, each by its dotted path."""
    name, both = member(name), isinstance(before, dict) and isinstance(after, dict)
    old, new = (flattened(value, name) if both else {name: value} for value in (before, after))
    for path in {**old, **new}:
        if not same(one := old.get(path, ABSENT), other := new.get(path, ABSENT)):
            yield path, one, other


class TableText:
    """`longest` cuts strings, as in `brief`."""

    def __init__(self, chronicle: Chronicle, table: Table, rows: Sequence[Row], longest: int | None) -> None:
        self._table = table
        self._rows = rows
        self._cells: dict[Row, dict[str, str]] = {row: {} for row in rows}
        for row in rows:
            guessed = chronicle.guessed(row)
            for top, whole in row.named.items():
                for name, value in flattened(whole, member(top)).items():
                    text = (
                        "now"
                        if row.made_by and chronicle.is_now(value)
                        else brief(_sorted_within(value), longest)
                    )
                    self._cells[row][name] = text + "?" * (top in guessed)
        self.members = list(dict.fromkeys(name for row in rows for name in row.named))
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        for row, cells in self._cells.items():
            for name, text in cells.items():
                spellings[name].update({text, self._with_placeholder(row, text)})
        #: The value that more than half of the rows with a member have.
        self._usual = {}
        for name, counts in spellings.items():
            text = max(counts, key=lambda one: (counts[one], one.count("{" + table.key + "}"), one))
            if counts[text] > max(1, sum(name in cells for cells in self._cells.values()) / 2):
                self._usual[name] = text

    def _with_placeholder(self, row: Row, text: str) -> str:
        """A row's key within its links becomes `{id}`, which makes the links of all rows alike."""
        placeholder = "{" + self._table.key + "}"
        key, name = re.escape(row.key), re.escape(self._table.key)
        return re.sub(rf'(?<=[/=]){key}(?=[/&?#"])|(?<=\b{name}:){key}\b', lambda _: placeholder, text)

    def _unusual(self, row: Row) -> dict[str, str]:
        return {
            name: text
            for name, text in self._cells[row].items()
            if self._usual.get(name) not in (text, self._with_placeholder(row, text))
        }

    def one(self, row: Row) -> str:
        place = f" in {row.collection}" if row.collection else ""
        return f"{row.name}{place} {_members(self._unusual(row))}"

    def lines(self, shown: Sequence[Row], most: int | None) -> Iterator[str]:
        """The starting rows among `shown`."""
        starting = sorted((row for row in shown if row.made_by is None), key=lambda row: row.collection or "")
        total = sum(row.made_by is None for row in self._rows)
        part = "" if len(starting) == total else f"{len(starting)} of "
        yield f"## {self._table.name}: {part}{counted(total, 'starting row')}, key {member(self._table.key)}"
        if self._usual:
            yield f"usual: {_members(self._usual)}"
        unusual = {row: self._unusual(row) for row in starting[:most]}
        counts = Counter(name for cells in unusual.values() for name in cells if name not in self._usual)
        columns = [name for name, count in counts.items() if count > max(1, len(unusual) / 2)]
        columns.sort(key=lambda name: name != self._table.key)
        if columns:
            yield "|".join(columns)
        collection = None
        for row, cells in unusual.items():
            if row.collection not in (None, collection):
                yield f"in {(collection := row.collection)}"
            line = "|".join(cells.pop(name, "-") for name in columns)
            yield f"{line} {_members(cells) if cells else ''}".strip()
        if left := len(starting) - len(unusual):
            yield f"and {counted(left, 'more row')}, which --all shows"
        seen = {name for row in self._rows if row.made_by is None for name in row.named}
        lacking: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for row in unusual:
            lacking[tuple(name for name in self.members if name in seen and name not in row.named)].append(
                row.name
            )
        for names, rows in lacking.items():
            if names:
                keys = ("#" + name.partition("#")[2] for name in rows)
                yield f"never shown for {some(keys, 12)}: {','.join(map(member, names))}"


def _sorted_within(value: Json) -> Json:
    """Some applications write members in a new order each time, which would make every row unusual."""
    if isinstance(value, dict):
        return {name: _sorted_within(value[name]) for name in sorted(value)}
    return list(map(_sorted_within, value)) if isinstance(value, list) else value


def _members(cells: dict[str, str]) -> str:
    return "{" + ",".join(f"{name}:{text}" for name, text in cells.items()) + "}"
