"""The checks that a played solution amounts to. None holds a value that the episode generated."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from rea_env.jsonvalue import Json, Path, dig, leaves, pointer, put, text_of
from rea_env.lexicon import is_id, last_name, refers_to
from rea_env.model.types import DOCUMENT, OWNER, VIEWS, Link, slot_name
from rea_env.runtime.episode import Episode
from rea_env.runtime.plans.context import Entity
from rea_env.tasks.changes import Change, changes_of, is_within, shown_path, targets
from rea_env.tasks.consequences import Consequences
from rea_env.tasks.format import Check, Created, Deleted, Rewritten, Step, Updated
from rea_env.tasks.generation.dice import require
from rea_env.tasks.saved import mention

# No field holds so long an id by chance.
_LONG_ID = 8


def checks_of(
    episode: Episode,
    steps: Sequence[Step],
    asked: Mapping[int, Sequence[Path]],
    is_doubted: Callable[[Entity, Path], bool] = lambda *_: False,
) -> list[Check]:
    """`asked` has the fields that the prompt asks each entity to have, by serial number."""
    return _Expectations(episode, steps, asked, is_doubted).checks()


class _Expectations:
    def __init__(
        self,
        episode: Episode,
        steps: Sequence[Step],
        asked: Mapping[int, Sequence[Path]],
        is_doubted: Callable[[Entity, Path], bool],
    ) -> None:
        self._episode, self._asked, self._is_doubted = episode, asked, is_doubted
        self._sent = {text_of(value) for step in steps for _, value in leaves(step.json)}
        #: The check of each new entity so far.
        self._created: dict[Entity, Created] = {}

    def checks(self) -> list[Check]:
        consequences = Consequences(self._episode, changes_of(self._episode))
        changes = consequences.changes
        others: list[Check] = []
        # New entities first, oldest first, as the later checks may refer to them.
        for change in sorted(changes, key=lambda each: (each.old is not None, each.subject.serial)):
            if not consequences.is_chosen(change):
                continue
            if change.new is None:
                others.append(Deleted(change.collection, change.id))
                continue
            slots = [*self._asked.get(change.new.serial, ()), *consequences.chosen_slots(change)]
            drawn = [slot for slot in slots if consequences.is_generated(change, slot)]
            fields = self._fields(change, change.new, [slot for slot in slots if slot not in drawn])
            if change.kind == "document":
                others.append(Rewritten(change.collection, fields.get(DOCUMENT, {})))
            elif change.old is None:
                # Every creation fills its own times, so only those of a later action tell anything.
                filled = [slot_name(s) for s in dict.fromkeys(drawn) if consequences.is_rewritten(change, s)]
                self._created[change.new] = Created(self._collection(change), fields, filled=filled)
            else:
                filled = [slot_name(slot) for slot in dict.fromkeys(drawn)]
                others.append(Updated(change.collection, change.id, fields, filled=filled))
        return [*self._created.values(), *others]

    def _fields(self, change: Change, entity: Entity, slots: list[Path]) -> Json:
        fields: Json = {}
        for slot in slots:
            path = shown_path(slot)
            if slot == (OWNER,) or any(is_within(slot, other) and slot != other for other in slots):
                continue
            require(not self._is_doubted(entity, path), f"{slot_name(slot)} is a guess")
            require(slot not in entity.type.volatile, f"{slot_name(slot)} changes by itself")
            # What is kept for a write tool is the learner's note, and no field of the application's.
            viewer = entity.context.model.plans.get(str(slot[1])) if slot[0] == VIEWS else None
            require(viewer is None or not viewer.writes)
            link = entity.type.links.get(slot)
            value = dig(change.after, path)
            if link is not None and value:
                keys = [self._key(link, target) for target in targets(entity, slot)]
                require(keys)
                value = keys if type(value) is list else keys[0]
            elif (made := self._new_target(path, value)) is not None:
                value = self._field_of(made, made.type.key[0])
            elif type(value) is list:
                before = dig(change.old.row, slot) if change.old else None
                value = [item if item in (before or ()) else self._chosen_part(item) for item in value]
            fields = put(fields, path, value or (value if value in (0, "", []) else None))
        return fields

    def _new_target(self, path: Path, value: Json) -> Entity | None:
        """The new entity whose id a field holds. A handler's tables have no links to say so."""
        for made in self._created if type(value) in (int, str) else ():
            is_meant = refers_to(last_name(path), made.type.noun) or len(text_of(value)) >= _LONG_ID
            if is_meant and len(made.type.key) == 1 and made.type.id_of(made.row) == text_of(value):
                return made
        return None

    def _chosen_part(self, item: Json) -> Json:
        if type(item) is not dict:
            return item
        chosen = {
            name: value
            for name, value in item.items()
            if type(value) in (str, int) and text_of(value) in self._sent and not is_id(name)
        }
        require(chosen, "a list gets a record that holds nothing which was sent")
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
