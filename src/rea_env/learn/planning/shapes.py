"""How each location shows an entity."""

from __future__ import annotations

from collections.abc import Collection

from rea_env import lexicon
from rea_env.jsonvalue import ABSENT, Path, dig, put, text_of
from rea_env.learn.explain.cases import Case, Search
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.calls import Call, deletes
from rea_env.learn.observe.records import Kind, Location, Switch
from rea_env.learn.observe.variants import causes, mentioned_words
from rea_env.learn.planning.forms import each_target, other_form
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.types import copy_shape, object_of, richest_copy, shown_member
from rea_env.model.expressions import (
    ITEM,
    NOTHING,
    THIS,
    WHOLE,
    Choice,
    Const,
    Each,
    Expr,
    Object,
    Read,
    Show,
    apply,
    first,
    get,
)
from rea_env.model.query import Query

# How many list elements a wrapper is learned from.
_CASES = 24


def entity_shape(stage: Stage, location: Location) -> Expr:
    """The stored row, less what a location hides, and with its own version of what it shows otherwise."""
    kind = location.kind
    switched = _switched(location)
    shown = {**(location.slots or dict.fromkeys(kind.own_slots())), **switched}
    members = {slot: _member(stage, location, slot) for slot in shown if slot[:1] not in location.bare}
    members |= {slot: _ids_in(kind, slot, member) for slot, member in location.bare.items()}
    for slot, switches in switched.items():
        for switch in switches:
            members[slot] = _only_with(members[slot], switch)
    selectable = (
        [slot for slot in kind.own_slots() if slot not in location.slots] if location.selector else []
    )
    for slot in kind.own_slots() if location.selector else ():
        if slot in selectable or slot in switched:
            selected = _only_with(
                _member(stage, location, slot), Switch(location.selector or (), str(slot[0]))
            )
            members[slot] = first(members.get(slot, NOTHING), selected)
    operation = location.tool.operation
    if operation and operation.kind == "graphql":
        return object_of(members)
    unshown = len(kind.own_slots()) - len(members)
    if location.answers_a_write and unshown > (0 if deletes(location.tool) else len(members)):
        # A receipt shows a few fields, whatever else the entity has.
        return object_of(members)
    overrides, omit = _overrides(members, [*switched, *selectable]), _omissions(location, kind, members)
    shape = Show(THIS, omit, tuple(overrides.items())) if omit or overrides else WHOLE
    return apply("nest", shape, *map(Const, location.nest)) if location.nest else shape


def _overrides(members: dict[Path, Expr], switched: Collection[Path]) -> dict[Path, Expr]:
    """The members that differ from the row. An object whose members are all switched off goes with them."""
    overrides = {slot: value for slot, value in members.items() if value != Read("this", slot)}
    for top in dict.fromkeys(slot[:1] for slot in switched if len(slot) > 1):
        inner = {slot[1:]: value for slot, value in members.items() if slot[:1] == top}
        overrides = {slot: value for slot, value in overrides.items() if slot[:1] != top}
        overrides[top] = apply("or", object_of(inner), NOTHING)
    return overrides


def _omissions(location: Location, kind: Kind, shown: Collection[Path]) -> tuple[Path, ...]:
    """The fields that a location hides. An object whose members are all hidden is hidden whole."""
    hidden = [slot for slot in kind.own_slots() if slot not in shown and _is_left_out(location, slot)]
    showing = {slot[:length] for slot in (*shown, *location.slots) for length in range(1, len(slot))}
    outermost = (
        next((slot[:length] for length in range(1, len(slot)) if slot[:length] not in showing), slot)
        for slot in hidden
    )
    return tuple(dict.fromkeys(outermost))


def _switched(location: Location) -> dict[Path, list[Switch]]:
    """The fields that parameters turn on or off. What one read takes, the type's other reads take too."""
    switched: dict[Path, list[Switch]] = {}
    locations = [location]
    if not (location.answers_a_write or location.tool.operation):
        locations += location.kind.reads("item") + location.kind.reads("list")
    for other in locations:
        for slot in other.slots:
            switches = other.switches(slot)
            lent = all(
                switch.place[0] == "query" and switch.shows != (slot in location.slots) for switch in switches
            )
            if switches and (other is location or lent):
                switched.setdefault(slot, switches)
    return switched


