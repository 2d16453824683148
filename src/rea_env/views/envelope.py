"""What the Evidence of every view has in common."""

from __future__ import annotations

from collections.abc import Iterable

from rea_env.capture.evidence import seal
from rea_env.capture.exchange import Capture
from rea_env.jsonvalue import Json
from rea_env.jsonvalue.canonical import digest
from rea_env.manifest.options import ManifestOptions
from rea_env.manifest.tools import Manifest

MANIFEST = "environment-manifest"
STATE = "environment-state"
COVERAGE = "environment-coverage"
VIEW_OPERATION = "inspect_analysis_view"

_PROVIDER = {"id": "rea-analysis-view", "name": "REA analysis view projection", "version": "1"}
_UNKNOWNS = {
    "authorization-model": "The capture does not show who may make each call.",
    "response-semantics": "The capture does not show every answer that a call can have.",
    "state-transition": "The capture does not show every change that a write can make.",
}


def view_document(kind: str, options: ManifestOptions) -> dict[str, Json]:
    """A view with its defaults filled. Our own members appear only when set, since REA refuses them."""
    view: dict[str, Json] = {"kind": kind, "template_rules": list(options.template_rules)}
    if kind == MANIFEST:
        view["include_query_parameter_names"] = options.include_query_parameter_names
    if options.origin:
        view["origin"], *more = [options.origin] if isinstance(options.origin, str) else options.origin
        view |= {"more_origins": more} if more else {}
    # The state is learned from every record, whichever tools are served.
    if kind != STATE:
        view |= {
            name: list(held)
            for name, held in (("include", options.include), ("exclude", options.exclude))
            if held
        }
    return view


def seal_view(
    kind: str,
    capture: Capture,
    manifest: Manifest,
    members: dict[str, Json],
    *,
    examined: int,
    limitations: Iterable[str],
    inferred: bool = True,
) -> dict[str, Json]:
    """The Evidence of a view, around the members that are its kind's own."""
    view = view_document(kind, manifest.options)
    parent = capture.provenance
    result = {
        "kind": kind,
        "view": view,
        "parent_evidence_id": capture.evidence_id,
        "parent_operation": parent.operation,
        "parent_digest": capture.evidence_id.removeprefix("ev_"),
        "artifact": {"path": parent.artifact_path, "sha256": parent.artifact_sha256},
        "origin": manifest.origin,
        "name": manifest.name,
        **members,
        "limitations": sorted(set(limitations)),
        "unknowns": [{"kind": name, "statement": statement} for name, statement in _UNKNOWNS.items()],
        "coverage": {
            "status": "complete-within-view",
            "examined": examined,
            "total": examined,
            "next_offset": None,
            "exhausted": True,
        },
    }
    return seal(
        subject=parent.subject,
        provider=_PROVIDER,
        predicate_type="rea.analysis-view",
        operation=VIEW_OPERATION,
        parameters={"parent_evidence_id": capture.evidence_id, "view": view},
        result={**result, "view_digest": digest(result)},
        confidence="inferred" if inferred else "derived",
        authority=parent.authority,
        limitations=result["limitations"],
        locations=[{"kind": "artifact-path", "path": parent.artifact_path}] if parent.artifact_path else [],
        evidence_links=[capture.evidence_id],
    )
