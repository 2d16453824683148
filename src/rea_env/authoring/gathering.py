"""Starting rows taken straight from the recorded answers, in the form of a data file."""

from __future__ import annotations

from collections import Counter, defaultdict

from rea_env.authoring.chronicle import Chronicle, Row
from rea_env.authoring.sightings import Site, Table
from rea_env.check.places import is_serial
from rea_env.check.words import read_clock
from rea_env.folder.rows import UNSEEN
from rea_env.jsonvalue import Json, dumps, loads, text_of

#: The path of the collection that holds a row, where no member names its parent.
WITHIN = "_in"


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
    members = dict.fromkeys(name for row in rows for name in row.first)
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


def _likely(values: list[Json]) -> Json:
    """What most rows hold, or else an empty value of that kind. A clock stays one, so that it can be read."""
    text, count = Counter(map(dumps, values)).most_common(1)[0]
    value = loads(text)
    if count > max(1, len(values) / 2) or value is None or read_clock(text_of(value)):
        return value
    return type(value)()
