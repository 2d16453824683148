"""Running one plan for one call."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from simplejson import RawJSON

from rea_env.errors import NotLearned
from rea_env.jsonvalue import ABSENT, Json, Path, dig, dumps_bytes, put, text_of
from rea_env.manifest.tools import Sent
from rea_env.model.expressions import PAST_THE_END, THIS, Read
from rea_env.model.model import Model
from rea_env.model.plans import Branch, Doubt, Guard, Plan, Reply, View
from rea_env.runtime.plans import doubts, effects
from rea_env.runtime.plans.admission import (
    check_input,
    check_query,
    refuse_unrecorded,
)
from rea_env.runtime.plans.candidates import candidates, mark_membership
from rea_env.runtime.plans.context import Context, Entity, Variables, not_learned
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.plans.irregular import refuse_unseen, show_irregular, shows
from rea_env.runtime.plans.render import shape_of, whole
from rea_env.runtime.query import Projection, decorate, projections, select
from rea_env.runtime.store import Store

Pins = Mapping[str, Mapping[Path, Json]]
Headers = tuple[tuple[str, str], ...]

_NO_PINS: Mapping[Any, Any] = {}


@dataclass(slots=True)
class Outcome:
    reply: Reply
    #: The plan's kind, or `missing` or `refused` when a guard answered.
    view: str
    #: The body; unchanged entities stand in it already serialized.
    body: Json
    headers: Headers
    #: The entity that the call read or wrote last, and for a list the one that it lies under.
    entity: Entity | None
    listed: int | None
    approximate: tuple[str, ...]
    #: A list's query left some entities out, before any paging.
    filtered: bool = False

    def encode(self) -> bytes:
        if self.body is ABSENT:
            return b""
        if type(self.body) is RawJSON and self.reply.is_json:
            return self.body.encoded_json.encode("utf-8", "backslashreplace")
        return dumps_bytes(self.body) if self.reply.is_json else text_of(self.body).encode("utf-8", "replace")


class _Refused(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def run_plan(
    model: Model,
    plan: Plan,
    sent: Sent,
    store: Store,
    *,
    pins: Pins = _NO_PINS,
    serialized: bool = True,
    strict: bool = False,
) -> Outcome:
    """Answer a call. A refusal, the application's or ours, leaves the store as it was.

    The learner replays a capture with `pins`, the recorded values of generated fields by type, and
    without `serialized` entities so that it can compare the body. With `strict`, a member that the tool's
    recordings lack, and a refusal that is only a guess, are refused as not learned.
    """
    context = Interpreter(model, store, plan.seed, strict)
    variables: Variables = {"sent": sent}
    for decline in plan.declines:
        if context.evaluate(decline.when, variables):
            raise not_learned(decline.what, decline.reason)
    if "query" in sent and plan.query_words is not None:
        unknown = check_query(sent["query"], plan.query_words, refuse=strict or plan.writes)
        context.approximate.update(dict.fromkeys(unknown))
    try:
        if not plan.effects:
            _admit(context, plan, variables)
            return _answer(context, plan, _branch(context, plan, variables), variables, serialized)
        with store.transaction():
            store.writes += plan.writes
            return _answer(context, plan, _write(context, plan, variables, pins), variables, serialized)
    except _Refused as refusal:
        return refusal.outcome


def _branch(context: Context, plan: Plan, variables: Variables) -> Branch:
    *others, usual = plan.served
    return next(context.met(others, variables), usual) if others else usual


def _admit(context: Context, plan: Plan, variables: Variables) -> bool:
    """Bind the address and check the guards. False when a bulk call passes over an absent entity."""
    for name, expression in plan.address:
        variables[name] = context.evaluate(expression, variables)
    if context.store.doubts:
        named = doubts.serials_in(variables)
        doubts.mark(context, lambda doubt: doubt.slot is None and doubt.serial in named)
    for guard in context.met(plan.guards, variables):
        if guard.reply is None and plan.each is not None and guard.subject == "this":
            context.approximate["ids that name nothing"] = None
            return False
        raise _Refused(_refusal(context, plan, guard, variables))
    return True


def _admit_parents(context: Context, plan: Plan, variables: Variables) -> None:
    """A call about all that lies under an entity finds nothing to do when that one is missing, too."""
    parents = tuple((name, value) for name, value in plan.address if name not in ("this", "input"))
    guards = tuple(
        guard for guard in plan.guards if guard.kind == "missing" and guard.subject in dict(parents)
    )
    _admit(context, replace(plan, address=parents, guards=guards), variables)


def _refusal(context: Context, plan: Plan, guard: Guard, variables: Variables) -> Outcome:
    variables = {**variables, "value": context.evaluate(guard.value, variables)}
    if (
        guard.kind == "missing"
        and context.store.changed
        and (gone := _at_first(context, plan, guard, variables))
    ):
        # The episode itself removed it, so it is none of those that the recordings never showed.
        context.approximate = {}
        doubts.mark(context, lambda doubt: doubt.serial == gone.serial and doubt.slot is None)
    body = guard.reply and context.evaluate(guard.reply.body, variables)
    if guard.reply is None or (context.strict and context.approximate):
        if guard.kind == "missing":
            raise NotLearned(
                "The state does not hold what this call names, "
                "and the capture does not show how the application answers then",
                "Name one that a list shows, or record a call for one that does not exist.",
                {"reason": "missing"},
            )
        raise not_learned(f"how the application answers when {guard.subject!r} is {guard.kind}")
    if guard.kind in ("missing", "dangling"):
        doubts.mark(context, lambda doubt: doubt == (guard.type, None, None))
    elif context.store.doubts:
        doubts.mark_tested(context, guard.when, variables)
    view = "missing" if guard.kind == "missing" else "refused"
    return Outcome(guard.reply, view, body, (), None, None, tuple(context.approximate))


def _at_first(context: Context, plan: Plan, guard: Guard, variables: Variables) -> Any:
    """The entity that a guard misses, as it was before any write."""
    earlier, bound = Interpreter(context.model, Store(context.store.base)), dict(variables)
    with suppress(NotLearned):
        for name, expression in plan.address:
            bound[name] = earlier.evaluate(expression, bound)
    return bound.get(guard.subject) if guard.subject in dict(plan.address) else None


def _write(context: Context, plan: Plan, variables: Variables, pins: Pins) -> Branch:
    """Take a branch for each entity that the call names. The last one answers."""
    items = [ABSENT] if plan.each is None else context.evaluate(plan.each, variables)
    if type(items) is not list or (not items and plan.members is not None and type(plan.each) is Read):
        # The application's own refusal of such a call, if one was recorded, says more than ours.
        _admit(context, plan, variables)
        raise not_learned("this call without its list of entities", "required-member")
    if not items:
        _admit_parents(context, plan, variables)
    written: list[Entity] = []
    branch = None
    for variables["item"] in items:
        if not _admit(context, plan, variables):
            continue
        sent = variables.get("input", ABSENT)
        if context.strict:
            refuse_unrecorded(plan, sent)
        untried = check_input(plan, sent)
        risks = list(context.met(plan.open_risks, variables))
        if risks or untried:
            context.approximate |= dict.fromkeys([risk.name for risk in risks] + untried)
        variables["old"] = variables.get("this", ABSENT)
        branch = _branch(context, plan, variables)
        if branch.kind == "delete" and branch.view and branch.view.entities == THIS:
            # The answer shows the entity as it was, with the relations that are about to go.
            earlier = Interpreter(context.model, context.store.fork())
            variables["this"] = variables["old"] = earlier.entity(plan.type, variables["this"].serial)
        _apply(context, plan, branch, variables, pins)
        if plan.doubts:
            doubts.keep(context, plan.doubts, variables)
        if risks:
            doubts.keep(context, _had_it_been_refused(branch, variables), variables)
        written.append(variables["this"])
    variables["all"] = written
    if written:
        variables["this"] = written[-1]
    return branch or _branch(context, plan, variables)


def _had_it_been_refused(branch: Branch, variables: Variables) -> list[Doubt]:
    """The application would then hold the entity as it was, or not at all."""
    old, this = variables["old"], variables["this"]
    if branch.kind in ("create", "delete") or old is ABSENT:
        return [Doubt(this.type.name, None, THIS)]
    changed = [slot for slot in this.type.fields if dig(old.row, slot) != dig(this.row, slot)]
    return [Doubt(this.type.name, slot, THIS) for slot in changed]


def _apply(context: Context, plan: Plan, branch: Branch, variables: Variables, pins: Pins) -> None:
    known = plan.members or ()
    for effect in branch.effects:
        pinned = pins.get(effect.type, _NO_PINS)
        if effect.kind == "create":
            variables["this"] = effects.write(context, effect, None, variables, known, pinned)
            continue
        for target in doubts.entities_in(context.evaluate(effect.target, variables)):
            if (current := context.entity(effect.type, target.serial)) is ABSENT:
                continue
            if effect.kind == "delete":
                effects.delete(context, current)
                continue
            noted = context.approximate.copy()
            changed = effects.write(context, effect, current, variables, known, pinned)
            if effect is not branch.effects[0]:
                # A guess about another entity marks the answers that show it, which this one may not.
                context.approximate = noted
            for name, value in variables.items():
                if type(value) is Entity and name != "old" and value.serial == changed.serial:
                    variables[name] = changed


def _answer(context: Context, plan: Plan, branch: Branch, variables: Variables, serialized: bool) -> Outcome:
    reply, view = branch.reply, branch.view
    headers: Headers = ()
    listed, filtered = None, False
    if view is None:
        body = context.evaluate(reply.body, variables)
    elif view.many:
        body, headers, listed, filtered = _list(context, plan, reply, view, variables, serialized)
    else:
        entity = context.evaluate(view.entities, variables)
        shown = None
        if type(entity) is Entity:
            selected = projections(view.query, variables["sent"]) if view.query.selects else []
            shown = _element(context, plan, view, entity, variables, selected, serialized)
        body = put(context.evaluate(reply.body, variables), view.path, shown) if view.path else shown
    for name, expression in reply.headers:
        if (value := context.evaluate(expression, variables)) is not ABSENT:
            headers += ((name, text_of(value)),)
    subject = variables.get("this") or variables.get("parent")
    approximate = tuple({**dict.fromkeys(plan.approximate), **context.approximate})
    return Outcome(reply, branch.kind, body, headers, subject or None, listed, approximate, filtered)


def _list(
    context: Context, plan: Plan, reply: Reply, view: View, variables: Variables, serialized: bool
) -> tuple[Json, Headers, int, bool]:
    sent, page = variables["sent"], None
    if plan.writes:
        entities = context.evaluate(view.entities, variables) or []
    else:
        rows, entity_at, _ = among = candidates(context, plan, view, variables)
        page = select(view.query, sent, rows, ignored=plan.ignored, strict=context.strict)
        if page.is_past_the_end:
            _admit(context, plan, {**variables, PAST_THE_END.variable: True})
        context.approximate.update(dict.fromkeys(page.approximate))
        mark_membership(context, plan.type, page, among)
        parts = (reply.body, *(expression for _, expression in reply.headers))
        if any(context.reads(part, "matched") for part in parts):
            variables["matched"] = list(map(entity_at, page.matched))
        entities = list(map(entity_at, page.listed))
    variables["listed"] = entities
    body = context.evaluate(reply.body, variables)
    if not view.counts_only:
        serialized = serialized and not view.query.touches_elements
        selected = projections(view.query, sent) if view.query.selects else []
        elements = [_element(context, plan, view, each, variables, selected, serialized) for each in entities]
        if view.keyed_by:
            names = [text_of(entity.read((view.keyed_by,))) for entity in entities]
            body = put(body, view.path, dict(zip(names, elements, strict=True)))
        else:
            body = put(body, view.path, elements or ([] if view.empty == () else view.empty))
    if page is None:
        return body, (), len(entities), False
    return *decorate(view.query, page, sent, body), len(entities), len(page.matched) < len(rows)


def _element(
    context: Context,
    plan: Plan,
    view: View,
    entity: Entity,
    variables: Variables,
    selected: list[Projection],
    serialized: bool,
) -> Json:
    shown = shape_of(context, view.element).show(entity, variables)
    if context.store.doubts:
        doubts.mark_shown(entity, shown, lambda slot: shows(plan.tool, view.element, slot))
    value, guessed = shown.value, shown.approximate
    if entity.serial in context.model.irregular:
        value, guessed = show_irregular(plan.tool, view, entity, value), ()
        context.approximate.update(dict.fromkeys(shown.approximate))
    if selected and (fields := dig(value, view.entity_path)) is not ABSENT:
        projected = fields
        for project in selected:
            projected = project(projected, context.links(entity.type, whole))
        if projected is not fields:
            if plan.kind == "item" and view.query.syntax.borrowed:
                context.approximate["the selection, seen only on lists"] = None
            # A guess in a field that the call left out does not reach the answer.
            dropped = fields.keys() - projected.keys() if type(projected) is type(fields) is dict else ()
            context.approximate.update(
                {name: None for name in guessed if name.partition(".")[0] not in dropped}
            )
            return put(value, view.entity_path, projected)
    if guessed:
        context.approximate.update(dict.fromkeys(guessed))
        if plan.kind == "item" and not entity.type.selectable:
            refuse_unseen(entity, guessed)
    return shown.text if serialized and value is shown.value else value
