"""The one kind of plan that every tool has: an address, guards, and a list of branches.

For `DELETE /posts/{id}`, the address finds the post, a guard answers 404 without one, a branch for
`?force=true` deletes it, and the last branch moves it to the trash.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, Path
from rea_env.jsonvalue.values import KINDS
from rea_env.model.expressions import ALWAYS, NOTHING, THIS, WHOLE, Expr, Read, Select, apply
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
    #: The type of the entity that is missing, or that a member fails to name.
    type: str = ""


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
    kind: Literal["create", "update", "delete"]
    type: str
    #: The entities to change or delete.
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
    #: False when no call of this tool sent it, so that no schema or task offers it.
    recorded: bool = True
    #: The places in the input, at or inside this member, whose effect is only presumed.
    presumed: tuple[Path, ...] = ()

    @property
    def types(self) -> frozenset[type]:
        """Those that its value may have: any, if it has held several kinds or only null."""
        kinds = set(self.kinds) - {"null"}
        held = {each for each, kind in KINDS.items() if kind != "null" and (kind in kinds or len(kinds) != 1)}
        return frozenset(held if self.required else held | {type(None)})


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
class Branch:
    """What a call does and answers when a condition holds."""

    kind: Kind
    reply: Reply
    view: View | None = None
    effects: tuple[Effect, ...] = ()
    #: It reads `sent` and the variables of the address.
    when: Expr = ALWAYS


@frozen
class Decline:
    """A branch for calls whose outcome no recording shows. They are replayed or refused as not learned."""

    #: It reads only `sent`.
    when: Expr
    #: Completes "The capture does not show".
    what: str
    reason: str = "unrecorded-request"
    #: The place in `sent` that it is about, if there is one, and the values there that are not declined.
    place: Path = ()
    safe: tuple[Json, ...] = ()


@frozen
class Risk:
    """A condition that no accepted call met, such as a name already taken. The application may refuse."""

    when: Expr
    name: str


@frozen
class Doubt:
    """Something that a write was seen to change and its plan does not. Later answers about it are marked."""

    type: str
    #: A field, `()` for any field, or None for which entities exist.
    slot: Path | None
    #: The entities concerned. None for any of the type.
    target: Expr | None = None


@dataclass(frozen=True)
class Plan:
    tool: str
    #: The type that the call is about.
    type: str
    #: The first whose condition holds is taken. Declines come first, and the last branch has no condition.
    branches: tuple[Decline | Branch, ...]
    #: Variables, each of which may read the earlier ones.
    address: tuple[tuple[str, Expr], ...] = ()
    guards: tuple[Guard, ...] = ()
    risks: tuple[Risk, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    #: A bulk call binds its address, checks its guards and takes a branch for each `item` of this.
    each: Expr | None = None
    #: Where `sent` holds the input; an index stands for each element of a list.
    input_path: Path = ("body",)
    #: What the input may hold. None when the call takes none, or the query judges it.
    members: Mapping[str, Member] | None = None
    #: Places in `sent` that the address or the transport owns, so that the query leaves them alone.
    ignored: frozenset[Path] = frozenset()
    #: The query names that the capture shows, with their words unless any value is understood. Another
    #: makes a read approximate and refuses a write. None when the view's query judges them.
    query_words: Mapping[str, frozenset[str] | None] | None = None
    #: Names that every answer marks as approximate.
    approximate: tuple[str, ...] = ()
    #: What generated values derive from, with the field and the write count.
    seed: str = ""
    #: The records that the plan reproduces, and for a write the later reads that confirm it.
    evidence: tuple[int, ...] = ()
    #: The plans that were tried before this one, each with what spoke against it.
    rejected: tuple[str, ...] = ()

    @cached_property
    def declines(self) -> tuple[Decline, ...]:
        return tuple(branch for branch in self.branches if isinstance(branch, Decline))

    @cached_property
    def served(self) -> tuple[Branch, ...]:
        return tuple(branch for branch in self.branches if isinstance(branch, Branch))

    @cached_property
    def effects(self) -> tuple[Effect, ...]:
        """Those of every branch."""
        return tuple(effect for branch in self.served for effect in branch.effects)

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset(name for name, member in (self.members or {}).items() if member.required)

    @cached_property
    def open_risks(self) -> tuple[Risk, ...]:
        """Those that a call can run which has every required member."""
        settled = [apply("absent", Read("input", (name,))) for name in self.required]
        return tuple(risk for risk in self.risks if risk.when not in settled)

    @cached_property
    def member_types(self) -> Mapping[str, frozenset[object]]:
        return {name: member.types for name, member in (self.members or {}).items()}

    @cached_property
    def fixed(self) -> Mapping[Path, tuple[Json, ...]]:
        """The places in `sent` at which other values than these are declined."""
        return {decline.place: decline.safe for decline in self.declines if decline.place}

    # A plan goes by its last branch, which is the usual one.
    @cached_property
    def kind(self) -> Kind:
        return self.served[-1].kind

    @property
    def reply(self) -> Reply:
        return self.served[-1].reply

    @property
    def view(self) -> View | None:
        return self.served[-1].view

    @property
    def has_query(self) -> bool:
        """Whether a learned query reads the call's parameters."""
        return self.kind == "list" or isinstance(self.each, Select)

    @cached_property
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
    #: What the recorded calls of a write changed, or may have.
    doubts: tuple[Doubt, ...] = ()
    #: For a `learner-fault`, what was raised. Whoever loads the model logs it.
    fault: Exception | None = field(default=None, compare=False)
