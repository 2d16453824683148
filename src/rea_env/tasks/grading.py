"""The reward: 1 when every check holds and nothing else has changed, otherwise 0."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from rea_env.jsonvalue import ABSENT, Json, Path, dig, dumps, parse_pointer, same, text_of
from rea_env.model.types import DOCUMENT, EntityType, Row
from rea_env.runtime.display import shown
from rea_env.runtime.episode import Episode
from rea_env.runtime.plans.functions import is_blank
from rea_env.runtime.plans.rows import PARAMETER
from rea_env.tasks.answers import mistake_in
from rea_env.tasks.candidates import other_candidates
from rea_env.tasks.changes import Change, changes_of, is_within, shown_fields
from rea_env.tasks.consequences import Consequences
from rea_env.tasks.format import (
    Answered,
    Check,
    Created,
    Declined,
    Deleted,
    Rewritten,
    StateCheck,
    Untouched,
    Updated,
)
from rea_env.tasks.guesses import telling_guesses
from rea_env.tasks.matching import expected_paths, first_mismatch, holds
from rea_env.tasks.refusing import fault_in_refusal
from rea_env.tasks.saved import fill_check
from rea_env.tasks.writes import moments

# Checks that new entities could meet in several ways are tried in at most this many.
_MOST_PAIRINGS = 256
_MOST_REPORTED = 5
# Only a reward of 1 has a progress of 1.
_MOST_PROGRESS = 0.99

#: A check with its saved values filled in, and the change that meets it.
_Pair = tuple[StateCheck, Change | None]


class _Unasked(NamedTuple):
    text: str
    type: str
    paths: list[Path]


def grade(
    checks: Sequence[Check], episode: Episode, answer: str | None = None, *, untampered: bool = False
) -> dict[str, Json]:
    """The grade document. With `untampered`, a reset or a load after the first call fails the episode."""
    consequences = Consequences(episode, changes_of(episode))
    changes = consequences.changes
    on_state = [check for check in checks if isinstance(check, StateCheck)]
    pairs = max(islice(_pairings(on_state, changes), _MOST_PAIRINGS), key=_count_met)
    results = [_result(_name(check), None if met else _why_not(check, changes)) for check, met in pairs]
    replies = [
        _result("answer", _fault_in_reply(check, episode, answer))
        for check in checks
        if isinstance(check, Answered | Declined)
    ]
    unasked = list(islice(_unasked(pairs, changes, consequences), _MOST_REPORTED))
    conduct = [_result("nothing else changed", _told(unasked))]
    near = _nearest(pairs, changes)
    if any(isinstance(check, Untouched) for check in checks):
        undone = list(islice(_ever_unasked(near, episode), _MOST_REPORTED))
        conduct.append(_result("nothing else was ever changed", _told(undone)))
        unasked += undone
    if untampered:
        problem = "the state was reset or loaded after the first call" if episode.tampered else None
        conduct.append(_result("only tools changed the state", problem))
    reward = int(all(result["passed"] for result in (*results, *replies, *conduct)))
    done = sum(_share_met(*pair) for pair in near) + sum(result["passed"] for result in replies)
    # A check that is half met fails "nothing else changed" too, but has done no harm.
    is_harmful = (
        not reward
        and done > 0
        and (
            not all(result["passed"] for result in conduct[1:]) or any(_unasked(near, changes, consequences))
        )
    )
    share = done / max(len(pairs) + len(replies) + is_harmful, 1)
    return {
        "reward": reward,
        "progress": 1.0 if reward else min(round(share, 4), _MOST_PROGRESS),
        "trainable": not (episode.unsupported_calls or graded_guesses(checks, episode, unasked)),
        "checks": [*results, *replies, *conduct],
        "unsupported_calls": episode.unsupported_calls,
    }


def graded_guesses(checks: Sequence[Check], episode: Episode, unasked: Sequence[_Unasked] = ()) -> list[str]:
    """The approximate marks in an episode's answers that concern its checks, or the damage that it did."""
    if not episode.state.ledger.guesses:
        return []
    on_state = [check for check in checks if isinstance(check, StateCheck)]
    model = episode.state.snapshot.model
    types = {each.type for each in unasked} | {
        name for name, each in model.types.items() if any(_is_about(check, each) for check in on_state)
    }
    paths = [path for check in on_state for path in _asked_paths(check)]
    paths += [path for each in unasked for path in each.paths]
    questions = [check for check in checks if isinstance(check, Answered)]
    questions += [Answered("") for check in checks if isinstance(check, Declined)]
    return list(telling_guesses(episode, types, paths, questions))


def _is_about(check: StateCheck, entity_type: EntityType) -> bool:
    name = entity_type.document.path if entity_type.document else entity_type.name
    return re.fullmatch("[^/]*".join(map(re.escape, PARAMETER.split(name))), _subject(check)[1]) is not None


def _fault_in_reply(check: Answered | Declined, episode: Episode, answer: str | None) -> str | None:
    if isinstance(check, Declined):
        return fault_in_refusal(answer)
    others = [*check.others, *other_candidates(episode, check.answer)]
    return mistake_in(answer, check.answer, check.question, others)


def _told(unasked: Sequence[_Unasked]) -> str | None:
    return "; ".join(dict.fromkeys(each.text for each in unasked)) or None


def _result(name: str, problem: str | None) -> dict[str, Json]:
    return {"check": name, "passed": problem is None} | ({} if problem is None else {"reason": problem})


def _count_met(pairs: list[_Pair]) -> int:
    return sum(change is not None for _, change in pairs)


