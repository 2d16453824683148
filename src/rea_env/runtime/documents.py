"""Reading rea-state/v1 documents. An error locates the first problem, and never quotes the document."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import Literal

from rea_env.capture.fields import string_at
from rea_env.errors import InvalidRequest, ResourceConstraint
from rea_env.jsonvalue import (
    ABSENT,
    Json,
    JsonError,
    Path,
    dig,
    dumps_bytes,
    kind_of,
    loads,
    pointer,
    same,
    with_integers,
)
from rea_env.limits import LIMITS
from rea_env.model.model import LEARNER, Model
from rea_env.model.types import DOCUMENT, VIEWS, EntityType
from rea_env.runtime.plans.rows import PARAMETER, Described
from rea_env.runtime.state.marks import Mark, is_pointer
from rea_env.runtime.state.refiling import homes_of, is_a_part, merged, with_parts
from rea_env.runtime.state.snapshot import Derivation, Key, Snapshot, key_of, may_be_unportable, unportable

_ROOT = ("rea_state",)
_ENTITY = {"type": "string", "collection": "string", "id": "string", "fields": "object"}
# No other thread runs while they are serialized.
_SCREENED_AT_ONCE = 500
_NO_VIEWS: Mapping[str, Json] = {}
_FROM_GET = "Start from what data/get reports."
_TYPES = {"object": dict, "array": list, "string": str, "number": int}
_ARTICLES = {"object": "an object", "array": "an array", "string": "a string", "number": "a number"}


class InvalidState(InvalidRequest):
    """A state document is wrong at the JSON pointer `path`."""

    def __init__(self, where: Path, problem: str, remedy: str = _FROM_GET) -> None:
        self.path = pointer(where)
        subject = f"Invalid state document at {self.path}" if where else "Invalid state document"
        super().__init__(f"{subject}: {problem}", remedy, {"path": self.path})


def parse_state(data: bytes) -> Json:
    if len(data) > LIMITS.state_bytes:
        raise InvalidState((), f"it is larger than {LIMITS.state_bytes} bytes", "Load fewer entities.")
    try:
        return loads(data.removeprefix(b"\xef\xbb\xbf"))
    except JsonError as error:
        raise InvalidState((), f"it is not JSON, since {error}", "Save it as UTF-8 JSON.") from error


def read_state(derivation: Derivation, document: Json) -> Snapshot:
    """The state that a document describes. It keeps the document's values."""
    entities = _Reader(derivation, document).read()
    where = (*_ROOT, "approximate")
    listed = _expect(document["rea_state"].get("approximate", []), where, "array")
    marks = [_mark(element, (*where, index)) for index, element in enumerate(listed)]
    try:
        return derivation.snapshot_of(entities, marks)
    except ResourceConstraint as error:
        problem = f"as data/get would report it, it is larger than {LIMITS.state_bytes} bytes"
        raise InvalidState(_ROOT, problem, "Load fewer or smaller entities.") from error


def _expect(value: Json, where: Path, kind: str) -> Json:
    if kind_of(value) != kind:
        raise InvalidState(where, f"it is {'missing' if value is ABSENT else 'not ' + _ARTICLES[kind]}")
    return value


def _members(value: Json, where: Path, required: dict[str, str], optional: Collection[str] = ()) -> Json:
    """An object with these members and no others."""
    if type(value) is not dict:
        _expect(value, where, "object")
    for name, kind in required.items():
        if type(value.get(name)) is not _TYPES[kind]:
            _expect(value.get(name, ABSENT), (*where, name), kind)
    if len(value) > len(required) and (value.keys() - required.keys()).difference(optional):
        raise InvalidState(where, f"it has a member other than {', '.join([*required, *optional])}")
    return value


def _mark(element: Json, where: Path) -> Mark:
    kind: Literal["guess", "doubt"] = "doubt" if "doubt" in _expect(element, where, "object") else "guess"
    names_one = kind == "guess" or "id" in element
    members = ("type", kind, *(("collection", "id") if names_one else ()))
    _members(element, where, dict.fromkeys(members, "string"))
    if not is_pointer(element[kind], kind):
        raise InvalidState((*where, kind), "it is not a pointer to a field of the entity")
    entity = (element["collection"], element["id"]) if names_one else None
    return Mark(kind, element["type"], entity, element[kind])


