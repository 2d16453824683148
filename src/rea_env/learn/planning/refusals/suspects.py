"""A condition under which a tool might refuse a call. Recorded refusals decide between them."""

from __future__ import annotations

from collections.abc import Sequence
from http import HTTPStatus
from typing import Literal, NamedTuple, TypeAlias

from rea_env import lexicon
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, Path
from rea_env.learn.explain.cases import Case, is_word
from rea_env.learn.planning.draft import Draft
from rea_env.learn.planning.refusals.complaints import Complaint, Mention
from rea_env.learn.planning.stage import Stage
from rea_env.model.expressions import Apply, Const, Expr, apply
from rea_env.model.plans import Guard
from rea_env.runtime.plans.functions import is_blank

Reason: TypeAlias = Literal[
    "missing", "malformed", "hidden", "stale", "duplicate", "dangling", "referred", "state",
    "wrapper", "required", "type", "exact type", "unknown", "sort", "page", "value",
]  # fmt: skip

#: The statuses with which a call that breaks a rule is refused. Some applications answer 200 to everything.
BROKEN_RULE = (HTTPStatus.OK, HTTPStatus.BAD_REQUEST, HTTPStatus.CONFLICT, HTTPStatus.UNPROCESSABLE_ENTITY)
STATUS_NAMES = frozenset({"status", "state"})


class Topic(NamedTuple):
    reason: Reason
    type: str
    fields: tuple[Path, ...] = ()


@frozen
class Suspect:
    guard: Guard
    #: What other tools know it by, if they can share its refusal.
    topic: Topic | None = None
    #: Whether the call cannot go on even when no refusal was recorded.
    blocks: bool = False
    #: The name that a refusal would mention, and how clearly it must for the suspect to be blamed.
    word: str = ""
    needs: Mention = Mention.NONE
    #: The only statuses that it can explain, when it does not explain any.
    statuses: tuple[int, ...] = ()
    #: The member of the input that it is about.
    member: Path = ()
    #: The condition under which the type's other tools that take the member refuse too.
    shared: Expr | None = None
    #: The condition under which it takes a refusal about another member or type, if it takes one.
    by_analogy: Expr | None = None
    #: The kind of JSON value that the member should be.
    expected: str = ""
    #: The condition may also hold for calls that the application accepts, so its answer is approximate.
    doubtful: bool = False
    #: Only a refusal with the usual words for its reason can be laid to it.
    needs_cue: bool = False
    #: It joins the conditions of several suspects, so it is tried before them.
    joint: bool = False


@frozen
class Trial:
    """One tool's recorded calls, each in the state that it met."""

    stage: Stage
    draft: Draft
    passed: list[Case]
    failed: list[tuple[Case, Complaint]]

    def accepted(self, place: Expr) -> list[Json]:
        return [value for case in self.passed if (value := case.evaluate(place)) is not ABSENT]

    def clears(self, when: Expr) -> bool:
        """Whether a call was accepted although the condition held."""
        return any(case.evaluate(when) is True for case in self.passed)

    @property
    def keeps_unknown(self) -> bool:
        return any(effect.keeps_unknown is not None for effect in self.draft.plan.effects)

    @property
    def statuses_set(self) -> dict[Path, Json]:
        """For an action such as `close`, the field that it sets and the word that it sets it to."""
        fields, effects = (
            self.stage.types[self.draft.kind.name].fields,
            self.draft.plan.served[-1].effects[:1],
        )
        # Moving to the trash works from any status.
        if any(case.call and case.call.deletes for case in self.passed):
            return {}
        return {
            each.slot: each.value.value
            for effect in effects
            for each in effect.assignments
            if effect.kind == "update" and isinstance(each.value, Const)
            if are_words(fields[each.slot].values) or lexicon.says(each.slot[-1], STATUS_NAMES)
        }

    @property
    def creates(self) -> bool:
        return any(effect.kind == "create" for effect in self.draft.plan.effects)


def unless(test: str, value: Expr, *arguments: Json) -> Apply:
    """The condition that a value is given and fails a test."""
    return apply("all", given(value), apply("not", apply(test, value, *map(Const, arguments))))


def present(value: Expr) -> Apply:
    return apply("not", apply("absent", value))


def given(value: Expr) -> Apply:
    return apply("not", apply("blank", value))


def differs(one: Expr, other: Expr) -> Apply:
    return apply("not", apply("equal", one, other))


def fewer(asked: Expr, found: Expr) -> Apply:
    """The condition that looking up a list of ids lost some."""
    return differs(apply("count", asked), apply("count", found))


def are_words(values: Sequence[Json]) -> bool:
    """Whether a field's few values look like the choices of a status."""
    words = [value for value in values if not is_blank(value)]
    return len(words) > 1 and all(type(value) is str and is_word(value) for value in words)
