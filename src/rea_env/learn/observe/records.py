"""The learner's records: where entities show, which ones there are, and of what kinds.

    GET /books    [{"id": 1, "title": "Emma"}]       a Location that is a list, with one Sighting
    GET /books/1  {"id": 1, "title": "Emma"}         a Location that is an item, with another

Both locations are of one Kind, `book`, and both sightings of one Instance. A pass reads these records and
returns what it found. Only `history` writes findings into a Kind or a Location; the others never change.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, Path, dig
from rea_env.learn.observe.calls import START, Call
from rea_env.learn.values import is_scalar, texts_in
from rea_env.manifest.tools import Tool
from rea_env.model.clocks import read_clock
from rea_env.model.types import VIEWS, Link
from rea_env.runtime.plans.functions import mentions
from rea_env.runtime.store import key_text, values_at

Identity = tuple[str, ...]
#: For each field: the positions of the calls that showed it, and its values there.
Seen = Mapping[Path, tuple[list[int], list[Json]]]


@frozen
class Switch:
    """A parameter that mentions a word, as `include=tags` does, or with no word one that is sent at all."""

    place: Path
    word: str
    shows: bool = True

    def is_on(self, call: Call) -> bool:
        return bool(mentions(dig(call.sent, self.place), self.word)) == self.shows


class Form(NamedTuple):
    """The other form in which a reference shows while a switch is on."""

    #: By tool, since a list may want `expand=data.owner` where an item read wants `expand=owner`.
    switches: Mapping[str, Switch]
    #: Each id or copy that showed in that form.
    others: list[tuple[Call, Json]]
    #: What the usual form looks like, if it is the shorter one.
    usual: Json = ABSENT

    def switch_of(self, tool: Tool) -> Switch:
        """A tool that was never recorded with one takes another's."""
        return self.switches.get(tool.name) or next(iter(self.switches.values()))

    def is_on(self, call: Call) -> bool:
        return self.switch_of(call.tool).is_on(call)


@dataclass(eq=False)
class Location:
    """A place where one kind of entity shows: in a tool's answers, or embedded in another location."""

    tool: Tool
    role: Literal["item", "list", "embedded", "document", "part"]
    #: Where the answer holds the entity or the list; for an embedded location, the holder's field.
    path: Path = ()
    #: Where a list's element holds the entity's own fields.
    entity_path: Path = ()
    #: Each object shown, in its usual form, with its call.
    objects: Sequence[tuple[Call, Json]] = ()
    calls: list[Call] = field(default_factory=list)
    holder: Location | None = None
    #: For a list that is an object, the member under whose value each element stands.
    keyed_by: str | None = None
    #: For a list of bare keys, the member that each element is the value of.
    only_key: str | None = None
    #: Members, and members of those, that show or not as a parameter says.
    optional: Mapping[Path, Switch] = field(default_factory=dict)
    #: Calls that selected some fields.
    partial: frozenset[Call] = frozenset()
    #: The parameter that selects fields, when it may also ask for ones that do not show otherwise.
    selector: Path | None = None
    #: The member in which it nests what other locations show at the top, and the members that stay outside.
    nest: tuple[str, tuple[str, ...]] | None = None
    #: The fields in which it shows an id where others show a copy, with the copy's member for the id.
    bare: Mapping[Path, str] = field(default_factory=dict)
    #: The steps that bring a recorded object into its usual form.
    rewrites: tuple[Callable[[Call, Json], Json], ...] = ()

    kind: Kind = field(init=False, repr=False)
    embedded: dict[Path, Location] = field(default_factory=dict)
    #: The fields that it has shown.
    slots: Mapping[Path, None] = field(default_factory=dict)
    #: A sighting of each entity that each call showed, in order; None for one that it does not identify.
    sighted: Mapping[Call, list[Sighting | None]] = field(default_factory=dict)
    #: Fields that it shows differently from a better location, with where those values are kept, if at all.
    divergent: Mapping[Path, Path | None] = field(default_factory=dict)

    @property
    def answers_a_write(self) -> bool:
        return bool(self.calls) and not self.calls[0].asks

    @property
    def richest(self) -> Json:
        return max((value for _, value in self.objects), key=len)

    @cached_property
    def unfilled(self) -> set[str]:
        """The members that it only ever shows as null."""
        return {name for name in self.richest if all(value.get(name) is None for _, value in self.objects)}

    @property
    def shown(self) -> Mapping[Call, list[Instance | None]]:
        """The entities that each call showed, in order."""
        return self.kind.instances.shown_at(self)

    def switches(self, slot: Path) -> list[Switch]:
        """What a call must say for a field to show: the switch of its member, and of the one inside that."""
        members = (slot[:depth] for depth in (1, 2) if depth <= len(slot))
        return [self.optional[member] for member in members if member in self.optional]

    def rewritten(self, change: Callable[[Call, Json], Json]) -> Location:
        """A copy whose objects are changed. `elements` still gives them as they were recorded."""
        objects = [(call, change(call, value)) for call, value in self.objects]
        return replace(self, objects=objects, rewrites=(*self.rewrites, change))

    def elements(self, call: Call) -> list[Json]:
        found = dig(call.body, self.path)
        if self.role != "list":
            return [found]
        if self.keyed_by and type(found) is dict:
            return list(found.values())
        return found if type(found) is list else []


