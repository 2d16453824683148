"""Which members a create or an update takes, beyond those that were recorded."""

from __future__ import annotations

import re
from collections.abc import Iterator
from types import NoneType

from rea_env.capture.exchange import Exchange
from rea_env.explore import values
from rea_env.explore.addresses import Address
from rea_env.explore.inputs import choices_in
from rea_env.explore.route import Route, accepted
from rea_env.explore.session import Session
from rea_env.explore.spellings import has_camel_case
from rea_env.explore.surroundings import Surroundings
from rea_env.explore.things import Thing, is_scalar
from rea_env.explore.writing import Writer
from rea_env.jsonvalue import Json, Path, leaves, put, same, text_of
from rea_env.lexicon import is_id, last_name, split_words

_GUESSES = 16
_TRIES = 4


class MemberFinder:
    def __init__(self, session: Session, writer: Writer) -> None:
        self._session = session
        self._writer = writer

    def find(self, route: Route) -> None:
        """Send each member that a sibling route takes or the rows have, and keep those that take effect."""
        if route.kind in ("create", "update"):
            for place, example in self._candidates(route)[: _GUESSES + len(route.hints)]:
                self._try(route, place, _sample_for(last_name(place)) if example in ("", None) else example)

    def _candidates(self, route: Route) -> list[tuple[Path, Json]]:
        # Beside the members that set fields, which `{"id": 4, "changes": {...}}` keeps apart from the key.
        keys = self._session.addresses.keys(route)
        setting = [
            one for one in route.members if one[0] == "body" and one not in keys and not is_id(last_name(one))
        ]
        within = min((place[:-1] for place in setting), key=len, default=route.base)
        found = {place: hinted[0] for place, hinted in route.hints.items() if place[0] == "body" and hinted}
        for other in self._writer.routes:
            if other.noun == route.noun and other.kind in ("create", "update"):
                for place, known in other.members.items():
                    if not is_id(last_name(place)) and last_name(place) not in map(last_name, keys):
                        found.setdefault((*within, place[-1]), known[0])
        # A store without a schema keeps a member that no row has.
        found.setdefault((*within, "remark"), "Some text")
        # A description of the API names every member, so there is no need to guess.
        for thing in () if route.hints else self._session.things.of(route.noun):
            for name, value in self._sendable(route, thing):
                if name not in map(last_name, keys) and found.get((*within, name)) in (None, ""):
                    found[*within, name] = value
        unsent = [
            (place, example)
            for place, example in found.items()
            if place not in route.members and (place in route.hints or route.may_take(place))
        ]
        # Rows can have dozens of flags and blanks, and those matter least.
        return sorted(unsent, key=lambda one: type(one[1]) in (bool, NoneType) and one[0] not in route.hints)

    def _sendable(self, route: Route, thing: Thing) -> Iterator[tuple[str, Json]]:
        """A row's fields, without the ids, links and times that applications make themselves."""
        is_camel_case = has_camel_case(thing.fields)
        for name, value in thing.fields.items():
            plain = list(value.values()) if type(value) is dict else value if type(value) is list else [value]
            if type(value) is dict and is_scalar(value.get("id")):
                # A row shows what it refers to, and a call names that by its id.
                if not {f"{name}_id", f"{name}Id"} & thing.fields.keys():
                    yield name + ("Id" if is_camel_case else "_id"), value["id"]
            elif is_id(name) or name.endswith(("_at", "At", "-at")) or "://" in str(value):
                continue
            elif value is None or (plain and all(map(is_scalar, plain))):
                is_reference = self._session.addresses.reference(route, ("body", name), value)
                yield from [(name, value)] * bool(is_reference or not values.is_generated(value))

    def _try(self, route: Route, place: Path, example: Json) -> None:
        session, creates = self._session, route.kind == "create"
        for _ in range(_TRIES):
            if (address := self._writer.states.likely(route)) is None:
                return
            draw = session.draw(route, address)
            example = not example if creates and type(example) is bool else draw.value(place, example)
            sent = put(
                draw.plain(0.5) if creates or route.tool.method == "PUT" else draw.bare(), place, example
            )
            around = Surroundings(session, route, address)
            # Calls that a reset will take back are not recorded, and need no reading back.
            if session.instance.resettable:
                exchange = session.call(route, sent)
            else:
                exchange = self._writer.write(route, address, sent)
            if not accepted(exchange):
                continue
            if self._took_effect(route, address, around, exchange, last_name(place), example):
                route.members[place] = [example]
                return
            # The value may just have been a new row's default.
            if not (creates and choices_in(session.things.values(route.noun, last_name(place)))):
                return

    def _took_effect(
        self, route: Route, address: Address, around: Surroundings, exchange: Exchange, name: str, value: Json
    ) -> bool:
        """Whether the row now shows the value, or the row that the value names, and would not have anyway."""
        rows = route.things(exchange, nested=False)
        if rows and name not in rows[0].fields and (stem := re.sub("(_id|Id)$", "", name)) in rows[0].fields:
            name = stem
        if not rows or name not in rows[0].fields:
            for read, at in around.near(exchange)[:1]:
                rows = read.things(self._session.call(read, at.into(read.plainest)), nested=False)
            rows = rows if len(rows) == 1 else around.appeared()
        if len(rows) != 1:
            return False
        usual: list[Thing] = list(address.things[-1:])
        if route.kind == "create":
            usual = [
                row for example in route.examples for row in route.things(example.exchange, nested=False)
            ]
        held = rows[0].fields.get(name)
        # A price of 12.5 may come back as "12.50".
        shown, sent = ({values.number_of(one) or text_of(one) for _, one in leaves(x)} for x in (held, value))
        is_new = not any(same(row.fields.get(name), held) for row in usual)
        return is_new and sent <= shown


def _sample_for(name: str) -> str:
    """For a field that is blank in every row."""
    samples = {"date": "2027-01-15", "on": "2027-01-15", "email": "someone@example.com"}
    return samples.get("".join(split_words(name)[-1:]), "Some text")
