"""Everything about an environment that no call changes."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal, Protocol

from rea_env.capture.exchange import Capture
from rea_env.conventions.dialect import Conventions
from rea_env.errors import NotFound, NotLearned, ReaError
from rea_env.frozen import frozen
from rea_env.jsonvalue import Json, dumps_bytes
from rea_env.manifest.routing import Router
from rea_env.manifest.semantics import only_asks
from rea_env.manifest.tools import Manifest, Sent, Tool
from rea_env.model.model import Model
from rea_env.model.plans import Plan, Withheld
from rea_env.runtime.answer import Headers
from rea_env.runtime.arguments import Argument, nearest
from rea_env.runtime.catalog import build_catalog
from rea_env.runtime.descriptions import summarize
from rea_env.runtime.display import quoted, sample
from rea_env.runtime.endpoints import Endpoint, PlannedEndpoint, RecordedEndpoint, Result
from rea_env.runtime.inputs import binder_for
from rea_env.runtime.learned import Learned, learned_from
from rea_env.runtime.offers import Offer, ToolWording, reworded, shortened
from rea_env.runtime.oversize import oversize_warnings
from rea_env.runtime.query.shared import SERVERS_SPARE, Shared
from rea_env.runtime.replay import Recording
from rea_env.runtime.state.live import LiveState
from rea_env.runtime.state.snapshot import Snapshot
from rea_env.runtime.whole_batches import WholeBatches


class Handled(Protocol):
    """A tool whose behaviour is code."""

    #: The plan that the code can call on.
    learned: Plan | None

    def answer(
        self, sent: Sent, decoded: bool, state: LiveState, headers: Headers = (), *, quietly: bool = False
    ) -> Result: ...


@frozen
class Mounted:
    """What code makes of a world's learned tools."""

    router: Router
    offers: Sequence[Offer]
    handled: Mapping[str, Handled]
    #: The learned tools that handlers have taken over.
    replaced: frozenset[str]


class Tailoring(Protocol):
    """What an environment folder adds to its recordings."""

    #: Changes with the folder's code.
    digest: str
    #: Whom an episode can act as. It acts as the first unless it is told otherwise.
    users: Sequence[str]
    #: The user whose calls the learner learned from.
    learned_user: str | None
    wording: Mapping[str, ToolWording]
    trim: Sequence[str]
    warnings: list[str]

    def mount(
        self, world: World, capture: Capture, manifest: Manifest, offers: Sequence[Offer]
    ) -> Mounted: ...


