"""The `environment-state` view: what was learned from a capture, as Evidence."""

from __future__ import annotations

from typing import NamedTuple

from rea_env.capture.exchange import Capture
from rea_env.errors import ResourceConstraint, UnsupportedTarget
from rea_env.jsonvalue import Json
from rea_env.limits import LIMITS, MIB
from rea_env.manifest.learning import for_learner
from rea_env.manifest.tools import Manifest
from rea_env.model.model import Model
from rea_env.views.envelope import STATE, seal_view

_LIMITATIONS = (
    "The state holds only what the capture's reads showed.",
    "A write is modelled only as far as the capture's later reads confirmed it.",
)


class DerivedState(NamedTuple):
    model: Model
    evidence: dict[str, Json]


def _require_bodies(capture: Capture, manifest: Manifest) -> None:
    cited = {ordinal for tool in manifest.tools for ordinal in tool.record_ordinals}
    size = sum(
        len(exchange.response_bytes or b"") for exchange in capture.exchanges if exchange.ordinal in cited
    )
    if size == 0:
        raise UnsupportedTarget(
            "The capture kept no response bodies, so it shows no state",
            "Capture again with response bodies; in a scenario, set capture.network.response_body to true.",
        )
    if size > LIMITS.cited_body_bytes:
        raise ResourceConstraint(
            f"The answers that the tools cite come to more than {LIMITS.cited_body_bytes // MIB} MiB",
            "Record a shorter session, or one with smaller pages.",
            {"max_bytes": LIMITS.cited_body_bytes, "bytes": size},
        )


def _require_tools(manifest: Manifest, model: Model) -> None:
    if all(tool.name in model.withheld and model.withheld[tool.name].writes for tool in manifest.tools):
        raise UnsupportedTarget(
            "The capture holds only writes, so it shows no state and confirms none of them",
            "Record reads before and after each write, or serve the recordings with --replay-only.",
        )


def derive_state(capture: Capture, manifest: Manifest) -> DerivedState:
    """Learn from every record, deselected tools' too. Raises a ReaError when the state is unavailable."""
    whole = manifest.unfiltered()
    _require_bodies(capture, whole)
    # Replay never learns, and so starts without these.
    from rea_env.learn.learner import learn
    from rea_env.learn.state_view import state_result

    model = learn(*for_learner(capture, whole))
    _require_tools(whole, model)
    members = state_result(model, whole)
    evidence = seal_view(STATE, capture, whole, members, examined=len(whole.tools), limitations=_LIMITATIONS)
    return DerivedState(model, evidence)
