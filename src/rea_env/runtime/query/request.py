"""Takes a call apart into controls (paging, sorting, selection) and one condition."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from rea_env.errors import NotLearned
from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, JsonError, Path, loads
from rea_env.manifest.tools import Sent
from rea_env.model.query import Role, Steps, Syntax
from rea_env.runtime.query.clauses import as_triple, by_field, case_mode, is_operation, paired, untyped
from rea_env.runtime.query.conditions import NEVER, Condition, Logic, Term, folding, group
from rea_env.runtime.query.language import parse_filter
from rea_env.runtime.query.rison import is_rison, parse_rison
from rea_env.runtime.query.vocabulary import FIELD_MEMBERS, bare, operator_meanings

_MAX_DEPTH = 32
_BRACKETED = re.compile(r"([^\[\]]+)((?:\[[^\[\]]*\])+)")
_PREFIX = re.compile(
    r"(not\.|\$not:)?(?:\$?([a-z]{2,10})(?:[.:]|(?<=^[gl][te])(?=\d))|(!~|!=|><|[<>]=?|[~!^]))(.+)", re.S
)
_LOGIC: dict[str, Logic] = {
    "and": "and", "must": "and", "or": "or", "should": "or", "not": "not", "nor": "not", "mustnot": "not",
}  # fmt: skip
_LOGIC_MEMBERS = ("operator", "op", "logic", "conjunction", "combinator", "condition")
_OPERATOR_MEMBERS = ("operator", "op", "opr", "comparator", "comparison", "condition", "type", "matchmode")
_VALUE_MEMBERS = ("value", "values", "val")
#: Conditions on related entities, and whether they negate.
_QUANTIFIERS = {"some": False, "is": False, "elemmatch": False, "none": True, "isnot": True}
_POSITIONAL = (("body",), ("body", "params"))


@frozen
class Request:
    #: The call unfolded, as `unfold` gives it.
    tree: dict[str, Json]
    controls: dict[Role, Json]
    condition: Condition | None


def steps_of(name: str) -> Steps:
    """The steps of a query parameter's name."""
    match = _BRACKETED.fullmatch(name) if "[" in name else None
    if not match:
        return ("query", name)
    parts = [part for part in match[2][1:-1].split("][") if part]
    return ("query", match[1], *(int(part) if re.fullmatch("[0-9]{1,6}", part) else part for part in parts))


def _decoded(value: Json) -> Json:
    if type(value) is str and value[:1] in ("{", "[", "("):
        with suppress(JsonError):
            return parse_rison(value, _MAX_DEPTH) if is_rison(value) else loads(value, depth=_MAX_DEPTH)
    return value


def _listed(value: Json) -> Json:
    """Objects whose names are all indexes, as lists."""
    if type(value) is not dict:
        return value
    if value and all(type(name) is int for name in value):
        return [_listed(value[index]) for index in sorted(value)]
    return {name: _listed(member) for name, member in value.items()}


def _unfold_query(query: dict[str, Json], ignored: frozenset[Path]) -> Json:
    tree: dict[str | int, Json] = {}
    for name, value in query.items():
        if ("query", name) in ignored:
            continue
        *parents, last = steps_of(name)[1 : _MAX_DEPTH + 1]
        node = tree
        for parent in parents:
            # `price=1&price[gt]=0` keeps the plain value under an empty name.
            member = node.get(parent, {})
            node[parent] = node = dict(member) if type(member) is dict else {"": member}
        if type(node.get(last)) is dict:
            node, last = node[last], ""
        node[last] = _decoded(value)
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


def unfold(sent: Sent, ignored: frozenset[Path] = frozenset()) -> dict[str, Json]:
    """The query and the body as one tree: brackets and JSON text opened, positional parameters by index."""
    tree = {}
    if sent.get("query"):
        tree["query"] = _unfold_query(sent["query"], ignored)
    if sent.get("body") and ("body",) not in ignored:
        tree["body"] = _pruned(sent["body"], ("body",), ignored)
    return tree


