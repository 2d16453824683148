"""The latest result of `check --live`, as a folder keeps it."""

from __future__ import annotations

import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Literal

from rea_env import files
from rea_env.errors import ConfigurationInvalid
from rea_env.jsonvalue import Json, pointer
from rea_env.report.wording import counted

if TYPE_CHECKING:
    from rea_env.check import ComparedCall
    from rea_env.folder.folder import Folder

FILE = "live-check.json"
_Z_95 = 1.96
_REMEDY = "Delete the file, or run `rea-env check --live` again."


@dataclass(frozen=True)
class ToolResult:
    name: str
    calls: int
    exact: int
    #: Wrong, yet from the state and with no mark of doubt.
    sure_and_wrong: int


@dataclass(frozen=True)
class LiveResult:
    format: Literal["rea-live-check/v1"]
    #: The day of the check.
    checked: str
    #: The `digest_of` the folder at that time.
    folder: str
    seed: int
    writes: bool
    sequences: int
    #: The 95% confidence interval of the exact share.
    low: float
    high: float
    tools: list[ToolResult]

    @property
    def total(self) -> ToolResult:
        columns = ([tool.calls, tool.exact, tool.sure_and_wrong] for tool in self.tools)
        return ToolResult("all", *map(sum, zip([0, 0, 0], *columns, strict=True)))

    def summary(self) -> str:
        total = self.total
        return (
            f"{total.exact / max(total.calls, 1):.1%} exact "
            f"(95% confidence: {self.low:.1%} to {self.high:.1%}) "
            f"on {counted(total.calls, 'fresh call' if self.writes else 'fresh read')}; "
            f"{total.sure_and_wrong} sure and wrong."
        )


@dataclass(frozen=True)
class Latest:
    result: LiveResult
    outdated: bool

    def sentence(self) -> str:
        since = " The folder has changed since: run `rea-env check --live` again." * self.outdated
        return f"Against the live application, on {self.result.checked}: {self.result.summary()}{since}"

    def document(self) -> dict[str, Json]:
        return {**asdict(self.result), "outdated": self.outdated}


def digest_of(folder: Folder) -> str:
    """Of the files that the folder is served from, with its recordings as they are on disk now."""
    from rea_env.folder.recordings import recordings_in

    paths = {folder.path / name for name in folder.files} | set(recordings_in(folder.path).values())
    # Git may check a folder out with either line ending.
    contents = (files.read_bytes(path, what="folder's").replace(b"\r\n", b"\n") for path in paths)
    return hashlib.sha256(b"".join(sorted(hashlib.sha256(one).digest() for one in contents))).hexdigest()


def tally(sequences: Sequence[Sequence[ComparedCall]]) -> list[ToolResult]:
    by_tool: dict[str, list[ComparedCall]] = {}
    for call in (call for sequence in sequences for call in sequence):
        by_tool.setdefault(call.tool or "(no tool)", []).append(call)
    return [
        ToolResult(name, len(calls), sum(c.exact for c in calls), sum(c.sure and not c.exact for c in calls))
        for name, calls in sorted(by_tool.items())
    ]


def interval(sequences: Sequence[tuple[int, int]]) -> tuple[float, float]:
    """Wilson's interval for the exact share, given each sequence's calls and exact calls.

    One wrong write spoils the calls after it, so calls count as fewer when the sequences disagree.
    """
    calls, count = sum(size for size, _ in sequences), len(sequences)
    share = sum(exact for _, exact in sequences) / calls
    spread = sum((exact - share * size) ** 2 for size, exact in sequences) / calls**2
    n = min(calls, share * (1 - share) * (count - 1) / (spread * count)) if spread > 1e-12 else calls
    centre = (share + _Z_95**2 / (2 * n)) / (1 + _Z_95**2 / n)
    half = _Z_95 * math.sqrt(share * (1 - share) / n + _Z_95**2 / (4 * n * n)) / (1 + _Z_95**2 / n)
    return round(max(centre - half, 0), 4), round(min(centre + half, 1), 4)


def latest(folder: Folder | None) -> Latest | None:
    if folder is None or not (path := folder.path / FILE).exists():
        return None
    from rea_env.jsonvalue import typed

    converter = typed.strict_converter(forbid_extras=False)
    converter.register_structure_hook(float, lambda value, _: float(typed.expect(value, "number")))
    try:
        result = converter.structure(files.read_json(path, what="live result"), LiveResult)
    except typed.MISFITS as error:
        problem = typed.first_problem(error)
        raise ConfigurationInvalid(
            f"{path}: {pointer(problem.path) or 'the document'} {problem.text}", _REMEDY
        ) from error
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", result.checked):
        raise ConfigurationInvalid(f"{path}: /checked is not a day", _REMEDY)
    return Latest(result, result.folder != digest_of(folder))
