"""Finds the members and headers around a list that follow the page."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from rea_env.jsonvalue import ABSENT, Json, Path, dig, same, text_of
from rea_env.learn.query.calls import Call
from rea_env.learn.query.page_links import is_url, propose_link_styles, without_cursor
from rea_env.learn.query.paging import SIZE_ECHO, TOTAL
from rea_env.learn.query.survey import Survey
from rea_env.model.query import Comparison, Filter, Fixed, Form, Member, Query, Steps
from rea_env.runtime.query.cursors import cursor_at
from rea_env.runtime.query.envelope import POSITIONS, QUANTITIES, ROWS, measure
from rea_env.runtime.query.meanings import word_of
from rea_env.runtime.query.paging import Page
from rea_env.runtime.query.request import nodes
from rea_env.runtime.query.vocabulary import bare, words_of

Place: TypeAlias = Literal["body", "element", "header", "link"]
Seen: TypeAlias = list[tuple[Call, Page, Json]]

#: What a name suggests. The first pattern that matches it counts.
_NAMES = [
    (re.compile(pattern), quantities.split())
    for pattern, quantities in [
        (r"\w*(totalpages?|pages?count|pages?total|num(berof)?pages|nbpages)", "pages pages_or_one"),
        (r"pages", "pages_or_one pages"),
        (r"\w*(filter|filtered|match|matched|matching)(count|total)?", "total"),
        (
            r"\w*(next|more|continu|truncated)\w*|after|bookmark",
            "next next_if_full after_last_row stop after_page",
        ),
        (r"\w*prev\w*", "previous"),
        (r"(start|first)(cursor|id)|before|from|pagingcounter", "after_first_row start"),
        (r"(end|last)(cursor|id)|to", "after_last_row stop"),
        (r"\w*(cursor|token)", "next next_if_full after_last_row"),
        (r"\w*first\w*", "first first_if_previous first_if_paged previous"),
        (r"\w*last\w*", "last last_if_next last_if_paged next"),
        (r"self|current(url|link)?", "as_sent start"),
        (r"x?(current)?page(number|num|no|index)?|number|\w*offset|skip|start(index|at)?", "start"),
        (SIZE_ECHO.pattern, "size size_or_listed listed"),
        (r"size|length|numberofelements|results|returned", "listed size size_or_listed total"),
        (r"\w*remaining\w*", "remaining"),
        (r"empty", "any_listed"),
        (r"(un)?sorted", "sorted"),
        (TOTAL.pattern + r"|\w*(count|total)\w*|\w*range", "total listed all total_from_start"),
    ]
]
_WRAPPED = ("href", "url", "uri", "link", "page", "offset", "cursor", "after")
_RELATION = re.compile(r'<([^>]*)>\s*;\s*rel="?([\w-]+)')
_RANGE = re.compile(r"(\D*?)(?:\d+-\d+|\*)/(\d+|\*)")
_PAGING_HEADER = re.compile(r"total|count|pag|next|prev|range|offset|limit|cursor|more")
_MAX_MEMBERS = 60


def _suggested(path: Path) -> list[str]:
    names = [bare(step) for step in path if type(step) is str] or ["count"]
    # In `next: {href}` and `total: {value}` it is the holder that tells.
    holder = names[-2] if len(names) > 1 else ""
    if names[-1] == "value" or (names[-1] in _WRAPPED and re.search("next|prev|first|last|self", holder)):
        names.append(holder)
    return next((quantities for pattern, quantities in _NAMES if pattern.fullmatch(names[-1])), [])


def _condition(
    member: Member, seen: Seen, shown: list[bool], query: Query
) -> tuple[tuple[Steps, str | None], ...]:
    """The parameters, or words in them, that exactly the calls that showed a member sent."""
    sent = [
        dict.fromkeys(
            (steps, word)
            for steps, value in nodes(call.tree)
            if len(steps) > 1 and type(value) is not dict
            for word in (None, *word_of(value).split(","))
        )
        for call, _, _ in seen
    ]
    without = {mark for marks, has in zip(sent, shown, strict=True) if not has for mark in marks}
    found: dict[tuple[Steps, str | None], None] = {}
    name = set(words_of(str(member.path[-1:])))

    def likelihood(mark: tuple[Steps, str | None]) -> tuple[bool, int, bool, bool]:
        steps, word = mark
        spelled = not name.isdisjoint(words_of(word or str(steps[-1])))
        idle = query.filters.get((*steps, ""), Filter()).inert
        return spelled, sum(mark in each for each in sent), idle, word is None

    for marks in (marks for marks, has in zip(sent, shown, strict=True) if has):
        own = [mark for mark in marks if mark not in without]
        if not own:
            return ()
        if not any(mark in found for mark in own):
            found[max(own, key=likelihood)] = None
    return tuple(found)


def _matches(member: Member, expected: Json, value: Json, query: Query) -> bool:
    if same(expected, value) or (member.place != "body" and text_of(expected) == value):
        return True
    if type(value) is not str or not value:
        return False
    # Any cursor will do where ours is not the application's, as under a sort that it spells differently.
    cursor = query.paging.cursor
    if member.form == "cursor":
        return cursor.holds == "opaque" or any(value == text for text, _ in cursor.known)
    if member.form == "link" and "cursor" in query.syntax.controls.values():
        return without_cursor(expected, query) == without_cursor(value, query)
    return False


def _fitted(member: Member, seen: Seen, query: Query, tolerance: int) -> tuple[int, Member] | None:
    """The member with its exceptions filled in, and on how many calls it fails, if those are few enough."""
    wrong, hits = 0, 0
    empty: list[Json] = []
    existing: Seen = []
    omits_zero = False
    for call, page, value in seen:
        expected = measure(query, member, page, call.example.sent)
        if expected is None:
            empty.append(value)
        elif value is ABSENT and not expected:
            omits_zero = True
        else:
            existing.append((call, page, value))
            if _matches(member, expected, value, query):
                hits += 1
            elif value is not ABSENT and (wrong := wrong + 1) > tolerance:
                return None
    shown = [value is not ABSENT for _, _, value in existing]
    when = () if all(shown) else _condition(member, existing, shown, query)
    filled = [value for value in empty if value is not ABSENT]
    wrong += sum(not same(value, filled[0]) for value in filled) + (0 if when else shown.count(False))
    if filled and (filled[0] not in (None, "", False, 0, -1) and member.quantity != "size"):
        wrong += len(filled)
    if wrong > tolerance or not (hits or member.blind):
        return None
    omitted = omits_zero or member.place != "body" or (len(filled) < len(empty))
    otherwise = (filled[0],) if filled else () if omitted else (None,)
    return wrong, replace(member, otherwise=otherwise, omits_zero=omits_zero and not filled, when=when)


def _forms(base: Member, sample: Json, seen: Seen, query: Query) -> Iterator[Member]:
    """The forms in which one quantity could have given the sample."""
    positional = base.quantity in POSITIONS
    forms: list[Form] = []
    if type(sample) is bool or sample in ("true", "false"):
        forms = ["exists", "missing"]
    elif is_url(sample):
        if positional or base.quantity == "as_sent":
            urls = [(call, value) for call, _, value in seen if is_url(value)]
            styles = propose_link_styles(urls, query, "".join(map(bare, base.path[-1:])))
            yield from (replace(base, form="link", link=style) for style in styles)
    elif type(sample) is int or (type(sample) is str and sample.isdigit()):
        base = replace(base, text=None if type(sample) is int else "")
        roles = query.syntax.controls.values()
        pages_first = "page" in bare(base.path[-1] if base.path else "") or (
            "page" in roles and "offset" not in roles
        )
        counted = [replace(base, form="page", plus=plus) for plus in (1, 0)] if positional else []
        plain = [base, replace(base, plus=1)] if positional else [base]
        if base.path and bare(base.path[-1]) in ("offset", "skip", "start", "from", "to"):
            pages_first = False
        yield from counted + plain if pages_first else plain + counted
        forms = ["cursor"] if positional and "cursor" in roles else []
    elif type(sample) is str and (span := _RANGE.fullmatch(sample)):
        yield replace(base, form="open_range" if span[2] == "*" else "range", text=span[1])
    elif type(sample) is str and positional:
        forms = ["cursor"]
    yield from (replace(base, form=form) for form in forms)


def _subsets(base: Member, sample: Json, survey: Survey) -> Iterator[Member]:
    """Counts of the rows with some flag or state, and the set of some field's values."""
    named = set(words_of(str(base.path[-1]))) if base.path else set()
    for field in (field for field in survey.fields if field and not survey.is_foreign(field)):
        conditions = []
        if type(sample) is list and survey.kind(field) == "text":
            yield from (replace(base, quantity=rows, values_of=field) for rows in ("all", "total"))
        elif type(sample) is int and survey.kind(field) == "boolean":
            conditions = [Fixed(Comparison((field,), "present", negated), True) for negated in (False, True)]
        elif type(sample) is int and survey.kind(field) == "text":
            conditions = [
                Fixed(Comparison((field,)), value) for value in sorted(named & set(survey.values[field]))
            ]
        yield from (replace(base, quantity=rows, among=fixed) for fixed in conditions for rows in ROWS)


