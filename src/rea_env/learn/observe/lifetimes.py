"""The writes on the timeline, and how surely each is about an entity."""

from __future__ import annotations

from bisect import bisect_right
from itertools import groupby, product
from operator import attrgetter

from rea_env import lexicon
from rea_env.learn.observe.calls import START, Call, route_of
from rea_env.learn.observe.records import Instance, Kind
from rea_env.learn.observe.routes import Routes
from rea_env.learn.values import is_telling
from rea_env.runtime.store import key_text

# How surely a call names an entity: by a number that could be anything, by a telling key, or by its path.
UNNAMED, BY_NUMBER, BY_KEY, BY_PATH = range(4)
# An entity is taken to show within this many writes of the one that created or renamed it.
WRITES_AHEAD = 20
# A tool is named by the end of its path, as in `comments/{}/resolve`.
_NAMING_SEGMENTS = 3
_EARLY_SIGHTINGS = 6
_INDEX = attrgetter("index")


class Lifetimes:
    """What births, deaths and changes are all judged by."""

    def __init__(self, kinds: list[Kind], calls: list[Call], routes: Routes) -> None:
        self.kinds = [kind for kind in kinds if not kind.is_document]
        self.calls = calls
        self.routes = routes
        self.writes = [call for call in calls if call.writes]
        #: Where in each branch each read was first made.
        self._first_made = {(call.line, call.branch): call.index for call in reversed(calls) if call.asks}
        self._by_timeline = {at: list(run) for at, run in groupby(self.writes, lambda call: call.timeline)}
        #: By the kind that a path names, or None, and each text that they sent.
        self._deletes: dict[tuple[Kind | None, str], list[Call]] = {}
        for call in self.writes:
            route = routes.own_route(call.tool)
            for text in call.texts if call.deletes else ():
                self._deletes.setdefault((route.kind if route else None, text), []).append(call)

    def was_absent(self, instance: Instance) -> bool:
        """Whether a read that shows the entity had earlier been made without showing it."""
        return any(
            self._first_made.get((each.call.line, branch), each.call.index) < instance.first_seen
            for each in instance.sightings[:_EARLY_SIGHTINGS]
            if each.call.asks and each.location.role != "embedded"
            for branch in (START, each.call.branch)
        )

    def first_write(self, later: Call) -> Call:
        """The first write in the timeline of a call that is one, or that follows one."""
        return self._by_timeline[later.timeline][0]

    def writes_between(self, after: int, until: int) -> list[Call]:
        """The writes after one position and up to another, in the timeline of the latter."""
        writes = self._by_timeline.get(self.calls[until].timeline, [])
        return writes[bisect_right(writes, after, key=_INDEX) : bisect_right(writes, until, key=_INDEX)]

    def writes_until(self, until: int) -> list[Call]:
        return self.writes_between(-1, until)

    def addresses(self, call: Call, instance: Instance) -> int:
        """How surely a call names an entity, from UNNAMED to BY_PATH."""
        kind = instance.kind
        for route in self.routes.chain(call.tool):
            if route.kind is kind:
                return BY_PATH if route.instance(call) is instance else UNNAMED
        if kind.is_document:
            on_its_route = route_of(call.tool) == route_of(kind.locations[0].tool) and not call.tool.operation
            return BY_PATH if on_its_route else UNNAMED
        keys = [instance.texts(path) & call.texts for path in kind.key]
        if not all(keys):
            return UNNAMED
        if any(is_telling(text) for texts in keys for text in texts):
            return BY_KEY
        # A small number is a key when sent as `task_id`, or as `id` or bare RPC params to a tool about tasks.
        said = [lexicon.last_name(place) for place, value in call.scalars if key_text(value) in keys[0]]
        if any(lexicon.refers_to(name, kind.noun) for name in said):
            return BY_KEY
        sent_as_id = any(lexicon.names_a_reference(name) or name == "params" for name in said)
        return BY_KEY if sent_as_id and self.concerns(call, kind) else BY_NUMBER

    def concerns(self, call: Call, kind: Kind) -> bool:
        """Whether a tool is named after a kind, or lies on one of its routes."""
        if call.tool.operation:
            said = call.tool.operation.name
        else:
            own = route_of(call.tool)
            if any(
                own == route_of(location.tool)
                for location in kind.locations
                if location.role in ("item", "list")
            ):
                return True
            said = "/".join(own[-_NAMING_SEGMENTS:])
        noun = lexicon.stem(kind.noun)
        return noun in "".join(map(lexicon.stem, lexicon.words(said))) or noun in lexicon.plain(said)

    def deletes_of(self, instance: Instance) -> list[Call]:
        """The deletes that are about an entity: by one of its values, or by the end of a link to it."""
        texts = {
            key_text(v) for slot in instance.seen for v in instance.versions(slot) if type(v) in (str, int)
        }
        texts |= {*instance.identity, instance.identity[-1].rstrip("/").rpartition("/")[2]}
        mentioning = {
            call for key in product((None, instance.kind), texts) for call in self._deletes.get(key, ())
        }
        return sorted((c for c in mentioning if self.removes(c, instance)), key=_INDEX)

    def removes(self, call: Call, instance: Instance) -> bool:
        """Whether a deleting call is about this entity itself."""
        if call.tool.params:
            return (
                self.routes.is_item_route(call.tool, instance.kind)
                and self.addresses(call, instance) == BY_PATH
            )
        return self.addresses(call, instance) >= BY_KEY and self._is_about(call, instance.kind)

    def _is_about(self, call: Call, kind: Kind) -> bool:
        """Of the kinds that a tool's name mentions, the one with the longest name is meant."""
        mentioned = [other for other in self.kinds if self.concerns(call, other)]
        return kind in mentioned and len(kind.noun) == max(len(other.noun) for other in mentioned)
