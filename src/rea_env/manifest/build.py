"""From a capture's exchanges to its tools."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from rea_env.capture.bodies import media_type
from rea_env.capture.exchange import Capture, Exchange
from rea_env.capture.urls import parse_query
from rea_env.jsonvalue import ABSENT, Json, dig, kind_of
from rea_env.manifest import variance
from rea_env.manifest.holdings import with_holdings
from rea_env.manifest.naming import distinct_tool_names, environment_name, tool_name
from rea_env.manifest.operations import Splitter, normalized, request_of
from rea_env.manifest.options import ALL_RULES, ManifestOptions
from rea_env.manifest.origins import choose_origin, is_api_call, is_page_or_asset, require_answers
from rea_env.manifest.routes import Route, Slot, formatted_route, routes_of
from rea_env.manifest.segments import split_path
from rea_env.manifest.selection import select_tools
from rea_env.manifest.semantics import SAFE_METHODS
from rea_env.manifest.tools import Exclusion, Manifest, Operation, PathParameter, Tool
from rea_env.manifest.value_flow import value_flow

_ARGUMENTS = {"graphql": ("body", "variables"), "json-rpc": ("body", "params")}


def _templated(
    capture: Capture, origin: str, rules: tuple[str, ...]
) -> dict[tuple[str, str, str], list[Route]]:
    """The routes by origin, template and method."""
    routes = routes_of(capture.exchanges)
    for name, rule in variance.RULES.items():
        if name in rules:
            rule(routes)
    if "value-flow" in rules:
        value_flow([route for route in routes if route.origin == origin])
    groups = defaultdict(list)
    for route in routes:
        groups[route.origin, route.template(), route.method].append(route)
    return dict(sorted(groups.items()))


def _is_answered(exchange: Exchange) -> bool:
    """A write counts even when its answer was lost, since it still changed the state."""
    if exchange.status is None or exchange.status == 304:
        return False
    return exchange.response_bytes is not None or exchange.method not in SAFE_METHODS


def _without_failed_attempts(exchanges: list[Exchange]) -> list[Exchange]:
    """An attempt that tells nothing is not cited where the same request line also has an answer."""
    answered = {(exchange.path, exchange.query) for exchange in exchanges if _is_answered(exchange)}
    return [e for e in exchanges if _is_answered(e) or (e.path, e.query) not in answered]


def _slots(routes: list[Route]) -> dict[int, Slot]:
    """Where rules share one parameter, the one that found it keeps the credit."""
    slots: dict[int, Slot] = {}
    for route in routes:
        for index, slot in route.named_slots().items():
            if index not in slots or slots[index].rule == "prefix-variance":
                slots[index] = slot
    return dict(sorted(slots.items()))


def _parameter(index: int, slot: Slot, exchanges: list[Exchange]) -> PathParameter:
    segments = {split_path(exchange.path)[index] for exchange in exchanges}
    values = sorted(segment.removeprefix(slot.prefix).removesuffix(slot.suffix) for segment in segments)
    return PathParameter(index, slot.name, slot.rule, tuple(values), slot.prefix, slot.suffix)


def _body_shape(first: Exchange, operation: Operation | None) -> dict[str, str] | None:
    body: Json = first.request_body if first.method in ("POST", "PUT", "PATCH") else ABSENT
    if operation is not None and operation.kind in _ARGUMENTS:
        body = dig(normalized(request_of(first.query, body), operation), _ARGUMENTS[operation.kind])
    return {name: kind_of(member) for name, member in body.items()} if type(body) is dict else None


def _tool(
    template: str,
    slots: dict[int, Slot],
    operation: Operation | None,
    exchanges: list[Exchange],
    options: ManifestOptions,
) -> Tool:
    first = exchanges[0]
    params = tuple(_parameter(index, slot, exchanges) for index, slot in slots.items())
    names = {name for query in {exchange.query for exchange in exchanges} for name in parse_query(query)}
    return Tool(
        name=tool_name(
            first.method, template, params, operation, keep_verb="operations" in options.template_rules
        ),
        method=first.method,
        path_template=template,
        api_surface_template=formatted_route(first).template(),
        params=params,
        query_parameter_names=tuple(sorted(names)) if options.include_query_parameter_names else (),
        body_shape=_body_shape(first, operation),
        statuses=tuple(sorted({exchange.status for exchange in exchanges if exchange.status is not None})),
        content_types=tuple(sorted({media_type(exchange.content_type) for exchange in exchanges} - {""})),
        record_ordinals=tuple(exchange.ordinal for exchange in exchanges),
        operation=operation,
    )


def build_manifest(capture: Capture, options: ManifestOptions = ALL_RULES) -> Manifest:
    """Raises UnsupportedTarget, with the cause, when the capture has nothing to serve."""
    primary = choose_origin(capture, options.origin)
    splitter = Splitter(capture.exchanges) if "operations" in options.template_rules else None
    tools: list[Tool] = []
    cited: list[Exchange] = []
    excluded: list[Exclusion] = []
    for (origin, template, method), routes in _templated(capture, primary, options.template_rules).items():
        exchanges = sorted((e for route in routes for e in route.exchanges), key=lambda e: e.ordinal)
        if origin != primary:
            excluded.append(Exclusion(method, origin, template, "other-origin"))
        elif not any(map(is_api_call, exchanges)):
            reason = "ui-page-or-asset" if any(map(is_page_or_asset, exchanges)) else "non-json"
            excluded.append(Exclusion(method, origin, template, reason))
        else:
            cited += exchanges
            slots = _slots(routes)
            operations: dict[Operation | None, list[Exchange]] = (
                splitter.split(exchanges) if splitter else {None: exchanges}
            )
            for operation in sorted(operations, key=lambda operation: operation.name if operation else ""):
                records = _without_failed_attempts(operations[operation])
                tools.append(_tool(template, slots, operation, records, options))
    require_answers(capture, primary, cited)
    tools = with_holdings(tools, cited)
    names = distinct_tool_names(tool.name for tool in tools)
    manifest = Manifest(
        name=environment_name(primary),
        origin=primary,
        template_rules=options.template_rules,
        tools=tuple(replace(tool, name=name) for tool, name in zip(tools, names, strict=True)),
        excluded=tuple(excluded),
        options=options,
    )
    return select_tools(manifest)
