"""One plan as titled lists of sentences."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from rea_env.jsonvalue import ABSENT
from rea_env.lexicon import plural
from rea_env.model.expressions import ALWAYS, NOTHING, THIS, Choice, Const, Expr, First, Guess, Read, reads
from rea_env.model.model import Model
from rea_env.model.plans import Assignment, Branch, Effect, Guard, Member, Plan
from rea_env.model.types import VIEWS
from rea_env.report.explain.phrases import Phraser, field_name
from rea_env.report.explain.queries import query_lines
from rea_env.report.wording import literal, one, sentence, series

_ALL_NAMES = 40
_ON_DELETE = {"cascade": "are deleted too", "clear": "lose the reference", "keep": "keep the reference"}
_MISTAKES = {
    "required": "{} is missing",
    "duplicate": "{} is already taken",
    "stale": "the call gives an outdated {}",
    "dangling": "{} refers to something that does not exist",
}


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    lines: list[str]


def explain_plan(model: Model, plan: Plan) -> list[Section]:
    phraser = Phraser(model, plan)
    sections: dict[str, Iterable[str]] = {
        "Address": _address(phraser, plan),
        "Input": _input(phraser, plan.members or {}),
        "Guards": (_guard(phraser, plan, guard) for guard in plan.guards),
        "Query": query_lines(plan.view.query) if plan.view and plan.kind == "list" else (),
    }
    for branch in plan.served:
        when = f", if {phraser.condition(branch.when)}" if branch.when != ALWAYS else ""
        when = when or ", otherwise" * (len(plan.served) > 1)
        lines = [line for effect in branch.effects for line in _effect(model, phraser, effect)]
        sections |= {f"Effects{when}": lines, f"Answer{when}": _answer(model, phraser, plan, branch)}
    sections |= {"Doubts": _doubts(phraser, plan), "Rejected": map(sentence, plan.rejected)}
    return [Section(title, listed) for title, lines in sections.items() if (listed := list(lines))]


def _doubts(phraser: Phraser, plan: Plan) -> Iterator[str]:
    for what in dict.fromkeys(decline.what for decline in plan.declines):
        yield f"Declines to answer from the state where no record shows {what}."
    for risk in plan.risks:
        yield f"Marked {literal(risk.name)} if {phraser.condition(risk.when)}."
    for doubt in plan.doubts:
        whose = phraser.say(doubt.target) if doubt.target else f"any {phraser.noun(doubt.type)}"
        what = "existence" if doubt.slot is None else field_name(doubt.slot) if doubt.slot else "fields"
        yield f"Later answers are marked where they depend on the {what} of {whose}."
    if plan.approximate:
        yield f"Always marked approximate: {series(plan.approximate, most=_ALL_NAMES)}."


def _address(phraser: Phraser, plan: Plan) -> Iterator[str]:
    if plan.each is not None:
        yield f"Runs once for each element of {phraser.say(plan.each)}."
    for name, expression in plan.address:
        yield f"{'The input is' if name == 'input' else 'Finds'} {phraser.say(expression)}."
    if plan.view and plan.kind == "list":
        entities = plan.view.entities
        # Cases that only mark some parents' lists as unread are reported as a gap.
        if isinstance(entities, Choice) and all(isinstance(case, Guess) for _, case in entities.cases):
            entities = entities.otherwise
        yield f"Starts from {phraser.say(entities)}."


def _input(phraser: Phraser, members: Mapping[str, Member]) -> Iterator[str]:
    unsent = [name for name, member in members.items() if not member.recorded and not member.required]
    yield from (_member(phraser, name, member) for name, member in members.items() if name not in unsent)
    if unsent:
        yield f"Taken and marked, but never sent to this tool: {series(unsent, most=_ALL_NAMES)}."


def _member(phraser: Phraser, name: str, member: Member) -> str:
    facts = [" or ".join(member.kinds) or "any type"]
    if member.required:
        facts.append("required")
    if member.refers_to:
        target, path = member.refers_to
        facts.append(f"the {field_name(path)} of {one(phraser.noun(target))}")
    facts += [f"as in {literal(example)}" for example in member.examples[:1]]
    return f"{name}: {', '.join(facts)}"


def _guard(phraser: Phraser, plan: Plan, guard: Guard) -> str:
    plain = _MISTAKES.get(guard.kind)
    when = plain.format(guard.subject) if plain else phraser.condition(guard.when)
    if guard.reply is not None:
        borrowed = ", borrowed from a similar refusal" * isinstance(guard.reply.body, Guess)
        return f"If {when}: answers {guard.reply.status} like record {guard.reply.ordinal}{borrowed}."
    outcome = "skips it" if plan.each is not None and guard.subject == "this" else "refuses as not learned"
    return f"If {when}: {outcome}, since no record shows the application's answer."


def _effect(model: Model, outer: Phraser, effect: Effect) -> Iterator[str]:
    noun, phraser = outer.noun(effect.type), outer.about(effect.type)
    if effect.kind == "create":
        yield f"Creates {one(noun)}."
    else:
        yield sentence(f"{effect.kind}s {outer.say(effect.target)}")
    if effect.kind == "delete":
        yield from _on_delete(model, effect.type)
    if effect.keeps_unknown is not None:
        yield "  Other sent members are stored as they are" + ", and replace the old ones" * effect.replaces
    echoed = [each for each in effect.assignments if _only_echoes(each)]
    for guessed in (False, True):
        names = [field_name(a.slot) for a in echoed if isinstance(_sent_value(a), Guess) is guessed]
        if names:
            yield f"  {series(names, most=_ALL_NAMES)} = as sent{' (a guess)' * guessed}"
    yield from (_assignment(phraser, each) for each in effect.assignments if each not in echoed)


def _sent_value(assignment: Assignment) -> Expr:
    """The assigned value, without a fallback that leaves the field alone."""
    value = assignment.value
    idle = (NOTHING, Read("this", assignment.slot), Read("old", assignment.slot))
    if isinstance(value, Choice) and all(case in idle for _, case in value.cases):
        return value.otherwise
    if isinstance(value, First) and all(option in idle for option in value.options[1:]):
        return value.options[0]
    return value


def _only_echoes(assignment: Assignment) -> bool:
    value = _sent_value(assignment)
    return (value.value if isinstance(value, Guess) else value) == Read("input", assignment.slot)


def _assignment(phraser: Phraser, assignment: Assignment) -> str:
    line = f"  {field_name(assignment.slot)} = {phraser.say(assignment.value)}"
    if assignment.given is not None:
        obvious = assignment.given in reads(assignment.value, "input")
        line += ", if sent" if obvious else f", if {field_name(assignment.given)} is sent"
    if assignment.after:
        line += f", when {series(map(field_name, assignment.after), 'or')} changes"
    return line


def _on_delete(model: Model, type_name: str) -> Iterator[str]:
    for holder in model.types.values():
        for link in holder.links.values():
            if link.target == type_name and link.slot not in holder.derived:
                guess = "" if link.on_delete_observed else " (a guess)"
                holders = f"{plural(holder.noun)} whose {field_name(link.slot)} refers to it"
                yield f"  {holders} {_ON_DELETE[link.on_delete]}{guess}"


def _answer(model: Model, phraser: Phraser, plan: Plan, branch: Branch) -> Iterator[str]:
    reply, view = branch.reply, branch.view
    yield f"Answers {reply.status} like record {reply.ordinal}{_body(phraser, branch)}."
    if view and not view.counts_only:
        place = f"At {field_name(view.path)}" if view.path else "As the whole body"
        if view.many:
            yield f"{place}, a list that shows for each: {phraser.say(view.element)}."
        else:
            subject = "" if view.entities == THIS else f" ({phraser.say(view.entities)})"
            yield f"{place}: {phraser.say(view.element)}{subject}."
        for slot, derived in model.types[plan.type].derived.items():
            if slot[:1] != (VIEWS,) or slot[1] == plan.tool:
                yield f"  {field_name(slot)} is computed on reading: {phraser.say(derived.value)}"
    for name, value in reply.headers:
        yield f"Header {name}: {phraser.say(value)}."


def _body(phraser: Phraser, branch: Branch) -> str:
    reply = branch.reply
    if isinstance(reply.body, Const):
        if reply.body.value is ABSENT:
            return ", with no body"
        if branch.view:
            return ""
    return f", with {phraser.say(reply.body)}"
