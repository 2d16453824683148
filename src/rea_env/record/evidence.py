"""The Evidence of one run of a scenario."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rea_env.capture.evidence import seal
from rea_env.capture.exchange import SCENARIO_OPERATION
from rea_env.jsonvalue import Json
from rea_env.jsonvalue.canonical import digest
from rea_env.record import scenario as spec
from rea_env.record.events import EventList, url_document
from rea_env.record.scenario_file import scenario_document, uncaptured
from rea_env.record.transactions import Event
from rea_env.scrub.spellings import Sweeper

_PROVIDER = {"id": "rea-env/playwright", "name": "rea-env browser scenario", "version": "1"}
_LIMITATIONS = (
    "A scenario shows what one browser saw at one time; it does not show how the application behaves.",
    "Credential headers and declared secrets are redacted. Other secrets in URLs and bodies are kept.",
)
#: The members of a scenario that hold its author's text, and so might repeat a secret.
_FREE_TEXT = frozenset({"url", "value", "path", "selector", "name", "key", "prefix", "origin", "json"})


@dataclass(frozen=True, slots=True)
class StepResult:
    step_id: str
    action: str
    #: `completed`, `failed` or `cancelled`.
    status: str
    before_url: str
    after_url: str
    elapsed_ms: int = 0
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Run:
    browser_version: str
    start_origin: str
    duration_ms: int
    #: The start, then one for each action.
    steps: Sequence[StepResult]
    events: Sequence[Event]
    dropped_transactions: int = 0


def evidence_of(scenario: spec.Scenario, run: Run, sweeper: Sweeper) -> tuple[dict[str, Json], list[str]]:
    """The Evidence, and a warning for each thing that the run failed to do or to keep."""
    selection = scenario.capture
    listens = "network" in selection.events
    events = EventList(run.events if listens else (), selection, sweeper)
    dropped = events.dropped + Counter(max_network_transactions=run.dropped_transactions if listens else 0)
    steps = [_step(index, run, selection, events, sweeper) for index in range(len(run.steps))]
    warnings = [*_failures(steps), *_losses(dropped, events.left_out)]
    missing = [f"Not captured: {member}." for member in uncaptured(selection)]
    limitations = [*_LIMITATIONS, *missing, *warnings]
    launched = isinstance(scenario.browser, spec.Launch)
    result = {
        "browser": {
            "mode": scenario.browser.mode,
            "process_ownership": "provider-owned" if launched else "external",
            "cleanup": "terminated-owned-process" if launched else "disconnected-external",
            "product": "Chromium",
            "version": run.browser_version,
        },
        "scenario": {
            "start_origin": sweeper.sweep(run.start_origin),
            "action_count": len(scenario.actions),
            "secret_references": sorted(secret.secret_id for secret in scenario.secrets),
            "network_content": scenario_document(selection.network),
            "event_families": ["network"] if listens else [],
        },
        "duration_ms": run.duration_ms,
        "steps": steps,
        "events": {
            "retained": len(events.items),
            "dropped": dropped.total(),
            "items": events.items,
            "omissions": [{"reason": limit, "count": count} for limit, count in dropped.items()],
        },
        "completeness": {"status": "incomplete" if missing or warnings else "complete"},
        "limitations": limitations,
    }
    parameters = _swept(scenario_document(scenario), sweeper)
    evidence = seal(
        provider=_PROVIDER,
        predicate_type="rea.browser-scenario-capture",
        operation=SCENARIO_OPERATION,
        parameters={**parameters, "scenario_sha256": digest(parameters)},
        result=result,
        confidence="observed",
        authority="controlled-replay",
        limitations=limitations,
    )
    return evidence, warnings


def _step(index: int, run: Run, selection: spec.Selection, events: EventList, sweeper: Sweeper) -> Json:
    step = run.steps[index]
    sequences = [item["sequence"] for item in events.items if item["step_index"] == index]
    asked = [*selection.after_each_step, *(selection.at_end if index == len(run.steps) - 1 else ())]
    after_url = url_document(step.after_url, sweeper)
    return {
        "step_index": index,
        "step_id": step.step_id,
        "action": step.action,
        "status": step.status,
        "error": step.error and sweeper.sweep(step.error),
        "elapsed_ms": step.elapsed_ms,
        "before_url": url_document(step.before_url, sweeper),
        "after_url": after_url,
        "event_sequence_start": min(sequences, default=None),
        "event_sequence_end": max(sequences, default=None),
        "artifacts": {
            name: {"state": "captured", "value": after_url} if name == "url" else {"state": "unavailable"}
            for name in asked
        },
        "completeness": {"status": "complete" if step.status == "completed" else "incomplete"},
    }


def _failures(steps: Sequence[Json]) -> list[str]:
    cancelled = sum(step["status"] == "cancelled" for step in steps)
    rest = f" Later steps not run: {cancelled}." if cancelled else ""
    return [f"Step {step['step_id']} failed: {step['error']}.{rest}" for step in steps if step["error"]]


def _losses(dropped: Counter[str], left_out: Counter[str]) -> list[str]:
    return [
        f"{what} over capture.limits.{limit}, and not kept: {count}. Raise that limit to keep them."
        for what, counts in (("Requests or events", dropped), ("Bodies or headers", left_out))
        for limit, count in counts.items()
    ]


def _swept(value: Json, sweeper: Sweeper, *, free: bool = False, in_body: bool = False) -> Json:
    if type(value) is dict:
        return {
            sweeper.sweep(name) if in_body else name: _swept(
                member, sweeper, free=in_body or name in _FREE_TEXT, in_body=in_body or name == "json"
            )
            for name, member in value.items()
        }
    if type(value) is list:
        return [_swept(item, sweeper, free=free, in_body=in_body) for item in value]
    return sweeper.sweep(value) if free and type(value) is str else value
