"""A list's query in words."""

from __future__ import annotations

from collections.abc import Iterator

from rea_env.learn.query.describing import in_words
from rea_env.model.query import Member, Paging, Parameter, Query, SortKey
from rea_env.report.wording import literal, series

_PLACES = {
    "header": "the header {}",
    "link": "the {} link",
    "element": "each element's {}",
    "relation": "the link {}",
}
_ROWS = {"total": "the matches", "listed": "the page", "all": "all entities"}


def query_lines(query: Query) -> Iterator[str]:
    if query.default_filter:
        yield f"By default lists only those where {' and '.join(map(in_words, query.default_filter))}."
    keys = ", then ".join(map(_sort_key, query.order.default)) or "position in the state"
    yield f"By default sorts by {keys}{', which some records contradict' * query.order.doubtful}."
    yield _paging(query.paging)
    for parameter in (each for each in query.described if each.recorded):
        line = f"{_name(parameter)}: {parameter.role}"
        if parameter.sortable:
            line += f", from {series(parameter.sortable, 'or')}"
        if parameter.values:
            line += f" (seen: {series(map(literal, parameter.values), most=3)})"
        yield line
    if unrecorded := [_name(each) for each in query.described if not each.recorded]:
        yield f"Accepted with a mark, since no record of this tool shows them: {series(unrecorded, most=12)}."
    if styles := series((convention.style for convention in query.conventions), "or"):
        yield f"Other fields filter in the same way, spelled {styles}."
    if query.members:
        yield f"These follow the page: {series(map(_member, query.members), most=12)}."


def _name(parameter: Parameter) -> str:
    return ".".join(map(str, parameter.place[1:])) or "the body"


def _sort_key(key: SortKey) -> str:
    name = "position in the state" if key.field is None else ".".join(key.field)
    name += f" ({', '.join(key.ranks)})" if key.ranks else ""
    return name + " descending" * key.descending + (f" among the {key.among[1]}" if key.among else "")


def _paging(paging: Paging) -> str:
    default = "every match" if paging.default_size is None else f"{paging.default_size} a page"
    return (
        f"By default lists {default}{f', and never more than {paging.max_size}' if paging.max_size else ''}."
    )


def _member(member: Member) -> str:
    name = ".".join(map(str, member.path)) or "the body"
    meaning = member.quantity.replace("_", " ")
    if aggregate := member.aggregate:
        meaning = f"{aggregate.function} of {'.'.join(aggregate.field)} over {_ROWS[member.quantity]}"
    elif member.form == "bar":
        meaning = "a link to each page"
    return f"{_PLACES.get(member.place, '{}').format(name)} ({meaning})"
