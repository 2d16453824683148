"""What a kind's sightings say of its type before anything is explained."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from rea_env import lexicon
from rea_env.jsonvalue import ABSENT, Json, Path, kind_of
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.history import History
from rea_env.learn.observe.nouns import home_among
from rea_env.learn.observe.records import Kind, Location, identity_of
from rea_env.learn.observe.routes import Route
from rea_env.learn.observe.scopes import Scope
from rea_env.learn.values import is_moment, is_opaque, is_scalar
from rea_env.manifest.routing import target_of
from rea_env.model.expressions import THIS, Expr, Follow, Guess, Object, Read, first, get, rewrite
from rea_env.model.types import OWNER, VIEWS, Document, EntityType, Field, Home, Link
from rea_env.runtime.plans.functions import at, sort

# More values than this, or longer ones, are free text and not an enumeration.
_MOST_VALUES = 12
_LONGEST_VALUE = 40
# A list field's order is judged on this many of its values.
_ORDER_SAMPLE_SIZE = 40
# How many neighbours must be in order to rule out chance. Plain values are often sent sorted, so need more.
_FEWEST_OBJECT_PAIRS = 2
_FEWEST_SCALAR_PAIRS = 5
# With this many pairs in order both by id and by name, the name is believed.
_PAIRS_FOR_NAME_ORDER = 4


def describe_kind(kind: Kind, history: History) -> EntityType:
    versions = {slot: kind.versions(slot) for slot in kind.slots}
    links = {
        slot: replace(link, shape=_stored_shape(kind, slot)) if link.embedded else link
        for slot, link in kind.links.items()
    }
    location = home_among(kind.locations)
    first_write = _first_write(kind, history)
    route = history.routes.own_route(location.tool)
    keyed_in_path = route and route.kind is kind and kind.key[0] in route.matches[-1]
    return EntityType(
        name=kind.name,
        noun=kind.noun,
        key=kind.key,
        key_scope=_key_scope(kind, history),
        id_basis="path-parameter" if keyed_in_path else "field-name",
        init_before_ordinal=first_write.ordinal if first_write else None,
        fields={slot: _field(values) for slot, values in versions.items()},
        links=links,
        blanks={
            slot: blank[0] for slot, values in versions.items() if (blank := _blank(values, slot in links))
        },
        orders={slot: order for slot, values in versions.items() if (order := _order(values)) is not None},
        volatile=tuple(dict.fromkeys(_volatile(kind, history))),
        newest_first=kind.newest_first,
        selectable=any(location.partial for location in kind.locations),
        home=_home(kind, history),
        document=_document(location, is_written=first_write is not None) if kind.is_document else None,
    )


def _volatile(kind: Kind, history: History) -> Iterator[Path]:
    """The fields that change by themselves, and the objects that come and go with them."""
    for slot in (slot for slot in history.volatile[kind] if slot[0] != VIEWS):
        yield slot
        if len(slot) > 1 + kind.is_document and ABSENT in kind.versions(slot):
            yield slot[:-1]


def _first_write(kind: Kind, history: History) -> Call | None:
    """The first call that made, changed or deleted one of a kind's entities."""
    calls = [
        call
        for call, changes in history.changes.items()
        if call.writes and any(c.instance.kind is kind for c in changes)
    ]
    calls += (
        call
        for each in kind.instances
        for call in (each.born, *(end.died for end in each.endings.values()))
        if call
    )
    return min(calls, key=lambda call: call.index, default=None)


def _document(location: Location, *, is_written: bool) -> Document:
    path = target_of(location.tool, location.calls[0].sent).partition("?")[0]
    source = location.calls[0] if is_written else location.calls[-1]
    return Document(location.tool.name, path, source.ordinal)


def nestings_of(kind: Kind, history: History) -> list[Scope]:
    """The scopes in which a kind's entities refer to the parent that they are listed under."""
    return [
        scope
        for location, scope in history.scopes.items()
        if location.kind is kind and scope.held_by == "child"
    ]


def _key_scope(kind: Kind, history: History) -> tuple[Path, ...]:
    """The fields within which the key is unique, like an issue's number within its repository."""
    if (OWNER,) in kind.slots:
        return ((OWNER,),)
    if kind.scoped_by and (nestings := nestings_of(kind, history)):
        return nestings[0].links[0].paths
    return ()


def richest_copy(kind: Kind, slot: Path) -> Location:
    """The location that shows most of the entity which a field embeds."""
    return max(
        (location.embedded[slot] for location in kind.locations if slot in location.embedded),
        key=lambda location: len(location.slots),
    )


def _stored_shape(kind: Kind, slot: Path) -> Expr:
    """A copy follows its entity, apart from the members that tell of the relation, such as a `role` in it."""
    shape, kept = copy_shape(richest_copy(kind, slot)), _relation_members(kind, slot)
    if not kept or not isinstance(shape, Object):
        return shape
    members = (
        (name, first(Read("held", (name,)), Guess(value, name)) if name in kept else value)
        for name, value in shape.members
    )
    return Object(tuple(members))


def _relation_members(kind: Kind, slot: Path) -> set[str]:
    """Those in which two copies of one entity differ, in one answer or where its own reads lack them."""
    target, found = kind.embeds[slot], set[str]()
    own = {each[0] for location in target.locations if location.role != "embedded" for each in location.slots}
    firsts: dict[object, tuple[Call, Json]] = {}
    for copies in (location.embedded[slot] for location in kind.locations if slot in location.embedded):
        for call, copy in copies.objects:
            earlier, twin = firsts.setdefault((call.moment, identity_of(target, copy)), (call, copy))
            differing = (name for name in copy.keys() & twin.keys() if copy[name] != twin[name])
            found.update(name for name in differing if earlier is call or (own and name not in own))
    return found


