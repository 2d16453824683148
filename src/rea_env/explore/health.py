"""Whether an odd answer is one route's own, or shows that the application or the sign-in has failed."""

from __future__ import annotations

from collections.abc import Callable

from rea_env.capture.exchange import Exchange
from rea_env.errors import ReaError
from rea_env.explore.route import accepted
from rea_env.explore.safety import Guard
from rea_env.jsonvalue import ABSENT

#: How many doubtful answers in a row make us ask whether the application still works.
_STREAK = 3
#: Some applications refuse a write in the wrong state with 403, so that takes a longer run.
_FORBIDDEN_STREAK = 12
#: Laravel and IIS have statuses of their own for an expired session.
_SIGNED_OUT = (401, 419, 440)


class Stopped(ReaError):
    """The live application cannot be questioned further."""

    code = "live_instance_failed"
    category = "unavailable"
    retryable = True
    http_status = 502


class Failing(Stopped):
    """The application answers nothing, or only with errors of its own."""


class Health:
    """`send` repeats a read, and gives its answer with what is wrong if that has none."""

    def __init__(self, guard: Guard, send: Callable[[Exchange], tuple[Exchange, str]]) -> None:
        self._guard = guard
        self._send = send
        self._route_of = guard.routes.route_of
        #: For each route, a read that has worked. The latest comes last.
        self._working = {
            route: route.request(sent, exchange)
            for route, sent, exchange in reversed(guard.routes.recorded)
            if route.kind == "read" and accepted(exchange)
        }
        #: The latest answers, if they may be the first of a failure.
        self.doubtful: list[Exchange] = []
        self._denied: list[Exchange] = []
        self._has_written = False

    def note(self, request: Exchange, exchange: Exchange, problem: str) -> None:
        """Raises `Stopped`, and then `doubtful` holds the answers that say nothing of the application."""
        route = self._route_of(exchange)
        if route and route.sample and self._guard.changes(route):
            self._note_write(exchange, problem)
        if self._is_doubtful(exchange):
            self.doubtful.append(exchange)
            if exchange.status is None or self.is_signed_out(exchange) or len(self.doubtful) >= _STREAK:
                self.examine(problem)
            return
        self.doubtful = []
        if route and route.kind == "read" and accepted(exchange):
            self._working.pop(route, None)
            self._working[route] = request

    def _note_write(self, exchange: Exchange, problem: str) -> None:
        """Where anybody may read, only writes show that the sign-in is not accepted."""
        self._has_written |= exchange.succeeded and not self.is_signed_out(exchange)
        forbidden = exchange.status == 403 and not self._has_written
        self._denied = [*self._denied, exchange] if forbidden or self.is_signed_out(exchange) else []
        if len(self._denied) >= (_FORBIDDEN_STREAK if forbidden else _STREAK):
            self.doubtful = self._denied
            raise _not_signed_in(f"to every write {problem}")

    def examine(self, problem: str = "") -> None:
        """Repeat reads that worked, until two agree. One may be public, or be the route that is broken."""
        own = [route for route in map(self._route_of, self.doubtful) if route in self._working]
        reads = [self._working[route] for route in dict.fromkeys([*own, *reversed(self._working)]) if route]
        reads = [read for read in reads if not (self._guard.may_change(read) or self._guard.refusal(read))]
        if not reads and len(self.doubtful) < _STREAK:
            return
        passed, failed, last = 0, 0, self.doubtful[-1]
        for read in reads:
            answer, its_problem = self._send(read)
            if self.is_signed_out(answer):
                raise _not_signed_in(its_problem)
            if self._is_doubtful(answer):
                failed, last, problem = failed + 1, answer, its_problem
            else:
                passed += 1
            if 2 in (passed, failed):
                break
        if passed and passed >= failed:
            self.doubtful = []
        elif last.status is not None and last.status < 500:
            raise _not_signed_in(problem)
        else:
            raise Failing(
                f"The application keeps failing: {problem}",
                "Check that it runs at the --live URL, and try again.",
            )

    def _is_doubtful(self, exchange: Exchange) -> bool:
        status = exchange.status or 500
        return status == 403 or status >= 500 or 300 <= status < 400 or self.is_signed_out(exchange)

    def is_signed_out(self, exchange: Exchange) -> bool:
        """Some applications answer with their sign-in page, and status 200."""
        is_page = "html" in (exchange.content_type or "") and exchange.response_json is ABSENT
        if exchange.succeeded and is_page and exchange.response_bytes and (route := self._route_of(exchange)):
            return any(example.exchange.response_json is not ABSENT for example in route.examples[:1])
        return exchange.status in _SIGNED_OUT


def _not_signed_in(problem: str) -> Stopped:
    return Stopped(
        f"The application does not accept the sign-in, or it has expired: {problem}",
        "Give --auth a command that prints fresh header lines, or correct --header.",
    )
