"""What agreeing with the recordings does not prove."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from rea_env.authoring.checking.causes import Judged
from rea_env.authoring.checking.findings import Finding
from rea_env.authoring.checking.project import Project
from rea_env.authoring.notation import counted, request_line, some

_MOST_MARKS, _MOST_STRETCHES = 8, 40


def replayed_tools(project: Project, judged: Sequence[Judged]) -> Iterator[Finding]:
    """A recording agrees with itself whatever the rule is, and is wrong for any other call."""
    recordings = project.recordings
    by_tool: dict[str, list[Judged]] = defaultdict(list)
    for one in judged:
        reply = one.compared.reply
        if reply.source == "recording" or "a recording" in reply.approximate:
            by_tool[one.call.tool or ""].append(one)
    for tool, replayed in by_tool.items():
        entries = [recordings.label(one.call) for one in replayed]
        yield Finding(
            "replayed",
            f"{recordings.route(tool)} only repeats its recording, so it needs a handler",
            project.handler_place(tool),
            tool,
            [f"{entries[0]} {request_line(replayed[0].call.exchange, 80)}"],
            entries=entries,
        )


def notes_on(
    project: Project, judged: Sequence[Judged], ran: Collection[tuple[str, int]]
) -> Iterator[Finding]:
    yield from _unrun(project, ran)
    yield from _guessed(project, judged)
    yield from _ignored(project, judged)
    if lost := [project.recordings.label(one.call) for one in judged if one.call.exchange.request_lost]:
        title = (
            f"the request body of {some(lost, _MOST_MARKS)} was not recorded, so its answer was sent instead"
        )
        yield Finding("unproven", title, remedy="Record it again to prove that write.", entries=lost)
    if left := len(project.recordings.capture.exchanges) - len(judged):
        why = "sign-in, pages, assets, other origins, failures, hidden tools"
        yield Finding("unjudged", f"{counted(left, 'recorded request')} not judged ({why})")


def _unrun(project: Project, ran: Collection[tuple[str, int]]) -> Iterator[Finding]:
    stretches = list(project.source.unrun(ran))
    silent: dict[str, list[str]] = defaultdict(list)
    for place, admits in stretches:
        if not admits:
            file, _, lines = place.rpartition(":")
            silent[file].append(lines)
    for file, spans in silent.items():
        yield Finding(
            "unproven",
            f"no recording ran lines {some(spans, _MOST_STRETCHES)}",
            file,
            remedy="They are guesses, which is no fault. See that call.guess(why) marks those in doubt.",
        )
    if admitted := [place for place, admits in stretches if admits]:
        yield Finding(
            "guessed",
            f"{counted(len(admitted), 'unrun block')} admitting a guess: {some(admitted, _MOST_MARKS)}",
        )


def _guessed(project: Project, judged: Sequence[Judged]) -> Iterator[Finding]:
    marked = [one for one in judged if one.compared.reply.approximate]
    marks = Counter(f"{one.call.tool}: {mark}" for one in marked for mark in one.compared.reply.approximate)
    if marked:
        yield Finding(
            "guessed",
            f"{counted(len(marked), 'recorded call')} answered with a mark of doubt",
            details=[some((f"{mark} ×{count}" for mark, count in marks.most_common()), _MOST_MARKS)],
            entries=[project.recordings.label(one.call) for one in marked],
            remedy="That is no fault. rea-env send names the line behind each mark, "
            "except for an _unseen field that the answer merely shows.",
        )


def _ignored(project: Project, judged: Sequence[Judged]) -> Iterator[Finding]:
    hidden = Counter(pattern for one in judged for pattern in one.compared.ignored)
    if project.ignore:
        uses = (f"{one} in {counted(hidden[one], 'call')}" for one in project.ignore)
        yield Finding("ignored", f"[check] ignore hid differences: {', '.join(uses)}")
