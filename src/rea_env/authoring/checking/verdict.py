"""Running every check on a folder, and telling the result."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rea_env.api import Environment
from rea_env.authoring.checking.causes import Causes
from rea_env.authoring.checking.findings import Finding
from rea_env.authoring.checking.notes import notes_on, replayed_tools
from rea_env.authoring.checking.project import Project
from rea_env.authoring.checking.runs import Runs
from rea_env.authoring.checking.watch import printing_to, tracing
from rea_env.authoring.notation import counted, some
from rea_env.jsonvalue import Json

#: Later findings get one line each, as mending the first ones often changes them.
_TOLD_IN_FULL = 12
_ENTRIES_SHOWN = 6
_MORE = " `check DIR TOOL` tells one tool's in full, and `show DIR --entry N` a recorded call."


@dataclass(frozen=True)
class Verdict:
    calls: int
    exact: int
    #: What must be mended, the most basic first.
    faults: Sequence[Finding]
    #: What a pass leaves unproven.
    notes: Sequence[Finding]

    @property
    def passed(self) -> bool:
        return not self.faults

    def document(self) -> dict[str, Json]:
        return {
            "passed": self.passed,
            "calls": self.calls,
            "exact": self.exact,
            "faults": [one.document() for one in self.faults],
            "notes": [one.document() for one in self.notes],
        }

    def lines(self, *, whole: bool = False) -> Iterator[str]:
        told = 0
        for number, fault in enumerate(self.faults, 1):
            told += bool(fault.details)
            # The details name the first entry.
            untold = fault.entries[1:] if fault.details else fault.entries
            calls = f"  [{some(fault.entries, _ENTRIES_SHOWN)}]" if untold else ""
            yield f"{number}. {fault.heading}{calls}"
            if whole or told <= _TOLD_IN_FULL:
                yield from (f"   {line}" for line in fault.lines())
                if fault.consequences:
                    yield f"   In its wake: {some(fault.consequences, _ENTRIES_SHOWN)}"
        for note in self.notes:
            yield f"note: {note.heading}"
            yield from (f"   {line}" for line in note.lines())
        score = f"{self.exact} of {counted(self.calls, 'recorded call')} exact"
        if self.passed:
            yield f"PASS: {score}."
        else:
            yield f"FAIL: {score}, {counted(len(self.faults), 'fault')}." + _MORE * (not whole)


def check(environment: Environment, tools: Sequence[str] = (), *, seconds: float = 5) -> Verdict:
    """Replay every recording and try the code. `tools` narrows what is told, and `seconds` bounds a call."""
    project = Project(environment)
    asked = project.recordings.choose(tools) if tools else []
    runs, ran = Runs(project, seconds), set[tuple[str, int]]()
    with printing_to(sys.stderr), project.memory.watching_caches(), tracing(project.source.trees, ran):
        timelines = [runs.replay(calls) for calls in project.recordings.timelines]
    with printing_to(io.StringIO()), project.memory.watching_caches():
        unsteady, odd = runs.again(timelines)
    causes = Causes(project, asked)
    for timeline in timelines:
        causes.add(timeline)
    judged = [one for timeline in timelines for one in timeline]
    basic = [*project.outside_state(), *project.source.nondeterminism()] or unsteady
    known = {finding.place for finding in causes.findings if finding.kind in ("crash", "endless")}
    wrong = {finding.tool for finding in causes.findings}
    replayed = [one for one in replayed_tools(project, judged) if one.tool not in wrong]
    unlikely = [one for one in odd if one.kind == "odd-crash"]
    crashes = [one for one in odd if one not in unlikely and one.place not in known]
    faults = [*basic, *causes.findings, *replayed, *crashes]
    if not faults:
        # What builds the starting rows, or decorates a handler, ran before anything was watching.
        with printing_to(io.StringIO()), tracing(project.source.trees, ran):
            project.import_again()
    # Until the recordings pass, what they leave unrun says little.
    notes = [] if faults else [*unlikely, *notes_on(project, judged, ran)]
    if environment.folder is not None:
        notes += [Finding("warning", text) for text in environment.folder.warnings]
    if asked:
        faults = [one for one in faults if one.tool in asked or one.tool is None]
        judged = [one for one in judged if one.call.tool in asked]
    return Verdict(len(judged), sum(one.compared.exact for one in judged), faults, notes)
