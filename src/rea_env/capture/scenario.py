"""Exchanges from the network events of a browser scenario's Evidence."""

from __future__ import annotations

from collections import defaultdict

from rea_env.capture.bodies import parse_request, parse_response_json
from rea_env.capture.evidence import malformed
from rea_env.capture.exchange import Exchange
from rea_env.capture.fields import (
    Headers,
    Notes,
    header,
    headers_of,
    method_of,
    never_has_body,
    status_of,
    string_at,
    times_of,
)
from rea_env.capture.har_bodies import from_base64
from rea_env.capture.urls import split_url
from rea_env.errors import UnsupportedTarget
from rea_env.jsonvalue import ABSENT, Json, dig


class _Events:
    """The events of a scenario, indexed for joining."""

    def __init__(self, items: list[Json]) -> None:
        self.requests: list[Json] = []
        self._by_transaction: dict[tuple[str, str], list[Json]] = defaultdict(list)
        self._by_source: dict[tuple[str, str], list[Json]] = defaultdict(list)
        for event in items:
            kind = string_at(event, "kind")
            if kind == "network-content":
                self._by_source[str(event.get("phase")), str(event.get("source_event_sequence"))].append(
                    event
                )
            elif kind is not None:
                self._by_transaction[kind, str(event.get("transaction_id"))].append(event)
            if kind == "request":
                self.requests.append(event)

    def beside(self, request: Json, kind: str) -> list[Json]:
        return self._by_transaction.get((kind, str(request.get("transaction_id"))), [])

    def contents(self, phase: str, sources: list[Json]) -> list[Json]:
        return [
            event
            for source in sources
            for event in self._by_source.get((phase, str(source.get("sequence"))), [])
        ]


def _content(events: list[Json]) -> tuple[Headers, str | None, bytes | None]:
    headers = headers_of(dig(events, [0, "headers", "items"]))
    body = dig(events, [0, "body"])
    content = string_at(body, "content")
    data = from_base64(content) if content is not None and body.get("state") == "captured" else None
    if data == b"" and body.get("redacted"):
        data = None
    return headers, string_at(body, "media_type") or header(headers, "content-type"), data


def _exchange(ordinal: int, request: Json, events: _Events, notes: Notes) -> Exchange | None:
    if dig(request, ["url", "redacted"]):
        notes.add(ordinal, "skipped, because its URL held a secret")
        return None
    responses = events.beside(request, "response")
    sent, answered = events.contents("request", [request]), events.contents("response", responses)
    attributable = request.get("transaction_id") is not None
    if not attributable or max(map(len, (events.beside(request, "request"), responses, sent, answered))) > 1:
        notes.add(ordinal, "skipped, because it is not one request with one response")
        return None
    method, url = method_of(request), split_url(string_at(request.get("url"), "url") or "")
    if method is None or url is None:
        return None
    names = request.get("header_names")
    if method == "OPTIONS" and type(names) is list and "access-control-request-method" in names:
        return None
    request_headers, request_content_type, request_data = _content(sent)
    body, uploads = parse_request(request_content_type, request_data or b"")
    response_headers, content_type, data = _content(answered)
    status = status_of(dig(responses, [0, "status"]))
    if data is None and never_has_body(method, status):
        data = b""
    end = (events.beside(request, "request-finished") or events.beside(request, "request-failed") or [{}])[0]
    started, ended = times_of(end.get("started_at") or request.get("observed_at"), end.get("elapsed_ms"))
    return Exchange(
        ordinal=ordinal,
        method=method,
        origin=url.origin,
        path=url.path,
        query=url.query,
        started=started,
        ended=ended,
        request_content_type=request_content_type,
        request_body=body,
        status=200 if status == 304 and data else status,
        content_type=content_type,
        response_headers=response_headers,
        response_bytes=data,
        response_json=parse_response_json(content_type, data) if data else ABSENT,
        request_headers=request_headers,
        uploads=tuple(upload._replace(data=upload.data or None) for upload in uploads),
    )


def scenario_exchanges(result: Json, notes: Notes) -> dict[int, Exchange | None]:
    """One exchange for each request event, which takes the next ordinal even if it is then skipped."""
    items = dig(result, ["events", "items"])
    if type(items) is not list:
        raise malformed("evidence", ["normalized_result", "events", "items"], "must be an array")
    selected = dig(result, ["scenario", "network_content"])
    if not (dig(selected, ["response_body"]) or dig(selected, ["header_values"])):
        raise UnsupportedTarget(
            "The scenario captured neither response bodies nor header values, so no answer has a media type",
            'Set capture.events to ["network"] and capture.network.response_body to true, and capture again.',
        )
    events = _Events(items)
    return {
        ordinal: _exchange(ordinal, request, events, notes) for ordinal, request in enumerate(events.requests)
    }
