"""Calls near a recorded one, such as an agent makes: on other rows, and with odd arguments."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote

from rea_env.authoring.notation import brief
from rea_env.capture.exchange import Exchange
from rea_env.jsonvalue import ABSENT, Json, Path, dig, kind_of, put
from rea_env.manifest.tools import PathParameter

_UNKNOWN = 999_999
_ODD_TEXTS = ("", "abc", "0", "-1", str(_UNKNOWN))
#: By the kind of the recorded value: what a caller may well send, and what only a confused one does.
_LIKELY: dict[str, list[Json]] = {
    "string": ["", "abc"],
    "number": [0, -1, _UNKNOWN, "abc"],
    "array": [[]],
    "object": [{}],
}
_UNLIKELY: dict[str, list[Json]] = {
    "string": [7, ["abc"]],
    "number": [[1]],
    "array": ["abc"],
    "object": ["abc", []],
}
_DEEPEST = 3
_MOST_ROWS = 200
#: The members of an RPC message that choose the operation, and are no argument of it.
_ENVELOPE = ("query", "operationName", "method", "jsonrpc", "id", "extensions")


@dataclass(frozen=True)
class OddCall:
    request: Exchange
    #: How it departs from the recorded call.
    departure: str
    #: False for a value of another JSON type, which few callers send.
    likely: bool = True


class Oddities:
    """The odd calls of one tool. Each argument is varied once, in the first call that has it."""

    def __init__(self, parameters: Sequence[PathParameter], *, is_operation: bool) -> None:
        self._parameters = parameters
        self._is_operation = is_operation
        self._varied: set[object] = set()

    def near(self, request: Exchange, keys: Sequence[Sequence[str]]) -> Iterator[OddCall]:
        """`keys` are those of each table's rows."""
        yield from self._paths(request, keys)
        yield from self._queries(request)
        if request.request_body is not ABSENT:
            yield from self._bodies(request, ())

    def _is_new(self, *argument: object) -> bool:
        new = argument not in self._varied
        self._varied.add(argument)
        return new

    def _paths(self, request: Exchange, keys: Sequence[Sequence[str]]) -> Iterator[OddCall]:
        segments = request.path.split("/")[1:]
        for one in self._parameters:
            recorded = unquote(segments[one.index]).removeprefix(one.prefix).removesuffix(one.suffix)
            tables = [table for table in keys if recorded in table or recorded.startswith("{")]
            for value in (*(key for table in tables for key in _sample(table)), *_ODD_TEXTS[1:]):
                path = with_parameter(request.path, one, value)
                if self._is_new("path", path):
                    yield OddCall(replace(request, path=path), "")

    def _queries(self, request: Exchange) -> Iterator[OddCall]:
        pairs = request.query.split("&") if request.query else []
        for index, pair in enumerate(pairs):
            name = pair.partition("=")[0]
            for odd in (
                ([], *([f"{name}={text}"] for text in _ODD_TEXTS)) if self._is_new("query", name) else ()
            ):
                query = "&".join([*pairs[:index], *odd, *pairs[index + 1 :]])
                yield OddCall(replace(request, query=query or None), "")

    def _bodies(self, request: Exchange, path: Path) -> Iterator[OddCall]:
        value = dig(request.request_body, path)
        kind, name = kind_of(value), ".".join(map(str, path)) or "the body"
        if self._is_new("body", path) and (path or not self._is_operation):
            likely = [ABSENT, *([None] if path else []), *_LIKELY.get(kind, ())]
            for odds, is_likely in ((likely, True), (_UNLIKELY.get(kind, []) if path else [], False)):
                for odd in odds:
                    departure = f"without {name}" if odd is ABSENT else f"with {name} {brief(odd)}"
                    yield OddCall(
                        replace(request, request_body=put(request.request_body, path, odd)),
                        departure,
                        is_likely,
                    )
        steps: Sequence[str | int] = (
            list(value) if kind == "object" else [0] * (kind == "array" and bool(value))
        )
        for step in steps if len(path) < _DEEPEST else ():
            if path or not (self._is_operation and step in _ENVELOPE):
                yield from self._bodies(request, (*path, step))


def with_parameter(path: str, parameter: PathParameter, value: str) -> str:
    segments = path.split("/")[1:]
    segments[parameter.index] = parameter.prefix + quote(value, safe="", errors="replace") + parameter.suffix
    return "/" + "/".join(segments)


def _sample(keys: Sequence[str]) -> Sequence[str]:
    """The oldest rows and the newest, which handlers made."""
    return keys if len(keys) <= _MOST_ROWS else [*keys[: _MOST_ROWS // 2], *keys[-_MOST_ROWS // 2 :]]
