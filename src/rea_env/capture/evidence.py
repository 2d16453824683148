"""Evidence documents: sealing ours, and authenticating those of any generation."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Sequence

from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import Json, JsonError, dig, kind_of, pointer, put
from rea_env.jsonvalue.canonical import canonical, digest

_EVIDENCE_ID = re.compile(r"ev_[0-9a-f]{64}")
_UNHASHED = frozenset(
    {"evidence_id", "evidence_format", "caller_input_path", "caller_input_paths", "provider_selection"}
)
_RECORDS = ("normalized_result", "records")
#: The members that every generation has, with their JSON types.
_SHAPE = {
    "subject": ("object", "null"),
    "provider": ("object",),
    "predicate_type": ("string",),
    "operation": ("string",),
    "parameters": ("object",),
    "confidence": ("string",),
    "authority": ("string",),
    "limitations": ("array",),
    "locations": ("array",),
    "evidence_links": ("array",),
}
REMAKE = (
    "Make the file again with `rea-env inspect`, `rea-env capture` or `rea-env view`, and do not edit it."
)


def invalid(
    path: Sequence[str | int], message: str, remedy: str, reason: str = "invalid_value", **more: Json
) -> InvalidRequest:
    """A refusal that locates its problem in the input named by `path[0]`."""
    issue = {"path": list(path), "reason": reason, **more, "message": message}
    return InvalidRequest(message, remedy, {"issues": [issue]})


def malformed(role: str, path: Sequence[str | int], problem: str) -> InvalidRequest:
    message = f"The {role} file is not valid Evidence: {pointer(path)} {problem}"
    return invalid([role, *path], message, REMAKE, "invalid_type")


def is_evidence(document: Json) -> bool:
    """Whether a document presents itself as Evidence, authentic or not."""
    return type(document) is dict and ("evidence_id" in document or "normalized_result" in document)


def evidence_id_of(document: dict[str, Json], records: Iterable[Json] | None = None) -> str:
    """The id that a document's content gives it, with `records` in place of a HAR's own if given.

    One recipe fits all four generations.
    """
    hashed = {name: member for name, member in document.items() if name not in _UNHASHED}
    subject = hashed.get("subject")
    if subject is not None and "identity" in subject:
        hashed["subject"] = subject["identity"]
    elif subject is not None:
        hashed["subject"] = {
            key: subject[key] for key in ("digest", "format", "architecture") if key in subject
        }
    if type(own := dig(hashed, _RECORDS)) is not list:
        return "ev_" + digest(hashed)
    # Records are nearly all of the document, so its canonical form is never built whole. It differs between
    # these two stand-ins in one byte, which is where they go.
    zero, one = (canonical(put(hashed, _RECORDS, [mark])) for mark in (0, 1))
    place = next(at for at, (left, right) in enumerate(zip(zero, one, strict=True)) if left != right)
    sha256 = hashlib.sha256(zero[:place])
    for index, record in enumerate(own if records is None else records):
        sha256.update(b"," * bool(index) + canonical(record))
    sha256.update(zero[place + 1 :])
    return "ev_" + sha256.hexdigest()


def file_subject(name: str, sha256: str) -> dict[str, Json]:
    return {
        "name": name,
        "digest": {"sha256": sha256},
        "format": "file",
        "architecture": None,
        "local_path": name,
    }


def seal(
    *,
    provider: dict[str, Json],
    predicate_type: str,
    operation: str,
    parameters: dict[str, Json],
    result: Json,
    confidence: str,
    authority: str,
    subject: Json = None,
    environment: Json = None,
    limitations: Sequence[str] = (),
    locations: Sequence[Json] = (),
    evidence_links: Sequence[str] = (),
) -> dict[str, Json]:
    """A generation C Evidence document with its id."""
    content = {
        "subject": subject,
        "provider": provider,
        "analysis_profile": None,
        "predicate_type": predicate_type,
        "operation": operation,
        "parameters": parameters,
        "raw_result": None,
        "normalized_result": result,
        "confidence": confidence,
        "authority": authority,
        "environment": environment,
        "limitations": list(limitations),
        "relationship_coverage": None,
        "locations": list(locations),
        "evidence_links": list(evidence_links),
    }
    return {"evidence_id": evidence_id_of(content), **content}


def authenticate(document: Json, role: str = "evidence") -> dict[str, Json]:
    """The document, once its shape is checked and its id recomputed. `role` names it in errors."""
    if not is_evidence(document):
        if type(document) is dict and "log" in document:
            message = f"The {role} file is a HAR, not Evidence"
            remedy = "Turn it into Evidence with `rea-env inspect`, or serve it alone: `rea-env serve FILE`."
            raise invalid([role], message, remedy, "invalid_type")
        raise invalid(
            [role], f"The {role} file is not Evidence: it has no evidence_id", REMAKE, "invalid_type"
        )
    claimed = document.get("evidence_id")
    if type(claimed) is not str or not _EVIDENCE_ID.fullmatch(claimed):
        raise malformed(role, ["evidence_id"], "must be ev_ and 64 hexadecimal digits")
    for name, kinds in _SHAPE.items():
        if name not in document or kind_of(document[name]) not in kinds:
            raise malformed(role, [name], f"must be of type {' or '.join(kinds)}")
    try:
        actual = evidence_id_of(document)
    except JsonError as error:
        raise invalid([role], f"The {role} file is not valid Evidence: {error}", REMAKE) from error
    except RecursionError as error:
        raise invalid([role], f"The {role} file is nested too deeply to be Evidence", REMAKE) from error
    if actual != claimed:
        message = (
            f"The {role} file was changed after it was written: its content does not match its evidence_id"
        )
        raise invalid([role, "evidence_id"], message, REMAKE, expected=actual)
    authentic: dict[str, Json] = document
    return authentic
