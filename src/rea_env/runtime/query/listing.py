"""Filters, sorts and pages the rows for one call."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import compress
from typing import Any, NamedTuple

from rea_env.errors import NotLearned
from rea_env.jsonvalue import Json, Path, dig, text_of
from rea_env.manifest.tools import Sent
from rea_env.model.query import Filter, Fixed, Query
from rea_env.runtime.query.bounds import check_size, check_terms, most_terms
from rea_env.runtime.query.comparing import terms_in
from rea_env.runtime.query.conditions import ALWAYS, Group, Term, Test, mapped, terms_of
from rea_env.runtime.query.doubts import doubts_about, is_covered
from rea_env.runtime.query.meanings import Meaning, label_of, meaning_of
from rea_env.runtime.query.operators import bare
from rea_env.runtime.query.ordering import SORTING, asked_keys, asked_sort, spelling_of, whole_order
from rea_env.runtime.query.paging import Page, window
from rea_env.runtime.query.relevance import by_relevance
from rea_env.runtime.query.request import Request, read_request, unfold
from rea_env.runtime.query.table import Table
from rea_env.runtime.query.texts import TEXTUAL

_NO_FILTER = Filter()
#: Each rival of a search needs its own copy of all the texts, which a longer list has no room for.
_MOST_SEARCHED_AGAIN = 5000


class Rival(NamedTuple):
    """Another condition that may stand in the place of one of a call's."""

    doubt: str
    chosen: Fixed
    other: Fixed

    def put_into(self, test: Test) -> Test:
        return mapped(test, lambda leaf: self.other if leaf is self.chosen else leaf)


class Asking:
    """One call of a list, with each of its terms given its meaning."""

    def __init__(self, query: Query, request: Request, table: Table) -> None:
        self.query, self.request, self.table = query, request, table
        terms = list(terms_of(request.condition))
        check_terms(len(terms), len(table))
        self.meanings: list[tuple[Term, Meaning]] = [(term, meaning_of(term, query, table)) for term in terms]
        conditions = {id(term): meaning.word.condition or ALWAYS for term, meaning in self.meanings}
        asked: list[Test] = (
            [mapped(request.condition, lambda t: conditions[id(t)])] if request.condition else []
        )
        check_terms(count_terms(Group("and", tuple(asked))), len(table))
        lifted = {field for _, meaning in self.meanings for field in meaning.word.lifts}
        self.defaults = [each for each in query.default_filter if each.comparison.fields[0] not in lifted]
        self.test: Test = Group("and", (*asked, *self.defaults))
        self.asked = asked_keys(query, request.controls, table)

    def page(self, rivals: Sequence[Rival]) -> Page:
        """The page, which names as approximate each rival that would keep other rows."""
        query, controls, table = self.query, self.request.controls, self.table
        keys = whole_order(self.asked, query.order, controls)
        # Where trying the rivals would pass the limits, each is taken to differ.
        is_affordable = not rivals or self.can_try(rivals)
        tests = [rival.put_into(self.test) for rival in rivals if is_affordable]
        own, search = self.reordering() if SORTING.isdisjoint(controls) else (_NO_FILTER, None)
        matched, differing = table.find(self.test, tests, (*own.order, *keys), query.order)
        if own.ranking:
            matched = by_relevance(*own.ranking, search, matched, table)
        start, stop, size = window(query.paging, controls, matched, table)
        total = len(matched) + (query.paging.unseen if len(matched) == len(table) else 0)
        contested = tuple([each.doubt for each in (compress(rivals, differing) if is_affordable else rivals)])
        tested = [field for fixed in terms_of(self.test) for field in fixed.comparison.fields]
        fields = frozenset([*tested, *(key.field for key in keys if key.field)])
        return Page(
            table, self.request, matched, matched[start:stop], start, size, total, fields, keys, contested
        )

    def can_try(self, rivals: Sequence[Rival]) -> bool:
        rows = len(self.table)
        if rows > _MOST_SEARCHED_AGAIN and any(each.other.comparison.operator in TEXTUAL for each in rivals):
            return False
        return (1 + len(rivals)) * count_terms(self.test) <= most_terms(rows)

    def reordering(self) -> tuple[Filter, Json]:
        """The filter that brings an order of its own, if one does, and its operand."""
        for term, meaning in self.meanings:
            known = self.query.filters.get(term.key)
            if known and (known.order or (known.ranking and meaning.word.condition)):
                return known, term.operand
        return _NO_FILTER, None

    def rivals(self) -> list[Rival]:
        asked = [
            (meaning.word.condition, f"the meaning of {label_of(term)}") for term, meaning in self.meanings
        ]
        hidden = [(fixed, "which entities are hidden by default") for fixed in self.defaults]
        return [
            Rival(doubt, fixed, rival)
            for fixed, doubt in (*asked, *hidden)
            if fixed
            for rival in fixed.rivals
        ]

    def doubtful(self, page: Page) -> Iterator[str]:
        """The terms that fail on recorded calls, or that may have put this page in another order."""
        has_own_order = len(page.matched) > 1 and not self.asked
        for term, meaning in self.meanings:
            known = self.query.filters.get(term.key)
            if meaning.doubtful or (has_own_order and known and known.reorders):
                yield f"the meaning of {label_of(term)}"

    def unrecorded(self) -> Iterator[str]:
        """What the call uses that no recording of this list shows."""
        query, controls = self.query, self.request.controls
        yield from (f"the meaning of {label_of(term)}" for term, each in self.meanings if not each.recorded)
        for name in (*controls, *self.request.dialects) if query.syntax.borrowed else ():
            if name in query.syntax.borrowed:
                yield f"the {name}, not seen on this list"
        if not SORTING.isdisjoint(controls) and "sort" not in query.syntax.borrowed:
            for name, _ in asked_sort(controls):
                if name not in query.order.named and query.names.get(bare(name)) not in query.order.by_fields:
                    yield f"the sort by {name[:80]}"
            if not spelling_of(controls) <= query.order.spellings:
                yield "how a sort's direction is spelled"


