"""What looks like a credential in the records that an environment would serve."""

from __future__ import annotations

from collections.abc import Sequence

from rea_env.capture.exchange import Capture, Exchange
from rea_env.jsonvalue import ABSENT
from rea_env.manifest.tools import Manifest
from rea_env.scrub.judge import Place, Zone
from rea_env.scrub.names import hands_out_credentials
from rea_env.scrub.scrubber import Finding, scrub
from rea_env.scrub.walker import Walker

_LOCATIONS_SHOWN = 3


def find_credentials(capture: Capture, manifest: Manifest) -> list[Finding]:
    """Each location reads `/records/ORDINAL/url` or `/records/ORDINAL/response/…`."""
    cited = {ordinal for tool in manifest.tools for ordinal in tool.record_ordinals}
    exchanges = [exchange for exchange in capture.exchanges if exchange.ordinal in cited]
    findings = scrub(lambda walker: _walk(walker, exchanges)).findings
    # A request's body is not served. It is read so that an echo of it is recognized.
    return [finding for finding in findings if finding.location.split("/")[3] != "request"]


def credential_warning(capture: Capture, manifest: Manifest) -> str | None:
    """One line for the log, when there is something to warn of."""
    locations = list(dict.fromkeys(finding.location for finding in find_credentials(capture, manifest)))
    if not locations:
        return None
    shown = ", ".join(location[:120] for location in locations[:_LOCATIONS_SHOWN])
    more = f" and {len(locations) - _LOCATIONS_SHOWN} more" if locations[_LOCATIONS_SHOWN:] else ""
    return (
        f"Agents would be served what looks like a credential, at {shown}{more}. "
        "Run `rea-env scrub IN OUT` on the capture and use the result."
    )


def _walk(walker: Walker, exchanges: Sequence[Exchange]) -> None:
    for exchange in exchanges:
        record = ("records", exchange.ordinal)
        suspect = hands_out_credentials(exchange.method, exchange.path)
        walker.text(f"{exchange.path}?{exchange.query or ''}", Place(Zone.URL, (*record, "url")))
        walker.value(exchange.request_body, Place(Zone.SENT, (*record, "request"), suspect=suspect))
        answer = Place(Zone.ANSWER, (*record, "response"), (exchange.status or 0) >= 400, suspect)
        if exchange.response_json is not ABSENT:
            walker.value(exchange.response_json, answer)
        elif exchange.response_bytes:
            walker.text(exchange.response_bytes.decode(errors="replace"), answer)
