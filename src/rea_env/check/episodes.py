"""An episode as something that answers recorded requests."""

from __future__ import annotations

from functools import partial
from urllib.parse import urlencode

from rea_env.capture.bodies import FORM, labelled_json, media_type, parse_response_json
from rea_env.capture.exchange import Exchange
from rea_env.check.checker import Respond
from rea_env.check.history import answer_of
from rea_env.check.results import Reply, target_of
from rea_env.conventions.request import encoded_body
from rea_env.errors import ReaError
from rea_env.jsonvalue import ABSENT, Json, dumps_bytes
from rea_env.runtime.episode import Episode


def answering(episode: Episode) -> Respond:
    """Sends each request to the episode, with its recorded headers and as its recorded user."""
    return partial(_respond, episode)


def reply_of(exchange: Exchange) -> Reply:
    """A recorded answer as a reply, to hold one run of an application against another."""
    return Reply(exchange.status, answer_of(exchange), "recording", exchange.response_headers)


def wire_body(content_type: str | None, body: Json) -> tuple[str | None, bytes]:
    """The content type and bytes that send `Exchange.request_body` again."""
    if body is ABSENT:
        return None, b""
    if isinstance(body, str) and not labelled_json(content_type):
        return content_type, body.encode("utf-8", "replace")
    fields = isinstance(body, dict) and all(map(_is_field, body.values()))
    if fields and media_type(content_type) in (FORM, "multipart/form-data"):
        return FORM, urlencode(body, doseq=True, errors="replace").encode()
    # A label such as application/merge-patch+json says what the body means.
    return content_type if labelled_json(content_type) else "application/json", dumps_bytes(body)


def _is_field(value: Json) -> bool:
    """JSON is often sent under a form's label, and a form would turn its values into text."""
    repeated = isinstance(value, list) and len(value) > 1
    return all(isinstance(one, str) for one in (value if repeated else [value]))


def _respond(episode: Episode, request: Exchange) -> Reply:
    content_type, data = encoded_body(request)
    if request.user is not None:
        episode.act_as(request.user)
    try:
        answer = episode.request(
            request.method, target_of(request), content_type, data, request.request_headers
        )
    except ReaError as error:
        return Reply(error.http_status, error.document(), "refused", error=error)
    # On the wire a value may be a stream, or be wrapped by a convention. An exchange holds it plain.
    is_plain = type(request.response_json) in (dict, list) and type(answer.body) in (dict, list)
    content = dumps_bytes(answer.body) if is_plain else answer.content
    # Links name the host that the environment learned from.
    content = content.replace(episode.world.origin.encode(), request.origin.encode("utf-8", "replace"))
    body = parse_response_json(answer.content_type, content)
    if body is ABSENT:
        body = content.decode("utf-8", "replace")
    return Reply(answer.status, body, answer.source, answer.headers, answer.approximate)
