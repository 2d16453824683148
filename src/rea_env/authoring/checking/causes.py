"""From wrong answers to their first causes.

A write that goes wrong spoils the rows that it should have made or changed, and a later wrong answer about
those is its consequence. A read that lacks the recorded effect of a write is blamed on that write.
"""

from __future__ import annotations

import traceback
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rea_env.authoring.checking.findings import Finding
from rea_env.authoring.checking.misses import Miss, misses_of
from rea_env.authoring.checking.project import Project
from rea_env.authoring.chronicle import Entry, Row
from rea_env.authoring.notation import cut, request_line
from rea_env.authoring.sightings import Table
from rea_env.capture.exchange import Exchange
from rea_env.check import ComparedCall, RecordedCall
from rea_env.errors import Timeout
from rea_env.handlers.replies import HandlerCrashed
from rea_env.jsonvalue import Json
from rea_env.manifest.semantics import SAFE_METHODS

#: For one tool, unless it was asked for: the calls shown, and the misses of each.
_CALLS_SHOWN, _MISSES_SHOWN = 3, 6
_REQUEST_WIDTH = 240


@dataclass(frozen=True)
class Judged:
    call: RecordedCall
    #: As it was sent.
    request: Exchange
    compared: ComparedCall
    #: The recorded answer with the copy's generated values, when the copy's differs.
    expected: Json = None


def fault_in_code(project: Project, tool: str | None, error: BaseException | None) -> Finding | None:
    """A crash or an endless call, at the line where it was."""
    cause = error and error.__cause__
    if cause is None or not isinstance(error, HandlerCrashed | Timeout):
        return None
    place = project.source.innermost(cause) or project.handler_place(tool)
    if isinstance(error, Timeout):
        return Finding("endless", f"{tool} never ends. {error.message}", place, tool)
    exception = cut(traceback.format_exception_only(cause)[-1].strip(), _REQUEST_WIDTH)
    return Finding("crash", f"{tool} raises {exception}", place, tool)


