"""The data plane: `data/reset`, `data/add` and `data/get`, run in arrival order on one episode."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from rea_env.errors import ReaError
from rea_env.jsonvalue import Json
from rea_env.protocol import jsonrpc, loads
from rea_env.protocol.episodes import Hosted
from rea_env.protocol.intake import Intake, footprint
from rea_env.protocol.jsonrpc import RESULT, Call, Replies, RpcError
from rea_env.protocol.loads import Computation, Download, FileLoad, Load, LoadFailure, Outcome
from rea_env.protocol.messages import Response
from rea_env.protocol.pending import Pending, Queued
from rea_env.protocol.refusals import Unavailable, rpc_error
from rea_env.protocol.service import Service
from rea_env.runtime.documents import InvalidState

OPERATIONS = ("data/reset", "data/add", "data/get")

_CANCELLED = RpcError(jsonrpc.SERVER_ERROR, "the call was cancelled", {"reason": "cancelled"})
_STATE_OPENING = b'{"jsonrpc":"2.0","id":%b,"result":{"parts":[{"kind":"data","data":'
_STATE_CLOSING = b"}]}}"


def submit(service: Service, hosted: Hosted, body: bytes) -> Response | Pending:
    """Queue every message of one request. Most are answered at once."""
    try:
        document = jsonrpc.parse(body)
        batch = type(document) is list
        if batch:
            jsonrpc.check_batch(document, service.limits, 200)
    except RpcError as error:
        return error.response()
    calls = deque(map(jsonrpc.read_call, document if batch else [document]))
    limit = service.limits.queued_calls
    if hosted.queue and len(calls) + sum(len(waiting.calls) for waiting in hosted.queue) > limit:
        raise Unavailable(
            f"The episode's queue would hold over {limit} calls.", "Wait for the earlier replies."
        )
    pending = Submission(service, hosted, calls, batch, len(body))
    if hosted.queue:
        hosted.queue.append(pending)
    else:
        hosted.queue = deque([pending])
        _run_queue(hosted)
    return pending.response or pending


def _run_queue(hosted: Hosted) -> None:
    while hosted.queue and hosted.queue[0].advance():
        hosted.queue.popleft()
    hosted.queue = hosted.queue or None


class Submission(Queued):
    """A request whose response waits for a load: its own, or that of a request ahead of it."""

    def __init__(self, service: Service, hosted: Hosted, calls: deque[Call], batch: bool, size: int) -> None:
        super().__init__()
        self.calls = calls
        self._service = service
        self._hosted = hosted
        self._batch = batch
        self._size = size
        self._intake: Intake | None = None
        self._status = 200
        self._replies = Replies(calls, service.response_budget(), batch=batch)

    def receive_load(self, outcome: Outcome) -> None:
        """Go on with the `data/add` that asked for `load`. An outcome that comes too late is dropped."""
        load, self.load = self.load, None
        if load is not None:
            self._attempt(lambda call: self._loaded(call, load, outcome))
            _run_queue(self._hosted)

    def cancel(self) -> None:
        """Answer the calls that have not run, without running them."""
        if self.response is not None:
            return
        while self.calls:
            self._refuse(self.calls.popleft(), _CANCELLED)
        self.load = None
        self._finish()
        assert self._hosted.queue is not None
        self._hosted.queue.remove(self)
        _run_queue(self._hosted)

    def advance(self) -> bool:
        if self.load is not None:
            return False
        while self.calls and self.load is None:
            self._attempt(self._run)
        if self.calls:
            self.wake()
        else:
            self._finish()
        return not self.calls

    def _finish(self) -> None:
        self.response = self._replies.response(self._status)
        self.wake()

    def _attempt(self, step: Callable[[Call], None]) -> None:
        call = self.calls[0]
        try:
            step(call)
        except RpcError as error:
            self._refuse(call, error)
        except ReaError as error:
            self._refuse(call, rpc_error(error))
        except Exception as error:
            self._refuse(call, rpc_error(self._service.fault(error)))
        self._service.episodes.recount(self._hosted)
        if self.load is None:
            self.calls.popleft()

    def _refuse(self, call: Call, error: RpcError) -> None:
        if call.id is not None:
            self._replies.add(call.id, error.reply(call.id))
            self._status = 200 if self._batch else error.status

    def _acknowledge(self, call: Call) -> None:
        if call.id is not None:
            self._replies.add(call.id, RESULT % (call.id, b"{}"))

    def _run(self, call: Call) -> None:
        if call.problem:
            raise jsonrpc.invalid_request(call.problem, 200)
        if call.method not in OPERATIONS or self._service.world.mode != "state":
            raise jsonrpc.method_not_found(call.method)
        if call.method == "data/get":
            self._report(call)
        elif call.method == "data/reset":
            self._hosted.reset()
            self._acknowledge(call)
        else:
            source = loads.read_part(call.params, self._service.access, self._service.limits)
            if isinstance(source, FileLoad | Download):
                self.load = source
            else:
                self._take_in(call, source, self._size)

    def _report(self, call: Call) -> None:
        if call.id is not None:
            episode = self._hosted.episode
            opening = _STATE_OPENING % call.id
            size = len(opening) + episode.state_bytes() + len(_STATE_CLOSING)
            self._replies.add_measured(
                call.id, size, lambda: (opening, *episode.state_parts(), _STATE_CLOSING)
            )

    def _loaded(self, call: Call, load: Load, outcome: Outcome) -> None:
        if isinstance(outcome, LoadFailure):
            raise loads.failure_error(load, outcome)
        if outcome is None:
            self._replace_state(call)
        else:
            self._take_in(call, outcome, len(outcome))

    def _take_in(self, call: Call, source: dict[str, Json] | bytes, size: int) -> None:
        """`size` is that of the document, or of the request that carried it."""
        self._intake = Intake(self._hosted.playing(), source)
        if size <= self._service.limits.inline_state_bytes:
            self._intake.run()
            self._replace_state(call)
            return
        if isinstance(source, bytes):
            # Before parsing, which takes the memory in question.
            self._service.episodes.check_room(self._hosted, footprint([source]))
        self.load = Computation(self._intake.run)

    def _replace_state(self, call: Call) -> None:
        intake, self._intake = self._intake, None
        assert intake is not None
        try:
            self._service.episodes.replace(self._hosted, *intake.finish(self._hosted.playing()))
        except InvalidState as error:
            raise jsonrpc.invalid_params(error.message, {"path": error.path}) from error
        self._acknowledge(call)
