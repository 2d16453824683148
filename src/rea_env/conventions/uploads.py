"""Files in a call.

A `Sent` holds them under `files`, by field, and its body holds each one's name:

    {"body": {"caption": "Seeds", "file": "seeds.csv"},
     "files": {"file": {"name": "seeds.csv", "content_type": "text/csv", "size": 3, "text": "a,b", ...}}}

A tool's caller writes `{"name": ..., "text": ...}`, or `base64` for `text`, in the name's place.
"""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Iterable, Sequence
from functools import cache
from mimetypes import MimeTypes
from urllib.parse import unquote

from rea_env.capture.bodies import WHOLE_BODY
from rea_env.capture.exchange import Exchange
from rea_env.capture.fields import Headers, header, string_at
from rea_env.capture.har_bodies import from_base64
from rea_env.capture.multipart import Upload, disposition
from rea_env.capture.urls import gather
from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import ABSENT, Json, leaves

#: A body of one of these types is a message, unless it comes with a file name.
_MESSAGE = re.compile(r"|text/plain|.*(json|xml|graphql|form|sql|yaml).*")
_SIZE = re.compile(r"(file|content|byte)?_?(size|length|bytes)(_?(in_?)?bytes)?", re.I)


def _own_name(headers: Headers) -> str | None:
    """The name of a file that is the whole body."""
    named = header(headers, "content-disposition")
    other = header(headers, "x-file-name") or header(headers, "x-filename") or header(headers, "slug")
    return (disposition(named)[1] if named else None) or (other and unquote(other))


def is_file(upload: Upload, headers: Headers) -> bool:
    return bool(upload.name or _own_name(headers) or not _MESSAGE.fullmatch(upload.content_type))


def find_file_fields(records: Sequence[Exchange]) -> tuple[str, ...]:
    """Among one tool's records."""
    fields = (u.field for record in records for u in record.uploads if is_file(u, record.request_headers))
    return tuple(dict.fromkeys(fields))


def _described(upload: Upload, headers: Headers, answer: Json) -> dict[str, Json]:
    """All that applications commonly tell of a file, for the learner to find in their answers."""
    name, data = upload.name or _own_name(headers) or "", upload.data
    stem, _, extension = name.rpartition(".") if "." in name else (name, "", "")
    described: dict[str, Json] = {
        "name": name,
        "content_type": upload.content_type,
        "stem": stem,
        "extension": extension,
    }
    if data is None or "\ufffd".encode() in data:
        # The recorder lost the content, or saved it as damaged text. The application has measured it.
        sizes = (
            size
            for path, size in leaves(answer)
            if type(size) is int and path and _SIZE.fullmatch(str(path[-1]))
        )
        if (size := next(sizes, None)) is not None or data is None:
            return described | {"size": size or 0}
    described["size"] = len(data)
    described |= {
        kind: hashlib.new(kind, data, usedforsecurity=False).hexdigest() for kind in ("md5", "sha1", "sha256")
    }
    try:
        return described | {"text": data.decode()}
    except UnicodeDecodeError:
        return described | {"base64": base64.b64encode(data).decode()}


def files_of(uploads: Iterable[Upload], headers: Headers = (), answer: Json = ABSENT) -> dict[str, Json]:
    """The `files` of a `Sent`. `answer` is that of a recorded call."""
    return gather((upload.field, _described(upload, headers, answer)) for upload in uploads)


@cache
def _media_types() -> dict[str, str]:
    """Python's own table, which is the same on every machine."""
    return MimeTypes().types_map[True]


def _upload(field: str, given: Json) -> Upload:
    given = {"name": given} if type(given) is str else given
    name, encoded = string_at(given, "name") or "", string_at(given, "base64")
    text = string_at(given, "text") or ""
    data = text.encode("utf-8", "replace") if encoded is None else from_base64(encoded)
    if type(given) is not dict or data is None or not (name or field == WHOLE_BODY):
        raise InvalidRequest(
            f"The file in {field[:64]!r} has no name, or its base64 is not valid",
            'Send {"name": "notes.txt", "text": "..."}, or "base64" in place of "text".',
        )
    kind = string_at(given, "content_type") or _media_types().get(f".{name.rpartition('.')[2].lower()}")
    return Upload(field, name, kind or "application/octet-stream", data)


def _listed(value: Json) -> list[Json]:
    return value if type(value) is list else [value]


def uploads_in(sent: dict[str, Json]) -> list[Upload]:
    return [_upload(field, one) for field, files in sent.get("files", {}).items() for one in _listed(files)]


def with_files(sent: dict[str, Json], fields: Sequence[str]) -> dict[str, Json]:
    """A call whose body describes its files, as if they had been uploaded."""
    body = sent.get("body")
    if "files" in sent or body is None:
        return sent
    if WHOLE_BODY in fields:
        upload = _upload(WHOLE_BODY, {"text": body} if type(body) is str else body)
        return sent | {"body": (upload.data or b"").decode("utf-8", "replace"), "files": files_of([upload])}
    given = [(field, body[field]) for field in fields if type(body) is dict and body.get(field)]
    uploads = [_upload(field, one) for field, files in given for one in _listed(files)]
    if not uploads:
        return sent
    return sent | {"body": body | gather((u.field, u.name) for u in uploads), "files": files_of(uploads)}
