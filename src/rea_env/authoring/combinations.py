"""The distinct combinations of chosen fields, from which an author reads a rule."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rea_env.authoring.chronicle import Entry
from rea_env.authoring.notation import brief, some
from rea_env.authoring.recordings import Recordings
from rea_env.capture.urls import parse_query
from rea_env.check import answer_of
from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import ABSENT, Json, dig


class Combinations:
    """A field is a member of the answered rows, `sent.NAME`, `before.NAME`, `@status`, `@tool` or `@user`.

    `before` is the row that the path names, so `before.state,@status` tells in which states an action works.
    """

    def __init__(self, recordings: Recordings, tools: Sequence[str], fields: Sequence[str]) -> None:
        self._fields = fields
        self._values: dict[tuple[str, ...], list[Json]] = {}
        self._entries: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
        for entry in recordings.chronicle.entries.values():
            for scope in _scopes(entry) if entry.call.tool in tools else ():
                values = [_value(scope, field) for field in fields]
                if any(value is not ABSENT for value in values):
                    texts = tuple("-" if value is ABSENT else brief(value) for value in values)
                    self._values[texts] = values
                    self._entries[texts][recordings.label(entry.call)] = None
        for index, field in enumerate(fields):
            if all(values[index] is ABSENT for values in self._values.values()):
                raise InvalidRequest(
                    f"No chosen call has the field {field!r}",
                    "Name a member of the answer's rows, sent.NAME, before.NAME, @status, @tool or @user.",
                )

    def lines(self) -> Iterator[str]:
        yield "|".join([*self._fields, "entries"])
        for texts in sorted(self._values):
            yield "|".join([*texts, some(self._entries[texts], 3)])

    def document(self) -> dict[str, Json]:
        combinations = [
            {
                "values": {
                    name: one for name, one in zip(self._fields, values, strict=True) if one is not ABSENT
                },
                "entries": list(self._entries[texts]),
            }
            for texts, values in sorted(self._values.items())
        ]
        return {"combinations": combinations}


def _scopes(entry: Entry) -> Iterator[dict[str, Json]]:
    """The call's own fields, beside those of each row that it answered with."""
    exchange = entry.call.exchange
    answer, body = (
        one if isinstance(one, dict) else {} for one in (answer_of(exchange), exchange.request_body)
    )
    call = {
        "sent": parse_query(exchange.query or "") | body,
        "before": entry.before,
        "@status": exchange.status,
        "@tool": entry.call.tool,
        "@user": exchange.user,
    }
    for row in [sighting.value for sighting, _ in entry.sightings if not sighting.embedded] or [{}]:
        yield answer | row | call


def _value(scope: dict[str, Json], field: str) -> Json:
    steps = [int(step) if step.isascii() and step.isdigit() else step for step in field.split(".")]
    return scope.get(field, dig(scope, steps))
