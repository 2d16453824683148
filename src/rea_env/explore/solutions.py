"""A task's solution, run on the live application."""

from __future__ import annotations

from dataclasses import replace

from rea_env.capture.exchange import Exchange
from rea_env.explore.route import accepted
from rea_env.explore.session import Session
from rea_env.explore.starting import restart
from rea_env.explore.surroundings import Surroundings
from rea_env.jsonvalue import ABSENT, Json
from rea_env.tasks.format import Task
from rea_env.tasks.running import resolve
from rea_env.tasks.saved import saved_value

_READS = 8


def run_solution(session: Session, task: Task, origin: str) -> list[Exchange]:
    """Its setup and solution from the starting data, and after them the reads that show its effect.

    It ends early where an answer lacks what a later step needs. The copy's answer then differs.
    """
    restart(session)
    start = len(session.instance.timeline)
    saved: dict[str, Json] = {}
    reads = []
    for written in (*task.setup, *task.solution):
        step = resolve(written, saved)
        path, mark, query = step.target.partition("?")
        body = ABSENT if step.json is None else step.json
        request = Exchange(
            0,
            step.method,
            origin,
            path,
            query if mark else None,
            request_content_type=None if body is ABSENT else "application/json",
            request_body=body,
        )
        around = None
        if found := session.routes.match(request):
            route, sent = found
            request = replace(request, request_headers=route.request(sent).request_headers)
            if session.guard.changes(route):
                around = Surroundings(session, route, session.address_of(route, sent))
        exchange = session.send(request)
        if around and accepted(exchange):
            reads += [*around.near(exchange), *around.far()][:_READS]
        answer = exchange.response_json
        saved |= {name: saved_value(answer, place) for name, place in step.save.items()}
        if any(value is ABSENT for value in saved.values()):
            break
    for at, read in enumerate(reads):
        if read not in reads[:at]:
            session.call(read.route, read.address.into(read.route.plainest))
    return session.instance.timeline[start:]
