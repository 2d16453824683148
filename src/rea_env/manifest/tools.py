"""The tool surface of a capture: what the `environment-manifest` view holds, as typed values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field, replace
from typing import Literal, TypeAlias

from rea_env.conventions.dialect import Conventions
from rea_env.conventions.wire import PLAIN, Wire
from rea_env.frozen import frozen
from rea_env.jsonvalue import Json
from rea_env.manifest.options import ManifestOptions

#: What one call sent, whichever face it came through. Each member is left out when nothing was sent:
#: `{"path": {parameter: decoded text}, "query": {name: text, or a list of texts when repeated},
#: "body": the body as the application would receive it, "files": see `conventions.uploads`}`.
#: A tenant's header is in `path`, and a parameter that carries arguments as JSON is decoded: see `Wire`.
Sent: TypeAlias = dict[str, Json]


@frozen
class PathParameter:
    #: In `/api/pets/7` the index of `7` is 2.
    index: int
    name: str
    rule: str
    observed_values: tuple[str, ...]
    #: Literal text around the value, within its segment: `Things(` and `)`, or only `.json`.
    prefix: str = ""
    suffix: str = ""
    #: A truer name for the argument, such as `number` for `id`, or `label_id` for `id_2`. Empty when `name`
    #: is true. Templates, a `Sent` and saved states go by `name`.
    holds: str = ""


@frozen
class Operation:
    """One of several operations that share a URL."""

    #: An `action` is chosen by one query parameter or body member, as in `?action=addNote`.
    kind: Literal["graphql", "json-rpc", "action"]
    name: str = field(compare=False)
    #: What tells this operation from the others on its URL.
    key: str = ""
    #: Where an `action` is named, such as `("query", "action")`.
    selector: tuple[str, ...] = ()
    #: True for a GraphQL query, which by definition changes nothing.
    is_query: bool = field(default=False, compare=False)


@frozen
class Tool:
    name: str
    method: str
    #: A parameter may keep a literal suffix, as in `/issues/{issue_id}.json`.
    path_template: str
    api_surface_template: str
    params: tuple[PathParameter, ...]
    query_parameter_names: tuple[str, ...]
    #: The JSON type's name for each top-level member of the earliest body, or of an operation's arguments.
    body_shape: Mapping[str, str] | None
    statuses: tuple[int, ...]
    content_types: tuple[str, ...]
    record_ordinals: tuple[int, ...]
    operation: Operation | None = None
    wire: Wire = PLAIN
    #: The names that its calls have without `conventions`, `containers` and `json-links`, which still work.
    formerly: tuple[str, ...] = ()
    #: For such a name that had fewer parameters: each one's fixed value, or in braces its argument's name.
    former_paths: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)


@frozen
class Exclusion:
    method: str
    origin: str
    path_template: str
    reason: str


@frozen
class Manifest:
    name: str
    origin: str
    template_rules: tuple[str, ...]
    tools: tuple[Tool, ...]
    excluded: tuple[Exclusion, ...]
    options: ManifestOptions = field(default_factory=ManifestOptions)
    #: Tools that `include` or `exclude` left out. They are not served, but their records still teach.
    deselected: tuple[Tool, ...] = ()
    warnings: tuple[str, ...] = field(default=(), compare=False)
    #: Ordinals cite the capture that `conventions.plain` gives.
    conventions: Conventions = field(default_factory=Conventions, compare=False)

    def unfiltered(self) -> Manifest:
        """The manifest with its deselected tools back, for learning from the whole timeline."""
        return replace(self, tools=self.tools + self.deselected, deselected=())
