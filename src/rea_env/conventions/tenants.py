"""A request header that says whose data a call is about, such as `X-Workspace: hill`."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field

from rea_env.capture.exchange import Exchange
from rea_env.capture.fields import header
from rea_env.conventions.request import READING, family, words
from rea_env.frozen import frozen
from rea_env.jsonvalue import Json

#: The tenant of a call that names none, where the application takes such calls.
UNNAMED = "(none)"

_TENANT = re.compile(
    r"(.*_)?(tenant|workspace|org|organi[sz]ation|account|project|team|company|shop|store|site|realm|space"
    r"|namespace|database|business|merchant|scope_?org)_?(id|uid|uuid|slug|key|name|code|domain)?"
)
#: These choose a representation or a caller, or describe the connection.
_NO_TENANT = re.compile(
    r"(accept|content|if|sec|cache|x-forwarded)(-.*)?|referer|origin|host|range|prefer|priority|pragma|te"
    r"|.*(user|version|language|locale|agent|request|trace|page|limit|offset|cursor|fields|format).*"
)


def names_a_tenant(name: str) -> bool:
    return _TENANT.fullmatch(words(name)) is not None


@frozen
class Tenants:
    #: The headers that tell several tenants apart.
    headers: tuple[str, ...] = ()
    #: Those of which the capture shows one value. It knows nothing of another tenant.
    only: Mapping[str, str] = field(default_factory=dict)
    #: The path families that answer alike for every tenant.
    shared: frozenset[str] = frozenset()

    def headers_of(self, records: Sequence[Exchange]) -> tuple[str, ...]:
        """Those that one tool takes."""
        if not self.headers or family(records[0].path) in self.shared:
            return ()
        return tuple(name for name in self.headers if any(header(r.request_headers, name) for r in records))


def _repeated_reads(calls: Sequence[Exchange], name: str) -> Iterator[tuple[Exchange, bool, bool]]:
    """Reads that repeat one with no write between: whether the header is the same, and the answer."""
    earlier: dict[tuple[int, str, str | None, str | None], dict[str | None, Json]] = defaultdict(dict)
    for call in calls:
        if call.method not in READING:
            earlier.clear()
        elif call.succeeded:
            own, answers = (
                header(call.request_headers, name),
                earlier[call.timeline, call.path, call.query, call.user],
            )
            for value, answer in answers.items():
                yield call, value == own, answer == call.response_json
            answers[own] = call.response_json


def find_tenants(calls: Sequence[Exchange]) -> Tenants:
    sent: dict[str, list[str]] = defaultdict(list)
    for call in calls:
        for name, value in call.request_headers:
            sent[name].append(value)
    headers, only = [], {}
    alike: set[str] = set()
    unalike: set[str] = set()
    for name, values in sorted(sent.items()):
        distinct, named = set(values), names_a_tenant(name) and not name.startswith("sec-")
        if not named and (_NO_TENANT.fullmatch(name) or not 1 < len(distinct) <= min(len(values) // 2, 20)):
            continue
        pairs = list(_repeated_reads(calls, name))
        differing = {family(call.path) for call, same_header, same in pairs if not (same_header or same)}
        # An answer that holds the time differs under any header.
        restless = {family(call.path) for call, same_header, same in pairs if same_header and not same}
        if differing - restless or (named and len(distinct) > 1):
            headers.append(name)
            unalike |= differing
            alike |= {
                family(call.path)
                for call, same_header, same in pairs
                if same and not same_header and call.response_json
            }
        elif named:
            only[name] = values[0]
    return Tenants(tuple(headers), only, frozenset(alike - unalike))
