"""Entities that may exist, although no answer showed them.

A book holds `"author_id": 9`, and no read shows author 9. `GET /authors/9` must then not answer 404.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rea_env import lexicon
from rea_env.jsonvalue import Path, leaves, put
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.records import Instance, Kind, Location
from rea_env.learn.observe.routes import Route, Routes
from rea_env.lexicon import queries

# A list with a multiple of this many entities may be a full page, with more behind it.
_ROUND = 5


class Unseen(NamedTuple):
    """How to tell that an entity which a route does not find exists all the same."""

    #: The values by which other entities refer to one, apart from those that a recorded call asked for.
    texts: list[str]
    #: Kinds that hold the same entities under the same names, shown too differently to be taken for one.
    twins: list[Kind]


def is_seen_whole(kind: Kind) -> bool:
    """Whether lists showed the whole collection, as far as their totals and lengths tell.

    `{"total": 40, "items": [...]}` did if 40 entities were listed. A plain list without a total did if its
    length is no page size, and no other read showed an entity that it lacks.
    """
    starting = {each for each in kind.instances if each.timeline is None}
    lists = [(each, call) for each in kind.reads("list") if not each.tool.params for call in each.calls]
    lists = [(location, call) for location, call in lists if not call.epoch]
    if not starting <= {instance for location, call in lists for instance in location.shown[call]}:
        return False
    if totals := [total for location, call in lists for total in _totals(location, call)]:
        return max(totals) <= len(starting)
    return any(not call.scalars for _, call in lists) and (
        len(starting) % _ROUND > 0
        or any(len(location.shown[call]) < len(starting) for location, call in lists)
    )


def shows_all(location: Location, call: Call) -> bool:
    """Whether a list had no filter, and room for every entity, as in `?limit=50` with `"total": 17`."""
    unfiltered = all(queries.SIZE.fullmatch(lexicon.plain(place[-1])) for place, _ in call.scalars)
    return unfiltered and max(_totals(location, call), default=-1) == len(location.shown[call])


def _totals(location: Location, call: Call) -> list[int]:
    members = leaves(put(call.body, location.path, None))
    said = [
        *((lexicon.last_name(path), str(value)) for path, value in members),
        *call.exchange.response_headers,
    ]
    return [
        int(text)
        for name, text in said
        if text.isdecimal() and len(text) < 12 and queries.TOTAL.fullmatch(lexicon.plain(name))
    ]


def ids_without_copies(kinds: Iterable[Kind]) -> Iterator[tuple[Instance, Path]]:
    """The fields that should hold a copy, of an entity of which answers only ever showed the id."""
    for kind in kinds:
        for slot, member in {s: m for each in kind.locations for s, m in each.bare.items()}.items():
            known = kind.embeds[slot].holders((member,)) if slot in kind.embeds else {}
            for instance in kind.instances:
                copied = any(slot not in each.location.bare for each in instance.sightings)
                if not copied and not instance.texts((*slot, member)) <= known.keys():
                    yield instance, slot


def find_unseen(kinds: list[Kind], routes: Routes, calls: list[Call]) -> dict[Route, Unseen]:
    mentioned: dict[tuple[str, object], set[str]] = {}
    for kind, link in ((each, one) for each in kinds for one in each.links.values()):
        texts = (text for each in kind.instances if not each.born for text in each.texts(link.paths[0]))
        mentioned.setdefault((link.target, link.keys), set()).update(texts)
    asked: dict[Route, set[str]] = {route: set() for route in routes}
    for call, route in ((each, one) for each in calls for one in routes.chain(each.tool)):
        asked[route].add(route.last_text(call))
    found = {}
    for route in (route for route in routes if len(route.matches) == 1 and not route.kind.scoped_by):
        paths, kind = route.matches[0], route.kind
        known = {text for path in paths for text in kind.holders(path)}
        named = {text for path in paths for text in mentioned.get((kind.name, (path,)), ())}
        twins = [
            other
            for other in kinds
            if other is not kind and other.noun == kind.noun and len(other.key) == 1
            if any(not text.isdigit() for text in known & other.holders(other.key[0]).keys())
        ]
        found[route] = Unseen(sorted(named - known - asked[route] - {"", "0", "-1", "false"}), twins)
    return found
