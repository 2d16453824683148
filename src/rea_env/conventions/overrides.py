"""A POST that names its real method in a header, or in `_method`.

POST /boats/7, X-HTTP-Method-Override: DELETE    ->    DELETE /boats/7
"""

from __future__ import annotations

from rea_env.capture.fields import string_at
from rea_env.capture.urls import parse_query
from rea_env.conventions.request import Request, without_members, without_parameters

_HEADERS = frozenset({"x-http-method-override", "x-http-method", "x-method-override", "x-override-method"})
_MEMBERS = ("_method", "_HttpMethod", "__method", "x-http-method-override", "X-HTTP-Method-Override")
#: OData calls a partial update MERGE.
_METHODS = {name: name for name in ("GET", "POST", "PUT", "PATCH", "DELETE")} | {"MERGE": "PATCH"}


def overridden(request: Request) -> Request:
    if request.method != "POST":
        return request
    places = (parse_query(request.query), request.body)
    named = [value for name, value in request.headers if name in _HEADERS]
    named += [value for place in places for name in _MEMBERS if (value := string_at(place, name))]
    method = _METHODS.get(named[0].strip().upper()) if named else None
    if method is None:
        return request
    return request._replace(
        method=method,
        query=without_parameters(request.query, _MEMBERS.__contains__),
        body=without_members(request.body, _MEMBERS.__contains__),
        headers=tuple(pair for pair in request.headers if pair[0] not in _HEADERS),
    )
