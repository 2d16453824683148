"""Which function answers which request, and who may ask."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from rea_env.errors import NotFound
from rea_env.protocol import application, control, cors, dataplane, openenv_http
from rea_env.protocol.card import card
from rea_env.protocol.episodes import Hosted
from rea_env.protocol.mcp import check_media_types
from rea_env.protocol.messages import Request, Response, json_response
from rea_env.protocol.pending import Pending
from rea_env.protocol.refusals import UpgradeRequired, WrongMethod
from rea_env.protocol.service import Service

_EPISODES = "/episodes/"


class Caller(enum.Enum):
    #: Needs no token, and may name an episode by its handle.
    AGENT = enum.auto()
    #: Needs the control token, if one is set, and the episode's id.
    CONTROLLER = enum.auto()


@dataclass(slots=True)
class Routed:
    """A whole request, and the episode that it names."""

    service: Service
    request: Request
    hosted: Hosted
    #: The part of the path that names the episode: empty, or `/episodes/NAME`.
    scope: str
    body: bytes
    now: float


class Route(NamedTuple):
    #: None for any.
    methods: tuple[str, ...] | None
    caller: Caller
    answer: Callable[[Routed], Response | Pending]


def _mcp(routed: Routed) -> Response:
    service, headers = routed.service, routed.request.headers
    check_media_types(headers.get(b"content-type", b""), headers.get(b"accept", b""))
    if not routed.scope and (
        response := openenv_http.respond(service, routed.request, routed.body, routed.now)
    ):
        return response
    return service.mcp(routed.hosted).respond(routed.hosted, routed.body, headers, service.response_budget())


def _application(routed: Routed) -> Response:
    access, mount = routed.service.access, f"{routed.scope}/app"
    admitted = access.app_origins and cors.admits(access.app_origins, routed.request)
    if admitted and (allowed := cors.preflight(routed.request)):
        return allowed
    target = routed.request.target.removeprefix(mount)
    return application.respond(
        routed.hosted.for_agent(),
        routed.request,
        target if target.startswith("/") else f"/{target}",
        routed.body,
        access.base_url(routed.request) + mount,
        access.local_links,
    )


def _data_plane(routed: Routed) -> Response | Pending:
    return dataplane.submit(routed.service, routed.hosted, routed.body)


def _card(routed: Routed) -> Response:
    service = routed.service
    return card(service.world, service.access.base_path(routed.request), has_starts=bool(service.starts))


def _probe(status: str, routed: Routed) -> Response:
    world = routed.service.world
    return json_response(
        {"status": status, "environment": world.name, "mode": world.mode, "fingerprint": world.fingerprint}
    )


def _open_episode(routed: Routed) -> Response | Pending:
    base_url = routed.service.access.base_url(routed.request)
    return control.open_episode(routed.service, routed.body, base_url, routed.now)


def _openapi(routed: Routed) -> Response:
    methods = {path: route.methods[0] for path, route in _SERVER_ROUTES.items() if route.methods}
    return openenv_http.openapi(routed.service.world, methods)


def _needs_websocket(routed: Routed) -> Response:
    raise UpgradeRequired("This route is a WebSocket.", "Connect with an OpenEnv client.")


_GET = ("GET", "HEAD")
_POST = ("POST",)
_FACES = {
    "/mcp": Route(_POST, Caller.AGENT, _mcp),
    "/app": Route(None, Caller.AGENT, _application),
    "/agentenv": Route(_POST, Caller.CONTROLLER, _data_plane),
}
_SERVER_ROUTES = _FACES | {
    "/.well-known/agent-env.json": Route(_GET, Caller.AGENT, _card),
    "/health": Route(_GET, Caller.AGENT, lambda routed: _probe("healthy", routed)),
    "/ready": Route(_GET, Caller.AGENT, lambda routed: _probe("ready", routed)),
    "/episodes": Route(_POST, Caller.CONTROLLER, _open_episode),
    "/grade": Route(_POST, Caller.CONTROLLER, lambda r: control.grade_shared_state(r.hosted, r.body)),
    "/begin": Route(_POST, Caller.CONTROLLER, lambda r: control.begin_shared_state(r.service, r.body)),
    "/metadata": Route(_GET, Caller.AGENT, lambda routed: openenv_http.metadata(routed.service.world)),
    "/schema": Route(_GET, Caller.AGENT, lambda _: json_response(openenv_http.SCHEMA)),
    "/openapi.json": Route(_GET, Caller.AGENT, _openapi),
    "/ws": Route(("GET",), Caller.CONTROLLER, _needs_websocket),
}
_EPISODE_ROUTES = _FACES | {
    "": Route(("DELETE",), Caller.CONTROLLER, lambda r: control.close_episode(r.service, r.hosted)),
    "/grade": Route(_POST, Caller.CONTROLLER, lambda r: control.grade_episode(r.hosted, r.body)),
    "/diff": Route(_GET, Caller.CONTROLLER, lambda routed: json_response(routed.hosted.episode.diff())),
    "/trace": Route(_GET, Caller.CONTROLLER, lambda routed: json_response(routed.hosted.episode.trace())),
}


def locate(service: Service, request: Request, now: float) -> tuple[str, Route, Hosted, str]:
    """The route's path, the route, the episode and its scope, if the sender may reach them."""
    service.check_running()
    path = request.target.partition("?")[0]
    routes, scope = _SERVER_ROUTES, ""
    if path.startswith(_EPISODES):
        name = path[len(_EPISODES) :].partition("/")[0]
        routes, scope = _EPISODE_ROUTES, _EPISODES + name
        path = path[len(scope) :]
    if path.startswith("/app/"):
        path = "/app"
    route = routes.get(path)
    if route is None:
        raise NotFound(
            "There is no such route.", "MCP is at /mcp, and the application's own API is beneath /app."
        )
    for_agent = route.caller is Caller.AGENT
    if not for_agent:
        service.access.check_control(request)
    if (front := service.front) is not None:
        # An OpenEnv session is held where it was made, since its client follows no redirect.
        is_placed = path == "/ws" and openenv_http.session_in(request) is None
        worker = front.holder(name) if scope else front.in_turn()[0] if is_placed else None
        if worker is not None:
            raise front.redirect(worker, request, None if for_agent else service.access.control_token)
    hosted = service.episodes.find(name, now, for_agent=for_agent) if scope else service.episodes.default
    return path, route, hosted, scope


def dispatch(service: Service, request: Request, body: bytes, now: float) -> Response | Pending:
    """Answer a whole request, or raise the ReaError that refuses it."""
    _, route, hosted, scope = locate(service, request, now)
    if route.methods is not None and request.method not in route.methods:
        raise WrongMethod(
            "This route does not take that method.",
            f"Use {route.methods[0]}.",
            {"allow": list(route.methods)},
        )
    return route.answer(Routed(service, request, hosted, scope, body, now))
