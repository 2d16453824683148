"""Values that depend on a flag or on one of a few words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rea_env import lexicon
from rea_env.jsonvalue import Json
from rea_env.learn.explain.atoms import Atom, atoms
from rea_env.learn.explain.cases import Case, Explain, Search, holds_entities, is_constant, is_word
from rea_env.learn.values import is_moment, is_opaque, is_telling
from rea_env.model.expressions import Choice, Expr, Guess, Read, generates, walk
from rea_env.runtime.store import key_text

_MOST_BRANCHES = 4
_MOST_TRIES = 6
# A status is a short word, or a code below this.
_LONGEST_WORD, _CODES = 23, 8

#: Cases by the text of the flag that splits them.
Groups = dict[str, list[Case]]


def choices(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    if not search.may_branch or len(cases) < 2 or is_constant(cases):
        return
    if type(cases[0].value) is int and lexicon.is_counter(search.name):
        return
    flags = {
        atom.expression: atom
        for case in (cases[0], cases[-1])
        for atom in atoms(case, search)
        if _is_flag(atom)
    }
    splits = []
    for expression, atom in flags.items():
        groups = _split(cases, expression)
        if len(groups) > 1 and _is_credible(groups, atom, search):
            mixed = sum(len({_look(case) for case in group}) > 1 for group in groups.values())
            splits.append(((mixed, len(groups), atom.hops), expression, groups))
    inner = replace(search, may_branch=False, may_guess=False, quorum=1.0)
    for _, expression, groups in sorted(splits, key=lambda split: split[0])[:_MOST_TRIES]:
        branches = _branches(groups, inner, explain)
        if len({repr(branch) for _, branch in branches}) > 1:
            otherwise = Guess(search.previous or branches[0][1], search.name)
            yield Choice(expression, tuple(branches), otherwise)


def _split(cases: Sequence[Case], flag: Expr) -> Groups:
    """The cases by a flag's value. Empty when it has too many values to be a flag."""
    groups: Groups = {}
    for case in cases:
        # Each field of a type meets the same flags. An entry keeps its flag alive, so the id is never reused.
        if id(flag) not in case.memo:
            case.memo[id(flag)] = flag, key_text(case.evaluate(flag))
        groups.setdefault(case.memo[id(flag)][1], []).append(case)
        if len(groups) > _MOST_BRANCHES:
            return {}
    return groups


def _branches(groups: Groups, search: Search, explain: Explain) -> list[tuple[str, Expr]]:
    """An expression for each group, the largest first. Empty when any group has none."""
    branches = []
    for text, group in sorted(groups.items(), key=lambda pair: -len(pair[1])):
        if (branch := explain(group, search)) is None:
            return []
        # What one entity alone holds, such as a list of its own children, says nothing of the next.
        is_one_cases = len(group) == 1 and _is_content(group[0].value) and not _has_a_source(branch)
        branches.append((text, Guess(branch, search.name) if is_one_cases else branch))
    return branches


def _is_content(value: Json) -> bool:
    return holds_entities(value) or (is_telling(value) and not is_word(value))


def _has_a_source(value: Expr) -> bool:
    return generates(value) or any(isinstance(node, Read) for node in walk(value))


def _is_flag(atom: Atom) -> bool:
    value = atom.value
    word = (
        type(value) is str and 0 < len(value) <= _LONGEST_WORD and " " not in value and not is_opaque(value)
    )
    return (
        type(value) is bool
        or (word and not is_moment(value))
        or (type(value) is int and 0 <= value < _CODES and lexicon.key_rank(atom.name) is None)
    )


def _look(case: Case) -> tuple[type, object]:
    value = case.value
    return type(value), value if type(value) is bool else None


def _is_credible(groups: Groups, atom: Atom, search: Search) -> bool:
    """A few cases can be split by anything, unless the word that splits them names the field."""
    switch = atom.sent and type(atom.value) is bool and lexicon.alike(atom.name, search.name)
    if switch or any(lexicon.alike(text, search.name) for text in groups):
        return True
    sizes = sorted(map(len, groups.values()))
    values = [case.value for group in groups.values() for case in group]
    unusual = len(values) - max(map(values.count, values))
    return sum(sizes) >= 2 * len(sizes) + 1 and sizes[-2] >= 2 and unusual >= 2
