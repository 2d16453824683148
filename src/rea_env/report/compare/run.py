"""One run of a probe: each call is sent with our generated values, and each reply is judged."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from rea_env.capture.exchange import Exchange
from rea_env.jsonvalue import ABSENT, Json, dig
from rea_env.report.compare.bodies import BodyJudge, adopt_created_ids, count_values
from rea_env.report.compare.history import History, answer_of, span_of
from rea_env.report.compare.places import is_serial, root_of
from rea_env.report.compare.results import ComparedCall, Difference
from rea_env.report.compare.standins import StandIns


@dataclass(frozen=True, slots=True)
class ProbeCall:
    exchange: Exchange
    tool: str | None
    writes: bool


@dataclass(frozen=True, slots=True)
class Reply:
    status: int | None
    #: The JSON value, or else the text.
    body: Json
    source: str
    headers: tuple[tuple[str, str], ...] = ()
    refusal: str | None = None


#: Answers a recorded call, given the target and the body to send in place of the recorded ones.
Respond = Callable[[Exchange, str, Json], Reply]


def run_probe(
    calls: Sequence[ProbeCall], history: History, respond: Respond, ignored: Collection[str] = ()
) -> tuple[ComparedCall, ...]:
    stand_ins = StandIns(history, span_of([call.exchange for call in calls]))
    compared = []
    for call in calls:
        exchange, root = call.exchange, root_of(call.exchange)
        stand_ins.note_sent(exchange)
        body = stand_ins.in_value(exchange.request_body, root)
        reply = respond(exchange, stand_ins.in_target(exchange, root), body)
        compared.append(_judge(call, reply, stand_ins, ignored))
    return tuple(compared)


def _judge(call: ProbeCall, reply: Reply, stand_ins: StandIns, ignored: Collection[str]) -> ComparedCall:
    exchange, recorded, root = call.exchange, answer_of(call.exchange), root_of(call.exchange)
    refused = not exchange.succeeded or bool(dig(recorded, ["error"]) or dig(recorded, ["errors"]))
    judge = BodyJudge(stand_ins, ignored, refusal=refused and not dig(recorded, ["data"]))
    same_status = reply.status == exchange.status
    if not same_status:
        judge.differences.append(Difference("/status", exchange.status, reply.status))
    if not (same_status or (exchange.succeeded and reply.status in range(200, 300))):
        judge.values = count_values(recorded)
    else:
        if call.writes and not judge.refusal:
            adopt_created_ids(stand_ins, recorded, reply.body, root, exchange.request_body)
        _adopt_from_headers(call, reply, stand_ins)
        if recorded is not ABSENT:
            judge.judge(recorded, reply.body, root)
    return ComparedCall(
        ordinal=exchange.ordinal,
        method=exchange.method,
        target=exchange.path + ("" if exchange.query is None else f"?{exchange.query}"),
        tool=call.tool,
        source=reply.source,
        same_status=same_status,
        differences=tuple(judge.differences),
        values=judge.values,
        equal_values=judge.equal_values,
        refusal=reply.refusal,
    )


def _adopt_from_headers(call: ProbeCall, reply: Reply, stand_ins: StandIns) -> None:
    """Headers are not judged, but a cursor or a new id may appear nowhere else."""
    ours = {name.lower(): value for name, value in reply.headers}
    for name, recorded in call.exchange.response_headers:
        if name not in ours:
            continue
        stand_ins.adopt_cursors(recorded, ours[name])
        if name == "location" and call.writes:
            parent, _, theirs = recorded.rstrip("/").rpartition("/")
            own = ours[name].rstrip("/").rpartition("/")[2]
            place = root_of(replace(call.exchange, path=parent)).within("id")
            if is_serial(theirs) and is_serial(own):
                stand_ins.adopt_serial(theirs, own, place.noun)
            else:
                stand_ins.accepts(theirs, own, place)
