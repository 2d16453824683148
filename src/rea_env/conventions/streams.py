"""A list that is sent a row or a few at a time: JSON Lines, a JSON text sequence, or a finite event stream.

{"total": 2}                    opens the stream
{"id": 1, "name": "Fennel"}     a row
{"id": 2, "name": "Sorrel"}     a row
{"done": true}                  closes it
"""

from __future__ import annotations

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rea_env.capture.bodies import body_text, media_type
from rea_env.capture.exchange import Exchange
from rea_env.conventions.request import decoded
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, dig, dumps, text_of

_EVENTS = "text/event-stream"
_LINES = re.compile(r".*(nd-?json|jsonl|json-?lines|json-seq|ldjson|stream\+json|json-stream)")
_LINE_END = re.compile(r"\r\n|\r|\n")
_RECORD_SEPARATOR = "\x1e"


@frozen
class Framing:
    """How one route writes its rows."""

    #: The text before and after the JSON of each row.
    before: str = ""
    after: str = "\n"
    #: What comes before the first row and after the last, such as `event: done`.
    opening: str = ""
    closing: str = ""
    #: The member of a row that its event's `id` repeats.
    id_member: str | None = None
    #: The recorded number of rows, which the opening and closing may state.
    count: int = 0
    #: How many rows an event holds as a list. 0 when each row is an event.
    chunk: int = 0

    def written(self, rows: Sequence[Json]) -> bytes:
        def counted(text: str) -> str:
            return re.sub(rf'("\w*(?i:count|total|rows|sent)": ?){self.count}\b', rf"\g<1>{len(rows)}", text)

        size = self.chunk
        values = [rows[at : at + size] for at in range(0, len(rows) or 1, size)] if size else rows
        lines = (self._id_line(value) + self.before + dumps(value) + self.after for value in values)
        return "".join([counted(self.opening), *lines, counted(self.closing)]).encode(
            "utf-8", "backslashreplace"
        )

    def _id_line(self, row: Json) -> str:
        if self.id_member is None or (value := dig(row, [self.id_member])) is ABSENT:
            return ""
        return f"id: {_LINE_END.sub(' ', text_of(value))}\n"


class Stream(NamedTuple):
    rows: list[Json]
    framing: Framing


class _Piece(NamedTuple):
    """One line or event."""

    text: str
    data: Json
    #: The text around the JSON. It holds an event's name, so it tells rows from pings.
    around: tuple[str, str]
    id: str | None = None

    @property
    def objects(self) -> list[Json]:
        is_chunk = type(self.data) is list and self.around[0].endswith("data: ")
        return [one for one in (self.data if is_chunk else [self.data]) if type(one) is dict]


def _events(text: str) -> Iterator[_Piece]:
    """As the HTML standard reads them, but a last event counts even without its blank line."""
    for block in filter(None, (block.strip("\n") for block in _LINE_END.sub("\n", text).split("\n\n"))):
        fields = [
            (name, value.removeprefix(" "))
            for name, _, value in (x.partition(":") for x in block.split("\n"))
        ]
        data = "\n".join(value for name, value in fields if name == "data")
        name = dict(fields).get("event")
        before = f"event: {name}\ndata: " if name else "data: "
        yield _Piece(f"{block}\n\n", decoded(data), (before, "\n\n"), dict(fields).get("id"))


def _pieces(content_type: str | None, data: bytes) -> list[_Piece] | None:
    """None for any other body. Without its own label, a stream is two or more lines that are all objects."""
    kind = media_type(content_type)
    labelled = _LINES.fullmatch(kind)
    if not (labelled or kind == _EVENTS or data.startswith(b"{")):
        return None
    text = (body_text(content_type, data) or "").removeprefix("\ufeff")
    if kind == _EVENTS:
        return list(_events(text))
    before = _RECORD_SEPARATOR if text.startswith(_RECORD_SEPARATOR) or kind.endswith("seq") else ""
    lines = []
    for line in filter(None, map(str.strip, text.split(before or "\n"))):
        value = decoded(line)
        if value is ABSENT or not (labelled or type(value) is dict):
            return None
        lines.append(_Piece(f"{before}{line}\n", value, (before, "\n")))
    return lines if labelled or len(lines) > 1 else None


