"""Grouping sites into kinds: two sites show one kind when they have shown the same entities."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations

from rea_env.jsonvalue import Json, Path, dig, same
from rea_env.learn import names
from rea_env.learn.observe.calls import Call, route_of
from rea_env.learn.observe.records import Kind, Site
from rea_env.learn.observe.sites import around, own_id, scalar_paths
from rea_env.learn.values import is_moment, is_opaque, is_scalar, is_telling
from rea_env.runtime.store import key_text

Flat = dict[Path, Json]
Handle = tuple[Path, str]

# Enough objects of one site to recognize it by; more would only cost time.
_SAMPLE = 60


class Sample:
    """A site's different objects, found again by their telling values."""

    def __init__(self, objects: Iterable[Json]) -> None:
        self._objects: list[tuple[Flat, list[Handle]]] = []
        self._index: dict[Handle, list[Flat]] = {}
        self.members: set[str] = set()
        seen: list[Json] = []
        for value in objects:
            if len(seen) >= _SAMPLE:
                break
            if value not in seen:
                seen.append(value)
                self._add(value)

    def _add(self, value: Json) -> None:
        flat = dict(scalar_paths(value))
        self._objects.append((flat, handles := list(_handles(flat))))
        self.members.update(value)
        for handle in handles:
            self._index.setdefault(handle, []).append(flat)

    def shares_entities(self, other: Sample) -> bool:
        """Whether most objects that have a namesake in `other` agree with it."""
        if 2 * len(self.members & other.members) < min(len(self.members), len(other.members)):
            return False
        met = agreed = 0
        for flat, handles in self._objects:
            namesakes = [twin for handle in handles for twin in other._index.get(handle, ())]
            met += bool(namesakes)
            agreed += any(_one_entity(flat, twin) for twin in namesakes)
            if agreed >= 4 or met - agreed >= 8:
                break
        return agreed > 0 and 2 * agreed >= met


def sample_of(site: Site) -> Sample:
    # Writes come late, so both ends are needed.
    objects = [value for _, value in site.objects]
    half = _SAMPLE // 2
    return Sample(objects if len(objects) <= _SAMPLE else [*objects[:half], *objects[: half - 1 : -1]])


def _handles(flat: Flat) -> Iterator[Handle]:
    ranks = ((names.key_rank(path[-1]), path) for path in flat)
    ranked = sorted(
        (len(path), rank, path) for rank, path in ranks if rank is not None and is_scalar(flat[path])
    )
    if not ranked:
        yield from [
            (path, value) for path, value in flat.items() if type(value) is str and is_telling(value)
        ][:3]
    plain = bool(ranked) and ranked[0][0] == 1 and names.is_id(ranked[0][2][0])
    for *_, path in ranked[: 1 if plain else 3]:
        yield path, key_text(flat[path])


def _one_entity(left: Flat, right: Flat) -> bool:
    agreement = disagreement = 0.0
    for path, value in left.items():
        if path not in right:
            continue
        identifies = len(path) == 1 and names.is_id(path[0])
        if not same(value, right[path]):
            if identifies:
                return False
            disagreement += 0.5 if is_moment(value) or not is_telling(value) else 1
        elif identifies and is_opaque(value):
            return True
        elif is_moment(value):
            agreement += 0.4
        elif is_telling(value) or identifies:
            agreement += 1 if len(path) == 1 or is_opaque(value) else 0.2
        elif len(path) == 1 and is_scalar(value) and value != 0:
            agreement += 0.3
    if disagreement == 0 and agreement >= 1 and (left.keys() == right.keys() or _spelled_from(left, right)):
        return True
    return agreement >= 1.8 and agreement > 2 * disagreement


def _spelled_from(summary: Flat, whole: Flat) -> bool:
    """Whether a short copy's text is made of the entity's, as a full name is of two names."""
    words = {word for value in whole.values() if type(value) is str for word in value.split()}
    texts = [value for path, value in summary.items() if type(value) is str and not names.is_id(path[-1])]
    return bool(texts) and all(word in words for text in texts for word in text.split())


def cluster(sites: list[Site]) -> list[Kind]:
    """The kinds that these sites show. A site that only answers writes makes no kind by itself."""
    _lift(sites)
    samples = {site: sample_of(site) for site in sites}
    groups = {site: [site] for site in sites}
    for left, right in combinations(sites, 2):
        if groups[left] is not groups[right] and (
            samples[left].shares_entities(samples[right])
            or samples[right].shares_entities(samples[left])
            or _on_one_route(left, right, samples[left], samples[right])
        ):
            merged = groups[left] + groups[right]
            groups.update(dict.fromkeys(merged, merged))
    kinds = []
    for group in {id(group): group for group in groups.values()}.values():
        kind = Kind([site for site in sites if site in group])
        if any(not site.answers_a_write for site in group):
            _unwrap_singles(kind)
            kind.key = choose_key(kind)
        if kind.key and not _is_one_changing_answer(kind):
            kinds.append(kind)
            for site in group:
                site.kind = kind
    return kinds


def _is_one_changing_answer(kind: Kind) -> bool:
    """Whether one request gave objects with different ids, which are then no ids."""
    site, *others = kind.sites
    lines = {call.line for call in site.calls}
    ids = {str([dig(value, path) for path in kind.key]) for _, value in site.objects}
    return not others and site.role == "item" and len(lines) == 1 and len(ids) > 1


