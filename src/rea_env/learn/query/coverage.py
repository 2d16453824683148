"""Finds how much of a list the recordings showed, and which states of its rows they never did.

If one repository's issues were listed only with the default `state=open`, nothing is known of its closed
ones, and an answer for `state=closed` is marked.
"""

from __future__ import annotations

from collections.abc import Sequence

from rea_env.jsonvalue import Path, dig, text_of
from rea_env.learn.query.calls import ListCall
from rea_env.learn.query.naming import stems
from rea_env.learn.query.paging import numbers_named
from rea_env.learn.query.survey import Survey
from rea_env.lexicon.queries import HIDDEN_STATES, STATE_FIELDS, TOTAL
from rea_env.model.query import Coverage, Field, Fixed, Query
from rea_env.runtime.query.conditions import conjuncts, terms_of
from rea_env.runtime.query.listing import Asking
from rea_env.runtime.query.paging import Page

#: A list of just such a length, with no total beside it, is more likely a page than the whole.
_ROUND_LENGTHS = (20, 25, 30, 50, 100, 200, 500, 1000)
_MAX_PARTS = 32


def _is_the_end(call: ListCall, page: Page) -> bool:
    """Whether an answer shows that the application has no more matches than the state."""
    totals = numbers_named(call, TOTAL)
    if totals and max(totals) > len(call.listed):
        return max(totals) <= len(page.matched)
    if page.size is None:
        return bool(totals) or len(call.listed) not in _ROUND_LENGTHS
    # A false or a null beside a full page is a `has_more` or a `next`.
    says_so = bool(totals) or any(value is False or value is None for value in call.envelope.values())
    is_last = page.start <= len(page.matched) <= page.start + page.size
    return is_last and (len(call.listed) < page.size or says_so)


def _is_for_everything(fixed: Fixed, call: ListCall) -> bool:
    """`id > 0` is how some applications are asked for everything."""
    is_above_zero = fixed.comparison.operator in ("gt", "gte") and text_of(fixed.operand) == "0"
    return is_above_zero and len(call.table.matching(fixed)) == len(call.table)


def _shown_by(call: ListCall, page: Page, query: Query) -> Coverage | None:
    test = Asking(query, call.request, call.table).test
    if not all(isinstance(each, Fixed) for each in conjuncts(test)):
        return None
    conditions = [fixed for fixed in terms_of(test) if not _is_for_everything(fixed, call)]
    if _is_the_end(call, page):
        return Coverage(tuple(conditions))
    reach = page.start + len(page.listed)
    return Coverage(tuple(conditions), page.keys, reach, len(page.matched) - reach)


def learn_coverage(
    pages: Sequence[tuple[ListCall, Page | None]], query: Query, scope: Sequence[Path]
) -> dict[tuple[str, ...], tuple[Coverage, ...]]:
    """The parts that were seen of each list that was not seen whole."""
    seen: dict[tuple[str, ...], list[Coverage]] = {}
    for call, page in pages:
        parts = seen.setdefault(tuple(text_of(dig(call.example.sent, place)) for place in scope), [])
        part = _shown_by(call, page, query) if page and call.has_the_rows_of(page) else None
        if part and part not in parts:
            parts.append(part)
    for parts in seen.values():
        parts.sort(key=lambda part: (part.keys is not None, len(part.conditions)))
        del parts[_MAX_PARTS:]
    return {key: tuple(parts) for key, parts in seen.items() if Coverage() not in parts}


def untried_states(calls: Sequence[ListCall], survey: Survey) -> dict[Field, frozenset[str] | None]:
    """States that often hide a row, and that no listed row was in: nothing shows whether they do here."""
    untried: dict[Field, frozenset[str] | None] = {}
    for field in (field for field in survey.fields if field and not survey.is_foreign(field)):
        words, kind = stems(field[-1]), survey.kind(field)
        is_flag = kind in ("boolean", "clock", "mixed") and any(word in HIDDEN_STATES for word in words)
        if is_flag or (kind == "text" and not STATE_FIELDS.isdisjoint(words)):
            shown = [
                value for call in calls for cell in call.table.cells(field, call.listed) for value in cell
            ]
            if not is_flag:
                untried[field] = frozenset(HIDDEN_STATES) - {text_of(value).lower() for value in shown}
            elif not any(shown):
                untried[field] = None
    return untried
