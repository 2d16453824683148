"""What the words of a refusal point to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property

from rea_env import lexicon
from rea_env.jsonvalue import Json, Path, leaves
from rea_env.learn.observe.calls import Call
from rea_env.learn.values import is_scalar, is_telling
from rea_env.runtime.store import key_text

# A shorter stem turns up in any message by chance.
_SHORTEST_STEM = 3
# Messages use these words for their own ends, as in "missing value for field".
_EVERYDAY = frozenset(
    {"body", "code", "data", "field", "id", "input", "key", "message", "name", "text", "type", "value"}
)
# An error's envelope holds these, whatever it is about.
_ENVELOPE = frozenset({"data", "detail", "details", "error", "errors", "extensions", "locations", "path"})
# These name code, and a line number in them is no limit.
_TRACES = frozenset({"backtrace", "stack", "stacktrace", "stackTrace", "trace", "traceback"})
_NUMBER = re.compile(r"(?<![\w.])-?\d{1,15}(?:\.\d+)?(?!\w)")
_WORD = re.compile(r"\w+(?:[-.]\w+)*")


class Mention(IntEnum):
    NONE = 0
    #: The letters occur somewhere, perhaps in the envelope or inside another word.
    FAINT = 1
    CLEAR = 2


class Complaint:
    def __init__(self, call: Call) -> None:
        self.status = call.exchange.status or 0
        self.body = call.body
        self._plain = lexicon.plain(str(call.body))
        found = list(leaves(call.body))
        texts = [_prose(value) for path, value in found if type(value) is str and _TRACES.isdisjoint(path)]
        #: Everything that it says, a line for each text and for each member that it files errors under.
        self.text = "\n".join([*texts, *dict.fromkeys(name for path, _ in found for name in headings(path))])

    def mention(self, name: str) -> Mention:
        if not name:
            return Mention.NONE
        spelling = r"[ _-]?".join(map(re.escape, lexicon.words(name) or (name,)))
        if lexicon.plain(name) in _EVERYDAY:
            pattern = rf"(?:^|[`'\"./\[]|: |, ){spelling}\b|\b{spelling}(?:$|[`'\"]| is | must | can)"
        else:
            pattern = rf"(?<![a-z]){spelling}(?![a-z])"
        if re.search(pattern, self.text, re.I | re.M):
            return Mention.CLEAR
        stem = lexicon.stem(name)
        occurs = lexicon.plain(name) in self._plain or (len(stem) >= _SHORTEST_STEM and stem in self._plain)
        return Mention.FAINT if occurs else Mention.NONE

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.I))

    def quotes(self, value: Json) -> bool:
        return is_scalar(value) and is_telling(value) and self.holds(key_text(value))

    def holds(self, text: str) -> bool:
        return text in self.text and bool(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", self.text))

    @cached_property
    def numbers(self) -> list[int | float]:
        stated = [float(text) if "." in text else int(text) for text in _NUMBER.findall(self.text)]
        return [number for number in dict.fromkeys(stated) if number != self.status]

    def alternatives(self, known: Sequence[str], refused: str) -> list[str]:
        """The values that it offers instead of one, if it lists most of those that are known to be good."""
        for line in self.text.splitlines():
            words = [word for word in _WORD.findall(line) if word != refused]
            listed = [value for value in known if re.search(rf"(?<!\w){re.escape(value)}(?!\w)", line)]
            if 2 * len(listed) > len(known):
                # Where the list begins is unsure, and to allow a word too many is the lesser mistake.
                quoted = re.findall(r"""["'`]([^"'`]+)["'`]""", line)
                return [each for each in dict.fromkeys([*known, *quoted, *words]) if each != refused]
        return []


def _prose(text: str) -> str:
    """An error page's words, without its markup and styles."""
    if not text.lstrip().startswith("<"):
        return text
    return re.sub(r"<[^<>]*>", "\n", text.rpartition("</head>")[2])


def headings(path: Path) -> Iterator[str]:
    """The names above a message that may be a member's, as in `{"errors": {"title": ["is blank"]}}`."""
    for position, step in enumerate(path):
        groups = position < len(path) - 1 or path[position - 1 : position] == ("errors",)
        if type(step) is str and groups and step not in _ENVELOPE:
            yield step
