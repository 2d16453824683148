"""Plans for the tools that only read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rea_env.jsonvalue import ABSENT, Json, Path, dig, leaves
from rea_env.learn.explain.cases import Case, Search
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.calls import Call, carriers, sampled
from rea_env.learn.observe.records import Kind, Location, Switch
from rea_env.learn.observe.routes import item_places
from rea_env.learn.planning.addresses import Address, Binding, in_scope, lookup, path_address
from rea_env.learn.planning.branches import guessed_after_a_write, read_plan
from rea_env.learn.planning.draft import Draft
from rea_env.learn.planning.replies import reply_of
from rea_env.learn.planning.shapes import entity_shape
from rea_env.learn.planning.stage import Stage
from rea_env.learn.query import learn_selection
from rea_env.model.expressions import (
    THIS,
    Const,
    Expr,
    Read,
    Rows,
    Unknown,
    apply,
    first,
)
from rea_env.model.plans import Assignment, Effect, Plan, View
from rea_env.model.query import Query, Syntax
from rea_env.model.types import DOCUMENT
from rea_env.runtime.plans.admission import words_in
from rea_env.runtime.plans.render import whole


def item_plan(stage: Stage, location: Location, lists: Sequence[Plan]) -> Draft | None:
    kind = location.kind
    address = _item_address(stage, location)
    if address is None:
        return None
    cases = cases_of(stage, address, sampled(location.calls))
    element = entity_shape(stage, location)
    query = (
        _selection(stage, location, address, element)
        if location.partial
        else _borrowed_selection(location, lists)
    )
    understood = address.places() | carriers(location.tool) | query.selects
    switches = {switch.place for switch in _switches(kind)}
    item_calls = [call for other in kind.reads("item") for call in other.calls]
    plan = read_plan(
        location.tool.name,
        "item",
        kind.name,
        reply_of(stage, cases, ("sent", "this"), location.path),
        View(location.path, THIS, element, query=query),
        address.expressions(),
        effects=_side_effects(stage, location),
        fixed=fixed_places(location.calls, understood | switches, ("path", "body")),
        query_words=query_words(item_calls, understood) | _switch_words(kind),
        ignored=carriers(location.tool),
    )
    return Draft(plan, address, kind)


def document_plan(stage: Stage, location: Location) -> Draft:
    """A document, or the part of an entity that a route beneath it shows."""
    kind = location.kind
    address = whole_address(stage, location)
    value: Expr = Read("this", location.path or (DOCUMENT,))
    if location.path:
        value = first(value, Unknown(f"this answer for this {kind.noun}"))
    cases = cases_of(stage, address, location.calls)
    reply = replace(reply_of(stage, cases, (), ()), ordinal=location.calls[0].ordinal)
    if ("body", "id") in carriers(location.tool):
        # A JSON-RPC answer repeats the id of its request.
        echoed = apply("entry", Const("id"), Read("sent", ("body", "id")))
        value = first(apply("overlay", value, echoed), value)
    understood = address.places() | carriers(location.tool)
    plan = read_plan(
        location.tool.name,
        "document" if kind.is_document else "item",
        kind.name,
        reply,
        View((), _doubted_after_writes(stage, location), value),
        address.expressions(),
        fixed=fixed_places(location.calls, understood, ("path", "query", "body"), whole=True),
        ignored=carriers(location.tool),
    )
    return Draft(plan, address, kind)


def _doubted_after_writes(stage: Stage, location: Location) -> Expr:
    """Numbers and lists may sum up other entities. If nobody read them after a write, any write may count."""
    derived = stage.types[location.kind.name].derived
    values = (
        value for slot in location.slots if slot not in derived for value in location.kind.versions(slot)
    )
    if any(call.epoch for call in location.calls) or {int, float, list}.isdisjoint(map(type, values)):
        return THIS
    return guessed_after_a_write(THIS, "what writes change here")


def whole_address(stage: Stage, location: Location) -> Address:
    if location.kind.is_document:
        return Address([Binding("this", location.kind, Rows(location.kind.name, (), "first"))])
    return path_address(stage, location.tool, stage.history.routes.chain(location.tool)[-1])


def cases_of(stage: Stage, address: Address, calls: list[Call]) -> list[Case]:
    """Each call's answer, with the entities that it names as the call left them."""
    cases = []
    for call in calls:
        context = stage.after(call)
        variables = next(address.bind(context, call), {"sent": call.sent})
        cases.append(Case(context, variables, call.body, call))
    return cases


