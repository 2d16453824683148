"""The two Evidence files that a bundle ships: copied from a pair, or made from a capture."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from rea_env import files
from rea_env.jsonvalue import Json, dumps_bytes
from rea_env.manifest.options import ManifestOptions
from rea_env.scrub.capture import scrub_evidence, scrub_file
from rea_env.scrub.scrubber import Finding
from rea_env.views.manifest import project

_LOCATIONS_SHOWN = 3


@dataclass(frozen=True, slots=True)
class EvidenceFile:
    """The bytes that are shipped, and the document that was authenticated from those very bytes."""

    data: bytes
    document: dict[str, Json]


@dataclass(frozen=True, slots=True)
class Source:
    capture: EvidenceFile
    manifest: EvidenceFile
    #: Where this export replaced a credential; None when it did not scrub.
    replaced: tuple[Finding, ...] | None = None
    warnings: tuple[str, ...] = ()


def read_pair(manifest: Path, evidence: Path) -> Source:
    """Each file is read once and shipped unchanged."""
    return Source(manifest=_read(manifest, "manifest"), capture=_read(evidence, "evidence"))


def read_capture(path: Path, options: ManifestOptions, *, keep_secrets: bool) -> Source:
    """The pair that `scrub`, `inspect` and `view` would write."""
    scrubbed = None if keep_secrets else scrub_file(path)
    capture = files.inspect_capture(path) if scrubbed is None else scrubbed.evidence()
    return Source(
        capture=_written(capture, "evidence", path),
        manifest=_written(project(capture, options), "manifest", path),
        replaced=None if scrubbed is None else scrubbed.findings,
        warnings=() if scrubbed is None else scrubbed.warnings,
    )


def credential_warnings(source: Source) -> list[str]:
    """Unlike a server, a bundle hands over every record, with its request."""
    if source.replaced is not None:
        return []
    findings = scrub_evidence(source.capture.document, "evidence.json").findings
    locations = list(dict.fromkeys(finding.location[:120] for finding in findings))
    if not locations:
        return []
    shown, others = locations[:_LOCATIONS_SHOWN], len(locations) - _LOCATIONS_SHOWN
    return [
        f"The bundle holds what looks like a credential, at {', '.join(shown)}"
        f"{f' and {others} more' if others > 0 else ''}. "
        "`rea-env export CAPTURE DIR`, without --keep-secrets, replaces them."
    ]


def _read(path: Path, role: str) -> EvidenceFile:
    data = files.read_bytes(path, what=role, limit=files.EVIDENCE_BYTES)
    return EvidenceFile(data, files.parse_evidence(data, role, path))


def _written(document: dict[str, Json], role: str, path: Path) -> EvidenceFile:
    """Read back as the bundle's server will read it, so that the prediction rests on the shipped bytes."""
    data = dumps_bytes(document) + b"\n"
    return EvidenceFile(data, files.parse_evidence(data, role, path))