class World:
    """Serves from `base`, or replays when there is none. `unavailable` is why a wanted state is missing."""

    def __init__(
        self,
        capture: Capture,
        manifest: Manifest,
        base: Snapshot | None = None,
        *,
        name: str | None = None,
        plain: bool = False,
        strict: bool = False,
        tailoring: Tailoring | None = None,
        unavailable: ReaError | None = None,
    ) -> None:
        self.name = manifest.name if name is None else name
        self.origin = manifest.origin
        self.evidence_id = capture.evidence_id
        self.base = base
        self.mode: Literal["state", "replay"] = "replay" if base is None else "state"
        self.plain = plain
        #: Whether to refuse, rather than answer from another request's recording or act on what none sent.
        self.strict = strict
        self.unavailable = unavailable
        self.router = Router(manifest)
        self.users = tuple(tailoring.users) if tailoring else ()
        self.learned_user = tailoring.learned_user if tailoring else None
        self._code_digest = tailoring.digest if tailoring else ""
        model = None if base is None else base.derivation.model
        if base is not None:
            base.base.memo.setdefault(Shared, Shared(base.base.next_serial, spare=SERVERS_SPARE))
        #: Why each tool without a plan has none. Those that write are not served.
        self.withheld = {} if model is None else _withheld(manifest, model)
        exchanges = {exchange.ordinal: exchange for exchange in capture.exchanges}
        recordings = {
            ordinal: Recording(tool, exchanges[ordinal], capture.evidence_id)
            for tool in manifest.unfiltered().tools
            for ordinal in tool.record_ordinals
        }
        served = [t for t in manifest.tools if not (t.name in self.withheld and self.withheld[t.name].writes)]
        offers: Sequence[Offer] = [self._offer(tool, recordings, model) for tool in served]
        #: By the name of the learned tool or of the handler. `offers` has the names that agents call.
        self.endpoints = {offer.name: offer.endpoint for offer in offers}
        #: The records of the writes that are withheld only because no read confirmed them.
        self.unconfirmed = {
            tool.name: [recordings[ordinal] for ordinal in tool.record_ordinals]
            for tool in manifest.tools
            if tool.name not in self.endpoints and self.withheld[tool.name].reason == "unconfirmed"
        }
        self.handled: Mapping[str, Handled] = {}
        if tailoring is not None and base is not None:
            mounted = tailoring.mount(self, capture, manifest, offers)
            self.router, offers, self.handled = mounted.router, mounted.offers, mounted.handled
            self.endpoints = {offer.name: offer.endpoint for offer in offers if offer.listed}
            self.withheld = {name: why for name, why in self.withheld.items() if name not in mounted.replaced}
        taken = {offer.name for offer in offers}
        offers = [
            *offers,
            *(earlier for offer in offers for earlier in _formerly(offer) if earlier.name not in taken),
        ]
        self.offers = {offer.name: offer for offer in offers}
        if tailoring is not None and base is not None:
            self.offers = reworded(offers, tailoring.wording, tailoring.trim)
        if plain:
            self.offers = shortened(
                self.offers,
                keep=(*self.handled, *(w.name for w in tailoring.wording.values())) if tailoring else (),
            )
        # A folder's settings could hide a tool or an argument, which a batch would still reach.
        self.whole_batches = WholeBatches(Conventions() if tailoring else manifest.conventions, self.offers)
        self.catalog = build_catalog(self.name, self.offers, None if plain else self.evidence_id)
        self.warnings = (
            *capture.warnings,
            *manifest.warnings,
            *self.catalog.warnings,
            *(oversize_warnings(self.offers.values()) if base else ()),
            *(tailoring.warnings if tailoring else ()),
        )

    def _offer(self, tool: Tool, recordings: Mapping[int, Recording], model: Model | None) -> Offer:
        own = [recordings[ordinal] for ordinal in tool.record_ordinals]
        plan = None if model is None else model.plans.get(tool.name)
        learned = None if model is None else learned_from(model, plan) if plan else Learned(writes=False)
        binder = binder_for(tool, own, learned)
        endpoint: Endpoint
        modes = {"strict": self.strict, "plain": self.plain}
        if model is None:
            endpoint = Endpoint(tool, binder, own, **modes)
        elif plan is not None:
            endpoint = PlannedEndpoint(tool, binder, recordings, model, plan, **modes)
        else:
            withheld = self.withheld[tool.name]
            endpoint = RecordedEndpoint(tool, binder, own, withheld.reason, withheld.type, **modes)
        summary = summarize(model, plan) if model and plan else ""
        return Offer(tool.name, endpoint, binder, [one.exchange for one in own], learned, summary=summary)

    def endpoint(self, tool: str) -> Endpoint:
        """The endpoint of a tool that the router found."""
        if (endpoint := self.endpoints.get(tool)) is None:
            raise self._not_served(tool)
        return endpoint

    def offer(self, name: str) -> Offer:
        """What an agent calls by a name."""
        if (offer := self.offers.get(name)) is None:
            raise self._not_served(name)
        return offer

    def _not_served(self, tool: str) -> ReaError:
        if (withheld := self.withheld.get(tool)) is None:
            meant = nearest(tool, (spec.name for spec in self.catalog.tools))
            remedy = f"Did you mean {meant}?" if meant else "List the tools."
            return NotFound(f"There is no tool {quoted(tool)}", remedy)
        if withheld.reason == "no-handler":
            return NotLearned(
                f"No handler answers {tool}", "Write one in app.py.", {"reason": withheld.reason}
            )
        return NotLearned(
            f"The capture does not confirm what {tool} changes ({withheld.reason}), so it is not served",
            "`rea-env report` tells what to record so that it is.",
            {"reason": withheld.reason},
        )

    def known_user(self, user: str | None) -> str | None:
        """Whom an episode acts as when it is asked to act as `user`."""
        if user is None:
            return self.users[0] if self.users else None
        if user not in self.users:
            remedy = f"Choose one of {sample(map(quoted, self.users))}."
            raise NotFound(
                f"There is no user {quoted(user)}",
                remedy if self.users else "Name users in an environment folder's rea-env.toml.",
            )
        return user

    @property
    def state_status(self) -> dict[str, Json]:
        """The `state` member of the stopped and export documents."""
        if self.base is not None:
            return {"served": True, "evidence_id": self.base.derivation.evidence_id}
        if self.unavailable is None:
            return {"served": False, "reason": "replay-only"}
        error = self.unavailable
        return {"served": False, "reason": "unavailable", "code": error.code, "message": error.message}

    @cached_property
    def fingerprint(self) -> str:
        """Covers the records, the code, the catalog and, through its document, the base state."""
        settings = [self.evidence_id, self.plain, self.strict, self.users, self._code_digest]
        digest = hashlib.sha256(dumps_bytes(settings) + self.catalog.listing)
        if self.base is not None:
            digest.update(self.base.digest())
        return digest.hexdigest()


def _formerly(offer: Offer) -> Iterator[Offer]:
    tool = offer.binder.tool
    for name in tool.formerly:
        held = dict(zip((each.name for each in tool.params), tool.former_paths.get(name, ()), strict=False))
        arguments = [
            _as_formerly(each, held[each.key]) if each.place == "path" and held else each
            for each in offer.binder.arguments
        ]
        binder = offer.binder.with_arguments(arguments)
        yield replace(
            offer, name=name, binder=binder, listed=False, stands_for=offer.stands_for or offer.name
        )


def _as_formerly(argument: Argument, held: str) -> Argument:
    return argument.named(held[1:-1]) if held[:1] == "{" else replace(argument, hidden=True, value=held)


def _withheld(manifest: Manifest, model: Model) -> dict[str, Withheld]:
    return {
        tool.name: model.withheld.get(tool.name) or Withheld("no-view", writes=not only_asks(tool))
        for tool in manifest.tools
        if tool.name not in model.plans
    }