def fixed_places(
    calls: list[Call], understood: set[Path] | frozenset[Path], parts: tuple[str, ...], whole: bool = False
) -> dict[Path, tuple[Json, ...]]:
    """The places that no expression reads, with the values that they were recorded with.

    With `whole`, a part of which nothing is understood counts as one place.
    """
    places: dict[Path, None] = {}
    for part in parts:
        if whole and not any(place[0] == part for place in understood):
            places[part,] = None
            continue
        for call in calls:
            places.update(
                {path: None for path, _ in leaves(call.sent.get(part, {}), (part,)) if len(path) > 1}
            )
    fixed = {}
    for place in places:
        if not any(place[: len(known)] == known for known in understood):
            values = [dig(call.sent, place) for call in calls]
            if whole and (ABSENT in values or {} in values):
                # Sending nothing and sending an empty object are the same call.
                values += [ABSENT, {}]
            fixed[place] = tuple(value for at, value in enumerate(values) if value not in values[:at])
    return fixed


def query_words(
    calls: list[Call], understood: set[Path] | frozenset[Path]
) -> dict[str, frozenset[str] | None]:
    """The words that each query parameter was recorded with. None for one that may have any value."""
    seen: dict[str, frozenset[str] | None] = {
        str(place[1]): None for place in sorted(understood, key=str) if len(place) > 1 and place[0] == "query"
    }
    for call in calls:
        for name, value in call.sent.get("query", {}).items():
            if (words := seen.get(name, frozenset())) is not None:
                seen[name] = words | words_in(value)
    return seen


def _switches(kind: Kind) -> list[Switch]:
    optional = [switch for location in kind.locations for switch in location.optional.values()]
    return optional + [switch for form in kind.forms.values() for switch in form.switches.values()]


def _switch_words(kind: Kind) -> dict[str, frozenset[str] | None]:
    """The words that turn fields on or off in any read of the type, as in `include=author`."""
    switches = [switch for switch in _switches(kind) if switch.place[0] == "query"]
    return {
        str(switch.place[1]): frozenset(other.word for other in switches if other.place == switch.place)
        for switch in switches
    }


def _item_address(stage: Stage, location: Location) -> Address | None:
    """How a read names its entity: by its route, by a sent key, or as the only one of its parent."""
    kind, history = location.kind, stage.history
    route = history.routes.own_route(location.tool)
    if route and route.kind is kind:
        return path_address(stage, location.tool, route)
    address = path_address(stage, location.tool, None)
    if places := item_places(location):
        values = tuple(Read("sent", place) for place in places)
        entity = lookup(kind, list(places.values()), values)
        address.bindings.append(
            Binding("this", kind, entity, values, tuple(paths[0] for paths in places.values()))
        )
        return address
    calls = [call for call in location.calls if location.shown[call][0]]
    shown = [stage.entity(location.shown[call][0], stage.after(call)) for call in calls]
    cases = [
        case.wanting(entity) for case, entity in zip(cases_of(stage, address, calls), shown, strict=True)
    ]
    found: Expr | None
    if scope := history.scopes.get(location):
        found = first(apply("only", in_scope(stage, kind, scope, Read("parent"))))
    else:
        found = explain(cases, Search(kind.noun, (Read("parent"), Read("sent")), "answer", may_branch=False))
    if found is None or ABSENT in shown:
        return None
    address.bindings.append(Binding("this", kind, found))
    return address


def _selection(stage: Stage, location: Location, address: Address, element: Expr) -> Query:
    """How parameters such as `fields=id,name` narrow an item."""
    examples = []
    for call in location.calls:
        context, value = stage.after(call), dig(call.body, location.path)
        # A selection may leave out the id, so the entity is the one that the call names.
        if entity := next(address.bind(context, call))["this"]:
            shown = context.evaluate(element, {"this": entity, "sent": call.sent})
            examples.append((call.sent, shown, value, context.links(entity.type, whole)))
    return learn_selection(examples) if examples else Query()


def _borrowed_selection(location: Location, lists: Sequence[Plan]) -> Query:
    """An item read takes the query parameter by which the type's lists select fields."""
    for plan in lists:
        if plan.view and plan.type == location.kind.name and not (location.nest or location.tool.operation):
            query = plan.view.query
            controls = {
                steps: role for steps, role in query.syntax.controls.items() if role in ("select", "omit")
            }
            described = tuple(
                replace(each, recorded=False)
                for each in query.described
                if each.effect == "fields" and each.place[0] == "query"
            )
            if described:
                syntax = Syntax(controls, borrowed=frozenset(controls.values()))
                return Query(syntax, selection=query.selection, described=described)
    return Query()


def _side_effects(stage: Stage, location: Location) -> tuple[Effect, ...]:
    """The flags that reading an entity sets."""
    flags: dict[Path, set[bool]] = {}
    for call in location.calls:
        for change in stage.changes(call):
            flags.setdefault(change.slot, set()).add(change.new)
    assignments = tuple(
        Assignment(slot, Const(values.pop())) for slot, values in flags.items() if len(values) == 1
    )
    return (Effect("update", location.kind.name, THIS, assignments),) if assignments else ()
