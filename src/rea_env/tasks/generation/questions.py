"""The forms of question."""

from __future__ import annotations

import re
from dataclasses import replace
from decimal import Decimal

from rea_env.jsonvalue import Json, kind_of, loads
from rea_env.lexicon import plural
from rea_env.runtime.plans.context import Entity
from rea_env.tasks.generation.dice import require
from rea_env.tasks.generation.drafting import Desk, Question, paths_of, topics_of
from rea_env.tasks.generation.kinds import Attribute, Kind
from rea_env.tasks.generation.phrases import Reference, is_measure, measure_name
from rea_env.tasks.generation.wording import is_person, is_sayable, reads_as_plural

_SUMMABLE = re.compile(
    r".*(?:quantity|hours|stock|amount|pages|price|cost|points|minutes|weight|copies|slots)"
)
_LONGEST_ANSWER = 60


def look_up(desk: Desk) -> Question:
    return _ask_about(desk, "look-up", desk.named(desk.entity(), 25))


def follow(desk: Desk) -> Question:
    """Along one relation, or two."""
    it = _followed(desk, desk.named(desk.entity(lambda kind: kind.relations)))
    if desk.dice.chance(60):
        return _ask_about(desk, "relation", it)
    # "The name of the customer of the contract of the invoice" is how a query reads.
    question = _ask_about(desk, "relation", _followed(desk, desk.pronoun(it)), hurdles=1)
    return replace(question, lead=f"{desk.dice.pick(('have a look at', 'start from', 'pull up'))} {it.text}")


def _followed(desk: Desk, source: Reference) -> Reference:
    relations = desk.survey.kind_of(source.entity).relations
    relation = desk.dice.pick(each for each in relations if not (each.link.many or each.is_home))
    it = desk.namer.through(source, relation)
    desk.script.know(it)
    desk.script.topics.append(relation.name)
    return it


def _ask_about(desk: Desk, form: str, it: Reference, hurdles: int = 0) -> Question:
    kind = desk.survey.kind_of(it.entity)
    stated = [path for path, _ in it.stated]
    attribute = desk.dice.pick(
        each for each in kind.attributes if each.sort in ("text", "day", "number") and each.path not in stated
    )
    answer = _value(desk, kind, it.entity, attribute)
    # What many entities hold, such as "open", can be guessed.
    require(
        len(attribute.values) > 3 and len(kind.holders(attribute, answer)) <= max(len(kind.entities) // 10, 2)
    )
    if it.through and attribute is kind.label:
        asking = f"{'who' if is_person(kind.noun) else 'what'} is {it.text}"
        return Question(form, asking, it.owned(attribute.name), answer, f"the {attribute.name}", hurdles)
    name = measure_name(attribute)
    asking = f"what {'are' if name == attribute.name and reads_as_plural(name) else 'is'} {it.owned(name)}"
    reply = "the number" if kind_of(answer) == "number" else "the value"
    return Question(form, asking, it.owned(name), answer, reply, hurdles)


def _value(desk: Desk, kind: Kind, entity: Entity, attribute: Attribute) -> Json:
    answer = kind.value(entity, attribute)
    require(is_sayable(answer) and len(str(answer)) <= _LONGEST_ANSWER)
    desk.script.show(entity, attribute.path)
    desk.script.topics.append(attribute.name)
    return answer


def which(desk: Desk) -> Question:
    entity = desk.entity(lambda kind: kind.label and len(kind.entities) > 2)
    kind = desk.survey.kind_of(entity)
    assert kind.label is not None
    if desk.dice.chance(50):
        is_narrowed = desk.dice.chance(70)
        group = desk.namer.group(entity, range(3, 200)) if is_narrowed else desk.namer.selection(entity, 0)
        attribute = desk.dice.pick(filter(is_measure, kind.attributes))
        require(all(attribute.path != each.path for each in group.conditions))
        it = desk.namer.extreme(group, attribute, desk.dice.chance(50))
        head, _, extreme = it.text.removeprefix("the ").partition(" with the ")
        asking = f"which {head} has the {extreme}"
        desk.script.topics.append(attribute.name)
    else:
        it = desk.namer.by_description(entity)
        assert it.among is not None
        asking = f"which {kind.noun}{it.among.place} {it.among.predicate(several=False)}"
    desk.script.know(it)
    desk.script.topics += topics_of(it.among) if it.among else []
    answer = _value(desk, kind, it.entity, kind.label)
    return Question("filter", asking, it.owned(kind.label.name), answer, f"the {kind.label.name}")


def name_all(desk: Desk) -> Question:
    group = desk.group(desk.entity(lambda kind: kind.label), range(2, 7), joins=desk.dice.chance(30))
    kind = group.kind
    assert kind.label is not None
    answer = [_value(desk, kind, each, kind.label) for each in group.members]
    require(len(set(answer)) == len(answer))
    asking, names = (
        f"which {kind.plural}{group.place} {group.predicate(several=True)}",
        plural(kind.label.name),
    )
    wanted = f"the {names} of all {group.phrase(several=True)}"
    return Question("list", asking, wanted, answer, f"the {names}", group.joins)


def count(desk: Desk, joins: int = 0) -> Question:
    group = desk.group(desk.entity(), range(2, 1000), joins)
    asking = f"how many {group.kind.plural}{group.place} {group.predicate(several=True)}"
    wanted = f"the number of {group.phrase(several=True)}"
    return Question("count", asking, wanted, len(group.members), "the number", group.joins)


def count_joined(desk: Desk) -> Question:
    return count(desk, 1 + desk.dice.chance(30))


def total(desk: Desk) -> Question:
    def summable(kind: Kind) -> list[Attribute]:
        return [each for each in kind.attributes if each.sort == "number" and _SUMMABLE.fullmatch(each.name)]

    group = desk.group(desk.entity(summable), range(2, 16), joins=desk.dice.chance(30))
    attribute = desk.dice.pick(each for each in summable(group.kind) if each.path not in paths_of(group))
    amounts = [_value(desk, group.kind, each, attribute) for each in group.members]
    require(all(amounts))
    answer = loads(format(sum((Decimal(str(amount)) for amount in amounts), Decimal()).normalize(), "f"))
    name = measure_name(attribute)
    wanted = f"the {'sum of the' if 'total' in name else 'total'} {name} of all {group.phrase(several=True)}"
    return Question("total", f"what is {wanted}", wanted, answer, "the number", group.joins)
