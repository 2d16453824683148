"""What each expression means. On first use an expression is compiled into a closure, which it then keeps.

`Read("input", ("title",))` becomes a function of a context and the variables that gives the title sent.
Whatever depends on the expression alone is worked out here, once, and not on each call.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, TypeAlias

from rea_env.jsonvalue import ABSENT, Json, Path, dumps, put, same
from rea_env.model import expressions as e
from rea_env.model.types import GUESSED, VIEWS
from rea_env.runtime.plans import generate, patches, predicates  # noqa: F401 - importing them adds them to FUNCTIONS
from rea_env.runtime.plans.context import Conditional, Context, Entity, Variables, buckets, not_learned
from rea_env.runtime.plans.functions import FUNCTIONS, at
from rea_env.runtime.query import Table, select
from rea_env.runtime.store import key_text

_Run: TypeAlias = Callable[[Context, Variables], Any]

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


def _compiled(node: e.Expr) -> _Run:
    if not hasattr(node, "compiled"):
        object.__setattr__(node, "compiled", _COMPILERS[type(node)](node))
    return node.compiled


def _values(nodes: Iterable[e.Expr]) -> _Run:
    """Gives a list with the value of each node. A comprehension would cost a further call."""
    match parts := [_compiled(node) for node in nodes]:
        case [only]:
            return lambda context, variables: [only(context, variables)]
    return lambda context, variables: [part(context, variables) for part in parts]


def _const(node: e.Const) -> _Run:
    value = node.value
    return lambda context, variables: value


def _read(node: e.Read) -> _Run:
    name, path = node.variable, node.path
    if not path:
        return lambda context, variables: variables.get(name, ABSENT)
    step, is_member = path[0], len(path) == 1

    def read(context: Context, variables: Variables) -> Any:
        value = variables.get(name)
        if is_member and type(value) is dict:
            return value.get(step, ABSENT)
        return value.read(path) if type(value) is Entity else at(value, path)

    return read


def _get(node: e.Get) -> _Run:
    of, path = _compiled(node.of), node.path
    return lambda context, variables: None if (value := of(context, variables)) is None else at(value, path)


def _follow(node: e.Follow) -> _Run:
    of, slot = _compiled(node.of), node.slot

    def follow(context: Context, variables: Variables) -> Any:
        entity = of(context, variables)
        return entity.follow(slot) if type(entity) is Entity else entity

    return follow


def _rows(node: e.Rows) -> _Run:
    name, index = node.type, tuple(path for path, _ in node.where)
    values = _values(value for _, value in node.where)

    def every(context: Context, variables: Variables) -> list[Entity]:
        return [context.entity(name, s) for s in context.serials(name, index, values(context, variables))]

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


def _select(node: e.Select) -> _Run:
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


def _show(node: e.Show) -> _Run:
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


def _object(node: e.Object) -> _Run:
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


def _array(node: e.Array) -> _Run:
    items = _values(node.items)
    return lambda context, variables: [value for value in items(context, variables) if value is not ABSENT]


def _each(node: e.Each) -> _Run:
    over, element = _compiled(node.over), _compiled(node.element)

    def each(context: Context, variables: Variables) -> Json:
        items = over(context, variables)
        if type(items) is not list:
            return None if items is None else ABSENT
        values = (element(context, {**variables, "item": item}) for item in items)
        return [value for value in values if value is not ABSENT]

    return each


def _first(node: e.First) -> _Run:
    options = list(map(_compiled, node.options))

    def first(context: Context, variables: Variables) -> Any:
        for option in options:
            if (value := option(context, variables)) is not ABSENT:
                return value
        return ABSENT

    return first


def _choice(node: e.Choice) -> _Run:
    on, otherwise = _compiled(node.on), _compiled(node.otherwise)
    match node:
        case e.Choice(e.Apply("absent", (sent,)), (("true", default),)):
            # How most assignments spell a member and its default.
            if sent == node.otherwise:
                return _compiled(e.first(sent, default))
            member, fallback = _compiled(sent), _compiled(default)
            return lambda context, variables: (
                fallback if member(context, variables) is ABSENT else otherwise
            )(context, variables)
    cases = {text: _compiled(case) for text, case in reversed(node.cases)}
    return lambda context, variables: cases.get(key_text(on(context, variables)), otherwise)(
        context, variables
    )


def _apply(node: e.Apply) -> _Run:
    function, parts = FUNCTIONS[node.function], list(map(_compiled, node.arguments))
    if node.function == "all":
        return _all(node.arguments)
    match parts, node.arguments:
        case _, [e.Read(name, [step])] if node.function == "absent":
            return lambda context, variables: (
                (held.get(step, ABSENT) if type(held := variables.get(name)) is dict else at(held, (step,)))
                is ABSENT
            )
        case _, [e.Read(name, [step])]:
            # What most guards are made of: a test of one member, perhaps against a constant.
            return lambda context, variables: function(
                held.get(step, ABSENT) if type(held := variables.get(name)) is dict else at(held, (step,))
            )
        case _, [e.Read(name, [step]), e.Const(constant)]:
            return lambda context, variables: function(
                held.get(step, ABSENT) if type(held := variables.get(name)) is dict else at(held, (step,)),
                constant,
            )
        case [only], _:
            return lambda context, variables: function(only(context, variables))
        case [one, _], [_, e.Const(constant)]:
            return lambda context, variables: function(one(context, variables), constant)
        case [one, other], _:
            return lambda context, variables: function(one(context, variables), other(context, variables))
    return lambda context, variables: function(*[part(context, variables) for part in parts])


def _all(conditions: Iterable[e.Expr]) -> _Run:
    """Stops at the first that fails, so what the others would read marks nothing."""
    tests = [
        (_compiled(each.arguments[0]), False)
        if type(each) is e.Apply and each.function == "not"
        else (_compiled(each), True)
        for each in conditions
    ]

    def hold(context: Context, variables: Variables) -> bool:
        for test, wanted in tests:  # noqa: SIM110 - a generator would cost more than most conditions
            if test(context, variables) is not wanted:
                return False
        return True

    return hold


def _clock(node: e.Clock) -> _Run:
    # Every episode goes through the same moments.
    write, shift = lru_cache(_MOMENTS_KEPT, typed=True)(node.format.write), node.shift
    return lambda context, variables: write(context.model.clock_start + context.store.writes + shift)


def _sequence(node: e.Sequence) -> _Run:
    if not node.where:
        return lambda context, variables: generate.next_number(node, context.store, (), ())
    index, values = tuple(path for path, _ in node.where), _values(value for _, value in node.where)
    return lambda context, variables: generate.next_number(
        node, context.store, index, tuple(map(key_text, values(context, variables)))
    )


def _ticket(node: e.Ticket) -> _Run:
    return lambda context, variables: node.start + context.store.writes


def _token(node: e.Token) -> _Run:
    def token(context: Context, variables: Variables) -> Json:
        writes = context.store.writes
        draw = context.drawn[node.name] = context.drawn.get(node.name, 0) + 1
        # A call that writes nothing does not move the count, so its request id must come from what it asks.
        asked = "" if "old" in variables else dumps(variables.get("sent", ""))
        drawn = generate.token(node.pattern, f"{context.seed}\n{node.name}\n{writes}\n{draw}{asked}")
        return generate.later_token(node, drawn, writes, draw) if node.after else drawn

    return token


def _guess(node: e.Guess) -> _Run:
    value, name = _compiled(node.value), node.name

    def guess(context: Context, variables: Variables) -> Any:
        context.approximate[name] = None
        return value(context, variables)

    return guess


def _rivalled(node: e.Rivalled) -> _Run:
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


def _unknown(node: e.Unknown) -> _Run:
    def unknown(context: Context, variables: Variables) -> Any:
        raise not_learned(node.what, node.reason)

    return unknown


_COMPILERS: Mapping[type[e.Expr], Callable[[Any], _Run]] = {
    node: globals()[f"_{name.lower()}"]
    for name, node in vars(e).items()
    if isinstance(node, type) and issubclass(node, e.Expr) and node is not e.Expr
}
