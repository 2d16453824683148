"""A capture and its manifest, as the learner is shown them."""

from __future__ import annotations

from dataclasses import replace
from urllib.parse import quote

from rea_env.capture.exchange import Capture, Exchange
from rea_env.capture.fields import header
from rea_env.conventions import forms
from rea_env.conventions.tenants import UNNAMED
from rea_env.conventions.versions import failed_its_condition
from rea_env.lexicon import regular_plural
from rea_env.manifest.naming import clean
from rea_env.manifest.tools import Manifest, PathParameter, Tool


def _collection(header_name: str) -> str:
    """`workspaces` for `x-workspace-id`."""
    return regular_plural(clean(header_name).removeprefix("x_").removesuffix("_id"))


def _beneath_tenants(tool: Tool) -> Tool:
    """The learner knows owners that a path names, so a tenant's header is shown to it as such a path."""
    headers = tool.wire.headers
    if not headers:
        return tool
    prefix = "".join(f"/{_collection(name)}/{{{name}}}" for name in headers)
    own = [PathParameter(2 * at + 1, name, "value-flow", ()) for at, name in enumerate(headers)]
    moved = [replace(parameter, index=parameter.index + 2 * len(headers)) for parameter in tool.params]
    return replace(
        tool,
        path_template=prefix + tool.path_template,
        params=(*own, *moved),
        query_parameter_names=tuple(name for name in tool.query_parameter_names if name not in headers),
        wire=replace(tool.wire, headers=(), required_headers=()),
    )


def _in_tenants(exchange: Exchange, headers: tuple[str, ...]) -> Exchange:
    values = (
        quote(header(exchange.request_headers, name) or UNNAMED, "", errors="replace") for name in headers
    )
    prefix = "".join(f"/{_collection(name)}/{value}" for name, value in zip(headers, values, strict=True))
    return replace(exchange, path=prefix + exchange.path) if headers else exchange


def for_learner(capture: Capture, manifest: Manifest) -> tuple[Capture, Manifest]:
    """Without the refusals that a convention explains, which the learner would blame on what was sent."""
    if not manifest.conventions.active:
        return capture, manifest
    exchanges = {exchange.ordinal: exchange for exchange in capture.exchanges}
    for tool in manifest.tools:
        records = [exchanges[ordinal] for ordinal in tool.record_ordinals]
        redirects = any(map(forms.is_acknowledged, records))
        for record in records:
            if (redirects and forms.did_nothing(record)) or (
                manifest.conventions.versions and failed_its_condition(record)
            ):
                del exchanges[record.ordinal]
            else:
                exchanges[record.ordinal] = _in_tenants(record, tool.wire.headers)
    tools = tuple(map(_beneath_tenants, manifest.tools))
    return replace(capture, exchanges=tuple(exchanges.values())), replace(manifest, tools=tools)
