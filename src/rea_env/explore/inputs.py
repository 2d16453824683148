"""Plausible calls of a route, drawn from its examples and from the data."""

from __future__ import annotations

import re
from decimal import Decimal
from random import Random

from rea_env.explore import values
from rea_env.explore.addresses import Address, Addresses
from rea_env.explore.route import Route
from rea_env.explore.things import Things, is_key, is_scalar, linked
from rea_env.jsonvalue import ABSENT, Json, Path, dig, leaves, put, text_of
from rea_env.lexicon import is_id, last_name
from rea_env.manifest.tools import Sent

#: Members that say which version of a row the caller has read.
_REVISION = re.compile(r"_?(rev|revision|etag|(lock_?)?version|updated_?at)", re.I)
FREE_TEXT = re.compile(r"(name|title|slug|id|key|text|body|description|notes?|subject|reason)$", re.I)


def choices_in(seen: list[Json]) -> list[Json]:
    """The values of a field that takes a few words or numbers over and over; otherwise none."""
    distinct = list({text_of(value): value for value in seen}.values())
    plain = all(values.is_word(value) or type(value) in (bool, int) for value in distinct)
    return distinct if plain and len(distinct) <= min(8, len(seen) - 1) else []


def naming(example: Json, key: Json) -> Json:
    """A reference like `example`, to the row with this key."""
    if (link := linked(example)) and key != example:
        return text_of(key).join(example.rsplit(link[1], 1))
    return text_of(key) if type(example) is str else key


