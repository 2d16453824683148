"""One isolated run of an environment."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from rea_env.errors import NotFound, NotLearned, ReaError, ResourceConstraint, UnsupportedTarget
from rea_env.jsonvalue import Json
from rea_env.limits import LIMITS
from rea_env.manifest.tools import Sent
from rea_env.runtime.answer import Answer, Headers
from rea_env.runtime.display import shown
from rea_env.runtime.documents import read_state
from rea_env.runtime.oversize import AnswerTooLong
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.requests import Answered, as_call, respond
from rea_env.runtime.state.diff import Written
from rea_env.runtime.state.live import LiveState
from rea_env.runtime.state.snapshot import Snapshot
from rea_env.runtime.trace import Trace
from rea_env.runtime.trimming import trimmed
from rea_env.runtime.unplanned import after_unplanned
from rea_env.runtime.world import World


class Episode:
    """Takes ownership of the values that it is handed. A refused call raises, and changes no state."""

    __slots__ = ("_state", "_trace", "tampered", "unsupported_calls", "user", "world")

    def __init__(self, world: World, user: str | None = None) -> None:
        self.world = world
        #: Whom every call acts as. Nothing that an agent sends changes it.
        self.user = world.known_user(user)
        self._state = None if world.base is None else LiveState(world.base, self.user)
        self._trace = Trace()
        #: Well-formed calls refused as not learned, or answered from a stale or non-matching recording.
        self.unsupported_calls = 0
        #: Whether a reset or a load ever came after a call.
        self.tampered = False

    def call(self, tool: str, arguments: dict[str, Json]) -> Answer:
        batches = self.world.whole_batches
        if tool in batches.routes and (request := batches.request(tool, arguments)):
            return self.request(*request)
        try:
            offer = self.world.offer(tool)
            endpoint, sent = offer.endpoint, as_call(offer.binder.tool, offer.binder.bind(arguments))
            if offer.redirect is not None:
                endpoint, sent = offer.redirect(sent) or (endpoint, sent)
            if self._state is None:
                answer, unsupported = endpoint.replay(sent, False)
            else:
                answer, unsupported = endpoint.answer(sent, False, self._state)
            if offer.trim:
                answer = trimmed(answer, offer.trim)
            # A recording is cut instead, and a write that is done must not look refused.
            if (
                len(answer.content) > LIMITS.answer_body_bytes
                and answer.source == "state"
                and not self.state.ledger.touched
            ):
                raise AnswerTooLong(offer, len(answer.content))
        except ReaError as error:
            self._note_refusal(tool, "arguments", arguments, error)
            raise
        self._note_answer(endpoint.tool.name, (sent, False, ()), answer, unsupported)
        self._trace.add(tool, "arguments", arguments, answer.status, answer.source, unsupported)
        return answer

    def request(
        self,
        method: str,
        target: str,
        content_type: str | None = None,
        data: bytes = b"",
        headers: Headers = (),
    ) -> Answer:
        """Answer a request in the application's own API as the tool call that it amounts to."""
        return respond(
            self.world, self._state, self._note_request, method, target, content_type, data, headers
        )

    def _note_request(self, tool: str | None, traced: Json, outcome: Answered | ReaError) -> None:
        is_gap = (
            isinstance(outcome, NotFound | NotLearned)
            if isinstance(outcome, ReaError)
            else outcome.unsupported
        )
        if is_gap and self._state is not None:
            after_unplanned(self.world, self._state, tool, traced["method"], traced["target"])
        if isinstance(outcome, ReaError):
            self._note_refusal(tool, "request", traced, outcome)
            return
        answer, unsupported, call = outcome
        if tool is not None and call is not None:
            self._note_answer(tool, call, answer, unsupported)
        self._trace.add(tool, "request", traced, answer.status, answer.source, unsupported)

    def _note_answer(
        self, tool: str, call: tuple[Sent, bool, Headers], answer: Answer, unsupported: bool
    ) -> None:
        self.unsupported_calls += unsupported
        if (state := self._state) is not None:
            handled = tool in self.world.handled
            if self.user != self.world.learned_user and not handled:
                answer.mark("what this user sees and may do")
            state.ledger.note(tool, call, answer, state.store, handled=handled)

    def _note_refusal(
        self, tool: str | None, face: Literal["arguments", "request"], sent: Json, error: ReaError
    ) -> None:
        unsupported = isinstance(error, NotLearned | AnswerTooLong)
        self.unsupported_calls += unsupported
        self._trace.add(tool and shown(tool), face, sent, error.http_status, "refused", unsupported)

    def act_as(self, user: str | None) -> None:
        """Go on as another user. For replaying a recording of several; no face offers it to an agent."""
        self.user = user
        if self._state is not None:
            self._state.user = user

    def fork(self) -> Episode:
        twin = Episode(self.world)
        twin.user = self.user
        twin._state = None if self._state is None else self._state.fork()
        twin._trace = self._trace.copy()
        twin.unsupported_calls, twin.tampered = self.unsupported_calls, self.tampered
        return twin

    def reset(self) -> None:
        """Start again from the world's base state."""
        self._restart(None if self.world.base is None else LiveState(self.world.base, self.user))

    def load_state(self, document: Json, *, room: int | None = None) -> None:
        """Start again from a rea-state/v1 document, unless that adds more than `room` to `size`."""
        snapshot = read_state(self.state.snapshot.derivation, document)
        if room is not None and snapshot.document_bytes - self.size > max(room, 0):
            raise ResourceConstraint(
                "The server has no room for this state", "Close other episodes, or raise --max-state-bytes."
            )
        self._restart(LiveState(snapshot, self.user, snapshot.document_bytes))

    def start_from(self, snapshot: Snapshot, user: str | None) -> None:
        """Start again where a task does. Any number of episodes share the snapshot."""
        self.user = self.world.known_user(user)
        size = 0 if snapshot is self.world.base else snapshot.document_bytes
        self._restart(LiveState(snapshot, self.user, size))

    def _restart(self, state: LiveState | None) -> None:
        self.tampered |= self._trace.calls > 0
        self._state, self._trace, self.unsupported_calls = state, Trace(), 0

    def take_baseline(self) -> None:
        """Keep the state, and count changes and calls from here."""
        if self._state is not None:
            self._state.take_baseline()
        self._trace, self.unsupported_calls = Trace(), 0

    def diff(self) -> dict[str, Json]:
        if self._state is None:
            return {"created": [], "updated": [], "deleted": [], "documents": []}
        return self._state.diff()

    def written(self) -> Iterator[Written]:
        """The entities behind the diff. Each holds only until the next call."""
        return iter(()) if self._state is None else self._state.written()

    def entities(self, type_name: str) -> list[Entity]:
        """The entities of a type, in state order. Each holds only until the next call."""
        return self.state.entities(type_name)

    def trace(self) -> list[dict[str, Json]]:
        return self._trace.entries()

    @property
    def log(self) -> Trace:
        return self._trace

    @property
    def writes(self) -> int:
        """A count that rises whenever a call changes the state."""
        return 0 if self._state is None else self._state.store.writes

    @property
    def size(self) -> int:
        """The bytes of this episode's overlay, trace, ledger and loaded state."""
        state = self._state
        return self._trace.size + (0 if state is None else state.size + state.ledger.size)

    @property
    def loaded(self) -> Snapshot | None:
        """The state that `load_state` gave. Its `document_bytes` are part of `size`, and forks share it."""
        state = self._state
        return None if state is None or state.snapshot is self.world.base else state.snapshot

    def state_parts(self, *, marked: bool = True) -> Iterator[bytes]:
        """The state as it is now, as a rea-state/v1 document in bounded parts, with or without its marks."""
        return self.state.document_parts(marked=marked)

    def state_bytes(self) -> int:
        return self.state.document_bytes()

    @property
    def state(self) -> LiveState:
        if self._state is None:
            raise UnsupportedTarget(
                "This environment replays, and holds no state", "Serve it from its state."
            )
        return self._state
