"""One run of a timeline: each call is sent with our generated values, and each reply is judged."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import replace

from rea_env.capture.exchange import Exchange
from rea_env.check.bodies import BodyJudge, adopt_created_ids, count_values
from rea_env.check.calls import RecordedCall
from rea_env.check.headers import adopt_from_headers, data_headers
from rea_env.check.history import History, answer_of, span_of
from rea_env.check.ignoring import Ignored
from rea_env.check.places import Place, root_of
from rea_env.check.results import ComparedCall, Difference, Reply, target_of
from rea_env.check.standins import StandIns
from rea_env.jsonvalue import ABSENT, Json, dig

#: Answers a request: a recorded exchange that carries our generated values in place of the application's.
Respond = Callable[[Exchange], Reply]


class Checker:
    """Judges the calls of one timeline, in order. It remembers which of our values stand for which.

    `ignore` holds the patterns that `Ignored` describes. Without `headers`, only status and body count.
    """

    def __init__(
        self,
        history: History,
        timeline: Sequence[Exchange],
        *,
        ignore: Collection[str] = (),
        headers: bool = True,
    ) -> None:
        self._stand_ins = StandIns(history, span_of(timeline))
        self._ignore = ignore
        self._headers = headers

    def fork(self) -> Checker:
        """A checker that goes on from here on its own, to try another answer."""
        twin = copy(self)
        twin._stand_ins = self._stand_ins.fork()
        return twin

    def request(self, exchange: Exchange) -> Exchange:
        """The exchange with our values in its path, query, body and request headers."""
        stand_ins, root = self._stand_ins, root_of(exchange)
        stand_ins.note_sent(exchange)
        # A write's answer is the closest that there is to a body which the recorder lost.
        body = (
            exchange.response_json if exchange.request_lost and exchange.succeeded else exchange.request_body
        )
        # An exchange holds its body decompressed.
        headers = (pair for pair in exchange.request_headers if pair[0] != "content-encoding")
        path, mark, query = stand_ins.in_target(exchange, root).partition("?")
        return replace(
            exchange,
            path=path,
            query=query if mark else None,
            request_body=stand_ins.in_value(body, root),
            request_headers=tuple((name, stand_ins.in_text(value)) for name, value in headers),
        )

    def expected(self, exchange: Exchange) -> Json:
        """The recorded answer with our values, as far as they are known."""
        return self._stand_ins.in_value(answer_of(exchange), root_of(exchange))

    def judge(self, call: RecordedCall, reply: Reply) -> ComparedCall:
        """Compare the reply to `request(call.exchange)` with the recorded answer."""
        exchange, recorded, root = call.exchange, answer_of(call.exchange), root_of(call.exchange)
        refused = not exchange.succeeded or bool(dig(recorded, ["error"]) or dig(recorded, ["errors"]))
        refusal = refused and not dig(recorded, ["data"])
        judge = BodyJudge(self._stand_ins, Ignored(self._ignore, call.tool), refusal)
        same_status = reply.status == exchange.status
        if not same_status:
            judge.differences.append(Difference("/status", exchange.status, reply.status))
        if not (same_status or (exchange.succeeded and reply.status in range(200, 300))):
            judge.values = count_values(recorded)
        else:
            if call.writes and not refusal:
                adopt_created_ids(self._stand_ins, recorded, reply.body, root, exchange.request_body)
            adopt_from_headers(self._stand_ins, call, reply.headers)
            if recorded is not ABSENT:
                judge.judge(recorded, reply.body, root, ("body",))
            if self._headers and (theirs := data_headers(exchange.response_headers)):
                # A recording may lack a header that the application sent, so ours may have more.
                ours = {name: one for name, one in data_headers(reply.headers).items() if name in theirs}
                judge.judge(theirs, ours, Place(), ("headers",))
        return ComparedCall(
            ordinal=exchange.ordinal,
            method=exchange.method,
            target=target_of(exchange),
            tool=call.tool,
            reply=reply,
            same_status=same_status,
            differences=tuple(judge.differences),
            values=judge.values,
            equal_values=judge.equal_values,
            ignored=tuple(judge.ignored_by),
        )


def replay(
    calls: Sequence[RecordedCall],
    history: History,
    respond: Respond,
    *,
    ignore: Collection[str] = (),
    headers: bool = True,
) -> tuple[ComparedCall, ...]:
    """Send one timeline's calls to `respond`, which starts from the starting data, and judge each reply."""
    checker = Checker(history, [call.exchange for call in calls], ignore=ignore, headers=headers)
    return tuple(checker.judge(call, respond(checker.request(call.exchange))) for call in calls)
