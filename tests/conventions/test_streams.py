import json

import pytest

from rea_env.conventions.streams import read_stream
from tests.capture.hars import entry
from tests.conventions.garden import RUE, Served, recorded, steps


def lines(rows, form="{}\n"):
    return "".join(
        form.replace("ID", str(row["id"])).format(json.dumps(row, separators=(",", ":"))) for row in rows
    )


def chunks(rows, size):
    parts = (json.dumps(rows[at : at + size], separators=(",", ":")) for at in range(0, len(rows), size))
    return "".join(f"data: {part}\n\n" for part in parts)


SPELLINGS = {
    "ndjson": ("application/x-ndjson", lines),
    "jsonl": ("application/jsonl; charset=utf-8", lines),
    "under JSON's label": ("application/json", lines),
    "plain text": ("text/plain", lines),
    "sequence": ("application/json-seq", lambda rows: lines(rows, "\x1e{}\n")),
    "events": ("text/event-stream", lambda rows: lines(rows, "data: {}\n\n") + "data: [DONE]\n\n"),
    "lines with a heading and a summary": (
        "application/x-ndjson",
        lambda rows: '{"format": 2}\n' + lines(rows) + f'{{"done": true, "rowCount": {len(rows)}}}\n',
    ),
    "events with a summary": (
        "text/event-stream",
        lambda rows: lines(rows, "data: {}\n\n") + 'data: {"name": "end"}\n\n',
    ),
    "two rows an event": ("text/event-stream", lambda rows: chunks(rows, 2)),
    "all rows in one event": ("text/event-stream", lambda rows: chunks(rows, 99)),
    "named events": (
        "text/event-stream",
        lambda rows: (
            ": hello\n\n"
            + lines(rows, "id: ID\nevent: plant\ndata: {}\n\n")
            + f'event: end\ndata: {{"count": {len(rows)}}}\n\n'
        ),
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_stream_is_a_list_and_is_written_as_it_was_recorded(spelling):
    kind, write = SPELLINGS[spelling]
    garden = Served(
        [
            recorded(
                step, content={"mimeType": kind, "text": write(step.answer)} if step.kind == "list" else None
            )
            for step in steps()
        ]
    )
    garden.send("POST /api/plants", RUE)
    rows = [*steps()[0].answer, {"id": 5, **RUE}]
    answer = garden.send("GET /api/plants")
    assert (answer.content.decode(), answer.content_type, answer.source) == (write(rows), kind, "state")
    assert garden.call("get_plants", {}).body == answer.body == rows
    assert garden.send("GET /api/plants/4").body["name"] == "Chervil"


def test_a_summary_alone_is_an_empty_list():
    kind, write = SPELLINGS["lines with a heading and a summary"]
    listed = {"": steps()[0].answer, "?bed=west": []}
    garden = Served(
        [
            entry(f"GET /api/plants{q}", content={"mimeType": kind, "text": write(rows)})
            for q, rows in listed.items()
        ]
    )
    assert garden.call("get_plants", {"bed": "west"}).body == []


@pytest.mark.parametrize(
    ("kind", "text", "rows"),
    [
        ("application/x-ndjson", '{"a":1}', [{"a": 1}]),
        ("application/x-ndjson", "", []),
        ("application/x-ndjson", '{"a":1}\r\n\r\n{"a":2}\r\n', [{"a": 1}, {"a": 2}]),
        ("application/x-ndjson", '{"a":1}\n{"a":', None),
        ("application/x-ndjson", '{"a":1}\n{"b":2}\n{"a":3}', [{"a": 1}, {"b": 2}, {"a": 3}]),
        ("application/x-ndjson", "[1]\n2", [[1], 2]),
        ("text/plain", '{"a":1}\n', None),
        (
            "text/event-stream",
            'data:{"a":\r\ndata: 1}\r\n\r\n:ping\r\n\r\ndata: {"a":2}',
            [{"a": 1}, {"a": 2}],
        ),
        ("text/event-stream", "data: hello\n\n", None),
    ],
)
def test_the_rows_of_a_stream(kind, text, rows):
    stream = read_stream(kind, text.encode())
    assert (stream and stream.rows) == rows
