"""What a plan still guesses or refuses, and what to record to settle it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from rea_env.lexicon import plural
from rea_env.manifest.tools import Tool
from rea_env.model.expressions import Choice, Expr, Guess, Read, Unknown, reads, walk
from rea_env.model.model import Model
from rea_env.model.plans import Guard, Plan
from rea_env.model.query import Query
from rea_env.model.types import slot_name
from rea_env.report.explain.phrases import Phraser
from rea_env.report.wording import counted, literal, one, records, request_of, series
from rea_env.runtime.plans.functions import is_blank

#: The kinds of gap, with those that cost an agent most first.
KINDS = (
    "no-state",
    "withheld",
    "replayed",
    "unlisted-entities",
    "no-missing-answer",
    "unread-lists",
    "unreproduced-calls",
    "guessed-fields",
    "unread-fields",
    "doubtful-query",
    "no-refusal",
    "unseen-cascade",
    "unlearned-values",
    "unsent-members",
)

_MISTAKES = {
    "required": "without {}",
    "duplicate": "with a value of {} that is taken",
    "stale": "with an outdated {}",
    "dangling": "with an unknown id in {}",
}


@dataclass(frozen=True, slots=True)
class Gap:
    kind: str
    problem: str
    #: Worded alike for all the tools that one recording would fix, so that advice can merge them.
    record_next: str


class PlanGaps:
    def __init__(self, model: Model, tool: Tool, plan: Plan) -> None:
        self._model = model
        self._tool = tool
        self._plan = plan
        self._type = model.types[plan.type]
        self._unreproduced = sum(not decline.place for decline in plan.declines)
        self._request = request_of(tool)
        self._phraser = Phraser(model, plan)
        values = tuple(each.value for effect in plan.effects for each in effect.assignments)
        self._nodes = list(walk((values, plan.reply.body, plan.view and plan.view.element)))

    def find(self) -> list[Gap]:
        plan = self._plan
        gaps = [*self._refusals(), *self._guesses(), *self._limits(), *self._cascades()]
        if plan.view and not plan.writes:
            gaps += [*self._unread_lists(plan.view.entities), *self._unread_fields()]
            gaps += self._query(plan.view.query)
        return sorted(dict.fromkeys(gaps), key=lambda gap: KINDS.index(gap.kind))

    def _refusals(self) -> Iterator[Gap]:
        unanswered = [guard for guard in self._plan.guards if guard.reply is None]
        for guard in unanswered:
            if guard.kind == "missing" and self._type.document is None:
                thing = one(self._phraser.noun_of(guard.subject))
                outcome = "passed over" if self._plan.each and guard.subject == "this" else "refused"
                yield Gap(
                    "no-missing-answer",
                    f"No answer for {thing} that does not exist was recorded, so such an id is {outcome}.",
                    f"Ask for {thing} that does not exist: change the id in the URL, or open a deleted one.",
                )
        if mistakes := self._mistakes(unanswered):
            yield Gap(
                "no-refusal",
                f"A call {'; or '.join(mistakes)} is refused as not learned.",
                f"Show how {self._request} answers a call {'; and '.join(mistakes)}.",
            )

    def _mistakes(self, unanswered: list[Guard]) -> list[str]:
        """A call that leaves out its id is not among them: our refusal tells an agent as much."""
        answered = {guard.subject for guard in self._plan.guards if guard.kind == "required" and guard.reply}
        members = self._plan.members or {}
        subjects = {"required": [name for name in members if members[name].required and name not in answered]}
        for guard in unanswered:
            if guard.kind not in ("missing", "required") and guard.subject != "call":
                subjects.setdefault(guard.kind, []).append(guard.subject)
        return [
            _MISTAKES.get(kind, "with an unacceptable {}").format(series(names, "or"))
            for kind, names in subjects.items()
            if names
        ]

    def _guesses(self) -> Iterator[Gap]:
        plan = self._plan
        # A guess that only covers values which the capture never showed is a limit, not a doubt.
        fallbacks = [choice.otherwise for choice in self._open_choices()]
        guesses = [node for node in self._nodes if isinstance(node, Guess) and node not in fallbacks]
        unsent = [guess.name for guess in guesses if self._stores_unsent_member(guess)]
        volatile = set(map(slot_name, self._type.volatile))
        names = [guess.name for guess in guesses if not self._stores_unsent_member(guess)]
        if names := names + [name for name in plan.approximate if name not in volatile]:
            remedy = (
                "twice more with different values, and read the result after each"
                if plan.writes
                else "before and after each write that affects it"
            )
            problem = f"Not explained, and marked approximate: {series(names)}."
            yield Gap(
                "guessed-fields", problem, f"To explain {series(names)}, call {self._request} {remedy}."
            )
        if unsent:
            yield Gap(
                "unsent-members",
                f"No recorded call shows the effect of sending {series(unsent, 'or')}; it is presumed.",
                f"If {self._request} can set {series(unsent, 'or')}, send each once and read the result.",
            )

    def _stores_unsent_member(self, guess: Guess) -> bool:
        members = self._plan.members or {}
        read = [members.get(str(path[0])) for path in reads(guess.value, "input") if path]
        return any(member is not None and not member.recorded for member in read)

    def _limits(self) -> Iterator[Gap]:
        plan = self._plan
        if self._unreproduced:
            yield Gap(
                "unreproduced-calls",
                f"The state does not reproduce {counted(self._unreproduced, 'recorded request')}; "
                "those are replayed.",
                f"Before any write, call {self._request} without parameters, then with one at a time.",
            )
        limits = [node.what for node in self._nodes if isinstance(node, Unknown)]
        limits += [
            f"{place[-1]} other than {series(map(literal, safe), 'or', 2)}"
            for place, safe in plan.fixed.items()
            if not all(map(is_blank, safe))
        ]
        limits += [
            f"{self._phraser.part(choice.on)} other than {series(dict(choice.cases), 'or', 2)}"
            for choice in self._open_choices()
            # Nothing suggests that a stored field has other values than all that were seen.
            if not reads(choice.on, "this")
        ]
        if shown := series(limits, most=3):
            yield Gap(
                "unlearned-values",
                f"No record shows {shown}.",
                f"Where the application allows it, show {self._request} with {shown}.",
            )

    def _open_choices(self) -> list[Choice]:
        """Choices by a field's value that guess for any other value."""
        return [
            node
            for node in self._nodes
            if isinstance(node, Choice) and isinstance(node.on, Read) and isinstance(node.otherwise, Guess)
        ]

    def _cascades(self) -> Iterator[Gap]:
        deleted = {effect.type for effect in self._plan.effects if effect.kind == "delete"}
        holders = [
            plural(holder.noun)
            for holder in self._model.types.values()
            for link in holder.links.values()
            if link.target in deleted and not link.on_delete_observed and link.slot not in holder.derived
        ]
        if holders:
            noun = self._type.noun
            yield Gap(
                "unseen-cascade",
                f"What becomes of the {series(holders)} that refer to a deleted {noun} is presumed.",
                f"Delete {one(noun)} that {series(holders)} refer to, and read those again.",
            )

    def _unread_lists(self, entities: Expr) -> Iterator[Gap]:
        if not isinstance(entities, Choice):
            return
        unread = sorted((key for key, case in entities.cases if isinstance(case, Guess)), key=_natural)
        if unread:
            parent = self._phraser.noun_of("parent")
            yield Gap(
                "unread-lists",
                f"The list was never read for {counted(len(unread), parent)}, so it may be incomplete there.",
                f"Call {self._request} for each {parent}; the ids still to read are {series(unread)}.",
            )

    def _unread_fields(self) -> Iterator[Gap]:
        rows, guessed = self._model.rows[self._plan.type], self._model.guessed
        partial = {serial: guessed[serial] for serial in rows if serial in guessed}
        if partial and self._plan.kind == "item":
            fields = series(slot_name(slot) for slots in partial.values() for slot in slots)
            ids = series(self._type.id_of(rows[serial]) for serial in partial)
            yield Gap(
                "unread-fields",
                f"No record shows {fields} of {counted(len(partial), self._type.noun)}.",
                f"Open each {self._type.noun} once before any write; the ids still to open are {ids}.",
            )

    def _query(self, query: Query) -> Iterator[Gap]:
        if unseen := query.paging.unseen:
            yield Gap(
                "unlisted-entities",
                f"Its totals count {counted(unseen, self._type.noun)} that no answer showed.",
                f"Page through {self._request} to its end, before any write.",
            )
        if query.unexplained and not self._unreproduced:
            yield Gap(
                "unreproduced-calls",
                f"The learned query does not explain {records(query.unexplained)}.",
                f"Before any write, call {self._request} without parameters, then with one at a time.",
            )
        doubtful = [
            ".".join(filter(None, map(str, key[1:])))
            for key, meaning in query.filters.items()
            if meaning.doubtful
        ]
        doubtful += ["the default order"] * query.order.doubtful + list(query.doubts)
        if doubtful:
            yield Gap(
                "doubtful-query",
                f"The records leave in doubt: {series(doubtful)}.",
                f"To settle {series(doubtful)}, call {self._request} with other values, one parameter at a "
                "time, so that the results differ.",
            )


def _natural(key: str) -> tuple[int, str]:
    return len(key), key
