"""How each site shows an entity."""

from __future__ import annotations

from rea_env.jsonvalue import ABSENT, Path, dig, put, text_of
from rea_env.learn import names
from rea_env.learn.explain.cases import Case, Search
from rea_env.learn.explain.search import explain
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.records import Site, Switch
from rea_env.learn.observe.variants import causes, mentioned_words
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
    Follow,
    Object,
    Read,
    Show,
    apply,
    first,
)
from rea_env.model.query import Query

_CASES = 24


def entity_shape(stage: Stage, site: Site) -> Expr:
    kind = site.kind
    assert kind is not None
    switched = _switched(site)
    shown = {**(site.slots or dict.fromkeys(kind.own_slots())), **switched}
    members = {slot: _member(stage, site, slot) for slot in shown}
    for slot, switches in switched.items():
        for switch in switches:
            members[slot] = _only_with(members[slot], switch)
    operation = site.tool.operation
    if operation and operation.kind == "graphql":
        return object_of(members)
    overrides = {slot: value for slot, value in members.items() if value != Read("this", slot)}
    for top in dict.fromkeys(slot[:1] for slot in switched if len(slot) > 1):
        inner = {slot[1:]: value for slot, value in members.items() if slot[:1] == top}
        overrides = {slot: value for slot, value in overrides.items() if slot[:1] != top}
        overrides[top] = apply("or", object_of(inner), NOTHING)
    omit = tuple(slot for slot in kind.own_slots() if slot not in shown and _is_left_out(site, slot))
    unseen = {slot[:1] for slot in omit} - {slot[:1] for slot in kind.own_slots() if slot not in omit}
    omit = tuple(dict.fromkeys(slot[:1] if slot[:1] in unseen else slot for slot in omit))
    return Show(THIS, omit, tuple(overrides.items())) if omit or overrides else WHOLE


def _switched(site: Site) -> dict[Path, list[Switch]]:
    """The fields that parameters turn on or off. What one read takes, the type's other reads take too."""
    assert site.kind is not None
    switched: dict[Path, list[Switch]] = {}
    siblings = (
        []
        if site.answers_a_write or site.tool.operation
        else site.kind.reads("item") + site.kind.reads("list")
    )
    for other in (site, *siblings):
        for slot in other.slots:
            switches = other.switches(slot)
            lent = all(s.place[0] == "query" and s.shows != (slot in site.slots) for s in switches)
            if switches and (other is site or lent):
                switched.setdefault(slot, switches)
    return switched


def query_row(site: Site) -> Expr:
    """An entity as a list's parameters see it: whole, with the list's own version of any field."""
    own = tuple((slot, shown_member(site, slot)) for slot, kept in site.divergent.items() if kept)
    return Show(THIS, (), own) if own else WHOLE


def element_shape(stage: Stage, site: Site, query: Query) -> Expr:
    """An entity with whatever its list wraps around it."""
    shape = entity_shape(stage, site)
    if not site.entity_path:
        return shape
    cases, bare = [], []
    for call in site.calls:
        for element, thing in zip(site.elements(call), site.shown[call], strict=True):
            if dig(element, site.entity_path) is ABSENT:
                bare.append(call)
            for path in (site.entity_path, *query.element_paths):
                element = put(element, path, ABSENT)
            if entity := stage.entity(thing, stage.after(call)):
                cases.append(Case(entity.context, {"this": entity}, element, call))
    wrapper = explain(cases[:: 1 + len(cases) // _CASES], Search("", (THIS,), "answer", may_guess=True))
    if bare:
        shape = _when_asked(shape, [call for call, _ in site.objects], bare)
    return apply("overlay", wrapper or Const({}), Object(((str(site.entity_path[0]), shape),)))


def _when_asked(shape: Expr, having: list[Call], lacking: list[Call]) -> Expr:
    found = causes(*([mentioned_words(call) for call in dict.fromkeys(calls)] for calls in (having, lacking)))
    return _only_with(shape, Switch(*found[0])) if found else shape


def _only_with(value: Expr, switch: Switch) -> Expr:
    asked = apply("mentions", Read("sent", switch.place), Const(switch.word))
    return Choice(asked, ((text_of(switch.shows), value),), NOTHING)


def _member(stage: Stage, site: Site, slot: Path) -> Expr:
    kind = site.kind
    assert kind is not None
    value = shown_member(site, slot)
    if slot in site.divergent and site.divergent[slot] is None:
        value = _in_answer_to_write(stage, site, slot)
    elif (copy := site.embedded.get(slot)) and _differs_from_stored(copy):
        targets, shape = Follow(THIS, slot), copy_shape(copy)
        each = Each(
            targets if kind.links[slot].many else apply("listed", targets), Show(ITEM, (), (((), shape),))
        )
        value = first(each if kind.links[slot].many else apply("head", each), value)
    return value


def _differs_from_stored(copy: Site) -> bool:
    """Whether a copy leaves out members that the stored copy has, and that its entities had values for."""
    assert copy.holder is not None and copy.holder.kind is not None
    stored = richest_copy(copy.holder.kind, copy.path)
    return any(slot not in copy.slots and _is_left_out(copy, slot) for slot in stored.slots)


def _in_answer_to_write(stage: Stage, site: Site, slot: Path) -> Expr:
    cases = []
    for call, value in site.objects:
        thing = site.shown[call][0]
        if entity := stage.entity(thing, stage.after(call)) or stage.entity(thing, stage.before(call)):
            cases.append(Case(entity.context, {"this": entity}, dig(value, slot), call))
    return explain(cases, Search(names.last_name(slot), (THIS,), "answer", may_guess=True)) or Read(
        "this", slot
    )


def _is_left_out(site: Site, slot: Path) -> bool:
    """Whether a site that never showed a field would hide it, or only met no entity that had it."""
    assert site.kind is not None
    optional = False
    for thing in site.kind.things:
        positions, values = thing.seen.get(slot, ([], []))
        if ABSENT not in values and values:
            if any(s.site is site and s.call not in site.partial for s in thing.sightings):
                return True
        elif values:
            optional = True
            for sighting in (s for s in thing.sightings if s.site is site and s.call not in site.partial):
                around = [
                    v for p, v in zip(positions, values, strict=True) if abs(p - sighting.call.index) <= 2
                ]
                if around and ABSENT not in around and sighting.call.asks:
                    return True
    return not optional
