"""Reading a manifest back from its Evidence. Anyone can seal one, so everything in it is checked."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache

import cattrs

from rea_env.capture.evidence import malformed
from rea_env.capture.exchange import Capture, Exchange
from rea_env.conventions.dialect import Conventions, find_conventions
from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import Json, Path
from rea_env.jsonvalue.typed import MISFITS, first_problem, strict_converter
from rea_env.manifest.operations import action, protocol_operation, request_of, settled
from rea_env.manifest.origins import choose_origins
from rea_env.manifest.segments import split_path
from rea_env.manifest.tools import Exclusion, Manifest, Operation, PathParameter, Tool
from rea_env.views.request import StoredView

_TOOL_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")
_PARAMETER_SEGMENT = re.compile(r"(.*?)\{[^{}]+\}(.*)", re.S)


@dataclass
class _Parameter:
    index: int
    name: str
    rule: str
    observed_values: list[str]
    holds: str = ""


@dataclass
class _BodyShape:
    properties: dict[str, str]


@dataclass
class _Operation:
    name: str
    selector: list[str] = field(default_factory=list)


@dataclass
class _Tool:
    name: str
    method: str
    path_template: str
    api_surface_template: str
    params: list[_Parameter]
    query_parameter_names: list[str]
    body_shape: _BodyShape | None
    statuses: list[int]
    content_types: list[str]
    record_ordinals: list[int]
    rpc_operation: _Operation | None = None
    formerly: list[str] = field(default_factory=list)
    former_paths: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class _Result:
    name: str
    origin: str
    view: StoredView
    tools: list[_Tool]
    excluded: list[Exclusion] = field(default_factory=list)
    deselected_tools: list[_Tool] = field(default_factory=list)


@cache
def _converter() -> cattrs.Converter:
    # Later versions of REA add members, and none of them changes what these mean.
    return strict_converter(forbid_extras=False)


def _refusal(path: Path, problem: str) -> InvalidRequest:
    return malformed("manifest", ("normalized_result", *path), problem)


def _parameters(stored: _Tool, path: Path) -> Iterator[PathParameter]:
    segments = dict(enumerate(split_path(stored.path_template)))
    names = set()
    for position, parameter in enumerate(stored.params):
        place = _PARAMETER_SEGMENT.fullmatch(segments.pop(parameter.index, ""))
        if place is None or parameter.name in names:
            raise _refusal((*path, "params", position), "must have its own name and its own placeholder")
        names.add(parameter.name)
        values = tuple(parameter.observed_values)
        yield PathParameter(
            parameter.index, parameter.name, parameter.rule, values, place[1], place[2], parameter.holds
        )


def _operation(stored: _Operation | None, record: Exchange) -> Operation | None:
    """A manifest names an operation; what tells it from the others is in its records."""
    if stored is None:
        return None
    sent = request_of(record.query, record.request_body)
    found = action(sent, tuple(stored.selector)) if stored.selector else protocol_operation(sent)
    return found and settled(replace(found, name=stored.name), record)


def _tools(
    listed: list[_Tool], member: str, capture: Capture, conventions: Conventions, names: set[str]
) -> Iterator[Tool]:
    exchanges = {exchange.ordinal: exchange for exchange in capture.exchanges}
    for position, stored in enumerate(listed):
        path = (member, position)
        if not _TOOL_NAME.fullmatch(stored.name) or stored.name in names:
            raise _refusal((*path, "name"), "must be a tool name that no other tool has")
        names.add(stored.name)
        # REA cites preflights, which are not served.
        ordinals = [ordinal for ordinal in stored.record_ordinals if ordinal not in capture.skipped]
        if not stored.record_ordinals or not all(ordinal in exchanges for ordinal in ordinals):
            raise _refusal((*path, "record_ordinals"), "must cite records of the capture")
        depth = stored.path_template.count("/")
        if any(exchanges[ordinal].path.count("/") != depth for ordinal in ordinals):
            raise _refusal((*path, "path_template"), "must match the paths of the records that it cites")
        if any(len(each) != len(stored.params) for each in stored.former_paths.values()):
            raise _refusal((*path, "former_paths"), "must each have one value for each parameter")
        if ordinals:
            yield Tool(
                name=stored.name,
                method=stored.method,
                path_template=stored.path_template,
                api_surface_template=stored.api_surface_template,
                params=tuple(_parameters(stored, path)),
                query_parameter_names=tuple(dict.fromkeys(stored.query_parameter_names)),
                body_shape=stored.body_shape.properties if stored.body_shape else None,
                statuses=tuple(stored.statuses),
                content_types=tuple(stored.content_types),
                record_ordinals=tuple(ordinals),
                operation=_operation(stored.rpc_operation, exchanges[ordinals[0]]),
                wire=conventions.wire([exchanges[ordinal] for ordinal in ordinals]),
                formerly=tuple(stored.formerly),
                former_paths={name: tuple(each) for name, each in stored.former_paths.items()},
            )


def read_manifest(result: Json, capture: Capture) -> tuple[Capture, Manifest]:
    """The plain capture, and the manifest in a view's result whose parent is `capture`."""
    try:
        stored = _converter().structure(result, _Result)
    except MISFITS as error:
        problem = first_problem(error)
        raise _refusal(problem.path, problem.text) from error
    names: set[str] = set()
    options = stored.view.options()
    origins = choose_origins(capture, options.origin)[0] if type(options.origin) is tuple else [stored.origin]
    conventions = find_conventions(capture, origins, active="conventions" in options.template_rules)
    capture = conventions.plain(capture)
    return capture, Manifest(
        name=stored.name,
        origin=stored.origin,
        template_rules=options.template_rules,
        tools=tuple(_tools(stored.tools, "tools", capture, conventions, names)),
        excluded=tuple(stored.excluded),
        options=options,
        deselected=tuple(_tools(stored.deselected_tools, "deselected_tools", capture, conventions, names)),
        conventions=conventions,
    )
