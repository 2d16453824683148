"""Holds a reply against what a step expects."""

from __future__ import annotations

from collections.abc import Mapping

from rea_env.jsonvalue import ABSENT, Json, dig, parse_pointer
from rea_env_conformance.case import Step
from rea_env_conformance.client import Reply
from rea_env_conformance.patterns import Mismatch, check, parse, shown
from rea_env_conformance.templates import fill

_TOOL_REFUSAL = '{"result": {"isError": true, "structuredContent": "$absent", "content": [{"text": %s}]}}'
_TOOL_ANSWER = '{"result": {"isError": {"$not": true}, "structuredContent": %s}}'


def _json_patterns(step: Step) -> list[str]:
    forms = (
        ("%s", step.json),
        ('{"jsonrpc": "2.0", "error": "$absent", "result": %s}', step.result),
        ('{"jsonrpc": "2.0", "result": "$absent", "error": %s}', step.error),
        (_TOOL_ANSWER, step.answer),
        (_TOOL_REFUSAL, step.refusal),
    )
    patterns = [form % pattern for form, pattern in forms if pattern is not None]
    # A method that a step calls in passing must at least succeed.
    if (step.rpc or step.mcp or step.call) and not (patterns or step.status or step.copies):
        return ['{"error": "$absent", "result": {"isError": {"$not": true}}}']
    return patterns


def check_reply(step: Step, reply: Reply, values: Mapping[str, Json]) -> dict[str, Json]:
    """Raise a Mismatch, or return the values that the step saves."""
    if reply.close_code != step.close_code:
        expected = f"close code {step.close_code}" if step.close_code else "a message"
        got = f"close code {reply.close_code}" if reply.close_code else shown(reply.body)
        raise Mismatch(f"expected {expected}, got {got}")
    status = step.status or (200 if step.rpc or step.mcp or step.call else None)
    if status not in (None, reply.status):
        raise Mismatch(f"expected status {status}, got {reply.status} with {shown(reply.message)}")
    if step.reply_headers is not None:
        check(parse(fill(step.reply_headers, values)), reply.headers, "headers")
    if step.max_bytes is not None and len(reply.body) > step.max_bytes:
        raise Mismatch(f"expected at most {step.max_bytes} bytes, got {len(reply.body)}")
    if step.hides is not None and fill(step.hides, values).encode() in reply.body:
        raise Mismatch(f"the reply shows {shown(fill(step.hides, values))}")
    if step.text is not None:
        check(parse(fill(step.text, values)), reply.body.decode(errors="replace"))
    patterns = _json_patterns(step)
    document = parse(reply.message) if patterns or step.save else None
    for pattern in patterns:
        check(parse(fill(pattern, values)), document)
    return {name: _value_at(document, pointer) for name, pointer in step.save.items()}


def _value_at(document: Json, pointer: str) -> Json:
    value = dig(document, parse_pointer(pointer, document))
    if value is ABSENT:
        raise Mismatch(f"{pointer}: expected a value, got nothing")
    return value
