"""Entities that a value names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rea_env.jsonvalue import Path, dig
from rea_env.learn import names
from rea_env.learn.explain.atoms import anchors, atoms
from rea_env.learn.explain.cases import Case, Explain, Search, fits, is_constant
from rea_env.learn.values import is_scalar, is_telling
from rea_env.model.expressions import Const, Expr, Rows
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.store import key_text


def lookups(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    anchor = anchors(cases)[0]
    entity = anchor.value
    if type(entity) is not Entity:
        return
    handles = _handles(entity)
    found = [
        (atom, slot)
        for atom in atoms(anchor, search)
        if is_scalar(atom.value) and (atom.sent or (is_telling(atom.value) and not is_constant(cases)))
        for slot in handles.get(key_text(atom.value), ())
    ]

    def is_named(name: str) -> bool:
        return not name or names.alike(name, search.name) or names.refers_to(name, entity.type.noun)

    for atom, slot in sorted(found, key=lambda pair: not is_named(pair[0].name)):
        lookup = Rows(entity.type.name, ((slot, atom.expression),), "first")
        credible = is_named(atom.name) or is_telling(atom.value) or not is_constant(cases)
        if credible and fits(lookup, cases, search):
            yield lookup


def fixed_entities(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    """Always the same entity: the signed-in user, or a default."""
    if type(entity := cases[0].value) is Entity and is_constant(cases):
        yield lookup_of(entity)


def lookup_of(entity: Entity) -> Expr:
    return Rows(
        entity.type.name, tuple((path, Const(entity.read(path))) for path in entity.type.key), "first"
    )


def _handles(entity: Entity) -> dict[str, list[Path]]:
    """An entity's fields by their text, its key first."""
    handles: dict[str, list[Path]] = {}
    for slot in dict.fromkeys((*entity.type.key, *entity.type.fields)):
        value = dig(entity.row, slot)
        naming = slot in entity.type.key or names.key_rank(slot[-1]) is not None or is_telling(value)
        if (
            is_scalar(value)
            and naming
            and slot not in entity.type.links
            and not str(slot[0]).startswith("\0")
        ):
            handles.setdefault(key_text(value), []).append(slot)
    return handles
