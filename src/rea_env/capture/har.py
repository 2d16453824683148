"""Exchanges from the records of a HAR's Evidence. Any member may be missing, null or of another type."""

from __future__ import annotations

from collections.abc import Iterator

from rea_env.capture.bodies import (
    FORM,
    labelled_json,
    media_type,
    parse_request,
    parse_response_json,
    starts_as_json,
)
from rea_env.capture.exchange import Exchange
from rea_env.capture.fields import (
    Headers,
    Notes,
    header,
    headers_of,
    method_of,
    never_has_body,
    number_of,
    status_of,
    string_at,
    times_of,
)
from rea_env.capture.har_bodies import BodyReader, Unusable, attachment_name
from rea_env.capture.multipart import Upload
from rea_env.capture.redaction import is_credential_header
from rea_env.capture.urls import gather, parse_query, split_url
from rea_env.jsonvalue import ABSENT, Json, dig
from rea_env.limits import MIB

#: What browsers write where they know no type.
_NO_TYPE = ("", "x-unknown", "application/x-unknown-content-type")
_LOST_BODY = (
    "request body not kept, because {cause}. Such a write cannot be learned from what was sent. "
    "Record it again through a proxy such as mitmproxy, or write a handler for it"
)


def _content_type(holder: Json, headers: Headers) -> str | None:
    labels = (string_at(holder, "mimeType"), header(headers, "content-type"))
    return next((label for label in labels if media_type(label) not in _NO_TYPE), None)


def _form_params(params: Json) -> Iterator[tuple[str, Json]]:
    for param in params if type(params) is list else ():
        if name := string_at(param, "name"):
            yield name, string_at(param, "fileName") or string_at(param, "value") or ""


def _param_uploads(params: Json) -> Iterator[Upload]:
    for param in params if type(params) is list else ():
        if (field := string_at(param, "name")) and (name := string_at(param, "fileName")):
            yield Upload(field, name, string_at(param, "contentType") or "application/octet-stream", None)


def _names(listed: Json) -> tuple[str, ...]:
    names = (string_at(item, "name") for item in listed) if type(listed) is list else ()
    return tuple(dict.fromkeys(filter(None, names)))


def _is_preflight(method: str, request_headers: Headers, response_headers: Headers) -> bool:
    """Without headers there is no telling, and browsers send OPTIONS for nothing else."""
    if method != "OPTIONS":
        return False
    cors = any(name.startswith("access-control-") for name, _ in request_headers + response_headers)
    return cors or not header(response_headers, "allow")


