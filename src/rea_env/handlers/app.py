"""`App`: the tables and handlers that a folder's `app.py` declares."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypedDict, TypeVar, Unpack

from rea_env.handlers.listing import Listing
from rea_env.handlers.parameters import Parameter, parameters_of
from rea_env.handlers.routes import Route

_Function = TypeVar("_Function", bound=Callable[..., Any])
_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_TABLE_NAME = re.compile(r"/.*|[A-Za-z0-9][\w.-]*", re.A)


@dataclass(frozen=True)
class Handler:
    """One function on one route, or on one operation."""

    #: The tool's name.
    name: str
    function: Callable[..., Any]
    route: Route | None
    operation: str | None
    status: int
    parameters: tuple[Parameter, ...]
    listing: Listing | None
    #: Where it was declared, as `FILE:LINE`.
    place: str
    description: str


class Options(TypedDict, total=False):
    """What a handler's decorator takes besides the route."""

    #: The status of a plain answer; 200 if left out.
    status: int
    #: The tool's name and description, in place of the function's name and docstring.
    name: str | None
    description: str | None
    #: Adds its parameters to the tool's arguments, and is what `call.list` applies.
    listing: Listing | None


@dataclass(frozen=True)
class TableDeclaration:
    name: str
    key: tuple[str, ...]
    rows: tuple[Any, ...] | None
    stored: tuple[str, ...]
    place: str


class App:
    """An application's behaviour as code.

        app = App()
        app.table("loans")

        @app.post("/books/{id}/loans", status=201)
        def lend_book(call, id: int):
            loans = call.table("loans")
            return loans.add({"id": loans.next_id(), "book": id})

    Learned plans answer what has no handler. With `learned=False` nothing is learned, and nothing else
    answers.
    """

    def __init__(self, *, learned: bool = True) -> None:
        self.learned = learned
        self._handlers: list[Handler] = []
        self._tables: dict[str, TableDeclaration] = {}
        self._invalid: Callable[..., Any] | None = None

    def table(
        self,
        name: str,
        key: str | Sequence[str] = "id",
        *,
        rows: Iterable[Mapping[str, Any]] | None = None,
        stored: Iterable[str] = (),
    ) -> None:
        """Declare a table, which starts with `rows` or with those of `data/NAME.json`.

        A name that starts with `/` is a learned type, which keeps its key. `stored` then names fields
        that the learner computes wrongly: they hold what is written to them instead.
        """
        if not isinstance(name, str) or not _TABLE_NAME.fullmatch(name):
            raise ValueError(f"{name!r} is no table name: use letters, digits, _, . and -")
        if name in self._tables:
            raise ValueError(f"the table {name} is declared at {self._tables[name].place} already")
        fields = (key,) if isinstance(key, str) else tuple(key)
        if not fields or not all(isinstance(field, str) for field in fields):
            raise ValueError("a table's key is a field's name, or a tuple of them")
        if isinstance(rows, Mapping | str):
            raise ValueError("a table's rows are a list of dicts")
        kept = (stored,) if isinstance(stored, str) else tuple(stored)
        self._tables[name] = TableDeclaration(
            name, fields, None if rows is None else tuple(rows), kept, _caller()
        )

    def route(self, method: str, path: str, **options: Unpack[Options]) -> Callable[[_Function], _Function]:
        """Answer `method` on `path`, where `{name}` is one segment and `{name:path}` any number."""
        return self._decorator(Route.parse(method, path), None, **options)

    def get(self, path: str, **options: Unpack[Options]) -> Callable[[_Function], _Function]:
        return self.route("GET", path, **options)

    def post(self, path: str, **options: Unpack[Options]) -> Callable[[_Function], _Function]:
        return self.route("POST", path, **options)

    def put(self, path: str, **options: Unpack[Options]) -> Callable[[_Function], _Function]:
        return self.route("PUT", path, **options)

    def patch(self, path: str, **options: Unpack[Options]) -> Callable[[_Function], _Function]:
        return self.route("PATCH", path, **options)

    def delete(self, path: str, **options: Unpack[Options]) -> Callable[[_Function], _Function]:
        return self.route("DELETE", path, **options)

    def operation(self, operation: str, **options: Unpack[Options]) -> Callable[[_Function], _Function]:
        """Answer a recorded GraphQL, RPC or `?action=` operation, whose variables the function may take."""
        if not isinstance(operation, str):
            raise TypeError('name the operation, as in @app.operation("createBook")')
        return self._decorator(None, operation, **options)

    def invalid(self, function: _Function) -> _Function:
        """Declare how the application words what `call.take` finds wrong.

        `function(call, problems)` gets each member's problem: `missing`, `null`, `blank`, `type`, `choice`
        or `dangling`. It raises `Refuse`. If it returns, the call is refused as not learned.
        """
        self._invalid = function
        return function

    def _decorator(
        self,
        route: Route | None,
        operation: str | None,
        *,
        status: int = 200,
        name: str | None = None,
        description: str | None = None,
        listing: Listing | None = None,
    ) -> Callable[[_Function], _Function]:
        if type(status) is not int or not 200 <= status < 600:
            raise ValueError("status is a number from 200 to 599")
        place = _caller()

        def register(function: _Function) -> _Function:
            parameters = parameters_of(function)
            if route is not None:
                _check_spelling(route, parameters)
            tool = name or self._default_name(function, route)
            told = description or inspect.getdoc(function) or ""
            self._add(Handler(tool, function, route, operation, status, parameters, listing, place, told))
            return function

        return register

    def _default_name(self, function: Callable[..., Any], route: Route | None) -> str:
        """One function may serve several routes, as for PUT and PATCH. Each is a tool of its own."""
        earlier = [handler.name for handler in self._handlers if handler.function is function]
        if not earlier:
            return function.__name__
        by_method = f"{function.__name__}_{route.method.lower() if route else ''}"
        return by_method if route and by_method not in earlier else f"{function.__name__}_{len(earlier) + 1}"

    def _add(self, handler: Handler) -> None:
        if not _TOOL_NAME.fullmatch(handler.name):
            raise ValueError(
                f"{handler.name!r} is no tool name: give name=, of up to 64 letters, digits, _ and -"
            )
        for other in self._handlers:
            if other.operation == handler.operation and _shape(other) == _shape(handler):
                what = handler.route or f"the operation {handler.operation}"
                raise ValueError(f"{what} has two handlers, {handler.name} and {other.name} at {other.place}")
            if other.name == handler.name:
                raise ValueError(
                    f"a handler at {other.place} is named {handler.name} too: rename one, or give name="
                )
        self._handlers.append(handler)


def handlers_of(app: App) -> Sequence[Handler]:
    return app._handlers


def tables_of(app: App) -> Mapping[str, TableDeclaration]:
    return app._tables


def _check_spelling(route: Route, parameters: Sequence[Parameter]) -> None:
    """A misspelled path parameter would quietly become one of the query."""
    in_path = {one.name for one in route.parameters}
    untaken = in_path - {one.name for one in parameters}
    for one in parameters:
        if (
            one.required
            and one.name not in in_path
            and (meant := get_close_matches(one.name, untaken, 1, 0.8))
        ):
            raise ValueError(f"the path has no parameter {one.name}: did you mean {meant[0]}?")


def _shape(handler: Handler) -> object:
    return handler.route and (handler.route.method, handler.route.shape)


def _caller() -> str:
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_filename == __file__:
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else ""
