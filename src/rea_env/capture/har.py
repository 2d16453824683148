"""Exchanges from the records of a HAR's Evidence. Any member may be missing, null or of another type."""

from __future__ import annotations

from collections.abc import Iterator

from rea_env.capture.bodies import (
    FORM,
    labelled_json,
    media_type,
    parse_request_body,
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
from rea_env.capture.urls import gather, parse_query, split_url
from rea_env.jsonvalue import ABSENT, Json, dig
from rea_env.limits import MIB

#: What browsers write where they know no type.
_NO_TYPE = ("", "x-unknown", "application/x-unknown-content-type")


def _content_type(holder: Json, headers: Headers) -> str | None:
    labels = (string_at(holder, "mimeType"), header(headers, "content-type"))
    return next((label for label in labels if media_type(label) not in _NO_TYPE), None)


def _form_params(params: Json) -> Iterator[tuple[str, Json]]:
    for param in params if type(params) is list else ():
        if name := string_at(param, "name"):
            yield name, string_at(param, "fileName") or string_at(param, "value") or ""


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
            request_body=self._request_body(ordinal, method, posted, request_content_type, request_headers),
            status=status,
            content_type=content_type,
            response_headers=response_headers,
            response_bytes=data,
            response_json=value,
            request_headers=request_headers,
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
        self, ordinal: int, method: str, posted: Json, content_type: str | None, headers: Headers
    ) -> Json:
        try:
            data = self._bodies.read(posted, header(headers, "content-encoding") or "")
        except Unusable as error:
            self._notes.add(ordinal, f"request body not kept, because {error}")
            return ABSENT
        if data:
            return parse_request_body(content_type, data)
        params = list(_form_params(dig(posted, ["params"])))
        if not params or method in ("GET", "HEAD"):
            return ABSENT
        if len(params) == 1 and starts_as_json(params[0][0]):
            return parse_request_body(content_type, params[0][0].encode("utf-8", "backslashreplace"))
        if media_type(content_type) == FORM and _still_encoded(params):
            return parse_query("&".join(f"{name}={value}" for name, value in params))
        return gather(params)


def _still_encoded(params: list[tuple[str, Json]]) -> bool:
    """Chrome lists form fields as they were sent; other producers decode them."""
    joined = "".join(name + value for name, value in params)
    return "%" in joined and joined.isascii() and not any(mark in joined for mark in " &=@/:")
