"""States that never change, and their spelling as rea-state/v1 documents."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from json.encoder import encode_basestring as quote
from typing import TypeAlias

from rea_env.capture.exchange import Capture
from rea_env.errors import ResourceConstraint
from rea_env.jsonvalue import ABSENT, Json, Path, dig, dumps, dumps_bytes, put, same
from rea_env.limits import KIB, LIMITS
from rea_env.model.model import LEARNER, Model
from rea_env.model.types import DOCUMENT, VIEWS, EntityType, Row, slot_name
from rea_env.runtime.numbers import is_unsafe, may_hold_unsafe
from rea_env.runtime.plans.context import Entity, Lookup
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.plans.irregular import irregular_among
from rea_env.runtime.plans.rows import Counted, Described, build_base, describe
from rea_env.runtime.state.dependencies import Dependencies
from rea_env.runtime.state.marks import Mark, marked_in, restore
from rea_env.runtime.store import Base, Store

#: Type, collection and id.
Key: TypeAlias = tuple[str, str, str]

#: A field as it shows, what that depends on, and whether its row holds just that.
_Computed: TypeAlias = tuple[Json, list[Lookup], bool]
#: By the spelling of the copy that a row holds.
_Copies: TypeAlias = dict[str | None, _Computed]

_PART_BYTES = 64 * KIB
_BETWEEN, _END = b'],"documents":[', b"]}}"
_MARKS = b'],"approximate":['


def key_of(entity: Described) -> Key:
    return entity.type, entity.collection, entity.id


def object_bytes(serialized: bytes) -> int:
    """About what Python spends on the values and containers of some JSON, apart from their text."""
    return 60 * serialized.count(b",") + 130 * (serialized.count(b"{") + serialized.count(b"["))


def may_be_unportable(serialized: bytes) -> bool:
    return may_hold_unsafe(serialized) or b'"__proto__"' in serialized


def unportable(value: Json) -> str | None:
    """What in a value a JavaScript reader would alter, if anything."""
    if type(value) is dict and "__proto__" in value:
        return "a member named __proto__"
    if type(value) in (dict, list):
        return next(filter(None, map(unportable, value.values() if type(value) is dict else value)), None)
    return "a number that a double does not hold exactly" if is_unsafe(value) else None


class Derivation:
    """The state that a capture observed, which every other state is reported and checked against."""

    def __init__(self, capture: Capture, model: Model, evidence_id: str, *, tailored: bool = False) -> None:
        self.model = model
        #: Whether this is a folder's, whose code, data and recordings may change while saved states last.
        self.tailored = tailored
        self.evidence_id = evidence_id
        self.capture_sha256 = capture.sha256
        own_digests = (capture.provenance.artifact_sha256, capture.evidence_id.removeprefix("ev_"))
        #: A scrubbed capture keeps the digest of its original.
        self.is_scrubbed = capture.sha256 not in own_digests
        self.dependencies = Dependencies(model)
        ordered = sorted(model.types.values(), key=lambda each: each.name)
        self.entity_types = [each for each in ordered if each.document is None]
        self.document_types = [each for each in ordered if each.document is not None]
        self.types = [type_entry(each) for each in self.entity_types]
        opening = {
            "version": 1,
            "state_evidence_id": evidence_id,
            "origin": {"capture_sha256": capture.sha256, "learner": LEARNER},
            "types": self.types,
        }
        self.opening = b'{"rea_state":' + dumps_bytes(opening)[:-1] + b',"entities":['
        base = Base(model.rows)
        context = Interpreter(model, Store(base))
        described = {s: describe(context.entity(name, s)) for name, rows in model.rows.items() for s in rows}
        #: Each observed entity and document, with its serial number in the model.
        self.observed = {key_of(entity): (serial, entity) for serial, entity in described.items()}
        #: Whether documents may hold large numbers and `__proto__`: whatever we report must load again.
        self.admits_unportable = any(
            may_be_unportable(dumps_bytes(values)) and unportable(values)
            for values in ([entity.fields, entity.view_fields] for entity in described.values())
        )
        self.snapshot = Snapshot(self, model, base, described, {}, frozenset())

    def citations(self, key: Key) -> list[int]:
        return list(self.model.citations.get(self.observed[key][0], ())) if key in self.observed else []

    def is_as_observed(self, entity: Described) -> bool:
        _, observed = self.observed.get((entity.type, entity.collection, entity.id), (0, None))
        if observed is None:
            return False
        return same(entity.fields, observed.fields) and same(entity.view_fields, observed.view_fields)

    def snapshot_of(self, entities: Sequence[Described], marks: Sequence[Mark] = ()) -> Snapshot:
        """The state that holds these entities and documents, which have been checked."""
        entities = _in_order_of_creation(self.model, entities)
        counted: Counted = {}
        base = build_base(self.model, entities, counted)
        if marks:
            restore(base, entities, marks)
        guessed, unchanged = {}, dict.fromkeys(self.model.types, 0)
        for serial, entity in enumerate(entities, 1):
            if known := self.observed.get((entity.type, entity.collection, entity.id)):
                unchanged[entity.type] += self.is_as_observed(entity)
                slots = self.model.guessed.get(known[0], ())
                if kept := tuple(s for s in slots if dig(entity.fields, s) == dig(known[1].fields, s)):
                    guessed[serial] = kept
        edited = frozenset(
            name
            for name, count in unchanged.items()
            if not count == len(base.rows[name]) == len(self.model.rows.get(name, ()))
        )
        irregular = irregular_among(self.model, self.observed.values(), entities, guessed)
        model = replace(self.model, rows=base.rows, guessed=guessed, irregular=irregular)
        return Snapshot(self, model, base, dict(enumerate(entities, 1)), counted, edited)


def _in_order_of_creation(model: Model, entities: Sequence[Described]) -> Sequence[Described]:
    """Serial numbers rise with creation, also where the state shows the newest first."""
    backwards = {name for name, each in model.types.items() if each.newest_first}
    if not backwards:
        return entities
    ahead = [entity for entity in entities if entity.type not in backwards]
    return ahead + [entity for entity in reversed(entities) if entity.type in backwards]


class Snapshot:
    """A base on which episodes write: the derived state, or a loaded one. Each entry is serialized once."""

    def __init__(
        self,
        derivation: Derivation,
        model: Model,
        base: Base,
        given: Mapping[int, Described],
        counted: Counted,
        edited: frozenset[str],
    ) -> None:
        """`given` has the entities from which the rows of `base` were made."""
        self.derivation = derivation
        self.model = model
        self.base = base
        #: The types in which this state differs from the derived one.
        self.edited = edited
        #: Every collection that holds an entity.
        self.collections: set[str] = set()
        #: The loaded collections of entities whose owner the state does not hold.
        self._orphans: dict[int, str] = {}
        self._entries: dict[int, bytes] = {}
        #: What each entry depends on, besides its own row.
        self._lookups: dict[int, tuple[Lookup, ...]] = {}
        total = 0
        for name in base.rows:
            for entry in self._serialize(model.types[name], given, counted):
                # Embedded copies multiply a small document, so stop before they fill the memory.
                total += len(entry)
                if total > LIMITS.state_bytes:
                    raise too_large()
        commas = sum(
            max(0, sum(len(base.rows.get(each.name, ())) for each in types) - 1)
            for types in (derivation.entity_types, derivation.document_types)
        )
        marks = sum(map(len, self._marks(Store(base))))
        self.document_bytes = len(derivation.opening + _BETWEEN + _END) + total + commas + marks
        if self.document_bytes > LIMITS.state_bytes:
            raise too_large()

    def _serialize(
        self, entity_type: EntityType, given: Mapping[int, Described], counted: Counted
    ) -> Iterator[bytes]:
        """An entity shows as it was given, but for the fields that follow other rows."""
        context, name, home = Interpreter(self.model, Store(self.base)), entity_type.name, entity_type.home
        computed: list[tuple[Path, Mapping[int, tuple[Lookup, ...]], _Copies | None]] = [
            (slot, counted.get((name, slot), {}), None if slot in entity_type.derived else {})
            for top, slots in entity_type.computed.items()
            for slot in slots
            if top != VIEWS
        ]
        for serial, row in self.base.rows[name].items():
            entity, described = Entity(context, entity_type, serial, row), given[serial]
            fields = described.fields
            lookups: list[Lookup] = []
            for slot, counts, copies in computed:
                if serial in counts:
                    lookups += counts[serial]
                else:
                    value, looked, is_as_given = _computed(entity, slot, copies)
                    fields = fields if is_as_given else put(fields, slot, value)
                    lookups += looked
            if home is not None or fields is not described.fields:
                context.lookups = lookups
                if home and home.link and described.collection != name and not entity.follow(home.link):
                    self._orphans[serial] = described.collection
                described = self.describe(entity, fields)
            if lookups:
                self._lookups[serial] = tuple(dict.fromkeys(lookups))
            self.collections.add(described.collection)
            entry = self._entries[serial] = self.entry(entity_type, described)
            yield entry

    def describe(self, entity: Entity, fields: Row | None = None) -> Described:
        described = describe(entity, fields)
        home = entity.type.home
        if home and home.link and entity.serial in self._orphans and not entity.follow(home.link):
            return replace(described, collection=self._orphans[entity.serial])
        return described

    def entry(self, entity_type: EntityType, entity: Described) -> bytes:
        """An element of `entities` or of `documents`. Only values as recorded cite records."""
        key = entity.type, entity.collection, entity.id
        cited = key in self.derivation.observed and self.derivation.is_as_observed(entity)
        if (document := entity_type.document) is not None:
            entry = {"tool": document.tool, "path": document.path, "value": entity.fields.get(DOCUMENT)}
            return dumps_bytes(entry | {"record_ordinal": document.ordinal} if cited else entry)
        views = entity.view_fields
        return (
            f'{{"type":{quote(entity.type)},"collection":{quote(entity.collection)},"id":{quote(entity.id)},'
            f'"fields":{dumps(entity.fields)},'
            f'"view_fields":{dumps([{"tool": t, "fields": views[t]} for t in views]) if views else "[]"},'
            f'"record_ordinals":{dumps(self.derivation.citations(key)) if cited else "[]"}}}'
        ).encode("utf-8", "backslashreplace")

    def pieces(self, store: Store, *, marked: bool = True) -> Iterator[bytes]:
        """The document of a store on this base."""
        yield self.derivation.opening
        yield from self._elements(store, self.derivation.entity_types)
        yield _BETWEEN
        yield from self._elements(store, self.derivation.document_types)
        if marked:
            yield from self._marks(store)
        yield _END

    def _marks(self, store: Store) -> Iterator[bytes]:
        """Nothing for a state without any, whose document is then as the specification has it."""
        context, separator = Interpreter(self.model, store), _MARKS
        for kind, name, serial, pointer in marked_in(store):
            entity = None if serial is None else self.describe(context.entity(name, serial))
            mark = Mark(kind, name, (entity.collection, entity.id) if entity else None, pointer)
            yield separator + dumps_bytes(mark.element())
            separator = b","

    def _elements(self, store: Store, types: Iterable[EntityType]) -> Iterator[bytes]:
        context = Interpreter(self.model, store)
        separator = b""
        for entity_type in types:
            changed = store.changed.get(entity_type.name, ())
            for serial in context.serials(entity_type.name, (), []):
                yield separator
                if serial in changed or store.differs_in(self._lookups.get(serial, ())):
                    yield self.entry(entity_type, self.describe(context.entity(entity_type.name, serial)))
                else:
                    yield self._entries[serial]
                separator = b","

    def measure(self, store: Store) -> int:
        """The document's length. Raises if `data/add` would not take it back."""
        total = 0
        for piece in self.pieces(store):
            total += len(piece)
            if total > LIMITS.state_bytes:
                raise too_large()
        return total

    def digest(self) -> bytes:
        digest = hashlib.sha256()
        for piece in self.pieces(Store(self.base)):
            digest.update(piece)
        return digest.digest()


