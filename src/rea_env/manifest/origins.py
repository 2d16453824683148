"""Which origin a manifest serves, which of its routes are an API, and why none may be."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from rea_env.capture.bodies import labelled_json, media_type
from rea_env.capture.evidence import invalid
from rea_env.capture.exchange import HAR_OPERATION, Capture, Exchange
from rea_env.capture.urls import split_url
from rea_env.errors import UnsupportedTarget
from rea_env.jsonvalue import ABSENT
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


def _ranked_origins(exchanges: Sequence[Exchange]) -> list[str]:
    json_answers = Counter(exchange.origin for exchange in exchanges if answers_json(exchange))
    calls = Counter(exchange.origin for exchange in exchanges if is_api_call(exchange))
    origins = dict.fromkeys(exchange.origin for exchange in exchanges)
    return sorted(origins, key=lambda origin: (-json_answers[origin], -calls[origin]))


def choose_origin(capture: Capture, wanted: str | None) -> str:
    """The origin asked for, with or without its scheme, or else the one with the most JSON answers."""
    ranked = _ranked_origins(capture.exchanges)
    if not ranked:
        skipped = f" ({capture.warnings[0]})" if capture.warnings else ""
        raise UnsupportedTarget(f"The capture holds no HTTP requests{skipped}", _RECORD_CALLS)
    if wanted is None:
        return ranked[0]
    spellings = [wanted] if "://" in wanted else [f"https://{wanted}", f"http://{wanted}"]
    for url in filter(None, map(split_url, spellings)):
        if url.origin in ranked:
            return url.origin
    remedy = f"Choose one that it has: {', '.join(ranked[:_SHOWN_ORIGINS])}"
    raise invalid(["view", "origin"], f"The capture has no request to the origin {wanted}", remedy)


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
