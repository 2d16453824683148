"""Writes a position as a cursor, and finds the position that a cursor names."""

from __future__ import annotations

import base64
import re
from collections.abc import Sequence

from rea_env.errors import NotLearned
from rea_env.jsonvalue import Json, text_of
from rea_env.model.query import Comparison, Cursor, Field, Fixed, Order
from rea_env.runtime.query.comparing import number_of
from rea_env.runtime.query.table import Table

_LABEL = re.compile(r'("\w+": ?"?|\b\w+=)$')


def encode(text: str, encoding: str) -> Json:
    data = text.encode("utf-8", "replace")
    if encoding == "base64":
        return base64.b64encode(data).decode()
    if encoding == "base64url":
        return base64.urlsafe_b64encode(data).decode().rstrip("=")
    if encoding == "number":
        return number_of(text)
    return data.hex() if encoding == "hex" else text


def decode(cursor: Json, encoding: str) -> str | None:
    text = text_of(cursor)
    try:
        if encoding.startswith("base64"):
            return base64.b64decode(text.rstrip("=") + "=" * (-len(text.rstrip("=")) % 4), b"-_").decode()
        return bytes.fromhex(text).decode() if encoding == "hex" else text
    except ValueError:
        return None


def cursor_at(cursor: Cursor, position: int, matched: Sequence[int], table: Table) -> Json:
    """The cursor with which a list resumes at `position`, or None when no row can name it."""
    for text, known in cursor.known:
        if known == position and cursor.holds == "opaque":
            return text
    if cursor.holds in ("position", "opaque"):
        value = position + cursor.plus
    else:
        index = position - (cursor.holds == "previous_row")
        values = table.cell(cursor.field, matched[index]) if 0 <= index < len(matched) else ()
        if not values:
            return None
        value = values[0]
    return encode(cursor.prefix + text_of(value) + cursor.suffix, cursor.encoding)


def _held(cursor: Cursor, sent: Json) -> str | None:
    text = decode(sent, cursor.encoding) or ""
    # Found by its label, the value is also read from cursors whose other members differ, such as a nonce.
    if label := _LABEL.search(cursor.prefix):
        value = re.search(re.escape(label[0]) + r'([^",}&\]]+)', text)
        return value[1] if value else None
    framed = text.startswith(cursor.prefix) and text.endswith(cursor.suffix)
    return text.removeprefix(cursor.prefix).removesuffix(cursor.suffix) if framed else None


def _place_among(number: Json, field: Field, matched: Sequence[int], table: Table) -> int | None:
    """Where a number would stand among matches that rise or fall by it."""
    keys: list[Json] = [number_of(each) for cell in table.cells(field, matched) for each in cell]
    if number is None or None in keys or not 1 < len(keys) == len(matched):
        return None
    if keys == sorted(keys):
        return sum(key < number for key in keys)
    return sum(key > number for key in keys) if keys == sorted(keys, reverse=True) else None


def position_of(cursor: Cursor, sent: Json, matched: Sequence[int], table: Table) -> int:
    for known, position in cursor.known:
        if known == sent:
            return position
    value = _held(cursor, sent)
    if cursor.holds in ("position", "opaque"):
        number = number_of(value)
        if type(number) is int and number >= cursor.plus:
            return number - cursor.plus
    elif value is not None:
        equal, _ = table.find(Fixed(Comparison((cursor.field,)), value), (), (), Order())
        named = [index for index in equal if value in map(text_of, table.cell(cursor.field, index))]
        if listed := [index for index in named if index in matched]:
            # A field that many rows share, such as a date, names the first of them.
            first = listed[0] if len(listed) == 1 else next(filter(set(listed).__contains__, matched))
            return matched.index(first) + (cursor.holds == "previous_row")
        # A row that was deleted or is filtered out still marks a place in a list that runs by its number.
        is_ours = named or cursor.encoding not in ("plain", "number")
        if is_ours and (place := _place_among(number_of(value), cursor.field, matched, table)) is not None:
            return place
    raise NotLearned(
        "The cursor names no place in this list", "Use a cursor from the previous page's answer."
    )
