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
    if not pairs or any(type(value) is dict for thing in kind.things for value in thing.versions(slot)):
        return None
    texts = {key_text(value) for _, value in pairs}
    sample, name = pairs[0][1], names.last_name(slot)
    many = any(type(value) is list for thing in kind.things for value in thing.versions(slot))
    best: tuple[tuple[bool, bool, float], Kind, Path] | None = None
    for target in targets:
        named = _is_named_after(slot, target.noun, many) or (
            target is kind and names.words(name)[:1] == ("parent",)
        )
        telling = is_opaque(sample) or (type(sample) is str and "://" in sample)
        if not (named or telling or type(sample) is str):
            continue
        for key in _identifying(target, by_text=type(sample) is str):
            holders = target.holders(key)
            share = len(texts & holders.keys()) / len(texts)
            is_key = (key,) == target.key
            natural = is_key and share == 1 and len(texts) > 1 and not key_text(sample).isdigit()
            itself = target is kind and any(
                thing in holders.get(key_text(value), ()) for thing, value in pairs
            )
            if (
                share >= 0.5
                and not itself
                and (named or natural or (telling and (is_key or "://" in sample)))
            ):
                score = named, is_key, share
                if best is None or score > best[0]:
                    best = score, target, key
    return best[1:] if best else None


def _is_named_after(slot: Path, noun: str, many: bool) -> bool:
    """`customer` and `billing_customer_id` may hold a customer; `open_issues` more likely counts issues."""
    name = str(slot[-2] if len(slot) > 1 and names.is_id(slot[-1]) else slot[-1])
    if names.words(name)[-1:] in (("name",), ("slug",), ("code",)) and len(names.words(name)) > 1:
        return names.stem("_".join(names.words(name)[:-1])) == names.stem(noun)
    if not names.refers_to(name, noun):
        return False
    if many or names.names_a_reference(slot[-1]):
        return True
    only_a_part = names.stem(noun) != names.stem(name) and names.stem(noun).endswith(names.stem(name))
    return not is_plural(name) and not only_a_part


def _could_refer(value: Json) -> bool:
    return is_scalar(value) and type(value) is not float and value not in (0, "0") and not is_moment(value)


def _identifying(kind: Kind, by_text: bool) -> list[Path]:
    keys = list(kind.key) if len(kind.key) == 1 else []
    for slot in kind.own_slots() if by_text else ():
        sample = kind.things[0].first_value(slot)
        sounds = names.key_rank(slot[-1]) is not None or "://" in str(sample)
        if (
            slot not in keys
            and type(sample) is str
            and sounds
            and not sample.isdigit()
            and kind.is_unique(slot)
        ):
            keys.append(slot)
    return keys
