"""`rea-env tasks check --live`: each solution on the real application."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rea_env.cli import output
from rea_env.cli.live import Flags
from rea_env.cli.live_check import call_document, line_of, show_differences, visit_of
from rea_env.cli.live_visit import Visit
from rea_env.explore.copy import Copy
from rea_env.explore.instance import Barred
from rea_env.explore.proof import require_reset
from rea_env.explore.solutions import run_solution
from rea_env.explore.starting import visiting
from rea_env.jsonvalue import Json

if TYPE_CHECKING:
    from rea_env.api import Environment
    from rea_env.tasks.format import Task

_CALLS_A_TASK = 50
_CALL_SECONDS = 5.0


def check_tasks_live(environment: Environment, flags: Flags) -> None:
    """Exits with 1 if a task differs, or if none could be run."""
    tasks = environment.tasks
    visit, copy = visit_of(environment, flags, _CALLS_A_TASK * (len(tasks) + 1), _CALL_SECONDS)
    if flags.dry_run:
        visit.plan([f"Run the solution of {name}, and read back what it changed" for name in tasks])
        return
    require_reset(visit.instance)
    results: dict[str, dict[str, Json]] = {}
    with visit.running(), visiting(visit.session):
        visit.session.recall()
        with visit.instance.step("Run each solution"):
            for name, task in tasks.items():
                results[name] = _result(visit, copy, task, environment.manifest.origin)
    unrun = {"verdict": "skipped", "why": "the run ended before it"}
    rows = [{"id": name, **results.get(name, unrun)} for name in tasks]
    same = sum(row["verdict"] == "same" for row in rows)
    differing = [row for row in rows if "call" in row]
    skipped = [row for row in rows if row["verdict"] == "skipped"]

    def show() -> None:
        for row in differing:
            output.say(f"{row['id']}: its {row['verdict']} differs")
            output.say(f"  {line_of(row['call'])}")
            show_differences(row["call"], 3)
        for row in skipped:
            output.say(f"{row['id']}: skipped, as {row['why']}")
        output.say(f"The same on the live application: {same} of {len(rows)}.")

    if visit.failure is None or not output.json_mode():
        output.emit({"tasks": len(rows), "same": same, "differing": differing, "skipped": skipped}, show)
    visit.finish()
    if differing or not same:
        raise SystemExit(1)


def _result(visit: Visit, copy: Copy, task: Task, origin: str) -> dict[str, Json]:
    if task.world:
        return {"verdict": "skipped", "why": "it starts in a world of its own"}
    if task.user and task.user != visit.user:
        return {"verdict": "skipped", "why": f"it needs --user {task.user}"}
    try:
        live = run_solution(visit.session, task, origin)
    except Barred as error:
        return {"verdict": "skipped", "why": error.message}
    judged = copy.judge(live, visit.session.continued)
    for exchange, call in judged:
        if not call.exact:
            shown = call_document(visit.as_recorded([exchange])[0], call)
            return {"verdict": "answer" if task.kind == "question" else "effect", "call": shown}
    if len(judged) < len(task.setup) + len(task.solution):
        return {"verdict": "skipped", "why": "the application did not answer every step"}
    return {"verdict": "same"}
