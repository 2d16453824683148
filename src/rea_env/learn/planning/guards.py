"""When the application refuses a call, and how."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rea_env.jsonvalue import ABSENT, Path
from rea_env.learn import names
from rea_env.learn.explain.cases import Case
from rea_env.learn.observe.calls import Call, carriers
from rea_env.learn.planning.draft import Draft
from rea_env.learn.planning.replies import reply_of
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.suspects import Suspect, suspects_for
from rea_env.model.expressions import (
    Const,
    Guess,
    Read,
    apply,
    reads,
)
from rea_env.model.plans import Guard, GuardKind, Plan, Reply

_ORDER: tuple[GuardKind, ...] = ("missing", "state", "required", "invalid", "dangling", "stale", "duplicate")


class Guards:
    """Learns each tool's refusals, and then lends them to the tools that recorded none of their own."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._suspects: dict[str, list[Suspect]] = {}
        self._shown: list[tuple[Draft, Suspect]] = []

    def learn(self, draft: Draft, calls: list[Call]) -> None:
        passed = [case for call in calls if not call.failed for case in self._cases(draft, call)]
        refused = {call: self._cases(draft, call) for call in calls if call.failed}
        suspects = suspects_for(
            self._stage, draft, passed, [case for cases in refused.values() for case in cases]
        )
        suspects = [s for s in suspects if not any(case.evaluate(s.guard.when) is True for case in passed)]
        convicted: dict[int, list[Case]] = {}
        for call, cases in refused.items():
            culprits = _culprits(suspects, cases, names.plain(str(call.body)))
            if not culprits and call.scalars and (call.exchange.status or 0) < 500:
                suspects.append(_as_recorded(call))
                culprits = [
                    (len(suspects) - 1, Case(self._stage.before(call), {"sent": call.sent}, call.body, call))
                ]
            for position, case in culprits:
                value = case.evaluate(suspects[position].guard.value)
                convicted.setdefault(position, []).append(case.binding(call.body, value=value))
        for position, cases in convicted.items():
            reply = reply_of(self._stage, cases, ("value", "input", "sent", "this"))
            suspects[position] = replace(
                suspects[position], guard=replace(suspects[position].guard, reply=reply)
            )
            self._shown.append((draft, suspects[position]))
        self._suspects[draft.plan.tool] = suspects

    def added_to(self, draft: Draft) -> Plan:
        guards = []
        for suspect in self._suspects[draft.plan.tool]:
            reply = suspect.guard.reply or self._borrowed(draft, suspect)
            if reply or suspect.blocks:
                guards.append(replace(suspect.guard, reply=reply))
        guards.sort(
            key=lambda guard: (guard.kind != "missing" and guard.reply is None, _ORDER.index(guard.kind))
        )
        words = draft.plan.query_words
        if words is not None:
            judged = (
                place for guard in guards if guard.kind == "stale" for place in reads(guard.when, "sent")
            )
            words = {**words, **{str(place[1]): None for place in judged if place[0] == "query"}}
        return replace(draft.plan, guards=tuple(guards), query_words=words)

    def _cases(self, draft: Draft, call: Call) -> list[Case]:
        context, source = self._stage.before(call), dict(draft.plan.address).get("input")
        cases = [Case(context, variables, call.body, call) for variables in draft.address.bind(context, call)]
        for case in cases:
            case.variables["input"] = case.evaluate(source) if source else ABSENT
        return cases

    def _borrowed(self, draft: Draft, suspect: Suspect) -> Reply | None:
        """Another tool's refusal for the same reason: about this type, or common to several types."""
        topic = suspect.topic
        passes_over = draft.plan.each and suspect.guard.subject == "this" and not draft.plan.ignored
        if topic is None or draft.kind.is_document or (topic.reason == "missing" and passes_over):
            return None
        lenders = [
            (shown.topic, lender.plan.writes == draft.plan.writes, shown.guard.reply)
            for lender, shown in self._shown
            if shown.topic
            and shown.guard.reply
            and shown.topic.reason == topic.reason
            and _protocol(lender) == _protocol(draft)
        ]
        own = [
            each
            for each in lenders
            if each[0] == topic or (each[0].type == topic.type and topic.reason != "duplicate")
        ]
        usual = len({each[0].type for each in lenders}) > 1 and len({each[2].status for each in lenders}) == 1
        candidates = own or (lenders if usual and topic.reason in ("missing", "dangling") else [])
        if not candidates:
            return None
        lent, alike, reply = min(candidates, key=lambda each: (each[0] != topic, not each[1]))
        return reply if lent == topic and alike else replace(reply, body=Guess(reply.body, "refusal"))


def _protocol(draft: Draft) -> frozenset[Path]:
    return draft.plan.ignored & {("body", "jsonrpc"), ("body", "query")}


def _culprits(suspects: list[Suspect], cases: list[Case], said: str) -> list[tuple[int, Case]]:
    """The likeliest reason for a refusal; or, when it names several missing members, each of them."""
    true = [
        (position, case)
        for case in cases
        for position, suspect in enumerate(suspects)
        if case.evaluate(suspect.guard.when) is True
        and (not suspect.needs_word or _is_mentioned(suspect, said))
    ]
    true.sort(key=lambda pair: _unlikelihood(suspects[pair[0]], said))
    named = [
        pair
        for pair in true
        if suspects[pair[0]].guard.kind == "required" and _is_mentioned(suspects[pair[0]], said)
    ]
    return named if named and named[0] is true[0] else true[:1]


def _is_mentioned(suspect: Suspect, said: str) -> bool:
    return bool(suspect.word) and (
        names.plain(suspect.word) in said
        or (len(names.stem(suspect.word)) > 2 and names.stem(suspect.word) in said)
    )


def _unlikelihood(suspect: Suspect, said: str) -> tuple[bool, bool, int]:
    guard = suspect.guard
    certain = guard.kind in ("missing", "stale") or (guard.kind == "state" and not suspect.needs_word)
    order = ("missing", "state", "stale", "dangling", "duplicate", "invalid", "required")
    return not certain, not _is_mentioned(suspect, said), order.index(guard.kind)


def _as_recorded(call: Call) -> Suspect:
    """A refusal that nothing explains is given for the very same call."""
    same = [apply("equal", Read("sent", place), Const(value)) for place, value in _arguments(call)]
    return Suspect(Guard("invalid", "call", apply("all", *same), None))


def _arguments(call: Call) -> Iterator[tuple[Path, object]]:
    for part in ("path", "query", "body"):
        value = call.sent.get(part, ABSENT)
        if type(value) is dict and any(place[0] == part for place in carriers(call.tool)):
            yield from (
                ((part, name), v) for name, v in value.items() if (part, name) not in carriers(call.tool)
            )
        elif value is not ABSENT:
            yield (part,), value
