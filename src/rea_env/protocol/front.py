"""The front of several workers: it places each episode on one, and sends its requests there.

An episode's names begin with its worker's number, so the front remembers no episode.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeAlias
from urllib.parse import quote

from rea_env.errors import ReaError, ResourceConstraint
from rea_env.limits import Limits
from rea_env.protocol.messages import Request, Response
from rea_env.protocol.pending import Pending
from rea_env.protocol.refusals import Moved, Unavailable, no_such_episode, refuse

#: Has a worker open an episode, given the request's body. Sooner or later it calls back with the worker's
#: response, or with None if the worker died.
HandOver: TypeAlias = Callable[[int, bytes, Callable[[Response | None], None]], None]

_WORKER = re.compile(r"w([0-9]{1,6})-")


def _no_worker() -> Unavailable:
    return Unavailable("No worker is running.", "Try again shortly: workers are restarted.")


def names_for(worker: int, new_id: Callable[[], str]) -> Callable[[], str]:
    return lambda: f"w{worker}-{new_id()}"


def share_of(limits: Limits, worker: int, workers: int) -> Limits:
    """A worker's limits. Its capacity and the others' add up to that of `limits`."""
    return replace(
        limits,
        episodes=(limits.episodes + worker) // workers,
        total_state_bytes=(limits.total_state_bytes + worker) // workers,
    )


class Front:
    def __init__(self, workers: int, hand_over: HandOver) -> None:
        #: Where each worker listens. None while it is down.
        self.urls: list[str | None] = [None] * workers
        self.hand_over = hand_over
        self._turn = 0

    def holder(self, name: str) -> int | None:
        """The worker that holds an episode; None if the name is not a worker's."""
        match = _WORKER.match(name)
        if match is None:
            return None
        if int(match[1]) >= len(self.urls) or self.urls[int(match[1])] is None:
            raise no_such_episode()
        return int(match[1])

    def in_turn(self) -> list[int]:
        """The running workers, from the one whose turn it is."""
        running = [worker for worker, url in enumerate(self.urls) if url is not None]
        if not running:
            raise _no_worker()
        first = self._turn % len(running)
        self._turn += 1
        return running[first:] + running[:first]

    def redirect(self, worker: int, request: Request, token: str | None) -> Moved:
        """`token` is one that the sender has shown. Clients drop Authorization on the way to another port."""
        location = f"{self.urls[worker]}{request.target}"
        if request.headers.get(b"upgrade", b"").lower() == b"websocket":
            location = location.replace("http", "ws", 1)
        if token is not None:
            location += f"{'&' if '?' in location else '?'}token={quote(token, safe='')}"
        return Moved("A worker answers this request.", "Follow the redirect.", {"location": location})

    def place(self, body: bytes, parent: str | None) -> Response | Pending | None:
        """Answer `POST /episodes`, unless it forks an episode that the front holds itself."""
        if parent is None:
            placement = _Placement(self, body, self.in_turn(), _no_worker())
        elif (holder := self.holder(parent)) is not None:
            placement = _Placement(self, body, [holder], no_such_episode())
        else:
            return None
        return placement.response or placement


class _Placement(Pending):
    """Asks one worker after another, until one is alive and has room."""

    def __init__(self, front: Front, body: bytes, workers: Iterable[int], otherwise: ReaError) -> None:
        super().__init__()
        self._front = front
        self._body = body
        self._workers = iter(workers)
        self._otherwise = refuse("/episodes", otherwise)
        self._receive(None)

    def _receive(self, response: Response | None) -> None:
        if self.response is not None:
            return
        self._otherwise = response or self._otherwise
        declined = response is None or response.status == ResourceConstraint.http_status
        if declined and (worker := next(self._workers, None)) is not None:
            self._front.hand_over(worker, self._body, self._receive)
        else:
            self.cancel()

    def cancel(self) -> None:
        self.response = self._otherwise
        self.wake()