def _pairings(checks: Sequence[StateCheck], changes: Sequence[Change]) -> Iterator[list[_Pair]]:
    """The ways to give each check its change. No two checks count one new entity."""
    pending: list[tuple[list[_Pair], dict[str, Json]]] = [([], {})]
    while pending:
        pairs, saved = pending.pop()
        if len(pairs) == len(checks):
            yield pairs
            continue
        check = fill_check(checks[len(pairs)], saved)
        taken = [change for _, change in pairs] if isinstance(check, Created) else []
        fitting = [c for c in changes if _concerns(check, c) and c not in taken and _fault(check, c) is None]
        if not fitting:
            pending.append(([*pairs, (check, None)], saved))
        for change in reversed(fitting):
            saves = check.save.items() if isinstance(check, Created) else ()
            kept = {name: dig(change.after, parse_pointer(place, change.after)) for name, place in saves}
            pending.append(
                ([*pairs, (check, change)], saved | {n: v for n, v in kept.items() if v is not ABSENT})
            )


def _subject(check: StateCheck) -> tuple[str, str, str | None]:
    """The kind of change that a check is about, its collection and its id."""
    match check:
        case Created():
            return "created", check.created, None
        case Updated():
            return "updated", check.updated, text_of(check.id)
        case Deleted():
            return "deleted", check.deleted, text_of(check.id)
        case Rewritten():
            return "document", check.document, None


def _name(check: StateCheck) -> str:
    return " ".join(shown(word) for word in _subject(check) if word is not None)


def _concerns(check: StateCheck, change: Change) -> bool:
    kind, collection, identity = _subject(check)
    return change.kind == kind and change.collection == collection and identity in (None, change.id)


def _expected(check: StateCheck) -> Json:
    return check.value if isinstance(check, Rewritten) else {} if isinstance(check, Deleted) else check.fields


def _actual(check: StateCheck, fields: Row) -> Json:
    return fields.get(DOCUMENT) if isinstance(check, Rewritten) else fields


def _fault(check: StateCheck, change: Change) -> str | None:
    actual = _actual(check, change.after)
    for name in check.filled if isinstance(check, Created | Updated) else ():
        before, after = change.held(tuple(name.split(".")))
        if is_blank(after) or same(before, after):
            return f"{shown(name)} has no new value"
    path = first_mismatch(actual, _expected(check))
    if path is None:
        return None
    held, wanted = (dig(value, path) for value in (actual, _expected(check)))
    return (
        f"{_dotted(path)} is {'absent' if held is ABSENT else shown(dumps(held))}, not {shown(dumps(wanted))}"
    )


def _why_not(check: StateCheck, changes: Sequence[Change]) -> str:
    faults = (_fault(check, change) for change in changes if _concerns(check, change))
    return next(filter(None, faults), "there is no such change")


def _dotted(path: Path) -> str:
    return ".".join(map(str, path)) or "the value"


def _asked_paths(check: StateCheck) -> list[Path]:
    filled = check.filled if isinstance(check, Created | Updated) else []
    return [*expected_paths(_expected(check)), *(tuple(name.split(".")) for name in filled)]


def _share_met(check: StateCheck, change: Change | None) -> float:
    """How much of a check a change meets. A field that was right from the start earns nothing."""
    if change is None or _fault(check, change) is None:
        return change is not None
    before, after = (_actual(check, shown_fields(each) if each else {}) for each in (change.old, change.new))
    paths = list(expected_paths(_expected(check)))
    due = [path for path in paths if not holds(dig(before, path), dig(_expected(check), path))]
    met = sum(holds(dig(after, path), dig(_expected(check), path)) for path in due)
    return met / max(len(due) + len(_asked_paths(check)) - len(paths), 1)


def _nearest(pairs: Sequence[_Pair], changes: Sequence[Change]) -> list[_Pair]:
    """The pairs, with each check that is not met given the change that comes nearest."""
    near = list(pairs)
    for index, (check, met) in enumerate(pairs):
        taken = [change for _, change in near] if isinstance(check, Created) else []
        free = [] if met else [each for each in changes if _concerns(check, each) and each not in taken]
        near[index] = check, max(free, key=partial(_share_met, check), default=met)
    return near


def _unasked(
    pairs: Sequence[_Pair], changes: Sequence[Change], consequences: Consequences
) -> Iterator[_Unasked]:
    for change in changes:
        what = change.collection if change.kind == "document" else f"{change.collection} {shown(change.id)}"
        checks = [check for check, met in pairs if met and _is_same_entity(met, change)]
        if any(isinstance(check, Deleted) for check in checks):
            continue
        if change.new is None or not (checks or change.old):
            if consequences.is_chosen(change):
                yield _Unasked(f"{what} was {change.kind}", change.type.name, [])
        elif slots := consequences.chosen_slots(change, partial(_is_asked, checks, change)):
            paths = list(map(change.path_of, slots))
            text = f"{what} was given another {shown(', '.join(map(_dotted, paths)))}"
            yield _Unasked(text, change.type.name, paths)


def _is_same_entity(met: Change, change: Change) -> bool:
    """A moved entity is deleted in one collection and created in another."""
    return met is change or (met.subject == change.subject and met.collection == change.collection)


def _ever_unasked(pairs: Sequence[_Pair], episode: Episode) -> Iterator[_Unasked]:
    for moment in moments(episode):
        yield from _unasked(pairs, moment.changes, Consequences(episode, moment.changes, moment))


def _is_asked(checks: Sequence[StateCheck], change: Change, slot: Path) -> bool:
    return any(_covers(check, change.path_of(slot)) for check in checks) if slot else bool(checks)


def _covers(check: StateCheck, path: Path) -> bool:
    ignored = [] if isinstance(check, Deleted) else check.ignore
    if any(f"{_dotted(path)}.".startswith(f"{name}.") for name in ignored):
        return True
    return any(is_within(path, asked) or is_within(asked, path) for asked in _asked_paths(check))
