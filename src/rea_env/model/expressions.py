"""The expression language in which everything learned is written.

An expression gives a JSON value, an entity, a list of entities, or ABSENT. These variables exist:

- `sent`: the call. `input`: the part of it that describes the entity.
- `this`: the entity that the call is about, as it now stands. `old`: the same before the call.
- `subject`: in an effect on another entity, which is then `this`, the one that the call is about.
- `item`: the current element inside `Each`, or of a bulk call.
- `all`: every entity that the call wrote. `listed` and `matched`: a list's page, and all its matches.
- the names that a plan's address binds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field, fields, replace
from typing import Any, Literal

from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, Path
from rea_env.model.clocks import ClockFormat
from rea_env.model.query import Query


class _Compilable:
    """Room, beside the fields, for the function that the runtime makes of an expression on first use."""

    __slots__ = ("compiled",)
    compiled: Callable[[Any, Any], Any]


@frozen
class Expr(_Compilable):
    """Base of every expression."""


@frozen
class Const(Expr):
    value: Json = field(hash=False)


@frozen
class Read(Expr):
    """A variable, or the value at a path inside it."""

    variable: str
    path: Path = ()


@frozen
class Get(Expr):
    """The value at a path inside another expression's value."""

    of: Expr
    path: Path


@frozen
class Follow(Expr):
    """The entity, or entities, to which a field refers."""

    of: Expr
    slot: Path


@frozen
class Rows(Expr):
    """Entities whose fields have the given values, in state order. A list stands for any of its members."""

    type: str
    where: tuple[tuple[Path, Expr], ...] = ()
    take: Literal["all", "first", "count"] = "all"


@frozen
class Select(Expr):
    """The entities that the call's own parameters pick out, read as a list's parameters."""

    among: Expr
    query: Query = field(hash=False)


@frozen
class Show(Expr):
    """An entity's fields, without some and with others replaced."""

    of: Expr
    omit: tuple[Path, ...] = ()
    overrides: tuple[tuple[Path, Expr], ...] = ()


@frozen
class Object(Expr):
    """Members that come out ABSENT are left out."""

    members: tuple[tuple[str, Expr], ...]


@frozen
class Array(Expr):
    items: tuple[Expr, ...]


@frozen
class Each(Expr):
    """`element` for each `item` of a list."""

    over: Expr
    element: Expr


@frozen
class First(Expr):
    """The first option that is not ABSENT."""

    options: tuple[Expr, ...]


@frozen
class Choice(Expr):
    """The case named by the text of `on`."""

    on: Expr
    cases: tuple[tuple[str, Expr], ...]
    otherwise: Expr


@frozen
class Apply(Expr):
    """A pure function from `runtime.plans.functions` or `predicates`."""

    function: str
    arguments: tuple[Expr, ...]


@frozen
class Clock(Expr):
    format: ClockFormat
    #: Seconds after the episode's time: an expiry, or a local time that names no zone.
    shift: int = 0


@frozen
class Sequence(Expr):
    """One past the largest number that a field holds or has held, among the rows that `where` picks."""

    type: str
    slot: Path
    where: tuple[tuple[Path, Expr], ...] = ()
    #: The field holds the number inside base64 text.
    encoded: bool = False
    start: int = 1
    #: The numbers up to this one belong to entities that the state lacks.
    taken: int = 0


@frozen
class Ticket(Expr):
    """A number that every write raises by one, as a transaction's or a queued job's."""

    start: int


@frozen
class Token(Expr):
    """A new opaque value. In `pattern`, each character that `alphabets` lists is drawn from its alphabet."""

    name: str
    pattern: str
    #: For ids that sort by age, such as ULIDs: the latest recorded one, which new ones follow.
    after: str = ""


@frozen
class Guess(Expr):
    """A value that the capture does not establish. Using it marks the answer approximate."""

    value: Expr
    name: str


@frozen
class Rivalled(Expr):
    """A value that other rules give too in every recording. Where one differs, the answer is marked."""

    value: Expr
    name: str
    #: The rules that lost, each with the reason. `walk` and `rewrite` pass over them.
    rivals: Mapping[Expr, str] = field(hash=False)


@frozen
class Unknown(Expr):
    """A value that was not learned. Needing it refuses the call."""

    what: str
    reason: str = "unrecorded-request"


#: Private-use characters, so that a token's literal parts need no escaping.
TOKEN_ALPHABETS = {
    "\ue000": "0123456789",
    "\ue001": "0123456789abcdef",
    "\ue002": "0123456789ABCDEF",
    "\ue003": "0123456789abcdefghijklmnopqrstuvwxyz",
    "\ue004": "0123456789ABCDEFGHJKMNPQRSTVWXYZ",
    "\ue005": "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "\ue006": "89ab",
}

NOTHING = Const(ABSENT)
ALWAYS = Const(True)
THIS = Read("this")
ITEM = Read("item")
WHOLE = Show(THIS)
#: True when a list is asked for a page after its last.
PAST_THE_END = Read("past_the_end")


def apply(function: str, *arguments: Expr) -> Apply:
    return Apply(function, arguments)


def first(*options: Expr) -> Expr:
    useful = tuple(option for option in options if option != NOTHING)
    return First(useful) if len(useful) > 1 else useful[0] if useful else NOTHING


def get(of: Expr, path: Path) -> Expr:
    if isinstance(of, Read):
        return Read(of.variable, of.path + path)
    return Get(of, path) if path else of


def walk(node: Any) -> Iterator[Expr]:
    """An expression and all those inside it."""
    if isinstance(node, Expr):
        yield node
        if not isinstance(node, Const | Read):
            for member in fields(node):
                yield from walk(getattr(node, member.name))
    elif type(node) is tuple:
        for part in node:
            yield from walk(part)


def rewrite(node: Any, change: Callable[[Expr], Expr]) -> Any:
    """A copy with `change` applied to every expression, innermost first."""
    if isinstance(node, Const | Read):
        return change(node)
    if isinstance(node, Expr):
        return change(replace(node, **{m.name: rewrite(getattr(node, m.name), change) for m in fields(node)}))
    return tuple(rewrite(part, change) for part in node) if type(node) is tuple else node


def reads(expression: Expr, variable: str) -> list[Path]:
    """The paths that an expression reads from one variable."""
    paths = []
    for node in walk(expression):
        if isinstance(node, Read) and node.variable == variable:
            paths.append(node.path)
        elif isinstance(node, Follow) and node.of == Read(variable):
            paths.append(node.slot)
    return paths


def guesses(expression: Expr) -> bool:
    return any(isinstance(node, Guess) for node in walk(expression))


def generates(expression: Expr) -> bool:
    return any(isinstance(node, Clock | Sequence | Ticket | Token) for node in walk(expression))
