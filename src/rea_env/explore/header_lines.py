"""Headers as a person or a sign-in command writes them."""

from __future__ import annotations

import re

_LINE = re.compile(r"([A-Za-z0-9!#$%&'*+.^_`|~-]+)[ \t]*:[ \t]*([^\x00-\x08\n-\x1f\x7f]*)")


def header_of(line: str) -> tuple[str, str] | None:
    """The lower-case name and the value in `Name: value`."""
    match = _LINE.fullmatch(line.strip())
    return (match[1].lower(), match[2]) if match else None
