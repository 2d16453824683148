"""When the application refuses a call, and how."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rea_env.jsonvalue import ABSENT, Path, dig, kind_of
from rea_env.learn import names
from rea_env.learn.explain.cases import Case
from rea_env.learn.observe.calls import Call, carriers
from rea_env.learn.planning.addresses import Binding, refers
from rea_env.learn.planning.reads import Draft
from rea_env.learn.planning.replies import reply_of
from rea_env.learn.planning.setters import Setter
from rea_env.learn.planning.stage import Stage
from rea_env.learn.values import is_moment, is_scalar, texts_in
from rea_env.model.expressions import (
    ITEM,
    THIS,
    Array,
    Const,
    Each,
    Expr,
    Guess,
    Read,
    Rows,
    apply,
    generates,
    get,
    reads,
    walk,
)
from rea_env.model.plans import Guard, GuardKind, Plan, Reply
from rea_env.model.types import OWNER, slot_name
from rea_env.runtime.plans.functions import is_blank
from rea_env.runtime.store import key_text

_ORDER: tuple[GuardKind, ...] = ("missing", "state", "required", "invalid", "dangling", "stale", "duplicate")


class Topic(NamedTuple):
    reason: str
    type: str
    fields: tuple[Path, ...]


@dataclass(frozen=True)
class Suspect:
    """A condition under which a tool might refuse."""

    guard: Guard
    #: What other tools know it by, if they can share its refusal.
    topic: Topic | None = None
    #: Whether the call cannot go on even when no refusal was recorded.
    blocks: bool = False
    #: The word that a refusal would have to mention, when nothing else speaks for the condition.
    word: str = ""
    needs_word: bool = False


class Guards:
    def __init__(
        self,
        stage: Stage,
        drafts: Mapping[str, Draft],
        setters: Mapping[str, Sequence[Setter]],
        calls: Mapping[str, list[Call]],
    ) -> None:
        self._stage = stage
        self._suspects: dict[str, list[Suspect]] = {}
        self._shown: list[tuple[Draft, Suspect]] = []
        for name, draft in drafts.items():
            passed = [case for call in calls[name] if not call.failed for case in self._cases(draft, call)]
            failed = [call for call in calls[name] if call.failed]
            suspects = _suspects(
                stage,
                draft,
                setters.get(name, ()),
                passed,
                [c for call in failed for c in self._cases(draft, call)],
            )
            innocent = [
                s for s in suspects if not any(case.evaluate(s.guard.when) is True for case in passed)
            ]
            self._suspects[name] = self._with_replies(draft, innocent, failed)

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

    def _with_replies(self, draft: Draft, suspects: list[Suspect], failed: list[Call]) -> list[Suspect]:
        convicted: dict[int, list[Case]] = {}
        for call in failed:
            said = names.plain(str(call.body))
            true = [
                (i, c)
                for c in self._cases(draft, call)
                for i, s in enumerate(suspects)
                if c.evaluate(s.guard.when) is True
            ]
            true = [(i, c) for i, c in true if not suspects[i].needs_word or _is_mentioned(suspects[i], said)]
            if true:
                position, case = min(true, key=lambda pair: _unlikelihood(suspects[pair[0]], said))
                value = case.evaluate(suspects[position].guard.value)
                convicted.setdefault(position, []).append(case.binding(call.body, value=value))
            elif call.scalars and (call.exchange.status or 0) < 500:
                suspects.append(_as_recorded(call))
                convicted[len(suspects) - 1] = [
                    Case(self._stage.before(call), {"sent": call.sent}, call.body, call)
                ]
        for position, cases in convicted.items():
            reply = reply_of(self._stage, cases, ("value", "input", "sent", "this"))
            suspects[position] = replace(
                suspects[position], guard=replace(suspects[position].guard, reply=reply)
            )
            self._shown.append((draft, suspects[position]))
        return suspects

    def _borrowed(self, draft: Draft, suspect: Suspect) -> Reply | None:
        """Another tool's refusal for the same reason: about the same type, or one that several types share."""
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


def _suspects(
    stage: Stage, draft: Draft, setters: Sequence[Setter], passed: list[Case], failed: list[Case]
) -> list[Suspect]:
    suspects = [suspect for binding in draft.address.bindings for suspect in _about_entity(draft, binding)]
    if draft.plan.writes:
        suspects += _about_members(stage, draft, setters, passed, failed)
        suspects += _about_references(draft, setters)
        suspects += _about_revisions(stage, draft, passed)
        suspects += _about_state(stage, draft, failed)
    return suspects


