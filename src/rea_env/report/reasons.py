"""Why a tool has no plan, and what to record so that it gets one."""

from __future__ import annotations

from collections.abc import Sequence

from rea_env.capture.exchange import Exchange
from rea_env.jsonvalue import Json
from rea_env.manifest.tools import Tool
from rea_env.model.plans import Withheld
from rea_env.report.wording import records, request_of

_READ_AROUND = "between two reads of what it changes"

#: For each of the learner's reasons: what happened, and what to do about it.
_REASONS = {
    "no-identity": (
        "Its answers ({records}) hold nothing that the learner can follow from one call to the next.",
        "Call {request} for several different things before any write, and open the list that shows them.",
    ),
    **dict.fromkeys(
        ("path-varies", "query-varies", "query-body"),
        (
            "Its answers ({records}) differ with the request, and hold no entity that would say how.",
            "Call {request} with each value that agents will need, since only those replay rightly.",
        ),
    ),
    "body-unusable": (
        "None of its answers ({records}) is a success with a whole JSON body.",
        "Record a successful {request} with the browser's cache off, and save the HAR with content.",
    ),
    "rendered-oversize": (
        "Its answers ({records}) are too large to serve from the state.",
        "Call {request} with a smaller page, or a filter.",
    ),
    "list-differs": (
        "The state does not reproduce which entities it listed, or their order, in {records}.",
        "Before any write, call {request} without filters and page to its end, then change one parameter "
        "at a time.",
    ),
    "fields-differ": (
        "The state does not reproduce the fields that it showed in {records}.",
        "Before any write, call {request} twice for the same thing, while nobody else uses the application.",
    ),
    "no-call": (
        "The application accepted none of its calls ({records}).",
        f"Make {{request}} succeed, {_READ_AROUND}.",
    ),
    "no-observation": (
        "No read shows anything that its calls ({records}) changed.",
        f"Call {{request}} {_READ_AROUND}.",
    ),
    "unexplained-change": (
        "Something changed with its calls ({records}), but the change does not follow from what they sent.",
        f"Call {{request}} twice with different values, each time {_READ_AROUND}.",
    ),
    "unconfirmed": (
        "No later read confirms what its calls ({records}) did.",
        "After {request}, read the {noun} again, or the list that holds it.",
    ),
    "contradicted": (
        "The state that its plan would leave disagrees with {records}.",
        f"While nobody else writes, call {{request}} twice, each time {_READ_AROUND}.",
    ),
    "learner-fault": (
        "A fault in rea-env kept it from planning this tool; the recording is not to blame.",
        "Report the fault in {request}, with a scrubbed copy of the recording.",
    ),
}
_UNLISTED = (
    "The learner found no plan that reproduces its calls ({records}).",
    "Call {request} again with other values, with reads before and after.",
)


def _lists(value: Json) -> list[Json]:
    if type(value) is dict:
        return [found for member in value.values() for found in _lists(member)]
    return [value] if type(value) is list else []


def why_and_remedy(
    tool: Tool, withheld: Withheld, noun: str, exchanges: Sequence[Exchange]
) -> tuple[str, str]:
    """`exchanges` are the tool's own."""
    why, remedy = _REASONS.get(withheld.reason, _UNLISTED)
    if all(exchange.status in (401, 403) for exchange in exchanges):
        remedy = "Sign in as a user who may call {request}, and record it again."
    elif not withheld.writes and withheld.reason != "learner-fault":
        lists = _lists({str(each.ordinal): each.response_json for each in exchanges if each.succeeded})
        if lists and not any(lists):
            why = "Its list was empty in every answer ({records})."
            remedy = "Put a few entries into the list of {request}, then record from the start."
    holes = {
        "records": records(withheld.ordinals or tool.record_ordinals),
        "request": request_of(tool),
        "noun": noun,
    }
    return why.format_map(holes), remedy.format_map(holes)
