"""Plans for lists and for the routes that count them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from rea_env.jsonvalue import ABSENT, Json, Path, dig, leaves, text_of
from rea_env.learn.faults import Faults
from rea_env.learn.observe.calls import Call, carriers, route_of, verbs_of
from rea_env.learn.observe.locations import in_usual_envelope
from rea_env.learn.observe.partitions import partition_of
from rea_env.learn.observe.records import Instance, Kind, Location
from rea_env.learn.observe.scopes import Scope
from rea_env.learn.planning.addresses import (
    Address,
    Binding,
    Where,
    in_scope,
    lookup,
    partition,
    path_address,
)
from rea_env.learn.planning.branches import read_plan
from rea_env.learn.planning.draft import Draft
from rea_env.learn.planning.reads import cases_of, fixed_places
from rea_env.learn.planning.replies import reply_of
from rea_env.learn.planning.shapes import element_shape, query_row
from rea_env.learn.planning.stage import Stage
from rea_env.learn.query import Example, is_tally, learn_query, share_conventions
from rea_env.learn.values import is_scalar
from rea_env.lexicon.queries import COUNTING, SUMMARIZING
from rea_env.model.expressions import THIS, Choice, Const, Expr, Guess, Read, Rows, Unknown, get, reads
from rea_env.model.plans import View
from rea_env.model.query import Coverage, Links, Query
from rea_env.runtime.plans.context import Context, Entity
from rea_env.runtime.plans.render import shape_of, whole
from rea_env.runtime.store import key_text

# No more lists than these are tried as the subject of one summary.
_MOST_SUBJECTS = 8
# A count may come with a status and a message beside it, but not with more.
_MOST_COUNT_MEMBERS = 3


@dataclass
class ListTool:
    """A tool that lists or counts entities, and the entities that its query chooses from."""

    location: Location
    kind: Kind
    calls: list[Call]
    address: Address
    entities: Expr
    counts_only: bool = False
    query: Query = field(default_factory=Query)

    @property
    def ignored(self) -> frozenset[Path]:
        return carriers(self.calls[0].tool) | self.address.places()

    @property
    def scope(self) -> tuple[Path, ...]:
        """The places in a call that say whose list it is."""
        return tuple(sorted({*self.address.places(), *reads(self.entities, "sent")}, key=str))


def list_plans(stage: Stage, calls: dict[str, list[Call]], faults: Faults) -> dict[str, Draft]:
    """All lists are learned together, since one application's lists speak one dialect."""
    listings: dict[str, ListTool] = {}
    for name, location in stage.history.locations.items():
        if location.role == "list" and location.kind and not location.answers_a_write:
            listings[name] = ListTool(
                location, location.kind, in_usual_envelope(calls[name]), *_scope(stage, location)
            )
    queries, drafts = {}, {}
    for name, listing in listings.items():
        with faults.contained(name):
            queries[name] = listing.query = _learned(stage, listing)
    lists = list(listings.values())
    for name, coverage in {name: _coverage(stage, listings[name], lists) for name in queries}.items():
        queries[name] = listings[name].query = replace(queries[name], coverage=coverage)
    for name, group in calls.items():
        with faults.contained(name):
            if counting := _counting(stage, group, lists):
                listings[name], queries[name] = counting, counting.query
    for name, query in share_conventions(queries).items():
        listings[name].query = query
        with faults.contained(name):
            drafts[name] = _plan(stage, listings[name])
    return drafts


def _learned(stage: Stage, listing: ListTool, counted: Query | None = None) -> Query:
    examples = _examples(stage, listing)
    query = learn_query(
        examples, identity=listing.kind.key[-1], ignored=listing.ignored, scope=listing.scope, counted=counted
    )
    return replace(query, type=listing.kind.name, route=listing.calls[0].tool.path_template)


