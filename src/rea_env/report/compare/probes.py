"""Compare an environment with probes: other recordings of its application, from the same starting data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from urllib.parse import urlencode

from rea_env import api
from rea_env.capture.bodies import FORM, labelled_json, media_type, parse_response_json
from rea_env.capture.exchange import Capture, Exchange
from rea_env.errors import InvalidRequest, ReaError
from rea_env.jsonvalue import ABSENT, Json, dumps_bytes
from rea_env.manifest.routing import Router
from rea_env.manifest.semantics import SAFE_METHODS, only_asks
from rea_env.manifest.tools import Manifest, Tool
from rea_env.report.compare.history import History
from rea_env.report.compare.results import ComparedProbe, Comparison
from rea_env.report.compare.run import ProbeCall, Reply, run_probe
from rea_env.runtime.episode import Episode


def compare(
    environment: api.Environment, probes: Mapping[str, Capture], *, ignore: Collection[str] = ()
) -> Comparison:
    """Send each named probe to a fresh episode. Members whose names are in `ignore` are not judged."""
    if not probes:
        raise InvalidRequest("There is no probe to compare with", "Give at least one recording.")
    manifest = environment.manifest
    router = Router(manifest.unfiltered())
    history = history_of(environment.capture, manifest)
    compared = []
    for name, probe in probes.items():
        calls = calls_of(probe, manifest, router)
        if not calls:
            raise InvalidRequest(
                f"The probe {name} calls none of the environment's tools",
                "Record it on the same application as the capture, and check --include and --exclude.",
            )
        respond = partial(_respond, environment.world.open(), manifest.origin)
        skipped = len(probe.exchanges) - len(calls)
        compared.append(ComparedProbe(name, run_probe(calls, history, respond, ignore), skipped))
    return Comparison(tuple(compared))


def compare_captures(capture: Capture, *probes: Capture) -> Comparison:
    """Learn from `capture` alone, and compare with each probe."""
    named = {str(number): probe for number, probe in enumerate(probes, 1)}
    return compare(api.from_capture(capture), named)


def history_of(capture: Capture, manifest: Manifest) -> History:
    tools = {ordinal: tool for tool in manifest.unfiltered().tools for ordinal in tool.record_ordinals}
    exchanges = [exchange for exchange in capture.exchanges if exchange.ordinal in tools]
    return History.of(exchanges, lambda exchange: _writes(exchange, tools[exchange.ordinal]))


def calls_of(probe: Capture, manifest: Manifest, router: Router) -> list[ProbeCall]:
    """A probe's calls of the API, in the order made. It may have been recorded on another host or port."""
    routed = []
    for exchange in probe.exchanges:
        # A 304 answers the browser's cache, of which the environment knows nothing.
        if exchange.status not in (None, 304):
            found = router.match(exchange.method, exchange.path, exchange.query, exchange.request_body)
            routed.append((exchange, found[0] if found else None))
    origins = Counter(exchange.origin for exchange, tool in routed if tool)
    if not origins:
        return []
    origin = manifest.origin if manifest.origin in origins else origins.most_common(1)[0][0]
    left_out = {tool.name for tool in manifest.deselected}
    calls = [
        ProbeCall(exchange, tool.name if tool else None, _writes(exchange, tool))
        for exchange, tool in routed
        if exchange.origin == origin and (tool.name not in left_out if tool else _looks_like_api(exchange))
    ]
    if all(call.exchange.started is not None for call in calls):
        calls.sort(key=lambda call: call.exchange.started or 0.0)
    return calls


def _looks_like_api(exchange: Exchange) -> bool:
    """A route that the capture lacks is a miss, unless it serves a page or an asset."""
    bodiless_write = exchange.method not in SAFE_METHODS and not exchange.response_bytes
    return exchange.response_json is not ABSENT or bodiless_write


def _writes(exchange: Exchange, tool: Tool | None) -> bool:
    return exchange.succeeded and not (only_asks(tool) if tool else exchange.method in SAFE_METHODS)


def _encoded(content_type: str | None, body: Json) -> tuple[str | None, bytes]:
    if body is ABSENT:
        return None, b""
    if isinstance(body, str) and not labelled_json(content_type):
        return content_type, body.encode("utf-8", "replace")
    fields = isinstance(body, dict) and all(map(_is_field, body.values()))
    if fields and media_type(content_type) in (FORM, "multipart/form-data"):
        return FORM, urlencode(body, doseq=True, errors="replace").encode()
    return "application/json", dumps_bytes(body)


def _is_field(value: Json) -> bool:
    """JSON is often sent under a form's label, and a form would turn its values into text."""
    repeated = isinstance(value, list) and len(value) > 1
    return all(isinstance(one, str) for one in (value if repeated else [value]))


def _respond(episode: Episode, origin: str, exchange: Exchange, target: str, body: Json) -> Reply:
    try:
        answer = episode.request(exchange.method, target, *_encoded(exchange.request_content_type, body))
    except ReaError as error:
        return Reply(error.http_status, error.document(), "refused", refusal=str(error))
    # Links name the host that was recorded.
    content = answer.content.replace(origin.encode(), exchange.origin.encode("utf-8", "replace"))
    value = parse_response_json(answer.content_type, content)
    reply = Reply(answer.status, value, answer.source, answer.headers)
    return replace(reply, body=content.decode("utf-8", "replace")) if value is ABSENT else reply
