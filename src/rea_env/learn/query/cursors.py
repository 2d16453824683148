"""Learns what a cursor is made of, from those that answers gave and calls sent back."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from rea_env.errors import NotLearned
from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, text_of
from rea_env.learn.query.calls import ListCall
from rea_env.learn.query.page_links import linked_pages, parameters_of
from rea_env.learn.query.survey import Survey
from rea_env.lexicon.queries import BACKWARD, COUNTING_CURSOR, CURSOR
from rea_env.model.query import Cursor, Query
from rea_env.runtime.query.cursors import cursor_at, decode, position_of
from rea_env.runtime.query.listing import run
from rea_env.runtime.query.operators import bare
from rea_env.runtime.query.request import steps_of

_Encoding = Literal["plain", "number", "base64", "base64url", "hex"]
_ENCODINGS: tuple[_Encoding, ...] = ("base64", "base64url", "hex", "plain")


@frozen
class _Sample:
    cursor: Json
    #: Where the list resumes with it.
    position: int
    matched: Sequence[int]
    call: ListCall


def _given(call: ListCall, query: Query) -> Iterator[Json]:
    """The cursors for the next page in one answer."""
    named: list[tuple[str | int, Json]] = [(path[-1], value) for path, value in call.envelope.items() if path]
    for name, value in [*named, *call.example.headers]:
        word = bare(name)
        forward = not BACKWARD.search(word) and (
            CURSOR.fullmatch(word) or word in ("after", "next", "offset")
        )
        if forward and type(value) is str and value and "?" not in value and not value.isdigit():
            yield value
    onward = [value for path, value in call.envelope.items() if "next" in str(path).lower()]
    onward += [text for header, text in call.example.headers if "next" in header.lower()]
    onward.append(linked_pages(call).get("next"))
    for name, value in (each for url in onward for each in parameters_of(url)):
        if query.syntax.controls.get(steps_of(name)) == "cursor":
            yield value


def _samples(calls: Sequence[ListCall], query: Query) -> Iterator[_Sample]:
    for call in calls:
        controls = call.request.controls
        given = list(_given(call, query))
        if not call.listed or not (given or "cursor" in controls):
            continue
        unpaged = replace(
            call.request,
            controls={role: v for role, v in controls.items() if role not in ("cursor", "before")},
        )
        try:
            matched = run(query, unpaged, call.table).matched
        except NotLearned:
            continue
        if call.listed[0] in matched:
            start = matched.index(call.listed[0])
            if "cursor" in controls and "offset" not in controls:
                yield _Sample(controls["cursor"], start, matched, call)
            yield from (_Sample(cursor, start + len(call.listed), matched, call) for cursor in given)


def _make_ups(sample: _Sample, query: Query, survey: Survey) -> Iterator[Cursor]:
    """Each way in which a position, or a neighbouring row's field, is found inside one cursor."""
    table = sample.call.table
    fields = dict.fromkeys([survey.identity, *(key.field for key in query.order.default if key.field)])
    for encoding in _ENCODINGS if type(sample.cursor) is str else ("number",):
        text = decode(sample.cursor, encoding)
        if not text or not text.isprintable():
            continue
        held = [(Cursor("position", encoding, plus=plus), sample.position + plus) for plus in (0, -1, 1)]
        for cursor, position in (
            (Cursor("previous_row"), sample.position - 1),
            (Cursor("row"), sample.position),
        ):
            for field in fields if 0 <= position < len(sample.matched) else ():
                values = table.cell(field, sample.matched[position])
                held += [(replace(cursor, encoding=encoding, field=field), value) for value in values[:1]]
        # Where ids count up from 1, both fit: a cursor that does not say it counts is taken to hold the id.
        for cursor, value in held if COUNTING_CURSOR.search(text) else held[3:] + held[:3]:
            for match in re.finditer(rf"(?<![^\W_]){re.escape(text_of(value))}(?![^\W_])", text):
                yield replace(cursor, prefix=text[: match.start()], suffix=text[match.end() :])


def _is_read(cursor: Cursor, sample: _Sample) -> bool:
    with suppress(NotLearned):
        return position_of(cursor, sample.cursor, sample.matched, sample.call.table) == sample.position
    return False


def _is_written(cursor: Cursor, sample: _Sample) -> bool:
    return bool(cursor_at(cursor, sample.position, sample.matched, sample.call.table) == sample.cursor)


def learn_cursor(calls: Sequence[ListCall], query: Query, survey: Survey) -> Cursor:
    samples = list(_samples(calls, query))

    def merit(cursor: Cursor) -> tuple[int, int]:
        return sum(_is_read(cursor, each) for each in samples), sum(
            _is_written(cursor, each) for each in samples
        )

    candidates = dict.fromkeys(
        cursor for sample in samples[:3] for cursor in _make_ups(sample, query, survey)
    )
    best = max(candidates, key=merit, default=Cursor())
    if 5 * merit(best)[0] < 3 * len(samples):
        best = Cursor()
    unexplained = [each for each in samples if not _is_written(best, each)]
    known = {each.cursor: each.position for each in reversed(unexplained) if type(each.cursor) is str}
    return replace(best, known=tuple(reversed(known.items())))
