"""Which requests may reach somebody's real system. When in doubt, a route is left alone."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from urllib.parse import unquote

from rea_env.capture.exchange import Exchange
from rea_env.explore.addresses import referred_noun
from rea_env.explore.effects import changing_reads, inputs_of, segments_of, suspected_reads
from rea_env.explore.people import SELF, People
from rea_env.explore.route import Route, accepted
from rea_env.explore.routes import Routes
from rea_env.explore.things import is_key
from rea_env.jsonvalue import Json, Path, text_of
from rea_env.lexicon import is_plural, last_name, noun_of, says, split_words, vocabulary
from rea_env.manifest.segments import split_path
from rea_env.manifest.semantics import SAFE_METHODS
from rea_env.scrub.names import Meaning, meaning_of

_SIGNS_OUT = re.compile(r"\b((log|sign) ?(out|off)|end ?session|revoke|impersonate|sudo)\b")
_CREDENTIALS = re.compile(
    r"\b((log|sign) ?(in|on)|o?auth2?|authenticat\w+|authoriz\w+|sessions?|tokens?|passwords?|passwd"
    r"|credentials?|(api|ssh|gpg|access) ?keys?|secrets?|mfa|t?otp|2 ?fa|two factor)\b"
)
_VERBS = vocabulary.CREATING | vocabulary.UPDATING | vocabulary.DELETING
#: Words with which even a GET does something.
_ACTS = (_VERBS - {"new", "trash"}) | frozenset(
    split_words(
        "set clear reset rename move toggle mark approve reject accept cancel confirm trigger enable disable "
        "activate deactivate subscribe unsubscribe restart shutdown stop execute publish close"
    )
)
_COMMANDS = ("action", "op", "operation", "cmd", "command", "do", "mode", "task", "method")
_OWN_USER = "it may change the signed-in user"


class Guard:
    """`anonymous` says that no credential is sent, so that nobody is signed in."""

    def __init__(self, routes: Routes, *, writes: bool, anonymous: bool = False) -> None:
        self.routes = routes
        self.writes = writes
        #: Reads after which the data was different. On an instance that matters, suspicion is enough.
        self.changing = {*changing_reads(routes), *(() if writes else suspected_reads(routes))}
        #: How often the application has failed after a write of each route, until it was reset.
        self.breakdowns: Counter[Route | None] = Counter()
        self.people = People(anonymous=anonymous)
        for route, _, exchange in routes.recorded:
            if route.kind == "read" and accepted(exchange):
                self.people.note(route, exchange, live=False)

    def changes(self, route: Route) -> bool:
        return route.kind != "read" or route in self.changing or not _ACTS.isdisjoint(route.ending)

    def may_change(self, request: Exchange) -> bool:
        inputs = inputs_of(request)
        names = [*(last_name(place) for place, _ in inputs), *(name for name, _ in request.request_headers)]
        if any(map(names_a_method, names)):
            return True
        if found := self.routes.match(request):
            # A description or a refusal may suggest `?action=delete` for a recorded `?action=list`.
            orders = (
                says(value, _ACTS) and value not in found[0].members.get(place, ())
                for place, value in inputs
                if type(value) is str and last_name(place).lower() in _COMMANDS
            )
            return self.changes(found[0]) or any(orders)
        words = [*segments_of(request)[-1:], *(value for _, value in inputs if type(value) is str)]
        return request.method not in SAFE_METHODS or any(says(word, _ACTS | {"mutation"}) for word in words)

    def bars(self, route: Route) -> str | None:
        """Why no call of the route is sent."""
        operation = route.tool.operation
        return self._bars([*route.shape, *([operation.name] if operation else [])], self.changes(route))

    def _bars(self, names: Sequence[str | None], changes: bool) -> str | None:
        words = " ".join(word for name in names for word in split_words(name or ""))
        if _SIGNS_OUT.search(words):
            return "it may sign out"
        if changes and _CREDENTIALS.search(words):
            return "it may change credentials"
        if changes and self.people.is_about_the_caller(names):
            return _OWN_USER
        return "it may change data, and --writes was not given" if changes and not self.writes else None

    def refusal(self, request: Exchange) -> str | None:
        """Why this request is not sent."""
        if not request.path.startswith("/") or {".", ".."} & set(split_path(unquote(request.path))):
            return "its path is not a plain one"
        route = self.routes.route_of(request)
        segments, inputs, changes = segments_of(request), inputs_of(request), self.may_change(request)
        names: list[str | None]
        if route is None:
            # It may name its operation anywhere, as in `?action=logout`.
            names = [
                *(value for place, value in inputs if place[0] == "query" and type(value) is str),
                *segments,
            ]
        else:
            segments = list(map(unquote, route.steps(request.path)))
            # A value in a path may be anything, but `/users/me` fits `/users/{id}` too.
            names = [
                one if one in SELF else literal for one, literal in zip(segments, route.shape, strict=False)
            ]
            names += [route.tool.operation.name] if route.tool.operation else []
        if (reason := self._bars(names, changes)) or not changes:
            return reason
        if self.breakdowns[route] > 1:
            return "the application has failed after it"
        creates = route is not None and route.kind == "create"
        has_parameters = route is not None and bool(route.tool.params)
        passwords = (meaning_of(last_name(place)) is Meaning.PASSWORD for place, _ in inputs)
        if (has_parameters or not creates) and any(passwords):
            return "it may change a password"
        rows = list(_rows_in_path(segments))
        if not (creates or has_parameters):
            for noun in [route.noun] if route else map(noun_of, segments[-2:]):
                rows += _rows_in_inputs(noun, inputs, rows)
        return _OWN_USER if any(self.people.may_be_own(*row) for row in rows) else None


def names_a_method(name: str) -> bool:
    """Whether a header or parameter can make a request count as one of another method."""
    return bool(re.fullmatch(r"(_+|x-)(http-?)?(override-)?method(-override)?", name, re.I))


def _rows_in_path(segments: list[str]) -> Iterator[tuple[str, str]]:
    """`user` and `7` for `/users/7/roles`, and nothing of `/user/repos` or `/users/create`."""
    for holder, value in pairwise(segments):
        if value not in _VERBS and (is_plural(holder) or not is_plural(value)):
            yield noun_of(holder), value


def _rows_in_inputs(
    noun: str, inputs: list[tuple[Path, Json]], in_path: list[tuple[str, str]]
) -> list[tuple[str, str]]:
    """The rows that ids in a query or body name. A call that names none may concern any."""
    keys = [
        (noun, text_of(one))
        for place, value in inputs
        if is_key(name := last_name(place).removesuffix("s")) and referred_noun(name) in ("", noun)
        for one in (value if type(value) is list else [value])
    ]
    return [] if any(noun == other for other, _ in in_path) else keys or [(noun, "")]
