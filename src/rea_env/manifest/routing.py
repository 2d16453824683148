"""From a request to the tool that it calls, and back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlencode

from rea_env.capture.exchange import Exchange
from rea_env.capture.fields import Headers
from rea_env.capture.multipart import Upload
from rea_env.jsonvalue import ABSENT, Json, text_of
from rea_env.manifest.operations import action, normalized, protocol_operation, request_of
from rea_env.manifest.segments import FORMAT_RULES, format_rule, split_path
from rea_env.manifest.tools import Manifest, Sent, Tool


def _core(segment: str, prefix: str, suffix: str) -> str | None:
    """The decoded value between a parameter's affixes, which a client may or may not have encoded."""
    text, prefix, suffix = unquote(segment), unquote(prefix), unquote(suffix)
    fits = len(text) > len(prefix) + len(suffix) and text.startswith(prefix) and text.endswith(suffix)
    return text[len(prefix) : len(text) - len(suffix)] if fits else None


def _sent(tool: Tool, segments: list[str], request: Sent) -> Sent:
    path = {
        parameter.name: _core(segment, parameter.prefix, parameter.suffix) or unquote(segment)
        for parameter in tool.params
        for segment in segments[parameter.index : parameter.index + 1]
    }
    return normalized({"path": path, **request} if path else request, tool.operation)


def sent_of(tool: Tool, exchange: Exchange) -> Sent:
    """What one of the tool's records sent."""
    sent = _sent(tool, split_path(exchange.path), request_of(exchange.query, exchange.request_body))
    return tool.wire.call(sent, exchange.request_headers, exchange.uploads, exchange.response_json)


def target_of(tool: Tool, sent: Sent) -> str:
    """The path and query that a call would have on the wire. It names its tenant in the query."""
    segments = split_path(tool.path_template)
    for parameter in tool.params:
        value = quote(text_of(sent["path"][parameter.name]), safe="@:,", errors="backslashreplace")
        segments[parameter.index] = parameter.prefix + value + parameter.suffix
    pairs = [
        (name, text_of(item))
        for name, value in sent.get("query", {}).items()
        for item in (value if type(value) is list else [value])
    ]
    pairs += [(name, value) for name, value in sent.get("path", {}).items() if name in tool.wire.headers]
    query = urlencode(pairs, errors="backslashreplace")
    return "/" + "/".join(segments) + (f"?{query}" if query else "")


@dataclass(slots=True)
class _Node:
    literals: dict[str, _Node] = field(default_factory=dict)
    #: By prefix and suffix, the longest first.
    parameters: dict[tuple[str, str], _Node] = field(default_factory=dict)
    tools: list[Tool] = field(default_factory=list)

    def add(self, tool: Tool) -> None:
        node = self
        affixes = {parameter.index: (parameter.prefix, parameter.suffix) for parameter in tool.params}
        for index, segment in enumerate(_significant(split_path(tool.path_template))):
            if index not in affixes:
                node = node.literals.setdefault(unquote(segment), _Node())
                continue
            child = node.parameters.setdefault(affixes[index], _Node())
            node.parameters = dict(sorted(node.parameters.items(), key=lambda item: -len("".join(item[0]))))
            node = child
        node.tools.append(tool)

    def children(self, segment: str) -> Iterator[_Node]:
        """Those that the segment fits, the most specific first."""
        if (literal := self.literals.get(unquote(segment))) is not None:
            yield literal
        for affixes, child in self.parameters.items():
            if _core(segment, *affixes) is not None:
                yield child

    def reached_by(self, segments: list[str]) -> list[_Node]:
        nodes = [self]
        for segment in segments:
            if not (nodes := [child for node in nodes for child in node.children(segment)]):
                break
        return nodes


def _significant(segments: list[str]) -> list[str]:
    return segments if segments and segments[-1] else segments[:-1]


def _misfit(tool: Tool, path: str, segments: list[str]) -> tuple[int, bool]:
    """How badly a path suits a template that it matches: `{numeric}` and `{uuid}` may stand side by side."""
    score = 0
    for parameter in tool.params:
        if parameter.rule in FORMAT_RULES:
            score += -1 if format_rule(segments[parameter.index]) == parameter.rule else 1
    return score, tool.path_template.endswith("/") != path.endswith("/")


def _called(tools: list[Tool], request: Sent) -> Tool | None:
    """Of the tools on one route, the one whose operation the request names, or else the plain one."""
    if any(tool.operation for tool in tools):
        selectors = {tool.operation.selector for tool in tools if tool.operation}
        named = {action(request, at) if at else protocol_operation(request) for at in selectors} - {None}
        if named:
            return next((tool for tool in tools if tool.operation in named), None)
    return next((tool for tool in tools if tool.operation is None), None)


class Router:
    """A parameter takes any segment, literals outrank it, and a last slash is optional."""

    def __init__(self, manifest: Manifest) -> None:
        self.conventions = manifest.conventions
        self._roots: dict[str, _Node] = {}
        # A deselected `/users/me` must not be taken for `/users/{id}`.
        self._deselected = {tool.name for tool in manifest.deselected}
        for tool in manifest.tools + manifest.deselected:
            self._roots.setdefault(tool.method, _Node()).add(tool)

    def match(
        self,
        method: str,
        path: str,
        query: str | None = None,
        body: Json = ABSENT,
        headers: Headers = (),
        uploads: tuple[Upload, ...] = (),
    ) -> tuple[Tool, Sent] | None:
        """For one plain call, whose parts are those of a `conventions.request.Request`."""
        root = self._roots.get(method.upper())
        if root is None or not path.startswith("/"):
            return None
        segments = split_path(path)
        request = request_of(query, body)
        for node in root.reached_by(_significant(segments)):
            tools = node.tools
            if len(tools) > 1:
                tools = sorted(tools, key=lambda tool: _misfit(tool, path, segments))
            if tools:
                tool = _called(tools, request)
                if tool is None or tool.name in self._deselected:
                    return None
                return tool, tool.wire.call(_sent(tool, segments, request), headers, uploads)
        return None
