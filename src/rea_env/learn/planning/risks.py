"""What an application often refuses, and no recorded call tried. Such a write is carried out, and marked."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from rea_env import lexicon
from rea_env.jsonvalue import Path
from rea_env.learn.planning.draft import Setter
from rea_env.learn.planning.refusals.lending import Lender
from rea_env.learn.planning.refusals.suspects import BROKEN_RULE, Suspect, Trial, are_words, present, unless
from rea_env.learn.planning.refusals.values import CHANCE_FORMS, values_of
from rea_env.learn.planning.refusals.verdicts import Findings
from rea_env.learn.values import AMOUNT, is_scalar
from rea_env.model.expressions import ALWAYS, Const, Expr, Read, apply, generates
from rea_env.model.plans import Risk
from rea_env.model.types import slot_name
from rea_env.runtime.plans.functions import distinct, is_blank, number
from rea_env.runtime.plans.predicates import FORMS, has_form

#: Few applications limit a name to fewer characters.
_LONG_NAME = 64
_CODE = re.compile(r"[A-Z]+[-/]?[0-9][A-Z0-9/-]*")


def risks_of(findings: Findings, unconvicted: Sequence[Suspect], lender: Lender) -> tuple[Risk, ...]:
    """`unconvicted` are the suspects that became no guard."""
    trial = findings.trial
    risks = [
        *_about_others(trial, unconvicted),
        *_about_state(trial, lender),
        *_about_inner_members(trial),
    ]
    for setter in trial.draft.setters:
        name = lexicon.last_name(setter.member)
        risks += [Risk(when, f"whether {name} may have this value") for when in _odd_values(trial, setter)]
    for member in trial.draft.required:
        risks.append(Risk(apply("absent", Read("input", member)), f"whether {member[-1]} may be left out"))
    untried = tuple(risk for risk in dict.fromkeys(risks) if not trial.clears(risk.when))
    # A refusal that nothing explains follows a rule which any other call may break too.
    if any(complaint.status in BROKEN_RULE for complaint in findings.unexplained):
        return (*untried, Risk(ALWAYS, "whether the state allows it"))
    return untried


def _about_others(trial: Trial, suspects: Sequence[Suspect]) -> Iterator[Risk]:
    """A name that another entity has, or a reference to none."""
    for suspect in suspects:
        guard = suspect.guard
        if guard.kind == "duplicate" and suspect.topic and _identifies(trial, suspect.topic.fields[0]):
            yield Risk(guard.when, f"whether {guard.subject} may repeat")
        elif guard.kind == "dangling":
            yield Risk(guard.when, f"whether {guard.subject} may name nothing")


def _identifies(trial: Trial, slot: Path) -> bool:
    """Whether a field sounds like a key, or holds codes such as `E-4100`."""
    held = values_of(trial.draft.kind, slot)
    is_code = all(type(each) is str and _CODE.fullmatch(each) for each in held)
    return lexicon.key_rank(slot[-1]) is not None or (bool(held) and is_code)


def _about_state(trial: Trial, lender: Lender) -> Iterator[Risk]:
    """A write to an entity in a status that it was never seen to start from.

    It counts for an action that sets the status, and for any write once the status has stopped another.
    """
    draft = trial.draft
    stopping = lender.states_that_stop(draft.kind.name) if draft.address.find("this") else []
    for slot in (*stopping, *trial.statuses_set):
        held = Read("this", slot)
        yield Risk(unless("is_one_of", held, distinct(trial.accepted(held))), f"this {slot_name(slot)}")


def _about_inner_members(trial: Trial) -> Iterator[Risk]:
    """An object whose members are read one by one, with another in it. Nothing would store that one.

    It may lie inside the input, or around it, as in `{"data": {...}, "permissions": {...}}`.
    """
    plan, members = trial.draft.plan, [setter.member for setter in trial.draft.setters]
    inner = (member[:-1] for member in members if member[1:] and member[:-1] not in members)
    outer = (plan.input_path[:length] for length in range(1, len(plan.input_path)))
    holders = [(Read("input", path), members) for path in dict.fromkeys(inner)]
    for sent, read in holders + [(Read("sent", path), list(plan.ignored)) for path in outer]:
        known = {name for value in trial.accepted(sent) if type(value) is dict for name in value}
        known |= {place[-1] for place in read if place[:-1] == sent.path}
        is_object = apply("is_kind", sent, Const(["object"]))
        strange = apply("has_stranger", sent, Const(sorted(map(str, known))))
        yield Risk(apply("all", is_object, strange), f"the other members of {slot_name(sent.path)}")


def _odd_values(trial: Trial, setter: Setter) -> Iterator[Expr]:
    """The conditions under which a member is unlike all that its field was seen to hold."""
    kind, sent = trial.draft.kind, Read("input", setter.member)
    is_stored = setter.value == sent or getattr(setter.value, "arguments", ())[:1] == (sent,)
    if setter.presumed or setter.slot in kind.links or not is_stored or generates(setter.value):
        return
    if trial.keeps_unknown and setter.slot not in kind.key:
        return
    held = values_of(kind, setter.slot)
    good = [value for value in (*held, *trial.accepted(sent)) if is_scalar(value)]
    if not good:
        return
    if not any(map(is_blank, held)):
        yield apply("all", present(sent), apply("blank", sent))
    if are_words(trial.stage.types[kind.name].fields[setter.slot].values):
        yield unless("is_one_of", sent, distinct(good))
    amounts = [number(value) for value in good if type(value) is not str or AMOUNT.fullmatch(value)]
    if len(amounts) == len(good) and min(amounts) >= 0:
        yield apply("exceeds" if 0 in amounts else "reaches", Const(0), sent)
    if lexicon.key_rank(setter.slot[-1]) is not None and all(type(value) is str for value in good):
        yield apply("exceeds", apply("length", sent), Const(max(_LONG_NAME, *map(len, good))))
    forms = (
        form for form in FORMS if form not in CHANCE_FORMS or (form == "word" and setter.slot in kind.key)
    )
    if form := next((form for form in forms if all(has_form(value, form) for value in good)), None):
        yield unless("has_form", sent, form)
