"""An episode's diff as the grader reads it: entity by entity, down to the single field."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from rea_env.jsonvalue import ABSENT, Json, Path, dig, same
from rea_env.model.types import DOCUMENT, GUESSED, OWNER, VIEWS, EntityType, Row
from rea_env.runtime.episode import Episode
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.functions import is_blank
from rea_env.runtime.plans.rows import collection_of
from rea_env.tasks.matching import amounts_to
from rea_env.tasks.rules import traits_of


def shown_path(slot: Path) -> Path:
    """Where the application shows a stored field."""
    return slot[2:] if slot[:1] == (VIEWS,) else slot


def shown_fields(entity: Entity) -> Row:
    """An entity's fields, with those that only some tool shows."""
    fields = entity.fields()
    for view in entity.row.get(VIEWS, {}).values():
        fields |= {name: value for name, value in view.items() if name not in fields}
    return fields


def shown_value(entity: Entity, path: Path) -> Json:
    """One of `shown_fields`, without working out the others."""
    value = entity.read(path)
    views = (dig(view, path) for view in entity.row.get(VIEWS, {}).values())
    return value if value is not ABSENT else next((held for held in views if held is not ABSENT), ABSENT)


def is_within(path: Path, outer: Path) -> bool:
    return path[: len(outer)] == outer


def targets(entity: Entity, slot: Path) -> list[Entity]:
    """The entities to which a field refers."""
    found = entity.follow(slot)
    return [one for one in (found if type(found) is list else [found]) if type(one) is Entity]


@dataclass(frozen=True, eq=False)
class Change:
    #: The entity as it was, or as it is if it is new.
    subject: Entity
    old: Entity | None
    new: Entity | None

    @property
    def type(self) -> EntityType:
        return self.subject.type

    @property
    def kind(self) -> Literal["created", "updated", "deleted", "document"]:
        if self.type.document is not None:
            return "document"
        return "created" if self.old is None else "deleted" if self.new is None else "updated"

    @cached_property
    def collection(self) -> str:
        """For a document, its path."""
        document = self.type.document
        return collection_of(self.subject) if document is None else document.path

    @property
    def id(self) -> str:
        return self.type.id_of(self.subject.row)

    @cached_property
    def after(self) -> Row:
        return {} if self.new is None else shown_fields(self.new)

    @cached_property
    def slots(self) -> list[Path]:
        """The stored fields that differ. Objects are taken apart; lists and references are not."""
        before, after = (entity.row if entity else {} for entity in (self.old, self.new))
        return [slot for slot in self._differences(before, after, ()) if slot not in ((OWNER,), (GUESSED,))]

    def _differences(self, before: Json, after: Json, slot: Path) -> Iterator[Path]:
        if before is after or same(before, after):
            return
        objects = [value for value in (before, after) if type(value) is dict]
        is_whole = any(value not in (ABSENT, None) and type(value) is not dict for value in (before, after))
        if is_whole or not any(objects) or slot in self.type.links:
            yield slot
            return
        for name in {name: None for held in objects for name in held}:
            yield from self._differences(dig(before, (name,)), dig(after, (name,)), (*slot, name))

    def held(self, slot: Path) -> tuple[Json, Json]:
        """A stored field before and after."""
        before, after = (dig(entity.row, slot) if entity else ABSENT for entity in (self.old, self.new))
        return before, after

    def alters(self, slot: Path) -> bool:
        """Whether a field differs in more than spelling. A new entity's flag may have been on by default."""
        before, after = self.held(slot)
        return not (amounts_to(before, after) if self.old else is_blank(after))

    def is_stamp(self, slot: Path) -> bool:
        """Whether a field holds a time or a revision that writes generate."""
        if slot in self.type.volatile:
            return True
        effects = (effect for plan in self.subject.context.model.plans.values() for effect in plan.effects)
        rules = (rule for effect in effects if effect.type == self.type.name for rule in effect.assignments)
        is_plain = type(self.held(slot)[1]) not in (list, dict)
        return is_plain and any(traits_of(rule).generates for rule in rules if rule.slot == slot)

    def is_log(self, slot: Path) -> bool:
        """Whether a field is a list of records that are no entities, as a history is."""
        held = self.held(slot)[1]
        return type(held) is list and slot not in self.type.links and any(type(item) is dict for item in held)

    def path_of(self, slot: Path) -> Path:
        """A stored field's path as checks spell it."""
        return slot[1:] if self.kind == "document" and slot[0] == DOCUMENT else shown_path(slot)


def changes_of(episode: Episode) -> list[Change]:
    changes = [Change(either, old, new) for old, new in episode.written() if (either := old or new)]
    gone = {(each.type.name, each.collection, each.id): each for each in changes if each.new is None}
    for made in [each for each in changes if each.old is None] if gone else ():
        # An entity that was deleted and made again under its id is, to the application, the same one.
        if (old := gone.get((made.type.name, made.collection, made.id))) is not None:
            changes.remove(made)
            changes[changes.index(old)] = Change(old.subject, old.old, made.new)
    return [each for each in changes if each.kind in ("created", "deleted") or each.slots]
