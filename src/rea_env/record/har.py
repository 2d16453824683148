"""Writing what a browser sent and received as a HAR."""

from __future__ import annotations

import base64
from collections.abc import Iterable
from importlib.metadata import version
from urllib.parse import parse_qsl

from rea_env.capture.exchange import Exchange
from rea_env.capture.urls import split_url
from rea_env.check import target_of
from rea_env.conventions.request import encoded_body
from rea_env.jsonvalue import Json
from rea_env.record.transactions import Headers, Missing, Transaction, header_value


def har_of(transactions: Iterable[Transaction], browser_version: str | None = None) -> dict[str, Json]:
    browser = {"browser": {"name": "Chromium", "version": browser_version}} if browser_version else {}
    return {
        "log": {
            "version": "1.2",
            "creator": {"name": "rea-env", "version": version("rea-env")},
            **browser,
            "entries": list(map(_entry, transactions)),
        }
    }


def transaction_of(exchange: Exchange) -> Transaction:
    """A call that was sent without a browser."""
    label, data = encoded_body(exchange)
    return Transaction(
        exchange.ordinal,
        exchange.method,
        exchange.origin + target_of(exchange),
        "fetch",
        exchange.started or 0.0,
        [*exchange.request_headers, *([("content-type", label)] if label else [])],
        data if label or data else None,
        status=exchange.status,
        response_headers=list(exchange.response_headers),
        response_body=exchange.response_bytes or b"",
        ended=exchange.ended,
    )


def _pairs(pairs: Headers) -> list[Json]:
    return [{"name": name, "value": value} for name, value in pairs]


def _message(headers: Headers) -> dict[str, Json]:
    return {"httpVersion": "", "cookies": [], "headers": _pairs(headers), "headersSize": -1, "bodySize": -1}


def _body(body: bytes | Missing, headers: Headers) -> dict[str, Json]:
    labelled = {"mimeType": header_value(headers, "content-type") or ""}
    if isinstance(body, Missing):
        return {**labelled, "comment": body.message}
    try:
        return {**labelled, "text": body.decode()}
    except UnicodeDecodeError:
        return {**labelled, "text": base64.b64encode(body).decode(), "encoding": "base64"}


def _entry(transaction: Transaction) -> dict[str, Json]:
    url, sent, answer = split_url(transaction.url), transaction.request_body, transaction.response_body
    request = {
        "method": transaction.method,
        "url": transaction.url,
        "queryString": _pairs(parse_qsl(url.query if url and url.query else "", keep_blank_values=True)),
        **_message(transaction.request_headers),
        **({} if sent is None else {"postData": _body(sent, transaction.request_headers)}),
    }
    size = -1 if isinstance(answer, Missing) else len(answer)
    response = {
        "status": transaction.status or 0,
        "statusText": transaction.status_text,
        "redirectURL": header_value(transaction.response_headers, "location") or "",
        "content": {"size": size, **_body(answer, transaction.response_headers)},
        **_message(transaction.response_headers),
        **({"_error": transaction.failure} if transaction.failure else {}),
    }
    return {
        "startedDateTime": transaction.started_at,
        "time": transaction.elapsed_ms,
        "request": request,
        "response": response,
        "cache": {},
        "timings": {"send": 0, "wait": transaction.elapsed_ms, "receive": 0},
        "_resourceType": transaction.resource_type,
    }
