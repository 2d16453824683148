"""A handler's method and path template, and the paths that it matches."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote, unquote

from rea_env.manifest.tools import PathParameter

#: The rule of a parameter that spans segments.
SPANNING = "path"

_SEGMENT = re.compile(r"([^{}]*)\{([A-Za-z_]\w*)(:path)?\}([^{}]*)", re.A)
_PLACEHOLDER = re.compile(r"\{[^{}/]*\}")


def shape_of(template: str) -> str:
    """What two templates share when they match the same paths: `/books/{}`."""
    return _PLACEHOLDER.sub(lambda found: "{:}" if ":" in found[0] else "{}", unquote(template)).rstrip("/")


@dataclass(frozen=True)
class Route:
    method: str
    template: str
    parameters: tuple[PathParameter, ...]

    @classmethod
    def parse(cls, method: str, template: str) -> Route:
        if not isinstance(template, str) or not template.startswith("/") or "?" in template:
            raise ValueError('a route is a path without a query, as in @app.get("/books/{id}")')
        parameters = []
        for index, segment in enumerate(template.split("/")[1:]):
            if found := _SEGMENT.fullmatch(segment):
                prefix, name, spans, suffix = found.groups()
                parameters.append(
                    PathParameter(index, name, SPANNING if spans else "handler", (), prefix, suffix)
                )
            elif re.search("[{}<>]", segment):
                raise ValueError(f"cannot read {segment!r}: a segment holds one {{name}} or {{name:path}}")
        if len({parameter.name for parameter in parameters}) < len(parameters):
            raise ValueError(f"{template} names a parameter twice")
        return cls(method.upper(), template, tuple(parameters))

    def __str__(self) -> str:
        return f"{self.method} {self.template}"

    @cached_property
    def shape(self) -> str:
        return shape_of(self.template)

    @cached_property
    def generality(self) -> tuple[tuple[int, int], ...]:
        """Sorts routes segment by segment: a literal first, then a parameter, then a path."""
        ranks = [(0, 0)] * self.shape.count("/")
        for parameter in self.parameters:
            ranks[parameter.index] = (
                1 + (parameter.rule == SPANNING),
                -len(parameter.prefix + parameter.suffix),
            )
        # A route that goes on after a path is narrower than one that ends with it.
        return (*ranks, (3, 0))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        literals = [re.escape(literal) for literal in re.split(r"\{:?\}", self.shape)]
        groups = ["(.+?)" if parameter.rule == SPANNING else "([^/]+)" for parameter in self.parameters]
        return re.compile("".join(map(str.__add__, literals, [*groups, "/?"])), re.S)

    def match(self, path: str) -> dict[str, str] | None:
        """The decoded parameters of a path as it is on the wire. A last slash is optional."""
        if "%" in path:
            # An encoded slash separates nothing, so it stays encoded until the values are taken.
            path = "/".join(unquote(part).replace("%", "%25").replace("/", "%2F") for part in path.split("/"))
        found = self._pattern.fullmatch(path)
        if found is None:
            return None
        return {one.name: unquote(value) for one, value in zip(self.parameters, found.groups(), strict=True)}

    def path(self, values: dict[str, str]) -> str:
        segments = self.template.split("/")[1:]
        for one in self.parameters:
            safe = "@:,/" if one.rule == SPANNING else "@:,"
            segments[one.index] = one.prefix + quote(values[one.name], safe, errors="replace") + one.suffix
        return "/" + "/".join(segments)
