"""The reward: 1 when every check holds and nothing else has changed, otherwise 0."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from rea_env.jsonvalue import ABSENT, Json, Path, dig, dumps, parse_pointer, text_of
from rea_env.model.types import DOCUMENT
from rea_env.runtime.display import shown
from rea_env.runtime.episode import Episode
from rea_env.tasks.answers import mistake_in
from rea_env.tasks.candidates import other_candidates
from rea_env.tasks.changes import Change, changes_of, is_within
from rea_env.tasks.consequences import Consequences
from rea_env.tasks.format import Answered, Check, Created, Deleted, Rewritten, StateCheck, Updated
from rea_env.tasks.matching import expected_paths, first_mismatch
from rea_env.tasks.saved import fill_check

# Checks that new entities could meet in several ways are tried in at most this many.
_MOST_PAIRINGS = 256
_MOST_REPORTED = 5

#: A check with its saved values filled in, and the change that meets it.
_Pair = tuple[StateCheck, Change | None]


def grade(
    checks: Sequence[Check], episode: Episode, answer: str | None = None, *, untampered: bool = False
) -> dict[str, Json]:
    """The grade document. With `untampered`, a reset or a load after the first call fails the episode."""
    changes = changes_of(episode)
    on_state = [check for check in checks if not isinstance(check, Answered)]
    pairs = max(islice(_pairings(on_state, changes), _MOST_PAIRINGS), key=_count_met)
    results = [_result(_name(check), None if met else _why_not(check, changes)) for check, met in pairs]
    for check in checks:
        if isinstance(check, Answered):
            others = [*check.others, *other_candidates(episode, check.answer)]
            results.append(_result("answer", mistake_in(answer, check.answer, check.question, others)))
    unasked = list(islice(_unasked(pairs, changes, Consequences(episode, changes)), _MOST_REPORTED))
    results.append(_result("nothing else changed", "; ".join(unasked) or None))
    if untampered:
        problem = "the state was reset or loaded after the first call" if episode.tampered else None
        results.append(_result("only tools changed the state", problem))
    return {
        "reward": int(all(result["passed"] for result in results)),
        "checks": results,
        "unsupported_calls": episode.unsupported_calls,
    }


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


def _fault(check: StateCheck, change: Change) -> str | None:
    actual = change.after.get(DOCUMENT) if isinstance(check, Rewritten) else change.after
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


def _unasked(pairs: Sequence[_Pair], changes: Sequence[Change], consequences: Consequences) -> Iterator[str]:
    for change in changes:
        what = change.collection if change.kind == "document" else f"{change.collection} {shown(change.id)}"
        checks = [check for check, met in pairs if met is change]
        if not checks and not (change.old and change.new):
            if consequences.is_chosen(change):
                yield f"{what} was {change.kind}"
        elif change.new is not None:
            paths = map(change.path_of, consequences.chosen_slots(change))
            if extra := [path for path in paths if not any(_covers(check, path) for check in checks)]:
                yield f"{what} was given another {shown(', '.join(map(_dotted, extra)))}"


def _covers(check: StateCheck, path: Path) -> bool:
    ignored = [] if isinstance(check, Deleted) else check.ignore
    if any(f"{_dotted(path)}.".startswith(f"{name}.") for name in ignored):
        return True
    return any(is_within(path, asked) or is_within(asked, path) for asked in expected_paths(_expected(check)))
