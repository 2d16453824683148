"""Numbers that count or add up other entities, and lists of the values that those hold."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from rea_env import lexicon
from rea_env.frozen import frozen
from rea_env.jsonvalue import Path, dig
from rea_env.learn.explain.cases import Case, Search, fits
from rea_env.model.expressions import ITEM, THIS, Const, Each, Expr, Rows, apply, get
from rea_env.model.types import EntityType
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.store import key_text


class Measure(NamedTuple):
    """How a number is taken from entities: an operation, with a field and a value where it needs them."""

    operation: str
    path: Path = ()
    #: The values of the field, of which an entity must have one, or for `lacking` none.
    texts: tuple[str, ...] = ()


#: Sums of fractions are compared to this many digits, which hides the noise of floating point.
DIGITS = 9
_COUNT = Measure("count")
_OPERATIONS = ("count", "having", "sum")
# Every choice among this many values is tried.
_MOST_STATUSES = 7


@frozen
class Population:
    """Some entities of one type."""

    type: EntityType
    entities: Rows

    def measure(self, measure: Measure) -> Expr:
        operation, path, texts = measure
        entities = self.entities
        if operation == "sum":
            return apply("sum", Each(entities, get(ITEM, path)))
        if operation == "lacking":
            having = self.measure(Measure("having", path, texts))
            return apply("add", self.measure(_COUNT), apply("negative", having))
        condition = ((path, Const(list(texts) if len(texts) > 1 else texts[0])),) if path else ()
        return Rows(entities.type, entities.where + condition, "count")

    def tally(self, case: Case) -> Counter[Measure]:
        key = "tally", self.entities
        if key not in case.memo:
            case.memo[key] = _tally(self.type, case.evaluate(self.entities))
        tally: Counter[Measure] = case.memo[key]
        return tally

    def value(self, case: Case, measure: Measure) -> float:
        tally = self.tally(case)
        if not measure.texts:
            return round(tally[measure], DIGITS)
        having = sum(tally[Measure("having", measure.path, (text,))] for text in measure.texts)
        return tally[_COUNT] - having if measure.operation == "lacking" else having

    def measures(self, cases: Sequence[Case]) -> list[Measure]:
        """Simplest first. `open_orders` may count those with any of several statuses."""
        tallied = (measure for case in cases for measure in self.tally(case))
        found = dict.fromkeys(each for each in tallied if not self.type.is_derived(each.path))
        values: dict[Path, list[str]] = {}
        for measure in (each for each in found if each.texts):
            values.setdefault(measure.path, []).extend(measure.texts)
        lacking = [Measure("lacking", each.path, each.texts) for each in found if each.texts]
        several = [
            Measure("having", path, chosen)
            for path, texts in values.items()
            if len(texts) <= _MOST_STATUSES and not any(map(str.isdigit, texts))
            for size in range(2, len(texts) - 1)
            for chosen in combinations(texts, size)
        ]
        return [*sorted(found, key=lambda measure: _OPERATIONS.index(measure.operation)), *lacking, *several]


def _tally(entity_type: EntityType, entities: list[Entity]) -> Counter[Measure]:
    """Every measure of some entities at once: their number, how many have each status or flag, and sums."""
    tally: Counter[Measure] = Counter({_COUNT: len(entities)})
    for slot, seen in entity_type.fields.items():
        link = entity_type.links.get(slot)
        if slot in entity_type.key or (link and not link.embedded):
            continue
        values = [dig(entity.row, slot) for entity in entities]
        if link:
            flags = [(name, flag) for copy in values if type(copy) is dict for name, flag in copy.items()]
            tally.update(
                Measure("having", (*slot, name), (key_text(flag),))
                for name, flag in flags
                if type(flag) is bool
            )
        elif len(seen.values) > 1:
            tally.update(
                {
                    Measure("having", slot, (text,)): count
                    for text, count in Counter(map(key_text, values)).items()
                }
            )
        if "number" in seen.kinds:
            tally[Measure("sum", slot)] = sum(value for value in values if type(value) in (int, float))
    return tally


def related(subject: EntityType, types: Iterable[EntityType]) -> list[Population]:
    """The entities that refer to `this`, by each link; for a document, all those of each type."""
    if subject.document:
        return [Population(each, Rows(each.name)) for each in types if not each.document]
    return [
        Population(
            each, Rows(each.name, tuple(zip(link.paths, [get(THIS, key) for key in link.keys], strict=True)))
        )
        for each in types
        for link in each.links.values()
        if link.target == subject.name and link.slot not in each.derived
    ]


def sounds_like_a_count(name: str, noun: str) -> bool:
    said = lexicon.words(name)
    return lexicon.stem(noun.split()[-1]) in map(lexicon.stem, said) or lexicon.stem(noun) in lexicon.plain(
        name
    )


def distinct_values(
    cases: Sequence[Case], search: Search, populations: Sequence[Population]
) -> Iterator[Expr]:
    """A list of the values in use, such as all the tags that any entity has."""
    if not any(
        type(case.value) is list and len(case.value) > 1 and type(case.value[0]) is str for case in cases
    ):
        return
    for population in populations:
        for slot, seen in population.type.fields.items():
            if not {"string", "array"}.isdisjoint(seen.kinds) and slot[0] not in population.type.computed:
                values = apply("distinct", Each(population.entities, get(ITEM, slot)))
                yield from (
                    each for each in (apply("sort", values, Const(())), values) if fits(each, cases, search)
                )
