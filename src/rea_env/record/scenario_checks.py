"""What can be wrong between the members of a scenario, found before a browser starts."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

from rea_env.jsonvalue import ABSENT, Path
from rea_env.jsonvalue.typed import Problem
from rea_env.record import scenario as spec

SAVED = re.compile(r"\{saved:([A-Za-z][A-Za-z0-9._-]*)\}")

_LOOPBACK = re.compile(r"(?:http|ws)s?://(?:localhost|127(?:\.[0-9]{1,3}){3}|\[::1\])(?::[0-9]+)?(?:/\S*)?")


def contradictions(scenario: spec.Scenario) -> Iterator[Problem]:
    if not scenario.actions:
        yield Problem(("actions",), "out_of_range", "must hold at least one action")
    if isinstance(scenario.browser, spec.Connect) and not _LOOPBACK.fullmatch(scenario.browser.cdp_endpoint):
        problem = "must be on this machine, as in http://127.0.0.1:9222"
        yield Problem(("browser", "cdp_endpoint"), "invalid_value", problem)
    declared = [secret.secret_id for secret in scenario.secrets]
    yield from _repeats("secrets", "secret_id", declared)
    yield from _repeats("actions", "step_id", [step.step_id for step in scenario.actions])
    for path, part in _parts(scenario, ()):
        match part:
            case spec.SecretValue() if part.secret_id not in declared:
                yield Problem((*path, "secret_id"), "invalid_value", "names no secret in /secrets")
            case spec.BasicCredentials() if len(part.parts) != 2:
                yield Problem((*path, "parts"), "out_of_range", "must hold a user and a password")
            case spec.Request(method="GET" | "HEAD") if part.json is not ABSENT:
                yield Problem((*path, "json"), "invalid_value", f"cannot be sent with {part.method}")
    yield from _unsaved(scenario.actions)


def _repeats(holder: str, member: str, names: list[spec.Identifier]) -> Iterator[Problem]:
    first: dict[str, int] = {}
    for index, name in enumerate(names):
        if first.setdefault(name, index) != index:
            yield Problem(
                (holder, index, member), "invalid_value", f"repeats /{holder}/{first[name]}/{member}"
            )


def _parts(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    yield path, value
    members = vars(value) if dataclasses.is_dataclass(value) else value if type(value) is dict else {}
    for step, member in enumerate(value) if type(value) is list else members.items():
        yield from _parts(member, (*path, step))


def _unsaved(actions: list[spec.Action]) -> Iterator[Problem]:
    saved: set[str] = set()
    for index, action in enumerate(actions):
        parts = list(_parts(action, ("actions", index)))
        for path, part in parts:
            used = [part.name] if isinstance(part, spec.SavedValue) else []
            for name in SAVED.findall(part) if type(part) is str else used:
                if name not in saved:
                    yield Problem(path, "invalid_value", f"uses {name}, which no earlier step saves")
        saved.update(part.name for _, part in parts if isinstance(part, spec.Save))
