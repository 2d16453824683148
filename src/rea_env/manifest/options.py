"""The choices that shape a manifest: the members of its view."""

from __future__ import annotations

from rea_env.frozen import frozen

#: In the order in which they apply.
RULE_NAMES = (
    "conventions",
    "after-uid-literal",
    "opaque-token",
    "sibling-pair-variance",
    "sibling-variance",
    "prefix-variance",
    "value-flow",
    "containers",
    "json-links",
    "operations",
)


@frozen
class ManifestOptions:
    template_rules: tuple[str, ...] = RULE_NAMES
    include_query_parameter_names: bool = True
    #: The origin to serve, or several with the main one first. None chooses the one that looks like the API.
    origin: str | tuple[str, ...] | None = None
    #: Shell patterns, each matched against a tool's name, its path template, and its method and template.
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


ALL_RULES = ManifestOptions()
