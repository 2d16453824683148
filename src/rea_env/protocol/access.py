"""Who may reach the server, who may control it, and what it may load for them."""

from __future__ import annotations

import hmac
import ipaddress
import re
from collections.abc import Iterable
from dataclasses import field
from functools import lru_cache
from urllib.parse import unquote_to_bytes, urlsplit

from rea_env.capture.urls import split_url
from rea_env.errors import ConfigurationInvalid
from rea_env.frozen import frozen
from rea_env.protocol import cors
from rea_env.protocol.messages import Request
from rea_env.protocol.refusals import Forbidden, Unauthorized

LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "::1"})
DEFAULT_LOAD_DIR = "/data"

_AUTHORITY = re.compile(rb"(?:\[([0-9A-Fa-f:.]+)\]|([A-Za-z0-9_.~-]+))(?::\d*)?")
_PUBLIC_URL = re.compile(r"https?://([^/]+)[A-Za-z0-9_.~%/:@+=-]*")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_ALLOW_IT = "Use the address that the server logged, or add the name to MCP_ALLOWED_HOSTS."


@lru_cache(maxsize=64)
def _host_name(authority: bytes) -> str | None:
    match = _AUTHORITY.fullmatch(authority)
    return (match[1] or match[2]).decode().lower() if match else None


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """The address that `name` spells; for an IPv6 address that stands for an IPv4 one, the latter."""
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return None
    if isinstance(address, ipaddress.IPv4Address):
        return address
    if address in _NAT64:
        return ipaddress.IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def is_loopback(name: str) -> bool:
    address = _address(name)
    return address is not None and address.is_loopback


def is_public(name: str) -> bool:
    """Whether an address is none of loopback, private, link-local, multicast and reserved."""
    address = _address(name)
    if address is None or getattr(address, "is_site_local", False):
        return False
    return address.is_global and not address.is_multicast and not address.is_reserved


def _invalid(setting: str, message: str, remedy: str) -> ConfigurationInvalid:
    return ConfigurationInvalid(message, remedy, {"settings": [{"setting": setting}]})


def _allowed_name(entry: str) -> str:
    name = entry.lower() if entry == "*" or _address(entry) else _host_name(entry.encode("ascii", "replace"))
    if name is None:
        raise _invalid(
            "MCP_ALLOWED_HOSTS",
            f"The allowed host {entry!r} is not a host name.",
            "List names such as localhost,env.example, without a scheme.",
        )
    return name


def _allowed_origin(entry: str) -> bytes:
    url = split_url(entry)
    if url is None or url.path != "/" or url.query is not None or not entry.isascii():
        raise _invalid(
            "--allow-origin",
            f"The allowed origin {entry!r} is not an origin.",
            "Give a scheme, a host and any port, such as http://localhost:5173.",
        )
    return url.origin.encode()


@frozen
class Access:
    """The access rules of one server. The defaults are the closed ones."""

    #: The names that Host and Origin may carry.
    hosts: frozenset[str] = LOOPBACK_NAMES
    any_host: bool = False
    #: Whether only this machine can connect.
    loopback: bool = False
    control_token: str | None = field(default=None, repr=False)
    load_dir: str = DEFAULT_LOAD_DIR
    #: The base of the URLs that the server returns, without a trailing slash.
    public_url: str | None = None
    #: The origins whose pages may call `/app`.
    app_origins: frozenset[bytes] = frozenset()
    #: Whether the application's URLs in the bodies of `/app` point at this server.
    local_links: bool = False

    @classmethod
    def configure(
        cls,
        *,
        loopback: bool,
        allowed_hosts: Iterable[str],
        control_token: str | None = None,
        load_dir: str = DEFAULT_LOAD_DIR,
        public_url: str | None = None,
        app_origins: Iterable[str] = (),
        local_links: bool = False,
    ) -> Access:
        """Check settings as a user gave them. The allowed host `*` stands for any."""
        hosts = {_allowed_name(entry) for entry in allowed_hosts}
        if control_token is not None and not re.fullmatch(r"[!-~]+", control_token):
            raise _invalid(
                "REA_CONTROL_TOKEN",
                "The control token is blank, or has a character that a header cannot carry.",
                "Set REA_CONTROL_TOKEN to printable ASCII without spaces, or unset it.",
            )
        if public_url is not None:
            match = _PUBLIC_URL.fullmatch(public_url)
            name = match and _host_name(match[1].encode("ascii", "replace"))
            if not name:
                raise _invalid(
                    "--public-url",
                    "The public URL is not an http or https URL without credentials, query and fragment.",
                    "Give one such as https://env.example/library.",
                )
            hosts.add(name)
            public_url = public_url.rstrip("/")
        return cls(
            frozenset(hosts - {"*"}),
            "*" in hosts,
            loopback,
            control_token,
            load_dir,
            public_url,
            frozenset(map(_allowed_origin, app_origins)),
            local_links,
        )

    @property
    def trusted(self) -> bool:
        """Whether all who reach the control routes are the server's operator."""
        return self.loopback or self.control_token is not None

    def require_trust(self) -> None:
        if not self.trusted:
            raise _invalid(
                "REA_CONTROL_TOKEN",
                "Tasks cannot be served beyond loopback without a control token: an agent could write its "
                "own reward.",
                "Set REA_CONTROL_TOKEN, and send it from the trainer as a bearer token.",
            )

    def check_site(self, request: Request) -> None:
        """Refuse what a web page on another site could make a browser send."""
        headers = request.headers
        host = _host_name(headers[b"host"]) if b"host" in headers else ""
        # Every browser sends Host, and an HTTP/1.0 probe may not.
        if host not in self.hosts and host != "" and not (self.any_host and host):
            raise Forbidden("The Host header names a host that this server does not serve.", _ALLOW_IT)
        if (
            b"origin" in headers
            and not self._is_own(headers[b"origin"], host)
            and not cors.admits(self.app_origins, request)
        ):
            raise Forbidden("The Origin header names another site.", _ALLOW_IT)

    def _is_own(self, origin: bytes, host: str | None) -> bool:
        name = _host_name(origin.partition(b"://")[2])
        if name is None or name in self.hosts:
            return name is not None
        # Under DNS rebinding the two headers agree as well, but only on a name in the public DNS.
        return name == host and ("." not in name or _address(name) is not None)

    def check_control(self, request: Request) -> None:
        if self.control_token is None:
            return
        scheme, _, credentials = request.headers.get(b"authorization", b"").partition(b" ")
        offered = [credentials.strip()] if scheme.lower() == b"bearer" else []
        for pair in request.target.partition("?")[2].split("&"):
            name, _, value = pair.partition("=")
            if name == "token":
                offered.append(unquote_to_bytes(value))
        if not any(hmac.compare_digest(token, self.control_token.encode()) for token in offered):
            raise Unauthorized(
                "This route needs the control token.",
                "Send REA_CONTROL_TOKEN's value as `Authorization: Bearer TOKEN`, or as `?token=TOKEN`.",
            )

    def base_url(self, request: Request) -> str:
        """The URL at which the sender of `request` reaches the server."""
        host = request.headers.get(b"host", b"localhost").decode()
        return self.public_url or f"{request.scheme}://{host}{request.prefix}"

    def base_path(self, request: Request) -> str:
        return urlsplit(self.public_url).path if self.public_url else request.prefix
