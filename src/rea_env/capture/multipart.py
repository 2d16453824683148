"""The fields and files of a `multipart/form-data` body."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

#: Any client can send a form, and reading it holds up all the others.
MOST_PARTS = 1000

#: The boundary is read from the body, since recorders drop it from the label.
_START = re.compile(rb"\s*+--([^\r\n]{1,200})(\r?\n)content-", re.I)
_EXTENDED_NAME = re.compile(r"filename\*=[\w-]*'[\w-]*'([^;\s]+)", re.I)
#: As browsers write these in a name.
_ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})


class Upload(NamedTuple):
    """One file that a request carries."""

    field: str
    name: str
    content_type: str
    #: None where the recorder left the content out, as browsers do.
    data: bytes | None


class Form(NamedTuple):
    #: In order. A file stands as its name.
    fields: list[tuple[str, str]]
    uploads: tuple[Upload, ...]


def disposition(header: str) -> tuple[str | None, str | None]:
    """The field's name and the file's name in a Content-Disposition header."""
    from python_multipart.multipart import parse_options_header

    options = parse_options_header(header.encode("utf-8", "replace"))[1]
    field, name = (
        options[key].decode("utf-8", "replace") if key in options else None for key in (b"name", b"filename")
    )
    extended = _EXTENDED_NAME.search(header)
    return field, unquote(extended[1]) if extended else name


def _parts(boundary: bytes, data: bytes) -> list[tuple[bytearray, bytearray]]:
    """Each part's header lines and content."""
    from python_multipart import MultipartParser

    parts: list[tuple[bytearray, bytearray]] = []
    whole: list[tuple[bytearray, bytearray]] = []

    def begin() -> None:
        if len(parts) == MOST_PARTS:
            raise ValueError("too many parts")
        parts.append((bytearray(), bytearray()))

    parser = MultipartParser(
        boundary,
        {
            "on_part_begin": begin,
            "on_header_field": lambda chunk, start, end: parts[-1][0].extend(chunk[start:end].lower() + b":"),
            "on_header_value": lambda chunk, start, end: parts[-1][0].extend(chunk[start:end]),
            "on_header_end": lambda: parts[-1][0].extend(b"\n"),
            "on_part_data": lambda chunk, start, end: parts[-1][1].extend(chunk[start:end]),
            "on_end": lambda: whole.extend(parts),
        },
    )
    parser.write(data)
    return whole


def read_multipart(data: bytes) -> Form | None:
    """None when the bytes are not one whole multipart body."""
    start = _START.match(data)
    if start is None:
        return None
    data = data.lstrip()
    if start[2] == b"\n":
        # An editor or a recorder has changed the line ends.
        data = data.replace(b"\n", b"\r\n")
    fields, uploads = [], []
    try:
        for lines, content in _parts(start[1], data):
            head = dict(line.partition(":")[::2] for line in lines.decode("utf-8", "replace").split("\n"))
            field, name = disposition(head.get("content-disposition", ""))
            if field is not None:
                fields.append((field, content.decode("utf-8", "replace") if name is None else name))
                if name:
                    kind = head.get("content-type", "").strip() or "application/octet-stream"
                    uploads.append(Upload(field, name, kind, bytes(content)))
    except ValueError:
        return None
    return Form(fields, tuple(uploads)) if fields else None


def write_multipart(fields: Iterable[tuple[str, str]], uploads: Sequence[Upload]) -> tuple[str, bytes]:
    """The content type and the body that `read_multipart` reads back."""
    files = {(upload.field, upload.name): upload for upload in uploads}
    parts = []
    for field, value in fields:
        head = f'Content-Disposition: form-data; name="{field.translate(_ESCAPES)}"'
        content = value.encode("utf-8", "replace")
        if upload := files.get((field, value)):
            kind = upload.content_type.translate(_ESCAPES)
            head += f'; filename="{value.translate(_ESCAPES)}"\r\nContent-Type: {kind}'
            content = upload.data or b""
        parts.append(b"\r\n%b\r\n\r\n%b\r\n" % (head.encode("utf-8", "replace"), content))
    boundary = hashlib.sha256(b"".join(parts)).hexdigest()[:32]
    body = f"--{boundary}".encode().join([b"", *parts, b"--\r\n"])
    return f"multipart/form-data; boundary={boundary}", body
