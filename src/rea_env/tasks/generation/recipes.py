"""The forms of task. A recipe plays one on its script and says what to ask."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from decimal import Decimal

from rea_env.jsonvalue import ABSENT, Json, kind_of, loads
from rea_env.runtime.plans.context import Entity
from rea_env.tasks.addressing import aimed_at
from rea_env.tasks.changes import changes_of, targets
from rea_env.tasks.consequences import Consequences
from rea_env.tasks.format import Step
from rea_env.tasks.generation.abilities import Abilities, Creation, action_request
from rea_env.tasks.generation.creating import NewEntity
from rea_env.tasks.generation.dice import Dice, Unfit, require
from rea_env.tasks.generation.kinds import Attribute, Kind, Relation
from rea_env.tasks.generation.naming import Namer, Reference, Selection, is_code, is_measure, measure_name
from rea_env.tasks.generation.operations import Operation, Operations
from rea_env.tasks.generation.script import Script
from rea_env.tasks.generation.survey import Survey
from rea_env.tasks.generation.wording import is_person, is_sayable, reads_as_plural, sentence
from rea_env.tasks.running import StepFailed, perform

_SUMMABLE = re.compile(r".*(?:quantity|hours|stock|amount|pages|price|cost|points|minutes|weight|copies)")
_BULK_SIZES = range(2, 6)
_GROUP_SIZES = range(2, 200)
_LONGEST_ANSWER = 48


@dataclass(frozen=True)
class Draft:
    form: str
    prompt: str
    answer: Json = ABSENT
    setup: list[Step] = field(default_factory=list)


class Recipes:
    def __init__(self, survey: Survey, abilities: dict[str, Abilities], dice: Dice) -> None:
        self.script = Script(survey)
        self._survey = survey
        self._abilities = abilities
        self._dice = dice
        self._namer = Namer(survey, dice)
        self._operations = Operations(survey, abilities, dice, self.script)

    def _entity(self, fits: Callable[[Kind], object] = lambda _: True) -> Entity:
        """Types with more entities come up more often, but not in proportion."""
        kinds = [kind for kind in self._survey.kinds.values() if fits(kind)]
        kind = self._dice.pick(kind for kind in kinds for _ in range(len(kind.entities).bit_length()))
        return self._dice.pick(kind.entities)

    def _changeable(self) -> Entity:
        entity = self._entity(lambda kind: self._abilities[kind.type.name] != Abilities())
        require(not self._survey.listings[entity.type.name] or not self._survey.is_hidden(entity))
        return entity

    def _named(self, entity: Entity, indirectly: int = 0) -> Reference:
        reference = self._namer.name(entity, indirectly=indirectly)
        self.script.know(reference)
        return reference

    # Questions

    def look_up(self) -> Draft:
        return self._ask_about("look-up", self._named(self._entity(), 25))

    def follow(self) -> Draft:
        source = self._named(self._entity(lambda kind: kind.relations))
        relations = self._survey.kind_of(source.entity).relations
        relation = self._dice.pick(each for each in relations if not (each.link.many or each.is_home))
        target = self._namer.through(source, relation)
        self.script.know(target)
        self.script.topics.append(relation.name)
        return self._ask_about("relation", target)

    def _ask_about(self, form: str, it: Reference) -> Draft:
        kind = self._survey.kind_of(it.entity)
        stated = [path for path, _ in it.stated]
        attribute = self._dice.pick(
            each
            for each in kind.attributes
            if each.sort in ("text", "day", "number") and len(each.values) > 1 and each.path not in stated
        )
        answer = self._answer(kind, it.entity, attribute)
        if it.through and attribute is kind.label:
            asking = "Who" if is_person(kind.noun) else "What"
            return Draft(
                form,
                f"{asking} is {it.text}? {_reply_with_label(kind, attribute)}",
                answer,
            )
        name = measure_name(attribute)
        question = (
            f"what {'are' if name == attribute.name and reads_as_plural(name) else 'is'} {it.owned(name)}?"
        )
        return Draft(form, f"{sentence(question)} {_reply_with(answer, 'value')}", answer)

    def _answer(self, kind: Kind, entity: Entity, attribute: Attribute) -> Json:
        answer = kind.value(entity, attribute)
        require(is_sayable(answer) and len(str(answer)) <= _LONGEST_ANSWER)
        self.script.show(entity, attribute.path)
        self.script.topics.append(attribute.name)
        return answer

    def which(self) -> Draft:
        entity = self._entity(lambda kind: kind.label and len(kind.entities) > 2)
        kind = self._survey.kind_of(entity)
        assert kind.label is not None
        if self._dice.chance(40):
            it = self._namer.by_extreme(self._dice.pick(self._extremes(kind)))
            head, _, extreme = it.text.removeprefix("the ").rpartition(" with the ")
            question, topics = f"which {head} has the {extreme}?", [extreme]
        else:
            it = self._namer.by_description(entity)
            assert it.among is not None
            question = f"which {kind.noun}{it.among.place} {it.among.predicate(several=False)}?"
            topics = _topics(it.among)
        self.script.know(it)
        self.script.topics += topics
        answer = self._answer(kind, it.entity, kind.label)
        return Draft("filter", f"{sentence(question)} {_reply_with_label(kind, kind.label)}", answer)

    def _extremes(self, kind: Kind) -> Iterable[Entity]:
        for attribute in filter(is_measure, kind.attributes):
            ends = (min(attribute.values), max(attribute.values))
            yield from (each for each in kind.entities if kind.value(each, attribute) in ends)

    def _group(self, entity: Entity, sizes: range) -> Selection:
        selection = self._namer.group(entity, sizes)
        self.script.search(selection)
        self.script.topics += _topics(selection)
        return selection

    def count(self) -> Draft:
        group = self._group(self._entity(), _GROUP_SIZES)
        question = f"How many {group.kind.plural}{group.place} {group.predicate(several=True)}?"
        related = group.conditions[0].related
        if related and len(group.conditions) == 1 and group.owner is None:
            target, relation = related
            noun = self._survey.kind_of(target.entity).noun
            if relation.name == noun and not (relation.link.many or is_code(noun)):
                question = f"How many {group.kind.plural} does {target.text} have?"
        return Draft("count", f"{question} {_reply_with(0, '')}", len(group.members))

    def total(self) -> Draft:
        def summable(kind: Kind) -> list[Attribute]:
            return [
                each for each in kind.attributes if each.sort == "number" and _SUMMABLE.fullmatch(each.name)
            ]

        group = self._group(self._entity(summable), range(2, 8))
        attribute = self._dice.pick(summable(group.kind))
        amounts = [self._answer(group.kind, each, attribute) for each in group.members]
        require(all(amounts))
        answer = loads(format(sum((Decimal(str(amount)) for amount in amounts), Decimal()).normalize(), "f"))
        question = f"What is the total {measure_name(attribute)} of all {group.phrase(several=True)}?"
        return Draft("total", f"{question} {_reply_with(0, '')}", answer)

    # Changes

    def _do(self, operation: Operation, it: Reference) -> str:
        operation.apply(it.entity)
        self.script.topics.append(operation.topic)
        return operation.clause(it)

    def _pronoun(self, it: Reference) -> Reference:
        return it.as_pronoun(self._survey.kind_of(it.entity).noun)

    def change(self) -> Draft:
        it = self._named(self._changeable())
        operation = self._operations.any_for(it.entity)
        if it.is_indirect:
            return self._find_and(operation, it)
        return Draft(operation.form, sentence(self._do(operation, it)))

    def find_and_change(self) -> Draft:
        it = self._named(self._changeable(), 100)
        require(it.is_indirect)
        return self._find_and(self._operations.any_for(it.entity), it)

    def _find_and(self, operation: Operation, it: Reference) -> Draft:
        require(it.among is None or operation.path not in _paths(it.among))
        clause = self._do(operation, self._pronoun(it))
        text = f"delete {it.text}" if operation.form == "delete" else f"find {it.text}, and {clause}"
        return Draft(f"find-and-{operation.form}", sentence(text))

    def undo(self) -> Draft:
        """An action that only has an effect after another, which the setup takes."""
        entity = self._changeable()
        first, second = (self._dice.pick(self._abilities[entity.type.name].actions) for _ in range(2))
        call = first[1]
        require(first is not second and call.plan.kind == second[1].plan.kind == "update")
        setup = call.step(aimed_at(call.plan, action_request(call), entity))
        try:
            perform(setup, self.script.episode, {})
        except StepFailed:
            raise Unfit from None
        changes = changes_of(self.script.episode)
        require(any(map(Consequences(self.script.episode, changes).is_chosen, changes)))
        self.script.episode.take_baseline()
        clause = self._do(self._operations.act(*second), self._named(entity))
        return Draft("action", sentence(clause), setup=[setup])

    def match_another(self) -> Draft:
        it = self._named(self._changeable())
        kind = self._survey.kind_of(it.entity)
        fields = (setter.field for setter in self._abilities[kind.type.name].setters)
        attribute = self._dice.pick(
            each for each in fields if isinstance(each, Attribute) and (each.repeats or each.sort != "text")
        )
        source = self._namer.by_label(self._dice.pick(kind.entities))
        require(not it.is_indirect and not (it.mentions and source.mentions))
        return Draft("copy-value", sentence(self._do(self._operations.copy(attribute, source), it)))

    def create(self) -> Draft:
        return Draft("create", sentence(NewEntity(self._operations, self._creation()).clause()))

    def _creation(self, fits: Callable[[Creation], object] = lambda _: True) -> Creation:
        return self._dice.pick(c for able in self._abilities.values() for c in able.creations if fits(c))

    def change_all(self) -> Draft:
        entity = self._changeable()
        group = self._group(entity, _BULK_SIZES)
        operation = self._operations.any_for(entity, shared=True)
        pending = [each for each in group.members if not operation.is_met(each)]
        require(len(pending) > 1 and operation.path not in _paths(group))
        for member in pending:
            operation.apply(member)
        self.script.topics.append(operation.topic)
        every = Reference(entity, f"every {group.phrase(several=False)}")
        text = operation.clause(every)
        if not text.endswith(every.text):
            text = f"for {every.text}, {operation.clause(self._pronoun(every))}"
        return Draft(f"{operation.form}-all", sentence(text))

    def create_and_use(self) -> Draft:
        """A new entity, and then a new or an old one that refers to it."""
        first = NewEntity(self._operations, self._creation())
        clause, made = first.clause(), first.reference
        name = made.entity.type.name
        if self._dice.chance(50):
            then = NewEntity(
                self._operations, self._creation(lambda each: _can_refer(each, name)), made
            ).clause()
            return Draft("create-related", f"{sentence(clause)} {sentence(f'then {then}')}")
        kind, relation = self._dice.pick(self._referrers(name))
        place = self._survey.kind_of(made.entity).owner_of(made.entity)
        entity = self._dice.pick(each for each in kind.entities if place in (None, kind.owner_of(each)))
        require(not self._survey.is_hidden(entity))
        then = self._do(self._operations.link(relation, made), self._named(entity))
        return Draft("create-and-link", f"{sentence(clause)} {sentence(f'then {then}')}")

    def _referrers(self, type_name: str) -> list[tuple[Kind, Relation]]:
        return [
            (kind, relation)
            for name, kind in self._survey.kinds.items()
            for relation in kind.relations
            if relation.link.target == type_name and self._abilities[name].setters_of(relation)
        ]

    def change_and_add(self) -> Draft:
        """A change to an entity, and a new one that refers to it."""
        it = self._named(self._changeable())
        require(not it.is_indirect)
        creation = self._creation(lambda each: _can_refer(each, it.entity.type.name))
        operation = self._operations.any_for(it.entity, keeps=True)
        require(operation.form == "update")
        clause = self._do(operation, it)
        again = replace(it, text=f"that {self._survey.kind_of(it.entity).noun}")
        then = NewEntity(self._operations, creation, again).clause()
        return Draft("update-and-create", f"{sentence(clause)} {sentence(f'then {then}')}")

    def move_and_delete(self) -> Draft:
        """Whatever refers to an entity moves to another, and the first one goes."""
        old = self._changeable()
        kind, relation = self._dice.pick(self._referrers(old.type.name))
        require(not relation.link.many and self._survey.shows(kind, relation.path))
        members = tuple(each for each in kind.entities if old in targets(each, relation.link.slot))
        first = self._dice.pick(members)
        owner = kind.owner_of(first)
        condition = self._namer.related(kind, relation, old, first)
        group = Selection(kind, self._namer.by_label(owner) if owner else None, (condition,), members)
        self._namer.check_group(group, range(1, _BULK_SIZES.stop))
        self.script.search(group)
        new = self._dice.pick(each for each in self._operations.candidates(relation, first) if each != old)
        moving = self._operations.link(relation, self._namer.by_label(new, beside=first))
        for member in members:
            moving.apply(member)
        every = Reference(first, f"every {group.phrase(several=False)}")
        deleting = self._operations.delete(self._survey.kind_of(old))
        then = self._do(deleting, group.mentions[0])
        self.script.topics.append(relation.name)
        clause = f"for {every.text}, {moving.clause(self._pronoun(every))}"
        return Draft("move-and-delete", f"{sentence(clause)} {sentence(f'then {then}')}")

    def change_two(self) -> Draft:
        """Changes to two entities that are of one type, or of which one refers to the other."""
        first = self._changeable()
        kind = self._survey.kind_of(first)
        related = [each for relation in kind.relations for each in targets(first, relation.link.slot)]
        second = self._dice.pick(related if related and self._dice.chance(50) else kind.entities)
        require(first != second and not self._survey.is_hidden(second))
        references = [self._namer.by_label(each) for each in (first, second)]
        require(all(each.entity != second for each in references[0].mentions))
        clauses = []
        for it in references:
            self.script.know(it)
            clauses.append(self._do(self._operations.any_for(it.entity), it))
        return Draft("two-changes", f"{sentence(clauses[0])} {sentence(f'also {clauses[1]}')}")


def _reply_with(answer: Json, what: str) -> str:
    return f"Reply with the {'number' if kind_of(answer) == 'number' else what} only."


def _reply_with_label(kind: Kind, label: Attribute) -> str:
    return f"Reply with {'their' if is_person(kind.noun) else 'its'} {label.name} only."


def _paths(selection: Selection) -> list[object]:
    return [condition.path for condition in selection.conditions]


def _topics(selection: Selection) -> list[str]:
    fields: list[Attribute | Relation] = [*selection.kind.attributes, *selection.kind.relations]
    return [each.name for each in fields if each.path in _paths(selection)]


def _can_refer(creation: Creation, type_name: str) -> bool:
    relations = (each.field for each in creation.setters if isinstance(each.field, Relation))
    return creation.owner == type_name or any(each.link.target == type_name for each in relations)
