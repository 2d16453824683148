"""The ways to send one GraphQL operation: by its text or by its hash, in a POST or in a GET.

Apollo's clients send a hash first, and the text only after a miss. All of these become one spelling: the
text where the capture has it, under the method that the capture used most.
"""

from __future__ import annotations

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import field

from rea_env.capture.exchange import Exchange
from rea_env.capture.fields import string_at
from rea_env.capture.urls import parse_query
from rea_env.conventions.request import Request, decoded, request_in, with_parameters, without_parameters
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, dig, text_of

#: The members by which Relay, Hot Chocolate and others name a document that the server keeps.
_DOCUMENT_IDS = ("documentId", "doc_id", "docId", "queryId", "query_id", "query_hash", "id")
#: The members, or query parameters, that carry an operation.
ENVELOPE = frozenset({"query", "variables", "operationName", "extensions", *_DOCUMENT_IDS})
MISS = {
    "errors": [{"message": "PersistedQueryNotFound", "extensions": {"code": "PERSISTED_QUERY_NOT_FOUND"}}]
}

_DOCUMENT = re.compile(r"(?:\s|#[^\n]*+)*+(?:(?:query|mutation|subscription|fragment)\b|\{\s*+[A-Za-z_.])")
_MISSED = re.compile(rb"PersistedQueryNot(Found|Supported)|PERSISTED_QUERY_NOT_(FOUND|SUPPORTED)")


def _hash(envelope: Json) -> str | None:
    return string_at(dig(decoded(dig(envelope, ["extensions"])), ["persistedQuery"]), "sha256Hash")


def document_id(envelope: Json) -> str | None:
    """What stands for the text in a persisted operation."""
    if digest := _hash(envelope):
        return digest
    if type(envelope) is not dict or not envelope.keys() & {"variables", "operationName"}:
        return None
    # A bare `id` beside `variables` may as well be an entity's, such as a template that is being filled in.
    named = (
        text_of(envelope[name])
        for name in _DOCUMENT_IDS
        if type(envelope.get(name)) in (str, int) and (name != "id" or envelope.keys() <= ENVELOPE)
    )
    return next((text for text in named if len(text) >= 8 or "id" not in envelope), None)


def _text(envelope: Json) -> str | None:
    text = string_at(envelope, "query")
    return text if text and _DOCUMENT.match(text) else None


def is_operation(envelope: Json) -> bool:
    return (
        type(envelope) is dict
        and envelope.keys() <= ENVELOPE
        and bool(_text(envelope) or document_id(envelope))
    )


def _envelope(request: Request) -> Json:
    return parse_query(request.query) if request.method == "GET" else request.body


def _carrying(request: Request, method: str, envelope: dict[str, Json]) -> Request:
    """The request with this envelope in place of its own."""
    query = without_parameters(request.query, ENVELOPE.__contains__)
    if method == "GET":
        members = {name: value for name, value in envelope.items() if name in ENVELOPE and value is not None}
        return request._replace(method=method, query=with_parameters(query, members), body=ABSENT)
    if request.method == "GET":
        envelope = {name: value for name, value in envelope.items() if name in ENVELOPE}
        envelope |= {
            name: decoded(envelope[name]) or {} for name in envelope.keys() & {"variables", "extensions"}
        }
    return request._replace(method=method, query=query, body=envelope)


def is_miss(exchange: Exchange) -> bool:
    """Whether the server only asked for the text."""
    errors = dig(exchange.response_json, ["errors"])
    return bool(
        errors and _hash(_envelope(request_in(exchange))) and _MISSED.search(exchange.response_bytes or b"")
    )


@frozen
class Documents:
    #: Each recorded text, by its hashes.
    texts: Mapping[str, str] = field(default_factory=dict)
    #: By text, or by the id of a text that was never sent.
    methods: Mapping[str, str] = field(default_factory=dict)

    def spelled_out(self, request: Request) -> Request:
        if not self.methods or request.method not in ("GET", "POST"):
            return request
        envelope = _envelope(request)
        digest = _hash(envelope)
        text = _text(envelope) or self.texts.get(digest or "")
        method = self.methods.get(text or document_id(envelope) or "", request.method)
        if text and text.lstrip().startswith("mutation"):
            method = request.method
        if text and digest:
            envelope = {**envelope, "query": text}
            del envelope["extensions"]
        elif method == request.method:
            return request
        return _carrying(request, method, envelope)

    def asks_for_text(self, request: Request) -> bool:
        """Whether to answer MISS: the hash is new, and this application's clients then send the text."""
        digest = _hash(_envelope(request)) if self.texts else None
        return digest is not None and digest not in self.methods


def find_documents(calls: Sequence[Exchange]) -> Documents:
    sent = [(call.method, _envelope(request_in(call))) for call in calls if call.method in ("GET", "POST")]
    texts = {}
    for _, envelope in sent:
        if text := _text(envelope):
            own = hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
            texts[own] = texts[_hash(envelope) or own] = text
    methods: dict[str, Counter[str]] = defaultdict(Counter)
    for method, envelope in sent:
        if key := _text(envelope) or document_id(envelope):
            methods[texts.get(key, key)][method] += 1
    return Documents(texts, {key: used.most_common(1)[0][0] for key, used in methods.items()})
