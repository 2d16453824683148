"""One route of an application: what it is about, the calls that are known of it, and how to make another."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from rea_env import check
from rea_env.capture.bodies import FORM, WHOLE_BODY, media_type
from rea_env.capture.exchange import Exchange
from rea_env.capture.multipart import Upload
from rea_env.explore.things import Thing, things_in
from rea_env.jsonvalue import ABSENT, Json, Path, dig, dumps, leaves, text_of
from rea_env.learn.observe.outcomes import DONE_CODES, reports_failure
from rea_env.lexicon import is_plural, noun_of, split_words
from rea_env.lexicon.vocabulary import CREATING, DELETING, UPDATING
from rea_env.manifest.operations import request_of
from rea_env.manifest.routing import target_of
from rea_env.manifest.segments import split_affixes, split_path, without_extension
from rea_env.manifest.semantics import asks, only_asks
from rea_env.manifest.tools import Sent, Tool

Kind: TypeAlias = Literal["read", "create", "update", "action", "delete"]
#: A path's steps, with None for each parameter.
Shape: TypeAlias = tuple[str | None, ...]

VERBS: dict[Kind, frozenset[str]] = {"delete": DELETING, "create": CREATING - {"send"}, "update": UPDATING}
ALL_VERBS = frozenset[str]().union(*VERBS.values())
#: Request headers that belong to one connection, one cache or one browser.
_UNSENT = (
    *("host", "connection", "content-", "accept-encoding", "transfer-", "user-agent", "sec-", ":"),
    *("if-none-match", "if-modified-since", "cache-control", "pragma", "priority", "te", "upgrade", "proxy-"),
)
_BLANK = "~~"
_ANY_TOOL = Tool("", "GET", "/", "/", (), (), None, (), (), ())
_DECLARED = re.compile(r"\$(\w+)\s*:")


class Example(NamedTuple):
    sent: Sent
    exchange: Exchange


def key_of(request: Exchange) -> str:
    """The same text for the same request."""
    return f"{request.method} {check.target_of(request)} {dumps(request_of(None, request.request_body))}"


def _is_off_code(answer: Json) -> bool:
    """As in `{"code": 40401, "data": null, "msg": "No such room"}`."""
    code, says_why = dig(answer, ["code"]), dig(answer, ["msg"]) or dig(answer, ["message"])
    is_odd = type(code) is int and code not in (*DONE_CODES, *range(200, 300))
    return bool(is_odd and says_why and len(answer) <= 5 and not (answer.get("data") or answer.get("id")))


def accepted(exchange: Exchange) -> bool:
    """Many applications refuse with status 200."""
    answer = exchange.response_json
    is_rpc_error = dig(answer, ["jsonrpc"]) and dig(answer, ["error"])
    return exchange.succeeded and not (
        is_rpc_error or _is_off_code(answer) or reports_failure(answer, _ANY_TOOL)
    )


def steps_in(segment: str) -> list[str]:
    prefix, core, suffix = split_affixes(segment)
    return [*re.findall(r"^[\w.]+(?=\()", prefix), core, *re.findall(r"^:(\w+)", suffix)]


def members_of(value: Json, place: Path = ()) -> Iterator[tuple[Path, Json]]:
    """The values in a query or body that can be varied one by one. A list is one value."""
    if type(value) is not dict or not value:
        yield place, value
        return
    for name, member in value.items():
        wraps = len(value) == 1 and type(member) is list and len(member) == 1 and type(member[0]) is dict
        yield from members_of(member[0], (*place, name, 0)) if wraps else members_of(member, (*place, name))


@dataclass(eq=False)
class Route:
    #: Its path parameters are named by their position.
    tool: Tool
    origin: str
    #: The calls that the application accepted.
    examples: list[Example] = field(default_factory=list)
    #: Values that it accepted, by their place in a call.
    members: dict[Path, list[Json]] = field(default_factory=dict)
    #: Values that only a description of the API suggests.
    hints: dict[Path, list[Json]] = field(default_factory=dict)
    #: What to send while there is no example.
    sketch: Sent = field(default_factory=dict)
    #: A recorded request, for its headers.
    sample: Exchange | None = None

    def __str__(self) -> str:
        operation = self.tool.operation
        return f"{self.tool.method} {self.tool.path_template}" + (f" {operation.name}" if operation else "")

    @cached_property
    def shape(self) -> Shape:
        return tuple(None if one == _BLANK else one for one in split_path(self.path_of({})))

    def steps(self, path: str) -> list[str]:
        """A path's segments without their extensions. `Things(7)` and `7:archive` are two steps each."""
        affixed = {one.index for one in self.tool.params if one.prefix or one.suffix}
        return [
            step
            for at, segment in enumerate(split_path(path.rstrip("/")))
            for step in (steps_in(segment) if at in affixed else [without_extension(segment)])
        ]

    def path_of(self, sent: Sent) -> str:
        """A call's steps as a path, like a row's `home`. The call may lack parameters."""
        given = {one.name: sent.get("path", {}).get(one.name, _BLANK) for one in self.tool.params}
        return "".join(f"/{step}" for step in self.steps(target_of(self.tool, {"path": given})))

    @cached_property
    def depths(self) -> dict[Json, int]:
        """Where in `shape` each parameter is, by its name."""
        blanks = (at for at, step in enumerate(self.shape) if step is None)
        return {one.name: at for one, at in zip(self.tool.params, blanks, strict=False)}

    @cached_property
    def ending(self) -> list[str]:
        """The words that say what the call does: its operation's, or else its last segment's."""
        operation = self.tool.operation
        return split_words(operation.name if operation else (self.shape[-1:] or [""])[0] or "")

    @cached_property
    def kind(self) -> Kind:
        method = self.tool.method
        if only_asks(self.tool):
            return "read"
        named = [kind for kind, verbs in VERBS.items() if not verbs.isdisjoint(self.ending)]
        if method == "DELETE" or named:
            return "delete" if method == "DELETE" else named[0]
        if not self.ending or method == "PATCH":
            return "update"
        # What follows a collection or a row, as in `runs/set-tag`, is a verb unless it is a collection too.
        follows = any(segment is None or is_plural(segment) for segment in self.shape[-2:-1])
        creates = (
            is_plural(self.ending[-1]) or 201 in self.tool.statuses or not (follows or self.tool.operation)
        )
        return "create" if method == "POST" and (creates or self._makes_a_row()) else "action"

    def _makes_a_row(self) -> bool:
        # With parameters, `noun` asks for `kind`.
        return not self.tool.params and self.answers_a_new_row(self.noun)

    def answers_a_new_row(self, noun: str) -> bool:
        """True for `movements/record`, and false for `orders/send`, whose call names the row."""
        if self.sample is None or not accepted(self.sample):
            return False
        sent = {text_of(one) for _, one in leaves(request_of(self.sample.query, self.sample.request_body))}
        rows = list(things_in(self.sample.response_json, noun, "", nested=False))
        return len(rows) == 1 and rows[0].noun == noun and rows[0].id not in sent

    @cached_property
    def noun(self) -> str:
        """What the route is about: `contract` for `POST /contracts/{id}/confirm`."""
        if self.tool.operation is not None:
            return noun_of("_".join(word for word in self.ending if word not in ALL_VERBS and not asks(word)))
        shape = list(self.shape)
        while shape and shape[-1] is None:
            shape.pop()
        if None in shape and self.kind == "action":
            shape = shape[: len(shape) - 1 - shape[::-1].index(None)]
        start = len(shape) - shape[::-1].index(None) if None in shape else 0
        names = [name for name in shape[start:] if name and not asks(name) and name not in ALL_VERBS]
        plurals = [name for name in names[-2:] if is_plural(name) and ALL_VERBS.isdisjoint(split_words(name))]
        return noun_of((plurals or names or [""])[-1])

    def covers(self, other: Route) -> bool:
        """As `/repos/{owner}/{name}` does `/repos/mira/{name}`."""
        alike = (self.tool.method, len(self.shape)) == (other.tool.method, len(other.shape))
        return alike and all(own in (None, its) for own, its in zip(self.shape, other.shape, strict=True))

    def home(self, path: str) -> str:
        """The collection that a call at `path` concerns."""
        segments = self.steps(path)
        last = self.shape[-1] if self.shape else ""
        ends_in_verb = last is not None and len(segments) > 1 and noun_of(last) != self.noun
        return "/" + "/".join(segments[:-1] if last is None or ends_in_verb else segments)

    def things(self, exchange: Exchange, *, nested: bool = True) -> list[Thing]:
        return list(things_in(exchange.response_json, self.noun, self.home(exchange.path), nested=nested))

    @cached_property
    def base(self) -> Path:
        """Where a call holds its arguments."""
        operation = self.tool.operation
        part = "query" if self.tool.method == "GET" else "body"
        within = {"graphql": "variables", "json-rpc": "params"}.get(operation.kind if operation else "")
        return (part, within) if within else (part,)

    def may_take(self, place: Path) -> bool:
        """False for a variable that the GraphQL document lacks, and for a name among a list of arguments."""
        holder, document = dig(self.plainest, self.base), dig(self.plainest, ["body", "query"])
        if self.base[-1] == "variables" and type(document) is str:
            return place[2] in _DECLARED.findall(document)
        return place[0] == "query" or type(holder) is dict

    def inputs(self, sent: Sent) -> Iterator[tuple[Path, Json]]:
        """The query's and the body's members, without those that choose the operation."""
        operation = self.tool.operation
        for part in ("query", "body"):
            for place, value in members_of(sent.get(part), (part,)):
                if len(place) < 2 or (operation and place == operation.selector) or "_method" in place:
                    continue
                if place[-2:] == ("data", "type"):
                    # JSON:API's word for what the member beside it holds.
                    continue
                if len(self.base) == 1 or (len(place) > 2 and place[1] == self.base[1]):
                    yield place, value

    def note(self, sent: Sent, exchange: Exchange) -> None:
        """Keep an accepted call as an example."""
        self.examples.append(Example(sent, exchange))
        for place, value in self.inputs(sent):
            if value not in (values := self.members.setdefault(place, [])):
                values.append(value)

    @property
    def plainest(self) -> Sent:
        """The accepted call with the fewest inputs."""
        calls = [example.sent for example in self.examples[:50]] or [self.sketch]
        return min(calls, key=lambda sent: len(list(self.inputs(sent))))

    @property
    def _sends_fields(self) -> bool:
        """JSON is often sent under a form's label."""
        body = self.sample and self.sample.request_body
        return type(body) is dict and all(type(one) in (str, list) for one in body.values())

    def request(self, sent: Sent, like: Exchange | None = None) -> Exchange:
        """With the headers of the recorded request `like`, or of any."""
        sample = like or self.sample
        path, mark, query = target_of(self.tool, sent).partition("?")
        headers = sample.request_headers if sample else (("accept", "application/json"),)
        body = sent.get("body", ABSENT)
        label = (sample and sample.request_content_type) or "application/json"
        if media_type(label) in (FORM, "multipart/form-data") and self._sends_fields:
            body = dict(_fields_of(body)) if type(body) is dict else body
        return Exchange(
            0,
            self.tool.method,
            self.origin,
            path,
            query if mark else None,
            request_content_type=None if body is ABSENT else label,
            request_body=body,
            request_headers=tuple(header for header in headers if not header[0].startswith(_UNSENT)),
            uploads=tuple(_uploads(sample, body)) if sample else (),
        )


def _fields_of(body: dict[str, Json], holder: str = "") -> Iterator[tuple[str, Json]]:
    """A form holds only text, and spells a nested member `metadata[tier]`."""
    for name, value in body.items():
        name = f"{holder}[{name}]" if holder else name
        texts = ["" if one is None else text_of(one) for one in (value if type(value) is list else [value])]
        if type(value) is dict:
            yield from _fields_of(value, name)
        elif texts:
            yield name, texts if len(texts) > 1 else texts[0]


def _uploads(sample: Exchange, body: Json) -> Iterator[Upload]:
    """The recorded files, under the names that the body now gives them. Recorders often lose the content."""
    for upload in sample.uploads:
        name = upload.name if upload.field == WHOLE_BODY else dig(body, [upload.field])
        for one in name if type(name) is list else [name]:
            if type(one) is str:
                yield upload._replace(name=one, data=upload.data or f"The text of {one}\n".encode())
