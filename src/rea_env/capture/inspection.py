"""From a HAR file's bytes to its Evidence."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence

from rea_env.capture.compression import Corrupt, TooLarge
from rea_env.capture.container import ReadAttachment, not_a_har, open_capture, too_large
from rea_env.capture.evidence import authenticate, file_subject, invalid, is_evidence, seal
from rea_env.capture.exchange import HAR_OPERATION
from rea_env.capture.har_bodies import attachment_name, from_base64
from rea_env.capture.redaction import Redactor
from rea_env.capture.users import users_of
from rea_env.jsonvalue import Json, dig, pointer, put
from rea_env.limits import LIMITS

# The version is this reader's own, not the package's: Evidence ids must survive an upgrade.
_DECODER = {"id": "rea-env/har", "name": "rea-env HAR reader", "version": "1"}
_LIMITATIONS = [
    "A capture shows what one client saw at one time; it does not show how the application behaves.",
    "Credential headers, cookies and URL passwords are removed. Secrets in queries and bodies are kept.",
]
_RESPONSE_BODY = ("response", "content")
_REQUEST_BODY = ("request", "postData")


class Attachments:
    """Embeds the bodies that a HAR keeps in separate files."""

    def __init__(self, read: ReadAttachment) -> None:
        self._read = read
        self._room = LIMITS.capture_bytes

    def embed(self, entry: Json) -> Json:
        for place in (_REQUEST_BODY, _RESPONSE_BODY):
            holder = dig(entry, place)
            if (name := attachment_name(holder)) and (data := self._find(name)) is not None:
                stored = {key: member for key, member in holder.items() if key != "encoding"}
                try:
                    stored["text"] = data.decode()
                except UnicodeDecodeError:
                    stored.update(text=base64.b64encode(data).decode(), encoding="base64")
                entry = put(entry, place, stored)
        return entry

    def _find(self, name: str) -> bytes | None:
        for member in (name, f"resources/{name}"):
            try:
                data = self._read(member, self._room)
            except Corrupt:
                continue
            if data is not None:
                self._room -= len(data)
                return data
        return None


def _binary_fields(entry: Json, reported: Json, sensitive_values: Sequence[str]) -> list[Json]:
    content = dig(entry, _RESPONSE_BODY)
    if dig(content, ["encoding"]) != "base64" or type(text := content.get("text")) is not str:
        return []
    if (data := from_base64(text)) is None:
        return []
    field = {"pointer": pointer((*_RESPONSE_BODY, "text")), "representation": "har-base64-content"}
    hidden = any(value.encode("utf-8", "replace") in data for value in sensitive_values)
    if hidden or dig(reported, (*_RESPONSE_BODY, "text")) != text:
        return [{**field, "state": "redacted", "content_base64": None, "bytes": None, "sha256": None}]
    sha256 = hashlib.sha256(data).hexdigest()
    return [{**field, "state": "retained", "content_base64": text, "bytes": len(data), "sha256": sha256}]


def record_of(ordinal: int, entry: Json, user: str | None, sensitive_values: Sequence[str]) -> Json:
    redactor = Redactor(sensitive_values)
    reported = redactor.copy(entry)
    binary_fields = _binary_fields(entry, reported, sensitive_values)
    text = (*_RESPONSE_BODY, "text")
    if any(field["state"] == "redacted" for field in binary_fields) and dig(reported, text):
        reported = put(reported, text, None)
        redactor.redactions.append({"pointer": pointer(text), "reason": "explicit-sensitive-value"})
    return {
        "ordinal": ordinal,
        "location": {"kind": "json-pointer", "pointer": f"/log/entries/{ordinal}"},
        "reported": reported,
        "binary_fields": binary_fields,
        "numeric_literals": redactor.numeric_literals,
        "redactions": redactor.redactions,
        "limitations": [],
        # Only where it says something, so that the Evidence of one user's capture keeps its id.
        **({"user": user} if user and user != dig(entry, ["_user"]) else {}),
    }


def as_har(document: Json, name: str) -> dict[str, Json]:
    """Some tools save the log alone, or only its entries."""
    if type(document) is list and any(dig(item, ["request", "url"]) for item in document):
        document = {"entries": document}
    if dig(document, ["entries"]) and "log" not in document:
        document = {"log": document}
    if type(dig(document, ["log", "entries"])) is not list:
        raise not_a_har(name, "it is JSON, but has no log.entries list")
    har: dict[str, Json] = document
    return har


def _selected(records: Sequence[int], total: int) -> list[int]:
    for ordinal in records:
        if not 0 <= ordinal < total:
            message = f"There is no record {ordinal}: the capture has {total}"
            raise invalid(["record_ordinals"], message, "Records are numbered from 0.", "out_of_range")
    return list(dict.fromkeys(records) or range(total))


def inspect_bytes(
    data: bytes,
    name: str,
    *,
    beside: ReadAttachment = lambda name, limit: None,
    records: Sequence[int] = (),
    sensitive_values: Sequence[str] = (),
) -> dict[str, Json]:
    """The Evidence of a capture file called `name`. A file that is Evidence already is authenticated."""
    if not all(sensitive_values):
        raise invalid(["sensitive_values"], "A sensitive value is empty", "Give the text to remove.")
    document, read_attachment = open_capture(data, name, beside)
    if is_evidence(document):
        if records or sensitive_values:
            message = f"{name} is Evidence already, so nothing can be selected or removed"
            raise invalid(["capture"], message, "Inspect the HAR that it was made from.")
        return authenticate(document)
    har, sha256 = as_har(document, name), hashlib.sha256(data).hexdigest()
    return inspect_har(har, name, sha256, len(data), read_attachment, records, sensitive_values)


def inspect_har(
    har: dict[str, Json],
    name: str,
    sha256: str,
    size: int,
    read_attachment: ReadAttachment,
    records: Sequence[int] = (),
    sensitive_values: Sequence[str] = (),
) -> dict[str, Json]:
    """The Evidence of a parsed HAR, whose file has that digest and size."""
    entries = har["log"]["entries"]
    ordinals = _selected(records, len(entries))
    attachments = Attachments(read_attachment)
    users = users_of(entries)
    try:
        kept = [
            record_of(ordinal, attachments.embed(entries[ordinal]), users[ordinal], sensitive_values)
            for ordinal in ordinals
        ]
    except TooLarge as error:
        raise too_large(name) from error
    redactor = Redactor(sensitive_values)
    container = {
        "reported": redactor.copy(put(har, ("log", "entries"), None)),
        "numeric_literals": redactor.numeric_literals,
        "redactions": redactor.redactions,
        "records_pointer": "/log/entries",
    }
    return seal(
        subject=file_subject(name, sha256),
        provider=_DECODER,
        predicate_type="rea.analysis",
        operation=HAR_OPERATION,
        parameters={
            "capture_path": name,
            "format": "har",
            "record_ordinals": ordinals,
            "sensitive_value_count": len(sensitive_values),
        },
        result={
            "decoder": _DECODER,
            "container": container,
            "total_records": len(entries),
            "records": kept,
            "artifact": {"path": name, "sha256": sha256, "bytes": size},
            "format": "har",
            "runtime_attribution": "unknown",
            "limitations": _LIMITATIONS,
        },
        confidence="observed",
        authority="historical-reference",
        limitations=_LIMITATIONS,
        locations=[{"kind": "artifact-path", "path": name}],
    )
