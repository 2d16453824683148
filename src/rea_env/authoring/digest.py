"""What `show` prints: each row once, the calls by route, writes as diffs, and every refusal."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import unquote

from rea_env.authoring.chronicle import Change, Entry, Row
from rea_env.authoring.notation import brief, counted, member, request_line, some
from rea_env.authoring.recordings import Recordings
from rea_env.authoring.row_text import TableText, changed_members, flattened
from rea_env.authoring.sightings import Table
from rea_env.capture.exchange import Exchange
from rea_env.check import answer_of, target_of
from rea_env.check.headers import data_headers
from rea_env.jsonvalue import ABSENT, Json, same

_LEGEND = """\
#12 is a recording's entry, and books#3 a row as it stood then. A row has its table's usual values unless it
says otherwise; "?" follows a value first seen after a write. "=" is the previous call's answer, "+" a row
that a write made, "~" one that it changed, "now" the call's time, and {origin} is %s."""
#: Without --all: the length of a string, the rows of a table, and the calls of a route that succeeded.
_LONGEST, _MOST_ROWS, _MOST_CALLS = 160, 40, 30
#: The requests shown for one refusal.
_MOST_ALIKE = 6


class Digest:
    """The recorded calls of some tools. With `whole`, nothing is cut or left out."""

    def __init__(self, recordings: Recordings, tools: Sequence[str], *, whole: bool = False) -> None:
        self._recordings = recordings
        self._whole = whole
        self._longest = None if whole else _LONGEST
        chronicle = recordings.chronicle
        by_route = sorted(tools, key=lambda name: recordings.tools[name].path_template.rstrip("/"))
        self._routes: dict[str, list[Entry]] = {name: [] for name in by_route}
        involved: set[Row] = set()
        for entry in chronicle.entries.values():
            if entry.call.tool in self._routes:
                self._routes[entry.call.tool].append(entry)
                involved.update([row for _, row in entry.sightings], entry.made)
                involved.update(change.row for change in entry.changes)
        rows: dict[Table, list[Row]] = defaultdict(list)
        for row in chronicle.rows:
            rows[row.table].append(row)
        self._texts = {table: TableText(chronicle, table, own, self._longest) for table, own in rows.items()}
        self._rows = {
            table: shown for table, own in rows.items() if (shown := [r for r in own if r in involved])
        }
        #: The entry that first spelled out each long list of members.
        self._spelled: dict[str, str] = {}

    def index(self) -> Iterator[str]:
        """One line for each route."""
        for name, entries in self._routes.items():
            statuses = Counter(entry.call.exchange.status for entry in entries)
            counts = " ".join(f"{status}×{count}" for status, count in statuses.items()) or "never called"
            tool = self._recordings.tools[name]
            query = " ?" + ",".join(tool.query_parameter_names) if tool.query_parameter_names else ""
            yield f"{self._recordings.route(name)}  {name}  {counts}{query}"

    def lines(self) -> Iterator[str]:
        origin = self._recordings.origin
        yield from (_LEGEND % origin).splitlines()
        for line in self._body():
            yield line.replace(origin, "{origin}")

    def _body(self) -> Iterator[str]:
        for table, rows in self._rows.items():
            yield ""
            yield from self._texts[table].lines(rows, None if self._whole else _MOST_ROWS)
        for name, entries in self._routes.items():
            yield ""
            yield f"## {self._recordings.route(name)}  {name}"
            refused = [entry for entry in entries if (entry.call.exchange.status or 0) >= 400]
            yield from self._calls([entry for entry in entries if (entry.call.exchange.status or 0) < 400])
            yield from self._refusals(refused)

    def _request(self, entry: Entry) -> str:
        exchange = entry.call.exchange
        # Characters that would read as the query's own syntax stay escaped.
        query = exchange.query and unquote(exchange.query.replace("%26", "%2526").replace("%2B", "%252B"))
        line = request_line(replace(exchange, query=query), self._longest).partition(" ")[2]
        route = self._recordings.tools[entry.call.tool or ""].path_template
        literal, parameter, _ = route.partition("{")
        if line.startswith(literal):
            line = "…/" * bool(parameter) + line.removeprefix(literal)
        return f"{self._recordings.label(entry.call)} {line.strip()}".strip()

    def _calls(self, entries: list[Entry]) -> Iterator[str]:
        shown = entries if self._whole else _varied(entries)
        asked, views = "", dict[str, set[str]]()
        previous: tuple[str, Json] = "", ABSENT
        for entry in shown:
            exchange = entry.call.exchange
            answer = "(body not recorded)" if entry.answer is ABSENT else brief(entry.answer, self._longest)
            if headers := _telling_headers(exchange):
                answer += f" headers {brief(headers, self._longest)}"
            # The text alone does not tell: it is cut, and names a row alike whatever the row holds.
            is_repeated = answer == previous[0] and same(answer_of(exchange), previous[1])
            said = "=" if is_repeated and entry.answer is not ABSENT else answer.removeprefix('""').strip()
            notes = [*self._views(entry, views), *self._departures(entry), *self._effects(entry)]
            # An interface asks the same again and again.
            if (
                self._whole
                or notes
                or entry.call.writes
                or not is_repeated
                or asked != request_line(exchange)
            ):
                yield f"{self._request(entry)} -> {exchange.status} {said}".strip()
                yield from (f"  {note}" for note in notes)
            asked, previous = request_line(exchange), (answer, answer_of(exchange))
        if len(shown) < len(entries):
            yield f"and {counted(len(entries) - len(shown), 'more call')}, which --all shows"

    def _views(self, entry: Entry, said: dict[str, set[str]]) -> Iterator[str]:
        """Which members the rows at each place show, when that is not as in the route's previous call."""
        shown: dict[tuple[str, Table], dict[str, None]] = defaultdict(dict)
        known: dict[tuple[str, Table], set[str]] = defaultdict(set)
        blank: dict[tuple[str, Table], set[str]] = defaultdict(set)
        for sighting, row in entry.sightings:
            site = ".".join(map(member, sighting.site[1])), row.table
            shown[site] |= dict.fromkeys(name for name in sighting.value if name not in sighting.blank)
            blank[site] |= sighting.blank
            known[site] |= row.named.keys()
        for (place, table), names in shown.items():
            members = self._texts[table].members
            previous = said.get(place, set(members))
            if known[place, table] & previous <= names.keys() & set(members) <= previous:
                continue
            said[place], label = set(names), self._recordings.label(entry.call)
            nulls = sorted(blank[place, table])
            absent = [name for name in members if name not in names and name not in nulls]
            word, listed = ("only", list(names)) if len(names) < len(absent) else ("without", absent)
            view = f"{word} {','.join(map(member, listed))}" if absent else "whole"
            if nulls:
                view = f"{view}, with {','.join(map(member, nulls))} null".removeprefix("whole, ")
            if len(view) > 40 and (first := self._spelled.setdefault(f"{table.name} {view}", label)) != label:
                view = f"as in {first}"
            yield f"{place + ': ' if place else ''}{table.name} {view}"

    def _departures(self, entry: Entry) -> Iterator[str]:
        by_row: dict[Row, dict[str, Json]] = defaultdict(dict)
        for row, name, value in entry.departures:
            by_row[row][name] = value
        told = [f"{row.name} {brief(values, self._longest)}" for row, values in by_row.items()]
        if told:
            yield "here " + some(told, len(told) if self._whole else 3)

    def _effects(self, entry: Entry) -> Iterator[str]:
        for row in entry.made:
            yield f"+ {self._texts[row.table].one(row)}"
        grouped: dict[tuple[Row, str], list[str]] = defaultdict(list)
        for change in entry.changes:
            doubt = f" (or a write since {self._recordings.label(change.since)})" if change.since else ""
            grouped[change.row, doubt] += self._steps(change)
        for (row, doubt), steps in grouped.items():
            yield f"~ {row.name} {', '.join(steps)}{doubt}"

    def _steps(self, change: Change) -> Iterator[str]:
        for path, one, other in changed_members(change.member, change.before, change.after):
            if self._recordings.chronicle.is_now(other):
                yield f"{path} {'null' * (one is None)}→now"
            elif isinstance(one, list) and isinstance(other, list) and (edit := self._list_edit(one, other)):
                yield f"{path} {edit}"
            else:
                yield f"{path} {brief(one, self._longest)}→{brief(other, self._longest)}"

    def _list_edit(self, before: list[Json], after: list[Json]) -> str | None:
        """What a list lost and gained at its end, if it kept some items in their order."""
        kept = [item for item in before if item in after]
        if not kept or after[: len(kept)] != kept:
            return None
        parts = {"loses": [item for item in before if item not in after], "gains": after[len(kept) :]}
        return " ".join(f"{verb} {brief(items, self._longest)}" for verb, items in parts.items() if items)

    def _refusals(self, entries: list[Entry]) -> Iterator[str]:
        alike: dict[str, list[str]] = defaultdict(list)
        for entry in entries:
            # A refusal's wording is what a handler must repeat, so JSON is never cut.
            answer = brief(
                entry.answer, 2 * _LONGEST if isinstance(entry.answer, str) and not self._whole else None
            )
            alike[f"{entry.call.exchange.status} {answer}"].append(self._request(entry))
        for answer, requests in alike.items():
            yield f"{some(requests, len(requests) if self._whole else _MOST_ALIKE)} -> {answer}"

    def document(self) -> dict[str, Json]:
        """The same, uncut. A row within an answer is its name, as text."""
        tables = [
            {"name": table.name, "key": table.key, "rows": {r.name: r.named for r in rows if not r.made_by}}
            for table, rows in self._rows.items()
        ]
        routes = [
            {"tool": name, "route": self._recordings.route(name), "calls": list(map(self._call, entries))}
            for name, entries in self._routes.items()
        ]
        return {"tables": tables, "routes": routes}

    def _call(self, entry: Entry) -> dict[str, Json]:
        exchange = entry.call.exchange
        changes = [
            {"row": one.row.name, "member": one.member, "after": one.after}
            | ({} if one.before is ABSENT else {"before": one.before})
            for one in entry.changes
        ]
        call = {
            "entry": self._recordings.label(entry.call),
            "target": target_of(exchange),
            "user": exchange.user or ABSENT,
            "sent": exchange.request_body,
            "status": exchange.status,
            "answer": entry.answer,
            "headers": _telling_headers(exchange) or ABSENT,
            "here": [{"row": r.name, "member": m, "value": v} for r, m, v in entry.departures] or ABSENT,
            "made": {row.name: row.named for row in entry.made} or ABSENT,
            "changes": changes or ABSENT,
        }
        return {name: value for name, value in call.items() if value is not ABSENT}


