"""The copy, as something to question beside the live application."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from rea_env import check
from rea_env.api import Environment
from rea_env.capture.exchange import Exchange
from rea_env.check import ComparedCall, Reply
from rea_env.runtime.episode import Episode

#: A live call with the verdict on the copy's answer to it.
Judged = tuple[Exchange, ComparedCall]


class Copy:
    """`as_recorded` scrubs live calls as saving them would, so a verdict here is that of a later `check`."""

    def __init__(
        self,
        environment: Environment,
        respond: Callable[[Episode, Exchange], Reply],
        as_recorded: Callable[[Sequence[Exchange]], Sequence[Exchange]],
        ignore: Collection[str] = (),
    ) -> None:
        self._environment = environment
        self._respond = respond
        self._as_recorded = as_recorded
        self._ignore = ignore
        self.history = check.history_of(environment.capture, environment.manifest)

    def calls_of(self, exchanges: Sequence[Exchange]) -> list[check.RecordedCall]:
        return check.calls_of(exchanges, self._environment.manifest, self._environment.world.router)

    def open(self) -> Episode:
        return Episode(self._environment.world)

    def answer(self, episode: Episode, request: Exchange) -> Exchange:
        """The request with the copy's answer, or without a status if the copy does not know it."""
        reply = self._respond(episode, request)
        status = reply.status if reply.source == "state" else None
        return replace(
            request, status=status, response_json=reply.body, response_headers=tuple(reply.headers)
        )

    def judge(self, live: Sequence[Exchange], continued: Sequence[Exchange] = ()) -> list[Judged]:
        """Send the live calls to a new episode, after the recorded calls that they continue."""
        before, calls = self.calls_of(continued), self.calls_of(self._as_recorded(live) if live else ())
        respond = partial(self._respond, self.open())
        compared = check.replay([*before, *calls], self.history, respond, ignore=self._ignore)
        return [(live[call.ordinal], call) for call in compared[len(before) :]]
