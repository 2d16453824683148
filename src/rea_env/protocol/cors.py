"""Opening `/app`, and nothing else, to the pages of the origins that `--allow-origin` names."""

from __future__ import annotations

import re

from rea_env.protocol.messages import Request, Response

_APP = re.compile(r"(/episodes/[^/?]+)?/app([/?]|$)")
_TOKENS = re.compile(rb"[\w!#$%&'*+.^`|~, -]+")
_PREFLIGHT_SECONDS = b"600"


def admits(origins: frozenset[bytes], request: Request) -> bool:
    return request.headers.get(b"origin") in origins and _APP.match(request.target) is not None


def preflight(request: Request) -> Response | None:
    """The answer to an admitted page that asks whether it may send a request. It may send any."""
    if request.method != "OPTIONS" or b"access-control-request-method" not in request.headers:
        return None
    headers = [(b"access-control-max-age", _PREFLIGHT_SECONDS)]
    for asked, allowed in ((b"method", b"methods"), (b"headers", b"headers")):
        if _TOKENS.fullmatch(named := request.headers.get(b"access-control-request-" + asked, b"")):
            headers.append((b"access-control-allow-" + allowed, named))
    return Response(204, (), tuple(headers))


def opened(request: Request, response: Response) -> Response:
    """The response, with every header readable by the admitted page that asked."""
    added = (
        (b"access-control-allow-origin", request.headers[b"origin"]),
        (b"access-control-allow-credentials", b"true"),
        (b"access-control-expose-headers", b", ".join(dict.fromkeys(n for n, _ in response.headers))),
        (b"vary", b"origin"),
    )
    return response._replace(headers=response.headers + added)
