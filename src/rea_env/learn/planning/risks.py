"""What an application often refuses, and no recorded call tried. Such a write is carried out, and marked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rea_env import lexicon
from rea_env.jsonvalue import Json
from rea_env.learn.explain.cases import is_word
from rea_env.learn.planning.draft import Setter
from rea_env.learn.planning.refusals.suspects import Suspect, Trial, present, unless
from rea_env.learn.planning.refusals.values import CHANCE_FORMS, values_of
from rea_env.learn.values import is_scalar
from rea_env.model.expressions import ALWAYS, Const, Expr, Read, apply
from rea_env.model.plans import Risk
from rea_env.model.types import slot_name
from rea_env.runtime.plans.functions import distinct, is_blank
from rea_env.runtime.plans.predicates import FORMS, has_form

#: Few applications limit a name to fewer characters.
_LONG_NAME = 64


def risks_of(trial: Trial, unconvicted: Sequence[Suspect], has_unknown_rule: bool) -> tuple[Risk, ...]:
    """`unconvicted` are the suspects that became no guard."""
    risks = [*_about_others(unconvicted), *_about_state(trial), *_about_inner_members(trial)]
    for setter in trial.draft.setters:
        name = lexicon.last_name(setter.member)
        risks += [Risk(when, f"whether {name} may have this value") for when in _odd_values(trial, setter)]
    untried = tuple(risk for risk in dict.fromkeys(risks) if not trial.clears(risk.when))
    # A conflict that nothing explains follows a rule about the state, which any other call may break too.
    return (*untried, Risk(ALWAYS, "whether the state allows it")) if has_unknown_rule else untried


def _about_others(suspects: Sequence[Suspect]) -> Iterator[Risk]:
    """A name that another entity has, or a reference to none."""
    for suspect in suspects:
        guard = suspect.guard
        if guard.kind == "duplicate" and suspect.topic and lexicon.key_rank(guard.subject) is not None:
            yield Risk(guard.when, f"whether {guard.subject} may repeat")
        elif guard.kind == "dangling":
            yield Risk(guard.when, f"whether {guard.subject} may name nothing")


def _about_state(trial: Trial) -> Iterator[Risk]:
    """An action that sets a status, on an entity in a status that it was never seen to start from."""
    fields = trial.stage.types[trial.draft.kind.name].fields
    # Moving to the trash works from any status.
    deletes = any(case.call and case.call.deletes for case in trial.passed)
    for effect in trial.draft.plan.served[-1].effects[:1]:
        for each in effect.assignments if effect.kind == "update" and not deletes else ():
            if isinstance(each.value, Const) and _are_words(fields[each.slot].values):
                held = Read("this", each.slot)
                yield Risk(
                    unless("is_one_of", held, distinct(trial.accepted(held))), f"this {slot_name(each.slot)}"
                )


def _about_inner_members(trial: Trial) -> Iterator[Risk]:
    """An object whose members are read one by one, with another in it. Nothing would store that one."""
    members = [setter.member for setter in trial.draft.setters]
    for holder in dict.fromkeys(
        member[:-1] for member in members if member[1:] and member[:-1] not in members
    ):
        sent = Read("input", holder)
        known = {name for value in trial.accepted(sent) if type(value) is dict for name in value}
        known |= {member[-1] for member in members if member[:-1] == holder}
        is_object = apply("is_kind", sent, Const(["object"]))
        strange = apply("has_stranger", sent, Const(sorted(map(str, known))))
        yield Risk(apply("all", is_object, strange), f"the other members of {slot_name(holder)}")


def _odd_values(trial: Trial, setter: Setter) -> Iterator[Expr]:
    """The conditions under which a member is unlike all that its field was seen to hold."""
    kind, sent = trial.draft.kind, Read("input", setter.member)
    if setter.presumed or setter.slot in kind.links or setter.value != sent or trial.keeps_unknown:
        return
    held = values_of(kind, setter.slot)
    good = [value for value in (*held, *trial.accepted(sent)) if is_scalar(value)]
    if not good:
        return
    if not any(map(is_blank, held)):
        yield apply("all", present(sent), apply("blank", sent))
    if _are_words(trial.stage.types[kind.name].fields[setter.slot].values):
        yield unless("is_one_of", sent, distinct(good))
    if all(type(value) is not str and value >= 0 for value in good):
        yield apply("is_negative", sent)
    if lexicon.key_rank(setter.slot[-1]) is not None and all(type(value) is str for value in good):
        yield apply("exceeds", apply("length", sent), Const(max(_LONG_NAME, *map(len, good))))
    forms = (form for form in FORMS if form not in CHANCE_FORMS)
    if form := next((form for form in forms if all(has_form(value, form) for value in good)), None):
        yield unless("has_form", sent, form)


def _are_words(values: Sequence[Json]) -> bool:
    """Whether a field's few values look like the choices of a status."""
    words = [value for value in values if not is_blank(value)]
    return len(words) > 1 and all(type(value) is str and is_word(value) for value in words)
