"""A running application, behind the rules that make it safe to question. Every request passes here."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Protocol

from rea_env.capture.exchange import Exchange
from rea_env.check import target_of
from rea_env.errors import InvalidRequest
from rea_env.explore.health import Health, Stopped
from rea_env.explore.safety import Guard

_WAITS = 5
_LONGEST_WAIT = 300.0
#: The longest time between two calls to which an application's limit slows us down.
_SLOWEST = 2.0
#: A reset command may end before the application that it has restarted answers.
_PAUSES_AFTER_RESET = (0.5, 1.0, 2.0, 4.0, 8.0)
#: What a proxy says when the application behind it does not answer.
_UNAVAILABLE = (502, 503, 504)


class Barred(InvalidRequest):
    """A safety rule keeps a request from being sent."""


class Unanswered(Exception):
    """No whole answer came, within the bounds of size and time."""


class Spent(Exception):
    """The budget, or the share of it that one step has, is used up."""


class Wire(Protocol):
    """All the I/O that questioning an application needs."""

    def send(self, request: Exchange) -> Exchange:
        """The request with its answer. Raises `Unanswered`."""

    def sign_in(self) -> bool:
        """Get new credentials, and say whether there is a way to. Raises `Stopped`."""

    def reset(self) -> None:
        """Raises `Stopped`."""

    def now(self) -> float:
        """Seconds since the epoch."""

    def sleep(self, seconds: float) -> None: ...


class Instance:
    def __init__(
        self,
        wire: Wire,
        guard: Guard,
        *,
        budget: int,
        rate: float,
        resettable: bool = False,
        progress: Callable[[str, int], None] = lambda step, calls: None,
    ) -> None:
        self.guard = guard
        self.budget = budget
        self.resettable = resettable and guard.writes
        #: Every request sent, retries too.
        self.calls = 0
        self.resets = 0
        #: The answers since the latest reset.
        self.timeline: list[Exchange] = []
        #: The steps that had more to ask than their share of the budget.
        self.cut_short: list[str] = []
        self._wire = wire
        self._progress = progress
        self._step = ""
        self._limit = budget
        self._interval = self._least_interval = 1 / rate
        self._due = 0.0
        self._health = Health(guard, self._exchange)
        self._pauses: list[float] = []
        self._signed_in = self._lost_a_write = False

    @property
    def left(self) -> int:
        return self._limit - self.calls

    @contextmanager
    def step(self, name: str, share: float = 1.0) -> Iterator[None]:
        """Run a step on a share of the calls that are left, and end it quietly when they are spent."""
        outer = self._step, self._limit
        self._step, self._limit = name or self._step, self.calls + int(self.left * share)
        try:
            yield
        except Spent:
            if self._step not in self.cut_short:
                self.cut_short.append(self._step)
        finally:
            self._step, self._limit = outer

    @contextmanager
    def beyond_shares(self) -> Iterator[None]:
        """For calls that no step may go without. Only the budget bounds them."""
        limit, self._limit = self._limit, self.budget
        try:
            yield
        finally:
            self._limit = limit

    def admit(self, request: Exchange) -> None:
        if reason := self.guard.refusal(request):
            raise Barred(
                f"{request.method} {target_of(request)} is not sent to a live instance, because {reason}",
                "Send it yourself, if you mean to."
                if self.guard.writes
                else "Give --writes, if the instance is disposable.",
            )

    def need(self, calls: int) -> None:
        if self.left < calls:
            raise Spent

    def send(self, request: Exchange) -> Exchange:
        """The request with its answer, or without a status if it got none."""
        self.admit(request)
        self.need(1)
        exchange, problem = self._exchange(request)
        status = exchange.status
        answered = status is not None and status not in _UNAVAILABLE
        if answered and not self._lost_a_write:
            self.timeline.append(exchange)
        with self._without_doubtful_answers():
            self._health.note(request, exchange, problem)
        if not answered and self.guard.may_change(request):
            # Whether it took effect is not known, so no later answer could be explained.
            self._lost_a_write = True
            if not self.resettable:
                raise Stopped(
                    f"{request.method} {target_of(request)} may or may not have taken effect: {problem}",
                    "Restore the data, and give --reset so that the work can go on after such a call.",
                )
        return exchange

    @contextmanager
    def _without_doubtful_answers(self) -> Iterator[None]:
        """If the application turns out to have failed, nothing may learn from its last answers."""
        try:
            yield
        except Stopped:
            doubtful = set(map(id, self._health.doubtful))
            self.timeline[:] = [one for one in self.timeline if id(one) not in doubtful]
            self._health.doubtful = []
            raise

    def _exchange(self, request: Exchange) -> tuple[Exchange, str]:
        """The answer after any waiting and signing in, with the words for it should it be a failure."""
        while not self._signed_in:
            try:
                self._wire.sign_in()
                self._signed_in = True
            except Stopped:
                if not self._pause():
                    raise
        may_sign_in, waits = True, 0
        while waits <= _WAITS:
            exchange, problem = self._send_once(request)
            asked = dict(exchange.response_headers).get("retry-after")
            if exchange.status == 429 or (exchange.status in (403, 503) and asked):
                self._hold(asked, waits)
                waits += 1
            elif may_sign_in and self._health.is_signed_out(exchange) and self._wire.sign_in():
                may_sign_in = False
            elif (
                exchange.status in (None, *_UNAVAILABLE)
                and not self.guard.may_change(request)
                and self._pause()
            ):
                continue
            else:
                self._pauses = []
                self._interval = max(self._least_interval, 0.95 * self._interval)
                return exchange, problem
        raise Stopped("The application keeps asking for fewer calls", "Try again later, with a lower --rate.")

    def _send_once(self, request: Exchange) -> tuple[Exchange, str]:
        self._pace()
        try:
            exchange = replace(self._wire.send(request), ordinal=self.calls)
        except Unanswered as error:
            return replace(request, status=None), str(error)
        return exchange, f"it answers {'with a page' if exchange.succeeded else exchange.status}"

    def _pause(self) -> bool:
        """Give the application time to start, if a reset was the last thing done. Says whether it was."""
        if not self._pauses:
            return False
        self._wire.sleep(self._pauses.pop(0))
        return True

    def _pace(self) -> None:
        if self.calls >= self.budget:
            raise Spent
        if (wait := self._due - self._wire.now()) > 0:
            self._wire.sleep(wait)
        self._due = self._wire.now() + self._interval
        self.calls += 1
        self._progress(self._step, self.calls)

    def _hold(self, asked: str | None, waits: int) -> None:
        """Wait as `Retry-After` asks, and go on more slowly for a while."""
        seconds = float(2**waits)
        with suppress(ValueError):
            seconds = parsedate_to_datetime(asked or "").timestamp() - self._wire.now()
        if re.fullmatch(r"\d+(\.\d+)?", asked or ""):
            seconds = float(asked or "")
        if seconds > _LONGEST_WAIT:
            raise Stopped(f"The application asks for no calls in the next {seconds:.0f} s", "Try again then.")
        self._interval = max(self._interval, min(1.5 * self._interval, _SLOWEST))
        self._due = self._wire.now() + max(seconds, self._interval)

    def settle(self) -> None:
        """Before a timeline is kept: its last answers may have been the first of a failure."""
        if self._health.doubtful:
            with suppress(Spent), self._without_doubtful_answers():
                self._health.examine()

    def reset(self) -> None:
        assert self.resettable
        self.settle()
        self._wire.reset()
        self.resets += 1
        self.timeline, self._health.doubtful = [], []
        self._pauses = list(_PAUSES_AFTER_RESET)
        self._signed_in = self._lost_a_write = False
        self.guard.people.made.clear()
