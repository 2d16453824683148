"""Which fields refer to other entities: `"author_id": 4` by a value, `"author": {"id": 4}` by a copy."""

from __future__ import annotations

from typing import NamedTuple

from rea_env import lexicon
from rea_env.jsonvalue import Json, Path
from rea_env.learn.observe.records import Kind
from rea_env.learn.values import is_moment, is_opaque, is_scalar
from rea_env.lexicon import vocabulary
from rea_env.model.expressions import THIS, Expr, Read, apply
from rea_env.model.types import Link
from rea_env.runtime.store import key_text

# Some references dangle, since a capture seldom lists every target.
_LEAST_SHARE = 0.5
# Fewer different small numbers than this match another field by chance.
_SEVERAL = 3
# Two sides of a relation are read at different times, so they need not agree wholly.
_MIRRORED_PERCENT = 80
_SAMPLE = 5


class _Target(NamedTuple):
    kind: Kind
    #: Its unique names, by which a word may refer to an entity as well as by its key.
    names: list[Path]
    #: Its fields that hold lists.
    lists: list[Path]


def find_links(kinds: list[Kind]) -> dict[Kind, dict[Path, Link]]:
    targets = [
        _Target(kind, _unique_names(kind), [slot for slot in kind.own_slots() if _holds_lists(kind, slot)])
        for kind in kinds
        if kind.instances and not kind.is_document
    ]
    links: dict[Kind, dict[Path, Link]] = {kind: {} for kind in kinds}
    for kind, slot in ((each, at) for each in kinds for at in each.own_slots()):
        if target := kind.embeds.get(slot):
            # The copy's shape is learned once the target's history is known.
            many = list in map(type, kind.versions(slot))
            links[kind][slot] = Link(slot, target.name, target.key, target.key, THIS, many, embedded=True)
        elif (slot,) != kind.key and (found := _scalar_target(kind, slot, targets)):
            links[kind][slot] = link_by_value(kind, slot, *found)
    return links


def link_by_value(kind: Kind, slot: Path, target: Kind, key: Path) -> Link:
    sample = next(value for instance in kind.instances for value in instance.values(slot) if is_scalar(value))
    shape: Expr = Read("this", key)
    if (type(sample) is str) != (type(next(target.instances[0].values(key), sample)) is str):
        shape = apply("text" if type(sample) is str else "number", shape)
    return Link(slot, target.name, ((),), (key,), shape, list in map(type, kind.versions(slot)))


def _scalar_target(kind: Kind, slot: Path, targets: list[_Target]) -> tuple[Kind, Path] | None:
    pairs = [
        (instance, value)
        for instance in kind.instances
        for value in instance.values(slot)
        if _could_refer(value)
    ]
    held = kind.versions(slot)
    if not pairs or any(type(value) is dict for value in held):
        return None
    texts = {key_text(value) for _, value in pairs}
    sample = pairs[0][1]
    is_url = type(sample) is str and "://" in sample
    opaque = is_opaque(sample)
    worded = type(sample) is str and not sample.isdigit()
    found: list[tuple[tuple[bool, bool, float], Kind, Path]] = []
    covering: list[Kind] = []
    many = _holds_lists(kind, slot)
    for target, names, lists in targets:
        for key in (*(target.key if len(target.key) == 1 else ()), *(names if worded else ())):
            holders = target.holders(key)
            share = len(texts & holders.keys()) / len(texts)
            if share < _LEAST_SHARE:
                continue
            # A field that repeats the entity's own key is a copy, not a reference.
            if target is kind and any(
                instance in holders.get(key_text(value), ()) for instance, value in pairs
            ):
                continue
            if share == 1 and not worded:
                covering.append(target)
            is_key = (key,) == target.key
            # Several words that all name targets, as `assignee` holds logins, are no accident.
            natural = worded and share == 1 and len(texts) > 1 and (is_key or len(texts) < len(pairs))
            named = _is_named_after(slot, target, held) or (
                target is kind and lexicon.words(slot[-1])[:1] == ("parent",)
            )
            backs = [each for each in target.own_slots() if each not in lists] if many else lists
            if named or natural or is_url or (opaque and is_key) or _is_mirrored(kind, slot, target, backs):
                found.append(((named, is_key, share), target, key))
    if found:
        return max(found, key=lambda each: each[0])[1:]
    # Small numbers fit many types; these are plainly ids, and only one type has them all.
    plainly_ids = len(texts) >= _SEVERAL and lexicon.names_a_reference(slot[-1])
    if plainly_ids and len(covering) == 1 and covering[0] is not kind:
        return covering[0], covering[0].key[0]
    return None


def _is_named_after(slot: Path, target: Kind, held: list[Json]) -> bool:
    """`customer` and `billing_customer_id` may hold a customer; `open_issues` more likely counts issues."""
    inner = len(slot) > 1 and (lexicon.is_id(slot[-1]) or slot[-1] in vocabulary.UNSAID)
    name, noun = str(slot[-2] if inner else slot[-1]), target.noun
    if lexicon.words(name)[-1:] in (("name",), ("slug",), ("code",)) and len(lexicon.words(name)) > 1:
        return lexicon.stem("_".join(lexicon.words(name)[:-1])) == lexicon.stem(noun)
    if not lexicon.refers_to(name, noun):
        return False
    if lexicon.names_a_reference(slot[-1]) or any(type(value) is list for value in held):
        return True
    only_a_part = lexicon.stem(noun) != lexicon.stem(name) and lexicon.stem(noun).endswith(lexicon.stem(name))
    return (
        not lexicon.is_plural(name)
        and not only_a_part
        and (0 not in held or lexicon.stem(noun) == lexicon.stem(name))
    )


def _is_mirrored(kind: Kind, slot: Path, target: Kind, backs: list[Path]) -> bool:
    """Whether one of some fields of the target names exactly the entities that name it in this one."""
    if len(kind.key) != 1 or not backs:
        return False
    own = {(instance.identity[-1], text) for instance in kind.instances for text in instance.texts(slot)}
    sides = (
        {(text, other.identity[-1]) for other in target.instances for text in other.texts(back)}
        for back in backs
        if (back,) != target.key
    )
    return len(own) >= _SEVERAL and any(
        100 * len(own & side) >= _MIRRORED_PERCENT * max(len(own), len(side)) for side in sides
    )


def _holds_lists(kind: Kind, slot: Path) -> bool:
    return any(type(instance.first_value(slot)) is list for instance in kind.instances[:_SAMPLE])


def _could_refer(value: Json) -> bool:
    return is_scalar(value) and type(value) is not float and value not in (0, "0") and not is_moment(value)


def _unique_names(kind: Kind) -> list[Path]:
    samples = {slot: kind.instances[0].first_value(slot) for slot in kind.own_slots() if (slot,) != kind.key}
    return [
        slot
        for slot, sample in samples.items()
        if type(sample) is str and not sample.isdigit()
        if (len(sample.split()) == 1 and not is_moment(sample)) or lexicon.key_rank(slot[-1]) is not None
        if kind.is_unique(slot)
    ]
