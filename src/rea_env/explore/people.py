"""Who is signed in, so that no write reaches that user."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rea_env.capture.exchange import Exchange
from rea_env.explore.effects import inputs_of
from rea_env.explore.route import Route
from rea_env.explore.things import Thing, Things, is_key, things_in
from rea_env.lexicon import is_plural, last_name, noun_of, plain, says, split_words
from rea_env.manifest.segments import split_path, without_extension
from rea_env.manifest.semantics import asks

SELF = frozenset({"me", "self", "myself", "whoami", "viewer", "current", "currentuser", "my"})
_USERS = frozenset({"user", "admin"})
#: These are who signs in to some applications, and what others keep records of.
_PEOPLE = _USERS | frozenset(map(noun_of, ("account", "profile", "member", "staff", "person")))
_RIGHTS = frozenset(map(noun_of, ("roles", "permissions", "policies", "memberships")))
#: What lies under `/user` and is still the user, as opposed to `/user/repos`.
_OF_THE_USER = _RIGHTS | frozenset(map(noun_of, ("emails", "keys", "settings", "preferences", "details")))
_NAMES_A_PERSON = re.compile(r"e?mail(address)?|login(name)?|username")
_GRANTS = _RIGHTS | _USERS | {"password", "login", "access", "superuser"}


def _logins(thing: Thing) -> dict[str, str]:
    return {
        plain(name): value.lower()
        for name, value in thing.fields.items()
        if _NAMES_A_PERSON.fullmatch(plain(name)) and type(value) is str and value
    }


def _may_sign_in(thing: Thing) -> bool:
    """False for a ledger's account: it has neither a login nor a right."""
    grants = any(noun_of(word) in _GRANTS for name in thing.fields for word in split_words(name))
    return thing.noun in _USERS | _RIGHTS or (thing.noun in _PEOPLE and (grants or bool(_logins(thing))))


class People:
    def __init__(self, *, anonymous: bool) -> None:
        self._nouns = _USERS if anonymous else _PEOPLE
        #: What `/me` and its like have answered.
        self._own = Things()
        self._rows = Things()
        #: The noun and id of each row that we made since the latest reset.
        self.made: set[tuple[str, str]] = set()

    def is_about_the_caller(self, names: Iterable[str | None]) -> bool:
        """True for `/me` and `/user/settings`, false for `/user/repos`. None stands for a parameter."""
        own = False
        for name in names:
            if name and (says(name, SELF) or (noun_of(name) in self._nouns and not is_plural(name))):
                own = True
            elif own:
                own = name is not None and (not is_plural(name) or noun_of(name) in _OF_THE_USER)
        return own

    def says_who(self, route: Route, path: str) -> bool:
        """True for `/me` and `/users/current`, false for `/tickets/7/user` and `/my-contacts`."""
        *_, last = map(without_extension, split_path(path.rstrip("/") or "/"))
        name = route.tool.operation.name if route.tool.operation else last
        words = [word for word in split_words(name.rpartition(".")[2]) if not asks(word)]
        if route.kind != "read" or None in route.shape[:-1] or not self.is_about_the_caller([name]):
            return False
        return all(word in SELF or word in _PEOPLE for word in words) and bool(words)

    def note(self, route: Route, exchange: Exchange, *, live: bool) -> None:
        """Learn from an accepted call. Only a live one says who we are: recordings may be another's."""
        asks_for_a_row = any(is_key(last_name(place)) for place, _ in inputs_of(exchange))
        if live and self.says_who(route, exchange.path) and not asks_for_a_row:
            for thing in things_in(exchange.response_json, "user", exchange.path, nested=False):
                self._own.add(thing)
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
        """Of two who may sign in, only a login that both rows show can tell."""
        comparable = any(_logins(thing).keys() & _logins(own).keys() for own in self._own)
        return (comparable or (len(self._own) > 0 and not _may_sign_in(thing))) and not self._is_own(thing)

    def may_be_own(self, noun: str, key: str) -> bool:
        """Whether a row may be the signed-in user, or what gives that user rights."""
        if self._names_ours(noun, key):
            return True
        if (noun, key) in self.made or noun not in self._nouns | _RIGHTS:
            return False
        rows = [thing for thing in self._rows.of(noun) if key in thing.keys]
        return not (rows and all(map(self._is_another, rows)))
