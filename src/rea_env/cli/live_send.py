"""`rea-env send --live`: a few calls to both sides, with the difference, kept as a recording."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rea_env.authoring.sending import read_requests
from rea_env.capture.redaction import is_credential_header
from rea_env.check import answer_of
from rea_env.cli import output
from rea_env.cli.live import Flags
from rea_env.cli.live_check import call_document, line_of, show_differences, visit_of
from rea_env.cli.live_visit import PLAIN_HEADERS
from rea_env.errors import InvalidRequest
from rea_env.explore.starting import visiting
from rea_env.jsonvalue import dumps

if TYPE_CHECKING:
    from rea_env.api import Environment
    from rea_env.capture.exchange import Exchange

#: Room for the reads that compare the data with the recordings, before and after.
_SPARE_CALLS = 200


def send_live(environment: Environment, words: Sequence[str], flags: Flags, seconds: float) -> None:
    """Exits with 1 if the copy answers any call otherwise."""
    # Any other header may be a credential, and so goes to the application alone.
    known = {name for one in environment.capture.exchanges for name, _ in one.request_headers} | PLAIN_HEADERS
    headers = [
        header for header in flags.headers if header[0] in known and not is_credential_header(header[0])
    ]
    requests = read_requests(words, environment.world.origin, headers)
    visit, copy = visit_of(environment, flags, len(requests) + _SPARE_CALLS, seconds)
    session = visit.session
    if flags.dry_run:
        visit.plan([f"{request.method} {request.path}" for request in requests])
        return
    for request in requests if not flags.writes else requests[:1]:
        visit.instance.admit(request)
    answered: list[Exchange] = []
    try:
        with visit.running(), visiting(session):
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
    verdicts = {exchange.ordinal: call for exchange, call in copy.judge(answered, session.continued)}
    calls = [
        {**call_document(kept, verdicts.get(exchange.ordinal)), "answer": answer_of(kept)}
        for exchange, kept in zip(answered, visit.as_recorded(answered), strict=True)
    ]

    def show() -> None:
        for call in calls:
            output.say(line_of(call))
            if call["answer"] != "":
                output.say(f"  {dumps(call['answer'])}")
            show_differences(call, 20)
            if not call["differences"]:
                output.say(
                    "    The copy agrees." if call["tool"] else "    No tool of the copy has this route."
                )
        output.say(f"Kept as {path}.")

    output.emit({"calls": calls, "recording": str(path)}, show)
    if any(call["differences"] for call in calls):
        raise SystemExit(1)
