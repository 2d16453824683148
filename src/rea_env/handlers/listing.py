"""`Listing`: a list route's filters, order and pages, declared once and applied to any rows."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, TypeAlias

from rea_env.errors import NotLearned
from rea_env.jsonvalue import Json, kind_of, text_of
from rea_env.model.query import (
    Collation,
    Comparison,
    Cursor,
    Field,
    Fixed,
    LinkStyle,
    Order,
    Paging,
    Query,
    Role,
    Selection,
    SortKey,
    Syntax,
)
from rea_env.runtime.query.bounds import check_size, check_terms
from rea_env.runtime.query.comparing import operands_of
from rea_env.runtime.query.conditions import Term, Test, mapped, terms_of
from rea_env.runtime.query.dialects import DIALECTS, RISON, USUAL
from rea_env.runtime.query.dialects.prefix import split_prefix
from rea_env.runtime.query.dialects.reader import MAX_DEPTH
from rea_env.runtime.query.envelope import QUANTITIES
from rea_env.runtime.query.listing import count_terms
from rea_env.runtime.query.meanings import as_asked, suits
from rea_env.runtime.query.operators import operator_meanings
from rea_env.runtime.query.ordering import asked_sort, directions_of, parse_sort
from rea_env.runtime.query.page_links import link_to
from rea_env.runtime.query.paging import Page, page_size, window
from rea_env.runtime.query.request import Request, read_request, unfold
from rea_env.runtime.query.selection import selecting
from rea_env.runtime.query.table import Table

Row: TypeAlias = dict[str, Any]
#: `"FIELD [not] [OPERATOR]"`, or a test of a row and the parameter's value.
Rule: TypeAlias = str | Callable[[Row, Any], object]

_OPERATORS = {
    "=": Comparison(()),
    "in": Comparison((), separator=","),
    "all": Comparison((), separator=",", every=True),
    "iexact": Comparison((), "ieq"),
    ">": Comparison((), "gt"),
    ">=": Comparison((), "gte"),
    "<": Comparison((), "lt"),
    "<=": Comparison((), "lte"),
    "between": Comparison((), "between"),
    "contains": Comparison((), "contains"),
    "words": Comparison((), "words"),
    "prefix": Comparison((), "prefix"),
    "suffix": Comparison((), "suffix"),
    "like": Comparison((), "pattern"),
    "null": Comparison((), "null"),
}
_KINDS: dict[str, Literal["boolean", "number"]] = {"boolean": "boolean", "number": "number"}


@dataclass(frozen=True, kw_only=True)
class Listing:
    """What the parameters of one list route mean. Every parameter is named as the application names it.

        books = Listing(
            filters={"status": "status in", "min_price": "price >=", "q": "title|author.name words"},
            sort="ordering", order="-id", page="page", size="page_size", default_size=20,
        )
        page = books.apply(rows, {"status": "lent,lost", "page": "2"}, "http://shop.test/books")
        {"count": page.total, "next": page.next_url, "results": page.rows}

    A filter's rule is `"FIELD [not] [OPERATOR]"`. `a.b` is a nested field, `a|b` either of two, and a
    field that holds a list matches by any element. The operators are `=` (the default), `iexact`, `in`
    and `all` (of values with commas between), `>`, `>=`, `<`, `<=`, `between`, `null`, and, ignoring case,
    `contains`, `words`, `prefix`, `suffix` and `like`. Any other rule is a function `(row, value)`.
    `"min_*": "* >="` stands for such a filter on every field that the rows have.
    """

    #: Each filter's parameter with its rule. A list of names compares the fields of those names.
    filters: Mapping[str, Rule] | Collection[str] = ()
    #: The parameter that holds a whole condition, such as `a > 1 AND b LIKE 'x'` or `{"a": {"$gt": 1}}`.
    where: str | None = None
    #: Further spellings of conditions, by name. With `prefix`, a value may start with an operator: `gte.5`.
    dialects: Collection[str] = ()
    #: The parameter that sorts, in any usual spelling: `-a,b`, `a desc`, `desc:a`.
    sort: str | None = None
    #: The parameter that holds `asc` or `desc`, where that is sent apart.
    direction: str | None = None
    #: The order without a sort, and of ties, such as `"-created,id"`. Then rows stay as they were given.
    order: str = ""
    #: How text sorts: `binary` by code point, `folded` ignoring case, `unaccented` ignoring accents too.
    #: Except with `binary`, case is also ignored by `=`, and in the names within `sort` and `where`.
    collation: Collation = "binary"
    #: The field that a name in `sort` or `where` stands for, or a function that gives its value for a row.
    names: Mapping[str, str | Callable[[Row], Any]] = field(default_factory=dict)
    size: str | None = None
    default_size: int | None = None
    max_size: int | None = None
    page: str | None = None
    first_page: int = 1
    offset: str | None = None
    #: A cursor names the last row shown, where rows have an `id`. Otherwise it holds a position.
    cursor: str | None = None
    #: Links keep the parameters `as_sent`; `django` sorts them, numbers no first page, and takes `last`.
    links: Literal["as_sent", "django"] = "as_sent"
    #: The parameter that selects fields, and the fields that are shown whatever it says.
    select: str | None = None
    always: Collection[str] = ()
    #: The value of a parameter that is not sent.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    #: The only values that a filter takes, or the only names that `sort` does.
    choices: Mapping[str, Collection[Any]] = field(default_factory=dict)
    #: Parameters that the handler reads itself, or that change nothing.
    ignore: Collection[str] = ()

    _rules: Mapping[str, Comparison | Callable[[Row, Any], object]] = field(init=False, repr=False)
    _roles: Mapping[str, Role] = field(init=False, repr=False)
    _query: Query = field(init=False, repr=False)

    def __post_init__(self) -> None:
        rules = self.filters if isinstance(self.filters, Mapping) else {name: name for name in self.filters}
        parameters: dict[Role, str | None] = {
            "sort": self.sort,
            "descending": self.direction,
            "limit": self.size,
            "page": self.page,
            "offset": self.offset,
            "cursor": self.cursor,
            "select": self.select,
        }
        roles = {name: role for role, name in parameters.items() if name}
        query = Query(
            Syntax({("query", name): role for name, role in roles.items()}),
            order=Order(
                tuple(SortKey(self._ordered_by(name), bool(down)) for name, down in parse_sort(self.order)),
                collations=(self.collation,),
            ),
            paging=Paging(self.default_size, max_size=self.max_size, first_page=self.first_page),
        )
        vars(self).update(
            _rules={name: rule if callable(rule) else _comparison(rule) for name, rule in rules.items()},
            _roles=roles,
            _query=query,
        )
        if strange := [name for name in self.dialects if name not in (RISON, *DIALECTS)]:
            raise ValueError(f"{strange[0]!r} is not one of the dialects {', '.join([*DIALECTS, RISON])}")
        if strange := [name for name in (*self.defaults, *self.choices) if name not in self.parameters]:
            raise ValueError(f"{strange[0]!r} has a default or choices, but is no parameter of this Listing")

    def _ordered_by(self, name: str) -> Field:
        field = self.names.get(name, name)
        if not isinstance(field, str):
            raise ValueError(f"order takes fields, and {name!r} is a function: sort the rows instead")
        return _field(field)

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of the parameters that it takes."""
        filters = (name for name in self._rules if "*" not in name)
        return (*filters, *([self.where] if self.where else ()), *self._roles, *self.ignore)

    def apply(
        self, rows: Iterable[Row] | Mapping[Any, Row], query: Mapping[str, Any], url: str = ""
    ) -> Listed:
        """The page of `rows` that a request asks for. Links are made from `url`, less its query."""
        given = list(rows.values() if isinstance(rows, Mapping) else rows)
        return ListRun(self, given, query).listed(url)


