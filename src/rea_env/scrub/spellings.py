"""Replacing known secrets in text, however they are spelled: plain, URL-, JSON-, HTML- or base64-encoded."""

from __future__ import annotations

import base64
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from html.entities import codepoint2name
from itertools import groupby

_ALPHANUMERIC = re.compile(r"[A-Za-z0-9]+")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]*")
_ANCHOR_LENGTH = 10
_PERCENT = "%(?:25){0,2}"
_BACKSLASH = rf"(?:\\|{_PERCENT}5[cC])"
_SHORT_ESCAPES = {"\b": "b", "\f": "f", "\n": "n", "\r": "r", "\t": "t"}
#: Start, end and replacement.
_Edit = tuple[int, int, str]


@dataclass(frozen=True)
class Secret:
    value: str
    replacement: str
    #: Leave it alone inside a longer word or number.
    whole_word: bool = False


@cache
def _any_spelling(character: str) -> str:
    """A pattern for one character. Encoders differ in what they escape, but none escapes ASCII words."""
    if _ALPHANUMERIC.match(character):
        return character
    code, utf8 = ord(character), character.encode("utf-8", "surrogatepass")
    units = re.findall("....", character.encode("utf-16-be", "surrogatepass").hex())
    escapes = [
        "".join(f"{_PERCENT}{byte:02x}" for byte in utf8),
        "".join(f"{_BACKSLASH}{{1,4}}u{unit}" for unit in units),
        f"&#0*{code};|&#x0*{code:x};|&{codepoint2name.get(code, 'apos' if character == chr(39) else code)};",
    ]
    if code < 256:
        escapes.append(f"{_PERCENT}{code:02x}|{_BACKSLASH}{{1,4}}x{code:02x}")
    escapes = [f"(?i:{'|'.join(escapes)})"]
    if character in _SHORT_ESCAPES:
        escapes.append(f"{_BACKSLASH}{{1,4}}{_SHORT_ESCAPES[character]}")
    if character == " ":
        escapes.append(_any_spelling("+"))
    # Bytes that are not text are searched as Latin-1.
    plain = dict.fromkeys(map(re.escape, (utf8.decode("latin-1"), character)))
    pattern = f"(?:{'|'.join([*escapes, *plain])})"
    return f"{_BACKSLASH}{{0,3}}{pattern}" if character in "\"'/" else pattern


def _any_escaping(text: str) -> str:
    """A pattern for a text. Backslashes go by the run: one by one, they would match in too many ways."""
    return "".join(
        f"{_BACKSLASH}{{{len(piece)},{4 * len(piece)}}}" if piece[0] == "\\" else _any_spelling(piece)
        for piece in re.findall(r"\\+|.", text, re.S)
    )


class _Spelling:
    """One text to look for, under any escaping."""

    def __init__(self, secret: Secret, text: str) -> None:
        self.secret, self.text = secret, text
        #: A piece that every escaping keeps, so that most texts are dismissed by one search.
        self.anchor: str = max(_ALPHANUMERIC.findall(text), key=len, default="")[-_ANCHOR_LENGTH:]

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        pattern = _any_escaping(self.text)
        if self.secret.whole_word:
            pattern = rf"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{{2}})|(?<=\\[nrt])){pattern}(?![A-Za-z0-9])"
        return re.compile(pattern)

    def edits(self, text: str) -> Iterator[_Edit]:
        for match in self.pattern.finditer(text):
            yield *match.span(), self.secret.replacement


class _InBase64(_Spelling):
    """The characters that a secret alone decides, when it starts `offset` bytes into a base64 group."""

    def __init__(self, secret: Secret, raw: bytes, offset: int) -> None:
        encoded = base64.b64encode(bytes(offset) + raw).decode()
        self.raw, self.lead, self.width = raw, (0, 2, 3)[offset], len(encoded)
        super().__init__(secret, encoded[self.lead : (offset + len(raw)) * 8 // 6])

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        url_safe = {"+": f"(?:{_any_spelling('+')}|-)", "/": f"(?:{_any_spelling('/')}|_)"}
        return re.compile("".join(url_safe.get(character, character) for character in self.text))

    def edits(self, text: str) -> Iterator[_Edit]:
        for match in self.pattern.finditer(text):
            yield self._recoded(text, match) or (*match.span(), self.secret.replacement)

    def _recoded(self, text: str, match: re.Match[str]) -> _Edit | None:
        """Encode the replacement in the secret's groups, so that what surrounds them still decodes."""
        start = max(match.start() - self.lead, 0)
        groups = _BASE64.findall(text[start : start + self.width])[0]
        if len(groups) % 4 == 1:
            return None
        decoded, replacement = base64.urlsafe_b64decode(groups + "=="), self.secret.replacement.encode()
        if self.raw not in decoded:
            return None
        filled = replacement + b"_" * ((len(self.raw) - len(replacement)) % 3)
        encode = base64.urlsafe_b64encode if re.search("[-_]", groups) else base64.b64encode
        return start, start + len(groups), encode(decoded.replace(self.raw, filled, 1)).decode().rstrip("=")


def _spellings_of(secret: Secret) -> Iterator[_Spelling]:
    yield _Spelling(secret, secret.value)
    encodings = ["utf-8", "latin-1"] if max(secret.value) <= "\xff" else ["utf-8"]  # `btoa` is Latin-1
    for raw in dict.fromkeys(secret.value.encode(encoding, "replace") for encoding in encodings):
        if len(raw) < 5:  # inside other base64, so few characters would match by chance
            yield _Spelling(secret, base64.b64encode(raw).decode())
        else:
            yield from (_InBase64(secret, raw, offset) for offset in range(3))


def _one_of(words: Iterable[str]) -> str:
    """A pattern for the longest of some sorted words, as a trie: its cost barely grows with their number."""
    branches = [
        first + _one_of(word[1:] for word in group) if first else ""
        for first, group in groupby(words, key=lambda word: word[:1])
    ]
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(reversed(branches))})"


class Sweeper:
    """Replaces every spelling of some secrets, in one pass and the longest first."""

    def __init__(self, secrets: Iterable[Secret]) -> None:
        self._by_anchor: dict[str, list[_Spelling]] = defaultdict(list)
        for secret in secrets:
            for spelling in _spellings_of(secret) if secret.value else ():
                self._by_anchor[spelling.anchor].append(spelling)
        anchors = sorted(filter(None, self._by_anchor))
        self._anchors = re.compile(_one_of(anchors) if anchors else r"\A(?!)")

    def sweep(self, text: str) -> str:
        if not self._by_anchor:
            return text
        edits = [edit for spelling in self._possible_in(text) for edit in spelling.edits(text)]
        if not edits:
            return text
        pieces, done = [], 0
        for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], -edit[1], edit[2])):
            if end > done:
                pieces += [text[done:start], replacement]
                done = end
        return "".join([*pieces, text[done:]])

    def sweep_bytes(self, data: bytes) -> bytes:
        return self.sweep(data.decode("latin-1")).encode("latin-1")

    def _possible_in(self, text: str) -> list[_Spelling]:
        found, position = {""}, 0
        while match := self._anchors.search(text, position):
            found.update(match[0][:length] for length in range(1, len(match[0]) + 1))
            position = match.start() + 1
        return [spelling for anchor in found for spelling in self._by_anchor.get(anchor, ())]
