"""What a call returns. An answer holds serialized parts, and each face splices the ones it needs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, TypeAlias

from rea_env.errors import ReaError
from rea_env.jsonvalue import ABSENT, Json, JsonError, dumps_bytes, loads
from rea_env.limits import LIMITS
from rea_env.runtime.display import clip

Source: TypeAlias = Literal["state", "recording", "fault"]
Headers: TypeAlias = tuple[tuple[str, str], ...]

_UNTRUSTED = b'"_meta":{"provenance":{"untrusted_content":true,"source":"analysis_target"}'
_RESULT = b'"content":[{"type":"text","text":"%b"}],"structuredContent":%b,' + _UNTRUSTED + b"%b"
_REFUSAL = b'"content":[{"type":"text","text":"%b"}],"isError":true,' + _UNTRUSTED
# An answer wraps a body, which wraps entities that are themselves as deep as JSON may be.
_DEPTH = 2 * LIMITS.json_depth


@dataclass(frozen=True, slots=True)
class Provenance:
    """The members of an answer that one record fixes, serialized once."""

    status: int | None
    content_type: str | None
    #: `"status":200`
    status_member: bytes
    #: `"content_type":"application/json"`
    content_type_member: bytes
    #: `"replay":{...}`
    replay_member: bytes

    @classmethod
    def of(cls, status: int | None, content_type: str | None, replay: Json = None) -> Provenance:
        """Without `replay`, for an answer that cites no one record."""
        members = {"status": status, "content_type": content_type and clip(content_type), "replay": replay}
        return cls(status, content_type, *(dumps_bytes({name: members[name]})[1:-1] for name in members))


class Answer(Mapping[str, Json]):
    """The application's answer to one call, and where it came from.

    As a mapping it is the document that an MCP client receives: `status`, `content_type`, `body`,
    `replay` and, unless the environment only replays, `state`.
    """

    __slots__ = (
        "_body",
        "_document",
        "_provenance",
        "_state_member",
        "_value",
        "approximate",
        "content",
        "headers",
        "source",
        "stale",
    )

    def __init__(
        self,
        provenance: Provenance,
        content: bytes,
        body: bytes,
        state_member: bytes,
        source: Source,
        headers: Headers = (),
        stale: bool = False,
        approximate: tuple[str, ...] = (),
    ) -> None:
        self._provenance = provenance
        self._body = body
        self._state_member = state_member
        self._document: dict[str, Json] | None = None
        self._value: Json = ABSENT
        #: The whole body, as the application would send it.
        self.content = content
        self.source = source
        self.headers = headers
        #: Whether this is a recording that the episode's own writes may have outdated.
        self.stale = stale
        #: The fields that hold a recorded value, since no rule for them was learned.
        self.approximate = approximate

    @property
    def status(self) -> int | None:
        return self._provenance.status

    @property
    def content_type(self) -> str | None:
        return self._provenance.content_type

    @property
    def body(self) -> Json:
        """The body's value, with exact numbers and uncut when it is JSON; otherwise `self["body"]`."""
        if self._value is ABSENT:
            self._value = self._parse_body()
        return self._value

    def _parse_body(self) -> Json:
        # Large numbers and the 256 KiB cut make text of JSON for MCP clients only.
        if self._body[:1] == b'"' and self.content.lstrip()[:1] in (b"{", b"["):
            with suppress(JsonError):
                return loads(self.content, depth=_DEPTH)
        return loads(self._body, depth=_DEPTH)

    def mark(self, why: str) -> None:
        """Add a guess, before the answer is handed out."""
        self.approximate += (why,)
        marks = self.get("state", {}) | {"approximate": list(self.approximate)}
        self._state_member, self._document = b',"state":' + dumps_bytes(marks), None

    def with_body(self, content: bytes, body: bytes) -> Answer:
        parts = (self._provenance, content, body, self._state_member)
        return Answer(*parts, self.source, self.headers, self.stale, self.approximate)

    def encode(self, plain: bool = False) -> bytes:
        """The answer as JSON. A plain one has only `status`, `body` and any stale mark."""
        fixed = self._provenance
        if plain:
            stale = b',"stale":true' if self.stale else b""
            return b'{%b,"body":%b%b}' % (fixed.status_member, self._body, stale)
        return b'{%b,%b,"body":%b,%b%b}' % (
            fixed.status_member,
            fixed.content_type_member,
            self._body,
            fixed.replay_member,
            self._state_member,
        )

    def tool_result(self, plain: bool = False) -> bytes:
        """The members of an MCP tool result. `_meta` comes last and is left open for the caller's own."""
        document = self.encode(plain)
        fixed = self._provenance
        moved = (
            b",%b,%b%b" % (fixed.content_type_member, fixed.replay_member, self._state_member)
            if plain
            else b""
        )
        return _RESULT % (_as_string_content(document), document, moved)

    def _parsed(self) -> dict[str, Json]:
        if self._document is None:
            self._document = loads(self.encode(), depth=_DEPTH)
        return self._document

    def __getitem__(self, member: str) -> Json:
        # The status is often all that is asked for, and needs no parse.
        return self.status if member == "status" else self._parsed()[member]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parsed())

    def __len__(self) -> int:
        return len(self._parsed())

    def __repr__(self) -> str:
        return f"<Answer {self.status} from {self.source}: {self._body[:200].decode(errors='ignore')}>"


def uncited(
    status: int | None,
    content_type: str | None,
    content: bytes,
    source: Source,
    headers: Headers = (),
    state_member: bytes = b"",
) -> Answer:
    """An answer that cites no one record."""
    try:
        loads(content)
        body = content
    except JsonError:
        body = dumps_bytes(content.decode("utf-8", "replace") or None)
    return Answer(Provenance.of(status, content_type), content, body, state_member, source, headers)


def refusal_result(error: ReaError) -> bytes:
    """A refusal in the form of `Answer.tool_result`."""
    return _REFUSAL % _as_string_content(dumps_bytes(error.document()))


def _as_string_content(document: bytes) -> bytes:
    """Compact JSON has no raw control character, so two replacements make it a string's content."""
    return document.replace(b"\\", b"\\\\").replace(b'"', b'\\"')
