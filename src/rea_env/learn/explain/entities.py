"""Entities that a value names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rea_env import lexicon
from rea_env.jsonvalue import Path, dig
from rea_env.learn.explain.atoms import Atom, anchors, atoms
from rea_env.learn.explain.cases import Case, Explain, Search, fits, holds_entities, is_constant
from rea_env.learn.values import is_scalar, is_telling
from rea_env.model.expressions import Const, Expr, Read, Rows, apply, first, get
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
        return not name or lexicon.alike(name, search.name) or lexicon.refers_to(name, entity.type.noun)

    for atom, slot in sorted(found, key=lambda pair: not is_named(pair[0].name)):
        lookup = Rows(entity.type.name, ((slot, atom.expression),), "first")
        credible = (
            is_named(atom.name)
            or (search.holder is None and lexicon.names_a_reference(atom.name))
            or is_telling(atom.value)
            or not is_constant(cases)
            or (lexicon.is_id(atom.name) and _lies_under(atom.expression, search.name))
        )
        if credible and fits(lookup, cases, search):
            yield lookup
    for source in dict.fromkeys(atom.expression for atom, _ in found if atom.sent and is_named(atom.name)):
        yield from _by_id_or_name(source, cases, search)


def _by_id_or_name(source: Expr, cases: Sequence[Case], search: Search) -> Iterator[Expr]:
    """One member that some calls give the entity's id, and others its name."""
    entities = [(case, case.value) for case in cases if type(case.value) is Entity]
    handles = (_handles(entity).get(key_text(case.evaluate(source)), ())[:1] for case, entity in entities)
    slots = dict.fromkeys(slot for found in handles for slot in found)
    target = entities[0][1].type
    ordered = sorted(slots, key=lambda slot: slot not in target.key)
    either = first(*(Rows(target.name, ((slot, source),), "first") for slot in ordered))
    if len(slots) == 2 and fits(either, cases, search):
        yield either


def _lies_under(expression: Expr, name: str) -> bool:
    """Whether a sent id stands inside a member that is named like the field, as in `{"owner": {"id": 2}}`."""
    return isinstance(expression, Read) and any(lexicon.alike(step, name) for step in expression.path[:-1])


def referrers(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    """The entities that refer to one within reach: all of them, or the latest."""
    anchor = anchors(cases)[0]
    # One example is enough for a default such as the first column of the task's own project.
    constant = is_constant(cases)
    if not holds_entities(anchor.value) or (constant and search.purpose != "field"):
        return
    found = anchor.value[0] if type(anchor.value) is list else anchor.value
    for atom in atoms(anchor, search):
        if type(atom.value) is not Entity or atom.hops or (constant and not _is_chosen(atom, anchor)):
            continue
        for link in found.type.links.values():
            if link.target != atom.value.type.name or link.many or link.slot in found.type.derived:
                continue
            keys = [get(atom.expression, key) for key in link.keys]
            rows = Rows(found.type.name, tuple(zip(link.paths, keys, strict=True)))
            forms = [rows, apply("tail", rows)] if type(anchor.value) is list else [apply("head", rows)]
            yield from (form for form in forms if fits(form, cases, search))


def _is_chosen(atom: Atom, case: Case) -> bool:
    """Whether the call named an entity, other than the one that it wrote."""
    named = case.call is not None and atom.value.type.id_of(atom.value.row) in case.call.texts
    return named and atom.value != case.variables.get("this") and type(case.value) is Entity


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
        naming = slot in entity.type.key or lexicon.key_rank(slot[-1]) is not None or is_telling(value)
        if (
            is_scalar(value)
            and naming
            and slot not in entity.type.links
            and not str(slot[0]).startswith("\0")
        ):
            handles.setdefault(key_text(value), []).append(slot)
    return handles
