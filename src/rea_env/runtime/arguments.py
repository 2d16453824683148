"""From arguments, as models send them, to the request that the application would have received."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal, TypeAlias

from rea_env.errors import InvalidRequest
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, JsonError, dumps, kind_of, loads, text_of, with_integers
from rea_env.limits import LIMITS
from rea_env.manifest.tools import Operation, Sent, Tool
from rea_env.runtime.display import quoted, sample
from rea_env.runtime.operations import ENVELOPE_PARAMETERS, variables_of, with_variables
from rea_env.runtime.shapes import Shape

Place: TypeAlias = Literal["path", "query", "variable", "body"]

# Model APIs refuse other names; the agentenv gateway loses those that start with `_` or `model_`.
PORTABLE_NAME = re.compile(rf"(?!_|model_)[A-Za-z0-9_.-]{{1,{LIMITS.argument_name_characters}}}")
_UNPORTABLE_RUN = re.compile(r"[^A-Za-z0-9_.-]+")
_SPELLED_OUT = {">=": "_gte", "<=": "_lte", "!=": "_ne", ">": "_gt", "<": "_lt", "!": "_not"}
_OPERATOR = re.compile("|".join(_SPELLED_OUT))


@frozen
class Argument:
    #: What a caller writes.
    name: str
    place: Place
    #: What the application calls it.
    key: str
    shape: Shape
    #: Whether recorded values are themselves JSON text, so that a list is one value.
    takes_json_text: bool = False
    #: Earlier names, which are still accepted.
    aliases: tuple[str, ...] = ()
    #: What a person wrote about it.
    description: str = ""
    #: A hidden argument is neither advertised nor accepted. It is sent as `value`, if it has one.
    hidden: bool = False
    value: Json = ABSENT
    hidden_members: tuple[str, ...] = ()

    def named(self, name: str) -> Argument:
        return self if name == self.name else replace(self, name=name, aliases=(*self.aliases, self.name))


def name_arguments(inputs: Sequence[tuple[Place, str]]) -> list[str]:
    """A distinct, portable name for each input. Inputs that can keep their own name have first claim."""
    names: dict[int, str] = {}
    taken: set[str] = set()
    for index, (place, key) in enumerate(inputs):
        if place != "body" and key not in taken and PORTABLE_NAME.fullmatch(key):
            names[index] = key
            taken.add(key)
    positions: dict[Place, int] = {}
    for index, (place, key) in enumerate(inputs):
        position = positions[place] = positions.get(place, -1) + 1
        if index not in names:
            aliases = _aliases(place, key, position)
            names[index] = next(a for a in aliases if a not in taken and PORTABLE_NAME.fullmatch(a))
            taken.add(names[index])
    return [names[index] for index in range(len(inputs))]


def _aliases(place: Place, key: str, position: int) -> Iterable[str]:
    if place == "body":
        yield from ("body", "request_body")
    elif len(key) <= LIMITS.argument_name_characters:
        spelled = _OPERATOR.sub(lambda match: _SPELLED_OUT[match[0]], key)
        if readable := re.sub("_{2,}", "_", _UNPORTABLE_RUN.sub("_", spelled)).strip("_"):
            yield from (readable, f"{place}_{readable}")
    yield f"{place}_{position}"
    repeat = 2
    while True:
        yield f"{place}_{position}_{repeat}"
        repeat += 1


class Binder:
    """Checks the names and types of one tool's arguments. The plan's guards judge everything else."""

    def __init__(self, tool: Tool, arguments: Sequence[Argument], envelope: Sent | None) -> None:
        """`envelope` is a recorded request of the tool's operation, if it has one."""
        self.arguments = tuple(arguments)
        self.tool = tool
        self._envelope = envelope
        shown = [argument for argument in arguments if not argument.hidden]
        self._by_name = {alias: argument for argument in shown for alias in argument.aliases}
        self._by_name |= {argument.name: argument for argument in shown}
        self._fixed = [(argument, argument.value) for argument in arguments if argument.value is not ABSENT]
        # Before the `conventions` rule, a cache buster was an argument like any other.
        self._ignored = {
            name
            for key in tool.wire.ignored_parameters
            for name in (key, *islice(_aliases("query", key, 0), 3))
        }
        self._path_count = len(tool.params)
        # Before the `json-links` rule, `7.json` could be the value.
        self._formatted = [each.name for each in tool.params if each.suffix == ".json"]
        self._takes_body = envelope is not None or any(a.place == "body" for a in arguments)
        self._keys = {
            place: {a.key for a in arguments if a.place == place} for place in ("query", "variable")
        }
        if envelope is not None and "body" not in envelope:
            self._keys["query"] |= ENVELOPE_PARAMETERS
        if tool.operation is not None and tool.operation.selector[:1] == ("query",):
            self._keys["query"].add(tool.operation.selector[1])

    def with_arguments(self, arguments: Sequence[Argument]) -> Binder:
        return Binder(self.tool, arguments, self._envelope)

    def bind(self, arguments: dict[str, Json]) -> Sent:
        sent: Sent = {}
        path: dict[str, str] = {}
        variables: dict[str, Json] = {}
        given = self._fixed.copy()
        for name, value in arguments.items():
            if (argument := self._by_name.get(name)) is not None:
                if name != argument.name and arguments.get(argument.name) is not None:
                    message = f"{quoted(name)} is an earlier name of {argument.name}, and both were sent"
                    raise _refusal(name, "unknown_argument", message, f"Send only {argument.name}.")
                given.append((argument, value))
            elif name not in self._ignored:
                raise self._unknown_argument(name)
        for argument, value in given:
            if value is None and not (argument.place == "variable" and "null" in argument.shape.kinds):
                continue
            if argument.place == "path":
                path[argument.key] = value if type(value) is str else self._path_text(argument, value)
            elif argument.place == "query":
                if texts := _query_texts(argument, value):
                    sent.setdefault("query", {})[argument.key] = texts if len(texts) > 1 else texts[0]
            elif argument.place == "body":
                sent["body"] = _as_recorded(argument.shape, value)
                for name in argument.hidden_members:
                    if type(sent["body"]) is dict and name in sent["body"]:
                        raise self._unknown(name, "member", list(argument.shape.members))
            else:
                variables[argument.key] = _variable(argument.shape, value)
        if len(path) < self._path_count:
            raise self._missing_argument(path)
        for key in self._formatted:
            path[key] = path[key].removesuffix(".json") or path[key]
        if path:
            sent["path"] = path
        if self._envelope is None:
            return sent if self.tool.operation is None else self._with_action(self.tool.operation, sent)
        request = with_variables(self.tool, self._envelope, variables)
        if "query" in request and "query" in sent:
            sent["query"] = request["query"] | sent["query"]
        return request | sent

    def _with_action(self, action: Operation, sent: Sent) -> Sent:
        place, member = action.selector
        held = sent.get(place, {})
        if type(held) is not dict:
            message = f"The body of {self.tool.name} is not an object"
            raise _refusal("body", "invalid_type", message, "Send an object.")
        return sent | {place: held | {member: action.name}}

    def admit(self, sent: Sent) -> Sent:
        """Hold a request that came as HTTP to the names that a tool call may use."""
        for key in sent.get("query", ()):
            if key not in self._keys["query"]:
                raise self._unknown(key, "query parameter", sorted(self._keys["query"]))
        if self._envelope is not None:
            for key in variables_of(self.tool, sent):
                if key not in self._keys["variable"]:
                    raise self._unknown(key, "variable", sorted(self._keys["variable"]))
        if "body" in sent and not self._takes_body:
            return {place: value for place, value in sent.items() if place != "body"}
        return sent

    def _path_text(self, argument: Argument, value: Json) -> str:
        if type(value) in (dict, list) and not argument.takes_json_text:
            message = f"The argument {argument.name} of {self.tool.name} is an {kind_of(value)}"
            raise _refusal(argument.name, "invalid_type", message, "Send one string.")
        return _text(value)

    def _missing_argument(self, path: dict[str, str]) -> InvalidRequest:
        missing = [a.name for a in self.arguments if a.place == "path" and a.key not in path]
        message = f"{self.tool.name} needs the argument {' and '.join(missing)}"
        return _refusal(missing[0], "missing_argument", message, "Send it as a string.")

    def _unknown_argument(self, name: str) -> InvalidRequest:
        shown = [argument for argument in self.arguments if not argument.hidden]
        meant = next((a.name for a in shown if a.key == name), None)
        for argument in shown:
            if meant is None and argument.place == "body" and name in argument.shape.members:
                message = f"{self.tool.name} has no argument {quoted(name)}"
                return _refusal(name, "unknown_argument", message, f"Send it inside {argument.name}.")
        return self._unknown(name, "argument", [a.name for a in shown], meant)

    def _unknown(self, name: str, noun: str, known: list[str], meant: str | None = None) -> InvalidRequest:
        meant = meant or nearest(name, known)
        remedy = f"It takes {sample(map(quoted, known))}." if known else f"It takes no {noun}s."
        if meant is not None:
            remedy = f"Did you mean {quoted(meant)}? {remedy}"
        return _refusal(name, "unknown_argument", f"{self.tool.name} has no {noun} {quoted(name)}", remedy)


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that a mistyped one most likely meant."""
    from difflib import get_close_matches

    folded = {candidate[: LIMITS.argument_name_characters].lower(): candidate for candidate in known}
    matches = get_close_matches(name[: LIMITS.argument_name_characters].lower(), folded, 1, cutoff=0.4)
    return folded[matches[0]] if matches else None


def _refusal(name: str, reason: str, message: str, remedy: str) -> InvalidRequest:
    issue = {"path": [name[: LIMITS.display_bytes]], "reason": reason, "message": message}
    return InvalidRequest(message, remedy, {"issues": [issue]})


def _text(value: Json) -> str:
    """The agentenv gateway parses a string that spells an object or an array; this spells it again."""
    if type(value) is dict or type(value) is list:
        return dumps(value)
    return text_of(with_integers(value) if type(value) is float else value)


def _query_texts(argument: Argument, value: Json) -> list[str]:
    if type(value) is str and "array" in argument.shape.kinds and not argument.takes_json_text:
        value = _container_in(value)
    if type(value) is not list or argument.takes_json_text or any(type(v) in (dict, list) for v in value):
        return [_text(value)]
    return [_text(element) for element in value if element is not None]


def _container_in(text: str) -> Json:
    """The object or array that `text` spells, or else `text`."""
    if text.lstrip().startswith(("{", "[")):
        try:
            return loads(text)
        except JsonError:
            pass
    return text


def _as_recorded(shape: Shape, value: Json) -> Json:
    """Read JSON text as the object that it spells, unless the application takes text there."""
    if type(value) is str and "string" not in shape.kinds:
        value = _container_in(value)
    if type(value) is list and shape.element is not None and shape.element.is_container:
        return [_as_recorded(shape.element, element) for element in value]
    if type(value) is dict:
        value = value.copy()
        for name in value.keys() & shape.containers:
            value[name] = _as_recorded(shape.members[name], value[name])
    return value


def _variable(shape: Shape, value: Json) -> Json:
    if value is not None and shape.types in (["string"], ["string", "null"]):
        return _text(value)
    return _as_recorded(shape, value)
