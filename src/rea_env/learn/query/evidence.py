"""What each answer proves about the filter, and how badly a hypothesis fits that."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rea_env.frozen import frozen
from rea_env.jsonvalue import text_of
from rea_env.learn.query.calls import ListCall
from rea_env.learn.query.order import ordering_of
from rea_env.learn.query.paging import may_be_cut
from rea_env.model.query import Field, Filter, Fixed, Key, Query, Word
from rea_env.runtime.query.conditions import Condition, Term, terms_of
from rea_env.runtime.query.meanings import as_asked, suits, word_of

#: What a call that is not reproduced costs at least, in the units of a hypothesis's description.
MISS = 8.0


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    call: ListCall
    terms: tuple[Term, ...]
    #: The rows that the filter kept, and those that it must have dropped. A page leaves the rest open.
    kept: frozenset[int]
    dropped: frozenset[int]


def _from_the_top(call: ListCall, first_pages: set[str]) -> bool:
    controls = call.request.controls
    if controls.keys() & {"cursor", "before", "last"}:
        return False
    return text_of(controls.get("offset", 0)) == "0" and text_of(controls.get("page", 0)) in first_pages


def gather(calls: Sequence[ListCall], query: Query) -> list[Evidence]:
    pages = [text_of(call.request.controls.get("page")) for call in calls]
    first_pages = {"0", "1"} if "0" not in pages and 2 * pages.count("1") > len(calls) else {"0"}
    cut = may_be_cut(calls)
    found = []
    for call in calls:
        kept, top, bottom = frozenset(call.listed), _from_the_top(call, first_pages), call not in cut
        dropped = frozenset[int]()
        if top and bottom and not call.counts:
            dropped = call.table.everything - kept
        elif kept and (ordering := ordering_of(call, query)):
            places = [place for place, index in enumerate(ordering) if index in kept]
            if [ordering[place] for place in places] == list(call.listed):
                dropped = frozenset(ordering[0 if top else places[0] : None if bottom else places[-1]]) - kept
        found.append(Evidence(call, tuple(terms_of(call.request.condition)), kept, dropped))
    return found


@frozen
class Hypothesis:
    filters: Mapping[Key, Filter]
    default: tuple[Fixed, ...] = ()

    def having(self, key: Key, meaning: Filter) -> Hypothesis:
        return Hypothesis({**self.filters, key: meaning}, self.default)

    def meaning(self, term: Term) -> Word | None:
        known = self.filters.get(term.key)
        if known is None:
            return None
        text = word_of(term.operand)
        if text in known.words:
            return known.words[text]
        if known.inert or (text == "" and term.key[-1] == ""):
            return Word()
        if known.comparison and suits(known.comparison, term.operand):
            return Word(Fixed(as_asked(known.comparison, term), term.operand), known.lifts)
        return None

    def _rows(self, condition: Condition, call: ListCall, lifted: set[Field]) -> frozenset[int] | None:
        """The rows that meet a condition. A term without a meaning yet drops out of it."""
        if isinstance(condition, Term):
            word = self.meaning(condition)
            if word is None:
                return None
            lifted.update(word.lifts)
            return call.table.matching(word.condition) if word.condition else call.table.everything
        parts = [rows for part in condition.parts if (rows := self._rows(part, call, lifted)) is not None]
        if not parts:
            return None if condition.parts else frozenset()
        if condition.logic == "or":
            return parts[0].union(*parts[1:])
        common = parts[0].intersection(*parts[1:])
        return common if condition.logic == "and" else call.table.everything - common

    def _bounds(self, call: ListCall) -> tuple[frozenset[int], frozenset[int]]:
        """The rows that meet the call's condition, and those of them that the defaults leave."""
        lifted: set[Field] = set()
        condition = call.request.condition
        rows = None if condition is None else self._rows(condition, call, lifted)
        asked = rows = call.table.everything if rows is None else rows
        for fixed in self.default:
            if fixed.comparison.fields[0] not in lifted:
                rows &= call.table.matching(fixed)
        return asked, rows

    def matched(self, call: ListCall) -> frozenset[int]:
        return self._bounds(call)[1]

    def errors(self, evidence: Evidence) -> tuple[int, int]:
        """How many rows it wrongly drops, and how many it wrongly keeps."""
        (most, rows), count = self._bounds(evidence.call), evidence.call.count
        # A key that has no meaning yet may turn out to lift the defaults.
        if all(term.key in self.filters for term in evidence.terms):
            most = rows
        if count is not None:
            return max(count - len(most), 0), max(len(rows) - count, 0)
        return len(evidence.kept - most), len(evidence.dropped & rows)

    def loss(self, evidence: Sequence[Evidence]) -> float:
        """A row wrongly kept may be another term's to drop; one wrongly dropped is lost for good."""
        total = 0.0
        for each in evidence:
            lost, extra = self.errors(each)
            if lost or extra:
                total += MISS + 5 * math.log2(1 + lost) + 3 * math.log2(1 + extra)
        return total
