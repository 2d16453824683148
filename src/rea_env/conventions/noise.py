"""Cache busters, nonces, signatures, and session and device ids: values that choose nothing.

    GET /plants?bed=north&_=1772442000000    ->    GET /plants?bed=north

A name alone settles only the unmistakable ones. Any other must behave like noise in the capture, since
ignoring a real filter would answer another question than the one asked.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from urllib.parse import unquote

from rea_env.capture.exchange import Exchange
from rea_env.capture.urls import parse_query
from rea_env.conventions.request import READING, Request, without_members, without_parameters, words
from rea_env.conventions.tenants import names_a_tenant
from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, dumps_bytes, leaves, put, text_of
from rea_env.lexicon import is_id

_FORM_TOKEN = (
    r"_?[cx]srf(_?token)?|csrfmiddlewaretoken|authenticity_token|__requestverificationtoken|utf8"
    r"|_wpnonce|_ajax_nonce"
)
_UNMISTAKABLE = re.compile(
    rf"{_FORM_TOKEN}|_+|_(t|ts|dc|cb|r|rsc)|_?(cache[_-]?bust(er)?|no[_-]?cache|nonce)|utm_\w+|(php|j)sess(ion)?id"
    r"|oauth_(nonce|signature(_method)?|timestamp|consumer_key|token|version|body_hash)"
    r"|x-(amz|goog)-(algorithm|credential|date|expires|signedheaders|signature|security-token)"
    r"|[0-9]{10,13}|0\.[0-9]{6,}",
    re.I,
)
# In a query, `_token` is as likely a page's cursor.
_IS_FORM_TOKEN = re.compile(rf"{_FORM_TOKEN}|_token", re.I).fullmatch
# The rest are matched against `words(name)`.
_PER_CALL = re.compile(
    r"(.*_)?(nonce|sig|sign|signature|hmac|checksum|rand|random|rnd|cb|bust"
    r"|(request|req|trace|correlation)_?id|idempotency_key)"
)
_CLOCK = re.compile(r"t|ts|v|time|timestamp|now|expires")
_PER_SESSION = re.compile(
    r"(.*_)?(sid|sess|session|(sess|session|device|install|installation|visitor|anonymous|browser|tab|client)"
    r"_?(id|uid|uuid|key|token)|device|fingerprint|(api|app|access|auth)_?(key|token)|auth|jwt)|key|token"
)
_CHOOSES = re.compile(
    r"(.*_)?(since|until|from|to|before|after|start|end|min|max|[gl]te?|cursor|page|next|offset|continu\w+"
    r"|marker|q|query|search|filter)(_.*)?"
)
_MACHINE_MADE = re.compile(r"(?![0-9]{4}-[0-9]{2}-[0-9]{2})(?=.*[0-9])[\w.+/=:~-]{8,}|[A-Za-z_-]{20,}", re.A)
_LINKED = re.compile(r"[?&][^?=&]*+=([^&>#\s]*)")
_LINK_QUERY = re.compile(r"\?([^>#\s]+)")
_PATH_SESSION = re.compile(r";jsessionid=[^/;]*", re.I)
#: A value that is sent with this share of all calls belongs to the session.
_UBIQUITOUS = 0.6
_FEWEST_COUNTED = 6
_CLOCK_SLACK_SECONDS = 900


@frozen
class Noise:
    parameters: frozenset[str] = frozenset()
    #: Top-level members of bodies.
    members: frozenset[str] = frozenset()
    #: Parameters that are named like noise, but whose values the application's data holds.
    meaningful: frozenset[str] = frozenset()

    def _is_parameter(self, name: str) -> bool:
        return name in self.parameters or bool(_UNMISTAKABLE.fullmatch(name) and name not in self.meaningful)

    def _is_member(self, name: str) -> bool:
        return name in self.members or bool(_IS_FORM_TOKEN(name) and name not in self.meaningful)

    def removed(self, request: Request) -> Request:
        if not (request.query or type(request.body) is dict or ";" in request.path):
            return request
        return request._replace(
            path=_PATH_SESSION.sub("", request.path),
            query=without_parameters(request.query, self._is_parameter),
            body=without_members(request.body, self._is_member),
        )

    def unlinked(self, exchange: Exchange) -> Exchange:
        """Links to other pages repeat the request's query, and with it the noise."""
        if not (self.parameters and exchange.query and exchange.succeeded):
            return exchange
        sent = {name for name in parse_query(exchange.query) if name in self.parameters}

        def cleaned(text: str) -> str:
            def link(found: re.Match[str]) -> str:
                return f"?{kept}" if (kept := without_parameters(found[1], sent.__contains__)) else ""

            return _LINK_QUERY.sub(link, text)

        answer = exchange.response_json
        for path, value in leaves(answer) if sent else ():
            if type(value) is str and f"{exchange.path}?" in value and cleaned(value) != value:
                answer = put(answer, path, cleaned(value))
        headers = tuple(
            (name, cleaned(text) if name == "link" else text) for name, text in exchange.response_headers
        )
        content = exchange.response_bytes if answer is exchange.response_json else dumps_bytes(answer)
        return replace(exchange, response_headers=headers, response_json=answer, response_bytes=content)