def _varied(entries: list[Entry]) -> list[Entry]:
    """As many calls as are shown, taking from each kind of request and effect in turn."""
    seen: Counter[object] = Counter()
    ranks = []
    for entry in entries:
        exchange = entry.call.exchange
        names = [pair.partition("=")[0] for pair in (exchange.query or "").split("&")]
        changed = [change.member for change in entry.changes]
        kind = frozenset([*names, *flattened(exchange.request_body)]), frozenset(changed), exchange.status
        ranks.append(seen[kind])
        seen[kind] += 1
    kept = sorted(range(len(entries)), key=ranks.__getitem__)[:_MOST_CALLS]
    return [entries[index] for index in sorted(kept)]


def whole_entry(recordings: Recordings, label: str) -> dict[str, Json]:
    """One recorded call, as it is."""
    exchange = recordings.entry(label)
    entry = {
        "request": f"{exchange.method} {target_of(exchange)}",
        "time": datetime.fromtimestamp(exchange.started, UTC).isoformat() if exchange.started else ABSENT,
        "user": exchange.user or ABSENT,
        "request_headers": dict(exchange.request_headers) or ABSENT,
        "sent": exchange.request_body,
        "status": exchange.status,
        "headers": dict(exchange.response_headers),
        "answer": answer_of(exchange),
    }
    return {name: value for name, value in entry.items() if value is not ABSENT}


def _telling_headers(exchange: Exchange) -> dict[str, str]:
    """Those that carry data, and an ETag that is a number: unlike a hash, it counts something."""
    tags = {
        name: tag for name, tag in exchange.response_headers if name == "etag" and tag.strip('W/"').isdigit()
    }
    return data_headers(exchange.response_headers) | tags
