"""The capture as calls in order.

Every timeline starts from the same data, so the calls that each made before its first write come first,
and then the rest of each timeline in turn. With reads `r` and writes `W`:

    timeline 0   r0 r1 W2 r3
    timeline 1   r4 W5 r6
    calls        r0 r1 r4 | W2 r3 | W5 r6        three branches: START, 0 and 1
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from rea_env import lexicon
from rea_env.capture.exchange import Capture, Exchange
from rea_env.capture.users import main_user
from rea_env.jsonvalue import ABSENT, Json, Path, dig, dumps, leaves, same
from rea_env.learn.values import is_scalar, spread, texts_in
from rea_env.lexicon import vocabulary
from rea_env.manifest.routing import sent_of
from rea_env.manifest.segments import split_path
from rea_env.manifest.semantics import only_asks
from rea_env.manifest.tools import Manifest, Sent, Tool
from rea_env.runtime.plans.functions import is_blank
from rea_env.runtime.store import key_text

#: The branch of the calls that met the starting data.
START = -1

_CARRIERS = {
    "graphql": ("query", "operationName", "extensions"),
    "json-rpc": ("jsonrpc", "method", "id", "auth", "session"),
}
# The sample of a tool's calls: so many different reads, and so many different writes or repeats.
_READS, _REPEATS = 80, 16
# An object with more members is content, even if one is called `error`.
_ERROR_MEMBERS = 4
# A write's receipt has fewer values than this; a read's result has more to say.
_RESULT_VALUES = 3
# A POST that repeats with one answer, and sends no more than this, is a poll.
_POLL_ARGUMENTS = 2
# These answers say nothing about the state: the caller was not let in, or was sent elsewhere.
_BESIDE_THE_POINT = frozenset({301, 304, 307, 308, 401, 407, 429, 502, 503, 504})
_NOT_DONE = re.compile(r"NOT_[A-Z]+ED|NOT_FOUND|FAILED|FAILURE|ERROR")


@dataclass(frozen=True, eq=False)
class Call:
    """One recorded exchange, as a call of a tool."""

    #: Its position among all calls.
    index: int
    exchange: Exchange
    tool: Tool
    sent: Sent
    #: JSON, other text, or ABSENT.
    body: Json
    failed: bool
    asks: bool
    #: Whether its method or name says that it deletes.
    deletes: bool = False
    #: Another user made it. It changed the state, but it says nothing of how the tool answers our user.
    foreign: bool = False
    #: How many writes have succeeded in its timeline, this one included.
    epoch: int = 0
    #: The position after the last call of its branch.
    end: int = 0

    @property
    def ordinal(self) -> int:
        return self.exchange.ordinal

    @property
    def timeline(self) -> int:
        return self.exchange.timeline

    @property
    def branch(self) -> int:
        return self.exchange.timeline if self.epoch else START

    @property
    def moment(self) -> tuple[int, int]:
        """What two calls share when they left the same state."""
        return self.branch, self.epoch

    def precedes(self, other: Call) -> bool:
        """Whether another call comes later in this one's timeline."""
        return self.timeline == other.timeline and self.index < other.index

    @property
    def writes(self) -> bool:
        return not self.asks and not self.failed

    @cached_property
    def scalars(self) -> list[tuple[Path, Json]]:
        """Each scalar that the caller chose, with its place."""
        skipped = carriers(self.tool)
        return [(at, value) for at, value in leaves(self.sent) if is_scalar(value) and at[:2] not in skipped]

    @cached_property
    def line(self) -> tuple[str, str]:
        """What two calls share when one repeats the other."""
        return self.tool.name, dumps(self.scalars)

    @cached_property
    def texts(self) -> frozenset[str]:
        return frozenset(key_text(value) for _, value in self.scalars)

    @cached_property
    def path_values(self) -> tuple[str, ...]:
        return tuple(self.sent["path"].get(parameter.name, "") for parameter in self.tool.params)

    def happened_at(self, seconds: float, slack: float = 1.0) -> bool:
        started, ended = self.exchange.started, self.exchange.ended
        return started is not None and started - slack <= seconds <= (ended or started) + slack