def _coverage(
    stage: Stage, listing: ListTool, lists: Sequence[ListTool]
) -> dict[tuple[str, ...], tuple[Coverage, ...]]:
    """What a list leaves unseen, once the type's other lists and the recorded creates are counted in."""
    coverage, scope = dict(listing.query.coverage), stage.history.scopes.get(listing.location)
    for call in listing.calls:
        if scope and (parent := scope.parent.instance(call)) and parent.born is not None:
            coverage.pop(tuple(text_of(dig(call.sent, place)) for place in listing.scope), None)
    for other in lists:
        if other is not listing and other.kind is listing.kind and not other.scope and other.query.fields:
            parts = other.query.coverage.get((), (Coverage(),))
            whole_parts = tuple(part for part in parts if part.keys is None)
            coverage = {key: own + whole_parts for key, own in coverage.items() if Coverage() not in parts}
    return coverage


def _scope(stage: Stage, location: Location) -> tuple[Address, Expr]:
    kind, scope = location.kind, stage.history.scopes.get(location)
    assert kind is not None
    address = path_address(stage, location.tool, None)
    if scope and scope.parent.route is None:
        values, parent = (Read("sent", scope.parent.place),), scope.parent.kind
        address.bindings.append(
            Binding("parent", parent, lookup(parent, [parent.key], values), values, parent.key)
        )
    where = partition(kind, location.tool) or _path_filters(location, address)
    if kind.hidden_flag:
        where += ((kind.hidden_flag, Const(location in kind.bins or None)),)
    entities: Expr = Rows(kind.name, where)
    if scope:
        entities = _doubting_unlisted(stage, kind, scope, in_scope(stage, kind, scope, Read("parent"), where))
    return address, _collection(kind, location, where, entities) if kind.partition else entities


def _collection(kind: Kind, location: Location, where: Where, rows: Expr) -> Expr:
    """Nothing is known of a collection that was not recorded, until something is put into it."""
    _, collection = where[0]
    recorded = sorted({partition_of(kind, call) for call in location.calls})
    unrecorded = Choice(Rows(kind.name, where[:1], "count"), (("0", Unknown("this collection")),), rows)
    return Choice(collection, tuple((name, rows) for name in recorded), unrecorded)


def _doubting_unlisted(stage: Stage, kind: Kind, scope: Scope, entities: Expr) -> Expr:
    """Under a parent whose list was never recorded, the state may lack entities."""
    scopes, lists, parent = stage.history.scopes, kind.reads("list"), scope.parent.kind
    slot, nested = scope.links[0].slot, [location for location in lists if location in scopes]
    all_placed = len(nested) < len(lists) and all(slot in each.seen for each in kind.instances)
    if len(parent.key) != 1 or (scope.held_by == "child" and all_placed):
        return entities
    listed = {scopes[location].parent.instance(call) for location in nested for call in location.calls}
    if scope.held_by == "parent":
        listed = {instance for instance in parent.instances if slot in instance.seen}
    unlisted = [
        instance
        for instance in parent.instances
        if instance not in listed and instance.born is None and not _is_counted_whole(stage, instance, kind)
    ]
    if not unlisted:
        return entities
    doubtful = Guess(entities, f"{kind.noun} list of this {parent.noun}")
    cases = tuple((instance.identity[-1], doubtful) for instance in unlisted)
    return Choice(get(Read("parent"), parent.key[0]), cases, entities)


def _is_counted_whole(stage: Stage, parent: Instance, kind: Kind) -> bool:
    """Whether a parent shows a count of all its entities of a kind, and the state holds that many."""
    entity = stage.entity(parent, stage.before(stage.history.calls[0]))
    return any(
        derived.counter
        and isinstance(count := derived.value, Rows)
        and (count.type, len(count.where)) == (kind.name, 1)
        and slot in parent.seen
        and dig(entity.row, slot) == 0
        for slot, derived in entity.type.derived.items()
    )