def count_terms(test: Test) -> int:
    return sum(terms_in(fixed.comparison, fixed.operand) for fixed in terms_of(test))


def run(query: Query, request: Request, table: Table) -> Page:
    """The page without its doubts, as the learner tries it."""
    return Asking(query, request, table).page(())


def select(
    query: Query, sent: Sent, table: Table, *, ignored: frozenset[Path] = frozenset(), strict: bool = False
) -> Page:
    """The rows that a call lists. Raises NotLearned for a parameter or value whose meaning is unknown.

    With `strict`, so does one that rests on a convention or on another list.
    """
    check_size(sent, ignored)
    request = read_request(query.syntax, unfold(sent, ignored, query.syntax.dialects))
    scope = tuple([text_of(dig(sent, place)) for place in query.scope]) if query.coverage else ()

    def outcome() -> tuple[Any, ...]:
        asking = Asking(query, request, table)
        doubts = list(asking.unrecorded())
        if strict and doubts:
            raise NotLearned(
                f"The capture does not show {doubts[0]}", "Leave it out, or record a call with it."
            )
        page = asking.page(asking.rivals())
        doubts += asking.doubtful(page)
        doubts += (*page.approximate, *doubts_about(page, query, asking.asked, sent))
        if scope in query.coverage and not is_covered(page, asking.test, query.coverage[scope]):
            doubts.append("entities that the capture never showed")
        shown = (page.matched, page.listed, page.start, page.size, page.total)
        return query, *shown, page.fields, page.keys, tuple(dict.fromkeys(doubts))

    # An outcome keeps its query alive, so that the id is never reused. Its doubts may quote the call's names.
    digest = blake2b(ascii((id(query), scope, request.tree)).encode(), digest_size=16).digest()
    return Page(table, request, *table.recall(digest, outcome, lambda found: len(ascii(found[-1])))[1:])
