"""A handler as a tool. Its arguments come from the recordings of its route, and from its annotations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rea_env.capture.bodies import media_type
from rea_env.capture.exchange import Exchange
from rea_env.conventions.dialect import Conventions
from rea_env.conventions.wire import PLAIN
from rea_env.handlers.app import Handler
from rea_env.jsonvalue import dig, kind_of
from rea_env.manifest.tools import Sent, Tool
from rea_env.runtime.arguments import Binder
from rea_env.runtime.inputs import binder_for
from rea_env.runtime.learned import Hint
from rea_env.runtime.offers import Offer
from rea_env.runtime.operations import has_variables, variables_place
from rea_env.runtime.replay import Recording


def tool_of(
    handler: Handler,
    calls: Sequence[tuple[Exchange, Sent]],
    replaced: Sequence[Tool],
    conventions: Conventions,
) -> Tool:
    route = handler.route
    if route is None:
        return replace(replaced[0], name=handler.name, formerly=())
    wire = conventions.wire([exchange for exchange, _ in calls]) if calls else PLAIN
    passed = [sent for exchange, sent in calls if (exchange.status or 400) < 400]
    body = next((sent["body"] for sent in passed if type(sent.get("body")) is dict), None)
    return Tool(
        name=handler.name,
        method=route.method,
        path_template=route.template,
        api_surface_template=route.template,
        params=tuple(
            replace(one, observed_values=tuple(sorted({sent["path"][one.name] for sent in passed})))
            for one in route.parameters
        ),
        query_parameter_names=tuple(sorted({name for _, sent in calls for name in sent.get("query", ())})),
        body_shape=body and {name: kind_of(member) for name, member in body.items()},
        statuses=tuple(
            sorted({handler.status, *(exchange.status for exchange, _ in calls if exchange.status)})
        ),
        content_types=tuple(sorted({media_type(exchange.content_type) for exchange, _ in calls} - {""})),
        record_ordinals=tuple(exchange.ordinal for exchange, _ in calls),
        # A handler reads its query as text.
        wire=replace(wire, json_parameters=()) if wire.json_parameters else wire,
    )


def binder_of(handler: Handler, tool: Tool, recordings: Sequence[Recording], before: Offer | None) -> Binder:
    """`before` is the learned tool of the same route, whose arguments' names stay accepted."""
    passes_on = before is not None and "learned" in handler.function.__code__.co_names
    declared = list(_declared(handler, tool, [recording.sent for recording in recordings]))
    binder = binder_for(tool, recordings, before.learned if before and passes_on else None, declared)
    if before is None:
        return binder
    old_names = [(one.name, *one.aliases) for one in before.binder.arguments if one.place == "path"]
    arguments = list(binder.arguments)
    for index, names in enumerate(old_names[: len(tool.params)]):
        arguments[index] = replace(arguments[index], aliases=(*arguments[index].aliases, *names))
    return binder.with_arguments(arguments)


def _declared(handler: Handler, tool: Tool, requests: Sequence[Sent]) -> Iterator[Hint]:
    in_path = {parameter.name for parameter in tool.params}
    for name in handler.listing.parameters if handler.listing and tool.method == "GET" else ():
        yield Hint(("query", name), ())
    for parameter in handler.parameters:
        name = parameter.name
        place: tuple[str | int, ...] = ("query", name)
        if name == "**":
            continue
        if name in in_path:
            place = ("path", name)
        elif has_variables(tool):
            place = (*variables_place(tool, requests[0]), name)
        elif name == "body":
            place = ("body",)
        elif name not in tool.query_parameter_names and any(
            name in (dig(sent, ("body",)) or ()) for sent in requests if type(sent.get("body")) is dict
        ):
            place = ("body", name)
        yield from parameter.annotation.hints(place, parameter.required and place != ("body",))
