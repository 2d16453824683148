"""Keeping credentials, and bodies that are never served, out of a bundle."""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import replace
from pathlib import Path

from rea_env import files
from rea_env.capture.evidence import is_evidence
from rea_env.capture.exchange import Capture
from rea_env.capture.read import read_capture
from rea_env.folder.problems import problem_at
from rea_env.jsonvalue import Json, dumps_bytes, loads
from rea_env.manifest.origins import is_page_or_asset
from rea_env.manifest.tools import Manifest
from rea_env.scrub.capture import Scrubbed, scrub_file
from rea_env.scrub.judge import Place, Zone
from rea_env.scrub.scrubber import scrub

# A HAR may nest a request's call stack deeper than other JSON.
_HAR_DEPTH = 2000


def served_paths(capture: Capture, manifest: Manifest) -> set[str]:
    cited = {ordinal for tool in manifest.unfiltered().tools for ordinal in tool.record_ordinals}
    return {exchange.path for exchange in capture.exchanges if exchange.ordinal in cited}


def scrub_recording(path: Path, served: Callable[[Capture], Container[str]]) -> Scrubbed:
    """Scrubbed, and without the bodies of pages and assets. `served` gives the paths that tools answer."""
    scrubbed = scrub_file(path)
    document = loads(scrubbed.data, depth=_HAR_DEPTH)
    if is_evidence(document):
        return scrubbed
    capture = read_capture(scrubbed.evidence())
    kept = served(capture)
    assets = [
        exchange.ordinal
        for exchange in capture.exchanges
        if exchange.response_bytes and exchange.method == "GET"
        if exchange.path not in kept and is_page_or_asset(exchange)
    ]
    for index in assets:
        for member in ("text", "encoding"):
            document["log"]["entries"][index]["response"]["content"].pop(member, None)
    return replace(scrubbed, data=dumps_bytes(document)) if assets else scrubbed


def scrub_data(data: bytes, name: str) -> tuple[bytes, list[str]]:
    """A JSON file with its credentials replaced, and where they were."""
    value: Json = files.parse_json(data, what="data", path=name)
    outcome = scrub(lambda walker: walker.value(value, Place(Zone.ANSWER)))
    places = [f"{name}#{finding.location}" for finding in outcome.findings]
    return dumps_bytes(outcome.scrubbed) if places else data, places


def refuse_credentials(data: bytes, path: Path) -> None:
    """Code would no longer do what was checked if part of it were replaced."""
    text = data.decode(errors="replace")
    scrubbed = scrub(lambda walker: walker.text(text, Place(Zone.ANSWER))).scrubbed
    for number, (line, kept) in enumerate(zip(text.split("\n"), scrubbed.split("\n"), strict=False), 1):
        if line != kept:
            remedy = "Take it out, or give --keep-secrets if it is none."
            raise problem_at(path, number, "holds what looks like a credential", remedy)
