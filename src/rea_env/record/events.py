"""Network events as scenario Evidence holds them: without secrets, and within the scenario's limits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from rea_env.capture.redaction import is_credential_header
from rea_env.capture.urls import parse_query, split_url
from rea_env.jsonvalue import Json, dumps_bytes
from rea_env.record.scenario import Selection
from rea_env.record.transactions import Event, Headers, Missing, header_value
from rea_env.scrub.bodies import unpacked
from rea_env.scrub.scenario import captured_body
from rea_env.scrub.spellings import Sweeper

_NOT_REQUESTED = {"state": "not_requested"}


def url_document(address: str, sweeper: Sweeper) -> dict[str, Json]:
    swept = sweeper.sweep(address)
    parts = split_url(swept)
    return {
        "url": swept,
        "origin": parts.origin if parts else None,
        "query_parameter_names": list(parse_query(parts.query if parts else None)),
        "redacted": swept != address,
    }


class EventList:
    def __init__(self, events: Iterable[Event], selection: Selection, sweeper: Sweeper) -> None:
        self.items: list[dict[str, Json]] = []
        #: How many events each limit dropped, and how many bodies or header lists it left out.
        self.dropped: Counter[str] = Counter()
        self.left_out: Counter[str] = Counter()
        self._limits, self._wanted, self._sweeper = selection.limits, selection.network, sweeper
        self._room: int = self._limits.max_total_event_allocation_bytes
        wants_content = any(vars(self._wanted).values())
        for event in events:
            kept = self._add(event, self._metadata(event), self._limits.max_network_metadata_allocation_bytes)
            if kept and wants_content and event.kind in ("request", "response"):
                self._add(event, self._content(event, source=len(self.items)), self._room)

    def _add(self, event: Event, members: dict[str, Json], metadata_limit: int) -> bool:
        item = {
            "sequence": len(self.items) + 1,
            "step_index": event.step_index,
            "transaction_id": f"request-{event.transaction.number}",
            **members,
        }
        size = len(dumps_bytes(item))
        passed = {
            "max_events": len(self.items) >= self._limits.max_events,
            "max_event_allocation_bytes": size > self._limits.max_event_allocation_bytes,
            "max_total_event_allocation_bytes": size > self._room,
            "max_network_metadata_allocation_bytes": size > metadata_limit,
        }
        if limit := next((name for name, over in passed.items() if over), None):
            self.dropped[limit] += 1
            return False
        self._room -= size
        self.items.append(item)
        return True

    def _metadata(self, event: Event) -> dict[str, Json]:
        kind, transaction, _ = event
        headers = transaction.response_headers if kind == "response" else transaction.request_headers
        earlier = transaction.redirected_from
        members = {
            "kind": kind,
            "method": transaction.method,
            "url": url_document(transaction.url, self._sweeper),
            "resource_type": transaction.resource_type,
            "header_names": sorted({self._sweeper.sweep(name).lower() for name, _ in headers}),
            "redirected_from_transaction_id": f"request-{earlier}" if earlier else None,
            "status": transaction.status if kind == "response" else None,
            "failure": transaction.failure if kind == "request-failed" else None,
        }
        match kind:
            case "request":
                return {**members, "observed_at": transaction.started_at}
            case "request-finished" | "request-failed":
                return {**members, "started_at": transaction.started_at, "elapsed_ms": transaction.elapsed_ms}
            case "request-unfinished":
                return {**members, "reason": "capture-ended"}
        return members

    def _content(self, event: Event, source: int) -> dict[str, Json]:
        transaction = event.transaction
        if event.kind == "request":
            headers, body = transaction.request_headers, transaction.request_body
        else:
            headers, body = transaction.response_headers, transaction.response_body
        wants_body = self._wanted.request_body if event.kind == "request" else self._wanted.response_body
        return {
            "kind": "network-content",
            "phase": event.kind,
            "source_event_sequence": source,
            "headers": self._headers(headers) if self._wanted.header_values else _NOT_REQUESTED,
            "body": self._body(body, headers) if wants_body else _NOT_REQUESTED,
        }

    def _headers(self, headers: Headers) -> dict[str, Json]:
        items = []
        for name, value in headers:
            kept = None if is_credential_header(name) else self._sweeper.sweep(value)
            items.append(
                {"name": self._sweeper.sweep(name).lower(), "value": kept, "redacted": kept != value}
            )
        if len(dumps_bytes(items)) > self._limits.max_network_header_allocation_bytes:
            return self._unavailable("max_network_header_allocation_bytes", "The headers are over the limit.")
        return {"state": "captured", "items": items}

    def _body(self, body: bytes | Missing | None, headers: Headers) -> dict[str, Json]:
        if body is None:
            return {"state": "not_exposed"}
        if isinstance(body, Missing):
            if body.reason != "too-large":
                return {
                    "state": "unavailable",
                    "reason": body.reason,
                    "message": self._sweeper.sweep(body.message),
                }
            by_size = self._limits.max_network_body_bytes <= self._limits.max_network_body_allocation_bytes
            limit = "max_network_body_bytes" if by_size else "max_network_body_allocation_bytes"
            return self._unavailable(limit, body.message)
        plain = unpacked(body)
        swept = self._sweeper.sweep_bytes(plain)
        media_type = header_value(headers, "content-type")
        return captured_body(
            body if swept == plain else swept,
            media_type and self._sweeper.sweep(media_type),
            redacted=swept != plain,
        )

    def _unavailable(self, limit: str, message: str) -> dict[str, Json]:
        self.left_out[limit] += 1
        return {"state": "unavailable", "reason": limit, "message": message}
