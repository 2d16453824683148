"""Several origins behind one `/app`, and the URLs that name them.

Every origin is reached beneath its host name: `/app/chores.example.test/api/items`. The name may be left
out, except where an earlier origin has paths of the same family (`/api/items...`).
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import field, replace

from rea_env.capture.exchange import Exchange
from rea_env.conventions.request import Request, family
from rea_env.frozen import frozen


def _mount(origin: str) -> str:
    return "/" + origin.partition("://")[2]


@frozen
class Hosts:
    #: Each origin, the main one first, with those of its path families that an earlier one has too.
    colliding: Mapping[str, frozenset[str]] = field(default_factory=dict)

    def _path(self, origin: str, path: str) -> str:
        return _mount(origin) + path if family(path) in self.colliding.get(origin, ()) else path

    def recorded(self, exchange: Exchange) -> Exchange:
        path = self._path(exchange.origin, exchange.path)
        return exchange if path == exchange.path else replace(exchange, path=path)

    def served(self, request: Request) -> Request:
        for origin in self.colliding if len(self.colliding) > 1 else ():
            if request.path.startswith(f"{_mount(origin)}/"):
                return request._replace(path=self._path(origin, request.path.removeprefix(_mount(origin))))
        return request

    def local(self, text: bytes, base: str) -> bytes:
        """`text` with every URL of the application pointed at `base`, also where JSON escapes its slashes."""
        for origin, colliding in self.colliding.items():
            text = _replaced(text, origin, base + _mount(origin) if colliding else base)
        return text

    def recorded_urls(self, text: bytes, base: str) -> bytes:
        """The reverse of `local`, for a client that sends a link back."""
        for origin, colliding in reversed(list(self.colliding.items())):
            if colliding or origin == next(iter(self.colliding)):
                text = _replaced(text, base + _mount(origin) if colliding else base, origin)
        return text


def _replaced(text: bytes, old: str, new: str) -> bytes:
    for slash in (b"/", b"\\/"):
        before, after = (url.encode("utf-8", "replace").replace(b"/", slash) for url in (old, new))
        if before in text:
            # `https://app.test` is not the start of `https://app.test.example` or `https://app.test:8443`.
            text = re.sub(re.escape(before) + rb"(?![\w@-]|[.:]\w)", after.replace(b"\\", b"\\\\"), text)
    return text


def find_hosts(calls: Sequence[Exchange], origins: Sequence[str]) -> Hosts:
    colliding, taken = {}, set[str]()
    for origin in origins:
        own = {family(call.path) for call in calls if call.origin == origin}
        colliding[origin] = frozenset(own & taken)
        taken |= own
    return Hosts(colliding)
