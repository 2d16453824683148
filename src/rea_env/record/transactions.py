"""What the browser sent and received, as plain values."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NamedTuple, TypeAlias

Headers: TypeAlias = list[tuple[str, str]]
Kind: TypeAlias = Literal["request", "response", "request-finished", "request-failed", "request-unfinished"]


class Missing(NamedTuple):
    """Why a body was not kept."""

    reason: str
    message: str


UNFINISHED = Missing("unfinished", "The answer had not ended when the recording did.")


@dataclass(eq=False)
class Transaction:
    number: int
    method: str
    url: str
    resource_type: str
    #: Seconds since the epoch.
    started: float
    request_headers: Headers
    request_body: bytes | Missing | None = None
    redirected_from: int | None = None
    status: int | None = None
    status_text: str = ""
    response_headers: Headers = field(default_factory=list)
    response_body: bytes | Missing = UNFINISHED
    failure: str | None = None
    ended: float | None = None

    @property
    def started_at(self) -> str:
        return datetime.fromtimestamp(self.started, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"

    @property
    def elapsed_ms(self) -> int:
        return int(((self.ended or self.started) - self.started) * 1000)


class Event(NamedTuple):
    kind: Kind
    transaction: Transaction
    step_index: int


def header_value(headers: Headers, wanted: str) -> str | None:
    return next((value for name, value in headers if name.lower() == wanted), None)
