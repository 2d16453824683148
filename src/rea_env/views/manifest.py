"""The `environment-manifest` view: projecting it from a capture, and opening one with its capture."""

from __future__ import annotations

import re
from typing import NamedTuple

from rea_env.capture.bodies import media_type
from rea_env.capture.evidence import invalid
from rea_env.capture.exchange import Capture
from rea_env.capture.fields import string_at
from rea_env.capture.read import read_capture
from rea_env.jsonvalue import Json
from rea_env.manifest.build import build_manifest
from rea_env.manifest.options import ALL_RULES, ManifestOptions
from rea_env.manifest.tools import Manifest, Tool
from rea_env.views.envelope import MANIFEST, VIEW_OPERATION, seal_view

_PLACEHOLDER = re.compile(r"\{[\w-]+\}")
_LIMITATIONS = (
    "Path parameters and operations are inferred from the recorded calls, and may be wrong.",
    "Only the routes that the capture shows are listed.",
)


class Projection(NamedTuple):
    capture: Capture
    manifest: Manifest
    #: The manifest's Evidence.
    evidence: dict[str, Json]


def _tool_document(tool: Tool) -> dict[str, Json]:
    document = {
        "name": tool.name,
        "method": tool.method,
        "path_template": tool.path_template,
        "api_surface_template": tool.api_surface_template,
        "params": [
            {
                "index": parameter.index,
                "name": parameter.name,
                "rule": parameter.rule,
                "basis": "inferred",
                "observed_values": list(parameter.observed_values),
                **({"holds": parameter.holds} if parameter.holds else {}),
            }
            for parameter in tool.params
        ],
        "query_parameter_names": list(tool.query_parameter_names),
        "body_shape": None
        if tool.body_shape is None
        else {"type": "object", "properties": dict(tool.body_shape)},
        "statuses": list(tool.statuses),
        "content_types": list(tool.content_types),
        "record_ordinals": list(tool.record_ordinals),
    }
    if (operation := tool.operation) is not None:
        selector = {"selector": list(operation.selector)} if operation.selector else {}
        document["rpc_operation"] = {"kind": operation.kind, "name": operation.name, **selector}
    if tool.formerly:
        document["formerly"] = list(tool.formerly)
    if tool.former_paths:
        document["former_paths"] = {name: list(path) for name, path in tool.former_paths.items()}
    return document


def manifest_evidence(capture: Capture, manifest: Manifest) -> dict[str, Json]:
    capture = manifest.conventions.plain(capture)
    cited = {ordinal for tool in manifest.tools for ordinal in tool.record_ordinals}
    templated = sum(bool(tool.params) for tool in manifest.tools) + sum(
        bool(_PLACEHOLDER.search(exclusion.path_template)) for exclusion in manifest.excluded
    )
    members = {
        "tools": [_tool_document(tool) for tool in manifest.tools],
        "records": [
            {
                "ordinal": exchange.ordinal,
                **({} if exchange.batch is None else {"batch": exchange.batch}),
                "method": exchange.method,
                "path": exchange.path,
                "status": exchange.status,
                "content_type": media_type(exchange.content_type) or None,
            }
            for exchange in capture.exchanges
            if exchange.ordinal in cited
        ],
        "excluded": [
            {
                "method": each.method,
                "origin": each.origin,
                "path_template": each.path_template,
                "reason": each.reason,
            }
            for each in manifest.excluded
        ],
        "templated_groups": templated,
    }
    if manifest.deselected:
        members["deselected_tools"] = [_tool_document(tool) for tool in manifest.deselected]
    return seal_view(
        MANIFEST,
        capture,
        manifest,
        members,
        examined=len(manifest.tools),
        limitations=_LIMITATIONS,
        inferred=templated > 0,
    )


def derive(capture_evidence: dict[str, Json], options: ManifestOptions = ALL_RULES) -> Projection:
    """The same as `project` and then `open_pair`, reading the capture once."""
    capture = read_capture(capture_evidence)
    manifest = build_manifest(capture, options)
    capture = manifest.conventions.plain(capture)
    return Projection(capture, manifest, manifest_evidence(capture, manifest))


def project(capture_evidence: dict[str, Json], options: ManifestOptions = ALL_RULES) -> dict[str, Json]:
    """The manifest's Evidence."""
    return derive(capture_evidence, options).evidence


def open_pair(
    manifest_evidence: dict[str, Json], capture_evidence: dict[str, Json]
) -> tuple[Capture, Manifest]:
    """Cross-check two authenticated documents. The manifest's tools are served as written, also REA's."""
    from rea_env.views.stored_manifest import read_manifest

    result = manifest_evidence.get("normalized_result")
    if manifest_evidence["operation"] != VIEW_OPERATION:
        message = "The manifest file is not a manifest: it is the Evidence of a capture or of something else"
        remedy = "Name the output of `rea-env view` first, and the capture after --evidence."
        raise invalid(["manifest", "operation"], message, remedy)
    if string_at(result, "kind") != MANIFEST:
        message = f"The manifest file holds another kind of view than {MANIFEST}"
        raise invalid(
            ["manifest", "normalized_result", "kind"], message, f"Project a view of kind {MANIFEST}."
        )
    capture = read_capture(capture_evidence)
    if (parent := string_at(result, "parent_evidence_id")) != capture.evidence_id:
        raise invalid(
            ["evidence", "evidence_id"],
            f"The manifest was projected from another capture: its parent is {parent!s:.67}, "
            f"and the evidence file is {capture.evidence_id}",
            "Give the capture that it came from, or project this one with `rea-env view`.",
            expected=parent,
        )
    return read_manifest(result, capture)
