"""Leading a walker through a HAR. Any member may be missing or of another type."""

from __future__ import annotations

import base64
from dataclasses import replace

from rea_env.capture.fields import header, headers_of, method_of, status_of, string_at
from rea_env.capture.har_bodies import BodyReader, Unusable
from rea_env.capture.urls import split_url
from rea_env.jsonvalue import Json, dig, pointer
from rea_env.scrub.bodies import walk_body
from rea_env.scrub.judge import Place, Zone
from rea_env.scrub.names import hands_out_credentials
from rea_env.scrub.walker import Walker

_ZONES = {
    "url": Zone.URL,
    "redirectURL": Zone.URL,
    "queryString": Zone.URL,
    "headers": Zone.HEADER,
    "cookies": Zone.COOKIE,
    "params": Zone.SENT,
}
_BODIES = {"postData": Zone.SENT, "content": Zone.ANSWER}
#: Members that give the file its structure, and that a short secret must not alter.
_STRUCTURAL = frozenset({"startedDateTime", "time", "method", "httpVersion", "mimeType", "encoding", "size"})
#: How a body was stored before it was embedded or unpacked. A body file is named by a hash of its content.
_FILE_MEMBERS = ("_file", "_sha1")
_ENCODING_MEMBERS = ("encoding", "_encoding", "_isBinary", "compression")


class HarWalk:
    def __init__(self, walker: Walker) -> None:
        self._walker = walker
        self._bodies = BodyReader()
        self.warnings: list[str] = []

    def har(self, har: dict[str, Json]) -> dict[str, Json]:
        entries = [
            self._entry(entry, Place(Zone.OTHER, ("log", "entries", index)))
            for index, entry in enumerate(har["log"]["entries"])
        ]
        rest = self._walker.value({**har, "log": {**har["log"], "entries": None}}, Place(Zone.OTHER))
        return {**rest, "log": {**rest["log"], "entries": entries}}

    def _entry(self, entry: Json, place: Place) -> Json:
        request = dig(entry, ["request"])
        url = split_url(string_at(request, "url") or "")
        suspect = url is not None and hands_out_credentials(method_of(request) or "", url.path)
        refused = (status_of(dig(entry, ["response", "status"])) or 0) >= 400
        return self._members(entry, replace(place, suspect=suspect, refused=refused))

    def _members(self, holder: Json, place: Place) -> Json:
        if type(holder) is not dict:
            return self._walker.value(holder, place)
        return {name: self._member(holder, name, place.at(name)) for name in holder}

    def _member(self, holder: dict[str, Json], name: str, place: Place) -> Json:
        member = holder[name]
        if name in _STRUCTURAL:
            return member
        if name in ("request", "response") and len(place.path) == 4:
            return self._members(member, place)
        if name in _BODIES and type(member) is dict and len(place.path) == 5:
            encoding = header(headers_of(holder.get("headers")), "content-encoding") or ""
            return self._body(member, encoding, replace(place, zone=_BODIES[name]))
        zone = _ZONES.get(name, place.zone)
        return self._walker.value(member, replace(place, zone=zone), "" if name in _ZONES else name)

    def _body(self, holder: dict[str, Json], content_encoding: str, place: Place) -> Json:
        if type(holder.get("text")) is not str:
            return self._members(holder, place)
        rest = self._members(_without(holder, "text", *_FILE_MEMBERS), place)
        try:
            data = self._bodies.read(holder, content_encoding) or b""
        except Unusable as error:
            self.warnings.append(f"The body at {pointer(place.path)} was removed unread, because {error}.")
            return _without(rest, *_ENCODING_MEMBERS)
        walked = walk_body(self._walker, data, string_at(holder, "mimeType"), place.at("text"))
        if walked == data:
            return {**rest, "text": holder["text"]}
        stored = _without(rest, *_ENCODING_MEMBERS)
        if type(size := stored.get("size")) is int and size >= 0:
            # A size beyond the text tells that the body was cut short, and must go on telling it.
            stored["size"] = len(walked) + max(size - len(data), 0)
        try:
            return {**stored, "text": walked.decode()}
        except UnicodeDecodeError:
            return {**stored, "text": base64.b64encode(walked).decode(), "encoding": "base64"}


def _without(members: dict[str, Json], *names: str) -> dict[str, Json]:
    return {name: member for name, member in members.items() if name not in names}
