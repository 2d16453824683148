"""A running application, behind the rules that make it safe to question. Every request passes here."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Protocol

from rea_env.capture.exchange import Exchange
from rea_env.check import target_of
from rea_env.errors import InvalidRequest, ReaError
from rea_env.explore.safety import Guard

#: How many doubtful answers in a row make us ask whether the application still works.
_STREAK = 3
_WAITS = 5
_LONGEST_WAIT = 300.0
#: What a proxy says when the application behind it does not answer.
_UNAVAILABLE = (502, 503, 504)


class Stopped(ReaError):
    """The live application cannot be questioned further."""

    code = "live_instance_failed"
    category = "unavailable"
    retryable = True
    http_status = 502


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
        #: A read that worked, to tell one route's fault from the application's.
        self.healthy: Exchange | None = None
        #: The steps that had more to ask than their share of the budget.
        self.cut_short: list[str] = []
        self._wire = wire
        self._progress = progress
        self._step = ""
        self._limit = budget
        self._interval = 1 / rate
        self._due = 0.0
        self._doubtful: list[Exchange] = []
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
        if status is None or status in (401, 403) or status >= 500 or 300 <= status < 400:
            self._doubtful.append(exchange)
            if status in (None, 401) or len(self._doubtful) >= _STREAK:
                self._examine(problem)
        else:
            self._doubtful.clear()
            if self.healthy is None and exchange.succeeded and request.method == "GET":
                self.healthy = request
        if not answered and self.guard.may_change(request):
            # Whether it took effect is not known, so no later answer could be explained.
            self._lost_a_write = True
            if not self.resettable:
                raise Stopped(
                    f"{request.method} {target_of(request)} may or may not have taken effect: {problem}",
                    "Restore the data, and give --reset so that the work can go on after such a call.",
                )
        return exchange

    def _exchange(self, request: Exchange) -> tuple[Exchange, str]:
        if not self._signed_in:
            self._wire.sign_in()
            self._signed_in = True
        may_sign_in = True
        for waits in range(_WAITS + 1):
            self._pace()
            try:
                exchange = replace(self._wire.send(request), ordinal=self.calls)
            except Unanswered as error:
                return replace(request, status=None), str(error)
            asked = dict(exchange.response_headers).get("retry-after")
            if exchange.status == 429 or (exchange.status == 503 and asked):
                self._hold(asked, waits)
            elif exchange.status == 401 and may_sign_in and self._wire.sign_in():
                may_sign_in = False
            else:
                return exchange, f"it answers {exchange.status}"
        raise Stopped("The application keeps asking for fewer calls", "Try again later, with a lower --rate.")

    def _pace(self) -> None:
        if self.calls >= self.budget:
            raise Spent
        if (wait := self._due - self._wire.now()) > 0:
            self._wire.sleep(wait)
        self._due = self._wire.now() + self._interval
        self.calls += 1
        self._progress(self._step, self.calls)

    def _hold(self, asked: str | None, waits: int) -> None:
        """Wait as `Retry-After` asks, and go on more slowly."""
        seconds = float(2**waits)
        with suppress(ValueError, TypeError):
            is_delay = asked is not None and asked.strip().isdecimal()
            seconds = int(asked or "") if is_delay else parsedate_to_datetime(asked or "").timestamp()
            seconds -= 0 if is_delay else self._wire.now()
        if seconds > _LONGEST_WAIT:
            raise Stopped(f"The application asks for no calls in the next {seconds:.0f} s", "Try again then.")
        self._interval *= 1.5
        self._due = self._wire.now() + max(seconds, self._interval)

    def _examine(self, problem: str) -> None:
        """After doubtful answers: they are the routes' own if a read that worked still does."""
        doubtful = self._doubtful
        if self.healthy is not None:
            exchange, problem = self._exchange(self.healthy)
            if exchange.succeeded:
                self._doubtful = []
                return
            doubtful = [*doubtful, exchange]
        elif len(doubtful) < _STREAK:
            return
        # They say nothing about the application, so nothing may learn from them.
        self.timeline[:] = [one for one in self.timeline if all(one is not other for other in doubtful)]
        status = doubtful[-1].status
        if status is not None and status < 500:
            raise Stopped(
                f"The application does not accept the sign-in, or it has expired: {problem}",
                "Give --auth a command that prints fresh header lines, or correct --header.",
            )
        raise Stopped(
            f"The application keeps failing: {problem}",
            "Check that it runs at the --live URL, and try again.",
        )

    def settle(self) -> None:
        """Before a timeline is kept: its last answers may have been the first of a failure."""
        if self._doubtful and self.healthy is not None:
            with suppress(Spent):
                self._examine("")

    def reset(self) -> None:
        assert self.resettable
        self.settle()
        self._wire.reset()
        self.resets += 1
        self.timeline, self._doubtful = [], []
        self._signed_in = self._lost_a_write = False
        self.guard.people.made.clear()
