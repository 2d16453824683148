"""JSON files as editors, shells and Windows save them."""

from __future__ import annotations

import json
import re

from rea_env.jsonvalue import Json, JsonError, loads

#: Chrome nests the call stack that started a request hundreds of levels deep.
_FILE_DEPTH = 700
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_WINDOWS_1252 = {
    chr(0xDC00 + byte): bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)
}


def decode_text(data: bytes) -> str:
    """Text from UTF-8, -16 or -32, marked or not. Bytes that are not UTF-8 are read as Windows-1252."""
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding, "surrogatepass")
    except UnicodeDecodeError:
        if encoding.startswith("utf-8"):
            escaped = data.decode("utf-8", "surrogateescape")
            text = _STRAY_BYTE.sub(lambda stray: _WINDOWS_1252[stray[0]], escaped)
        else:
            text = data.decode(encoding, "replace")
    return text.lstrip("\ufeff")


def parse_file_text(text: str, *, depth: int = _FILE_DEPTH) -> Json:
    """The one JSON value in a file's text. Raises JsonError."""
    try:
        # DOS tools end a file with Ctrl-Z, and some writers pad it with NUL.
        return loads(text.rstrip("\x00\x1a \t\r\n") if text.endswith(("\x00", "\x1a")) else text, depth=depth)
    except RecursionError as error:
        raise JsonError("it is nested too deeply") from error
