"""Which origin a manifest serves, which of its routes are an API, and why none may be."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import islice

from rea_env.capture.bodies import labelled_json, media_type
from rea_env.capture.evidence import invalid
from rea_env.capture.exchange import HAR_OPERATION, Capture, Exchange
from rea_env.capture.urls import split_url
from rea_env.conventions.request import family
from rea_env.errors import UnsupportedTarget
from rea_env.jsonvalue import ABSENT, Json
from rea_env.manifest.likeness import outline_of
from rea_env.manifest.semantics import SAFE_METHODS

_PAGE_OR_ASSET = (
    "text/html",
    "text/css",
    "image/",
    "font/",
    "audio/",
    "video/",
    "script",
    "font",
    "wasm",
    "xhtml",
)
_RECORD_CALLS = "Record the application while it loads and changes data, with the network panel open."
_SHOWN_ORIGINS = 5
_IDENTITY = re.compile(r"(?i:_?(u?u|g)?id|pk|key|slug|code|sku|number|name|.*_id)|.*(Id|ID)")
_RECEIPT = frozenset(
    {"id", "code", "status", "success", "ok", "message", "event_id", "request_id", "requestId"}
)


def answers_json(exchange: Exchange) -> bool:
    return exchange.response_json is not ABSENT or labelled_json(exchange.content_type)


def is_page_or_asset(exchange: Exchange) -> bool:
    kind = media_type(exchange.content_type)
    return any(mark in kind for mark in _PAGE_OR_ASSET)


def is_api_call(exchange: Exchange) -> bool:
    if exchange.path.startswith(("/api/", "/apis/")) or answers_json(exchange):
        return True
    if exchange.method in SAFE_METHODS or exchange.status is None:
        return False
    # Express and others acknowledge a write with one word of plain text.
    return exchange.response_bytes == b"" or media_type(exchange.content_type) in ("", "text/plain")


def _holds_entities(value: Json, depth: int = 3) -> bool:
    """Whether an answer has an object with an identity and something more to say."""
    if type(value) is list:
        return any(_holds_entities(item, depth) for item in value[:2] if type(item) is dict)
    if type(value) is not dict:
        return False
    scalars = [name for name, member in value.items() if type(member) in (str, int)]
    if len(value) > 1 and any(map(_IDENTITY.fullmatch, scalars)) and not value.keys() <= _RECEIPT:
        return True
    return depth > 0 and any(_holds_entities(member, depth - 1) for member in islice(value.values(), 50))


def _standing(exchanges: list[Exchange]) -> tuple[int, ...]:
    """Telemetry takes writes but shows no entities, and a CDN takes no writes. An API does both."""
    calls = list(filter(is_api_call, exchanges))
    showing = [call for call in calls if _holds_entities(call.response_json)]
    reads = {(call.path, call.query) for call in showing if call.method in SAFE_METHODS}
    # A collector acknowledges every event alike, at most with a fresh id.
    kinds = {(call.method, family(call.path), outline_of([call.response_json])) for call in showing}
    writes = any(call.method not in SAFE_METHODS and call.succeeded for call in calls)
    readable = bool(reads) or len(kinds) > 1
    return readable and writes, readable, len(showing), sum(map(answers_json, calls)), len(calls)


def _ranked_origins(exchanges: Sequence[Exchange]) -> dict[str, list[Exchange]]:
    by_origin = defaultdict(list)
    for exchange in exchanges:
        by_origin[exchange.origin].append(exchange)
    if len(by_origin) == 1:
        return by_origin
    return dict(sorted(by_origin.items(), key=lambda pair: _standing(pair[1]), reverse=True))


def _named(wanted: str, ranked: Collection[str]) -> str:
    spellings = [wanted] if "://" in wanted else [f"https://{wanted}", f"http://{wanted}"]
    for url in filter(None, map(split_url, spellings)):
        if url.origin in ranked:
            return url.origin
    remedy = f"Choose one that it has: {', '.join(islice(ranked, _SHOWN_ORIGINS))}"
    raise invalid(["view", "origin"], f"The capture has no request to the origin {wanted}", remedy)


def choose_origins(capture: Capture, wanted: str | Sequence[str] | None) -> tuple[list[str], tuple[str, ...]]:
    """The origins asked for, with or without their schemes, or else the best one with a warning to say so."""
    ranked = _ranked_origins(capture.exchanges)
    if not ranked:
        skipped = f" ({capture.warnings[0]})" if capture.warnings else ""
        raise UnsupportedTarget(f"The capture holds no HTTP requests{skipped}", _RECORD_CALLS)
    if wanted:
        return list(
            dict.fromkeys(_named(one, ranked) for one in ([wanted] if isinstance(wanted, str) else wanted))
        ), ()
    counts = {origin: sum(map(answers_json, exchanges)) for origin, exchanges in ranked.items()}
    chosen, *others = ranked
    runners_up = [f"{origin} ({counts[origin]})" for origin in others if counts[origin]][:_SHOWN_ORIGINS]
    warning = (
        f"Chose the origin {chosen} ({counts[chosen]} JSON answers) over {', '.join(runners_up)}. "
        "To serve another, or several, name each with --origin."
    )
    return [chosen], (warning,) if runners_up else ()


def require_answers(capture: Capture, origin: str, cited: Sequence[Exchange]) -> None:
    """Refuse, with the true cause, a capture whose tools would have nothing to say."""
    on_origin = [exchange for exchange in capture.exchanges if exchange.origin == origin]
    answered = [exchange for exchange in cited or on_origin if exchange.status is not None]
    if any(exchange.response_bytes for exchange in cited):
        return
    if not answered:
        raise UnsupportedTarget(
            f"Every {'API ' if cited else ''}request to {origin} failed or got no response",
            "Record again while the application is reachable.",
        )
    lost = [exchange for exchange in answered if exchange.response_bytes is None]
    unread = [exchange for exchange in lost if cited or not is_page_or_asset(exchange)]
    if unread and capture.missing_body_files:
        raise UnsupportedTarget(
            "The response bodies were saved in separate files, which are not beside the HAR",
            "Put them back, or give the zip archive that holds them and the HAR.",
        )
    unusable = [warning for warning in capture.warnings if "answer not kept" in warning]
    if cited and lost and capture.provenance.operation == HAR_OPERATION:
        if unusable:
            raise UnsupportedTarget(
                f"No response body can be read ({unusable[0]})", "Record the session again."
            )
        raise UnsupportedTarget(
            "No response bodies were saved in the HAR",
            'Save it again with content: "Save all as HAR with content", with the cache disabled.',
        )
    if not cited:
        also = f" ({unusable[0]})" if unusable else ""
        raise UnsupportedTarget(
            f"The capture has no JSON API calls on {origin}, only pages, assets or other answers{also}",
            _RECORD_CALLS,
        )
