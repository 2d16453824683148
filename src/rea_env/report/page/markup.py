"""Markup as a tree, so that captured text can only ever be text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TypeAlias
from xml.etree.ElementTree import Element, tostring

Content: TypeAlias = "Element | str | Iterable[Content] | None"

# Control characters and direction overrides would hide or reorder the text around them.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def tag(element: str, /, *content: Content, **attributes: object) -> Element:
    """`class_` is the attribute `class`, and `text_anchor` is `text-anchor`."""
    spelled = {name.rstrip("_").replace("_", "-"): str(value) for name, value in attributes.items()}
    made = Element(element, spelled)
    _append(made, content)
    return made


def _append(parent: Element, content: Content) -> None:
    if isinstance(content, Element):
        parent.append(content)
    elif isinstance(content, str):
        if len(parent):
            parent[-1].tail = (parent[-1].tail or "") + content
        else:
            parent.text = (parent.text or "") + content
    else:
        for part in content or ():
            _append(parent, part)


def serialize(root: Element) -> bytes:
    text = tostring(root, encoding="unicode", method="html")
    return b"<!doctype html>\n" + _INVISIBLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode()
