"""`Call`: one request as its handler sees it."""

from __future__ import annotations

import random
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from rea_env.capture.multipart import Upload
from rea_env.conventions.tenants import UNNAMED
from rea_env.conventions.uploads import uploads_in
from rea_env.errors import NotLearned
from rea_env.handlers.handling import Handling
from rea_env.handlers.listing import Listed, Listing, ListRun
from rea_env.handlers.members import taken
from rea_env.handlers.replies import Refuse, Reply
from rea_env.handlers.table import Table
from rea_env.handlers.unseen import objects_in, undoubted
from rea_env.handlers.values import as_json, copied
from rea_env.handlers.workspace import GUESSES, Workspace
from rea_env.jsonvalue import ABSENT, Json, text_of
from rea_env.manifest.tools import Sent
from rea_env.model.types import Row
from rea_env.runtime.answer import Headers
from rea_env.runtime.display import quoted

_PROBLEMS = {
    "missing": "is missing",
    "null": "is null",
    "blank": "is blank",
    "type": "is not of its type",
    "choice": "is not one of its choices",
    "dangling": "names nothing",
}


class Query(dict[str, Any]):
    """The parameters as text. Of a repeated one, `query[name]` is the first and `getlist` gives all."""

    def __init__(self, sent: Mapping[str, Json]) -> None:
        super().__init__(
            {name: value[0] if value and type(value) is list else value for name, value in sent.items()}
        )
        self._sent = sent
        #: The names that the handler asked for. What it meets in a loop over them, it may well pass over.
        self._read: set[str] = set()
        self._looped = False

    def __getitem__(self, name: str) -> Any:
        if not self._looped:
            self._read.add(name)
        return super().__getitem__(name)

    def __contains__(self, name: object) -> bool:
        if not self._looped:
            self._read.add(str(name))
        return super().__contains__(name)

    def __iter__(self) -> Iterator[str]:
        self._looped = True
        return super().__iter__()

    def items(self) -> Any:
        self._looped = True
        return super().items()

    def get(self, name: str, default: Any = None, type: Callable[[str], Any] | None = None) -> Any:
        """With `type`, a value that it refuses gives the default."""
        try:
            return self[name] if type is None else type(self[name])
        except (KeyError, ValueError):
            return default

    def getlist(self, name: str) -> list[str]:
        return self._all(name) if name in self else []

    def _all(self, name: str) -> list[str]:
        sent, value = self._sent.get(name), super().__getitem__(name)
        values = sent if isinstance(sent, list) and sent[0] == value else value
        return [text_of(one) for one in (values if isinstance(values, list) else [values])]


