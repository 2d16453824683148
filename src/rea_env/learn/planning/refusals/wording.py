"""The reply to a refused call, with what it quotes of the call."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rea_env.jsonvalue import Json
from rea_env.learn.explain.atoms import atoms
from rea_env.learn.explain.cases import Case, Search, fits, is_constant
from rea_env.learn.explain.search import explain
from rea_env.learn.planning.refusals.complaints import Complaint
from rea_env.learn.planning.refusals.suspects import Suspect
from rea_env.learn.planning.replies import reply_of
from rea_env.learn.planning.stage import Stage
from rea_env.learn.values import is_scalar, is_telling, texts_in
from rea_env.model.expressions import (
    NOTHING,
    Apply,
    Array,
    Const,
    Expr,
    Guess,
    Object,
    Read,
    apply,
    first,
    generates,
    reads,
    rewrite,
    walk,
)
from rea_env.model.plans import Reply
from rea_env.runtime.plans.predicates import TYPE_NAMES
from rea_env.runtime.store import key_text

_NOTATIONS = ("python", "javascript", "json", "compact")
# Members under which an error repeats a value of the call, however small.
_ECHOING = ("id", "input", "value", "actual", "received", "rejectedValue")
_BEFORE_A_LIMIT = re.compile(r"(?:than|least|most|equal to|imum(?: is| of)?|[<>]=?) $")
_CODE = re.compile(r"\b[A-Za-z][\w-]*\d{2,}\b")
_ROOTS = ("value", "input", "sent", "this")


def reply_to(stage: Stage, suspect: Suspect, cases: list[Case]) -> Reply:
    """The reply to the calls that a suspect is blamed for."""
    value = suspect.guard.value
    if extras := tuple(_spellings(suspect, cases[-1])):
        # The suspect's own values keep their places, so that a borrower can supply others.
        value = apply("merge", value, Array(extras), Const(None))
    cases = [case.binding(case.value, value=case.evaluate(value)) for case in cases]
    reply = reply_of(stage, cases, _ROOTS, explainer=_quoting)
    own = len(suspect.guard.value.items) if isinstance(suspect.guard.value, Array) else 0
    body = substituted(reply.body, {Read("value", (own + at,)): extra for at, extra in enumerate(extras)})
    body = Guess(body, "refusal") if suspect.doubtful or _names_an_entity(stage, body) else body
    return replace(reply, body=body)


def _names_an_entity(stage: Stage, body: Expr) -> bool:
    """Whether fixed text holds some entity's code, as "HAR001 is on stop" does. It was about that one."""
    texts = (text for node in walk(body) if isinstance(node, Const) for text in texts_in(node.value))
    codes = {code for text in texts for code in _CODE.findall(text)}
    held = (values[0] for instance in stage.instances.values() for _, values in instance.seen.values())
    return bool(codes) and any(type(value) is str and value in codes for value in held)


def substituted(body: Expr, others: Mapping[Read, Expr]) -> Expr:
    result: Expr = rewrite(body, lambda node: others.get(node, node) if isinstance(node, Read) else node)
    return result


def _quoting(cases: Sequence[Case], search: Search) -> Expr | None:
    """A refusal's body, part by part. It is mostly seen once, when any list or count would fit by chance."""
    sample = cases[0].value
    if type(sample) not in (dict, list):
        return _scalar(cases, search)
    if sample or search.name in _ECHOING:
        echoes = (atom.expression for atom in atoms(cases[0], search) if atom.sent and atom.value == sample)
        if echo := next(
            (each for each in echoes if each != Read("value") and fits(each, cases, search)), None
        ):
            return echo
    steps = _steps(sample)
    varies = any(type(case.value) is not type(sample) or _steps(case.value) != steps for case in cases)
    if varies or search.name in _ECHOING:
        return explain(cases, search)
    parts = [
        _quoting([case.wanting(case.value[step]) for case in cases], search.inside(step)) or NOTHING
        for step in steps
    ]
    if all(isinstance(part, Const) for part in parts):
        return Const(sample)
    return Object(tuple(zip(sample, parts, strict=True))) if type(sample) is dict else Array(tuple(parts))


def _steps(container: Json) -> list[str | int]:
    return list(container if type(container) is dict else range(len(container)))


def _scalar(cases: Sequence[Case], search: Search) -> Expr | None:
    found, sample = explain(cases, search), cases[0].value
    if isinstance(found, Apply) and found.function == "concat":
        parts = found.arguments
        return apply("concat", *(_part(*pair, cases) for pair in zip((NOTHING, *parts), parts, strict=False)))
    if found is None or generates(found):
        return found
    if is_constant(cases) and type(sample) is not str and search.name not in _ECHOING:
        # A line number or a code may happen to equal something that was sent.
        return found if is_telling(sample) and found == Read("value", (0,)) else Const(sample)
    return found


def _spellings(suspect: Suspect, case: Case) -> Iterator[Expr]:
    """What a refusal says of the call in words of its own: the whole input, or the type of a value."""
    if case.call is None:
        return
    complaint = Complaint(case.call)
    # The input, or an object around it.
    outer = dict.fromkeys(
        place[:depth] for place, _ in case.call.scalars[-1:] for depth in range(1, len(place))
    )
    objects = [
        each
        for each in (Read("input"), *(Read("sent", at) for at in outer))
        if type(case.evaluate(each)) is dict
    ]
    whole = (apply("spelled", each, Const(notation)) for each in objects for notation in _NOTATIONS)
    yield from [each for each in whole if case.evaluate(each) in complaint.text][:1]
    if suspect.topic and suspect.topic.reason.endswith("type"):
        kinds = (apply("type_name", Read("value", (0,)), Const(dialect)) for dialect in TYPE_NAMES)
        known = case.binding(None, value=case.evaluate(suspect.guard.value))
        for each in [each for each in kinds if complaint.holds(known.evaluate(each))][:1]:
            yield apply("type_name", Read("input", suspect.member), each.arguments[1])


def _part(before: Expr, part: Expr, cases: Sequence[Case]) -> Expr:
    """One part of a message. Another call may not have it, or may have it as no text."""
    if isinstance(part, Const) or generates(part) or not is_scalar(recorded := cases[-1].evaluate(part)):
        return part
    if key_text(recorded).isdigit() and is_constant(cases):
        # A limit stays what it is, although the call sent the same number.
        is_limit = isinstance(before, Const) and _BEFORE_A_LIMIT.search(str(before.value))
        if is_limit or (reads(part, "input") and not is_telling(recorded)):
            return Const(key_text(recorded))
    return first(apply("spelled", part, Const("text")), Guess(Const(recorded), "refusal"))
