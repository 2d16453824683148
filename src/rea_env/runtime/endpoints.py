"""One tool, ready to answer: by replay, or from the state with replay behind it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TypeAlias
from urllib.parse import quote, unquote

from rea_env.errors import NotLearned, ResourceConstraint
from rea_env.jsonvalue import ABSENT, Json, dig, dumps_bytes, text_of
from rea_env.limits import LIMITS
from rea_env.manifest.tools import Sent, Tool
from rea_env.model.expressions import NOTHING, reads
from rea_env.model.model import Model
from rea_env.model.plans import Plan
from rea_env.runtime.answer import Answer, Provenance
from rea_env.runtime.arguments import Binder
from rea_env.runtime.display import quoted, sample
from rea_env.runtime.numbers import loses_precision
from rea_env.runtime.plans.admission import call_text
from rea_env.runtime.plans.context import Entity, not_learned
from rea_env.runtime.plans.doubts import if_accepted, keep_refused
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.runtime.plans.rows import PARAMETER, collection_of, collection_under
from rea_env.runtime.plans.run import Outcome, run_plan
from rea_env.runtime.replay import Recording, select
from rea_env.runtime.state.live import LiveState

#: An answer, and whether it shows a gap of ours: a recording that is stale, or is of another request.
Result: TypeAlias = tuple[Answer, bool]


class Endpoint:
    """A tool of an environment that only replays.

    `decoded` tells each method whether path values are known to be percent-decoded, as a request's
    are. A tool's caller may spell them either way.
    """

    def __init__(
        self,
        tool: Tool,
        binder: Binder,
        recordings: Sequence[Recording],
        *,
        strict: bool = False,
        plain: bool = False,
    ) -> None:
        self.tool = tool
        self.binder = binder
        self.recordings = recordings
        self._strict = strict
        # A plain answer does not say whose recording it is, so a model would take another's for its own.
        self._only_own_recording = strict or plain

    def replay(self, sent: Sent, decoded: bool) -> Result:
        recording = select(self.recordings, sent, decoded, closest=self._only_own_recording)
        answer = recording.answer(recording.is_exact(sent, decoded))
        return answer, self._is_anothers(recording, sent, decoded)

    def _is_anothers(self, recording: Recording, sent: Sent, decoded: bool) -> bool:
        another = not recording.is_same_request(sent, decoded)
        if another and self._only_own_recording:
            raise not_learned("the answer to this request")
        return another

    def answer(self, sent: Sent, decoded: bool, state: LiveState) -> Result:
        return self.replay(sent, decoded)

    def _fall_back(self, sent: Sent, decoded: bool, reason: str, stale: bool) -> Result:
        recording = select(self.recordings, sent, decoded, closest=True)
        answer = _marked(recording, recording.is_exact(sent, decoded), reason, stale)
        return answer, self._is_anothers(recording, sent, decoded) or stale


class RecordedEndpoint(Endpoint):
    """A read that the state does not back."""

    def __init__(
        self,
        tool: Tool,
        binder: Binder,
        recordings: Sequence[Recording],
        reason: str,
        type_name: str | None,
        **modes: bool,
    ) -> None:
        super().__init__(tool, binder, recordings, **modes)
        self._reason = reason
        self._type = type_name

    def answer(self, sent: Sent, decoded: bool, state: LiveState) -> Result:
        return self._fall_back(sent, decoded, self._reason, state.outdates(self._type))


def repeat_unconfirmed(recordings: Sequence[Recording], sent: Sent, state: LiveState) -> Result | None:
    """The recording of a write that no read confirmed, for a request that repeats it. Nothing is written."""
    for recording in recordings:
        if recording.is_complete and recording.is_same_request(sent, decoded=True):
            return _marked(recording, True, "unconfirmed", state.outdates(None)), True
    return None


def _marked(recording: Recording, exact: bool, reason: str, stale: bool) -> Answer:
    marks = {"source": "recording", "reason": reason} | ({"stale": True} if stale else {})
    return recording.answer(exact, b',"state":' + dumps_bytes(marks), stale)


class PlannedEndpoint(Endpoint):
    """A tool with a plan."""

    def __init__(
        self,
        tool: Tool,
        binder: Binder,
        by_ordinal: Mapping[int, Recording],
        model: Model,
        plan: Plan,
        **modes: bool,
    ) -> None:
        super().__init__(tool, binder, [by_ordinal[ordinal] for ordinal in tool.record_ordinals], **modes)
        self.plan = plan
        self._by_ordinal = by_ordinal
        self._type = model.types[plan.type]
        self._provenances: dict[tuple[int, int, bool], tuple[Provenance, Provenance]] = {}
        self._type_json = dumps_bytes(plan.type)

    def answer(self, sent: Sent, decoded: bool, state: LiveState) -> Result:
        writes = state.store.writes
        try:
            answer = self.from_state(sent, decoded, state)
        except NotLearned as gap:
            if self.plan.writes:
                self._doubt_refusal(sent, state)
            reason = gap.details.get("reason", "unrecorded-request")
            if reason == "missing" and self._type.document is not None:
                raise self._no_document() from gap
            if self.plan.writes or reason in ("missing", "unseen-field"):
                raise
            if reason == "unrecorded-request" and "body" in sent and self.tool.operation is None:
                reason = "query-body"
            return self._fall_back(sent, decoded, reason, state.outdates(self.plan.type))
        if answer.approximate and self.plan.writes and state.store.writes == writes:
            # The refusal is a guess, so the application may have taken the write.
            self._doubt_refusal(sent, state)
        return answer, False

    def _doubt_refusal(self, sent: Sent, state: LiveState) -> None:
        keep_refused(Interpreter(state.snapshot.model, state.store), self.plan, sent, if_accepted(self.plan))

    def from_state(self, sent: Sent, decoded: bool, state: LiveState) -> Answer:
        # A learned query knows more: a link in a recorded answer shows a parameter too.
        is_judged_here = self._strict and not self.plan.has_query
        if is_judged_here and (unrecorded := sent.get("query", {}).keys() - self.tool.query_parameter_names):
            raise not_learned(f"what {sample(map(quoted, sorted(unrecorded)))} would do in this call")
        if self.plan.effects:
            return state.write(self.plan, partial(self._run, sent, decoded, state))
        return self._run(sent, decoded, state)

    def _run(self, sent: Sent, decoded: bool, state: LiveState) -> Answer:
        if not decoded and "path" in sent and "%" in "".join(sent["path"].values()):
            outcome = self._run_either_spelling(sent, state)
        else:
            outcome = run_plan(state.snapshot.model, self.plan, sent, state.store, strict=self._strict)
        if outcome.view == "missing" and self._type.document is not None:
            raise self._no_document()
        content = outcome.encode()
        if len(content) > LIMITS.answer_body_bytes and self.plan.writes:
            raise ResourceConstraint(
                f"The answer would take {len(content)} bytes, over the limit of {LIMITS.answer_body_bytes}",
                "Send smaller values, or change fewer entities at once.",
                {"max_answer_bytes": LIMITS.answer_body_bytes},
            )
        if outcome.body is ABSENT:
            body = b"null"
        elif outcome.reply.is_json and not loses_precision(content):
            body = content
        else:
            body = dumps_bytes(content.decode())
        provenance, marks = self._provenance(outcome, sent, decoded), self._marks(outcome, sent)
        return Answer(provenance, content, body, marks, "state", outcome.headers, False, outcome.approximate)

    def _no_document(self) -> NotLearned:
        message = f"The state holds no document for {self.tool.name}"
        return NotLearned(message, "Load a state that has it, or reset.", {"reason": "missing"})

    def _run_either_spelling(self, sent: Sent, state: LiveState) -> Outcome:
        """Percent-decoded, and if that names nothing, as written."""
        model = state.snapshot.model
        unquoted = sent | {"path": {name: unquote(value) for name, value in sent["path"].items()}}
        try:
            outcome = run_plan(model, self.plan, unquoted, state.store, strict=self._strict)
            if outcome.view != "missing":
                return outcome
        except NotLearned as gap:
            if gap.details.get("reason") != "missing":
                raise
        return run_plan(model, self.plan, sent, state.store, strict=self._strict)

    @cached_property
    def _checked_lines(self) -> dict[str, Recording]:
        """The requests that a list or document reproduces, each with its first record."""
        checked = [r for r in reversed(self.recordings) if r.exchange.ordinal in self.plan.evidence]
        return {
            call_text(self.plan, r.sent): r for r in checked if r.exchange.status == self.plan.reply.status
        }

    def _provenance(self, outcome: Outcome, sent: Sent, decoded: bool) -> Provenance:
        recording = self._by_ordinal[outcome.reply.ordinal]
        if outcome.view in ("list", "document"):
            line = self._checked_lines.get(call_text(self.plan, sent))
            recording, exact = line or recording, line is not None
        else:
            exact = recording.tool is self.tool and recording.is_exact(sent, decoded)
        key = (recording.exchange.ordinal, outcome.reply.status, outcome.body is not ABSENT)
        provenances = self._provenances.get(key)
        if provenances is None:
            provenances = self._provenances[key] = recording.provenance(*key[1:])
        return provenances[exact]

    def _marks(self, outcome: Outcome, sent: Sent) -> bytes:
        """The answer's `state` member."""
        entity = outcome.entity
        if (
            entity
            and entity.type.name == self.plan.type
            and outcome.view != "list"
            and not self._type.document
        ):
            subject = self._entity_subject(entity)
        else:
            subject = dumps_bytes(self._subject(outcome, sent))[1:-1]
        guesses = b',"approximate":' + dumps_bytes(outcome.approximate) if outcome.approximate else b""
        return b',"state":{"source":"state","view":"%b",%b%b}' % (outcome.view.encode(), subject, guesses)

    def _entity_subject(self, entity: Entity) -> bytes:
        """Most answers are about one entity, so these members are spliced, and kept with the base."""
        store, key = entity.context.store, (self, entity.serial)
        # A write may change an id, or the name of the owner in a collection.
        shared = not store.changed
        subject: bytes | None = store.base.memo.get(key) if shared else None
        if subject is None:
            collection = self._type_json if self._type.home is None else dumps_bytes(collection_of(entity))
            identity = dumps_bytes(entity.type.id_of(entity.row))
            subject = b'"type":%b,"collection":%b,"id":%b' % (self._type_json, collection, identity)
            if shared:
                store.base.memo[key] = subject
        return subject

    def _subject(self, outcome: Outcome, sent: Sent) -> dict[str, Json]:
        own, entity = self._type, outcome.entity
        if own.document is not None:
            return {"path": own.document.path}
        if (
            entity is not None
            and own.home is not None
            and own.home.link is not None
            and entity.type.name == own.links[own.home.link].target
        ):
            collection = collection_under(own, entity)
        else:
            values = (quote(value, safe=":@=", errors="replace") for value in sent.get("path", {}).values())
            collection = PARAMETER.sub(lambda parameter: next(values, parameter[0]), own.name)
        subject: dict[str, Json] = {"type": own.name, "collection": collection}
        if outcome.view == "list":
            narrowed = outcome.filtered and sent.keys() - {"path"}
            return subject | {"membership": "query" if narrowed else "all", "listed": outcome.listed}
        named = [dig(sent, place) for place in reads(dict(self.plan.address).get("this", NOTHING), "sent")]
        if named and type(named[-1]) in (str, int):
            subject["id"] = text_of(named[-1])
        return subject
