"""The headers that carry data: totals, page links and the address of what was created."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import unquote

from rea_env.check.calls import RecordedCall
from rea_env.check.places import is_serial, root_of
from rea_env.check.standins import StandIns
from rea_env.jsonvalue import Json

Headers = Iterable[tuple[str, str]]

_PAGING = re.compile(r"(?:^|-)(?:total|count|pag(?:e|inat)|cursor|offset|has-?more)")
#: These count requests, queries or seconds, which no copy reproduces.
_METERING = re.compile(r"rate-?limit|quota|time|retry|cache|quer(?:y|ies)|request|speed")
_PAGE_LINK = re.compile(r'<([^>]*)>[^<]*?\brel="?(next|prev|previous|first|last)\b')
_ORIGIN = re.compile(r"^https?://[^/?]+")


def data_headers(headers: Headers) -> dict[str, Json]:
    """By lower-case name. `link` is an object of the page links, and URLs have one spelling."""
    found: dict[str, Json] = {}
    for name, value in headers:
        name = name.lower()
        if name == "link":
            for url, relation in _PAGE_LINK.findall(value):
                found.setdefault(name, {})[relation] = _plain_url(url)
        elif name in ("location", "content-range") or (_PAGING.search(name) and not _METERING.search(name)):
            found[name] = _plain_url(value)
    return found


def _plain_url(url: str) -> str:
    """Without its origin, decoded, and with its parameters in order of name."""
    path, mark, query = _ORIGIN.sub("", url).partition("?")
    pairs = sorted(query.replace("+", " ").split("&"), key=lambda pair: pair.partition("=")[0])
    return unquote(path + mark + "&".join(pairs))


def adopt_from_headers(stand_ins: StandIns, call: RecordedCall, headers: Headers) -> None:
    """A cursor, a new id or a version may appear nowhere else, and later requests send it back."""
    ours = {name.lower(): value for name, value in headers}
    for name, recorded in call.exchange.response_headers:
        if name not in ours:
            continue
        stand_ins.adopt_cursors(recorded, ours[name])
        if name == "etag":
            stand_ins.adopt_text(recorded, ours[name])
        elif name == "location" and call.writes:
            parent, _, theirs = recorded.rstrip("/").rpartition("/")
            own = ours[name].rstrip("/").rpartition("/")[2]
            place = root_of(replace(call.exchange, path=parent)).within("id")
            if is_serial(theirs) and is_serial(own):
                stand_ins.adopt_serial(theirs, own, place.noun)
            else:
                stand_ins.accepts(theirs, own, place)
