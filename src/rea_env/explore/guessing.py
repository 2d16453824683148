"""Parameters that no recording sent, guessed from a list's rows and from what frameworks call them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from rea_env.explore.parameters import Columns
from rea_env.explore.route import Route
from rea_env.explore.spellings import HIDDEN, HOLDERS, OPERATORS, ORDERS, ROLES, camel_case, role_of, within
from rea_env.jsonvalue import Json, Path, put, text_of
from rea_env.manifest.tools import Sent

T = TypeVar("T")

#: After this many lists have ignored every spelling of something, the others are asked only the commonest.
_TRIES = 3
#: Some parameters do nothing without another.
_NEEDS = {"page": "size", "offset": "size", "direction": "sort"}
_UNIT = re.compile(r"(?:[_-]|(?=[A-Z]))(?i:at|on|date|cents|secs?|seconds|minutes|days)$")


class Spellings:
    """An application spells a thing the same everywhere, and after a few lists without it, lacks it."""

    def __init__(self) -> None:
        self.found: dict[object, int] = {}
        self._asked: Counter[object] = Counter()
        self._repeated: set[object] = set()

    def ask_again(self, what: object) -> None:
        """Once, since items may take what lists do not."""
        if what not in self._repeated:
            self._repeated.add(what)
            self._asked[what] = 0

    def find(self, what: object, options: Sequence[T], works: Callable[[T], bool]) -> T | None:
        """The first of the options that works."""
        self._asked[what] += 1
        numbers: Iterable[int] = range(len(options) if self._asked[what] <= _TRIES else 1)
        for number in [self.found[what]] if what in self.found else numbers:
            if works(options[number]):
                self.found[what] = number
                return options[number]
        return None


class Guesses:
    """For one list. `attempt` sends a call with each value at a place, and says whether that took effect."""

    def __init__(
        self,
        route: Route,
        plain: Sent,
        columns: Columns,
        spellings: Spellings,
        attempt: Callable[[Sent, Path, list[Json]], bool],
    ) -> None:
        self._route = route
        self._plain = plain
        self._columns = columns
        self._spellings = spellings
        self._attempt = attempt
        self._base = route.base
        self._in_query = route.base[0] == "query"

    def for_a_list(self) -> None:
        holder = self._filters()
        for role in ROLES:
            self.role(role, holder if role == "search" else "")
        self._orders()
        yes: list[Json] = ["true" if self._in_query else True]
        self._spellings.find(
            "hidden", HIDDEN, lambda name: self._attempt(self._plain, (*self._base, name), yes)
        )
        if self._in_query:
            self._operators(holder)
        if ("query", "$top") in self._route.members:
            self._attempt(self._plain, ("query", "$filter"), self._columns.expressions())
            self._attempt(self._plain, ("query", "$count"), yes)

    def _place(self, role: str | None) -> Path | None:
        return next((place for place in self._route.members if role and role_of(place) == role), None)

    def role(self, role: str, holder: str = "") -> None:
        if self._place(role) or (role == "offset" and self._place("page")):
            return
        base, needed = self._plain, self._place(_NEEDS.get(role))
        if needed:
            known = self._route.members[needed]
            base = put(base, needed, next((one for one in known if str(one)[:1] != "-"), known[0]))
        elif role == "direction":
            return
        tried = self._columns.variants((*self._base, ROLES[role][0]))
        names = [name.format(self._route.shape[-1]) for name in ROLES[role]]
        # A search for a word that is nowhere shows at once whether it is one.
        tried = [*tried[-1:], *tried[:-1]] if role == "search" else tried
        places = [within(self._base, one, name) for one in dict.fromkeys([holder, ""]) for name in names]
        if not tried:
            return
        found = self._spellings.find((role, holder), places, lambda at: self._attempt(base, at, tried))
        if found and needed and role == "direction":
            for order in self._route.members[needed][1:4]:
                self._attempt(put(self._plain, needed, order), found, tried)

    def _orders(self) -> None:
        """A descending order, where nothing has given one yet."""
        sort, fields = self._place("sort"), self._columns.sortable()
        known = map(text_of, self._route.members[sort] if sort else ())
        if (
            not fields
            or self._place("direction")
            or any(one[:1] == "-" or "desc" in one.lower() for one in known)
        ):
            return

        def works(place: Path, order: Callable[[str, str], Json]) -> bool:
            if self._in_query and type(order("", "")) is dict:
                return False
            tried = [order(field, way) for field in fields for way in ("desc", "asc")]
            return self._attempt(self._plain, place, tried[:2]) and self._attempt(self._plain, place, tried)

        places = [sort] if sort else [(*self._base, name) for name in ROLES["sort"]]
        options = [partial(works, place, order) for place in places for order in ORDERS]
        self._spellings.find(("order", len(places)), options, lambda option: option())

    def _filters(self) -> str:
        """Gives what holds the conditions."""
        filters = self._columns.filters(self._base)

        def works(holder: str, some: list[tuple[list[str], list[Json]]]) -> bool:
            def takes(names: list[str], tried: list[Json]) -> bool:
                places = [within(self._base, holder, name) for name in names]
                tried = list(map(text_of, tried)) if self._in_query else tried
                known = any(place in self._route.members for place in places)
                return known or any(self._attempt(self._plain, place, tried) for place in places)

            return any([takes(*one) for one in some])  # noqa: C419

        found = (
            self._spellings.find("filters", HOLDERS, lambda one: works(one, filters[:4])) if filters else None
        )
        holder = HOLDERS[self._spellings.found.get("filters", 0)]
        works(holder, filters[4:] if found is not None or not holder else filters)
        return holder

    def _operators(self, holder: str) -> None:
        def works(spelling: str, field: str, tried: list[Json]) -> bool:
            """`created_after` drops the last word of `created_at`, and `min_price` that of `price_cents`."""
            fields = dict.fromkeys([field, _UNIT.sub("", field)])
            names = [spelling.format(within(self._base, holder, one)[1]) for one in fields]
            names = list(dict.fromkeys([*map(camel_case, names * self._columns.are_camel_case), *names]))
            return any(
                self._attempt(self._plain, ("query", name), list(map(text_of, tried))) for name in names
            )

        operands = self._columns.operands()
        if not (ranges := operands[0][:2]):
            return
        family = self._spellings.find(
            "operators",
            OPERATORS,
            lambda one: any(works(one[0], field, tried[:1]) for field, tried in ranges),
        )
        for spelling, suited in zip(family or (), operands, strict=False):
            for field, tried in suited:
                works(spelling, field, tried)