@dataclass(frozen=True)
class Listed:
    """One page of a list, with all that an envelope may need."""

    #: The page's rows, with the selected fields only.
    rows: list[Row]
    #: The parameters that the Listing does not name. They had no effect.
    unknown: tuple[str, ...]
    #: The parameters whose values cannot be used, with those values. They had no effect, except that a page
    #: past the last is empty.
    invalid: Mapping[str, Any]
    _all: Sequence[Row] = field(repr=False)
    _query: Query = field(repr=False)
    _page: Page = field(repr=False)
    _style: LinkStyle = field(repr=False)

    @property
    def doubts(self) -> tuple[str, ...]:
        """Why an answer made from this page is a guess."""
        return tuple(f"the meaning of {name[:80]}" for name in (*self.unknown, *self.invalid))

    @property
    def matches(self) -> list[Row]:
        """The rows of all pages, in order and whole."""
        return [self._all[index] for index in self._page.matched]

    @property
    def total(self) -> int:
        return self._page.total

    @property
    def size(self) -> int | None:
        """The most rows that a page holds. None when the list is not cut."""
        return self._page.size

    @property
    def offset(self) -> int:
        return self._page.start

    @property
    def number(self) -> int:
        return (self.offset // self.size if self.size else 0) + self._query.paging.first_page

    @property
    def pages(self) -> int:
        """How many pages the matches fill: 0 when there are none."""
        return QUANTITIES["pages"](self._page) or 0

    @property
    def next_url(self) -> str | None:
        return self._link("next")

    @property
    def previous_url(self) -> str | None:
        return self._link("previous")

    @property
    def first_url(self) -> str | None:
        return self._link("first")

    @property
    def last_url(self) -> str | None:
        return self._link("last")

    @property
    def next_cursor(self) -> str | None:
        position = QUANTITIES["next"](self._page)
        return None if position is None else str(self._page.cursor_at(self._query.paging.cursor, position))

    def _link(self, relation: str) -> str | None:
        position = QUANTITIES[relation](self._page)
        if position is None:
            return None
        return link_to(self._query, self._style, self._page, self._page.request.tree, position)


class ListRun:
    """One Listing applied to one request."""

    def __init__(
        self, listing: Listing, rows: list[Row], sent: Mapping[str, Any], plain: list[Row] | None = None
    ) -> None:
        """Functions read `rows`. All else reads `plain`, the same in dicts that do not notice a read."""
        self.listing, self.rows, self.sent = listing, rows, dict(sent)
        #: The fields by which it has filtered or sorted.
        self.consulted: set[Field] = set()
        check_size({"query": self.sent})
        functions = {name: each for name, each in listing.names.items() if callable(each)}
        self.table = Table(
            plain or rows, {}, {name: partial(self.computed, name, f) for name, f in functions.items()}
        )
        self.folds = listing.collation != "binary"
        given = {
            name: value[0] if type(value) is list and len(value) == 1 else value
            for name, value in sent.items()
        }
        self.values = {**listing.defaults, **{name: v for name, v in given.items() if v not in ("", None)}}
        self.controls = {role: self.values[n] for n, role in listing._roles.items() if n in self.values}
        self.invalid: dict[str, Any] = {}
        self.rules = {name: rule for name in self.sent | self.values if (rule := self.rule_for(name))}
        self.query = listing._query
        if listing.cursor and len({text_of(row["id"]) for row in plain or rows if "id" in row}) == len(rows):
            # A position would repeat or skip a row after a write between two pages.
            cursor = Cursor("previous_row", prefix="after:", field=("id",))
            self.query = replace(self.query, paging=replace(self.query.paging, cursor=cursor))

    def rule_for(self, name: str) -> Comparison | Callable[[Row, Any], object] | None:
        if name in self.listing.parameters:
            return self.listing._rules.get(name)
        for pattern, rule in self.listing._rules.items():
            before, star, after = pattern.partition("*")
            if star and isinstance(rule, Comparison) and name.startswith(before) and name.endswith(after):
                with suppress(NotLearned):
                    return replace(rule, fields=(self.field_named(name[len(before) :].removesuffix(after)),))
        return None

    def computed(self, name: str, function: Callable[[Row], Any], index: int) -> Row:
        return {name: function(self.rows[index])}

    def listed(self, url: str) -> Listed:
        listing, url = self.listing, url.partition("?")[0]
        matched = self.sorted(self.filtered())
        start, stop, size = self.paged(matched)
        request = Request({"query": self.sent}, self.controls, None)
        page = Page(self.table, request, matched, matched[start:stop], start, size, len(matched))
        if listing.page and page.is_past_the_end:
            self.invalid[listing.page] = self.controls["page"]
        shown = [self.rows[index] for index in page.listed]
        if wanted := self.controls.get("select"):
            project = selecting(Selection(always=tuple(listing.always)), wanted)
            shown = [project(self.table.rows[index], {}) for index in page.listed]
        style = LinkStyle((url,), "sent")
        if listing.links == "django":
            style = LinkStyle((url,), "sorted", bare_first=True, adds_size=bool(listing.offset))
        known = {*listing.parameters, *self.rules}
        unknown = tuple(name for name in self.sent if name not in known and not self.is_where(name))
        return Listed(shown, unknown, self.invalid, self.rows, self.query, page, style)

    @contextmanager
    def trying(self, name: str | None) -> Iterator[None]:
        """A value that the query machinery cannot use makes its parameter invalid."""
        try:
            yield
        except NotLearned:
            self.invalid[name or ""] = self.values.get(name or "")

    def is_where(self, name: str) -> bool:
        return name.partition("[")[0] == self.listing.where

    def filtered(self) -> Sequence[int]:
        matched: Sequence[int] = range(len(self.rows))
        for name, rule in self.rules.items():
            if name in self.values:
                with self.trying(name):
                    matched = self.passing(name, rule, matched)
        if written := {name: value for name, value in self.values.items() if self.is_where(name)}:
            where = str(self.listing.where)
            syntax = Syntax(languages={("query", where): "or"}, dialects=USUAL.union(self.listing.dialects))
            with self.trying(where):
                request = read_request(syntax, unfold({"query": written}, dialects=syntax.dialects))
                self.controls |= request.controls
                if request.condition:
                    check_terms(len(list(terms_of(request.condition))), len(self.rows))
                    matched = self.kept(mapped(request.condition, self.meaning), matched)
        return matched

    def passing(
        self, name: str, rule: Comparison | Callable[[Row, Any], object], indexes: Sequence[int]
    ) -> Sequence[int]:
        """Those of `indexes` whose rows pass one filter."""
        value = self.values[name]
        if callable(rule):
            self.check_choices(name, value if type(value) is list else [value])
            return [index for index in indexes if rule(self.rows[index], value)]
        if "prefix" in self.listing.dialects and type(value) is str and (prefixed := split_prefix(value)):
            negated, operator, value = prefixed
            rule = replace(_operator(operator), fields=rule.fields)
            rule = replace(rule, negated=rule.negated != negated)
        self.check_choices(name, operands_of(rule, value))
        return self.kept(self.suited(rule, value), indexes)

    def meaning(self, term: Term) -> Fixed:
        """What one term of the `where` parameter asks for."""
        *names, operator = map(str, term.key[2:])
        if not operator and len(names) > 1 and operator_meanings(names[-1]):
            operator = names.pop()
        comparison = replace(_operator(operator or "="), fields=(self.field_named(".".join(names)),))
        return self.suited(as_asked(comparison, term), term.operand)

    def kept(self, test: Test, indexes: Sequence[int]) -> Sequence[int]:
        check_terms(count_terms(test), len(self.rows))
        return self.table.keep(test, indexes)

    def suited(self, comparison: Comparison, operand: Json) -> Fixed:
        """The condition, if the operand is of the type that the field holds."""
        held: Json = next((value for cell in self.table.cells(comparison.fields[0]) for value in cell), None)
        if comparison.operator in ("eq", "gt", "gte", "lt", "lte") and len(comparison.fields) == 1:
            comparison = replace(comparison, kind=_KINDS.get(kind_of(held), ""))
        # Dates and amounts are text, and sort against words such as "soon" without complaint.
        is_ordered = comparison.operator in ("gt", "gte", "lt", "lte") and text_of(held)[:1].isdigit()
        if not suits(comparison, operand) or (is_ordered and type(operand) is str and operand[:1].isalpha()):
            raise _unusable()
        # No text equals an object: the application compares some member of it, and `names` can say which.
        if isinstance(held, dict) and comparison.operator != "null" and len(comparison.fields) == 1:
            raise _unusable()
        self.consulted.update(comparison.fields)
        is_folded = self.folds and comparison.operator == "eq"
        return Fixed(replace(comparison, operator="ieq") if is_folded else comparison, operand)

    def sorted(self, indexes: Sequence[int]) -> Sequence[int]:
        order = self.listing._query.order
        keys: list[SortKey] = []
        with self.trying(self.listing.direction):
            directions_of(self.controls)
        if self.listing.direction in self.invalid:
            del self.controls["descending"]
        with self.trying(self.listing.sort or self.listing.where):
            asked = asked_sort(self.controls)
            check_terms(len(asked), len(self.rows))
            self.check_choices(self.listing.sort, [name for name, _ in asked])
            keys = [SortKey(self.field_named(name), bool(descending)) for name, descending in asked]
        if not keys and order.default and (directions := directions_of(self.controls)):
            keys = [replace(order.default[0], descending=directions[0])]
        self.consulted.update(key.field for key in (*keys, *order.default) if key.field)
        return self.table.arrange(indexes, (*keys, *order.default), order)

    def paged(self, matched: Sequence[int]) -> tuple[int, int | None, int | None]:
        paging, usable = self.query.paging, dict[Role, Json]()
        for name, role in self.listing._roles.items():
            if role == "page" and self.controls.get(role) == "last" and self.listing.links == "django":
                size = page_size(paging, usable)
                self.controls[role] = paging.first_page + (max(len(matched) - 1, 0) // size if size else 0)
            if role in self.controls:
                with self.trying(name):
                    *_, size = window(paging, usable | {role: self.controls[role]}, matched, self.table)
                    if role == "limit" and size is None:
                        # Only some applications read -1 as "all", and a handler can say so itself.
                        raise _unusable()
                    usable[role] = self.controls[role]
        self.controls = usable
        return window(paging, usable, matched, self.table)

    def field_named(self, name: str) -> Field:
        names, fold = self.listing.names, str.casefold if self.folds else str
        for known, meaning in names.items():
            if fold(known) == fold(name):
                return (known,) if callable(meaning) else _field(meaning)
        first, *inner = name.split(".")
        members = (member for row in self.rows for member in row if fold(member) == fold(first))
        member = next(members, None) if self.rows else first
        if member is None or len(inner) > MAX_DEPTH:
            raise _unusable()
        return (member, *inner)

    def check_choices(self, name: str | None, values: Iterable[Json]) -> None:
        choices = self.listing.choices.get(name or "")
        if choices is not None and not set(map(text_of, values)) <= set(map(text_of, choices)):
            raise _unusable()


def _unusable() -> NotLearned:
    return NotLearned("The value is not one that this parameter takes", "Send another.")


def _field(name: str) -> Field:
    return tuple(name.split("."))


def _operator(spelling: str) -> Comparison:
    """An operator as a caller spelled it."""
    for comparison in operator_meanings(spelling):
        # Without a wildcard, LIKE looks for the text anywhere.
        return replace(comparison, operator="pattern") if comparison.operator == "like" else comparison
    raise _unusable()


def _comparison(rule: str) -> Comparison:
    fields, *words = rule.split() or [""]
    negated = words[:1] == ["not"]
    operator = " ".join(words[negated:]) or "="
    if not fields or operator not in _OPERATORS:
        raise ValueError(
            f"The filter {rule!r} is not 'FIELD [not] [OPERATOR]' with one of {', '.join(_OPERATORS)}"
        )
    return replace(_OPERATORS[operator], fields=tuple(map(_field, fields.split("|"))), negated=negated)