class Causes:
    """Findings in the order in which their causes first show. Those of `asked` tools are told in full."""

    def __init__(self, project: Project, asked: Sequence[str]) -> None:
        self._project, self._recordings, self._asked = project, project.recordings, asked
        self._findings: dict[object, Finding] = {}
        self._told: dict[object, int] = defaultdict(int)
        #: The finding that has shown each wrong member of a row, and each wrong place in a tool's answers.
        self._shown: dict[tuple[object, str | None], Finding] = {}
        self._spoiled: dict[Row | Table, Finding] = {}
        #: The write that last made each row, or changed one member of it.
        self._written: dict[tuple[Row, str | None], RecordedCall] = {}

    @property
    def findings(self) -> list[Finding]:
        return list(self._findings.values())

    def add(self, timeline: Iterable[Judged]) -> None:
        self._spoiled, self._written = {}, {}
        for judged in timeline:
            entry = self._recordings.chronicle.entries[judged.call.exchange.ordinal]
            self._written |= {(row, None): judged.call for row in entry.made}
            self._written |= {(one.row, one.member): judged.call for one in entry.changes}
            if not judged.compared.exact:
                self._explain(judged, entry)

    def _explain(self, judged: Judged, entry: Entry) -> None:
        call, compared = judged.call, judged.compared
        label = self._recordings.label(call)
        misses = misses_of(entry, compared, judged.expected)
        earlier = None if call.tool in self._asked else self._earlier_cause(judged, entry, misses)
        if earlier is None:
            finding = self._refusal(judged) or self._difference(judged, misses)
            finding.entries.append(label)
        else:
            finding = earlier
            (finding.entries if finding.tool == call.tool else finding.consequences).append(label)
        accepted = call.exchange.method not in SAFE_METHODS and compared.reply.status in range(200, 400)
        if not compared.same_status and (call.writes or accepted):
            self._spoil(finding, _touched(entry))
        else:
            self._spoil(finding, (row for miss in misses for row in miss.rows if self._lasts(row, miss)))

    def _spoil(self, finding: Finding, rows: Iterable[Row]) -> None:
        for row in rows:
            self._spoiled.setdefault(row, finding)
            self._spoiled.setdefault(row.table, finding)

    def _earlier_cause(self, judged: Judged, entry: Entry, misses: list[Miss]) -> Finding | None:
        compared = judged.compared
        if compared.source == "recording" or self._project.is_unanswered(compared):
            return None
        causes = [self._cause_of(miss, judged, entry) for miss in misses]
        return causes[0] if all(causes) else None

    def _cause_of(self, miss: Miss, judged: Judged, entry: Entry) -> Finding | None:
        for key in _marks_of(miss, judged.call):
            if key in self._shown:
                return self._shown[key]
        # Which rows a list holds, and its total, follow from the whole table.
        listed = [row.table for sighting, row in entry.sightings if not sighting.is_item]
        shown: list[Row | Table] = [*entry.named, *(row for _, row in entry.sightings), *listed]
        about: Sequence[Row | Table] = miss.rows if miss.rows and miss.place != "status" else shown
        return next((self._spoiled[one] for one in about if one in self._spoiled), None)

    def _refusal(self, judged: Judged) -> Finding | None:
        """The copy itself gave no answer."""
        call, error = judged.call, judged.compared.reply.error
        if fault := fault_in_code(self._project, call.tool, error):
            return self._tell((fault.kind, fault.place), fault, call, [])
        if error is None:
            return None
        handled = self._project.handler_place(call.tool)
        title = f"{self._recordings.route(call.tool or '')} {'is refused' if handled else 'needs a handler'}"
        finding = Finding("unanswered", title, handled, call.tool)
        if error.details.get("reason") == "no-handler":
            return self._findings.setdefault(("unanswered", call.tool), finding)
        return self._tell(("unanswered", call.tool), finding, call, [error.message])

    def _lasts(self, row: Row, miss: Miss) -> bool:
        """Whether the miss lies in the state, where other calls meet it, and not only in this answer."""
        return not miss.of_shape and ((row, miss.member) in self._written or (row, None) in self._written)

    def _difference(self, judged: Judged, misses: list[Miss]) -> Finding:
        call, project = judged.call, self._project
        fresh = {miss.place: miss for miss in reversed(misses)}
        shown = [miss for miss in misses if fresh[miss.place] is miss]
        first = shown[0]
        write = next(filter(None, (self._written.get((row, first.member)) for row in first.rows)), None)
        if write is call or first.of_shape or judged.compared.source != "state":
            write = None
        most = len(shown) if call.tool in self._asked else _MISSES_SHOWN
        lines = [miss.text + self._data_hint(miss) for miss in shown[:most]]
        if shown[most:]:
            lines.append("and " + cut(", ".join(miss.place for miss in shown[most:]), _REQUEST_WIDTH))
        tool = call.tool
        if write is not None and tool not in self._asked:
            reader = project.handler_place(tool)
            lines.append(
                f"The likeliest write behind that is {self._request(write)}"
                + (f". If that is done right, look at {reader}" if reader else "")
            )
            tool = write.tool
        finding = self._tell(("difference", tool), self._wrong_tool(tool, judged), call, lines)
        for miss in misses:
            for key in _marks_of(miss, call):
                self._shown.setdefault(key, finding)
        return finding

    def _wrong_tool(self, tool: str | None, judged: Judged) -> Finding:
        place, route = self._project.handler_place(tool), self._recordings.route(tool or "")
        fault = "answers wrongly" if tool == judged.call.tool else "does not do what later reads show"
        if judged.compared.source == "recording":
            fault = "answers from a recording, wrongly"
        name = tool if place else f"{route} (learned)"
        return Finding("difference", f"{name} {fault}", place, tool)

    def _data_hint(self, miss: Miss) -> str:
        for row in miss.rows[:1]:
            starting = row.made_by is None and (row, miss.member) not in self._written
            if starting and (place := self._project.data_place(row)):
                return f" [{place}]"
        return ""

    def _request(self, call: RecordedCall) -> str:
        return f"{self._recordings.label(call)} {cut(request_line(call.exchange), _REQUEST_WIDTH)}"

    def _tell(self, key: object, first: Finding, call: RecordedCall, lines: list[str]) -> Finding:
        finding = self._findings.setdefault(key, first)
        self._told[key] += 1
        most = _CALLS_SHOWN if finding.kind == "difference" else 1
        if self._told[key] <= most or call.tool in self._asked:
            finding.details += [self._request(call), *(f"  {line}" for line in lines)]
        return finding


def _marks_of(miss: Miss, call: RecordedCall) -> list[tuple[object, str | None]]:
    """What a later miss shares with this one if it is the same fault. Statuses differ for many reasons."""
    same_rows: list[tuple[object, str | None]] = [
        (row, miss.member) for row in miss.rows if not miss.of_shape
    ]
    return same_rows if miss.place == "status" or miss.of_list else [*same_rows, (call.tool, miss.place)]


def _touched(entry: Entry) -> list[Row]:
    outer = [row for sighting, row in entry.sightings if not sighting.embedded]
    return [*entry.named[-1:], *outer, *entry.made, *(change.row for change in entry.changes)]