@dataclass(eq=False, slots=True)
class Sighting:
    """One entity in one answer."""

    call: Call
    location: Location
    values: dict[Path, Json]
    raw: Json = ABSENT


class Ending(NamedTuple):
    #: The write that deleted an entity.
    died: Call | None = None
    #: The read that showed it to be gone, or never to have been created.
    missed: Call | None = None


class Presumed(NamedTuple):
    """A value that a field must have had at a position, though no object showed it there."""

    instance: Instance
    slot: Path
    position: int
    value: Json


@dataclass(frozen=True, eq=False)
class Instance:
    """One entity, over all timelines."""

    kind: Kind
    identity: Identity
    sightings: tuple[Sighting, ...]
    seen: Seen
    #: The only timeline that has it. None for one of the starting data.
    timeline: int | None = None
    serial: int = 0
    #: The write that created it.
    born: Call | None = None
    #: It appeared during the capture, but no write asked for it.
    incidental: bool = False
    #: By timeline.
    endings: Mapping[int, Ending] = field(default_factory=dict)
    #: Starting values, where another timeline shows one better than the first sighting does.
    initial: Mapping[Path, Json] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<{self.kind.noun} {'/'.join(self.identity)}>"

    @property
    def first_seen(self) -> int:
        return self.sightings[0].call.index

    @cached_property
    def scopes(self) -> frozenset[tuple[str, ...]]:
        """The path values of the routes that showed it."""
        return frozenset(each.call.path_values for each in self.sightings if each.location.role != "embedded")

    @cached_property
    def contents(self) -> frozenset[str]:
        """Every scalar that it held when it was first seen."""
        return frozenset(texts_in(list(map(self.first_value, self.seen))))

    @cached_property
    def stamps(self) -> list[float]:
        """The times that it held when it was first seen."""
        return [clock[0] for slot in self.seen if (clock := read_clock(self.first_value(slot)))]

    @cached_property
    def branches(self) -> Mapping[int, list[Sighting]]:
        """Its sightings by `Call.branch`."""
        return {branch: list(run) for branch, run in groupby(self.sightings, lambda each: each.call.branch)}

    def sightings_in(self, timeline: int) -> list[Sighting]:
        """Those of the starting data, and then those of one timeline."""
        return self.branches.get(START, []) + self.branches.get(timeline, [])

    def last_seen_in(self, timeline: int) -> int:
        sightings = self.branches.get(timeline) or self.branches.get(START)
        return sightings[-1].call.index if sightings else -1

    def died_in(self, call: Call) -> Call | None:
        """The write that deleted it in a call's timeline."""
        return self.endings.get(call.timeline, Ending()).died

    def missed_in(self, call: Call) -> Call | None:
        return self.endings.get(call.timeline, Ending()).missed

    def exists_before(self, call: Call) -> bool:
        if self.timeline not in (None, call.timeline) or (self.born and self.born.index >= call.index):
            return False
        return not (self.endings and (died := self.died_in(call)) and died.index < call.index)

    def seen_from(self, slot: Path, call: Call) -> list[tuple[int, Json]]:
        """The positions and values with which a field showed in a write, and later in its timeline."""
        positions, values = self.seen.get(slot, ([], []))
        span = slice(bisect_left(positions, call.index), bisect_left(positions, call.end))
        return list(zip(positions[span], values[span], strict=True))

    def first_value(self, slot: Path) -> Json:
        return self.initial.get(slot, self.seen[slot][1][0]) if slot in self.seen else ABSENT

    def versions(self, slot: Path) -> list[Json]:
        """The different values that a field was seen to have, one after another."""
        values = self.seen[slot][1] if slot in self.seen else []
        return [value for value, _ in groupby(values)]

    def values(self, path: Path) -> Iterator[Json]:
        """Every value ever seen at a path, which may lead into a field and through its lists."""
        for length in range(len(path), 0, -1):
            if path[:length] in self.seen:
                for value in self.versions(path[:length]):
                    yield from values_at(value, path[length:])
                return

    def texts(self, path: Path) -> frozenset[str]:
        if path not in self._texts:
            # A location may spell the key in a way of its own, which then is no value of the field.
            own = [
                text for at, text in zip(self.kind.key[::-1], self.identity[::-1], strict=False) if at == path
            ]
            self._texts[path] = frozenset([*own, *map(key_text, self.values(path))]) - {"null"}
        return self._texts[path]

    @cached_property
    def _texts(self) -> dict[Path, frozenset[str]]:
        return {}

    def presuming(self, presumed: Iterable[Presumed]) -> Instance:
        seen = dict(self.seen)
        for _, slot, position, value in presumed:
            positions, values = seen.get(slot, ([], []))
            at = bisect_right(positions, position)
            seen[slot] = [*positions[:at], position, *positions[at:]], [*values[:at], value, *values[at:]]
        return replace(self, seen=seen)


