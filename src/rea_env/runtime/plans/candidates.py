"""The entities among which a list's query chooses, in the form that is quickest to go through."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from rea_env.jsonvalue import Json
from rea_env.model.expressions import WHOLE, Choice, Expr, Guess, Rows, reads
from rea_env.model.plans import Plan, Reply, View
from rea_env.model.query import Field, Links, Query
from rea_env.model.types import SERIAL
from rea_env.runtime.plans.context import HIDDEN, Context, Entity, Lookup, Variables, buckets
from rea_env.runtime.plans.render import shape_of, whole
from rea_env.runtime.query.index import BaseList, EpisodeTable
from rea_env.runtime.query.shared import Shared
from rea_env.runtime.query.table import Table
from rea_env.runtime.store import key_text


class Candidates(NamedTuple):
    rows: Table
    #: The entity of the row at an index.
    entity: Callable[[int], Entity]


def candidates(context: Context, plan: Plan, view: View, variables: Variables) -> Candidates:
    links = context.links(context.model.types[plan.type], whole)
    among = _chosen(context, view.entities, variables)
    if type(among) is Rows and among.take == "all" and view.row == WHOLE:
        index = tuple([path for path, _ in among.where])
        wanted = buckets([context.evaluate(value, variables) for _, value in among.where])
        if len(wanted) == 1 and (SERIAL,) not in index:
            return _as_stored(context, (among.type, index, wanted[0]), links, view.query)
    entities = context.evaluate(among, variables) or []
    shape = shape_of(context, view.row)
    return Candidates(
        Table([shape.show(each, variables).value for each in entities], links), entities.__getitem__
    )


def _chosen(context: Context, entities: Expr, variables: Variables) -> Expr:
    """The expression that a choice comes to, and that a guess stands for."""
    if type(entities) is Choice:
        on = key_text(context.evaluate(entities.on, variables))
        case = next((case for text, case in entities.cases if text == on), entities.otherwise)
        return _chosen(context, case, variables)
    if type(entities) is Guess:
        context.approximate[entities.name] = None
        return entities.value
    return entities


def _as_stored(context: Context, lookup: Lookup, links: Links, query: Query) -> Candidates:
    """A stored row is shown only when the query reads a field that showing would change."""
    store, entity_type = context.store, context.model.types[lookup[0]]
    # A row's index is its serial number, negated where the newest come first.
    sign = -1 if entity_type.newest_first else 1
    base = store.base.memo.get((BaseList, lookup))
    if base is None:
        held = store.base.index(*lookup[:2]).get(lookup[2], ())
        shared = store.base.memo.get(Shared) or store.base.memo.setdefault(
            Shared, Shared(store.base.next_serial)
        )
        base = BaseList({sign * serial: store.base.rows[lookup[0]][serial] for serial in held}, shared)
        if held:
            store.base.memo[BaseList, lookup] = base
    delta = store.delta(*context.depend(*lookup))
    changed = {sign * n: store.get(lookup[0], n) if step >= 0 else None for n, step in delta.items()}
    shown: dict[int, Json] = {}

    def entity(index: int) -> Entity:
        return Entity(context, entity_type, sign * index, changed.get(index) or base.rows[index])

    def show(index: int) -> Json:
        if index not in shown:
            shown[index] = whole(entity(index))
        return shown[index]

    def is_settled(field: Field) -> bool:
        if not field or field not in query.known_fields:
            return False
        is_stored = field[0] not in computed and not any(field[:n] in links for n in range(1, len(field)))
        return is_stored or not store.changed

    computed = dict.fromkeys((*entity_type.computed, *HIDDEN), show)
    return Candidates(EpisodeTable(base, changed, links, computed, is_settled), entity)


def reads_matches(context: Context, reply: Reply) -> bool:
    """Whether a reply needs every entity that matched, and not only the page."""
    memo = context.store.base.memo
    # The entry keeps the reply alive, so the id is never reused.
    if id(reply) not in memo:
        parts = (reply.body, *(expression for _, expression in reply.headers))
        memo[id(reply)] = reply, any(reads(part, "matched") for part in parts)
    return bool(memo[id(reply)][1])
