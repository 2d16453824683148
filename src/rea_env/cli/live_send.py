"""`rea-env send --live`: a few calls to both sides, with the difference, kept as a recording."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rea_env.check import answer_of
from rea_env.cli import output
from rea_env.cli.live import Flags
from rea_env.cli.live_check import call_document, line_of, show_differences, visit_of
from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import dumps

if TYPE_CHECKING:
    from rea_env.api import Environment
    from rea_env.capture.exchange import Exchange

#: Room for the reads that compare the data with the recordings, before and after.
_SPARE_CALLS = 200


def send_live(environment: Environment, requests: Sequence[Exchange], flags: Flags) -> None:
    """Exits with 1 if the copy answers any call otherwise."""
    visit, copy = visit_of(environment, flags, len(requests) + _SPARE_CALLS)
    session = visit.session
    if flags.dry_run:
        visit.plan([f"{request.method} {request.path}" for request in requests])
        return
    visit.instance.admit(requests[0])
    answered: list[Exchange] = []
    try:
        with visit.running(), session.visit():
            answered = session.instance.timeline = []
            for request in requests:
                session.send(request)
            session.instance.settle()
    finally:
        # A write that was sent is kept even if a later call is barred.
        path = visit.save("send", answered) if answered else None
    visit.finish()
    if len(answered) < len(requests):
        raise InvalidRequest(
            f"The application answered only {len(answered)} of the {len(requests)} calls",
            "Check that each answers in time, and that --budget allows them.",
        )
    judged = copy.judge(answered, session.continued)
    calls = [
        {**call_document(visit, one), "answer": answer_of(visit.as_recorded(one[:1])[0])} for one in judged
    ]

    def show() -> None:
        for call in calls:
            output.say(line_of(call))
            if call["answer"] != "":
                output.say(f"  {dumps(call['answer'])}")
            show_differences(call, 20)
            if not call["differences"]:
                output.say("    The copy agrees.")
        output.say(f"Kept as {path}.")

    output.emit({"calls": calls, "recording": str(path)}, show)
    if not all(call.exact for _, call in judged):
        raise SystemExit(1)
