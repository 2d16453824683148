"""The learner's working records: where entities were seen, as what, and what became of them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal, NamedTuple

from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, Path, dig
from rea_env.learn.observe.calls import Call
from rea_env.learn.values import is_scalar
from rea_env.manifest.tools import Tool
from rea_env.model.types import VIEWS, Link
from rea_env.runtime.plans.functions import mentions
from rea_env.runtime.store import key_text, values_at

Identity = tuple[str, ...]


@frozen
class Switch:
    """A parameter that mentions a word, or with no word one that is sent at all."""

    place: Path
    word: str
    shows: bool = True

    def is_on(self, call: Call) -> bool:
        return bool(mentions(dig(call.sent, self.place), self.word)) == self.shows


class Form(NamedTuple):
    """The other form in which a reference shows while a switch is on."""

    switch: Switch
    #: Each id or copy that showed in that form.
    others: list[tuple[Call, Json]]
    #: What the usual form looks like, if it is the shorter one.
    usual: Json = ABSENT


@dataclass(eq=False)
class Location:
    """A place where one kind of entity shows: in a tool's answers, or embedded in another site."""

    tool: Tool
    role: Literal["item", "list", "embedded", "document", "part"]
    #: Where the answer holds the entity or the list; for an embedded site, the holder's field.
    path: Path = ()
    #: Where a list's element holds the entity's own fields.
    entity_path: Path = ()
    #: Each object shown, with its call.
    objects: list[tuple[Call, Json]] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    kind: Kind | None = None
    holder: Location | None = None
    #: For a list that is an object, the member under whose value each element stands.
    keyed_by: str | None = None
    #: The fields that it has shown.
    slots: dict[Path, None] = field(default_factory=dict)
    #: Fields that it shows differently from a better site, with where those values are kept, if at all.
    divergent: dict[Path, Path | None] = field(default_factory=dict)
    #: Members, and members of those, that show or not as a parameter says.
    optional: dict[Path, Switch] = field(default_factory=dict)
    #: Calls that selected some fields.
    partial: set[Call] = field(default_factory=set)
    #: The entities that each call showed, in order; None for one that it does not identify.
    shown: dict[Call, list[Instance | None]] = field(default_factory=dict)
    embedded: dict[Path, Location] = field(default_factory=dict)
    #: The parameter that selects fields, when it may also ask for ones that do not show otherwise.
    selector: Path | None = None
    #: The member in which it nests what other sites show at the top, and the members that stay outside.
    nest: tuple[str, tuple[str, ...]] | None = None
    #: The objects that `rewrite` changed, by the identity of the recorded one.
    rewritten: dict[int, Json] = field(default_factory=dict)

    @property
    def known_kind(self) -> Kind:
        """The kind, for the steps after clustering, which keep only sites that have one."""
        assert self.kind is not None
        return self.kind

    @property
    def answers_a_write(self) -> bool:
        return bool(self.calls) and not self.calls[0].asks

    def switches(self, slot: Path) -> list[Switch]:
        """What a call must say for a field to show: the switch of its member, and of the one inside that."""
        members = (slot[:depth] for depth in (1, 2) if depth <= len(slot))
        return [self.optional[member] for member in members if member in self.optional]

    def rewrite(self, change: Callable[[Call, Json], Json]) -> None:
        """Let later steps see each object changed. `elements` still gives them as they were recorded."""
        recorded = {id(value): identity for identity, value in self.rewritten.items()}
        changed = [(call, change(call, value)) for call, value in self.objects]
        for (_, old), (_, new) in zip(self.objects, changed, strict=True):
            if new is not old:
                self.rewritten[recorded.get(id(old), id(old))] = new
        self.objects = changed

    def elements(self, call: Call) -> list[Json]:
        found = dig(call.body, self.path)
        if self.role != "list":
            return [found]
        if self.keyed_by and type(found) is dict:
            return list(found.values())
        return found if type(found) is list else []


@dataclass(eq=False, slots=True)
class Sighting:
    call: Call
    location: Location
    values: dict[Path, Json]
    raw: Json = ABSENT

    @property
    def site(self) -> Location:
        return self.location


