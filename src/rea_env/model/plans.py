"""The one kind of plan that every tool has: address, guards, effects, answer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field
from typing import Literal, TypeAlias

from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, Path
from rea_env.model.expressions import NOTHING, THIS, WHOLE, Expr, Select
from rea_env.model.query import Query

Kind: TypeAlias = Literal["item", "list", "document", "create", "update", "delete", "document-write"]
GuardKind: TypeAlias = Literal["missing", "required", "duplicate", "stale", "dangling", "invalid", "state"]


@frozen
class Reply:
    """A recorded answer with expressions in its holes."""

    ordinal: int
    status: int
    content_type: str | None
    #: ABSENT for no body. Text is sent as it is unless `is_json`.
    body: Expr
    is_json: bool = True
    headers: tuple[tuple[str, Expr], ...] = ()


@frozen
class Guard:
    """When the application refuses, and how."""

    kind: GuardKind
    #: What it is about: a variable of the address, or a member of the input.
    subject: str
    when: Expr
    #: None when the capture shows no such refusal: we refuse as not learned, or a bulk call skips the item.
    reply: Reply | None
    #: What the reply reads as the variable `value`.
    value: Expr = NOTHING


@frozen
class Assignment:
    slot: Path
    value: Expr
    #: When given, it applies only if one of these fields has changed.
    after: tuple[Path, ...] = ()
    #: When given, it applies only if the input holds this.
    given: Path | None = None


@frozen
class Effect:
    """An upsert creates when its target is ABSENT and updates otherwise, so it is two effects."""

    kind: Literal["create", "update", "delete"]
    type: str
    #: The entities to change. A create runs only while this is ABSENT.
    target: Expr = THIS
    assignments: tuple[Assignment, ...] = ()
    #: Members of the input that no assignment reads are stored as they are, under this path.
    keeps_unknown: Path | None = None
    #: The input replaces all stored members, as PUT does in a store without a schema.
    replaces: bool = False


@frozen
class Member:
    """One member of a write's input."""

    kinds: tuple[str, ...]
    required: bool = False
    #: The fields that it sets; none when it is only checked, addresses the entity, or had no seen effect.
    slots: tuple[Path, ...] = ()
    #: The type that it refers to, and the field of that type by which it does.
    refers_to: tuple[str, Path] | None = None
    #: Values that the capture sent.
    examples: tuple[Json, ...] = ()
    #: Nothing that the capture shows depends on it, so another value might do something unknown.
    unexplained: bool = False


@frozen
class View:
    """The hole of a reply that shows entities."""

    path: Path
    entities: Expr
    #: One element, which reads its entity as `this`.
    element: Expr
    many: bool = False
    query: Query = field(default_factory=Query)
    #: Where an element holds the entity's own fields.
    entity_path: Path = ()
    #: What stands in the hole when a list is empty.
    empty: Json = ()
    #: When the list is an object, the field that names each of its members.
    keyed_by: str | None = None
    #: An entity as the query sees it.
    row: Expr = WHOLE
    #: A count route selects entities but shows none.
    counts_only: bool = False


@frozen
class Plan:
    tool: str
    kind: Kind
    #: The type that the call is about.
    type: str
    reply: Reply
    view: View | None = None
    #: Variables, each of which may read the earlier ones.
    address: tuple[tuple[str, Expr], ...] = ()
    guards: tuple[Guard, ...] = ()
    effects: tuple[Effect, ...] = ()
    #: A bulk call binds its address, checks its guards and applies its effects for each `item` of this.
    each: Expr | None = None
    #: Where `sent` holds the input; an index stands for each element of a list.
    input_path: Path = ("body",)
    #: What the input may hold. None when the call takes none, or the query judges it.
    members: Mapping[str, Member] | None = None
    #: Places in `sent` that the address or the transport owns, so that the query leaves them alone.
    ignored: frozenset[Path] = frozenset()
    #: Places in `sent` whose effect is not known, with the only values that are safe.
    fixed: Mapping[Path, tuple[Json, ...]] = field(default_factory=dict)
    #: The query names that the capture shows, with their words unless any value is understood. Another
    #: makes a read approximate and refuses a write. None when the view's query judges them.
    query_words: Mapping[str, frozenset[str] | None] | None = None
    #: An upsert's reply when it creates, if its status differs.
    created_reply: Reply | None = None
    #: Calls, in canonical form, whose recordings the plan does not reproduce. They are replayed.
    unreproduced: frozenset[str] = frozenset()
    #: Names that every answer marks as approximate.
    approximate: tuple[str, ...] = ()
    #: What generated values derive from, with the field and the write count.
    seed: str = ""
    #: The records that the plan reproduces, and for a write the later reads that confirm it.
    evidence: tuple[int, ...] = ()
    #: A query flag such as `force`, and the plan that runs instead when it is set.
    flagged: tuple[str, Plan] | None = None

    @property
    def has_query(self) -> bool:
        """Whether a learned query reads the call's parameters."""
        return self.kind == "list" or isinstance(self.each, Select)

    @property
    def writes(self) -> bool:
        return self.kind not in ("item", "list", "document")


@frozen
class Withheld:
    """Why a tool has no plan. A read is replayed instead, and a write is not served."""

    reason: str
    writes: bool
    #: The type that it would read or write, when that is known.
    type: str | None = None
    ordinals: tuple[int, ...] = ()
    #: For a `learner-fault`, what was raised. Whoever loads the model logs it.
    fault: Exception | None = field(default=None, compare=False)
