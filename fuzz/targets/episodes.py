"""Any requests to the routes of episodes, grading and the application get documented responses.

Each line is `METHOD TARGET BODY`. In a target or a body, `@1` is the first episode's id, `@2` its handle,
`@3` the second's id, and so on. A refusal is an error document and changes nothing, no request changes
more than one episode, and every episode's state loads back.
"""

from __future__ import annotations

import re

from fuzz.serving import ask, assert_state_loads_back, new_service
from rea_env.protocol.service import Service
from rea_env_conformance import patterns

_LINE = re.compile(rb"^([A-Z]{3,7}) (/[!-~]*) ?(.*)", re.MULTILINE)
_NAME = re.compile(rb"@([1-9])")
_ERROR_DOCUMENT = {"code": "$string", "message": "$string", "remediation": {"action": "$string"}}
_REFUSAL = {"$either": [_ERROR_DOCUMENT, {"jsonrpc": "2.0", "error": {"code": "$number"}}]}


def _states(service: Service) -> dict[str, bytes]:
    return {hosted.id: b"".join(hosted.episode.state_parts()) for hosted in service.episodes}


def check(data: bytes) -> None:
    service = new_service()
    after = _states(service)
    for method, target, body in _LINE.findall(_NAME.sub(rb"0000000000000000000000000000000\1", data))[:12]:
        reply = ask(service, method.decode(), target.decode(), body)
        before, after = after, _states(service)
        assert sum(before[name] != after[name] for name in before.keys() & after.keys()) <= 1
        if reply.headers.get("rea-source", "refused") != "refused":
            continue
        document = patterns.parse(reply.body) if reply.body else None
        if reply.status is not None and reply.status >= 400:
            assert after == before, "a refused request changed a state"
            patterns.check(None if method == b"HEAD" else _REFUSAL, document)
        if target.endswith(b"/grade") and reply.status == 200:
            patterns.check({"reward": {"$either": [0, 1]}, "checks": "$array"}, document)
    assert_state_loads_back(service)
