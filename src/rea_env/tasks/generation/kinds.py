"""Entity types as a person speaks of them: a noun, a label, attributes and relations."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from rea_env.jsonvalue import ABSENT, Json, Path, dig, kind_of, leaves
from rea_env.lexicon import is_id, names_a_reference, plural, refers_to, stem
from rea_env.model.model import Model
from rea_env.model.types import OWNER, EntityType, Link, Row
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.functions import is_blank
from rea_env.tasks.changes import is_within, shown_fields, shown_path, targets
from rea_env.tasks.generation import wording
from rea_env.tasks.mentions import normal

_LABELS = (
    "title",
    "name",
    "subject",
    "display name",
    "full name",
    "label",
    "summary",
    "login",
    "username",
    "email",
    "reference",
)
_TECHNICAL = re.compile(
    r"(?:.* )?(?:\w*ids?|rev|etag|hash|typename|password|token|secret|key|ur[li]|href|html|size|count)"
    r"|(?:nb|num) .*"
)
_SWITCH = re.compile(r"(?:is|has|can|allow|enable|show|hide) .*|active|enabled|disabled|archived|done")
_TYPE_FIELDS = {"type", "kind", "class", "classname", "object", "typename"}
_REFERENCE_WORDS = {"id", "ids", "uid", "uuid", "url", "name", "key", "pk"}


@dataclass(frozen=True)
class Attribute:
    path: Path
    name: str
    sort: Literal["text", "day", "number", "flag", "texts"]
    #: Of a flag: what an entity is when it is set.
    adjective: str | None
    #: The different values that entities hold; for `texts`, the different elements.
    values: tuple[Json, ...]
    #: Whether entities share values, as they do a status or a city but not a title.
    repeats: bool


@dataclass(frozen=True)
class Relation:
    link: Link
    #: What one target is to the entity, as in "assignee".
    name: str
    is_home: bool

    @property
    def path(self) -> Path:
        return shown_path(self.link.slot)


class Kind:
    def __init__(self, model: Model, entity_type: EntityType, entities: Sequence[Entity]) -> None:
        self.type = entity_type
        self.entities = entities
        self._model = model
        self._rows = {entity.serial: shown_fields(entity) for entity in entities}
        #: The type under which its entities are listed, when no list holds them all.
        self.listed_under: str | None = None
        #: Fields that some answer marks as approximate.
        self.doubtful = {shown_path(slot) for e in entities for slot in model.guessed.get(e.serial, ())}

    def row(self, entity: Entity) -> Row:
        """What an entity shows before the task."""
        return self._rows.get(entity.serial, {})

    def value(self, entity: Entity, attribute: Attribute) -> Json:
        return dig(self.row(entity), attribute.path)

    @cached_property
    def noun(self) -> str:
        """The type's own, unless that is a value in its path, as an account's name is."""
        noun = self.type.noun
        if self._rows and all(noun in _values_besides_type(row) for row in self._rows.values()):
            links = (link for each in self._model.types.values() for link in each.links.values())
            names = [link.slot[-1] for link in links if link.target == self.type.name and link.embedded]
            return wording.singular(" ".join(wording.field_words((names[0],)))) if names else noun
        return noun

    @property
    def plural(self) -> str:
        return plural(self.noun)

    @cached_property
    def attributes(self) -> list[Attribute]:
        paths = dict.fromkeys(path for row in self._rows.values() for path in self._paths(row, ()))
        found = [attribute for path in paths if (attribute := self.attribute_at(path)) and attribute.values]
        # Of fields that go by one name, a reader takes the outermost.
        return [
            one
            for one in found
            if all(o is one or o.name != one.name or len(o.path) > len(one.path) for o in found)
            and not (
                one.name == "name" and one.repeats and any(o.name in ("title", "subject") for o in found)
            )
        ]

    def _paths(self, value: Json, path: Path) -> Iterator[Path]:
        if type(value) is not dict:
            yield path
        elif len(path) < 2:
            for name, member in value.items():
                yield from self._paths(member, (*path, name))

    def attribute_at(self, path: Path, examples: Sequence[Json] = ()) -> Attribute | None:
        """`examples` tell the sort of a field that no entity holds yet."""
        computed = (*self.type.links, *self.type.derived, *self.type.volatile, *self.doubtful)
        found = wording.field_words(path, self.noun)
        if (
            not found
            or str(path[-1]).startswith(("__", "@"))
            or any(is_within(path, shown_path(slot)) for slot in computed)
        ):
            return None
        if _TECHNICAL.fullmatch(" ".join(found)) and found[-1] not in ("paid", "valid"):
            return None
        held = [value for row in self._rows.values() if not is_blank(value := dig(row, path))]
        items = [item for value in held for item in (value if type(value) is list else [value])]
        values = tuple(dict.fromkeys(item for item in items if wording.is_sayable(item)))
        sort = _sort_of([*held, *(example for example in examples if not is_blank(example))])
        # Where the other numbers are moments, 0 only says that there is none.
        if sort is None or (
            sort == "number" and (self._is_address(path) or not all(map(wording.is_sayable, held)))
        ):
            return None
        if _SWITCH.fullmatch(" ".join(found)) and held and all(value in (0, 1, "0", "1") for value in held):
            if sort == "text":
                return None
            sort = "flag"
        name = wording.entry_name(path) or wording.field_name(found, day=sort == "day")
        if sort == "flag":
            return Attribute(path, " ".join(found), sort, wording.adjective_of(found), values, True)
        repeats = 0 < len(values) <= 0.8 * len(items)
        return Attribute(
            path, wording.singular(name) if sort == "texts" else name, sort, None, values, repeats
        )

    def _is_address(self, path: Path) -> bool:
        return path in self.type.key or path[-1] in ("number", "iid", "index", "position")

    @cached_property
    def label(self) -> Attribute | None:
        """The attribute by which people know an entity."""
        texts = {attribute.name: attribute for attribute in self.attributes if attribute.sort == "text"}
        named = (texts[name] for name in _LABELS if name in texts)
        return next((each for each in named if 2 * len(each.values) >= len(self.entities)), None)

    def label_of(self, entity: Entity, among: Sequence[Entity] | None = None) -> str | None:
        """An entity's label, if none of the others has it too."""
        if self.label is None or not wording.is_sayable(label := self.value(entity, self.label)):
            return None
        namesakes = self._by_label[normal(str(label))]
        is_alone = all(other == entity or (among is not None and other not in among) for other in namesakes)
        return str(label) if is_alone else None

    @cached_property
    def _by_label(self) -> Mapping[str, list[Entity]]:
        groups: dict[str, list[Entity]] = {}
        for entity in self.entities if self.label else ():
            groups.setdefault(normal(str(self.label and self.value(entity, self.label))), []).append(entity)
        return groups

    def is_new_label(self, label: str) -> bool:
        return normal(label) not in self._by_label

    @cached_property
    def relations(self) -> list[Relation]:
        stored = [link for slot, link in self.type.links.items() if slot not in self.type.derived]
        owners = (link.slot for link in stored if link.target == self.listed_under and not link.many)
        home = self.type.home.link if self.type.home else next(owners, None)
        # Beside `assignees`, an `assignee` has two readings.
        several = {stem(link.slot[-1]) for link in stored if link.many}
        found: dict[str, Relation] = {}
        for link in stored:
            is_doubtful = any(is_within(path, link.slot) for path in self.doubtful)
            if not (is_doubtful or self._is_indirect(link)) and (
                link.many or stem(link.slot[-1]) not in several
            ):
                relation = Relation(link, self._relation_name(link), link.slot == home)
                # So has "the user" of an issue that has an assignee too.
                is_vague = relation.name == self._model.types[link.target].noun and any(
                    other.target == link.target and other is not link and self._relation_name(other)
                    for other in stored
                )
                if relation.is_home or (relation.name and (link.many or not is_vague)):
                    found.setdefault(relation.name, relation)
        return list(found.values())

    def _is_indirect(self, link: Link) -> bool:
        """Whether a field only shares a third entity's id with its target, and so does not name it."""
        target = self._model.types[link.target]
        names = (key[-1] for key in link.keys if key not in target.key)
        return any(names_a_reference(n) and not is_id(n) and not refers_to(n, target.noun) for n in names)

    def _relation_name(self, link: Link) -> str:
        found = [] if link.slot == (OWNER,) else wording.field_words(shown_path(link.slot))
        while found and found[-1] in _REFERENCE_WORDS:
            found.pop()
        if len(shown_path(link.slot)) > 2 or any("." in str(step) for step in link.slot):
            return ""
        noun = self._model.types[link.target].noun
        name = wording.field_name(found) if found and found != [f"{noun}id"] else noun
        return wording.singular(name) if link.many else name

    @cached_property
    def home(self) -> Relation | None:
        return next((relation for relation in self.relations if relation.is_home), None)

    def owner_of(self, entity: Entity) -> Entity | None:
        return next(iter(targets(entity, self.home.link.slot)), None) if self.home else None


def _values_besides_type(row: Row) -> Iterator[Json]:
    return (value for path, value in leaves(row) if str(path[-1]).strip("_@").lower() not in _TYPE_FIELDS)


def _sort_of(held: Sequence[Json]) -> Literal["text", "day", "number", "flag", "texts"] | None:
    kinds = {kind_of(value) for value in held if value is not ABSENT}
    if kinds == {"array"}:
        return "texts" if all(type(item) is str for value in held for item in value) else None
    if 2 * sum(map(wording.is_sayable, held)) <= len(held):
        return None
    if kinds == {"string"}:
        return "day" if all(map(wording.is_day, held)) else "text"
    return "number" if kinds == {"number"} else "flag" if kinds == {"boolean"} else None
