"""Which rows a route can be called on, and with what values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import field
from typing import NamedTuple

from rea_env.explore.route import Route, accepted
from rea_env.explore.routes import Routes
from rea_env.explore.things import KEYS, Thing, Things, is_key, is_scalar, linked, subject_of
from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, Path, dig, put, text_of
from rea_env.lexicon import is_plural, last_name, noun_of, split_words
from rea_env.manifest.tools import PathParameter, Sent

#: Under a parent, `/issues/2` more often means the second issue there than the one with id 2.
_NESTED_KEYS = ("number", "iid", "index", *KEYS)
_KEY_WORDS = {"id", "ids", "uuid", "uuids", "pk", "name", "names", "key", "slug", "code"}


class Source(NamedTuple):
    """The field from which an input takes its values."""

    noun: str
    member: str


@frozen
class Address:
    #: Path parameters, and where an API puts ids in the query or body, those.
    values: dict[Path, Json] = field(default_factory=dict)
    #: The rows that it names, as far as they have been seen, the outermost first.
    things: tuple[Thing, ...] = ()

    @property
    def thing(self) -> Thing | None:
        return self.things[-1] if self.things else None

    @property
    def row(self) -> tuple[str, str] | None:
        """The noun and id of the innermost row."""
        return (self.things[-1].noun, self.things[-1].id) if self.things else None

    def into(self, sent: Sent) -> Sent:
        for place, value in self.values.items():
            sent = put(sent, place, value)
        return sent


def referred_noun(name: str) -> str:
    """`customer` for `customer_id`, `customerIds` and `customers`."""
    words = split_words(name)
    return noun_of("_".join(words[:-1] if words[-1:] and words[-1] in _KEY_WORDS else words))


class Addresses:
    """Finds each input's source among all the rows ever seen, by the values that were accepted for it."""

    def __init__(self, routes: Routes) -> None:
        self._routes = routes
        self.ever = Things()
        self._sources: dict[object, Source] = {}
        for route, _, exchange in routes.recorded:
            if accepted(exchange) and route.kind != "action":
                for thing in route.things(exchange):
                    self.ever.add(thing)

    def of(self, route: Route, things: Things) -> list[Address]:
        """Every address of the route among `things`."""
        addresses = [Address()]
        for parameter in route.tool.params:
            addresses = [more for one in addresses for more in self._extended(route, parameter, one, things)]
        if not route.tool.params and (keys := self.keys(route)):
            return list(self._keyed(route, keys, things))
        return addresses

    def _extended(
        self, route: Route, parameter: PathParameter, parent: Address, things: Things
    ) -> Iterator[Address]:
        place = ("path", parameter.name)
        found: dict[str, tuple[Thing, ...]] = {}
        if source := self._parameter_source(route, parameter):
            segments = route.path_of(parent.into({})).split("/")
            home = "/".join(segments[: route.depths[parameter.name] + 1])
            depth = max((route.depths[name] + 2 for _, name in parent.values), default=1)
            scope = "/".join(segments[:depth]) + "/"
            inside = [thing for thing in things.of(source.noun) if f"{thing.home}/".startswith(scope)]
            # Without a list at that very path, the rows are listed elsewhere, as at `/user/repos`.
            listed = [thing for thing in inside if thing.home == home or not self._lists(route, parameter)]
            # A PUT without a body links a row from elsewhere.
            if parent.things and route.tool.method == "PUT" and "body" not in route.plainest:
                listed = things.near(source.noun, "/" + segments[1]) or listed
            for thing in listed:
                if is_scalar(value := thing.fields.get(source.member)) and value != "":
                    found[text_of(value)] = (*parent.things, thing)
        if not found and not (source and things.of(source.noun)):
            for sent, _ in route.examples:
                if all(dig(sent, at) == value for at, value in parent.values.items()):
                    found[dig(sent, place)] = ()
        return (Address({**parent.values, place: value}, rows) for value, rows in found.items())

    def _lists(self, route: Route, parameter: PathParameter) -> bool:
        """Whether a route lists the very collection that the parameter picks from."""
        shape = route.shape[: route.depths[parameter.name]]
        return any(other.shape == shape and other.kind == "read" for other in self._routes)

    def _parameter_source(self, route: Route, parameter: PathParameter) -> Source | None:
        shape = route.shape[: route.depths[parameter.name] + 1]
        if shape not in self._sources:
            values = {
                sent["path"][parameter.name]
                for other in self._routes
                if other.shape[: len(shape)] == shape
                for sent, _ in other.examples
            }
            nouns = [noun_of(segment) for segment in reversed(shape) if segment][:2] or [""]
            keys = _NESTED_KEYS if None in shape[:-1] else KEYS
            if (source := self._source(values, nouns, keys, anywhere=True)) is None:
                return None
            self._sources[shape] = source
        return self._sources[shape]

    def reference(self, route: Route, place: Path, example: Json) -> Source | None:
        """The rows that a query parameter or body member refers to, if it does."""
        name = subject_of(place)
        if (link := linked(example)) and (rows := self.ever.of(link[0])):
            return Source(link[0], rows[0].key)
        if (route, name) not in self._sources:
            known = [example, *route.members.get(place, [])[:5]]
            flat = [one for value in known for one in (value if type(value) is list else [value])]
            values = {text_of(one) for one in flat if is_scalar(one) and type(one) is not bool}
            noun = self.ever.keyed_by(name) or referred_noun(name)
            if not noun and not route.tool.params and route.kind != "create":
                noun = route.noun
            keys = (name, *split_words(name)[-1:], *KEYS)
            source = self._source(values, [noun], keys, anywhere=bool(noun) and name != noun and is_key(name))
            if (
                source is None
                or not values
                or (source.noun == route.noun and source.member == name != "id" and route.kind == "create")
            ):
                return None
            self._sources[route, name] = source
        return self._sources[route, name]

    def _source(
        self, values: set[str], nouns: list[str], keys: tuple[str, ...], *, anywhere: bool
    ) -> Source | None:
        """The field that holds most of `values`, or without any such the likeliest key of `nouns`.

        The first noun wins, since a parent may happen to have the same id as its child.
        """
        named = [thing for noun in nouns for thing in self.ever.of(noun)]
        for things in (named, self.ever) if anywhere else (named,):
            held = {
                (Source(thing.noun, member), text_of(value))
                for thing in things
                for member, value in thing.fields.items()
                if (member in keys or is_key(member)) and is_scalar(value) and text_of(value) in values
                # Small numbers are in every table, so they say nothing without a fitting name.
                if things is named or not text_of(value).isdecimal()
            }
            if counts := Counter(source for source, _ in sorted(held)):
                return max(
                    counts, key=lambda one: (one.noun == nouns[0], counts[one], -_rank(one.member, keys))
                )
        plausible = all(value.isdecimal() for value in values) or anywhere
        for thing in named[:1] if plausible else ():
            members = [member for member in thing.fields if member.lower() in KEYS or member in keys]
            if members:
                return Source(thing.noun, min(members, key=lambda member: _rank(member, keys)))
        return None

    def keys(self, route: Route) -> dict[Path, Source]:
        """The inputs that name the row of a route without path parameters, as in `runs/get?run_id=7`."""
        # A PUT or PATCH on what can be read without a key is to the one document there.
        is_whole = route.tool.method in ("PUT", "PATCH") and any(
            one.shape == route.shape
            and one.kind == "read"
            and not is_plural(route.shape[-1] or "")
            and not any(one.inputs(one.plainest))
            for one in self._routes
        )
        if route.kind == "create" or not route.examples or is_whole:
            return {}
        sources = {
            place: self.reference(route, place, value)
            for place, value in route.inputs(route.plainest)
            if is_scalar(value) and (is_key(name := last_name(place)) or self.ever.keyed_by(name))
        }
        found = {place: source for place, source in sources.items() if source is not None}
        first = next(iter(found.values()), None)
        if first is not None and first.noun == route.noun and route.kind in ("read", "delete"):
            # A key may have a second part with any name, as in `?name=churn&version=2`.
            fields = {name for thing in self.ever.of(route.noun) for name in thing.fields}
            parts = (place for place, _ in route.inputs(route.plainest) if last_name(place) in fields)
            found = {place: Source(route.noun, last_name(place)) for place in parts} | found
        return {place: source for place, source in found.items() if first and source.noun == first.noun}

    def names_a_row(self, route: Route) -> bool:
        """Whether a call is about one row of the route's own kind, and not a list."""
        if route.tool.params:
            return route.shape[-1] is None
        return any(source.noun == route.noun for source in self.keys(route).values())

    def _keyed(self, route: Route, keys: dict[Path, Source], things: Things) -> Iterator[Address]:
        seen = []
        for thing in things.of(next(iter(keys.values())).noun):
            values = {place: thing.fields.get(source.member) for place, source in keys.items()}
            if all(map(is_scalar, values.values())) and values not in seen:
                seen.append(values)
                yield Address(values, (thing,))


def _rank(member: str, keys: tuple[str, ...]) -> int:
    return next((keys.index(one) for one in (member, member.lower()) if one in keys), len(keys))