class HarReader:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._bodies = BodyReader()
        self.missing_body_files = 0

    def exchange(self, ordinal: int, record: Json) -> Exchange | None:
        entry = dig(record, ["reported"])
        request, response = dig(entry, ["request"]), dig(entry, ["response"])
        method, address = method_of(request), string_at(request, "url")
        if method is None or address is None:
            self._notes.add(ordinal, "skipped, having no request method or URL")
            return None
        request_headers = headers_of(dig(request, ["headers"]))
        response_headers = headers_of(dig(response, ["headers"]))
        url = split_url(address)
        if url is None or method == "CONNECT" or _is_preflight(method, request_headers, response_headers):
            return None
        status = status_of(dig(response, ["status"]))
        content = self._content(record, response)
        content_type = _content_type(content, response_headers)
        data, value = None, ABSENT
        if status is not None or string_at(content, "text"):
            data, value = self._answer(ordinal, content, content_type, response_headers)
        if data is None and never_has_body(method, status):
            data = b""
        if status == 304 and data:
            status = 200
        posted = request.get("postData")
        request_content_type = _content_type(posted, request_headers)
        lost = False
        try:
            body, uploads = self._request_body(method, request, request_content_type, request_headers, status)
        except Unusable as error:
            self._notes.add(ordinal, _LOST_BODY.format(cause=error))
            body, uploads, lost = ABSENT, (), True
        started, ended = times_of(entry.get("startedDateTime"), entry.get("time"))
        return Exchange(
            ordinal=ordinal,
            method=method,
            origin=url.origin,
            path=url.path,
            query=url.query,
            started=started,
            ended=ended,
            request_content_type=request_content_type,
            request_body=body,
            status=status,
            content_type=content_type,
            response_headers=response_headers,
            response_bytes=data,
            response_json=value,
            request_headers=request_headers,
            # Browsers record an upload without its content.
            uploads=tuple(upload._replace(data=upload.data or None) for upload in uploads),
            request_lost=lost,
            issued_headers=tuple(filter(is_credential_header, _names(dig(response, ["headers"])))),
            issued_cookies=_names(dig(response, ["cookies"])),
        )

    @staticmethod
    def _content(record: Json, response: Json) -> Json:
        content = dig(response, ["content"])
        retained = string_at(dig(record, ["binary_fields", 0]), "content_base64")
        if type(content) is dict and retained is not None:
            return {**content, "text": retained, "encoding": "base64"}
        return content

    def _answer(
        self, ordinal: int, content: Json, content_type: str | None, headers: Headers
    ) -> tuple[bytes | None, Json]:
        # JSON that starts like gzip is gzip, with or without the header.
        packing = header(headers, "content-encoding") or ("gzip" if labelled_json(content_type) else "")
        try:
            data = self._bodies.read(content, packing)
        except Unusable as error:
            self._notes.add(ordinal, f"answer not kept, because {error}")
            return None, ABSENT
        size = number_of(dig(content, ["size"]))
        if not data:
            if data is None and attachment_name(content):
                self.missing_body_files += 1
                self._notes.add(
                    ordinal, "answer not kept, because the file that holds it is not beside the HAR"
                )
                return None, ABSENT
            length = number_of(header(headers, "content-length"))
            stated = [figure for figure in (size, length) if figure is not None and figure >= 0]
            known_empty = not any(stated) and (data is not None or bool(stated))
            return b"" if known_empty else None, ABSENT
        value = parse_response_json(content_type, data)
        # Firefox cuts a body at 1 MiB, and may report the size after the cut.
        cut = (size or 0) > len(data) or len(data) == MIB or bool(content.get("_truncated"))
        if (
            value is ABSENT
            and cut
            and labelled_json(content_type)
            and starts_as_json(data[:256].decode("latin-1"))
        ):
            self._notes.add(ordinal, "answer not kept, because its JSON was cut short when it was saved")
            return None, ABSENT
        return data, value

    def _request_body(
        self, method: str, request: Json, content_type: str | None, headers: Headers, status: int | None
    ) -> tuple[Json, tuple[Upload, ...]]:
        """Raises Unusable when a body was sent that the record does not hold whole."""
        posted = request.get("postData")
        accepted = status is not None and status < 300
        if data := self._bodies.read(posted, header(headers, "content-encoding") or ""):
            body, uploads = parse_request(content_type, data)
            unparsed = type(body) is str and bool(uploads)
            # Had the client really sent this, the application would have refused it.
            if accepted and unparsed and _was_structured(content_type, body):
                raise Unusable("it was cut short or damaged when it was saved")
            return body, uploads
        if method in ("GET", "HEAD"):
            return ABSENT, ()
        params = list(_form_params(dig(posted, ["params"])))
        if not params:
            sizes = [number_of(request.get("bodySize")), number_of(header(headers, "content-length"))]
            stated = [size for size in sizes if size is not None and size >= 0]
            unstated = (
                sizes[1] is None and labelled_json(content_type) and (status == 201 or method == "PATCH")
            )
            if any(stated) or unstated or header(headers, "transfer-encoding"):
                raise Unusable("the recorder left it out")
            return ABSENT, ()
        if len(params) == 1 and starts_as_json(params[0][0]):
            return parse_request(content_type, params[0][0].encode("utf-8", "backslashreplace"))
        if media_type(content_type) == FORM and _still_encoded(params):
            return parse_query("&".join(f"{name}={value}" for name, value in params)), ()
        return gather(params), tuple(_param_uploads(posted["params"]))


def _was_structured(content_type: str | None, text: str) -> bool:
    """Whether a text that does not parse was sent as JSON or as a form. JSON Lines go by JSON's label too."""
    if labelled_json(content_type):
        return not (starts_as_json(text) and "}\n{" in text)
    return media_type(content_type) == "multipart/form-data"


def _still_encoded(params: list[tuple[str, Json]]) -> bool:
    """Chrome lists form fields as they were sent; other producers decode them."""
    joined = "".join(name + value for name, value in params)
    return "%" in joined and joined.isascii() and not any(mark in joined for mark in " &=@/:")