@cache
def _collection_pattern(template: str) -> re.Pattern[str]:
    return re.compile("[^/]*".join(map(re.escape, PARAMETER.split(template))))


def holds(entity_type: EntityType, collection: str) -> bool:
    if entity_type.home is None:
        return collection == entity_type.name
    return _collection_pattern(entity_type.name).fullmatch(collection) is not None


def _view_tools(model: Model) -> dict[str, set[str]]:
    """For each type, its views, and any other tool under whose name the model keeps values."""
    tools = {
        name: {t for row in model.rows.get(name, {}).values() for t in row.get(VIEWS, ())}
        for name in model.types
    }
    for entity_type in model.types.values():
        slots = (*entity_type.fields, *entity_type.links, *entity_type.derived)
        tools[entity_type.name].update(_tools_in(slots))
    for plan in model.plans.values():
        if not plan.writes:
            tools[plan.type].add(plan.tool)
        for effect in plan.effects:
            written = (effect.keeps_unknown or (), *(assignment.slot for assignment in effect.assignments))
            tools[effect.type].update(_tools_in(written))
    return tools


def _tools_in(slots: Iterable[Path]) -> set[str]:
    return {str(slot[1]) for slot in slots if len(slot) > 1 and slot[0] == VIEWS}


class _Reader:
    def __init__(self, derivation: Derivation, document: Json) -> None:
        self._derivation = derivation
        self._document = document
        self._types = {each.name: each for each in derivation.entity_types}
        self._view_tools = _view_tools(derivation.model)
        self._homes: dict[str, dict[str, str]] = {}
        self._seen: set[Key] = set()
        #: Whether another derivation of this capture wrote the document, with other ids and citations.
        self._inherited = False
        self._known_types: dict[tuple[str, str], EntityType] = {}
        self._may_be_unportable = self._may_hide_members = False

    def _screened(self, elements: list[Json]) -> Iterator[Json]:
        """One look at the text of some elements spares most of them a walk through every value."""
        for start in range(0, len(elements), _SCREENED_AT_ONCE):
            some = elements[start : start + _SCREENED_AT_ONCE]
            text = dumps_bytes(some)
            self._may_be_unportable = not self._derivation.admits_unportable and may_be_unportable(text)
            self._may_hide_members = b'"\\u0000' in text
            yield from some

    def read(self) -> list[Described]:
        state = _members(self._document, (), {"rea_state": "object"})["rea_state"]
        if not same(state.get("version"), 1):
            raise InvalidState((*_ROOT, "version"), "it is not 1")
        lists = {"entities": "array", "documents": "array"}
        _members(state, _ROOT, lists, ("version", "state_evidence_id", "origin", "types", "approximate"))
        self._check_provenance(state)
        model, entities, parts = self._derivation.model, [], []
        for n, one in enumerate(self._screened(state["entities"])):
            where = (*_ROOT, "entities", n)
            if self._inherited and is_a_part(one, model):
                _members(one, where, _ENTITY, ("view_fields", "record_ordinals"))
                parts.append(one | {"fields": self._values(one["fields"], (*where, "fields"))})
            else:
                entities.append(self._entity(one, where))
        entities = merged(entities) if self._homes else entities
        entities = with_parts(entities, parts, model) if parts else entities
        return [*entities, *self._of_new_tables(state, entities)] + [
            self._held(one, (*_ROOT, "documents", n))
            for n, one in enumerate(self._screened(state["documents"]))
            if not self._is_retired(string_at(one, "path"), state)
        ]

    def _is_retired(self, path: str | None, state: dict[str, Json]) -> bool:
        """What was once kept as a document may now be a type's list, which starts afresh, or be replayed."""
        kept = (each.document.path for each in self._derivation.document_types if each.document)
        if not self._inherited or path is None or path in kept:
            return False
        return path in self._types or state.get("origin", {}).get("learner", LEARNER) < LEARNER

    def _of_new_tables(self, state: dict[str, Json], entities: list[Described]) -> Iterable[Described]:
        """A table that was added or learned after the document was saved has its starting rows."""
        listed = state.get("types")
        if not self._inherited or type(listed) is not list:
            return ()
        known = [dig(entry, ("collection_template",)) for entry in listed]
        new = {name for name in self._types if name not in known} - {entity.type for entity in entities}
        return (entity for _, entity in self._derivation.observed.values() if entity.type in new)

    def _check_provenance(self, state: dict[str, Json]) -> None:
        derivation, where = self._derivation, (*_ROOT, "origin")
        origin = state.get("origin", {"capture_sha256": derivation.capture_sha256, "learner": LEARNER})
        _members(origin, where, {"capture_sha256": "string", "learner": "number"})
        same_capture = origin["capture_sha256"] == derivation.capture_sha256
        if "origin" in state and same_capture:
            earlier, this = origin["learner"] < LEARNER, origin["learner"] == LEARNER
            ours = state.get("state_evidence_id") == derivation.evidence_id
            self._inherited = earlier or (this and derivation.is_scrubbed and not ours)
        if derivation.tailored and origin["learner"] <= LEARNER:
            self._inherited = True
        if self._inherited:
            return
        remedy = (
            "Serve the capture that it came from, or remove state_evidence_id, origin, types and citations."
        )
        if state.get("state_evidence_id", derivation.evidence_id) != derivation.evidence_id:
            raise InvalidState((*_ROOT, "state_evidence_id"), "it is not the served state's", remedy)
        if not same_capture:
            raise InvalidState((*where, "capture_sha256"), "it names another capture", remedy)
        if origin["learner"] != LEARNER:
            raise InvalidState((*where, "learner"), "a later release wrote the document", "Upgrade rea-env.")
        if not same(state.get("types", derivation.types), derivation.types):
            raise InvalidState((*_ROOT, "types"), "they are not the served state's", remedy)

    def _entity(self, entry: Json, where: Path) -> Described:
        _members(entry, where, _ENTITY, ("view_fields", "record_ordinals"))
        if (entity_type := self._known_types.get((entry["type"], entry["collection"]))) is None:
            if self._inherited and not any(holds(each, entry["collection"]) for each in self._types.values()):
                entry = self._refiled(entry)
            entity_type = self._known_types[entry["type"], entry["collection"]] = self._type_of(entry, where)
        if (identity := entity_type.id_of(entry["fields"])) != entry["id"]:
            entry = with_integers(entry)
            identity = entity_type.id_of(entry["fields"])
        fields = entry["fields"]
        if self._may_be_unportable or self._may_hide_members:
            self._values(fields, (*where, "fields"))
        for path in entity_type.key:
            if dig(fields, path) in (ABSENT, None):
                raise InvalidState((*where, "fields"), "they lack the type's identity field")
        if identity != entry["id"] and self._inherited and self._had_another_key(entry, entity_type):
            entry = entry | {"id": identity}
        if identity != entry["id"]:
            raise InvalidState((*where, "id"), "it is not the value of the entity's identity field")
        views = self._views(entity_type, entry, where) if entry.get("view_fields", []) != [] else _NO_VIEWS
        entity = Described(entity_type.name, entry["collection"], entry["id"], fields, views)
        # Entities whose owners are gone all lie under `-`, where their ids may meet.
        key, as_saved = key_of(entity), (entry["type"], entity.collection, entity.id)
        orphaned = entity.collection.split("/").count("-") > entity.type.split("/").count("-")
        if as_saved in self._seen and not orphaned:
            raise InvalidState((*where, "id"), "an earlier entity has the same type, collection and id")
        self._seen.add(as_saved)
        cited = entry.get("record_ordinals", [])
        if not (self._inherited or cited == [] or same(cited, self._derivation.citations(key))):
            problem = "they are not the Evidence's citations for this entity"
            raise InvalidState((*where, "record_ordinals"), problem, "Leave them out.")
        return entity

    def _had_another_key(self, entry: dict[str, Json], entity_type: EntityType) -> bool:
        listed = self._document["rea_state"].get("types")
        return type(listed) is list and any(
            dig(each, ["collection_template"]) == entry["type"]
            and each.get("id_field") != entity_type.id_field
            for each in listed
        )

    def _refiled(self, entry: dict[str, Json]) -> dict[str, Json]:
        """An entity goes to the collection that it was recorded in, or else to the first of its type."""
        collection = entry["collection"]
        if collection not in self._homes:
            observed = [one for _, one in self._derivation.observed.values()]
            self._homes[collection] = homes_of(collection, self._document["rea_state"]["entities"], observed)
        homes = self._homes[collection]
        return entry | {"collection": homes.get(entry["id"]) or next(iter(homes.values()), collection)}

    def _type_of(self, entry: dict[str, Json], where: Path) -> EntityType:
        named = self._types.get(entry["type"])
        if named is not None and holds(named, entry["collection"]):
            return named
        if self._inherited:
            fitting = [each for each in self._types.values() if holds(each, entry["collection"])]
            if fitting:
                return min(fitting, key=lambda each: each.name.count("{"))
        elif named is None:
            raise InvalidState((*where, "type"), "it is not the collection_template of a state type")
        raise InvalidState((*where, "collection"), "it does not match its type's collection_template")

    def _views(self, entity_type: EntityType, entry: dict[str, Json], where: Path) -> dict[str, Json]:
        views: dict[str, Json] = {}
        where = (*where, "view_fields")
        for index, view in enumerate(_expect(entry["view_fields"], where, "array")):
            _members(view, (*where, index), {"tool": "string", "fields": "object"})
            if view["tool"] not in self._view_tools[entity_type.name]:
                if self._inherited:
                    continue
                raise InvalidState((*where, index, "tool"), "it is not an item or list view of the type")
            if view["tool"] in views:
                raise InvalidState((*where, index, "tool"), "an earlier element names the same view")
            views[view["tool"]] = self._values(view["fields"], (*where, index, "fields"))
            if entity_type.id_of(entry["fields"] | view["fields"]) != entry["id"]:
                raise InvalidState((*where, index, "fields"), "they give the entity another identity")
        return views

    def _held(self, entry: Json, where: Path) -> Described:
        """An element of `documents`."""
        _members(entry, where, {"tool": "string", "path": "string"}, ("value", "record_ordinal"))
        known = [(each.name, each.document) for each in self._derivation.document_types if each.document]
        of_tool = [(name, document) for name, document in known if document.tool == entry["tool"]]
        if not of_tool and not self._inherited:
            raise InvalidState((*where, "tool"), "it is not a document view")
        found = [(name, document) for name, document in of_tool or known if document.path == entry["path"]]
        if not found:
            raise InvalidState((*where, "path"), "it is not the path of the view's document")
        name, document = found[0]
        if "value" not in entry:
            raise InvalidState((*where, "value"), "it is missing")
        self._check_portable(entry["value"], (*where, "value"))
        held = Described(name, name, "", {DOCUMENT: entry["value"]})
        if key_of(held) in self._seen:
            raise InvalidState((*where, "tool"), "an earlier document names the same view")
        self._seen.add(key_of(held))
        if not (self._inherited or same(entry.get("record_ordinal", document.ordinal), document.ordinal)):
            problem = "it is not the Evidence's citation for this document"
            raise InvalidState((*where, "record_ordinal"), problem, "Leave it out.")
        return held

    def _values(self, fields: dict[str, Json], where: Path) -> dict[str, Json]:
        if self._may_hide_members and any(name.startswith("\0") for name in fields):
            raise InvalidState(where, "a member's name starts with U+0000", "Rename it.")
        self._check_portable(fields, where)
        return fields

    def _check_portable(self, value: Json, where: Path) -> None:
        if self._may_be_unportable and (problem := unportable(value)):
            raise InvalidState(
                where, f"it holds {problem}", "Write such a number as a string, or leave it out."
            )
