"""The wrong answers that the state suggests: what other entities hold where one holds the right answer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from rea_env.jsonvalue import Json, Path, leaves
from rea_env.model.types import Row, slot_name
from rea_env.runtime.episode import Episode
from rea_env.runtime.state.snapshot import Snapshot

#: The texts of each field of each type.
_Columns = dict[tuple[str, Path], set[str]]

_of_base: WeakKeyDictionary[Snapshot, _Columns] = WeakKeyDictionary()


def other_candidates(episode: Episode, answer: Json) -> list[str]:
    found = {text for column in _columns_holding(episode, answer).values() for text in column}
    return sorted(found - _texts(answer))


def answering_fields(episode: Episode, answer: Json) -> set[str]:
    """The dotted names of the fields in which some entity holds the answer."""
    return {slot_name(path) for _, path in _columns_holding(episode, answer)}


def _texts(answer: Json) -> set[str]:
    return {one for one in (answer if type(answer) is list else [answer]) if type(one) is str}


def _columns_holding(episode: Episode, answer: Json) -> _Columns:
    texts, base = _texts(answer), episode.state.snapshot
    if not texts:
        return {}
    if base not in _of_base:
        rows = base.base.rows
        _of_base[base] = _columns((name, row) for name in rows for row in rows[name].values())
    known = _of_base[base] | _differing_columns(episode, _of_base[base])
    return {field: column for field, column in known.items() if not texts.isdisjoint(column)}


def _differing_columns(episode: Episode, known: _Columns) -> _Columns:
    """The columns to which a setup or an agent has added."""
    changed = episode.state.store.changed
    rows = ((name, row) for name, table in changed.items() for row in table.values() if row is not None)
    return {field: texts | known.get(field, set()) for field, texts in _columns(rows).items()}


def _columns(rows: Iterable[tuple[str, Row]]) -> _Columns:
    columns: _Columns = defaultdict(set)
    for type_name, row in rows:
        for path, value in leaves(row):
            if type(value) is str and value.strip():
                columns[type_name, tuple(step for step in path if type(step) is str)].add(value)
    return dict(columns)
