"""A capture as every later layer sees it, whichever file it came from."""

from __future__ import annotations

from rea_env.capture.multipart import Upload
from rea_env.frozen import frozen
from rea_env.jsonvalue import ABSENT, Json

HAR_OPERATION = "inspect_web_network_capture"
SCENARIO_OPERATION = "capture_browser_scenario"


@frozen
class Exchange:
    """One recorded request with its answer."""

    ordinal: int
    method: str
    #: Scheme, host and port, as in `http://127.0.0.1:8080`.
    origin: str
    #: As recorded: still percent-encoded, dot segments kept.
    path: str
    #: As recorded, without the `?`. None when the URL had no `?`.
    query: str | None = None
    #: Seconds since the epoch.
    started: float | None = None
    ended: float | None = None
    request_content_type: str | None = None
    #: The JSON sent, a form as an object of its fields, other text as a string, or ABSENT.
    request_body: Json = ABSENT
    #: None when the request failed or the status is unknown.
    status: int | None = None
    content_type: str | None = None
    #: Lower-case names, in order, without credentials.
    response_headers: tuple[tuple[str, str], ...] = ()
    #: Decoded and decompressed. Empty for an answer known to have no body; None when it was not kept.
    response_bytes: bytes | None = None
    #: The answer's value when it is whole JSON, by content or by label; otherwise ABSENT.
    response_json: Json = ABSENT
    #: Lower-case names, in order, without credentials.
    request_headers: tuple[tuple[str, str], ...] = ()
    #: Exchanges of one timeline follow each other. Every timeline starts from the same data.
    timeline: int = 0
    #: Who made the call. None when the capture shows one user only.
    user: str | None = None
    uploads: tuple[Upload, ...] = ()
    #: Whether the request had a body that the recorder lost or damaged.
    request_lost: bool = False
    #: The names of the answer's credential headers, and of its cookies. Their values are never kept.
    issued_headers: tuple[str, ...] = ()
    issued_cookies: tuple[str, ...] = ()
    #: For one call of a batch, the ordinal of the entry that holds the batch.
    batch: int | None = None

    @property
    def succeeded(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


@frozen
class Provenance:
    """What a view's Evidence repeats from the capture's."""

    operation: str = HAR_OPERATION
    authority: str = "historical-reference"
    #: In the shape of generation C, whichever generation was read.
    subject: Json = None
    artifact_path: str = ""
    artifact_sha256: str | None = None


@frozen
class Capture:
    """The exchanges of one authenticated Evidence document, in recorded order."""

    evidence_id: str
    #: The SHA-256 of the captured file before any scrubbing; without a file, the Evidence id's digest.
    sha256: str
    exchanges: tuple[Exchange, ...]
    warnings: tuple[str, ...] = ()
    provenance: Provenance = Provenance()
    #: The ordinals of records that are no exchange: preflights, other schemes, unreadable entries.
    skipped: frozenset[int] = frozenset()
    #: How many answers the HAR keeps in separate files that were not there.
    missing_body_files: int = 0
