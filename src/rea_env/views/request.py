"""A view file: which view to project, and from which Evidence."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rea_env.capture.evidence import authenticate, invalid
from rea_env.errors import InvalidRequest
from rea_env.jsonvalue import ABSENT, Json, Path, pointer
from rea_env.jsonvalue.typed import MISFITS, first_problem, strict_converter
from rea_env.manifest.options import RULE_NAMES, ManifestOptions


@dataclass
class _Source:
    kind: Literal["inline", "evidence-file"]
    evidence: Json = ABSENT
    path: str | None = None


@dataclass
class StoredView:
    kind: Literal["environment-manifest", "environment-state", "environment-coverage"]
    template_rules: list[str] = field(default_factory=list)
    include_query_parameter_names: bool = True
    origin: str | None = None
    #: The origins to serve beside `origin`.
    more_origins: list[str] = field(default_factory=list)
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)

    def options(self) -> ManifestOptions:
        origins = (*filter(None, [self.origin]), *self.more_origins)
        return ManifestOptions(
            template_rules=tuple(self.template_rules),
            include_query_parameter_names=self.include_query_parameter_names,
            origin=origins if self.more_origins else self.origin,
            include=tuple(self.include),
            exclude=tuple(self.exclude),
        )


@dataclass
class _File:
    source: _Source
    view: StoredView


class ViewRequest(NamedTuple):
    kind: str
    options: ManifestOptions
    #: Authenticated Evidence, or the path of the file that holds it.
    source: dict[str, Json] | str


def _refusal(path: Path, problem: str, reason: str = "invalid_value") -> InvalidRequest:
    message = f"The view file is not valid: {pointer(path) or 'it'} {problem}"
    return invalid(path, message, "Correct it; docs/reference/captures.md lists every member.", reason)


def _source(source: _Source) -> dict[str, Json] | str:
    if source.kind == "inline":
        if source.evidence is ABSENT:
            raise _refusal(("source", "evidence"), "is missing", "missing_argument")
        return authenticate(source.evidence)
    if not source.path:
        raise _refusal(("source", "path"), "is missing", "missing_argument")
    return source.path


def parse_view_file(document: Json) -> ViewRequest:
    try:
        stored = strict_converter().structure(document, _File)
    except MISFITS as error:
        problem = first_problem(error)
        raise _refusal(problem.path, problem.text, problem.reason) from error
    view = stored.view
    for position, rule in enumerate(view.template_rules):
        if rule not in RULE_NAMES:
            raise _refusal(("view", "template_rules", position), f"must be one of: {', '.join(RULE_NAMES)}")
        if rule in view.template_rules[:position]:
            raise _refusal(("view", "template_rules", position), f"repeats the rule {rule}")
    return ViewRequest(view.kind, view.options(), _source(stored.source))
