"""Members whose effect depends on how they are sent: `5` or `{"increment": 5}`, `op: add` or `op: remove`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from rea_env import lexicon
from rea_env.jsonvalue import Json, Path, dig
from rea_env.learn.planning.subjects import Act
from rea_env.model.expressions import Choice, Const, Expr, Guess, Read, Unknown, apply, reads
from rea_env.runtime.store import key_text

#: The value that some acts, all of which send the member, give to the field.
Explainer = Callable[[Sequence[Act]], Expr | None]

_OPERATOR_NAMES = frozenset({"op", "operation", "operator", "action", "mode", "method"})
_ADDING = frozenset({"add", "append", "push", "connect", "attach", "link"})


def by_operator(
    member: Path, acts: Sequence[Act], previous: Expr | None, explained: Explainer
) -> Expr | None:
    """One explanation for each way in which a member was sent, if the ways differ."""
    for switch, inside in _switches(member, acts):
        groups: dict[str, list[Act]] = {}
        for act in acts:
            groups.setdefault(key_text(act.case.evaluate(switch)), []).append(act)
        if len(groups) < 2:
            continue
        branches = {}
        for word, group in groups.items():
            if value := explained(group) or by_operator(member, group, previous, explained):
                branches[word] = _adding(word, value, previous)
        if len(branches) < len(groups) or all(isinstance(value, Const) for value in branches.values()):
            continue
        name = lexicon.last_name(member)
        plain = next((value for value in branches.values() if not reads(value, "old")), None)
        otherwise = Guess(plain, name) if plain and not inside else Unknown(f"this form of {name}")
        return Choice(switch, tuple(branches.items()), otherwise)
    return None


def _switches(member: Path, acts: Sequence[Act]) -> Iterator[tuple[Expr, bool]]:
    """What may choose the effect, and whether that lies inside the member."""
    sent = Read("input", member)
    yield apply("kind", sent), True
    for holder in (member, member[:-1]):
        for name in dict.fromkeys(name for act in acts for name in _operators(dig(act.input, holder))):
            yield Read("input", (*holder, name)), holder == member
    yield apply("member_names", sent), True


def _operators(value: Json) -> list[str]:
    if type(value) is not dict:
        return []
    return [name for name in value if lexicon.plain(name) in _OPERATOR_NAMES and type(value[name]) is str]


def _adding(word: str, value: Expr, previous: Expr | None) -> Expr:
    """Adding to an empty list looks like replacing it."""
    if previous is None or reads(value, "old") or _ADDING.isdisjoint(lexicon.words(word)):
        return value
    return apply("merge", previous, value, Const(()))
