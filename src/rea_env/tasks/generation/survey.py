"""What an agent can see and do in an environment, found by trying its tools."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache

from rea_env.jsonvalue import ABSENT, Json, Path, dig, dumps, leaves, put, same
from rea_env.manifest.tools import Sent
from rea_env.model.plans import Plan
from rea_env.runtime.answer import Answer
from rea_env.runtime.episode import Episode
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.world import World
from rea_env.tasks.addressing import address_places, aimed_at, relatives, subject_type
from rea_env.tasks.changes import shown_fields, shown_path
from rea_env.tasks.generation.kinds import Kind
from rea_env.tasks.generation.requests import chosen_values, occurs, schema_text, without, without_session
from rea_env.tasks.mistakes import Call, recorded_calls
from rea_env.tasks.running import StepFailed, perform

_VARIANTS_TRIED = 24
_OWNERS_TRIED = 40


@dataclass(frozen=True)
class Listing:
    """One call that lists entities, and what it shows before any change."""

    call: Call
    #: The entity under which it lists.
    owner: Entity | None
    #: The fields that it shows of each entity, by serial number.
    shown: Mapping[int, Json]
    #: How many values a caller has to choose.
    effort: int
    #: Whether its answer marks something as approximate.
    is_marked: bool


class Survey:
    def __init__(self, world: World) -> None:
        assert world.base is not None
        self.world = world
        self.model = world.base.model
        self._episode = world.open()
        self.kinds = {
            name: Kind(self.model, each, self._episode.entities(name))
            for name, each in self.model.types.items()
            if each.document is None
        }
        self.schemas = {spec.name: schema_text(spec) for spec in world.catalog.tools}
        #: The accepted recordings of each tool that is served from the state.
        self.recorded: dict[str, list[Call]] = {}
        for call in recorded_calls(world):
            if call.plan.type in self.kinds:
                plain = replace(call, sent=without_session(call.tool, call.sent))
                self.recorded.setdefault(call.tool.name, []).append(plain)
        #: For each type, the widest first.
        self.listings = {name: self._listings_of(kind) for name, kind in self.kinds.items()}
        for name, listings in self.listings.items():
            if listings and listings[0].owner is not None:
                self.kinds[name].listed_under = listings[0].owner.type.name
        self.shows = cache(self._shows)
        self.is_hidden = cache(self._is_hidden)

    def kind_of(self, entity: Entity) -> Kind:
        return self.kinds[entity.type.name]

    def tools(self, kind: Kind, *sorts: str) -> list[list[Call]]:
        """The recordings of each tool of these sorts that is about a type."""
        plans = ((calls[0].plan, calls) for calls in self.recorded.values())
        return [calls for plan, calls in plans if plan.type == kind.type.name and plan.kind in sorts]

    def _shows(self, kind: Kind, path: Path) -> bool:
        """Whether the lists of a type show a field, so that entities can be told apart by it."""
        listings = self.listings[kind.type.name][:1]
        return any(dig(fields, path) is not ABSENT for each in listings for fields in each.shown.values())

    def _is_hidden(self, entity: Entity) -> bool:
        """Whether a list leaves an entity out unless asked for it, as it may one that is closed."""
        listings = self.listings[entity.type.name]
        alike = [each for each in listings if each.call.tool is listings[0].call.tool]
        least = min((each.effort for each in alike), default=0)
        plain = [each for each in alike if each.effort == least]
        if any(entity.serial in each.shown for each in plain):
            return False
        query = plain[0].call.plan.view.query if plain and plain[0].call.plan.view else None
        return query is None or bool(query.default_filter) or query.paging.default_size is None

    def is_whole(self, kind: Kind) -> bool:
        """Whether the state holds every entity that the application counted."""
        views = (calls[0].plan.view for calls in self.tools(kind, "list"))
        return not any(view and view.query.paging.unseen for view in views)

    def _listings_of(self, kind: Kind) -> list[Listing]:
        found = []
        for calls in self.tools(kind, "list"):
            plan = calls[0].plan
            if plan.view is None or plan.view.counts_only or plan.effects:
                continue
            owner_type = subject_type(plan)
            owners = self.kinds[owner_type].entities[:_OWNERS_TRIED] if owner_type in self.kinds else [None]
            for call, effort in list(self._variants(calls))[:_VARIANTS_TRIED]:
                for owner in owners:
                    aimed = call if owner is None else replace(call, sent=aimed_at(plan, call.sent, owner))
                    if listing := self._try_list(kind, aimed, owner, effort):
                        found.append(listing)

        linked = {link.target for link in kind.type.links.values()}

        def width(listing: Listing) -> tuple[int, int, bool, int, int]:
            fields = len(next(iter(listing.shown.values())))
            # A prompt names an entity's own place, and not the wider one above that.
            distance = 0 if listing.owner is None else 1 if listing.owner.type.name in linked else 2
            return distance, -len(listing.shown), listing.is_marked, -fields, listing.effort

        return sorted(found, key=width)

    def _variants(self, calls: list[Call]) -> Iterator[tuple[Call, int]]:
        """A list's recordings, cut down to the values that its schema suggests, and to single ones."""
        tool, plan = calls[0].tool, calls[0].plan
        address = [place.path for place in address_places(plan)]
        bodies = [body if type(body := call.sent.get("body")) is dict else {} for call in calls]
        required = [name for name in bodies[0] if all(type(body.get(name)) is dict for body in bodies)]
        variants: dict[str, tuple[Sent, int]] = {}
        for call in calls:
            chosen = [
                (p, v) for p, v in chosen_values(tool, call.sent) if p not in address and p[0] != "path"
            ]
            known = [path for path, value in chosen if occurs(value, self.schemas[tool.name])]
            for kept in ([], *([path] for path in known), known):
                sent = call.sent
                for path, _ in reversed(chosen):
                    sent = sent if path in kept else without(sent, path)
                for name in required:
                    sent = sent if name in sent["body"] else put(sent, ("body", name), {})
                rest = [(path, value) for path, value in leaves(sent) if path not in address]
                flags = sum(type(value) is bool for _, value in rest)
                variants.setdefault(dumps(rest), (sent, len(kept) + flags))
        for sent, effort in sorted(variants.values(), key=lambda variant: variant[1]):
            yield replace(calls[0], sent=sent), effort

    def _try_list(self, kind: Kind, call: Call, owner: Entity | None, effort: int) -> Listing | None:
        try:
            answer = perform(call.step(call.sent), self._episode, {})
        except StepFailed:
            return None
        fields = doubted_fields(kind, answer)
        if fields is None:
            return None
        kind.doubtful.update(fields)
        places = locate(call.plan, answer.body, self._episode, owner)
        shown = {serial: dig(answer.body, path) for serial, path in places.items()}
        return Listing(call, owner, shown, effort, bool(fields)) if shown else None


