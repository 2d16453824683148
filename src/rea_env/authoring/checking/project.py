"""A loaded folder, with the places in its files that a finding can point to."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from rea_env.api import Environment
from rea_env.authoring.checking.findings import Finding
from rea_env.authoring.checking.memory import Memory
from rea_env.authoring.checking.source import Source, place
from rea_env.authoring.chronicle import Row
from rea_env.authoring.gathering import WITHIN
from rea_env.authoring.recordings import Recordings
from rea_env.check import ComparedCall
from rea_env.errors import NotLearned
from rea_env.folder.code import run_file
from rea_env.folder.rows import read_rows
from rea_env.handlers.endpoint import HandledEndpoint
from rea_env.jsonvalue import ABSENT, dig, text_of


class Project:
    """A bare capture is a project without code."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.recordings = Recordings(environment)
        folder = environment.folder
        self.ignore = () if folder is None else folder.settings.check.ignore
        self.handlers = {
            name: endpoint.handler
            for name, endpoint in environment.world.handled.items()
            if isinstance(endpoint, HandledEndpoint)
        }
        functions = [handler.function for handler in self.handlers.values()]
        self.memory = Memory(Path(folder.path if folder else "").absolute(), functions)
        self.source = Source(self.memory.modules)

    def import_again(self) -> None:
        """Run the code's import once more, to be watched. The loaded modules stay as they are."""
        if self.handlers and (folder := self.environment.folder):
            run_file(folder.path / "app.py")

    def handler_place(self, tool: str | None) -> str | None:
        if tool not in self.handlers:
            return None
        path, _, line = self.handlers[tool].place.rpartition(":")
        return place(path, int(line))

    def is_unanswered(self, compared: ComparedCall) -> bool:
        """Whether the tool could not answer the call on any state."""
        error = compared.reply.error
        return isinstance(error, NotLearned) and error.details.get("reason") not in (
            "missing",
            "handler-crashed",
        )

    def data_place(self, row: Row) -> str | None:
        """The line of the data file that holds a starting row, or the file that lacks it."""
        folder = self.environment.folder
        if folder is None or (path := folder.data.get(row.table.name)) is None:
            return None
        rows = read_rows(path)
        for index, fields in enumerate(rows.rows):
            within = dig(fields, [WITHIN]) in (ABSENT, row.collection)
            if within and text_of(dig(fields, [row.table.key])) == row.key:
                return place(path, rows.line_of(index))
        return f"not in {place(path, 1).rpartition(':')[0]}"

    def outside_state(self) -> Iterator[Finding]:
        """What the calls made so far have changed outside the tables."""
        for path, name in self.memory.changed():
            yield Finding(
                "outside-state",
                f"calls change {name}, which every episode shares and no reset restores",
                self.source.definition(path, name),
                remedy="Keep it in a table: app.table() declares one, and next_id() counts.",
            )