class Draw:
    """The values of one call."""

    def __init__(
        self, route: Route, address: Address, things: Things, addresses: Addresses, random: Random
    ) -> None:
        self._route = route
        self._address = address
        self._things = things
        self._addresses = addresses
        self._random = random
        self._row = things.latest(address.thing).fields if address.thing else {}
        self._shift: int | None = None
        #: A row whose references and dates a new one takes, since rules are often about two that clash.
        self._rival: list[tuple[Path, Json]] = []
        if route.kind == "create" and (rows := things.of(route.noun)) and random.random() < 0.5:
            self._rival = list(leaves(random.choice(rows).fields))

    def call(self, boldness: float = 1.0) -> Sent:
        """A call like any accepted one. At a `boldness` of 0.5 only names are new, and at 0 nothing is."""
        route, random = self._route, self._random
        if boldness < 1 or not route.examples:
            return self.plain(boldness)
        sent = random.choice(route.examples).sent
        optional = [place for place in route.members if place[0] == "body" and dig(sent, place) is ABSENT]
        share = 0.3 if route.kind == "create" else 1 / (len(optional) + 2)
        for place in optional:
            sent = put(sent, place, route.members[place][0]) if random.random() < share else sent
        return self._varied(sent, boldness)

    def plain(self, boldness: float = 1.0) -> Sent:
        """A call with as few members as any accepted one."""
        return self._varied(self._route.plainest, boldness)

    def _varied(self, sent: Sent, boldness: float) -> Sent:
        for place, example in list(self._route.inputs(sent)):
            # A name usually has to be new, so it is the last to keep its value.
            chance = 2 * boldness if FREE_TEXT.search(last_name(place)) else 2 * boldness - 1
            if place[0] == "body" and (self._random.random() < chance or self._is_gone(place, example)):
                sent = put(sent, place, self.value(place, example))
        return self.addressed(sent)

    def _is_gone(self, place: Path, example: Json) -> bool:
        """Whether it names a row that a recording made, and that is not there now."""
        source = self._addresses.reference(self._route, place, example) if is_scalar(example) else None
        keys = map(text_of, self._things.values(*source)) if source else None
        return keys is not None and (linked(example) or ("", text_of(example)))[1] not in keys

    def bare(self) -> Sent:
        """An update that changes no member."""
        sent = self._route.plainest
        for place, _ in self._route.inputs(sent):
            if (
                place[0] == "body"
                and not _REVISION.fullmatch(last_name(place))
                and not is_id(last_name(place))
            ):
                sent = put(sent, place, ABSENT)
        return self.addressed(sent)

    def addressed(self, sent: Sent) -> Sent:
        """The call on this row, at its present revision."""
        for place, _ in self._route.inputs(sent):
            name = last_name(place)
            repeats_id = name.lower() in ("id", "_id") and self._route.kind == "update" and len(place) < 4
            if _REVISION.fullmatch(name) or repeats_id:
                sent = put(sent, place, self._row.get(name, self._row.get(f"_{name}", dig(sent, place))))
        return self._address.into(sent)

    def value(self, place: Path, example: Json) -> Json:
        """Another value for the member at `place`, and if it can one that the row does not hold."""
        held = self._row.get(last_name(place), ABSENT)
        drawn = (self._value(place, example) for _ in range(4))
        return next((value for value in drawn if value != held), example)

    def _value(self, place: Path, example: Json) -> Json:
        random, route, name = self._random, self._route, last_name(place)
        if type(example) is dict:
            return {key: self._value((*place, key), member) for key, member in example.items()}
        if type(example) is list:
            drawn = [self._value(place, one) for one in example[:1] * random.choice((1, 1, 2))]
            return [one for at, one in enumerate(drawn) if one not in drawn[:at]]
        if example is None or type(example) is bool:
            return values.like(example, random)
        if source := self._addresses.reference(route, place, example):
            path = route.path_of(self._address.into({}))
            keys = [thing.fields.get(source.member) for thing in self._things.near(source.noun, path)]
            rivals = [one for at, one in self._rival if last_name(at) == name and one in keys]
            key = random.choice([key for key in rivals or keys if is_scalar(key)] or [example])
            return naming(example, key)
        seen = self._things.values(route.noun, name)
        if values.day_of(example):
            return self._day(name, example)
        if values.number_of(example) is not None:
            # The extremes that were accepted lie next to a limit.
            taken = sorted(
                filter(values.number_of, route.members.get(place, [])), key=lambda one: Decimal(str(one))
            )
            if len(taken) > 2 and random.random() < 0.2:
                return random.choice((taken[0], taken[-1]))
            return self._number(example, seen)
        if is_key(name) and 2 * len(set(map(text_of, seen))) <= len(seen) > 0:
            # A name that many rows share is their parent's.
            return random.choice(seen)
        if FREE_TEXT.search(name) or values.is_formatted(example):
            return values.like(example, random)
        suggested = route.hints.get(place, [])
        if (
            (choices := choices_in(seen))
            or len(suggested) > 1
            or (values.is_word(example) and example.islower())
        ):
            accepted = filter(values.is_word, route.members.get(place, []))
            return random.choice(list(dict.fromkeys([*choices, *suggested, *accepted, example])))
        return values.like(example, random)

    def _day(self, name: str, example: str) -> str:
        """Near the row's own dates, or near those of its kind. The dates of one call keep their order."""
        random = self._random
        day = values.day_of(example)
        assert day is not None
        alike = [one for one in self._row.values() if type(one) is str and len(one) == len(example)]
        own = values.day_of(self._row.get(name)) or max(filter(None, map(values.day_of, alike)), default=None)
        if own is not None:
            return values.on_day(example, own, random.randint(-2, 6))
        if self._shift is not None:
            return values.on_day(example, day, self._shift + random.randint(-6, 6) * (random.random() < 0.8))
        # Rules turn on days that touch, so it often starts where another row's period ends.
        others = [one for _, one in self._rival] or [
            one for row in self._things.of(self._route.noun) for one in row.fields.values()
        ]
        days = [values.day_of(one) for one in others if type(one) is str and len(one) == len(example)]
        known = [*filter(None, days)] or [day]
        near = max(known) if self._rival else random.choice(known)
        self._shift = (near - day).days + random.choice((0, 1, 1, random.randint(-3, 12)))
        return values.on_day(example, day, self._shift)

    def _number(self, example: Json, seen: list[Json]) -> Json:
        """Rules turn on the amounts that a row holds, so those and their neighbours are tried too."""
        random = self._random
        decimals = len(text_of(example).partition(".")[2])
        amounts = [
            number
            for one in (self._row.values() if decimals and self._route.kind != "update" else ())
            if (number := values.number_of(one)) and len(text_of(one).partition(".")[2]) == decimals
        ]
        if amounts and random.random() < 0.7:
            less = random.choice(
                (0, random.randint(1, 40), random.randint(1, 120), random.randint(100, 9999))
            )
            return values.spelled_like(example, abs(random.choice(amounts) - Decimal(less).scaleb(-decimals)))
        known = [one for one in seen if values.number_of(one) and type(one) is type(example)]
        return values.like(random.choice([*known, example]), random)
