"""A list that is sent one row at a time: JSON Lines, a JSON text sequence, or a finite event stream."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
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
    #: The events before the first row and after the last, such as `event: done`.
    opening: str = ""
    closing: str = ""
    #: The member of a row that its event's `id` repeats.
    id_member: str | None = None
    #: The recorded number of rows, which those other events may state.
    count: int = 0

    def written(self, rows: Sequence[Json]) -> bytes:
        def counted(text: str) -> str:
            return re.sub(rf'("(?:count|total|rows)": ?){self.count}\b', rf"\g<1>{len(rows)}", text)

        lines = (self._id_line(row) + self.before + dumps(row) + self.after for row in rows)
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


class _Event(NamedTuple):
    text: str
    name: str
    id: str | None
    data: Json


def _events(text: str) -> Iterator[_Event]:
    """As the HTML standard reads them, but a last event counts even without its blank line."""
    for block in filter(None, (block.strip("\n") for block in _LINE_END.sub("\n", text).split("\n\n"))):
        fields = [
            (name, value.removeprefix(" "))
            for name, _, value in (x.partition(":") for x in block.split("\n"))
        ]
        data = "\n".join(value for name, value in fields if name == "data")
        yield _Event(f"{block}\n\n", dict(fields).get("event", ""), dict(fields).get("id"), decoded(data))


def _event_stream(text: str) -> Stream | None:
    events = list(_events(text))
    objects = [event for event in events if type(event.data) is dict]
    if not objects:
        return None
    # The rows are the events that say the most, as opposed to pings and a closing summary.
    weights: Counter[str] = Counter()
    for event in objects:
        weights[event.name] += len(event.data)
    name = weights.most_common(1)[0][0]
    places = [at for at, event in enumerate(events) if event.name == name and type(event.data) is dict]
    rows = [events[at] for at in places]
    repeated = (key for key in rows[0].data if all(text_of(row.data.get(key)) == row.id for row in rows))
    framing = Framing(
        before=(f"event: {name}\n" if name else "") + "data: ",
        after="\n\n",
        opening="".join(event.text for event in events[: places[0]]),
        closing="".join(event.text for event in events[places[-1] + 1 :]),
        id_member=next(repeated, None),
        count=len(rows),
    )
    return Stream([row.data for row in rows], framing)


def read_stream(content_type: str | None, data: bytes) -> Stream | None:
    """None for any other body. Without its own label, a stream is two or more lines that are all objects."""
    kind = media_type(content_type)
    labelled = _LINES.fullmatch(kind)
    if not (labelled or kind == _EVENTS or data.startswith(b"{")):
        return None
    text = (body_text(content_type, data) or "").removeprefix("\ufeff")
    if kind == _EVENTS:
        return _event_stream(text)
    before = _RECORD_SEPARATOR if text.startswith(_RECORD_SEPARATOR) or kind.endswith("seq") else ""
    rows = []
    for line in filter(str.strip, text.split(before or "\n")):
        rows.append(decoded(line))
        if rows[-1] is ABSENT or not (labelled or type(rows[-1]) is dict):
            return None
    return Stream(rows, Framing(before)) if labelled or len(rows) > 1 else None


def _stream_in(exchange: Exchange) -> Stream | None:
    if not exchange.succeeded or exchange.response_bytes is None:
        return None
    # One line of JSON Lines is JSON as well.
    if type(exchange.response_json) is dict and not _LINES.fullmatch(media_type(exchange.content_type)):
        return None
    return read_stream(exchange.content_type, exchange.response_bytes)


def as_list(exchange: Exchange) -> Exchange:
    stream = _stream_in(exchange)
    return exchange if stream is None else replace(exchange, response_json=stream.rows)


def find_framing(records: Sequence[Exchange]) -> Framing | None:
    """Among one tool's records."""
    return next((stream.framing for stream in map(_stream_in, records) if stream), None)
