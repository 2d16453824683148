"""What a body holds, judged by its content first and its label second."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rea_env.capture.urls import gather, parse_query
from rea_env.jsonvalue import ABSENT, Json, JsonError, loads

FORM = "application/x-www-form-urlencoded"

_CHARSET = re.compile(r"charset=\"?([\w-]+)", re.I)
_KNOWN_CHARSET = re.compile(r"utf-?(16|32).*|(iso|windows|cp|latin|euc|gb|big5|shift|koi8|us-ascii).*", re.I)
#: A byte order mark, and the prefixes that keep an answer from being run as a script.
_GUARD = re.compile(r"\ufeff?\s*(?:\)\]\}',?|while ?\(1\);|for ?\(;;\);|\{\} ?&&)?\s*")
_UNLABELLED_FORM = re.compile(r"[\w.%\[\]-]+=[^&=\s]*(?:&[\w.%\[\]-]+=[^&=\s]*)*")
_MULTIPART_START = re.compile(r"\s*(--[^\r\n]+)\r?\ncontent-", re.I)
_PART_NAME = re.compile(r'\b(name|filename)=(?:"([^"]*)"|([^;\s]+))', re.I)
_BLANK_LINE = re.compile(r"\r?\n\r?\n")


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


def _multipart_fields(text: str, delimiter: str) -> Iterator[tuple[str, str]]:
    for part in text.split(delimiter)[1:]:
        head, *content = _BLANK_LINE.split(part, maxsplit=1)
        names = {key.lower(): quoted or bare for key, quoted, bare in _PART_NAME.findall(head)}
        if "name" in names:
            value = "".join(content).removesuffix("\n").removesuffix("\r")
            yield names["name"], names.get("filename", value)


def parse_request_body(content_type: str | None, data: bytes) -> Json:
    """The JSON sent, a form as an object of its fields, other text as a string, or ABSENT for no body.

    An uploaded file stands as its file name, since browsers do not record its content.
    """
    if not data:
        return ABSENT
    text = body_text(content_type, data) or data.decode("utf-8", "replace")
    if (value := _json_in(text, scalars=labelled_json(content_type))) is not ABSENT:
        return value
    if multipart := _MULTIPART_START.match(text):
        return gather(_multipart_fields(text, multipart[1]))
    kind = media_type(content_type)
    if (kind == FORM and not starts_as_json(text)) or (not kind and _UNLABELLED_FORM.fullmatch(text)):
        return parse_query(text)
    return text