class Instances(tuple[Instance, ...]):
    """A kind's entities. As neither they nor the tuple change, its indexes never go stale."""

    def __init__(self, _: Iterable[Instance] = ()) -> None:
        self._holders: dict[Path, dict[str, list[Instance]]] = {}
        self._unique: dict[Path, bool] = {}
        self._shown: dict[Location, dict[Call, list[Instance | None]]] = {}

    def holders(self, path: Path) -> Mapping[str, list[Instance]]:
        if path not in self._holders:
            found = self._holders[path] = {}
            for instance in self:
                for text in sorted(instance.texts(path)):
                    found.setdefault(text, []).append(instance)
        return self._holders[path]

    def is_unique(self, path: Path) -> bool:
        if path not in self._unique:
            holders = self.holders(path)
            shared = (_held_together(each, path, text) for text, each in holders.items() if len(each) > 1)
            self._unique[path] = bool(holders) and not any(shared)
        return self._unique[path]

    def shown_at(self, location: Location) -> Mapping[Call, list[Instance | None]]:
        if location not in self._shown:
            sighted = location.sighted.items()
            self._shown[location] = {call: list(map(self._by_sighting.get, each)) for call, each in sighted}
        return self._shown[location]

    @cached_property
    def _by_sighting(self) -> dict[Sighting | None, Instance]:
        return {sighting: instance for instance in self for sighting in instance.sightings}


def _held_together(holders: list[Instance], path: Path, text: str) -> bool:
    """Whether two entities had a value in one timeline, and the earlier was not deleted there."""
    starting = [
        each for each in holders if each.timeline is None and key_text(next(each.values(path), text)) == text
    ]
    if len(starting) > 1:
        return True
    by_branch: dict[int, list[Instance]] = {}
    for instance in (each for each in holders if each not in starting):
        showing = (s for s in instance.sightings if text in map(key_text, values_at(s.raw, path)))
        for branch in {sighting.call.branch for sighting in showing} or {START}:
            by_branch.setdefault(branch, list(starting)).append(instance)
    return any(
        not each.endings.get(at, Ending()).died for at, held in by_branch.items() for each in held[:-1]
    )


@dataclass(eq=False)
class Kind:
    """An entity type while it is being learned."""

    locations: list[Location]
    name: str = ""
    noun: str = ""
    key: tuple[Path, ...] = ()
    forms: Mapping[Path, Form] = field(default_factory=dict)
    embeds: dict[Path, Kind] = field(default_factory=dict)
    #: Keys repeat under different parents, so this many path values belong to the identity.
    scoped_by: int = 0
    #: Nested objects whose members are fields of their own.
    containers: frozenset[Path] = frozenset()
    slots: dict[Path, None] = field(default_factory=dict)
    instances: Instances = field(default_factory=Instances)
    #: The field that is true while lists leave out an entity that still exists. Item reads may refuse it too.
    hidden_flag: Path | None = None
    #: The lists that show only such entities.
    bins: frozenset[Location] = frozenset()
    newest_first: bool = False
    links: dict[Path, Link] = field(default_factory=dict)
    #: The route up to a parameter that picks a collection but names no recorded entity.
    partition: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<kind {self.name}>"

    @property
    def is_document(self) -> bool:
        return bool(self.locations) and self.locations[0].role == "document"

    def reads(self, *roles: str) -> list[Location]:
        """The locations in the answers of reads, in the order of these roles."""
        return [
            each
            for role in roles
            for each in self.locations
            if each.role == role and not each.answers_a_write
        ]

    def own_slots(self) -> list[Path]:
        return [slot for slot in self.slots if not str(slot[0]).startswith("\0")]

    def versions(self, slot: Path) -> list[Json]:
        return [value for instance in self.instances for value in instance.versions(slot)]

    def holders(self, path: Path) -> Mapping[str, list[Instance]]:
        """The entities that ever had each value at a path."""
        return self.instances.holders(path)

    def is_unique(self, path: Path) -> bool:
        return self.instances.is_unique(path)


def view_slot(tool: Tool, *members: str | int) -> Path:
    return (VIEWS, tool.name, *members)


def identity_of(kind: Kind, value: Json) -> Identity | None:
    parts = [dig(value, path) for path in kind.key]
    named = all(is_scalar(part) or (part == "" and len(parts) > 1) for part in parts)
    return tuple(map(key_text, parts)) if named else None
