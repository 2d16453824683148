"""Starting rows taken straight from the recorded answers, in the form of a data file."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from rea_env.authoring.chronicle import Chronicle, Row, sends
from rea_env.authoring.sightings import Site, Table
from rea_env.check.places import is_serial
from rea_env.check.words import read_clock, read_day, token_shape
from rea_env.handlers.unseen import UNSEEN
from rea_env.jsonvalue import Json, dumps, loads, text_of

#: The path of the collection that holds a row, where no member names its parent.
WITHIN = "_in"
_AMOUNT = re.compile(r"-?\d+(?:\.(\d+))?")


def starting_rows(chronicle: Chronicle, table: Table) -> list[dict[str, Json]]:
    """Each row as it was first shown. A member that it must have, yet never showed, gets a likely value."""
    rows = [row for row in chronicle.rows if row.table is table]
    always: dict[tuple[Site, str | None], set[str]] = {}
    sites: dict[Row, set[Site]] = defaultdict(set)
    for entry in chronicle.entries.values():
        for sighting, row in entry.sightings:
            if row.table is table:
                shown = sighting.value.keys() - sighting.blank
                always.setdefault((sighting.site, row.collection), shown).intersection_update(shown)
                sites[row].add(sighting.site)
    # What a caller chose to give a new row says nothing about the others.
    members = dict.fromkeys(
        name for row in rows for name in row.first if not (row.made_by and sends(row.made_by, name))
    )
    likely = {name: _likely([row.first[name] for row in rows if name in row.first]) for name in members}
    starting = [row for row in rows if row.made_by is None]
    if all(is_serial(row.key) for row in starting):
        starting.sort(key=lambda row: int(row.key))
    drafted = []
    for row in starting:
        # Rows under another parent may be of another kind, as the records of two collections are.
        views = (
            names
            for (site, under), names in always.items()
            if under == row.collection and site not in sites[row]
        )
        expected = set[str]().union(*views)
        fields = {
            name: row.first.get(name, likely[name])
            for name in members
            if name in row.first or name in expected
        }
        unseen = [name for name in fields if name not in row.first] + chronicle.guessed(row)
        notes = {WITHIN: row.collection or table.scoped * "?", UNSEEN: unseen}
        drafted.append(fields | {name: note for name, note in notes.items() if note})
    return drafted


def key_of(table: Table, rows: list[dict[str, Json]]) -> str | list[str]:
    """A name that a caller chooses is unique only under its parent, unlike a number or a token."""
    keys = [text_of(row[table.key]) for row in rows if WITHIN in row]
    named = not any(is_serial(key) or token_shape(key, names_entity=False) for key in keys)
    return [WITHIN, table.key] if table.scoped or (named and 0 < len(keys) == len(rows)) else table.key


def _likely(values: list[Json]) -> Json:
    """What most rows hold, or else an empty value of that kind. Times and amounts stay readable."""
    spelled, count = Counter(map(dumps, values)).most_common(1)[0]
    value = loads(spelled)
    text = text_of(value)
    if count > max(1, len(values) / 2) or value is None or read_clock(text) or read_day(text):
        return value
    if isinstance(value, str) and (amount := _AMOUNT.fullmatch(value)):
        return f"{0:.{len(amount[1] or '')}f}"
    return type(value)()
