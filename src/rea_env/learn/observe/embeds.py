"""Finding the copies of entities that other entities embed.

GET /books/1   {"id": 1, "author": {"id": 4, "name": "Jane Austen"}}       `author` holds a copy
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from rea_env import lexicon
from rea_env.jsonvalue import Json, Path, dig, dumps
from rea_env.learn.observe.calls import START, Call, route_of
from rea_env.learn.observe.locations import Placed, around, own_id
from rea_env.learn.observe.nouns import name_of
from rea_env.learn.observe.records import Kind, Location, identity_of
from rea_env.learn.observe.samples import Sample, sample_of
from rea_env.learn.observe.sightings import copies_at
from rea_env.learn.values import NUMBERS, is_opaque, is_scalar
from rea_env.runtime.store import key_text

# Copies inside copies are followed this deep, and objects inside an entity this deep.
_ROUNDS = 3
_DEPTH = 3
# Bounds on the work: recent holders among which a repeat is skipped, and holders checked for pointers.
_RECENT = 40
_SAMPLE = 30


class Embedding(NamedTuple):
    holder: Location
    location: Location
    #: A new kind, without locations, for shared entities that no route shows alone.
    target: Kind


class Writes:
    """The entities that writes name or answer with, which reads may show only inside others."""

    def __init__(self, calls: list[Call], unmatched: list[Location]) -> None:
        self._answers = {location: sample_of(location) for location in unmatched}
        #: `("item", "7")` for a write to `/cards/2/items/7` or `/checklist-items/7`.
        self._named = {
            (lexicon.stem(noun), call.path_values[-1])
            for call in calls
            if call.writes and (route := route_of(call.tool))[1:] and route[-1] == "{}"
            for noun in (route[-2], *lexicon.words(route[-2])[-1:])
        }

    def name_one(self, slot: Path, ids: Iterable[Json]) -> bool:
        return any((lexicon.stem(lexicon.last_name(slot)), key_text(each)) in self._named for each in ids)

    def answering_with(self, copies: list[Location]) -> list[Location]:
        sample = Sample(value for copy in copies for call, value in copy.objects[::-1])
        return [location for location, own in self._answers.items() if own.shares_entities(sample)]


def find_embeds(kinds: list[Kind], writes: Writes) -> list[Embedding]:
    """Every field that holds copies, at every location, and then those inside the copies."""
    samples = {kind: [sample_of(each) for each in kind.locations] for kind in kinds if not kind.is_document}
    locations = {kind: list(kind.locations) for kind in kinds}
    decided: dict[tuple[Kind, Path], Kind | None] = {}
    found: list[Embedding] = []
    pending = [(kind, location) for kind in kinds for location in kind.locations]
    for _ in range(_ROUNDS):
        candidates: dict[tuple[Kind, Path], dict[Location, Placed]] = {}
        for kind, holder in pending:
            for slot, objects in _nested(holder).items():
                candidates.setdefault((kind, slot), {})[holder] = objects
        pending = []
        for (kind, slot), held in sorted(candidates.items(), key=lambda pair: len(pair[0][1])):
            if any(decided.get((kind, slot[:length])) for length in range(1, len(slot))):
                continue
            copies = [Location(each.tool, "embedded", slot, (), held[each], holder=each) for each in held]
            if (kind, slot) not in decided:
                decided[kind, slot] = target = _target(kind, locations, copies, samples, writes)
                if target:
                    samples.setdefault(target, []).append(
                        Sample(v for each in held.values() for _, v in each)
                    )
            if target := decided[kind, slot]:
                found += (Embedding(holder, copy, target) for holder, copy in zip(held, copies, strict=True))
                locations.setdefault(target, []).extend(copies)
                pending += ((target, copy) for copy in copies)
    return found


def _nested(holder: Location) -> dict[Path, Placed]:
    found: dict[Path, Placed] = {}
    seen: list[Json] = []
    for call, value in holder.objects:
        if value not in seen[-_RECENT:]:
            seen.append(value)
            for slot, copy in _objects_in(value, ()):
                found.setdefault(slot, []).append((call, copy))
    return found


def _objects_in(value: Json, path: Path) -> Iterator[tuple[Path, Json]]:
    for name, member in value.items():
        if type(member) is dict and member:
            yield (*path, name), member
            if len(path) + 1 < _DEPTH and not own_id(member):
                yield from _objects_in(member, (*path, name))
        elif type(member) is list and member and type(member[0]) is dict:
            yield from (((*path, name), item) for item in member if type(item) is dict)


def _target(
    holder: Kind,
    locations: dict[Kind, list[Location]],
    copies: list[Location],
    samples: dict[Kind, list[Sample]],
    writes: Writes,
) -> Kind | None:
    slot = copies[0].path
    if any(key[: len(slot)] == slot for key in holder.key):
        return None
    # The ids that stand for copies in some locations have nothing to be recognized by.
    whole = [copy for copy in copies if copy.holder and slot not in copy.holder.bare]
    objects = [value for copy in whole or copies for _, value in copy.objects]
    richest, sample = max(objects, key=len), Sample(objects)
    able = [kind for kind in samples if all(is_scalar(dig(richest, key)) for key in kind.key)]
    able = [kind for kind in able if not _only_points_at(kind, holder, locations[holder], slot)]
    able = [kind for kind in able if not _are_lines(kind, locations[kind], copies)]
    able.sort(key=lambda kind: not lexicon.refers_to(lexicon.last_name(slot), kind.noun))
    for as_copies, kind in product((False, True), able if len(richest) > 1 else ()):
        if any(sample.shares_entities(other, as_copies=as_copies) for other in samples[kind]):
            return kind
    if _are_stubs(objects, richest):
        shares = {kind: _share_known(kind, locations[kind], objects) for kind in able}
        if target := _stub_target(holder, slot, objects, shares):
            return target
    # An author under many posts is an entity, even if no route shows authors.
    identity = own_id(richest)
    if not identity or len(richest) < 2:
        return None
    # So is a card's checklist item, if `PATCH /items/7` changes it.
    written = writes.name_one(slot, (each.get(identity) for each in objects)) or writes.answering_with(copies)
    if not written and not _is_shared(holder, locations[holder], slot, identity):
        return None
    noun, name = name_of(copies[:1], {kind.name for kind in locations})
    return Kind([], name, noun, ((identity,),))


def _are_lines(kind: Kind, locations: list[Location], copies: list[Location]) -> bool:
    """Whether objects only name a kind's entities, beside figures of their own, as an order's lines do.

    In `{"sku": "M8", "qty": 4}` the `qty` is no field of the part: no read of a part shows it, and it varies.
    """
    objects = [value for copy in copies for _, value in copy.objects]
    fields = {name for each in locations if each.role != "embedded" for name in each.richest}
    figures = {name for value in objects for name, held in value.items() if type(held) in NUMBERS} - fields
    varying = any(len({key_text(value.get(name)) for value in objects}) > 1 for name in figures)
    return bool(fields) and varying and not lexicon.is_id(kind.key[0][-1])


def _are_stubs(objects: list[Json], richest: Json) -> bool:
    """Whether objects hold only keys and links, and tags such as `"type": "user"` that never vary."""
    tags = {name for name in richest if all(value.get(name) == richest[name] for value in objects)}
    identity = own_id(richest)
    return all(
        (lexicon.key_rank(name) is not None and lexicon.plain(name) != "name")
        or (identity and name in tags and identity not in tags)
        or (identity and around(member, key_text(richest[identity])))
        for name, member in richest.items()
    )


def _stub_target(holder: Kind, slot: Path, objects: list[Json], shares: dict[Kind, float]) -> Kind | None:
    """The kind that objects like `{"id": 3}` stand for, which have no content to be recognized by."""
    for kind in (kind for kind, share in shares.items() if share > 0.5):
        opaque = is_opaque(dig(max(objects, key=len), kind.key[0]))
        if opaque or any(lexicon.refers_to(step, kind.noun) for step in slot):
            return kind
    # With no name to go by, it takes several ids that one kind alone has all of.
    whole = [kind for kind, share in shares.items() if share == 1 and kind is not holder]
    return whole[0] if len(whole) == 1 and len(set(map(dumps, objects))) > 2 else None


def _only_points_at(kind: Kind, holder: Kind, locations: list[Location], slot: Path) -> bool:
    """Whether objects hold a kind's key without being copies: they name their holder, or share the key."""
    for value in (value for location in locations for _, value in location.objects[:_SAMPLE]):
        keys = [identity_of(kind, copy) for copy in copies_at(value, slot)]
        if len(set(keys)) < len(keys) or (kind is holder and identity_of(kind, value) in keys):
            return True
    return False


def _share_known(kind: Kind, locations: list[Location], objects: list[Json]) -> float:
    """How many of some objects that hold only an id name an entity of this kind."""
    held = {key_text(dig(value, kind.key[0])) for location in locations for _, value in location.objects}
    return sum(key_text(dig(value, kind.key[0])) in held for value in objects) / len(objects)


def _is_shared(holder: Kind, locations: list[Location], slot: Path, identity: str) -> bool:
    """Whether one copy shows under two holders. What each holder has for itself stays part of it."""
    firsts: dict[tuple[str, int], tuple[Json, Json]] = {}
    for call, value in (placed for location in locations for placed in location.objects):
        for copy in (copy for copy in copies_at(value, slot) if is_scalar(copy.get(identity))):
            text, own = key_text(copy[identity]), identity_of(holder, value)
            first, other = firsts.get((text, START)) or firsts.setdefault((text, call.branch), (copy, own))
            # Line 1 of two orders has one id and different content.
            if own != other and 2 * sum(copy.get(name) == member for name, member in first.items()) > len(
                copy
            ):
                return True
    return False
