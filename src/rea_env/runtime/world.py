"""Everything about an environment that no call changes."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Literal, Protocol

from rea_env.capture.exchange import Capture
from rea_env.errors import NotFound, NotLearned, ReaError
from rea_env.jsonvalue import Json, dumps_bytes
from rea_env.manifest.routing import Router
from rea_env.manifest.semantics import only_asks
from rea_env.manifest.tools import Manifest, Sent
from rea_env.model.model import Model
from rea_env.model.plans import Withheld
from rea_env.runtime.answer import Headers
from rea_env.runtime.arguments import nearest
from rea_env.runtime.catalog import ToolSpec, build_catalog
from rea_env.runtime.display import quoted, sample
from rea_env.runtime.endpoints import Endpoint, PlannedEndpoint, RecordedEndpoint, Result
from rea_env.runtime.episode import Episode
from rea_env.runtime.learned import Learned, learned_from
from rea_env.runtime.replay import Recording
from rea_env.runtime.state.live import LiveState
from rea_env.runtime.state.snapshot import Snapshot


class Handled(Protocol):
    """A tool whose behaviour is code."""

    def answer(self, sent: Sent, decoded: bool, state: LiveState, headers: Headers = ()) -> Result: ...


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
        users: Sequence[str] = (),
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
        #: Whom an episode can act as. It acts as the first unless it is told otherwise.
        self.users = tuple(users)
        self.handled: Mapping[str, Handled] = {}
        self.unavailable = unavailable
        self.router = Router(manifest)
        model = None if base is None else base.derivation.model
        #: Why each tool without a plan has none. Those that write are not served.
        self.withheld = {} if model is None else _withheld(manifest, model)
        exchanges = {exchange.ordinal: exchange for exchange in capture.exchanges}
        recordings = {
            ordinal: Recording(tool, exchanges[ordinal], capture.evidence_id)
            for tool in manifest.unfiltered().tools
            for ordinal in tool.record_ordinals
        }
        served = [t for t in manifest.tools if not (t.name in self.withheld and self.withheld[t.name].writes)]
        cited = {tool.name: [recordings[ordinal] for ordinal in tool.record_ordinals] for tool in served}
        #: The records of the writes that are withheld only because no read confirmed them.
        self.unconfirmed = {
            tool.name: [recordings[ordinal] for ordinal in tool.record_ordinals]
            for tool in manifest.tools
            if tool.name not in cited and self.withheld[tool.name].reason == "unconfirmed"
        }
        learned = None
        if model is not None:
            learned = dict.fromkeys(self.withheld, Learned(writes=False))
            learned |= {tool: learned_from(model, plan) for tool, plan in model.plans.items()}
        self.catalog = build_catalog(self.name, served, cited, learned, None if plain else self.evidence_id)
        self.endpoints = {spec.name: self._endpoint(spec, recordings, model) for spec in self.catalog.tools}
        self.warnings = (*capture.warnings, *manifest.warnings, *self.catalog.warnings)

    def _endpoint(self, spec: ToolSpec, recordings: Mapping[int, Recording], model: Model | None) -> Endpoint:
        if model is not None and spec.name in model.plans:
            return PlannedEndpoint(spec.tool, spec.binder, recordings, model, model.plans[spec.name])
        own = [recordings[ordinal] for ordinal in spec.tool.record_ordinals]
        if model is None:
            return Endpoint(spec.tool, spec.binder, own)
        withheld = self.withheld[spec.name]
        return RecordedEndpoint(spec.tool, spec.binder, own, withheld.reason, withheld.type)

    def endpoint(self, tool: str) -> Endpoint:
        endpoint = self.endpoints.get(tool)
        if endpoint is not None:
            return endpoint
        if (withheld := self.withheld.get(tool)) is not None:
            raise NotLearned(
                f"The capture does not confirm what {tool} changes ({withheld.reason}), so it is not served",
                "`rea-env report` tells what to record so that it is.",
                {"reason": withheld.reason},
            )
        meant = nearest(tool, self.endpoints)
        raise NotFound(
            f"There is no tool {quoted(tool)}", f"Did you mean {meant}?" if meant else "List the tools."
        )

    def open(self, user: str | None = None) -> Episode:
        if user is None:
            return Episode(self, self.users[0] if self.users else None)
        if user not in self.users:
            remedy = f"Choose one of {sample(map(quoted, self.users))}."
            raise NotFound(
                f"There is no user {quoted(user)}",
                remedy if self.users else "Name users in an environment folder's rea-env.toml.",
            )
        return Episode(self, user)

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
        """Covers the records, the catalog and, through its document, the model and the base state."""
        digest = hashlib.sha256(
            dumps_bytes([self.evidence_id, self.plain, self.strict, self.users]) + self.catalog.listing
        )
        if self.base is not None:
            digest.update(self.base.digest())
        return digest.hexdigest()


def _withheld(manifest: Manifest, model: Model) -> dict[str, Withheld]:
    return {
        tool.name: model.withheld.get(tool.name) or Withheld("no-view", writes=not only_asks(tool))
        for tool in manifest.tools
        if tool.name not in model.plans
    }