class RequestHeaders(Mapping[str, str]):
    """Names are matched in any case."""

    def __init__(self, headers: Iterable[tuple[str, str]]) -> None:
        self._values = {name.lower(): value for name, value in headers}

    def __getitem__(self, name: str) -> str:
        return self._values[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


class Call:
    """One request, and the episode's state as that request meets it. Everything here is deterministic."""

    def __init__(self, endpoint: Handling, sent: Sent, headers: Headers, work: Workspace) -> None:
        self._endpoint, self._sent, self._headers, self._work = endpoint, sent, headers, work
        self._writes = work.context.store.writes
        #: Marks that concern this answer alone, and not what the call wrote.
        self._marks: dict[str, None] = {}
        #: Marks for unusable values, unless the handler goes on to refuse them.
        self._invalid: dict[str, None] = {}
        #: The parameters that a listing did not know.
        self._unlisted: tuple[str, ...] = ()
        #: Each object that `take` has read, by its identity, with the members that it was asked for.
        self._taken: dict[int, tuple[Row, set[str]]] = {}
        #: The name of the user whom the episode acts as. None when the folder names no users.
        self.user = work.state.user

    @property
    def method(self) -> str:
        return self._endpoint.tool.method

    @property
    def path(self) -> str:
        """As on the wire."""
        return self._endpoint.path(self._sent)

    @property
    def origin(self) -> str:
        """The recorded application's scheme, host and port, for links in answers."""
        return self._endpoint.around.origin

    @cached_property
    def json(self) -> Any:
        """The body: its JSON value, a form's fields, or other text. `{}` when there is none."""
        return copied(self._sent.get("body", {}))

    @cached_property
    def query(self) -> Query:
        return Query(self._sent.get("query", {}))

    @cached_property
    def headers(self) -> Mapping[str, str]:
        """Without credentials: `user` says who calls."""
        tenant = ((name, self._sent["path"][name]) for name in self._endpoint.tool.wire.headers)
        return RequestHeaders([*self._headers, *(pair for pair in tenant if pair[1] != UNNAMED)])

    @cached_property
    def files(self) -> Mapping[str, Upload]:
        """The uploads by field, each with `name`, `content_type` and `data`."""
        return {upload.field: upload for upload in reversed(uploads_in(self._sent))}

    @cached_property
    def now(self) -> datetime:
        """The episode's time, in UTC. It starts at the first recorded write, and each write adds a second."""
        start = self._work.context.model.clock_start
        return datetime.fromtimestamp(start + self._writes + self._endpoint.writes, UTC)

    @cached_property
    def random(self) -> random.Random:
        """Seeded by the route, the rows that the episode started with, and the count of writes."""
        tool, operation = self._endpoint.tool, self._endpoint.handler.operation
        return random.Random(
            f"{tool.method} {tool.path_template} {operation} {self._work.start()} {self._writes}"
        )

    def uuid(self) -> str:
        """Another version 4 UUID, as text."""
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def guess(self, why: str) -> None:
        """Mark the answer as approximate, and with it the values that the call writes."""
        GUESSES.debug("guesses: %s", why)
        self._work.guess(str(why), since_start=True)

    def take(self, body: Json = ABSENT, /, **rules: Any) -> dict[str, Any]:
        """The members of `json`, or of `body`, that the rules name. A PATCH gives only those that were sent.

            call.take(title=str, notes="", state=("open", "closed"), author=call.table("authors"))

        A type requires a value of that type, a set one of its values, a table the key of a row, and a
        function a value that it converts. A plain value is a default, and a tuple the choices, of which the
        first is the default. `(default, rule)` makes a rule optional. What is wrong goes to `App.invalid`.
        """
        return self._take(body, rules, partial=self.method == "PATCH" and body is ABSENT)

    def changes(self, /, **rules: Any) -> dict[str, Any]:
        """Like `take` in a PATCH: only the members that were sent."""
        return self._take(ABSENT, rules, partial=True)

    def _take(self, body: Json, rules: Mapping[str, Any], *, partial: bool) -> dict[str, Any]:
        body = self.json if body is ABSENT else body
        if not isinstance(body, dict):
            raise NotLearned("The body holds no object where the application expects one", "Send one.")
        values, problems = taken(body, rules, partial=partial)
        if not problems:
            self._taken.setdefault(id(body), (body, set()))[1].update(rules)
            return values
        if (refuse := self._endpoint.around.invalid) is not None:
            refuse(self, dict(problems))
        name, problem = next(iter(problems.items()))
        said = _PROBLEMS.get(str(problem), "is invalid")
        raise NotLearned(
            f"The member {quoted(name)} {said}, and how the application answers is not known",
            "Correct it.",
            {"reason": "invalid-member"},
        )

    def table(self, name: str) -> Table:
        """One of the app's own tables, or a learned type such as `/books` or `/books/3/reviews`."""
        names = self._endpoint.around.names
        if (entity_type := names.find(name)) is not None:
            return Table(self._work, entity_type)
        if (found := names.find_collection(name)) is not None:
            return Table(self._work, *found)
        raise LookupError(f"there is no table {name!r}: {names.advice(name)}")

    def list(
        self,
        rows: Iterable[Row] | Mapping[Any, Row],
        listing: Listing | None = None,
        query: Mapping[str, Any] | None = None,
    ) -> Listed:
        """The page of `rows` that the query asks for, by `listing` or else the route's own."""
        listing = listing or self._endpoint.handler.listing
        if listing is None:
            raise TypeError("call.list needs a Listing: give it here, or as listing= on the route")
        given = [*(rows.values() if isinstance(rows, Mapping) else rows)]
        asked, doubted = self._asked() if query is None else query, self._work.doubted
        run = ListRun(listing, given, asked, [*map(undoubted, given)] if doubted else None)
        page = run.listed(self.origin + self.path)
        self.query._read.update(name for name in asked if name not in page.unknown)
        self._unlisted += page.unknown
        self._invalid.update(dict.fromkeys(f"the value of {name[:80]}" for name in page.invalid))
        # A handler may nest or flatten a field in the rows that it lists, so a part of a path counts.
        consulted = [f".{'.'.join(path)}." for path in run.consulted]
        for name in sorted(self._work.unseen_in(given)):
            if any(f".{name}." in path or path in f".{name}." for path in consulted):
                GUESSES.debug("filters or sorts by %s, which is a guess in some rows", name)
                self._marks[name] = None
        return page

    def learned(self) -> Reply:
        """Run the learned plan on `json` and `query` as they now are. Its refusal is raised as `Refuse`."""
        sent = {place: value for place, value in self._sent.items() if place not in ("query", "body")}
        self.query._read.update(dict.keys(self.query))
        if query := self._asked():
            sent["query"] = query
        if "body" in self._sent or self.json:
            sent["body"] = as_json(self.json)
        self._work.save()
        answer, is_gap = self._endpoint.around.answer_as_learned(self._endpoint, sent, self._work.state)
        self._work.refresh()
        self._marks.update(dict.fromkeys(answer.approximate))
        if is_gap:
            self._marks["a recording"] = None
        headers = dict(answer.headers) | (
            {"content-type": answer.content_type} if answer.content_type else {}
        )
        body = answer.body if answer.content else ABSENT
        if (answer.status or 502) >= 400:
            raise Refuse(answer.status or 502, body, headers)
        return Reply(answer.status or 200, body, headers)

    def _asked(self) -> dict[str, Json]:
        """The query as the handler has left it, in the shape in which it is sent."""
        lists = {name: self.query._all(name) for name in dict.keys(self.query)}
        return {name: values if len(values) > 1 else values[0] for name, values in lists.items() if values}

    def _unheeded(self) -> Sequence[str]:
        """What was sent and not looked at, unless the recordings show that it may be passed over."""
        # A handler that serves several lists may look at a parameter that this one does not take.
        doubtful = set(self._unlisted) - self._endpoint.recorded_names
        names = [name for name in dict.keys(self.query) if name not in self.query._read or name in doubtful]
        if self.query._looped and not self._endpoint.recordings:
            names = []
        dropped = [name for body, asked in self._taken.values() for name in body if name not in asked]
        if dropped:
            # The handler may have added members of its own.
            sent = {name for one in objects_in(self._sent.get("body")) for name in one}
            names += [name for name in dropped if name in sent]
        declared = {parameter.name for parameter in self._endpoint.handler.parameters}
        known = declared | (self._endpoint.recorded_names - set(self._unlisted))
        return [name for name in names if name not in known]
