"""Leading a walker through the bytes of one body."""

from __future__ import annotations

from contextlib import suppress

from rea_env.capture.bodies import body_text
from rea_env.capture.compression import Corrupt, TooLarge, codec_by_magic, decompress
from rea_env.limits import LIMITS
from rea_env.scrub.judge import Place
from rea_env.scrub.walker import Walker

_MEDIA = ("image/", "font/", "audio/", "video/", "application/wasm")


def unpacked(data: bytes) -> bytes:
    """What a body holds when it is compressed, whether or not a header says so."""
    if codec := codec_by_magic(data):
        with suppress(Corrupt, TooLarge):
            return decompress(data, codec, LIMITS.cited_body_bytes)
    return data


def walk_body(walker: Walker, data: bytes, content_type: str | None, place: Place) -> bytes:
    """The same bytes when nothing was replaced; otherwise uncompressed, and in UTF-8 if they are text."""
    plain = unpacked(data)
    if (text := body_text(content_type, plain)) is not None:
        walked = walker.text(text, place)
        return data if walked == text else walked.encode("utf-8", "backslashreplace")
    text = plain.decode("latin-1")
    walked = (walker.literal if (content_type or "").startswith(_MEDIA) else walker.text)(text, place)
    return data if walked == text else walked.encode("latin-1", "backslashreplace")