def _on_one_route(left: Site, right: Site, one: Sample, other: Sample) -> bool:
    if left.tool.operation or right.tool.operation:
        return False
    routes = [_without_trailing_parameters(route_of(site.tool)) for site in (left, right)]
    shared = len(one.members & other.members)
    shorter, longer = sorted(routes, key=len)
    if (
        shorter
        and shorter == longer[:-1]
        and one.members == other.members
        and {left.role, right.role} == {"item", "list"}
    ):
        return len(longer) == len(route_of((left if left.role == "list" else right).tool))
    return (
        routes[0] == routes[1]
        and 2 * shared > min(len(one.members), len(other.members))
        and (shared > 1 or one.members == other.members)
    )


def _without_trailing_parameters(route: tuple[str, ...]) -> tuple[str, ...]:
    while route and route[-1] == "{}":
        route = route[:-1]
    return route


def _lift(sites: list[Site]) -> None:
    """Widen a site that stopped at an inner object, when lists show that object as part of an entity."""
    listed = [max((value for _, value in site.objects), key=len) for site in sites if site.role == "list"]
    for site in sites:
        outer = dig(site.objects[0][0].body, site.path[:-1])
        if site.role != "item" or not site.path or len(outer) < 2:
            continue
        if any(
            site.path[-1] in other and not own_id(other) and outer.keys() <= other.keys() for other in listed
        ):
            site.path = site.path[:-1]
            site.objects = [(call, dig(call.body, site.path)) for call, _ in site.objects]


def _unwrap_singles(kind: Kind) -> None:
    """Some applications wrap even one entity in a list."""
    lists = [site for site in kind.sites if site.role == "list"]
    for site in lists:
        single = all(len(site.elements(call)) == 1 for call in site.calls)
        own = route_of(site.tool)[-1:] == ("{}",)
        named = own and all(call.path_values[-1] in map(key_text, v.values()) for call, v in site.objects)
        unpaged = not site.tool.query_parameter_names and route_of(site.tool)[-1:] in (("me",), ("current",))
        if single and (named or unpaged or site.answers_a_write):
            site.role, site.path, site.entity_path = "item", (*site.path, 0, *site.entity_path), ()


def choose_key(kind: Kind) -> tuple[Path, ...]:
    """The fields that identify an entity: a plain id, else what item reads ask by, else what is distinct."""
    objects = [(site, call, value) for site in kind.sites for call, value in _whole_objects(site)]
    objects = objects if len(objects) <= 300 else objects[:: len(objects) // 150]
    if not objects:
        return ()
    flats = [dict(scalar_paths(value)) for *_, value in objects]
    lists: dict[Call, list[Flat]] = {}
    for (site, call, _), flat in zip(objects, flats, strict=True):
        if site.role == "list":
            lists.setdefault(call, []).append(flat)
    usual = [
        path
        for path in max(flats, key=len)
        if 10 * sum(is_scalar(flat.get(path)) for flat in flats) >= 7 * len(flats)
    ]

    def distinct(key: tuple[Path, ...]) -> bool:
        tuples = (
            [tuple(f[p] for p in key) for f in group if all(p in f for p in key)] for group in lists.values()
        )
        return all(len(set(each)) == len(each) for each in tuples)

    ranked = sorted(
        (p for p in usual if names.key_rank(p[-1]) is not None), key=lambda p: (len(p), names.key_rank(p[-1]))
    )
    plain = [(path,) for path in ranked if len(path) == 1 and names.is_id(path[0])]
    asked = sorted(
        (key for site in kind.reads("item") for key in _asked_by(site, usual)),
        key=lambda key: _rank(key, ranked),
    )
    if not ranked and not any(asked):
        return ()
    pairs = combinations(
        [*ranked, *(p for p in usual if p not in ranked and not is_moment(flats[0].get(p)))][:6], 2
    )
    candidates = [*plain, *asked, *((path,) for path in ranked), *pairs]
    return next((key for key in candidates if key and distinct(key)), ())


def _whole_objects(site: Site) -> list[tuple[Call, Json]]:
    return [(call, value) for call, value in site.objects if call not in site.partial] or site.objects


def _rank(key: tuple[Path, ...], ranked: list[Path]) -> int:
    return min((ranked.index(path) for path in key if path in ranked), default=len(ranked))


def _asked_by(site: Site, usual: list[Path]) -> list[tuple[Path, ...]]:
    """The keys by which an item read may ask: what it sends beside its path, else its last path values."""
    objects = _whole_objects(site)
    places = [place for place, _ in objects[0][0].scalars]

    def fields(asked: list[Path]) -> tuple[Path, ...]:
        key = []
        for place in asked:
            sent = [(key_text(dig(call.sent, place)), value) for call, value in objects]
            fits = [path for path in usual if all(key_text(dig(value, path)) == text for text, value in sent)]
            fits = fits or [
                path for path in usual if all(around(dig(value, path), text) for text, value in sent)
            ]
            key += sorted(
                fits, key=lambda path: (names.plain(path[-1]) != names.plain(place[-1]), len(path))
            )[:1]
        return tuple(dict.fromkeys(key))

    own = [place for place in places if place[0] != "path"]
    return [fields(own)] if own else [fields(places[-count:]) for count in range(1, len(places) + 1)]