def nodes(value: Json, steps: Steps = ()) -> Iterator[tuple[Steps, Json]]:
    """Every member of an unfolded call, parents first."""
    if type(value) is dict:
        for name, member in value.items():
            yield (*steps, name), member
            yield from nodes(member, (*steps, name))


def split_prefix(text: str) -> tuple[bool, str, Json] | None:
    """A value that starts with an operator, as negation, operator and operand."""
    match = _PREFIX.fullmatch(text)
    if not match or not operator_meanings(operator := match[2] or match[3]):
        return None
    operand: Json = match[4]
    if operand[0] + operand[-1] in ("()", "{}"):
        operand = [quoted or word for quoted, word in re.findall(r'"([^"]*)"|([^,]+)', operand[1:-1])]
    negated = bool(match[1]) or operator.startswith("!")
    return negated, operator.removeprefix("!").removeprefix("="), operand


def may_have_prefix(steps: Steps) -> bool:
    """After an operator, as in `{"$regex": "^a"}`, a value is only an operand."""
    return len(steps) < 3 or not operator_meanings(str(steps[-1]))


def _span(value: Json) -> dict[Role, Json]:
    if type(value) is not list or list(map(type, value)) != [int, int]:
        raise NotLearned("A range of rows needs two positions", "Send the first and the last, as in [0,9].")
    return {"offset": value[0], "limit": value[1] - value[0] + 1}


def _first(value: dict[str, Json], names: tuple[str, ...]) -> str | None:
    return next((name for name in value if bare(name) in names), None)


