"""Drafts of a folder's `data/` files. A file that somebody has edited is never written."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from rea_env import files
from rea_env.api import Environment, from_capture
from rea_env.authoring.gathering import key_of, starting_rows
from rea_env.authoring.notation import counted, member
from rea_env.authoring.recordings import Recordings
from rea_env.errors import InvalidRequest, NotFound, UnwritableOutput
from rea_env.folder.folder import DATA, Folder
from rea_env.folder.tables import rows_of
from rea_env.handlers.app import tables_of
from rea_env.handlers.names import TableNames, is_declared
from rea_env.handlers.unseen import UNSEEN
from rea_env.jsonvalue import Json, dumps, dumps_bytes

#: The digest of each file as it was drafted, which tells a draft from an edit.
_DIGESTS = ".drafts"


@dataclass(frozen=True)
class Draft:
    name: str
    rows: Sequence[Json]
    #: What `app.py` needs before the file is read.
    declaration: str | None = None
    outcome: Literal["written", "unchanged", "kept"] = "written"

    @property
    def content(self) -> bytes:
        """A row on each line, so that a line number names a row."""
        return b"[" + b",".join(b"\n" + dumps_bytes(row) for row in self.rows) + b"\n]\n"

    @property
    def unseen(self) -> dict[str, int]:
        """In how many rows each field is a guess."""
        return Counter(name for row in self.rows for name in row.get(UNSEEN, ()))

    def lines(self) -> Iterator[str]:
        path = f"{DATA}/{self.name}.json"
        if self.outcome == "kept":
            yield f"{path}: kept, as it was edited. Remove it to get a new draft."
            return
        yield f"{path}: {counted(len(self.rows), 'row')}, {self.outcome}"
        by_count: dict[int, list[str]] = {}
        for name, count in self.unseen.items():
            by_count.setdefault(count, []).append(member(name))
        for count, names in by_count.items():
            yield f"  guessed, and listed under {UNSEEN}, in {counted(count, 'row')}: {','.join(names)}"
        if self.declaration:
            yield f"  read once app.py has {self.declaration}"

    def document(self) -> dict[str, Json]:
        return {
            "file": f"{DATA}/{self.name}.json",
            "outcome": self.outcome,
            "rows": len(self.rows),
            "unseen": dict(self.unseen),
            "declaration": self.declaration,
        }


def write_drafts(environment: Environment, names: Sequence[str] = ()) -> list[Draft]:
    """Draft the named tables, or all: a learned one as learned, and any other from the recorded answers."""
    folder = environment.folder
    if folder is None:
        raise InvalidRequest(
            "A capture has no data files", "Make a folder with `rea-env init RECORDING DIR`."
        )
    drafts = {draft.name: draft for draft in _drafts(environment, folder, names)}
    if unknown := [name for name in names if name not in drafts]:
        raise NotFound(
            f"There is no table {unknown[0]!r} to draft", "`rea-env data DIR` drafts all there are."
        )
    directory = folder.path / DATA
    try:
        directory.mkdir(exist_ok=True)
    except OSError as error:
        raise UnwritableOutput(
            f"{directory} cannot be made: {error.strerror}", "Correct that, and run again."
        ) from error
    record = directory / _DIGESTS
    digests = set(files.read_bytes(record, what="drafts").split()) if record.exists() else set()
    results = []
    for draft in (drafts[name] for name in names or drafts):
        path = directory / f"{draft.name}.json"
        present = files.read_bytes(path, what="data") if path.exists() else None
        if present == draft.content:
            results.append(replace(draft, outcome="unchanged"))
        elif present is not None and _digest(draft, present) not in digests:
            results.append(replace(draft, outcome="kept"))
        else:
            files.write_atomically(path, draft.content, mode=0o666)
            digests = digests - {_digest(draft, present or b"")} | {_digest(draft, draft.content)}
            files.write_atomically(record, b"\n".join(sorted(digests)) + b"\n", mode=0o666)
            results.append(draft)
    return results


def _digest(draft: Draft, content: bytes) -> bytes:
    return f"{draft.name}:{hashlib.sha256(content).hexdigest()}".encode()


def _drafts(environment: Environment, folder: Folder, asked: Sequence[str]) -> Iterator[Draft]:
    model, base = environment.model, environment.world.base
    assert model is not None and base is not None
    names = TableNames(model.types)
    # Rows in app.py and a file for the same table would contradict each other.
    given = [names.find(name) for name, table in tables_of(folder.app).items() if table.rows is not None]
    learned = [one for one in model.types.values() if one.name.startswith("/") and one not in given]
    if learned and folder.data:
        # The folder's state is that of its files, which a newer recording may have outdated.
        base = from_capture(environment.capture, environment.manifest).world.base or base
    for one in learned:
        yield Draft(names.stems[one.name], rows_of(base.derivation, one.name))
    chronicle = Recordings(environment).chronicle
    unlearned = {
        row.table
        for entry in chronicle.entries.values()
        for sighting, row in entry.sightings
        if not folder.app.learned or not (sighting.embedded or entry.call.tool in model.plans)
    }
    for table in chronicle.tables:
        known = names.find(table.name)
        if known is None and (table in unlearned or table.name in asked):
            rows = starting_rows(chronicle, table)
            declaration = f"app.table({dumps(table.name)}, key={dumps(key_of(table, rows))})"
            yield Draft(table.name, rows, declaration)
        elif known is not None and is_declared(known) and known not in given:
            yield Draft(table.name, starting_rows(chronicle, table))
