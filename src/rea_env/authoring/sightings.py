"""Rows, found straight in recorded answers and sorted into tables.

This needs no learned model, so it also serves an application that the learner misreads.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from urllib.parse import unquote

from rea_env.capture.exchange import Exchange
from rea_env.check import RecordedCall
from rea_env.check.places import Place, after_segment, root_of, same_noun
from rea_env.jsonvalue import Json, Path, text_of
from rea_env.lexicon import is_id, key_rank, words

#: A smaller object inside a row, such as `{id, name}`, reads better where it stands.
_EMBEDDED_MEMBERS = 5
#: The share of common members in which two sightings of one row agree, and two rows at most.
_SAME_ROW, _OTHER_ROW = 0.8, 0.5

#: A tool, and the member names that lead to a row in its answers.
Site = tuple[str, tuple[str, ...]]


@dataclass(eq=False)
class Table:
    name: str
    noun: str
    key: str
    #: Whether a key is unique only within one collection.
    scoped: bool
    #: The collections that differ only by their parent, as `/lists/1/cards` and `/lists/2/cards` do.
    nested: frozenset[str]


@dataclass(eq=False)
class Sighting:
    """One row in one answer."""

    call: RecordedCall
    path: Path
    value: dict[str, Json]
    key_member: str
    #: Whether it lies within another row.
    embedded: bool
    table: Table = field(init=False)
    #: The members that this site always leaves null, where others show an object.
    blank: frozenset[str] = frozenset()

    @property
    def site(self) -> Site:
        return self.call.tool or "", tuple(step for step in self.path if isinstance(step, str))

    @property
    def key(self) -> str:
        return text_of(self.value[self.key_member])

    @property
    def is_item(self) -> bool:
        """Whether the answer is this one row, perhaps in a wrapper."""
        return not self.embedded and not any(isinstance(step, int) for step in self.path)

    @cached_property
    def position(self) -> int | None:
        """The segment of the request's path that names this row: by its key, or at the end by its name."""
        segments = segments_of(self.call.exchange) if self.is_item else []
        exchange = self.call.exchange
        if segments and (
            segments[-1] == self.key or (exchange.method != "POST" and segments[-1] in self.value.values())
        ):
            return len(segments) - 1
        # `/loans/7/renew` acts on loan 7, while it is chance if `/books/7/loans` makes one with that number.
        acts = self.call.writes and exchange.status != 201
        return next((index for index, segment in enumerate(segments) if acts and segment == self.key), None)

    @cached_property
    def collection(self) -> str:
        """The request's path, up to the row's own key."""
        return "/" + "/".join(segments_of(self.call.exchange)[: self.position])

    @property
    def noun(self) -> str:
        root = root_of(self.call.exchange)
        if self.embedded:
            return root.along(self.path).noun
        # An action such as `/loans/7/renew` answers with the loan.
        return (
            root.noun if self.position is None else list(named_in_path(self.call.exchange))[self.position][0]
        )


def segments_of(exchange: Exchange) -> list[str]:
    return [unquote(one) for one in exchange.path.removesuffix(".json").split("/") if one]


def named_in_path(exchange: Exchange) -> Iterator[tuple[str, str]]:
    """Each segment after the noun that it would be a key of: `/pets/7` gives `pet` and `7`."""
    place = Place()
    for segment in segments_of(exchange):
        yield place.noun, segment
        place = after_segment(place, segment)


