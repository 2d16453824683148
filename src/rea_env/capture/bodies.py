"""What a body holds, judged by its content first and its label second."""

from __future__ import annotations

import re

from rea_env.capture.multipart import Upload, read_multipart
from rea_env.capture.urls import gather, parse_query
from rea_env.jsonvalue import ABSENT, Json, JsonError, loads

FORM = "application/x-www-form-urlencoded"
#: The field of an upload that is the whole body: any body that is neither JSON nor a form may be a file.
WHOLE_BODY = "body"

_CHARSET = re.compile(r"charset=\"?([\w-]+)", re.I)
_KNOWN_CHARSET = re.compile(r"utf-?(16|32).*|(iso|windows|cp|latin|euc|gb|big5|shift|koi8|us-ascii).*", re.I)
#: A byte order mark, and the prefixes that keep an answer from being run as a script.
_GUARD = re.compile(r"\ufeff?\s*(?:\)\]\}',?|while ?\(1\);|for ?\(;;\);|\{\} ?&&)?\s*")
_UNLABELLED_FORM = re.compile(r"[\w.%\[\]-]+=[^&=\s]*(?:&[\w.%\[\]-]+=[^&=\s]*)*")


def media_type(content_type: str | None) -> str:
    """The type without its parameters, in lower case; empty when there is none."""
    return (content_type or "").partition(";")[0].strip().lower()


def labelled_json(content_type: str | None) -> bool:
    return media_type(content_type).endswith(("/json", "+json", "/x-json"))


def body_text(content_type: str | None, data: bytes) -> str | None:
    """A body as text: UTF-8, or else in its declared character set. None when it is neither."""
    declared = _CHARSET.search(content_type or "")
    charset = declared[1] if declared and _KNOWN_CHARSET.fullmatch(declared[1]) else "utf-8"
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        charset = "utf-16"
    for encoding in (charset,) if b"\x00" in data[:4] else ("utf-8", charset):
        try:
            return data.decode(encoding)
        except (UnicodeError, LookupError):
            continue
    return None


def _unguarded(text: str) -> str:
    guard = _GUARD.match(text)
    return text[guard.end() :] if guard else text


def starts_as_json(text: str) -> bool:
    return _unguarded(text[:256]).startswith(("{", "["))


def _json_in(text: str, *, scalars: bool) -> Json:
    if not (scalars or starts_as_json(text)):
        return ABSENT
    try:
        return loads(_unguarded(text))
    except JsonError:
        return ABSENT


def parse_response_json(content_type: str | None, data: bytes) -> Json:
    """An answer's JSON value, or ABSENT. A bare number or string counts only under a label that allows it."""
    text = body_text(content_type, data)
    scalars = labelled_json(content_type) or media_type(content_type) in ("text/plain", "text/markdown")
    return _json_in(text, scalars=scalars) if text else ABSENT


def parse_request(content_type: str | None, data: bytes) -> tuple[Json, tuple[Upload, ...]]:
    """A request's body and the files in it.

    The body is the JSON sent, a form as an object of its fields, other text as a string, or ABSENT for none.
    In a form, an uploaded file stands as its file name.
    """
    if not data:
        return ABSENT, ()
    if form := read_multipart(data):
        return gather(form.fields), form.uploads
    text = body_text(content_type, data) or data.decode("utf-8", "replace")
    if (value := _json_in(text, scalars=labelled_json(content_type))) is not ABSENT:
        return value, ()
    kind = media_type(content_type)
    if (kind == FORM and not starts_as_json(text)) or (not kind and _UNLABELLED_FORM.fullmatch(text)):
        return parse_query(text), ()
    return text, (Upload(WHOLE_BODY, "", kind, data),)


def parse_request_body(content_type: str | None, data: bytes) -> Json:
    return parse_request(content_type, data)[0]
