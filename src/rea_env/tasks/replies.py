"""The parts of a reply in which a model puts its answer. They are found without knowing that answer."""

from __future__ import annotations

import re
from collections.abc import Iterator

_MARKED = re.compile(
    r"^[ \t*_#>-]*(?:final )?answer[*_]*:(?:(?=.*[^\W_])(?P<line>.*)|(?=(?P<rest>(?s:.{0,10000}))))"
    r"|<answer>(?P<tagged>[^<]*)</answer>"
    r"|\\boxed\{(?P<boxed>(?:[^{}]|\{[^{}]*\})*)\}",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTING = re.compile(r"^[ \t]*>+|[-=]>", re.MULTILINE)
_CONCLUSION = re.compile(r"(?:\banswer is\b|=)((?:[^.=\n]|\.\w)*)", re.IGNORECASE)
_BOLD = re.compile(r"\*\*([^*\n]+)\*\*")
_ITEM = re.compile(r"^[ \t]*(?:(?:[-*+•]|\d+[.)])[ \t]+(?=\S)|\|)(.*)", re.MULTILINE)
_BRACKETED = re.compile(r"\(([^()\n]*)\)")


def final_part(reply: str) -> str:
    """What the reply marks as its answer, or else all that follows its reasoning."""
    reply = reply.rpartition("</think>")[2]
    marked = [match[match.lastgroup or 0] for match in _MARKED.finditer(reply)]
    return _QUOTING.sub(" ", marked[-1] if marked else reply)


def stressed_parts(reply: str) -> Iterator[str]:
    """Each way in which a reply may set its answer apart from the working."""
    yield "\n".join(_CONCLUSION.findall(reply)[-1:])
    yield "\n".join(_BOLD.findall(reply))
    yield _BRACKETED.sub(" ", _ITEM.sub("", reply))


def own_lines(reply: str) -> list[str]:
    return _ITEM.sub("", reply).splitlines()


def asides(reply: str) -> list[str]:
    """The items of lists, the rows of tables, and whatever stands in brackets."""
    return [*_ITEM.findall(reply), *_BRACKETED.findall(_ITEM.sub("", reply))]