def doubted_fields(kind: Kind, answer: Answer) -> list[Path] | None:
    """The fields that an answer marks as approximate. None when it doubts more, such as what it lists."""
    if not answer.approximate:
        return []
    names = {shown_path(slot)[0] for slot in kind.type.fields}
    names.update(step for path, _ in leaves(answer.body) for step in path)
    paths: list[Path] = [tuple(mark.split(".")) for mark in answer.approximate]
    return paths if all(path[0] in names for path in paths) else None


def locate(plan: Plan, body: Json, episode: Episode, owner: Entity | None) -> dict[int, Path]:
    """Where the answer of a list shows each entity, by serial number."""
    view = plan.view
    elements = ABSENT if view is None else dig(body, view.path)
    if view is None or type(elements) is not list:
        return {}
    entities = episode.entities(plan.type)
    by_id: dict[str, list[Entity]] = {}
    for entity in entities:
        by_id.setdefault(entity.type.id_of(entity.row), []).append(entity)
    places = {}
    for index, element in enumerate(elements):
        fields = dig(element, view.entity_path)
        found = by_id.get(entities[0].type.id_of(fields), []) if entities and type(fields) is dict else []
        if len(found) > 1:
            found = [each for each in found if owner is None or owner in relatives(each, owner.type.name)]
            found = [each for each in found if _agrees(fields, each)]
        if len(found) == 1:
            places[found[0].serial] = (*view.path, index, *view.entity_path)
    return places


def _agrees(fields: Json, entity: Entity) -> bool:
    held = shown_fields(entity)
    return all(same(value, held.get(name, value)) for name, value in fields.items() if type(value) is str)
