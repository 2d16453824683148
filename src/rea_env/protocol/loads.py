"""What `data/add` accepts, and the I/O that it asks of a transport."""

from __future__ import annotations

import binascii
import re
from collections.abc import Callable
from typing import Literal, TypeAlias
from urllib.parse import unquote, urlsplit

from rea_env.frozen import frozen
from rea_env.jsonvalue import Json
from rea_env.limits import Limits
from rea_env.protocol.access import Access
from rea_env.protocol.jsonrpc import SERVER_ERROR, RpcError, invalid_params

Reason: TypeAlias = Literal[
    "not-found",
    "permission",
    "not-regular-file",
    "changed",
    "read-failed",
    "timeout",
    "http-status",
    "network",
    "too-large",
]

_NOT_IN_URL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


@frozen
class FileLoad:
    """Read a regular file."""

    path: str
    max_bytes: int
    #: The folder that must hold the file once links are resolved, if any must.
    beneath: str | None


@frozen
class Download:
    """Fetch an https URL, following no redirect."""

    url: str
    max_bytes: int
    seconds: float
    #: Whether every address of the host must pass `access.is_public`.
    public_only: bool


@frozen
class LoadFailure:
    reason: Reason
    #: What went wrong, in words that hold nothing of the URL or the content.
    cause: str


@frozen
class Computation:
    """Long work that touches nothing of the server's. Call `run` where it stops no other request."""

    run: Callable[[], None]


Load: TypeAlias = FileLoad | Download | Computation
#: A computation's is None.
Outcome: TypeAlias = bytes | LoadFailure | None


def too_large(max_bytes: int) -> LoadFailure:
    return LoadFailure("too-large", f"the document is over {max_bytes} bytes")


def failure_error(load: Load, failure: LoadFailure) -> RpcError:
    data = {"reason": failure.reason}
    if isinstance(load, Download) and failure.reason != "too-large":
        return RpcError(SERVER_ERROR, f"the download failed: {failure.cause}", data)
    return invalid_params(f"the file was not loaded: {failure.cause}", data)


def read_part(params: Json, access: Access, limits: Limits) -> dict[str, Json] | bytes | FileLoad | Download:
    """The document that `data/add` was given: as a value, as text, or as the load that fetches it."""
    parts = params.get("parts") if type(params) is dict else None
    if type(parts) is not list or len(parts) != 1 or type(parts[0]) is not dict:
        raise invalid_params("parts must hold exactly one data or file part")
    kind, data, file = map(parts[0].get, ("kind", "data", "file"))
    if kind == "data" and type(data) is dict:
        return data
    if kind != "file" or type(file) is not dict:
        raise invalid_params(
            'the part must be {"kind": "data", "data": {…}} or {"kind": "file", "file": {…}}'
        )
    if file.get("mimeType") not in (None, "application/json"):
        raise invalid_params("a file's mimeType must be application/json")
    content, uri = file.get("bytes"), file.get("uri")
    if type(content) is str and uri is None:
        try:
            return binascii.a2b_base64(content, strict_mode=True)
        except ValueError as error:
            raise invalid_params("a file's bytes must be base64") from error
    if type(uri) is str and content is None:
        return _load_of(uri, access, limits)
    raise invalid_params("a file must carry either bytes or a uri, as a string")


def _load_of(uri: str, access: Access, limits: Limits) -> FileLoad | Download:
    try:
        url = urlsplit(uri)
        path = unquote(url.path, errors="strict")
        malformed = url.port == 0 or _NOT_IN_URL.search(uri)
    except ValueError:
        malformed = True
    if malformed:
        raise invalid_params("the uri is not a URL")
    if url.scheme == "https" and url.hostname and "@" not in url.netloc:
        return Download(uri, limits.state_bytes, limits.download_seconds, not access.trusted)
    if url.scheme != "file":
        raise invalid_params("the uri must be a file:// URL, or an https:// URL without credentials")
    # Two leading slashes of either kind name a network share on Windows.
    if url.netloc.lower() not in ("", "localhost") or not re.fullmatch(r"/(?![/\\])[^\x00]*", path):
        raise invalid_params("a file:// uri must name an absolute path on the server's own machine")
    return FileLoad(path, limits.state_bytes, None if access.trusted else access.load_dir)
