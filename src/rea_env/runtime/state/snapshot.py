"""States that never change, and their spelling as rea-state/v1 documents."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from rea_env.capture.exchange import Capture
from rea_env.errors import ResourceConstraint
from rea_env.jsonvalue import Json, dig, dumps_bytes, same
from rea_env.limits import KIB, LIMITS
from rea_env.model.model import LEARNER, Model
from rea_env.model.types import DOCUMENT, EntityType, slot_name
from rea_env.runtime.numbers import is_unsafe, may_hold_unsafe
from rea_env.runtime.plans.context import Entity, Lookup
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.plans.irregular import irregular_among
from rea_env.runtime.plans.render import Shown
from rea_env.runtime.plans.rows import Described, build_base, describe
from rea_env.runtime.state.dependencies import Dependencies
from rea_env.runtime.store import Base, Store

#: Type, collection and id.
Key: TypeAlias = tuple[str, str, str]

_PART_BYTES = 64 * KIB
_BETWEEN, _END = b'],"documents":[', b"]}}"


def key_of(entity: Described) -> Key:
    return entity.type, entity.collection, entity.id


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
        self.snapshot = Snapshot(self, model, base, {}, frozenset())

    def citations(self, key: Key) -> list[int]:
        return list(self.model.citations.get(self.observed[key][0], ())) if key in self.observed else []

    def is_as_observed(self, entity: Described) -> bool:
        _, observed = self.observed.get(key_of(entity), (0, None))
        if observed is None:
            return False
        return same(entity.fields, observed.fields) and same(entity.view_fields, observed.view_fields)

    def snapshot_of(self, entities: Sequence[Described]) -> Snapshot:
        """The state that holds these entities and documents, which have been checked."""
        entities = _in_order_of_creation(self.model, entities)
        base = build_base(self.model, entities)
        guessed, unchanged = {}, dict.fromkeys(self.model.types, 0)
        for serial, entity in enumerate(entities, 1):
            unchanged[entity.type] += self.is_as_observed(entity)
            was, observed = self.observed.get(key_of(entity), (0, entity))
            slots = self.model.guessed.get(was, ())
            if kept := tuple(s for s in slots if dig(entity.fields, s) == dig(observed.fields, s)):
                guessed[serial] = kept
        edited = frozenset(
            name
            for name, count in unchanged.items()
            if not count == len(base.rows[name]) == len(self.model.rows.get(name, ()))
        )
        irregular = irregular_among(self.model, self.observed.values(), entities, guessed)
        model = replace(self.model, rows=base.rows, guessed=guessed, irregular=irregular)
        nested = {s: e.collection for s, e in enumerate(entities, 1) if e.collection != e.type}
        return Snapshot(self, model, base, nested, edited)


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
        collections: Mapping[int, str],
        edited: frozenset[str],
    ) -> None:
        self.derivation = derivation
        self.model = model
        self.base = base
        #: The types in which this state differs from the derived one.
        self.edited = edited
        #: Every collection that holds an entity.
        self.collections: set[str] = set()
        #: The loaded collections of entities whose owner the state does not hold.
        self._orphans: dict[int, str] = {}
        self._entries: dict[int, Shown] = {}
        self._serialize(collections)
        self.document_bytes = self.measure(Store(base))

    def _serialize(self, collections: Mapping[int, str]) -> None:
        context = Interpreter(self.model, Store(self.base))
        shared: dict[tuple[Lookup, ...], tuple[Lookup, ...]] = {}
        total = 0
        for name, rows in self.base.rows.items():
            home = self.model.types[name].home
            for serial in rows:
                entity = context.entity(name, serial)
                if serial in collections and home and home.link and not entity.follow(home.link):
                    self._orphans[serial] = collections[serial]
                context.lookups = []
                described = self.describe(entity)
                lookups = tuple(dict.fromkeys(context.lookups))
                entry = self.entry(entity.type, described)
                self._entries[serial] = Shown(entry, (), shared.setdefault(lookups, lookups))
                self.collections.add(described.collection)
                # Embedded copies multiply a small document, so stop before they fill the memory.
                total += len(entry)
                if total > LIMITS.state_bytes:
                    raise too_large()

    def describe(self, entity: Entity) -> Described:
        described = describe(entity)
        home = entity.type.home
        if entity.serial in self._orphans and home and home.link and not entity.follow(home.link):
            return replace(described, collection=self._orphans[entity.serial])
        return described

    def entry(self, entity_type: EntityType, entity: Described) -> bytes:
        """An element of `entities` or of `documents`. Only values as recorded cite records."""
        cited = self.derivation.is_as_observed(entity)
        if (document := entity_type.document) is not None:
            entry = {"tool": document.tool, "path": document.path, "value": entity.fields.get(DOCUMENT)}
            return dumps_bytes(entry | {"record_ordinal": document.ordinal} if cited else entry)
        return dumps_bytes(
            {
                "type": entity.type,
                "collection": entity.collection,
                "id": entity.id,
                "fields": entity.fields,
                "view_fields": [
                    {"tool": tool, "fields": shown} for tool, shown in entity.view_fields.items()
                ],
                "record_ordinals": self.derivation.citations(key_of(entity)) if cited else [],
            }
        )

    def pieces(self, store: Store) -> Iterator[bytes]:
        """The document of a store on this base."""
        yield self.derivation.opening
        yield from self._elements(store, self.derivation.entity_types)
        yield _BETWEEN
        yield from self._elements(store, self.derivation.document_types)
        yield _END

    def _elements(self, store: Store, types: Iterable[EntityType]) -> Iterator[bytes]:
        context = Interpreter(self.model, store)
        separator = b""
        for entity_type in types:
            changed = store.changed.get(entity_type.name, ())
            for serial in context.serials(entity_type.name, (), []):
                kept = None if serial in changed else self._entries[serial]
                yield separator
                if kept is not None and (not kept.lookups or kept.holds_in(store)):
                    yield kept.value
                else:
                    yield self.entry(entity_type, self.describe(context.entity(entity_type.name, serial)))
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
