"""Between stored rows and entities as the application shows them, for saved states and diffs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from urllib.parse import unquote

from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, dig, put
from rea_env.model.model import Model
from rea_env.model.types import OWNER, VIEWS, EntityType, Row
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.functions import add, path_of
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.store import Base, Store

PARAMETER = re.compile(r"\{[^{}/]*\}")
#: Stands in a collection for an owner that the state does not hold.
_NO_OWNER = "-"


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


def describe(entity: Entity) -> Described:
    views = entity.row.get(VIEWS)
    identity = entity.type.id_of(entity.row)
    return Described(entity.type.name, collection_of(entity), identity, entity.fields(), views or {})


def build_base(model: Model, entities: Iterable[Described]) -> Base:
    """A base that shows these entities, in this order. Their serial numbers count from 1."""
    rows: dict[str, dict[int, Row]] = {name: {} for name in model.types}
    collections: dict[int, str] = {}
    for serial, entity in enumerate(entities, 1):
        row = {name: value for name, value in entity.fields.items() if not name.startswith("\0")}
        rows[entity.type][serial] = {**row, VIEWS: dict(entity.view_fields)} if entity.view_fields else row
        collections[serial] = entity.collection
        if (home := model.types[entity.type].home) and home.link is None:
            pattern = "([^/]*)".join(map(re.escape, PARAMETER.split(entity.type)))
            match = re.fullmatch(pattern, entity.collection)
            rows[entity.type][serial][OWNER] = path_of(*map(unquote, match.groups() if match else ()))
    for entity_type in sorted(model.types.values(), key=lambda each: each.name.count("{")):
        if (OWNER,) in entity_type.links and rows[entity_type.name]:
            _adopt(model, rows, entity_type, collections)
    return Base(with_offsets(model, rows))


def with_offsets(model: Model, rows: Mapping[str, Mapping[int, Row]]) -> dict[str, dict[int, Row]]:
    """Rows in which each counter holds the difference between its shown value and the related count."""
    # A counter may sum others, and these rows still hold each one as it is shown.
    as_shown = {
        name: replace(each, derived={slot: rule for slot, rule in each.derived.items() if not rule.counter})
        for name, each in model.types.items()
    }
    context = Interpreter(replace(model, types=as_shown), Store(Base(rows)))
    result = {name: dict(table) for name, table in rows.items()}
    for entity_type in model.types.values():
        table = result.get(entity_type.name, {})
        for slot, derived in entity_type.derived.items():
            for serial, row in table.items() if derived.counter else ():
                counted = context.evaluate(derived.value, {"this": context.entity(entity_type.name, serial)})
                offset = ABSENT if counted is ABSENT else add(dig(row, slot), -counted)
                table[serial] = row if offset is ABSENT else put(row, slot, offset)
    return result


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
