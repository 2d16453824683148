"""The answers to a batch as tRPC's `httpBatchStreamLink` receives them: one JSON value a line.

    {"0": [[0], [null, 0, 0]]}                   the first line promises call 0's answer as chunk 0
    [0, 0, [[{"result": 0}], ["result", 0, 1]]]  chunk 0, whose member `result` is promised as chunk 1
    [1, 0, [[{"data": {"id": 4}}]]]              chunk 1

With the superjson transformer, each whole line is wrapped, where a plain batch wraps each result.
"""

from __future__ import annotations

from collections.abc import Sequence

from rea_env.conventions.request import decoded
from rea_env.conventions.superjson import is_wrapped
from rea_env.jsonvalue import ABSENT, Json, dig, dumps_bytes

_PROMISE = _FULFILLED = 0
#: Where a chunk's value stands in its line, as superjson spells a path.
_VALUE = "2.0.0"
# An answer, its `result` and that one's `data` are promised. What a procedure itself defers is not read.
_LEVELS = 3


def read_answers(content: bytes, count: int) -> list[Json]:
    """Each answer as a plain batch would hold it, or ABSENT for one that did not arrive whole."""
    lines = [decoded(line.decode("utf-8", "replace")) for line in content.splitlines()]
    lines = [line for line in lines if type(line) in (dict, list)]
    wrapped = bool(lines) and is_wrapped(lines[0])
    if not wrapped:
        lines = [{"json": line} for line in lines]
    chunks = {number: line for line in lines if type(number := dig(line, ("json", 0))) is int}

    def settled(encoded: Json, level: int, notes: dict[str, Json]) -> Json:
        if type(encoded) is not list:
            raise LookupError
        value = dig(encoded, (0, 0))
        for promise in encoded[1:]:
            member, number = dig(promise, (0,)), dig(promise, (2,))
            line = chunks.pop(number) if type(number) is int and level < _LEVELS else None
            if (dig(promise, (1,)), dig(line, ("json", 1))) != (_PROMISE, _FULFILLED):
                raise LookupError
            notes |= _notes(line)
            inner = settled(dig(line, ("json", 2)), level + 1, notes)
            if type(member) is not str or type(value) is not dict:
                value = inner
            else:
                value = {k: v for k, v in (value | {member: inner}).items() if v is not ABSENT}
        return value

    def answer(index: int) -> Json:
        notes: dict[str, Json] = {}
        try:
            found = settled(dig(lines, (0, "json", str(index))), 0, notes)
        except LookupError:
            return ABSENT
        return _wrapped(found, notes) if wrapped and type(found) is dict else found

    return [answer(index) for index in range(count)]


def _notes(line: Json) -> dict[str, Json]:
    values = dig(line, ("meta", "values"))
    pairs = values.items() if type(values) is dict else ()
    return {path.removeprefix(f"{_VALUE}."): note for path, note in pairs if path.startswith(f"{_VALUE}.")}


def _wrapped(answer: dict[str, Json], notes: dict[str, Json]) -> Json:
    if "error" in answer:
        return {"error": {"json": answer["error"]}}
    data = dig(answer, ("result", "data"))
    meta = {"meta": {"values": notes}} if notes else {}
    return {"result": {"data": {"json": None if data is ABSENT else data, **meta}}}


def written(answers: Sequence[Json], *, wrapped: bool) -> bytes:
    """Every answer is known already, so each takes one chunk."""
    head = {str(index): [[0], [None, _PROMISE, index]] for index in range(len(answers))}
    lines: list[Json] = [{"json": head} if wrapped else head]
    for index, answer in enumerate(answers):
        lines.append(_wrapped_chunk(index, answer) if wrapped else [index, _FULFILLED, [[answer]]])
    return b"".join(dumps_bytes(line) + b"\n" for line in lines)


def _wrapped_chunk(index: int, answer: Json) -> Json:
    if (error := dig(answer, ("error", "json"))) is not ABSENT:
        return {"json": [index, _FULFILLED, [[{"error": error}]]]}
    data = dig(answer, ("result", "data"))
    if not is_wrapped(data):
        return {"json": [index, _FULFILLED, [[answer]]]}
    line: dict[str, Json] = {"json": [index, _FULFILLED, [[{"result": {"data": data["json"]}}]]]}
    if type(notes := dig(data, ("meta", "values"))) is dict:
        line["meta"] = {"values": {f"{_VALUE}.result.data.{path}": note for path, note in notes.items()}}
    return line
