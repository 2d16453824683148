"""A recorded exchange as a call of a tool, and what the tool's route says of it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache

from rea_env import lexicon
from rea_env.capture.exchange import Exchange
from rea_env.jsonvalue import Json, Path, dumps, leaves
from rea_env.learn.values import is_scalar, spread
from rea_env.lexicon import vocabulary
from rea_env.manifest.segments import split_path
from rea_env.manifest.tools import Sent, Tool
from rea_env.runtime.store import key_text

#: The branch of the calls that met the starting data.
START = -1

_CARRIERS = {
    "graphql": ("query", "operationName", "extensions"),
    "json-rpc": ("jsonrpc", "method", "id", "auth", "session"),
}
# The sample of a tool's calls: so many different reads, and so many different writes or repeats.
_READS, _REPEATS = 80, 16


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
    route = route_of(tool)
    # In `POST /lease/delete/7` the verb comes before the id.
    last = (without_trailing_parameters(route) if tool.method == "POST" else route)[-1:]
    is_verb = last == route[-1:] or not (vocabulary.UPDATING | vocabulary.DELETING).isdisjoint(last)
    said = tool.operation.name if tool.operation else "".join(last) * is_verb
    return frozenset(lexicon.words(said))


def deletes(tool: Tool) -> bool:
    says_so = not vocabulary.DELETING.isdisjoint(verbs_of(tool))
    return tool.method == "DELETE" or (says_so and 201 not in tool.statuses)


def updates(tool: Tool) -> bool:
    return tool.method in ("PUT", "PATCH") or not vocabulary.UPDATING.isdisjoint(verbs_of(tool))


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