@dataclass(eq=False)
class Instance:
    """One entity, over the whole capture."""

    kind: Kind
    identity: Identity
    serial: int = 0
    sightings: list[Sighting] = field(default_factory=list)
    #: The writes that created and deleted it.
    born: Call | None = None
    died: Call | None = None
    #: It appeared during the capture, but no write asked for it.
    incidental: bool = False
    #: The read that showed it to be gone, or never to have been created.
    missed: Call | None = None
    #: For each field: the timeline positions at which it was seen, and the values.
    seen: dict[Path, tuple[list[int], list[Json]]] = field(default_factory=dict)
    #: The path values of the nested routes that showed it.
    scopes: set[tuple[str, ...]] = field(default_factory=set)

    def __repr__(self) -> str:
        return f"<{self.kind.noun} {'/'.join(self.identity)}>"

    @property
    def first_seen(self) -> int:
        return self.sightings[0].call.index

    @property
    def last_seen(self) -> int:
        return self.sightings[-1].call.index

    def observe(self, slot: Path, index: int, value: Json) -> None:
        positions, values = self.seen.setdefault(slot, ([], []))
        at = bisect_left(positions, index + 1)
        positions.insert(at, index)
        values.insert(at, value)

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

    def texts(self, path: Path) -> set[str]:
        return {key_text(value) for value in self.values(path)} - {"null"}

    def handles(self) -> set[str]:
        """The texts by which a call might name the entity: its last values, and the end of a link to it."""
        texts = {key_text(values[-1]) for _, values in self.seen.values() if type(values[-1]) in (str, int)}
        if self.identity:
            texts.update(self.identity)
            texts.add(self.identity[-1].rstrip("/").rpartition("/")[2])
        return texts

    def first_value(self, slot: Path) -> Json:
        return self.seen[slot][1][0] if slot in self.seen else ABSENT

    def died_in(self, call: Call) -> Call | None:
        """The write that deleted it in a call's timeline."""
        return self.died

    def missed_in(self, call: Call) -> Call | None:
        """The read, in a call's timeline, that showed it to be gone or never to have been created."""
        return self.missed

    def seen_from(self, slot: Path, call: Call) -> list[tuple[int, Json]]:
        """The positions and values with which a field showed in a call, and later in its timeline."""
        return [pair for pair in zip(*self.seen.get(slot, ([], [])), strict=True) if pair[0] >= call.index]

    def exists_before(self, call: Call) -> bool:
        born, died = self.born, self.died
        return (born is None or born.index < call.index) and (died is None or died.index >= call.index)


@dataclass(eq=False)
class Kind:
    """An entity type while it is being learned."""

    locations: list[Location]
    name: str = ""
    noun: str = ""
    key: tuple[Path, ...] = ()
    #: Keys repeat under different parents, so this many path values belong to the identity.
    scoped_by: int = 0
    #: The route up to a parameter that picks a collection but names no recorded entity.
    partition: tuple[str, ...] = ()
    #: Nested objects whose members are fields of their own.
    containers: set[Path] = field(default_factory=set)
    slots: dict[Path, None] = field(default_factory=dict)
    instances: list[Instance] = field(default_factory=list)
    embeds: dict[Path, Kind] = field(default_factory=dict)
    links: dict[Path, Link] = field(default_factory=dict)
    forms: dict[Path, Form] = field(default_factory=dict)
    #: The field that is true while lists leave out an entity that still exists. Item reads may refuse it too.
    hidden_flag: Path | None = None
    newest_first: bool = False
    _holders: dict[Path, dict[str, list[Instance]]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<kind {self.name}>"

    @property
    def sites(self) -> list[Location]:
        return self.locations

    @property
    def things(self) -> list[Instance]:
        return self.instances

    @property
    def is_document(self) -> bool:
        return self.locations[0].role == "document"

    def reads(self, role: str) -> list[Location]:
        return [
            location for location in self.locations if location.role == role and not location.answers_a_write
        ]

    def own_slots(self) -> list[Path]:
        return [slot for slot in self.slots if not str(slot[0]).startswith("\0")]

    def holders(self, path: Path) -> dict[str, list[Instance]]:
        """The entities that ever had each value at a path."""
        if path not in self._holders:
            found: dict[str, list[Instance]] = {}
            for instance in self.instances:
                for text in sorted(instance.texts(path)):
                    found.setdefault(text, []).append(instance)
            self._holders[path] = found
        return self._holders[path]

    def is_unique(self, path: Path) -> bool:
        holders = self.holders(path)
        return bool(holders) and all(_never_together(instances) for instances in holders.values())

    def forget_indexes(self) -> None:
        self._holders.clear()


Site, Thing = Location, Instance


def _never_together(instances: list[Instance]) -> bool:
    return all(earlier.died is not None for earlier in instances[:-1])


def view_slot(tool: Tool, *members: str | int) -> Path:
    return (VIEWS, tool.name, *members)


def identity_of(kind: Kind, value: Json) -> Identity | None:
    parts = [dig(value, path) for path in kind.key]
    named = all(is_scalar(part) or (part == "" and len(parts) > 1) for part in parts)
    return tuple(map(key_text, parts)) if named else None
