"""The conventions that belong to one tool, and the call that they make of what was sent."""

from __future__ import annotations

from rea_env.capture.fields import Headers, header
from rea_env.capture.multipart import Upload
from rea_env.conventions import json_parameters, uploads
from rea_env.conventions.request import without_members
from rea_env.conventions.streams import Framing
from rea_env.conventions.tenants import UNNAMED
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, text_of


@frozen
class Wire:
    #: The headers that name the tenant. Their values come first in a `Sent`'s `path`.
    headers: tuple[str, ...] = ()
    #: Those of them without which the tool was never called.
    required_headers: tuple[str, ...] = ()
    #: The query parameters that a `Sent` holds decoded.
    json_parameters: tuple[str, ...] = ()
    file_fields: tuple[str, ...] = ()
    #: Query parameters and body members that a caller may send, to no effect.
    ignored_parameters: frozenset[str] = frozenset()
    ignored_members: frozenset[str] = frozenset()
    #: How a list is written, when not as JSON.
    framing: Framing | None = None
    #: Whether its answers have an ETag that writes are held to.
    tagged: bool = False

    def call(
        self,
        sent: dict[str, Json],
        headers: Headers = (),
        files: tuple[Upload, ...] = (),
        answer: Json = ABSENT,
    ) -> dict[str, Json]:
        """A tool's arguments, or a request with its headers and files, as the same `Sent`."""
        if files and (
            files := tuple(f for f in files if f.field in self.file_fields or uploads.is_file(f, headers))
        ):
            sent = sent | {"files": uploads.files_of(files, headers, answer)}
        if self is PLAIN:
            return sent
        query = json_parameters.opened(sent.get("query", {}), self.json_parameters)
        # A tool's argument, or a task's step, names the tenant in the query.
        in_query = {name: query.pop(name, UNNAMED) for name in self.headers}
        tenant = {name: header(headers, name) or text_of(given) for name, given in in_query.items()}
        body = without_members(sent.get("body", ABSENT), self.ignored_members.__contains__)
        parts = {"path": tenant | sent.get("path", {}) or ABSENT, "query": query or ABSENT, "body": body}
        sent = {place: part for place, part in (sent | parts).items() if part is not ABSENT}
        return uploads.with_files(sent, self.file_fields) if self.file_fields else sent


PLAIN = Wire()
