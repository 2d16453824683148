"""Drawing drafts until there are enough proven tasks, in a good mix."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import cycle

from rea_env.progress import counted, report
from rea_env.runtime.world import World
from rea_env.tasks.answers import spell
from rea_env.tasks.format import Task
from rea_env.tasks.generation import edits, errands, questions, refusals
from rea_env.tasks.generation.abilities import Abilities, abilities_of
from rea_env.tasks.generation.dice import Dice, Unfit, Unwanted, number_of, require
from rea_env.tasks.generation.drafting import Desk
from rea_env.tasks.generation.families import Family
from rea_env.tasks.generation.growth import Growth
from rea_env.tasks.generation.making import Form, Made, from_family, from_form
from rea_env.tasks.generation.survey import Survey
from rea_env.tasks.generation.values import Pools, Values
from rea_env.tasks.mentions import normal
from rea_env.tasks.proving import Prover
from rea_env.tasks.worlds import StartingWorld


@dataclass(frozen=True)
class _Share:
    percent: float
    sources: tuple[Form | Family, ...]
    least_calls: int = 0


_LONG = (errands.change_many, errands.change_many, errands.change_joined, errands.chain, errands.checklist)
_SHORT = (errands.change_all, errands.create_and_use, errands.change_and_add, errands.change_two)
_SINGLE = (edits.change, edits.find_and_change, edits.create, edits.change_look_alike, edits.change_if)
_ASKING = (questions.look_up, questions.follow, questions.which, questions.name_all, questions.total)
_MIX = (
    _Share(30, (*_LONG, errands.move_and_delete), least_calls=errands.LONG),
    _Share(12, (*_SHORT, errands.move_and_delete, errands.change_joined), least_calls=3),
    _Share(22, (*_SINGLE, *_SINGLE, edits.change, edits.match_another, edits.undo)),
    _Share(30, (*_ASKING, questions.count, questions.count_joined)),
    _Share(6, (refusals.missing_target, refusals.forbidden_action, refusals.forbidden_twin)),
)
# No built-in shape takes more than one task in this many, and nor do all refusals together.
_TENTH = 10
# One answer may be that of this share of a form's questions, so that no fixed reply is worth learning.
_ANSWER_SHARE = 0.045
# In a file of this size, a form with so few questions that one of them is over that share is left out.
_LARGE_FILE = 500
# A source is tried this often in its turn.
_TRIES = 12
# A form that keeps failing is given up: sooner if its attempts make calls, which is what takes time.
_MOST_CREDIT, _EARNED, _CALL_COST = 500, 100, 3


@dataclass(frozen=True)
class Options:
    worlds: Sequence[StartingWorld] = ()
    pools: Pools = field(default_factory=dict)
    families: Sequence[Family] = ()
    built_in: bool = True
    #: None of them stands for all.
    difficulties: Collection[str] = ()
    count_undone: bool = False
    #: The share with which the tasks will be split, so that neither file gets too many refusals.
    held_out: float = 0
    #: Is told of each attempt of a family, with why it gave no task if it gave none.
    on_attempt: Callable[[Family, Unfit | None], object] = lambda *_: None


def grow_worlds(
    world: World, count: int, scale: int, seed: int, pools: Pools, folder: str
) -> list[StartingWorld]:
    """Each is named for its content, so that no later run changes what an older task file names."""
    survey = Survey(world)
    abilities = _abilities(survey)
    worlds = {}
    for number in counted("growing worlds", range(count)):
        dice = Dice(f"{seed}/world/{number}")
        document = Growth(survey, abilities, dice, Values(dice, pools)).grow(scale)
        name = f"{folder}/{hashlib.sha256(document).hexdigest()[:12]}.json"
        worlds[name] = StartingWorld(name, document)
    return list(worlds.values())


def generate(world: World, count: int, seed: int, options: Options | None = None) -> list[Task]:
    """Up to `count` proven tasks: fewer when the environment has no more to give."""
    options = options or Options()
    generator = _Generator(world, count, seed, options)
    # Families and built-in forms get half each, for as long as both have more to give.
    shares = [_Share(100 / len(options.families), (each,)) for each in options.families]
    streams = {share: generator.stream(share) for share in (*shares, *(_MIX if options.built_in else ()))}
    made = dict.fromkeys(streams, 0)
    if options.held_out and options.built_in:
        # Refusals start late, when a side has room for them.
        made[_MIX[-1]] = 2
    while True:
        while made and len(generator.made) < count:
            report("proving", len(generator.made), count)
            behind = min(made, key=lambda share: made[share] / share.percent)
            if next(streams[behind], None) is None:
                del made[behind]
            else:
                made[behind] += 1
        if not (made and count >= _LARGE_FILE and generator.drop_thin_forms()):
            return _with_few_refusals([each.task for each in generator.made])


def split(tasks: Sequence[Task], share: float) -> tuple[list[Task], list[Task]]:
    """Tasks for training, and about `share` for evaluation. A shape is on the same side for every seed."""
    training, evaluation = ([t for t in tasks if _is_held_out(t, share) == side] for side in (False, True))
    return _with_few_refusals(training), _with_few_refusals(evaluation)


def _is_held_out(task: Task, share: float) -> bool:
    return number_of(task.shape) < share * 2**64


def _with_few_refusals(tasks: Sequence[Task]) -> list[Task]:
    refusing = [task.id for task in tasks if task.kind == "refusal"]
    surplus = set(refusing[(len(tasks) - len(refusing)) // (_TENTH - 1) :])
    return [task for task in tasks if task.id not in surplus]


def _abilities(survey: Survey) -> dict[str, Abilities]:
    return {name: abilities_of(survey, kind) for name, kind in survey.kinds.items()}


class _Generator:
    def __init__(self, world: World, count: int, seed: int, options: Options) -> None:
        origin = Survey(world)
        surveys = [Survey(world, start, origin) for start in counted("reading worlds", options.worlds)] or [
            origin
        ]
        self._places = cycle([(survey, _abilities(survey)) for survey in surveys])
        self._options = options
        self._prover = Prover(world)
        self._dice = Dice(seed)
        self._values = Values(self._dice, options.pools)
        self._tenth = max(count // _TENTH, 1)
        # A small file can do without the forms that seldom fit.
        self._credit = min(_EARNED + 2 * count, _MOST_CREDIT)
        self._most_refusals = count // _TENTH
        self.made: list[Made] = []
        self._answers: Counter[tuple[str, str]] = Counter()
        self._questions: Counter[str] = Counter()
        self._shapes: Counter[str] = Counter()
        self._seen: set[str] = set()
        self._dropped: set[str] = set()

    def stream(self, share: _Share) -> Iterator[Task]:
        #: The attempts and the calls that each source may still spend. A task earns it more.
        credit = {each: _MOST_CREDIT if isinstance(each, Family) else self._credit for each in share.sources}
        while sources := [source for source in share.sources if credit[source] > 0]:
            source = self._dice.pick(sources)
            place = partial(Desk, *next(self._places), self._dice, self._values)
            for _ in range(_TRIES):
                task, miss, desk = None, None, place()
                try:
                    task = self._make(source, desk, share.least_calls)
                except Unfit as unfit:
                    miss = unfit
                if isinstance(source, Family):
                    self._options.on_attempt(source, miss)
                if task is not None:
                    credit[source] = min(
                        credit[source] + (_MOST_CREDIT if isinstance(source, Family) else _EARNED),
                        _MOST_CREDIT,
                    )
                    yield task
                    break
                credit[source] -= 1 + desk.script.calls_made * _CALL_COST

    def _make(self, source: Form | Family, desk: Desk, least_calls: int) -> Task:
        is_family = isinstance(source, Family)
        made = from_family(source, desk) if isinstance(source, Family) else from_form(source, desk)
        task = made.task.counting_undone() if self._options.count_undone else made.task
        require(made.calls >= least_calls and made.form not in self._dropped)
        is_wanted = task.difficulty in (self._options.difficulties or [task.difficulty])
        has_room = task.kind != "refusal" or self._has_room_for_refusal(task)
        if not (is_wanted and has_room):
            raise Unwanted
        require(task.prompt not in self._seen, "another task has the same prompt")
        require(made.identity not in self._seen, "another task has the same checks")
        require(is_family or self._shapes[task.shape] < self._tenth)

        reply = (
            (made.form, normal(spell(task.answer)).removesuffix(".0")) if task.kind == "question" else None
        )
        if reply is not None:
            is_rare = self._answers[reply] + 1 <= max(1, _ANSWER_SHARE * (self._questions[made.form] + 1))
            require(is_rare or is_family)
        task = task.starting_in(desk.survey.start) if desk.survey.start else task
        failures = self._prover.prove(task).failures
        require(not failures, failures[0] if failures else "")
        self._seen |= {made.identity, task.prompt}
        self._shapes[task.shape] += 1
        if reply is not None and not is_family:
            self._answers[reply] += 1
            self._questions[made.form] += 1
        self.made.append(replace(made, task=task))
        return task

    def _has_room_for_refusal(self, task: Task) -> bool:
        share = self._options.held_out
        beside = [
            each.task for each in self.made if _is_held_out(each.task, share) == _is_held_out(task, share)
        ]
        most = (len(beside) + 1) // _TENTH if share else self._most_refusals
        return sum(each.kind == "refusal" for each in beside) < most

    def drop_thin_forms(self) -> bool:
        thin = {form for form, count in self._questions.items() if count * 0.05 <= 1} - self._dropped
        self._dropped |= thin
        self.made = [each for each in self.made if each.form not in thin]
        return bool(thin)
