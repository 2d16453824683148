"""A folder's tables in the model: its own are added, and learned ones take their rows from its data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from rea_env.capture.exchange import Capture
from rea_env.errors import ConfigurationInvalid
from rea_env.folder.rows import COLLECTION, VIEWS, Rows, declared_rows, read_rows
from rea_env.handlers.app import TableDeclaration
from rea_env.handlers.names import TableNames
from rea_env.handlers.unseen import UNSEEN, slots_of
from rea_env.jsonvalue import ABSENT, Json, dig, with_integers
from rea_env.jsonvalue import Path as Slot
from rea_env.lexicon import singular
from rea_env.model import types
from rea_env.model.model import Model
from rea_env.model.types import OWNER, EntityType, Row, slot_name
from rea_env.runtime.documents import holds
from rea_env.runtime.plans.rows import Described
from rea_env.runtime.state.snapshot import Derivation
from rea_env.runtime.store import key_text

#: An entity, and those of its fields that are guesses.
_Starting = tuple[Described, tuple[Slot, ...]]


def with_tables(
    capture: Capture, learned: Derivation, declared: Mapping[str, TableDeclaration], data: Mapping[str, Path]
) -> tuple[Derivation, list[str]]:
    """The folder's starting state, and warnings. `data` has the data files by stem."""
    own = {
        name: EntityType(name, singular(name).replace("_", " "), tuple((field,) for field in table.key))
        for name, table in declared.items()
        if not name.startswith("/")
    }
    every = {**learned.model.types, **own}
    names = TableNames(every)
    given: dict[str, Rows] = {}
    warnings = []
    for stem, path in data.items():
        if (entity_type := names.find(stem)) is None or entity_type.document is not None:
            warnings.append(f"{path} is not read, as there is no table {stem!r}: {names.advice(stem)}")
        elif entity_type.name in given:
            message = (
                f"{path}:1: holds the rows of {entity_type.name}, and so does {given[entity_type.name].file}"
            )
            raise ConfigurationInvalid(message, "Remove one of the two.")
        else:
            given[entity_type.name] = read_rows(path)
    for table in declared.values():
        if (entity_type := names.find(table.name)) is None:
            message = f"{table.place}: there is no learned type {table.name} ({names.advice(table.name)})"
            raise ConfigurationInvalid(message, "Name a table of your own without the slash.")
        every[entity_type.name] = _storing(entity_type, table)
        if table.rows is not None:
            if entity_type.name in given:
                message = f"{table.place}: {table.name} has rows here and in {given[entity_type.name].file}"
                raise ConfigurationInvalid(message, "Remove one of the two.")
            given[entity_type.name] = declared_rows(table.rows, table.place)
    starting = {name: list(_entities(every[name], rows, learned)) for name, rows in given.items()}
    model = _with_learned_rows(
        capture, learned, {name: every[name] for name in learned.model.types}, starting
    )
    model = _with_own_rows(model, own, starting)
    return Derivation(capture, model, learned.evidence_id, tailored=True), warnings


def _storing(entity_type: EntityType, table: TableDeclaration) -> EntityType:
    """The type without the rules that compute the table's `stored` fields."""
    if table.key not in (("id",), tuple(map(slot_name, entity_type.key))):
        message = f"{table.place}: {table.name} is a learned type, and its key is {entity_type.id_field}"
        raise ConfigurationInvalid(message, "Leave the key out, or declare a table of your own.")
    computed = {slot_name(slot) for slots in entity_type.computed.values() for slot in slots}
    for name in table.stored:
        if name not in computed:
            message = f"{table.place}: {name} of {table.name} is not computed, so it is stored already"
            raise ConfigurationInvalid(message, f"Choose from: {', '.join(sorted(computed)) or 'none'}.")
    if not table.stored:
        return entity_type
    derived = {
        slot: rule for slot, rule in entity_type.derived.items() if slot_name(slot) not in table.stored
    }
    links = {
        s: replace(link, embedded=False) if slot_name(s) in table.stored else link
        for s, link in entity_type.links.items()
    }
    return replace(entity_type, derived=derived, links=links)