def carriers(tool: Tool) -> frozenset[Path]:
    """The places in `sent` that name an operation or carry it, as opposed to its arguments."""
    operation = tool.operation
    if operation is None:
        return frozenset()
    part = "query" if tool.method == "GET" else "body"
    places: set[Path] = {(part, name) for name in _CARRIERS.get(operation.kind, ())}
    return frozenset(places | {operation.selector} if operation.selector else places)


def route_of(tool: Tool) -> tuple[str, ...]:
    """A template's segments, with `{}` for each parameter and without extensions."""
    return _route(tool.path_template, tuple([(each.index, each.prefix, each.suffix) for each in tool.params]))


@lru_cache(maxsize=4096)
def _route(template: str, parameters: tuple[tuple[int, str, str], ...]) -> tuple[str, ...]:
    # A page that failed to fill in a URL sends the braces themselves.
    segments = [segment.removesuffix(".json") for segment in split_path(template.replace("{}", "%7B%7D"))]
    for index, prefix, suffix in parameters:
        segments[index] = prefix + "{}" + (suffix if suffix[:1] == ":" else "")
    return tuple(part for segment in segments for part in segment.replace("{}:", "{}/").split("/") if part)


def without_trailing_parameters(route: tuple[str, ...]) -> tuple[str, ...]:
    while route and route[-1] == "{}":
        route = route[:-1]
    return route


def verbs_of(tool: Tool) -> frozenset[str]:
    """The words with which a tool says what it does."""
    said = tool.operation.name if tool.operation else (route_of(tool) or ("",))[-1]
    return frozenset(lexicon.words(said))


def deletes(tool: Tool) -> bool:
    says_so = not vocabulary.DELETING.isdisjoint(verbs_of(tool))
    return tool.method == "DELETE" or (says_so and 201 not in tool.statuses)


def updates(tool: Tool) -> bool:
    return tool.method in ("PUT", "PATCH") or not vocabulary.UPDATING.isdisjoint(verbs_of(tool))


def timeline(capture: Capture, manifest: Manifest) -> tuple[list[Call], bool]:
    """The usable calls in order, and whether that order comes from their start times."""
    tools = {ordinal: tool for tool in manifest.tools for ordinal in tool.record_ordinals}
    exchanges = [exchange for exchange in capture.exchanges if exchange.ordinal in tools]
    timed = all(exchange.started is not None for exchange in exchanges)
    exchanges.sort(key=lambda exchange: (exchange.timeline, exchange.started if timed else 0))
    routes = {(tool.method, route_of(tool)) for tool in manifest.tools}
    asks = {tool.name: _asks(tool, routes) for tool in manifest.tools}
    deleting = {tool.name: deletes(tool) and not _is_collection(tool, routes) for tool in manifest.tools}
    users = None, main_user(capture.exchanges)
    calls: list[Call] = []
    for exchange in exchanges:
        tool, status = tools[exchange.ordinal], exchange.status
        if status is None or status in _BESIDE_THE_POINT or _is_unusable(exchange, asks[tool.name]):
            continue
        body, sent, foreign = _body(exchange), sent_of(tool, exchange), exchange.user not in users
        failed = status >= 400 or _reports_failure(body, tool)
        calls.append(
            Call(0, exchange, tool, sent, body, failed, asks[tool.name], deleting[tool.name], foreign)
        )
    for name, group in by_tool(calls).items():
        asks[name] = asks[name] or _changes_nothing([call for call in group if not call.failed])
    calls = [replace(call, asks=True) if asks[call.tool.name] and not call.asks else call for call in calls]
    empty = set(_empty_handed(calls))
    calls = [replace(call, failed=True) if call in empty else call for call in calls]
    return _in_branches([call for call in calls if call.writes or not call.foreign]), timed