def _about_entity(draft: Draft, binding: Binding) -> Iterator[Suspect]:
    entity, value = Read(binding.name), Array(binding.values)
    unnamed = [each for each in binding.values if isinstance(each, Read) and each.path[:1] != ("path",)]
    named = apply("all", *(apply("not", apply("absent", each)) for each in unnamed))
    if not (binding.name == "this" and any(effect.kind == "create" for effect in draft.plan.effects)):
        missing = apply("all", apply("absent", entity), named) if unnamed else apply("absent", entity)
        yield Suspect(
            Guard("missing", binding.name, missing, None, value),
            Topic("missing", binding.kind.name, binding.by),
            True,
        )
    for each in unnamed:
        name = names.last_name(each.path) or "id"
        yield Suspect(Guard("required", name, apply("absent", each), None), blocks=True, word=name)
    if flag := binding.kind.hidden_flag:
        hidden = apply("equal", Read(binding.name, flag), Const(True))
        yield Suspect(
            Guard("state", binding.name, hidden, None, value), Topic("hidden", binding.kind.name, ())
        )


def _about_members(
    stage: Stage, draft: Draft, setters: Sequence[Setter], passed: list[Case], failed: list[Case]
) -> Iterator[Suspect]:
    kind = draft.kind
    inputs = [case.variables["input"] for case in passed]
    nested = [s.member for s in setters if len(s.member) > 1 and not s.presumed]
    for member in dict.fromkeys([*((name,) for name in draft.plan.members or ()), *nested]):
        sent, name = Read("input", member), names.last_name(member)
        seen = [value for each in inputs if (value := dig(each, member)) is not ABSENT]
        refused = [dig(case.variables["input"], member) for case in failed]
        if len(seen) == len(inputs):
            test = "blank" if any(is_blank(value) and value is not ABSENT for value in refused) else "absent"
            yield Suspect(Guard("required", name, apply(test, sent), None), word=name)
        elif any(is_blank(value) and value is not ABSENT for value in refused):
            emptied = apply("all", apply("blank", sent), apply("not", apply("absent", sent)))
            yield Suspect(Guard("required", name, emptied, None), word=name)
        given = apply("not", apply("blank", sent))
        if seen and all(map(is_moment, seen)):
            yield Suspect(
                Guard(
                    "invalid",
                    name,
                    apply("all", given, apply("not", apply("is_moment", sent))),
                    None,
                    Array((sent,)),
                ),
                word=name,
            )
        elif len(kinds := {kind_of(value) for value in seen} - {"null"}) == 1:
            other = apply("not", apply("equal", apply("kind", sent), Const(kinds.pop())))
            yield Suspect(Guard("invalid", name, apply("all", given, other), None, Array((sent,))), word=name)
        for setter in (
            s for s in setters if s.member == member and not s.presumed and s.slot in kind.own_slots()
        ):
            yield from _about_value(stage, draft, setter)


def _about_value(stage: Stage, draft: Draft, setter: Setter) -> Iterator[Suspect]:
    kind, sent, name = draft.kind, Read("input", setter.member), names.last_name(setter.member)
    field = stage.types[kind.name].fields[setter.slot]
    given = apply("not", apply("blank", sent))
    if setter.slot in kind.links or not {"string", "number"} & set(field.kinds) or generates(setter.value):
        return
    if field.values and "string" in field.kinds:
        unseen = apply(
            "all", given, *(apply("not", apply("equal", sent, Const(value))) for value in field.values)
        )
        yield Suspect(Guard("invalid", name, unseen, None, Array((sent,))), word=name, needs_word=True)
    if field.kinds == ("number",) and all(
        value >= 0 for t in kind.things for value in t.versions(setter.slot)
    ):
        yield Suspect(Guard("invalid", name, apply("is_negative", sent), None, Array((sent,))), word=name)
    for scope in _uniqueness_scopes(stage, draft, setter.slot):
        holders = Rows(kind.name, ((setter.slot, setter.value), *scope))
        taken = apply("all", given, apply("has_other", holders, THIS))
        yield Suspect(
            Guard("duplicate", name, taken, None, Array((sent, get(apply("only", holders), kind.key[0])))),
            Topic("duplicate", kind.name, (setter.slot,)),
            word=name,
        )


