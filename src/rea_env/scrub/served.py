"""What looks like a credential in the records that an environment would serve."""

from __future__ import annotations

import string
from collections.abc import Sequence

from rea_env.capture.exchange import Capture, Exchange
from rea_env.jsonvalue import ABSENT
from rea_env.manifest.tools import Manifest
from rea_env.scrub.judge import Place, Zone
from rea_env.scrub.names import Meaning, hands_out_credentials, meaning_of
from rea_env.scrub.scrubber import Finding, scrub
from rea_env.scrub.shapes import SHAPES, SHORTEST_SHAPE
from rea_env.scrub.walker import Walker

_LOCATIONS_SHOWN = 3
_NAMES_APART = bytes(byte if chr(byte) in string.ascii_letters + "_-" else ord(" ") for byte in range(256))
_HARMLESS = (Meaning.NONE, Meaning.IDENTITY, Meaning.CURSOR, Meaning.VAGUE, Meaning.KEY, Meaning.PIN)


def find_credentials(capture: Capture, manifest: Manifest) -> list[Finding]:
    """Each location reads `/records/ORDINAL/url` or `/records/ORDINAL/response/…`."""
    cited = {ordinal for tool in manifest.tools for ordinal in tool.record_ordinals}
    screen = _Screen()
    exchanges = [(each, screen.flags(each)) for each in capture.exchanges if each.ordinal in cited]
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


class _Screen:
    """Tells cheaply which answers are worth a walk, since a server waits for this before it listens."""

    def __init__(self) -> None:
        # Answers repeat themselves, so each word and each string is examined once.
        self._harmless: set[bytes] = set()
        self._shapeless: set[bytes] = set()

    def flags(self, exchange: Exchange) -> bool:
        # A `key` in the query is judged by whether the answer uses it as an id.
        if hands_out_credentials(exchange.method, exchange.path) or "key=" in (exchange.query or "").lower():
            return True
        body = exchange.response_bytes or b""
        for word in set(body.translate(_NAMES_APART).split()) - self._harmless:
            if meaning_of(word.decode()) not in _HARMLESS or word.lower().endswith(b"cookie"):
                return True
            self._harmless.add(word)
        strings = set(body.split(b'"')) - self._shapeless
        text = b'"'.join(each for each in strings if len(each) >= SHORTEST_SHAPE).replace(b"\\/", b"/")
        if any(shape.search(text.decode("latin-1")) for shape in SHAPES):
            return True
        self._shapeless |= strings
        return False


def _walk(walker: Walker, exchanges: Sequence[tuple[Exchange, bool]]) -> None:
    for exchange, flagged in exchanges:
        record = ("records", exchange.ordinal)
        suspect = hands_out_credentials(exchange.method, exchange.path)
        walker.text(f"{exchange.path}?{exchange.query or ''}", Place(Zone.URL, (*record, "url")))
        walker.value(exchange.request_body, Place(Zone.SENT, (*record, "request"), suspect=suspect))
        text = (exchange.response_bytes or b"").decode(errors="replace")
        if flagged or walker.conceals(text):
            answer = Place(Zone.ANSWER, (*record, "response"), (exchange.status or 0) >= 400, suspect)
            walker.value(text if exchange.response_json is ABSENT else exchange.response_json, answer)
