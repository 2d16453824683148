"""From a request to its handler, or else to its learned tool."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence

from rea_env.capture.fields import Headers
from rea_env.capture.multipart import Upload
from rea_env.conventions.request import Request
from rea_env.handlers.app import Handler
from rea_env.handlers.routes import SPANNING, Route, shape_of
from rea_env.jsonvalue import ABSENT, Json
from rea_env.manifest.operations import request_of
from rea_env.manifest.routing import Router
from rea_env.manifest.tools import Sent, Tool


class HandlerRouter(Router):
    """Handlers come first, the narrowest route before the others.

    One exception keeps a learned `/users/me` from a handler of `/users/{id}`: where the learner found the
    handler's very route, it also knew what else lies there.
    """

    def __init__(
        self, learned: Router, handlers: Sequence[Handler], tools: Sequence[Tool], served: Container[str]
    ) -> None:
        self._learned, self.conventions = learned, learned.conventions
        routed = sorted(((h.route, h) for h in handlers if h.route), key=lambda pair: pair[0].generality)
        self._routes: dict[str, list[tuple[Route, Handler]]] = {}
        for route, handler in routed:
            self._routes.setdefault(route.method, []).append((route, handler))
        named = {handler.operation: handler for handler in handlers if handler.operation}
        #: The handler of each learned tool that is an operation.
        self.operations = {
            t.name: named[t.operation.name] for t in tools if t.operation and t.operation.name in named
        }
        shapes = {tool.name: (tool.method, shape_of(tool.path_template)) for tool in tools}
        self._exact = {h.name for route, h in routed if (route.method, route.shape) in shapes.values()}
        # A route that only ever refused, such as `/users/nobody`, is an item that was missing.
        self._shapes = {
            t.name: shapes[t.name] for t in tools if t.name in served and min(t.statuses, default=0) < 400
        }
        #: Each handler's tool, by name.
        self.tools: Mapping[str, Tool] = {}

    def match(
        self,
        method: str,
        path: str,
        query: str | None = None,
        body: Json = ABSENT,
        headers: Headers = (),
        uploads: tuple[Upload, ...] = (),
    ) -> tuple[Tool, Sent] | None:
        request = Request(method, path, query, body, headers, uploads)
        if (found := self.find(request)) is None:
            return self._learned.match(*request)
        handler, sent = found
        tool = self.tools[handler.name]
        return tool, sent if handler.route is None else tool.wire.call(sent, headers, uploads)

    def find(self, request: Request) -> tuple[Handler, Sent] | None:
        method, path, query, body, *_ = request
        learned = self._learned.match(*request)
        if learned is not None and learned[0].name in self.operations:
            return self.operations[learned[0].name], learned[1]
        shape = self._shapes.get(learned[0].name) if learned else None
        found = [
            (handler, values)
            for route, handler in self._routes.get(method, ())
            if (values := route.match(path)) is not None
            if shape in (None, (method, route.shape))
            or handler.name not in self._exact
            or _is_narrower(route, shape)
        ]
        # `/books/{id}` with `id: int` leaves `/books/new` to others, and refuses it only if there are none.
        fitting = [pair for pair in found if _fits(*pair)]
        if not fitting and shape is not None:
            found = [pair for pair in found if pair[0].name in self._exact]
        for handler, values in fitting or found:
            return handler, ({"path": values} if values else {}) | request_of(query, body)
        return None

    def may_take(self, tool: Tool) -> bool:
        """Whether some call of a learned tool could be a handler's."""
        depth = shape_of(tool.path_template).count("/")
        return any(
            route.shape.count("/") == depth or any(one.rule == SPANNING for one in route.parameters)
            for route, _ in self._routes.get(tool.method, ())
        )


def _is_narrower(route: Route, shape: tuple[str, str] | None) -> bool:
    return shape is not None and len(route.parameters) < shape[1].count("{")


def _fits(handler: Handler, values: dict[str, str]) -> bool:
    try:
        for parameter in handler.parameters:
            if parameter.name in values:
                parameter.annotation.read(values[parameter.name])
    except ValueError:
        return False
    return True
