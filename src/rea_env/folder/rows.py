"""Starting rows as people write them: in `data/NAME.json`, or in `app.table(rows=...)`."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rea_env import files
from rea_env.capture.text import decode_text, parse_file_text
from rea_env.errors import ConfigurationInvalid
from rea_env.folder.problems import problem_at
from rea_env.handlers.values import as_json
from rea_env.jsonvalue import Json, JsonError, kind_of
from rea_env.limits import LIMITS
from rea_env.runtime.display import quoted

#: The path of a row's collection, for a learned type whose fields do not say what it lies under.
COLLECTION = "_collection"
#: Values that only one tool shows, by tool.
VIEWS = "_views"


@dataclass(frozen=True)
class Rows:
    rows: Sequence[Json]
    file: str
    #: A data file's text, or else the line of the `app.table` call.
    source: str | int

    def line_of(self, index: int) -> int:
        if isinstance(self.source, int):
            return self.source
        decoder, end = json.JSONDecoder(), self.source.index("[") + 1
        for _ in range(index + 1):
            start = end + len(re.match(r"[\s,]*", self.source[end : end + 4096])[0])  # type: ignore[index]
            end = decoder.raw_decode(self.source, start)[1]
        return len(re.findall(r"\r\n?|\n", self.source[:start])) + 1

    def problem(self, index: int, text: str, remedy: str) -> ConfigurationInvalid:
        return problem_at(self.file, self.line_of(index), f"row {index + 1} {text}", remedy)


def read_rows(path: Path) -> Rows:
    text = decode_text(files.read_bytes(path, what="data", limit=4 * LIMITS.state_bytes))
    try:
        rows = parse_file_text(text, depth=LIMITS.json_depth - 16)
    except JsonError as error:
        line = getattr(error.__cause__, "lineno", None) or _line_in(str(error))
        cause = str(error) if text.strip() else "it is empty"
        raise problem_at(
            path, line, f"not valid JSON: {cause}", "Write a list of rows, such as []."
        ) from error
    if type(rows) is not list:
        raise problem_at(
            path, 1, f"holds a JSON {kind_of(rows)}, not a list of rows", 'Write [{"id": 1}, ...].'
        )
    given = Rows(rows, str(path), text)
    # Parsing has kept only the last of two members of one name.
    written = json.JSONDecoder(object_pairs_hook=tuple).raw_decode(text, text.index("["))[0]
    for index, pairs in enumerate(written):
        if type(pairs) is tuple and len(pairs) > len(rows[index]):
            [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
            raise given.problem(index, f"has the member {quoted(name)} twice", "Keep one.")
    return given


def _line_in(message: str) -> int:
    found = re.search(r"line (\d+)", message)
    return int(found[1]) if found else 1


def declared_rows(given: Sequence[Any], place: str) -> Rows:
    file, _, line = place.rpartition(":")
    rows = Rows([], file, int(line))
    converted = []
    for index, row in enumerate(given):
        try:
            converted.append(as_json(row))
        except TypeError as error:
            raise rows.problem(
                index, f"cannot be stored: {error}", "Write it as text or a number."
            ) from error
    return Rows(converted, file, int(line))
