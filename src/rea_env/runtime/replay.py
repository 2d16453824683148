"""Replay: choosing one of a tool's records, and answering with what it recorded."""

from __future__ import annotations

import base64
import codecs
from collections.abc import Collection, Iterable
from functools import cached_property

from rea_env.capture.exchange import Exchange
from rea_env.errors import NotLearned
from rea_env.jsonvalue import ABSENT, Json, JsonError, dumps_bytes, loads, same
from rea_env.limits import LIMITS
from rea_env.manifest.routing import sent_of
from rea_env.manifest.segments import split_path
from rea_env.manifest.tools import Sent, Tool
from rea_env.runtime.answer import Answer, Provenance
from rea_env.runtime.display import clip
from rea_env.runtime.numbers import loses_precision
from rea_env.runtime.operations import has_variables, query_of, variables_of

# Those that describe the data. The others describe a connection, a cache or a browser policy.
_DATA_HEADERS = frozenset({"link", "location", "content-range", "etag", "last-modified", "allow"})
_PAGING_WORDS = ("total", "count", "page", "paginat", "cursor", "offset", "hasmore", "has-more")


class Recording:
    """One record that a tool cites."""

    def __init__(self, tool: Tool, exchange: Exchange, evidence_id: str) -> None:
        self.tool = tool
        self.exchange = exchange
        self._evidence_id = evidence_id
        self._has_variables = has_variables(tool)
        self.is_complete = exchange.status is not None and exchange.response_bytes is not None

    @cached_property
    def sent(self) -> Sent:
        return sent_of(self.tool, self.exchange)

    @cached_property
    def _written_path(self) -> dict[str, str]:
        """Each path parameter as the recorded request spelled it."""
        segments = split_path(self.exchange.path)
        written = {
            p.name: segments[p.index].removeprefix(p.prefix).removesuffix(p.suffix) for p in self.tool.params
        }
        return {**self.sent.get("path", {}), **written}

    def matches(self, sent: Sent, decoded: bool) -> tuple[int, int, int]:
        """How many path values equal this record's, how many of them as written, and how many others."""
        in_path = as_written = others = 0
        for name, value in sent.get("path", {}).items():
            written = not decoded and value == self._written_path[name]
            as_written += written
            in_path += written or value == self.sent["path"][name]
        if "query" in sent:
            recorded = self.sent.get("query", {})
            others += sum(recorded.get(name) == value for name, value in query_of(self.tool, sent).items())
        if self._has_variables:
            recorded = variables_of(self.tool, self.sent)
            others += sum(same(recorded.get(name, ABSENT), value) for name, value in self._variables(sent))
        return in_path, as_written, others

    def shares_a_value(self, sent: Sent) -> int:
        """How many of the call's query values are among those of a parameter that this record repeats."""
        recorded = self.sent.get("query", {})
        return sum(
            one in recorded[name]
            for name, value in sent.get("query", {}).items()
            if type(recorded.get(name)) is list
            for one in (value if type(value) is list else [value])
        )

    def _variables(self, sent: Sent) -> Collection[tuple[str, Json]]:
        return variables_of(self.tool, sent).items() if self._has_variables else ()

    def is_exact(self, sent: Sent, decoded: bool) -> bool:
        """Whether every value supplied equals the recorded one; omitted ones do not count."""
        if sent == self.sent:
            return True
        if not ("query" in sent or self._has_variables or "%" in self.exchange.path):
            # Most calls about one entity. Their path has one spelling.
            return "path" not in sent or bool(sent["path"] == self.sent["path"])
        in_path, _, others = self.matches(sent, decoded)
        supplied = (sent.get("path", ()), query_of(self.tool, sent), self._variables(sent))
        return in_path + others == sum(map(len, supplied))

    def is_same_request(self, sent: Sent, decoded: bool) -> bool:
        """Whether the call is the recorded request, with nothing added or left out."""
        if not self.is_exact(sent, decoded):
            return False
        if self._has_variables:
            return same(_given(variables_of(self.tool, sent)), _given(variables_of(self.tool, self.sent)))
        return len(sent.get("query", ())) == len(self.sent.get("query", ())) and same(
            sent.get("body") or None, self.sent.get("body") or None
        )

    def answer(self, exact: bool, state_member: bytes = b"", stale: bool = False) -> Answer:
        body, provenances = self._replayed
        headers = self._headers
        return Answer(provenances[exact], self._content, body, state_member, "recording", headers, stale)

    def provenance(self, status: int | None, has_body: bool) -> tuple[Provenance, Provenance]:
        """For an answer from the state that is built on this record: without and with an exact match."""
        return self._provenances(status, has_body, "utf-8", False)

    @cached_property
    def _headers(self) -> tuple[tuple[str, str], ...]:
        return tuple(
            (name, value)
            for name, value in self.exchange.response_headers
            if name in _DATA_HEADERS or any(word in name for word in _PAGING_WORDS)
        )

    @cached_property
    def _content(self) -> bytes:
        recorded = self.exchange.response_bytes or b""
        if self.exchange.response_json is ABSENT or self.tool.wire.framing:
            return recorded
        try:
            loads(recorded)
        except JsonError:
            # JSON behind a byte order mark or an anti-XSSI prefix, or in another encoding.
            return dumps_bytes(self.exchange.response_json)
        return recorded

    @cached_property
    def _replayed(self) -> tuple[bytes, tuple[Provenance, Provenance]]:
        exchange = self.exchange
        truncated = len(self._content) > LIMITS.answer_body_bytes
        if exchange.response_bytes is None:
            body, encoding = b"null", "utf-8"
        else:
            body, encoding = _reply_body(self._content, exchange.response_json, truncated)
        recorded = exchange.response_bytes is not None
        return body, self._provenances(exchange.status, recorded, encoding, truncated)

    def _provenances(
        self, status: int | None, body_recorded: bool, encoding: str, truncated: bool
    ) -> tuple[Provenance, Provenance]:
        exchange = self.exchange
        query = None if exchange.query is None else f"?{exchange.query}"
        shown_path, shown_query = clip(exchange.path), query and clip(query)
        shown_type = exchange.content_type and clip(exchange.content_type)

        def provenance(exact: bool) -> Provenance:
            replay = {
                "record_ordinal": exchange.ordinal,
                "evidence_id": self._evidence_id,
                "exact_match": exact,
                "recorded_path": shown_path,
                "recorded_query": shown_query,
                "recorded_line_truncated": (shown_path, shown_query) != (exchange.path, query),
                "content_type_truncated": shown_type != exchange.content_type,
                "body_recorded": body_recorded,
                "body_encoding": encoding,
                "truncated": truncated,
            }
            return Provenance.of(status, exchange.content_type, replay)

        return provenance(False), provenance(True)


