"""Calls typed on a command line, sent to one episode."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from rea_env.api import Environment
from rea_env.authoring.checking.causes import fault_in_code
from rea_env.authoring.checking.findings import Finding
from rea_env.authoring.checking.project import Project
from rea_env.authoring.checking.watch import respond_within
from rea_env.authoring.notation import brief, cut
from rea_env.authoring.row_text import changed_members
from rea_env.capture.bodies import FORM, parse_request_body
from rea_env.capture.exchange import Exchange
from rea_env.check import Reply, target_of
from rea_env.errors import InvalidRequest
from rea_env.handlers.workspace import GUESSES
from rea_env.jsonvalue import ABSENT, Json, JsonError, dumps, loads
from rea_env.runtime.episode import Episode

_METHOD = re.compile("[A-Za-z]+")
_FORM = re.compile(r"[\w.%\[\]-]+=.*", re.S)
_USAGE = 'Write METHOD TARGET [BODY] for each call, as in: POST /books \'{"title": "Emma"}\' GET /books'


def read_requests(
    words: Sequence[str], origin: str, headers: Sequence[tuple[str, str]] = ()
) -> list[Exchange]:
    """`METHOD TARGET [BODY]`, any number of times. A body is JSON, or a form's fields."""
    requests: list[Exchange] = []
    rest = list(words)
    while rest:
        method, target = [*rest[:2], ""][:2]
        if not (_METHOD.fullmatch(method) and target.startswith(("/", "http://", "https://"))):
            raise InvalidRequest(f"{' '.join(rest[:2])!r} is not a method and a path", _USAGE)
        del rest[:2]
        content_type, body = _body(rest.pop(0)) if rest and not _METHOD.fullmatch(rest[0]) else (None, ABSENT)
        path, mark, query = re.sub(r"^https?://[^/?]*/?", "/", target).partition("?")
        requests.append(
            Exchange(
                len(requests),
                method.upper(),
                origin,
                path,
                query if mark else None,
                request_content_type=dict(headers).get("content-type", content_type),
                request_body=body,
                request_headers=tuple(headers),
            )
        )
    return requests


def _body(text: str) -> tuple[str, Json]:
    if _FORM.fullmatch(text):
        return FORM, parse_request_body(FORM, text.encode("utf-8", "surrogateescape"))
    try:
        return "application/json", loads(text)
    except JsonError as error:
        raise InvalidRequest(f"The body {text[:60]!r} is no JSON: {error}", _USAGE) from error


@dataclass(frozen=True)
class Sent:
    request: Exchange
    reply: Reply
    #: Where the handler crashed, or was stopped.
    fault: Finding | None
    #: What each line of the handlers first guessed, or read without knowing it.
    guesses: Mapping[str, str]

    def lines(self) -> Iterator[str]:
        reply = self.reply
        marks = [reply.source] * (reply.source != "state")
        marks += [f"approximate: {', '.join(reply.approximate)}"] * bool(reply.approximate)
        yield f"{self.request.method} {target_of(self.request)} -> {reply.status}" + "".join(
            f" ({m})" for m in marks
        )
        yield from (f"  {place} {guess}" for place, guess in self.guesses.items())
        yield from (f"  {name}: {value}" for name, value in reply.headers)
        if reply.error is not None:
            yield f"  {self.fault.heading if self.fault else reply.error}"
        elif reply.body != "":
            yield f"  {dumps(reply.body)}"

    def document(self) -> dict[str, Json]:
        reply = self.reply
        return {
            "method": self.request.method,
            "target": target_of(self.request),
            "status": reply.status,
            "source": reply.source,
            "approximate": list(reply.approximate),
            "guesses": dict(self.guesses),
            "headers": dict(reply.headers),
            "body": reply.body,
        } | ({"fault": self.fault.document()} if self.fault else {})


@dataclass(frozen=True)
class Session:
    """The calls sent, and what they changed in all."""

    calls: Sequence[Sent]
    diff: dict[str, Json]

    @property
    def answered(self) -> bool:
        """The application's own refusal is an answer. The copy's is not."""
        return all(call.reply.error is None for call in self.calls)

    def lines(self) -> Iterator[str]:
        for call in self.calls:
            yield from call.lines()
        for sign, part in (("+", "created"), ("~", "updated"), ("-", "deleted")):
            for row in self.diff[part]:
                steps = (
                    f"{path} {brief(before, 80)}→{brief(after, 80)}"
                    for name, change in row.get("changes", {}).items()
                    for path, before, after in changed_members(name, change["before"], change["after"])
                )
                told = cut(brief(row["fields"], 40), 400) if sign == "+" else ", ".join(steps)
                yield f"{sign} {row['collection']} {row['id']} {told}".strip()
        yield from (f"~ {document['path']}" for document in self.diff["documents"])

    def document(self) -> dict[str, Json]:
        return {"calls": [call.document() for call in self.calls], "diff": self.diff}


@contextmanager
def _guesses_by_line(project: Project) -> Iterator[dict[str, str]]:
    found: dict[str, str] = {}

    def note(record: logging.LogRecord) -> bool:
        if place := project.source.running():
            found.setdefault(place, record.getMessage())
        return False

    level = GUESSES.level
    GUESSES.setLevel(logging.DEBUG)
    GUESSES.addFilter(note)
    try:
        yield found
    finally:
        GUESSES.removeFilter(note)
        GUESSES.setLevel(level)


def send(environment: Environment, requests: Sequence[Exchange], user: str | None, seconds: float) -> Session:
    """Send the requests, in order, to one fresh episode."""
    project, episode = Project(environment), Episode(environment.world, user)
    calls = []
    for request in requests:
        with _guesses_by_line(project) as guesses:
            reply = respond_within(seconds, episode, request)
        calls.append(Sent(request, reply, fault_in_code(project, "the handler", reply.error), guesses))
    return Session(calls, episode.diff())
