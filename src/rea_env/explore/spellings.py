"""How frameworks spell what a list can be asked. A spelling is kept only if it changes the answer."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from rea_env.jsonvalue import Json, Path
from rea_env.lexicon import last_name, plain, split_words

ROLES = {
    "size": (
        *("limit", "page_size", "per_page", "pageSize", "perPage", "_limit", "size", "page[size]"),
        *("page[limit]", "pagination[pageSize]", "max_results", "take", "$top", "first"),
    ),
    "page": (
        "page",
        "_page",
        "page[number]",
        "pagination[page]",
        "page_number",
        "pageNumber",
        "pageNo",
        "pageNum",
    ),
    "offset": ("offset", "skip", "_start", "start", "page[offset]", "$skip"),
    "sort": ("sort", "ordering", "order_by", "orderBy", "_sort", "sort_by", "sortBy", "orderby", "$orderby"),
    "direction": ("order", "_order", "direction", "dir", "sort_order", "sortOrder", "sort_dir", "sortDir"),
    "search": ("search", "q", "query", "text", "keyword", "term"),
    "select": ("fields", "_fields", "$select", "fields[{}]"),
    "include": ("include", "expand", "_expand", "populate", "$expand", "expand[]"),
}
CURSORS = ("cursor", "after", "page_token", "pageToken", "starting_after", "page[after]", "page[cursor]")
#: Flags that bring back the rows that a list hides.
HIDDEN = (
    *("archived", "include_archived", "includeArchived", "include_deleted", "includeDeleted"),
    *("include_inactive", "includeInactive", "show_all", "all"),
)
#: What holds the conditions on fields, if anything does.
HOLDERS = ("", "filter", "filters", "where")
#: "At least", "at most", "contains" and "is one of" for a field.
OPERATORS = (
    ("{}__gte", "{}__lte", "{}__icontains", "{}__in"),
    ("{}_gte", "{}_lte", "{}_like", "{}_in"),
    ("min_{}", "max_{}", "like_{}", "in_{}"),
    ("{}_min", "{}_max", "{}_contains", "{}_in"),
    ("{}_from", "{}_to", "{}_contains", "{}_in"),
    ("{}_after", "{}_before", "{}_contains", "{}_any"),
    ("{}[gte]", "{}[lte]", "{}[contains]", "{}[in]"),
    ("{}[$gte]", "{}[$lte]", "{}[$containsi]", "{}[$in]"),
)
#: An order by a field in a direction, where neither a minus nor a second parameter gives the direction.
ORDERS: tuple[Callable[[str, str], Json], ...] = (
    "{}:{}".format,
    "{} {}".format,
    "{},{}".format,
    lambda field, way: {"field": field, "dir": way},
    lambda field, way: {"field": field, "direction": way},
    lambda field, way: {"field": field, "order": way},
    lambda field, way: {field: way},
    lambda field, way: {"field": _constant(field), "direction": way.upper()},
    lambda field, way: _constant(f"{field}_{way}"),
)
_ROLE_OF = {plain(name): role for role, names in ROLES.items() for name in names}
_CURSOR = re.compile(r"cursor|token|marker|continuation|^(page|starting)?after$|bookmark")


def role_of(place: Path) -> str | None:
    name = plain(re.sub(r"^(filters?|where)\[|(?<=^fields)\[.*", "", last_name(place)))
    return "cursor" if _CURSOR.search(name) else _ROLE_OF.get(name)


def within(base: Path, holder: str, name: str) -> Path:
    """`filter[kind]` in a query, and `kind` inside `filter` in a body."""
    if not holder:
        return *base, name
    return (*base, f"{holder}[{name}]") if base[0] == "query" else (*base, holder, name)


def _constant(name: str) -> str:
    return "_".join(split_words(name)).upper()


def has_camel_case(names: Iterable[str]) -> bool:
    return any(re.search("[a-z][A-Z]", name) for name in names)


def camel_case(name: str) -> str:
    return re.sub(r"(?<=[a-zA-Z])_([a-z])", lambda match: match[1].upper(), name)
