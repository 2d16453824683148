"""An episode as something that answers recorded requests."""

from __future__ import annotations

from functools import partial

from rea_env.capture.bodies import parse_response_json
from rea_env.capture.exchange import Exchange
from rea_env.check.checker import Respond
from rea_env.check.history import answer_of
from rea_env.check.results import Reply, target_of
from rea_env.conventions.request import encoded_body
from rea_env.errors import ReaError
from rea_env.jsonvalue import ABSENT, dumps_bytes
from rea_env.runtime.episode import Episode


def answering(episode: Episode) -> Respond:
    """Sends each request to the episode, with its recorded headers and as its recorded user."""
    return partial(_respond, episode)


def reply_of(exchange: Exchange) -> Reply:
    """A recorded answer as a reply, to hold one run of an application against another."""
    return Reply(exchange.status, answer_of(exchange), "recording", exchange.response_headers)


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
