"""Each row followed through the recordings: how it started, and which write changed it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rea_env.authoring.notation import Reference
from rea_env.authoring.sightings import Sighting, Site, Table, find_rows, named_in_path, segments_of
from rea_env.capture.exchange import Exchange
from rea_env.check import RecordedCall, answer_of, target_of
from rea_env.check.history import ran_during, span_of
from rea_env.check.places import is_serial, same_noun
from rea_env.check.words import Clock, read_clock
from rea_env.jsonvalue import ABSENT, Json, Path, leaves, same, text_of

#: Longer keys are random, and their start tells them apart.
_KEY_SHOWN, _LONG_KEY = 8, 24


@dataclass(eq=False)
class Row:
    table: Table
    key: str
    name: Reference
    #: Its collection, where that says which parent it has.
    collection: str | None
    #: The write that made it. None for starting data.
    made_by: RecordedCall | None
    #: Each member as it was first shown; and the same with embedded rows by name.
    first: dict[str, Json] = field(default_factory=dict)
    named: dict[str, Json] = field(default_factory=dict)
    #: The members that were first shown after a write to the row, with those writes.
    after: dict[str, tuple[RecordedCall, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Change:
    row: Row
    member: str
    before: Json
    after: Json
    #: When nothing tells which of several writes it was, the first of them.
    since: RecordedCall | None


@dataclass
class Entry:
    """What one call showed and did."""

    call: RecordedCall
    #: The answer, with each row replaced by its name.
    answer: Json
    sightings: list[tuple[Sighting, Row]] = field(default_factory=list)
    #: The rows that the path names, and the last of them as it was known before the call.
    named: list[Row] = field(default_factory=list)
    before: dict[str, Json] = field(default_factory=dict)
    #: The members that this answer shows otherwise than other answers do.
    departures: list[tuple[Row, str, Json]] = field(default_factory=list)
    made: list[Row] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)


class Chronicle:
    """`timelines` are lists of calls that each start from the same data."""

    def __init__(self, timelines: Sequence[Sequence[RecordedCall]]) -> None:
        calls = [call for timeline in timelines for call in timeline]
        self.entries = {call.exchange.ordinal: Entry(call, answer_of(call.exchange)) for call in calls}
        self.rows: list[Row] = []
        #: By table, collection where keys need one, and key.
        self.starting: dict[tuple[Table, str | None, str], Row] = {}
        self.full_keys: dict[str, str] = {}
        sightings: dict[int, list[Sighting]] = defaultdict(list)
        for sighting in find_rows(calls):
            sightings[sighting.call.exchange.ordinal].append(sighting)
        self.tables = list(dict.fromkeys(one.table for found in sightings.values() for one in found))
        walks = [(_Walk(self, timeline), timeline, _first_write(timeline)) for timeline in timelines]
        # What any timeline read before its first write is the surest starting data, so it comes first.
        for walk, timeline, first_write in walks:
            for call in timeline[:first_write]:
                walk.follow(call, sightings[call.exchange.ordinal])
        for walk, timeline, first_write in walks:
            for call in timeline[first_write:]:
                walk.follow(call, sightings[call.exchange.ordinal])
        self._spans = [walk.span for walk, _, _ in walks if walk.span]
        self._changed_by = {
            (entry.call.tool, change.row.table, change.member)
            for entry in self.entries.values()
            for change in entry.changes
        }

    def is_now(self, value: Json) -> bool:
        """Whether a value is a clock from while a recording ran."""
        clock = read_clock(text_of(value))
        return clock is not None and any(ran_during(clock, span, any_zone=False) for span in self._spans)

    def guessed(self, row: Row) -> list[str]:
        """The members of a row that a write may have changed before any answer showed them."""
        return [
            name
            for name, writes in row.after.items()
            if name != row.table.key
            and any(
                (write.tool, row.table, name) in self._changed_by
                or self.is_now(row.first[name])
                or sends(write, name)
                or _repeats(row.first[name], write)
                for write in writes
            )
        ]


def _repeats(value: Json, write: RecordedCall) -> bool:
    return isinstance(value, str) and any(
        value == sent != "" for _, sent in leaves(write.exchange.request_body)
    )


def _first_write(timeline: Sequence[RecordedCall]) -> int:
    return next((index for index, call in enumerate(timeline) if call.writes), len(timeline))


class _Walk:
    """One timeline's knowledge of the rows, call by call."""

    def __init__(self, chronicle: Chronicle, timeline: Sequence[RecordedCall]) -> None:
        self._chronicle = chronicle
        self.span = span_of([call.exchange for call in timeline])
        self._writes: list[RecordedCall] = []
        self._made: dict[tuple[Table, str | None, str], Row] = {}
        #: Each member's latest value, and how many writes had been made when it was last shown.
        self._latest: dict[Row, dict[str, tuple[Json, int]]] = defaultdict(dict)
        #: Where a site shows a member otherwise than the rest do.
        self._views: dict[tuple[Row, Site, str], Json] = {}
        self._read: set[str] = set()
        #: Each table's largest key in the lists that were read before any write, and not under a parent.
        self._largest_listed: dict[Table, int] = {}
        #: Which writes name a row in their path, and which hold a value in their body or answer.
        self._naming: dict[Row, list[int]] = defaultdict(list)
        self._in_body: dict[str, list[int]] = defaultdict(list)

    def follow(self, call: RecordedCall, sightings: list[Sighting]) -> None:
        exchange, entry = call.exchange, self._chronicle.entries[call.exchange.ordinal]
        entry.named = list(self._rows_in_path(exchange))
        for row in entry.named:
            entry.before = row.named | {
                name: value for name, (value, _) in self._latest[row].items() if value is not ABSENT
            }
            if call.writes:
                self._naming[row].append(len(self._writes))
        if call.writes:
            for value in {text_of(leaf) for _, leaf in leaves([exchange.request_body, entry.answer])}:
                self._in_body[value].append(len(self._writes))
            self._writes.append(call)
        names: dict[Path, Reference] = {}
        for sighting in sightings:
            row = self._row(sighting, sightings)
            named = _with_names(sighting.value, sighting.path, names)
            names[sighting.path] = row.name
            entry.sightings.append((sighting, row))
            if (
                call.writes
                and sighting.position is not None
                and len(self._writes) - 1 not in self._naming[row]
            ):
                self._naming[row].append(len(self._writes) - 1)
            listed = sighting.path and isinstance(sighting.path[-1], int) and not sighting.embedded
            if listed and is_serial(row.key) and not (self._writes or row.collection):
                self._largest_listed[row.table] = max(int(row.key), self._largest_listed.get(row.table, 0))
            for name, value in named.items():
                if name not in sighting.blank:
                    self._see(entry, sighting, row, name, value)
        entry.answer = _with_names(entry.answer, (), names)
        if exchange.succeeded and not call.writes:
            self._read.add(_question(exchange))

    def _known(self, table: Table, collection: str | None, key: str) -> Row | None:
        identity = table, collection if table.scoped else None, key
        return self._made.get(identity) or self._chronicle.starting.get(identity)

    def _rows_in_path(self, exchange: Exchange) -> Iterator[Row]:
        collection = ""
        for noun, segment in named_in_path(exchange):
            for table in self._chronicle.tables:
                if same_noun(table.noun, noun) and (row := self._known(table, collection, segment)):
                    yield row
            collection += f"/{segment}"

    def _row(self, sighting: Sighting, beside: list[Sighting]) -> Row:
        table, collection = sighting.table, sighting.collection
        nested = collection if collection in table.nested else None
        # A list may key its rows by the name that addresses an item, and the item itself by a number.
        keys = [sighting.key]
        if sighting.position is not None:
            keys.append(segments_of(sighting.call.exchange)[sighting.position])
        row = next(filter(None, (self._known(table, collection, key) for key in keys)), None)
        if row is None:
            made_by = self._maker(sighting, beside)
            row = Row(table, sighting.key, self._name(table, nested, sighting.key), nested, made_by)
            self._chronicle.rows.append(row)
            if made_by is not None:
                self._chronicle.entries[made_by.exchange.ordinal].made.append(row)
        for key in keys:
            rows = self._chronicle.starting if row.made_by is None else self._made
            rows[table, collection if table.scoped else None, key] = row
        row.collection = row.collection or nested
        return row

    def _name(self, table: Table, collection: str | None, key: str) -> Reference:
        short = key[:_KEY_SHOWN]
        if len(key) >= _LONG_KEY and self._chronicle.full_keys.setdefault(short, key) == key:
            key = short
        parent = collection.split("/")[-2] + "/" if table.scoped and collection else ""
        return Reference(f"{table.name}#{parent}{key}")

    def _maker(self, sighting: Sighting, beside: list[Sighting]) -> RecordedCall | None:
        """The write that made a row which no answer has shown yet, if one did."""
        call, exchange = sighting.call, sighting.call.exchange
        if not self._writes:
            return None
        if call.writes and not sighting.embedded and (exchange.status == 201 or sighting.position is None):
            return call
        if (clocks := _clocks(sighting)) and self.span is not None:
            if not ran_during(clocks[0], self.span, any_zone=False):
                return None
            if dated := self._write_at(clocks[0]):
                return dated
        elif sighting.embedded:
            holder = next(one for one in beside if one is not sighting and _holds(one, sighting))
            if (row := self._known(holder.table, holder.collection, holder.key)) is None:
                return self._maker(holder, beside)
            if row.made_by is None and sighting.path[len(holder.path)] not in row.first:
                return None
        elif not self._would_have_shown(sighting):
            return None
        naming = [] if sighting.key.isdigit() else self._in_body[sighting.key]
        return self._writes[naming[0] if naming else -1]

    def _would_have_shown(self, sighting: Sighting) -> bool:
        """Whether a row would have come up before, had it been there from the start."""
        exchange, key = sighting.call.exchange, sighting.key
        if _question(exchange) in self._read or any(row.made_by for row in self._rows_in_path(exchange)):
            return True
        listed = self._largest_listed.get(sighting.table)
        return listed is not None and is_serial(key) and int(key) > listed

    def _write_at(self, clock: Clock) -> RecordedCall | None:
        """The write during which the application read a clock, if the clock is fine enough to tell."""
        if clock.seconds.is_integer():
            return None
        during = (
            write
            for write in reversed(self._writes)
            if (write.exchange.started or 0) <= clock.seconds <= (write.exchange.ended or 0)
        )
        return next(during, None)

    def _dated(self, sighting: Sighting) -> list[RecordedCall]:
        """The writes during which a row's clocks were set."""
        return [write for write in map(self._write_at, _clocks(sighting)) if write] if self._writes else []

    def _see(self, entry: Entry, sighting: Sighting, row: Row, name: str, value: Json) -> None:
        now, view, latest = len(self._writes), (row, sighting.site, name), self._latest[row]
        if name not in row.first and name not in latest:
            writes = self._writes_to(row, 0)
            if writes and _was_added(sighting, row, name, writes):
                latest[name] = ABSENT, self._naming[row][-1]
            else:
                row.first[name], row.named[name] = sighting.value[name], value
                # A write to another row may have touched this one, as its clock then shows.
                if touching := writes or tuple(
                    one for one in self._dated(sighting) if one is not row.made_by
                ):
                    row.after[name] = touching
        known, then = latest.get(name) or (row.named[name], 0)
        if same(known, value):
            latest[name] = value, now
        elif then < now and view not in self._views and not _other_spelling(known, value):
            latest[name] = value, now
            write, since = self._blame(row, sighting, then)
            self._chronicle.entries[write.exchange.ordinal].changes.append(
                Change(row, name, known, value, since)
            )
        elif not same(self._views.get(view, ABSENT), value):
            self._views[view] = value
            entry.departures.append((row, name, value))

    def _writes_to(self, row: Row, since: int) -> tuple[RecordedCall, ...]:
        """The writes whose path names the row, but for the one that made it."""
        writes = (self._writes[position] for position in self._naming[row] if position >= since)
        return tuple(write for write in writes if write is not row.made_by)

    def _blame(self, row: Row, sighting: Sighting, since: int) -> tuple[RecordedCall, RecordedCall | None]:
        """The likeliest write to have changed a row, and when that is open, the first that may have."""
        between, naming = self._writes[since:], self._writes_to(row, since)
        ordinals = {write.exchange.ordinal for write in between}
        dated = [one for one in self._dated(sighting) if one.exchange.ordinal in ordinals]
        if len(between) == 1 or (len(naming) == 1 and all(write is naming[0] for write in dated)):
            return (naming or between)[0], None
        if dated and not naming:
            return dated[-1], None
        mentioning = [self._writes[position] for position in self._in_body[row.key] if position >= since]
        return (naming or mentioning or between)[-1], between[0]