def _blind(base: Member, suggested: list[str], query: Query) -> Member | None:
    """A guess for a `next` or `previous` that was always null."""
    if suggested[:1] not in (["next"], ["previous"], ["after_last_row"], ["after_first_row"]):
        return None
    roles = query.syntax.controls.values()
    form: Form = (
        "cursor"
        if "cursor" in roles or "cursor" in bare(base.path[-1])
        else "page"
        if "page" in roles
        else "number"
    )
    return replace(
        base, quantity=suggested[0], form=form, plus=query.paging.first_page * (form == "page"), blind=True
    )


def _explanations(place: Place, path: Path, seen: Seen, query: Query, survey: Survey) -> list[Member]:
    """The members that fit, one for each quantity, likeliest first."""
    values = [value for _, _, value in seen if value is not ABSENT and value is not None and value != ""]
    suggested, base = _suggested(path), Member(path, "", place=place)
    if any(call.count_path == path for call, _, _ in seen):
        suggested = ["total"]
    if not values:
        guess = _blind(base, suggested, query)
        return [fit[1]] if guess and (fit := _fitted(guess, seen, query, 0)) else []
    sample = next((value for value in values if value), values[0])
    distinct = len(set(map(text_of, values)))
    # Without a telling name, only a member that varied can be told from a constant.
    varied = distinct > 1 and len(values) > 2
    for quantities in (suggested, [name for name in QUANTITIES if name not in suggested] if varied else []):
        tolerance = len(values) // 4 if quantities is suggested else 0
        fits = []
        for quantity in quantities:
            best = None
            for member in _forms(replace(base, quantity=quantity), sample, seen, query):
                best = _fitted(member, seen, query, best[0] - 1 if best else tolerance) or best
                if best and not best[0]:
                    break
            fits += [best] if best else []
        if fits:
            least = min((wrong, len(member.when)) for wrong, member in fits)
            return [member for wrong, member in fits if (wrong, len(member.when)) == least]
    if place == "body" and (varied or type(sample) is list) and sample:
        for member in _subsets(base, sample, survey):
            if (fit := _fitted(member, seen, query, 0)) and (varied or len(sample) > 2):
                return [fit[1]]
    if suggested[:1] == ["total"] and type(sample) is int and place == "body" and len(values) > 1:
        # A total that also counts something that is never listed.
        call, page, value = next(each for each in seen if type(each[2]) is int)
        for quantity in ("total", "all"):
            member = replace(base, quantity=quantity)
            plus = value - measure(query, member, page, call.example.sent)
            if abs(plus) <= 3 and (fit := _fitted(replace(member, plus=plus), seen, query, 0)):
                return [fit[1]]
    return []


