"""What a list's parameters mean, as plain data. `runtime.query` runs it and `learn.query` finds it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias

from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, Path

#: For each field that holds another entity's id, a list of ids or an embedded copy: from the field's
#: value to that entity's whole row (a list of rows for a list), or ABSENT.
Links: TypeAlias = Mapping[Path, Callable[[Json], Json]]

#: Member names from a row down to a value. Lists fan out, links are followed, and a list of
#: `{key, value}` objects reads as an object.
Field: TypeAlias = tuple[str, ...]

#: A place in a call once brackets and JSON text are unfolded: `?filter[price][lt]=` is at
#: `("query", "filter", "price", "lt")`.
Steps: TypeAlias = Path

#: What a condition is looked up by: its steps, the field that a filter language named, and last the
#: operator that stood between name and value, or "".
Key: TypeAlias = Path

Operator: TypeAlias = Literal[
    "eq", "ieq", "gt", "gte", "lt", "lte", "between", "null", "present",
    "contains", "contains_case", "contains_plain", "prefix", "suffix", "like", "pattern", "regex",
    "regex_case",
    "words", "whole_words", "word_prefixes", "any_word",
]  # fmt: skip

Role: TypeAlias = Literal[
    "limit", "last", "offset", "end", "page", "cursor", "before", "span",
    "sort", "sort_down", "descending", "ascending", "reverse", "select", "omit",
]  # fmt: skip

Collation: TypeAlias = Literal["binary", "folded", "unaccented", "letters"]
Nulls: TypeAlias = Literal["low", "high", "last", "first"]
Ties: TypeAlias = Literal["oldest", "default", "along", "newest", "identity", "default_along"]
Ranking: TypeAlias = Literal["field", "position", "brevity"]
Form: TypeAlias = Literal[
    "number", "page", "cursor", "link", "exists", "missing", "range", "open_range", "frame", "bar",
    "number_cursor",
]  # fmt: skip
Place: TypeAlias = Literal["body", "element", "header", "link", "relation"]
LinkOrder: TypeAlias = Literal["sorted", "sent", "paging_last", "paging_first", "paging_only", "recorded"]
#: A link's order of parameters, whether it leaves out the first position, and whether it adds the size.
LinkWay: TypeAlias = tuple[LinkOrder, bool, bool]
Function: TypeAlias = Literal["values", "each", "tally", "sum", "mean", "max", "min", "first", "last"]


def spelled(steps: Steps) -> str:
    """Steps as a query string names them: `filter[price][lt]`."""
    names = [step for step in steps[1:] if step != ""] or list(steps[:1])
    return str(names[0]) + "".join(f"[{name}]" for name in names[1:])


@frozen
class Comparison:
    """Holds for a row when some value of `fields` stands in `operator` to the operand."""

    fields: tuple[Field, ...]
    operator: Operator = "eq"
    negated: bool = False
    #: Of several operands every one must hold, not just one.
    every: bool = False
    #: What joins several operands in one text. None when the capture never showed several.
    separator: str | None = None
    #: An operand after a `-` must not hold, as in `tags=a,-b`.
    minus: bool = False
    #: A date as the operand covers its whole day, not just its midnight.
    whole_days: bool = False
    #: The JSON type of the fields, where an operand of another type must be a word that we do not know.
    kind: Literal["", "number", "boolean"] = ""


@frozen
class Fixed:
    """A comparison with a constant."""

    comparison: Comparison
    operand: Json
    #: Other conditions that fit the recordings as well. An answer that one would change is marked.
    rivals: tuple[Fixed, ...] = field(default=(), compare=False)


@frozen
class SortKey:
    #: None is the row's position in the state.
    field: Field | None
    descending: bool = False
    #: The values of an enumeration, lowest first, where that is not their alphabetical order.
    ranks: tuple[str, ...] = ()
    #: It orders only the rows with this value in this field, by which an earlier key groups.
    among: tuple[Field, str] | None = None


@frozen
class Word:
    """A value with a meaning of its own, as in `state=all` or `is:unread`."""

    condition: Fixed | None = None
    #: The fields whose default conditions it switches off.
    lifts: tuple[Field, ...] = ()


@frozen
class Filter:
    """What one key means: a word where the value is one, otherwise the comparison."""

    comparison: Comparison | None = None
    lifts: tuple[Field, ...] = ()
    words: Mapping[str, Word] = field(default_factory=dict)
    #: Words that no call sent, in lower case, which the recorded ones suggest: `open` from `closed`.
    implied: Mapping[str, Word] = field(default_factory=dict)
    #: Other comparisons that fit the recordings as well, likeliest first.
    rivals: tuple[Comparison, ...] = ()
    #: Of a search: it was seen to look in categories or tags, and so is taken to look in all text.
    everywhere: bool = False
    #: No recorded value changes the list, so others are taken not to either.
    inert: bool = False
    #: It fails on some recorded calls.
    doubtful: bool = False
    #: It keeps the right rows, but lists them in an order that few rows bear on, or that is not known.
    reorders: bool = False
    #: False when it rests on another list or on a convention, and no call of this list sent it.
    recorded: bool = True
    #: The order in which it lists when no sort is sent, if that is not the default order.
    order: tuple[SortKey, ...] = ()
    #: Of a search that lists the best match first: how it ranks, and its fields by their weight.
    ranking: tuple[Ranking, tuple[Field, ...]] | None = None
    #: Of a key with a word for everything: its field's values in the answers to calls without the key.
    unasked: tuple[Json, ...] = ()
    #: The forms of the recorded operands, as `runtime.query.operands.forms_of` names them.
    forms: frozenset[str] = frozenset()
    #: Of a filter by a state or a category: the values that were seen.
    choices: frozenset[str] = frozenset()


@frozen
class Convention:
    """A way to name fields and operators that serves the fields that the capture did not filter by."""

    scope: Steps
    #: How operators attach to names, as in `{field}__{operator}`.
    style: str
    #: How many fields were seen filtered this way, on any list.
    support: int = 1
    #: The operators seen, by their spelling.
    operators: Mapping[str, Comparison] = field(default_factory=dict)
    #: The map, such as labels, whose keys the names are.
    within: Field = ()


@frozen
class Syntax:
    """How a call is taken apart."""

    controls: Mapping[Steps, Role] = field(default_factory=dict)
    #: The parameters that hold a filter language, each with what a comma means in it.
    languages: Mapping[Steps, Literal["and", "or"]] = field(default_factory=dict)
    #: Names in `runtime.query.dialects.DIALECTS`: the spellings of conditions that are understood.
    dialects: frozenset[str] = frozenset()
    #: The controls and dialects that no call of this list showed.
    borrowed: frozenset[str] = frozenset()


@frozen
class Order:
    default: tuple[SortKey, ...] = ()
    #: The sort names seen, each with its direction when none is sent. None when it was not explained.
    named: Mapping[str, SortKey | None] = field(default_factory=dict)
    #: Sort names that no call sent and that are no field's, such as `oldest`.
    implied: Mapping[str, SortKey] = field(default_factory=dict)
    #: Where the recorded names show that any field can be named: the fields whose order is no guess.
    by_fields: frozenset[Field] = frozenset()
    #: How the recorded sorts were written, as `runtime.query.ordering.spelling_of` has it.
    spellings: frozenset[str] = frozenset()
    #: The direction of other names when none is sent.
    descending: bool = False
    identity: Field | None = None
    #: A field that rises with each new entity.
    age: Field | None = None
    #: Of each of these three, all that fit the capture. The first is used, and the others are its rivals.
    collations: tuple[Collation, ...] = ("binary", "folded", "unaccented", "letters")
    nulls: tuple[Nulls, ...] = ("low", "last", "high", "first")
    ties: tuple[Ties, ...] = ("oldest", "default", "along", "newest", "identity", "default_along")
    #: The single keys that fit the recordings as well as the default order does.
    rivals: tuple[SortKey, ...] = ()
    #: Rows that tie in the default order may be listed latest first, for all that the recordings show.
    open_ties: bool = False
    #: Some answer was long enough to be in the default order by more than chance.
    proven: bool = False
    #: The default order fails on recorded calls.
    doubtful: bool = False


@frozen
class Cursor:
    """How a position is written: `prefix`, a value and `suffix`, then encoded."""

    #: The value is the position plus `plus`, or `field` of the row before or at the position.
    #: An opaque cursor is a recorded one where there is one, and otherwise ours.
    holds: Literal["opaque", "position", "previous_row", "row"] = "opaque"
    encoding: Literal["plain", "number", "base64", "base64url", "hex"] = "base64url"
    prefix: str = "position:"
    suffix: str = ""
    plus: int = 0
    field: Field = ()
    #: Recorded cursors whose make-up is unknown, with their positions.
    known: tuple[tuple[str, int], ...] = ()


@frozen
class Paging:
    default_size: int | None = None
    #: The size when a page is asked for without one, where lists are otherwise whole.
    page_size: int | None = None
    max_size: int | None = None
    #: Whether a size of 0 lists everything. None when the capture does not show.
    zero_is_all: bool | None = None
    first_page: int = 1
    first_offset: int = 0
    cursor: Cursor = Cursor()
    #: Entities that totals count but no recorded answer showed.
    unseen: int = 0
    #: The most rows that a call without a size listed.
    longest: int = 0
    #: The most rows that any call listed.
    most: int = 0
    #: The largest size that a call asked for, and the words for no limit that calls sent.
    most_asked: int = 0
    unlimited: frozenset[str] = frozenset()
    #: A page past the last was seen to be answered. Some applications refuse it.
    past_the_end: bool = False


@frozen
class Coverage:
    """A part of a list that the recordings showed: the rows that meet all of `conditions`."""

    conditions: tuple[Fixed, ...] = ()
    #: Where no page reached the end: the order of the pages, how far they went, and how many known rows
    #: lay beyond.
    keys: tuple[SortKey, ...] | None = None
    reach: int = 0
    beyond: int = 0


@frozen
class Selection:
    #: Where in the entity the selectable members lie, as in `("attributes",)`.
    within: Field = ()
    #: Members shown whether asked for or not.
    always: tuple[str, ...] = ()


@frozen
class LinkStyle:
    """How the URL of another page is spelled."""

    #: Up to the `?`, split at slashes. `{name}` stands for a path parameter.
    base: tuple[str, ...]
    order: LinkOrder = "sorted"
    #: The first page is addressed by leaving the position out.
    bare_first: bool = False
    adds_size: bool = False
    space: str = "+"
    unescaped: str = ""
    #: Parameters that every link carries, sent or not.
    extra: tuple[tuple[str, str], ...] = ()
    #: The recorded order of the parameters. Others go before the last, and before closing paging ones.
    names: tuple[str, ...] = ()
    #: The punctuation that recorded links held, escaped or not.
    seen: frozenset[str] = frozenset()
    #: The other ways that fit the recordings as well.
    rivals: tuple[LinkWay, ...] = ()

    @property
    def way(self) -> LinkWay:
        return self.order, self.bare_first, self.adds_size

    def in_way(self, way: LinkWay) -> LinkStyle:
        return replace(self, order=way[0], bare_first=way[1], adds_size=way[2])


@frozen
class Aggregate:
    """A summary of one field over some rows. A tally counts the rows that have each value."""

    function: Function
    field: Field
    #: The values that a tally shows even when no row has them.
    always: tuple[Json, ...] = ()
    #: For a tally that is a list of objects: the members that hold the value and its count.
    entry: tuple[str, str] | None = None
    #: That list starts with the commonest value, not the lowest.
    by_count: bool = False
    #: The decimal places to which a sum or a mean is rounded.
    places: int = 9


@frozen
class Member:
    """A value outside the list that follows the page: a total, a cursor, a link."""

    #: A path in the body or in each element, a header's name, a relation in the Link header, or the path
    #: of a list of `{rel, href}` objects and a relation in that.
    path: Path
    #: A name in `runtime.query.envelope.QUANTITIES`.
    quantity: str
    form: Form = "number"
    place: Place = "body"
    plus: int = 0
    #: When set, the number is written as text after this prefix.
    text: str | None = None
    #: What stands there when the quantity does not exist: one value, or none to leave the member out.
    otherwise: tuple[Json, ...] = (None,)
    #: Zero and false count as not existing.
    omits_zero: bool = False
    #: Only the rows for which this holds are counted.
    among: Fixed | None = None
    #: The member is this summary of the rows, not their number.
    aggregate: Aggregate | None = None
    #: A recorded value. The form `frame` shows it while the quantity exists, and later members fill it in.
    #: A relation or a bar of page links is modelled on it.
    frame: Json = None
    #: The enclosing object or list that goes when nothing is left in it.
    outer: Path = ()
    link: LinkStyle | None = None
    #: Shown only when one of these is sent: a parameter, with the word that it must hold, if any.
    when: tuple[tuple[Steps, str | None], ...] = ()
    #: Other quantities that fit the capture as well.
    rivals: tuple[str, ...] = ()
    #: This list never showed it with a value, so its form is a guess.
    blind: bool = False
    #: Only another list showed it.
    lent: bool = False


@frozen
class Parameter:
    """One parameter in words, for tool schemas and reports."""

    place: Path
    role: str
    json_type: str
    sortable: tuple[str, ...] = ()
    values: tuple[Json, ...] = ()
    #: Its effect on which entities are listed and shown.
    effect: Literal["list", "fields", "none"] = "list"
    #: False when no recording of this tool shows it. It is then accepted, but not offered.
    recorded: bool = True


@dataclass(frozen=True)
class Query:
    """All that is known of one list. `Query()` lists everything in state order and takes no parameter."""

    syntax: Syntax = field(default_factory=Syntax)
    filters: Mapping[Key, Filter] = field(default_factory=dict)
    default_filter: tuple[Fixed, ...] = ()
    conventions: tuple[Convention, ...] = ()
    #: The fields seen in the rows.
    fields: tuple[Field, ...] = ()
    #: The field that each name stands for, by the name's letters and digits. A closing `.` names a map.
    names: Mapping[str, Field] = field(default_factory=dict)
    #: Those of them that hold text for people to read.
    prose: tuple[Field, ...] = ()
    #: Those of them that hold numbers or clocks.
    quantities: tuple[Field, ...] = ()
    #: Those of them that hold lists.
    lists: frozenset[Field] = frozenset()
    #: By field, states such as `archived` that no listed row was in, so that the application may hide such
    #: rows. None stands for a flag that was never set.
    untried: Mapping[Field, frozenset[str] | None] = field(default_factory=dict)
    #: The type of the entities, and the template of the path.
    type: str = ""
    route: str = ""
    #: The places in a call that say whose list it is, such as a repository's name.
    scope: tuple[Path, ...] = ()
    #: What was seen of the lists that were not seen whole, by the texts at those places.
    coverage: Mapping[tuple[str, ...], tuple[Coverage, ...]] = field(default_factory=dict)
    order: Order = field(default_factory=Order)
    paging: Paging = field(default_factory=Paging)
    selection: Selection = field(default_factory=Selection)
    members: tuple[Member, ...] = ()
    list_path: Path = ()
    #: Some recorded answer listed nothing.
    seen_empty: bool = False
    #: Some recorded answer was one page of several.
    seen_cut: bool = False
    described: tuple[Parameter, ...] = ()
    #: What the capture leaves in doubt in every answer.
    doubts: tuple[str, ...] = ()
    #: The ordinals of the recorded calls that were tried and are not reproduced.
    unexplained: tuple[int, ...] = ()

    @property
    def envelope_paths(self) -> frozenset[Path]:
        """The members of the body that `decorate` owns."""
        return frozenset(
            member.outer or (member.path if member.place == "body" else member.path[:-1])
            for member in self.members
            if member.place in ("body", "relation")
        )

    @property
    def element_paths(self) -> frozenset[Path]:
        """The members of each element that `decorate` owns."""
        return frozenset(member.path for member in self.members if member.place == "element")

    @cached_property
    def paging_names(self) -> dict[Role, str]:
        """The query parameters that size and position a page."""
        controls = reversed(list(self.syntax.controls.items()))
        return {
            role: spelled(steps) for steps, role in controls if role in ("limit", "cursor", "page", "offset")
        }

    @cached_property
    def touches_elements(self) -> bool:
        return any(member.place == "element" for member in self.members)

    @cached_property
    def selects(self) -> frozenset[Path]:
        """The places in a call that select fields."""
        return frozenset(each.place for each in self.described if each.effect == "fields")

    def parameters(self) -> tuple[Parameter, ...]:
        return self.described
