"""The values within reach of a case, each with the expression that reads it.

For `POST /issues/7/comments {"body": "Hi"}` they include `input.body`, `parent.title` and `parent.user`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rea_env import lexicon
from rea_env.jsonvalue import ABSENT, Path, dig
from rea_env.learn.explain.cases import Case, Search
from rea_env.learn.values import is_telling
from rea_env.model.expressions import Const, Expr, Follow, Read, apply, get
from rea_env.model.types import OWNER, EntityType
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.functions import is_blank

_SENT = ("sent", "input", "value", "item")
_DEEPEST = 6
# Elements of a longer list are not read by their place.
_MOST_ITEMS = 4
_MOST_HOPS = 2
# An application may store the halves of an address or of a file's path apart.
_JOINED = re.compile(r"([\w./+-]{3,200})([@/])([\w.+-]{3,200})")


class Atom(NamedTuple):
    expression: Expr
    value: Any
    name: str
    #: The field of the root entity through which it is reached.
    slot: Path | None
    #: True when the caller chose it.
    sent: bool
    #: How many references lead to it.
    hops: int = 0
    #: The type of the entity that holds it.
    holder: EntityType | None = None


def atoms(case: Case, search: Search) -> list[Atom]:
    key = search.roots, search.readable
    found: list[Atom] | None = case.memo.get(key)
    if found is None:
        found = case.memo[key] = []
        for root in search.roots:
            if root not in case.memo:
                case.memo[root] = list(_under(root, case.evaluate(root)))
            reachable = case.memo[root]
            if search.readable is not None and root == Read("this"):
                reachable = [atom for atom in reachable if atom.slot in search.readable]
            found += reachable
    return found


def anchors(cases: Sequence[Case], limit: int = 2) -> list[Case]:
    """The cases whose values say the most, from which candidates are drawn."""
    filled = [case for case in cases if not is_blank(case.value)] or list(cases)
    ranked = sorted(filled, key=lambda case: (not _says_much(case.value), case.value is False))
    return ranked[:1] + [case for case in ranked[:0:-1] if case.value != ranked[0].value][: limit - 1]


def _says_much(value: Any) -> bool:
    return type(value) in (Entity, list) or is_telling(value)


def _under(root: Expr, value: Any) -> Iterator[Atom]:
    if type(value) is Entity:
        yield Atom(root, value, value.type.noun, None, False)
        yield from sorted(_of_entity(root, value, None, 0), key=lambda atom: atom.hops)
    elif value is not ABSENT:
        name = lexicon.last_name(root.path) if isinstance(root, Read) else ""
        sent = isinstance(root, Read) and root.variable in _SENT
        for path, member in _parts(value, ()):
            yield Atom(get(root, path), member, lexicon.last_name(path) or name, None, sent)
            if root == Read("input") and type(member) is str and (joined := _JOINED.fullmatch(member)):
                for function, half in (("before_last", joined[1]), ("after_last", joined[3])):
                    yield Atom(apply(function, get(root, path), Const(joined[2])), half, "", None, True)


def _parts(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    yield path, value
    if len(path) < _DEEPEST:
        if type(value) is dict:
            for name, member in value.items():
                yield from _parts(member, (*path, name))
        elif type(value) is list and 0 < len(value) <= _MOST_ITEMS:
            for index, member in enumerate(value):
                yield from _parts(member, (*path, index))


def _of_entity(of: Expr, entity: Entity, through: Path | None, hops: int) -> Iterator[Atom]:
    entity_type = entity.type
    for slot in entity_type.fields:
        link, name = entity_type.links.get(slot), lexicon.last_name(slot)
        if link and (not link.many or not hops) and (target := entity.follow(slot)) is not ABSENT:
            yield Atom(Follow(of, slot), target, name, through or slot, False, hops)
            if type(target) is Entity and hops < _MOST_HOPS:
                inner = _of_entity(Follow(of, slot), target, through or slot, hops + 1)
                yield from (atom for atom in inner if not hops or type(atom.value) is Entity)
        if slot == (OWNER,) or (link and link.embedded) or (hops and slot in entity_type.derived):
            continue
        value = entity.read(slot) if slot in entity_type.derived else dig(entity.row, slot)
        if value is ABSENT or (hops and (is_blank(value) or type(value) in (dict, list))):
            continue
        parts = _parts(value, ()) if type(value) is dict else [((), value)]
        for steps, member in parts:
            path = slot + steps
            yield Atom(
                get(of, path), member, lexicon.last_name(path), through or slot, False, hops, entity_type
            )
    if not hops:
        yield from _containers(of, entity)


def _containers(of: Expr, entity: Entity) -> Iterator[Atom]:
    """The nested objects whose members are fields, each as one value."""
    for container in dict.fromkeys(slot[:1] for slot in entity.type.fields if len(slot) > 1):
        if not str(container[0]).startswith("\0"):
            yield Atom(get(of, container), dig(entity.row, container), str(container[0]), container, False)