def _in_branches(calls: list[Call]) -> list[Call]:
    epochs: Counter[int] = Counter()
    branches: dict[int, list[tuple[Call, int]]] = {START: []}
    for call in calls:
        epochs[call.timeline] += call.writes
        epoch = epochs[call.timeline]
        branches.setdefault(call.timeline if epoch else START, []).append((call, epoch))
    placed: list[Call] = []
    for branch in branches.values():
        start, end = len(placed), len(placed) + len(branch)
        placed += [replace(call, index=at, epoch=n, end=end) for at, (call, n) in enumerate(branch, start)]
    return placed


def _asks(tool: Tool, routes: set[tuple[str, tuple[str, ...]]]) -> bool:
    """`POST /query` creates, if what it names can be deleted at `/query/{id}`."""
    creates = tool.method == "POST" and not tool.operation and ("DELETE", (*route_of(tool), "{}")) in routes
    return only_asks(tool) and not creates


def _is_collection(tool: Tool, routes: set[tuple[str, tuple[str, ...]]]) -> bool:
    """Whether a route ends in a noun, however it sounds: `/drop-offs` is read, or has items."""
    own = route_of(tool)
    read = ("GET", own) in routes or ("GET", (*own, "{}")) in routes
    return (
        read
        and tool.method != "DELETE"
        and not tool.operation
        and (only_asks(tool) or lexicon.is_plural(own[-1]))
    )


def by_tool(calls: list[Call]) -> dict[str, list[Call]]:
    """The calls that each tool is learned from."""
    groups: dict[str, list[Call]] = {}
    for call in calls:
        if not call.foreign:
            groups.setdefault(call.tool.name, []).append(call)
    return groups


def sampled(calls: list[Call]) -> list[Call]:
    """Enough of a tool's calls to learn from: each different request, up to a bound, and some repeats.

    Every call that is weighed costs a pass over the state, so weighing all would take quadratic time.
    """
    if len(calls) <= _REPEATS:
        return calls
    firsts = list({(call.line, call.failed): call for call in reversed(calls)}.values())[::-1]
    shapes = {(call.failed, *(place for place, _ in call.scalars)): call for call in reversed(calls)}
    most = _READS if calls[0].asks else _REPEATS
    return sorted(
        {*spread(firsts, most), *list(shapes.values())[-most:], *spread(calls, _REPEATS)},
        key=lambda call: call.index,
    )


def _is_unusable(exchange: Exchange, asks: bool) -> bool:
    """A read whose answer was lost or cut short teaches nothing; such a write still happened."""
    cut = exchange.response_json is ABSENT and (exchange.response_bytes or b"").lstrip()[:1] in (b"{", b"[")
    return asks and (exchange.status or 0) < 400 and (exchange.response_bytes is None or cut)


def _body(exchange: Exchange) -> Json:
    if exchange.response_json is not ABSENT or not exchange.response_bytes:
        return exchange.response_json
    return exchange.response_bytes.decode("utf-8", "replace")


def _reports_failure(body: Json, tool: Tool) -> bool:
    """Whether an answer says, under a successful status, that the call failed."""
    if type(body) is not dict:
        return False
    if any(body.get(name) is False for name in ("ok", "success")):
        return True
    if "message" in body and body.get("status") in ("error", "fail"):
        return True
    # GraphQL puts a mutation's refusal in its payload, and null where a field failed.
    if type(data := body.get("data")) is dict:
        if any(dig(result, [name]) for result in data.values() for name in ("userErrors", "errors")):
            return len(data) == 1
        if len(data) == 1 and _is_error_result(_result(body), tool):
            return True
        data = [result for result in data.values() if result is not None]
    elif tool.operation and _is_error_result(body.get("result"), tool):
        return True
    rest = [value for name, value in body.items() if name not in ("error", "errors", "data", "extensions")]
    complains = body.get("error") or body.get("errors")
    bare = len(body) <= _ERROR_MEMBERS and not any(type(value) in (dict, list) and value for value in rest)
    return bool(complains) and not data and bare and ("id" not in body or tool.operation is not None)


