"""Which entities a path names: `/repos/tea/issues/7` names a repository by name, then an issue by number."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import TypeVar

from rea_env import lexicon
from rea_env.jsonvalue import Json, Path, dig
from rea_env.learn.observe.calls import Call, route_of, without_trailing_parameters
from rea_env.learn.observe.locations import around, scalar_paths
from rea_env.learn.observe.records import Instance, Kind, Location
from rea_env.learn.values import is_telling
from rea_env.lexicon.vocabulary import READING
from rea_env.manifest.semantics import asks
from rea_env.manifest.tools import Tool
from rea_env.runtime.store import key_text

T = TypeVar("T")
#: For each value that names an entity, the fields that it may equal. One field must fit every call,
#: unless the application takes either, as with an id or a slug.
Matches = tuple[tuple[Path, ...], ...]

# An item route may take an id, a slug or a name; more fields than that agree by chance.
_MOST_ALTERNATIVES = 3


@dataclass(frozen=True, eq=False)
class Route:
    """A path prefix whose last parameters name an entity."""

    segments: tuple[str, ...]
    kind: Kind
    matches: Matches
    #: What the field holds around and between the last values, when it is a link or a resource name.
    affixes: tuple[str, ...] = ("", "")
    #: Whether a verb stands between the noun and the value, as in `/lease/end/7`.
    by_verb: bool = False
    #: The last values of the calls that it answered with 404.
    refused: tuple[str, ...] = ()

    @property
    def own(self) -> range:
        """The positions, among a call's path values, of those that name the entity."""
        end = sum("{}" in segment for segment in self.segments)
        return range(end - len(self.matches), end)

    def spelled(self, values: Sequence[T]) -> list[str | T]:
        """The parts of the last field, out of a call's path values: `["shelves/", 2, "/books/", 7, ""]`."""
        used = values[self.own.stop - len(self.affixes) + 1 : self.own.stop]
        parts: list[str | T] = [self.affixes[0]]
        for value, after in zip(used, self.affixes[1:], strict=True):
            parts += [value, after]
        return parts

    def last_text(self, call: Call) -> str:
        return "".join(self.spelled(call.path_values))

    def instance(self, call: Call) -> Instance | None:
        """The entity that a call names by this prefix, as far as the capture has ever shown it."""
        values = call.path_values
        texts = [values[position] for position in self.own[:-1]]
        found = named(self.kind, self.matches, [*texts, self.last_text(call)])
        outer = values[: min(self.own.start, self.own.stop - len(self.affixes) + 1)]
        if outer:
            inside = [
                instance
                for instance in found
                if any(scope[: len(outer)] == outer for scope in instance.scopes)
            ]
            found = inside or (found if self.matches == (self.kind.key,) and not self.kind.scoped_by else [])
        return likeliest(found, call)


def named(kind: Kind, matches: Matches, texts: list[str]) -> list[Instance]:
    found: list[Instance] | None = None
    for paths, text in zip(matches, texts, strict=True):
        holders = [instance for path in paths for instance in kind.holders(path).get(text, ())]
        found = holders if found is None else [instance for instance in found if instance in holders]
    return found or []


def likeliest(instances: list[Instance], call: Call) -> Instance | None:
    """Of entities that had one name in turn, the one that had it at the time of a call."""
    possible = [each for each in instances if each.timeline in (None, call.timeline)]
    alive = [each for each in possible if each.exists_before(call) or each.born is call] or possible
    # A new entity may have taken a name that an older one gave up, here or in another timeline.
    return min(alive, key=lambda each: each.born is None or not each.exists_before(call), default=None)


def fields_equal_to(location: Location, place: Path) -> tuple[Path, ...]:
    """The field of an item read's entity that a sent value repeats, or several that take turns."""
    kind = location.kind
    fits = []
    for call, value in location.objects:
        text = key_text(dig(call.sent, place))
        if found := {path for path, member in scalar_paths(value) if key_text(member) == text != "null"}:
            fits.append(found)
        elif call not in location.partial:
            return ()

    def rank(path: Path) -> tuple[bool, bool, bool, int, float, str]:
        sound = lexicon.key_rank(path[-1])
        unnamed = not lexicon.alike(lexicon.last_name(place), path[-1])
        return (
            path not in kind.key,
            not kind.is_unique(path),
            unnamed,
            len(path),
            math.inf if sound is None else sound,
            str(path),
        )

    if fits and (always := set.intersection(*fits)):
        return (min(always, key=rank),)
    turns = sorted({min(found, key=rank) for found in fits}, key=rank)
    return tuple(turns) if len(turns) <= _MOST_ALTERNATIVES and all(map(kind.is_unique, turns)) else ()


