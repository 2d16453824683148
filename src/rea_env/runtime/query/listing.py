"""Filters, sorts and pages the rows for one call."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from rea_env.jsonvalue import Json, Path
from rea_env.manifest.tools import Sent
from rea_env.model.query import Field, Fixed, Links, Member, Paging, Query, Role, Word
from rea_env.runtime.query.comparing import Test, compile_comparison
from rea_env.runtime.query.conditions import Condition, Term, sift, terms_of
from rea_env.runtime.query.fields import plain_name, reader
from rea_env.runtime.query.meanings import Interpreter
from rea_env.runtime.query.ordering import SORTING, arrange, sort_keys
from rea_env.runtime.query.paging import Page, window
from rea_env.runtime.query.relevance import by_relevance
from rea_env.runtime.query.request import Request, read_request, unfold

#: A bar of links to more pages than these tends to leave some out.
_LONGEST_BAR = 13
_USUAL_SIZES = (10, 15, 20, 25, 30, 50, 100, 200, 1000)


def keep(
    fixed: Fixed, indexes: Sequence[int], rows: Sequence[Json], links: Links, *, guess: bool = True
) -> list[int]:
    """Those of `indexes` whose rows meet the condition."""
    comparison = fixed.comparison
    test = compile_comparison(comparison, fixed.operand)
    fields = comparison.fields + comparison.guessed if guess else comparison.fields
    readers = [reader(field, links) for field in fields]
    if len(readers) == 1:
        read = readers[0]
        if name := plain_name(fields[0], links):
            return _keep_by_value(test, read, name, indexes, rows)
        return [index for index in indexes if test(read(rows[index]))]
    return [index for index in indexes if test([value for read in readers for value in read(rows[index])])]


def _keep_by_value(
    test: Test,
    read: Callable[[Json], Sequence[Json]],
    name: str,
    indexes: Sequence[int],
    rows: Sequence[Json],
) -> list[int]:
    """Filters mostly ask about a state, a flag or a reference, so each value is tested once."""
    # By type, since to Python true is 1.
    verdicts: dict[type, dict[Json, bool]] = {str: {}, int: {}, bool: {}}
    kept = []
    for index in indexes:
        row = rows[index]
        value = row.get(name) if type(row) is dict else None
        known = verdicts.get(type(value))
        if known is None:
            verdict = test(read(row))
        elif value in known:
            verdict = known[value]
        else:
            verdict = known[value] = test((value,))
        if verdict:
            kept.append(index)
    return kept


class _Sieve:
    def __init__(self, interpreter: Interpreter, condition: Condition | None) -> None:
        self.interpreter = interpreter
        self.meanings: dict[int, Word] = {id(term): interpreter.meaning(term) for term in terms_of(condition)}

    def lifted(self) -> set[Field]:
        return {field for meaning in self.meanings.values() for field in meaning.lifts}

    def reordered(self, condition: Condition | None, indexes: Sequence[int]) -> Sequence[int]:
        """The matches in the order that one of the terms brings with it, if any does."""
        query, rows, links = self.interpreter.query, self.interpreter.rows, self.interpreter.links
        for term in terms_of(condition):
            known, fixed = query.filters.get(term.key), self.meanings[id(term)].condition
            if known and fixed and known.ranking:
                return by_relevance(known.ranking, fixed, indexes, rows, links)
            if known and known.order:
                return arrange(indexes, rows, links, known.order, query.order)
        return indexes

    def sift_term(self, term: Term, indexes: Sequence[int]) -> Sequence[int]:
        fixed, rows, links = self.meanings[id(term)].condition, self.interpreter.rows, self.interpreter.links
        if fixed is None:
            return indexes
        kept = keep(fixed, indexes, rows, links)
        if fixed.comparison.guessed and len(keep(fixed, kept, rows, links, guess=False)) != len(kept):
            self.interpreter.doubts.append("which fields are searched")
        return kept


def run(query: Query, request: Request, rows: Sequence[Json], links: Links) -> Page:
    doubts = list(query.doubts)
    matched: Sequence[int] = range(len(rows))
    lifted: set[Field] = set()
    sieve = None
    if request.condition is not None:
        sieve = _Sieve(Interpreter(query, rows, links, doubts), request.condition)
        matched, lifted = sift(request.condition, matched, sieve.sift_term), sieve.lifted()
    narrowed = len(matched) < len(rows)
    for fixed in query.default_filter:
        if fixed.comparison.fields[0] not in lifted:
            matched = keep(fixed, matched, rows, links)
    controls = request.controls
    matched = arrange(matched, rows, links, sort_keys(query, controls, rows, links), query.order)
    if sieve and SORTING.isdisjoint(controls):
        matched = sieve.reordered(request.condition, matched)
    start, stop, size = window(query.paging, controls, matched, rows, links)
    total = len(matched) + (0 if narrowed else query.paging.unseen)
    listed = matched[start:stop]
    doubts += _doubts(query, controls, len(matched), start, stop)
    if _may_miss_entities(query.paging, len(rows), len(matched), stop, narrowed or "sort" in controls):
        doubts.append("entities that the capture never showed")
    return Page(listed, matched, tuple(dict.fromkeys(doubts)), start, size, total, rows, links, request)


def _may_miss_entities(paging: Paging, rows: int, matches: int, stop: int | None, rearranged: bool) -> bool:
    """Whether a page leaves the part of the list that the capture showed, where that was not all of it."""
    if paging.frontier is not None:
        reached, known = paging.frontier
        matches = reached - max(known - rows, 0)
    elif not paging.unseen:
        return False
    return rearranged or stop is None or stop > matches


def _is_open_when_empty(member: Member) -> bool:
    return member.aggregate is not None or (member.blind and member.form == "frame")


def _doubts(
    query: Query, controls: Mapping[Role, Json], matches: int, start: int, stop: int | None
) -> Iterator[str]:
    """What the capture leaves open about the order and the page."""
    paging = query.paging
    if query.order.doubtful and "sort" not in controls and matches > 1:
        yield "the order"
    yield from (f"the {role}, seen only on other lists" for role in query.syntax.borrowed if role in controls)
    if "page" in controls and start >= max(matches, 1) and not paging.past_the_end:
        yield "whether a page past the last is refused"
    if not matches and not query.seen_empty and any(map(_is_open_when_empty, query.members)):
        yield "the envelope of an empty list"
    if any(member.form == "bar" for member in query.members) and matches > _LONGEST_BAR * (
        (stop or matches) - start
    ):
        yield "which pages are linked"
    unsized = stop is None and matches > paging.longest and "limit" not in controls
    paged = unsized and "limit" in query.syntax.controls.values() and "limit" not in query.syntax.borrowed
    if paged and any(paging.longest <= size < matches for size in _USUAL_SIZES):
        yield "how many are listed when no size is sent"


def select(
    query: Query, sent: Sent, rows: Sequence[Json], links: Links, *, ignored: frozenset[Path] = frozenset()
) -> Page:
    """The rows that a call lists. Raises NotLearned for a parameter or value whose meaning is unknown."""
    return run(query, read_request(query.syntax, unfold(sent, ignored)), rows, links)