#: The calls that send one name, each with the value.
_Uses = list[tuple[Exchange, str]]


def _is_the_time(exchange: Exchange, value: str) -> bool:
    if exchange.started is None or not re.fullmatch(r"[0-9]{10}([0-9]{3}|\.[0-9]+)?", value):
        return False
    return abs(int(value[:10]) - exchange.started) < _CLOCK_SLACK_SECONDS


class _Survey:
    def __init__(self, calls: Sequence[Exchange]) -> None:
        self._calls = calls

    @cached_property
    def _data(self) -> set[str]:
        """Every value in an answer, and those that its links hand out."""
        data = set()
        for call in self._calls:
            texts = {text_of(value) for _, value in leaves(call.response_json)}
            # A request's id is often echoed in a header.
            texts |= {value for _, value in call.response_headers if value not in (call.query or "")}
            linked = {unquote(value) for text in texts if "?" in text for value in _LINKED.findall(text)}
            data |= texts | (linked - set(map(unquote, _LINKED.findall(f"?{call.query}"))))
        return data

    def is_shown(self, uses: _Uses) -> bool:
        return any(len(value) > 3 and value in self._data for _, value in uses)

    def _changes_an_answer(self, name: str) -> bool:
        """Whether two reads that differ only in this parameter differ, with no write between them."""
        answers: dict[tuple[int, str, str | None], tuple[str | None, Json]] = {}
        for call in self._calls:
            if call.method not in READING:
                answers.clear()
                continue
            line = call.timeline, call.path, without_parameters(call.query, name.__eq__)
            query, answer = answers.setdefault(line, (call.query, call.response_json))
            if query != call.query and answer != call.response_json:
                return True
        return False

    def is_fresh(self, uses: _Uses) -> bool:
        values = [value for _, value in uses]
        return len(set(values)) == len(values) > 1 and all(map(_MACHINE_MADE.fullmatch, values))

    def is_noise(self, name: str, uses: _Uses) -> bool:
        said, values = words(name), {value for _, value in uses}
        if _CHOOSES.fullmatch(said) or names_a_tenant(name):
            return False
        routes = len({(call.method, call.path) for call, _ in uses})
        if all(_is_the_time(*use) for use in uses) and (routes > 1 or _CLOCK.fullmatch(said)):
            return not self.is_shown(uses) or bool(_CLOCK.fullmatch(said))
        everywhere = routes > 1 and len(uses) >= _UBIQUITOUS * len(self._calls)
        made = all(map(_MACHINE_MADE.fullmatch, values))
        # A counter, or the time in any form, never repeats. A caller's own choices soon do.
        if everywhere and len(values) > max(_FEWEST_COUNTED, 0.9 * len(uses)) and not is_id(name):
            suspect = not self.is_shown(uses)
        elif everywhere and _PER_SESSION.fullmatch(said):
            # The application may well have handed the value out, but its rows do not each hold one.
            suspect = (made and len(values) == 1) or not self.is_shown(uses)
        elif _PER_CALL.fullmatch(said) or _CLOCK.fullmatch(said) or _PER_SESSION.fullmatch(said):
            suspect = made and (routes > 1 or self.is_fresh(uses)) and not self.is_shown(uses)
        else:
            one_or_fresh = (len(values) == 1 and made) or self.is_fresh(uses)
            suspect = everywhere and routes > 2 and one_or_fresh and not self.is_shown(uses)
        return suspect and not self._changes_an_answer(name)

    def is_noise_in_bodies(self, name: str, uses: _Uses) -> bool:
        """Bodies are mostly data, so the name must say so too."""
        said, values = words(name), {value for _, value in uses}
        is_nonce = _PER_CALL.fullmatch(said) and self.is_fresh(uses)
        shared = len(values) == 1 and len({call.method + call.path for call, _ in uses}) > 2
        is_session = shared and _PER_SESSION.fullmatch(said) and _MACHINE_MADE.fullmatch(uses[0][1])
        return bool(is_nonce or is_session) and not self.is_shown(uses)


def _uses(sent: Iterator[tuple[Exchange, Json]]) -> dict[str, _Uses]:
    found: dict[str, _Uses] = defaultdict(list)
    for call, members in sent:
        for name, value in members.items() if type(members) is dict else ():
            if type(value) not in (dict, list):
                found[name].append((call, text_of(value)))
    return found


def find_noise(calls: Sequence[Exchange]) -> Noise:
    survey = _Survey(calls)
    parameters, members, meaningful = set[str](), set[str](), set[str]()
    for name, uses in _uses((call, parse_query(call.query)) for call in calls).items():
        if _UNMISTAKABLE.fullmatch(name):
            # A ledger's `nonce` is data, and `_t=book` is a type.
            is_data = (
                survey.is_shown(uses) if name.isalpha() else name in ("_t", "_r") and uses[0][1].isalpha()
            )
            (meaningful if is_data else parameters).add(name)
        elif survey.is_noise(name, uses):
            parameters.add(name)
    for name, uses in _uses((call, call.request_body) for call in calls).items():
        if _IS_FORM_TOKEN(name) or survey.is_noise_in_bodies(name, uses):
            members.add(name)
    return Noise(frozenset(parameters), frozenset(members), frozenset(meaningful))
