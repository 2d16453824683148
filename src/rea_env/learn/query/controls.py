"""Finds the parameters that sort, size and position a page, as opposed to those that filter."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

from rea_env.jsonvalue import Json, dig, text_of
from rea_env.learn.query.calls import ListCall
from rea_env.learn.query.naming import NEAR, words_of
from rea_env.learn.query.page_links import parameters_of
from rea_env.learn.query.survey import Survey
from rea_env.lexicon.queries import AFTER, BEFORE, CURSOR, OFFSET, PAGE, SIZE, SORT
from rea_env.model.query import Role, SortKey, Steps
from rea_env.runtime.query.comparing import instant_of, number_of, truth_of
from rea_env.runtime.query.operators import bare
from rea_env.runtime.query.ordering import DIRECTIONS, LONE_DIRECTIONS, parse_sort
from rea_env.runtime.query.paging import UNLIMITED
from rea_env.runtime.query.readings import readings
from rea_env.runtime.query.request import nodes, steps_of

Uses: TypeAlias = list[tuple[ListCall, Json]]

_FLAGS: dict[Role, re.Pattern[str]] = {
    "descending": re.compile(r"(sort|order|is)?(by)?desc(ending)?(order)?"),
    "ascending": re.compile(r"(sort|order|is)?(by)?asc(ending)?(order)?"),
    "reverse": re.compile(r"(sort|order)?reversed?(order|sort)?"),
}


def uses_of(calls: Sequence[ListCall]) -> dict[Steps, Uses]:
    uses: dict[Steps, Uses] = {}
    for call in calls:
        for steps, value in nodes(call.tree):
            if len(steps) > 1 and value not in (None, "", [], {}):
                uses.setdefault(steps, []).append((call, value))
    return uses


def is_free(steps: Steps, controls: dict[Steps, Role]) -> bool:
    return not any(steps[: len(taken)] == taken[: len(steps)] for taken in controls)


def _filters_a_field(steps: Steps, uses: Uses, survey: Survey) -> bool:
    """Whether a parameter that is called `size` or `order` is about a field of that name after all."""
    for field, distance in survey.named(str(steps[-1])).items():
        shown = [
            text_of(value) in map(text_of, cell)
            for call, value in uses
            for cell in call.table.cells(field, call.listed)
        ]
        if distance <= NEAR and shown and all(shown):
            return True
    return False


def _sorts_by_evidence(uses: Uses, survey: Survey) -> bool:
    """Each value names a field by which its answer is ordered."""
    for call, value in uses:
        asked = parse_sort(value) if type(value) in (str, list) else []
        near = [field for field, far in survey.named(asked[0][0]).items() if far <= NEAR] if asked else []
        if not near:
            return False
        ranks = list(map(call.table.ranker(SortKey(near[0]), "unaccented", "low"), call.listed))
        if ranks not in (sorted(ranks), sorted(ranks, reverse=True)):
            return False
    return any(len(call.listed) > 3 and list(call.listed) != sorted(call.listed) for call, _ in uses)


def _sort_role(steps: Steps, uses: Uses, survey: Survey) -> Role | None:
    name, values = bare(steps[-1]), [value for _, value in uses]
    if all(truth_of(value) is not None for value in values):
        for role, pattern in _FLAGS.items():
            if pattern.fullmatch(name):
                return role
    elif _FLAGS["descending"].fullmatch(name) and all(type(v) is str and survey.named(v) for v in values):
        return "sort_down"
    named = SORT.fullmatch(name)
    words = {word for value in values for word in re.findall(r"-?\w+", str(value).lower())}
    if (
        words
        and words <= (LONE_DIRECTIONS if named else DIRECTIONS).keys()
        and (named or words - {"1", "-1"})
    ):
        # Beside -1, a 1 is ascending and not a yes.
        return (
            None if _filters_a_field(steps, uses, survey) else "ascending" if "-1" in words else "descending"
        )
    codes = any(number_of(value) is not None for value in values)
    if named and name not in ("dir", "direction") and (not codes or name.startswith("sort")):
        return None if _filters_a_field(steps, uses, survey) else "sort"
    return "sort" if _sorts_by_evidence(uses, survey) else None


def propose_sorting(
    uses: dict[Steps, Uses], controls: dict[Steps, Role], survey: Survey
) -> dict[Steps, Role]:
    found = dict(controls)
    for steps, used in uses.items():
        if is_free(steps, found) and (role := _sort_role(steps, used, survey)):
            found[steps] = role
    return found


def whole_numbers(uses: Uses) -> list[tuple[ListCall, int]] | None:
    """The uses as numbers, if every value is a whole number or a word for no limit."""
    numbers = [(call, number_of(value)) for call, value in uses if text_of(value).lower() not in UNLIMITED]
    whole = [(call, number) for call, number in numbers if type(number) is int]
    return whole if len(whole) == len(numbers) else None


def _names_a_field(steps: Steps, survey: Survey) -> bool:
    return any(far <= NEAR for each in readings((*steps, "")) for far in survey.named(each.name).values())


def _is_span(value: Json, call: ListCall) -> bool:
    pair = type(value) is list and list(map(type, value)) == [int, int]
    return pair and len(call.listed) <= value[1] - value[0] + 1


def propose_size(uses: dict[Steps, Uses], controls: dict[Steps, Role], survey: Survey) -> dict[Steps, Role]:
    """The size is the parameter that no answer is longer than, and that most answers are as long as."""
    candidates: list[tuple[int, bool, int, Steps]] = []
    for steps, used in uses.items():
        numbers = whole_numbers(used)
        if numbers is None or not is_free(steps, controls):
            continue
        name = bare(steps[-1])
        over = sum(len(call.listed) > size > 0 for call, size in numbers)
        met = {size for call, size in numbers if len(call.listed) == size > 0}
        if SIZE.fullmatch(name) or name == "last":
            fits = over <= len(numbers) // 5 and not _filters_a_field(steps, used, survey)
        else:
            fits = len(met) > 1 and not over and not _names_a_field(steps, survey)
            fits = fits and not (PAGE.fullmatch(name) or OFFSET.fullmatch(name) or name == "end")
        if fits:
            candidates.append((-len(met), bool(OFFSET.fullmatch(name)), len(candidates), steps))
    found, sized = dict(controls), set[ListCall]()
    for steps, used in uses.items():
        if bare(steps[-1]) == "range" and all(_is_span(value, call) for call, value in used):
            found[steps] = "span"
    for *_, steps in sorted(candidates):
        if sized.isdisjoint(call for call, _ in uses[steps]):
            sized.update(call for call, _ in uses[steps])
            found[steps] = "last" if bare(steps[-1]) == "last" else "limit"
    return found


def _link_parameters(call: ListCall) -> list[tuple[str, str]]:
    """The query parameters of the URLs in an answer's envelope and headers."""
    texts = [*call.envelope.values(), *(value for _, value in call.example.headers)]
    return [parameter for text in texts for parameter in parameters_of(text)]


