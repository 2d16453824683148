"""What every form of task is made with. A form plays its solution on the script, and says what to ask."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from rea_env.jsonvalue import ABSENT, Json
from rea_env.runtime.plans.context import Entity
from rea_env.tasks.format import Step
from rea_env.tasks.generation.abilities import Abilities, Creation
from rea_env.tasks.generation.dice import Dice, require
from rea_env.tasks.generation.kinds import Attribute, Kind, Relation
from rea_env.tasks.generation.operations import Operation, Operations
from rea_env.tasks.generation.phrases import Reference, Selection
from rea_env.tasks.generation.survey import Survey
from rea_env.tasks.generation.values import Values


@dataclass(frozen=True)
class Request:
    form: str
    #: What to do, each in lower case and without its full stop.
    clauses: Sequence[str]
    #: Whether a clause builds on the one before it.
    is_ordered: bool = True
    #: What is hard about it besides its length: a join, a condition, a look-alike.
    hurdles: int = 0
    setup: list[Step] = field(default_factory=list)
    #: Why it cannot be met, if it cannot.
    obstacle: str = ""


@dataclass(frozen=True)
class Question:
    form: str
    #: As a question, and as the thing that is wanted.
    asking: str
    wanted: str
    answer: Json = ABSENT
    #: What the reply should hold, as in "the number".
    reply: str = ""
    hurdles: int = 0
    #: A sentence before the question, which then speaks of "it".
    lead: str = ""


class Desk:
    """One attempt at a task."""

    def __init__(self, survey: Survey, abilities: dict[str, Abilities], dice: Dice, values: Values) -> None:
        self.survey, self.abilities, self.dice = survey, abilities, dice
        self.operations = Operations(survey, abilities, dice, values)
        self.script, self.namer = self.operations.script, self.operations.namer

    def kind(self, fits: Callable[[Kind], object] = lambda _: True) -> Kind:
        """Types with more entities come up more often, but not in proportion."""
        kinds = [kind for kind in self.survey.kinds.values() if fits(kind)]
        return self.dice.pick(kind for kind in kinds for _ in range(len(kind.entities).bit_length()))

    def entity(self, fits: Callable[[Kind], object] = lambda _: True) -> Entity:
        return self.dice.pick(self.kind(fits).entities)

    def can_change(self, kind: Kind) -> bool:
        able = self.abilities[kind.type.name]
        return bool(able.setters or able.deletions or able.actions or able.taggers)

    def changeable(self, among: Sequence[Entity] | None = None) -> Entity:
        entity = self.entity(self.can_change) if among is None else self.dice.pick(among)
        require(not self.survey.listings[entity.type.name] or not self.survey.is_hidden(entity))
        return entity

    def named(self, entity: Entity, indirectly: int = 0) -> Reference:
        reference = self.namer.name(entity, indirectly=indirectly)
        self.script.know(reference)
        return reference

    def group(self, entity: Entity, sizes: range, joins: int = 0) -> Selection:
        selection = self.namer.group(entity, sizes, joins)
        self.script.search(selection)
        self.script.topics += topics_of(selection)
        return selection

    def do(self, operation: Operation, it: Reference) -> str:
        operation.apply(it.entity)
        self.script.topics.append(operation.topic)
        return operation.clause(it)

    def pronoun(self, it: Reference) -> Reference:
        return it.as_pronoun(self.survey.kind_of(it.entity).noun)

    def creation(self, fits: Callable[[Creation], object] = lambda _: True) -> Creation:
        return self.dice.pick(
            each for able in self.abilities.values() for each in able.creations if fits(each)
        )


def paths_of(selection: Selection) -> list[object]:
    return [condition.path for condition in selection.conditions]


def topics_of(selection: Selection) -> list[str]:
    fields: list[Attribute | Relation] = [*selection.kind.attributes, *selection.kind.relations]
    return [each.name for each in fields if each.path in paths_of(selection)]
