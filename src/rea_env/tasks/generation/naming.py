"""Finding a phrase that picks out one entity, or several, in exactly one way."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from rea_env.jsonvalue import Json, dig, kind_of, text_of
from rea_env.lexicon.vocabulary import PLACES
from rea_env.runtime.plans.context import Entity
from rea_env.tasks.addressing import relatives
from rea_env.tasks.generation.dice import Dice, Unfit, require
from rea_env.tasks.generation.kinds import Attribute, Kind, Relation
from rea_env.tasks.generation.phrases import (
    Condition,
    Reference,
    Selection,
    having,
    is_measure,
    is_time,
    measure_name,
    preposition,
    valued,
)
from rea_env.tasks.generation.survey import Survey
from rea_env.tasks.generation.wording import RELATING, amount, counted, indefinite, is_prose, is_sayable, say

_MOST_CONDITIONS = 3
_STATES = ("state", "status")


class Namer:
    def __init__(self, survey: Survey, dice: Dice) -> None:
        self._survey = survey
        self._dice = dice

    def name(self, entity: Entity, *, indirectly: int = 0) -> Reference:
        """`indirectly` is the chance, in percent, of a description where a label would do."""
        ways = [self.by_label, self.among_namesakes, self.by_description]
        if self._survey.kind_of(entity).label is None and self._dice.chance(60):
            ways.reverse()
        if self._dice.chance(indirectly):
            ways[:0] = self._dice.shuffled([self.by_description, self.by_extreme, self.by_relation])
        for way in ways:
            with suppress(Unfit):
                return way(entity)
        raise Unfit

    def by_label(self, entity: Entity, *, beside: Entity | None = None) -> Reference:
        """An entity that lives under the same owner as `beside` needs no mention of that owner."""
        kind = self._survey.kind_of(entity)
        is_only = len(kind.entities) == 1 and kind.label and not self._survey.tools(kind, "list", "create")
        if is_only and beside is None:
            return Reference(entity, f"the {kind.noun}")
        owner = kind.owner_of(entity)
        reference = self._labelled(entity, kind)
        if owner is None or (beside is not None and owner in relatives(beside, owner.type.name)):
            return reference
        outer = self.by_label(owner)
        return replace(
            reference,
            text=f"{reference.text} {preposition(kind.noun, outer)} {outer.text}",
            mentions=(outer,),
        )

    def _labelled(self, entity: Entity, kind: Kind) -> Reference:
        if kind.label and (label := kind.label_of(entity, in_place=kind.owner_of(entity) is not None)):
            return Reference(entity, f"the {kind.noun} {say(label)}", ((kind.label.path, label),))
        if kind.label is None and kind.number:
            number = dig(kind.row(entity), kind.number)
            return Reference(entity, f"{kind.noun} #{text_of(number)}", ((kind.number, number),))
        raise Unfit

    def among_namesakes(self, entity: Entity) -> Reference:
        """By its label, and by what tells it from the others that have that label too."""
        kind = self._survey.kind_of(entity)
        twins = {each.serial for each in kind.namesakes(entity)}
        require(twins and kind.label and is_sayable(label := kind.value(entity, kind.label)))
        assert kind.label is not None
        conditions = [
            each for each in self._conditions(kind, entity, exact=True) if twins.isdisjoint(each.members)
        ]
        condition = self._dice.pick(
            [each for each in conditions if each.path[-1] in _STATES] or conditions[:1]
        )
        selection = replace(self.selection(entity, 0), conditions=(condition,), members=(entity,))
        # Without the brackets, `set the parent to "A" with the slug "a"` would seem to set a slug too.
        before, _, after = selection.phrase(several=False).partition(kind.noun)
        text = f"the {before}{kind.noun} {say(label)}" + f" (the one{after})" * bool(after)
        return Reference(entity, text, ((kind.label.path, label),), selection.mentions, selection)

    def by_description(self, entity: Entity) -> Reference:
        for _ in range(3):
            selection = self.selection(entity, _MOST_CONDITIONS, exact=True, enough=1)
            if len(selection.members) == 1:
                stated = tuple((c.path, c.value) for c in selection.conditions if c.value is not None)
                text = f"the {selection.phrase(several=False)}"
                return Reference(entity, text, stated, selection.mentions, selection)
        raise Unfit

    def by_extreme(self, entity: Entity) -> Reference:
        kind = self._survey.kind_of(entity)
        for attribute in self._dice.shuffled(filter(is_measure, self._listed(kind))):
            with suppress(Unfit):
                reference = self.extreme(self.selection(entity, 0), attribute, self._dice.chance(50))
                if reference.entity == entity:
                    return reference
        raise Unfit

    def extreme(self, group: Selection, attribute: Attribute, highest: bool) -> Reference:
        """The one of a group that has the most or the least of something."""
        kind = group.kind
        require(
            len(group.members) > 2
            and self._survey.is_whole(kind)
            and self._survey.shows(kind, attribute.path)
        )
        values = [kind.value(each, attribute) for each in group.members]
        require(all(kind_of(value) == kind_of(values[0]) != "null" and value != "" for value in values))
        require(is_sayable(values[0]))
        best = max(values) if highest else min(values)
        entity = group.members[values.index(best)]
        require(values.count(best) == 1 and not self._survey.is_hidden(entity))
        words = ("earliest", "latest") if is_time(attribute) else ("lowest", "highest")
        extreme = f"{words[highest]} {measure_name(attribute)}"
        among = f" among the {group.phrase(several=True)}" if group.conditions else ""
        text = f"the {kind.noun}{'' if among else group.place} with the {extreme}{among}"
        return Reference(entity, text, (), group.mentions, group)

    def by_relation(self, entity: Entity) -> Reference:
        kind, relation = self._dice.pick(
            (kind, relation)
            for kind in self._survey.kinds.values()
            for relation in kind.relations
            if relation.link.target == entity.type.name and not (relation.is_home or relation.link.many)
        )
        return self.through(self.by_label(self._dice.pick(kind.referrers(relation, entity))), relation)

    def through(self, source: Reference, relation: Relation) -> Reference:
        entity = self._dice.pick(self._survey.kind_of(source.entity).targets(source.entity, relation))
        require(all(each.entity != entity for each in source.mentions))
        # The agent comes to it by its id, and so will ask for it by that.
        require(self._survey.opens(entity))
        return Reference(entity, source.owned(relation.name), (), (source,), through=(source, relation))

    def selection(
        self, entity: Entity, size: int, *, exact: bool = False, enough: int = 0, joins: int = 0
    ) -> Selection:
        """The entities that share up to `size` conditions with this one, and no more once only `enough` do.

        An `exact` condition is no range. With `joins`, the first reaches through that many other types.
        """
        kind = self._survey.kind_of(entity)
        owner = kind.owner_of(entity)
        require(owner is not None or kind.home is None)
        place = self.by_label(owner) if owner else None
        members = kind.under(owner)
        conditions: list[Condition] = []
        for condition in self._conditions(kind, entity, exact, joins) if size else ():
            narrowed = [each for each in members if each.serial in condition.members]
            # A condition that excludes nothing would only be noise.
            narrows = (0 if enough == 1 else 1) < len(narrowed) < len(members)
            if narrows and all(condition.path != each.path for each in conditions):
                members, conditions = narrowed, [*conditions, condition]
            if len(conditions) == size or (conditions and len(members) <= enough):
                break
        require(conditions or not size)
        require(not joins or conditions[0].joined)
        return Selection(kind, place, tuple(conditions), tuple(members))

    def _listed(self, kind: Kind) -> list[Attribute]:
        return [attribute for attribute in kind.attributes if self._survey.shows(kind, attribute.path)]

    def _shown_relations(self, kind: Kind) -> list[Relation]:
        return [each for each in kind.relations if not each.is_home and self._survey.shows(kind, each.path)]

    def _conditions(self, kind: Kind, entity: Entity, exact: bool, joins: int = 0) -> Iterator[Condition]:
        if joins:
            yield self._joined(kind, entity, joins)
        relations = self._shown_relations(kind)
        fields: list[Attribute | Relation] = self._dice.shuffled(
            [*self._listed(kind), *relations, *relations]
        )
        # Nobody recites a description where a shorter fact will do.
        fields.sort(key=lambda each: isinstance(each, Attribute) and is_prose(each.name))
        if self._survey.hidden(kind) and not exact:
            # Where lists hide what is closed, a group must say which it means.
            fields.sort(key=lambda each: each.path[-1] not in _STATES)
        for field in fields:
            with suppress(Unfit):
                if isinstance(field, Relation):
                    yield self.related(kind, field, self._dice.pick(kind.targets(entity, field)), entity)
                elif field is not kind.label and (exact or field.repeats or is_measure(field)):
                    yield self._valued(kind, field, entity, exact)

    def _joined(self, kind: Kind, entity: Entity, joins: int) -> Condition:
        """As in `whose author has the country "Sweden"`, or `that have a review with a rating of 1`."""
        inward = [
            (other, relation)
            for other in self._survey.kinds.values()
            for relation in self._shown_relations(other)
            if relation.link.target == kind.type.name and relation.name == kind.noun and other is not kind
        ]
        other, relation = self._dice.pick(
            [*inward, *((kind, each) for each in self._shown_relations(kind) * 2)]
        )
        near = kind.targets(entity, relation) if other is kind else other.referrers(relation, entity)
        far = self.selection(self._dice.pick(near), 1, joins=joins - 1)
        require(far.owner is None and kind not in far.kinds)
        self.check_group(far, range(2, 10**6))
        if other is kind:
            found = (each for target in far.members for each in kind.referrers(relation, target))
            name, path = relation.name, relation.path
        else:
            found = (each for source in far.members for each in other.targets(source, relation))
            name, path = other.noun, (other.type.name,)
        one = (
            f"{indefinite(name) if other is kind else f'at least one {name}'} {far.conditions[0].modifier[0]}"
        )
        condition = replace(having(path, frozenset(each.serial for each in found), one), joined=far)
        if other is not kind or relation.link.many:
            return replace(condition, modifier=(f"that has {one}", f"that have {one}"))
        return replace(condition, modifier=(f"whose {name} {far.predicate(several=False)}",) * 2)

    def related(self, kind: Kind, relation: Relation, target: Entity, beside: Entity) -> Condition:
        # Unless the selection names the place, a namesake elsewhere would be meant too.
        is_clear = kind.home is not None or self._survey.kind_of(target).label_of(target)
        reference = self.by_label(target, beside=beside if is_clear else None)
        role = self.as_role(relation, reference)
        members = frozenset(each.serial for each in kind.referrers(relation, target))
        condition = replace(having(relation.path, members, role), related=(reference, relation))
        said = None
        if relation.name in RELATING and role.startswith(f'the {relation.name} "'):
            said = f"{RELATING[relation.name]} {role.removeprefix(f'the {relation.name} ')}"
        elif relation.name in PLACES:
            said = f"in {role}"
        elif role == reference.text and not relation.link.many and not self._is_a_code(target):
            said = f"for {role}"
        if said is None:
            return condition
        return replace(condition, modifier=(said, said), predicate=(f"is {said}", f"are {said}"))

    def _is_a_code(self, entity: Entity) -> bool:
        """Whether it is one of a fixed few, as a tracker is."""
        return not self._survey.tools(self._survey.kind_of(entity), "create", "update")

    def as_role(self, relation: Relation, reference: Reference) -> str:
        """As in `the assignee "mira"`."""
        noun = self._survey.kind_of(reference.entity).noun
        if reference.stated and reference.text.startswith(f'the {noun} "'):
            return f"the {relation.name} {reference.text.removeprefix(f'the {noun} ')}"
        role = indefinite(relation.name) if relation.link.many else f"the {relation.name}"
        return reference.text if f" {noun}".endswith(f" {relation.name}") else f"{reference.text} as {role}"

    def condition_on(self, entity: Entity) -> Condition:
        """Something that is true of an entity, and not of all others."""
        kind = self._survey.kind_of(entity)
        for condition in self._conditions(kind, entity, exact=False):
            if len(condition.members) < len(kind.entities):
                return condition
        raise Unfit

    def _valued(self, kind: Kind, attribute: Attribute, entity: Entity, exact: bool) -> Condition:
        own = kind.value(entity, attribute)
        own = self._dice.pick(own) if type(own) is list else own
        require(is_sayable(own))
        if not exact and is_measure(attribute) and (not attribute.repeats or self._dice.chance(50)):
            return self._range(kind, attribute, own)
        condition = having(attribute.path, kind.holders(attribute, own), valued(attribute, own), own)
        if attribute.sort != "flag":
            return condition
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
        members = frozenset(
            each.serial
            for each, value in held
            if kind_of(value) == kind_of(own)
            and value not in ("", bound)
            and (value > bound) == (own > bound)
        )
        name = measure_name(attribute)
        if name.startswith("number of"):
            what = f"{'more' if own > bound else 'fewer'} than {counted(bound, attribute.name)}"
        else:
            words = ("before", "after") if is_time(attribute) else ("below", "above")
            what = amount(name, words[own > bound], bound)
        return having(attribute.path, members, what)

    def group(self, entity: Entity, sizes: range, joins: int = 0) -> Selection:
        """A selection whose members do not depend on whether those that lists hide are meant."""
        enough = sizes.stop - 1 if self._dice.chance(70) else sizes.stop // 8
        selection = self.selection(entity, _MOST_CONDITIONS, enough=max(enough, 2), joins=joins)
        self.check_group(selection, sizes)
        return selection

    def check_group(self, selection: Selection, sizes: range) -> None:
        require(len(selection.members) in sizes and self._survey.is_whole(selection.kind))
        hidden = self._survey.hidden(selection.kind)
        is_explicit = any(c.path[-1] in _STATES and c.joined is None for c in selection.conditions)
        require(is_explicit or hidden.isdisjoint(each.serial for each in selection.members))
