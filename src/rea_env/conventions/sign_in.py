"""Signing in and out, and refreshing a token.

An episode checks no credentials, so these calls change nothing and are no tools. A client that makes them
gets the recorded answer, with placeholders that never expire.
"""

from __future__ import annotations

import base64
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import field, replace
from urllib.parse import urlencode

from rea_env.capture.exchange import Exchange
from rea_env.capture.fields import Headers, header, string_at
from rea_env.capture.har_bodies import from_base64
from rea_env.capture.urls import parse_query
from rea_env.conventions.request import READING, Request, decoded, request_in, words
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, dig, dumps_bytes, leaves, put, text_of

PLACEHOLDER = "rea-env-placeholder"

# These are matched against `words(name)`.
_CERTAIN = re.compile(
    r"(.*_)?(log_?(in|on|out|off)|sign_?(in|on|out)|authenticate)(_(with|by)_.*|_check|_user|_json|_php)?"
)
_POSSIBLE = re.compile(
    r"(.*_)?(tokens?|sessions?|auth|oauth2?|jwt|refresh|renew|authori[sz]e|authentication)(_.*)?"
)
_SIGNS_UP = re.compile(r"(.*_)?(register|sign_?up|users|accounts|reset|change|invite)")
_PROOF = re.compile(
    r"(.*_)?(pass(word|wd|phrase)?|pwd|secret|grant_type|refresh(_token)?|api_?key|assertion|otp)"
)
_CREDENTIAL = re.compile(r"(.*_)?(token|jwt|secret|csrf|password(_hash)?)")
#: These also name things that are no secret, as in `"access": "read-only"`.
_MAY_BE_CREDENTIAL = re.compile(
    r"(.*_)?(access|refresh|bearer|ticket|sid|session(_?id)?|auth|key|authorization)|result"
)
_RANDOM = re.compile(r"(?=.*[0-9])\S{8,}|\S{20,}|Bearer .*")
_EXPIRY = re.compile(r"(.*_)?(exp|expir(es|y|ation)|valid_until)(_(at|on|time|date))?")
#: What an answer repeats of its request, for the client to check.
_ECHOED = ("nonce", "state")
_FIRST_FIELD = re.compile(r"\s*mutation\b[^{]*\{\s*(?:\w+\s*:\s*)?(\w+)")
_JWT = re.compile(r"(eyJ[\w-]+)\.([\w-]+)\.[\w-]*", re.A)
_YEAR_2100 = 4_102_444_800


def _route(request: Request) -> tuple[str, str, str]:
    """The method, the path, and the operation where one URL has several."""
    body = request.body
    mutation = _FIRST_FIELD.match(string_at(body, "query") or "")
    named = string_at(body, "method") if type(body) is dict and "params" in body else None
    action = string_at(body, "action") or string_at(parse_query(request.query), "action")
    operation = mutation[1] if mutation else named or action or string_at(body, "operationName")
    return request.method, request.path.rstrip("/"), operation or ""


def _sent(request: Request) -> dict[str, str]:
    """Each value, by the words of its name."""
    values = leaves([parse_query(request.query), request.body if request.body is not ABSENT else None])
    return {words(str(path[-1])): text_of(value) for path, value in values if len(path) > 1}


def _answer(exchange: Exchange) -> Json:
    """OAuth servers may answer with a form."""
    text = (exchange.response_bytes or b"").decode("utf-8", "replace")
    return (
        parse_query(text)
        if "access_token=" in text and exchange.response_json is ABSENT
        else exchange.response_json
    )


def _is_credential(name: object, value: Json) -> bool:
    if type(value) is not str or not value:
        return False
    said = words(str(name))
    looks_so = _JWT.fullmatch(value) or (_MAY_BE_CREDENTIAL.fullmatch(said) and _RANDOM.fullmatch(value))
    return bool(looks_so or _CREDENTIAL.fullmatch(said))


def _issues(exchange: Exchange) -> bool:
    """Whether the answer has a credential that the request did not."""
    found = {value for path, value in leaves(_answer(exchange)) if path and _is_credential(path[-1], value)}
    in_headers = any(re.search("token|auth", name, re.I) for name in exchange.issued_headers)
    return in_headers or bool(found - set(_sent(request_in(exchange)).values()))


def _proves(exchange: Exchange) -> bool:
    return any(map(_PROOF.fullmatch, _sent(request_in(exchange))))


def _signs_in(records: Sequence[Exchange], listed: set[str]) -> bool:
    """Whether one route's records do. `listed` are the paths at which entities are listed or lie."""
    first = records[0]
    method, path, operation = _route(request_in(first))
    name = words(operation or path.rpartition("/")[2])
    if _CERTAIN.fullmatch(name):
        if method in READING:
            return _proves(first) or (name.endswith("out") and first.response_json is not ABSENT)
        # A visitor who signs in at `/visitors/3/sign-in` is the application's data.
        return _proves(first) or not re.search("/[0-9]+/[^/]+$", path)
    if (path in listed and not operation) or _SIGNS_UP.fullmatch(name):
        return False
    if method == "DELETE":
        return name in ("session", "auth", "token")
    if method in READING:
        return name.endswith(("token", "refresh")) and _issues(first)
    if _POSSIBLE.fullmatch(name):
        return any(map(_issues, records)) or (method == "POST" and any(map(_proves, records)))
    # Under any other name it takes a password, gives a token or a cookie, and creates nothing.
    creates = first.status not in (200, 204, 302, 303) or dig(first.response_json, ["id"]) is not ABSENT
    admits = _issues(first) or (
        "auth" in path.split("/") and "set-cookie" in map(str.lower, first.issued_headers)
    )
    return method == "POST" and not creates and _proves(first) and admits


