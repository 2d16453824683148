"""How to ask for the page after one that has been read."""

from __future__ import annotations

import re

from rea_env.capture.exchange import Exchange
from rea_env.capture.urls import parse_query
from rea_env.explore import values
from rea_env.explore.route import Route, members_of
from rea_env.explore.spellings import CURSORS, role_of
from rea_env.jsonvalue import dig, put
from rea_env.lexicon import last_name, plain
from rea_env.manifest.tools import Sent

_NEXT_LINK = re.compile(r'<([^>]*)>\s*;\s*rel="?next')
_ONWARD = re.compile(r"next|(^|end)cursor$|hasmore")


def next_pages(route: Route, sent: Sent, exchange: Exchange) -> list[Sent]:
    """The call, or a few guesses at it. Of a link only the query is used, so it leads nowhere else."""
    headers, rows = dict(exchange.response_headers), route.things(exchange, nested=False)
    onward = [
        (place, value)
        for place, value in members_of(exchange.response_json)
        if value and any(_ONWARD.search(plain(step)) for step in place)
    ]
    tokens = [(place, value) for place, value in onward if type(value) is str]
    links = [*_NEXT_LINK.findall(headers.get("link", "")), headers.get("next-page", "")]
    for link in (*links, *(value for _, value in tokens)):
        if "?" in link:
            return [{**sent, "query": parse_query(link.partition("?")[2])}]
    places = {role_of(place): place for place in (*route.hints, *route.members)}
    for role, start, step in (("page", 1, 1), ("offset", 0, len(rows))):
        if role in places and rows and not (tokens and "cursor" in places):
            number = int(values.number_of(dig(sent, places[role]) or start) or start) + step
            return [put(sent, places[role], str(number) if places[role][0] == "query" else number)]
    if not (onward and rows):
        return []
    # A list that only says that it has more goes on after its last row.
    place, cursor = tokens[0] if tokens else (("cursor",), rows[-1].id)
    own_name = re.sub(r"^next_?(.)", lambda match: match[1].lower(), last_name(place))
    guesses = filter(route.may_take, [(*route.base, name) for name in dict.fromkeys([own_name, *CURSORS])])
    return [put(sent, one, cursor) for one in ([places["cursor"]] if "cursor" in places else guesses)]
