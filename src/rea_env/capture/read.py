"""From authenticated Evidence, of a HAR or of a browser scenario, to a Capture."""

from __future__ import annotations

import re
from dataclasses import replace

from rea_env.capture.evidence import file_subject, invalid, malformed
from rea_env.capture.exchange import HAR_OPERATION, SCENARIO_OPERATION, Capture, Exchange, Provenance
from rea_env.capture.fields import Notes, string_at
from rea_env.capture.har import HarReader
from rea_env.capture.scenario import scenario_exchanges
from rea_env.capture.users import user_warnings
from rea_env.errors import UnsupportedTarget
from rea_env.jsonvalue import Json, dig

_SHA256 = re.compile(r"[0-9a-f]{64}")


def _subject(subject: Json) -> Json:
    """Generation D's subject in the shape of generation C, which is what we write."""
    if subject is None or "identity" not in subject:
        return subject
    sha256 = string_at(subject["identity"], "sha256")
    if sha256 is None:
        return None
    return {**file_subject(string_at(subject, "name") or "", sha256), "local_path": subject.get("local_path")}


def _original_sha256(evidence: dict[str, Json]) -> str | None:
    """A scrubbed capture names its original, so that states saved from that one still load."""
    log = dig(evidence, ["normalized_result", "container", "reported", "log"])
    named = (
        string_at(holder, "original_sha256") for holder in (evidence["parameters"], dig(log, ["_scrubbed"]))
    )
    return next((digest for digest in named if digest and _SHA256.fullmatch(digest)), None)


def _har_exchanges(evidence: dict[str, Json], reader: HarReader) -> dict[int, Exchange | None]:
    result: Json = evidence.get("normalized_result")
    if dig(result, ["format"]) != "har":
        message = "The capture Evidence is of another format than HAR"
        raise invalid(["evidence", "normalized_result", "format"], message, "Inspect a HAR file instead.")
    if dig(evidence, ["parameters", "sensitive_value_count"]):
        raise UnsupportedTarget(
            "The capture was inspected with --sensitive-value, which blanks whole URLs and bodies",
            "Replace the secrets with `rea-env scrub --secret`, and inspect the result without that flag.",
        )
    records = result.get("records")
    if type(records) is not list:
        raise malformed("evidence", ["normalized_result", "records"], "must be an array")
    by_ordinal: dict[int, Json] = {}
    for index, record in enumerate(records):
        ordinal = dig(record, ["ordinal"])
        if type(ordinal) is not int or ordinal < 0 or ordinal in by_ordinal:
            path: list[str | int] = ["normalized_result", "records", index, "ordinal"]
            raise malformed("evidence", path, "must be a whole number that no other record has")
        by_ordinal[ordinal] = record
    return {ordinal: _exchange(reader, ordinal, by_ordinal[ordinal]) for ordinal in sorted(by_ordinal)}


def _exchange(reader: HarReader, ordinal: int, record: Json) -> Exchange | None:
    exchange = reader.exchange(ordinal, record)
    user = string_at(record.get("reported"), "_user") or string_at(record, "user")
    return replace(exchange, user=user) if exchange and user else exchange


def read_capture(evidence: dict[str, Json]) -> Capture:
    """The exchanges in Evidence that was sealed here or has been authenticated."""
    notes = Notes()
    reader = HarReader(notes)
    result = evidence.get("normalized_result")
    if evidence["operation"] == HAR_OPERATION:
        exchanges = _har_exchanges(evidence, reader)
    elif evidence["operation"] == SCENARIO_OPERATION:
        exchanges = scenario_exchanges(result, notes)
    else:
        is_manifest = dig(result, ["kind"]) == "environment-manifest"
        raise invalid(
            ["evidence", "operation"],
            f"The Evidence is {'a manifest, ' if is_manifest else ''}not a capture",
            "Name the manifest first and its capture after it: `MANIFEST --evidence CAPTURE`."
            if is_manifest
            else "Give a HAR, or the output of `rea-env inspect` or `rea-env capture`.",
        )
    artifact = dig(result, ["artifact"])
    provenance = Provenance(
        operation=evidence["operation"],
        authority=evidence["authority"],
        subject=_subject(evidence["subject"]),
        artifact_path=string_at(artifact, "path") or "",
        artifact_sha256=string_at(artifact, "sha256"),
    )
    kept = tuple(filter(None, exchanges.values()))
    return Capture(
        evidence_id=evidence["evidence_id"],
        sha256=_original_sha256(evidence)
        or provenance.artifact_sha256
        or evidence["evidence_id"].removeprefix("ev_"),
        exchanges=kept,
        skipped=frozenset(ordinal for ordinal, exchange in exchanges.items() if exchange is None),
        warnings=notes.warnings() + user_warnings(kept),
        provenance=provenance,
        missing_body_files=reader.missing_body_files,
    )