def _is_error_result(result: Json, tool: Tool) -> bool:
    """Whether an operation's result is a union's error member, or a receipt that says it was not done."""
    if type(result) is not dict or tool.operation is None or any(map(lexicon.is_id, result)):
        return False
    if str(result.get("__typename")).endswith(("Error", "Exception")):
        return True
    if result.get("errorCode") and "message" in result:
        return True
    # A query may well report that some job has failed.
    if only_asks(tool) or len(result) > _ERROR_MEMBERS:
        return False
    if any(result.get(name) is False for name in ("ok", "success")):
        return True
    return any(_NOT_DONE.fullmatch(str(result.get(name))) for name in ("result", "status", "outcome"))


def _changes_nothing(calls: list[Call]) -> bool:
    """Whether a POST that is not named as a query still only reads."""
    if not calls or not _may_only_read(calls[0].tool) or any(call.exchange.status != 200 for call in calls):
        return False
    tool = calls[0].tool
    results = [_result(call.body) if tool.operation else call.body for call in calls]
    if _is_named_as_a_read(tool):
        return all(type(result) in (dict, list) for result in results) and any(map(_says_much, results))
    if tool.params or not all(result == [] or _says_much(result) for result in results):
        return False
    # A list of entities that comes back for a sent list is the answer to a bulk write.
    sent_a_list = any(type(step) is int for place, _ in calls[0].scalars for step in place)
    if _longest_list(results[0]) > 1 and not sent_a_list:
        return True
    repeated = Counter((call.line, dumps(result)) for call, result in zip(calls, results, strict=True))
    return max(repeated.values()) > 1 and all(len(call.scalars) <= _POLL_ARGUMENTS for call in calls)


def _may_only_read(tool: Tool) -> bool:
    # GraphQL says for itself which operations are queries.
    if tool.method != "POST" or (tool.operation and tool.operation.kind == "graphql"):
        return False
    return verbs_of(tool).isdisjoint(vocabulary.CREATING | vocabulary.UPDATING | vocabulary.DELETING)


def _is_named_as_a_read(tool: Tool) -> bool:
    """`user.get` and `/reports/list` are. `/messages/{}/read` is an action on a message."""
    if tool.operation:
        said = lexicon.words(tool.operation.name.rpartition(".")[2])
    elif tool.params:
        return False
    else:
        said = lexicon.words("".join(route_of(tool)[-1:]))
    return bool(said) and said[0] in vocabulary.READING


def _says_much(result: Json) -> bool:
    return len(texts_in(result)) >= _RESULT_VALUES


def _longest_list(value: Json) -> int:
    """The length of the longest list of objects at the top of a value, or in its envelope."""
    if type(value) is dict:
        return 0 if any(map(lexicon.is_id, value)) else max(map(_longest_list, value.values()), default=0)
    return len(value) if type(value) is list and value and type(value[0]) is dict else 0


def _empty_handed(calls: list[Call]) -> Iterator[Call]:
    """Operations that give null or false where their other calls give a result, or 0 for a new id."""
    for group in by_tool([call for call in calls if call.tool.operation and not call.failed]).values():
        results = [_result(call.body) for call in group]
        if any(not is_blank(result) and result is not False for result in results):
            yield from (
                call for call, result in zip(group, results, strict=True) if result is None or result is False
            )
        if not vocabulary.CREATING.isdisjoint(verbs_of(group[0].tool)) and not group[0].asks and any(results):
            yield from (call for call, result in zip(group, results, strict=True) if same(result, 0))


def _result(body: Json) -> Json:
    data = dig(body, ["data"])
    return next(iter(data.values())) if type(data) is dict and len(data) == 1 else dig(body, ["result"])
