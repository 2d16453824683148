"""Between stored rows and entities as the application shows them, for saved states and diffs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from typing import TypeAlias
from urllib.parse import unquote

from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, Path, dig, put
from rea_env.model.expressions import Const, Expr, Read, Rows
from rea_env.model.model import Model
from rea_env.model.types import OWNER, VIEWS, EntityType, Row
from rea_env.runtime.plans.context import Entity, Lookup
from rea_env.runtime.plans.functions import add, path_of
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.store import Base, Store

PARAMETER = re.compile(r"\{[^{}/]*\}")
#: Stands in a collection for an owner that the state does not hold.
_NO_OWNER = "-"

#: By type and slot, then by serial number: the counters that show as they were given, and what each counted.
Counted: TypeAlias = dict[tuple[str, Path], dict[int, tuple[Lookup, ...]]]


@frozen
class Described:
    """An entity as a state document holds it. A document's value is `fields[DOCUMENT]`."""

    type: str
    collection: str
    id: str
    fields: Row
    view_fields: Mapping[str, Json] = field(default_factory=dict)


def collection_under(entity_type: EntityType, owner: Json) -> str:
    """The collection of a type's entities that live under an owner."""
    home = entity_type.home
    if home is None:
        return entity_type.name
    values = [owner.context.evaluate(a, {"this": owner}) for a in home.arguments] if owner else []
    return _filled(entity_type.name, path_of(*values))


def _filled(template: str, path: str) -> str:
    values = iter(path.split("/"))
    return PARAMETER.sub(lambda _: next(values, "") or _NO_OWNER, template)


def collection_of(entity: Entity) -> str:
    home = entity.type.home
    if home is None or home.link is None:
        return _filled(entity.type.name, entity.row.get(OWNER, "")) if home else entity.type.name
    return collection_under(entity.type, entity.follow(home.link))


def describe(entity: Entity, fields: Row | None = None) -> Described:
    """`fields` are the entity's, if the caller has them already."""
    identity, views = entity.type.id_of(entity.row), entity.row.get(VIEWS) or {}
    return Described(entity.type.name, collection_of(entity), identity, fields or entity.fields(), views)


def build_base(model: Model, entities: Iterable[Described], counted: Counted) -> Base:
    """A base that shows these entities, in this order. Their serial numbers count from 1. Fills `counted`."""
    rows: dict[str, dict[int, Row]] = {name: {} for name in model.types}
    collections: dict[int, str] = {}
    for serial, entity in enumerate(entities, 1):
        row = rows[entity.type][serial] = entity.fields.copy()
        if entity.view_fields:
            row[VIEWS] = dict(entity.view_fields)
        if home := model.types[entity.type].home:
            collections[serial] = entity.collection
            if home.link is None:
                pattern = "([^/]*)".join(map(re.escape, PARAMETER.split(entity.type)))
                match = re.fullmatch(pattern, entity.collection)
                row[OWNER] = path_of(*map(unquote, match.groups() if match else ()))
    for entity_type in sorted(model.types.values(), key=lambda each: each.name.count("{")):
        if (OWNER,) in entity_type.links and rows[entity_type.name]:
            _adopt(model, rows, entity_type, collections)
    _offset_counters(model, rows, counted)
    return Base(rows)


def _offset_counters(model: Model, rows: Mapping[str, dict[int, Row]], counted: Counted) -> None:
    """Let each counter hold the difference between its shown value and the related count."""
    # A counter may sum others, so the rows hold each one as it is shown until all are counted.
    as_shown = {
        name: replace(each, derived={slot: rule for slot, rule in each.derived.items() if not rule.counter})
        for name, each in model.types.items()
    }
    context = Interpreter(replace(model, types=as_shown), Store(Base(rows)))
    offsets: dict[tuple[str, Path], dict[int, Json]] = {}
    for name, entity_type in model.types.items():
        for slot in (slot for slot, rule in entity_type.derived.items() if rule.counter):
            counter, found = entity_type.derived[slot].value, offsets.setdefault((name, slot), {})
            looked = counted.setdefault((name, slot), {}) if _only_counts(entity_type, counter) else {}
            for serial, row in rows[name].items():
                context.lookups = []
                count = context.evaluate(counter, {"this": Entity(context, as_shown[name], serial, row)})
                shown = dig(row, slot)
                if type(shown) is type(count) is int:
                    found[serial], looked[serial] = shown - count, tuple(context.lookups)
                elif count is not ABSENT and (offset := add(shown, -count)) is not ABSENT:
                    found[serial] = offset
    for (name, slot), found in offsets.items():
        table, top, inner = rows[name], str(slot[0]), slot[1:]
        for serial, offset in found.items():
            # The row is a copy, but what it nests is still the document's.
            table[serial][top] = put(table[serial].get(top), inner, offset) if inner else offset


def _only_counts(entity_type: EntityType, counter: Expr) -> bool:
    """Whether a counter counts the rows that hold some stored values of its entity."""
    return type(counter) is Rows and all(
        type(value) is Const
        or (type(value) is Read and value.path and value.path[0] not in entity_type.computed)
        for _, value in counter.where
    )


def _adopt(
    model: Model, rows: dict[str, dict[int, Row]], entity_type: EntityType, collections: Mapping[int, str]
) -> None:
    context = Interpreter(model, Store(Base(rows)))
    owner_type = entity_type.links[OWNER,].target
    owners = {collection_under(entity_type, context.entity(owner_type, s)): s for s in rows[owner_type]}
    table = rows[entity_type.name]
    for serial, row in table.items():
        if collections[serial] in owners:
            table[serial] = {**row, OWNER: owners[collections[serial]]}
