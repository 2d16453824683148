"""The calls that `check` makes: each recording, then each again, with odd calls tried on the way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rea_env.authoring.checking.causes import Judged, fault_in_code
from rea_env.authoring.checking.findings import Finding
from rea_env.authoring.checking.inventions import invented
from rea_env.authoring.checking.oddities import OddCall, Oddities
from rea_env.authoring.checking.project import Project
from rea_env.authoring.checking.watch import respond_within
from rea_env.authoring.notation import cut, excerpts, request_line
from rea_env.capture.exchange import Exchange
from rea_env.check import Checker, RecordedCall, Reply, history_of
from rea_env.errors import Timeout
from rea_env.jsonvalue import dig, text_of
from rea_env.runtime.episode import Episode

#: From how many of its recorded paths a handler is tried on other rows.
_MOST_PATHS = 4
_MEND_CRASH = "Refuse such a call as the application does, with call.guess() if no recording shows how."


class Runs:
    def __init__(self, project: Project, seconds: float) -> None:
        self._project, self._seconds = project, seconds
        self._world = project.environment.world
        self._history = history_of(project.environment.capture, project.environment.manifest)
        #: Waiting for a tool once is enough.
        self._endless: dict[str | None, Reply] = {}
        self._oddities = {
            name: Oddities(tool.params, is_operation=tool.operation is not None)
            for name, tool in project.recordings.tools.items()
            if project.handler_place(name)
        }
        self._paths: dict[str, set[str]] = {name: set() for name in self._oddities}
        self._crashes: dict[str | None, Finding] = {}

    def _respond(self, episode: Episode, tool: str | None, request: Exchange) -> Reply:
        reply = self._endless.get(tool) or respond_within(self._seconds, episode, request)
        if isinstance(reply.error, Timeout):
            self._endless[tool] = reply
        return reply

    def replay(self, calls: Sequence[RecordedCall]) -> list[Judged]:
        checker = Checker(self._history, [call.exchange for call in calls], ignore=self._project.ignore)
        episode, judged = Episode(self._world), []
        for call in calls:
            request = checker.request(call.exchange)
            compared = checker.judge(call, self._respond(episode, call.tool, request))
            judged.append(
                Judged(call, request, compared, None if compared.exact else checker.expected(call.exchange))
            )
        return judged

    def again(self, timelines: Sequence[Sequence[Judged]]) -> tuple[list[Finding], list[Finding]]:
        """The first answer that a fresh episode does not repeat, and the crashes on odd calls."""
        unsteady: list[Finding] = []
        for timeline in timelines if self._oddities else ():
            episode = Episode(self._world)
            for one in timeline:
                self._try_near(episode, one.call.tool or "", one.request)
                reply = self._respond(episode, one.call.tool, one.request)
                first = one.compared.reply
                repeated = (reply.status, reply.body, reply.headers) == (
                    first.status,
                    first.body,
                    first.headers,
                )
                if not (repeated or unsteady or self._endless):
                    unsteady.append(self._unsteady(one, reply))
        shown = {
            one.call.tool for line in timelines for one in line if (one.call.exchange.status or 400) < 400
        }
        for name in self._oddities:
            if name not in shown:
                self._try_unrecorded(name)
        return unsteady, list(self._crashes.values())

    def _try_unrecorded(self, name: str) -> None:
        """Try a handler that no recording shows succeeding: with nothing, and near a call that it accepts."""
        tool, episode = self._project.recordings.tools[name], Episode(self._world)
        bare = Exchange(0, tool.method, self._world.origin, tool.path_template)
        if not self._paths[name]:
            self._try_near(episode, name, bare)
        if tool.operation is not None:
            return
        keys = list(self._keys(episode))
        valid = invented(
            self._project.handlers[name], bare, keys, lambda one: self._respond(episode.fork(), name, one)
        )
        # The rows that were tried without arguments are tried again with them.
        self._oddities[name], self._paths[name] = Oddities(tool.params, is_operation=False), set()
        self._try_near(episode, name, valid)
        self._try_near(episode, name, replace(valid, path=bare.path))

    def _unsteady(self, judged: Judged, reply: Reply) -> Finding:
        call, first = judged.call, judged.compared.reply
        once, then = excerpts(
            [first.status, first.body, dict(first.headers)],
            [reply.status, reply.body, dict(reply.headers)],
            120,
        )
        label = self._project.recordings.label(call)
        return Finding(
            "nondeterminism",
            f"{call.tool} answers differently in a second episode",
            self._project.handler_place(call.tool),
            details=[f"{label} {cut(request_line(call.exchange), 240)}", f"  first {once}, then {then}"],
            remedy="It, or an earlier write, uses a clock, randomness, or a value kept outside the tables.",
            entries=[label],
        )

    def _try_near(self, episode: Episode, tool: str, request: Exchange) -> None:
        if tool not in self._oddities:
            return
        paths = self._paths[tool]
        on_rows = len(paths) < _MOST_PATHS and request.path not in paths
        paths.add(request.path)
        keys = list(self._keys(episode)) if on_rows else []
        for odd in (OddCall(request, ""), *self._oddities[tool].near(request, keys)):
            reply = self._respond(episode.fork(), tool, odd.request)
            fault = fault_in_code(self._project, tool, reply.error)
            known = fault and self._crashes.get(fault.place)
            if fault is not None and (not known or (known.kind == "odd-crash" and odd.likely)):
                departure = f" ({odd.departure})" if odd.departure else ""
                fault.details = [cut(request_line(odd.request), 240) + departure]
                if fault.kind == "crash":
                    fault.kind, fault.remedy = ("crash", _MEND_CRASH) if odd.likely else ("odd-crash", None)
                self._crashes[fault.place] = fault

    def _keys(self, episode: Episode) -> Iterator[list[str]]:
        model = self._project.environment.model
        for name, table in model.types.items() if model else ():
            if table.key:
                yield [text_of(dig(entity.row, table.key[-1])) for entity in episode.entities(name)]