def _entities(entity_type: EntityType, given: Rows, learned: Derivation) -> Iterator[_Starting]:
    observed = {e.id: e for _, e in learned.observed.values() if e.type == entity_type.name}
    seen: dict[tuple[str, ...], int] = {}
    for index, row in enumerate(given.rows):
        if type(row) is not dict or any(name.startswith("\0") for name in row):
            raise given.problem(index, "is not an object of fields", 'Write it as {"id": 1, ...}.')
        fields = {name: value for name, value in row.items() if name not in (UNSEEN, COLLECTION, VIEWS)}
        if any(type(dig(fields, path)) is float for path in entity_type.key):
            fields = with_integers(fields)
        for path in entity_type.key:
            if type(dig(fields, path)) not in (str, int, float, bool):
                remedy = "Give it text or a number there, or name another key in app.table."
                raise given.problem(index, f"lacks its key {slot_name(path)}", remedy)
        identity = entity_type.id_of(fields)
        known = observed.get(identity)
        collection = row.get(COLLECTION) or (known.collection if known else entity_type.name)
        if (
            not isinstance(collection, str)
            or not holds(entity_type, collection)
            or ("{" in collection and _is_owned(entity_type))
        ):
            raise given.problem(
                index, f"needs {COLLECTION}", f"Give {entity_type.name} with its parameters filled in."
            )
        paths = entity_type.key_scope + entity_type.key
        key = tuple(collection if path == (OWNER,) else key_text(dig(fields, path)) for path in paths)
        if seen.setdefault(key, index) != index:
            first = f"row {seen[key] + 1}, at line {given.line_of(seen[key])}"
            raise given.problem(
                index, f"has the same key as {first}: a duplicate", "Remove one, or give it another key."
            )
        unseen, views = row.get(UNSEEN, []), row.get(VIEWS, known.view_fields if known else {})
        if type(unseen) is not list or any(type(name) is not str for name in unseen):
            raise given.problem(index, f"has an {UNSEEN} that is no list of names", 'Write ["field", ...].')
        spellings = {name.strip().casefold() for name in unseen if name not in fields}
        if meant := [name for name in fields if name.casefold() in spellings]:
            raise given.problem(
                index, f"misspells {meant[0]} in {UNSEEN}", "Write it as the field is written."
            )
        if type(views) is not dict or any(type(shown) is not dict for shown in views.values()):
            raise given.problem(
                index, f"has {VIEWS} that are not fields by tool", 'Write {"tool": {"field": ...}}.'
            )
        slots = slots_of(unseen, fields)
        yield Described(entity_type.name, collection, identity, fields, views), slots


def _is_owned(entity_type: EntityType) -> bool:
    return entity_type.home is not None and entity_type.home.link in (None, (OWNER,))


def _with_learned_rows(
    capture: Capture,
    learned: Derivation,
    changed: Mapping[str, EntityType],
    starting: Mapping[str, list[_Starting]],
) -> Model:
    model = learned.model
    replaced = [name for name in starting if name in model.types]
    if not replaced and all(changed[name] is model.types[name] for name in changed):
        return model
    entities = [e for _, e in learned.observed.values() if e.type not in replaced]
    for name in replaced:
        entities += [entity for entity, _ in starting[name]]
    retyped = Derivation(capture, replace(model, types=changed), learned.evidence_id)
    rebuilt = Derivation(
        capture, retyped.snapshot_of(_as_shown(entities, model, replaced)).model, learned.evidence_id
    )
    guessed = dict(rebuilt.model.guessed)
    for name in replaced:
        serials = list(rebuilt.model.rows[name])
        ordered = serials[::-1] if changed[name].newest_first else serials
        for serial, (_, slots) in zip(ordered, starting[name], strict=True):
            known = [
                slot
                for slot in slots
                if slot in changed[name].fields or dig(rebuilt.model.rows[name][serial], slot) is not ABSENT
            ]
            guessed[serial] = (*known, *(slot for slot in guessed.get(serial, ()) if slot[0] == types.VIEWS))
    citations = {serial: tuple(learned.citations(key)) for key, (serial, _) in rebuilt.observed.items()}
    return replace(
        rebuilt.model, guessed={s: slots for s, slots in guessed.items() if slots}, citations=citations
    )


def _as_shown(entities: list[Described], model: Model, replaced: list[str]) -> list[Described]:
    """In state order, which for some learned types is the reverse of the order in which they are held."""
    backwards = {name for name, each in model.types.items() if each.newest_first and name not in replaced}
    return [e for e in entities if e.type not in backwards] + [
        e for e in reversed(entities) if e.type in backwards
    ]


def _with_own_rows(
    model: Model, own: Mapping[str, EntityType], starting: Mapping[str, list[_Starting]]
) -> Model:
    rows, guessed = dict(model.rows), dict(model.guessed)
    serial = max((max(table, default=0) for table in rows.values()), default=0)
    for name in own:
        table: dict[int, Row] = {}
        for entity, slots in starting.get(name, ()):
            serial += 1
            table[serial] = entity.fields
            if slots:
                guessed[serial] = slots
        rows[name] = table
    return replace(model, types={**model.types, **own}, rows=rows, guessed=guessed)


def rows_of(derivation: Derivation, type_name: str) -> list[Json]:
    """A table's starting rows as its data file would hold them."""
    model, rows = derivation.model, []
    entity_type = model.types[type_name]
    for serial, entity in derivation.observed.values():
        if entity.type == type_name:
            unseen = [slot_name(slot) for slot in model.guessed.get(serial, ()) if slot[0] != types.VIEWS]
            collection = entity.collection if _is_owned(entity_type) else None
            notes = {COLLECTION: collection, VIEWS: entity.view_fields, UNSEEN: unseen}
            rows.append(entity.fields | {name: note for name, note in notes.items() if note})
    return rows[::-1] if entity_type.newest_first else rows