def find_rows(calls: Sequence[RecordedCall]) -> list[Sighting]:
    """Every sighting, in the order of the calls, an embedded row before the one that holds it."""
    answered = [call for call in calls if call.exchange.succeeded]
    # A member that repeats the end of the path is a key, whatever it is called.
    addressed = {
        name
        for call in answered
        if isinstance(call.exchange.response_json, dict) and not any(map(is_id, call.exchange.response_json))
        for name, value in call.exchange.response_json.items()
        if _is_key(value) and [str(value)] == segments_of(call.exchange)[-1:]
    }
    sightings = [
        one for call in answered for one in _walk(call, call.exchange.response_json, (), False, addressed)
    ]
    sites: dict[Site, list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        sites[sighting.site].append(sighting)
    taken: Counter[str] = Counter()
    for group in sorted(_alike(list(sites.values())), key=len, reverse=True):
        table = _table_of(group, taken)
        filled = {(one.site, name) for one in group for name, value in one.value.items() if value is not None}
        objects = {name for one in group for name, value in one.value.items() if isinstance(value, dict)}
        for one in group:
            one.table = table
            one.blank = frozenset(
                name for name in objects & one.value.keys() if (one.site, name) not in filled
            )
    return sightings


def _is_key(value: Json) -> bool:
    return type(value) in (int, str) and value != ""


def _walk(call: RecordedCall, value: Json, path: Path, inside: bool, keys: set[str]) -> Iterator[Sighting]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _walk(call, item, (*path, index), inside, keys)
    elif isinstance(value, dict):
        key = None
        if len(value) >= (_EMBEDDED_MEMBERS if inside else 2):
            key = _key_member(call, value, path, inside, keys)
        for name, one in value.items():
            yield from _walk(call, one, (*path, name), inside or key is not None, keys)
        if key is not None:
            yield Sighting(call, path, value, key, inside)


def _key_member(
    call: RecordedCall, value: dict[str, Json], path: Path, embedded: bool, addressed: set[str]
) -> str | None:
    root = root_of(call.exchange)
    if root.envelope and not path:
        return None
    place = root.along(path)
    names = [name for name, one in value.items() if _is_key(one)]
    ranked = sorted(
        (name for name in names if key_rank(name) is not None), key=lambda name: key_rank(name) or 0
    )
    places = {name: Place().within(name) for name in ranked}
    # `owner_id` is a key only in an owner.
    keys = [
        name for name, at in places.items() if is_id(name) or (at.holds_id and same_noun(at.noun, place.noun))
    ]
    keys += [name for name in names if name in addressed]
    keys += [name for name, at in places.items() if not (embedded or at.holds_id)]
    return next(iter(keys), None)


def _agreement(one: Sighting, other: Sighting) -> tuple[int, int]:
    """In how many of their common members, besides the key, two sightings agree; and of how many."""
    common = [
        name
        for name, value in one.value.items()
        if value and other.value.get(name) and name != one.key_member and not isinstance(value, list | dict)
    ]
    return sum(one.value[name] == other.value[name] for name in common), len(common)


def _alike(sites: list[list[Sighting]]) -> list[list[Sighting]]:
    """The sites joined into tables: those that show the same rows, or like rows under one noun."""
    firsts = [{one.key: one for one in reversed(site)} for site in sites]
    members = [{name for one in site for name in one.value} for site in sites]
    nouns = [Counter(one.noun for one in site).most_common(1)[0][0] for site in sites]
    group = list(range(len(sites)))
    for left, right in combinations(range(len(sites)), 2):
        shared = len(members[left] & members[right])
        if group[left] == group[right] or 2 * shared < min(len(members[left]), len(members[right])):
            continue
        pairs = [_agreement(firsts[left][k], firsts[right][k]) for k in firsts[left].keys() & firsts[right]]
        agreed, compared = sum(one for one, _ in pairs), sum(one for _, one in pairs)
        one_tool = sites[left][0].call.tool == sites[right][0].call.tool
        one_noun = nouns[left] == nouns[right] and shared > 1 and not one_tool
        if one_noun or (compared and agreed >= _SAME_ROW * compared):
            group = [group[left] if one == group[right] else one for one in group]
    tables: dict[int, list[Sighting]] = defaultdict(list)
    for number, site in zip(group, sites, strict=True):
        tables[number] += site
    return list(tables.values())


def _table_of(sightings: list[Sighting], taken: Counter[str]) -> Table:
    outer = [one for one in sightings if not one.embedded]
    # An item's path names its table best, and a route such as `/me` worst.
    first = min(sightings, key=lambda one: (one.position is None, one.is_item, one.embedded))
    met = {word for one in sightings for word in (*one.collection.split("/"), *one.site[1])}
    naming = [word for word in sorted(met) if first.noun and Place().within(word).noun == first.noun]
    # `users`, rather than `user` or `current-user`.
    fallback = first.noun or first.collection.rpartition("/")[2] or "_".join(first.site[1][-1:])
    word = min(naming, key=lambda word: (len(words(word)), -len(word)), default=fallback)
    name = re.sub(r"[^a-z0-9]+", "_", word.lower()).strip("_")[:60] or "rows"
    taken[name] += 1
    name += f"-{taken[name]}" * (taken[name] > 1)
    nested = _nested_collections(outer)
    return Table(name, first.noun, first.key_member, _keys_recur(outer, nested), nested)


def _nested_collections(sightings: list[Sighting]) -> frozenset[str]:
    """Those that differ only by their parent, unless a member of the rows names the parent anyway."""
    siblings: dict[tuple[int, str], set[str]] = defaultdict(set)
    for one in sightings:
        siblings[one.collection.count("/"), one.collection.rpartition("/")[2]].add(one.collection)
    nested = frozenset(one for alike in siblings.values() if len(alike) > 1 for one in alike)
    naming_parent = [
        {name for name, value in one.value.items() if _is_key(value) and f"/{value}/" in one.collection}
        for one in sightings
        if one.collection in nested
    ]
    return frozenset() if not nested or set.intersection(*naming_parent) else nested


def _keys_recur(sightings: list[Sighting], nested: frozenset[str]) -> bool:
    """Whether one key names different rows under different parents."""
    firsts: dict[tuple[int, str], Sighting] = {}
    for one in sightings:
        if one.collection in nested:
            first = firsts.setdefault((one.call.exchange.timeline, one.key), one)
            agreed, compared = _agreement(first, one)
            if first.collection != one.collection and compared and agreed <= _OTHER_ROW * compared:
                return True
    return False
