"""The tool surface of a capture: what the `environment-manifest` view holds, as typed values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from rea_env.jsonvalue import Json

#: What one call sent, whichever face it came through. Each member is left out when nothing was sent:
#: `{"path": {parameter: decoded text}, "query": {name: text, or a list of texts when repeated},
#: "body": the body as the application would receive it}`.
Sent: TypeAlias = dict[str, Json]


@dataclass(frozen=True, slots=True)
class PathParameter:
    #: In `/api/pets/7` the index of `7` is 2.
    index: int
    name: str
    rule: str
    observed_values: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Operation:
    """One of several operations that share a URL."""

    kind: Literal["graphql", "json-rpc"]
    name: str


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    method: str
    #: A parameter may keep a literal suffix, as in `/issues/{issue_id}.json`.
    path_template: str
    api_surface_template: str
    params: tuple[PathParameter, ...]
    query_parameter_names: tuple[str, ...]
    #: The JSON type's name for each top-level member of the earliest body.
    body_shape: Mapping[str, str] | None
    statuses: tuple[int, ...]
    content_types: tuple[str, ...]
    record_ordinals: tuple[int, ...]
    operation: Operation | None = None


@dataclass(frozen=True, slots=True)
class Exclusion:
    method: str
    origin: str
    path_template: str
    reason: str


@dataclass(frozen=True, slots=True)
class Manifest:
    name: str
    origin: str
    template_rules: tuple[str, ...]
    tools: tuple[Tool, ...]
    excluded: tuple[Exclusion, ...]
