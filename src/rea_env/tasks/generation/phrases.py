"""Phrases that stand for one entity, or for several."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from rea_env.jsonvalue import Json, Path
from rea_env.lexicon import plural
from rea_env.runtime.plans.context import Entity
from rea_env.tasks.generation.kinds import Attribute, Kind, Relation
from rea_env.tasks.generation.wording import (
    amount,
    counted,
    is_code,
    is_person,
    reads_as_plural,
    say,
    series,
)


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
    #: The entities of another type that it rests on.
    joined: Selection | None = None


@dataclass(frozen=True)
class Selection:
    kind: Kind
    owner: Reference | None
    conditions: tuple[Condition, ...]
    members: tuple[Entity, ...]

    @property
    def place(self) -> str:
        return "" if self.owner is None else f" {preposition(self.kind.noun, self.owner)} {self.owner.text}"

    @property
    def mentions(self) -> tuple[Reference, ...]:
        related = (condition.related[0] for condition in self.conditions if condition.related)
        joined = (
            each for condition in self.conditions if condition.joined for each in condition.joined.mentions
        )
        return (*related, *joined, *([self.owner] if self.owner else []))

    @property
    def kinds(self) -> list[Kind]:
        """Its own, and those that it is joined with."""
        return [self.kind, *(kind for each in self.conditions if each.joined for kind in each.joined.kinds)]

    @property
    def joins(self) -> int:
        return len(self.kinds) - 1

    def phrase(self, *, several: bool) -> str:
        """As in `books with the genre "mystery"`."""
        noun = self.kind.plural if several else self.kind.noun
        # A join comes last, or what follows it would read as a part of it.
        whose = [each for each in self.conditions if each.modifier[0].startswith("whose ")]
        rest = replace(self, conditions=tuple(each for each in self.conditions if each not in whose))
        modifiers = [each.modifier[several] for each in rest.conditions]
        clauses = [" ".join(_merged(sorted(modifiers, key=lambda each: each.startswith("with "))))]
        if modifiers and (whose or any(each.startswith("that ") for each in modifiers)):
            clauses = [f"that {rest.predicate(several=several)}"]
        said = " and ".join(filter(None, [*clauses, *(each.modifier[several] for each in whose)]))
        return f"{noun}{self.place} {said}".rstrip()

    def predicate(self, *, several: bool) -> str:
        ordered = sorted(self.conditions, key=lambda each: (each.joined is not None, each.predicate[0][0]))
        return " and ".join(_merged(condition.predicate[several] for condition in ordered))


def _merged(phrases: Iterable[str]) -> Iterator[str]:
    """Neighbours that start with one word share it: `for the job "Cook" and the candidate "Ada"`."""
    for word, group in groupby((each.partition(" ") for each in phrases), key=lambda parts: parts[0]):
        yield f"{word} {series([rest for _, _, rest in group])}"


def preposition(noun: str, owner: Reference) -> str:
    if is_person(owner.entity.type.noun):
        return "of"
    is_attached = owner.entity.type.home is not None or noun in ("annotation", "comment", "note")
    return "on" if is_attached else "in"


def having(path: Path, serials: frozenset[int], what: str, value: Json = None) -> Condition:
    return Condition(path, serials, (f"with {what}",) * 2, (f"has {what}", f"have {what}"), value)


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
    if attribute.name.startswith('"') and attribute.sort not in ("day", "moment"):
        return f"the {attribute.name} set to {say(value)}"
    if attribute.sort == "number" and not is_time(attribute) and not is_code(attribute.name):
        return amount(attribute.name, "of", value)
    several = type(value) is list and len(value) > 1
    return f"the {plural(attribute.name) if several else attribute.name} {say(value)}"
