"""Expressions that find the entities which a call names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

from rea_env import lexicon
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Path, dig
from rea_env.learn.explain.cases import Case
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.partitions import partition_length
from rea_env.learn.observe.records import Kind
from rea_env.learn.observe.routes import Route
from rea_env.learn.observe.scopes import Scope
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.types import following, nestings_of
from rea_env.learn.values import is_scalar
from rea_env.manifest.tools import Tool
from rea_env.model.expressions import (
    ITEM,
    NOTHING,
    Choice,
    Const,
    Each,
    Expr,
    Follow,
    Guess,
    Read,
    Rows,
    Unknown,
    apply,
    first,
    get,
    reads,
)
from rea_env.model.types import OWNER, Link
from rea_env.runtime.plans.context import Context, Variables
from rea_env.runtime.store import key_text

Where = tuple[tuple[Path, Expr], ...]

_MOST_KEY_FIELDS = 3


@frozen
class Binding:
    """A variable of a plan, and how its entity is found."""

    name: str
    kind: Kind
    entity: Expr
    #: The values by which the call names it, which a refusal may quote.
    values: tuple[Expr, ...] = ()
    #: The fields that those values are compared with.
    by: tuple[Path, ...] = ()


@dataclass
class Address:
    bindings: list[Binding] = field(default_factory=list)
    #: The list whose every `item` names one entity.
    each: Expr | None = None

    def find(self, name: str) -> Binding | None:
        return next((binding for binding in self.bindings if binding.name == name), None)

    def places(self) -> set[Path]:
        """The places in `sent` that it reads."""
        expressions = [binding.entity for binding in self.bindings] + ([self.each] if self.each else [])
        return {place for expression in expressions for place in reads(expression, "sent")}

    def expressions(self) -> tuple[tuple[str, Expr], ...]:
        return tuple((binding.name, binding.entity) for binding in self.bindings)

    def bind(self, context: Context, call: Call) -> Iterator[Variables]:
        """The variables of a call, once for each entity that it names."""
        variables: Variables = {"sent": call.sent}
        items = Case(context, variables).evaluate(self.each) if self.each else [ABSENT]
        if type(items) is not list:
            return
        for item in items:
            bound = {**variables, "item": item}
            for binding in self.bindings:
                bound[binding.name] = Case(context, bound).evaluate(binding.entity)
            yield bound


def path_address(stage: Stage, tool: Tool, own: Route | None) -> Address:
    """The entities along a tool's path. `own` is bound as `this`, and the one before it as `parent`."""
    chain = stage.history.routes.chain(tool)
    split = chain.index(own) if own else len(chain)
    labels = [_label(position, split) for position in range(len(chain))]
    bindings: list[Binding] = []
    for position, route in enumerate(chain):
        values = tuple(Read("sent", ("path", tool.params[index].name)) for index in route.own)
        keys: tuple[Expr, ...] = values
        if any(route.affixes):
            # The path holds only part of the key, as `7` does of `issues/7`.
            parts = route.spelled([Read("sent", ("path", each.name)) for each in tool.params])
            name = apply("concat", *(Const(part) if isinstance(part, str) else part for part in parts))
            keys = (*values[:-1], name)
        entity = _under_parents(stage, route, keys, partition(route.kind, tool), bindings)
        entity = first(entity, *_if_missing(stage, route, keys[-1], values[-1]))
        bindings.append(
            Binding(labels[position], route.kind, entity, values, tuple(at[0] for at in route.matches))
        )
    return Address(bindings)


def _if_missing(stage: Stage, route: Route, key: Expr, sent: Expr) -> Iterator[Expr]:
    """An entity that the state lacks is refused if it surely exists, and marked missing if it may."""
    kind = route.kind
    texts, twins = stage.history.unseen.get(route, ((), ()))
    unknown = Unknown(f"this {kind.noun}, though other answers refer to it", "missing")
    if texts:
        yield Choice(key, tuple((text, unknown) for text in texts), NOTHING)
    for twin in twins:
        yield Choice(Rows(twin.name, ((twin.key[0], key),), "count"), (("0", NOTHING),), unknown)
    doubt: Expr = Guess(NOTHING, f"{lexicon.plural(kind.noun)} that no list showed")
    if kind in stage.history.whole:
        # A list may hide drafts or spam without saying so. Their ids are the gaps between the others.
        ids = {each.first_value(kind.key[0]) for each in kind.instances if not each.born} if kind.key else ()
        if route.matches != (kind.key,) or set(map(type, ids)) != {int} or max(ids) - min(ids) < len(ids):
            return
        in_a_gap = apply(
            "all", apply("exceeds", sent, Const(min(ids))), apply("exceeds", Const(max(ids)), sent)
        )
        doubt = Choice(in_a_gap, (("true", doubt),), NOTHING)
    if kind.reads("list"):
        yield Choice(sent, tuple((text, NOTHING) for text in route.refused), doubt)


