"""Suspects about the values that a member or a parameter may have. Refused calls suggest them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from rea_env import lexicon
from rea_env.jsonvalue import ABSENT, Json, Path, kind_of, leaves
from rea_env.learn.explain.cases import Case
from rea_env.learn.observe.records import Kind
from rea_env.learn.planning.refusals.complaints import Complaint, Mention
from rea_env.learn.planning.refusals.queries import about_omitted_parameters, about_queries
from rea_env.learn.planning.refusals.suspects import Suspect, Topic, Trial, unless
from rea_env.learn.values import is_moment, is_scalar
from rea_env.model.expressions import Array, Const, Expr, Read, apply
from rea_env.model.plans import Guard
from rea_env.runtime.plans.functions import number
from rea_env.runtime.plans.predicates import FORMS, exceeds, has_form, length, reaches

# Free text can have these forms in every recorded case by chance.
CHANCE_FORMS = ("number", "whole number", "absolute domain name", "word")
_STATES_A_LIMIT = r"than|least|most|\bm(?:ax|in)|between|range|exceed|limit|above|below|[<>]=? ?-?\d"
# "Between 1 and 5", "in range [1, 5]", "at least 1 and at most 5".
_RANGE = (
    r"(?:between|from|range|least|to|than) \W?(-?\d{1,15})(?: and [a-z ]{0,25}| to |\.\.|, ?)(-?\d{1,15})"
)
# "Must be greater than 0" rules the limit out too; "at least 1" and "no more than 5" do not.
_EXCLUDES_LIMIT = r"(?:must|should) be (?:(?:greater|less|more|larger) than|[<>]|above|below) -?\d"
_ABOUT_LENGTH = r"char|length|long|short|items|elements|size"
# A call with more values than this is weighed by its first ones.
_MOST_PLACES = 60


class _Spot(NamedTuple):
    """One value of a refused call."""

    place: Read
    value: Json
    #: The values that are known to be good there.
    good: list[Json]
    #: The field's values, when they are few and repeat.
    usual: tuple[Json, ...]
    complaint: Complaint


def about_values(trial: Trial) -> Iterator[Suspect]:
    if not trial.draft.plan.writes:
        yield from about_queries(trial)
    yield from about_omitted_parameters(trial)
    for case, complaint in trial.failed:
        spots = list(_spots(trial, case, complaint))
        for spot in spots:
            for when, needs, doubtful in _rules(spot):
                yield _suspect(trial, spot.place, when, needs, doubtful)
        yield from _about_order(trial, spots)


def values_of(kind: Kind, slot: Path) -> list[Json]:
    return [value for instance in kind.instances for value in instance.versions(slot) if value is not ABSENT]


def _spots(trial: Trial, case: Case, complaint: Complaint) -> Iterator[_Spot]:
    draft = trial.draft
    if draft.plan.writes:
        places = [Read("input", path) for path, _ in leaves(case.variables["input"]) if path]
    else:
        places = [
            Read("sent", path) for path, _ in (case.call.scalars if case.call else ()) if path[0] != "path"
        ]
    slots = {setter.member: setter.slot for setter in draft.setters if setter.lookup is None}
    fields = trial.stage.types[draft.kind.name].fields
    for place in places[:_MOST_PLACES]:
        good, slot = trial.accepted(place), slots.get(place.path, place.path)
        usual: tuple[Json, ...] = ()
        if not draft.plan.writes and (slot := place.path[-1:]) in fields:
            # A filter may take words that no entity has, such as "all".
            good, slot = good + list(fields[slot].values), ()
        if slot in fields and slot not in draft.kind.links:
            good, usual = good + values_of(draft.kind, slot), fields[slot].values
        if is_scalar(value := case.evaluate(place)):
            yield _Spot(place, value, list(filter(is_scalar, good)), usual, complaint)


def _rules(spot: _Spot) -> Iterator[tuple[Expr, Mention, bool]]:
    """The rules that a value breaks, each with the mention that it needs and whether it is a guess."""
    place, value, good, usual, complaint = spot
    for when in _bounds(spot):
        yield when, Mention.NONE, False
    # Amounts written as text are no list of choices.
    is_choice = (
        type(value) is str and value not in good and not all(has_form(each, "number") for each in good)
    )
    if is_choice:
        words = list(dict.fromkeys(each for each in good if type(each) is str))
        if offered := complaint.alternatives(words, value):
            yield unless("is_one_of", place, offered), Mention.NONE if words[1:] else Mention.CLEAR, False
    for form in FORMS:
        if good and not has_form(value, form) and all(has_form(each, form) for each in good):
            needs = Mention.CLEAR if form in CHANCE_FORMS else Mention.NONE
            yield unless("has_form", place, form), needs, form == "word"
            break
    if exceeds(0, value) and not any(exceeds(0, each) for each in good):
        yield apply("exceeds", Const(0), place), Mention.NONE, False
    if is_choice and usual:
        yield unless("is_one_of", place, list(dict.fromkeys([*usual, *good]))), Mention.CLEAR, True


def _bounds(spot: _Spot) -> Iterator[Expr]:
    """Limits on a number or on a length that the refusal states."""
    place, value, good, _, complaint = spot
    if not complaint.says(_STATES_A_LIMIT):
        return
    measured: Expr = place
    if kind_of(number(value)) != "number":
        if not complaint.says(_ABOUT_LENGTH):
            return
        measured, value, good = apply("length", place), length(value), list(map(length, good))
    name, beyond = ("reaches", reaches) if complaint.says(_EXCLUDES_LIMIT) else ("exceeds", exceeds)

    def breaks(each: Json, low: Json, high: Json) -> bool:
        return bool(beyond(low, each) or beyond(each, high))

    # The refusal may also quote the value itself, which is the last number to take for the limit.
    stated = sorted(complaint.numbers, key=lambda limit: limit == number(value))
    spans: list[tuple[Json, Json]] = [
        (int(low), int(high)) for low, high in re.findall(_RANGE, complaint.text)
    ]
    for low, high in spans + [span for limit in stated for span in ((limit, None), (None, limit))]:
        if breaks(value, low, high) and not any(breaks(each, low, high) for each in good):
            below, above = apply(name, Const(low), measured), apply(name, measured, Const(high))
            yield above if low is None else below if high is None else apply("either", below, above)


def _about_order(trial: Trial, spots: list[_Spot]) -> Iterator[Suspect]:
    """Two dates that accepted calls only sent in the other order."""
    for early, late in permutations([spot for spot in spots if is_moment(spot.value)], 2):
        ordered = apply("exceeds", late.place, early.place)
        if exceeds(early.value, late.value) and trial.clears(ordered):
            yield _suspect(trial, late.place, apply("exceeds", early.place, late.place), Mention.NONE, False)


def _suspect(trial: Trial, place: Read, when: Expr, needs: Mention, doubtful: bool) -> Suspect:
    name = lexicon.last_name(place.path)
    return Suspect(
        Guard("invalid", name, when, None, Array((place,))),
        Topic("value", trial.draft.kind.name, (place.path,)),
        word=name,
        needs=needs,
        member=place.path,
        shared=when,
        doubtful=doubtful,
    )
