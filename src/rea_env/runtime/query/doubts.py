"""What the recordings leave open about one page. Each doubt is named only if it could change that page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from rea_env.jsonvalue import text_of
from rea_env.manifest.tools import Sent
from rea_env.model.query import Collation, Coverage, Fixed, Member, Nulls, Order, Query, SortKey
from rea_env.runtime.query.comparing import compile_comparison, operands_of
from rea_env.runtime.query.conditions import Test, conjuncts
from rea_env.runtime.query.envelope import QUANTITIES, is_asked
from rea_env.runtime.query.ordering import directed, whole_order
from rea_env.runtime.query.page_links import is_spelling_open
from rea_env.runtime.query.paging import UNLIMITED, Page
from rea_env.runtime.query.table import text_rank

#: A bar of links to more pages than these tends to leave some out.
_LONGEST_BAR = 13
_USUAL_SIZES = (10, 15, 20, 25, 30, 50, 100, 200, 1000)
_USUAL_CAPS = (50, 100, 200, 1000)
_USUALLY_ALLOWED = 100
#: Of more matches than these, rival orders are tried only on the page and its two neighbours.
_COMPARED_WHOLE = 100


def doubts_about(page: Page, query: Query, asked: tuple[SortKey, ...], sent: Sent) -> Iterator[str]:
    """`asked` are the sort keys that the call names."""
    yield from query.doubts
    if len(page.matched) > 1 and page.listed and _is_order_open(page, query.order, asked):
        yield "the order"
    for field, states in query.untried.items():
        values = [value for cell in page.table.cells(field, page.listed) for value in cell if value]
        is_untried = bool(values) if states is None else any(str(each).lower() in states for each in values)
        if is_untried and field not in page.fields:
            yield f"whether {'.'.join(field)} hides an entity"
    yield from _about_paging(page, query)
    yield from _about_the_envelope(page, query, sent)


def _about_the_envelope(page: Page, query: Query, sent: Sent) -> Iterator[str]:
    gone = [
        each.path
        for each in query.members
        if each.form == "frame" and QUANTITIES[each.quantity](page) is None
    ]
    for member in (each for each in query.members if each.path[:-1] not in gone):
        if member.aggregate or (member.blind and member.form == "frame"):
            if not page.matched and not query.seen_empty:
                yield "the envelope of an empty list"
        elif _is_member_open(member, page):
            yield ".".join(map(str, member.path))
        # A link in a header is only ever followed, so any spelling of it serves.
        elif member.link and member.place in ("body", "relation"):
            position = QUANTITIES[member.quantity](page)
            at = None if member.quantity == "as_sent" else position
            if position is not None and is_spelling_open(query, member.link, page, sent, at):
                yield "how links to pages are spelled"


def _about_paging(page: Page, query: Query) -> Iterator[str]:
    paging, controls, listed = query.paging, page.request.controls, len(page.listed)
    if page.is_past_the_end and not paging.past_the_end:
        yield "whether a page past the last is refused"
    if "limit" in controls:
        if _may_be_capped(page, query):
            yield "how many one page may list"
    elif page.size is None and listed > paging.longest:
        paged = "limit" in query.syntax.controls.values() and "limit" not in query.syntax.borrowed
        if paged and any(paging.longest <= size < listed for size in _USUAL_SIZES):
            yield "how many are listed when no size is sent"


def _may_be_capped(page: Page, query: Query) -> bool:
    """Whether the application may refuse the size that was asked for, or cut the page shorter."""
    paging, asked = query.paging, text_of(page.request.controls["limit"]).lower()
    if asked in UNLIMITED and asked not in paging.unlimited:
        return True
    if paging.max_size is not None:
        return False
    is_unusual = (page.size or 0) > max(paging.most_asked, _USUALLY_ALLOWED)
    return is_unusual or any(paging.most <= cap < len(page.listed) for cap in _USUAL_CAPS)


def _is_member_open(member: Member, page: Page) -> bool:
    if member.form == "bar":
        return len(page.matched) > _LONGEST_BAR * (page.size or len(page.matched))
    if not (member.blind or member.lent or member.rivals) or not is_asked(member, page):
        return False
    value = QUANTITIES[member.quantity](page)
    if member.blind or member.lent:
        return value is not None
    others = [QUANTITIES[rival](page) for rival in member.rivals]
    if member.form in ("exists", "missing"):
        return any((other is None) != (value is None) for other in others)
    return any(other != value for other in others)


def _is_order_open(page: Page, order: Order, asked: tuple[SortKey, ...]) -> bool:
    """Whether an order that fits the recordings as well as ours would list another page."""
    if order.doubtful and not asked:
        return True
    sample, first = page.matched, 0
    if len(sample) > _COMPARED_WHOLE:
        first = max(page.start - 1, 0)
        sample = sample[first : page.start + len(page.listed) + 1]
    start, unsorted, listed = page.start - first, sorted(sample), list(page.listed)
    return any(
        list(page.table.sort(unsorted, *rival)[start : start + len(listed)]) != listed
        for rival in _rival_orders(page, sample, order, asked)
    )


def _rival_orders(
    page: Page, sample: Sequence[int], order: Order, asked: tuple[SortKey, ...]
) -> Iterator[tuple[tuple[SortKey, ...], Collation, Nulls]]:
    """Those that could matter for these rows."""
    (collation, *collations), (nulls, *other_nulls) = order.collations, order.nulls
    controls = page.request.controls
    columns = [list(page.table.cells(key.field, sample)) for key in asked or order.default if key.field]
    for column in columns:
        if not all(column):
            yield from ((page.keys, collation, each) for each in other_nulls)
        texts = [cell[0] for cell in column if cell and type(cell[0]) is str]
        if texts and text_rank(texts[0], "binary")[0] == 2 and not _is_plain("".join(texts)):
            yield from ((page.keys, each, nulls) for each in collations)
    if not asked:
        rivals = [(key, *order.default) for key in order.rivals if (key,) != order.default[:1]]
        rivals += [(*order.default, SortKey(None, descending=True))] if order.open_ties else []
        yield from ((directed(keys, controls), collation, nulls) for keys in rivals)
    elif any(one == other for one, other in pairwise(zip(*columns, strict=True))):
        broken = {whole_order(asked, order, controls, ties) for ties in order.ties[1:]} - {page.keys}
        yield from ((keys, collation, nulls) for keys in broken)


def _is_plain(text: str) -> bool:
    """Whether every collation leaves a text as it is."""
    return text.isascii() and text.isalnum() and text == text.lower()


def is_covered(page: Page, test: Test, seen: Sequence[Coverage]) -> bool:
    """Whether some recorded list showed all the entities that a call with this test could list."""
    asked = conjuncts(test)
    fixed = [each for each in asked if isinstance(each, Fixed)]
    return any(
        all(any(_implies(one, condition) for one in fixed) for condition in part.conditions)
        and (part.keys is None or (len(asked) == len(part.conditions) and _reaches(part, page)))
        for part in seen
    )


def _reaches(part: Coverage, page: Page) -> bool:
    """Whether the recorded pages went as far as this one, in its order."""
    reach = min(part.reach, len(page.matched) - part.beyond)
    return page.keys == part.keys and page.size is not None and page.start + page.size <= reach


def _implies(asked: Fixed, seen: Fixed) -> bool:
    """`status=draft` implies `status=draft,published`, and `year>2010` implies `year>2000`."""
    one, other = asked.comparison, seen.comparison
    if asked == seen:
        return True
    if one.fields != other.fields or one.negated:
        return False
    if one.operator == "present":
        return other.operator == "present" and not other.negated and asked.operand == seen.operand
    holds = compile_comparison(other, seen.operand)
    is_narrower = one.operator in ("eq", "ieq") or (one.operator == other.operator and not other.negated)
    return is_narrower and all(holds([each]) for each in operands_of(one, asked.operand))