def _under_parents(
    stage: Stage, route: Route, keys: Sequence[Expr], where: Where, outer: list[Binding]
) -> Expr:
    """The entity that some values name, if it belongs to the entities before it in the path.

    For `/repos/tea/labels/9`, with label 9 in another repository, it is missing. That is marked as a guess,
    since some applications ignore the parent. So is finding a label whose repository nobody saw.
    """
    kind, anywhere = route.kind, lookup(route.kind, route.matches, keys, where)
    ways = ((each, links) for each in reversed(outer) for links in _ways_up(stage, kind, each.kind))
    parent, links = next(ways, (None, ()))
    if parent is None:
        return anywhere
    named, held = Read(parent.name), following(anywhere, links)
    if route.matches != (kind.key,) or kind.scoped_by:
        # Such a name may repeat under other parents.
        return lookup(kind, route.matches, keys, _below(kind, links, named).where + where)
    if len(links) == 1:
        own = lookup(kind, route.matches, keys, refers(links[0], named) + where)
    else:
        own = Choice(apply("equal", held, named), (("true", anywhere),), NOTHING)
    doubt = f"whether the {parent.kind.noun} in the path matters"
    elsewhere = Guess(Choice(apply("absent", held), (("true", anywhere),), NOTHING), doubt)
    return first(own, Choice(apply("absent", anywhere), (("false", elsewhere),), NOTHING))


def _ways_up(stage: Stage, kind: Kind, ancestor: Kind) -> Iterator[tuple[Link, ...]]:
    """The one or two links that lead from an entity to one that routes list it, or its parent, under."""
    nestings = nestings_of(kind, stage.history)
    yield from (scope.links for scope in nestings if scope.parent.kind is ancestor)
    for near in nestings:
        for far in nestings_of(near.parent.kind, stage.history):
            links = near.links + far.links
            if far.parent.kind is ancestor and len(links) == 2 and not any(link.many for link in links):
                yield links


def _label(position: int, own: int) -> str:
    if position == own:
        return "this"
    if position == own - 1:
        return "parent"
    return f"outer{position}" if position < own else f"inner{position - own - 1}"


def partition(kind: Kind, tool: Tool) -> Where:
    """The condition that an entity lies in the collection which a tool's path picks."""
    values = [
        Read("sent", ("path", parameter.name))
        for parameter in tool.params[: partition_length(kind.partition, tool)]
    ]
    return (((OWNER,), apply("path_of", *values)),) if values else ()


def lookup(kind: Kind, matches: Sequence[Sequence[Path]], values: Sequence[Expr], within: Where = ()) -> Expr:
    """The entity that some values name. Each value may match one of several fields, such as id or slug."""
    return first(
        *(
            Rows(kind.name, (*zip(paths, values, strict=True), *within), "first")
            for paths in product(*matches)
        )
    )


def refers(link: Link, target: Expr) -> Where:
    """The condition that an entity's link leads to `target`."""
    return tuple((path, get(target, key)) for path, key in zip(link.paths, link.keys, strict=True))


def in_scope(stage: Stage, kind: Kind, scope: Scope, parent: Expr, also: Where = ()) -> Expr:
    """The entities that lie under a parent."""
    if scope.held_by == "parent":
        return Follow(parent, scope.links[0].slot)
    return _below(kind, scope.links, parent, also)


def _below(kind: Kind, links: Sequence[Link], ancestor: Expr, also: Where = ()) -> Rows:
    near, *far = links
    if not far:
        return Rows(kind.name, refers(near, ancestor) + also)
    between = Each(Rows(near.target, refers(far[0], ancestor)), get(ITEM, near.keys[0]))
    return Rows(kind.name, ((near.paths[0], between), *also))