def _uniqueness_scopes(stage: Stage, draft: Draft, slot: Path) -> Iterator[tuple[tuple[Path, Expr], ...]]:
    """The narrowest set of entities within which a field's values do not repeat: the parent's, or all."""
    kind = draft.kind
    nested = [
        scope.links[0]
        for site, scope in stage.history.scopes.items()
        if site.kind is kind and scope.held_by == "child"
    ]
    own = nested[:1] if (slot,) != kind.key or (OWNER,) in kind.links else []
    values: dict[tuple[str, ...], int] = {}
    for thing in (
        thing for thing in kind.things if thing.born is None and is_scalar(thing.first_value(slot))
    ):
        where = (
            key_text(thing.first_value(slot)),
            *(str(sorted(thing.texts(link.paths[0]))) for link in own),
        )
        values[where] = values.get(where, 0) + 1
    if max(values.values(), default=1) > 1:
        return
    parent = draft.address.find("parent")
    if not own:
        yield ()
    elif draft.address.find("this"):
        yield tuple((path, Read("this", path)) for path in own[0].paths)
    elif parent and parent.kind.name == own[0].target:
        yield refers(own[0], Read("parent"))
    elif kind.is_unique(slot):
        yield ()


def _about_references(draft: Draft, setters: Sequence[Setter]) -> Iterator[Suspect]:
    """A member that names an entity which does not exist. Only a store without a schema takes that."""
    lookups: dict[Expr, bool] = {}
    effects = [effect for effect in draft.plan.effects if effect.type == draft.kind.name]
    for node in (node for effect in effects for each in effect.assignments for node in walk(each.value)):
        each = isinstance(node, Each) and isinstance(node.element, Rows) and isinstance(node.over, Read)
        if each or (
            isinstance(node, Rows) and node.take == "first" and (reads(node, "input") or reads(node, "sent"))
        ):
            lookups[node] = True
    for setter in setters:
        link = draft.kind.links.get(setter.slot)
        if link and not link.embedded and setter.value == Read("input", setter.member):
            one = Rows(link.target, ((link.keys[0], ITEM if link.many else setter.value),), "first")
            lookups[Each(setter.value, one) if link.many else one] = all(
                e.keeps_unknown is None for e in effects
            )
    for node, blocks in lookups.items():
        rows = node.element if isinstance(node, Each) else node
        assert isinstance(rows, Rows)
        sent = node.over if isinstance(node, Each) else rows.where[0][1]
        name = names.last_name([*reads(sent, "input"), *reads(sent, "sent"), ()][0])
        lost = apply("absent", node)
        if isinstance(node, Each):
            lost = apply("not", apply("equal", apply("count", sent), apply("count", node)))
        given = apply("not", apply("equal", apply("or", sent, Const(0)), Const(0)))
        guard = Guard("dangling", name, apply("all", given, lost), None, Array((sent,)))
        topic = "dangling" if reads(sent, "input") else "missing"
        yield Suspect(guard, Topic(topic, rows.type, (rows.where[0][0],)) if blocks else None, blocks, name)


def _about_revisions(stage: Stage, draft: Draft, passed: list[Case]) -> Iterator[Suspect]:
    """A sent value that always equals a field which every write renews."""
    kind = draft.kind
    held = [case for case in passed if case.variables.get("this") and case.call]
    renewed = {
        c.slot
        for cs in stage.history.changes.values()
        for c in cs
        if c.thing.kind is kind and key_text(c.new) not in c.call.texts
    }
    for slot in (slot for slot in kind.own_slots() if slot in renewed and slot not in kind.links and held):
        places = [
            {p for p, v in case.call.scalars if key_text(v) == key_text(case.variables["this"].read(slot))}
            for case in held
            if case.call
        ]
        for place in sorted(set.intersection(*places), key=str):
            if names.alike(names.last_name(place), slot[-1]):
                differs = apply("not", apply("equal", Read("sent", place), Read("this", slot)))
                when = apply("all", apply("not", apply("absent", THIS)), differs)
                yield Suspect(
                    Guard("stale", slot_name(slot), when, None, Array((Read("sent", place),))),
                    Topic("stale", kind.name, (slot,)),
                    blocks=place[0] == "query",
                )


def _about_state(stage: Stage, draft: Draft, failed: list[Case]) -> Iterator[Suspect]:
    """A write refused because of the state that its entity is in, which the refusal names."""
    for case in failed:
        entity = case.variables.get("this")
        for slot, field in entity.type.fields.items() if entity else ():
            if (
                len(field.values) > 1
                and type(value := dig(entity.row, slot)) in (str, bool)
                and texts_in(case.value)
            ):
                when = apply("equal", Read("this", slot), Const(value))
                yield Suspect(
                    Guard("state", slot_name(slot), when, None),
                    word=value if type(value) is str else str(slot[-1]),
                    needs_word=True,
                )
