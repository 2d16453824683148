"""A solution in the making. It sends only what the prompt states or an earlier answer showed."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from rea_env.jsonvalue import ABSENT, Json, Path, dig, leaves, pointer, same
from rea_env.manifest.tools import Sent
from rea_env.model.expressions import Show, reads
from rea_env.runtime.episode import Episode
from rea_env.runtime.plans.context import Entity
from rea_env.tasks.addressing import Place, address_places, is_inner, relatives, revision_places, with_value
from rea_env.tasks.changes import Change, changes_of, is_within, shown_path, shown_value, targets
from rea_env.tasks.consequences import Consequences
from rea_env.tasks.format import Step
from rea_env.tasks.generation.dice import Unfit, require
from rea_env.tasks.generation.kinds import Relation
from rea_env.tasks.generation.naming import Condition, Reference, Selection
from rea_env.tasks.generation.survey import Listing, Survey, doubted_fields, locate
from rea_env.tasks.mistakes import Call
from rea_env.tasks.running import StepFailed, perform
from rea_env.tasks.saved import mention

_T = TypeVar("_T")
_ENCODED_MENTION = re.compile(r"%7Bsaved(?::|%3A)([\w.-]+)%7D")
_MOST_STEPS = 12


@dataclass(frozen=True)
class Line:
    """One step, with the body of its answer."""

    call: Call
    body: Json
    save: dict[str, str] = field(default_factory=dict)

    @property
    def step(self) -> Step:
        step = self.call.step(self.call.sent)
        target = _ENCODED_MENTION.sub(lambda match: mention(match[1]), step.target)
        return Step(step.method, target, step.json, self.save)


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
    def __init__(self, survey: Survey, episode: Episode | None = None) -> None:
        self._survey = survey
        self.episode = episode or survey.world.open()
        self.lines: list[Line] = []
        #: The fields that the prompt asks each entity to have, by serial number.
        self.asked: dict[int, tuple[Path, ...]] = {}
        #: The fields that the task is about, for its shape.
        self.topics: list[str] = []
        self._saved: dict[str, Json] = {}
        self._references: dict[int, Reference] = {}
        self._stated: dict[tuple[int, Path], Json] = {}
        #: The step and the place of each showing of an entity.
        self._showings: dict[int, tuple[tuple[int, Path], ...]] = {}
        self._searched: list[Selection] = []
        self._doubted: list[tuple[str, Path]] = []

    def first_of(self, attempts: Iterable[Callable[[], _T]]) -> _T:
        """The first attempt that fits. The others leave no trace."""
        for attempt in attempts:
            before = {
                name: copy.copy(held) for name, held in vars(self).items() if type(held) in (list, dict)
            }
            episode = self.episode.fork()
            try:
                return attempt()
            except Unfit:
                vars(self).update(before, episode=episode)
        raise Unfit

    def know(self, reference: Reference) -> None:
        """Take note of what the prompt says about an entity."""
        self._references.setdefault(reference.entity.serial, reference)
        self._stated |= {(reference.entity.serial, path): value for path, value in reference.stated}
        for other in reference.mentions:
            self.know(other)

    def now(self, entity: Entity) -> Entity:
        for old, new in self.episode.written():
            if entity in (old, new):
                require(new)
                return new or entity
        return entity

    def is_doubted(self, entity: Entity, path: Path) -> bool:
        doubted = (field for name, field in self._doubted if name == entity.type.name)
        return any(is_within(path, field) or is_within(field, path) for field in doubted)

    # Reading

    def value(self, entity: Entity, path: Path) -> Json:
        """A field as a step sends it: as it is if the prompt states it, else saved from an answer."""
        path = shown_path(path)
        actual = shown_value(self.now(entity), path)
        require(actual is not ABSENT)
        if same(self._stated.get((entity.serial, path), ABSENT), actual):
            return actual
        reference = self._references.get(entity.serial)
        if reference and reference.through and entity.serial not in self._showings:
            source, relation = reference.through
            if (inner := key_place(relation, path)) is not None:
                return self.value(source.entity, relation.path + inner)
        index, place = self.show(entity, path)
        line = self.lines[index]
        name = next((name for name, at in line.save.items() if at == pointer(place)), None)
        if name is None:
            name = self._fresh_name(entity, path)
            self.lines[index] = replace(line, save=line.save | {name: pointer(place)})
            self._saved[name] = dig(line.body, place)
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
        calls = (self.lines[index].call for index, _ in self._showings.get(entity.serial, ()))
        return any(call.plan.type == entity.type.name for call in calls)

    def _find(self, entity: Entity, path: Path, actual: Json) -> tuple[int, Path] | None:
        for index, base in self._showings.get(entity.serial, ()):
            line = self.lines[index]
            if _shows(dig(line.body, base + path), actual):
                return index, base + path
            # A write may answer with no more than the new id, under any name.
            if line.call.plan.writes and line.call.plan.view is None:
                for place, value in leaves(line.body):
                    if same(value, actual) and type(value) is not bool:
                        return index, place
        return None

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
        if all(map(self._was_listed, selection.members)):
            return
        filtered = [partial(self._list_where, selection, each) for each in selection.conditions]
        whole = [partial(self._list_all, selection.members)]
        is_lookup = any(condition.related for condition in selection.conditions)
        self.first_of([*filtered, *whole] if is_lookup else [*whole, *filtered])

    def _names_its_target(self, target: Reference, relation: Relation) -> bool:
        return any(key_place(relation, path) is not None for path, _ in target.stated)

    def _listings(self, entity: Entity) -> list[Listing]:
        return [each for each in self._survey.listings[entity.type.name] if entity.serial in each.shown]

    def _list(self, entity: Entity) -> None:
        if self._listings(entity):
            self._list_all([entity])

    def _list_all(self, entities: Sequence[Entity]) -> None:
        for entity in entities:
            if not self._was_listed(entity):
                require(listings := self._listings(entity))
                self._send_list(listings[0].call, listings[0].owner)
                require(self._was_listed(entity))

    def _list_where(self, selection: Selection, condition: Condition) -> None:
        require(listings := self._listings(selection.members[0]))
        call, owner = listings[0].call, listings[0].owner
        for place, field_path in _filters(call):
            value = ABSENT
            if condition.related and is_within(field_path, condition.path):
                target, relation = condition.related
                if field_path[len(condition.path) :] == relation.link.inner[0]:
                    value = self.value(target.entity, relation.link.keys[0])
            elif field_path == condition.path and condition.value is not None:
                value = condition.value
            if value is not ABSENT:
                self._send_list(replace(call, sent=with_value(call.sent, place, value)), owner)
                break
        require(all(map(self._was_listed, selection.members)))

    def _send_list(self, call: Call, owner: Entity | None) -> None:
        if owner is not None:
            # An agent cannot know where to look unless the prompt names the place.
            require((place := self._references.get(owner.serial)) and not place.through)
        index = self._send(call, call.sent if owner is None else self.aim(call, call.sent, owner))
        places = locate(call.plan, self.lines[index].body, self.episode, owner)
        for entity in self.episode.entities(call.plan.type):
            if entity.serial in places:
                self._note(entity, index, places[entity.serial])

    def _fetch(self, entity: Entity) -> None:
        def fetch(call: Call) -> None:
            view = call.plan.view
            require(view is not None and not call.plan.effects)
            # The read is for a field that is missing, so it cannot be addressed by one that is.
            require(all(self._is_at_hand(entity, place) for place in address_places(call.plan)))
            bare = {name: part for name, part in call.sent.items() if name != "query" or call.tool.operation}
            index = self._send(call, self.aim(call, bare, entity))
            self._note(entity, index, (*view.path, *view.entity_path) if view else ())

        tools = self._survey.tools(self._survey.kind_of(entity), "item")
        self.first_of(partial(fetch, calls[0]) for calls in tools)

    def _is_at_hand(self, entity: Entity, place: Place) -> bool:
        if place.role != "this" or (entity.serial, place.slot) in self._stated:
            return True
        return self._find(entity, place.slot, self.now(entity).read(place.slot)) is not None

    def _note(self, entity: Entity, index: int, base: Path) -> None:
        """An answer shows an entity, and with it the embedded copies that a label tells apart."""
        self._showings[entity.serial] = (*self._showings.get(entity.serial, ()), (index, base))
        body = self.lines[index].body
        for relation in self._survey.kind_of(entity).relations:
            label = self._survey.kinds[relation.link.target].label
            for position, target in enumerate(
                targets(entity, relation.link.slot) if relation.link.embedded else ()
            ):
                place = (*base, *relation.path, *([position] if relation.link.many else []))
                if label and same(dig(body, place + label.path), target.read(label.path)):
                    self._showings[target.serial] = (*self._showings.get(target.serial, ()), (index, place))

    # Writing

    def aim(self, call: Call, sent: Sent, entity: Entity, inner: Entity | None = None) -> Sent:
        """A call about an entity, or under it."""
        for place in (*address_places(call.plan), *revision_places(call.plan)):
            named = inner if is_inner(place) else next(relatives(self.now(entity), place.type), None)
            if named is None:
                raise Unfit
            sent = with_value(sent, place.path, self.value(named, place.slot))
        return sent

    def write(self, call: Call, sent: Sent, subject: Entity | None = None) -> Effect:
        probe = self.episode.fork()
        probe.take_baseline()
        index = self._send(call, sent)
        perform(self.lines[index].step, probe, dict(self._saved))
        changes = changes_of(probe)
        consequences = Consequences(probe, changes)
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

    def ask(self, entity: Entity, slots: Iterable[Path]) -> None:
        self.asked[entity.serial] = (*self.asked.get(entity.serial, ()), *slots)

    def _send(self, call: Call, sent: Sent) -> int:
        require(len(self.lines) < _MOST_STEPS)
        line = Line(replace(call, sent=sent), ABSENT)
        try:
            answer = perform(line.step, self.episode, self._saved)
        except StepFailed:
            raise Unfit from None
        doubted = doubted_fields(self._survey.kinds[call.plan.type], answer)
        require(doubted is not None and (answer.status or 0) < 400)
        self._doubted += [(call.plan.type, path) for path in doubted or ()]
        self.lines.append(replace(line, body=answer.body))
        return len(self.lines) - 1


def _shows(shown: Json, actual: Json) -> bool:
    """A tool may show only a part of an embedded copy."""
    if type(shown) is dict and type(actual) is dict:
        return all(_shows(value, actual.get(name, value)) for name, value in shown.items())
    return shown is not ABSENT and same(shown, actual)


def key_place(relation: Relation, path: Path) -> Path | None:
    """Where a reference itself holds a field of its target."""
    link = relation.link
    if path in link.keys:
        return link.inner[link.keys.index(path)]
    is_copied = isinstance(link.shape, Show) or path in reads(link.shape, "this")
    return path if link.embedded and is_copied else None


def _filters(call: Call) -> Iterator[tuple[Path, Path]]:
    """Each place in a list's call that selects by equality, with the field that it is about."""
    filters = call.plan.view.query.filters if call.plan.view else {}
    for key, learned in filters.items():
        comparison = learned.comparison
        is_plain = key[-1] == "" and (key[0] == "body" or len(key) == 3) and not learned.doubtful
        if is_plain and comparison and comparison.operator == "eq" and not comparison.negated:
            yield key[:-1], comparison.fields[0]
