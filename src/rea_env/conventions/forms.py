"""An HTML form's post, which a redirect acknowledges.

POST /boats label=Rail  ->  302 Location: /boats    is a write
POST /boats label=      ->  200 with the form again    is a refusal, in a page that we cannot read
"""

from __future__ import annotations

import re
from dataclasses import replace

from rea_env.capture.bodies import media_type
from rea_env.capture.exchange import Exchange
from rea_env.capture.fields import header
from rea_env.conventions.request import READING
from rea_env.jsonvalue import ABSENT

_SIGN_IN_PAGE = re.compile(r"/(log|sign)[_-]?in\b", re.I)


def is_redirect(exchange: Exchange) -> bool:
    return exchange.method not in READING and exchange.status in (302, 303)


def is_acknowledged(exchange: Exchange) -> bool:
    """A redirect to the sign-in page says that nothing was done."""
    return is_redirect(exchange) and not _SIGN_IN_PAGE.search(
        header(exchange.response_headers, "location") or ""
    )


def without_page(exchange: Exchange) -> Exchange:
    """The HTML of a redirect only repeats its Location."""
    if is_redirect(exchange) and exchange.response_json is ABSENT and exchange.response_bytes != b"":
        return replace(exchange, response_bytes=b"")
    return exchange


def did_nothing(exchange: Exchange) -> bool:
    """For a record of a route whose other posts were acknowledged by redirects."""
    shows_the_form = exchange.status == 200 and media_type(exchange.content_type) == "text/html"
    return shows_the_form or (is_redirect(exchange) and not is_acknowledged(exchange))
