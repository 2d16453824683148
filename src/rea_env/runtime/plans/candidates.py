"""The entities among which a list's query chooses, in the form that is quickest to go through."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from rea_env.jsonvalue import Json
from rea_env.model.expressions import WHOLE, Rows, reads
from rea_env.model.plans import Plan, Reply, View
from rea_env.model.query import Links
from rea_env.runtime.plans.context import HIDDEN, Context, Entity, Variables
from rea_env.runtime.plans.render import shape_of, whole
from rea_env.runtime.query.fields import COMPUTED


class Candidates(NamedTuple):
    rows: Sequence[Json]
    links: Links
    #: The entity of the row at a position.
    entity: Callable[[int], Entity]


def candidates(context: Context, plan: Plan, view: View, variables: Variables) -> Candidates:
    links = context.links(context.model.types[plan.type], whole)
    among = view.entities
    if type(among) is Rows and among.take == "all" and view.row == WHOLE:
        return _as_stored(context, among, variables, links)
    entities = context.evaluate(among, variables) or []
    shape = shape_of(context, view.row)
    return Candidates(
        [shape.show(entity, variables).value for entity in entities], links, entities.__getitem__
    )


def _as_stored(context: Context, among: Rows, variables: Variables, links: Links) -> Candidates:
    """A stored row is shown only when the query reads a field that showing would change."""
    index = tuple([path for path, _ in among.where])
    values = [context.evaluate(value, variables) for _, value in among.where]
    serials = context.serials(among.type, index, values)
    rows = context.store.rows(among.type, serials)
    entity = partial(Entity, context, context.model.types[among.type])
    serial_of: dict[int, int] = {}
    shown: dict[int, Json] = {}

    def show(row: Json) -> Json:
        if not serial_of:
            serial_of.update(zip(map(id, rows), serials, strict=True))
        serial = serial_of[id(row)]
        if serial not in shown:
            shown[serial] = whole(entity(serial, row))
        return shown[serial]

    changed_by_showing = (*context.model.types[among.type].computed, *HIDDEN)
    links = {**links, **{(COMPUTED, name): show for name in changed_by_showing}}
    return Candidates(rows, links, lambda position: entity(serials[position], rows[position]))


def reads_matches(context: Context, reply: Reply) -> bool:
    """Whether a reply needs every entity that matched, and not only the page."""
    memo = context.store.base.memo
    # The entry keeps the reply alive, so the id is never reused.
    if id(reply) not in memo:
        parts = (reply.body, *(expression for _, expression in reply.headers))
        memo[id(reply)] = reply, any(reads(part, "matched") for part in parts)
    return bool(memo[id(reply)][1])
