"""`ETag` and `If-Match`: a write that names an outdated version is refused (RFC 9110, 13.1).

An entity's tag follows from what a read of it answers, so the state holds nothing more.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import NamedTuple

from rea_env.capture.exchange import Exchange
from rea_env.capture.fields import Headers, header
from rea_env.conventions.request import READING
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, Path, dig, dumps_bytes, leaves, text_of
from rea_env.lexicon import is_id

_TAG = re.compile(r'(?:W/)?"([^"]*)"|([^\s,]+)')
_VERSION_NAME = re.compile(r"version|rev|tag|modified|updated|generation|seq|hash|sha", re.I)
_AROUND = re.compile(r'(W/)?"?[A-Za-z-]{0,8}')
#: The statuses with which applications refuse an outdated version.
_STALE = (409, 412)
_MISSING = 428


class Spelling(NamedTuple):
    """A tag that is a member of the entity, with text around it: `W/"v3"`."""

    before: str
    member: Path
    after: str


def _digest(body: Json) -> str:
    return hashlib.sha256(dumps_bytes(body)).hexdigest()[:32]


def _matches(condition: str, tag: str) -> bool:
    """Applications that give weak tags take them here too."""
    own, named = ({quoted or bare for quoted, bare in _TAG.findall(text)} for text in (tag, condition))
    return condition.strip() == "*" or not own.isdisjoint(named)


def conditions_hold(method: str, headers: Headers, tag: str) -> bool:
    """For a write to an entity that exists. A POST's `If-None-Match` is about what it would create."""
    wanted, unwanted = header(headers, "if-match"), header(headers, "if-none-match")
    if wanted is not None:
        return _matches(wanted, tag)
    return unwanted is None or method == "POST" or not _matches(unwanted, tag)


def is_conditional(headers: Headers) -> bool:
    return any(name in ("if-match", "if-none-match") for name, _ in headers)


def tags_an_entity(exchange: Exchange) -> bool:
    """A list's tag follows from nothing that we know."""
    body = exchange.response_json
    members = body if type(body) is dict else {}
    is_list = type(body) is list or (list in map(type, members.values()) and not any(map(is_id, members)))
    return header(exchange.response_headers, "etag") is not None and not is_list


def failed_its_condition(exchange: Exchange) -> bool:
    if exchange.method in READING:
        return False
    if exchange.status == 409:
        return is_conditional(exchange.request_headers) and b"exist" not in (exchange.response_bytes or b"")
    return exchange.status == _MISSING or (
        exchange.status == 412 and is_conditional(exchange.request_headers)
    )


@frozen
class Versions:
    spellings: tuple[Spelling, ...] = ()
    #: The tags that follow from no member, by the digest of the answer that had them.
    recorded: Mapping[str, str] = field(default_factory=dict)
    #: The application's own refusal of an outdated version.
    refusal: Exchange | None = None

    def tag(self, body: Json) -> str:
        for before, member, after in self.spellings:
            if (value := dig(body, member)) is not ABSENT:
                return before + text_of(value) + after
        digest = _digest(body)
        return self.recorded.get(digest, f'"{digest}"')


def _spellings(tag: str, body: Json) -> set[Spelling]:
    found = set()
    for path, value in leaves(body):
        if len(path) <= 3 and type(value) in (str, int) and path and _VERSION_NAME.search(str(path[-1])):
            before, held, after = tag.partition(text_of(value) or "\0")
            if held and _AROUND.fullmatch(before) and after in ("", '"') and int not in map(type, path):
                found.add(Spelling(before, path, after))
    return found


def find_versions(calls: Sequence[Exchange]) -> Versions | None:
    """None where tags serve caches only: frameworks add them to every answer, and ignore `If-Match`."""
    tagged = [
        (tag, call)
        for call in calls
        if call.succeeded
        and (tag := header(call.response_headers, "etag"))
        and type(call.response_json) is dict
    ]
    seen = [(_spellings(tag, call.response_json), call.response_json) for tag, call in tagged]
    spellings = tuple(
        spelling
        for spelling in sorted({spelling for found, _ in seen for spelling in found})
        if all(spelling in found or dig(body, spelling.member) is ABSENT for found, body in seen)
    )
    conditional = [
        call for call in calls if call.method not in READING and is_conditional(call.request_headers)
    ]
    if not (spellings or (tagged and conditional)):
        return None
    recorded = {_digest(call.response_json): tag for tag, call in reversed(tagged)}
    refusals = (call for call in conditional if call.status in _STALE and failed_its_condition(call))
    return Versions(spellings, recorded, next(refusals, None))