def copy_shape(location: Location) -> Expr:
    """Exactly the members that a location has shown."""
    return object_of({slot: shown_member(location, slot) for slot in location.slots})


def shown_member(location: Location, slot: Path) -> Expr:
    """One field as a location shows it. An entity without the location's own version shows its main one."""
    own = location.divergent.get(slot)
    return first(Read("this", own), Read("this", slot)) if own else Read("this", slot)


def object_of(members: Mapping[Path, Expr]) -> Expr:
    if () in members:
        return members[()]
    grouped: dict[str, dict[Path, Expr]] = {}
    for path, value in members.items():
        grouped.setdefault(str(path[0]), {})[path[1:]] = value
    return Object(tuple((name, object_of(inner)) for name, inner in grouped.items()))


def rebased(expression: Expr, entity: Expr) -> Expr:
    """The same expression about another entity than `this`."""
    moved: Expr = rewrite(
        expression,
        lambda node: get(entity, node.path) if isinstance(node, Read) and node.variable == "this" else node,
    )
    return moved


def _field(values: list[Json]) -> Field:
    kinds = tuple(dict.fromkeys(map(kind_of, values)))
    few = Counter(
        value
        for value in values
        if type(value) in (bool, int) or (type(value) is str and 0 < len(value) <= _LONGEST_VALUE)
    )
    # Statuses and flags come about twice each or more; titles do not.
    repeats = len(few) <= _MOST_VALUES and few.total() >= 2 * len(few) - 1
    named = repeats and not any(is_moment(value) or is_opaque(value) for value in few)
    return Field(kinds, tuple(few) if named or "boolean" in kinds else ())


def _blank(values: list[Json], refers: bool) -> list[Json]:
    """The field's spelling of nothing, in a list, if it has an unusual one."""
    nothings = [value for value in values if value is None or value is ABSENT or value == []]
    if any(type(value) is list for value in values):
        return nothings[:1] if nothings and [] not in nothings else []
    if refers and None not in nothings:
        return (nothings or [value for value in values if value in (0, "0", "")])[:1]
    return []


def _order(values: list[Json]) -> Path | None:
    """The path by which a list field is always sorted, when that is more than chance."""
    lists = [value for value in values if type(value) is list and len(value) > 1]
    distinct = [value for index, value in enumerate(lists[:_ORDER_SAMPLE_SIZE]) if value not in lists[:index]]
    if not distinct:
        return None
    sample = distinct[0][0]
    pairs = sum(len(items) - 1 for items in distinct)
    paths: list[Path] = [()]
    if type(sample) is dict:
        if pairs < _FEWEST_OBJECT_PAIRS:
            return None
        leading = list(sample)[:2]
        paths = [(name,) for name in sample if lexicon.key_rank(name) is not None or name in leading]
        # People add things in the order of their ids anyway, so an order by name is the greater coincidence.
        ids_last = pairs >= _PAIRS_FOR_NAME_ORDER
        paths.sort(key=lambda path: lexicon.is_id(path[0]) == ids_last)
    elif pairs < _FEWEST_SCALAR_PAIRS:
        return None
    for path in paths:
        if is_scalar(at(sample, path)) and all(sort(each, path) == each for each in distinct):
            return path
    return None


def _home(kind: Kind, history: History, below: tuple[Kind, ...] = ()) -> Home | None:
    """For a type whose template has parameters: how they follow from the owner."""
    if kind.partition:
        return Home(None)
    if (OWNER,) in kind.links:
        scope = next((each for each in nestings_of(kind, history) if each.links[0].slot == (OWNER,)), None)
    else:
        scope = history.scopes.get(home_among(kind.locations))
    if scope is None or scope.held_by != "child" or scope.links[0].many or "{" not in kind.name:
        return None
    owner, parent = following(THIS, scope.links[1:]), scope.parent.kind
    if scope.parent.route is not None:
        return Home(scope.links[0].slot, _route_arguments(scope.parent.route, owner, history))
    inherited: list[Expr] = []
    below = (*below, kind)
    outer = _home(parent, history, below) if "{" in parent.name and parent not in below else None
    if outer and outer.link:
        inherited = [rebased(argument, Follow(owner, outer.link)) for argument in outer.arguments]
    return Home(scope.links[0].slot, (*inherited, get(owner, parent.key[0])))


def _route_arguments(route: Route | None, entity: Expr, history: History) -> tuple[Expr, ...]:
    """The path values that lead to an entity, found by climbing from it through its parents."""
    arguments: list[Expr] = []
    climbed: list[Route] = []
    # Groups are listed under users and users under groups, so the way up may lead round in a circle.
    while route and route not in climbed:
        climbed.append(route)
        arguments[:0] = [get(entity, paths[0]) for paths in route.matches]
        # A group may also be listed under groups, which leads no further up.
        depth = route.own.start
        nestings = [
            scope
            for scope in nestings_of(route.kind, history)
            if scope.parent.route and scope.parent.route.own.stop <= depth
        ]
        if not nestings:
            break
        entity, route = following(entity, nestings[0].links), nestings[0].parent.route
    return tuple(arguments)


def following(entity: Expr, links: Iterable[Link]) -> Expr:
    for link in links:
        entity = Follow(entity, link.slot)
    return entity
