"""Finding out what each list can be asked."""

from __future__ import annotations

import re
from functools import partial
from operator import gt, lt

from rea_env import lexicon
from rea_env.capture.exchange import Exchange
from rea_env.explore import values
from rea_env.explore.changes import timeless
from rea_env.explore.guessing import Guesses, Spellings
from rea_env.explore.inputs import choices_in
from rea_env.explore.offers import mentions, offered
from rea_env.explore.parameters import HIDDEN_STATES, Columns
from rea_env.explore.reading import Reader, ids_in
from rea_env.explore.route import Route, accepted, key_of
from rea_env.explore.session import Session
from rea_env.explore.spellings import role_of
from rea_env.explore.things import Thing, is_scalar
from rea_env.jsonvalue import ABSENT, Json, Path, dig, put, text_of
from rea_env.manifest.tools import Sent

_COMBINED = (None, "sort", "search", "size")


class Varier:
    def __init__(self, session: Session, reader: Reader) -> None:
        self._session = session
        self._reader = reader
        self._spellings = Spellings()
        self._done: set[Route] = set()
        #: Each route's parameters before any was guessed.
        self._recorded: dict[Route, set[Path]] = {}

    def vary(self) -> None:
        """Each parameter alone, and then a few together. A second call takes up the routes cut short."""

        def vary(route: Route) -> None:
            recorded = self._recorded.setdefault(route, set(route.members))
            for sent in self._fullest(route):
                self._vary(route, sent, recorded)
            self._done.add(route)

        def turn(route: Route) -> tuple[bool, int]:
            """Lists with much to filter by show the spellings best. What they take is tried on items too."""
            columns = Columns(session.things.of(route.noun), session.random).scalars.values()
            return session.addresses.names_a_row(route), -sum(len(choices_in(one)) > 1 for one in columns)

        session = self._session
        session.each(
            sorted((one for one in session.usable(changing=False) if one not in self._done), key=turn), vary
        )

    def _fullest(self, route: Route) -> list[Sent]:
        """The call that has shown most rows, as filters are best told apart there.

        In a store without a schema one route lists unlike things, and so there is one for each sort.
        """
        session = self._session
        answered = [
            (sent, route.things(exchange, nested=False))
            for sent in (address.into(route.plainest) for address in session.places(route))
            if (exchange := session.answers.get(key_of(route.request(sent)))) and accepted(exchange)
        ]
        chosen: list[Sent] = []
        seen: set[str] = set()
        for sent, rows in sorted(answered, key=lambda pair: -len(pair[1])):
            fields = {name for row in rows for name in row.fields}
            if not chosen or (len(rows) > 2 and 4 * len(fields - seen) >= len(fields)):
                chosen.append(sent)
                seen |= fields
        return chosen[:3]

    def _vary(self, route: Route, plain: Sent, recorded: set[Path]) -> None:
        session = self._session
        rows = route.things(self._reader.read(route, plain), nested=False)
        is_list = len(rows) > 1 or (len(rows) == 1 and not session.addresses.names_a_row(route))
        under = [one.shape[-3:] for one in session.usable(changing=False) if one.shape[-2:-1] == (None,)]
        children = [
            last for holder, *_, last in under if last and lexicon.noun_of(holder or "") == route.noun
        ]
        children += [
            name for name in (rows[0].fields if rows else ()) if session.things.of(lexicon.noun_of(name))
        ]
        columns = Columns(list(map(session.things.latest, rows)), session.random, children)
        # A filter that was found on another collection of this route is about that one's fields.
        passed_over = {
            *session.addresses.keys(route),
            *(one for one in route.members.keys() - recorded if not role_of(one)),
        }
        for place, known in list(route.members.items()):
            if place not in passed_over and role_of(place) != "cursor":
                others = session.other_values(route, place, known[0], columns)
                self._try(route, plain, place, [*known[:3], *route.hints.get(place, ()), *others])
        described = list(route.hints)
        self._try_hints(route, plain, columns, described)
        if route.base[0] == "query" or "body" in plain:
            guesses = Guesses(route, plain, columns, self._spellings, partial(self._try, route, guessed=True))
            if is_list:
                guesses.for_a_list()
            elif rows:
                self._spellings.ask_again(("include", ""))
                guesses.role("include")
            elif (
                not (rows or route.tool.params)
                and type(self._reader.read(route, plain).response_json) is dict
            ):
                self._guess_scopes(route, plain)
        self._try_hints(route, plain, columns, [place for place in route.hints if place not in described])
        places = [
            place for place in route.members if place not in passed_over and role_of(place) in _COMBINED
        ]
        for _ in range(min(len(places) - 1, 5)):
            sent = plain
            for place in session.random.sample(places, 2):
                sent = put(sent, place, session.random.choice(route.members[place]))
            self._reader.read(route, sent)
        for place in [place for place in route.members if role_of(place) == "size"][:1]:
            size = max(2, len(rows) // 3)
            self._reader.pages(route, put(plain, place, str(size) if place[0] == "query" else size), 5)

    def _try_hints(self, route: Route, plain: Sent, columns: Columns, places: list[Path]) -> None:
        for place in places:
            if place not in route.members and role_of(place) != "cursor":
                hinted = route.hints[place]
                example = hinted[0] if hinted and not role_of(place) else None
                others = self._session.other_values(route, place, example, columns)
                self._try(route, plain, place, [*hinted, *others] if len(hinted) > 1 else others or hinted)

    def _guess_scopes(self, route: Route, plain: Sent) -> None:
        """A summary often repeats what it was asked for: `{"site": null}` takes `?site=`."""
        answer = self._reader.read(route, plain).response_json
        for name in [name for name, value in answer.items() if value is None][:3]:
            for keys in self._session.keys_of(name):
                if self._try(route, plain, (*route.base, name), keys, guessed=True):
                    break

    def _try(
        self, route: Route, plain: Sent, place: Path, tried: list[Json], *, guessed: bool = False
    ) -> bool:
        """Send each value alone. A parameter that no recording has is kept only if it changes the answer.

        An empty list proves nothing: some applications take every unknown name for a field to filter by.
        """
        if guessed and not route.may_take(place):
            return False
        usual = self._reader.read(route, plain)
        listed = self._listed(route, plain)
        unproven: list[Exchange] = []
        works = place in route.members and not (guessed and role_of(place) == "sort")
        patience: float = {None: 3, "sort": 4, "include": 2}.get(role_of(place), 1)
        waiting, is_told = tried[:24], False
        while waiting:
            value = waiting.pop(0)
            if guessed and not works and patience <= 0 and value not in HIDDEN_STATES:
                continue
            sent = put(plain, place, value)
            exchange = self._reader.read(route, sent)
            if not is_told and (words := offered(exchange)):
                is_told, name = True, lexicon.last_name(place)
                if name.endswith("]") and mentions(exchange, name[:-1].rpartition("[")[2]) and not works:
                    # It has refused the name, as in `filter[colour]`, and says which it knows.
                    for word in words:
                        route.hints.setdefault((*place[:-1], f"{name.partition('[')[0]}[{word}]"), [])
                else:
                    signs = ("-", "") if role_of(place) == "sort" else ("",)
                    waiting, patience = [sign + word for word in words for sign in signs], patience + 2
            ids = ids_in(route, exchange)
            differs = accepted(exchange) and _essence(route, exchange) != _essence(route, usual)
            if guessed and role_of(place) == "sort":
                differs = differs and _is_in_order(route.things(exchange, nested=False), text_of(value))
            if differs and (works or ids or not listed):
                works = True
                route.note(sent, exchange)
                if role_of(place) is None and not ids <= listed:
                    listed |= ids
                    self._reader.widening.setdefault(route, []).append((place, value))
            elif guessed and (exchange.status or 0) >= 500:
                # Our guess has crashed it, which no agent needs to learn.
                self._session.discard(exchange)
                patience -= 1
            elif exchange is not usual and not works:
                unproven.append(exchange)
                patience -= 0.25 if differs and role_of(place) == "search" else 1
        if (
            guessed
            and works
            and role_of(place) == "sort"
            and all(text_of(one)[0] != "-" for one in route.members.get(place, ()))
        ):
            # A minus is not how this application reverses an order.
            unproven = [
                self._reader.read(route, put(plain, place, one)) for one in tried if text_of(one)[0] == "-"
            ]
        elif works:
            unproven = []
        for exchange in unproven:
            self._session.discard(exchange)
        return works

    def _listed(self, route: Route, plain: Sent) -> set[str]:
        """The rows that the plain list shows, on any of its pages."""
        path = route.request(plain).path
        pages = [
            exchange
            for exchange in self._session.answers.values()
            if exchange.path == path
            and accepted(exchange)
            and (found := self._session.routes.match(exchange))
            if all(
                role_of(place)
                or dig(plain, place) is not ABSENT
                or (place, value) in self._reader.widening.get(route, ())
                for place, value in route.inputs(found[1])
            )
        ]
        return {thing.id for exchange in pages for thing in route.things(exchange, nested=False)}


def _is_in_order(rows: list[Thing], order: str) -> bool:
    """An order that is not understood can change a list too. Collations differ a little."""
    names = {lexicon.plain(name): name for row in rows for name in row.fields}
    words = (lexicon.plain(re.sub("_(ASC|DESC)$", "", word)) for word in re.findall(r"\w[\w-]*", order))
    fields = [names[word] for word in words if word in names]
    held = [row.fields[name] for name in fields[:1] for row in rows if is_scalar(row.fields.get(name))]
    keys = [(values.number_of(one) or 0, text_of(one).lower()) for one in held]
    rises, falls = (sum(map(compare, keys, keys[1:])) for compare in (lt, gt))
    descends = order.startswith("-") or "desc" in lexicon.split_words(order)
    return 3 * rises < falls if descends else 3 * falls < rises


def _essence(route: Route, exchange: Exchange) -> object:
    """What a parameter has to change to count. Page links and echoes repeat even those that do nothing."""
    rows = route.things(exchange, nested=False)
    shapes = [(row.id, {name: type(one) is dict for name, one in row.fields.items()}) for row in rows]
    # JSON:API and OData put what was asked for beside the rows.
    beside = [bool(dig(exchange.response_json, [name])) for name in ("included", "@odata.count")]
    return (shapes, beside) if rows else timeless(exchange.response_json)