def _around(call: Call) -> dict[tuple[Place, Path], Json]:
    found: dict[tuple[Place, Path], Json] = {("body", path): value for path, value in call.envelope.items()}
    for name, value in call.example.headers:
        if name.lower() == "link":
            found |= {("link", (relation,)): url for url, relation in _RELATION.findall(value)}
        elif _PAGING_HEADER.search(name.lower()) and not re.search(
            "rate|accept|access-control", name.lower()
        ):
            found["header", (name.lower(),)] = value
    return found


def _element_cursors(pages: Sequence[tuple[Call, Page]], query: Query) -> Iterator[Member]:
    for call, page in pages:
        elements = call.elements()
        if elements and type(elements[0]) is dict and call.example.entity_path:
            expected = cursor_at(query.paging.cursor, page.start + 1, page.matched, page.rows, page.links)
            for name in elements[0]:
                if bare(name) == "cursor" or (
                    query.paging.cursor.prefix and dig(elements[0], (name,)) == expected
                ):
                    yield Member((name,), "after_first_row", "cursor", "element")
            return


def learn_members(pages: Sequence[tuple[Call, Page]], query: Query, survey: Survey) -> tuple[Member, ...]:
    """`pages` are the calls whose rows the query reproduces, each with the page that it computes."""
    around = [_around(call) for call, _ in pages]
    fitting = []
    for place, path in list(dict.fromkeys(key for found in around for key in found))[:_MAX_MEMBERS]:
        seen = [
            (call, page, found.get((place, path), ABSENT))
            for (call, page), found in zip(pages, around, strict=True)
        ]
        if members := _explanations(place, path, seen, query, survey):
            fitting.append(members)
    # Two counts in one envelope count different things, so the less ambiguous one chooses first.
    chosen: dict[int, Member] = {}
    taken: set[tuple[str, str]] = set()
    for index, members in sorted(
        enumerate(fitting), key=lambda each: (len(each[1]), "total" not in str(each[1][0].path).lower())
    ):
        likely = [
            each for each in members if each.quantity != "listed" or "total" not in str(each.path).lower()
        ]
        member = next(
            (each for each in likely if each.place != "body" or ("body", each.quantity) not in taken),
            members[0],
        )
        if member.quantity in ROWS and not (member.among or member.values_of):
            taken.add((member.place, member.quantity))
        chosen[index] = replace(member, rivals=tuple(each.quantity for each in members if each is not member))
    return (*(chosen[index] for index in sorted(chosen)), *_element_cursors(pages, query))
