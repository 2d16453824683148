"""JSON files as editors, shells and Windows save them."""

from __future__ import annotations

import json
import re
import sys

from rea_env.jsonvalue import Json, JsonError, loads

#: A HAR may be deeper than any other JSON we read: Chrome nests a request's call stack hundreds of levels.
_SAFE_RECURSION = 3000
_HABITS = {
    "a comment": re.compile(r"//|/\*|#"),
    "a Markdown code fence": re.compile("```"),
    "a trailing comma": re.compile(r",\s*[\]}]"),
    "a NaN or an Infinity": re.compile("NaN|-?Infinity"),
    "a single quote": re.compile("'"),
}
_STRING_OR_NON_NUMBER = re.compile(r'("[^"\\]*+(?:\\.[^"\\]*+)*+"?)|NaN|-?Infinity', re.S)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_WINDOWS_1252 = {
    chr(0xDC00 + byte): bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)
}


class NotQuiteJson(JsonError):
    """JSON with a habit of another language, which the message names."""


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


def parse_file_text(text: str, *, depth: int | None = None) -> Json:
    """The one JSON value in a file's text, by default as deep as the stack allows. Raises JsonError."""
    if depth is None:
        # Measuring the depth costs more than parsing, and is needed only where the stack is not guarded.
        depth = len(text) if sys.getrecursionlimit() <= _SAFE_RECURSION else _SAFE_RECURSION
    if text.endswith(("\x00", "\x1a")):
        # DOS tools end a file with Ctrl-Z, and some writers pad it with NUL.
        text = text.rstrip("\x00\x1a \t\r\n")
    try:
        return loads(text, depth=depth)
    except RecursionError as error:
        raise JsonError("it is nested too deeply") from error
    except JsonError as error:
        position = getattr(error.__cause__, "pos", 0)
        for habit, pattern in _HABITS.items():
            if pattern.match(text, position):
                raise NotQuiteJson(str(error).replace("a syntax error", habit)) from error
        raise


def without_non_numbers(text: str) -> str:
    """Python writes a timing that it does not know as NaN, where JSON has null."""
    return _STRING_OR_NON_NUMBER.sub(lambda match: match[1] or "null", text)