def _given(variables: dict[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in variables.items() if value is not None}


def _reply_body(content: bytes, value: Json, truncated: bool) -> tuple[bytes, str]:
    """The JSON of an answer's `body`, and its `body_encoding`."""
    if value is not ABSENT and not truncated:
        serialized = dumps_bytes(value)
        if not loses_precision(serialized):
            return serialized, "utf-8"
    kept = content[: LIMITS.answer_body_bytes]
    try:
        return dumps_bytes(codecs.getincrementaldecoder("utf-8")().decode(kept, not truncated)), "utf-8"
    except UnicodeDecodeError:
        whole_groups = kept[: len(kept) // 3 * 3] if truncated else kept
        return b'"%b"' % base64.b64encode(whole_groups), "base64"


def select(recordings: Iterable[Recording], sent: Sent, decoded: bool, *, closest: bool) -> Recording:
    """The tenant's record with the most matches.

    A tie goes to one that kept its answer, then, for the `closest`, to one of this very request.
    """
    own = [r for r in recordings if all(r.sent["path"][h] == sent["path"][h] for h in r.tool.wire.headers)]
    if not own:
        message = "The capture does not show this call for that tenant"
        raise NotLearned(
            message, "Name one that it shows, or record this one.", {"reason": "unrecorded-request"}
        )

    def rank(recording: Recording) -> tuple[int, ...]:
        in_path, as_written, others = recording.matches(sent, decoded)
        closeness = in_path + others, as_written, recording.shares_a_value(sent)
        return *closeness, recording.is_complete, closest and recording.is_same_request(sent, decoded)

    return max(own, key=rank)
