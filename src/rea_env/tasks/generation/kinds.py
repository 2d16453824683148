"""Entity types as a person speaks of them: a noun, a label, attributes and relations."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import combinations, pairwise, takewhile
from typing import Literal, TypeAlias

from rea_env.jsonvalue import ABSENT, Json, Path, dig, kind_of, leaves
from rea_env.lexicon import is_id, names_a_reference, plural, refers_to, singular, stem, words
from rea_env.lexicon.vocabulary import ACCOUNTS, CODES, ID_WORDS, NUMBERS, TITLES
from rea_env.model.model import Model
from rea_env.model.types import OWNER, EntityType, Link, Row
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.functions import is_blank
from rea_env.tasks.changes import is_within, shown_fields, shown_path, targets
from rea_env.tasks.generation import wording
from rea_env.tasks.mentions import normal

_TECHNICAL = re.compile(
    r"(?:.* )?(?:\w*ids?|rev|etag|hash|typename|password|token|secret|key|ur[li]|href|html|size|count)"
    r"|(?:nb|num|count) .*|generation|(?:api|resource|row|lock) version"
)
_SPOKEN_KEY = re.compile(r"[a-z][a-z0-9_.:-]*|[A-Z][A-Z0-9_.:-]*")
_SWITCH = re.compile(r"(?:is|has|can|allow|enable|show|hide) .*|active|enabled|disabled|archived|done")
_REFERENCE_WORDS = ID_WORDS | {"url", "name"}
_NAMING_WORDS = frozenset((*TITLES, *CODES, *ACCOUNTS))

#: Moments and links are only stated where a write demands them: they have too many spellings to search for.
Sort: TypeAlias = Literal["text", "day", "moment", "link", "number", "flag", "texts"]


@dataclass(frozen=True, eq=False)
class Attribute:
    path: Path
    name: str
    sort: Sort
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

    @cached_property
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
        #: The same type as it was recorded, when this is of a grown world.
        self.origin: Kind | None = None
        self._targets: dict[Path, dict[int, list[Entity]]] = {}
        self._referrers: dict[Path, dict[Entity, list[Entity]]] = {}
        self._holders: dict[Path, dict[Json, frozenset[int]]] = {}
        #: Fields that some answer marks as approximate.
        self.doubtful = {shown_path(slot) for e in entities for slot in model.guessed.get(e.serial, ())}

    def row(self, entity: Entity) -> Row:
        """What an entity shows before the task."""
        return self._rows.get(entity.serial, {})

    def value(self, entity: Entity, attribute: Attribute) -> Json:
        return dig(self.row(entity), attribute.path)

    def leave_out(self, patterns: Sequence[str]) -> None:
        """Use no field that a folder's settings trim from the answers."""
        for row in self._rows.values():
            for path, _ in leaves(row):
                names = [step for step in path if type(step) is str]
                tails = (".".join(names[start:end]) for start, end in combinations(range(len(names) + 1), 2))
                if any(fnmatchcase(tail, pattern) for tail in tails for pattern in patterns):
                    self.doubtful.add(tuple(takewhile(lambda step: type(step) is str, path)))

    @cached_property
    def always_held(self) -> set[str]:
        """The fields that no entity is without."""
        names = (name for entity in self.entities[:1] for name in self.row(entity))
        return {name for name in names if all(self.has(entity, (name,)) for entity in self.entities)}

    def keeps_order(self, entity: Entity, attribute: Attribute, day: str) -> bool:
        """Whether a new day keeps its place among the entity's others, as an end must after a start."""
        held = self.value(entity, attribute)
        others = (
            self.value(entity, each)
            for each in self.attributes
            if each.sort == "day" and each is not attribute
        )
        return not held or all((day < other) == (held < other) for other in others if other)

    def has(self, entity: Entity, path: Path) -> bool:
        return dig(self.row(entity), path) not in (ABSENT, None, "")

    @cached_property
    def noun(self) -> str:
        """The type's own, unless that is a value in its path, as an account's name is."""
        noun = self.type.noun
        if self._rows and all(noun in _values_besides_type(row) for row in self._rows.values()):
            links = (link for each in self._model.types.values() for link in each.links.values())
            names = [link.slot[-1] for link in links if link.target == self.type.name and link.embedded]
            return singular(" ".join(wording.field_words((names[0],)))) if names else noun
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
        held = [value for row in self._rows.values() if not is_blank(value := dig(row, path))]
        is_technical = _TECHNICAL.fullmatch(" ".join(found)) and found[-1] not in ("paid", "valid")
        sort = _sort_of([*held, *(example for example in examples if not is_blank(example))])
        if is_technical and sort != "link" and not self._is_chosen_key(path, held):
            return None
        items = [item for value in held for item in (value if type(value) is list else [value])]
        values = tuple(dict.fromkeys(item for item in items if wording.is_sayable(item)))
        # Where the other numbers are moments, 0 only says that there is none.
        if sort is None or (
            sort == "number" and (self._is_address(path) or not all(map(wording.is_sayable, held)))
        ):
            return None
        if _SWITCH.fullmatch(" ".join(found)) and held and all(value in (0, 1, "0", "1") for value in held):
            if sort == "text":
                return None
            sort = "flag"
        name = wording.entry_name(path) or wording.field_name(found, sort)
        if sort == "flag":
            return Attribute(path, " ".join(found), sort, wording.adjective_of(found), values, True)
        # Invented values meet by chance in a large world, so the recording tells whether a field's repeat.
        recorded = [each for each in self.origin.attributes if each.path == path] if self.origin else []
        repeats = recorded[0].repeats if recorded else 0 < len(values) <= 0.8 * len(items)
        return Attribute(path, singular(name) if sort == "texts" else name, sort, None, values, repeats)

    def _is_chosen_key(self, path: Path, held: Sequence[Json]) -> bool:
        """Whether a field is a key that people made up and say aloud, as `warehouse_db` is."""
        is_key = self.type.key == (path,) and bool(held)
        return is_key and all(wording.is_sayable(key) and _SPOKEN_KEY.fullmatch(str(key)) for key in held)

    @cached_property
    def number(self) -> Path | None:
        """The field whose number names an entity, as 14 does in "order #14"."""
        [path] = self.type.key if len(self.type.key) == 1 else [()]
        keys = [dig(row, path) for row in self._rows.values()]
        is_small = all(re.fullmatch(r"\d{1,6}", str(key)) for key in keys)
        # Beside an id, a number is what people mean.
        is_rivalled = any(name in row and (name,) != path for row in self._rows.values() for name in NUMBERS)
        return path if path and is_small and not is_rivalled else None

    def _is_address(self, path: Path) -> bool:
        is_id = path in self.type.key or wording.names_an_entity(str(path[-1]).lower())
        return is_id or path[-1] in (*NUMBERS, "index", "position", "version")

    @cached_property
    def label(self) -> Attribute | None:
        """The attribute by which people know an entity: a title, or else a code or an address."""
        texts = {attribute.name: attribute for attribute in self.attributes if attribute.sort == "text"}
        if self.origin is not None:
            return texts.get(self.origin.label.name) if self.origin.label else None
        keys = [name for name, each in texts.items() if self.type.key == (each.path,)]
        titles = (*TITLES, *ACCOUNTS) if wording.is_person(self.noun) else TITLES
        named = (texts[name] for name in (*titles, *CODES, *keys, *ACCOUNTS) if name in texts)
        return next((each for each in named if 2 * len(each.values) >= len(self.entities)), None)

    @cached_property
    def codes(self) -> list[Attribute]:
        """The numbered texts that no two entities share, such as `INV-20748`, apart from the key."""
        own = (each for each in self.attributes if len(each.values) == len(self.entities) > 3)
        numbered = (
            each for each in own if all(re.fullmatch(r"[A-Z][A-Z\d/_-]*\d\d", str(v)) for v in each.values)
        )
        return [each for each in numbered if each.path not in self.type.key]

    def label_of(self, entity: Entity, *, in_place: bool = False) -> str | None:
        """An entity's label, if no other has it too: anywhere, or `in_place` under the same owner."""
        if self.label is None or not wording.is_sayable(label := self.value(entity, self.label)):
            return None
        return None if self.namesakes(entity, in_place=in_place) else str(label)

    def namesakes(self, entity: Entity, *, in_place: bool = True) -> list[Entity]:
        alike = self._by_label.get(normal(str(self.label and self.value(entity, self.label))), [])
        others = (other for other in alike if other != entity)
        return [other for other in others if not in_place or self.owner_of(other) == self.owner_of(entity)]

    @cached_property
    def look_alikes(self) -> list[Entity]:
        """The entities whose label is another's, starts another's or starts with another's."""
        found: dict[Entity, None] = {}
        for owner in self._by_owner if self.label else ():
            labelled = sorted(
                (str(self.label and self.value(e, self.label)), e.serial, e) for e in self.under(owner)
            )
            for (first, _, one), (second, _, other) in pairwise(labelled):
                found |= {one: None, other: None} if second.startswith(first) else {}
        return list(found)

    def resembles_a_label(self, label: str) -> bool:
        said = normal(label)
        return any(said in other or other in said for other in self._by_label)

    @cached_property
    def _by_label(self) -> Mapping[str, list[Entity]]:
        groups: dict[str, list[Entity]] = {}
        for entity in self.entities if self.label else ():
            groups.setdefault(normal(str(self.label and self.value(entity, self.label))), []).append(entity)
        return groups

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
                    other.target == link.target and self._relation_name(other) not in ("", relation.name)
                    for other in stored
                )
                if relation.is_home or (relation.name and (link.many or not is_vague)):
                    found.setdefault(relation.name, relation)
        return list(found.values())

    def _is_indirect(self, link: Link) -> bool:
        """Whether a field only shares a value with its target, such as a third entity's id or a logo."""
        target = self._model.types[link.target]
        names = [key[-1] for key in link.keys if key not in target.key and not is_id(key[-1])]
        foreign = [name for name in names if not refers_to(name, target.noun)]
        is_shared = link.slot[-1] in foreign and not _NAMING_WORDS.intersection(words(link.slot[-1]))
        return (is_shared and not link.embedded) or any(map(names_a_reference, foreign))

    def _relation_name(self, link: Link) -> str:
        found = [] if link.slot == (OWNER,) else wording.field_words(shown_path(link.slot))
        # `book_title` and `room_no` name a book and a room.
        while found and (found[-1] in _REFERENCE_WORDS or (found[1:] and found[-1] in _NAMING_WORDS)):
            found.pop()
        if len(wording.said_steps(shown_path(link.slot))) > 2 or any("." in str(step) for step in link.slot):
            return ""
        noun = self._model.types[link.target].noun
        name = wording.field_name(found) if found and found != [f"{noun}id"] else noun
        return singular(name) if link.many else name

    @cached_property
    def home(self) -> Relation | None:
        return next((relation for relation in self.relations if relation.is_home), None)

    def owner_of(self, entity: Entity) -> Entity | None:
        return next(iter(self.targets(entity, self.home)), None) if self.home else None

    def under(self, owner: Entity | None) -> Sequence[Entity]:
        """The entities that live under an owner. All of them, for one that is not of their home's type."""
        # Asked while the lists are being tried, when the home is not known yet.
        if owner is None or "relations" not in vars(self) or not self.home:
            return self.entities
        return self._by_owner.get(owner, []) if owner.type.name == self.home.link.target else self.entities

    @cached_property
    def _by_owner(self) -> Mapping[Entity | None, list[Entity]]:
        return self.by_owner(self.entities)

    def by_owner(self, entities: Sequence[Entity]) -> dict[Entity | None, list[Entity]]:
        groups: dict[Entity | None, list[Entity]] = {}
        for entity in entities:
            groups.setdefault(self.owner_of(entity), []).append(entity)
        return groups

    def targets(self, entity: Entity, relation: Relation) -> list[Entity]:
        """What an entity refers to before the task, or when it was made."""
        if entity.serial not in self._rows:
            return targets(entity, relation.link.slot)
        slot = relation.link.slot
        if slot not in self._targets:
            self._targets[slot] = {each.serial: targets(each, slot) for each in self.entities}
        return self._targets[slot][entity.serial]

    def referrers(self, relation: Relation, target: Entity) -> Sequence[Entity]:
        if relation.link.slot not in self._referrers:
            groups = self._referrers[relation.link.slot] = {}
            for entity in self.entities:
                for each in self.targets(entity, relation):
                    groups.setdefault(each, []).append(entity)
        return self._referrers[relation.link.slot].get(target, ())

    def holders(self, attribute: Attribute, value: Json) -> frozenset[int]:
        """The serial numbers of the entities that hold a value. To a reader, case makes no difference."""
        if attribute.path not in self._holders:
            groups: dict[Json, set[int]] = {}
            for entity in self.entities:
                for _, held in leaves(self.value(entity, attribute)):
                    groups.setdefault(_as_read(held), set()).add(entity.serial)
            self._holders[attribute.path] = {held: frozenset(serials) for held, serials in groups.items()}
        return self._holders[attribute.path].get(_as_read(value), frozenset())


def _as_read(value: Json) -> tuple[str, Json]:
    return kind_of(value), normal(value) if type(value) is str else None if is_blank(value) else value


def _values_besides_type(row: Row) -> Iterator[Json]:
    return (
        value for path, value in leaves(row) if str(path[-1]).strip("_@").lower() not in wording.TYPE_FIELDS
    )


def _sort_of(held: Sequence[Json]) -> Sort | None:
    kinds = {kind_of(value) for value in held if value is not ABSENT}
    if kinds == {"array"}:
        return "texts" if all(type(item) is str for value in held for item in value) else None
    if held and all(map(wording.is_moment, held)):
        return "moment"
    if held and 2 * sum(map(wording.is_link, held)) > len(held):
        return "link"
    if 2 * sum(map(wording.is_sayable, held)) <= len(held):
        return None
    if kinds == {"string"}:
        return "day" if all(map(wording.is_day, held)) else "text"
    return "number" if kinds == {"number"} else "flag" if kinds == {"boolean"} else None
