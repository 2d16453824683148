"""A solution in the making. It sends only what the prompt states or an earlier answer showed."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import TypeVar, cast

from rea_env.jsonvalue import ABSENT, Json, Path, dig, dumps, leaves, pointer, put, same
from rea_env.manifest.tools import Sent
from rea_env.model.expressions import Show, reads
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.plans.interpreter import Interpreter
from rea_env.tasks.addressing import (
    Place,
    address_places,
    bases_of,
    is_inner,
    relatives,
    revision_places,
    takes_end_of,
    with_value,
)
from rea_env.tasks.changes import Change, is_within, shown_path, shown_value
from rea_env.tasks.consequences import Consequences
from rea_env.tasks.format import Step
from rea_env.tasks.generation.dice import Unfit, require
from rea_env.tasks.generation.kinds import Relation
from rea_env.tasks.generation.listings import doubted_fields
from rea_env.tasks.generation.phrases import Reference, Selection
from rea_env.tasks.generation.requests import bare_read
from rea_env.tasks.generation.survey import Listing, Survey
from rea_env.tasks.mistakes import Call
from rea_env.tasks.running import StepFailed, perform
from rea_env.tasks.saved import LINK_END, MENTION, mention, names_in, saved_value
from rea_env.tasks.writes import moments

_T = TypeVar("_T")
_ENCODED_MENTION = re.compile(r"%7Bsaved(?::|%3A)([\w.-]+)%7D")
_MOST_STEPS = 40
# A missing entity is another form of task, and a 5xx is no rule of the application.
_RULES = (400, 403, 405, 409, 412, 422, 423)


@dataclass(frozen=True)
class Line:
    """One step, with the body of its answer."""

    call: Call
    body: Json
    save: dict[str, str] = field(default_factory=dict)
    refused: int = 0
    #: Whether it is sent before any write, whenever the need for it came up.
    is_early: bool = False

    @property
    def step(self) -> Step:
        step = self.call.step(self.call.sent)
        target = _ENCODED_MENTION.sub(lambda match: mention(match[1]), step.target)
        return Step(step.method, target, step.json, self.save, self.refused)


@dataclass(frozen=True)
class Effect:
    """What one write chose to change."""

    changes: list[Change]
    slots: list[Path]

    def only(self, kind: str, entity: Entity | None = None) -> Change:
        require(len(self.changes) == 1 and self.changes[0].kind == kind)
        require(entity in (None, self.changes[0].subject))
        return self.changes[0]


class Script:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self.episode = survey.open()
        self.lines: list[Line] = []
        #: The fields that the prompt asks each entity to have, by serial number.
        self.asked: dict[int, tuple[Path, ...]] = {}
        #: The fields that the task is about, for its shape.
        self.topics: list[str] = []
        #: Whether it reads past the first page that a list gives by itself.
        self.has_paged = False
        #: Also those of attempts that did not fit.
        self.calls_made = 0
        self._named: list[Entity] = []
        self._saved: dict[str, Json] = {}
        self._references: dict[int, Reference] = {}
        self._stated: dict[tuple[int, Path], Json] = {}
        #: The steps whose answers show entities, with the place of each by its serial number.
        self._shown: list[tuple[int, Mapping[int, Path]]] = []
        self._searched: list[Selection] = []
        self._doubted: list[tuple[str, Path]] = []

    @property
    def steps(self) -> list[Step]:
        return [line.step for line in sorted(self.lines, key=lambda line: not line.is_early)]

    @property
    def writes(self) -> int:
        """A bulk tool needs one call for all the items to which it does the same."""
        calls = enumerate(line.call for line in self.lines if line.call.plan.writes)
        return len({_bulk_form(call) if call.plan.each else index for index, call in calls})

    @property
    def needed_calls(self) -> int:
        """The writes, and the tools whose answers a later step sends. Further pages are not counted."""
        reads = {line.call.tool.name for line in self.lines if line.save and not line.call.plan.writes}
        return self.writes + len(reads)

    def first_of(self, attempts: Iterable[Callable[[], _T]]) -> _T:
        """The first attempt that fits. The others leave no trace."""
        last = Unfit()
        for attempt in attempts:
            before = {
                name: copy.copy(held) for name, held in vars(self).items() if type(held) in (list, dict)
            }
            episode = self.episode.fork()
            try:
                return attempt()
            except Unfit as unfit:
                last = unfit
                vars(self).update(before, episode=episode)
        raise last

    def know(self, reference: Reference) -> None:
        """Take note of what the prompt says about an entity."""
        self._named.append(reference.entity)
        self._references.setdefault(reference.entity.serial, reference)
        self._stated |= {(reference.entity.serial, path): value for path, value in reference.stated}
        for other in reference.mentions:
            self.know(other)

    @contextmanager
    def watching(self) -> Iterator[tuple[set[Entity], set[Entity]]]:
        """Gives the entities that the prompt comes to name meanwhile, and those that the steps change."""
        named: set[Entity] = set()
        changed: set[Entity] = set()
        names, writes = len(self._named), len(self.episode.state.ledger.writes)
        yield named, changed
        named.update(self._named[names:])
        for moment in islice(moments(self.episode), len(self.episode.state.ledger.writes) - writes):
            changed.update(change.subject for change in moment.changes)

    def now(self, entity: Entity) -> Entity:
        current = Interpreter(self._survey.model, self.episode.state.store).entity(
            entity.type.name, entity.serial
        )
        require(current is not ABSENT)
        return cast(Entity, current)

    def is_doubted(self, entity: Entity, path: Path) -> bool:
        doubted = (field for name, field in self._doubted if name == entity.type.name)
        return any(is_within(path, field) or is_within(field, path) for field in doubted)

    # Reading

    def value(self, entity: Entity, path: Path, *, end: bool = False) -> Json:
        """A field, or its link's `end`, as a step sends it: as stated, or else saved from an answer."""
        path = shown_path(path)
        actual = shown_value(self.now(entity), path)
        require(actual is not ABSENT)
        if same(self._stated.get((entity.serial, path), ABSENT), actual):
            return actual
        reference = self._references.get(entity.serial)
        if reference and reference.through and not any(self._showings_of(entity)):
            source, relation = reference.through
            if (inner := key_place(relation, path)) is not None:
                return self.value(source.entity, relation.path + inner, end=end)
        index, place = self.show(entity, path)
        place += (LINK_END,) if end else ()
        line = self.lines[index]
        name = next((name for name, at in line.save.items() if at == pointer(place)), None)
        if name is None:
            name = self._fresh_name(entity, path)
            self.lines[index] = replace(line, save=line.save | {name: pointer(place)})
            self._saved[name] = saved_value(line.body, pointer(place))
        return mention(name)

    def _fresh_name(self, entity: Entity, path: Path) -> str:
        last = next(step for step in reversed(path) if type(step) is str)
        stem = re.sub(r"[\W_]+", "_", f"{self._survey.kind_of(entity).noun} {last}").strip("_").lower()
        names = (stem if n == 1 else f"{stem}_{n}" for n in range(1, len(self._saved) + 2))
        return next(name for name in names if name not in self._saved)

    def show(self, entity: Entity, path: Path) -> tuple[int, Path]:
        """The step and the place at which an answer shows a field as it is now, reading if none does."""
        reference = self._references.get(entity.serial)
        if reference and reference.among:
            self.search(reference.among)
        if reference and reference.through:
            source, relation = reference.through
            self.show(source.entity, relation.path)
        actual = shown_value(self.now(entity), path)
        for read in (None, self._list, self._fetch):
            if read is not None and (read == self._fetch or not self._was_listed(entity)):
                read(entity)
            if (found := self._find(entity, path, actual)) is not None:
                require(not self.is_doubted(entity, path))
                return found
        raise Unfit

    def _was_listed(self, entity: Entity) -> bool:
        calls = (self.lines[index].call for index, _ in self._showings_of(entity))
        return any(call.plan.type == entity.type.name for call in calls)

    def _find(self, entity: Entity, path: Path, actual: Json) -> tuple[int, Path] | None:
        for index, base in self._showings_of(entity):
            line = self.lines[index]
            if _shows(dig(line.body, base + path), actual):
                return index, base + path
            # A write may answer with no more than the new id, under any name.
            if line.call.plan.writes and line.call.plan.view is None:
                for place, value in leaves(line.body):
                    if same(value, actual) and type(value) is not bool:
                        return index, place
        return None

    def _showings_of(self, entity: Entity) -> Iterator[tuple[int, Path]]:
        """The step and the place of each showing of an entity, or of a copy that its label tells apart."""
        yield from (
            (index, places[entity.serial]) for index, places in self._shown if entity.serial in places
        )
        label = self._survey.kind_of(entity).label
        for index, places in self._shown if label else ():
            kind = self._survey.kinds[self.lines[index].call.plan.type]
            for relation in kind.relations:
                if not relation.link.embedded or relation.link.target != entity.type.name:
                    continue
                for holder in islice((e for e in kind.referrers(relation, entity) if e.serial in places), 1):
                    position = [kind.targets(holder, relation).index(entity)] if relation.link.many else []
                    place = (*places[holder.serial], *relation.path, *position)
                    if label and same(
                        dig(self.lines[index].body, place + label.path), entity.read(label.path)
                    ):
                        yield index, place

    def search(self, selection: Selection) -> None:
        """List what tells the members of a selection from the other entities."""
        if any(selection is earlier for earlier in self._searched):
            return
        self._searched.append(selection)
        for reference in selection.mentions:
            self.know(reference)
        for condition in selection.conditions:
            if condition.related and not self._names_its_target(*condition.related):
                self.show(condition.related[0].entity, condition.related[1].link.keys[0])
            if condition.joined:
                self.search(condition.joined)
        for finding in dict.fromkeys(map(self._survey.finding, selection.members)):
            require(finding)
            self.read(*cast(tuple[Listing, Entity | None], finding))
        require(all(map(self._was_listed, selection.members)))

    def _names_its_target(self, target: Reference, relation: Relation) -> bool:
        return any(key_place(relation, path) is not None for path, _ in target.stated)

    def _list(self, entity: Entity) -> None:
        if entity.serial >= self.episode.state.store.base.next_serial:
            return
        reference = self._references.get(entity.serial)
        is_numbered = reference and any(path in entity.type.key for path, _ in reference.stated)
        if is_numbered and self._survey.tools(self._survey.kind_of(entity), "item"):
            with suppress(Unfit):
                self._fetch(entity)
                return
        if finding := self._survey.finding(entity):
            self.read(*finding, until=entity)

    def read(self, listing: Listing, owner: Entity | None, until: Entity | None = None) -> None:
        """Page through a list as it is at the start, to its end or to the page that shows an entity."""
        if owner is not None:
            # An agent cannot know where to look unless the prompt names the place.
            require((place := self._references.get(owner.serial)) and not place.through)
        pages, type_name = self._survey.pages(listing, owner), listing.call.plan.type
        for page in pages:
            if not any(places is page.places for _, places in self._shown):
                call = page.call
                sent = call.sent if owner is None else self.aim(call, call.sent, owner)
                require(len(self.lines) < _MOST_STEPS)
                line = Line(replace(call, sent=sent), page.body, is_early=True)
                known = {name for each in self.lines if each.is_early for name in each.save}
                require(known.issuperset(names_in(sent)))
                self.lines.append(line)
                self._doubted += [(type_name, path) for path in page.doubted]
                self._shown.append((len(self.lines) - 1, page.places))
            if until is not None and until.serial in page.places:
                break
        size = listing.call.plan.view.query.paging.default_size if listing.call.plan.view else None
        serials = [serial for page in pages for serial in page.places]
        reach = serials.index(until.serial) + 1 if until and until.serial in serials else len(serials)
        self.has_paged |= bool(pages) and reach > (size or len(pages[0].places))

    def _fetch(self, entity: Entity) -> None:
        def fetch(call: Call) -> None:
            view = call.plan.view
            require(view is not None and not call.plan.effects)
            # The read is for a field that is missing, so it cannot be addressed by one that is.
            require(all(self._is_at_hand(entity, place) for place in address_places(call.plan)))
            index = self._send(call, self.aim(call, bare_read(call), entity))
            self._note(entity, index, (*view.path, *view.entity_path) if view else ())

        tools = self._survey.tools(self._survey.kind_of(entity), "item")
        self.first_of(partial(fetch, calls[0]) for calls in tools)

    def _is_at_hand(self, entity: Entity, place: Place) -> bool:
        if place.role != "this" or (entity.serial, place.slot) in self._stated:
            return True
        return self._find(entity, place.slot, self.now(entity).read(place.slot)) is not None

    def _note(self, entity: Entity, index: int, base: Path) -> None:
        self._shown.append((index, {entity.serial: base}))

    # Writing

    def aim(self, call: Call, sent: Sent, entity: Entity, inner: Entity | None = None) -> Sent:
        """A call about an entity, or under it."""
        for place in (*address_places(call.plan), *revision_places(call.plan)):
            named = inner if is_inner(place) else next(relatives(self.now(entity), place.type), None)
            if named is None:
                raise Unfit
            end = takes_end_of(sent, place.path, named.read(place.slot))
            sent = with_value(sent, place.path, self.value(named, place.slot, end=end))
        return sent

    def write(self, call: Call, sent: Sent, subject: Entity | None = None) -> Effect:
        earlier = len(self.episode.state.ledger.writes)
        index = self._send(call, sent)
        require(len(self.episode.state.ledger.writes) > earlier)
        moment = next(moments(self.episode))
        changes = moment.changes
        consequences = Consequences(self.episode, changes, moment)
        chosen = [change for change in changes if consequences.is_chosen(change)]
        view = call.plan.view
        base = () if view is None else (*view.path, *([0] if view.many else []), *view.entity_path)
        for change in chosen:
            if (
                change.new is not None
                and change.type.name == call.plan.type
                and subject in (None, change.new)
            ):
                self._note(change.new, index, base)
        slots = [slot for change in chosen if change.new for slot in consequences.chosen_slots(change)]
        return Effect(chosen, slots)

    def rehearse(self, call: Call, sent: Sent) -> None:
        """Make sure that the application would accept a write."""
        try:
            perform(Line(replace(call, sent=sent), ABSENT).step, self.episode.fork(), dict(self._saved))
        except StepFailed:
            raise Unfit from None

    def be_refused(self, call: Call, sent: Sent) -> None:
        """Send a write that one of the application's rules forbids."""
        line = Line(replace(call, sent=sent), ABSENT)
        try:
            perform(line.step, self.episode, self._saved)
        except StepFailed as failure:
            answer = failure.answer
            require(
                answer and answer.status in _RULES and answer.source == "state" and not answer.approximate
            )
            self.lines.append(replace(line, refused=answer.status or 0 if answer else 0))
        else:
            raise Unfit

    def ask(self, entity: Entity, slots: Iterable[Path]) -> None:
        self.asked[entity.serial] = (*self.asked.get(entity.serial, ()), *slots)
        require(not any(self.is_doubted(entity, shown_path(slot)) for slot in self.asked[entity.serial]))

    def _send(self, call: Call, sent: Sent) -> int:
        require(len(self.lines) < _MOST_STEPS)
        self.calls_made += 1
        line = Line(replace(call, sent=sent), ABSENT)
        try:
            answer = perform(line.step, self.episode, self._saved)
        except StepFailed:
            raise Unfit from None
        doubted = doubted_fields(self._survey.kinds[call.plan.type], call.plan, answer)
        require(doubted is not None and (answer.status or 0) < 400)
        self._doubted += [(call.plan.type, path) for path in doubted or ()]
        is_early = not call.plan.writes and all(each.is_early for each in self.lines)
        self.lines.append(replace(line, body=answer.body, is_early=is_early))
        return len(self.lines) - 1


def _bulk_form(call: Call) -> str:
    """A bulk call without its items. Saved values may all be the same, so they tell no two apart."""
    item = bases_of(call.plan).get("item")
    return call.tool.name + (MENTION.sub("", dumps(put(call.sent, item[:-1], ABSENT))) if item else "")


def _shows(shown: Json, actual: Json) -> bool:
    """A tool may show only a part of an embedded copy."""
    if type(shown) is dict and type(actual) is dict:
        return all(_shows(value, actual.get(name, value)) for name, value in shown.items())
    if {type(shown), type(actual)} == {int, str}:
        # A list may spell an id as text, where the entity's own answer has a number.
        return str(shown) == str(actual)
    return shown is not ABSENT and same(shown, actual)


def key_place(relation: Relation, path: Path) -> Path | None:
    """Where a reference itself holds a field of its target."""
    link = relation.link
    if path in link.keys:
        return link.inner[link.keys.index(path)]
    is_copied = isinstance(link.shape, Show) or path in reads(link.shape, "this")
    return path if link.embedded and is_copied else None
