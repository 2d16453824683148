"""What an episode changed. Only stored values count, not a counter or a copy that follows another row."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from rea_env.jsonvalue import ABSENT, Json, dumps, loads, same
from rea_env.limits import LIMITS
from rea_env.model.types import DOCUMENT, OWNER, VIEWS, EntityType
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.plans.rows import Described
from rea_env.runtime.state.snapshot import Key, Snapshot, key_of
from rea_env.runtime.store import Store

#: An entity as it was and as it is.
Written = tuple[Entity | None, Entity | None]


def diff(snapshot: Snapshot, baseline: Store, store: Store) -> dict[str, Json]:
    result: dict[str, Json] = {"created": [], "updated": [], "deleted": [], "documents": []}
    for name in sorted(store.changed.keys() | baseline.changed.keys()):
        entity_type = snapshot.model.types[name]
        pairs = list(_changed(snapshot, entity_type, baseline, store))
        if entity_type.document is None:
            _add_entities(result, snapshot, pairs)
            continue
        for pair in pairs:
            before, after = (entity.fields().get(DOCUMENT) if entity else None for entity in pair)
            if not same(before, after):
                where = {"tool": entity_type.document.tool, "path": entity_type.document.path}
                result["documents"].append(where | {"before": before, "after": after})
    copied: dict[str, Json] = loads(dumps(result), depth=2 * LIMITS.json_depth)
    return copied


def written(snapshot: Snapshot, baseline: Store, store: Store) -> Iterator[Written]:
    for name in sorted(store.changed.keys() | baseline.changed.keys()):
        yield from _changed(snapshot, snapshot.model.types[name], baseline, store)


def _changed(
    snapshot: Snapshot, entity_type: EntityType, baseline: Store, store: Store
) -> Iterator[tuple[Entity | None, Entity | None]]:
    """Each written row as it was and as it is."""
    name = entity_type.name
    then, now = Interpreter(snapshot.model, baseline), Interpreter(snapshot.model, store)
    for serial in sorted({*baseline.changed.get(name, ()), *store.changed.get(name, ())}):
        if baseline.get(name, serial) is not store.get(name, serial):
            before, after = then.entity(name, serial) or None, now.entity(name, serial) or None
            if before and after and before.row.get(OWNER) != after.row.get(OWNER):
                yield from ((before, None), (None, after))
            else:
                yield before, after


def _add_entities(
    result: dict[str, Json], snapshot: Snapshot, pairs: list[tuple[Entity | None, Entity | None]]
) -> None:
    gone: dict[Key, Described] = {}
    for before, after in pairs:
        if before and after:
            names = before.row.keys() | after.row.keys()
            written = {n for n in names if not same(before.row.get(n, ABSENT), after.row.get(n, ABSENT))}
            _add_update(result, snapshot.describe(before), snapshot.describe(after), written)
        elif before:
            described = snapshot.describe(before)
            gone[key_of(described)] = described
    for new in (snapshot.describe(after) for before, after in pairs if after and not before):
        # An entity that was deleted and made again under its id is, to the application, the same one.
        if (old := gone.pop(key_of(new), None)) is not None:
            _add_update(result, old, new, {VIEWS, *old.fields, *new.fields})
        else:
            result["created"].append({"collection": new.collection, "id": new.id, "fields": new.fields})
    result["deleted"] += [{"collection": old.collection, "id": old.id} for old in gone.values()]


def _add_update(result: dict[str, Json], old: Described, new: Described, written: Collection[str]) -> None:
    before, after = (_values(entity, written) for entity in (old, new))
    changes = {
        name: {"before": before.get(name), "after": after.get(name)}
        for name in {**before, **after}
        if not same(before.get(name, ABSENT), after.get(name, ABSENT))
    }
    if changes:
        result["updated"].append({"collection": old.collection, "id": old.id, "changes": changes})


def _values(entity: Described, written: Collection[str]) -> dict[str, Json]:
    """The written fields, and those that only some tool shows."""
    values = {name: value for name, value in entity.fields.items() if name in written}
    for shown in entity.view_fields.values() if VIEWS in written else ():
        values |= {name: value for name, value in shown.items() if name not in entity.fields}
    return values
