"""Laying each of a tool's recorded refusals to a condition.

`POST /issues {}` got 422 "title is required". Of the suspects, the conditions that could explain that,
"title is absent" held for no accepted call and is named by the message, so it gets that reply.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from http import HTTPStatus
from typing import NamedTuple

from rea_env.jsonvalue import ABSENT, Path, leaves
from rea_env.learn.explain.cases import Case
from rea_env.learn.observe.calls import Call, carriers
from rea_env.learn.planning.draft import Draft
from rea_env.learn.planning.refusals.blame import Culprit, culprits
from rea_env.learn.planning.refusals.complaints import Complaint, headings
from rea_env.learn.planning.refusals.entities import about_entities
from rea_env.learn.planning.refusals.members import about_members
from rea_env.learn.planning.refusals.rewording import narrowed
from rea_env.learn.planning.refusals.suspects import Suspect, Topic, Trial
from rea_env.learn.planning.refusals.values import about_values
from rea_env.learn.planning.refusals.wording import reply_to
from rea_env.learn.planning.stage import Stage
from rea_env.model.expressions import Choice, Const, Expr, Guess, Read, apply
from rea_env.model.plans import Guard, Reply


class Verdict(NamedTuple):
    """A suspect that recorded refusals were laid to, as other tools may borrow it."""

    trial: Trial
    suspect: Suspect
    reply: Reply
    topic: Topic
    complaint: Complaint
    #: Whether no other suspect shares the blame. If one does, the reply speaks of both.
    alone: bool


class Findings(NamedTuple):
    """What one tool's own calls show of its refusals."""

    trial: Trial
    #: The guard of each that was blamed has a reply.
    suspects: tuple[Suspect, ...]
    verdicts: tuple[Verdict, ...]
    #: The refusals that no condition explains.
    unexplained: tuple[Complaint, ...]


class _Conviction(NamedTuple):
    """The refused calls that one suspect is blamed for."""

    cases: tuple[Case, ...]
    complaint: Complaint
    #: The other members that those refusals speak of.
    others: list[str]


def find_refusals(stage: Stage, draft: Draft, calls: list[Call]) -> Findings:
    passed = [case for call in calls if not call.failed for case in _cases(stage, draft, call)]
    refused = {call: (_cases(stage, draft, call), Complaint(call)) for call in calls if call.failed}
    failed = [(case, complaint) for cases, complaint in refused.values() for case in cases]
    trial = Trial(stage, draft, passed, failed)
    suspects = [*about_entities(trial), *about_members(trial), *about_values(trial)]
    convictions: dict[int, _Conviction] = {}
    rivals: dict[int, list[Expr]] = {}
    unexplained = []
    for call, (cases, complaint) in refused.items():
        blamed = culprits(trial, suspects, cases, complaint)
        if not blamed and call.scalars and complaint.status < HTTPStatus.INTERNAL_SERVER_ERROR:
            unexplained.append(complaint)
            # The same call may have been accepted at another time, when the state was ready for it.
            if not trial.clears((repeated := _as_recorded(call)).guard.when):
                blamed = [Culprit(len(suspects), cases[0])]
                suspects.append(repeated)
        words = list(dict.fromkeys(suspects[each.position].word for each in blamed))
        if len(words) > 1:
            together = apply("all", *(suspects[each.position].guard.when for each in blamed))
            convictions[len(suspects)] = _Conviction((blamed[0].case,), complaint, [])
            suspects.append(Suspect(Guard("required", " and ".join(words), together, None), joint=True))
        for position, case, tied in blamed:
            rivals[position] = [each for each in rivals.get(position, tied) if each in tied]
            own, filed = suspects[position].word, _filed_under(call)
            others = [word for word in dict.fromkeys(words + filed if own in filed else words) if word != own]
            known = convictions.get(position)
            # A refusal about the member alone shows its wording better than one about several.
            if known is None or len(others) < len(known.others):
                convictions[position] = _Conviction((case,), complaint, others)
            elif others == known.others:
                convictions[position] = known._replace(cases=(*known.cases, case))
    verdicts = []
    for position, conviction in convictions.items():
        reply, alone = _reply(stage, suspects[position], conviction)
        guard = _contested(replace(suspects[position].guard, reply=reply), rivals.get(position, []))
        suspect = suspects[position] = replace(suspects[position], guard=guard)
        if suspect.topic:
            verdicts.append(Verdict(trial, suspect, reply, suspect.topic, conviction.complaint, alone))
    return Findings(trial, tuple(suspects), tuple(verdicts), tuple(unexplained))


def _contested(guard: Guard, rivals: list[Expr]) -> Guard:
    """That a name was taken in its own folder does not show that it is in another, so that is marked."""
    if not rivals:
        return guard
    doubt = Guess(guard.value, f"whether {guard.subject} may repeat here")
    return replace(guard, value=Choice(apply("all", *rivals), (("true", guard.value),), doubt))


def _filed_under(call: Call) -> list[str]:
    """The names that a refusal files its messages under, also those for which no suspect was found."""
    return [names[-1] for path, _ in leaves(call.body) if (names := list(headings(path)))]


def _reply(stage: Stage, suspect: Suspect, conviction: _Conviction) -> tuple[Reply, bool]:
    """The reply to a suspect's refusals, less what it says of other members, and whether all that is gone."""
    reply = reply_to(stage, suspect, list(conviction.cases))
    if not conviction.others:
        return reply, True
    body = narrowed(reply.body, suspect.word, conviction.others)
    return replace(reply, body=body), body != reply.body


def _cases(stage: Stage, draft: Draft, call: Call) -> list[Case]:
    context, source = stage.before(call), dict(draft.plan.address).get("input")
    bound = list(draft.address.bind(context, call))
    if call.failed and not bound:
        bound = [{"sent": call.sent}]
    cases = [Case(context, variables, call.body, call) for variables in bound]
    for case in cases:
        case.variables["input"] = case.evaluate(source) if source else ABSENT
    return cases


def _as_recorded(call: Call) -> Suspect:
    """A refusal that nothing explains is given for the very same call."""
    same = [apply("equal", Read("sent", place), Const(value)) for place, value in _arguments(call)]
    return Suspect(Guard("invalid", "call", apply("all", *same), None))


def _arguments(call: Call) -> Iterator[tuple[Path, object]]:
    carried = carriers(call.tool)
    for part in ("path", "query", "body"):
        value = call.sent.get(part, ABSENT)
        if type(value) is dict and any(place[0] == part for place in carried):
            yield from (
                ((part, name), member) for name, member in value.items() if (part, name) not in carried
            )
        elif value is not ABSENT:
            yield (part,), value
