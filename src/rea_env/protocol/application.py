"""The `/app` face: the application's own HTTP API."""

from __future__ import annotations

import re
from urllib.parse import quote, urlsplit

from rea_env.capture.bodies import labelled_json
from rea_env.capture.fields import header
from rea_env.conventions.hosts import Hosts
from rea_env.conventions.sign_in import PLACEHOLDER
from rea_env.protocol.messages import Request, Response
from rea_env.runtime.episode import Episode
from rea_env.runtime.faults import Unreliable

_HEADER_NAME = re.compile(r"[A-Za-z0-9-]+")
_HEADER_VALUE = re.compile(r"[!-~]+( +[!-~]+)*")
_SCRIPT = re.compile(r"(java|ecma|j|live)script|wasm", re.IGNORECASE)
_LINK_TARGET = re.compile(r"<([^<>]*)>")
_TEXT = re.compile(r"json|xml|^text/", re.IGNORECASE)
_PLACEHOLDER_COOKIE = re.compile(rf"[A-Za-z0-9_.-]+={PLACEHOLDER}")
# Whatever else a recording holds must not frame our response, set a cookie or open the server to a page.
_RESERVED = re.compile(
    r"connection|content-(encoding|length|type|security-policy)|date|keep-alive|refresh|set-cookie|trailer"
    r"|transfer-encoding|upgrade|x-content-type-options|(access-control|cross-origin|rea)-.*"
)
_INERT = (
    (b"x-content-type-options", b"nosniff"),
    (b"content-security-policy", b"sandbox; default-src 'none'"),
)


def respond(
    episode: Episode | Unreliable,
    request: Request,
    target: str,
    body: bytes,
    base: str,
    local_links: bool = False,
) -> Response:
    """Answer `target` as the application would, were it at the URL `base`."""
    hosts = episode.world.router.conventions.hosts
    sent = tuple(
        [(name.decode("latin-1"), value.decode("latin-1")) for name, value in request.headers.items()]
    )
    content_type = header(sent, "content-type") if body else None
    if local_links and labelled_json(content_type):
        body = hosts.recorded_urls(body, base)
    answer = episode.request(request.method, target, content_type, body, sent)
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
            value = _LINK_TARGET.sub(lambda link: f"<{_rebased(link[1], hosts, base)}>", value)
        elif name in ("location", "content-location"):
            value = _rebased(value, hosts, base)
        elif name == "set-cookie" and _PLACEHOLDER_COOKIE.fullmatch(value):
            headers.append((b"set-cookie", f"{value}; Path={urlsplit(base).path}".encode()))
        if _HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value) and not _RESERVED.fullmatch(name):
            headers.append((name.encode(), value.encode()))
    status = answer.status if answer.status in range(200, 600) else None
    has_links = local_links and _TEXT.search(answer.content_type or "json")
    content = hosts.local(answer.content, base) if has_links else answer.content
    return Response(status or 502, (content,), tuple(headers))


def _harmless_type(content_type: str) -> bytes:
    # The sandbox policy stops a page's scripts, but not another page from including a script of ours.
    if _SCRIPT.search(content_type.partition(";")[0]):
        return b"text/plain; charset=utf-8"
    return content_type.encode() if _HEADER_VALUE.fullmatch(content_type) else b"application/octet-stream"


def _rebased(url: str, hosts: Hosts, base: str) -> str:
    """A URL of the application, changed so that a client which follows it comes back to us."""
    if url.startswith("/") and not url.startswith("//"):
        return base + url
    address, mark, query = url.partition("?")
    return hosts.local(address.encode("utf-8", "replace"), base).decode() + mark + query
