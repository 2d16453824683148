"""A body's bytes, from the many ways in which HAR producers store them."""

from __future__ import annotations

import base64
import re

from rea_env.capture.bodies import body_text, media_type
from rea_env.capture.compression import CODECS, Corrupt, TooLarge, codec_by_magic, decompress
from rea_env.capture.container import too_large
from rea_env.jsonvalue import Json, JsonError, dig, loads
from rea_env.limits import LIMITS, MIB

_WHITESPACE = re.compile(r"\s+")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_URL_SAFE = str.maketrans("-_", "+/")
_BINARY_TYPE = re.compile(
    r"(image|audio|video|font)/.*|application/(pdf|zip|gzip|wasm|octet-stream|vnd\..*|x-.*)"
)
_MAGIC = (
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"GIF8",
    b"RIFF",
    b"%PDF",
    b"PK\x03\x04",
    b"\x1f\x8b",
    b"\0asm",
    b"wOF",
)
_ENCODED = re.compile(r"(?:data:[^,]*;base64,)?([\w+/=\s-]{16,})", re.A)


class Unusable(ValueError):
    """A body was stored, but cannot be recovered. The message says why."""


def attachment_name(holder: Json) -> str | None:
    """The separate file in which Playwright keeps a body, when the body is not in the HAR too."""
    if type(holder) is not dict or holder.get("text"):
        return None
    name = holder.get("_file") or holder.get("_sha1")
    return name if type(name) is str else None


def from_base64(text: str) -> bytes | None:
    """Either alphabet, padded or not, in lines or not. None when the text is not base64."""
    compact = _WHITESPACE.sub("", text).rstrip("=").translate(_URL_SAFE)
    try:
        return base64.b64decode(compact + "=" * (-len(compact) % 4), validate=True)
    except ValueError:
        return None


def _from_hex(text: str) -> bytes | None:
    try:
        return bytes.fromhex(text)
    except ValueError:
        return None


def _from_chunks(text: str, encoding: Json) -> bytes | None:
    """Polly.js stores a binary body as a JSON array of hexadecimal or base64 chunks."""
    try:
        chunks = loads(text)
    except JsonError:
        return None
    decode = from_base64 if encoding == "base64" else _from_hex
    parts = [decode(chunk) if type(chunk) is str else None for chunk in chunks]
    return None if None in parts else b"".join(filter(None, parts))


def _is_text(data: bytes) -> bool:
    text = body_text(None, data)
    return text is not None and not _CONTROL.search(text)


def _unlabelled_binary(text: str, holder: Json) -> bytes | None:
    """The bytes of an image or the like that was stored as hex or base64, with no `encoding` to say so."""
    flagged = bool(holder.get("_isBinary"))
    if not (flagged or _BINARY_TYPE.fullmatch(media_type(str(holder.get("mimeType"))))):
        return None
    encoded = _ENCODED.fullmatch(text)
    data = encoded and (_from_hex(encoded[1]) or from_base64(encoded[1]))
    if not data:
        return None
    # A token or a checksum may be served as octet-stream too, and decodes as well as any.
    is_media = not str(holder.get("mimeType")).startswith("application/")
    return data if flagged or is_media or holder.get("size") == len(data) or data.startswith(_MAGIC) else None


class BodyReader:
    """Recovers the bodies of one capture, within one budget for all that they unpack to."""

    def __init__(self) -> None:
        self._room = LIMITS.capture_bytes

    def read(self, holder: Json, content_encoding: str) -> bytes | None:
        """The bytes in a `content` or `postData` object; None when it has no text. Raises Unusable."""
        text = dig(holder, ["text"])
        if type(text) is not str:
            return None
        encoding = str(holder.get("encoding") or holder.get("_encoding") or "").lower()
        names = (name.strip().removeprefix("x-") for name in reversed(content_encoding.lower().split(",")))
        codecs = [name for name in names if name in CODECS]
        if text.startswith('["') and (codecs or encoding or holder.get("_isBinary")):
            # A real array of hexadecimal ids looks the same, but is neither labelled binary nor unpacks.
            data = _from_chunks(text, encoding)
            if data and (
                encoding in ("base64", "hex") or holder.get("_isBinary") or self._unpacks(data, codecs)
            ):
                return self._unpacked(data, codecs)
        decode = {"base64": from_base64, "hex": _from_hex}.get(encoding)
        if decode and (data := decode(text)) is not None:
            return self._unpacked(data, codecs)
        if data := _unlabelled_binary(text, holder):
            return self._unpacked(data, codecs)
        if codecs and text.startswith("H4sI") and (data := from_base64(text)):
            return self._unpacked(data, codecs)
        if text.startswith("\x1f") and codecs:
            return self._unpacked(text.encode("latin-1", "replace"), codecs)
        return text.encode("utf-8", "backslashreplace")

    def _unpacks(self, data: bytes, codecs: list[str]) -> bool:
        try:
            return self._unpacked(data, codecs) != data
        except Unusable:
            return bool(codec_by_magic(data))

    def _unpacked(self, data: bytes, codecs: list[str]) -> bytes:
        """Most producers decompress a body and keep its Content-Encoding header; some do neither."""
        for declared in codecs:
            magic = codec_by_magic(data)
            if not magic and (declared in ("gzip", "zstd") or _is_text(data)):
                continue
            try:
                data = self._decompress(data, magic or declared)
            except Corrupt as error:
                if magic:
                    raise Unusable(f"its {magic} stream is damaged or cut short") from error
        return data

    def _decompress(self, data: bytes, codec: str) -> bytes:
        limit = LIMITS.cited_body_bytes
        try:
            data = decompress(data, codec, limit)
        except TooLarge as error:
            self._spend(limit)
            raise Unusable(f"it unpacks to more than {limit // MIB} MiB") from error
        self._spend(len(data))
        return data

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise too_large("The capture")
