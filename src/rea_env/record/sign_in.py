"""The credentials with which a recorded browser was signed in."""

from __future__ import annotations

from rea_env.capture.redaction import is_credential_header
from rea_env.jsonvalue import Json


def last_credentials(har: Json, origin: str) -> list[tuple[str, str]]:
    """The latest value of each credential header that `origin` accepted, in a HAR that we wrote.

    A page sends its cookie with every request, but a token or a CSRF header only with some.
    """
    found = {
        header["name"].lower(): header["value"]
        for entry in har["log"]["entries"]
        if entry["request"]["url"].startswith(f"{origin}/") and 200 <= entry["response"]["status"] < 400
        for header in entry["request"]["headers"]
        if is_credential_header(header["name"])
    }
    return list(found.items())
