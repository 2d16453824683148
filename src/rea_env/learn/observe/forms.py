"""One field in several forms: a reference that a parameter expands, or members that one location nests.

Each location's objects are rewritten to the usual form, so that later steps see one field with one history.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from rea_env.jsonvalue import ABSENT, Json, Path, dig, put
from rea_env.learn.observe.calls import Call
from rea_env.learn.observe.locations import own_id
from rea_env.learn.observe.records import Form, Location, Switch
from rea_env.learn.observe.variants import Mention, causes, is_about_form, mentioned_words
from rea_env.learn.values import is_opaque, is_scalar
from rea_env.runtime.store import key_text

#: What each call showed in one field: ids, or objects with ids.
_Shown = dict[Call, list[Json]]

_SAMPLE = 60


def unnested(location: Location, group: list[Location]) -> Location:
    """With the members that it nests, as under `attributes`, lifted if another read shows them at the top."""
    reads = [other for other in group if not other.answers_a_write and other is not location]
    if location.answers_a_write or not (name := nested_member(location, reads)):
        return location
    outside = tuple(member for member in location.richest if member != name)
    return replace(location.rewritten(partial(_lifted, name)), nest=(name, outside))


def nested_member(location: Location, others: list[Location]) -> str | None:
    """The member in which a location holds what some others show at the top."""
    sample = location.richest
    flat = [value for other in others for _, value in other.objects[:_SAMPLE]]
    holders = (name for name, inner in sample.items() if type(inner) is dict and not own_id(inner))
    return next((name for name in holders if _shown_flat(sample, name, flat)), None)


def _shown_flat(nested: Json, name: str, others: list[Json]) -> bool:
    identity = own_id(nested)
    if identity is None or any(name in other for other in others):
        return False
    twins = (other for other in others if other.get(identity) == nested[identity])
    inner = {member: value for member, value in nested[name].items() if member not in nested}
    return any(
        is_scalar(value) and twin.get(member) == value for twin in twins for member, value in inner.items()
    )


def _lifted(name: str, call: Call, value: Json) -> Json:
    inner = value.get(name)
    return {**put(value, (name,), ABSENT), **inner} if type(inner) is dict else value


def find_forms(group: list[Location]) -> dict[Path, Form]:
    """The references that a parameter expands into copies or cuts down to ids, as `expand=author` does."""
    forms: dict[Path, Form] = {}
    for location in group:
        if not location.answers_a_write and any(call.scalars for call in location.calls):
            for slot, shown in _references(location).items():
                if form := _form(location.tool.name, slot, shown):
                    first = forms.setdefault(slot, form)
                    if (first.usual is ABSENT) == (form.usual is ABSENT):
                        forms[slot] = first._replace(switches={**first.switches, **form.switches})
    return forms


def in_usual_form(location: Location, forms: Mapping[Path, Form]) -> Location:
    return location.rewritten(partial(_in_usual_form, forms)) if forms else location


def with_ids_as_copies(group: list[Location]) -> list[Location]:
    """Where a list shows `"owner": 4` and an item read a copy of owner 4, the list's becomes `{"id": 4}`."""
    members = {
        slot: str(own_id(copy))
        for location in group
        if not location.answers_a_write
        for slot, shown in _references(location).items()
        for copy in next(iter(shown.values()))[:1]
        if _is_copy(copy)
    }

    def rewritten(location: Location) -> Location:
        bare = {slot: member for slot, member in members.items() if _holds_only_ids(location, slot)}
        return replace(location.rewritten(partial(_as_copies, bare)), bare=bare) if bare else location

    return list(map(rewritten, group))


def _holds_only_ids(location: Location, slot: Path) -> bool:
    held = [each for _, value in location.objects for each in _elements(dig(value, slot))]
    return any(map(is_scalar, held)) and all(type(each) is int or is_opaque(each) for each in held if each)


def _as_copies(bare: Mapping[Path, str], call: Call, value: Json) -> Json:
    for slot, member in bare.items():
        if held := dig(value, slot):
            copies = [{member: each} for each in _elements(held)]
            value = put(value, slot, copies if type(held) is list else copies[0])
    return value


def _references(location: Location) -> dict[Path, _Shown]:
    """The members that ever held an object with an id, with what each call showed in them."""
    objects = [(call, value) for call, value in location.objects if call not in location.partial]
    slots: dict[Path, _Shown] = {
        (name,): {}
        for _, value in objects
        for name, member in value.items()
        if type(member) in (dict, list) and any(map(_is_copy, _elements(member)[:1]))
    }
    for slot, shown in slots.items():
        for call, value in objects:
            if held := [each for each in _elements(dig(value, slot)) if is_scalar(each) or _is_copy(each)]:
                shown.setdefault(call, []).extend(held)
    return slots


def _elements(value: Json) -> list[Json]:
    return value if type(value) is list else [value]


def _is_copy(value: Json) -> bool:
    return type(value) is dict and own_id(value) is not None


def _size(value: Json) -> int:
    return len(value) if type(value) is dict else 0


def _id_of(value: Json) -> Json:
    return value[own_id(value)] if type(value) is dict else value


def _form(tool: str, slot: Path, shown: _Shown) -> Form | None:
    sizes = {call: max(map(_size, values)) for call, values in shown.items()}
    least = min(sizes.values(), default=0)
    short = [call for call in shown if sizes[call] == least]
    long = [call for call in shown if sizes[call] > least]
    if not long:
        return None
    short_values, long_values = (
        [value for call in calls for value in shown[call]] for calls in (short, long)
    )
    # Copies of different entities may simply have different members.
    known = {key_text(_id_of(value)) for value in short_values}
    twice = any(key_text(_id_of(value)) in known and _size(value) > least for value in long_values)

    def cause(having: list[Call], lacking: list[Call]) -> Mention | None:
        name = str(slot[-1])
        found = causes(*([mentioned_words(call, name) for call in calls] for calls in (having, lacking)))
        named = [each for each in found if is_about_form(name, *each)]
        return next(iter(named or (found if twice else ())), None)

    if expanding := cause(long, short):
        others = [(call, value) for call in long for value in shown[call]]
        return Form({tool: Switch(*expanding)}, others, _stub(short_values))
    if shortening := cause(short, long):
        return Form({tool: Switch(*shortening)}, [(call, value) for call in short for value in shown[call]])
    return None


def _stub(values: list[Json]) -> Json:
    """A short form with the members that never vary, and ABSENT for the others."""
    first = values[0]
    if type(first) is not dict:
        return first
    objects = [value for value in values if type(value) is dict]
    steady = {name for name in first if all(value.get(name) == first[name] for value in objects)}
    varied = len({key_text(_id_of(value)) for value in objects}) > 1
    return {name: member if varied and name in steady else ABSENT for name, member in first.items()}


def _in_usual_form(forms: Mapping[Path, Form], call: Call, value: Json) -> Json:
    for slot, form in forms.items():
        if form.is_on(call) and (held := dig(value, slot)):
            usual = [_shortened(each, form.usual) for each in _elements(held)]
            unknown = ABSENT in usual
            value = put(value, slot, ABSENT if unknown else usual if type(held) is list else usual[0])
    return value


def _shortened(copy: Json, usual: Json) -> Json:
    """ABSENT when the usual form is the longer one, so that nothing says what it held."""
    if usual is ABSENT or not _is_copy(copy):
        return ABSENT if usual is ABSENT else copy
    if type(usual) is not dict:
        return _id_of(copy)
    members = {name: copy.get(name, ABSENT) if fixed is ABSENT else fixed for name, fixed in usual.items()}
    return {name: member for name, member in members.items() if member is not ABSENT}
