"""Phrases that pick out one entity, or several, in exactly one way."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rea_env.jsonvalue import Json, Path, kind_of
from rea_env.lexicon import plural
from rea_env.runtime.plans.context import Entity
from rea_env.tasks.addressing import relatives
from rea_env.tasks.changes import targets
from rea_env.tasks.generation.dice import Dice, Unfit, require
from rea_env.tasks.generation.kinds import Attribute, Kind, Relation
from rea_env.tasks.generation.survey import Survey
from rea_env.tasks.generation.wording import counted, indefinite, is_person, is_sayable, reads_as_plural, say
from rea_env.tasks.mentions import normal

# Numbers that stand for a state, or whose "highest" may well be 1.
_CODES = re.compile(r".*(?:status|state|type|priority|severity|rank|level|order|mode|version|flags?)")


@dataclass(frozen=True)
class Reference:
    entity: Entity
    text: str
    #: The fields whose values the text states.
    stated: tuple[tuple[Path, Json], ...] = ()
    #: The other entities that the text names.
    mentions: tuple[Reference, ...] = ()
    #: The selection of which it is the only member, or the extreme one.
    among: Selection | None = None
    #: The entity that refers to it, when the text names it that way.
    through: tuple[Reference, Relation] | None = None
    possessive: str | None = None

    @property
    def is_indirect(self) -> bool:
        return self.among is not None or self.through is not None

    def owned(self, name: str) -> str:
        return f"{self.possessive} {name}" if self.possessive else f"the {name} of {self.text}"

    def as_pronoun(self, noun: str) -> Reference:
        text, possessive = ("them", "their") if is_person(noun) else ("it", "its")
        return replace(self, text=text, possessive=possessive)


@dataclass(frozen=True)
class Condition:
    path: Path
    members: frozenset[int]
    #: After a noun, and as what a question asks: each for one entity and for several.
    modifier: tuple[str, str]
    predicate: tuple[str, str]
    #: What the field equals or holds, when the condition is no more than that.
    value: Json = None
    related: tuple[Reference, Relation] | None = None


@dataclass(frozen=True)
class Selection:
    kind: Kind
    owner: Reference | None
    conditions: tuple[Condition, ...]
    members: tuple[Entity, ...]

    @property
    def place(self) -> str:
        return "" if self.owner is None else f" {_preposition(self.owner)} {self.owner.text}"

    @property
    def mentions(self) -> tuple[Reference, ...]:
        related = (condition.related[0] for condition in self.conditions if condition.related)
        return (*related, *([self.owner] if self.owner else []))

    def phrase(self, *, several: bool) -> str:
        """As in `books with the genre "mystery"`."""
        modifiers = [condition.modifier[several] for condition in self.conditions]
        had = [each.removeprefix("with ") for each in modifiers if each.startswith("with ")]
        clauses = sorted(
            (each for each in modifiers if not each.startswith("with ")), key=lambda each: each[0]
        )
        noun = self.kind.plural if several else self.kind.noun
        parts = [noun, f"with {' and '.join(had)}" if had else "", " and ".join(clauses)]
        return " ".join(filter(None, parts)) + self.place

    def predicate(self, *, several: bool) -> str:
        first, *others = (condition.predicate[several] for condition in self.conditions)
        verb = first.partition(" ")[0] + " "
        return " and ".join([first, *(other.removeprefix(verb) for other in others)])


def _preposition(owner: Reference) -> str:
    if is_person(owner.entity.type.noun):
        return "of"
    return "in" if owner.entity.type.home is None else "on"


def _having(path: Path, members: Sequence[Entity], what: str, value: Json = None) -> Condition:
    serials = frozenset(entity.serial for entity in members)
    return Condition(path, serials, (f"with {what}",) * 2, (f"has {what}", f"have {what}"), value)


def _whose(condition: Condition, name: str, value: Json) -> Condition:
    if reads_as_plural(name):
        return condition
    return replace(condition, modifier=(f"whose {name} is {say(value)}",) * 2)


def is_code(name: str) -> bool:
    return bool(_CODES.fullmatch(name))


def is_measure(attribute: Attribute) -> bool:
    """Whether more and less have one meaning for it."""
    is_ordered = attribute.sort == "day" or (attribute.sort == "number" and not is_code(attribute.name))
    return is_ordered and len(attribute.values) > 2


def is_time(attribute: Attribute) -> bool:
    return attribute.sort == "day" or attribute.name.endswith("year")


def measure_name(attribute: Attribute) -> str:
    """`pages` holds a number, so it is the number of pages."""
    name = attribute.name
    return f"number of {name}" if attribute.sort == "number" and reads_as_plural(name) else name


def valued(attribute: Attribute, value: Json) -> str:
    """As in `the genre "travel"`, `a price of 12` and `88 pages`."""
    if attribute.sort == "flag":
        return f'"{attribute.name}" turned {"on" if value else "off"}'
    if measure_name(attribute) != attribute.name:
        return counted(value, attribute.name)
    if attribute.name.startswith('"') and attribute.sort != "day":
        return f"the {attribute.name} set to {say(value)}"
    if attribute.sort == "number" and not is_time(attribute) and not is_code(attribute.name):
        return f"{indefinite(attribute.name)} of {say(value)}"
    several = type(value) is list and len(value) > 1
    return f"the {plural(attribute.name) if several else attribute.name} {say(value)}"


class Namer:
    def __init__(self, survey: Survey, dice: Dice) -> None:
        self._survey = survey
        self._dice = dice

    def name(self, entity: Entity, *, indirectly: int = 0) -> Reference:
        """`indirectly` is the chance, in percent, of a description where a label would do."""
        ways = [self.by_label, self.by_description]
        if self._dice.chance(indirectly):
            ways[:0] = self._dice.shuffled([self.by_description, self.by_extreme, self.by_relation])
        for way in ways:
            try:
                return way(entity)
            except Unfit:
                continue
        raise Unfit

    def by_label(self, entity: Entity, *, beside: Entity | None = None) -> Reference:
        """An entity that lives under the same owner as `beside` needs no mention of that owner."""
        kind = self._survey.kind_of(entity)
        if len(kind.entities) == 1 and kind.label and not self._survey.tools(kind, "list", "create"):
            return Reference(entity, f"the {kind.noun}") if beside is None else self._labelled(entity, None)
        owner = kind.owner_of(entity)
        if owner is None:
            return self._labelled(entity, None)
        reference = self._labelled(entity, [each for each in kind.entities if kind.owner_of(each) == owner])
        if beside is not None and owner in relatives(beside, owner.type.name):
            return reference
        outer = self.by_label(owner)
        return replace(
            reference, text=f"{reference.text} {_preposition(outer)} {outer.text}", mentions=(outer,)
        )

    def _labelled(self, entity: Entity, among: Sequence[Entity] | None) -> Reference:
        kind = self._survey.kind_of(entity)
        label = kind.label_of(entity, among)
        if label is None or kind.label is None:
            raise Unfit
        return Reference(entity, f"the {kind.noun} {say(label)}", ((kind.label.path, label),))

    def by_description(self, entity: Entity) -> Reference:
        for size in (1, 1, 1, 2, 2, 2):
            selection = self.selection(entity, size, exact=True)
            if len(selection.members) == 1:
                stated = tuple((c.path, c.value) for c in selection.conditions if c.value is not None)
                text = f"the {selection.phrase(several=False)}"
                return Reference(entity, text, stated, selection.mentions, selection)
        raise Unfit

    def by_extreme(self, entity: Entity) -> Reference:
        kind = self._survey.kind_of(entity)
        everyone = self.selection(entity, 0)
        require(
            len(everyone.members) > 2 and self._survey.is_whole(kind) and not self._survey.is_hidden(entity)
        )
        for attribute in self._dice.shuffled(filter(is_measure, self._listed(kind))):
            own, *others = (
                kind.value(each, attribute) for each in (entity, *set(everyone.members) - {entity})
            )
            if not all(is_sayable(value) and kind_of(value) == kind_of(own) for value in (own, *others)):
                continue
            if own > max(others) or own < min(others):
                words = ("earliest", "latest") if is_time(attribute) else ("lowest", "highest")
                extreme = f"{words[own > max(others)]} {measure_name(attribute)}"
                text = f"the {kind.noun}{everyone.place} with the {extreme}"
                return Reference(entity, text, (), everyone.mentions, everyone)
        raise Unfit

    def by_relation(self, entity: Entity) -> Reference:
        source, relation = self._dice.pick(
            (source, relation)
            for kind in self._survey.kinds.values()
            for relation in kind.relations
            if relation.link.target == entity.type.name and not (relation.is_home or relation.link.many)
            for source in kind.entities
            if kind.label and targets(source, relation.link.slot) == [entity]
        )
        return self.through(self.by_label(source), relation)

    def through(self, source: Reference, relation: Relation) -> Reference:
        entity = self._dice.pick(targets(source.entity, relation.link.slot))
        return Reference(entity, source.owned(relation.name), (), (source,), through=(source, relation))

    def selection(self, entity: Entity, size: int, *, exact: bool = False) -> Selection:
        """The entities that share `size` conditions with this one. An `exact` condition is no range."""
        kind = self._survey.kind_of(entity)
        owner = kind.owner_of(entity)
        require(owner is not None or kind.home is None)
        members = [each for each in kind.entities if kind.owner_of(each) == owner]
        conditions: list[Condition] = []
        for condition in self._conditions(kind, entity, exact) if size else ():
            narrowed = [each for each in members if each.serial in condition.members]
            # A condition that excludes nothing would only be noise.
            if len(narrowed) < len(members) and all(condition.path != c.path for c in conditions):
                members, conditions = narrowed, [*conditions, condition]
            if len(conditions) == size:
                break
        require(conditions or not size)
        return Selection(kind, self.by_label(owner) if owner else None, tuple(conditions), tuple(members))

    def _listed(self, kind: Kind) -> list[Attribute]:
        return [attribute for attribute in kind.attributes if self._survey.shows(kind, attribute.path)]

    def _conditions(self, kind: Kind, entity: Entity, exact: bool) -> Iterator[Condition]:
        relations = [r for r in kind.relations if not r.is_home and self._survey.shows(kind, r.path)]
        fields: list[Attribute | Relation] = [*self._listed(kind), *relations, *relations]
        for field in self._dice.shuffled(fields):
            try:
                if isinstance(field, Relation):
                    yield self.related(kind, field, self._dice.pick(targets(entity, field.link.slot)), entity)
                elif field is not kind.label and (exact or field.repeats or is_measure(field)):
                    yield self._valued(kind, field, entity, exact)
            except Unfit:
                continue

    def related(self, kind: Kind, relation: Relation, target: Entity, beside: Entity) -> Condition:
        # Unless the selection names the place, a namesake elsewhere would be meant too.
        is_clear = kind.home is not None or self._survey.kind_of(target).label_of(target)
        reference = self.by_label(target, beside=beside if is_clear else None)
        members = [each for each in kind.entities if target in targets(each, relation.link.slot)]
        condition = _having(relation.path, members, self.as_role(relation, reference))
        if not relation.link.many and not reference.mentions:
            condition = _whose(condition, relation.name, reference.stated[0][1])
        return replace(condition, related=(reference, relation))

    def as_role(self, relation: Relation, reference: Reference) -> str:
        """As in `the assignee "mira"`."""
        noun = self._survey.kind_of(reference.entity).noun
        if reference.stated and reference.text.startswith(f'the {noun} "'):
            return f"the {relation.name} {reference.text.removeprefix(f'the {noun} ')}"
        role = indefinite(relation.name) if relation.link.many else f"the {relation.name}"
        return reference.text if f" {noun}".endswith(f" {relation.name}") else f"{reference.text} as {role}"

    def _valued(self, kind: Kind, attribute: Attribute, entity: Entity, exact: bool) -> Condition:
        own = kind.value(entity, attribute)
        own = self._dice.pick(own) if type(own) is list else own
        require(is_sayable(own))
        if not exact and is_measure(attribute) and (not attribute.repeats or self._dice.chance(50)):
            return self._range(kind, attribute, own)
        members = [each for each in kind.entities if _has(kind.value(each, attribute), own)]
        condition = _having(attribute.path, members, valued(attribute, own), own)
        if attribute.sort != "flag":
            return _whose(condition, attribute.name, own) if attribute.sort in ("text", "day") else condition
        # An unset flag may or may not count as false.
        require(all(type(kind.value(each, attribute)) in (bool, int) for each in kind.entities))
        if attribute.adjective is None:
            return condition
        state = attribute.adjective if own else f"not {attribute.adjective}"
        said = (f"is {state}", f"are {state}")
        return replace(condition, modifier=(f"that {said[0]}", f"that {said[1]}"), predicate=said)

    def _range(self, kind: Kind, attribute: Attribute, own: Json) -> Condition:
        bound = self._dice.pick(value for value in attribute.values if value != own)
        held = ((each, kind.value(each, attribute)) for each in kind.entities)
        members = [
            each
            for each, value in held
            if kind_of(value) == kind_of(own)
            and value not in ("", bound)
            and (value > bound) == (own > bound)
        ]
        name = measure_name(attribute)
        if name.startswith("number of"):
            what = f"{'more' if own > bound else 'fewer'} than {counted(bound, attribute.name)}"
        else:
            words = ("before", "after") if is_time(attribute) else ("below", "above")
            what = f"{indefinite(name)} {words[own > bound]} {say(bound)}"
        return _having(attribute.path, members, what)

    def group(self, entity: Entity, sizes: range) -> Selection:
        """A selection whose members do not depend on whether those that lists hide are meant."""
        selection = self.selection(entity, 1 + self._dice.chance(30))
        self.check_group(selection, sizes)
        return selection

    def check_group(self, selection: Selection, sizes: range) -> None:
        require(len(selection.members) in sizes and self._survey.is_whole(selection.kind))
        hidden = {each.serial for each in selection.kind.entities if self._survey.is_hidden(each)}
        is_explicit = any(
            c.members <= hidden and c.path[-1] in ("state", "status") for c in selection.conditions
        )
        require(is_explicit or hidden.isdisjoint(each.serial for each in selection.members))


def _has(held: Json, value: Json) -> bool:
    """Texts that differ only in case are the same to a reader."""
    items = held if type(held) is list else [held]
    if type(value) is str:
        return any(type(item) is str and normal(item) == normal(value) for item in items)
    return any(kind_of(item) == kind_of(value) and item == value for item in items)
