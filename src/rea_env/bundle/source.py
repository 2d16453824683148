"""What a bundle's server is started on: two Evidence files, made from a capture or copied."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rea_env import files
from rea_env.bundle.scrubbing import scrub_recording, served_paths
from rea_env.jsonvalue import Json, dumps_bytes, loads
from rea_env.manifest.build import build_manifest
from rea_env.manifest.options import ManifestOptions
from rea_env.scrub.capture import scrub_evidence
from rea_env.views.manifest import project

MANIFEST, EVIDENCE, FOLDER = "manifest.json", "evidence.json", "folder"

_LOCATIONS_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Source:
    #: By their paths in the image's `/env`: the two Evidence files, or those of a folder.
    files: Mapping[str, bytes]
    #: Where this export replaced a credential; None when it did not scrub.
    replaced: tuple[str, ...] | None = None
    warnings: tuple[str, ...] = ()
    #: What `serve` chooses a folder's tools by. A manifest has chosen already.
    selection: ManifestOptions | None = None
    #: The packages that a folder's code imports, pinned.
    requirements: tuple[str, ...] = ()
    #: What a folder's latest `check --live` found.
    fidelity: str = ""

    @property
    def is_folder(self) -> bool:
        return MANIFEST not in self.files


def read_pair(manifest: Path, evidence: Path) -> Source:
    """Each file is read once and shipped unchanged."""
    return Source({MANIFEST: _read(manifest, "manifest"), EVIDENCE: _read(evidence, "evidence")})


def _read(path: Path, role: str) -> bytes:
    data = files.read_bytes(path, what=role, limit=files.EVIDENCE_BYTES)
    # Here, so that an error names the user's file.
    files.parse_evidence(data, role, path)
    return data


def read_capture(path: Path, options: ManifestOptions, *, keep_secrets: bool) -> Source:
    """The pair that `scrub`, `inspect` and `view` would write, less the bodies of pages and assets."""
    if keep_secrets:
        return Source(_pair(files.inspect_capture(path), options))
    scrubbed = scrub_recording(path, lambda capture: served_paths(capture, build_manifest(capture, options)))
    replaced = tuple(finding.location for finding in scrubbed.findings)
    return Source(_pair(scrubbed.evidence(), options), replaced, scrubbed.warnings)


def _pair(evidence: dict[str, Json], options: ManifestOptions) -> dict[str, bytes]:
    return {
        MANIFEST: dumps_bytes(project(evidence, options)) + b"\n",
        EVIDENCE: dumps_bytes(evidence) + b"\n",
    }


def credential_warnings(source: Source) -> tuple[str, ...]:
    """Unlike a server, a bundle hands over every record, with its request."""
    if source.replaced is not None:
        return ()
    if source.is_folder:
        return ("The bundle was not scrubbed, and may hold credentials.",)
    findings = scrub_evidence(loads(source.files[EVIDENCE]), EVIDENCE).findings
    locations = list(dict.fromkeys(finding.location[:120] for finding in findings))
    if not locations:
        return ()
    shown, others = locations[:_LOCATIONS_SHOWN], len(locations) - _LOCATIONS_SHOWN
    return (
        f"The bundle holds what looks like a credential, at {', '.join(shown)}"
        f"{f' and {others} more' if others > 0 else ''}. "
        "`rea-env export CAPTURE DIR`, without --keep-secrets, replaces them.",
    )
