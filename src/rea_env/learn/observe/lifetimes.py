"""Which write created each entity, and which deleted it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from rea_env.jsonvalue import ABSENT, dig
from rea_env.learn import names
from rea_env.learn.observe.calls import Call, by_tool, deletes, route_of, updates, verbs_of
from rea_env.learn.observe.records import Kind, Sighting, Thing, view_slot
from rea_env.learn.observe.routes import Routes, item_places, likeliest, named
from rea_env.learn.observe.sightings import index_values
from rea_env.learn.values import is_opaque, is_telling, texts_in
from rea_env.model.clocks import read_clock
from rea_env.runtime.store import key_text

# A created entity is looked for among those first seen this many writes later.
_WRITES_AHEAD = 20
# A deleted one is looked for in this many later calls of each list.
_LISTS_AHEAD = 40


class Lifetimes:
    def __init__(self, kinds: list[Kind], calls: list[Call], routes: Routes) -> None:
        self._kinds = [kind for kind in kinds if not kind.is_document]
        self._routes = routes
        self.writes = [call for call in calls if call.writes]
        self._positions = [call.index for call in self.writes]
        self._calls = calls
        #: Where on the timeline each read was first made.
        self._first_made = {call.line: call.index for call in reversed(calls) if call.asks}
        self._deletes: dict[str, list[Call]] = {}
        for call in (call for call in self.writes if deletes(call.tool)):
            for text in call.texts:
                self._deletes.setdefault(text, []).append(call)
        self._failed = by_tool([call for call in calls if call.failed])

    def settle(self) -> None:
        for kind in self._kinds:
            self._split_reused_keys(kind)
        self._find_births()
        for kind in self._kinds:
            misses = self._failed_reads(kind)
            for thing in kind.things:
                self._find_death(thing, misses.get(thing, []))
                self._find_hiding(thing, misses.get(thing, []))

    def writes_between(self, after: int, until: int) -> list[Call]:
        return self.writes[bisect_right(self._positions, after) : bisect_left(self._positions, until + 1)]

    def addresses(self, call: Call, thing: Thing) -> int:
        """How surely a call names an entity: 3 by its path, 2 by a telling key, 1 by a small number."""
        kind = thing.kind
        for route in self._routes.chain(call.tool):
            if route.kind is kind:
                return 3 if route.thing(call) is thing else 0
        if kind.is_document:
            return 3 * (route_of(call.tool) == route_of(kind.sites[0].tool) and not call.tool.operation)
        keys = [thing.texts(path) & call.texts for path in kind.key]
        if not all(keys):
            return 0
        if any(is_telling(text) for texts in keys for text in texts):
            return 2
        said = [names.last_name(place) for place, value in call.scalars if key_text(value) in keys[0]]
        if any(names.refers_to(name, kind.noun) for name in said):
            return 2
        return 1 + (
            self.concerns(call, kind)
            and any(names.names_a_reference(name) or name == "params" for name in said)
        )

    def concerns(self, call: Call, kind: Kind) -> bool:
        """Whether a tool is named after a kind, or lies on one of its routes."""
        if call.tool.operation is None:
            own = route_of(call.tool)
            if any(own == route_of(site.tool) for site in kind.sites if site.role in ("item", "list")):
                return True
        said = call.tool.operation.name if call.tool.operation else "/".join(route_of(call.tool)[-3:])
        return names.stem(kind.noun) in "".join(names.stem(word) for word in names.words(said)) or (
            names.stem(kind.noun) in names.plain(said)
        )

    # Births

    def _find_births(self) -> None:
        if not self.writes:
            return
        late = [t for kind in self._kinds for t in kind.things if t.first_seen >= self.writes[0].index]
        late.sort(key=lambda thing: thing.first_seen)
        firsts = [thing.first_seen for thing in late]
        contents = {thing: texts_in([thing.first_value(slot) for slot in thing.seen]) for thing in late}
        candidates: list[tuple[float, Call, Thing]] = []
        for number, call in enumerate(self.writes):
            horizon = self._positions[number + _WRITES_AHEAD :][:1] or [len(self._calls)]
            ahead = late[bisect_left(firsts, call.index) : bisect_right(firsts, horizon[0])]
            if not ahead or deletes(call.tool):
                continue
            # A write can have made only an entity that holds something which it sent or answered.
            answered = texts_in(call.body)
            traces = call.texts | answered
            candidates += [
                (self._birth_score(call, thing, contents[thing], answered), call, thing)
                for thing in ahead
                if not traces.isdisjoint(contents[thing])
            ]
        made: dict[Call, list[Thing]] = {}
        for score, call, thing in sorted(candidates, key=lambda candidate: -candidate[0]):
            if score >= 3 and thing.born is None and _has_room(call, thing, made.get(call, []), contents):
                thing.born = call
                made.setdefault(call, []).append(thing)
        for thing in late:
            if thing.born is None and not self._is_renamed(thing) and self._is_new(thing):
                thing.born, thing.incidental = self.writes_between(-1, thing.first_seen)[-1], True

    def _birth_score(self, call: Call, thing: Thing, content: set[str], answer: set[str]) -> float:
        kind, tool = thing.kind, call.tool
        sent = {key_text(value) for place, value in call.scalars if place[0] != "path"}
        telling = set(filter(is_telling, sent))
        share = len(telling & content) / len(telling) if telling else 0.5 * bool(sent & content)
        creating = call.exchange.status == 201 or not names.CREATING.isdisjoint(verbs_of(tool))
        first = thing.sightings[0]
        shown = first.call is call and first.site.role != "embedded"
        if not (share or shown or thing.identity[-1] in answer):
            return 0
        was_absent = self._was_absent(thing)
        if self.addresses(call, thing) >= 2 - updates(tool):
            by_path = any(route.kind is kind for route in self._routes.chain(tool))
            on_collection = not by_path and not updates(tool) and (creating or self._posts_to(call, kind))
            upsert = tool.method != "PATCH" and (was_absent or call.exchange.status == 201)
            if not on_collection and not (
                upsert and (by_path or creating or tool.method == "PUT" or len(telling & content) > 1)
            ):
                return 0
        elif updates(tool) and not creating and any(route.kind is kind for route in self._routes.chain(tool)):
            return 0
        keys = thing.texts(kind.key[-1])
        answered = not shown and len(answer) < 12 and bool(keys & answer)
        if first.site.role == "embedded" and first.call is call and not self.concerns(call, kind):
            return 0
        score = 2.5 * share + 1.5 * shown + answered * (1 + any(map(is_opaque, keys)))
        if not score:
            return 0
        nearness = 1 / (2 + len(self.writes_between(call.index, thing.first_seen)))
        evidence = was_absent + self._stamped(thing, call) + 0.5 * creating + 0.5 * self.concerns(call, kind)
        return score + evidence + nearness

    def _posts_to(self, call: Call, kind: Kind) -> bool:
        own = route_of(call.tool)
        homes = (
            route_of(site.tool) for site in kind.sites if site.role != "embedded" and not site.answers_a_write
        )
        return not call.tool.operation and any(own in (home, home[:-1]) for home in homes)

    @staticmethod
    def _stamped(thing: Thing, call: Call) -> bool:
        clocks = (read_clock(thing.first_value(slot)) for slot in thing.seen)
        return any(clock and call.happened_at(clock[0]) for clock in clocks)

    def _was_absent(self, thing: Thing) -> bool:
        """Whether a read that shows the entity had earlier been made without showing it."""
        reads = (s.call for s in thing.sightings[:6] if s.call.asks and s.site.role != "embedded")
        return any(self._first_made[call.line] < thing.first_seen for call in reads)

    def _is_new(self, thing: Thing) -> bool:
        """Whether an entity that no write accounts for was still made during the capture."""
        start = self.writes[0].exchange.started
        clocks = [clock[0] for slot in thing.seen if (clock := read_clock(thing.first_value(slot)))]
        if clocks and start is not None:
            recent = [clock for clock in clocks if clock <= (self._calls[-1].exchange.started or 0) + 60]
            return bool(recent) and min(recent) >= start - 1
        touched = any(self.addresses(call, thing) for call in self.writes_between(-1, thing.first_seen))
        return not touched and not thing.sightings[0].call.scalars and self._was_absent(thing)

    def _is_renamed(self, new: Thing) -> bool:
        """Join two entities into one, when a write gave it another key."""
        kind = new.kind
        for call in self.writes_between(-1, new.first_seen)[-_WRITES_AHEAD:]:
            if self.addresses(call, new) < 2 and not new.texts(kind.key[-1]) & set(
                filter(is_telling, call.texts)
            ):
                continue
            for old in (
                thing for text in sorted(call.texts) for thing in kind.holders(kind.key[-1]).get(text, ())
            ):
                if old is not new and old.last_seen < call.index and self.addresses(call, old) >= 2:
                    old.sightings += new.sightings
                    old.scopes |= new.scopes
                    kind.things.remove(new)
                    _relabel(new, old, new.sightings)
                    index_values(old)
                    return True
        return False

    def _split_reused_keys(self, kind: Kind) -> None:
        """A key that comes back after a delete and a create belongs to another entity."""
        for thing in kind.things:
            for position in range(1, len(thing.sightings)):
                earlier, later = (s.call.index for s in thing.sightings[position - 1 : position + 1])
                between = self.writes_between(earlier - 1, later)
                if len(between) > 1 and self._is_recreated(thing, between, thing.sightings[position].raw):
                    successor = Thing(
                        kind, thing.identity, 0, thing.sightings[position:], scopes=thing.scopes
                    )
                    del thing.sightings[position:]
                    kind.things.append(successor)
                    _relabel(thing, successor, successor.sightings)
                    index_values(thing)
                    index_values(successor)
                    break

    def _is_recreated(self, thing: Thing, between: list[Call], shown: object) -> bool:
        for position, call in enumerate(between):
            if deletes(call.tool) and self._removes(call, thing):
                content = texts_in(shown)
                for later in between[position + 1 :]:
                    sent = {key_text(v) for place, v in later.scalars if place[0] != "path" and is_telling(v)}
                    sent -= thing.texts(thing.kind.key[-1])
                    if sent and 2 * len(sent & content) > len(sent) and later.tool.method != "PATCH":
                        return self.concerns(later, thing.kind)
        return False

    # Deaths

    def _removes(self, call: Call, thing: Thing) -> bool:
        """Whether a deleting call is about this entity itself."""
        if call.tool.params:
            return self._routes.is_item_route(call.tool, thing.kind) and self.addresses(call, thing) == 3
        return self.addresses(call, thing) >= 2 and self._is_about(call, thing.kind)

    def _is_about(self, call: Call, kind: Kind) -> bool:
        """Of the kinds that a tool's name mentions, the one with the longest name is meant."""
        mentioned = [other for other in self._kinds if self.concerns(call, other)]
        return kind in mentioned and len(kind.noun) == max(len(other.noun) for other in mentioned)

    def _failed_reads(self, kind: Kind) -> dict[Thing, list[Call]]:
        misses: dict[Thing, list[Call]] = {}
        for site in kind.reads("item"):
            route, places = self._routes.own_route(site.tool), item_places(site)
            for call in self._failed.get(site.tool.name, ()):
                texts = [key_text(dig(call.sent, place)) for place in places]
                found = named(kind, tuple(places.values()), texts)
                earlier = [thing for thing in found if thing.first_seen < call.index]
                if thing := route.thing(call) if route else likeliest(earlier[::-1], call):
                    misses.setdefault(thing, []).append(call)
        return misses

    def _find_death(self, thing: Thing, misses: list[Call]) -> None:
        last = thing.last_seen
        failed = min((call for call in misses if call.index > last), key=lambda c: c.index, default=None)
        unlisted = self._first_list_without(thing)
        until = (failed or self._calls[-1]).index
        mentioning = {call for text in thing.handles() for call in self._deletes.get(text, ())}
        named_by = [call for call in mentioning if last <= call.index <= until and self._removes(call, thing)]
        named_by.sort(key=lambda call: call.index)
        if not named_by and (missed := failed or unlisted):
            before = [
                call
                for call in self.writes_between(last - 1, missed.index)
                if (failed or deletes(call.tool)) and call is not thing.born
            ]
            scored = [(self.addresses(call, thing), deletes(call.tool), call.index, call) for call in before]
            sureness, deleting, _, call = max(scored, default=(0, False, 0, None))
            if (
                call
                and (failed or (deleting and not (missed.tool.params and self._detaches(call, thing))))
                and (sureness or deleting)
            ):
                named_by = [call]
        if named_by:
            thing.died = named_by[0]
            after = [call for call in (failed, unlisted) if call and call.index > named_by[0].index]
            thing.missed = after[0] if after else self._first_list_without(thing, named_by[0].index)
        elif thing.born and thing.last_seen == thing.born.index:
            thing.missed = failed or self._first_list_without(thing, thing.born.index)

    def _detaches(self, call: Call, thing: Thing) -> bool:
        route = self._routes.own_route(call.tool)
        return (
            route is not None
            and route.kind is thing.kind
            and not self._routes.is_item_route(call.tool, thing.kind)
        )

    def _first_list_without(self, thing: Thing, after: int | None = None) -> Call | None:
        """The first list after an entity's last sighting that would have shown it."""
        lines = {s.call.line for s in thing.sightings if s.call.asks and s.site.role == "list"}

        def would_show(call: Call) -> bool:
            within = (scope[: len(call.path_values)] == call.path_values for scope in thing.scopes)
            return call.line in lines or (after is not None and any(within))

        found = []
        for site in thing.kind.reads("list"):
            start = bisect_right(
                site.calls, thing.last_seen if after is None else after, key=lambda call: call.index
            )
            later = site.calls[start : start + _LISTS_AHEAD]
            found += [call for call in later if would_show(call) and thing not in site.shown[call]][:1]
        return min(found, key=lambda call: call.index, default=None)

    def _find_hiding(self, thing: Thing, misses: list[Call]) -> None:
        """An entity that reads refuse for a while, between two writes to it, was hidden and not deleted."""
        kind = thing.kind
        for miss in misses:
            seen = [sighting.call.index for sighting in thing.sightings if sighting.site.role != "embedded"]
            before, after = [i for i in seen if i < miss.index], [i for i in seen if i > miss.index]
            hiders = (
                [c for c in self.writes_between(before[-1], miss.index) if self.addresses(c, thing) >= 2]
                if before
                else []
            )
            if hiders and after and self.writes_between(miss.index, after[0]):
                flag = kind.hidden_flag = kind.hidden_flag or view_slot(hiders[-1].tool, "hidden")
                kind.slots[flag] = None
                for index, value in ((before[-1], ABSENT), (miss.index, True), (after[0], ABSENT)):
                    thing.observe(flag, index, value)


def _has_room(call: Call, thing: Thing, siblings: list[Thing], contents: dict[Thing, set[str]]) -> bool:
    """A write creates one entity, unless it sent a list with other content for this one."""
    if not siblings:
        return True
    bulk = any(type(step) is int and step > 0 for place, _ in call.scalars for step in place[:-1])
    fresh = (contents[thing] & call.texts).difference(*(contents[sibling] for sibling in siblings))
    return bulk and thing.kind is siblings[0].kind and any(map(is_telling, fresh))


def _relabel(old: Thing, new: Thing, sightings: list[Sighting]) -> None:
    for sighting in sightings:
        site = sighting.site
        if sighting.call in site.shown:
            site.shown[sighting.call] = [
                new if thing is old else thing for thing in site.shown[sighting.call]
            ]
