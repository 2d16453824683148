"""A draft's guards: its own refusals, those that it borrows, and the order in which it checks them.

`PATCH /notes/9 {"title": ""}` gets 404 when note 9 is missing, though its title would be refused as well.
"""

from __future__ import annotations

from dataclasses import replace

from rea_env.learn.planning.refusals.lending import Lender
from rea_env.learn.planning.refusals.suspects import Suspect
from rea_env.learn.planning.refusals.verdicts import Findings
from rea_env.learn.planning.risks import risks_of
from rea_env.model.expressions import Guess, reads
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


def guarded(findings: Findings, lender: Lender) -> Plan:
    trial, suspects, draft = findings.trial, findings.suspects, findings.trial.draft
    ranked = [(_check_rank(guard, None, 1), guard) for guard in lender.shared_with(trial)]
    unconvicted = []
    for suspect in suspects:
        if suspect.guard.reply:
            ranked.append((_check_rank(suspect.guard, suspect, 0), suspect.guard))
        else:
            guard = lender.guard_for(trial, suspect) or (suspect.guard if suspect.blocks else None)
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
        judged = (place for guard in guards if guard.kind == "stale" for place in reads(guard.when, "sent"))
        words = {**words, **{str(place[1]): None for place in judged if place[0] == "query"}}
    risks = risks_of(findings, unconvicted, lender) if draft.plan.writes else ()
    return replace(draft.plan, guards=tuple(guards), risks=risks, query_words=words)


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