def _path_filters(location: Location, address: Address) -> Where:
    """Path values that name no entity but equal a field of every listed one."""
    assert location.kind is not None
    where = []
    for parameter in location.tool.params:
        place = ("path", parameter.name)
        if place in address.places():
            continue
        for slot in location.kind.own_slots():
            if all(key_text(dig(value, slot)) == dig(call.sent, place) for call, value in location.objects):
                where.append((slot, Read("sent", place)))
                break
    return tuple(where)


def _counting(stage: Stage, calls: list[Call], listings: list[ListTool]) -> ListTool | None:
    """A route or an operation that only counts, as a query over the entities of some list."""
    tool = calls[0].tool
    location = stage.history.locations.get(tool.name)
    if location is None or location.role != "document" or (COUNTING | SUMMARIZING).isdisjoint(verbs_of(tool)):
        return None

    def over(listing: ListTool) -> ListTool:
        counting = replace(listing, calls=calls, counts_only=True)
        return replace(counting, query=_learned(stage, counting, listing.query))

    beside = _list_beside(stage, calls, listings)
    if beside and not COUNTING.isdisjoint(verbs_of(tool)) and all(map(_is_a_count, calls)):
        counting = over(beside)
        # One request is better served as a document, unless the list has filters to lend.
        several = len({call.line for call in calls}) > 1
        return counting if several or (beside.query.filters and _follows_in_full(counting)) else None
    if not any(_tallies(call.body) for call in calls):
        return None
    alike = [each for each in listings if each is not beside and each.location.tool.params == tool.params]
    subjects = [beside, *alike] if beside else alike
    for counting in map(over, subjects[:_MOST_SUBJECTS]):
        # A lone number may equal any list's length by chance, but a tally names what it counts.
        if any(member.aggregate for member in counting.query.members) and _follows_in_full(counting):
            return counting
    return None


def _tallies(body: Json) -> list[Path]:
    holders = dict.fromkeys(path[: len(path) - up] for path, _ in leaves(body) for up in (1, 2))
    return [path for path in holders if is_tally(dig(body, path))]


def _is_a_count(call: Call) -> bool:
    tallies = [path for path in _tallies(call.body) if path]
    values = [
        value for path, value in leaves(call.body) if not _under(path, tallies) and value not in ({}, [])
    ]
    return len(values) <= _MOST_COUNT_MEMBERS and any(type(value) is int for _, value in leaves(call.body))


def _under(path: Path, holders: Iterable[Path]) -> bool:
    return any(path[: len(holder)] == holder for holder in holders)


def _follows_in_full(counting: ListTool) -> bool:
    """Whether the query accounts for every number in the answers."""
    query = counting.query
    numbers = [path for call in counting.calls for path, value in leaves(call.body) if type(value) is int]
    echoed = {place[1:] for place in counting.ignored}
    owned = all(_under(path, query.envelope_paths) or path in echoed for path in numbers)
    return bool(query.members) and owned and not query.unexplained


def _list_beside(stage: Stage, calls: list[Call], listings: list[ListTool]) -> ListTool | None:
    tool = calls[0].tool
    if tool.operation:
        # `countIssueComments` names both issues and comments: the longest noun wins.
        named = [each for each in listings if stage.history.lifetimes.concerns(calls[0], each.kind)]
        return max(
            named,
            key=lambda each: (len(each.kind.noun), len(verbs_of(tool) & verbs_of(each.location.tool))),
            default=None,
        )
    # `/issues/count` counts `/issues` or `/issues/search`, and `/issues/search/count` counts `/issues` too.
    own = route_of(tool)[:-1]
    beside = [
        each for each in listings if own in (route_of(each.location.tool), route_of(each.location.tool)[:-1])
    ]
    beside += [
        each for each in listings if own[-1:] == ("search",) and route_of(each.location.tool) == own[:-1]
    ]
    return next((each for each in beside if each.location.tool.params == tool.params), None)


