"""When the application refuses a call, and how.

`POST /issues {}` got 422 "title is required". Of the suspects, the conditions that could explain that,
"title is absent" held for no accepted call and is named by the message, so it becomes a guard.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from http import HTTPStatus
from typing import NamedTuple

from rea_env.jsonvalue import ABSENT, Path
from rea_env.learn.explain.cases import Case
from rea_env.learn.observe.calls import Call, carriers
from rea_env.learn.planning.draft import Draft
from rea_env.learn.planning.refusals.blame import culprits
from rea_env.learn.planning.refusals.complaints import Complaint
from rea_env.learn.planning.refusals.entities import about_entities
from rea_env.learn.planning.refusals.lending import Lender, Verdict
from rea_env.learn.planning.refusals.members import about_members
from rea_env.learn.planning.refusals.rewording import narrowed
from rea_env.learn.planning.refusals.suspects import Suspect, Trial
from rea_env.learn.planning.refusals.values import about_values
from rea_env.learn.planning.refusals.wording import reply_to
from rea_env.learn.planning.risks import risks_of
from rea_env.learn.planning.stage import Stage
from rea_env.model.expressions import Const, Guess, Read, apply, reads
from rea_env.model.plans import Guard, GuardKind, Plan

_CHECK_ORDER: tuple[GuardKind, ...] = (
    "missing",
    "state",
    "required",
    "invalid",
    "dangling",
    "stale",
    "duplicate",
)
#: The subject of a guard that repeats a refusal which nothing explains.
_WHOLE_CALL = "call"


class _Conviction(NamedTuple):
    """The refused calls that one suspect is blamed for."""

    cases: tuple[Case, ...]
    complaint: Complaint
    #: The other members that those refusals speak of.
    others: list[str]


class Guards:
    """Learns each tool's refusals, and then lends them to the tools that recorded none of their own."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._trials: dict[str, tuple[Trial, list[Suspect]]] = {}
        self._lender = Lender()

    def learn(self, draft: Draft, calls: list[Call]) -> None:
        passed = [case for call in calls if not call.failed for case in self._cases(draft, call)]
        refused = {call: (self._cases(draft, call), Complaint(call)) for call in calls if call.failed}
        failed = [(case, complaint) for cases, complaint in refused.values() for case in cases]
        trial = Trial(self._stage, draft, passed, failed)
        suspects = [*about_entities(trial), *about_members(trial), *about_values(trial)]
        convictions: dict[int, _Conviction] = {}
        for call, (cases, complaint) in refused.items():
            blamed = culprits(trial, suspects, cases, complaint)
            if not blamed and call.scalars and complaint.status < HTTPStatus.INTERNAL_SERVER_ERROR:
                blamed = [(len(suspects), cases[0])]
                suspects.append(_as_recorded(call))
            words = list(dict.fromkeys(suspects[position].word for position, _ in blamed))
            if len(words) > 1:
                together = apply("all", *(suspects[position].guard.when for position, _ in blamed))
                convictions[len(suspects)] = _Conviction((blamed[0][1],), complaint, [])
                suspects.append(Suspect(Guard("required", " and ".join(words), together, None), joint=True))
            for position, case in blamed:
                others, known = (
                    [word for word in words if word != suspects[position].word],
                    convictions.get(position),
                )
                # A refusal about the member alone shows its wording better than one about several.
                if known is None or len(others) < len(known.others):
                    convictions[position] = _Conviction((case,), complaint, others)
                elif others == known.others:
                    convictions[position] = known._replace(cases=(*known.cases, case))
        for position, conviction in convictions.items():
            suspects[position] = self._with_reply(trial, suspects[position], conviction)
        self._trials[draft.plan.tool] = trial, suspects

    def _with_reply(self, trial: Trial, suspect: Suspect, conviction: _Conviction) -> Suspect:
        """A suspect with the reply to its refusals, less what that says of other members."""
        cases, complaint, others = conviction
        reply = reply_to(self._stage, suspect, list(cases))
        body = narrowed(reply.body, suspect.word, others) if others else reply.body
        alone, reply = not others or body != reply.body, replace(reply, body=body)
        suspect = replace(suspect, guard=replace(suspect.guard, reply=reply))
        if suspect.topic:
            self._lender.add(Verdict(trial, suspect, reply, suspect.topic, complaint, alone))
        return suspect

    def added_to(self, draft: Draft) -> Plan:
        trial, suspects = self._trials[draft.plan.tool]
        ranked = [(_check_rank(guard, None, 1), guard) for guard in self._lender.shared_with(trial)]
        unconvicted = []
        for suspect in suspects:
            if suspect.guard.reply:
                ranked.append((_check_rank(suspect.guard, suspect, 0), suspect.guard))
            else:
                guard = self._lender.guard_for(trial, suspect) or (suspect.guard if suspect.blocks else None)
                if guard and not trial.clears(guard.when):
                    ranked.append((_check_rank(guard, suspect, 2), guard))
                else:
                    unconvicted.append(suspect)
        guards: list[Guard] = []
        for _, guard in sorted(ranked, key=lambda pair: pair[0]):
            if all(guard.when != earlier.when for earlier in guards):
                guards.append(guard)
        words = draft.plan.query_words
        if words is not None:
            # A revision in the query may have any value, since its guard judges it.
            judged = (
                place for guard in guards if guard.kind == "stale" for place in reads(guard.when, "sent")
            )
            words = {**words, **{str(place[1]): None for place in judged if place[0] == "query"}}
        unexplained = (guard.reply.status for guard in guards if guard.subject == _WHOLE_CALL and guard.reply)
        risks = risks_of(trial, unconvicted, HTTPStatus.CONFLICT in unexplained) if draft.plan.writes else ()
        return replace(draft.plan, guards=tuple(guards), risks=risks, query_words=words)

    def _cases(self, draft: Draft, call: Call) -> list[Case]:
        context, source = self._stage.before(call), dict(draft.plan.address).get("input")
        bound = list(draft.address.bind(context, call))
        if call.failed and not bound:
            bound = [{"sent": call.sent}]
        cases = [Case(context, variables, call.body, call) for variables in bound]
        for case in cases:
            case.variables["input"] = case.evaluate(source) if source else ABSENT
        return cases


def _check_rank(guard: Guard, suspect: Suspect | None, distance: int) -> tuple[int, ...]:
    """The order in which a plan tries its guards. `distance` is 0 for its own, 1 shared, 2 lent."""
    reason = suspect.topic.reason if suspect and suspect.topic else None
    if guard.kind == "missing":
        # Each entity is looked for before the one inside it.
        return (0,)
    # A guard without a reply can only give up, so it waits for those that can answer.
    by_analogy = guard.reply is not None and isinstance(guard.reply.body, Guess) and distance > 1
    rank = _CHECK_ORDER.index(guard.kind)
    return (
        1,
        guard.reply is None,
        reason != "wrapper",
        by_analogy,
        rank,
        not (suspect and suspect.joint),
        distance,
    )


def _as_recorded(call: Call) -> Suspect:
    """A refusal that nothing explains is given for the very same call."""
    same = [apply("equal", Read("sent", place), Const(value)) for place, value in _arguments(call)]
    return Suspect(Guard("invalid", _WHOLE_CALL, apply("all", *same), None))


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