class _Rows:
    """What one route's rows look like. They say the most, as opposed to pings and a summary."""

    def __init__(self, pieces: Sequence[_Piece]) -> None:
        weights: Counter[tuple[str, str]] = Counter()
        for piece in pieces:
            weights[piece.around] += sum(len(one) + 1 for one in piece.objects)
        self.around = max(weights, key=weights.__getitem__, default=("", "\n"))
        members: Counter[str] = Counter()
        for one in (one for piece in pieces if piece.around == self.around for one in piece.objects):
            members.update(dict.fromkeys(one, len(one) + 1))
        self.usual = {name for name, weight in members.items() if 2 * weight > weights[self.around]}
        self.are_objects = weights[self.around] > 0

    def fits(self, piece: _Piece) -> bool:
        if piece.around != self.around or not self.are_objects:
            return piece.around == self.around
        shared = (len(self.usual & one.keys()) for one in piece.objects)
        return piece.data == [] or any(2 * count > len(self.usual) or not self.usual for count in shared)

    def stream(self, pieces: Sequence[_Piece]) -> Stream | None:
        is_events = self.around[0].endswith("data: ")
        if is_events and not self.are_objects:
            return None
        places = [at for at, piece in enumerate(pieces) if self.fits(piece)]
        first, end = (places[0], places[-1] + 1) if places else (0, 0)
        # An odd row among the others is still a row, but a ping is none.
        held = [p for p in pieces[first:end] if not is_events or (p.around == self.around and p.objects)]
        rows = [row for piece in held for row in (piece.objects if is_events else [piece.data])]
        chunks = [len(piece.objects) for piece in held if is_events and type(piece.data) is list]
        repeated = (
            key
            for key in (rows[0] if held and held[0].id is not None and not chunks else ())
            if all(text_of(piece.data.get(key)) == piece.id for piece in held)
        )
        framing = Framing(
            *self.around,
            opening="".join(piece.text for piece in pieces[:first]),
            closing="".join(piece.text for piece in pieces[end:]),
            id_member=next(repeated, None),
            count=len(rows),
            chunk=sys.maxsize if len(chunks) == 1 else max(chunks, default=0),
        )
        return Stream(rows, framing)


def read_stream(content_type: str | None, data: bytes) -> Stream | None:
    pieces = _pieces(content_type, data)
    return None if pieces is None else _Rows(pieces).stream(pieces)


def _streams(exchanges: Iterable[Exchange]) -> dict[int, Stream]:
    """By ordinal. A route's streams are read together, since an empty one shows no rows to tell by."""
    routes: dict[tuple[str, str, str], dict[int, list[_Piece]]] = defaultdict(dict)
    for e in exchanges:
        kind = media_type(e.content_type)
        # One line of JSON Lines is JSON as well.
        is_json = type(e.response_json) is dict and not _LINES.fullmatch(kind)
        if e.succeeded and e.response_bytes is not None and not is_json:
            pieces = _pieces(e.content_type, e.response_bytes)
            if pieces is not None:
                routes[e.method, e.path, kind][e.ordinal] = pieces
    found: dict[int, Stream] = {}
    for recorded in routes.values():
        rows = _Rows([piece for pieces in recorded.values() for piece in pieces])
        found |= {ordinal: stream for ordinal, pieces in recorded.items() if (stream := rows.stream(pieces))}
    return found


def as_lists(exchanges: Sequence[Exchange]) -> list[Exchange]:
    found = _streams(exchanges)
    return [replace(e, response_json=found[e.ordinal].rows) if e.ordinal in found else e for e in exchanges]


def find_framing(records: Sequence[Exchange]) -> Framing | None:
    """Among one tool's records, the longest stream shows the most."""
    framings = (stream.framing for stream in _streams(records).values())
    return max(framings, key=lambda framing: framing.count, default=None)