def _placeholder(value: str) -> str:
    """Clients read a JWT's claims, so one keeps them."""
    token = _JWT.search(value)
    claims = token and decoded((from_base64(token[2]) or b"").decode("utf-8", "replace"))
    if token is None or type(claims) is not dict:
        return PLACEHOLDER
    lasting = {name: claim for name, claim in claims.items() if not _is_credential(name, claim)}
    lasting["exp"] = _YEAR_2100
    parts = (
        base64.urlsafe_b64encode(part).decode().rstrip("=")
        for part in (dumps_bytes(lasting), PLACEHOLDER.encode())
    )
    return ".".join([token[1], *parts])


def _never(moment: Json) -> Json:
    """A time far off, in the same form. A duration stays."""
    if type(moment) is str:
        return re.sub(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}", "2100-01-01", moment)
    if type(moment) in (int, float) and moment > 1e9:
        return _YEAR_2100 * (1000 if moment > 1e11 else 1)
    return moment


def _renewed(answer: Json, request: Request) -> Json:
    sent = _sent(request)
    for path, value in leaves(answer):
        name = words(str(path[-1])) if path else "token"
        if _is_credential(name, value):
            answer = put(answer, path, _placeholder(value))
        elif _EXPIRY.fullmatch(name):
            answer = put(answer, path, _never(value))
        elif name in _ECHOED and name in sent:
            answer = put(answer, path, sent[name])
        elif path == ("id",) and "jsonrpc" in answer and type(request.body) is dict:
            answer = put(answer, path, request.body.get("id"))
    return answer


def _closest(records: Sequence[Exchange], request: Request) -> Exchange:
    """A refusal is repeated only for the very values that were refused. Any others are let in."""
    sent = _sent(request)

    def rank(record: Exchange) -> tuple[bool, bool, int]:
        recorded = _sent(request_in(record))
        return (
            bool(sent) and recorded == sent,
            (record.status or 400) < 400,
            len(recorded.items() & sent.items()),
        )

    return max(records, key=rank)


def _content(record: Exchange, request: Request) -> bytes:
    if (recorded := _answer(record)) is not ABSENT:
        answer = _renewed(recorded, request)
        return (
            urlencode(answer, doseq=True).encode() if record.response_json is ABSENT else dumps_bytes(answer)
        )
    # One long word is the token itself. A page may hold anything.
    text = (record.response_bytes or b"").decode("utf-8", "replace").strip()
    if " " in text or "<" in text:
        return b""
    return (_placeholder(text) if _RANDOM.fullmatch(text) else text).encode()


def _headers(record: Exchange) -> Headers:
    issued = dict.fromkeys(map(str.lower, record.issued_headers), PLACEHOLDER)
    cookies = record.issued_cookies or (("session",) if "set-cookie" in issued else ())
    issued.pop("set-cookie", None)
    if "authorization" in issued:
        issued["authorization"] = f"Bearer {PLACEHOLDER}"
    # A redirect's query may hold a code or a token.
    if location := header(record.response_headers, "location"):
        issued["location"] = re.split("[?#]", location)[0]
    return (*issued.items(), *(("set-cookie", f"{name}={PLACEHOLDER}") for name in cookies))


@frozen
class SignIns:
    routes: Mapping[tuple[str, str, str], Sequence[Exchange]] = field(default_factory=dict)

    def covers(self, exchange: Exchange) -> bool:
        return bool(self.routes) and _route(request_in(exchange)) in self.routes

    def answer(self, request: Request) -> Exchange | None:
        """The exchange to repeat, if the request signs in."""
        records = self.routes.get(_route(request)) if self.routes else None
        if not records:
            return None
        record = _closest(records, request)
        return replace(record, response_bytes=_content(record, request), response_headers=_headers(record))


def find_sign_ins(exchanges: Sequence[Exchange]) -> SignIns:
    routes: dict[tuple[str, str, str], list[Exchange]] = defaultdict(list)
    listed = set()
    for exchange in exchanges:
        if exchange.status is not None:
            routes[_route(request_in(exchange))].append(exchange)
        if exchange.method == "GET" and exchange.succeeded:
            parent, _, last = exchange.path.rstrip("/").rpartition("/")
            if re.search("[0-9]", last):
                listed.add(parent)
            if last.endswith("s"):
                listed.add(f"{parent}/{last}")
    return SignIns({route: records for route, records in routes.items() if _signs_in(records, listed)})
