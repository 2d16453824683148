"""Finding the copies of entities that other entities embed."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from rea_env import lexicon
from rea_env.jsonvalue import Json, Path, dig, dumps
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.locations import around, own_id
from rea_env.learn.observe.nouns import name_kinds
from rea_env.learn.observe.records import Kind, Location, identity_of
from rea_env.learn.observe.samples import Sample, sample_of
from rea_env.learn.observe.sightings import copies_at
from rea_env.learn.values import is_opaque, is_scalar
from rea_env.runtime.store import key_text

# Copies inside copies are followed this deep, and objects inside an entity this deep.
_ROUNDS = 3
_DEPTH = 3
# Bounds on the work: recent holders among which a repeat is skipped, and holders checked for pointers.
_RECENT = 40
_SAMPLE = 30


def find_embeds(kinds: list[Kind]) -> None:
    """Add a site for every embedded copy, and a kind for shared entities that no route shows alone."""
    samples = {
        kind: [sample_of(location) for location in kind.locations] for kind in kinds if not kind.is_document
    }
    decided: dict[tuple[Kind, Path], Kind | None] = {}
    pending = [location for kind in kinds for location in kind.locations]
    for _ in range(_ROUNDS):
        candidates: dict[tuple[Kind, Path], list[Location]] = {}
        for holder in pending:
            for location in _nested(holder):
                candidates.setdefault((holder.known_kind, location.path), []).append(location)
        pending = []
        for (kind, slot), locations in sorted(candidates.items(), key=lambda pair: len(pair[0][1])):
            if any(slot[:length] in kind.embeds for length in range(1, len(slot))):
                continue
            if (kind, slot) not in decided:
                decided[kind, slot] = _target(kind, slot, locations, samples, kinds)
            if target := decided[kind, slot]:
                kind.embeds[slot] = target
                for location in locations:
                    assert location.holder is not None
                    location.kind, location.holder.embedded[slot] = target, location
                    target.locations.append(location)
                pending += locations


def _nested(holder: Location) -> Iterator[Location]:
    found: dict[Path, Location] = {}
    seen: list[Json] = []
    for call, value in holder.objects:
        if value in seen[-_RECENT:]:
            continue
        seen.append(value)
        for slot, copy in _objects_in(value, ()):
            if slot not in found:
                found[slot] = Location(holder.tool, "embedded", slot, holder=holder)
            found[slot].objects.append((call, copy))
    return iter(found.values())


def _objects_in(value: Json, path: Path) -> Iterator[tuple[Path, Json]]:
    for name, member in value.items():
        if type(member) is dict and member:
            yield (*path, name), member
            if len(path) + 1 < _DEPTH and not own_id(member):
                yield from _objects_in(member, (*path, name))
        elif type(member) is list and member and type(member[0]) is dict:
            yield from (((*path, name), item) for item in member if type(item) is dict)


def _target(
    holder: Kind, slot: Path, locations: list[Location], samples: dict[Kind, list[Sample]], kinds: list[Kind]
) -> Kind | None:
    if any(key[: len(slot)] == slot for key in holder.key):
        return None
    objects = [placed for location in locations for placed in location.objects]
    richest = max((value for _, value in objects), key=len)
    sample = Sample(value for _, value in objects)
    able = [kind for kind in samples if all(is_scalar(dig(richest, key)) for key in kind.key)]
    able = [kind for kind in able if not _only_points_at(kind, holder, slot)]
    able.sort(key=lambda kind: not lexicon.refers_to(lexicon.last_name(slot), kind.noun))
    for as_copies, kind in product((False, True), able if len(richest) > 1 else ()):
        if any(sample.shares_entities(other, as_copies=as_copies) for other in samples[kind]):
            samples[kind].append(sample)
            return kind
    if _are_stubs(objects, richest) and (target := _stub_target(holder, slot, objects, richest, able)):
        return target
    # An author under many posts is an entity, even if no route shows authors.
    if not (identity := own_id(richest)) or len(richest) < 2 or not _is_shared(holder, slot, identity):
        return None
    kind = Kind([locations[0]], key=((identity,),))
    kinds.append(kind)
    name_kinds(kinds)
    kind.locations.clear()
    samples[kind] = [sample]
    return kind


def _are_stubs(objects: list[tuple[Call, Json]], richest: Json) -> bool:
    """Whether objects hold only keys and links, and tags such as `"type": "user"` that never vary."""
    tags = {name for name in richest if all(value.get(name) == richest[name] for _, value in objects)}
    identity = own_id(richest)
    return all(
        (lexicon.key_rank(name) is not None and lexicon.plain(name) != "name")
        or (identity and name in tags and identity not in tags)
        or (identity and around(member, key_text(richest[identity])))
        for name, member in richest.items()
    )


def _stub_target(
    holder: Kind, slot: Path, objects: list[tuple[Call, Json]], richest: Json, able: list[Kind]
) -> Kind | None:
    """The kind that objects like `{"id": 3}` stand for, which have no content to be recognized by."""
    known = [(kind, share) for kind in able if (share := _share_known(kind, objects)) > 0.5]
    for kind, _ in known:
        if any(lexicon.refers_to(step, kind.noun) for step in slot) or is_opaque(dig(richest, kind.key[0])):
            return kind
    # With no name to go by, it takes several ids that one kind alone has all of.
    whole = [kind for kind, share in known if share == 1 and kind is not holder]
    several = len(whole) == 1 and len({dumps(value) for _, value in objects}) > 2
    return whole[0] if several else None


def _only_points_at(kind: Kind, holder: Kind, slot: Path) -> bool:
    """Whether objects hold a kind's key without being copies: they name their holder, or share the key."""
    for location in holder.locations:
        for _, value in location.objects[:_SAMPLE]:
            keys = [identity_of(kind, copy) for copy in copies_at(value, slot)]
            if len(set(keys)) < len(keys) or (kind is holder and identity_of(kind, value) in keys):
                return True
    return False


def _share_known(kind: Kind, objects: list[tuple[Call, Json]]) -> float:
    """How many of some objects that hold only an id name an entity of this kind."""
    held = {key_text(dig(value, kind.key[0])) for location in kind.locations for _, value in location.objects}
    return sum(key_text(dig(value, kind.key[0])) in held for _, value in objects) / len(objects)


def _is_shared(holder: Kind, slot: Path, identity: str) -> bool:
    """Whether one copy shows under two holders. What each holder has for itself stays part of it."""
    holders: dict[str, set[str]] = {}
    contents: dict[str, Json] = {}
    for location in holder.locations:
        for _, value in location.objects:
            for copy in copies_at(value, slot):
                if not is_scalar(copy.get(identity)):
                    continue
                text = key_text(copy[identity])
                first: Json = contents.setdefault(text, copy)
                # Line 1 of two orders has one id and different content.
                if 2 * sum(copy.get(name) == member for name, member in first.items()) > len(copy):
                    holders.setdefault(text, set()).add(str([dig(value, key) for key in holder.key]))
    return any(len(each) > 1 for each in holders.values())