def query_row(location: Location) -> Expr:
    """An entity as a list's parameters see it: whole, with the list's own version of any field."""
    own = tuple((slot, shown_member(location, slot)) for slot, kept in location.divergent.items() if kept)
    return Show(THIS, (), own) if own else WHOLE


def element_shape(stage: Stage, location: Location, query: Query) -> Expr:
    """An entity with whatever its list wraps around it."""
    if location.only_key:
        return shown_member(location, (location.only_key,))
    shape = entity_shape(stage, location)
    if not location.entity_path:
        return shape
    cases, bare = [], []
    for call in location.calls:
        for element, instance in zip(location.elements(call), location.shown[call], strict=True):
            if dig(element, location.entity_path) is ABSENT:
                bare.append(call)
            for path in (location.entity_path, *query.element_paths):
                element = put(element, path, ABSENT)
            if entity := stage.entity(instance, stage.after(call)):
                cases.append(Case(entity.context, {"this": entity}, element, call))
    wrapper = explain(cases[:: 1 + len(cases) // _CASES], Search("", (THIS,), "answer", may_guess=True))
    if bare:
        shape = _when_asked(shape, [call for call, _ in location.objects], bare)
    return apply("overlay", wrapper or Const({}), Object(((str(location.entity_path[0]), shape),)))


def _when_asked(shape: Expr, having: list[Call], lacking: list[Call]) -> Expr:
    """Some lists wrap only an id, until a parameter such as `include_docs` asks for the entity."""
    found = causes(
        [mentioned_words(call) for call in dict.fromkeys(having)],
        [mentioned_words(call) for call in dict.fromkeys(lacking)],
    )
    return _only_with(shape, Switch(*found[0])) if found else shape


def _only_with(value: Expr, switch: Switch, otherwise: Expr = NOTHING) -> Expr:
    asked = apply("mentions", Read("sent", switch.place), Const(switch.word))
    return Choice(asked, ((text_of(switch.shows), value),), otherwise)


def _member(stage: Stage, location: Location, slot: Path) -> Expr:
    kind = location.kind
    if slot in location.divergent and location.divergent[slot] is None:
        return _in_answer_to_write(stage, location, slot)
    stored, copy = shown_member(location, slot), location.embedded.get(slot)
    if copy and _differs_from_stored(copy):
        stored = each_target(kind.links[slot], copy_shape(copy), stored)
    if slot in kind.forms and (other := other_form(stage, kind, slot, stored)):
        return _only_with(other, kind.forms[slot].switch_of(location.tool), stored)
    return stored


def _ids_in(kind: Kind, slot: Path, member: str) -> Expr:
    stored = Read("this", slot)
    many = list in map(type, kind.versions(slot))
    return first(Each(stored, get(ITEM, (member,))) if many else get(stored, (member,)), stored)


def _differs_from_stored(copy: Location) -> bool:
    """Whether a copy leaves out members that the stored copy has, and that its entities had values for."""
    assert copy.holder is not None
    stored = richest_copy(copy.holder.kind, copy.path)
    return any(slot not in copy.slots and _is_left_out(copy, slot) for slot in stored.slots)


def _in_answer_to_write(stage: Stage, location: Location, slot: Path) -> Expr:
    """A field that a write answers otherwise than reads show it."""
    cases = []
    for call, value in location.objects:
        instance = location.shown[call][0]
        if entity := stage.entity(instance, stage.after(call)) or stage.entity(instance, stage.before(call)):
            cases.append(Case(entity.context, {"this": entity}, dig(value, slot), call))
    search = Search(lexicon.last_name(slot), (THIS,), "answer", may_guess=True)
    return explain(cases, search) or Read("this", slot)


def _is_left_out(location: Location, slot: Path) -> bool:
    """Whether a location that never showed a field would hide it, or only met no entity that had it."""
    optional = False
    for instance in (each for each in location.kind.instances if slot in each.seen):
        always = ABSENT not in instance.seen[slot][1]
        optional |= not always
        having = {
            each.call.moment for each in instance.sightings if each.values.get(slot, ABSENT) is not ABSENT
        }
        for call in (each.call for each in instance.sightings if each.location is location):
            had_it = call.moment in having or (always and instance.seen[slot][0][0] < call.index)
            if had_it and call not in location.partial:
                return True
    return not optional
