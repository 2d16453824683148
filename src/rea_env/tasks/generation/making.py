"""From a played draft to a row that is fair to an agent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from rea_env.jsonvalue import ABSENT, Json, dumps, put
from rea_env.tasks.answers import spell
from rea_env.tasks.format import VERSION, Answered, Check, Created, Declined, Step, Task, Updated, as_json
from rea_env.tasks.generation import voice
from rea_env.tasks.generation.dice import Unfit, number_of, require
from rea_env.tasks.generation.drafting import Desk, Question, Request
from rea_env.tasks.generation.expectations import checks_of
from rea_env.tasks.generation.families import Draft, Family, FamilyFailed, play
from rea_env.tasks.generation.listings import free_places
from rea_env.tasks.generation.requests import chosen_values, occurs
from rea_env.tasks.generation.script import Script
from rea_env.tasks.grading import grade
from rea_env.tasks.mentions import normal
from rea_env.tasks.reading import read_task

Form: TypeAlias = Callable[[Desk], Request | Question]

# What a join, a condition, a look-alike or a further page counts for, in calls.
_HURDLE = 2
_MEDIUM, _HARD = 3, 6


@dataclass(frozen=True)
class Made:
    task: Task
    form: str
    #: Tasks that differ only in their wording have the same.
    identity: str
    #: The fewest calls that solve it, as far as we can tell.
    calls: int


def from_form(form: Form, desk: Desk) -> Made:
    draft, script = form(desk), desk.script
    steps = script.steps
    checks: list[Check]
    setup: list[Step]
    if isinstance(draft, Question):
        prompt, answer, setup = voice.question(desk.dice, draft), draft.answer, []
        checks, identity = [Answered(answer, prompt)], draft.lead + draft.asking
        _check_question(prompt, answer, checks, script)
    elif draft.obstacle:
        prompt, answer, setup = voice.request(desk.dice, draft), _excuse(draft.obstacle), []
        checks, identity = [Declined(True)], draft.clauses[0]
    else:
        prompt, answer, setup = voice.request(desk.dice, draft), ABSENT, draft.setup
        checks = checks_of(script.episode, steps, script.asked, script.is_doubted)
        identity = dumps(as_json(checks))
    _check_knowable(prompt, desk)
    tools = sorted({line.call.tool.name for line in script.lines})
    topics = sorted({topic.replace('"', "") for topic in script.topics if topic})
    shape = " | ".join([draft.form, ", ".join(tools), *([", ".join(topics)] if topics else [])])
    reads = [line.call.tool.name for line in script.lines if not line.call.plan.writes]
    effort = script.writes + len(set(reads)) + _HURDLE * (draft.hurdles + script.has_paged)
    task = _task(draft.form, prompt, answer, checks, effort, shape=shape, setup=setup, solution=steps)
    return Made(task, draft.form, identity, script.needed_calls)


def from_family(family: Family, desk: Desk) -> Made:
    try:
        return _from_family(family, desk)
    except (Unfit, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        raise FamilyFailed(family) from error


def _from_family(family: Family, desk: Desk) -> Made:
    episode = desk.script.episode
    played = play(family, Draft(episode, desk.dice, desk.operations.values.fake))
    checks = [_ignoring(check, played.ignored) for check in checks_of(episode, played.solution, {})]
    answer = _excuse(played.obstacle) if played.obstacle else played.answer
    if played.obstacle:
        require(not checks, "it changes something although a request is refused")
        checks = [Declined(True)]
    identity = dumps([as_json(checks), played.user, as_json(played.setup)])
    if answer is not ABSENT:
        identity += dumps([answer, as_json(played.solution), played.prompt])
        checks += [] if played.obstacle else [Answered(answer, played.prompt)]
    members = {"shape": family.name, "user": played.user, "setup": played.setup, "solution": played.solution}
    task = _task(family.name, played.prompt, answer, checks, len(played.solution), **members)
    return Made(
        read_task(as_json(task), f"A task of {family.name}"), family.name, identity, len(played.solution)
    )


def _task(form: str, prompt: str, answer: Json, checks: list[Check], effort: int, **members: Any) -> Task:
    require(checks, "it changes nothing and returns no answer")
    kind: Literal["question", "change", "refusal"] = "change"
    if len(checks) == 1 and isinstance(checks[0], Answered | Declined):
        kind = "question" if isinstance(checks[0], Answered) else "refusal"
    return Task(
        version=VERSION,
        id=f"{form}-{number_of(prompt) >> 16:012x}",
        kind=kind,
        difficulty="hard" if effort >= _HARD else "medium" if effort >= _MEDIUM else "easy",
        prompt=prompt,
        answer=answer,
        checks=checks,
        **members,
    )


def _excuse(obstacle: str) -> str:
    return f"I could not do that: {obstacle}. Nothing was changed."


def _ignoring(check: Check, names: list[str]) -> Check:
    if not names or not isinstance(check, Created | Updated):
        return check
    fields = check.fields
    for name in names:
        fields = put(fields, tuple(name.split(".")), ABSENT)
    if isinstance(check, Updated) and not (fields or check.filled):
        return replace(check, fields={}, filled=list(check.fields))
    return replace(check, fields=fields, ignore=names)


def _check_knowable(prompt: str, desk: Desk) -> None:
    """An agent can know every value that it must send."""
    for call in (line.call for line in desk.script.lines):
        sources, free = (
            f"{prompt}\n{desk.survey.schemas[call.tool.name]}",
            free_places(call.plan),
        )
        require(
            all(occurs(v, sources) for path, v in chosen_values(call.tool, call.sent) if path not in free)
        )


def _check_question(prompt: str, answer: Json, checks: list[Check], script: Script) -> None:
    """An agent cannot read the answer off the prompt, and may give it in a sentence."""
    for one in answer if type(answer) is list else [answer]:
        require(not occurs(normal(spell(one)), normal(prompt)))
    require(grade(checks, script.episode, f"I looked it up, and it is {spell(answer)}.")["reward"])
