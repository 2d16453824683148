"""Who is signed in, so that no write reaches that user."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rea_env.capture.exchange import Exchange
from rea_env.explore.routes import Route
from rea_env.explore.things import Thing, Things, things_in
from rea_env.lexicon import is_plural, noun_of, plain, says
from rea_env.manifest.segments import split_path, without_extension

SELF = frozenset({"me", "self", "myself", "whoami", "viewer", "current", "currentuser", "my"})
_PEOPLE = frozenset(map(noun_of, ("user", "account", "profile", "member", "admin", "staff", "person")))
_RIGHTS = frozenset(map(noun_of, ("roles", "permissions", "policies", "memberships")))
#: What lies under `/user` and is still the user, as opposed to `/user/repos`.
_OF_THE_USER = _RIGHTS | frozenset(map(noun_of, ("emails", "keys", "settings", "preferences", "details")))
_NAMES_A_PERSON = re.compile(r"e?mail(address)?|login(name)?|username")


def is_about_the_caller(names: Iterable[str | None]) -> bool:
    """True for `/me` and `/user/settings`, false for `/user/repos`. None stands for a parameter."""
    own = False
    for name in names:
        if name and (says(name, SELF) or (noun_of(name) in _PEOPLE and not is_plural(name))):
            own = True
        elif own:
            own = name is not None and (not is_plural(name) or noun_of(name) in _OF_THE_USER)
    return own


def _logins(thing: Thing) -> dict[str, str]:
    return {
        plain(name): value.lower()
        for name, value in thing.fields.items()
        if _NAMES_A_PERSON.fullmatch(plain(name)) and type(value) is str and value
    }


class People:
    def __init__(self) -> None:
        #: What `/me` and its like have answered.
        self._own: list[Thing] = []
        self._rows = Things()
        #: The noun and id of each row that we made since the latest reset.
        self.made: set[tuple[str, str]] = set()

    def note(self, route: Route, exchange: Exchange, *, live: bool) -> None:
        """Learn from an accepted call. Only a live one says who we are: recordings may be another's."""
        operation = route.tool.operation
        last = (
            operation.name
            if operation
            else without_extension(split_path(exchange.path.rstrip("/") or "/")[-1])
        )
        if live and route.kind == "read" and is_about_the_caller([last]):
            self._own[:] = [*self._own[-3:], *things_in(exchange.response_json, "user", "", nested=False)]
        for thing in route.things(exchange, nested=False):
            # Some applications answer a create with the row that was there already, but not with a 201.
            if live and route.kind == "create" and exchange.status == 201:
                self.made.add((thing.noun, thing.id))
            if thing.noun in _PEOPLE or _logins(thing):
                self._rows.add(thing)

    def _names_ours(self, noun: str, key: str) -> bool:
        return any(self._is_own(thing) for thing in self._rows.of(noun) if key in thing.keys)

    def _is_own(self, thing: Thing) -> bool:
        logins = set(_logins(thing).values())
        return any(
            not logins.isdisjoint(_logins(own).values()) or (thing.noun in _PEOPLE and thing.id == own.id)
            for own in self._own
        )

    def _is_another(self, thing: Thing) -> bool:
        """Only a login that both rows show can tell."""
        return any(_logins(thing).keys() & _logins(own).keys() for own in self._own) and not self._is_own(
            thing
        )

    def may_be_own(self, noun: str, key: str) -> bool:
        """Whether a row may be the signed-in user, or what gives that user rights."""
        if self._names_ours(noun, key):
            return True
        if (noun, key) in self.made or noun not in _PEOPLE | _RIGHTS:
            return False
        rows = [thing for thing in self._rows.of(noun) if key in thing.keys]
        return not (rows and all(map(self._is_another, rows)))
