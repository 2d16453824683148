"""The text templates of cases.

`<<name>>` is a saved value, `<<3*ab>>` is `ababab`, and `<<pad>>` is the run of `x` that gives a text its
stated size.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

import simplejson

from rea_env.jsonvalue import Json

_PAD = "<<pad>>"
_HOLE = re.compile(r"<<(?:(\w+)|(\d+)\*(.+?))>>", re.DOTALL)


def fill(template: str, values: Mapping[str, Json], size: int | None = None) -> str:
    """Fill the holes. A string is written as inside JSON quotes, and any other value as JSON.

    With `size`, the result has that many bytes of UTF-8: padded at `<<pad>>`, or else with trailing spaces.
    """

    def content(hole: re.Match[str]) -> str:
        name, count, repeated = hole.groups()
        if name is None:
            return str(repeated) * int(count)
        text = simplejson.dumps(values[name], separators=(",", ":"))
        return text[1:-1] if isinstance(values[name], str) else text

    before, marker, after = template.partition(_PAD)
    before, after = _HOLE.sub(content, before), _HOLE.sub(content, after)
    if size is None:
        return before + after
    missing = size - len((before + after).encode())
    if missing < 0:
        raise ValueError(f"the text is already over {size} bytes")
    return before + ("x" if marker else " ") * missing + after


def instantiate(tree: Json, row: Mapping[str, Json]) -> Json:
    """Put one row's values, as they are written, into every string of a case."""
    if isinstance(tree, dict):
        return {name: instantiate(value, row) for name, value in tree.items()}
    if isinstance(tree, list):
        return [instantiate(value, row) for value in tree]
    for name, value in row.items():
        hole = f"<<{name}>>"
        if tree == hole:
            tree = value
        elif isinstance(tree, str):
            tree = tree.replace(hole, str(value))
    return tree
