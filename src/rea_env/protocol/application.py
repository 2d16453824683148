"""The `/app` face: the application's own HTTP API."""

from __future__ import annotations

import re
from urllib.parse import quote

from rea_env.protocol.messages import Request, Response
from rea_env.runtime.episode import Episode

_HEADER_NAME = re.compile(r"[A-Za-z0-9-]+")
_HEADER_VALUE = re.compile(r"[!-~]+( +[!-~]+)*")
_SCRIPT = re.compile(r"(java|ecma|j|live)script|wasm", re.IGNORECASE)
_LINK_TARGET = re.compile(r"<([^<>]*)>")
# Whatever else a recording holds must not frame our response, set a cookie or open the server to a page.
_RESERVED = re.compile(
    r"connection|content-(encoding|length|type|security-policy)|keep-alive|refresh|set-cookie|trailer"
    r"|transfer-encoding|upgrade|x-content-type-options|(access-control|cross-origin|rea)-.*"
)
_INERT = (
    (b"x-content-type-options", b"nosniff"),
    (b"content-security-policy", b"sandbox; default-src 'none'"),
)


def respond(episode: Episode, request: Request, target: str, body: bytes, origin: str, base: str) -> Response:
    """Answer `target` as the application at `origin` would, were it at the URL `base`."""
    sent_type = request.headers.get(b"content-type")
    answer = episode.request(request.method, target, sent_type.decode("latin-1") if sent_type else None, body)
    headers = [(b"rea-source", answer.source.encode()), *_INERT]
    if answer.content_type:
        headers.append((b"content-type", _harmless_type(answer.content_type)))
    if answer.stale:
        headers.append((b"rea-stale", b"true"))
    if answer.approximate:
        names = (quote(name, safe="/[]*", errors="replace") for name in answer.approximate)
        headers.append((b"rea-approximate", ", ".join(names).strip().encode()))
    for name, value in answer.headers:
        name = name.lower()
        if name == "link":
            value = _LINK_TARGET.sub(lambda link: f"<{_rebased(link[1], origin, base)}>", value)
        elif name in ("location", "content-location"):
            value = _rebased(value, origin, base)
        if _HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value) and not _RESERVED.fullmatch(name):
            headers.append((name.encode(), value.encode()))
    status = answer.status if answer.status in range(200, 600) else None
    return Response(status or 502, (answer.content,), tuple(headers))


def _harmless_type(content_type: str) -> bytes:
    # The sandbox policy stops a page's scripts, but not another page from including a script of ours.
    if _SCRIPT.search(content_type.partition(";")[0]):
        return b"text/plain; charset=utf-8"
    return content_type.encode() if _HEADER_VALUE.fullmatch(content_type) else b"application/octet-stream"


def _rebased(url: str, origin: str, base: str) -> str:
    """A URL of the application, changed so that a client which follows it comes back to us."""
    path = url.removeprefix(origin)
    return base + path if path.startswith("/") and not path.startswith("//") else url
