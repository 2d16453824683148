"""The one error tree. Every error names its cause and a remedy, and knows its error document."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar


class ReaError(Exception):
    """Base of every error that rea-env raises on purpose."""

    code: ClassVar[str] = "invalid_request"
    category: ClassVar[str] = "invalid_input"
    retryable: ClassVar[bool] = False
    #: The status with which the application's HTTP face refuses a call for this reason.
    http_status: ClassVar[int] = 400

    def __init__(self, message: str, remedy: str, details: Mapping[str, Any] | None = None) -> None:
        super().__init__(message, remedy, details)
        self.message = message
        self.remedy = remedy
        self.details = dict(details or {})

    def __str__(self) -> str:
        return f"{self.message.rstrip('.')}. {self.remedy}"

    def document(self) -> dict[str, Any]:
        """The error document, without the `error` label that only commands add."""
        return {
            "code": self.code,
            "category": self.category,
            "message": self.message,
            "retryable": self.retryable,
            "remediation": {"action": self.remedy},
            "details": self.details,
        }


class InvalidRequest(ReaError):
    """The caller's file, flag or argument is wrong."""

    retryable = True


class NotFound(InvalidRequest):
    """The caller named a tool, route, task or episode that does not exist."""

    http_status = 404


class ConfigurationInvalid(ReaError):
    """A setting is wrong, or an optional part is not installed."""

    code = "configuration_invalid"


class UnsupportedTarget(ReaError):
    """The input is well formed, but nothing can be served from it."""

    code = category = "unsupported_target"
    http_status = 501


class NotLearned(UnsupportedTarget):
    """A well-formed call needs behaviour that the capture did not show."""


class ResourceConstraint(ReaError):
    """A limit was reached, or the machine refused a resource."""

    code = category = "resource_constraint"
    http_status = 429


class AccessDenied(ReaError):
    """The operating system refused access to a file."""

    code = "access_denied"
    category = "unavailable"
    http_status = 403


class UnwritableOutput(ReaError):
    """An output file could not be written."""

    code = "unreadable_output"
    category = "unavailable"
    http_status = 500


class Timeout(ReaError):
    """A browser or a server did not answer in time."""

    code = "provider_timeout"
    category = "timeout"
    retryable = True
    http_status = 504


class Cancelled(ReaError):
    """A signal ended the work."""

    code = category = "cancelled"
    retryable = True
    http_status = 503
