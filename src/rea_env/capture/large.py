"""Reading a large HAR one entry at a time, without keeping its scripts, images and fonts.

They are most of a browser's recording, and are never served. The capture's Evidence id covers them all the
same, so a second pass over the file computes the id that `rea-env inspect` gives.
"""

from __future__ import annotations

import codecs
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from rea_env.capture.bodies import starts_as_json
from rea_env.capture.compression import TooLarge
from rea_env.capture.container import ReadAttachment
from rea_env.capture.evidence import evidence_id_of, is_evidence
from rea_env.capture.exchange import Capture
from rea_env.capture.fields import method_of, string_at
from rea_env.capture.inspection import inspect_har, record_of
from rea_env.capture.read import read_capture
from rea_env.capture.urls import split_url
from rea_env.jsonvalue import ABSENT, Json, JsonError, dig, loads, put
from rea_env.jsonvalue.codec import loads_from
from rea_env.limits import KIB

_ENTRIES = re.compile(r'"entries"\s*:\s*\[')
_SEPARATOR = re.compile(r"\s*(,?)\s*")
_ASSET_PATH = re.compile(
    r"(?!/apis?/).*\.(m?js|css|map|wasm|png|jpe?g|gif|webp|avif|ico|svg|woff2?|[ot]tf|eot|mp[34]|webm)",
    re.I | re.S,
)
_TEXT = ("response", "content", "text")
_SMALLEST_DROPPED = 32 * KIB
#: Stands for the entries while the rest of the file is parsed.
_MARK = "rea-env: the entries"


class _Entries:
    """Iterates over a HAR's entries. Afterwards `around` is the rest of its text."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._pieces = codecs.iterdecode(chunks, "utf-8-sig")
        self._text = ""
        self.around = ""

    def _read_on(self, position: int) -> None:
        """Forget the text before `position`, and at least double the rest."""
        pieces = [self._text[position:]]
        for piece in self._pieces:
            pieces.append(piece)
            if len(piece) * (len(pieces) - 1) >= len(pieces[0]):
                break
        if len(pieces) == 1:
            raise JsonError("it ends early")
        self._text = "".join(pieces)

    def __iter__(self) -> Iterator[Json]:
        while not (opening := _ENTRIES.search(self._text)):
            self._read_on(0)
        head, position, comma = self._text[: opening.end()], opening.end(), ""
        while True:
            gap = _SEPARATOR.match(self._text, position)
            assert gap is not None
            if self._text.startswith("]", gap.end()) and not gap[1]:
                break
            try:
                entry, position = loads_from(self._text, gap.end())
            except JsonError:
                self._read_on(position)
                position = 0
                continue
            if gap[1] != comma or type(entry) is not dict:
                raise JsonError("it is no list of entries")
            comma = ","
            yield entry
        self.around = f'{head}"{_MARK}"{self._text[position:]}{"".join(self._pieces)}'


def _folder(path: str) -> str:
    return path.rpartition("/")[0].lstrip("/").partition("/")[0]


def _asset_folder(entry: Json) -> tuple[str, str] | None:
    """The origin and the first segment of a large asset's URL. None for any other entry."""
    text, url = dig(entry, _TEXT), split_url(string_at(entry.get("request"), "url") or "")
    if type(text) is not str or len(text) < _SMALLEST_DROPPED or url is None:
        return None
    is_asset = method_of(entry["request"]) == "GET" and _ASSET_PATH.fullmatch(url.path)
    return (url.origin, _folder(url.path)) if is_asset and not starts_as_json(text) else None


def _read(chunks: Callable[[], Iterable[bytes]], name: str, beside: ReadAttachment) -> Capture | None:
    sha256, size = hashlib.sha256(), 0
    for chunk in chunks():
        sha256.update(chunk)
        size += len(chunk)
    entries, kept, dropped = _Entries(chunks()), list[Json](), {}
    for entry in entries:
        if folder := _asset_folder(entry):
            dropped[len(kept)] = folder
        kept.append(put(entry, _TEXT, ABSENT) if folder else entry)
    har = loads(entries.around)
    if dig(har, ("log", "entries")) != [_MARK] or is_evidence(har):
        return None
    evidence = inspect_har(put(har, ("log", "entries"), kept), name, sha256.hexdigest(), size, beside)
    capture = read_capture(evidence)
    # An image is served if its route also answers JSON, as with an error.
    answering = {(e.origin, _folder(e.path)) for e in capture.exchanges if e.response_json is not ABSENT}
    if any(folder in answering and folder[1] for folder in dropped.values()):
        return None
    records = (
        record_of(ordinal, entry, record.get("user"), ()) if ordinal in dropped else record
        for ordinal, (entry, record) in enumerate(
            zip(_Entries(chunks()), evidence["normalized_result"]["records"], strict=True)
        )
    )
    return replace(capture, evidence_id=evidence_id_of(evidence, records)) if dropped else capture


def read_large(chunks: Callable[[], Iterable[bytes]], name: str, beside: ReadAttachment) -> Capture | None:
    """None for all but a well-formed HAR in UTF-8. The reader of whole files judges the others."""
    try:
        return _read(chunks, name, beside)
    except (ValueError, RecursionError, TooLarge):
        return None