def _was_added(sighting: Sighting, row: Row, name: str, writes: Sequence[RecordedCall]) -> bool:
    """Whether a write gave a row the member, as opposed to no answer having shown it before."""
    if sighting.call.exchange.method == "DELETE" and sighting.value[name] is True:
        return True
    return row.made_by is not None and any(sends(write, name) for write in writes)


def sends(write: RecordedCall, name: str) -> bool:
    return any(name in path for path, _ in leaves(write.exchange.request_body))


def _clocks(sighting: Sighting) -> list[Clock]:
    """Earliest first."""
    # A part such as `body` or `meta` is the row's own, while an object with a key is another row.
    parts = [
        one for one in sighting.value.values() if isinstance(one, dict) and sighting.key_member not in one
    ]
    values = (value for part in (sighting.value, *parts) for value in part.values())
    clocks = (read_clock(text_of(value)) for value in values if not isinstance(value, dict | list))
    return sorted(filter(None, clocks), key=lambda clock: clock.seconds)


def _holds(outer: Sighting, inner: Sighting) -> bool:
    return inner.path[: len(outer.path)] == outer.path


def _question(exchange: Exchange) -> str:
    return f"{target_of(exchange)} {exchange.request_body}"


def _other_spelling(one: Json, other: Json) -> bool:
    """As `7` is of `"7"`, or an id of the object that has it: a matter of the view, and no change."""
    containers = [
        isinstance(value, dict | list | Reference) for value in (one, other) if value not in (None, ABSENT)
    ]
    return text_of(one) == text_of(other) or len(set(containers)) > 1


def _with_names(value: Json, path: Path, names: dict[Path, Reference]) -> Json:
    if path in names:
        return names[path]
    if isinstance(value, dict):
        return {name: _with_names(one, (*path, name), names) for name, one in value.items()}
    if isinstance(value, list):
        return [_with_names(item, (*path, index), names) for index, item in enumerate(value)]
    return value
