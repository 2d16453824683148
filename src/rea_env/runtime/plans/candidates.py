"""The entities among which a list's query chooses, in the form that is quickest to go through."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from rea_env.model.expressions import WHOLE, Choice, Expr, Follow, Guess, Rows, walk
from rea_env.model.plans import Plan, View
from rea_env.model.types import SERIAL
from rea_env.runtime.plans import doubts
from rea_env.runtime.plans.context import Context, Entity, Variables, buckets
from rea_env.runtime.plans.render import shape_of, whole
from rea_env.runtime.plans.stored_lists import EpisodeList
from rea_env.runtime.query.paging import Page
from rea_env.runtime.query.table import Table
from rea_env.runtime.store import key_text


class Candidates(NamedTuple):
    rows: Table
    #: The entity of the row at an index.
    entity: Callable[[int], Entity]
    #: The index of the entity with a serial number, if it is a candidate.
    index_of: Callable[[int], int | None]


def candidates(context: Context, plan: Plan, view: View, variables: Variables) -> Candidates:
    among = _chosen(context, view.entities, variables)
    if context.store.doubts:
        # The parent holds the list of its members.
        held = {node.slot for node in walk(among) if type(node) is Follow}
        named = [None, *doubts.serials_in(variables)]
        doubts.mark(context, lambda doubt: doubt.slot in held and doubt.serial in named)
    if type(among) is Rows and among.take == "all" and view.row == WHOLE:
        index = tuple([path for path, _ in among.where])
        wanted = buckets([context.evaluate(value, variables) for _, value in among.where])
        if len(wanted) == 1 and (SERIAL,) not in index:
            stored = EpisodeList(context, (among.type, index, wanted[0]))
            return Candidates(stored, stored.entity, stored.index_of)
    entities = context.evaluate(among, variables) or []
    shape, links = shape_of(context, view.row), context.links(context.model.types[plan.type], whole)
    rows = Table([shape.show(each, variables).value for each in entities], links)
    return Candidates(rows, entities.__getitem__, {each.serial: at for at, each in enumerate(entities)}.get)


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


def mark_membership(context: Context, type_name: str, page: Page, among: Candidates) -> None:
    """Mark a list that a doubt or a guess may have kept an entity out of, or put one into."""
    guessed = list(map(among.index_of, context.store.guessed(type_name)))
    if not (guessed or context.store.doubts):
        return
    deciding = {field[0] for field in page.fields}
    for index in sorted(index for index in guessed if index is not None):
        among.entity(index).note_guesses(lambda slot: slot[0] in deciding)

    def concerns(doubt: doubts.Kept) -> bool:
        index = None if doubt.serial is None else among.index_of(doubt.serial)
        if doubt.serial is not None and index is None:
            return False
        if doubt.slot is None:
            return index is None or index in page.matched
        return doubt.slot[0] in deciding if doubt.slot else len(page.matched) < len(among.rows)

    doubts.mark(context, lambda doubt: doubt.type == type_name and concerns(doubt))
