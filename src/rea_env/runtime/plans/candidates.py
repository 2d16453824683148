"""The entities among which a list's query chooses, in the form that is quickest to go through."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from rea_env.jsonvalue import Json
from rea_env.model.expressions import WHOLE, Rows, reads
from rea_env.model.plans import Plan, Reply, View
from rea_env.model.query import Field, Links
from rea_env.runtime.plans.context import HIDDEN, Context, Entity, Variables, buckets
from rea_env.runtime.plans.render import shape_of, whole
from rea_env.runtime.query.index import IndexedTable, Indexes
from rea_env.runtime.query.table import Table

#: A shorter list is gone through as quickly as it is looked up.
_INDEXED_FROM = 200


class Candidates(NamedTuple):
    rows: Table
    links: Links
    #: The entity of the row at an index.
    entity: Callable[[int], Entity]


def candidates(context: Context, plan: Plan, view: View, variables: Variables) -> Candidates:
    links = context.links(context.model.types[plan.type], whole)
    among = view.entities
    if type(among) is Rows and among.take == "all" and view.row == WHOLE:
        return _as_stored(context, among, variables, links)
    entities = context.evaluate(among, variables) or []
    shape = shape_of(context, view.row)
    rows = [shape.show(entity, variables).value for entity in entities]
    return Candidates(Table(rows, links), links, entities.__getitem__)


def _as_stored(context: Context, among: Rows, variables: Variables, links: Links) -> Candidates:
    """A stored row is shown only when the query reads a field that showing would change."""
    store, entity_type = context.store, context.model.types[among.type]
    index = tuple([path for path, _ in among.where])
    values = [context.evaluate(value, variables) for _, value in among.where]
    computed = (*entity_type.computed, *HIDDEN)
    shown: dict[int, Json] = {}

    def show(position: int) -> Json:
        if position not in shown:
            shown[position] = whole(entity(position))
        return shown[position]

    def entity(position: int) -> Entity:
        serial = abs(position) if isinstance(table, IndexedTable) else serials[position]
        return Entity(context, entity_type, serial, table.rows[position])

    def is_settled(field: Field) -> bool:
        is_stored = field[0] not in computed and not any(field[:n] in links for n in range(1, len(field)))
        return is_stored or not store.changed

    table: Table
    wanted = buckets(values)
    held = store.base.index(among.type, index).get(wanted[0], []) if len(wanted) == 1 else []
    if len(held) < _INDEXED_FROM:
        serials = context.serials(among.type, index, values)
        table = Table(store.rows(among.type, serials), links, dict.fromkeys(computed, show))
        return Candidates(table, links, entity)
    # A row's index is its serial number, negated where the newest come first.
    sign, lookup = -1 if entity_type.newest_first else 1, (among.type, index, wanted[0])
    if (Indexes, lookup) not in store.base.memo:
        rows = store.base.rows[among.type]
        store.base.memo[Indexes, lookup] = Indexes({sign * serial: rows[serial] for serial in held})
    delta = store.delta(*lookup)
    changed = {sign * s: store.get(among.type, s) if step >= 0 else None for s, step in delta.items()}
    table = IndexedTable(
        store.base.memo[Indexes, lookup], changed, links, dict.fromkeys(computed, show), is_settled
    )
    return Candidates(table, links, entity)


def reads_matches(context: Context, reply: Reply) -> bool:
    """Whether a reply needs every entity that matched, and not only the page."""
    memo = context.store.base.memo
    # The entry keeps the reply alive, so the id is never reused.
    if id(reply) not in memo:
        parts = (reply.body, *(expression for _, expression in reply.headers))
        memo[id(reply)] = reply, any(reads(part, "matched") for part in parts)
    return bool(memo[id(reply)][1])
