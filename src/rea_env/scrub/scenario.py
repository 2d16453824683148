"""Leading a walker through the Evidence of a browser scenario."""

from __future__ import annotations

import base64
import hashlib
from dataclasses import replace

from rea_env.capture.fields import method_of, status_of, string_at
from rea_env.capture.har_bodies import from_base64
from rea_env.capture.urls import split_url
from rea_env.jsonvalue import Json, dig, put
from rea_env.scrub.bodies import walk_body
from rea_env.scrub.judge import Place, Zone
from rea_env.scrub.names import hands_out_credentials
from rea_env.scrub.walker import Walker

_EVENTS = ("normalized_result", "events", "items")
_ZONES = {"url": Zone.URL, "headers": Zone.HEADER}


def captured_body(data: bytes, media_type: str | None, *, redacted: bool) -> dict[str, Json]:
    """A body as a `network-content` event holds it."""
    return {
        "state": "captured",
        "representation": "browser-exposed-bytes",
        "encoding": "base64",
        "content": base64.b64encode(data).decode(),
        "bytes": len(data),
        "sha256": hashlib.sha256(data).hexdigest(),
        "media_type": media_type,
        "redacted": redacted,
    }


def walk_scenario(walker: Walker, evidence: dict[str, Json]) -> dict[str, Json]:
    """The Evidence with its parameters and result walked. Its id is then out of date."""
    transactions: dict[str, Place] = {}
    events = []
    for index, event in enumerate(dig(evidence, _EVENTS)):
        key = str(dig(event, ["transaction_id"]))
        known = transactions.get(key, Place(Zone.OTHER))
        if url := split_url(string_at(dig(event, ["url"]), "url") or ""):
            refused = known.refused or (status_of(event.get("status")) or 0) >= 400
            known = Place(Zone.OTHER, (), refused, hands_out_credentials(method_of(event) or "", url.path))
            transactions[key] = known
        events.append(_event(walker, event, known.at(*_EVENTS, index)))
    rest = put(evidence, _EVENTS, None)
    for name in ("parameters", "normalized_result"):
        rest = put(rest, (name,), walker.value(rest[name], Place(Zone.OTHER, (name,))))
    walked: dict[str, Json] = put(rest, _EVENTS, events)
    return walked


def _event(walker: Walker, event: Json, place: Place) -> Json:
    if type(event) is not dict:
        return walker.value(event, place)
    walked = {
        name: walker.value(member, replace(place.at(name), zone=_ZONES.get(name, Zone.OTHER)))
        for name, member in event.items()
        if name != "body"
    }
    if "body" in event:
        zone = Zone.SENT if event.get("phase") == "request" else Zone.ANSWER
        walked["body"] = _body(walker, event["body"], replace(place.at("body", "content"), zone=zone))
    return walked


def _body(walker: Walker, body: Json, place: Place) -> Json:
    if not (data := from_base64(string_at(body, "content") or "")):
        return body
    media_type = string_at(body, "media_type")
    walked = walk_body(walker, data, media_type, place)
    return body if walked == data else captured_body(walked, media_type, redacted=True)
