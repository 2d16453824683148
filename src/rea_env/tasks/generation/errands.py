"""The forms of task that make several changes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rea_env.runtime.plans.context import Entity
from rea_env.tasks.generation.abilities import Creation
from rea_env.tasks.generation.creating import NewEntity
from rea_env.tasks.generation.dice import require
from rea_env.tasks.generation.drafting import Desk, Request, paths_of
from rea_env.tasks.generation.kinds import Kind, Relation
from rea_env.tasks.generation.operations import Operation
from rea_env.tasks.generation.phrases import Reference, Selection

_FEW, _MANY = range(2, 6), range(5, 14)
_TRIES = 4
#: A long task needs this many calls.
LONG = 6


def change_all(desk: Desk, sizes: range = _FEW, joins: int = 0) -> Request:
    entity = desk.changeable()
    group = desk.group(entity, sizes, joins)
    operation = desk.operations.any_for(entity, shared=True)
    pending = [each for each in group.members if not operation.is_met(each)]
    require(len(pending) > 1 and operation.path not in paths_of(group))
    for member in pending:
        operation.apply(member)
    desk.script.topics.append(operation.topic)
    return Request(f"{operation.form}-all", [_for_every(desk, group, operation)], hurdles=group.joins)


def change_many(desk: Desk) -> Request:
    return change_all(desk, _MANY)


def change_joined(desk: Desk) -> Request:
    return replace(change_all(desk, range(3, _MANY.stop), 1 + desk.dice.chance(25)), form="join-and-change")


def _for_every(desk: Desk, group: Selection, operation: Operation) -> str:
    every = Reference(group.members[0], f"every {group.phrase(several=False)}")
    clause = operation.clause(every)
    if clause.endswith(every.text):
        return clause
    noun = group.kind.noun
    each = Reference(every.entity, "each of them", possessive=f"each {noun}'s")
    return f"go through all the {group.phrase(several=True)}, and {operation.clause(each)}"


def create_and_use(desk: Desk, uses: int = 1) -> Request:
    """A new entity, and then new or old ones that refer to it."""
    first = NewEntity(desk.operations, desk.creation(lambda each: _is_referred_to(desk, each.call.plan.type)))
    made, clauses, touched = first.reference, [first.clause()], set[Entity]()
    name = made.entity.type.name

    def add() -> str:
        creation = desk.creation(lambda each: _can_refer(each, name))
        # With a second one of its type, "the new one" would mean either.
        require(uses == 1 or creation.call.plan.type != name)
        return NewEntity(desk.operations, creation, made).clause()

    def link() -> str:
        kind, relation = desk.dice.pick(_referrers(desk, name))
        entity = desk.changeable(kind.under(desk.survey.kind_of(made.entity).owner_of(made.entity)))
        it = desk.named(entity)
        require(entity not in touched and not it.is_indirect)
        linking = (("new", relation.path), partial(desk.operations.link, relation, made))
        clause = desk.do(desk.operations.promising(kind, [linking]), it)
        touched.add(entity)
        return clause

    if uses > 1:
        return Request("chain", _lengthened(desk, clauses, 1 + uses, add, link))
    way = desk.dice.pick((add, link))
    return Request("create-related" if way is add else "create-and-link", [*clauses, _first_fit(desk, way)])


def chain(desk: Desk) -> Request:
    return create_and_use(desk, 3 + desk.dice.below(3))


def _first_fit(desk: Desk, *ways: Callable[[], str]) -> str:
    return desk.script.first_of(desk.dice.shuffled(ways) * _TRIES)


def _lengthened(desk: Desk, clauses: list[str], least: int, *ways: Callable[[], str]) -> list[str]:
    """With more clauses, until there are at least so many and the task is long."""

    def with_own_call(way: Callable[[], str]) -> str:
        before, clause = desk.script.needed_calls, way()
        require(desk.script.needed_calls > before)
        return clause

    while len(clauses) < least or desk.script.needed_calls < LONG:
        clauses = [*clauses, _first_fit(desk, *(partial(with_own_call, way) for way in ways))]
    return clauses


def _is_referred_to(desk: Desk, type_name: str) -> bool:
    creations = (each for able in desk.abilities.values() for each in able.creations)
    return bool(_referrers(desk, type_name)) or any(_can_refer(each, type_name) for each in creations)


def _referrers(desk: Desk, type_name: str) -> list[tuple[Kind, Relation]]:
    return [
        (kind, relation)
        for name, kind in desk.survey.kinds.items()
        for relation in kind.relations
        if relation.link.target == type_name and desk.abilities[name].setters_of(relation)
    ]


def _can_refer(creation: Creation, type_name: str) -> bool:
    relations = (each.field for each in creation.setters if isinstance(each.field, Relation))
    return creation.owner == type_name or any(each.link.target == type_name for each in relations)


def change_and_add(desk: Desk) -> Request:
    """A change to an entity, and a new one that refers to it."""
    it = desk.named(desk.changeable())
    require(not it.is_indirect)
    creation = desk.creation(lambda each: _can_refer(each, it.entity.type.name))
    operation = desk.operations.any_for(it.entity, keeps=True)
    require(operation.form == "update")
    clause = desk.do(operation, it)
    again = replace(it, text=f"that {desk.survey.kind_of(it.entity).noun}")
    return Request("update-and-create", [clause, NewEntity(desk.operations, creation, again).clause()])


def move_and_delete(desk: Desk) -> Request:
    """Whatever refers to an entity moves to another, and the first one goes."""
    old = desk.changeable()
    kind, relation = desk.dice.pick(_referrers(desk, old.type.name))
    require(not relation.link.many and desk.survey.shows(kind, relation.path))
    members = tuple(kind.referrers(relation, old))
    first = desk.dice.pick(members)
    owner = kind.owner_of(first)
    condition = desk.namer.related(kind, relation, old, first)
    group = Selection(kind, desk.namer.by_label(owner) if owner else None, (condition,), members)
    desk.namer.check_group(group, range(1, _MANY.stop))
    desk.script.search(group)
    new = desk.operations.candidate(relation, first, [old])
    moving = desk.operations.link(relation, desk.namer.by_label(new, beside=first))
    for member in members:
        moving.apply(member)
    named = desk.namer.by_label(old)
    desk.script.know(named)
    deleting = desk.do(desk.operations.delete(desk.survey.kind_of(old)), named)
    desk.script.topics.append(relation.name)
    return Request("move-and-delete", [_for_every(desk, group, moving), deleting])


def change_two(desk: Desk) -> Request:
    another = _independent_changes(desk)
    return Request("two-changes", [_first_fit(desk, another) for _ in range(2)], is_ordered=False)


def checklist(desk: Desk) -> Request:
    clauses = _lengthened(desk, [], 4 + desk.dice.below(3), _independent_changes(desk))
    return Request("checklist", clauses, is_ordered=False)


def _independent_changes(desk: Desk) -> Callable[[], str]:
    """Each call makes one more. They can be made in any order: none touches an entity that another names."""
    usual = desk.kind(desk.can_change)
    named: set[Entity] = set()
    written: set[Entity] = set()

    def another() -> str:
        entity = desk.changeable(usual.entities if desk.dice.chance(50) else None)
        it = desk.namer.by_label(entity)
        require(entity not in named)
        with desk.script.watching() as (mentioned, changed):
            desk.script.know(it)
            clause = desk.do(desk.operations.any_for(entity), it)
        require(mentioned.isdisjoint(written) and changed.isdisjoint(named))
        named.update(mentioned)
        written.update(changed)
        return clause

    return another
