"""From a capture's exchanges to its tools."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from rea_env.capture.bodies import media_type
from rea_env.capture.exchange import Capture, Exchange
from rea_env.capture.urls import parse_query
from rea_env.conventions import forms
from rea_env.conventions.dialect import Conventions, find_conventions
from rea_env.conventions.wire import Wire
from rea_env.jsonvalue import ABSENT, Json, dig, kind_of
from rea_env.manifest import variance
from rea_env.manifest.former import with_former_names
from rea_env.manifest.holdings import with_holdings
from rea_env.manifest.naming import distinct_tool_names, environment_name, tool_name
from rea_env.manifest.operations import Splitter, normalized, protocol_operation, request_of, settled
from rea_env.manifest.options import ALL_RULES, ManifestOptions
from rea_env.manifest.origins import choose_origins, is_api_call, is_page_or_asset, require_answers
from rea_env.manifest.routes import Route, Slot, formatted_route, routes_of
from rea_env.manifest.segments import split_path
from rea_env.manifest.selection import select_tools
from rea_env.manifest.semantics import SAFE_METHODS
from rea_env.manifest.tools import Exclusion, Manifest, Operation, PathParameter, Tool
from rea_env.manifest.value_flow import value_flow

_ARGUMENTS = {"graphql": ("body", "variables"), "json-rpc": ("body", "params")}


def _templated(
    capture: Capture, origins: list[str], rules: tuple[str, ...]
) -> dict[tuple[str, str, str], list[Route]]:
    """The routes by origin, template and method. The served origins count as one."""
    origin = origins[0]
    routes = routes_of(capture.exchanges)
    for route in routes:
        if route.origin in origins:
            route.origin = origin
    for name, rule in variance.RULES.items():
        if name in rules:
            rule(routes)
    if "value-flow" in rules:
        value_flow([route for route in routes if route.origin == origin], rules)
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
    wire: Wire,
) -> Tool:
    first = exchanges[0]
    params = tuple(_parameter(index, slot, exchanges) for index, slot in slots.items())
    names = {name for query in {exchange.query for exchange in exchanges} for name in parse_query(query)}
    names.update(wire.headers)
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
        operation=settled(operation, first),
        wire=wire,
    )


def _surface(
    capture: Capture, origins: list[str], options: ManifestOptions, conventions: Conventions
) -> tuple[list[Tool], list[Exclusion]]:
    """The tools of a plain capture, and the routes that are none."""
    splitter = Splitter(capture.exchanges) if "operations" in options.template_rules else None
    tools: list[Tool] = []
    excluded: list[Exclusion] = []
    for (origin, template, method), routes in _templated(capture, origins, options.template_rules).items():
        recorded = sorted((e for route in routes for e in route.exchanges), key=lambda e: e.ordinal)
        exchanges = [exchange for exchange in recorded if not conventions.sign_ins.covers(exchange)]
        if not exchanges:
            excluded.append(Exclusion(method, origin, template, "sign-in"))
        elif origin != origins[0]:
            excluded.append(Exclusion(method, origin, template, "other-origin"))
        elif not any(is_api_call(e) or (conventions.active and forms.is_acknowledged(e)) for e in exchanges):
            reason = "ui-page-or-asset" if any(map(is_page_or_asset, exchanges)) else "non-json"
            excluded.append(Exclusion(method, origin, template, reason))
        else:
            slots = _slots(routes)
            operations: dict[Operation | None, list[Exchange]] = (
                splitter.split(exchanges) if splitter else {None: exchanges}
            )
            for operation in sorted(operations, key=lambda operation: operation.name if operation else ""):
                records = _without_failed_attempts(operations[operation])
                tools.append(_tool(template, slots, operation, records, options, conventions.wire(records)))
    names = distinct_tool_names(tool.name for tool in tools)
    return [replace(tool, name=name) for tool, name in zip(tools, names, strict=True)], excluded


def _calls_another_tool(recorded: Exchange, plain: Exchange) -> bool:
    if plain is recorded or plain.batch is not None:
        return False
    before, after = (
        (e.method, e.path, protocol_operation(request_of(e.query, e.request_body))) for e in (recorded, plain)
    )
    return before != after


def conventions_of(capture: Capture, options: ManifestOptions) -> Conventions:
    origins, _ = choose_origins(capture, options.origin)
    return find_conventions(capture, origins, active="conventions" in options.template_rules)


def build_manifest(capture: Capture, options: ManifestOptions = ALL_RULES) -> Manifest:
    """Raises UnsupportedTarget, with the cause, when the capture has nothing to serve."""
    origins, warnings = choose_origins(capture, options.origin)
    conventions = find_conventions(capture, origins, active="conventions" in options.template_rules)
    plain = conventions.plain(capture)
    tools, excluded = _surface(plain, origins, options, conventions)
    calls = {exchange.ordinal: exchange for exchange in plain.exchanges}
    cited = [calls[ordinal] for tool in tools for ordinal in tool.record_ordinals]
    require_answers(plain, origins[0], cited)
    parameters = (parameter for tool in tools for parameter in tool.params)
    if any(each.rule == "containers" or each.suffix == ".json" for each in parameters) or (
        conventions.active and any(_calls_another_tool(e, calls.get(e.ordinal, e)) for e in capture.exchanges)
    ):
        rules = tuple(rule for rule in options.template_rules if rule not in ("containers", "json-links"))
        former, _ = _surface(capture, origins[:1], replace(options, template_rules=rules), Conventions())
        tools = with_former_names(tools, former)
    manifest = Manifest(
        name=environment_name(origins[0]),
        origin=origins[0],
        template_rules=options.template_rules,
        tools=tuple(with_holdings(tools, cited)),
        excluded=tuple(excluded),
        options=options,
        warnings=warnings,
        conventions=conventions,
    )
    return select_tools(manifest)
