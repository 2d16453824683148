"""Setting an `App`'s handlers among the learned tools: which calls each takes, and the tool that it makes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial

from rea_env.capture.exchange import Capture, Exchange
from rea_env.conventions.request import request_in
from rea_env.errors import ConfigurationInvalid, NotLearned
from rea_env.handlers.app import App, Handler, handlers_of
from rea_env.handlers.endpoint import HandledEndpoint
from rea_env.handlers.handling import Handling, Surroundings
from rea_env.handlers.names import TableNames
from rea_env.handlers.router import HandlerRouter
from rea_env.handlers.routes import shape_of
from rea_env.handlers.tools import binder_of, tool_of
from rea_env.jsonvalue import ABSENT
from rea_env.manifest.origins import is_page_or_asset
from rea_env.manifest.routing import target_of
from rea_env.manifest.tools import Manifest, Sent, Tool
from rea_env.runtime.arguments import nearest
from rea_env.runtime.endpoints import Endpoint, Result
from rea_env.runtime.learned import Learned
from rea_env.runtime.offers import Offer
from rea_env.runtime.replay import Recording
from rea_env.runtime.state.live import LiveState
from rea_env.runtime.world import Mounted, World


class Mount:
    """The handlers of one world, and what they reach of it."""

    def __init__(self, app: App, world: World, manifest: Manifest) -> None:
        handlers = [handler for handler in handlers_of(app) if not _is_left_out(handler, manifest)]
        assert world.base is not None
        names = TableNames(world.base.model.types)
        self._around = Surroundings(world.origin, world.strict, names, app._invalid, self._answer_as_learned)
        self._plans = world.base.model.plans
        self._handlers, self._manifest = handlers, manifest
        self._learned_router, self._learned = world.router, dict(world.endpoints)
        self._router = HandlerRouter(world.router, handlers, manifest.tools, served=self._learned)
        self._handled: dict[str, HandledEndpoint] = {}

    def build(self, capture: Capture, learned: Sequence[Offer]) -> Mounted:
        calls: dict[str, list[tuple[Exchange, Sent]]] = {handler.name: [] for handler in self._handlers}
        taken: dict[int, str] = {}
        for exchange in capture.exchanges:
            is_page = exchange.method == "GET" and exchange.succeeded and is_page_or_asset(exchange)
            if exchange.origin == self._around.origin and (found := self._handler_of(exchange)):
                taken[exchange.ordinal] = found[0].name
                calls[found[0].name] += [] if is_page else [(exchange, found[1])]
        # A handler on a route takes its operations' calls too, but they stay tools.
        successors = {
            tool.name: taken[tool.record_ordinals[0]]
            for tool in self._manifest.tools
            if tool.record_ordinals and all(ordinal in taken for ordinal in tool.record_ordinals)
            if tool.operation is None or tool.name in self._router.operations
        }
        earlier = {offer.name: offer for offer in learned}
        offers = []
        for handler in self._handlers:
            replaced = [tool for tool in self._manifest.tools if successors.get(tool.name) == handler.name]
            offers.append(self._offer(handler, calls[handler.name], replaced, earlier, capture.evidence_id))
        self._router.tools = {name: endpoint.tool for name, endpoint in self._handled.items()}
        kept = list(self._kept(learned, successors))
        return Mounted(self._router, [*kept, *offers], self._handled, frozenset(successors))

    def _handler_of(self, exchange: Exchange) -> tuple[Handler, Sent] | None:
        return self._router.find(request_in(exchange))

    def _offer(
        self,
        handler: Handler,
        calls: Sequence[tuple[Exchange, Sent]],
        replaced: Sequence[Tool],
        earlier: dict[str, Offer],
        evidence_id: str,
    ) -> Offer:
        if handler.operation is not None and not replaced:
            known = [tool.operation.name for tool in self._manifest.tools if tool.operation]
            meant = nearest(handler.operation, known)
            raise ConfigurationInvalid(
                f"{handler.place}: no recording shows the operation {handler.operation}",
                f"Did you mean {meant}?" if meant else "Record it, or handle its route with @app.post.",
            )
        tool = tool_of(handler, calls, replaced, self._manifest.conventions)
        recordings = []
        for exchange, sent in calls:
            recordings.append(Recording(tool, exchange, evidence_id))
            recordings[-1].sent = (
                sent
                if handler.route is None
                else tool.wire.call(sent, exchange.request_headers, exchange.uploads, exchange.response_json)
            )
        # The learned tool of the very same route lends its plan's hints, and its arguments' names.
        twin = next(
            (one for one in replaced if shape_of(one.path_template) == shape_of(tool.path_template)), None
        )
        before = earlier.get(twin.name) if twin else None
        endpoint = HandledEndpoint(
            self._around, handler, tool, binder_of(handler, tool, recordings, before), recordings
        )
        endpoint.learned = self._plans.get(twin.name) if twin else None
        self._handled[handler.name] = endpoint
        learned = Learned(endpoint.writes, "answers from the state")
        exchanges = [exchange for exchange, _ in calls]
        return Offer(handler.name, endpoint, endpoint.binder, exchanges, learned, handler.description)

    def _kept(self, learned: Sequence[Offer], successors: dict[str, str]) -> Iterator[Offer]:
        """The learned tools. Those that handlers took over keep their names, and lead to the handlers."""
        for offer in learned:
            tool, successor = offer.endpoint.tool, successors.get(offer.name)
            if offer.name in self._handled:
                if successor is None:
                    raise ConfigurationInvalid(
                        f"{self._handled[offer.name].handler.place}: {offer.name} is the name of the learned "
                        f"tool for {tool.method} {tool.path_template}",
                        "Rename the function.",
                    )
                continue
            if successor is not None or self._router.may_take(tool):
                offer = replace(offer, redirect=partial(self._redirect, tool))
            yield offer if successor is None else replace(offer, listed=False, stands_for=successor)

    def _redirect(self, tool: Tool, sent: Sent) -> tuple[Endpoint, Sent] | None:
        """A learned tool's call goes where the same request would on `/app`."""
        path, _, query = target_of(tool, sent).partition("?")
        found = self._router.match(tool.method, path, query, sent.get("body", ABSENT))
        if found is None or found[0].name not in self._handled:
            return None
        return self._handled[found[0].name], sent | found[1]

    def _answer_as_learned(self, endpoint: Handling, sent: Sent, state: LiveState) -> Result:
        """What the learned tool of the same request answers."""
        path = endpoint.path(sent)
        query = target_of(replace(endpoint.tool, params=()), sent).partition("?")[2]
        found = self._learned_router.match(endpoint.tool.method, path, query, sent.get("body", ABSENT))
        if found is None or found[0].name not in self._learned:
            raise NotLearned(
                f"Nothing was learned that answers this call of {endpoint.tool.name}",
                "Its handler has to answer without call.learned().",
                {"reason": "no-plan"},
            )
        return self._learned[found[0].name].answer(sent | found[1], True, state)


def _is_left_out(handler: Handler, manifest: Manifest) -> bool:
    """Whether `exclude` names it, or the selection leaves out the learned tool whose place it takes."""
    route = handler.route
    if route is None:
        taken = (tool.operation and tool.operation.name == handler.operation for tool in manifest.deselected)
    else:
        taken = (
            (t.method, shape_of(t.path_template)) == (route.method, route.shape)
            for t in manifest.deselected
            if not t.operation
        )
    spellings = [handler.name, *([route.template, str(route)] if route else ())]

    def is_named_by(patterns: Sequence[str]) -> bool:
        return any(fnmatchcase(spelling, pattern) for spelling in spellings for pattern in patterns)

    return is_named_by(manifest.options.exclude) or (any(taken) and not is_named_by(manifest.options.include))