def _computed(entity: Entity, slot: Path, copies: _Copies | None) -> _Computed:
    """Many entities embed the same few others, so each such copy is worked out once."""
    held = None if copies is None else _spelling(dig(entity.row, slot))
    if copies and (computed := copies.get(held)):
        return computed
    lookups = entity.context.lookups = []
    value = entity.compute(slot)
    computed = value, lookups, copies is not None and held == _spelling(value)
    # A copy that leads back to the holder's type may show this very entity.
    if copies is not None and all(lookup[0] != entity.type.name for lookup in lookups):
        copies[held] = computed
    return computed


def _spelling(value: Json) -> str | None:
    return None if value is ABSENT else dumps(value)


def in_parts(pieces: Iterable[bytes]) -> Iterator[bytes]:
    part: list[bytes] = []
    size = 0
    for piece in pieces:
        part.append(piece)
        size += len(piece)
        if size >= _PART_BYTES:
            yield b"".join(part)
            part, size = [], 0
    if part:
        yield b"".join(part)


def too_large() -> ResourceConstraint:
    return ResourceConstraint(
        f"The state, as data/get reports it, would pass the {LIMITS.state_bytes} bytes that data/add takes",
        "Hold fewer or smaller entities.",
        {"max_state_bytes": LIMITS.state_bytes},
    )


def type_entry(entity_type: EntityType) -> dict[str, Json]:
    return {
        "collection_template": entity_type.name,
        "id_field": entity_type.id_field,
        "id_basis": entity_type.id_basis,
        "init_before_ordinal": entity_type.init_before_ordinal,
        "volatile_fields": [slot_name(slot) for slot in entity_type.volatile],
    }
