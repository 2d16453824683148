"""A tool whose behaviour is a handler: one call is one transaction."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any
from urllib.parse import unquote

from simplejson import RawJSON

from rea_env.capture.bodies import labelled_json
from rea_env.capture.redaction import is_credential_header
from rea_env.errors import InvalidRequest, NotLearned, ReaError
from rea_env.handlers.call import Call
from rea_env.handlers.handling import Handling
from rea_env.handlers.replies import HandlerCrashed, Refuse, Reply
from rea_env.handlers.values import as_json, copied
from rea_env.handlers.workspace import Workspace
from rea_env.jsonvalue import ABSENT, Json, dig, dumps_bytes, text_of
from rea_env.manifest.tools import Sent
from rea_env.model.plans import Plan
from rea_env.runtime.answer import Answer, Headers, Provenance
from rea_env.runtime.display import quoted, shown
from rea_env.runtime.endpoints import Result
from rea_env.runtime.numbers import loses_precision
from rea_env.runtime.operations import has_variables, variables_of
from rea_env.runtime.state.live import LiveState

_log = logging.getLogger("rea_env.handlers")
_WITHOUT_BODY = (204, 205, 304)
_SURE = b',"state":{"source":"state","view":"handler"}'

#: No record stands behind a handler's answer.
_provenance = lru_cache(maxsize=256)(Provenance.of)


class HandledEndpoint(Handling):
    #: The plan of the same route, which `call.learned()` runs.
    learned: Plan | None = None

    @cached_property
    def _content_types(self) -> dict[int | None, str | None]:
        return {one.exchange.status: one.exchange.content_type for one in reversed(self.recordings)}

    @cached_property
    def _json_types(self) -> dict[int | None, str | None]:
        return {status: kind for status, kind in self._content_types.items() if labelled_json(kind)}

    def answer(
        self, sent: Sent, decoded: bool, state: LiveState, headers: Headers = (), *, quietly: bool = False
    ) -> Result:
        """The grader tries calls that nobody sent, `quietly`: a crash on one is not logged."""
        if not decoded and "path" in sent and "%" in "".join(sent["path"].values()):
            sent = sent | {"path": {name: unquote(value) for name, value in sent["path"].items()}}
        if headers:
            headers = tuple(header for header in headers if not is_credential_header(header[0]))
        call = Call(self, sent, headers, Workspace(state))
        arguments = self._arguments(call, sent)
        try:
            try:
                return state.write(None, lambda: self._run(call, arguments)), False
            except Refuse as refusal:
                return self._answer(call, refusal.status, refusal.body, refusal.headers), False
        except (ReaError, MemoryError):
            raise
        except (Exception, SystemExit) as crash:
            if not quietly:
                _log.error("%s (%s) crashed", self.handler.name, self.handler.place, exc_info=True)
            raise HandlerCrashed(self.tool.name) from crash

    def _arguments(self, call: Call, sent: Sent) -> dict[str, Any]:
        """The function's parameters: from the path, else the query, the variables or the body's members."""
        path = sent.get("path", {})
        arguments: dict[str, Any] = {}
        for parameter in self.handler.parameters:
            name = parameter.name
            if name == "**":
                return {one.name: path[one.name] for one in self.tool.params} | arguments
            value = path[name] if name in path else self._sent_value(call, sent, name)
            if value is ABSENT or (value is None and parameter.annotation.kind and not parameter.nullable):
                if parameter.required:
                    raise InvalidRequest(f"{self.tool.name} needs the argument {name}", "Send it.")
                continue
            try:
                arguments[name] = parameter.annotation.read(value)
            except ValueError:
                raise InvalidRequest(
                    f"The argument {name} of {self.tool.name} is not {parameter.annotation}",
                    "Send one that is.",
                ) from None
        return arguments

    def _sent_value(self, call: Call, sent: Sent, name: str) -> Json:
        if name == "body" and not has_variables(self.tool):
            return call.json
        if has_variables(self.tool) and name in (variables := variables_of(self.tool, sent)):
            return copied(variables[name])
        value = dig(sent, ("query", name))
        return copied(dig(sent, ("body", name)) if value is ABSENT else value)

    def _run(self, call: Call, arguments: Mapping[str, Any]) -> Answer:
        work, store = call._work, call._work.context.store
        result = self.handler.function(call, **arguments)
        work.save()
        if store.journal:
            store.writes = call._writes + 1
            for name in call._unheeded():
                call.guess(f"the meaning of {name[:80]}")
            if work.guesses:
                work.spread_guesses(call._sent)
        if isinstance(result, Reply):
            return self._answer(call, result.status, result.body, result.headers)
        return self._answer(call, self.handler.status, result, {}, work.text_of(result))

    def _answer(
        self, call: Call, status: int, body: Any, given: Mapping[str, object], text: RawJSON | None = None
    ) -> Answer:
        if type(status) is not int or not 200 <= status < 600:
            raise ValueError(f"the status {status!r} is not a number from 200 to 599")
        headers = {name.lower(): text_of(value) for name, value in given.items() if value is not None}
        is_as_recorded = isinstance(body, str | bytes) or body is ABSENT or self.tool.wire.framing
        recorded = self._content_types if is_as_recorded else self._json_types
        content_type = headers.pop("content-type", None) or recorded.get(status)
        content, shown_body, content_type = _encoded(
            ABSENT if status in _WITHOUT_BODY else text or body, content_type
        )
        marks = self._marks(call, status, body)
        state = _SURE if not marks else _SURE[:-1] + b',"approximate":%b}' % dumps_bytes(marks)
        provenance = _provenance(status, content_type)
        return Answer(provenance, content, shown_body, state, "state", tuple(headers.items()), False, marks)

    def _marks(self, call: Call, status: int, body: Json) -> tuple[str, ...]:
        work = call._work
        if not (
            work.doubted
            or work.guesses
            or call._marks
            or call._taken
            or call._invalid
            or "query" in call._sent
        ):
            return ()
        marks = work.guesses | call._marks
        if work.doubted:
            marks.update(dict.fromkeys(work.unseen_in(body)))
        if status != 404 and ("query" in call._sent or call._taken or call._invalid):
            unread = call._unheeded()
            if unread and self.around.strict:
                message = f"No recording shows what {quoted(unread[0])} does"
                raise NotLearned(message, "Leave it out.", {"reason": "unrecorded-request"})
            marks |= dict.fromkeys(f"the meaning of {name[:80]}" for name in unread) | (
                call._invalid if status < 400 else {}
            )
        return tuple(map(shown, marks))


def _encoded(body: Any, content_type: str | None) -> tuple[bytes, bytes, str | None]:
    """The body on the wire, the same as JSON for a tool's caller, and its type."""
    if body is ABSENT:
        return b"", b"null", content_type
    if isinstance(body, bytes) or (
        isinstance(body, str) and content_type and not labelled_json(content_type)
    ):
        content = body if isinstance(body, bytes) else body.encode(errors="replace")
        return (
            content,
            dumps_bytes(content.decode(errors="replace")),
            content_type or "application/octet-stream",
        )
    try:
        content = (
            body.encoded_json.encode("utf-8", "backslashreplace")
            if type(body) is RawJSON
            else dumps_bytes(body)
        )
    except (TypeError, ValueError):
        content = dumps_bytes(as_json(body))
    shown_body = dumps_bytes(content.decode()) if loses_precision(content) else content
    return content, shown_body, content_type or "application/json"
