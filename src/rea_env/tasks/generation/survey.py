"""What an agent can see and do in one starting state, found by trying the tools."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from rea_env.jsonvalue import ABSENT, Path, dig, dumps, leaves, put
from rea_env.manifest.tools import Sent
from rea_env.runtime.episode import Episode
from rea_env.runtime.plans.context import Entity
from rea_env.runtime.world import World
from rea_env.tasks.addressing import address_places, aimed_at, relatives, subject_type
from rea_env.tasks.generation.dice import Odds
from rea_env.tasks.generation.kinds import Kind
from rea_env.tasks.generation.listings import Page, Reader, free_places, paging_places
from rea_env.tasks.generation.requests import (
    bare_read,
    chosen_values,
    occurs,
    schema_text,
    without,
    without_session,
)
from rea_env.tasks.mistakes import Call, recorded_calls
from rea_env.tasks.running import StepFailed, perform
from rea_env.tasks.worlds import StartingWorld

_VARIANTS_TRIED = 24
_OWNERS_TRIED = 40


@dataclass(frozen=True, eq=False)
class Listing:
    """One way to list the entities of a type."""

    call: Call
    #: The type of the entity under which it lists.
    owner_type: str | None
    #: How many values a caller has to choose.
    effort: int
    #: What it shows of some entities.
    samples: tuple[object, ...] = ()


class Survey:
    """Of the environment's own state, or of `start`. The ways to list are then taken from its `origin`."""

    def __init__(
        self, world: World, start: StartingWorld | None = None, origin: Survey | None = None
    ) -> None:
        self.world = world
        self.start = start
        self._episode = self.open()
        self.model = self._episode.state.snapshot.model
        self.kinds = {
            name: Kind(self.model, each, self._episode.entities(name))
            for name, each in self.model.types.items()
            if each.document is None
        }
        self.schemas = {spec.tool.name: schema_text(spec) for spec in world.catalog.tools}
        #: The accepted recordings of each tool that is served from the state.
        self.recorded: dict[str, list[Call]] = {}
        for call in recorded_calls(world):
            if call.plan.type in self.kinds:
                plain = replace(call, sent=without_session(call.tool, call.sent))
                self.recorded.setdefault(call.tool.name, []).append(plain)
        for offer in world.offers.values():
            if offer.trim and offer.listed and offer.endpoint.tool.name in self.recorded:
                self.kinds[self.recorded[offer.endpoint.tool.name][0].plan.type].leave_out(offer.trim)
        #: For each type, how its changes have fared, in all worlds.
        self.odds: dict[str, Odds] = origin.odds if origin else {name: Odds() for name in self.kinds}
        self.pages = cache(self._pages)
        self.finding = cache(self._finding)
        self.shows = cache(self._shows)
        self.opens = cache(self._opens)
        self.hidden = cache(self._hidden)
        #: For each type, the widest first.
        self.listings: dict[str, list[Listing]] = (
            origin.listings
            if origin
            else {name: self._listings_of(kind) for name, kind in self.kinds.items()}
        )
        for name, kind in self.kinds.items():
            kind.listed_under = next((each.owner_type for each in self.listings[name]), None)
            kind.origin = origin.kinds[name] if origin else None
            kind.doubtful |= kind.origin.doubtful if kind.origin else set()

    def open(self) -> Episode:
        episode = Episode(self.world)
        if self.start is not None:
            episode.start_from(self.start.snapshot(self.world), episode.user)
        return episode

    def kind_of(self, entity: Entity) -> Kind:
        return self.kinds[entity.type.name]

    def tools(self, kind: Kind, *sorts: str) -> list[list[Call]]:
        """The recordings of each tool of these sorts that is about a type."""
        plans = ((calls[0].plan, calls) for calls in self.recorded.values())
        return [calls for plan, calls in plans if plan.type == kind.type.name and plan.kind in sorts]

    def _pages(self, listing: Listing, owner: Entity | None) -> list[Page]:
        """What a list shows before any change."""
        call = listing.call
        aimed = call if owner is None else replace(call, sent=aimed_at(call.plan, call.sent, owner))
        return Reader(self.kinds[call.plan.type], self._episode, owner).read(aimed)

    def _place(self, listing: Listing, entity: Entity) -> tuple[Entity | None] | None:
        """The owner under which a list shows an entity, if it does."""
        owner = next(relatives(entity, listing.owner_type), None) if listing.owner_type else None
        if listing.owner_type and owner is None:
            return None
        return (owner,) if any(entity.serial in page.places for page in self.pages(listing, owner)) else None

    def _finding(self, entity: Entity) -> tuple[Listing, Entity | None] | None:
        """The best list that shows an entity."""
        places = ((each, self._place(each, entity)) for each in self.listings[entity.type.name])
        return next(((listing, place[0]) for listing, place in places if place), None)

    def _shows(self, kind: Kind, path: Path) -> bool:
        """Whether the lists of a type show a field, so that entities can be told apart by it."""
        listings = self.listings[kind.type.name][:1]
        return any(dig(fields, path) is not ABSENT for each in listings for fields in each.samples)

    def _opens(self, entity: Entity) -> bool:
        """False if the tools that get one entity refuse this one, as they may one that only lists showed."""
        tools = self.tools(self.kind_of(entity), "item")
        for call in (calls[0] for calls in tools):
            with suppress(StepFailed):
                perform(call.step(aimed_at(call.plan, bare_read(call), entity)), self._episode.fork(), {})
                return True
        return not tools

    def is_hidden(self, entity: Entity) -> bool:
        """Whether a list leaves an entity out unless asked for it, as it may one that is closed."""
        return entity.serial in self.hidden(self.kind_of(entity))

    def _hidden(self, kind: Kind) -> frozenset[int]:
        listings = self.listings[kind.type.name]
        alike = [each for each in listings if each.call.tool is listings[0].call.tool]
        plain = min(alike, key=lambda each: each.effort, default=None)
        return frozenset(each.serial for each in kind.entities if not (plain and self._place(plain, each)))

    def is_whole(self, kind: Kind) -> bool:
        """Whether the state holds every entity that the application counted."""
        views = (calls[0].plan.view for calls in self.tools(kind, "list"))
        return not any(view and view.query.paging.unseen for view in views)

    def _listings_of(self, kind: Kind) -> list[Listing]:
        linked = {link.target for link in kind.type.links.values()}
        ranked: list[tuple[tuple[int, ...], Listing, set[int]]] = []
        for calls in self.tools(kind, "list"):
            plan = calls[0].plan
            if plan.view is None or plan.view.counts_only or plan.effects:
                continue
            owner_type = subject_type(plan) if subject_type(plan) in self.kinds else None
            owners = self.kinds[owner_type].entities[:_OWNERS_TRIED] if owner_type else [None]
            for call, effort in list(self._variants(calls))[:_VARIANTS_TRIED]:
                listing = Listing(call, owner_type, effort)
                pages = [page for owner in owners for page in self._pages(listing, owner)]
                kind.doubtful.update(path for page in pages for path in page.doubted)
                shown = {s: dig(page.body, path) for page in pages for s, path in page.places.items()}
                if shown:
                    # A prompt names an entity's own place, and not the wider one above that.
                    distance = 0 if owner_type is None else 1 if owner_type in linked else 2
                    is_marked, fields = any(page.doubted for page in pages), len(next(iter(shown.values())))
                    width = (distance, -len(shown), is_marked, -fields, effort)
                    ranked.append((width, replace(listing, samples=tuple(shown.values())), set(shown)))
        ranked.sort(key=lambda each: each[0])
        alike = [listing for _, listing, _ in ranked if listing.call.tool is ranked[0][1].call.tool]
        plain = min(alike, key=lambda each: each.effort, default=None)
        # Beside the plainest, only those are worth reading that show an entity which no better one does.
        useful: list[Listing] = []
        seen: set[int] = set()
        for _, listing, serials in ranked:
            useful += [listing] if listing is plain or not serials <= seen else []
            seen |= serials
        return useful

    def _variants(self, calls: list[Call]) -> Iterator[tuple[Call, int]]:
        """A list's recordings, cut down to the values that its schema suggests, and to single ones."""
        tool, plan = calls[0].tool, calls[0].plan
        address = [place.path for place in address_places(plan)]
        paging, free = paging_places(plan).values(), free_places(plan)
        bodies = [body if type(body := call.sent.get("body")) is dict else {} for call in calls]
        required = [name for name in bodies[0] if all(type(body.get(name)) is dict for body in bodies)]
        variants: dict[str, tuple[Sent, int]] = {}
        for call in calls:
            chosen = [
                (p, v) for p, v in chosen_values(tool, call.sent) if p not in address and p[0] != "path"
            ]
            known = [p for p, value in chosen if p in free or occurs(value, self.schemas[tool.name])]
            known = [path for path in known if path not in paging]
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
