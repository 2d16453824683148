"""Small HARs, built in memory."""

import json

from rea_env.capture.inspection import inspect_bytes
from rea_env.capture.read import read_capture
from rea_env.jsonvalue import ABSENT
from rea_env.manifest.build import build_manifest
from rea_env.manifest.options import ManifestOptions

ORIGIN = "https://app.example.com"


def headers(named):
    return [{"name": name, "value": value} for name, value in named.items()]


def entry(line, answer=ABSENT, *, sent=ABSENT, status=200, content=None, answered=None):
    """`line` is a method and a target. `answer` is JSON; `content` is the HAR's own member instead."""
    method, target = line.split(" ", 1)
    request = {"method": method, "url": target if "://" in target else ORIGIN + target}
    if sent is not ABSENT:
        request["postData"] = {"mimeType": "application/json", "text": json.dumps(sent)}
    if content is None:
        content = (
            {"size": 0} if answer is ABSENT else {"mimeType": "application/json", "text": json.dumps(answer)}
        )
    return {
        "request": request,
        "response": {"status": status, "content": content, "headers": headers(answered or {})},
    }


def har(*entries):
    return json.dumps({"log": {"entries": entries}}, ensure_ascii=False).encode()


def evidence_of(*entries):
    return inspect_bytes(har(*entries), "session.har")


def capture_of(*entries):
    return read_capture(evidence_of(*entries))


def manifest_of(*entries, **options):
    return build_manifest(capture_of(*entries), ManifestOptions(**options))


def routes_of(manifest):
    return {f"{tool.method} {tool.path_template}" for tool in manifest.tools}