class Routes:
    """Every path prefix that names an entity."""

    def __init__(self, kinds: list[Kind], calls: list[Call]) -> None:
        self._routes: dict[tuple[str, ...], Route] = {}
        self._chains: dict[tuple[str, ...], list[Route]] = {}
        for kind in kinds:
            for location in kind.reads("item"):
                self._add_item_route(kind, location)
        prefixes: dict[tuple[str, ...], list[Call]] = {}
        for call in calls:
            if call.failed or not call.tool.params:
                continue
            segments = route_of(call.tool)
            for end in range(1, len(segments) + 1):
                if "{}" in segments[end - 1] and segments[end : end + 1] != ("{}",):
                    prefixes.setdefault(segments[:end], []).append(call)
        for prefix, users in sorted(prefixes.items(), key=lambda pair: len(pair[0])):
            if prefix in self._routes:
                self._routes[prefix] = _with_other_name(self._routes[prefix], users)
            else:
                self._add_implied_route(kinds, prefix, users)
        for call in calls:
            if call.exchange.status == HTTPStatus.NOT_FOUND and (route := self.own_route(call.tool)):
                refused = dict.fromkeys((*route.refused, call.path_values[-1]))
                self._routes[route.segments] = replace(route, refused=tuple(refused))

    def chain(self, tool: Tool) -> list[Route]:
        """The entities that a tool's path names, outermost first."""
        segments = route_of(tool)
        if segments not in self._chains:
            prefixes = (segments[:end] for end in range(len(segments) + 1))
            self._chains[segments] = [self._routes[prefix] for prefix in prefixes if prefix in self._routes]
        return self._chains[segments]

    def __iter__(self) -> Iterator[Route]:
        return iter(self._routes.values())

    def own_route(self, tool: Tool) -> Route | None:
        return self._routes.get(route_of(tool))

    def parent_route(self, tool: Tool, own: Kind | None = None) -> Route | None:
        """The innermost entity that a path names, other than the one of kind `own` at its end."""
        chain = [each for each in self.chain(tool) if each.kind is not own or each.segments != route_of(tool)]
        return chain[-1] if chain else None

    def is_item_route(self, tool: Tool, kind: Kind) -> bool:
        """Whether a tool's whole path is where entities of a kind live, and not where they are attached."""
        route = self.own_route(tool)
        if route is None or route.kind is not kind:
            return False
        if any(route_of(location.tool) == route.segments for location in kind.reads("item")):
            return True
        lives_elsewhere = route.own.start and any(not each.tool.params for each in kind.reads("list"))
        return not lives_elsewhere and len(route.segments) == min(
            len(r.segments) for r in self if r.kind is kind
        )

    def _add_item_route(self, kind: Kind, location: Location) -> None:
        segments = route_of(location.tool)
        trailing = 0
        while trailing < len(segments) and "{}" in segments[-1 - trailing]:
            trailing += 1
        matches: list[tuple[Path, ...]] = []
        for parameter in location.tool.params[::-1][:trailing]:
            if not (paths := fields_equal_to(location, ("path", parameter.name))):
                break
            matches.insert(0, paths)
        if matches:
            self._routes.setdefault(segments, Route(segments, kind, tuple(matches)))
            return
        for path in (*kind.key, *kind.own_slots()) if trailing else ():
            found = {_between(dig(value, path), call.path_values) for call, value in location.objects}
            if len(found) == 1 and (affixes := found.pop()):
                self._routes.setdefault(segments, Route(segments, kind, ((path,),), affixes))

    def _add_implied_route(self, kinds: list[Kind], prefix: tuple[str, ...], users: list[Call]) -> None:
        """A prefix that no item read has: it is the item route of a list, or is named after a kind."""
        position = sum("{}" in segment for segment in prefix) - 1
        texts = {call.path_values[position] for call in users}
        literal = next((segment for segment in reversed(prefix) if segment != "{}"), "").replace("{}", "")
        echoes = {
            name: kind
            for kind in kinds
            for location in kind.locations
            if route_of(location.tool) == prefix and location.role in ("item", "list")
            for name in _repeating_the_path(location)
        }
        candidates: list[tuple[tuple[bool, ...], Route]] = []
        for kind in kinds:
            lists = (
                location.tool for location in kind.reads("list") if len(location.tool.params) == position
            )
            listed = any(route_of(tool)[: len(prefix) - 1] == prefix[:-1] for tool in lists)
            by_verb = not listed and _is_read_by_a_verb(kind, prefix[:-2])
            listed |= by_verb
            named_after = lexicon.refers_to(literal, kind.noun)
            echoed = any(kind is not echoes[name] and lexicon.refers_to(name, kind.noun) for name in echoes)
            if kind.is_document or not (echoed or listed or named_after):
                continue
            for path in [*kind.key, *kind.own_slots()]:
                is_key = (path,) == kind.key
                sounds = lexicon.key_rank(path[-1]) is not None
                identifies = is_key or ((sounds or listed) and kind.is_unique(path))
                if identifies and 2 * len(texts & kind.holders(path).keys()) > len(texts):
                    route = Route(prefix, kind, ((path,),), by_verb=by_verb)
                    candidates.append(((echoed, listed, named_after, is_key, sounds), route))
        if candidates:
            _, self._routes[prefix] = max(candidates, key=lambda candidate: candidate[0])


