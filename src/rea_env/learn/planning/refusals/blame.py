"""Which of the conditions that held for a refused call was the reason."""

from __future__ import annotations

from http import HTTPStatus
from typing import NamedTuple

from rea_env import lexicon
from rea_env.learn.explain.cases import Case
from rea_env.learn.planning.refusals.complaints import Complaint, Mention
from rea_env.learn.planning.refusals.suspects import Suspect, Trial
from rea_env.learn.ranking import Alternative, Cost, ranked
from rea_env.model.expressions import Expr
from rea_env.model.plans import GuardKind

_BLAME_ORDER: tuple[GuardKind, ...] = (
    "missing",
    "stale",
    "dangling",
    "duplicate",
    "invalid",
    "state",
    "required",
)
_CUES = {
    "duplicate": r"already|exists|taken|unique|duplicate|conflict|in use",
    "required": r"required|missing|mandatory|blank|empty|must (?:be defined|specify|supply)|not present",
    "dangling": r"not found|no such|not exist|unknown|foreign key",
    "referred": r"in use|used by|referenc|child|not empty|foreign key|assigned|depend",
    "state": r"already|cannot|can't|not allowed|no longer",
}


class Culprit(NamedTuple):
    position: int
    case: Case
    #: The conditions of the suspects that fit the refusal as well.
    rivals: tuple[Expr, ...] = ()


def culprits(trial: Trial, suspects: list[Suspect], cases: list[Case], complaint: Complaint) -> list[Culprit]:
    """The likeliest reason for a refusal; or, when it names several missing members, each of them."""
    possible = []
    for position, suspect in enumerate(suspects):
        if suspect.statuses and complaint.status not in suspect.statuses:
            continue
        case = next((case for case in cases if case.evaluate(suspect.guard.when) is True), None)
        if case is None:
            continue
        mention, cued = _mention(suspect, case, complaint), _is_cued(suspect, complaint)
        # That an entity is in use is often said without saying by what.
        backing = mention + (cued and _reason(suspect) == "referred")
        # "Already exists" is not said of a member that merely happens to be left out.
        is_about_another = not (mention or cued) and _reason(suspect) == "required" and _cues_any(complaint)
        if backing >= suspect.needs and cued >= suspect.needs_cue and not is_about_another:
            cost = _cost(trial, suspect, mention + cued)
            possible.append(Alternative((position, mention, case, mention + cued), cost))
    sound = [each.value for each in ranked(possible) if not each.cost.mistakes]
    if not sound:
        return []
    best, clearest, case, strongest = sound[0]
    if clearest and _reason(suspects[best]) == "required":
        omitted: dict[str, Culprit] = {}
        for position, mention, each, _ in sound:
            if _reason(suspects[position]) == "required" and mention >= clearest:
                omitted.setdefault(suspects[position].word, Culprit(position, each))
        return list(omitted.values())
    guards = [suspects[position].guard for position, *_, backing in sound if backing == strongest]
    rivals = [each.when for each in guards[1:] if each.kind == guards[0].kind == "duplicate"]
    return [Culprit(best, case, tuple(rivals))]


def _mention(suspect: Suspect, case: Case, complaint: Complaint) -> Mention:
    quoted = case.evaluate(suspect.guard.value)
    if suspect.guard.kind != "state" and quoted and complaint.quotes(quoted[0]):
        return Mention.CLEAR
    return complaint.mention(suspect.word)


def _reason(suspect: Suspect) -> str:
    return suspect.topic.reason if suspect.topic else suspect.guard.kind


def _is_cued(suspect: Suspect, complaint: Complaint) -> bool:
    """Whether a refusal has the words, or the status, that such a reason usually has."""
    reason = _reason(suspect)
    if complaint.status == HTTPStatus.CONFLICT and reason in ("duplicate", "referred", "state"):
        return True
    return reason in _CUES and complaint.says(_CUES[reason])


def _cues_any(complaint: Complaint) -> bool:
    return complaint.status == HTTPStatus.CONFLICT or any(map(complaint.says, _CUES.values()))


def _cost(trial: Trial, suspect: Suspect, backing: int) -> Cost:
    """A suspect is mistaken if its condition also held for a call that was accepted."""
    guard = suspect.guard
    certain = guard.kind in ("missing", "stale") or _reason(suspect) in ("hidden", "wrapper")
    member = (trial.draft.plan.members or {}).get(suspect.word)
    # Of several members that are missing or taken, the one that an entity is known by is the likeliest.
    minor = not (member and member.required), lexicon.key_rank(suspect.word) is None
    weighed = minor if guard.kind in ("required", "duplicate") else ()
    shortfalls = not certain, -backing, _BLAME_ORDER.index(guard.kind), suspect.doubtful, *weighed
    return Cost(trial.clears(guard.when), shortfalls)
