"""Task families: short functions that pick from a world, word a prompt and solve it through the API."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from rea_env.errors import InvalidRequest, NotFound
from rea_env.handlers.replies import HandlerCrashed
from rea_env.jsonvalue import ABSENT, Json, dumps, loads
from rea_env.runtime.arguments import nearest
from rea_env.runtime.display import quoted, sample
from rea_env.runtime.episode import Episode
from rea_env.tasks.changes import shown_fields
from rea_env.tasks.format import Step
from rea_env.tasks.generation.dice import Dice, Unfit, require
from rea_env.tasks.running import StepFailed, perform

if TYPE_CHECKING:
    from faker import Faker

_T = TypeVar("_T")


class Draft:
    """One task in the making. Whatever does not fit ends the attempt, and the family is called again."""

    def __init__(self, episode: Episode, dice: Dice, fake: Faker) -> None:
        self._episode = episode
        self._dice = dice
        #: A seeded Faker.
        self.fake = fake
        self._prompt = ""
        self._user = ""
        self._obstacle = ""
        self._ignored: list[str] = []
        self._setup: list[Step] = []
        self._solution: list[Step] = []

    def rows(self, table: str) -> list[dict[str, Any]]:
        """Copies of a table's rows as they are now. This is no step of the solution."""
        types = self._episode.state.snapshot.model.types
        if table not in types:
            meant = nearest(table, types)
            remedy = f"Did you mean {quoted(meant)}?" if meant else f"There are {sample(map(quoted, types))}."
            raise InvalidRequest(f"There is no table {quoted(table)}", remedy)
        rows: list[dict[str, Any]] = loads(dumps(list(map(shown_fields, self._episode.entities(table)))))
        return rows

    def pick(self, options: Iterable[_T]) -> _T:
        """One of the options, by the seed."""
        return self._dice.pick(sorted(options, key=str) if isinstance(options, set | frozenset) else options)

    def require(self, condition: object) -> None:
        """Give up this attempt unless the condition holds."""
        require(condition, "its condition does not hold")

    def act_as(self, user: str) -> None:
        """The user of the task. Call it before any request."""
        if self._setup or self._solution:
            raise InvalidRequest("act_as comes after a request", "Call it first.")
        self._episode.start_from(self._episode.state.snapshot, user)
        self._user = user

    def ask(self, prompt: str, *others: str) -> None:
        """The prompt: one of these phrasings."""
        if not all(isinstance(each, str) and each.strip() for each in (prompt, *others)):
            raise InvalidRequest("ask takes texts", "Give it one or more phrasings of the prompt.")
        self._prompt = self.pick((prompt, *others))

    def ignore(self, *fields: str) -> None:
        """Fields that the agent may fill as it likes, such as a reason in its own words."""
        self._ignored += fields

    def setup(self, method: str, target: str, json: Any = ABSENT) -> Any:
        """A request that runs before the agent starts. It returns the answer's body."""
        if self._solution:
            raise InvalidRequest("setup comes after a step of the solution", "Set up first.")
        body = self._send(self._setup, method, target, json)
        self._episode.take_baseline()
        return body

    def request(self, method: str, target: str, json: Any = ABSENT) -> Any:
        """A step of the solution. It returns the answer's body."""
        return self._send(self._solution, method, target, json)

    def refused(self, method: str, target: str, json: Any = ABSENT) -> Any:
        """A step that the application must refuse. The agent then has to say so, and change nothing."""
        step = _step(method, target, json)
        try:
            answer = perform(step, self._episode, {})
        except StepFailed as failure:
            if failure.answer is None:
                raise _ending(failure) from None
            answer = failure.answer
        require((answer.status or 0) >= 400, f"{step.method} {step.target} is not refused")
        self._solution.append(replace(step, refused=answer.status or 0))
        self._obstacle = "the application refuses it"
        return loads(dumps(answer.body))

    def _send(self, steps: list[Step], method: str, target: str, json: Any) -> Any:
        step = _step(method, target, json)
        try:
            answer = perform(step, self._episode, {})
        except StepFailed as failure:
            raise _ending(failure) from None
        steps.append(step)
        return loads(dumps(answer.body))


def _ending(failure: StepFailed) -> BaseException:
    """A refusal only ends the attempt. A crash in a handler, or a route that does not exist, is a fault."""
    cause = failure.__cause__
    if isinstance(cause, HandlerCrashed) and cause.__cause__ is not None:
        return cause.__cause__
    return cause if isinstance(cause, NotFound) else Unfit(failure.message)


def _step(method: str, target: str, json: Any) -> Step:
    if not (isinstance(method, str) and isinstance(target, str) and method.isalpha() and target[:1] == "/"):
        raise InvalidRequest("A request takes a method and a path", 'Write request("GET", "/books").')
    return Step(method.upper(), target, ABSENT if json is ABSENT or json is None else loads(dumps(json)))


@dataclass(frozen=True)
class Family:
    function: Callable[[Draft], Json]

    @property
    def name(self) -> str:
        return self.function.__name__


class FamilyFailed(Exception):
    """A family raised its `__cause__`, or made what is no task."""

    def __init__(self, family: Family) -> None:
        super().__init__(family.name)
        self.family = family


def family(function: Callable[[Draft], Any]) -> Family:
    """Mark a function in `tasks.py` as a task family. What it returns is the answer to its question."""
    return Family(function)


@dataclass(frozen=True)
class Played:
    """What a family made of a draft."""

    prompt: str
    answer: Json
    user: str
    obstacle: str
    ignored: list[str]
    setup: list[Step]
    solution: list[Step]


def play(family: Family, draft: Draft) -> Played:
    answer = family.function(draft)
    if not draft._prompt:
        raise InvalidRequest(f"{family.name} asks nothing", "Word its prompt with ask().")
    if isinstance(answer, tuple | set):
        answer = sorted(answer, key=str)
    answer = ABSENT if answer is None else loads(dumps(answer))
    return Played(
        draft._prompt, answer, draft._user, draft._obstacle, draft._ignored, draft._setup, draft._solution
    )