def _between(name: Json, values: Sequence[str]) -> tuple[str, ...]:
    """`("shelves/", "/books/", "")` of `shelves/2/books/7` and the values 2 and 7, which it must end with."""
    ends: tuple[str, ...] | None = around(name, values[-1])
    if not ends:
        return ()
    for value in values[-2::-1]:
        before, found, after = ends[0].rpartition(f"/{value}/")
        if not found:
            break
        ends = (f"{before}/", f"/{after}", *ends[1:])
    return ends


def _is_read_by_a_verb(kind: Kind, noun: tuple[str, ...]) -> bool:
    """Whether a route such as `/lease/view/7` or `/lease/list` shows the kind, for the `noun` `/lease`."""
    routes = (
        without_trailing_parameters(route_of(each.tool)) for each in kind.reads("item") + kind.reads("list")
    )
    is_named = lexicon.refers_to("".join(noun[-1:]), kind.noun)
    return is_named and any(
        each[:-1] == noun and (asks(each[-1]) or each[-1] in READING) for each in routes if each
    )


def _with_other_name(route: Route, users: list[Call]) -> Route:
    """`/users/7` may be read by id, while `/users/ann/tasks` names the same user by login."""
    kind, (*outer, paths) = route.kind, route.matches
    texts = set(map(route.last_text, users))
    unknown = texts.difference(*map(kind.holders, paths))
    if not unknown or any(route.affixes) or not all(map(is_telling, unknown)):
        return route
    names = (
        slot for slot in kind.own_slots() if unknown <= kind.holders(slot).keys() and kind.is_unique(slot)
    )
    name = next(names, None)
    return replace(route, matches=(*outer, (*paths, name))) if name else route


def _repeating_the_path(location: Location) -> set[str]:
    """`task_id`, where `/comments/7` lists comments that all hold `"task_id": 7`, and none of them is 7."""
    repeating = [
        {path for path, member in scalar_paths(value) if key_text(member) == call.path_values[-1]}
        for call, value in location.objects
    ]
    always = set.intersection(*repeating)
    return set() if always & set(location.kind.key) else {"_".join(map(str, path)) for path in always}


def item_places(location: Location) -> dict[Path, tuple[Path, ...]]:
    """The places outside the path by which an item read names its entity, with the fields they equal."""
    places = [place for place, _ in location.calls[0].scalars if place[0] != "path"]
    found = {place: fields_equal_to(location, place) for place in places}
    kind = location.kind
    naming = {
        place: paths
        for place, paths in found.items()
        if paths and (paths[0] in kind.key or kind.is_unique(paths[0]))
    }
    return naming or {place: paths for place, paths in found.items() if paths}