def _handed_out(calls: Sequence[ListCall]) -> dict[str, int]:
    """What answers gave around their lists, with the first record that gave it."""
    given: dict[str, int] = {}
    for call in calls:
        values = [
            *call.envelope.values(),
            *(value for _, value in (*call.example.headers, *_link_parameters(call))),
        ]
        for element in call.elements() if call.example.entity_path else ():
            values += element.values() if type(element) is dict else ()
        for value in values:
            if type(value) in (str, int):
                given.setdefault(text_of(value), call.example.ordinal)
    return given


def _cursor_role(steps: Steps, uses: Uses, given: dict[str, int], survey: Survey) -> Role | None:
    name = bare(steps[-1])
    if any(type(value) not in (str, int) for _, value in uses) or _filters_a_field(steps, uses, survey):
        return None
    if all(value == uses[0][1] for _, value in uses) and len(uses) > 3 and "token" in name:
        return None
    earlier = all(
        given.get(text_of(value), call.example.ordinal) < call.example.ordinal for call, value in uses
    )
    rows = all(
        any(text_of(dig(row, survey.identity)) == text_of(value) for row in call.table.rows)
        for call, value in uses
    )
    numeric = whole_numbers(uses) is not None
    if BEFORE.fullmatch(name):
        return "before" if rows or (earlier and not numeric and instant_of(uses[0][1]) is None) else None
    if CURSOR.fullmatch(name):
        return "cursor" if earlier or name != "token" else None
    if AFTER.fullmatch(name) and not (numeric and OFFSET.fullmatch(name)):
        return "cursor" if earlier or (rows and "after" in name) else None
    opaque = not numeric and all(len(text_of(value)) >= 12 and " " not in text_of(value) for _, value in uses)
    return (
        "cursor"
        if earlier and opaque and not any(text_of(value) in str(call.envelope) for call, value in uses)
        else None
    )


def propose_positions(
    calls: Sequence[ListCall],
    uses: dict[Steps, Uses],
    controls: dict[Steps, Role],
    survey: Survey,
    skips_rows: Callable[[list[tuple[ListCall, int]]], Role | None],
) -> dict[Steps, Role]:
    """The parameters that say where a page starts. Whether one counts rows or pages is settled later."""
    found, given = dict(controls), _handed_out(calls)
    for steps, used in uses.items():
        if not is_free(steps, found):
            continue
        name, numbers = bare(steps[-1]), whole_numbers(used)
        role = _cursor_role(steps, used, given, survey)
        if role is None and numbers and not _filters_a_field(steps, used, survey):
            small = all(number <= 100 + 3 * len(call.table) for call, number in numbers)
            if PAGE.fullmatch(name):
                role = "page"
            elif OFFSET.fullmatch(name) and small:
                role = "offset"
            elif name == "end" and small:
                role = "end"
            elif not _names_a_field(steps, survey) and words_of(str(steps[-1]))[-1:] != ("id",):
                role = skips_rows(numbers)
        if role:
            found[steps] = role
    return _offered(calls, found)


def _offered(calls: Sequence[ListCall], controls: dict[Steps, Role]) -> dict[Steps, Role]:
    """Add the paging parameters that only the application's own links used."""
    found = dict(controls)
    patterns: dict[Role, re.Pattern[str]] = {"cursor": CURSOR, "page": PAGE, "offset": OFFSET, "limit": SIZE}
    for name, value in (parameter for call in calls for parameter in _link_parameters(call)):
        steps = steps_of(name)
        for role, pattern in patterns.items():
            fits = pattern.fullmatch(bare(steps[-1])) and (role == "cursor" or value.isdigit())
            if fits and role not in found.values() and is_free(steps, found):
                found[steps] = role
    return found
