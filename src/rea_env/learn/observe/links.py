"""Which fields refer to other entities."""

from __future__ import annotations

from rea_env.jsonvalue import Json, Path
from rea_env.learn import names
from rea_env.learn.observe.records import Kind
from rea_env.learn.values import is_moment, is_opaque, is_scalar
from rea_env.manifest.segments import is_plural
from rea_env.model.expressions import THIS, Expr, Read, apply
from rea_env.model.types import Link
from rea_env.runtime.store import key_text


def find_links(kinds: list[Kind]) -> None:
    targets = [kind for kind in kinds if not kind.is_document and kind.things]
    for kind in kinds:
        for slot in kind.own_slots():
            values = [value for thing in kind.things for value in thing.versions(slot)]
            many = any(type(value) is list for value in values)
            if slot in kind.embeds:
                target = kind.embeds[slot]
                # The copy's shape is learned once the target's history is known.
                kind.links[slot] = Link(slot, target.name, target.key, target.key, THIS, many, embedded=True)
            elif (slot,) != kind.key and (found := _scalar_target(kind, slot, targets)):
                link_by_value(kind, slot, *found)


def link_by_value(kind: Kind, slot: Path, target: Kind, key: Path) -> Link:
    held = [value for thing in kind.things for value in thing.versions(slot)]
    sample = next(value for thing in kind.things for value in thing.values(slot) if is_scalar(value))
    shape: Expr = Read("this", key)
    if (type(sample) is str) != (type(next(target.things[0].values(key), sample)) is str):
        shape = apply("text" if type(sample) is str else "number", shape)
    link = kind.links[slot] = Link(
        slot, target.name, ((),), (key,), shape, any(type(v) is list for v in held)
    )
    return link


def _scalar_target(kind: Kind, slot: Path, targets: list[Kind]) -> tuple[Kind, Path] | None:
    pairs = [(thing, value) for thing in kind.things for value in thing.values(slot) if _could_refer(value)]
    held = [value for thing in kind.things for value in thing.versions(slot)]
    if not pairs or any(type(value) is dict for value in held):
        return None
    texts = {key_text(value) for _, value in pairs}
    sample = pairs[0][1]
    telling = is_opaque(sample) or (type(sample) is str and "://" in sample)
    worded = type(sample) is str and not sample.isdigit()
    found: list[tuple[tuple[bool, bool, float], Kind, Path]] = []
    covering: list[Kind] = []
    for target in targets:
        named = _is_named_after(slot, target, held) or (
            target is kind and names.words(slot[-1])[:1] == ("parent",)
        )
        for key in _identifying(target, by_text=worded):
            holders = target.holders(key)
            share = len(texts & holders.keys()) / len(texts)
            if share < 0.5 or (target is kind and any(t in holders.get(key_text(v), ()) for t, v in pairs)):
                continue
            is_key = (key,) == target.key
            natural = worded and share == 1 and len(texts) > 1 and (is_key or len(texts) < len(pairs))
            covering += [target] * (share == 1 and not worded)
            if (
                named
                or natural
                or (telling and (is_key or "://" in sample))
                or _is_mirrored(kind, slot, target)
            ):
                found.append(((named, is_key, share), target, key))
    if found:
        return max(found, key=lambda each: each[0])[1:]
    # Small numbers fit many types; these are plainly ids, and only one type has them all.
    if (
        len(covering) == 1
        and len(texts) > 2
        and names.names_a_reference(slot[-1])
        and covering[0] is not kind
    ):
        return covering[0], covering[0].key[0]
    return None


def _is_named_after(slot: Path, target: Kind, held: list[Json]) -> bool:
    """`customer` and `billing_customer_id` may hold a customer; `open_issues` more likely counts issues."""
    name, noun = str(slot[-2] if len(slot) > 1 and names.is_id(slot[-1]) else slot[-1]), target.noun
    if names.words(name)[-1:] in (("name",), ("slug",), ("code",)) and len(names.words(name)) > 1:
        return names.stem("_".join(names.words(name)[:-1])) == names.stem(noun)
    if not names.refers_to(name, noun):
        return False
    if names.names_a_reference(slot[-1]) or any(type(value) is list for value in held):
        return True
    only_a_part = names.stem(noun) != names.stem(name) and names.stem(noun).endswith(names.stem(name))
    return not is_plural(name) and not only_a_part and (0 not in held or names.stem(noun) == names.stem(name))


def _is_mirrored(kind: Kind, slot: Path, target: Kind) -> bool:
    """Whether a field of the target names exactly the entities that name it in this one."""
    if len(kind.key) != 1:
        return False
    own = {(thing.identity[-1], text) for thing in kind.things for text in thing.texts(slot)}
    sides = (
        {(text, other.identity[-1]) for other in target.things for text in other.texts(back)}
        for back in target.own_slots()
        if (back,) != target.key and _holds_lists(target, back) != _holds_lists(kind, slot)
    )
    return len(own) > 2 and any(5 * len(own & side) >= 4 * max(len(own), len(side)) for side in sides)


def _holds_lists(kind: Kind, slot: Path) -> bool:
    return any(type(thing.first_value(slot)) is list for thing in kind.things[:5])


def _could_refer(value: Json) -> bool:
    return is_scalar(value) and type(value) is not float and value not in (0, "0") and not is_moment(value)


def _identifying(kind: Kind, by_text: bool) -> list[Path]:
    keys = list(kind.key) if len(kind.key) == 1 else []
    for slot in kind.own_slots() if by_text else ():
        sample = kind.things[0].first_value(slot)
        sounds = names.key_rank(slot[-1]) is not None or (
            len(str(sample).split()) == 1 and not is_moment(sample)
        )
        if (
            slot not in keys
            and type(sample) is str
            and sounds
            and not sample.isdigit()
            and kind.is_unique(slot)
        ):
            keys.append(slot)
    return keys
