"""Scrubbing a capture file: a HAR in any form that can be served, or capture Evidence."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rea_env import files
from rea_env.capture.compression import TooLarge
from rea_env.capture.container import open_capture, too_large
from rea_env.capture.evidence import authenticate, evidence_id_of, invalid, is_evidence
from rea_env.capture.exchange import SCENARIO_OPERATION
from rea_env.capture.fields import string_at
from rea_env.capture.har_bodies import attachment_name
from rea_env.capture.inspection import Attachments, as_har, inspect_bytes
from rea_env.capture.read import read_capture
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json, dig, dumps_bytes, put
from rea_env.scrub.har import HarWalk
from rea_env.scrub.scenario import walk_scenario
from rea_env.scrub.scrubber import Finding, scrub
from rea_env.scrub.walker import Walker

#: Where a scrubbed HAR names the file that it came from, so that states saved from that file still load.
_MARK = ("log", "_scrubbed")
_ORIGINAL = "original_sha256"
_BODIES = (("request", "postData"), ("response", "content"))


@frozen
class Scrubbed:
    #: A plain HAR with every body embedded, or Evidence if Evidence was scrubbed.
    data: bytes
    name: str
    findings: tuple[Finding, ...]
    warnings: tuple[str, ...]

    def evidence(self) -> dict[str, Json]:
        return inspect_bytes(self.data, self.name)


def scrub_file(path: files.FilePath, secrets: Sequence[str] = ()) -> Scrubbed:
    """Replace the credentials in a capture, and each of `secrets`, with placeholders."""
    if not all(secret.strip() for secret in secrets):
        raise invalid(["secret"], "A secret to replace is empty", "Check the variable that should hold it.")
    name = Path(path).name
    with files.within_memory(path):
        data = files.read_bytes(path, what="capture")
        document, read_attachment = open_capture(data, name, files.attachments_beside(path))
        if is_evidence(document):
            return scrub_evidence(authenticate(document), name, secrets)
        har, attachments = as_har(document, name), Attachments(read_attachment)
        try:
            har = put(har, ("log", "entries"), list(map(attachments.embed, har["log"]["entries"])))
        except TooLarge as error:
            raise too_large(name) from error
        earlier = string_at(dig(har, _MARK), _ORIGINAL) or ""
        original = earlier if re.fullmatch("[0-9a-f]{64}", earlier) else hashlib.sha256(data).hexdigest()
        # The result is not compressed, and a name ending in `.br` would say that it is.
        return _scrub_har(har, name.removesuffix(".br"), original, secrets)


def scrub_har(har: dict[str, Json], name: str, secrets: Sequence[str] = ()) -> Scrubbed:
    """Scrub a HAR that was made in memory."""
    return _scrub_har(har, name, hashlib.sha256(dumps_bytes(har)).hexdigest(), secrets)


def _scrub_har(har: dict[str, Json], name: str, original: str, secrets: Sequence[str]) -> Scrubbed:
    def walk(walker: Walker) -> tuple[Json, list[str]]:
        harwalk = HarWalk(walker)
        return harwalk.har(put(har, _MARK, ABSENT)), harwalk.warnings

    outcome = scrub(walk, secrets)
    scrubbed, warnings = outcome.scrubbed
    entries = har["log"]["entries"]
    if missing := sum(bool(attachment_name(dig(entry, body))) for entry in entries for body in _BODIES):
        warnings.append(f"{missing} bodies are in files that are not beside the HAR, and were not scrubbed.")
    data = dumps_bytes(put(scrubbed, _MARK, {_ORIGINAL: original}))
    return Scrubbed(data, name, outcome.findings, (*warnings, *outcome.warnings))


def scrub_evidence(evidence: dict[str, Json], name: str, secrets: Sequence[str] = ()) -> Scrubbed:
    """Scrub authenticated capture Evidence. `name` is that of the file that it will be written to."""
    original = read_capture(evidence).sha256
    if evidence["operation"] != SCENARIO_OPERATION:
        scrubbed = _scrub_har(_har_within(evidence["normalized_result"]), name, original, secrets)
        return replace(scrubbed, data=dumps_bytes(scrubbed.evidence()))
    mark = ("parameters", _ORIGINAL)
    outcome = scrub(lambda walker: walk_scenario(walker, put(evidence, mark, ABSENT)), secrets)
    changed = put(outcome.scrubbed, mark, original)
    sealed = {**changed, "evidence_id": evidence_id_of(changed)}
    return Scrubbed(dumps_bytes(sealed), name, outcome.findings, outcome.warnings)


def _har_within(result: dict[str, Json]) -> dict[str, Json]:
    """The HAR that was inspected, less what inspection removed."""
    entries = []
    for record in sorted(result["records"], key=lambda record: record["ordinal"]):
        entry = record.get("reported")
        if retained := string_at(dig(record, ["binary_fields", 0]), "content_base64"):
            entry = put(entry, ("response", "content", "text"), retained)
        entries.append(entry)
    har: dict[str, Json] = put(dig(result, ["container", "reported"]), ("log", "entries"), entries)
    return har
