"""The checks that a played solution amounts to. None holds a value that the episode generated."""

from __future__ import annotations

from dataclasses import replace

from rea_env.jsonvalue import Json, Path, dig, leaves, pointer, put, text_of
from rea_env.model.types import OWNER, VIEWS, Link
from rea_env.runtime.plans.context import Entity
from rea_env.tasks.changes import Change, changes_of, is_within, shown_path, targets
from rea_env.tasks.consequences import Consequences
from rea_env.tasks.format import Check, Created, Deleted, Updated
from rea_env.tasks.generation.dice import require
from rea_env.tasks.generation.script import Script
from rea_env.tasks.saved import mention


def checks_of(script: Script) -> list[Check]:
    return _Expectations(script).checks()


class _Expectations:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._sent = {text_of(value) for line in script.lines for _, value in leaves(line.call.sent)}
        #: The check of each new entity so far.
        self._created: dict[Entity, Created] = {}

    def checks(self) -> list[Check]:
        changes = changes_of(self._script.episode)
        consequences = Consequences(self._script.episode, changes)
        others: list[Check] = []
        # New entities first, oldest first, as the later checks may refer to them.
        for change in sorted(changes, key=lambda each: (each.old is not None, each.subject.serial)):
            if not consequences.is_chosen(change):
                continue
            require(change.kind != "document")
            if change.new is None:
                others.append(Deleted(change.collection, change.id))
                continue
            slots = [*self._script.asked.get(change.new.serial, ()), *consequences.chosen_slots(change)]
            fields = self._fields(change, change.new, slots)
            if change.old is None:
                self._created[change.new] = Created(self._collection(change), fields)
            else:
                others.append(Updated(change.collection, change.id, fields))
        return [*self._created.values(), *others]

    def _fields(self, change: Change, entity: Entity, slots: list[Path]) -> Json:
        fields: Json = {}
        for slot in slots:
            path = shown_path(slot)
            if slot == (OWNER,) or any(is_within(slot, other) and slot != other for other in slots):
                continue
            require(not self._script.is_doubted(entity, path) and slot not in entity.type.volatile)
            # What is kept for a write tool is the learner's note, and no field of the application's.
            viewer = entity.context.model.plans.get(str(slot[1])) if slot[0] == VIEWS else None
            require(viewer is None or not viewer.writes)
            link = entity.type.links.get(slot)
            value = dig(change.after, path)
            if link is not None and value:
                keys = [self._key(link, target) for target in targets(entity, slot)]
                require(keys)
                value = keys if type(value) is list else keys[0]
            elif type(value) is list:
                before = dig(change.old.row, slot) if change.old else None
                value = [item if item in (before or ()) else self._chosen_part(item) for item in value]
            fields = put(fields, path, value or (value if value in (0, "", []) else None))
        return fields

    def _chosen_part(self, item: Json) -> Json:
        if type(item) is not dict:
            return item
        chosen = {name: value for name, value in item.items() if type(value) is str and value in self._sent}
        require(chosen)
        return chosen

    def _key(self, link: Link, target: Entity) -> Json:
        reference: Json = None
        for inner, key in zip(link.inner, link.keys, strict=True):
            reference = put(reference, inner, self._field_of(target, key))
        return reference

    def _field_of(self, entity: Entity, path: Path) -> Json:
        """A field's value, or for a new entity the mention of it."""
        check = self._created.get(entity)
        if check is None or dig(check.fields, path):
            return entity.read(path)
        name = f"new_{list(self._created).index(entity) + 1}_{'_'.join(map(str, path))}"
        self._created[entity] = replace(check, save=check.save | {name: pointer(path)})
        return mention(name)

    def _collection(self, change: Change) -> str:
        home = change.type.home
        owners = [] if home is None or home.link is None else targets(change.subject, home.link)
        if not owners or owners[0] not in self._created:
            return change.collection
        paths = {text_of(value): path for path, value in leaves(owners[0].fields()) if len(path) == 1}
        template = change.type.name.split("/")
        return "/".join(
            text_of(self._field_of(owners[0], paths[part])) if part in paths and "{" in place else part
            for part, place in zip(change.collection.split("/"), template, strict=False)
        )