def _examples(stage: Stage, listing: ListTool) -> list[Example]:
    location, examples = listing.location, []
    row = query_row(location)
    links: dict[Context, Links] = {}
    for case in cases_of(stage, listing.address, listing.calls):
        call, context = case.call, case.context
        entities = case.evaluate(listing.entities) or []
        assert call is not None
        rows = [shape_of(context, row).show(entity, {}).value for entity in entities]
        counted = listing.counts_only or is_scalar(dig(call.body, location.path))
        listed = None if counted else _positions(location, call, entities, rows)
        if listed is None and not listing.counts_only and any(location.shown[call]):
            # It listed an entity that the state lacks, so no query could give this answer.
            continue
        if context not in links:
            links[context] = context.links(stage.types[listing.kind.name], whole)
        path = () if listing.counts_only else location.path
        headers = call.exchange.response_headers
        examples.append(
            Example(
                call.ordinal,
                call.sent,
                rows,
                links[context],
                listed,
                call.body,
                path,
                location.entity_path,
                headers,
                call.exchange.started,
            )
        )
    return examples


def _positions(
    location: Location, call: Call, entities: Sequence[Entity], rows: Sequence[Json]
) -> list[int] | None:
    """Which rows a call listed. An element without its id is matched by what it does show."""
    places = {entity.serial: position for position, entity in enumerate(entities)}
    listed: list[int] = []
    for instance, element in zip(location.shown[call], location.elements(call), strict=True):
        if instance:
            position = places.get(instance.serial)
        else:
            position = _row_like(dig(element, location.entity_path), rows, taken=listed)
        if position is None:
            return None
        listed.append(position)
    return listed


def _row_like(shown: Json, rows: Sequence[Json], taken: list[int]) -> int | None:
    if type(shown) is not dict:
        return None
    members = [(name, value) for name, value in shown.items() if type(value) is not dict]
    if not members:
        return None
    for position, row in enumerate(rows):
        if position not in taken and all(row.get(name) == value for name, value in members):
            return position
    return None


def _plan(stage: Stage, listing: ListTool) -> Draft:
    location, query, tool = listing.location, listing.query, listing.calls[0].tool
    calls = [call for call in listing.calls if listing.counts_only or any(location.shown[call])]
    cases = cases_of(
        stage, listing.address, sorted(calls or listing.calls, key=lambda call: len(call.scalars))
    )
    hole = None if listing.counts_only else location.path
    understood = listing.ignored | set(reads(listing.entities, "sent"))
    view = View(
        location.path,
        listing.entities,
        THIS if listing.counts_only else element_shape(stage, location, query),
        many=True,
        query=query,
        entity_path=location.entity_path,
        empty=_empty(stage, location),
        keyed_by=location.keyed_by,
        row=query_row(location),
        counts_only=listing.counts_only,
    )
    plan = read_plan(
        tool.name,
        "list",
        listing.kind.name,
        reply_of(stage, cases, ("sent", "parent"), hole, query.envelope_paths),
        view,
        listing.address.expressions(),
        ignored=listing.ignored,
        fixed=fixed_places(listing.calls, understood, ("path",)),
    )
    return Draft(plan, listing.address, listing.kind)


def _empty(stage: Stage, location: Location) -> Json:
    """How an empty list shows, here or in lists like it. An application that never shows `[]` omits it."""
    alike = (
        other
        for other in stage.history.locations.values()
        if other.role == "list" and other.path == location.path
    )
    for call in (call for each in (location, *alike) for call in each.calls if not each.elements(call)):
        found = dig(call.body, location.path)
        if found is None or found is ABSENT:
            return found
        if found == []:
            return ()
    blanks = [
        blank
        for each in stage.types.values()
        for slot, blank in each.blanks.items()
        if "array" in each.fields[slot].kinds
    ]
    omits_empty_lists = location.path and blanks.count(ABSENT) > 1
    if omits_empty_lists and not any("[]" in str(call.body) for call in stage.history.calls):
        return ABSENT
    return ()
