"""Decompression that stops at a limit, for whole files and for single bodies."""

from __future__ import annotations

import io
import zlib
from collections.abc import Callable, Iterator
from typing import Protocol

from rea_env.limits import MIB

_MAGIC = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"BZh": "bzip2",
    b"\xfd7zXZ\x00": "xz",
}
#: Longer output is measured before any of it is kept, so that a bomb costs time but no memory.
_KEPT_UNMEASURED = 32 * MIB


class Corrupt(ValueError):
    """The stream is damaged, cut short, or not in the named format."""


class TooLarge(ValueError):
    """The stream unpacks to more than the limit."""


class _Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def codec_by_magic(data: bytes) -> str | None:
    return next((codec for magic, codec in _MAGIC.items() if data.startswith(magic)), None)


def chunks_of(stream: _Readable) -> Iterator[bytes]:
    return iter(lambda: stream.read(MIB), b"")


def _gzip(data: bytes) -> Iterator[bytes]:
    import gzip

    return chunks_of(gzip.GzipFile(fileobj=io.BytesIO(data)))


def _bzip2(data: bytes) -> Iterator[bytes]:
    import bz2

    return chunks_of(bz2.BZ2File(io.BytesIO(data)))


def _xz(data: bytes) -> Iterator[bytes]:
    import lzma

    return chunks_of(lzma.LZMAFile(io.BytesIO(data)))


def _deflate(data: bytes) -> Iterator[bytes]:
    # Servers disagree on whether "deflate" has the zlib header.
    has_header = data[:1] == b"\x78" and int.from_bytes(data[:2]) % 31 == 0
    stream = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    while not stream.eof:
        chunk = stream.decompress(data, MIB)
        data = stream.unconsumed_tail
        if not (chunk or data or stream.eof):
            raise EOFError
        yield chunk


def _brotli(data: bytes) -> Iterator[bytes]:
    import brotli

    stream = brotli.Decompressor()
    yield stream.process(data, output_buffer_limit=MIB)
    while not stream.is_finished():
        if not (chunk := stream.process(b"", output_buffer_limit=MIB)):
            raise EOFError
        yield chunk


def _zstd(data: bytes) -> Iterator[bytes]:
    import zstandard

    # This decoder has no output limit, but 256 bytes of input give at most 8 MiB.
    stream = zstandard.ZstdDecompressor().decompressobj()
    for start in range(0, len(data), 256):
        pending = data[start : start + 256]
        while pending:
            if stream.eof:
                stream = zstandard.ZstdDecompressor().decompressobj()
            yield stream.decompress(pending)
            pending = stream.unused_data if stream.eof else b""
    if not stream.eof:
        raise EOFError


CODECS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
    "bzip2": _bzip2,
    "xz": _xz,
}


def collect(open_chunks: Callable[[], Iterator[bytes]], limit: int) -> bytes:
    """All of a stream that can be opened twice. Raises TooLarge or Corrupt."""
    kept: list[bytes] = []
    size = 0
    try:
        for chunk in open_chunks():
            size += len(chunk)
            if size > limit:
                raise TooLarge
            if size <= _KEPT_UNMEASURED:
                kept.append(chunk)
        return b"".join(kept if size <= _KEPT_UNMEASURED else open_chunks())
    except (TooLarge, MemoryError):
        raise
    except Exception as error:  # Each codec has its own error classes, and they share no base.
        raise Corrupt from error


def decompress(data: bytes, codec: str, limit: int) -> bytes:
    return collect(lambda: CODECS[codec](data), limit)
