"""Drawing drafts until there are enough proven tasks, in a good mix."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rea_env.jsonvalue import ABSENT, dumps
from rea_env.runtime.world import World
from rea_env.tasks.answers import spell
from rea_env.tasks.format import VERSION, Answered, Check, Task, as_json
from rea_env.tasks.generation.abilities import abilities_of
from rea_env.tasks.generation.dice import Dice, Unfit, number_of, require
from rea_env.tasks.generation.expectations import checks_of
from rea_env.tasks.generation.recipes import Draft, Recipes
from rea_env.tasks.generation.requests import chosen_values, occurs
from rea_env.tasks.generation.script import Script
from rea_env.tasks.generation.survey import Survey
from rea_env.tasks.grading import grade
from rea_env.tasks.mentions import normal
from rea_env.tasks.proving import Prover

_Recipe = Callable[[Recipes], Draft]


@dataclass(frozen=True)
class _Share:
    percent: int
    recipes: tuple[_Recipe, ...]
    least_calls: int = 1


_MIX = (
    _Share(
        38,
        (
            Recipes.change_all,
            Recipes.change_all,
            Recipes.change,
            Recipes.find_and_change,
            Recipes.create,
            Recipes.create_and_use,
            Recipes.change_and_add,
            Recipes.move_and_delete,
            Recipes.change_two,
        ),
        least_calls=3,
    ),
    _Share(
        27,
        (
            *[Recipes.change] * 4,
            *[Recipes.find_and_change, Recipes.create] * 2,
            Recipes.change_all,
            Recipes.match_another,
            Recipes.undo,
        ),
    ),
    _Share(35, (Recipes.look_up, Recipes.follow, Recipes.which, Recipes.count, Recipes.count, Recipes.total)),
)
# No shape takes more than one task in this many.
_SHAPE_CAP = 10
# Nor does one answer, or always replying "2" would earn a third of the questions.
_ANSWER_CAP = 40
# A recipe is tried this often in its turn, and is spent after this many turns in a row without a task.
_TRIES, _TURNS = 12, 10


def generate(world: World, count: int, seed: int) -> list[Task]:
    """Up to `count` proven tasks: fewer when the environment has no more to give."""
    generator = _Generator(world, count, seed)
    streams = [generator.stream(share) for share in _MIX]
    made = [0] * len(_MIX)
    live = list(range(len(_MIX)))
    tasks: list[Task] = []
    while live and len(tasks) < count:
        behind = min(live, key=lambda index: made[index] / _MIX[index].percent)
        if (task := next(streams[behind], None)) is None:
            live.remove(behind)
        else:
            made[behind] += 1
            tasks.append(task)
    return tasks


def split(tasks: Sequence[Task], share: float) -> tuple[list[Task], list[Task]]:
    """Tasks for training, and about `share` for evaluation. A shape is on the same side for every seed."""
    held_out = {task.shape for task in tasks if number_of(task.shape) < share * 2**64}
    return [t for t in tasks if t.shape not in held_out], [t for t in tasks if t.shape in held_out]


def needed_calls(script: Script) -> int:
    """The writes, and the reads that give them a value. A bulk tool needs one call for all its items."""
    bulk = {line.call.tool.name for line in script.lines if line.call.plan.each is not None}
    single = (line for line in script.lines if line.call.tool.name not in bulk)
    return len(bulk) + sum(line.call.plan.writes or bool(line.save) for line in single)


class _Generator:
    def __init__(self, world: World, count: int, seed: int) -> None:
        self._survey = Survey(world)
        self._abilities = {
            name: abilities_of(self._survey, kind) for name, kind in self._survey.kinds.items()
        }
        self._prover = Prover(world)
        self._dice = Dice(seed)
        self._most_of_a_shape = max(count // _SHAPE_CAP, 1)
        self._most_of_an_answer = max(count // _ANSWER_CAP, 1)
        self._answers: Counter[str] = Counter()
        self._shapes: Counter[str] = Counter()
        self._seen: set[str] = set()

    def stream(self, share: _Share) -> Iterator[Task]:
        barren: Counter[_Recipe] = Counter()
        while recipes := [recipe for recipe in share.recipes if barren[recipe] < _TURNS]:
            recipe = self._dice.pick(recipes)
            barren[recipe] += 1
            for _ in range(_TRIES):
                try:
                    task = self._make(recipe, share.least_calls)
                except Unfit:
                    continue
                barren[recipe] = 0
                yield task
                break

    def _make(self, recipe: _Recipe, least_calls: int) -> Task:
        recipes = Recipes(self._survey, self._abilities, self._dice)
        draft, script = recipe(recipes), recipes.script
        is_question = draft.answer is not ABSENT
        require(is_question or needed_calls(script) >= least_calls)
        checks: list[Check] = [Answered(draft.answer, draft.prompt)] if is_question else checks_of(script)
        # Two prompts for one change are one task.
        identity = dumps(as_json(checks))
        shape = _shape(draft, script)
        require(checks and self._seen.isdisjoint((identity, draft.prompt)))
        require(self._shapes[shape] < self._most_of_a_shape)
        reply = normal(spell(draft.answer)).removesuffix(".0") if is_question else ""
        require(self._answers[reply] < self._most_of_an_answer)
        self._check_fairness(draft, script, checks)
        task = Task(
            version=VERSION,
            id=f"{draft.form}-{number_of(draft.prompt) >> 16:012x}",
            kind="question" if is_question else "change",
            shape=shape,
            prompt=draft.prompt,
            answer=draft.answer,
            checks=checks,
            setup=draft.setup,
            solution=[line.step for line in script.lines],
        )
        require(not self._prover.prove(task).failures)
        self._seen |= {identity, draft.prompt}
        self._shapes[shape] += 1
        self._answers[reply] += is_question
        return task

    def _check_fairness(self, draft: Draft, script: Script, checks: list[Check]) -> None:
        """An agent can know every value that it must send, and cannot read the answer off the prompt."""
        for line in script.lines:
            sources = f"{draft.prompt}\n{self._survey.schemas[line.call.tool.name]}"
            require(all(occurs(value, sources) for _, value in chosen_values(line.call.tool, line.call.sent)))
        if draft.answer is not ABSENT:
            answer = spell(draft.answer)
            require(not occurs(normal(answer), normal(draft.prompt)))
            require(grade(checks, script.episode, f"I looked it up, and it is {answer}.")["reward"])


def _shape(draft: Draft, script: Script) -> str:
    tools = sorted({line.call.tool.name for line in script.lines})
    topics = sorted({topic.replace('"', "") for topic in script.topics if topic})
    return " | ".join([draft.form, ", ".join(tools), *([", ".join(topics)] if topics else [])])
