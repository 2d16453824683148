"""A request, whether it was recorded or is being served."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import unquote_plus, urlencode

from rea_env.capture.bodies import FORM, WHOLE_BODY, labelled_json, media_type
from rea_env.capture.exchange import Exchange
from rea_env.capture.fields import Headers
from rea_env.capture.multipart import Upload, write_multipart
from rea_env.jsonvalue import ABSENT, Json, JsonError, dumps, dumps_bytes, loads, text_of
from rea_env.lexicon import split_words

READING = ("GET", "HEAD")
_FAMILY = re.compile(r"(?:/(?:apis?|rest|trpc|v?[0-9][\w.]*)(?=/))*/[^/.]*")


class Request(NamedTuple):
    method: str
    #: `path` and `query` are as on the wire.
    path: str
    query: str | None = None
    body: Json = ABSENT
    #: Lower-case names.
    headers: Headers = ()
    uploads: tuple[Upload, ...] = ()

    @property
    def target(self) -> str:
        return self.path if self.query is None else f"{self.path}?{self.query}"


def request_in(exchange: Exchange) -> Request:
    e = exchange
    return Request(e.method, e.path, e.query, e.request_body, e.request_headers, e.uploads)


def with_request(exchange: Exchange, request: Request) -> Exchange:
    if request == request_in(exchange):
        return exchange
    method, path, query, body, headers, _ = request
    return replace(
        exchange, method=method, path=path, query=query, request_body=body, request_headers=headers
    )


def without_parameters(query: str | None, unwanted: Callable[[str], object]) -> str | None:
    """The other parameters keep their order and spelling."""
    if not query:
        return query
    kept = (pair for pair in query.split("&") if not unwanted(unquote_plus(pair.partition("=")[0])))
    return "&".join(kept) or None


def without_members(body: Json, unwanted: Callable[[str], object]) -> Json:
    """A form that held nothing else is no body."""
    if type(body) is not dict or not any(map(unwanted, body)):
        return body
    return {name: value for name, value in body.items() if not unwanted(name)} or ABSENT


def with_parameters(query: str | None, added: dict[str, Json]) -> str | None:
    """An object goes as JSON text."""
    pairs = {name: value if type(value) is str else dumps(value) for name, value in added.items()}
    return "&".join(filter(None, [query, urlencode(pairs, errors="backslashreplace")])) or None


def decoded(value: Json) -> Json:
    """The value that a JSON text spells; ABSENT for other text. Anything else is decoded already."""
    try:
        return loads(value) if type(value) is str else value
    except JsonError:
        return ABSENT


def family(path: str) -> str:
    """A path up to its first word that names neither the API nor a version: `/api/v2/plants`."""
    return found[0] if (found := _FAMILY.match(path)) else path


def words(name: str) -> str:
    """`deviceId` and `Device-ID` as `device_id`."""
    return "_".join(split_words(name))


def encoded_body(exchange: Exchange) -> tuple[str | None, bytes]:
    """The content type and the bytes with which to send a recorded request again."""
    body, kind = exchange.request_body, media_type(exchange.request_content_type)
    if body is ABSENT:
        return None, b""
    if type(body) is str and exchange.uploads and exchange.uploads[0].field == WHOLE_BODY:
        return exchange.request_content_type, exchange.uploads[0].data or b""
    if type(body) is str and not labelled_json(kind):
        return exchange.request_content_type, body.encode("utf-8", "replace")
    fields = (
        type(body) is dict and kind in (FORM, "multipart/form-data") and all(map(_is_field, body.values()))
    )
    if fields or (type(body) is dict and exchange.uploads):
        pairs = [
            (name, text_of(item))
            for name, value in body.items()
            for item in (value if type(value) is list else [value])
        ]
        if kind == FORM:
            return FORM, urlencode(pairs, errors="backslashreplace").encode()
        return write_multipart(pairs, exchange.uploads)
    # A label such as application/merge-patch+json says what the body means.
    return exchange.request_content_type if labelled_json(kind) else "application/json", dumps_bytes(body)


def _is_field(value: Json) -> bool:
    """JSON is often sent under a form's label, and a form would turn its values into text."""
    repeated = type(value) is list and len(value) > 1
    return all(type(one) is str for one in (value if repeated else [value]))
