"""The fields that a list's rows have, and what sort of values each holds."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias, TypeVar

from rea_env.jsonvalue import ABSENT, Json, Path, dig, text_of
from rea_env.learn.query.calls import ListCall, Rows
from rea_env.learn.query.naming import resolve, stems, subject_of
from rea_env.lexicon.queries import ENUMERATIONS, PROSE_WORDS
from rea_env.model.query import Field, Links
from rea_env.runtime.query.comparing import NUMBERS, instant_of, number_of
from rea_env.runtime.query.fields import pair_name

Flat: TypeAlias = dict[Field, list[Json]]

_SAMPLE_ROWS = 24
_MAX_DEPTH = 4
_MAX_FIELDS = 600
_TOKEN_LIKE = re.compile(r"\w+:/|/|[{\[#]|[\w=-]*\d[\w=-]*$|[\w=+/-]{20,}(@\w+)?$")
_CONSTANT = re.compile(r"[A-Z][A-Z_]{2,}")
_PATH_LIKE = re.compile(r"[^\s/]*+/\S*+")


T = TypeVar("T")


def _ends(items: Sequence[T], count: int) -> Sequence[T]:
    """The first and the last: what the capture began with, and what it created."""
    return items if len(items) <= 2 * count else [*items[:count], *items[-count:]]


class Survey:
    def __init__(self, calls: Sequence[ListCall], identity: Path) -> None:
        self.identity: Field = tuple(map(str, identity))
        self._flats: dict[tuple[int, int], Flat] = {}
        #: Fields under which a list fans out, and under which another entity begins.
        self._lists: set[Field] = set()
        self._foreign: set[Field] = set()
        latest = {
            text_of(dig(table.rows[index], identity)): (table, index)
            for table in dict.fromkeys(call.table for call in calls)
            for index in _ends(range(len(table)), _SAMPLE_ROWS // 2)
        }
        values: Flat = {}
        for table, index in _ends(list(latest.values()), _SAMPLE_ROWS):
            for field, found in self.flat(table, index).items():
                values.setdefault(field, []).extend(found)
        holders = {field[:depth] for field in values for depth in range(1, len(field))}
        kept = sorted((field for field, found in values.items() if found or field not in holders), key=len)
        #: The sampled values of each field, shallow fields first.
        self.values = {field: values[field] for field in kept[:_MAX_FIELDS]}
        self.fields = tuple(self.values)

    def flat(self, table: Rows, index: int) -> Flat:
        """Every field of one row, with its values."""
        key = (id(table.rows[index]), id(table.links))
        if key not in self._flats:
            self._flats[key] = {}
            self._flatten(table.rows[index], (), table.links, self._flats[key], _MAX_DEPTH)
        return self._flats[key]

    def _flatten(self, value: Json, field: Field, links: Links, flat: Flat, room: int) -> None:
        if field in links and value is not None:
            self._foreign.add(field)
            if (linked := links[field](value)) is not ABSENT:
                self._flatten(linked, field, {}, flat, min(room, 2))
        if type(value) is dict:
            if field and "id" in value and field != self.identity[:-1]:
                self._foreign.add(field)
            for name, member in value.items() if room else ():
                if type(member) in (dict, list) or links:
                    self._flatten(member, (*field, name), links, flat, room - 1)
                else:
                    flat.setdefault((*field, name), []).extend(() if member is None else (member,))
        elif type(value) is list:
            flat.setdefault(field, [])
            for element in value[:_SAMPLE_ROWS]:
                if type(element) is dict and type(name := pair_name(element)) is str:
                    self._flatten(element["value"], (*field, name), {}, flat, 0)
                elif type(element) is not list:
                    self._lists.add(field)
                    self._flatten(element, field, {}, flat, room)
        else:
            flat.setdefault(field, []).extend(() if value is None else (value,))

    def named(self, name: str) -> dict[Field, float]:
        return resolve(name, self.fields)

    def fans_out(self, field: Field) -> bool:
        return any(field[:depth] in self._lists for depth in range(1, len(field) + 1))

    def is_foreign(self, field: Field) -> bool:
        """Whether the field is another entity's, embedded or linked."""
        return any(field[:depth] in self._foreign for depth in range(1, len(field)))

    def kind(self, field: Field) -> str:
        """`boolean`, `number`, `clock`, `text`, or `mixed`, which includes a field that is always null."""
        return self._kinds.get(field, "mixed")

    @cached_property
    def _kinds(self) -> dict[Field, str]:
        return {field: _kind(values) for field, values in self.values.items()}

    def is_enumeration(self, field: Field) -> bool:
        values = self.values.get(field, [])
        distinct = set(values)
        return (
            len(distinct) <= 6
            and len(distinct) < len(values)
            and all(len(str(each)) < 24 for each in distinct)
        )

    def is_wordy(self, field: Field) -> bool:
        """Whether the field holds words, as opposed to ids, URLs and clocks."""
        texts = [value for value in self.values[field] if type(value) is str and value]
        wordy = sum(not _TOKEN_LIKE.match(text) for text in texts)
        return self.kind(field) == "text" and 2 * wordy > len(texts)

    def is_category(self, field: Field) -> bool:
        """Whether the field holds short words that rows share, such as states, countries or tags."""
        values = self.values[field]
        shared = len(set(values)) < len(values) and all(len(str(value)) < 24 for value in values)
        return shared and not is_named_as_prose(field)

    def is_state(self, field: Field) -> bool:
        """Whether the field may be an enumeration, whose values the application checks and ranks."""
        if not field or self.kind(field) != "text" or self.fans_out(field) or self.is_foreign(field):
            return False
        are_constants = all(_CONSTANT.fullmatch(value) for value in self.values[field])
        return are_constants or not ENUMERATIONS.isdisjoint(stems(field[-1])[-1:])

    def _is_prose(self, field: Field) -> bool:
        values = self.values[field]
        # A value that every row has, or a path, would match nearly any word.
        if len(values) > 3 and (
            (values[0] and len(set(values)) == 1) or all(_PATH_LIKE.fullmatch(str(v)) for v in values)
        ):
            return False
        if is_named_as_prose(field):
            return self.kind(field) in ("text", "mixed")
        if not self.is_wordy(field) or field in self._lists:
            return False
        return len(set(values)) > 3 or any(" " in value for value in values)

    @cached_property
    def prose(self) -> tuple[Field, ...]:
        """The row's own fields that a search is likely to look in."""
        return tuple(
            field for field in self.fields if field and not self.is_foreign(field) and self._is_prose(field)
        )

    @cached_property
    def lists(self) -> frozenset[Field]:
        return frozenset(filter(self.fans_out, self.fields))

    @cached_property
    def quantities(self) -> tuple[Field, ...]:
        return tuple(
            field for field in self.fields if len(field) == 1 and self.kind(field) in ("number", "clock")
        )


def is_named_as_prose(field: Field) -> bool:
    return any("".join(stems(name)).endswith(PROSE_WORDS) for name in (field[-1], subject_of(field)[-1]))


def _kind(values: Sequence[Json]) -> str:
    types = set(map(type, values))
    if types == {bool}:
        return "boolean"
    if types and types <= set(NUMBERS):
        return "clock" if min(values) > 1e9 and max(values) < 1e14 else "number"
    if types != {str}:
        return "mixed"
    if all(instant_of(value) is not None for value in values if value) and any(values):
        return "clock"
    return "number" if all(number_of(value) is not None for value in values) else "text"
