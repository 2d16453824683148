"""Choosing the fields that identify a kind's entities."""

from __future__ import annotations

from collections.abc import Set
from itertools import combinations

from rea_env import lexicon
from rea_env.jsonvalue import Json, Path, dig
from rea_env.learn.observe.calls import Call, route_of
from rea_env.learn.observe.locations import around, scalar_paths
from rea_env.learn.observe.nouns import name_of
from rea_env.learn.observe.records import Location
from rea_env.learn.observe.samples import Flat
from rea_env.learn.values import is_moment, is_opaque, is_scalar
from rea_env.runtime.store import key_text

Key = tuple[Path, ...]

# A kind with more objects than this is judged on an even sample of about half as many.
_MOST_OBJECTS = 300
# A key may be missing from short copies, but this many objects have it.
_USUAL_PERCENT = 70
# Composite keys are sought among this many fields.
_PAIRED_FIELDS = 6


def choose_key(group: list[Location], routes: Set[tuple[str, ...]]) -> Key:
    """The fields that identify an entity: a plain id, else what item reads ask by, else what is distinct.

    `routes` holds every prefix of the application's routes.
    """
    objects = [(location, call, value) for location in group for call, value in _whole_objects(location)]
    if not objects:
        return ()
    if len(objects) > _MOST_OBJECTS:
        objects = objects[:: 2 * len(objects) // _MOST_OBJECTS]
    flats = [dict(scalar_paths(value)) for *_, value in objects]
    lists: dict[Call, list[Flat]] = {}
    for (location, call, _), flat in zip(objects, flats, strict=True):
        if location.role == "list":
            lists.setdefault(call, []).append(flat)
    for key in _candidates(group, flats, routes):
        if key and all(_tells_apart(key, elements) for elements in lists.values()):
            return key
    return ()


def _candidates(group: list[Location], flats: list[Flat], routes: Set[tuple[str, ...]]) -> list[Key]:
    usual = [
        path
        for path in max(flats, key=len)
        if 100 * sum(is_scalar(flat.get(path)) for flat in flats) >= _USUAL_PERCENT * len(flats)
    ]
    ranked = [path for path in usual if lexicon.key_rank(path[-1]) is not None]
    ranked.sort(key=lambda path: (len(path), lexicon.key_rank(path[-1])))
    items = (each for each in group if each.role == "item" and not each.answers_a_write)
    # `/members/7` is a member's address, and `/members/find?email=...` only a way to look one up.
    by_path = {
        key: route_of(each.tool)[-1:] == ("{}",)
        for each in sorted(items, key=lambda each: route_of(each.tool)[-1:] == ("{}",))
        for key in _asked_by(each, usual)
    }
    asked = sorted(by_path, key=lambda key: (not by_path[key], _rank(key, ranked)))
    # Where more than one list is about them, a key need not sound like one. It usually comes first.
    addressed = len(group) > 1 or (*route_of(group[0].tool), "{}") in routes
    first: list[Key] = [
        (path,) for path in usual[:1] if addressed and len(path) == 1 and not is_moment(flats[0].get(path))
    ]
    if not ranked and not any(asked):
        return first
    plain = [(path,) for path in ranked if len(path) == 1 and lexicon.is_id(path[0])]
    # Where a new version gets a new row, the id that routes use is the one that lasts.
    plain = [
        key for key in plain if not any(_outlasts(other, key, flats) for other in asked if len(other) == 1)
    ]
    others = [path for path in usual if path not in ranked and not is_moment(flats[0].get(path))]
    pairs = combinations([*ranked, *others][:_PAIRED_FIELDS], 2)
    noun = name_of(group, ())[0]
    own = [(path,) for path in usual if len(path) == 1 and lexicon.is_key_of(path[0], noun)]
    # A few orders may each have another `supplier_id` by chance.
    nouns = {lexicon.stem(route[-1]) for route in routes if route}
    foreign = [(path,) for path in ranked if lexicon.stem(path[-1]) in nouns and lexicon.stem(path[-1])]
    sounding = [(path,) for path in ranked if (path,) not in foreign]
    return [*plain, *asked, *own, *sounding, *first, *foreign, *pairs]


def _outlasts(one: Key, other: Key, flats: list[Flat]) -> bool:
    seen: dict[Json, Json] = {}
    pairs = ((flat.get(one[0]), flat[other[0]]) for flat in flats if other[0] in flat)
    return any(is_opaque(lasting) and seen.setdefault(lasting, value) != value for lasting, value in pairs)


def _tells_apart(key: Key, elements: list[Flat]) -> bool:
    values = [tuple(flat[path] for path in key) for flat in elements if all(path in flat for path in key)]
    return len(set(values)) == len(values)


def _whole_objects(location: Location) -> list[tuple[Call, Json]]:
    return [(call, value) for call, value in location.objects if call not in location.partial] or [
        *location.objects
    ]


def _rank(key: Key, ranked: list[Path]) -> int:
    return min((ranked.index(path) for path in key if path in ranked), default=len(ranked))


def _asked_by(location: Location, usual: list[Path]) -> list[Key]:
    """The keys by which an item read may ask: what it sends beside its path, else its last path values."""
    objects = _whole_objects(location)
    places = [place for place, _ in objects[0][0].scalars]

    def fields(asked: list[Path]) -> Key:
        found = (_field_asked_at(place, objects, usual) for place in asked)
        return tuple(dict.fromkeys(path for path in found if path))

    own = [place for place in places if place[0] != "path"]
    return [fields(own)] if own else [fields(places[-count:]) for count in range(1, len(places) + 1)]


def _field_asked_at(place: Path, objects: list[tuple[Call, Json]], usual: list[Path]) -> Path | None:
    """The field that always equals a sent value, or else is a link that ends with it."""
    sent = [(key_text(dig(call.sent, place)), value) for call, value in objects]
    fits = [path for path in usual if all(key_text(dig(value, path)) == text for text, value in sent)]
    fits = fits or [path for path in usual if all(around(dig(value, path), text) for text, value in sent)]
    return min(
        fits, key=lambda path: (lexicon.plain(path[-1]) != lexicon.plain(place[-1]), len(path)), default=None
    )