def by_values(kind: Kind, call: Call, texts: dict[Path, set[str]]) -> Iterator[tuple[Address, bool]]:
    """Addresses made of the values that one call sent and that an entity holds, likeliest first.

    With each comes whether it names an entity by what identifies it, as opposed to all that have a value.
    """

    def places(slot: Path) -> list[Path]:
        found = [place for place, value in call.scalars if key_text(value) in texts.get(slot, ())]
        return sorted(found, key=lambda place: _unlikeness(lexicon.last_name(place), slot, kind))

    unique = [
        (slot,) for slot in texts if (slot,) != kind.key and slot not in kind.links and kind.is_unique(slot)
    ]
    for key in [kind.key, *(key for key in unique if lexicon.key_rank(key[0][-1]) is not None)]:
        for chosen in product(*map(places, key)):
            if len(set(chosen)) == len(chosen):
                yield _naming(kind, key, chosen, call), True
    for slot in texts:
        for place in places(slot):
            if place[0] == "path" or lexicon.alike(lexicon.last_name(place), slot[-1]):
                having = Rows(kind.name, ((slot, Read("sent", place)),))
                yield Address([Binding("this", kind, ITEM)], having), False


def by_natural_key(kind: Kind, call: Call, texts: dict[Path, set[str]], calls: list[Call]) -> Binding | None:
    """The names that every call sends and no write changes, if no two entities agree in all of them."""
    places = {
        slot: place
        for place, value in call.scalars
        for slot in texts
        if place[-1] == slot[-1] and key_text(value) in texts[slot]
        if all(is_scalar(dig(other.sent, place)) for other in calls)
    }
    steady = [
        slot for slot in places if all(len(instance.versions(slot)) == 1 for instance in kind.instances)
    ]
    # Too few fields would take a new entity for an old one, which is worse than the other way round.
    key = tuple(steady[:_MOST_KEY_FIELDS])
    living = [
        instance
        for instance in kind.instances
        if not instance.endings and instance.timeline in (None, call.timeline)
    ]
    if not key or len(
        {tuple(key_text(instance.first_value(slot)) for slot in key) for instance in living}
    ) < len(living):
        return None
    values = tuple(Read("sent", places[slot]) for slot in key)
    return Binding("this", kind, lookup(kind, [(slot,) for slot in key], values), values, key)


def all_under(stage: Stage, kind: Kind, parent: Binding) -> Iterator[Address]:
    """Every entity of a kind that lies under the one which a path names."""
    for location, scope in stage.history.scopes.items():
        if location.kind is kind and scope.parent.kind is parent.kind:
            yield Address([parent, Binding("this", kind, ITEM)], in_scope(stage, kind, scope, parent.entity))


def _unlikeness(name: str, slot: Path, kind: Kind) -> tuple[bool, bool, bool]:
    named = lexicon.plain(name) == lexicon.plain(slot[-1])
    return not (named or lexicon.refers_to(name, kind.noun)), not named, not lexicon.names_a_reference(name)


def _naming(kind: Kind, key: tuple[Path, ...], places: Sequence[Path], call: Call) -> Address:
    """The address by a key that is sent at some places. A key inside a list names one entity an item."""
    values = tuple(Read("sent", place) for place in places)
    each = None
    if element := _enclosing_element(places[0], call):
        each, depth = Read("sent", element[:-1]), len(element)
        values = tuple(
            Read("item", place[depth:]) if place[:depth] == element else Read("sent", place)
            for place in places
        )
    entity = lookup(kind, [(path,) for path in key], values)
    return Address([Binding("this", kind, entity, values, key)], each)


def _enclosing_element(place: Path, call: Call) -> Path | None:
    """The innermost list element around a place, unless the list holds JSON-RPC's positional arguments."""
    index = max((at for at, step in enumerate(place) if type(step) is int), default=None)
    if index is None:
        return None
    if place[:index] == ("body", "params") and not is_homogeneous(dig(call.sent, place[:index])):
        return None
    return place[: index + 1]


def is_homogeneous(items: list[object]) -> bool:
    """Whether a list could be several of one thing, and not an operation's positional arguments."""
    if len({type(item) for item in items}) != 1:
        return False
    if type(items[0]) is not str:
        return True
    # Ids in text are all numbers, or all of one length.
    texts = [str(item) for item in items]
    return all(text.isdigit() for text in texts) or len(set(map(len, texts))) == 1
