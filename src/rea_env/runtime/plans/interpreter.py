"""What each expression means. On first use an expression is compiled into a closure, which it then keeps.

`Read("input", ("title",))` becomes a function of a context and the variables that gives the title sent.
Whatever depends on the expression alone is worked out here, once, and not on each call.
Constants, reads, functions and choices are in `inlining`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from rea_env.jsonvalue import ABSENT, Json, Path, dumps, put, same
from rea_env.model import expressions as e
from rea_env.model.types import GUESSED, VIEWS
from rea_env.runtime.plans import generate, patches, predicates  # noqa: F401 - importing them adds them to FUNCTIONS
from rea_env.runtime.plans.context import Conditional, Context, Entity, Variables, buckets, not_learned
from rea_env.runtime.plans.functions import at
from rea_env.runtime.plans.inlining import INLINED, Run, Source
from rea_env.runtime.query import Table, select
from rea_env.runtime.store import key_text

_MOMENTS_KEPT = 64


class Interpreter(Context):
    __slots__ = ()

    def evaluate(self, expression: e.Expr, variables: Variables) -> Any:
        try:
            run = expression.compiled
        except AttributeError:
            run = _compiled(expression)
        return run(self, variables)

    def met(self, candidates: Iterable[Conditional], variables: Variables) -> Iterator[Conditional]:
        for each in candidates:
            try:
                run = each.when.compiled
            except AttributeError:
                run = _compiled(each.when)
            if run(self, variables) is True:
                yield each


def _compiled(node: e.Expr) -> Run:
    if not hasattr(node, "compiled"):
        run = Source(_compiled).value_of(node) if isinstance(node, INLINED) else _COMPILERS[type(node)](node)
        object.__setattr__(node, "compiled", run)
    return node.compiled


def _values(nodes: Iterable[e.Expr]) -> Run:
    """Gives a list with the value of each node."""
    return Source(_compiled).list_of(nodes)


def _get(node: e.Get) -> Run:
    of, path = _compiled(node.of), node.path
    return lambda context, variables: None if (value := of(context, variables)) is None else at(value, path)


def _follow(node: e.Follow) -> Run:
    of, slot = _compiled(node.of), node.slot

    def follow(context: Context, variables: Variables) -> Any:
        entity = of(context, variables)
        return entity.follow(slot) if type(entity) is Entity else entity

    return follow


def _rows(node: e.Rows) -> Run:
    name, index = node.type, tuple(path for path, _ in node.where)
    values = _values(value for _, value in node.where)

    def every(context: Context, variables: Variables) -> list[Entity]:
        serials = context.serials(name, index, values(context, variables))
        return [context.entity(name, serial) for serial in serials] if serials else []

    def first(context: Context, variables: Variables) -> Any:
        serials = context.serials(name, index, values(context, variables))
        if len(serials) > 1 and index and "sent" in variables:
            context.approximate[f"which {context.model.types[name].noun} is meant"] = None
        return context.entity(name, serials[0]) if serials else ABSENT

    def count(context: Context, variables: Variables) -> int:
        given = values(context, variables)
        if len(wanted := buckets(given)) == 1:
            return context.store.count(*context.depend(name, index, wanted[0]))
        return len(context.serials(name, index, given))

    return every if node.take == "all" else first if node.take == "first" else count


def _select(node: e.Select) -> Run:
    among, query = _compiled(node.among), node.query

    def selected(context: Context, variables: Variables) -> list[Entity]:
        entities = among(context, variables)
        if not entities:
            return []
        sent = {"query": variables["sent"].get("query", {})}
        rows = Table([each.fields() for each in entities], context.links(entities[0].type, Entity.fields))
        page = select(query, sent, rows, strict=context.strict)
        context.approximate.update(dict.fromkeys(page.approximate))
        return [entities[position] for position in page.matched]

    return selected


def _show(node: e.Show) -> Run:
    of, omit = _compiled(node.of), node.omit
    overrides = [(slot, _compiled(value)) for slot, value in node.overrides]
    hidden = ((VIEWS,), *omit, *(slot for slot, _ in overrides))

    def is_shown(slot: Path) -> bool:
        return all(slot[: len(top)] != top for top in hidden)

    def show(context: Context, variables: Variables) -> Json:
        entity = of(context, variables)
        if type(entity) is not Entity:
            return entity
        entity.note_guesses(is_shown)
        shown = entity.fields(omit)
        for slot, value in overrides:
            shown = put(shown, slot, value(context, {**variables, "this": entity}))
        return shown

    return show


def _object(node: e.Object) -> Run:
    members = [(name, _own_field(value), _compiled(value)) for name, value in node.members]

    def build(context: Context, variables: Variables) -> Json:
        # Most members of a view or of an embedded copy are stored fields, which need no working out.
        this: Any = variables.get("this")
        built = {}
        is_plain = type(this) is Entity and not (
            GUESSED in this.row or this.serial in this.context.model.guessed
        )
        row, computed = (this.row, this.type.computed) if is_plain else ({}, ())
        for name, own, member in members:
            if own in row and own not in computed:
                built[name] = row[own]
            elif (value := member(context, variables)) is not ABSENT:
                built[name] = value
        return built

    return build


def _own_field(node: e.Expr) -> Any:
    return node.path[0] if type(node) is e.Read and node.variable == "this" and len(node.path) == 1 else None


def _array(node: e.Array) -> Run:
    items = _values(node.items)
    return lambda context, variables: [value for value in items(context, variables) if value is not ABSENT]


def _each(node: e.Each) -> Run:
    over, element = _compiled(node.over), _compiled(node.element)

    def each(context: Context, variables: Variables) -> Json:
        items = over(context, variables)
        if type(items) is not list:
            return None if items is None else ABSENT
        values = (element(context, {**variables, "item": item}) for item in items)
        return [value for value in values if value is not ABSENT]

    return each


def _clock(node: e.Clock) -> Run:
    # Every episode goes through the same moments.
    write, shift = lru_cache(_MOMENTS_KEPT, typed=True)(node.format.write), node.shift
    return lambda context, variables: write(context.model.clock_start + context.store.writes + shift)


def _sequence(node: e.Sequence) -> Run:
    if not node.where:
        return lambda context, variables: generate.next_number(node, context.store, (), ())
    index, values = tuple(path for path, _ in node.where), _values(value for _, value in node.where)
    return lambda context, variables: generate.next_number(
        node, context.store, index, tuple(map(key_text, values(context, variables)))
    )


def _ticket(node: e.Ticket) -> Run:
    return lambda context, variables: node.start + context.store.writes


def _token(node: e.Token) -> Run:
    def token(context: Context, variables: Variables) -> Json:
        writes = context.store.writes
        draw = context.drawn[node.name] = context.drawn.get(node.name, 0) + 1
        # A call that writes nothing does not move the count, so its request id must come from what it asks.
        asked = "" if "old" in variables else dumps(variables.get("sent", ""))
        drawn = generate.token(node.pattern, f"{context.seed}\n{node.name}\n{writes}\n{draw}{asked}")
        return generate.later_token(node, drawn, writes, draw) if node.after else drawn

    return token


def _guess(node: e.Guess) -> Run:
    value, name = _compiled(node.value), node.name

    def guess(context: Context, variables: Variables) -> Any:
        context.approximate[name] = None
        return value(context, variables)

    return guess


def _rivalled(node: e.Rivalled) -> Run:
    chosen, rivals, name = _compiled(node.value), list(map(_compiled, node.rivals)), node.name

    def rivalled(context: Context, variables: Variables) -> Any:
        value = chosen(context, variables)
        # What a rival reads does not go into the answer, so its guesses must not mark it.
        noted, context.approximate = context.approximate, {}
        if any(not same(rival(context, variables), value) for rival in rivals):
            noted[name] = None
        context.approximate = noted
        return value

    return rivalled


def _unknown(node: e.Unknown) -> Run:
    def unknown(context: Context, variables: Variables) -> Any:
        raise not_learned(node.what, node.reason)

    return unknown


_COMPILERS: Mapping[type[e.Expr], Callable[[Any], Run]] = {
    node: globals()[f"_{name.lower()}"]
    for name, node in vars(e).items()
    if isinstance(node, type) and issubclass(node, e.Expr) and node not in (e.Expr, *INLINED)
}
