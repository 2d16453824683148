"""When the application refuses a call, and how."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from http import HTTPStatus
from typing import NamedTuple

from rea_env.jsonvalue import ABSENT, Path
from rea_env.learn import names
from rea_env.learn.explain.cases import Case
from rea_env.learn.observe.calls import Call, carriers
from rea_env.learn.planning.draft import Draft
from rea_env.learn.planning.replies import reply_of
from rea_env.learn.planning.stage import Stage
from rea_env.learn.planning.suspects import Suspect, Topic, suspects_for
from rea_env.model.expressions import Const, Guess, Read, apply, reads
from rea_env.model.plans import Guard, GuardKind, Plan, Reply

# The order in which a plan tries its guards, and the order in which they are blamed for a recorded refusal.
_CHECK_ORDER: tuple[GuardKind, ...] = (
    "missing",
    "state",
    "required",
    "invalid",
    "dangling",
    "stale",
    "duplicate",
)
_BLAME_ORDER: tuple[GuardKind, ...] = (
    "missing",
    "state",
    "stale",
    "dangling",
    "duplicate",
    "invalid",
    "required",
)
# A shorter stem turns up in any message by chance.
_SHORTEST_STEM = 3


class _Offer(NamedTuple):
    """A recorded refusal that another tool could borrow."""

    topic: Topic
    reply: Reply
    #: Whether lender and borrower both write, or both read.
    alike: bool


class Guards:
    """Learns each tool's refusals, and then lends them to the tools that recorded none of their own."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._suspects: dict[str, list[Suspect]] = {}
        self._shown: list[tuple[Draft, Suspect]] = []

    def learn(self, draft: Draft, calls: list[Call]) -> None:
        passed = [case for call in calls if not call.failed for case in self._cases(draft, call)]
        refused = {call: self._cases(draft, call) for call in calls if call.failed}
        failed = [case for cases in refused.values() for case in cases]
        suspects = [
            suspect
            for suspect in suspects_for(self._stage, draft, passed, failed)
            if not any(case.evaluate(suspect.guard.when) is True for case in passed)
        ]
        convicted: dict[int, list[Case]] = {}
        for call, cases in refused.items():
            culprits = _culprits(suspects, cases, names.plain(str(call.body)))
            crashed = (call.exchange.status or 0) >= HTTPStatus.INTERNAL_SERVER_ERROR
            if not culprits and call.scalars and not crashed:
                culprits = [
                    (len(suspects), Case(self._stage.before(call), {"sent": call.sent}, call.body, call))
                ]
                suspects.append(_as_recorded(call))
            for position, case in culprits:
                value = case.evaluate(suspects[position].guard.value)
                convicted.setdefault(position, []).append(case.binding(call.body, value=value))
        for position, cases in convicted.items():
            reply = reply_of(self._stage, cases, ("value", "input", "sent", "this"))
            suspect = suspects[position]
            suspects[position] = replace(suspect, guard=replace(suspect.guard, reply=reply))
            self._shown.append((draft, suspects[position]))
        self._suspects[draft.plan.tool] = suspects

    def added_to(self, draft: Draft) -> Plan:
        guards = []
        for suspect in self._suspects[draft.plan.tool]:
            reply = suspect.guard.reply or self._borrowed(draft, suspect)
            if reply or suspect.blocks:
                guards.append(replace(suspect.guard, reply=reply))
        guards.sort(key=_check_rank)
        words = draft.plan.query_words
        if words is not None:
            # A revision in the query may have any value, since its guard judges it.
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
        offers = [
            _Offer(shown.topic, shown.guard.reply, alike=lender.plan.writes == draft.plan.writes)
            for lender, shown in self._shown
            if shown.topic
            and shown.guard.reply
            and shown.topic.reason == topic.reason
            and _protocol(lender) == _protocol(draft)
        ]
        fitting = _fitting(offers, topic)
        if not fitting:
            return None
        best = min(fitting, key=lambda offer: (offer.topic != topic, not offer.alike))
        if best.topic == topic and (best.alike or topic.reason == "missing"):
            return best.reply
        return replace(best.reply, body=Guess(best.reply.body, "refusal"))


def _check_rank(guard: Guard) -> tuple[bool, int]:
    """A guard without a reply can only give up, so it waits for those that can answer."""
    return guard.kind != "missing" and guard.reply is None, _CHECK_ORDER.index(guard.kind)


def _fitting(offers: list[_Offer], topic: Topic) -> list[_Offer]:
    """The offers about the same type, or else those of an application that says "not found" in one way."""
    if topic.reason == "duplicate":
        # One unique field says nothing of the type's other fields.
        return [offer for offer in offers if offer.topic == topic]
    if own := [offer for offer in offers if offer.topic.type == topic.type]:
        return own
    types, statuses = {offer.topic.type for offer in offers}, {offer.reply.status for offer in offers}
    is_convention = len(types) > 1 and len(statuses) == 1
    return offers if is_convention and topic.reason in ("missing", "dangling") else []


def _protocol(draft: Draft) -> frozenset[Path]:
    """What tells JSON-RPC, GraphQL and plain calls apart. Each refuses in its own envelope."""
    return draft.plan.ignored & {("body", "jsonrpc"), ("body", "query")}


def _culprits(suspects: list[Suspect], cases: list[Case], said: str) -> list[tuple[int, Case]]:
    """The likeliest reason for a refusal; or, when it names several missing members, each of them."""
    possible = [
        (position, case)
        for case in cases
        for position, suspect in enumerate(suspects)
        if case.evaluate(suspect.guard.when) is True
        and (not suspect.needs_word or _is_mentioned(suspect, said))
    ]
    possible.sort(key=lambda pair: _unlikelihood(suspects[pair[0]], said))
    omitted = [
        (position, case)
        for position, case in possible
        if suspects[position].guard.kind == "required" and _is_mentioned(suspects[position], said)
    ]
    return omitted if omitted and omitted[0][0] == possible[0][0] else possible[:1]


def _is_mentioned(suspect: Suspect, said: str) -> bool:
    if not suspect.word:
        return False
    stem = names.stem(suspect.word)
    return names.plain(suspect.word) in said or (len(stem) >= _SHORTEST_STEM and stem in said)


def _unlikelihood(suspect: Suspect, said: str) -> tuple[bool, bool, int]:
    guard = suspect.guard
    certain = guard.kind in ("missing", "stale") or (guard.kind == "state" and not suspect.needs_word)
    return not certain, not _is_mentioned(suspect, said), _BLAME_ORDER.index(guard.kind)


def _as_recorded(call: Call) -> Suspect:
    """A refusal that nothing explains is given for the very same call."""
    same = [apply("equal", Read("sent", place), Const(value)) for place, value in _arguments(call)]
    return Suspect(Guard("invalid", "call", apply("all", *same), None))


def _arguments(call: Call) -> Iterator[tuple[Path, object]]:
    carried = carriers(call.tool)
    for part in ("path", "query", "body"):
        value = call.sent.get(part, ABSENT)
        if type(value) is dict and any(place[0] == part for place in carried):
            yield from (
                ((part, name), member) for name, member in value.items() if (part, name) not in carried
            )
        elif value is not ABSENT:
            yield (part,), value