class _Reader:
    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self.controls: dict[Role, Json] = {}

    def read(self, steps: Steps, value: Json, depth: int) -> Condition | None:
        if depth > _MAX_DEPTH:
            raise NotLearned(f"The filter is nested deeper than {_MAX_DEPTH} levels", "Send a flatter one.")
        if role := self.syntax.controls.get(steps):
            if role == "sort_down" and type(value) is str and value:
                self.controls |= {"sort": value, "descending": "desc"}
            elif role == "span" and value:
                self.controls |= _span(value)
            elif value not in (None, "", [], {}):
                self.controls[role] = value
            return None
        if type(value) is dict:
            value = (
                by_field(value, _MAX_DEPTH)
                if steps[-1] in ("query", "post_filter") and len(steps) > 1
                else untyped(value)
            )
        if type(value) is dict:
            return self.members(steps, value, depth + 1)
        if type(value) is list:
            return self.elements(steps, list(map(untyped, value)), depth + 1)
        if type(value) is str and "order by " in value.lower() and bare(steps[-1]).endswith("ql"):
            at = value.lower().rindex("order by ")
            value, self.controls["sort"] = value[:at].rstrip(), value[at + len("order by ") :]
        if type(value) is str and steps in self.syntax.languages:
            return parse_filter(value, steps, self.syntax.languages[steps])
        if prefixed := self.prefixed(steps, value):
            negated, operator, operand = prefixed
            term = Term((*steps, operator), operand, steps)
            return group("not", [term]) if negated else term
        # Null is how GraphQL and RPC clients leave an argument out; only in a selector is it an operand.
        if value is None and not any(bare(step) in ("where", "selector", "eq", "ne") for step in steps):
            return None
        return Term((*steps, ""), value, steps)

    def prefixed(self, steps: Steps, value: Json) -> tuple[bool, str, Json] | None:
        return (
            split_prefix(value)
            if type(value) is str and self.syntax.prefixed and may_have_prefix(steps)
            else None
        )

    def elements(self, steps: Steps, value: list[Json], depth: int) -> Condition | None:
        if triple := as_triple(value):
            return Term((*steps, *triple[0].split("."), triple[1]), triple[2], steps)
        if len(steps) > 2 and is_operation(value):
            return Term((*steps, value[0]), value[1], steps)
        if steps in self.syntax.languages:
            # Of filters in a list all must hold, and of those in a list within it, one.
            lists = [each if type(each) is list and not as_triple(each) else [each] for each in value]
            return group(
                "and", [group("or", [self.read(steps, one, depth) for one in each]) for each in lists]
            )
        if any(type(each) in (dict, list) or self.prefixed(steps, each) for each in value):
            return group("and", [self.read(steps, each, depth) for each in value])
        if not value:
            return NEVER if len(steps) > 2 and bare(steps[-1]) in ("in", "inq") else None
        return Term((*steps, ""), value, steps)

    def members(self, steps: Steps, value: dict[str, Json], depth: int) -> Condition | None:
        parts: list[Condition | None] = []
        logic: Logic = "and"
        if len(steps) > 2 and (mode := case_mode(value)) and not self.syntax.controls.get((*steps, mode)):
            rest = {name: member for name, member in value.items() if name != mode}
            if all(operator_meanings(str(name)) for name in rest):
                return folding(self.members(steps, rest, depth))
        if len(steps) > 2 and list(value) == ["value"] and operator_meanings(str(steps[-1])):
            return self.read(steps, value["value"], depth)
        if len(steps) > 1 and (described := self.described(steps, value, depth)):
            term, value = described
            parts.append(term)
        if len(value) > 1 and (pair := paired(value)):
            field, operand, operator = pair
            named = (*steps, operand, *value[field].split("."), str(value[operator]) if operator else "=")
            parts.append(Term(named, value[operand], (*steps, operand)))
            value = {name: member for name, member in value.items() if name not in pair}
        if (joiner := _first(value, _LOGIC_MEMBERS)) and bare(str(value[joiner])) in ("and", "or"):
            logic = _LOGIC[bare(value[joiner])]
            value = {name: member for name, member in value.items() if name != joiner}
        for name, member in value.items():
            word = bare(name)
            if word == "range" and type(member) is dict:
                parts.append(self.read(steps, member, depth))
            elif word in _QUANTIFIERS and type(member) is dict and len(steps) > 2:
                some = self.read(steps, member, depth) or Term((*steps, "present", ""), True, steps)
                parts.append(group("not", [some]) if _QUANTIFIERS[word] else some)
            elif word in _LOGIC and type(member) in (dict, list):
                parts.append(self.logical(steps, word, member, depth))
            elif word in ("and", "or") and type(member) is str and member.startswith("("):
                parts.append(parse_filter(word + member, steps))
            elif logic == "or" and type(member) is list and any(type(each) is dict for each in member):
                parts += [self.read((*steps, name), each, depth) for each in member]
            else:
                parts.append(self.read((*steps, name) if name != "" else steps, member, depth))
        return group(logic, parts)

    def logical(self, steps: Steps, word: str, member: Json, depth: int) -> Condition | None:
        if type(member) is dict:
            member = [{name: each} for name, each in member.items()] if word == "or" else [member]
        parts = [self.read(steps, each, depth) for each in member]
        return group("not", [group("or", parts)]) if _LOGIC[word] == "not" else group(_LOGIC[word], parts)

    def described(
        self, steps: Steps, value: dict[str, Json], depth: int
    ) -> tuple[Condition | None, dict[str, Json]] | None:
        """An object such as `{field, operator, value}` as a condition, and its other members."""
        field, operand = _first(value, FIELD_MEMBERS), _first(value, _VALUE_MEMBERS)
        operator = _first(value, _OPERATOR_MEMBERS)
        if len(value) == 2 < len(steps) and operand and operator and operator_meanings(str(value[operator])):
            # In `{price: {operator, value}}` the holder is the field.
            return Term((*steps, str(value[operator])), value[operand], steps), {}
        if field is None or type(value[field]) is not str:
            return None
        named = (*steps, *value[field].split("."))
        rest = {name: member for name, member in value.items() if name not in (field, operand, operator)}
        if operand is None:
            # In `{key, range: {gte}}` the other members are the operators.
            operators = rest and bare(field) != "name" and all(operator_meanings(str(name)) for name in rest)
            return (self.members(named, rest, depth), {}) if operators else None
        if value[operand] in (None, "") and operator is None:
            return None, rest
        return Term((*named, str(value[operator]) if operator else ""), value[operand], steps), rest


def read_request(syntax: Syntax, tree: dict[str, Json]) -> Request:
    reader = _Reader(syntax)
    condition = group("and", [reader.read((name,), value, 0) for name, value in tree.items()])
    return Request(tree, reader.controls, condition)
