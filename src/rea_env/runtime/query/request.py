"""Takes a call apart into controls (paging, sorting, selection) and one condition."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from rea_env.errors import NotLearned
from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, JsonError, Path, loads
from rea_env.manifest.tools import Sent
from rea_env.model.query import Role, Steps, Syntax
from rea_env.runtime.query.conditions import NEVER, Condition, Term, group
from rea_env.runtime.query.dialects import DIALECTS, RISON
from rea_env.runtime.query.dialects.reader import MAX_DEPTH, Reader
from rea_env.runtime.query.dialects.rison import is_rison, parse_rison
from rea_env.runtime.query.dialects.text import parse_filter
from rea_env.runtime.query.operators import bare

_BRACKETED = re.compile(r"([^\[\]]+)((?:\[[^\[\]]*\])+)")
_POSITIONAL = (("body",), ("body", "params"))


@frozen
class Request:
    #: The call unfolded, as `unfold` gives it.
    tree: dict[str, Json]
    controls: dict[Role, Json]
    condition: Condition | None
    #: The dialects that it is written in.
    dialects: Collection[str] = ()


def steps_of(name: str) -> Steps:
    """The steps of a query parameter's name."""
    match = _BRACKETED.fullmatch(name) if "[" in name else None
    if not match:
        return ("query", name)
    parts = [part for part in match[2][1:-1].split("][") if part]
    return ("query", match[1], *(int(part) if re.fullmatch("[0-9]{1,6}", part) else part for part in parts))


def _decoded(value: Json, rison: bool) -> Json:
    if type(value) is str and value[:1] in ("{", "[", "("):
        with suppress(JsonError):
            return (
                parse_rison(value, MAX_DEPTH) if rison and is_rison(value) else loads(value, depth=MAX_DEPTH)
            )
    return value


def _listed(value: Json) -> Json:
    """Objects whose names are all indexes, as lists."""
    if type(value) is not dict:
        return value
    if value and all(type(name) is int for name in value):
        return [_listed(value[index]) for index in sorted(value)]
    return {name: _listed(member) for name, member in value.items()}


def _unfold_query(query: dict[str, Json], ignored: frozenset[Path], rison: bool) -> Json:
    tree: dict[str | int, Json] = {}
    for name, value in query.items():
        if ("query", name) in ignored:
            continue
        *parents, last = steps_of(name)[1 : MAX_DEPTH + 1]
        node = tree
        for parent in parents:
            # `price=1&price[gt]=0` keeps the plain value under an empty name.
            member = node.get(parent, {})
            node[parent] = node = member if type(member) is dict else {"": member}
        if type(node.get(last)) is dict:
            node, last = node[last], ""
        node[last] = _decoded(value, rison)
    return _listed(tree)


def _pruned(value: Json, path: Path, ignored: frozenset[Path]) -> Json:
    if type(value) is list and path in _POSITIONAL:
        value = dict(enumerate(value))
    if type(value) is not dict or (
        len(path) > 1 and not any(place[: len(path)] == path for place in ignored)
    ):
        return value
    return {
        name: _pruned(member, (*path, name), ignored)
        for name, member in value.items()
        if (*path, name) not in ignored
    }


def unfold(
    sent: Sent, ignored: frozenset[Path] = frozenset(), dialects: Collection[str] = ()
) -> dict[str, Json]:
    """The query and the body as one tree: brackets and JSON text opened, positional parameters by index."""
    tree = {}
    if sent.get("query"):
        tree["query"] = _unfold_query(sent["query"], ignored, RISON in dialects)
    if sent.get("body") and ("body",) not in ignored:
        tree["body"] = _pruned(sent["body"], ("body",), ignored)
    return tree


def nodes(value: Json, steps: Steps = ()) -> Iterator[tuple[Steps, Json]]:
    """Every member of an unfolded call, parents first."""
    if type(value) is dict:
        for name, member in value.items():
            yield (*steps, name), member
            yield from nodes(member, (*steps, name))


def _span(value: Json) -> dict[Role, Json]:
    if type(value) is not list or list(map(type, value)) != [int, int]:
        raise NotLearned("A range of rows needs two positions", "Send the first and the last, as in [0,9].")
    return {"offset": value[0], "limit": value[1] - value[0] + 1}


class _Reader(Reader):
    """Reads what all dialects share: names with values, objects of those, and lists of either."""

    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        self.rules = [(name, rule) for name, rule in DIALECTS.items() if name in syntax.dialects]
        self.used: dict[str, None] = {}
        self.depth = 0

    def read(self, steps: Steps, value: Json) -> Condition | None:
        if role := self.syntax.controls.get(steps):
            self.control(role, value)
            return None
        self.depth += 1
        if self.depth > 2 * MAX_DEPTH:
            raise NotLearned(f"The filter is nested deeper than {MAX_DEPTH} levels", "Send a flatter one.")
        for name, rule in self.rules:
            if (parts := rule(self, steps, value)) is not None:
                self.used[name] = None
                break
        else:
            parts = self.plain(steps, value)
        self.depth -= 1
        return group("and", parts)

    def control(self, role: Role, value: Json) -> None:
        if role == "sort_down" and type(value) is str and value:
            self.controls |= {"sort": value, "descending": "desc"}
        elif role == "span" and value:
            self.controls |= _span(value)
        elif value not in (None, "", [], {}):
            self.controls[role] = value

    def plain(self, steps: Steps, value: Json) -> list[Condition | None]:
        if type(value) is dict:
            return [self.read((*steps, name) if name != "" else steps, each) for name, each in value.items()]
        if steps in self.syntax.languages and type(value) is str:
            return [parse_filter(value, steps, self.syntax.languages[steps])]
        if steps in self.syntax.languages and type(value) is list:
            # Of filters in a list all must hold, and of those in a list within it, one.
            lists = [each if type(each) is list else [each] for each in value]
            return [group("or", [self.read(steps, one) for one in each]) for each in lists]
        if type(value) is list and any(type(each) in (dict, list) for each in value):
            return [self.read(steps, each) for each in value]
        if value == []:
            return [NEVER] if len(steps) > 2 and bare(steps[-1]) in ("in", "inq") else []
        # Null is how GraphQL and RPC clients leave an argument out.
        return [] if value is None else [Term((*steps, ""), value, steps)]


def read_value(syntax: Syntax, steps: Steps, value: Json) -> Condition | None:
    return _Reader(syntax).read(steps, value)


def read_request(syntax: Syntax, tree: dict[str, Json]) -> Request:
    reader = _Reader(syntax)
    condition = group("and", [reader.read((name,), value) for name, value in tree.items()])
    return Request(tree, reader.controls, condition, reader.used)
