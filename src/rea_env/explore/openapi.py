"""Routes, parameters and members from an OpenAPI 3 or Swagger 2 document, as things to try.

Only names, types and enumerations are needed, and no reference is ever fetched, so this needs no validator.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from urllib.parse import urlsplit

import simplejson
import yaml

from rea_env.capture.exchange import Exchange
from rea_env.capture.text import decode_text
from rea_env.errors import InvalidRequest
from rea_env.explore.route import Route, members_of
from rea_env.explore.routes import Routes, positional
from rea_env.explore.session import Session
from rea_env.jsonvalue import Json, JsonError, Path, dig, loads, parse_pointer, put, text_of
from rea_env.manifest.segments import split_path
from rea_env.manifest.tools import PathParameter, Sent, Tool

_METHODS = ("get", "post", "put", "patch", "delete")
_DEPTH = 4
_USUAL_PLACES = (
    *("openapi.json", "schema/", "swagger.json", "api-docs", "openapi.yaml"),
    *("v3/api-docs", "swagger.v1.json", "swagger/v1/swagger.json"),
)
_PARAMETER = re.compile(r"([^{}]*)\{([^{}]+)\}([^{}]*)")
_SAMPLES: dict[Json, Json] = {
    "date": "2027-01-15",
    "date-time": "2027-01-15T09:00:00Z",
    "email": "someone@example.com",
    "uri": "https://example.com/page",
    "uuid": "3f2b8c1e-7a4d-4e9b-9c55-0d1e2f3a4b5c",
    "decimal": "12.50",
    "string": "Sample text",
    "integer": 1,
    "number": 1.5,
    "boolean": True,
}


def _object(value: Json) -> dict[str, Json]:
    return value if type(value) is dict else {}


def _array(value: Json) -> list[Json]:
    return value if type(value) is list else []


class _Description:
    def __init__(self, document: Json) -> None:
        self._document = document

    def resolved(self, schema: Json, depth: int = 2 * _DEPTH) -> dict[str, Json]:
        """A schema with its local reference followed, its parts merged and its first alternative taken."""
        schema = _object(schema)
        reference = schema.get("$ref")
        options = [one for key in ("oneOf", "anyOf") for one in _array(schema.get(key))]
        parts = [*_array(schema.get("allOf")), *[one for one in options if dig(one, ["type"]) != "null"][:1]]
        if type(reference) is str and reference.startswith("#/"):
            parts.append(dig(self._document, parse_pointer(reference[1:], self._document)))
        for part in (self.resolved(one, depth - 1) for one in parts if depth):
            properties = {**_object(part.get("properties")), **_object(schema.get("properties"))}
            required = [*_array(part.get("required")), *_array(schema.get("required"))]
            schema = {**schema, **part, "properties": properties, "required": required}
        return _object(schema)

    def samples(self, schema: Json, depth: int = _DEPTH) -> list[Json]:
        schema = self.resolved(schema)
        if choices := [one for one in _array(schema.get("enum")) if one not in (None, "")]:
            return choices[:8]
        if "items" in schema and depth:
            return [[one] for one in self.samples(schema["items"], depth - 1)]
        if schema.get("properties") and depth:
            needed = dict(self.members(schema, (), depth - 1, required=True))
            sample: Json = {}
            for place, some in needed.items():
                sample = put(sample, place, some[0])
            return [sample]
        kinds = [schema.get("format"), *(_array(schema.get("type")) or [schema.get("type")])]
        known = [_SAMPLES[kind] for kind in kinds if type(kind) is str and kind in _SAMPLES]
        return [schema["example"]] if schema.get("example") is not None else known[:1]

    def members(
        self, schema: Json, place: Path, depth: int = _DEPTH, *, required: bool = False
    ) -> Iterator[tuple[Path, list[Json]]]:
        schema = self.resolved(schema)
        for name, member in _object(schema.get("properties")).items():
            member = self.resolved(member)
            if member.get("readOnly") or (required and name not in _array(schema.get("required"))):
                continue
            if member.get("properties") and depth:
                yield from self.members(member, (*place, name), depth - 1, required=required)
            elif samples := self.samples(member, depth):
                yield (*place, name), samples

    def route(self, method: str, template: str, item: Json, origin: str) -> Route:
        operation = _object(item[method])
        hints: dict[Path, list[Json]] = {}
        sketch: Sent = {}
        content = _object(self.resolved(operation.get("requestBody")).get("content"))
        body = next((dig(one, ["schema"]) for label, one in content.items() if "json" in label), None)
        for parameter in map(
            self.resolved, [*_array(item.get("parameters")), *_array(operation.get("parameters"))]
        ):
            if parameter.get("in") == "body":
                body = parameter.get("schema")
            elif parameter.get("in") == "query" and type(name := parameter.get("name")) is str:
                samples = self.samples(parameter.get("schema", parameter))
                flat = [
                    text_of(one)
                    for sample in samples
                    for _, one in members_of((_array(sample)[:1] and sample[0]) or sample)
                ]
                hints["query", name] = [one for one in flat if one != _SAMPLES["string"]]
                if parameter.get("required") is True and flat:
                    sketch = put(sketch, ("query", name), flat[0])
        if body is not None:
            hints |= self.members(body, ("body",))
            sketch["body"] = (self.samples(body) or [{}])[0]
        params = tuple(
            PathParameter(index, match[2], "", (), match[1], match[3])
            for index, segment in enumerate(split_path(template))
            if (match := _PARAMETER.fullmatch(segment))
        )
        statuses = tuple(int(one) for one in map(str, _object(operation.get("responses"))) if one.isdecimal())
        tool = Tool(
            f"{method} {template}", method.upper(), template, template, params, (), None, statuses, (), ()
        )
        return Route(positional(tool), origin, hints=hints, sketch=sketch)


def _read(data: bytes, name: str) -> Json:
    text = decode_text(data)
    try:
        if text.lstrip().startswith("{"):
            return loads(text)
        # YAML has dates and keys that are no text.
        return loads(simplejson.dumps(yaml.safe_load(text), default=str))
    except (JsonError, TypeError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise InvalidRequest(f"{name} is neither JSON nor YAML", "Name the API's description.") from error


def request_for(origin: str, target: str) -> Exchange:
    path, mark, query = target.partition("?")
    accepts = (("accept", "application/vnd.oai.openapi+json, application/json, */*;q=0.5"),)
    return Exchange(0, "GET", origin, path, query if mark else None, request_headers=accepts)


def look_for_description(session: Session) -> None:
    """Ask at the usual places. Nobody chose this document, so it adds no route to the recorded ones."""
    routes = list(session.routes)
    if not routes or any(route.hints for route in routes):
        return
    shared = [
        names[0]
        for names in takewhile(_is_one_literal, zip(*(route.shape for route in routes), strict=False))
    ]
    prefixes = dict.fromkeys("".join(f"/{name}" for name in shared[:depth]) for depth in (2, 1, 0))
    for target in (f"{prefix}/{name}" for prefix in prefixes for name in _USUAL_PLACES):
        request = request_for(routes[0].origin, target)
        if session.routes.match(request) or session.guard.refusal(request):
            continue
        answer = session.instance.send(request)
        session.discard(answer)
        if answer.succeeded and answer.response_bytes:
            with suppress(InvalidRequest):
                session.routes.hint(_described(answer.response_bytes, routes[0].origin, target))
                session.description = target
                return


def _is_one_literal(segments: tuple[str | None, ...]) -> bool:
    return segments[0] is not None and len(set(segments)) == 1


def add_described(routes: Routes, data: bytes, origin: str, name: str) -> None:
    """Add the document's routes, and its parameters and members to the routes that are known."""
    described = _described(data, origin, name)
    routes.hint(described)
    routes.add(described)


def _described(data: bytes, origin: str, name: str) -> list[Route]:
    document = _read(data, name)
    paths = _object(dig(document, ["paths"]))
    if not paths:
        raise InvalidRequest(f"{name} is no OpenAPI document: it has no paths", "Name the API's description.")
    server = dig(document, ["servers", 0, "url"]) or dig(document, ["basePath"])
    base = urlsplit(server).path.rstrip("/") if type(server) is str and "{" not in server else ""
    description = _Description(document)
    return [
        description.route(method, template, item, origin)
        for path, item in paths.items()
        for template in [f"/{base.lstrip('/')}{path}" if base else path]
        for method in _METHODS
        if template != name.partition("?")[0]
        if method in _object(item) and path.startswith("/") and not re.search(r"\}[^/]*\{", path)
    ]
