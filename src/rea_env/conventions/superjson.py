"""The types that tRPC's superjson transformer notes beside a result, for its client to restore.

    {"json": [{"at": "2026-03-01T09:00:00Z"}], "meta": {"values": {"0.at": ["Date"]}}}

The notes go by position, so they are taken from recorded answers, and written anew for each served one.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import field, replace

from rea_env.capture.exchange import Exchange
from rea_env.conventions.request import Request
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, dig, dumps_bytes, leaves, put

_DATA = ("result", "data")
_META = (*_DATA, "meta")


def is_wrapped(value: Json) -> bool:
    return type(value) is dict and "json" in value and value.keys() <= {"json", "meta"}


def _is_annotated(value: Json) -> bool:
    return type(value) is dict and value.keys() == {"json", "meta"}


def bare(value: Json) -> Json:
    return {"json": value["json"]} if _is_annotated(value) else value


def bare_request(request: Request) -> Request:
    return request._replace(body=bare(request.body)) if _is_annotated(request.body) else request


def bare_answer(exchange: Exchange) -> Exchange:
    if not _is_annotated(dig(exchange.response_json, _DATA)):
        return exchange
    answer = put(exchange.response_json, _META, ABSENT)
    return replace(exchange, response_json=answer, response_bytes=dumps_bytes(answer))


@frozen
class Types:
    #: The note for each member that had one, by its name.
    notes: Mapping[str, Json] = field(default_factory=dict)

    def annotated(self, answer: Json) -> Json:
        """ABSENT when there is nothing to note."""
        values = {
            ".".join(str(step).replace(".", "\\.") for step in path): self.notes[str(path[-1])]
            for path, value in leaves(dig(answer, (*_DATA, "json")))
            if path and path[-1] in self.notes and type(value) is str
        }
        return put(answer, _META, {"values": values}) if values else ABSENT


def find_types(calls: Sequence[Exchange]) -> Types:
    noted = (dig(call.response_json, (*_META, "values")) for call in calls)
    pairs = (pair for values in noted if type(values) is dict for pair in values.items())
    return Types({path.rpartition(".")[2]: note for path, note in pairs if note != ["undefined"]})
