"""Text put together from other values: URLs, full names, messages."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from rea_env import lexicon
from rea_env.jsonvalue import Json
from rea_env.learn.explain.atoms import Atom, anchors, atoms
from rea_env.learn.explain.cases import Case, Explain, Search, fits, is_constant
from rea_env.learn.explain.copies import respelled
from rea_env.learn.values import UUID, is_moment, is_opaque, is_scalar, is_telling, token_pattern
from rea_env.model.expressions import Apply, Array, Const, Expr, Object, Read, Token, apply, reads
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.store import key_text

Part = str | Expr

_WORD = re.compile(rf"({UUID.pattern}|[A-Za-z0-9]{{12,}})")
_LONGEST = 4000
_ANCHORS = 4
_SAMPLE = 24
# Titles are respelled into slugs and URLs; whole descriptions are not.
_LONGEST_RESPELLED = 200
# A shorter piece may lie inside a word by chance, so it must stand alone.
_UNMISTAKABLE = 12


def concatenations(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    if any(
        type(case.value) is not str or not 0 < len(case.value) < _LONGEST or is_moment(case.value)
        for case in cases
    ):
        return
    constant = is_constant(cases)
    if constant and search.purpose == "rule":
        return
    for anchor in anchors(cases, _ANCHORS):
        pieces = [
            piece
            for atom in atoms(anchor, search)
            for piece in _pieces(atom, anchor.value, constant, len(cases))
        ]
        pieces = [(text, expression) for text, expression in pieces if _is_in_most(expression, cases, search)]
        if not pieces:
            if search.purpose != "rule" and not is_opaque(anchor.value):
                yield from _with_tokens([anchor.value], cases, search)
            return
        for parts in _cuts(anchor.value, sorted(pieces, key=lambda piece: -len(piece[0]))):
            if fits(expression := _joined(parts), cases, search):
                yield expression
            elif search.purpose != "rule":
                yield from _with_tokens(parts, cases, search)


def excerpts(cases: Sequence[Case], search: Search, explain: Explain) -> Iterator[Expr]:
    """Text that another value holds between fixed ends, as markup holds its source or a URL an id."""
    anchor = anchors(cases)[0]
    if type(anchor.value) is not str or not is_telling(anchor.value) or is_constant(cases):
        return
    for atom in atoms(anchor, search):
        if type(atom.value) is str and anchor.value in atom.value and not atom.hops:
            before, _, after = atom.value.rpartition(anchor.value)
            if fits(inner := apply("between", atom.expression, Const(before), Const(after)), cases, search):
                yield inner


def with_names(value: Apply, cases: Sequence[Case], search: Search) -> Expr:
    """A concatenation whose fixed text gives way to the names in it that never happened to vary.

    If every recorded label is in one repository, `"/repos/tides/labels/" + id` fits them all.
    """
    parts: list[Part] = [
        key_text(each.value) if isinstance(each, Const) else each for each in value.arguments
    ]
    for atom in atoms(cases[0], search):
        is_name = (
            type(atom.value) is str and is_telling(atom.value) and lexicon.key_rank(atom.name) is not None
        )
        if is_name and atom.hops <= 1 and all(case.evaluate(atom.expression) == atom.value for case in cases):
            parts = _cut(parts, _pattern_of(atom.value, True), atom.expression, True)
    return _joined(parts)


def about_this(case: Case, search: Search) -> Expr:
    """A recorded value in which the key of the case's entity gives way to that of the call's.

    `{"href": "/tickets/19"}` must not be said of ticket 5, however little else is known of it.
    """
    this = case.variables.get("this")
    key = this.type.key[-1] if type(this) is Entity and this.type.key else None
    if key is None or (search.readable is not None and key not in search.readable):
        return Const(case.value)
    own, source = key_text(case.evaluate(Read("this", key))), Read("this", key)

    def rebuilt(value: Json, name: str) -> Expr:
        if type(value) is dict:
            members = tuple((each, rebuilt(value[each], each)) for each in value)
            found: Expr = Object(members)
        elif type(value) is list:
            found = Array(tuple(rebuilt(each, name) for each in value))
        elif type(value) is str and value != own:
            found = _joined(_cut([value], _pattern_of(own, True), source, True))
        elif key_text(value) == own and (is_telling(value) or lexicon.is_id(name)):
            found = apply("text" if type(value) is str else "number", source)
        else:
            return Const(value)
        return found if reads(found, "this") else Const(value)

    return rebuilt(case.value, search.name)


def _pieces(atom: Atom, value: str, constant: bool, count: int) -> Iterator[tuple[str, Expr]]:
    if not is_scalar(atom.value):
        return
    # When nothing varies, only what the caller chose or what one entity alone holds can be told from chance.
    if constant and not (atom.sent or (count == 1 and not atom.hops and is_telling(atom.value))):
        return
    text = key_text(atom.value)
    if text in value:
        yield text, atom.expression
    elif (
        type(atom.value) is str
        and len(text) < _LONGEST_RESPELLED
        and not atom.hops
        and text[:1].lower() in value.lower()
    ):
        for name in ("slug", "lower", "quote", "escape"):
            if len(piece := respelled(name, text)) > 2 and piece in value:
                yield piece, apply(name, atom.expression)
                return


def _is_in_most(expression: Expr, cases: Sequence[Case], search: Search) -> bool:
    values = [(case.evaluate(expression), case.value) for case in cases[:_SAMPLE]]
    known = [(key_text(part), whole) for part, whole in values if is_scalar(part)]
    if len(known) < (min(2, len(values)) if search.purpose == "rule" else len(values)):
        return False
    chosen = search.purpose != "rule" and any(reads(expression, name) for name in ("sent", "input", "value"))
    varies = len({part for part, _ in known}) > 1 or len({whole for _, whole in known}) == 1
    varies = varies or (chosen and is_telling(known[0][0]))
    return varies and sum(part in whole for part, whole in known) >= search.quorum * len(known)


def _cuts(value: str, pieces: list[tuple[str, Expr]]) -> Iterator[list[Part]]:
    """The text with the pieces cut out of it. A number may also be part of an address or a version."""
    for every in (True, False):
        parts: list[Part] = [value]
        for text, expression in pieces:
            parts = _cut(parts, _pattern_of(text, every), expression, every)
        if any(type(part) is not str for part in parts):
            yield parts


def _pattern_of(text: str, every: bool) -> re.Pattern[str]:
    if len(text) >= _UNMISTAKABLE:
        return re.compile(re.escape(text))
    if not text.isdigit():
        not_after = "A-Za-z0-9"
    elif every:
        not_after = "A-Za-z0-9."
    else:
        # A number cut only once may follow a prefix, as in `T42`.
        not_after = "0-9."
    return re.compile(rf"(?<![{not_after}]){re.escape(text)}(?![0-9A-Za-z]|\.[0-9])")


def _cut(parts: list[Part], pattern: re.Pattern[str], expression: Expr, every: bool) -> list[Part]:
    result: list[Part] = []
    wanted = True
    for part in reversed(parts):
        while wanted and type(part) is str and (found := list(pattern.finditer(part))):
            result += [part[found[-1].end() :], expression]
            part, wanted = part[: found[-1].start()], every
        result.append(part)
    return [part for part in reversed(result) if part != ""]


def _joined(parts: list[Part]) -> Expr:
    return apply("concat", *(Const(part) if isinstance(part, str) else part for part in parts))


def _with_tokens(parts: list[Part], cases: Sequence[Case], search: Search) -> Iterator[Expr]:
    """The same text, where the opaque words that differ between cases are new tokens."""
    split: list[Part] = []
    for part in parts:
        for word in _WORD.split(part) if isinstance(part, str) else [part]:
            random = (
                isinstance(word, str) and is_opaque(word) and not all(word in case.value for case in cases)
            )
            split.append(Token(search.name, token_pattern([str(word)])) if random else word)

    def pattern(case: Case) -> str:
        texts = (part if isinstance(part, str | Token) else key_text(case.evaluate(part)) for part in split)
        return "".join(re.escape(text) if isinstance(text, str) else r"[\w-]+" for text in texts)

    has_tokens = any(isinstance(part, Token) for part in split)
    if has_tokens and all(re.fullmatch(pattern(case), case.value) for case in cases):
        yield _joined(split)
