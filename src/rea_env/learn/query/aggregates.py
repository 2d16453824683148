"""Proposes the summaries of the rows that an envelope may hold: tallies by value, sums and extremes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product

from rea_env.jsonvalue import ABSENT, Json, Path, dig, text_of
from rea_env.learn.query.calls import ListCall
from rea_env.learn.query.members import Seen
from rea_env.learn.query.naming import stems
from rea_env.learn.query.survey import Survey
from rea_env.model.query import Aggregate, Comparison, Field, Fixed, Function, Member
from rea_env.runtime.query.comparing import NUMBERS, instant_of

_ROWS = ("total", "all", "listed")
_MAX_FIELDS = 8


def _counts(value: Json, entry: tuple[str, str] | None) -> dict[Json, int] | None:
    """A value read as a tally, if it has that shape."""
    if entry is None:
        pairs = list(value.items()) if type(value) is dict else None
    elif type(value) is list and all(type(each) is dict and each.keys() == set(entry) for each in value):
        pairs = [(each[entry[0]], each[entry[1]]) for each in value]
    else:
        pairs = None
    if pairs is None or any(type(name) in (dict, list) or type(count) is not int for name, count in pairs):
        return None
    return dict(pairs)


def _entries(value: Json) -> list[tuple[str, str] | None]:
    first = value[0] if type(value) is list and value else None
    return list(permutations(first, 2)) if type(first) is dict and len(first) == 2 else [None]


def is_tally(value: Json) -> bool:
    return any(_counts(value, entry) for entry in _entries(value))


def tally_paths(calls: Sequence[ListCall]) -> list[Path]:
    """The places around the list that hold numbers by name."""
    found: dict[Path, None] = {}
    for call in calls:
        near = dict.fromkeys(path[: len(path) - up] for path in call.envelope for up in range(3))
        found.update(
            (path, None) for path in near if path not in found and is_tally(dig(call.example.body, path))
        )
    return list(found)


def _by_name(fields: Sequence[Field], path: Path) -> list[Field]:
    """The fields that share most words with the member's name first, and the row's own before others'."""
    words = {word for step in path for word in stems(str(step))}
    return sorted(fields, key=lambda field: (-len(words.intersection(stems(field[-1]))), len(field)))


def _subsets(path: Path, survey: Survey) -> Iterator[Fixed | None]:
    """All rows, or those in the state that the member is named after, as `unreads` is."""
    yield None
    words = {word for step in path[-1:] for word in stems(str(step))}
    for field in survey.fields:
        if survey.kind(field) == "text" and not survey.is_foreign(field):
            states = sorted(words.intersection(survey.values[field]))
            yield from (Fixed(Comparison((field,)), state) for state in states)


def propose_tallies(base: Member, seen: Seen, survey: Survey) -> Iterator[Member]:
    values = [(call, value) for call, _, value in seen if value is not ABSENT and value is not None]
    for entry in _entries(next((value for _, value in values if value), None)):
        tallies = [(call, counts) for call, value in values if (counts := _counts(value, entry)) is not None]
        if len(tallies) < len(values) or not any(any(counts.values()) for _, counts in tallies):
            continue
        call, fullest = max(tallies, key=lambda each: sum(map(bool, each[1].values())))
        names = {text_of(name) for name, count in fullest.items() if count}
        fields = [
            field
            for field in survey.fields
            if field and not names.isdisjoint(map(text_of, survey.values[field]))
            if names <= {text_of(value) for cell in call.table.column(field) for value in cell}
        ]
        zeros = any(0 in counts.values() for _, counts in tallies)
        # A name that some answer lacks came with its rows, whatever the others do.
        always = tuple(name for name in fullest if zeros and all(name in counts for _, counts in tallies))
        for among, field, rows, by_count in product(
            _subsets(base.path, survey),
            _by_name(fields, base.path)[:_MAX_FIELDS],
            _ROWS,
            (True, False) if entry else (False,),
        ):
            aggregate = Aggregate("tally", field, always, entry, by_count)
            yield replace(base, quantity=rows, among=among, aggregate=aggregate)


def propose_summaries(base: Member, seen: Seen, survey: Survey) -> Iterator[Member]:
    """What a number, a time or an id that varies may be of the rows."""
    call, _, sample = max(seen, key=lambda each: (each[2] not in (ABSENT, None, ""), bool(each[1].listed)))
    own = [field for field in survey.fields if field and not survey.is_foreign(field)]
    numeric = type(sample) in NUMBERS
    holding = [field for field in own if any(sample in cell for cell in call.table.column(field))]
    for field in _by_name(holding, base.path)[:_MAX_FIELDS]:
        extremes: tuple[Function, ...] = ("max", "min") if numeric or instant_of(sample) else ()
        for function, rows in product(extremes, _ROWS):
            yield replace(base, quantity=rows, aggregate=Aggregate(function, field))
        for function in ("first", "last"):
            yield replace(base, quantity="listed", aggregate=Aggregate(function, field))
    numbers = [field for field in own if numeric and survey.kind(field) == "number"]
    places = max(len(text_of(value).partition(".")[2]) for _, _, value in seen if value is not ABSENT)
    for field, rows in product(_by_name(numbers, base.path)[:_MAX_FIELDS], _ROWS):
        yield replace(base, quantity=rows, aggregate=Aggregate("sum", field))
        yield replace(base, quantity=rows, aggregate=Aggregate("mean", field, places=places))
