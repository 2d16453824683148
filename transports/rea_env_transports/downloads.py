"""One https download. Kept apart from the other loads because httpx is slow to import."""

from __future__ import annotations

import ssl
import zlib
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing, suppress
from typing import TypeAlias

import anyio
import httpx

from rea_env.protocol.access import is_public
from rea_env.protocol.loads import Download, LoadFailure, too_large

#: From a host name to its addresses.
Resolver: TypeAlias = Callable[[str], Awaitable[Sequence[str]]]

_NETWORK = LoadFailure("network", "the host could not be reached over TLS, or broke off")
_NOT_PUBLIC = LoadFailure(
    "network", "the host has a loopback, private or link-local address, which needs REA_CONTROL_TOKEN"
)


async def download(load: Download, resolve: Resolver, tls: ssl.SSLContext | None) -> bytes | LoadFailure:
    with anyio.move_on_after(load.seconds):
        try:
            url = httpx.URL(load.url)
            addresses = await resolve(url.raw_host.decode())
            if load.public_only and not all(map(is_public, addresses)):
                return _NOT_PUBLIC
            # A bare transport follows no redirect, and uses no proxy that would resolve the name again.
            async with httpx.AsyncHTTPTransport(verify=tls or True) as transport:
                return await _fetch(transport, url, addresses, load.max_bytes)
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, zlib.error):
            return _NETWORK
    return LoadFailure("timeout", f"it took over {load.seconds:g} seconds")


async def _fetch(
    transport: httpx.AsyncHTTPTransport, url: httpx.URL, addresses: Sequence[str], max_bytes: int
) -> bytes | LoadFailure:
    headers = {b"host": url.netloc, b"accept": b"application/json", b"accept-encoding": b"identity"}
    for address in addresses:
        # Connect to the very address that was checked; the certificate must still name the host.
        request = httpx.Request(
            "GET",
            url.copy_with(host=address),
            headers=headers,
            extensions={"sni_hostname": url.raw_host.decode()},
        )
        with suppress(httpx.ConnectError):
            async with aclosing(await transport.handle_async_request(request)) as response:
                return await _read(response, max_bytes)
    return _NETWORK


async def _read(response: httpx.Response, max_bytes: int) -> bytes | LoadFailure:
    if response.has_redirect_location:
        return LoadFailure("network", "the host answered with a redirect, which is not followed")
    if not response.is_success:
        return LoadFailure("http-status", f"the host answered with status {response.status_code}")
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > max_bytes:
            return too_large(max_bytes)
    # Object stores send a file that was stored compressed as it is, whatever was asked for.
    if response.headers.get("content-encoding", "").lower() == "gzip":
        body[:] = zlib.decompressobj(wbits=16 + zlib.MAX_WBITS).decompress(body, max_bytes + 1)
    return bytes(body) if len(body) <= max_bytes else too_large(max_bytes)
